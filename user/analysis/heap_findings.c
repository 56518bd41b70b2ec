/* What stands out in a heap, or in its growth. */
#include <string.h>

#include "analysis/holdings.h"
#include "profile/quantity.h"
#include "view/weights.h"

#define DOMINANT_ROOT 0.4
#define NOTABLE_SHARE 0.1
#define MOST_UNFOLLOWED 0.001
/* Of the process's memory, or of its growth. Below it, the objects do not explain that. */
#define LEAST_EXPLAINED 0.5
/* Less than this is what any runtime needs for itself. */
#define NOTABLE_BYTES 32e6

static const char *bytes(struct quantity *room, const struct profile *profile, int64_t value)
{
	*room = quantity_of(profile, HEAP_BYTES, (double)value);
	return room->text;
}

static double share_under(const struct view *view, const char *mark)
{
	int64_t sum = 0;

	for (guint i = 0; i < view->rows->len; i++) {
		const struct view_row *row = view_row(view, i);

		for (uint32_t at = 0; at < holder_depth(view, row); at++)
			sum += g_str_equal(view_label(view, row->stack.frames[at])->text, mark)
				       ? row->value
				       : 0;
	}
	return view_percent(view, sum) / 100;
}

static void find_in_roots(const struct holdings *holdings, bool is_growth, GArray *findings)
{
	const struct view *view = holdings->view;
	const struct holding *first = (const struct holding *)holdings->roots->data;
	double cycles = share_under(view, UNREACHABLE_CYCLE),
	       unknown = share_under(view, HOLDER_UNKNOWN);
	g_autofree char *name = holding_name(holdings, first);

	if (cycles >= NOTABLE_SHARE)
		add_finding(
			findings, NULL,
			"%.0f%% is in cycles that nothing leads to. Unless a collector frees them, they are a leak: break them, or make one reference weak.",
			100 * cycles);
	if (unknown >= NOTABLE_SHARE)
		add_finding(
			findings, NULL,
			"%.0f%% is held by nothing that can be seen, which usually means an extension in C.",
			100 * unknown);
	if (view_percent(view, first->value) >= 100 * DOMINANT_ROOT &&
	    !strstr(name, UNREACHABLE_CYCLE) && !strstr(name, HOLDER_UNKNOWN))
		add_finding(findings, NULL, "One holder, %s, %s %.0f%% of %s.", name,
			    is_growth ? "accounts for" : "keeps alive",
			    view_percent(view, first->value),
			    is_growth ? "the growth" : "the heap");
}

static void find_in_memory(const struct holdings *holdings, bool is_growth, GArray *findings)
{
	const struct profile *profile = holdings->view->profile;
	const struct heap_facts *facts = &holdings->facts;
	int64_t resident = facts->resident - facts->resident_before;
	int64_t live =
		is_growth ? facts->live_after - facts->live_before : profile->totals[HEAP_BYTES];
	struct quantity rest;

	if ((double)live < LEAST_EXPLAINED * (double)resident &&
	    (double)(resident - live) >= NOTABLE_BYTES)
		add_finding(
			findings, is_growth ? "record -e rss -d 60" : NULL,
			"%s of the %s is not in live objects. It may be garbage, space that was freed and kept, or the memory of native libraries, stacks and compiled code.",
			bytes(&rest, profile, resident - MAX(live, 0)),
			is_growth ? "process's growth" : "process's memory");
	if ((double)facts->unfollowed > MOST_UNFOLLOWED * (double)facts->references)
		add_finding(
			findings, "heap --pause",
			"%.1f%% of the references could not be followed, so some objects are missing or under the wrong holder.",
			100 * (double)facts->unfollowed / (double)MAX(facts->references, 1));
}

GArray *find_heap_findings(const struct holdings *holdings)
{
	GArray *findings = finding_list_new();
	bool is_growth = g_str_equal(holdings->view->profile->event, GROWTH_EVENT);

	if (holdings->roots->len)
		find_in_roots(holdings, is_growth, findings);
	find_in_memory(holdings, is_growth, findings);
	return findings;
}
