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
	"  wholestack diff --before main-*.pb.gz --after branch-*.pb.gz -f top --absolute --fail-above 10\n"
	"  wholestack diff /var/lib/wholestack --before-span 14:00..14:30 --after-span 14:30..14:31\n";

static const char *const span_options[] = { [BEFORE] = "--before-span", [AFTER] = "--after-span" };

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

/* Names the first that the table would. */
static bool check_growth(const struct diff *diff, double limit, GError **error)
{
	g_autoptr(GArray) ranking = diff_ranking(diff);
	const struct function_change *first = NULL;
	unsigned count = 0;

	for (guint i = 0; i < ranking->len; i++) {
		const struct function_change *function =
			&g_array_index(ranking, struct function_change, i);

		if ((grew_above(&function->self, limit) || grew_above(&function->total, limit)) &&
		    !count++)
			first = function;
	}
	if (!first)
		return true;

	double growth = (grew_above(&first->self, limit) ? &first->self : &first->total)->growth;
	g_autofree char *text =
		isinf(growth) ? g_strdup("new") : g_strdup_printf("%+.1f%%", 100 * growth);

	return failed(error, "%u function%s grew by more than %g%%: %s (%s)%s", count,
		      count == 1 ? "" : "s", 100 * limit,
		      view_label(diff->view, first->label)->text, text,
		      count == 1 ? "" : " and others");
}

/* What the options say of one side, and its profiles. */
struct side_input {
	char **paths;
	char *span;
	GPtrArray *runs;
};

struct comparison {
	struct side_input sides[2];
	char **labels;
	char *fail_above;
	gboolean absolute;
	bool is_partial;
};

static void comparison_clear(struct comparison *comparison)
{
	for (enum side side = BEFORE; side <= AFTER; side++) {
		g_strfreev(comparison->sides[side].paths);
		g_free(comparison->sides[side].span);
		g_clear_pointer(&comparison->sides[side].runs, g_ptr_array_unref);
	}
	g_strfreev(comparison->labels);
	g_free(comparison->fail_above);
}

typedef struct comparison Comparison;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)

/* The parser gives an option one value, so "--before A B" becomes "--before A --before B". */
static GPtrArray *repeat_side_options(int argc, char **argv)
{
	GPtrArray *words = g_ptr_array_new_null_terminated(argc, NULL, TRUE);
	char *option = NULL;

	for (int i = 0; i < argc; i++) {
		if (g_str_equal(argv[i], "--before") || g_str_equal(argv[i], "--after"))
			option = argv[i];
		else if (argv[i][0] == '-' && argv[i][1])
			option = NULL;
		else if (option && option != argv[i - 1])
			g_ptr_array_add(words, option);
		g_ptr_array_add(words, argv[i]);
	}
	return words;
}

/* Two operands are one run a side, and with spans all operands are both sides. */
static bool assign_operands(struct comparison *comparison, char **operands, int count,
			    GError **error)
{
	struct side_input *sides = comparison->sides;
	bool has_spans = sides[BEFORE].span || sides[AFTER].span;
	bool has_runs = sides[BEFORE].paths || sides[AFTER].paths;

	if (has_spans && (!sides[BEFORE].span || !sides[AFTER].span || has_runs || !count))
		return misused(
			error,
			"give a folder with both --before-span and --after-span: see 'wholestack diff --help'");
	if (has_runs && (!sides[BEFORE].paths || !sides[AFTER].paths || count))
		return misused(
			error,
			"put every profile after --before or --after, and at least one after each");
	if (!has_spans && !has_runs && count != 2)
		return misused(error, "name two profiles: see 'wholestack diff --help'");
	for (enum side side = BEFORE; side <= AFTER; side++) {
		if (has_runs && g_strv_length(sides[side].paths) > DIFF_MAX_RUNS)
			return misused(error, "a side may have up to %d runs", DIFF_MAX_RUNS);
		if (has_runs)
			continue;
		sides[side].paths = g_new0(char *, count + 1);
		for (int i = 0; i < (has_spans ? count : 1); i++)
			sides[side].paths[i] = g_strdup(operands[has_spans ? i : (int)side]);
	}
	return check_labels(comparison->labels, error);
}

static bool read_side(struct comparison *comparison, enum side side,
		      const struct input_filter *filter, GError **error)
{
	struct side_input *input = &comparison->sides[side];
	int per_run = input->span ? (int)g_strv_length(input->paths) : 1;

	input->runs = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
	for (char **path = input->paths; *path; path += per_run) {
		struct profile *run =
			read_inputs(path, per_run, filter, &comparison->is_partial, error);

		if (!run && input->span)
			g_prefix_error(error, "%s %s: ", span_options[side], input->span);
		if (!run)
			return false;
		g_ptr_array_add(input->runs, run);
	}
	return true;
}

