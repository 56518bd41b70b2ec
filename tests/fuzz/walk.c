/*
 * Every walker, layout check and symbolizer, over the memory of real interpreters that the input
 * spoils. Random bytes would fail a walker's first test. So an input is a list of changes: "at the
 * 12th read, make its 3rd word point at what the 9th read". It needs root, to open mapped files.
 */
#include "spoil.h"

#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "arch_replay.h"
#include "stack/host_catalog.h"
#include "stack/host_walk.h"
#include "symbolize/symbolizer.h"
#include "walk/dispatch.h"
#include "walk/waits.h"

enum {
	MAX_CHANGES = 32,
	REMEMBERED_READS = 1024,
	/* At about 90 ns each in the kernel, and without its caches, this is a bound on a stall. */
	MAX_READS = 300000,
};

/* Read 0 stands for the registers. */
struct change {
	u16 read;
	u16 word;
	u32 kind;
	u64 value;
};

struct subject {
	const char *command;
	/* The process itself, and as the walkers see it. */
	struct process *live, *process;
	struct runtime_place runtimes[MAX_RUNTIMES];
	GArray *threads; /* struct registers */
	GHashTable *pages;
};

static struct subject subjects[] = {
	{ SLEEPING_RUBY },
	{ SLEEPING_PERL },
	{ SLEEPING_PYTHON },
	{ "/usr/bin/php8.2 -n -dzend_extension=opcache -dopcache.enable_cli=1 "
	  "-dopcache.file_update_protection=0 -dopcache.jit_buffer_size=4M -dopcache.jit=function "
	  "tests/programs/php/asleep.php" },
	{ "/usr/lib/jvm/java-17-openjdk-amd64/bin/java -XX:-UsePerfData -XX:+UseSerialGC -Xcomp "
	  "-XX:CompileCommand=quiet -XX:CompileCommand=compileonly,Asleep::down* " ASLEEP
	  "Asleep.java" },
	{ "/usr/bin/node --allow-natives-syntax tests/programs/node/asleep.js" },
};

static struct catalog *catalog;
static struct sample_store *store;
static struct symbolizer *symbolizer;
static struct host_walk *host;

/* The input being run. No subject while the catalog is still learning from the processes. */
static struct {
	struct subject *subject;
	struct change changes[MAX_CHANGES];
	u32 change_count, reads;
	u64 addresses[REMEMBERED_READS];
	struct {
		u64 address, value;
		bool is_unreadable;
	} spoiled[MAX_CHANGES];
	u32 spoiled_count;
} run;

static const u8 *page_at(u64 address)
{
	gpointer key = GSIZE_TO_POINTER(address / PAGE_BYTES);
	u8 *page = g_hash_table_lookup(run.subject->pages, key), bytes[PAGE_BYTES];

	if (!page && ranges_find(run.subject->process->mappings, address) &&
	    process_read(run.subject->live, address - address % PAGE_BYTES, bytes, PAGE_BYTES))
		g_hash_table_insert(run.subject->pages, key, page = g_memdup2(bytes, PAGE_BYTES));
	return page;
}

static bool read_unspoiled(u64 address, u8 *to, size_t size)
{
	for (size_t part; size; address += part, to += part, size -= part) {
		const u8 *page = page_at(address);

		if (!page)
			return false;
		part = MIN(size, PAGE_BYTES - address % PAGE_BYTES);
		memcpy(to, page + address % PAGE_BYTES, part);
	}
	return true;
}

static u64 changed(const struct change *change, u64 old)
{
	return changed_word(change->kind, change->value, old, run.addresses,
			    MIN(run.reads + 1, REMEMBERED_READS));
}

/* A change lasts, so that later reads of the word see it too. */
static void make_due_changes(u64 address, size_t size)
{
	for (u32 i = 0; i < run.change_count; i++) {
		const struct change *change = &run.changes[i];
		u64 word = address + 8 * (change->word % (size / 8 ?: 1)), old = 0;

		if (change->read % REMEMBERED_READS != run.reads)
			continue;
		read_unspoiled(word, (u8 *)&old, sizeof(old));
		run.spoiled[run.spoiled_count].address = word;
		run.spoiled[run.spoiled_count].value = changed(change, old);
		run.spoiled[run.spoiled_count++].is_unreadable =
			change->kind % CHANGE_KINDS == MAKE_UNREADABLE;
	}
}

static bool read_spoiled(const struct process *process, u64 address, void *buffer, size_t size)
{
	if (!run.subject)
		return process_read(process->context, address, buffer, size);
	if (++run.reads < REMEMBERED_READS) {
		run.addresses[run.reads] = address;
		make_due_changes(address, size);
	}

	bool readable = read_unspoiled(address, buffer, size);

	for (u32 i = 0; i < run.spoiled_count; i++) {
		u64 at = run.spoiled[i].address - address;

		if (at >= size)
			continue;
		memcpy((u8 *)buffer + at, &run.spoiled[i].value, MIN(8, size - at));
		readable &= !run.spoiled[i].is_unreadable;
	}
	return readable;
}

