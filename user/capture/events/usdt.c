/* -e usdt:[FILE:]PROVIDER:NAME */
#include <errno.h>

#include "capture/event_type.h"
#include "wholestack.skel.h"

static bool parse(struct event *event, const struct target *target, GError **error)
{
	g_autoptr(GRegex) form =
		g_regex_new("^usdt:(?:(.+):)?([^:/]+):([^:/]+)$", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(form, event->name, 0, &match))
		return misused(error, "'%s' names no probe: write %s", event->name,
			       event->type->usage);
	event->file = g_match_info_fetch(match, 1);
	event->provider = g_match_info_fetch(match, 2);
	event->probe = g_match_info_fetch(match, 3);
	if (!*event->file)
		g_clear_pointer(&event->file, g_free);
	return target->kind == TARGET_PROCESSES ||
	       misused(error, "%s needs a process: give -p PID or -- COMMAND", event->name);
}

static void configure(G_GNUC_UNUSED const struct event *event, struct wholestack_bpf *bpf)
{
	bpf_program__set_autoload(bpf->progs.on_usdt, true);
}

static bool is_probed_file(const struct capture *capture, const struct code_file *file)
{
	const char *wanted = capture->event->file;

	return !wanted || g_str_equal(wanted, file->name) || g_str_equal(wanted, file->path) ||
	       file == catalog_add_path(capture->catalog, wanted);
}

static bool attach_file(struct capture *capture, u32 pid, struct code_file *file, GError **error)
{
	const struct event *event = capture->event;
	g_autoptr(ElfFile) elf = elf_file_open(file->fd, NULL);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file->fd);

	if (!is_probed_file(capture, file) || !elf ||
	    !elf_file_section(elf, ".note.stapsdt", &(GElf_Shdr){ 0 }))
		return true;

	struct bpf_link *link = bpf_program__attach_usdt(capture->bpf->progs.on_usdt, (pid_t)pid,
							 path, event->provider, event->probe, NULL);

	if (link)
		g_ptr_array_add(capture->links, link);
	else if (errno != ENOENT && errno != ESRCH)
		return failed(error,
			      "cannot attach %s in %s: %s; WHOLESTACK_DEBUG=1 shows the reason",
			      event->name, file->path, g_strerror(errno));
	return true;
}

static bool attach(struct capture *capture, GError **error)
{
	const struct event *event = capture->event;

	return capture->links->len ||
	       failed(error,
		      "%s has no probe %s:%s: 'readelf -n FILE' lists a file's probes, and "
		      "usdt:FILE:PROVIDER:NAME names one that is loaded later",
		      event->file ?: "the target", event->provider, event->probe);
}

const struct event_type usdt_event = {
	.name = "usdt:",
	.usage = "usdt:[FILE:]PROVIDER:NAME",
	.values = { { "hits", "count" } },
	.interval = 1,
	.when_empty = "the probe never fired",
	.parse = parse,
	.configure = configure,
	.attach_file = attach_file,
	.attach = attach,
};
