#include "kernel/uprobes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/thread.h"
#include "kernel/object.h"
#include "kernel/tasks.h"
#include "kernel/tracefs.h"

#define GROUP_PREFIX "wholestack_"

/* PROC_PID_INIT_INO */
static const ino_t host_pid_namespace = 0xeffffffc;

/* One of the kernel's events. */
struct trace_event {
	u64 cookie;
	/* 0 unless it is active. */
	u32 id;
	bool is_provisional;
	const struct bpf_program *program;
	/* It owns a perf event of its own. The program runs for the hits of all. */
	struct bpf_link *link;
	/* The perf events that are inherited. Closing one would take it from the heirs too. */
	GArray *fds;
	/*
	 * By pid, a perf event that is not inherited. Before Linux 6.12 the scheduler swaps the
	 * events of tasks that have only inherited ones, and the exit of one then leaves the other
	 * without breakpoints.
	 */
	GHashTable *anchors;
};

struct uprobes {
	const struct kernel *kernel;
	int tracefs;
	/* uprobe_events, with a shared lock that shows that its wholestack events are in use. */
	int definitions;
	char *group;
	/* The target is the whole machine, so there is no bystander. */
	bool everywhere;
	GPtrArray *events;
};

static void close_fd(gpointer fd)
{
	close(GPOINTER_TO_INT(fd));
}

/* The link goes last, since closing it waits for all CPUs. */
static void deactivate(struct trace_event *event)
{
	g_hash_table_remove_all(event->anchors);
	for (guint i = 0; i < event->fds->len; i++)
		close(g_array_index(event->fds, int, i));
	g_array_set_size(event->fds, 0);
	g_clear_pointer(&event->link, bpf_link__destroy);
	event->id = 0;
}

static void *close_event(void *data)
{
	struct trace_event *event = data;

	deactivate(event);
	g_hash_table_unref(event->anchors);
	g_array_unref(event->fds);
	g_free(event);
	return NULL;
}

static bool G_GNUC_PRINTF(2, 3) command(const struct uprobes *self, const char *format, ...)
{
	va_list list;

	va_start(list, format);

	g_autofree char *line = g_strdup_vprintf(format, list);

	va_end(list);
	return write(self->definitions, line, strlen(line)) > 0;
}

/* A profiler that was killed leaves its definitions, though no breakpoint. */
static void remove_leftovers(const struct uprobes *self)
{
	g_autofree char *text = tracefs_read(self->tracefs, "uprobe_events");
	g_autoptr(GRegex) form =
		g_regex_new("^[pr]:(" GROUP_PREFIX "\\w+/\\w+)", G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(form, text ?: "", 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 1);

		command(self, "-:%s\n", name);
	}
}

struct uprobes *uprobes_new(const struct kernel *kernel, GError **error)
{
	struct uprobes self = { kernel, tracefs_open(error) };
	struct stat namespace;

	if (self.tracefs < 0)
		return NULL;
	self.definitions = openat(self.tracefs, "uprobe_events", O_WRONLY | O_APPEND | O_CLOEXEC);
	if (self.definitions < 0) {
		(void)failed(error,
			     "this kernel has no uprobes: %s: it needs CONFIG_UPROBE_EVENTS=y, "
			     "and no lockdown",
			     g_strerror(errno));
		close(self.tracefs);
		return NULL;
	}
	if (flock(self.definitions, LOCK_EX | LOCK_NB) == 0)
		remove_leftovers(&self);
	flock(self.definitions, LOCK_SH);
	self.group = g_strdup_printf(GROUP_PREFIX "%08x%08x", g_random_int(), g_random_int());
	self.everywhere = kernel->target->kind == TARGET_EVERYTHING &&
			  stat("/proc/self/ns/pid", &namespace) == 0 &&
			  namespace.st_ino == host_pid_namespace;
	self.events = g_ptr_array_new();
	return g_memdup2(&self, sizeof(self));
}

void uprobes_free(struct uprobes *self)
{
	/* Side by side: each mostly waits, for every CPU to have left its program. */
	g_autofree pthread_t *closers = g_new(pthread_t, self->events->len);

	for (guint i = 0; i < self->events->len; i++)
		closers[i] = thread_start("detach", close_event, self->events->pdata[i]);
	for (guint i = 0; i < self->events->len; i++)
		pthread_join(closers[i], NULL);
	for (guint i = 0; i < self->events->len; i++)
		command(self, "-:%s/e%u\n", self->group, i);
	close(self->definitions);
	close(self->tracefs);
	g_ptr_array_unref(self->events);
	g_free(self->group);
	g_free(self);
}

/*
 * Not on an inherited event: the kernel would detach the program when the first heir exits. The
 * thread keeps its breakpoints until the link is closed, so a provisional event, which is in a file
 * that the profiler does not run, takes one of the profiler's own.
 */
static bool attach_program(struct trace_event *event, int tid)
{
	LIBBPF_OPTS(bpf_perf_event_opts, options, .bpf_cookie = event->cookie);
	int fd = open_trace_event(event->id, event->is_provisional && tid > 0 ? gettid() : tid,
				  false);

	event->link =
		fd < 0 ? NULL : bpf_program__attach_perf_event_opts(event->program, fd, &options);
	if (!event->link && fd >= 0)
		close(fd);
	return event->link;
}

/* A thread that has exited meanwhile is no failure. */
static bool open_in(struct trace_event *event, int tid)
{
	int fd = event->link || attach_program(event, tid) ? open_trace_event(event->id, tid, true)
							   : -1;

	if (fd >= 0)
		g_array_append_val(event->fds, fd);
	return fd >= 0 || errno == ESRCH;
}

