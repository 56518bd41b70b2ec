/* Finds by their contents the tables that a stripped file has no symbols for. */
#include <string.h>

#include "elf/functions.h"
#include "elf/listing.h"
#include "elf/machine_code.h"
#include "runtime/v8/v8.h"
#include "walk/v8/v8.h"

#define FIRST_BUILTIN "DeoptimizationEntry_Eager"
#define SECOND_BUILTIN "DeoptimizationEntry_Lazy"
#define COLLECTOR "_ZN2v88internal4Heap24PerformGarbageCollectionE"
/* It traces this. The only other function to name it lists such names, and calls next to nothing.
 */
#define COLLECTOR_EVENT "V8.GC_HEAP_EMBEDDER_TRACING_EPILOGUE"
/* The sizes of the first bytecodes, which are prefixes and breakpoints, at the first two scales. */
#define SINGLE_SIZES "\1\1\1\1\1\2\3\4\5\5\6"
#define DOUBLE_SIZES "\1\1\1\1\1\3"

enum {
	/* The constants of Node.js are tens of megabytes, so they are read a part at a time. */
	CHUNK_BYTES = 1 << 18,
	OVERLAP_BYTES = 1 << 12,
	MAX_BUILTINS = 1 << 13,
	MAX_NAME_BYTES = 128,
	/* So many builtins in a row make a table of them. */
	ENOUGH_BUILTINS = 64,
	MIN_COLLECTOR_CALLS = 16,
	/* BuiltinMetadata begins with the name. */
	METADATA_BYTES = 24,
};

struct wanted {
	/* Gives the first match among the bytes, or NULL. */
	const u8 *(*find)(const u8 *data, size_t size, const struct wanted *wanted);
	const void *bytes;
	size_t size;
};

static const u8 *find_bytes(const u8 *data, size_t size, const struct wanted *wanted)
{
	return memmem(data, size, wanted->bytes, wanted->size);
}

/* The address of the first match from there on, in any segment or in those of code. */
static u64 search(const struct elf_file *file, bool in_code, u64 from, const struct wanted *wanted)
{
	const GArray *segments = elf_file_segments(file);
	g_autofree u8 *chunk = g_malloc(CHUNK_BYTES + OVERLAP_BYTES);

	for (guint i = 0; i < segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(segments, GElf_Phdr, i);
		u64 end = segment->p_vaddr + segment->p_filesz;

		if (in_code && !(segment->p_flags & PF_X))
			continue;
		for (u64 at = MAX(from, segment->p_vaddr); at < end; at += CHUNK_BYTES) {
			size_t size = elf_file_read(file, at, chunk, CHUNK_BYTES + OVERLAP_BYTES);
			const u8 *match = wanted->find(chunk, size, wanted);

			if (match)
				return at + (match - chunk);
			if (!size)
				break;
		}
	}
	return 0;
}

static u64 search_bytes(const struct elf_file *file, bool in_code, u64 from, const void *bytes,
			size_t size)
{
	return search(file, in_code, from, &(struct wanted){ find_bytes, bytes, size });
}

/* A row begins with the offset of a builtin and its length. Each is padded, and the next follows.
 */
static size_t count_builtins(const u32 *table, size_t rows, size_t words)
{
	size_t count = 0;

	for (u64 next = 0; count < rows && table[0] == next && table[1]; count++, table += words)
		next = ((u64)table[0] + table[1] + V8_CODE_ALIGNMENT) & -(u64)V8_CODE_ALIGNMENT;
	return count;
}

static const u8 *find_table(const u8 *data, size_t size, const struct wanted *wanted)
{
	size_t words = wanted->size;

	for (size_t at = 0; at + ENOUGH_BUILTINS * words * sizeof(u32) <= size; at += sizeof(u64))
		if (count_builtins((const u32 *)(data + at), ENOUGH_BUILTINS, words) ==
		    ENOUGH_BUILTINS)
			return data + at;
	return NULL;
}

static char *builtin_name(const struct elf_file *file, u64 metadata, size_t index)
{
	char name[MAX_NAME_BYTES] = "";
	u64 address = 0;

	elf_file_read(file, metadata + index * METADATA_BYTES, &address, sizeof(address));
	elf_file_read(file, address, name, sizeof(name) - 1);
	return g_strdup(name);
}

/* The linker leaves a pointer's link-time value in place, though it is to be relocated. */
static u64 find_metadata(const struct elf_file *file, u64 constants)
{
	u64 name = search_bytes(file, false, constants, FIRST_BUILTIN, sizeof(FIRST_BUILTIN));

	for (u64 at = constants; name && (at = search_bytes(file, false, at, &name, sizeof(name)));
	     at += sizeof(name)) {
		g_autofree char *second = builtin_name(file, at, 1);

		if (g_str_equal(second, SECOND_BUILTIN))
			return at;
	}
	return 0;
}

