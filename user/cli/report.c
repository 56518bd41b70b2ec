/* wholestack report: converts, merges and queries saved profiles. */
#include <unistd.h>

#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/outputs.h"
#include "cli/view_options.h"
#include "profile/merge.h"

static const char examples[] =
	"A FILE is pprof or folded stacks, gzipped or not; - or no FILE is stdin.\n\n"
	"Examples:\n"
	"  wholestack report app.pb.gz -o app.html\n"
	"  wholestack report app.pb.gz -f tree --frames lang --focus 'Cart#'\n"
	"  wholestack report app.pb.gz -f callers --function malloc\n"
	"  wholestack report web1.pb.gz web2.pb.gz -o both.pb.gz\n";

static struct profile *read_and_merge(char **paths, int count, GError **error)
{
	g_autoptr(Profile) merged = read_input(count ? paths[0] : "-", error);

	for (int i = 1; merged && i < count; i++) {
		g_autoptr(Profile) next = read_input(paths[i], error);

		if (!next)
			return NULL;
		if (!profile_merge(merged, next, error)) {
			g_prefix_error(error, "cannot merge %s and %s: ", paths[0], paths[i]);
			return NULL;
		}
	}
	return g_steal_pointer(&merged);
}

int report_command(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("FILE...");
	g_auto(ViewOptions) options = { 0 };
	g_auto(Outputs) outputs = { 0 };
	g_autofree char *formats = format_list();
	g_autofree char *description = g_strdup_printf("Formats: %s\n\n%s", formats, examples);

	g_option_context_set_summary(context, "Convert, merge and query saved profiles.");
	g_option_context_set_description(context, description);
	add_view_options(context, &options);
	add_output_options(context, &outputs);
	if (!parse_options(context, &argc, &argv, error))
		return ERROR_USAGE;

	int count = count_operands(argc, argv);

	if (!count && isatty(STDIN_FILENO))
		return misused(error, "name a profile to read: see 'wholestack report --help'");
	if (!outputs_open(&outputs, error))
		return ERROR_FAILED;

	g_autoptr(Profile) profile = read_and_merge(argv + 1, count, error);

	return profile && outputs_write(&outputs, profile, &options, error) ? 0 : ERROR_FAILED;
}
