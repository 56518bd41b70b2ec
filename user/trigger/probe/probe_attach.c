/*
 * Finds an event's probes, and those of --request-function, in every file of code that the target
 * has or comes to have, and attaches them. From the end of attach until the stop, a thread of its
 * own has all of this but the meter and the store, unless it is paused.
 */
#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/thread.h"
#include "kernel/ring.h"
#include "kernel/uprobes.h"
#include "trigger/probe/debuggers.h"
#include "trigger/probe/request_function.h"

#define TIDY_EVERY (100 * G_TIME_SPAN_MILLISECOND)

enum {
	/* Past this, a target that runs ever new programs is spared the notes. */
	MAX_LATE_NOTES = 5,
};

struct probe_attach {
	const struct target *target;
	const struct event_type *type;
	struct probe_search search;
	struct hit_meter meter;
	struct uprobes *uprobes;
	struct ring *notices;
	/* By pid, the first struct process_notice of new code that is not yet looked into. */
	GHashTable *changed;
	guint late_notes;
	GPtrArray *searched; /* struct code_file */
	/* Sets of those: the ones with the event's probes, and the ones that may have any probe. */
	GHashTable *probed, *touched;
	/* Why the first file that ought to have probes has none. */
	GError *refusal;

	const struct kernel *kernel;
	struct sample_store *store;

	pthread_t thread;
	/* The thread holds it while it works. */
	pthread_mutex_t working;
	/* -1 while there is no thread. It is readable once stopped is set. */
	int stop_fd;
	_Atomic bool stopped;
};

static void configure(const struct event *event, struct kernel *kernel)
{
	hits_configure(event, kernel);
	kernel_use_program(kernel, "on_probed_fork");
	kernel_use_program(kernel, "on_probed_exec");
	kernel_use_program(kernel, "on_libraries_changed");
	kernel_use_program(kernel, "list_probed_threads");
	kernel_size_map(kernel, "probe_sites", MAX_PROBE_SITES);
	kernel_size_map(kernel, "probe_notices", NOTICE_RING_BYTES);
	if (!event->requests.function)
		return;
	kernel_use_program(kernel, REQUEST_FUNCTION_PROGRAM);
	kernel_size_map(kernel, "request_calls", MAX_PROBED_THREADS);
}

static bool attach_points(struct probe_attach *self, struct code_file *file, struct elf_file *elf,
			  const GArray *points, const char *program, GError **error)
{
	if (points->len)
		g_hash_table_add(self->touched, file);
	return uprobes_attach(self->uprobes, file->fd, file->path, elf, points, program, error);
}

static bool watch_loader(struct probe_attach *self, struct code_file *file, struct elf_file *elf,
			 GError **error)
{
	g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct probe_point));

	add_loader_points(elf, points);
	return attach_points(self, file, elf, points, "on_libraries_changed", error);
}

/* A probe fires faster than samples can be finished late, so the tables come first. */
static void compile_all(struct probe_attach *self, const GPtrArray *files)
{
	for (guint i = 0; i < files->len && !self->stopped; i++)
		catalog_compile(self->search.catalog, files->pdata[i]);
}

static bool watch_request_functions(struct probe_attach *self, struct code_file *file,
				    struct elf_file *elf, const GPtrArray *files, GError **error)
{
	g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct probe_point));

	if (self->search.event->requests.function)
		find_request_functions(&self->search, file, elf, points);
	if (!points->len)
		return true;
	compile_all(self, files);
	return check_clear_of_debuggers(elf, file->path, points, error) &&
	       attach_points(self, file, elf, points, REQUEST_FUNCTION_PROGRAM, error);
}

/* True if the file was given the event's probes. It is one of a process's files. */
static bool search_file(struct probe_attach *self, struct code_file *file, const GPtrArray *files)
{
	g_autoptr(ElfFile) elf = elf_file_open(file->fd, NULL);
	g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct probe_point));
	g_autoptr(GError) error = NULL;

	catalog_examine(self->search.catalog, file);
	if (elf && watch_loader(self, file, elf, &error) &&
	    watch_request_functions(self, file, elf, files, &error) && self->type->plan &&
	    self->type->plan->find(&self->search, file, elf, points, &error) && points->len &&
	    check_clear_of_debuggers(elf, file->path, points, &error)) {
		compile_all(self, files);
		attach_points(self, file, elf, points, self->type->program, &error);
	}
	g_ptr_array_add(self->searched, file);
	if (error && !self->refusal)
		self->refusal = g_error_copy(error);
	if (error || !points->len)
		return false;
	self->search.has_probes = true;
	return g_hash_table_add(self->probed, file);
}

static void note_gap(struct probe_attach *self, const struct code_file *file,
		     const struct process_notice *notice)
{
	if (self->late_notes++ < MAX_LATE_NOTES)
		feedback_note(
			self->search.feedback,
			"the probes in %s were attached %.0f ms after process %u loaded it, and "
			"any hits before that were missed",
			file->name,
			(double)(g_get_monotonic_time() - (gint64)(notice->time_ns / 1000)) / 1e3,
			notice->pid);
}

