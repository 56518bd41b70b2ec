/* What is known of each version. A version is 100 * major + minor. */
#include <string.h>

#include "runtime/python/python.h"

enum {
	/* From this version on, _PyRuntime begins with a _Py_DebugOffsets. */
	FIRST_DESCRIBED = 313,
	DESCRIPTION_WORDS = 256,
	/* After its cookie and version. */
	FREE_THREADED_WORD = 2,
	/* Real ones are below 1 << 14. */
	MAX_OFFSET = 1 << 24,
};

/* Newest first. user/runtime/python/layout.py prints a row. */
static const struct row {
	unsigned version;
	struct python_offsets offsets;
} rows[] = {
#include "runtime/python/offsets.inc"
};

static struct python_traits traits_of(unsigned version, bool free_threaded)
{
	struct python_traits traits = {
		.frames = PYTHON_ENTRY_FRAMES,
		.lines = PYTHON_LOCATIONS,
		.has_jit = version >= 313,
		.has_cframe = version == 311 || version == 312,
		/* utf8_length and utf8, and before 3.12 wstr_length. */
		.string_extra_bytes = version >= 312 ? 16 : 24,
		/* interned comes first: two bits, or a byte where threads race to set it. */
		.string_kind_shift = free_threaded && version >= 314 ? 8 : 2,
	};

	if (version == 311)
		traits.frames = PYTHON_FLAGGED_ENTRIES;
	if (version <= 310) {
		traits.frames = PYTHON_EVERY_FRAME_ENTERS;
		traits.lines = version == 310 ? PYTHON_LINE_RANGES : PYTHON_LINE_STEPS;
		traits.position_bytes = version == 310 ? 2 : 1;
	}
	return traits;
}

/* Py_Version is new in 3.11. The two before it are known by a function that each added. */
static unsigned read_version(struct elf_file *file, char *text, size_t size)
{
	const struct elf_symbol *symbol = elf_file_symbol(file, "Py_Version");
	u32 hex = 0;

	if (symbol && elf_file_read(file, symbol->address, &hex, sizeof(hex))) {
		g_snprintf(text, size, "%u.%u.%u", hex >> 24, hex >> 16 & 0xff, hex >> 8 & 0xff);
		return 100 * (hex >> 24) + (hex >> 16 & 0xff);
	}

	unsigned version = elf_file_symbol(file, "PyIter_Send")     ? 310
			   : elf_file_symbol(file, "PyCMethod_New") ? 309
								    : 0;

	g_snprintf(text, size, "3.%u", version % 100);
	return version;
}

/* Turns places in the build's description into the offsets that it holds there. */
static bool read_description(struct elf_file *file, struct python_offsets *offsets,
			     bool *free_threaded, GError **error)
{
	const struct elf_symbol *runtime = elf_file_symbol(file, "_PyRuntime");
	u64 words[DESCRIPTION_WORDS];
	u32 *fields = (u32 *)offsets;

	if (!runtime ||
	    elf_file_read(file, runtime->address, words, sizeof(words)) < sizeof(words) ||
	    memcmp(words, "xdebugpy", sizeof(*words)) != 0)
		return failed(error, "its _PyRuntime does not begin with debug offsets");
	*free_threaded = words[FREE_THREADED_WORD];
	for (size_t i = 0; i < sizeof(*offsets) / sizeof(*fields); i++)
		fields[i] = fields[i] ? MIN(words[fields[i] / sizeof(*words)], MAX_OFFSET) : 0;
	return true;
}

/* The bytes from a structure's start to the end of the word that holds the last of these fields. */
#define EXTENT(...) extent((const u32[]){ __VA_ARGS__ }, G_N_ELEMENTS(((u32[]){ __VA_ARGS__ })))

static u32 extent(const u32 *offsets, size_t count)
{
	u32 last = 0;

	for (size_t i = 0; i < count; i++)
		last = MAX(last, offsets[i]);
	return last / 8 * 8 + 8;
}

static bool measure_headers(struct python_layout *layout, GError **error)
{
	const struct python_offsets *at = &layout->at;

	layout->thread_bytes = EXTENT(at->thread_previous, at->thread_next, at->thread_interpreter,
				      at->thread_id, at->thread_frame, at->thread_base_frame);
	layout->frame_bytes = EXTENT(at->frame_previous, at->frame_code, at->frame_position,
				     at->frame_role, at->frame_copy);
	layout->code_bytes = EXTENT(at->object_type, at->code_name, at->code_file,
				    at->code_first_line, at->code_lines);
	if (MAX(layout->thread_bytes, MAX(layout->frame_bytes, layout->code_bytes)) >
	    PYTHON_HEADER_BYTES)
		return failed(error, "its debug offsets are not those of a released version");
	return true;
}

bool python_read_layout(struct runtime_image *image, struct elf_file *file, GError **error)
{
	struct python_layout *layout = (struct python_layout *)image->raw.layout;
	unsigned version = read_version(file, image->version, sizeof(image->version));
	const struct row *row = NULL;
	bool free_threaded = false;

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
		row = rows[i].version == version ? &rows[i] : row;
	if (!version)
		return failed(error, "its version is older than 3.9");
	if (!row)
		return failed(error, "version %s is not known: 3.9 to 3.%u are", image->version,
			      rows[0].version % 100);
	layout->at = row->offsets;
	if (version >= FIRST_DESCRIBED &&
	    !read_description(file, &layout->at, &free_threaded, error))
		return false;
	layout->traits = traits_of(version, free_threaded);
	return measure_headers(layout, error);
}
