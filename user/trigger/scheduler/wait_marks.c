#include "trigger/scheduler/wait_marks.h"

#include "profile/states.h"

char *monitor_class(struct sample_store *store, u64 subject)
{
	const struct raw_symbol *symbol = store_find_symbol(store, subject);

	return symbol ? g_strdelimit(symbol_part(symbol, 0), "/", '.') : NULL;
}

void name_wait(struct sample_store *store, u64 leaf, GPtrArray *marks)
{
	g_autofree char *class = monitor_class(store, leaf);

	if (class)
		g_ptr_array_add(marks, g_strconcat(MONITOR_MARK, class, "]", NULL));
	g_ptr_array_add(marks, g_strdup(state_mark(leaf < THREAD_STATES ? leaf : STATE_LOCK)));
}
