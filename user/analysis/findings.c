#include "analysis/findings.h"

#include "analysis/endpoints.h"
#include "analysis/holdings.h"
#include "profile/states.h"

/* Shares of fewer observations than this can be ten points off, so nothing is read into them. */
#define FEWEST_OBSERVATIONS 100
/* Of one CPU. A process that uses less is not held up by its computing. */
#define MOSTLY_WAITING 0.1
#define DOMINANT_FUNCTION 0.25
#define MOST_INCOMPLETE 0.01
/* Of an endpoint's time. */
#define LONG_QUEUE 0.3

/* What is said of a share of the busiest program's time, from this share on. */
struct rule {
	double least;
	const char *what, *advice, *command;
};

static const struct rule state_rules[THREAD_STATES] = {
	[STATE_GVL] = { 0.3, "waiting for the GVL",
			"more processes would help, and more threads would not" },
	[STATE_LOCK] = { 0.2, "waiting for locks", "find who holds them", "dump" },
	[STATE_RUNNABLE] = { 0.2, "queued for a CPU", "the machine or its cgroup has too few" },
	[STATE_IO] = { 0.5, "waiting for I/O", "look at what it talks to, not at its code" },
	[STATE_SLEEP] = { 0.5, "asleep in its own code", "look at what those functions wait for" },
};

static const struct rule part_rules[PARTS] = {
	[PART_COLLECTOR] = { 0.2, "in the garbage collector",
			     "make fewer objects, or give the heap more room",
			     "record -e gc -d 10" },
	[PART_COMPILER] = { 0.2, "in the JIT compiler", "it is still warming up" },
	[PART_KERNEL] = { 0.3, "in the kernel", "look for system calls and page faults" },
};

void add_finding(GArray *findings, const char *command, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *text = g_strdup_vprintf(format, arguments);
	struct finding finding = { printable(text), command };

	va_end(arguments);
	g_array_append_val(findings, finding);
}

static const char *name_of(const struct program_share *program)
{
	return *program->name ? program->name : "The program";
}

static void apply(GArray *findings, const struct rule *rule, const struct program_share *busiest,
		  int64_t value)
{
	double share = (double)value / (double)busiest->value;

	if (rule->what && share >= rule->least)
		add_finding(findings, rule->command, "%s spends %.0f%% of its time %s: %s.",
			    name_of(busiest), 100 * share, rule->what, rule->advice);
}

static void find_in_shares(const struct view *view, const struct breakdown *breakdown,
			   GArray *findings)
{
	const struct program_share *busiest = busiest_program(breakdown);
	const struct own_function *costliest = costliest_function(breakdown);
	/* The other events of waits leave out the time that the share would be of. */
	bool is_all_time = breakdown->has_states
				   ? g_str_equal(view->profile->event, "wall") &&
					     profile_value_ns(view->profile, view->value_index)
				   : profile_is_sampled(view->profile);

	for (int state = THREAD_STATES; is_all_time && state--;)
		apply(findings, &state_rules[state], busiest, breakdown->states[state]);
	for (int part = 0; is_all_time && part < PARTS; part++)
		apply(findings, &part_rules[part], busiest, breakdown->parts[part]);
	if (costliest && (double)costliest->self >= DOMINANT_FUNCTION * (double)busiest->value)
		add_finding(findings, NULL, "One function, %s, accounts for %.0f%% of %s.",
			    costliest->frame->name,
			    100 * (double)costliest->self / (double)busiest->value,
			    *busiest->name ? busiest->name : "the program");
}

/* About the endpoint whose requests took the longest in all. */
static void find_in_requests(const struct view *view, GArray *findings)
{
	g_autoptr(GPtrArray) endpoints = find_endpoints(view);
	const struct endpoint *first = endpoints->len ? endpoints->pdata[0] : NULL;

	if (!first || first->total_ns <= 0)
		return;

	int part = view_divides_time(view) ? largest_time_part(first) : TIME_QUEUED;
	double share = first->parts_ns[part] / first->total_ns;

	if (view_divides_time(view) || share >= LONG_QUEUE)
		add_finding(findings, NULL, "%s spends %.0f%% of its time %s%s.", first->name,
			    100 * share, time_part_name(part),
			    part == TIME_QUEUED
				    ? ": the server has too few, or others keep them busy"
				    : "");
}

static void finding_clear(gpointer finding)
{
	g_free(((struct finding *)finding)->text);
}

GArray *finding_list_new(void)
{
	GArray *findings = g_array_new(FALSE, FALSE, sizeof(struct finding));

	g_array_set_clear_func(findings, finding_clear);
	return findings;
}

GArray *find_findings(const struct view *view, const struct breakdown *breakdown)
{
	const struct profile *profile = view->profile;
	const struct program_share *busiest = busiest_program(breakdown);
	GArray *findings = finding_list_new();

	find_in_requests(view, findings);
	if (!busiest)
		return findings;

	double cpus = (double)busiest->value *
		      (double)profile_value_ns(profile, view->value_index) /
		      (double)MAX(profile->duration_ns, 1);
	bool is_cpu = g_str_equal(profile->event, "cpu") && profile->duration_ns && cpus > 0 &&
		      breakdown->total == breakdown->unfiltered_total;

	if ((double)breakdown->incomplete > MOST_INCOMPLETE * (double)breakdown->total)
		add_finding(findings, NULL,
			    "%.0f%% of the stacks are incomplete, so totals may be too low.",
			    100 * (double)breakdown->incomplete / (double)breakdown->total);
	if (!busiest->value)
		add_finding(findings, "dump", "Every thread was idle.");
	else if (is_cpu && cpus < MOSTLY_WAITING)
		add_finding(findings, "record -e wall -d 10",
			    "%s used only %.1f%% of a CPU: if it is slow, it is waiting.",
			    name_of(busiest), 100 * cpus);
	else if (profile_is_sampled(profile) && !breakdown->has_states &&
		 breakdown->observations * (double)busiest->value / (double)breakdown->total <
			 FEWEST_OBSERVATIONS)
		add_finding(
			findings, NULL,
			"With so few samples the shares are rough: record for longer, or raise -F.");
	else
		find_in_shares(view, breakdown, findings);
	return findings;
}

GStrv view_findings(const struct view *view)
{
	g_autoptr(Holdings) holdings = profile_is_heap(view->profile) ? holdings_new(view) : NULL;
	g_autoptr(Breakdown) breakdown = holdings ? NULL : breakdown_new(view);
	g_autoptr(GArray) findings =
		holdings ? find_heap_findings(holdings) : find_findings(view, breakdown);
	g_autoptr(GStrvBuilder) texts = g_strv_builder_new();

	for (guint i = 0; i < findings->len; i++)
		g_strv_builder_add(texts, g_array_index(findings, struct finding, i).text);
	return g_strv_builder_end(texts);
}