/* The files are those of one process. The notice is NULL before the recording starts. */
static void search_files(struct probe_attach *self, const GPtrArray *files,
			 const struct process_notice *notice)
{
	bool has_probes = false;

	for (guint i = 0; i < files->len && !self->stopped; i++) {
		struct code_file *file = files->pdata[i];

		if (!g_ptr_array_find(self->searched, file, NULL) &&
		    search_file(self, file, files) && notice)
			note_gap(self, file, notice);
		has_probes |= g_hash_table_contains(self->probed, file);
	}
	if (has_probes)
		compile_all(self, files);
}

static void add_file(GPtrArray *files, struct code_file *file)
{
	if (file && file->id != VDSO_FILE)
		g_ptr_array_add(files, file);
}

static GPtrArray *mapped_files(struct probe_attach *self, u32 tid)
{
	struct catalog *catalog = self->search.catalog;
	g_autoptr(Process) process = process_open(tid, NULL);
	GPtrArray *files = g_ptr_array_new();

	if (process)
		catalog_scan(catalog, process);
	for (guint i = 0; process && i < process->mappings->len; i++) {
		u64 id = g_array_index(process->mappings, struct process_mapping, i).file;

		add_file(files, catalog_find(catalog, id));
	}
	return files;
}

static void on_notice(void *context, const void *record, size_t size)
{
	struct probe_attach *self = context;
	const struct process_notice *notice = record;
	gpointer pid = GUINT_TO_POINTER(notice->pid);

	/* It only wakes the thread. */
	if (notice->kind == NOTICE_RETIRED)
		return;
	if (notice->kind != NOTICE_NEW_CODE &&
	    !uprobes_adopt(self->uprobes, notice->pid, notice->kind == NOTICE_FORK) &&
	    self->late_notes++ < MAX_LATE_NOTES)
		feedback_note(self->search.feedback,
			      "warning: cannot attach probes in process %u: %s", notice->pid,
			      g_strerror(errno));
	if (notice->kind != NOTICE_FORK && !g_hash_table_contains(self->changed, pid))
		g_hash_table_insert(self->changed, pid, g_memdup2(notice, size));
}

static gboolean search_changed(G_GNUC_UNUSED gpointer pid, gpointer data, gpointer self)
{
	const struct process_notice *notice = data;
	guint known = 0;

	/* While a new loader was being given its probe, it may have mapped more. */
	while (known != ((struct probe_attach *)self)->searched->len + 1) {
		g_autoptr(GPtrArray) files = mapped_files(self, notice->tid);

		known = ((struct probe_attach *)self)->searched->len + 1;
		search_files(self, files, notice);
	}
	return TRUE;
}

static void *follow(void *data)
{
	struct probe_attach *self = data;

	for (gint64 next_tidy = 0; !self->stopped;) {
		ring_wait(self->notices, self->stop_fd, next_tidy);
		HOLD_LOCK(&self->working);

		ring_read(self->notices);
		g_hash_table_foreach_remove(self->changed, search_changed, self);
		if (self->meter.counts->has_retired)
			uprobes_retire(self->uprobes);
		if (g_get_monotonic_time() >= next_tidy) {
			uprobes_tidy(self->uprobes);
			next_tidy = g_get_monotonic_time() + TIDY_EVERY;
		}
	}
	return NULL;
}

/* Probes can be attached in a file before any process maps it. */
static void search_expected(struct probe_attach *self)
{
	const char *file = self->search.event->file;
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	for (char **path = self->target->expected_files; path && *path; path++)
		add_file(files, catalog_add_path(self->search.catalog, *path));
	if (file && strchr(file, '/'))
		add_file(files, catalog_add_path(self->search.catalog, file));
	search_files(self, files, NULL);
}

static bool search_present(struct probe_attach *self, GError **error)
{
	g_autoptr(GArray) threads = uprobes_list_threads(self->uprobes, error);
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);

	for (guint i = 0; threads && i < threads->len; i++) {
		struct listed_thread at = g_array_index(threads, struct listed_thread, i);

		if (at.pid != (u32)getpid() && g_hash_table_add(done, GUINT_TO_POINTER(at.pid))) {
			g_autoptr(GPtrArray) files = mapped_files(self, at.tid);

			search_files(self, files, NULL);
		}
	}
	return threads;
}

/* True if any file has probes, or if the event needs none. */
static bool conclude(struct probe_attach *self, GError **error)
{
	bool is_content = self->search.has_probes || !self->type->plan;

	if (is_content && self->refusal)
		feedback_note(self->search.feedback, "warning: %s", self->refusal->message);
	else if (self->refusal)
		g_propagate_error(error, g_error_copy(self->refusal));
	else if (!is_content)
		self->type->plan->explain(&self->search, self->searched, error);
	return is_content;
}

