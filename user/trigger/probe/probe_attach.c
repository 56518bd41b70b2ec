#include "trigger/probe/probe_attach.h"

#include <errno.h>
#include <unistd.h>

#include "kernel/kernel.h"
#include "kernel/uprobes.h"
#include "wholestack.skel.h"

enum {
	POLL_MS = 100,
	/* Past this, a target that runs ever new programs is spared the notes. */
	MAX_LATE_NOTES = 5,
};

struct probe_attach {
	struct capture *capture;
	const struct probe_plan *plan;
	const struct bpf_program *program;
	struct uprobes *uprobes;
	struct ring_buffer *notices;
	/* By pid, the first struct process_notice of new code that is not yet looked into. */
	GHashTable *changed;
	GThread *thread;
	gint stopped;
	guint late_notes;

	/* Guards the rest, which only the attaching thread changes. */
	GMutex lock;
	GPtrArray *searched; /* struct code_file */
	GHashTable *probed;  /* a set of those */
	/* Why the first file that ought to have probes has none. */
	GError *refusal;
};

void probe_attach_configure(const struct event *event, struct wholestack_bpf *bpf,
			    struct bpf_program *program)
{
	hit_cost_configure(event, bpf, program);
	bpf_program__set_autoload(bpf->progs.on_probed_fork, true);
	bpf_program__set_autoload(bpf->progs.on_probed_exec, true);
	bpf_program__set_autoload(bpf->progs.on_libraries_changed, true);
	bpf_program__set_autoload(bpf->progs.list_probed_threads, true);
	bpf_program__set_autoattach(bpf->progs.on_probed_fork, false);
	bpf_program__set_autoattach(bpf->progs.list_probed_threads, false);
	bpf_map__set_max_entries(bpf->maps.probe_sites, MAX_PROBE_SITES);
	bpf_map__set_max_entries(bpf->maps.probe_notices, NOTICE_RING_BYTES);
}

static bool watch_loader(struct probe_attach *self, const struct code_file *file,
			 struct elf_file *elf, GError **error)
{
	const struct elf_symbol *hook = elf_file_symbol(elf, "_dl_debug_state");
	g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct probe_point));

	if (!hook)
		return true;
	add_point(points, hook->address, (struct probe_site){ 0 });
	return uprobes_attach(self->uprobes, file, elf, points,
			      self->capture->bpf->progs.on_libraries_changed, error);
}

static void refuse(struct probe_attach *self, GError *error)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&self->lock);

	if (!self->refusal)
		self->refusal = g_error_copy(error);
}

/* A probe fires faster than samples can be finished late, so the tables come first. */
static void compile_all(struct probe_attach *self, const GPtrArray *files)
{
	for (guint i = 0; i < files->len && !g_atomic_int_get(&self->stopped); i++)
		catalog_compile(self->capture->catalog, files->pdata[i]);
}

/* True if the file was given probes. It is one of a process's files. */
static bool search_file(struct probe_attach *self, struct code_file *file, const GPtrArray *files)
{
	g_autoptr(ElfFile) elf = elf_file_open(file->fd, NULL);
	g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct probe_point));
	g_autoptr(GError) error = NULL;

	catalog_examine(self->capture->catalog, file);
	if (elf && watch_loader(self, file, elf, &error) &&
	    self->plan->find(self->capture, file, elf, points, &error) && points->len) {
		compile_all(self, files);
		uprobes_attach(self->uprobes, file, elf, points, self->program, &error);
	}
	if (error)
		refuse(self, error);

	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&self->lock);

	g_ptr_array_add(self->searched, file);
	return !error && points->len && g_hash_table_add(self->probed, file);
}

