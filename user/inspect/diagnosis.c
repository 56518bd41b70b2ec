#include "inspect/diagnosis.h"

#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "elf/go_functions.h"
#include "elf/usdt.h"
#include "event/list.h"
#include "kernel/features.h"
#include "machine/requirements.h"
#include "record/recording.h"
#include "runtime/probes.h"
#include "stack/layout_check.h"

enum {
	TRIAL_HZ = 99,
	/* Of CPU time: ten samples' worth. */
	TRIAL_US = 100000,
};

/* A recording of one process's CPU time, with what must outlive it. */
struct trial {
	struct target target;
	struct event event;
	struct recording *recording;
};

static void trial_clear(struct trial *trial)
{
	g_clear_pointer(&trial->recording, recording_free);
	g_array_unref(trial->target.pids);
}

typedef struct trial Trial;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

static bool trial_load(struct trial *trial, u32 pid, GError **error)
{
	trial->target = (struct target){ TARGET_PROCESSES, g_array_new(FALSE, FALSE, sizeof(pid)) };
	trial->event = (struct event){ event_type_find("cpu"), "cpu", TRIAL_HZ };
	g_array_append_val(trial->target.pids, pid);
	trial->recording = recording_new(&trial->target, &trial->event, error);
	return trial->recording;
}

static void finding_clear(gpointer finding)
{
	g_free(((struct finding *)finding)->subject);
	g_free(((struct finding *)finding)->text);
}

GArray *findings_new(void)
{
	GArray *findings = g_array_new(FALSE, FALSE, sizeof(struct finding));

	g_array_set_clear_func(findings, finding_clear);
	return findings;
}

static void G_GNUC_PRINTF(4, 5)
	add(GArray *findings, enum grade grade, const char *subject, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	struct finding finding = { grade, g_strdup(subject), g_strdup_vprintf(format, arguments) };

	va_end(arguments);
	g_array_append_val(findings, finding);
}

static void sample_self(GArray *findings)
{
	g_auto(Trial) trial = { 0 };
	g_autoptr(GError) error = NULL;

	if (!trial_load(&trial, getpid(), &error)) {
		add(findings, GRADE_FAULT, "sampling", "%s", error->message);
		return;
	}
	recording_start(trial.recording);
	for (clock_t end = clock() + TRIAL_US; clock() < end;)
		;
	recording_stop(trial.recording);
	profile_free(recording_take_profile(trial.recording, false));

	struct tally tally = recording_stats(trial.recording).tally;

	if (tally.whole)
		add(findings, GRADE_FINE, "sampling",
		    "%llu of %llu stacks of this program were whole", tally.whole, tally.samples);
	else
		add(findings, GRADE_FAULT, "sampling",
		    "none of %llu stacks of this program was whole: use a newer wholestack",
		    tally.samples);
}

static bool add_features(GArray *findings)
{
	g_autoptr(GError) error = NULL;

	if (kernel_has_features(&error))
		add(findings, GRADE_FINE, "features",
		    "the kernel has all that the BPF programs use");
	else
		add(findings, GRADE_FAULT, "features", "%s", error->message);
	return !error;
}

void diagnose_machine(GArray *findings)
{
	bool can_record = true;
	struct utsname system;

	uname(&system);
	add(findings, GRADE_FINE, "kernel", "Linux %s on %s", system.release, system.machine);
	for (const struct requirement *each = requirements; each->subject; each++) {
		g_autoptr(GString) found = g_string_new(NULL);
		g_autoptr(GError) error = NULL;

		if (each->check(found, &error))
			add(findings, GRADE_FINE, each->subject, "%s", found->str);
		else
			add(findings, each->need == NEED_AT_TIMES ? GRADE_LIMIT : GRADE_FAULT,
			    each->subject, "%s", error->message);
		can_record &= !error || each->need != NEED_ALWAYS;
	}
	if (can_record && add_features(findings))
		sample_self(findings);
}

static void add_runtime_events(GArray *findings, const struct code_file *file, struct elf_file *elf)
{
	if (file->runtime->gvl_name)
		add(findings, GRADE_FINE, "-e gvl", "needs no probe");
	for (const struct runtime_event *event = file->runtime->probes->events; event->name;
	     event++) {
		g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct probe_point));
		g_autoptr(GError) error = NULL;
		g_autofree char *subject = g_strconcat("-e ", event->name, NULL);

		if (!event->find)
			add(findings, GRADE_LIMIT, subject, "%s", event->lack);
		else if (!event->find(file->image, elf, points, &error))
			add(findings, GRADE_LIMIT, subject, "%s", error->message);
		else
			add(findings, GRADE_FINE, subject, "%u probe site%s%s%s", points->len,
			    points->len == 1 ? "" : "s", event->when_empty ? "; " : "",
			    event->when_empty ?: "");
	}
}

