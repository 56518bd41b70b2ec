#include "trigger/scheduler/wait_marks.h"

#include "profile/states.h"

char *monitor_class(const struct raw_symbol *subject)
{
	return subject ? runtime_of_kind(subject->runtime)->name_subject(subject) : NULL;
}

void name_wait(u64 leaf, const struct raw_symbol *symbol, struct profile *profile, GArray *ids)
{
	g_autofree char *class = monitor_class(symbol);

	if (class)
		append_mark(profile, ids, MONITOR_MARK "%s]", class);
	append_mark(profile, ids, "%s", state_mark(leaf < THREAD_STATES ? leaf : STATE_LOCK));
}
