/* Everything that is read from a file of code: unwind tables, names, lines, probes, runtimes. */
#include "fuzz.h"

#include "elf/dwarf/source_lines.h"
#include "elf/symbols.h"
#include "elf/unwind/unwind_table.h"
#include "elf/usdt.h"
#include "runtime/probes.h"

/* The walker's search needs sorted rows, and follows a child's index unchecked by anything else. */
static void check_table(const GArray *nodes)
{
	for (guint i = 0; i < nodes->len; i++) {
		const struct unwind_node *node = &g_array_index(nodes, struct unwind_node, i);

		for (guint row = 0; row < NODE_ROWS; row++) {
			g_assert_true(!row || node->starts[row - 1] <= node->starts[row]);
			g_assert_true(node->rules[row].kind != RULE_CHILD ||
				      (guint)node->rules[row].offset < nodes->len);
		}
	}
}

static void name_addresses(struct elf_file *file, int fd, const struct unwind_node *node)
{
	struct symbols *symbols = symbols_new(file, NULL);
	struct source_lines *lines = source_lines_open(fd, -1);
	g_autoptr(GArray) places = g_array_new(FALSE, TRUE, sizeof(struct source_place));

	for (guint row = 0; row < NODE_ROWS; row++) {
		struct native_function function = symbols_find(symbols, node->starts[row]);

		if (function.name)
			g_free(demangle(function.name));
		if (lines)
			source_lines_find(lines, function.address, places);
	}
	g_clear_pointer(&lines, source_lines_free);
	symbols_free(symbols);
}

static void read_probes(const struct elf_file *file)
{
	g_autoptr(GArray) notes = usdt_notes(file);
	struct probe_argument argument;

	for (guint i = 0; i < notes->len; i++) {
		g_auto(GStrv) texts =
			usdt_split_arguments(&g_array_index(notes, struct usdt_note, i));

		for (char **text = texts; *text; text++)
			usdt_parse_argument(*text, &argument);
	}
}

static void examine_runtime(struct elf_file *file)
{
	const struct runtime *runtime = runtime_recognise(file);
	g_autoptr(GError) error = NULL;
	g_autoptr(RuntimeImage) image =
		runtime ? runtime_examine(runtime, file, NULL, &error) : NULL;
	g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct probe_point));

	g_assert_true(!runtime || image || error);
	for (const struct runtime_event *event = image ? runtime->probes->events : NULL;
	     event && event->name; event++)
		if (event->find)
			event->find(image, file, points, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = file_of(data, size);
	g_autoptr(ElfFile) file = elf_file_open(fd, NULL);

	if (!file)
		return 0;

	g_autoptr(GArray) table = unwind_table_build(file);

	check_table(table);
	name_addresses(file, fd, &g_array_index(table, struct unwind_node, 0));
	read_probes(file);
	examine_runtime(file);
	return 0;
}