static void anchor(struct trace_event *event, u32 pid, u32 tid)
{
	int fd = open_trace_event(event->id, (int)tid, false);

	if (fd >= 0)
		g_hash_table_insert(event->anchors, GUINT_TO_POINTER(pid), GINT_TO_POINTER(fd));
}

GArray *uprobes_list_threads(const struct uprobes *self, GError **error)
{
	return kernel_iterate(self->kernel, "list_probed_threads", sizeof(struct listed_thread),
			      error);
}

/* A thread may start another before it has the event, so the list is read until it is no news. */
static bool open_in_target(struct uprobes *self, struct trace_event *event, GError **error)
{
	enum {
		ROUNDS = 3
	};
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
	bool news = true;

	for (u32 round = 0; news && round < ROUNDS; round++) {
		g_autoptr(GArray) threads = uprobes_list_threads(self, error);

		if (!threads)
			return false;
		news = false;
		for (guint i = 0; i < threads->len; i++) {
			struct listed_thread at = g_array_index(threads, struct listed_thread, i);

			if (at.pid == (u32)getpid() ||
			    !g_hash_table_add(done, GUINT_TO_POINTER(at.tid)))
				continue;
			news = true;
			if (!g_hash_table_contains(event->anchors, GUINT_TO_POINTER(at.pid)))
				anchor(event, at.pid, at.tid);
			if (!open_in(event, (int)at.tid))
				return failed(error, "in thread %u: %s", at.tid, g_strerror(errno));
		}
	}
	return true;
}

/* The first of the events from there on that has room for the point, or else a new one. */
static struct trace_event *enter_site(struct uprobes *self, guint first,
				      const struct probe_point *point)
{
	int sites = bpf_map__fd(self->kernel->bpf->maps.probe_sites);

	for (guint i = first;; i++) {
		if (i == self->events->len) {
			struct trace_event new = {
				i,
				.is_provisional = point->site.is_provisional,
				.fds = g_array_new(FALSE, FALSE, sizeof(int)),
				.anchors = g_hash_table_new_full(NULL, NULL, NULL, close_fd),
			};

			g_ptr_array_add(self->events, g_memdup2(&new, sizeof(new)));
		}

		struct trace_event *event = self->events->pdata[i];
		u64 key = site_key(event->cookie, point->address);
		struct probe_site other;

		if (event->is_provisional != point->site.is_provisional)
			continue;
		if (bpf_map_lookup_elem(sites, &key, &other))
			return bpf_map_update_elem(sites, &key, &point->site, BPF_ANY) ? NULL
										       : event;
		if (memcmp(&other, &point->site, sizeof(other)) == 0)
			return event;
	}
}

static bool define(struct uprobes *self, guint first, int fd, const struct elf_file *elf,
		   const struct probe_point *point, GError **error)
{
	const GArray *segments = elf_file_segments(elf);
	u64 offset, semaphore = 0;

	if (!segments_offset_of(segments, point->address, &offset) ||
	    (point->semaphore && !segments_offset_of(segments, point->semaphore, &semaphore)))
		return failed(error, "the one at 0x%llx lies outside the file", point->address);

	const struct trace_event *event = enter_site(self, first, point);

	if (!event)
		return failed(error, "there are more than %d", MAX_PROBE_SITES);
	/* EEXIST: two names for one function. */
	return command(self, "p:%s/e%u /proc/self/fd/%d:0x%llx(0x%llx)\n", self->group,
		       (u32)event->cookie, fd, offset, semaphore) ||
	       errno == EEXIST ||
	       failed(error, "the kernel refuses the one at 0x%llx: %s", point->address,
		      g_strerror(errno));
}

static bool activate(struct uprobes *self, struct trace_event *event, GError **error)
{
	g_autofree char *name = g_strdup_printf("e%u", (u32)event->cookie);

	event->id = tracefs_event_id(self->tracefs, self->group, name);
	if (self->everywhere)
		return attach_program(event, -1) || failed(error, "%s", g_strerror(errno));
	return open_in_target(self, event, error);
}

bool uprobes_attach(struct uprobes *self, int fd, const char *path, const struct elf_file *elf,
		    const GArray *points, const char *program, GError **error)
{
	guint first = self->events->len;
	bool done = true;

	for (guint i = 0; done && i < points->len; i++)
		done = define(self, first, fd, elf, &g_array_index(points, struct probe_point, i),
			      error);
	for (guint i = first; done && i < self->events->len; i++) {
		((struct trace_event *)self->events->pdata[i])->program =
			kernel_program(self->kernel, program);
		done = activate(self, self->events->pdata[i], error);
	}
	if (!done)
		g_prefix_error(error, "cannot attach the probes in %s: ", path);
	return done;
}

bool uprobes_adopt(struct uprobes *self, u32 pid, bool has_inherited)
{
	for (guint i = 0; !self->everywhere && i < self->events->len; i++) {
		struct trace_event *event = self->events->pdata[i];

		if (!event->id)
			continue;
		anchor(event, pid, pid);
		if (!has_inherited && !open_in(event, (int)pid))
			return false;
	}
	return true;
}

void uprobes_retire(struct uprobes *self)
{
	for (guint i = 0; i < self->events->len; i++)
		if (((struct trace_event *)self->events->pdata[i])->is_provisional)
			deactivate(self->events->pdata[i]);
}

static gboolean has_exited(gpointer pid, G_GNUC_UNUSED gpointer fd, G_GNUC_UNUSED gpointer context)
{
	return getpgid(GPOINTER_TO_INT(pid)) < 0;
}

void uprobes_tidy(struct uprobes *self)
{
	for (guint i = 0; i < self->events->len; i++)
		g_hash_table_foreach_remove(((struct trace_event *)self->events->pdata[i])->anchors,
					    has_exited, NULL);
}