static struct diff *read_and_compare(struct comparison *comparison,
				     const struct view_options *options, GError **error)
{
	const struct side_input *inputs = comparison->sides;
	struct input_filter filters[2];
	struct diff_side sides[2];

	for (enum side side = BEFORE; side <= AFTER; side++) {
		filters[side] = (struct input_filter){ .goes_by_middle = true,
						       .labels = comparison->labels };
		if (inputs[side].span &&
		    !parse_span(span_options[side], inputs[side].span, &filters[side].span, error))
			return NULL;
	}
	for (enum side side = BEFORE; side <= AFTER; side++) {
		if (!read_side(comparison, side, &filters[side], error))
			return NULL;
		sides[side] =
			(struct diff_side){ (const struct profile *const *)inputs[side].runs->pdata,
					    inputs[side].runs->len };
	}

	struct diff *diff = diff_new(sides, options,
				     comparison->absolute ? DIFF_ABSOLUTE
				     : inputs->span       ? DIFF_RATES
							  : DIFF_RELATIVE,
				     error);

	if (!diff)
		g_prefix_error(error, "cannot compare %s and %s: ",
			       inputs[BEFORE].span ?: *inputs[BEFORE].paths,
			       inputs[AFTER].span ?: *inputs[AFTER].paths);
	return diff;
}

static bool parse(struct comparison *comparison, struct view_options *options,
		  struct outputs *outputs, int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("BEFORE AFTER");
	g_autoptr(GPtrArray) words = repeat_side_options(argc, argv);
	struct side_input *sides = comparison->sides;
	const GOptionEntry entries[] = {
		{ "before", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &sides[BEFORE].paths,
		  "Several runs as the first side, so that the noise between runs is known",
		  "FILE..." },
		{ "after", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &sides[AFTER].paths,
		  "The same for the second side", "FILE..." },
		{ "before-span", 0, 0, G_OPTION_ARG_STRING, &sides[BEFORE].span,
		  "The first side is this span of the agent's folder, or of a timeline",
		  "FROM..TO" },
		{ "after-span", 0, 0, G_OPTION_ARG_STRING, &sides[AFTER].span,
		  "The same for the second side", "FROM..TO" },
		{ "fail-above", 0, 0, G_OPTION_ARG_STRING, &comparison->fail_above,
		  "Exit with 1 if a function grew by more than this, beyond noise", "PERCENT" },
		{ "absolute", 0, 0, G_OPTION_ARG_NONE, &comparison->absolute,
		  "Every run did the same work: compare values, not proportions", NULL },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_set_summary(context,
				     "Show what changed, and whether it is more than noise.");
	g_option_context_set_description(context, description);
	add_view_options(context, options);
	add_output_options(context, outputs);
	add_options(context, entries);
	add_label_option(context, &comparison->labels);
	argc = (int)words->len;
	argv = (char **)words->pdata;
	return parse_options(context, &argc, &argv, error) &&
	       assign_operands(comparison, argv + 1, count_operands(argc, argv), error);
}

int diff_command(int argc, char **argv, GError **error)
{
	g_auto(ViewOptions) options = { 0 };
	g_auto(Outputs) outputs = { .are_diffs = true };
	g_auto(Comparison) comparison = { 0 };
	double limit = 0;

	if (!parse(&comparison, &options, &outputs, argc, argv, error) ||
	    (comparison.fail_above && !parse_percent(comparison.fail_above, &limit, error)))
		return ERROR_USAGE;
	if (!outputs_open(&outputs, error))
		return ERROR_FAILED;

	g_autoptr(Diff) diff = read_and_compare(&comparison, &options, error);

	if (!diff)
		return ERROR_FAILED;

	/* A table on stdout opens with it. */
	bool is_shown = outputs_use_stdout(&outputs) && outputs_are_tables(&outputs);
	g_autofree char *warning = is_shown ? NULL : diff_warning(diff);

	if (warning)
		say("warning: %s", warning);
	if (!outputs_write_diff(&outputs, diff, error))
		return ERROR_FAILED;
	return (!comparison.fail_above || check_growth(diff, limit, error)) &&
			       !comparison.is_partial
		       ? 0
		       : ERROR_FAILED;
}
