#include "replay/judge.h"

#include "replay/plan.h"
#include "replay/playback.h"
#include "replay/replay_file.h"

struct judge {
	const char *build;
	struct stop_walker *walker;
	struct playback *playback;
	/* The next one to be judged, or NULL. */
	const struct played_stop *stop;
};

static char *without(const char *text, char **patterns)
{
	char *rest = g_strdup(text);

	for (; *patterns; patterns++) {
		g_autoptr(GRegex) regex = g_regex_new(*patterns, 0, 0, NULL);
		g_autofree char *before = rest;

		g_assert_nonnull(regex);
		rest = g_regex_replace_literal(regex, before, -1, 0, "", 0, NULL);
	}
	return rest;
}

/* Adds a line to each of the two texts. */
static bool judge_stop(struct judge *judge, char **omitted, GString *names, GString *order,
		       GError **error)
{
	const struct raw_stack *raw = stop_walker_walk(judge->walker, &judge->stop->thread);
	g_auto(SpelledStack) stack = stop_walker_spell(judge->walker, raw);
	g_autofree char *ours = without(stack.backtrace, omitted);

	g_string_append_printf(names, "%s\n", stack.names);
	g_string_append_printf(order, "%s\n", stack.order);
	g_debug("%s", stack.order);
	return g_str_equal(ours, judge->stop->backtrace) ||
	       failed(error,
		      "the runtime said\n  %.3000s\nbut the walk gives\n  %.3000s\nout of\n  %.6000s",
		      judge->stop->backtrace, ours, stack.order);
}

static bool has_patterns(const char *build, const char *run, const char *keyword,
			 const GString *stacks, GError **error)
{
	g_auto(GStrv) patterns = plan_values(build, run, keyword);

	for (char **pattern = patterns; *pattern; pattern++)
		if (!g_regex_match_simple(*pattern, stacks->str, G_REGEX_MULTILINE, 0))
			return failed(error, "no stop has the %s /%s/ among\n%.12000s", keyword,
				      *pattern, stacks->str);
	return true;
}

static bool is_in_run(const struct played_stop *stop, const char *run)
{
	return stop && g_str_equal(stop->run, run);
}

static bool judge_run(struct judge *judge, const char *run, GError **error)
{
	g_auto(GStrv) omitted = plan_values(judge->build, run, "omit");
	g_autoptr(GString) names = g_string_new(NULL);
	g_autoptr(GString) order = g_string_new(NULL);

	if (!is_in_run(judge->stop, run))
		return failed(error, "the replay does not have it next");
	if (!stop_walker_check(judge->walker, &judge->stop->thread, error))
		return false;
	for (; is_in_run(judge->stop, run); judge->stop = playback_next(judge->playback))
		if (!judge_stop(judge, omitted, names, order, error))
			return false;
	return has_patterns(judge->build, run, "names", names, error) &&
	       has_patterns(judge->build, run, "order", order, error);
}

static bool judge_runs(struct judge *judge, GError **error)
{
	g_autoptr(GPtrArray) runs = plan_runs(judge->build);

	for (guint i = 0; i < runs->len; i++) {
		const char *run = *(char **)runs->pdata[i];

		if (!judge_run(judge, run, error)) {
			g_prefix_error(error, "in the run %s, ", run);
			return false;
		}
	}
	if (judge->stop)
		return failed(error, "the plan has no run %s", judge->stop->run);
	return runs->len || failed(error, "the plan has no run for it");
}

static bool advise(const char *build, const GError *cause, u64 missed_address, GError **error)
{
	g_autofree char *missed =
		missed_address ? g_strdup_printf("The walk read %#llx, which was not recorded.\n",
						 missed_address)
			       : g_strdup("");

	return failed(error,
		      "%s: %s\n%sIf the code is right, and needs what the replay does not hold, "
		      "record it with: sudo make replays BUILDS=%s",
		      build, cause->message, missed, build);
}

bool replay_judge(const char *build, GVariant *replay, GError **error)
{
	g_autoptr(Playback) playback = playback_new(replay);
	g_autoptr(StopWalker) walker = stop_walker_new();
	g_autoptr(GError) cause = NULL;
	struct judge judge = { build, walker, playback, playback_next(playback) };

	return judge_runs(&judge, &cause) ||
	       advise(build, cause, judge.stop ? judge.stop->missed_address : 0, error);
}

bool replay_judge_file(const char *build, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(GVariant) replay = replay_load(build, &cause);

	return replay ? replay_judge(build, replay, error) : advise(build, cause, 0, error);
}
