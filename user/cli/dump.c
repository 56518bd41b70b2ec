/* wholestack dump */
#include "inspect/dump.h"

#include <errno.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/request_options.h"
#include "cli/view_options.h"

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

static void print_stack(const struct profile *profile, const struct stack *stack,
			const struct view_options *view)
{
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	view_select_frames(profile, stack, view, ids);
	if (view->depth)
		view_keep_leaves(profile, view->depth, ids);
	for (guint i = ids->len; i--;) {
		g_autofree char *frame = view_spell_frame(
			profile_frame(profile, g_array_index(ids, uint32_t, i)), view);

		printf("    %s\n", frame);
	}
}

static void print_dump(const struct dump *dump, const struct view_options *view)
{
	const struct dumped_thread *threads = (const struct dumped_thread *)dump->threads->data;
	g_autofree char *name = printable(threads->thread->process_name);

	printf("process %u \"%s\": %u thread%s\n", threads->thread->pid, name, dump->threads->len,
	       dump->threads->len == 1 ? "" : "s");
	for (guint i = 0; i < dump->threads->len; i++) {
		putchar('\n');
		print_name(threads[i].thread);
		fputs(": ", stdout);
		print_state(dump, &threads[i]);
		putchar('\n');
		if (threads[i].stack)
			print_stack(dump->profile, threads[i].stack, view);
		else
			puts("    [not sampled]");
	}
}

static bool parse(struct request *request, struct view_options *view, int argc, char **argv,
		  GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("-p PID");
	const GOptionEntry entries[] = {
		{ "pid", 'p', 0, G_OPTION_ARG_STRING_ARRAY, &request->pid_lists, "These processes",
		  "PID[,PID]" },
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

int dump_command(int argc, char **argv, GError **error)
{
	g_auto(ViewOptions) view = { .lines = true };
	struct request request = { 0 };
	bool done = parse(&request, &view, argc, argv, error);

	for (guint i = 0; done && i < request.target.pids->len; i++) {
		g_autoptr(Dump) dump = dump_take(g_array_index(request.target.pids, u32, i), error);

		if (!dump)
			break;
		if (i)
			putchar('\n');
		print_dump(dump, &view);
		for (char **warning = dump->warnings; *warning; warning++)
			say("warning: %s", *warning);
		done = fflush(stdout) == 0 || errno == EPIPE ||
		       failed(error, "cannot write to stdout: %s", g_strerror(errno));
	}
	request_clear(&request);
	return 0;
}
