/* wholestack layout: turns a Ruby build with DWARF into a row of the table of offsets. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/command.h"
#include "elf/debug_file.h"
#include "runtime/ruby/ruby.h"

static void print_row(unsigned version, const struct ruby_offsets *offsets)
{
	enum {
		LINE_COLUMNS = 96,
		INDENT = 4
	};
	static const char *const names[] = {
#define X(field, versions, structure, member) #field,
		RUBY_OFFSETS(X)
#undef X
	};
	int column = INDENT - 1;

	printf("{ %u,\n  {", version);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		u32 offset = ((const u32 *)offsets)[i];
		g_autofree char *item = g_strdup_printf(" .%s = %u,", names[i], offset);

		if (offset && column + strlen(item) > LINE_COLUMNS)
			column = printf("\n%*s", INDENT - 1, "") - 1;
		if (offset)
			column += printf("%s", item);
	}
	puts(" } },");
}

static bool describe(struct elf_file *file, const char *path, GError **error)
{
	int debug_fd = debug_file_open(file, path, AT_FDCWD);
	g_autoptr(ElfFile) debug_file = debug_fd < 0 ? NULL : elf_file_open(debug_fd, NULL);
	struct ruby_offsets offsets;
	char text[32];
	unsigned version;
	bool described = ruby_read_version(file, text, &version, error) &&
			 ruby_offsets_from_dwarf(debug_file ?: file, ruby_traits_for(version),
						 &offsets, error);

	if (described)
		print_row(version, &offsets);
	if (debug_fd >= 0)
		close(debug_fd);
	return described;
}

int layout_command(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("FILE");

	g_option_context_set_summary(
		context,
		"Print the row of user/runtime/ruby/offsets.inc for a libruby, or a static ruby,\n"
		"that has DWARF or whose debug file is installed.");
	g_option_context_set_description(
		context, "Examples:\n  wholestack layout /usr/local/lib/libruby.so.3.4\n");
	if (!parse_options(context, &argc, &argv, error))
		return ERROR_USAGE;
	if (argc != 2)
		return misused(error, "layout takes one file: see 'wholestack layout --help'");

	int fd = open_regular_file(AT_FDCWD, argv[1]);

	if (fd < 0)
		return failed(error, "cannot read %s: name a regular file that you may read",
			      argv[1]);

	g_autoptr(ElfFile) file = elf_file_open(fd, error);

	if (!file || !describe(file, argv[1], error))
		g_prefix_error(error, "cannot describe %s: ", argv[1]);
	close(fd);
	return 0;
}
