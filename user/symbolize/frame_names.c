#include "symbolize/frame_names.h"

#include <string.h>
#include <unistd.h>

#include "base/short_path.h"
#include "elf/dwarf/source_lines.h"
#include "elf/kernel_symbols.h"
#include "elf/symbols.h"

/* Modules and BPF programs come and go in a long recording. */
#define KERNEL_SYMBOLS_LIFE (5 * G_TIME_SPAN_MINUTE)

enum {
	RECENT_FUNCTIONS = 4096
};

struct file_names {
	struct symbols *symbols;
	struct source_lines *lines;
	/* Or not to be tried, in a file that cannot be read. */
	bool lines_tried;
};

struct frame_names {
	struct catalog *catalog;
	struct sample_store *store;
	struct kernel_symbols *kernel;
	gint64 kernel_read_at;
	GHashTable *files;           /* struct code_file to struct file_names */
	GHashTable *library_folders; /* struct runtime to GRegex */

	struct profile *profile;
	bool lines;

	/* Answers of frame_names_function, by the hash of a file and an offset. */
	struct recent_function {
		u64 key;
		u64 start;
	} recent[RECENT_FUNCTIONS];
};

static void file_names_free(gpointer data)
{
	struct file_names *file = data;

	symbols_free(file->symbols);
	g_clear_pointer(&file->lines, source_lines_free);
	g_free(file);
}

struct frame_names *frame_names_new(struct catalog *catalog, struct sample_store *store)
{
	struct frame_names names = {
		.catalog = catalog,
		.store = store,
		.files = g_hash_table_new_full(NULL, NULL, NULL, file_names_free),
		.library_folders =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_regex_unref),
	};

	return g_memdup2(&names, sizeof(names));
}

void frame_names_free(struct frame_names *names)
{
	g_clear_pointer(&names->kernel, kernel_symbols_free);
	g_hash_table_unref(names->files);
	g_hash_table_unref(names->library_folders);
	g_free(names);
}

void frame_names_forget_file(struct frame_names *names, const struct code_file *file)
{
	g_hash_table_remove(names->files, file);
}

void frame_names_use_profile(struct frame_names *names, struct profile *profile, bool lines)
{
	names->profile = profile;
	names->lines = lines;
}

bool frame_names_expire(struct frame_names *names)
{
	if (g_get_monotonic_time() - names->kernel_read_at <= KERNEL_SYMBOLS_LIFE)
		return false;
	g_clear_pointer(&names->kernel, kernel_symbols_free);
	names->kernel_read_at = g_get_monotonic_time();
	return true;
}

static struct file_names *names_of(struct frame_names *names, struct code_file *file)
{
	struct file_names *found = g_hash_table_lookup(names->files, file);

	if (found)
		return found;
	catalog_examine(names->catalog, file);

	g_autoptr(ElfFile) elf = code_file_is_intact(file) ? elf_file_open(file->fd, NULL) : NULL;
	g_autoptr(ElfFile) debug =
		!elf || file->debug_fd < 0 ? NULL : elf_file_open(file->debug_fd, NULL);

	found = g_new0(struct file_names, 1);
	found->symbols = symbols_new(elf, debug);
	found->lines_tried = !elf;
	g_hash_table_insert(names->files, file, found);
	return found;
}

void frame_names_prepare(struct frame_names *names, const struct raw_stack *stack)
{
	const struct raw_frame *frames = raw_stack_frames(stack) + stack->kernel_count;

	for (u32 i = 0; i < stack->native_count; i++) {
		bool is_other =
			frames[i].kind == RAW_NATIVE && (!i || frames[i].id != frames[i - 1].id);
		struct code_file *file =
			is_other ? catalog_find(names->catalog, frames[i].id) : NULL;

		if (file)
			names_of(names, file);
	}
}

u64 frame_names_function(struct frame_names *names, u64 file, u32 offset)
{
	u64 key = hash_mix(file, offset);
	struct recent_function *recent = &names->recent[key % RECENT_FUNCTIONS];

	if (recent->key == key)
		return recent->start;

	struct code_file *code = catalog_find(names->catalog, file);

	if (!code)
		return offset;
	*recent = (struct recent_function){
		key, symbols_find(names_of(names, code)->symbols, offset).start
	};
	return recent->start;
}

static void append(struct frame_names *names, const struct frame *frame, GArray *ids)
{
	uint32_t id = profile_add_frame(names->profile, frame);

	g_array_append_val(ids, id);
}

static void name_kernel(struct frame_names *names, u64 address, GArray *ids)
{
	if (!names->kernel)
		names->kernel = kernel_symbols_read();
	append(names,
	       &(struct frame){ FRAME_KERNEL, .module = "kernel",
				.name = kernel_symbols_find(names->kernel, address)
						?: "[unknown]" },
	       ids);
}

static GArray *find_places(struct frame_names *names, struct code_file *file, u64 address)
{
	struct file_names *own = names_of(names, file);
	GArray *places = g_array_new(FALSE, TRUE, sizeof(struct source_place));

	if (names->lines && !own->lines_tried) {
		if (code_file_is_intact(file))
			own->lines =
				source_lines_open(file->debug_fd >= 0 ? file->debug_fd : file->fd,
						  file->shared_dwarf_fd);
		own->lines_tried = true;
	}
	if (names->lines && own->lines)
		source_lines_find(own->lines, address, places);
	return g_array_set_size(places, MAX(places->len, 1));
}

