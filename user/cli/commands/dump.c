/* wholestack dump */
#include "inspect/dump.h"

#include <errno.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/request_options.h"
#include "cli/view_options.h"
#include "view/lens.h"

static void print_name(const struct thread *thread)
{
	g_autofree char *name = printable(thread->name);

	if (thread->tid)
		printf("thread %u \"%s\"", thread->tid, name);
	else
		printf("parked thread \"%s\"", name);
}

static void print_state(const struct dump *dump, const struct dumped_thread *dumped)
{
	static const char *const states[] = {
		[STATE_RUNNING] = "running",       [STATE_RUNNABLE] = "waits for a CPU",
		[STATE_SLEEP] = "sleeping",        [STATE_IO] = "waits for I/O",
		[STATE_LOCK] = "waits for a lock",
	};
	g_autofree char *monitor = dumped->monitor ? printable(dumped->monitor) : NULL;

	if (monitor)
		printf("waits for the monitor of a %s", monitor);
	else if (dumped->state == STATE_GVL)
		printf("waits for the %s", dump->gvl_name);
	else if (dumped->state == STATE_SLEEP && !dumped->thread->tid)
		fputs("sleeping, or waits for I/O", stdout);
	else
		fputs(states[dumped->state], stdout);
	if (dumped->holder) {
		fputs(", held by ", stdout);
		print_name(dumped->holder->thread);
	}
	if (dumped->holds_gvl)
		printf(", holds the %s", dump->gvl_name);
}

static void print_stack(struct lens *lens, const struct stack *stack)
{
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	/* None of dump's options depends on the thread. */
	lens_select(lens, 0, stack, ids);
	lens_keep_leaves(lens, ids);
	for (guint i = ids->len; i--;)
		printf("    %s\n", lens_frame_text(lens, g_array_index(ids, uint32_t, i)));
}

static void print_dump(const struct dump *dump, const struct view_options *view)
{
	const struct dumped_thread *threads = (const struct dumped_thread *)dump->threads->data;
	g_autofree char *name = printable(threads->thread->process_name);
	g_autoptr(Lens) lens = lens_new(dump->profile, view);

	printf("process %u \"%s\": %u thread%s\n", threads->thread->pid, name, dump->threads->len,
	       dump->threads->len == 1 ? "" : "s");
	for (guint i = 0; i < dump->threads->len; i++) {
		putchar('\n');
		print_name(threads[i].thread);
		fputs(": ", stdout);
		print_state(dump, &threads[i]);
		putchar('\n');
		if (threads[i].stack)
			print_stack(lens, threads[i].stack);
		else
			puts("    [not sampled]");
	}
}

static bool parse(struct request *request, struct view_options *view, int argc, char **argv,
		  GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("-p PID");
	const GOptionEntry entries[] = {
		{ "pid", 'p', 0, G_OPTION_ARG_STRING_ARRAY, &request->pid_lists,
		  "These processes and their descendants", "PID[,PID]" },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_set_summary(
		context,
		"Print every thread's state and stack, innermost frame first, and who holds "
		"what it waits for.\nThe process is not stopped.");
	g_option_context_set_description(
		context, "Examples:\n"
			 "  sudo wholestack dump -p 4312\n"
			 "  sudo wholestack dump -p 4312 --frames lang --depth 5\n");
	add_stack_options(context, view);
	add_options(context, entries);
	if (!parse_options(context, &argc, &argv, error))
		return false;
	if (argc > 1 || !request->pid_lists)
		return misused(error, "name the process with -p PID");
	return request_finish(request, false, error);
}

static bool print_dumps(const struct dumps *dumps, const struct view_options *view, GError **error)
{
	for (guint i = 0; i < dumps->processes->len; i++) {
		if (i)
			putchar('\n');
		print_dump(dumps->processes->pdata[i], view);
	}
	for (char **warning = dumps->warnings; *warning; warning++)
		say("warning: %s", *warning);
	if (fflush(stdout) != 0 && errno != EPIPE)
		return failed(error, "cannot write to stdout: %s", g_strerror(errno));
	return !dumps->exited || failed(error, "cannot dump %u: it has exited", dumps->exited);
}

int dump_command(int argc, char **argv, GError **error)
{
	g_auto(ViewOptions) view = { .lines = true };
	struct request request = { 0 };
	g_autoptr(Dumps) dumps = parse(&request, &view, argc, argv, error)
					 ? dumps_take(request.target.pids, error)
					 : NULL;

	request_clear(&request);
	return dumps && print_dumps(dumps, &view, error) ? 0 : ERROR_FAILED;
}