/* True if there is a probe, or hope of one. */
static bool judge_start(struct probe_attach *self, GError **error)
{
	const char *needs = feedback_outlook(self->search.feedback).when_empty;
	g_autoptr(GError) absence = NULL;

	if (!self->type->plan)
		return true;
	if (self->type->plan->says_needs_early && !self->target->awaits_exec &&
	    needs != self->type->when_empty)
		feedback_note(self->search.feedback, "%s", needs);
	if (self->search.has_probes)
		return true;
	/* Among all processes, one that cannot be probed says little about those to come. */
	if (self->refusal && self->target->kind == TARGET_PROCESSES)
		return conclude(self, error);
	if (!self->type->plan->explain(&self->search, self->searched, &absence))
		return failed(error, "%s", absence->message);
	feedback_note(self->search.feedback,
		      "nothing that the target has loaded gives %s yet: waiting",
		      self->search.event->name);
	return true;
}

static void end_thread(struct probe_attach *self)
{
	if (self->stop_fd < 0)
		return;
	self->stopped = true;
	eventfd_write(self->stop_fd, 1);
	pthread_join(self->thread, NULL);
	close(self->stop_fd);
	self->stop_fd = -1;
}

static void free_trigger(void *trigger)
{
	struct probe_attach *self = trigger;

	end_thread(self);
	g_clear_pointer(&self->uprobes, uprobes_free);
	g_clear_pointer(&self->notices, ring_free);
	g_hash_table_unref(self->changed);
	g_ptr_array_unref(self->searched);
	g_hash_table_unref(self->probed);
	g_hash_table_unref(self->touched);
	g_clear_error(&self->refusal);
	g_free(self);
}

static bool attach_present(struct probe_attach *self, const struct trigger_options *options,
			   GError **error)
{
	struct kernel *kernel = options->kernel;

	if (!hits_attach(&self->meter, options, BREAKPOINT_NS, error) ||
	    !kernel_attach(kernel, "on_probed_fork", error) ||
	    !kernel_attach(kernel, "on_probed_exec", error))
		return false;
	self->notices = ring_open(kernel, "probe_notices", on_notice, self, error);
	self->uprobes = self->notices ? uprobes_new(kernel, error) : NULL;
	if (!self->uprobes)
		return false;
	search_expected(self);
	if ((!self->target->awaits_exec && !search_present(self, error)) ||
	    !judge_start(self, error))
		return false;
	self->stop_fd = eventfd(0, EFD_CLOEXEC);
	return self->stop_fd >= 0 ||
	       failed(error, "cannot follow the target's new code: %s", g_strerror(errno));
}

static void *attach(const struct trigger_options *options, GError **error)
{
	struct probe_attach *self = g_new(struct probe_attach, 1);

	*self = (struct probe_attach){
		options->target,
		options->event->type,
		{ options->event, options->catalog, options->feedback },
		.changed = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.searched = g_ptr_array_new(),
		.probed = g_hash_table_new(NULL, NULL),
		.touched = g_hash_table_new(NULL, NULL),
		.kernel = options->kernel,
		.store = options->store,
		.stop_fd = -1,
	};
	if (!attach_present(self, options, error)) {
		free_trigger(self);
		return NULL;
	}
	self->thread = thread_start("probes", follow, self);
	return self;
}

static void poll_trigger(void *trigger)
{
	hits_poll(&((struct probe_attach *)trigger)->meter);
}

/* The probes stay until the trigger is freed, since taking them out is slow. */
static bool stop(void *trigger, GError **error)
{
	struct probe_attach *self = trigger;

	end_thread(self);
	hits_stop(&self->meter);
	return conclude(self, error);
}

/*
 * A thread may have begun something that is counted at its end, such as a call or a pause. Events
 * lay out their states as they like, so every word is tried as an id: those are hashes.
 */
static void hold_open_stacks(void *trigger, G_GNUC_UNUSED struct profile *profile,
			     G_GNUC_UNUSED gint64 now)
{
	struct probe_attach *self = trigger;
	g_autoptr(GArray) threads = kernel_map_values(self->kernel, "probe_threads");
	const u64 *words = (const u64 *)threads->data;

	for (gsize i = 0; i < threads->len * (g_array_get_element_size(threads) / sizeof(u64)); i++)
		if (words[i])
			store_hold(self->store, words[i], words[i]);
}

/* A file with probes stays: if it were met again, it would get them twice. */
static void pause_trigger(void *trigger, GPtrArray *files)
{
	struct probe_attach *self = trigger;

	pthread_mutex_lock(&self->working);
	for (guint i = files->len; i--;) {
		if (g_hash_table_contains(self->touched, files->pdata[i]))
			g_ptr_array_remove_index_fast(files, i);
		else
			g_ptr_array_remove(self->searched, files->pdata[i]);
	}
}

static void resume_trigger(void *trigger)
{
	pthread_mutex_unlock(&((struct probe_attach *)trigger)->working);
}

const struct trigger_type probe_trigger = {
	.configure = configure,
	.attach = attach,
	.free = free_trigger,
	.poll = poll_trigger,
	.stop = stop,
	.collect = hold_open_stacks,
	.pause = pause_trigger,
	.resume = resume_trigger,
};