static void name_native(struct frame_names *names, struct code_file *file, u32 offset,
			unsigned flags, GArray *ids)
{
	struct native_function function = symbols_find(names_of(names, file)->symbols, offset);
	g_autoptr(GArray) places = find_places(names, file, function.address);
	const struct embedded_function *embedded =
		file->image ? ranges_find(file->image->embedded_functions, function.address) : NULL;

	function.name = embedded ? embedded->name : function.name;

	for (guint i = 0; i < places->len; i++) {
		const struct source_place *place = &g_array_index(places, struct source_place, i);
		const char *symbol = place->inlined_function ?: function.name;
		g_autofree char *name =
			symbol ? demangle(symbol)
			       : g_strdup_printf("%s+0x%llx", file->name, function.start);

		append(names,
		       &(struct frame){ FRAME_NATIVE, flags | (i ? FRAME_INLINED : 0), name,
					file->name, short_path(place->path ?: "", NULL),
					place->path, place->line, place->first_line },
		       ids);
	}
}

static const GRegex *library_folders(struct frame_names *names, const struct runtime *runtime)
{
	if (runtime->library_folders && !g_hash_table_contains(names->library_folders, runtime))
		g_hash_table_insert(names->library_folders, (gpointer)runtime,
				    g_regex_new(runtime->library_folders, G_REGEX_RAW, 0, NULL));
	return g_hash_table_lookup(names->library_folders, runtime);
}

/* The line that the walker's number stands for, or 0. */
static u32 line_of(const struct code_file *runtime, const struct language_name *name, s32 number)
{
	if (name->at_callers_line || number <= 0)
		return 0;
	if (!name->source_offset)
		return number;

	size_t size = (size_t)(number - 1) * name->source_width;
	g_autofree u8 *text = g_malloc(size);
	u32 line = 1;

	if (pread(runtime->fd, text, size, name->source_offset) != (ssize_t)size)
		return 0;
	for (size_t at = 0; at < size; at += name->source_width)
		line += text[at] == '\n' && (name->source_width == 1 || !text[at + 1]);
	return line;
}

static void name_language(struct frame_names *names, const struct code_file *runtime,
			  const struct raw_frame *raw, struct frame_traits *out, GArray *ids)
{
	const struct runtime_image *image = runtime->image;
	const struct raw_symbol *symbol = store_find_symbol(names->store, raw->id);
	struct language_name name = { 0 };

	if (symbol)
		image->runtime->name_frame(image, symbol, &name);
	if (!name.name)
		return;

	const char *file = name.at_callers_line ? "" : name.file ?: "";
	struct frame frame = {
		.kind = name.is_internal ? FRAME_NATIVE : FRAME_LANGUAGE,
		.flags = (name.is_internal ? FRAME_INTERPRETER : 0) |
			 (name.needs_file ? FRAME_NEEDS_FILE : 0) |
			 (raw->flags & RAW_JIT ? FRAME_JIT : 0) |
			 (raw->flags & RAW_INLINED ? FRAME_INLINED : 0),
		.name = name.name,
		.module = image->runtime->name,
		.file = short_path(file, library_folders(names, image->runtime)),
		.path = name.absolute_file && *name.absolute_file ? name.absolute_file : file,
		.line = line_of(runtime, &name, raw->position),
		.first_line = line_of(runtime, &name, symbol->first_line),
	};

	append(names, &frame, ids);
	out->at_callers_line = name.at_callers_line;
	out->hides_callees = name.hides_callees;
	g_free(name.name);
	g_free(name.file);
	g_free(name.absolute_file);
}

void frame_names_append(struct frame_names *names, const struct code_file *runtime,
			const struct raw_frame *raw, struct frame_traits *out, GArray *ids)
{
	static const char *const marks[] = {
		[MARK_EXEC] = "[exec]",
		[MARK_EXIT] = "[exit]",
		[MARK_GC] = "[gc]",
		[MARK_MARKING] = "[marking]",
		[MARK_SWEEPING] = "[sweeping]",
		[MARK_NOT_SAMPLED] = "[not sampled]",
	};
	struct code_file *file =
		raw->kind == RAW_NATIVE ? catalog_find(names->catalog, raw->id) : NULL;

	if (file)
		name_native(names, file, raw->position, file == runtime ? FRAME_INTERPRETER : 0,
			    ids);
	else if (raw->kind == RAW_KERNEL)
		name_kernel(names, raw->id, ids);
	else if (raw->kind == RAW_LANGUAGE)
		name_language(names, runtime, raw, out, ids);
	else if (raw->kind == RAW_MARK)
		append(names, &(struct frame){ FRAME_MARK, .name = marks[raw->id] }, ids);
	else if (raw->kind == RAW_GENERATED)
		append(names, &(struct frame){ FRAME_NATIVE, FRAME_INTERPRETER, "[jit]" }, ids);
	else
		append(names, &(struct frame){ FRAME_NATIVE, .name = "[unknown]" }, ids);
	out->is_unknown = !file && (raw->kind == RAW_NATIVE || raw->kind == RAW_ANONYMOUS);
}
