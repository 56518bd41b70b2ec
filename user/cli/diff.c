/* wholestack diff: what changed between two profiles, and whether it is more than noise. */
#include <math.h>

#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/view_options.h"

static const char description[] =
	"Formats: top (*.txt), html (*.html), and folded (*.folded) with two counts a line.\n\n"
	"Examples:\n"
	"  wholestack diff before.pb.gz after.pb.gz\n"
	"  wholestack diff before.pb.gz after.pb.gz -o diff.html\n"
	"  wholestack diff main.pb.gz branch.pb.gz -f top --fail-above 10 --cutoff 1%\n";

static bool parse_percent(const char *text, double *fraction, GError **error)
{
	char *end;

	*fraction = g_ascii_strtod(text, &end) / 100;
	if (end != text && (!*end || g_str_equal(end, "%")) && *fraction >= 0 &&
	    isfinite(*fraction))
		return true;
	return misused(error, "--fail-above takes a percentage such as 10, not '%s'", text);
}

static bool grew_above(const struct change *change, double limit)
{
	return change->verdict == GREW && change->growth > limit;
}

/* Names the function whose own value grew most or, if none did, the one whose total did. */
static bool check_growth(const struct diff *diff, double limit, GError **error)
{
	const struct function_change *worst = NULL;
	const struct change *worst_change = NULL;
	unsigned count = 0;

	for (guint i = 0; i < diff->view->labels->len; i++) {
		const struct function_change *function = &diff->changes[i];
		bool own = grew_above(&function->self, limit);
		const struct change *change = own ? &function->self : &function->total;

		if (!grew_above(change, limit) || !diff_reaches_cutoff(diff, function))
			continue;
		if (!count++ || (ORDER(own, worst_change == &worst->self)
					 ?: ORDER(change->growth, worst_change->growth)) > 0) {
			worst = function;
			worst_change = change;
		}
	}
	if (!worst)
		return true;

	g_autofree char *growth = isinf(worst_change->growth)
					  ? g_strdup("new")
					  : g_strdup_printf("%+.1f%%", 100 * worst_change->growth);

	return failed(error, "%u function%s grew by more than %g%%: %s (%s)%s", count,
		      count == 1 ? "" : "s", 100 * limit,
		      view_label(diff->view, worst->label)->text, growth,
		      count == 1 ? "" : " and others");
}

static struct diff *read_and_compare(char **paths, const struct view_options *options,
				     bool absolute, bool *is_partial, GError **error)
{
	const struct input_filter all = { 0 };
	g_autoptr(Profile) before = read_inputs(&paths[BEFORE], 1, &all, is_partial, error);
	g_autoptr(Profile) after =
		before ? read_inputs(&paths[AFTER], 1, &all, is_partial, error) : NULL;
	struct diff *diff = after ? diff_new(before, after, options, absolute, error) : NULL;

	if (after && !diff)
		g_prefix_error(error, "cannot compare %s and %s: ", paths[BEFORE], paths[AFTER]);
	return diff;
}

int diff_command(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("BEFORE AFTER");
	g_auto(ViewOptions) options = { 0 };
	g_auto(Outputs) outputs = { .are_diffs = true };
	g_autofree char *fail_above = NULL;
	gboolean absolute = false;
	double limit = 0;
	const GOptionEntry entries[] = {
		{ "fail-above", 0, 0, G_OPTION_ARG_STRING, &fail_above,
		  "Exit with 1 if a function grew by more than this, beyond noise", "PERCENT" },
		{ "absolute", 0, 0, G_OPTION_ARG_NONE, &absolute,
		  "Both runs did the same work: compare values, not proportions", NULL },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_set_summary(context,
				     "Show what changed, and whether it is more than noise.");
	g_option_context_set_description(context, description);
	add_view_options(context, &options);
	add_output_options(context, &outputs);
	add_options(context, entries);
	if (!parse_options(context, &argc, &argv, error) ||
	    (fail_above && !parse_percent(fail_above, &limit, error)))
		return ERROR_USAGE;
	if (count_operands(argc, argv) != 2)
		return misused(error, "name two profiles: see 'wholestack diff --help'");
	if (!outputs_open(&outputs, error))
		return ERROR_FAILED;

	bool is_partial = false;
	g_autoptr(Diff) diff = read_and_compare(argv + 1, &options, absolute, &is_partial, error);

	if (!diff || !outputs_write_diff(&outputs, diff, error))
		return ERROR_FAILED;
	return (!fail_above || check_growth(diff, limit, error)) && !is_partial ? 0 : ERROR_FAILED;
}