static void add_runtime(GArray *findings, struct catalog *catalog, const struct code_file *file,
			struct elf_file *elf)
{
	g_autofree char *problem = catalog_problem(catalog, file);

	add(findings, GRADE_FINE, "runtime", "%s %s in %s", file->runtime->name,
	    file->image && *file->image->version ? file->image->version : "of an unknown version",
	    file->path);
	if (problem)
		add(findings, GRADE_FAULT, "layout",
		    "it will be profiled as native code: %s: use a version that the docs list, or a "
		    "newer wholestack",
		    problem);
	else if (file->verdict == CHECK_PASSED)
		add(findings, GRADE_FINE, "layout", "checked against the live process");
	else
		add(findings, GRADE_LIMIT, "layout",
		    "not checked, since the runtime has not started: ask again when it runs code");
	if (!problem)
		add_runtime_events(findings, file, elf);
}

struct inventory {
	guint files, runtimes, usdt_sites;
	bool has_malloc;
};

static void add_file(GArray *findings, struct catalog *catalog, const struct code_file *file,
		     struct inventory *inventory)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(ElfFile) elf = elf_file_open(file->fd, &error);
	GElf_Shdr header;

	inventory->files++;
	if (!elf) {
		add(findings, GRADE_LIMIT, "native code",
		    "stacks through %s will be marked: %s: run a sound 64-bit build", file->path,
		    error->message);
		return;
	}

	g_autoptr(GArray) notes = usdt_notes(elf);
	g_autoptr(GArray) go_functions = go_functions_read(elf);

	inventory->usdt_sites += notes->len;
	inventory->has_malloc |= elf_file_symbol(elf, "malloc") && elf_file_symbol(elf, "free");
	inventory->runtimes += file->runtime != NULL;
	if (!elf_file_section(elf, ".eh_frame", &header) && !go_functions->len)
		add(findings, GRADE_LIMIT, "native code",
		    "%s has no .eh_frame, so it needs frame pointers: build it with "
		    "-fasynchronous-unwind-tables",
		    file->path);
	if (file->runtime)
		add_runtime(findings, catalog, file, elf);
}

static void add_inventory(GArray *findings, const struct inventory *inventory)
{
	if (!inventory->runtimes)
		add(findings, GRADE_FINE, "runtime", "none, so its frames are native ones");
	add(findings, GRADE_FINE, "-e cpu", "%u files of code; also wall, offcpu, lock and rss",
	    inventory->files);
	if (inventory->has_malloc)
		add(findings, GRADE_FINE, "-e malloc", "it has malloc and free");
	else
		add(findings, GRADE_LIMIT, "-e malloc",
		    "no file defines malloc and free: a static program needs its symbols");
	if (inventory->usdt_sites)
		add(findings, GRADE_FINE, "-e usdt:", "%u sites, which 'wholestack probes' lists",
		    inventory->usdt_sites);
	else
		add(findings, GRADE_LIMIT, "-e usdt:", "it has none: use uprobe:FILE:SYMBOL");
}

void diagnose_process(GArray *findings, u32 pid)
{
	g_auto(Trial) trial = { 0 };
	g_autoptr(GError) error = NULL;
	g_autoptr(Process) process =
		trial_load(&trial, pid, &error) ? process_open_any_thread(pid) : NULL;
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	struct inventory inventory = { 0 };

	if (!process) {
		add(findings, GRADE_FAULT, "process", "%s",
		    error ? error->message
			  : "its memory cannot be read: name a living process that is no kernel "
			    "thread, and run with sudo");
		return;
	}

	struct catalog *catalog = recording_parts(trial.recording).catalog;
	g_autoptr(LayoutChecker) checker = layout_checker_new(catalog);

	catalog_scan(catalog, process);
	for (guint i = 0; i < process->mappings->len; i++) {
		const struct process_mapping *mapping =
			&g_array_index(process->mappings, struct process_mapping, i);
		struct code_file *file = catalog_find(catalog, mapping->file);

		if (!mapping->executable || !mapping->inode ||
		    !g_hash_table_add(seen, (gpointer)mapping->path))
			continue;
		if (!file) {
			add(findings, GRADE_FAULT, "native code",
			    "%s cannot be opened: run with sudo, and raise ulimit -n",
			    mapping->path);
			continue;
		}
		catalog_examine(catalog, file);
		if (file->image)
			layout_checker_try(checker,
					   (struct runtime_place){ file->id, mapping->range.start },
					   process->tid, process->tid);
		add_file(findings, catalog, file, &inventory);
	}
	add_inventory(findings, &inventory);
}
