/* wholestack top: a live view of processes and functions. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/session.h"
#include "cli/stats.h"
#include "cli/top/screen.h"
#include "cli/view_options.h"
#include "format/format.h"
#include "output/output_file.h"
#include "profile/merge.h"

static const char description[] =
	"Keys:\n"
	"  Up, Down     pick a process        Enter, Esc   open it, and go back\n"
	"  PgUp, PgDn   scroll the functions  s            sort by self, total or name\n"
	"  /            filter by name        p, Space     pause\n"
	"  f            change --frames       l            change --lines\n"
	"  o            switch --own          w            save as pprof\n"
	"  q            quit\n\n"
	"Examples:\n"
	"  sudo wholestack top\n"
	"  sudo wholestack top -p 4312 --frames lang --window 1m\n";

enum {
	REFRESH_US = G_USEC_PER_SEC,
	FIRST_REFRESH_US = REFRESH_US / 4,
	DEFAULT_WINDOW_US = 10 * G_USEC_PER_SEC,
};

struct top {
	struct session session;
	struct view_options view;
	struct top_choices choices;
	gint64 window;

	/* A profile for each refresh in the window, oldest first, and their sum as last shown. */
	GQueue recent;
	struct profile *shown;
	struct top_tables *tables;
	char *notice;
	gint64 elapsed_ns;
};

static void top_clear(struct top *top)
{
	g_clear_pointer(&top->tables, top_tables_free);
	g_clear_pointer(&top->shown, profile_free);
	g_queue_clear_full(&top->recent, (GDestroyNotify)profile_free);
	g_free(top->notice);
	g_free(top->choices.filter);
	view_options_clear(&top->view);
	session_clear(&top->session);
}

typedef struct top Top;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Top, top_clear)

static bool parse(struct top *top, int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("[-- COMMAND...]");
	g_autofree char *window = NULL;
	const GOptionEntry entries[] = {
		{ "window", 0, 0, G_OPTION_ARG_STRING, &window, "Show the last TIME (default 10s)",
		  "TIME" },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_set_summary(context, "Show a live table of processes and functions.");
	g_option_context_set_description(context, description);
	add_view_options(context, &top->view);
	add_options(context, entries);
	if (!session_parse(&top->session, context, argc, argv, error) ||
	    (window && !parse_duration("--window", window, &top->window, error)))
		return false;
	request_following(&top->session.request, &top->view, false);
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return misused(error, "top needs a terminal: 'wholestack record -d 10 -f top' "
				      "prints the table once");
	return true;
}

/* The terminal is the view's, so a command gets /dev/null in its place. */
static bool fork_without_terminal(struct session *session, GError **error)
{
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC), kept[STDERR_FILENO + 1];

	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		kept[fd] = fcntl(fd, F_DUPFD_CLOEXEC, 0);
		if (isatty(fd))
			dup2(nothing, fd);
	}

	bool forked = session_fork(session, false, error);

	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		dup2(kept[fd], fd);
		close(kept[fd]);
	}
	close(nothing);
	return forked;
}

static void take_profile(struct top *top)
{
	struct profile *newest = recording_take_profile(top->session.recording, top->view.lines);

	/* Each profile has all that is live, so a sum would count it many times. */
	gint64 kept = top->session.request.event.keeps_live ? 1 : MAX(top->window / REFRESH_US, 1);

	top->elapsed_ns += newest->duration_ns;
	g_queue_push_tail(&top->recent, newest);
	while (top->recent.length > kept)
		profile_free(g_queue_pop_head(&top->recent));
	if (top->choices.paused)
		return;
	g_clear_pointer(&top->shown, profile_free);
	top->shown = profile_select(top->recent.head->data, &(struct selection){ 0 });
	for (GList *next = top->recent.head->next; next; next = next->next)
		profile_merge(top->shown, next->data, NULL);
}

static void rebuild(struct top *top)
{
	g_clear_pointer(&top->tables, top_tables_free);
	top->tables = top_tables_new(top->shown, &top->view, &top->choices);
	if (top->choices.scrolled >= top->tables->functions->len)
		top->choices.scrolled = 0;
}

static void save(struct top *top)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(OutputFile) file = output_file_open_dated(&error);

	if (file &&
	    format_write(&pprof_format, top->tables->profile, &top->view, output_file_stream(file),
			 &error) &&
	    output_file_commit(file, &error))
		top->notice = g_strdup_printf("Saved as %s", output_file_path(file));
	else
		top->notice = g_strdup(error->message);
}

