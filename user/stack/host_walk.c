#include "stack/host_walk.h"

#include <string.h>
#include <unistd.h>

#include "walk/dispatch.h"

struct host_walk {
	struct walk walk; /* first, so that the walkers' pointer is also ours */
	struct catalog *catalog;
	struct record_sink sink;
	const struct process *process;
	/* The sample being finished, or NULL. */
	const struct late_sample *sample;
	/* NULL unless it remembers. */
	struct cache_entry *cache;
};

static struct host_walk *host_of(struct walk *w)
{
	return (struct host_walk *)w;
}

/* So that a return address is still checked when the process has ended. */
static bool read_mapped_code(const struct host_walk *host, void *to, u64 bytes, u64 address)
{
	const struct sample_piece *mapping = ranges_find(host->sample->mappings, address);
	const struct code_file *file = mapping ? catalog_find(host->catalog, mapping->file) : NULL;

	return file && bytes <= mapping->range.end - address &&
	       pread(file->fd, to, bytes,
		     (off_t)(address - mapping->range.start + mapping->offset)) == (ssize_t)bytes;
}

static bool read_for_sample(const struct host_walk *host, void *to, u64 bytes, u64 address)
{
	if (late_sample_read(host->sample, address, to, bytes))
		return true;
	/* Whole pages are read only from stacks, and the live one has moved on since the sample. */
	return bytes != PAGE_BYTES && (read_mapped_code(host, to, bytes, address) ||
				       process_read(host->process, address, to, bytes));
}

bool env_read(struct walk *w, void *to, u64 bytes, u64 address)
{
	const struct host_walk *host = host_of(w);

	if (host->sample ? read_for_sample(host, to, bytes, address)
			 : process_read(host->process, address, to, bytes))
		return true;
	memset(to, 0, bytes);
	return false;
}

u64 env_mappings_version(G_GNUC_UNUSED struct walk *w)
{
	return 0;
}

u64 env_mapping_stamp(G_GNUC_UNUSED struct walk *w, G_GNUC_UNUSED u64 handle)
{
	return 0;
}

static bool find_sampled_mapping(const struct late_sample *sample, u64 address,
				 struct mapping *mapping)
{
	const struct sample_piece *found = sample ? ranges_find(sample->mappings, address) : NULL;

	if (found)
		*mapping = (struct mapping){ found->range.start, found->range.end, found->offset,
					     found->file, .executable = true };
	return found;
}

static bool find_live_mapping(const struct process *process, u64 address, struct mapping *mapping)
{
	const struct process_mapping *found = ranges_find(process->mappings, address);

	if (!found)
		return false;
	*mapping = (struct mapping){ found->range.start, found->range.end, found->offset,
				     found->file, .executable = found->executable };
	/* A file that could not be opened must not pass for generated code. */
	if (found->inode && found->file == NO_FILE)
		mapping->file = hash_mix(found->device, found->inode);
	return true;
}

int env_find_mapping(struct walk *w, u64 address)
{
	struct host_walk *host = host_of(w);

	if (!find_sampled_mapping(host->sample, address, &w->mapping) &&
	    !find_live_mapping(host->process, address, &w->mapping))
		return false;

	struct code_file *file = catalog_find(host->catalog, w->mapping.file);

	if (file) {
		catalog_examine(host->catalog, file);
		w->mapping.file = file->id;
		w->mapping.info = (struct file_info){ true, file->image ? file->runtime->kind : 0 };
	}
	return true;
}

int env_load_runtime(struct walk *w, u64 file)
{
	struct host_walk *host = host_of(w);

	w->runtime.raw = catalog_load_runtime(host->catalog, catalog_find(host->catalog, file),
					      host->process, w->mapping.start - w->mapping.offset);
	return true;
}

int env_send_symbol(struct walk *w)
{
	sink_add(&host_of(w)->sink, &w->symbol, raw_symbol_bytes(&w->symbol));
	return true;
}

const struct unwind_node *env_unwind_node(struct walk *w, u32 index)
{
	struct catalog *catalog = host_of(w)->catalog;
	const GArray *table = catalog_compile(catalog, catalog_find(catalog, w->mapping.file));

	return index < table->len ? &g_array_index(table, struct unwind_node, index) : NULL;
}

struct cache_entry *env_cache_entry(struct walk *w, u32 index)
{
	return host_of(w)->cache ? &host_of(w)->cache[index] : NULL;
}

struct host_walk *host_walk_new(struct catalog *catalog, struct record_sink sink)
{
	struct host_walk *host = g_new0(struct host_walk, 1);

	host->catalog = catalog;
	host->sink = sink;
	return host;
}

void host_walk_remember(struct host_walk *host)
{
	host->cache = g_new0(struct cache_entry, CACHE_ENTRIES);
}

void host_walk_free(struct host_walk *host)
{
	g_free(host->cache);
	g_free(host);
}

struct walk *host_walk_begin(struct host_walk *host, const struct process *process)
{
	host->process = process;
	host->sample = NULL;
	/* Without a cache, what a walk has worked out lasts as long as that walk. */
	host->walk.generation += !host->cache;
	walk_reset(&host->walk, 0);
	return &host->walk;
}

/* A file may have several mappings of code. */
static void add_place(struct runtime_place places[MAX_RUNTIMES], struct runtime_place place)
{
	u32 at = 0;

	while (at < MAX_RUNTIMES && places[at].file && places[at].file != place.file)
		at++;
	if (at < MAX_RUNTIMES && !places[at].file)
		places[at] = place;
}

void host_walk_find_runtimes(struct catalog *catalog, const struct process *process,
			     struct runtime_place *places)
{
	memset(places, 0, MAX_RUNTIMES * sizeof(*places));
	for (guint i = 0; i < process->mappings->len; i++) {
		const struct process_mapping *mapping =
			&g_array_index(process->mappings, struct process_mapping, i);
		struct code_file *file = catalog_find(catalog, mapping->file);

		if (file)
			catalog_examine(catalog, file);
		if (file && file->image)
			add_place(places, (struct runtime_place){ file->id, mapping->range.start });
	}
}

static void push_frames(struct walk *w, const struct raw_frame *frames, u32 count)
{
	for (u32 i = 0; i < count; i++)
		walk_push(w, WITH_FLAGS(frames[i].kind, (u32)frames[i].flags), frames[i].id,
			  frames[i].position);
}

const struct raw_stack *host_walk_finish(struct host_walk *host, const struct process *process,
					 const struct late_sample *sample)
{
	const struct raw_stack *unfinished = sample->stack;
	struct walk *w = host_walk_begin(host, process);
	const struct raw_frame *frames = raw_stack_frames(unfinished);
	u32 walked = unfinished->kernel_count + unfinished->native_count;

	host->sample = sample;
	w->stack = *unfinished;
	w->stack.type = RECORD_STACK;
	push_frames(w, frames, walked);
	if (process) {
		for (u32 i = 0; i < MAX_RUNTIMES; i++)
			w->hints[i] = unfinished->runs[i].place;
		if (!w->hints[0].file)
			host_walk_find_runtimes(host->catalog, process, w->hints);
		walk_native_run(w);
		w->stack.native_count += unfinished->native_count;
	}
	push_frames(w, frames + walked, unfinished->language_count);
	/* Language frames can be read only at the moment of the sample. */
	for (u32 i = 0; i < MAX_RUNTIMES; i++)
		if (w->stack.runs[i].place.file && !unfinished->runs[i].place.file)
			w->stack.runs[i].end = END_NO_THREAD_STATE;
	w->stack.id = unfinished->id;
	return &w->stack;
}
