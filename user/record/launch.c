#include "record/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/invoker.h"
#include "elf/elf_file.h"
#include "runtime/runtime.h"

enum {
	NOT_RUN = 127
};

/* In a forked child, which exits rather than go on as root. */
static void become_invoking_user(G_GNUC_UNUSED gpointer data)
{
	uid_t uid;
	gid_t gid;

	/* Capabilities that the profiler was given are not the command's. */
	prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
	if (!invoking_user(&uid, &gid))
		return;

	const struct passwd *user = getpwuid(uid);

	if ((user ? initgroups(user->pw_name, gid) : setgroups(0, NULL)) || setgid(gid) ||
	    setuid(uid))
		_exit(NOT_RUN);
	if (user) {
		setenv("HOME", user->pw_dir, true);
		setenv("USER", user->pw_name, true);
		setenv("LOGNAME", user->pw_name, true);
	}
}

static void G_GNUC_NORETURN run_child(char **argv, bool stdout_to_stderr, int channel)
{
	char go;

	if (stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	become_invoking_user(NULL);
	if (read(channel, &go, 1) == 1) {
		execvp(argv[0], argv);
		send(channel, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(NOT_RUN);
}

static bool cannot_run(const char *name, int cause, GError **error)
{
	return failed(error,
		      "cannot run %s: %s: check its name, its mode and PATH, which sudo resets",
		      name, g_strerror(cause));
}

struct launch *launch_new(char **argv, bool stdout_to_stderr, GError **error)
{
	struct launch launch = { .name = argv[0] };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) || (launch.pid = fork()) < 0) {
		cannot_run(argv[0], errno, error);
		return NULL;
	}
	close(ends[launch.pid ? 1 : 0]);
	if (launch.pid == 0)
		run_child(argv, stdout_to_stderr, ends[1]);
	launch.channel = ends[0];
	launch.exit_fd = (int)syscall(SYS_pidfd_open, launch.pid, 0);
	return g_memdup2(&launch, sizeof(launch));
}

bool launch_release(struct launch *launch, GError **error)
{
	int cause;

	/* A successful exec closes the other end. */
	if (send(launch->channel, "", 1, MSG_NOSIGNAL) != 1)
		return cannot_run(launch->name, errno, error);
	if (read(launch->channel, &cause, sizeof(cause)) == sizeof(cause))
		return cannot_run(launch->name, cause, error);
	launch->released = true;
	return true;
}

int launch_wait(struct launch *launch)
{
	int status = 0;

	while (waitpid(launch->pid, &status, 0) < 0 && errno == EINTR)
		;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void launch_free(struct launch *launch)
{
	close(launch->channel);
	close(launch->exit_fd);
	if (!launch->released)
		launch_wait(launch);
	g_free(launch);
}

/* For a script, its interpreter, looking past /usr/bin/env; else NULL. */
static char *interpreter_of(const char *path)
{
	g_autoptr(GRegex) pattern =
		g_regex_new("^#!\\s*(?:\\S*/env\\s+(?:-\\S+\\s+)*)?(\\S+)", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	FILE *file = fopen(path, "re");
	char line[256];
	bool is_script =
		file && fgets(line, sizeof(line), file) && g_regex_match(pattern, line, 0, &match);

	if (file)
		fclose(file);

	g_autofree char *name = is_script ? g_match_info_fetch(match, 1) : NULL;

	return name ? g_find_program_in_path(name) : NULL;
}

/* A launcher is not linked to its runtime, but loads it from beside its folder. */
static void add_launched_runtimes(GStrvBuilder *files, const char *program)
{
	g_autofree char *real = realpath(program, NULL);
	g_autofree char *folder = g_path_get_dirname(real ?: program);

	for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
		const char *const *relative = (*runtime)->paths_from_launcher;

		for (; relative && *relative; relative++) {
			g_autofree char *path = g_build_filename(folder, *relative, NULL);

			if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
				g_strv_builder_add(files, path);
		}
	}
}

/* NULL if it has none. The caller frees it. */
static char *loader_of(const char *program)
{
	int fd = open_regular_file(AT_FDCWD, program);
	struct elf_file *elf = fd < 0 ? NULL : elf_file_open(fd, NULL);
	GElf_Shdr header;
	const Elf_Data *name = elf ? elf_file_section(elf, ".interp", &header) : NULL;
	char *path = name ? g_strndup(name->d_buf, name->d_size) : NULL;

	g_clear_pointer(&elf, elf_file_free);
	if (fd >= 0)
		close(fd);
	return path;
}

/* ldd would run glibc's loader, which cannot list a program of musl's. */
static void add_program(GStrvBuilder *files, char *command, char **environment)
{
	g_autofree char *interpreter = interpreter_of(command);
	char *program = interpreter ?: command;
	g_autofree char *loader = loader_of(program);
	char *argv[] = { loader, "--list", program, NULL };
	g_autofree char *listing = NULL;

	g_strv_builder_add(files, program);
	add_launched_runtimes(files, program);
	if (!loader)
		return;
	g_strv_builder_add(files, loader);
	g_spawn_sync(NULL, argv, environment, G_SPAWN_STDERR_TO_DEV_NULL, become_invoking_user,
		     NULL, &listing, NULL, NULL, NULL);

	/* A line is NAME => PATH (ADDRESS), or PATH (ADDRESS) for the loader. */
	g_autoptr(GRegex) pattern = g_regex_new("\\s(/.*) \\(0x", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(pattern, listing ?: "", 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *path = g_match_info_fetch(match, 1);

		g_strv_builder_add(files, path);
	}
}

/* Those that run the rest of their command line. */
static bool is_wrapper(const char *word)
{
	static const char *const names[] = { "env",     "taskset", "nice",    "ionice",
					     "chrt",    "numactl", "timeout", "time",
					     "nohup",   "setsid",  "stdbuf",  "setpriv",
					     "prlimit", "sudo",    "unshare", NULL };
	g_autofree char *name = g_path_get_basename(word);

	return g_strv_contains(names, name);
}

/* As in `env LD_PRELOAD=libjemalloc.so.2 ruby`. It takes the environment, and gives the new one. */
static char **note_loader_setting(char **environment, const char *word)
{
	g_auto(GStrv) parts = g_strsplit(word, "=", 2);

	return g_str_has_prefix(word, "LD_PRELOAD=") || g_str_has_prefix(word, "LD_LIBRARY_PATH=")
		       ? g_environ_setenv(environment, parts[0], parts[1], TRUE)
		       : environment;
}

char **launch_expected_files(char **argv)
{
	g_autoptr(GStrvBuilder) files = g_strv_builder_new();
	g_auto(GStrv) environment = g_get_environ();

	for (char **word = argv; *word; word++) {
		g_autofree char *program = g_find_program_in_path(*word);

		if (program)
			add_program(files, program, environment);
		else
			environment = note_loader_setting(environment, *word);
		if (program ? !is_wrapper(*word) : word == argv)
			break;
	}
	return g_strv_builder_end(files);
}
