/* wholestack doctor */
#include <stdio.h>

#include "base/printable.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/request_options.h"
#include "inspect/diagnosis.h"

/* How many of them are faults. */
static guint print_findings(const char *heading, const GArray *findings)
{
	static const char *const grades[] = {
		[GRADE_FINE] = "ok", [GRADE_LIMIT] = "note", [GRADE_FAULT] = "FAULT"
	};
	guint faults = 0;

	puts(heading);
	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = &g_array_index(findings, struct finding, i);
		g_autofree char *text = printable(finding->text);

		printf("  %-5s  %-12s  %s\n", grades[finding->grade], finding->subject, text);
		faults += finding->grade == GRADE_FAULT;
	}
	return faults;
}

static bool parse(struct request *request, int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("[-p PID]");
	const GOptionEntry entries[] = {
		{ "pid", 'p', 0, G_OPTION_ARG_STRING_ARRAY, &request->pid_lists,
		  "Also the runtime, layout and events of these processes", "PID[,PID]" },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_set_summary(
		context, "Check what works on this machine, and say how to mend the rest.\n"
			 "The exit status is 1 if there is a fault.");
	g_option_context_set_description(context, "Examples:\n"
						  "  sudo wholestack doctor\n"
						  "  sudo wholestack doctor -p 4312\n");
	add_options(context, entries);
	if (!parse_options(context, &argc, &argv, error))
		return false;
	if (argc > 1)
		return misused(error, "'%s' is not an option: name a process with -p PID", argv[1]);
	return request_finish(request, false, error);
}

int doctor_command(int argc, char **argv, GError **error)
{
	g_auto(Request) request = { 0 };
	g_autoptr(GArray) findings = findings_new();

	if (!parse(&request, argc, argv, error))
		return ERROR_USAGE;
	diagnose_machine(findings);

	guint faults = print_findings("This machine", findings);

	for (guint i = 0; request.target.pids && i < request.target.pids->len; i++) {
		u32 pid = g_array_index(request.target.pids, u32, i);
		g_autofree char *heading = g_strdup_printf("\nProcess %u", pid);

		diagnose_process(g_array_set_size(findings, 0), pid);
		faults += print_findings(heading, findings);
	}
	return faults ? ERROR_FAILED : 0;
}