static void note_gap(struct probe_attach *self, const struct code_file *file,
		     const struct process_notice *notice)
{
	if (self->late_notes++ < MAX_LATE_NOTES)
		capture_note(
			self->capture,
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

	for (guint i = 0; i < files->len && !g_atomic_int_get(&self->stopped); i++) {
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
	struct catalog *catalog = self->capture->catalog;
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

static int on_notice(void *context, void *record, size_t size)
{
	struct probe_attach *self = context;
	const struct process_notice *notice = record;
	gpointer pid = GUINT_TO_POINTER(notice->pid);

	if (notice->kind != NOTICE_NEW_CODE &&
	    !uprobes_adopt(self->uprobes, notice->pid, notice->kind == NOTICE_FORK) &&
	    self->late_notes++ < MAX_LATE_NOTES)
		capture_note(self->capture, "warning: cannot attach probes in process %u: %s",
			     notice->pid, g_strerror(errno));
	if (notice->kind != NOTICE_FORK && !g_hash_table_contains(self->changed, pid))
		g_hash_table_insert(self->changed, pid, g_memdup2(notice, size));
	return 0;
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

static gpointer follow(gpointer data)
{
	struct probe_attach *self = data;

	for (gint64 next_tidy = 0; !g_atomic_int_get(&self->stopped);) {
		ring_buffer__poll(self->notices, POLL_MS);
		g_hash_table_foreach_remove(self->changed, search_changed, self);
		if (g_get_monotonic_time() >= next_tidy) {
			uprobes_tidy(self->uprobes);
			next_tidy = g_get_monotonic_time() + POLL_MS * G_TIME_SPAN_MILLISECOND;
		}
	}
	return NULL;
}

/* Probes can be attached in a file before any process maps it. */
static void search_expected(struct probe_attach *self)
{
	struct capture *capture = self->capture;
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	for (char **path = capture->target->expected_files; path && *path; path++)
		add_file(files, catalog_add_path(capture->catalog, *path));
	if (capture->event->file && strchr(capture->event->file, '/'))
		add_file(files, catalog_add_path(capture->catalog, capture->event->file));
	search_files(self, files, NULL);
}

static bool search_present(struct probe_attach *self, GError **error)
{
	g_autoptr(GArray) threads = kernel_iterate(self->capture->bpf->progs.list_probed_threads,
						   sizeof(struct listed_thread), error);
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

/* True if there is a probe, or hope of one. */
static bool judge_start(struct probe_attach *self, GError **error)
{
	g_autoptr(GError) absence = NULL;

	if (g_hash_table_size(self->probed))
		return true;
	/* Among all processes, one that cannot be probed says little about those to come. */
	if (self->refusal && self->capture->target->kind == TARGET_PROCESSES)
		return probe_attach_conclude(self->capture, error);
	if (!self->plan->explain(self->capture, self->searched, &absence))
		return failed(error, "%s", absence->message);
	capture_note(self->capture, "nothing that the target has loaded gives %s yet: waiting",
		     self->capture->event->name);
	return true;
}

bool probe_attach_start(struct capture *capture, const struct probe_plan *plan,
			const struct bpf_program *program, GError **error)
{
	struct probe_attach *self = capture->state = g_new0(struct probe_attach, 1);
	struct bpf_link *forks = bpf_program__attach(capture->bpf->progs.on_probed_fork);

	*self = (struct probe_attach){
		capture,
		plan,
		program,
		.notices = ring_buffer__new(bpf_map__fd(capture->bpf->maps.probe_notices),
					    on_notice, self, NULL),
		.changed = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.searched = g_ptr_array_new(),
		.probed = g_hash_table_new(NULL, NULL),
	};
	g_mutex_init(&self->lock);
	g_ptr_array_add(capture->links, forks);
	if (!forks || !self->notices)
		return failed(error, "cannot follow the target's forks: %s", g_strerror(errno));
	self->uprobes = uprobes_new(capture, error);
	if (!self->uprobes)
		return false;
	search_expected(self);
	if ((!capture->target->awaits_exec && !search_present(self, error)) ||
	    !judge_start(self, error))
		return false;
	self->thread = g_thread_new("probes", follow, self);
	return true;
}

bool probe_attach_has_probes(const struct capture *capture)
{
	return g_hash_table_size(((const struct probe_attach *)capture->state)->probed);
}

void probe_attach_stop(struct capture *capture)
{
	g_atomic_int_set(&((struct probe_attach *)capture->state)->stopped, true);
	hit_cost_stop(capture);
}

bool probe_attach_conclude(struct capture *capture, GError **error)
{
	struct probe_attach *self = capture->state;
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&self->lock);
	bool has_probes = g_hash_table_size(self->probed);

	if (has_probes && self->refusal)
		capture_note(capture, "warning: %s", self->refusal->message);
	else if (self->refusal)
		g_propagate_error(error, g_error_copy(self->refusal));
	else if (!has_probes)
		self->plan->explain(capture, self->searched, error);
	return has_probes;
}

void probe_attach_release(struct capture *capture)
{
	struct probe_attach *self = capture->state;

	if (!self)
		return;
	g_atomic_int_set(&self->stopped, true);
	g_clear_pointer(&self->thread, g_thread_join);
	g_clear_pointer(&self->uprobes, uprobes_free);
	ring_buffer__free(self->notices);
	g_hash_table_unref(self->changed);
	g_ptr_array_unref(self->searched);
	g_hash_table_unref(self->probed);
	g_clear_error(&self->refusal);
	g_mutex_clear(&self->lock);
	g_free(self);
}
