#include "trigger/scheduler/wait_marks.h"

#include "profile/states.h"
#include "request/peers.h"

char *monitor_class(const struct raw_symbol *subject)
{
	return subject ? runtime_of_kind(subject->runtime)->name_subject(subject) : NULL;
}

void name_wait(u64 leaf, const struct raw_symbol *symbol, struct profile *profile, GArray *ids)
{
	if (symbol && symbol->runtime == RUNTIME_NONE) {
		g_autofree char *peer = spell_peer(symbol);

		append_mark(profile, ids, "[%s]", peer);
		append_mark(profile, ids, "%s", state_mark(STATE_IO));
		return;
	}

	g_autofree char *class = monitor_class(symbol);

	if (class)
		append_mark(profile, ids, MONITOR_MARK "%s]", class);
	append_mark(profile, ids, "%s", state_mark(leaf < THREAD_STATES ? leaf : STATE_LOCK));
}
