/*
 * A linker keeps the order of its inputs within each kind of code: cold, start-up, hot and plain.
 * So the runtime's functions lie in a few long runs, known by the names of its public ones, and the
 * application's lie at their ends: first, last, or next to main or the C library's start-up code.
 * The symbol table tells the source file of a static function, and that settles most of the rest.
 */
#include "runtime/host_program.h"

#include <string.h>

#define END_OF_START_UP "frame_dummy"

enum {
	/* An application may name this many functions of its own as the runtime names them. */
	MAX_LOOKALIKES = 4,
	NO_SOURCE = 0,
	/* The smallest of the runtimes is larger. */
	MIN_CODE_BYTES = 1 << 20,
	MAX_SEARCHED_BYTES = 64 << 20,
	PIECE_BYTES = 64 << 10,
	MAX_MESSAGE_BYTES = 64,
};

struct function {
	struct address_range range;
	/* Counts the source files of the symbol table. */
	guint source;
	bool is_public;
	bool is_landmark;
	/* Few public functions lie between it and a landmark, or an end of the file. */
	bool is_at_edge;
};

static struct function *function_at(const GArray *functions, guint index)
{
	return &g_array_index(functions, struct function, index);
}

static bool has_any_prefix(const char *name, const char *const *prefixes)
{
	while (*prefixes && !g_str_has_prefix(name, *prefixes))
		prefixes++;
	return *prefixes;
}

static guint count_sources(const GArray *symbols)
{
	guint count = 0;

	for (guint i = 0; i < symbols->len; i++)
		count += g_array_index(symbols, struct elf_symbol, i).type == STT_FILE;
	return count;
}

static GArray *read_functions(const struct runtime *runtime, const GArray *symbols)
{
	static const char *const landmarks[] = { "main", "_start", END_OF_START_UP, NULL };
	GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct function));
	guint source = NO_SOURCE, last_source = count_sources(symbols);

	for (guint i = 0; i < symbols->len; i++) {
		const struct elf_symbol *symbol = &g_array_index(symbols, struct elf_symbol, i);

		source += symbol->type == STT_FILE;
		if (symbol->type != STT_FUNC)
			continue;

		/* After the last file's own symbols come all those that the linker made local. */
		bool is_static = symbol->binding == STB_LOCAL && source != last_source;
		struct function function = {
			.range = { symbol->address, symbol->address + MAX(symbol->size, 1) },
			.source = is_static ? source : NO_SOURCE,
			.is_public = !is_static &&
				     has_any_prefix(symbol->name, runtime->function_prefixes),
			.is_landmark = g_strv_contains(landmarks, symbol->name),
		};

		g_array_append_val(functions, function);
	}
	ranges_sort(functions);
	return functions;
}

static void mark_edges(GArray *functions, bool backwards)
{
	guint passed = 0;
	u64 last_public = 0;

	for (guint i = 0; i < functions->len; i++) {
		struct function *function =
			function_at(functions, backwards ? functions->len - 1 - i : i);

		if (function->is_landmark)
			passed = 0;
		/* An exported function is in both symbol tables. */
		if (function->is_public && function->range.start != last_public) {
			last_public = function->range.start;
			passed++;
		}
		function->is_at_edge |= passed <= MAX_LOOKALIKES;
	}
}

/*
 * The first input after the C library's start-up code is the application's. Under its name, some
 * linkers also list the functions of later inputs that have none.
 */
static guint first_source(struct elf_file *file, const GArray *functions)
{
	const struct elf_symbol *start_up = elf_file_symbol(file, END_OF_START_UP);

	for (guint i = 0; start_up && i < functions->len; i++)
		if (function_at(functions, i)->range.start > start_up->address &&
		    function_at(functions, i)->source != NO_SOURCE)
			return function_at(functions, i)->source;
	return NO_SOURCE;
}

GArray *host_program_functions(const struct runtime *runtime, struct elf_file *file)
{
	GArray *own = g_array_new(FALSE, FALSE, sizeof(struct address_range));

	if (!runtime->function_prefixes)
		return own;

	const GArray *symbols = elf_file_symbols(file);
	g_autoptr(GArray) functions = read_functions(runtime, symbols);
	g_autofree bool *is_runtimes = g_new0(bool, count_sources(symbols) + 1);

	mark_edges(functions, false);
	mark_edges(functions, true);
	for (guint i = 0; i < functions->len; i++)
		is_runtimes[function_at(functions, i)->source] |=
			!function_at(functions, i)->is_at_edge;
	is_runtimes[NO_SOURCE] = is_runtimes[first_source(file, functions)] = false;
	for (guint i = 0; i < functions->len; i++) {
		const struct function *function = function_at(functions, i);

		if (function->is_at_edge && !function->is_public && !is_runtimes[function->source])
			g_array_append_val(own, function->range);
	}
	return own;
}

/* Such as NAME3.13t and libNAME-3.1.so.3.1, which hold nothing else. */
static bool is_runtimes_own_file(const struct runtime *runtime, const char *name)
{
	const char *stem = g_str_has_prefix(name, "lib") ? name + strlen("lib") : name;

	if (!g_str_has_prefix(stem, runtime->name))
		return false;

	const char *version = stem + strlen(runtime->name);

	version += *version == '-';
	return !*version || *version == '.' || g_ascii_isdigit(*version);
}

bool host_program_owns(const struct runtime_image *image, const char *file_name, u64 function)
{
	return ranges_find(image->host_functions, function) &&
	       !is_runtimes_own_file(image->runtime, file_name) &&
	       !ranges_find(image->entry_functions, function) &&
	       !ranges_find(image->loop_functions, function) &&
	       !ranges_find(image->resuming_functions, function) &&
	       !ranges_find(image->collector_functions, function);
}

/* Unlike elf_file_section, it does not read the section. */
static bool find_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	Elf *elf = elf_file_handle(file);
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) &&
		    g_strcmp0(elf_strptr(elf, names, header->sh_name), name) == 0)
			return true;
	return false;
}

/* Spares most files the search. Each runtime offers chroot, which little else imports. */
static bool may_hold_runtime(const struct elf_file *file)
{
	GElf_Shdr header;

	if (!find_section(file, ".text", &header) || header.sh_size < MIN_CODE_BYTES)
		return false;

	const Elf_Data *names = elf_file_section(file, ".dynstr", &header);
	bool is_static = !names || names->d_size <= 1;

	return is_static || memmem(names->d_buf, names->d_size, "chroot", sizeof("chroot"));
}

static bool holds_message(const char *piece, size_t bytes, const char *start)
{
	const char *found = memmem(piece, bytes, start, strlen(start));

	return found && found + strlen(start) < piece + bytes && found[strlen(start)];
}

const struct runtime *host_program_unnamed_runtime(const struct elf_file *file)
{
	GElf_Shdr constants;

	if (!may_hold_runtime(file) || !find_section(file, ".rodata", &constants))
		return NULL;

	g_autofree char *piece = g_malloc(PIECE_BYTES);

	for (u64 at = 0; at < MIN(constants.sh_size, MAX_SEARCHED_BYTES);
	     at += PIECE_BYTES - MAX_MESSAGE_BYTES) {
		size_t bytes = elf_file_read(file, constants.sh_addr + at, piece, PIECE_BYTES);

		for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
			if ((*runtime)->message_start &&
			    holds_message(piece, bytes, (*runtime)->message_start))
				return *runtime;
	}
	return NULL;
}
