/* wholestack heap */
#include <inttypes.h>
#include <signal.h>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/request_options.h"
#include "cli/view_options.h"
#include "heap/growth.h"
#include "inspect/snapshot.h"
#include "profile/heaps.h"

struct heap_request {
	struct request request;
	struct snapshot_options options;
	gint64 duration;
	struct view_options view;
	struct outputs outputs;
	GPtrArray *warnings;
};

static void heap_request_clear(struct heap_request *heap)
{
	request_clear(&heap->request);
	g_free(heap->options.kept_dump);
	view_options_clear(&heap->view);
	outputs_clear(&heap->outputs);
	g_ptr_array_unref(heap->warnings);
}

typedef struct heap_request HeapRequest;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HeapRequest, heap_request_clear)

static bool parse(struct heap_request *heap, int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("-p PID");
	g_autofree char *duration = NULL;
	const GOptionEntry entries[] = {
		{ "pid", 'p', 0, G_OPTION_ARG_STRING_ARRAY, &heap->request.pid_lists,
		  "These processes and their descendants", "PID[,PID]" },
		{ "duration", 'd', 0, G_OPTION_ARG_STRING, &duration,
		  "Take two snapshots this far apart, and show what grew: 30, 90s, 5m", "TIME" },
		{ "pause", 0, 0, G_OPTION_ARG_NONE, &heap->options.may_pause,
		  "Allow the process to be stopped while its memory is copied; a JVM needs it",
		  NULL },
		{ "keep-dump", 0, 0, G_OPTION_ARG_FILENAME, &heap->options.kept_dump,
		  "Keep a JVM's own dump, which holds all of the program's data", "FILE" },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_set_summary(
		context,
		"Count a running program's live objects by class, under what keeps them alive.\n"
		"The values are bytes and objects. Nothing is loaded into the process.");
	g_option_context_set_description(context,
					 "Examples:\n"
					 "  sudo wholestack heap -p 4312\n"
					 "  sudo wholestack heap -p 4312 -d 60\n"
					 "  sudo wholestack heap -p 4312 --pause -o heap.html\n");
	add_view_options(context, &heap->view);
	add_output_options(context, &heap->outputs);
	add_options(context, entries);
	if (!parse_options(context, &argc, &argv, error))
		return false;
	if (argc > 1 || !heap->request.pid_lists)
		return misused(error, "name the process with -p PID");
	return (!duration || parse_duration("-d", duration, &heap->duration, error)) &&
	       request_finish(&heap->request, false, error) && outputs_open(&heap->outputs, error);
}

static void print_warnings(struct heap_request *heap)
{
	for (guint i = 0; i < heap->warnings->len; i++)
		say("warning: %s", (char *)heap->warnings->pdata[i]);
	g_ptr_array_set_size(heap->warnings, 0);
}

static struct profile *take(struct heap_request *heap, struct snapshots *snapshots, GError **error)
{
	struct profile *profile = snapshots_take(snapshots, error);

	print_warnings(heap);
	for (guint i = 0; profile && i < profile->threads->len; i++) {
		struct heap_facts facts = heap_facts_of(profile_thread(profile, i));

		if (facts.unfollowed)
			say("process %u: %" PRId64 " of %" PRId64
			    " references could not be followed%s",
			    profile_thread(profile, i)->pid, facts.unfollowed, facts.references,
			    heap->options.may_pause ? "" : ", as it ran on meanwhile");
	}
	return profile;
}

/* Until the time has come, or a signal cuts it short. */
static void wait_for_second(gint64 deadline)
{
	sigset_t ends, before;
	gint64 left = MAX(deadline - g_get_monotonic_time(), 0);

	sigemptyset(&ends);
	sigaddset(&ends, SIGINT);
	sigaddset(&ends, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &ends, &before);
	say("took the first snapshot; SIGINT (Ctrl-C) takes the second early");
	while (sigtimedwait(&ends, NULL,
			    &(struct timespec){ left / G_USEC_PER_SEC,
						left % G_USEC_PER_SEC * 1000 }) < 0 &&
	       (left = deadline - g_get_monotonic_time()) > 0)
		continue;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static struct profile *take_growth(struct heap_request *heap, struct snapshots *snapshots,
				   GError **error)
{
	gint64 deadline = g_get_monotonic_time() + heap->duration;
	g_autoptr(Profile) before = take(heap, snapshots, error);

	if (!before)
		return NULL;
	wait_for_second(deadline);

	g_autoptr(Profile) after = take(heap, snapshots, error);

	return after ? heap_growth(before, after) : NULL;
}

int heap_command(int argc, char **argv, GError **error)
{
	g_auto(HeapRequest) heap = { .outputs.saves_by_default = true,
				     .warnings = g_ptr_array_new_with_free_func(g_free) };

	if (!parse(&heap, argc, argv, error))
		return ERROR_USAGE;

	g_autoptr(Snapshots) snapshots =
		snapshots_new(heap.request.target.pids, &heap.options, heap.warnings, error);

	print_warnings(&heap);
	if (!snapshots)
		return ERROR_FAILED;

	g_autoptr(Profile) profile = (heap.duration ? take_growth : take)(&heap, snapshots, error);

	return profile && outputs_write(&heap.outputs, profile, &heap.view, error) ? 0
										   : ERROR_FAILED;
}
