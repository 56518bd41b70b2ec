/* wholestack report: converts, merges and queries saved profiles. */
#include <unistd.h>

#include "analysis/estimate.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/view_options.h"
#include "format/shell.h"

static const char examples[] =
	"A FILE is pprof or folded stacks, gzipped or not, or the agent's folder.\n"
	"- or no FILE is stdin.\n\n"
	"Examples:\n"
	"  wholestack report app.pb.gz -f summary\n"
	"  wholestack report app.pb.gz -f top --own --sort total\n"
	"  wholestack report app.pb.gz -o app.html\n"
	"  wholestack report app.pb.gz -f tree --frames lang --focus 'Cart#'\n"
	"  wholestack report app.pb.gz -f callers --function malloc\n"
	"  wholestack report web1.pb.gz web2.pb.gz -o both.pb.gz\n"
	"  wholestack report /var/lib/wholestack --since 15m --label runtime=ruby\n"
	"  wholestack report /var/lib/wholestack --since 15m -f time\n";

static bool parse_filter(const char *since, const char *until, struct input_filter *filter,
			 GError **error)
{
	struct span *span = &filter->span;

	if (!check_labels(filter->labels, error) ||
	    (since && !parse_moment("--since", since, &span->since_ns, error)) ||
	    (until && !parse_moment("--until", until, &span->until_ns, error)))
		return false;
	return !until || span->since_ns < span->until_ns ||
	       misused(error, "--since %s is not before --until %s", since, until);
}

static void add_words(GString *words, const char *option, const char *value)
{
	g_autofree char *word = value ? shell_word(value) : NULL;

	if (word)
		g_string_append_printf(words, "%s%s%s", words->len ? " " : "", option, word);
}

/* How a suggested command can read the same again; NULL for stdin.  */
static char *spell_inputs(char *const *paths, int count, const char *since, const char *until,
			  char *const *labels, const char *function)
{
	g_autoptr(GString) words = g_string_new(NULL);

	for (int i = 0; i < count; i++) {
		if (g_str_equal(paths[i], "-"))
			return NULL;
		add_words(words, *paths[i] == '-' ? "./" : "", paths[i]);
	}
	add_words(words, "--since ", since);
	add_words(words, "--until ", until);
	add_words(words, "--request-function ", function);
	for (; labels && *labels; labels++)
		add_words(words, "--label ", *labels);
	return count ? g_strdup(words->str) : NULL;
}

int report_command(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("FILE...");
	g_auto(ViewOptions) options = { 0 };
	g_auto(Outputs) outputs = { 0 };
	g_autofree char *formats = format_list();
	g_autofree char *description = g_strdup_printf("Formats: %s\n\n%s", formats, examples);
	g_autofree char *since = NULL, *until = NULL, *function = NULL;
	g_autoptr(GRegex) request_function = NULL;
	g_auto(GStrv) labels = NULL;
	const GOptionEntry entries[] = {
		{ "since", 0, 0, G_OPTION_ARG_STRING, &since,
		  "Read the profiles from WHEN on: 15m (ago), 14:30, 2026-01-31T14:30Z", "WHEN" },
		{ "until", 0, 0, G_OPTION_ARG_STRING, &until, "Read the profiles up to WHEN",
		  "WHEN" },
		{ "request-function", 0, 0, G_OPTION_ARG_STRING, &function,
		  "Take successive stacks that hold a matching function for a request", "RE" },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_set_summary(context, "Convert, merge and query saved profiles.");
	g_option_context_set_description(context, description);
	add_view_options(context, &options);
	add_output_options(context, &outputs);
	add_options(context, entries);
	add_label_option(context, &labels);
	if (!parse_options(context, &argc, &argv, error))
		return ERROR_USAGE;

	int count = count_operands(argc, argv);
	struct input_filter filter = { .labels = labels };

	if (!count && isatty(STDIN_FILENO))
		return misused(error, "name a profile to read: see 'wholestack report --help'");
	if (!parse_filter(since, until, &filter, error) ||
	    (function &&
	     !parse_pattern("--request-function", function, &request_function, error)) ||
	    !outputs_open(&outputs, error))
		return ERROR_FAILED;

	filter.keeps_periods = outputs_show_times(&outputs);

	bool is_partial = false;
	g_autofree char *source = spell_inputs(argv + 1, count, since, until, labels, function);
	g_autofree char *all_times = spell_inputs(argv + 1, count, NULL, NULL, labels, function);
	g_autoptr(Profile) profile = read_inputs(count ? argv + 1 : (char *[]){ "-" },
						 MAX(count, 1), &filter, &is_partial, error);

	if (profile && function) {
		g_autoptr(Profile) plain = profile;

		profile = estimate_requests(plain, request_function);
		options.requests = true;
	}
	options.source = source;
	options.source_at_any_time = all_times;
	return profile && outputs_write(&outputs, profile, &options, error) && !is_partial
		       ? 0
		       : ERROR_FAILED;
}