static void edit_filter(struct top_choices *choices, gunichar key)
{
	GString *text = g_string_new(key == TOP_ESCAPE ? NULL : choices->filter);

	if (key == TOP_BACKSPACE && text->len)
		g_string_truncate(text, g_utf8_prev_char(text->str + text->len) - text->str);
	else if (key < TOP_NO_KEY)
		g_string_append_unichar(text, key);
	g_free(choices->filter);
	choices->filter = g_string_free(text, !text->len);
	choices->editing_filter = key != TOP_ESCAPE && key != TOP_ENTER;
}

static void move_cursor(struct top *top, int step)
{
	const GArray *tasks = top->tables->tasks;
	guint row = top_cursor_row(top->tables, &top->choices) + step;

	if (row < tasks->len)
		top->choices.cursor = g_array_index(tasks, struct top_task, row).id;
}

static void navigate(struct top *top, gunichar key)
{
	struct top_choices *choices = &top->choices;
	guint page = top_screen_function_rows(top->tables);

	if (key == TOP_UP || key == 'k') {
		move_cursor(top, -1);
	} else if (key == TOP_DOWN || key == 'j') {
		move_cursor(top, 1);
	} else if (key == TOP_PAGE_UP) {
		choices->scrolled -= MIN(page, choices->scrolled);
	} else if (key == TOP_PAGE_DOWN) {
		if (choices->scrolled + page < top->tables->functions->len)
			choices->scrolled += page;
	} else if (key == TOP_ENTER && !choices->opened && top->tables->tasks->len) {
		move_cursor(top, 0);
		g_clear_pointer(&choices->filter, g_free);
		choices->opened = choices->cursor;
		choices->cursor = choices->scrolled = 0;
	} else if (key == TOP_ESCAPE && choices->filter) {
		g_clear_pointer(&choices->filter, g_free);
	} else if ((key == TOP_ESCAPE || key == TOP_BACKSPACE) && choices->opened) {
		choices->cursor = choices->opened;
		choices->opened = choices->scrolled = 0;
	}
}

static void press(struct top *top, gunichar key)
{
	struct top_choices *choices = &top->choices;

	g_clear_pointer(&top->notice, g_free);
	if (choices->editing_filter)
		edit_filter(choices, key);
	else if (key == 'q')
		kill(getpid(), SIGTERM); /* which the session passes on to a command */
	else if (key == '/')
		choices->editing_filter = true;
	else if (key == 's')
		choices->sort = (choices->sort + 1) % TOP_SORTS;
	else if (key == 'p' || key == ' ')
		choices->paused = !choices->paused;
	else if (key == 'f')
		top->view.frames = (top->view.frames + 1) % (VIEW_NATIVE + 1);
	else if (key == 'l')
		top->view.lines = !top->view.lines;
	else if (key == 'o')
		top->view.own = !top->view.own;
	else if (key == 'w')
		save(top);
	else
		navigate(top, key);
}

static bool terminal_is_gone(void)
{
	return poll(&(struct pollfd){ STDIN_FILENO }, 1, 0) > 0;
}

static void run(struct top *top)
{
	gint64 next = g_get_monotonic_time() + FIRST_REFRESH_US;

	do {
		if (g_get_monotonic_time() >= next) {
			next = g_get_monotonic_time() + REFRESH_US;
			take_profile(top);
			rebuild(top);
		}
		for (gunichar key; (key = top_screen_key()) != TOP_NO_KEY; rebuild(top))
			press(top, key);
		if (terminal_is_gone())
			press(top, top->choices.editing_filter ? TOP_ESCAPE : 'q');
		top_screen_draw(top->tables, &top->choices, top->notice);
	} while (session_run(&top->session, next, STDIN_FILENO));
}

int top_command(int argc, char **argv, GError **error)
{
	g_auto(Top) top = { .window = DEFAULT_WINDOW_US };

	if (!parse(&top, argc, argv, error) || !fork_without_terminal(&top.session, error) ||
	    !session_start(&top.session, error))
		return ERROR_FAILED;
	take_profile(&top);
	if (!view_options_check(&top.view, top.shown, error) || !top_screen_open(error))
		return ERROR_FAILED;
	top.choices.sort = top.view.sort == SORT_TOTAL ? BY_TOTAL : BY_SELF;
	rebuild(&top);
	run(&top);
	top_screen_close();
	if (!recording_conclude(top.session.recording, error))
		return ERROR_FAILED;
	take_profile(&top);

	struct recording_stats stats = recording_stats(top.session.recording);

	top.shown->duration_ns = top.elapsed_ns;
	print_runtime_warnings(top.session.recording);
	print_stats(&stats, top.shown);

	int status = session_finish(&top.session);

	/* A command that q ended has not failed. */
	return status == 128 + SIGTERM ? 0 : status;
}
