#include "support/terminal.h"

enum {
	LOOKS = 600,
	PAUSE_US = 100000
};

const char *tmux(const char *command)
{
	return run_ok("tmux -u -S %s %s", scratch_path("tmux"), command).out;
}

/* The server is the test's child, so that it ends with the test. */
void open_terminal_with(const char *program, const char *arguments)
{
	g_autofree char *script =
		g_strdup_printf("%s top %s; echo status $?; read -r line\n", program, arguments);
	g_autofree char *start =
		g_strdup_printf("new-session -d -x 100 -y 40 -c %s sh top.sh", scratch_path(""));

	write_file(scratch_path("top.sh"), script);
	child_start("tmux -u -f /dev/null -S %s -D", scratch_path("tmux"));
	while (run("tmux -N -S %s list-sessions", scratch_path("tmux")).status)
		g_usleep(PAUSE_US);
	tmux(start);
}

void open_terminal(const char *arguments)
{
	g_autofree char *program = g_canonicalize_filename(WHOLESTACK, NULL);

	open_terminal_with(program, arguments);
}

const char *press(const char *keys, const char *pattern)
{
	g_autofree char *command = g_strconcat("send-keys ", keys, NULL);
	const char *screen = "";

	tmux(command);
	for (int i = 0; i < LOOKS; i++) {
		screen = tmux("capture-pane -p");
		if (g_regex_match_simple(pattern, screen, G_REGEX_MULTILINE, 0))
			return screen;
		g_usleep(PAUSE_US);
	}
	ck_abort_msg("after '%s', no /%s/ in:\n%s", keys, pattern, screen);
	return NULL;
}
