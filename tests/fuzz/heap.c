/*
 * Every reader of a heap, and the making of its profile, over a copy of a real interpreter that the
 * input spoils. An input is a list of changes to words that the reader read from the sound copy:
 * "make the 3rd word of its 5000th read point at what the 9th read". It needs root.
 */
#include "spoil.h"

#include "heap/holders.h"
#include "process/memory_copy.h"
#include "runtime/heap.h"
#include "stack/host_catalog.h"
#include "stack/host_walk.h"

enum {
	MAX_CHANGES = 256,
	/* As with a memory_copy, every read fails once too much has been read. */
	MAX_TIMES_READ = 16,
	READ_COST = 32,
};

struct change {
	u32 read;
	u16 word;
	u16 kind;
	u64 value;
};

struct page {
	u8 bytes[PAGE_BYTES];
	bool is_unreadable;
};

struct subject {
	const char *command;
	struct process *copy, *spoiled;
	struct runtime_place place;
	struct elf_file *elf;
	/* By page number: a struct page, taken from the copy when it is first read. */
	GHashTable *pages;
	/* The u64 addresses and sizes of the reads of the sound copy, and what they cost. */
	GArray *addresses, *sizes;
	u64 cost;
	bool is_learning;
	s64 allowance;
};

/* A word as it was. */
struct undo {
	struct page *page;
	u32 offset;
	u64 value;
};

static struct subject candidates[] = { { SLEEPING_RUBY }, { SLEEPING_PERL }, { SLEEPING_PYTHON } };
static GPtrArray *subjects;
static struct catalog *catalog;
static struct host_walk *host;

static struct page *page_at(struct subject *subject, u64 address)
{
	gpointer key = GSIZE_TO_POINTER(address / PAGE_BYTES);
	struct page *page = g_hash_table_lookup(subject->pages, key);
	u8 bytes[PAGE_BYTES];

	if (page || !process_read(subject->copy, address - address % PAGE_BYTES, bytes, PAGE_BYTES))
		return page;
	page = g_new0(struct page, 1);
	memcpy(page->bytes, bytes, PAGE_BYTES);
	g_hash_table_insert(subject->pages, key, page);
	return page;
}

static bool read_pages(struct subject *subject, u64 address, u8 *to, size_t size)
{
	for (size_t part; size; address += part, to += part, size -= part) {
		part = MIN(size, PAGE_BYTES - address % PAGE_BYTES);
		subject->allowance -= (s64)part + READ_COST;

		const struct page *page = subject->allowance < 0 ? NULL : page_at(subject, address);

		if (!page || page->is_unreadable)
			return false;
		memcpy(to, page->bytes + address % PAGE_BYTES, part);
	}
	return true;
}

static bool read_spoiled(const struct process *process, u64 address, void *buffer, size_t size)
{
	struct subject *subject = process->context;

	if (!read_pages(subject, address, buffer, size))
		return false;
	if (subject->is_learning && size) {
		g_array_append_val(subject->addresses, address);
		g_array_append_vals(subject->sizes, &(u64){ size }, 1);
	}
	return true;
}

static int open_unspoiled(const struct process *process, const struct process_mapping *mapping)
{
	return process_open_mapped_file(((struct subject *)process->context)->copy, mapping);
}

static const struct process_source spoiler = { read_spoiled, open_unspoiled };

/* Whether it gave a profile with samples. */
static bool take_snapshot(struct subject *subject)
{
	const struct code_file *file = catalog_find(catalog, subject->place.file);
	const struct runtime *runtime = file->runtime;
	struct walk *w = host_walk_begin(host, subject->spoiled);
	g_autoptr(HeapGraph) graph = heap_graph_new();
	g_autoptr(Profile) profile = heap_profile_new();
	g_autoptr(GError) error = NULL;

	g_assert_true(walk_bind_runtime(w, subject->place.address));

	struct heap_target target = { file->image,
				      { subject->elf, subject->spoiled, w->runtime.bias },
				      w };
	struct heap_origin origin = { { 1, 1, runtime->name, runtime->name },
				      runtime->name,
				      runtime->library_folders };
	bool is_made = runtime->heap->read(&target, graph, &error) &&
		       heap_to_profile(graph, &origin, profile, &error);

	g_assert_true(is_made == !error);
	return is_made && profile->samples->len;
}

/* It is left out if its runtime has no reader. */
static void start(struct subject *subject)
{
	int pid = start_sleeper(subject->command);
	struct memory_copy *copy = memory_copy_take(pid, NULL);
	struct runtime_place places[MAX_RUNTIMES];

	g_assert_nonnull(copy);
	subject->copy = memory_copy_process(copy);
	catalog_scan(catalog, subject->copy);
	host_walk_find_runtimes(catalog, subject->copy, places);

	const struct code_file *file = catalog_find(catalog, places[0].file);

	if (!file)
		g_error("no runtime was found in %s: run this as root", subject->command);
	if (!file->runtime->heap || !file->runtime->heap->read)
		return;
	subject->place = places[0];
	subject->elf = elf_file_open(file->fd, NULL);
	subject->spoiled = process_new(pid, subject->copy->mappings, &spoiler, subject);
	subject->pages = g_hash_table_new(NULL, NULL);
	subject->addresses = g_array_new(FALSE, FALSE, sizeof(u64));
	subject->sizes = g_array_new(FALSE, FALSE, sizeof(u64));
	subject->allowance = INT64_MAX;
	subject->is_learning = true;
	g_assert_true(take_snapshot(subject));
	subject->is_learning = false;
	subject->cost = INT64_MAX - subject->allowance;
	g_ptr_array_add(subjects, subject);
}

static void set_up(void)
{
	catalog = host_catalog_new();
	host = host_walk_new(catalog, (struct record_sink){ 0 });
	subjects = g_ptr_array_new();
	for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
		start(&candidates[i]);
	g_assert_cmpuint(subjects->len, >, 0);
}

static struct undo spoil(struct subject *subject, const struct change *change)
{
	const u64 *addresses = (const u64 *)subject->addresses->data;
	u32 count = subject->addresses->len, read = change->read % count;
	u64 words = g_array_index(subject->sizes, u64, read) / 8 ?: 1;
	u64 address = (addresses[read] / 8 + change->word % words) * 8;
	struct undo undo = { page_at(subject, address), address % PAGE_BYTES };

	g_assert(undo.page);

	u8 *word = undo.page->bytes + undo.offset;

	memcpy(&undo.value, word, sizeof(u64));
	if (change->kind % CHANGE_KINDS == MAKE_UNREADABLE)
		undo.page->is_unreadable = true;
	else
		memcpy(word,
		       &(u64){ changed_word(change->kind, change->value, undo.value, addresses,
					    count) },
		       sizeof(u64));
	return undo;
}

/* The first byte picks the interpreter. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!catalog)
		set_up();
	if (size < sizeof(struct change))
		return 0;

	struct subject *subject = subjects->pdata[data[0] % subjects->len];
	size_t count = MIN(size / sizeof(struct change) - 1, MAX_CHANGES);
	struct change changes[MAX_CHANGES];
	struct undo undos[MAX_CHANGES];

	memcpy(changes, data + sizeof(struct change), count * sizeof(struct change));
	for (size_t i = 0; i < count; i++)
		undos[i] = spoil(subject, &changes[i]);
	subject->allowance = (s64)subject->cost * MAX_TIMES_READ;
	take_snapshot(subject);
	while (count--) {
		memcpy(undos[count].page->bytes + undos[count].offset, &undos[count].value,
		       sizeof(u64));
		undos[count].page->is_unreadable = false;
	}
	return 0;
}
