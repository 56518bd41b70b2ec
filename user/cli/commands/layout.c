/* wholestack layout: turns a runtime's build with DWARF into a row of its table of offsets. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/command.h"
#include "cli/options.h"
#include "elf/debug_file.h"
#include "runtime/runtime.h"

static bool describe(struct elf_file *file, int fd, const char *path, GError **error)
{
	int debug_fd = debug_file_open(file, path, AT_FDCWD);
	g_autoptr(ElfFile) debug_file = debug_fd < 0 ? NULL : elf_file_open(debug_fd, NULL);
	int shared_fd = debug_file_open_shared(debug_file ? debug_fd : fd, AT_FDCWD);
	g_autofree char *row = NULL;

	elf_file_set_shared_dwarf(debug_file ?: file, shared_fd);
	for (const struct runtime *const *runtime = runtimes; *runtime && !row && !*error;
	     runtime++)
		if ((*runtime)->describe_layout)
			row = (*runtime)->describe_layout(file, debug_file, error);
	if (debug_fd >= 0)
		close(debug_fd);
	if (shared_fd >= 0)
		close(shared_fd);
	if (!row && !*error)
		return failed(error, "it holds no runtime whose offsets are read from DWARF");
	return row && puts(row) >= 0;
}

int layout_command(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("FILE");

	g_option_context_set_summary(
		context,
		"Print the row of a runtime's offsets.inc for its library, or a static build,\n"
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

	if (!file || !describe(file, fd, argv[1], error))
		g_prefix_error(error, "cannot describe %s: ", argv[1]);
	close(fd);
	return 0;
}
