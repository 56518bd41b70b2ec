/* -e calls */
#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "trigger/probe/runtime_events.h"
#include "wholestack.skel.h"

/* Each runtime that the command is known to run; or, with none, Ruby, which it may yet start. */
static char *prepare_command(const struct target *target)
{
	for (char **path = target->expected_files; path && *path; path++) {
		int fd = open_regular_file(AT_FDCWD, *path);
		g_autoptr(ElfFile) elf = fd < 0 ? NULL : elf_file_open(fd, NULL);
		const struct runtime *runtime = elf ? runtime_recognise(elf) : NULL;
		const struct runtime_probes *probes =
			runtime ? runtime_probes_for(runtime->kind) : NULL;
		char *note = probes && probes->enable_calls ? probes->enable_calls(elf) : NULL;

		if (fd >= 0)
			close(fd);
		if (runtime)
			return note;
	}
	return runtime_probes_for(RUNTIME_RUBY)->enable_calls(NULL);
}

static void configure(const struct event *event, struct wholestack_bpf *bpf)
{
	probe_attach_configure(event, bpf, bpf->progs.on_call);
}

static bool attach(struct capture *capture, GError **error)
{
	if (!attach_runtime_event(capture, capture->bpf->progs.on_call, error))
		return false;
	/* What the runtime needs is better said now than after a recording of nothing. */
	if (!capture->target->awaits_exec &&
	    capture->when_empty != capture->event->type->when_empty)
		capture_note(capture, "%s", capture->when_empty);
	return true;
}

/* The methods that a JVM makes for itself are named as native code, but are called like others. */
static bool is_function(const struct frame *frame)
{
	return frame->kind == FRAME_LANGUAGE ||
	       (frame->flags & FRAME_INTERPRETER && g_str_equal(frame->module, "java")) ||
	       (frame->kind == FRAME_MARK && g_str_equal(frame->name, "[unnamed]"));
}

/* Native frames would only show how the probe was reached, and set each caller apart by that. */
static void shape_stack(G_GNUC_UNUSED struct sample_store *store, u64 leaf, struct profile *profile,
			GArray *ids)
{
	bool drops_function = leaf == LEAF_RETURNING;

	for (guint i = ids->len; i--;) {
		const struct frame *frame = profile_frame(profile, g_array_index(ids, uint32_t, i));

		if (is_function(frame) ? drops_function : frame->kind != FRAME_MARK)
			g_array_remove_index(ids, i);
		drops_function &= !is_function(frame);
	}
}

const struct event_type calls_event = {
	.name = "calls",
	.values = { { "calls", "count" }, { "time", "microseconds" } },
	.interval = 1,
	.when_empty = "the target called no function",
	.prepare_command = prepare_command,
	.configure = configure,
	.attach = attach,
	PROBE_HOOKS,
	.shape_stack = shape_stack,
};