/* Adds them by their offsets, as the symbol table would name them. */
static void list_builtins(const struct elf_file *file, u64 constants, u32 words,
			  struct v8_findings *found, GArray *functions)
{
	u64 address = search(file, false, constants, &(struct wanted){ find_table, .size = words });
	u64 metadata = address ? find_metadata(file, constants) : 0;
	g_autofree u32 *table = g_new0(u32, MAX_BUILTINS * words);

	if (!metadata)
		return;
	elf_file_read(file, address, table, sizeof(u32) * MAX_BUILTINS * words);
	for (size_t i = 0, count = count_builtins(table, MAX_BUILTINS, words); i < count; i++) {
		u64 start = table[i * words], length = table[i * words + 1];
		g_autofree char *name = builtin_name(file, metadata, i);
		struct embedded_function function = { { start, start + length },
						      g_strconcat("Builtins_", name, NULL) };

		g_array_append_val(functions, function);
		found->builtin_bytes = start + length + 1;
		if (g_str_equal(name, "JSEntry"))
			found->entry_start = start;
		if (g_str_equal(name, "InterpreterEntryTrampoline")) {
			found->interpreter_start = start;
			found->interpreter_bytes = length;
		}
	}
}

static void place_builtins(const struct elf_file *file, struct v8_findings *found,
			   GArray *functions)
{
	u64 entry = search_bytes(file, true, 0, V8_ENTRY_CODE, strlen(V8_ENTRY_CODE));

	if (!entry || !found->entry_start || !found->interpreter_bytes)
		return;
	found->builtins = entry - found->entry_start;
	for (guint i = 0; i < functions->len; i++) {
		struct address_range *range =
			&g_array_index(functions, struct embedded_function, i).range;

		range->start += found->builtins;
		range->end += found->builtins;
	}
}

/* Bytecodes::kBytecodeSizes has a row for each scale. */
static void read_bytecode_sizes(const struct elf_file *file, u64 constants, u8 *sizes)
{
	u8 rows[2 * V8_MAX_BYTECODES] = { 0 };
	u64 address = search_bytes(file, false, constants, SINGLE_SIZES, strlen(SINGLE_SIZES));

	elf_file_read(file, address, rows, address ? sizeof(rows) : 0);

	const u8 *doubled = memmem(rows, V8_MAX_BYTECODES, DOUBLE_SIZES, strlen(DOUBLE_SIZES));

	for (int i = 0; doubled && i < doubled - rows; i++)
		sizes[i] = rows[i] | (u8)(doubled[i] - rows[i]) << V8_BYTECODE_SIZE_BITS;
}

static guint count_calls(struct elf_file *file, struct address_range function)
{
	g_autoptr(GArray) references = code_references(file, function);
	guint calls = 0;

	for (guint i = 0; i < references->len; i++)
		calls += g_array_index(references, struct code_reference, i).kind == REFERENCE_CALL;
	return calls;
}

static struct address_range find_stripped_collector(struct elf_file *file, u64 at)
{
	g_autoptr(GArray) texts = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	g_autoptr(GArray) functions = functions_read(file);

	for (; (at = search_bytes(file, false, at, COLLECTOR_EVENT, sizeof(COLLECTOR_EVENT))); at++)
		g_array_append_val(texts, ((struct address_range){ at, at + 1 }));

	g_autoptr(GArray) naming = functions_naming(file, functions, texts);

	for (guint i = 0; i < naming->len; i++)
		if (count_calls(file, g_array_index(naming, struct address_range, i)) >=
		    MIN_COLLECTOR_CALLS)
			return g_array_index(naming, struct address_range, i);
	return (struct address_range){ 0 };
}

static struct address_range find_collector(struct elf_file *file, u64 constants)
{
	const GArray *symbols = elf_file_symbols(file);

	for (guint i = 0; i < symbols->len; i++) {
		const struct elf_symbol *symbol = &g_array_index(symbols, struct elf_symbol, i);

		if (g_str_has_prefix(symbol->name, COLLECTOR) && !strchr(symbol->name, '.'))
			return (struct address_range){ symbol->address,
						       symbol->address + symbol->size };
	}

	return find_stripped_collector(file, constants);
}

struct v8_findings v8_search_file(struct elf_file *file, u32 builtin_words, GArray *functions)
{
	g_autoptr(GArray) code = elf_file_code_sections(file);
	struct v8_findings found = { 0 };
	/* Linkers put them after the code. */
	u64 constants =
		code->len ? g_array_index(code, struct address_range, code->len - 1).end & -8ULL
			  : 0;

	list_builtins(file, constants, builtin_words, &found, functions);
	place_builtins(file, &found, functions);
	read_bytecode_sizes(file, constants, found.bytecode_sizes);
	found.collector = find_collector(file, constants);
	return found;
}