static int open_unspoiled(const struct process *process, const struct process_mapping *mapping)
{
	return process_open_mapped_file(process->context, mapping);
}

static const struct process_source spoiler = { read_spoiled, open_unspoiled };

/* Stops the thread for good, and keeps it if it has more than the C library's frames. */
static void add_thread(struct subject *subject, pid_t tid)
{
	struct ptrace_registers stopped;

	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) || ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) ||
	    waitpid(tid, NULL, __WALL) != tid || !ptrace_read_registers(tid, &stopped))
		return;

	struct registers registers = registers_in_system_call(&stopped);
	struct walk *w = host_walk_begin(host, subject->process);
	bool has_language = false;

	w->stack.registers = registers;
	memcpy(w->hints, subject->runtimes, sizeof(w->hints));
	walk_user_stack(w);
	for (u32 i = 0; i < w->frame_count; i++)
		has_language |= w->frames[i].kind == RAW_LANGUAGE;
	if (has_language)
		g_array_append_val(subject->threads, registers);
}

static void start(struct subject *subject)
{
	int pid = start_sleeper(subject->command);

	subject->live = process_open(pid, NULL);
	g_assert_nonnull(subject->live);
	subject->process = process_new(pid, subject->live->mappings, &spoiler, subject->live);
	catalog_scan(catalog, subject->process);
	host_walk_find_runtimes(catalog, subject->process, subject->runtimes);
	subject->threads = g_array_new(FALSE, FALSE, sizeof(struct registers));
	subject->pages = g_hash_table_new(NULL, NULL);

	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
	g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);

	for (const char *tid; (tid = g_dir_read_name(threads));)
		add_thread(subject, (pid_t)strtol(tid, NULL, 10));
	if (!subject->threads->len)
		g_error("no thread of %s has language frames: run this as root", subject->command);
}

static void set_up(void)
{
	catalog = host_catalog_new();
	store = sample_store_new();
	symbolizer = symbolizer_new(&(struct symbolizer_options){ catalog, store });
	host = host_walk_new(catalog, store_sink(store));
	for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++)
		start(&subjects[i]);
}

static struct walk *begin(u32 thread)
{
	struct walk *w = host_walk_begin(host, run.subject->process);
	struct registers *registers = &w->stack.registers;

	*registers = g_array_index(run.subject->threads, struct registers,
				   thread % run.subject->threads->len);
	for (u32 i = 0; i < run.change_count; i++) {
		u32 which = run.changes[i].word % (2 * REGISTER_COUNT);
		u64 *word = which < REGISTER_COUNT ? &registers->general[which] : &registers->pc;

		if (run.changes[i].read % REMEMBERED_READS == 0)
			*word = changed(&run.changes[i], *word);
	}
	return w;
}

static void walk_and_name(struct walk *w)
{
	g_autoptr(Profile) profile =
		profile_new("cpu", &(struct value_type){ "samples", "count" }, 1);
	struct tally tally = { 0 };

	memcpy(w->hints, run.subject->runtimes, sizeof(w->hints));
	walk_user_stack(w);
	g_assert_cmpuint(run.reads, <=, MAX_READS);
	g_assert_cmpuint(raw_stack_depth(&w->stack), ==, w->frame_count);
	walk_seal(w);
	store_add_stack(store, &w->stack);
	store_add_count(store, &(struct count_key){ w->stack.id }, &(struct amount){ 1, { 1 } });
	symbolizer_fill(symbolizer, profile, false, &tally);
	g_assert_cmpuint(tally.samples, ==, 1);
}

static void look_at_threads(struct walk *w, const struct runtime *runtime)
{
	g_autoptr(GArray) parked = g_array_new(FALSE, FALSE, sizeof(u64));

	inspect_wait(w, STATE_SLEEP, SYS_futex, WAIT_WANTS_SUBJECT);
	g_assert_cmpuint(run.reads, <=, MAX_READS);
	if (runtime->list_parked)
		runtime->list_parked(w, parked);
	if (parked->len)
		runtime->walk_parked(w, g_array_index(parked, u64, 0));
}

/* The first bytes pick the interpreter, its thread and the job. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!catalog)
		set_up();
	if (size < sizeof(struct change))
		return 0;
	run.subject = &subjects[data[0] % G_N_ELEMENTS(subjects)];
	run.change_count = MIN(size / sizeof(struct change) - 1, MAX_CHANGES);
	run.reads = run.spoiled_count = 0;
	memcpy(run.changes, data + sizeof(struct change), run.change_count * sizeof(struct change));

	struct walk *w = begin(data[1]);

	if (data[2] % 4 < 2) {
		walk_and_name(w);
	} else if (walk_bind_runtime(w, run.subject->runtimes[0].address)) {
		const struct code_file *file = catalog_find(catalog, w->runtime.place.file);

		if (data[2] % 4 == 2)
			file->runtime->check(file->image, w, NULL);
		else
			look_at_threads(w, file->runtime);
	}
	store_forget(store);
	return 0;
}
