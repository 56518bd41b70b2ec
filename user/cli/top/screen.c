#include "cli/top/screen.h"

#include <curses.h>
#include <inttypes.h>

#include "cli/view_options.h"
#include "format/table.h"

enum {
	/* The heading, two titles, the gap between the tables, and the keys. */
	FIXED_ROWS = 5,
	ESCAPE_DELAY_MS = 25,
};

/* By enum frame_kind. Each is also the number of its colour pair. */
static const short kind_colours[] = {
	[FRAME_LANGUAGE] = COLOR_GREEN,
	[FRAME_NATIVE] = COLOR_CYAN,
	[FRAME_KERNEL] = COLOR_YELLOW,
	[FRAME_MARK] = COLOR_MAGENTA,
};

bool top_screen_open(GError **error)
{
	if (!newterm(NULL, stdout, stdin))
		return failed(error, "cannot draw on a terminal of type '%s': set TERM to xterm",
			      g_getenv("TERM") ?: "");
	cbreak();
	noecho();
	nodelay(stdscr, TRUE);
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	if (!*(g_getenv("NO_COLOR") ?: "") && start_color() == OK && use_default_colors() == OK)
		for (size_t i = 0; i < G_N_ELEMENTS(kind_colours); i++)
			init_pair(kind_colours[i], kind_colours[i], -1);
	return true;
}

void top_screen_close(void)
{
	endwin();
}

gunichar top_screen_key(void)
{
	static const struct {
		int kind;
		wint_t code;
		enum top_key key;
	} keys[] = {
		{ KEY_CODE_YES, KEY_UP, TOP_UP },
		{ KEY_CODE_YES, KEY_DOWN, TOP_DOWN },
		{ KEY_CODE_YES, KEY_PPAGE, TOP_PAGE_UP },
		{ KEY_CODE_YES, KEY_NPAGE, TOP_PAGE_DOWN },
		{ KEY_CODE_YES, KEY_RIGHT, TOP_ENTER },
		{ KEY_CODE_YES, KEY_ENTER, TOP_ENTER },
		{ KEY_CODE_YES, KEY_LEFT, TOP_ESCAPE },
		{ KEY_CODE_YES, KEY_BACKSPACE, TOP_BACKSPACE },
		{ OK, '\n', TOP_ENTER },
		{ OK, '\033', TOP_ESCAPE },
		{ OK, '\177', TOP_BACKSPACE },
		{ OK, '\b', TOP_BACKSPACE },
	};
	wint_t code;

	for (int kind; (kind = get_wch(&code)) != ERR;) {
		for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
			if (keys[i].kind == kind && keys[i].code == code)
				return keys[i].key;
		if (kind == OK && g_unichar_isprint(code))
			return code;
	}
	return TOP_NO_KEY;
}

/* One row, escaped and cut at the screen's edge. */
static void G_GNUC_PRINTF(3, 4) put(int row, attr_t style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *text = printable(raw);
	const char *end = text;
	int width = 0;

	for (; *end; end = g_utf8_next_char(end)) {
		width += character_width(g_utf8_get_char(end));
		if (width > COLS)
			break;
	}
	attrset(style);
	mvhline(row, 0, ' ' | style, COLS);
	mvaddnstr(row, 0, text, (int)(end - text));
}

static guint task_rows(guint tasks)
{
	return MIN(MAX(tasks, 1), (guint)MAX((LINES - FIXED_ROWS) / 3, 1));
}

/* Those of the tasks, and of the endpoints. */
static int upper_rows(const struct top_tables *tables)
{
	return (int)(task_rows(tables->tasks->len) + g_strv_length(tables->endpoints));
}

guint top_screen_function_rows(const struct top_tables *tables)
{
	return MAX(LINES - FIXED_ROWS - upper_rows(tables), 0);
}

static void draw_heading(const struct view *view, const struct top_choices *choices)
{
	const struct profile *profile = view->profile;
	g_autofree char *amount = table_amount(profile, view->value_index, view->total);
	g_autoptr(GString) text = g_string_new(choices->paused ? "PAUSED  " : "");

	if (choices->opened)
		g_string_append_printf(text, "%s/%u  ",
				       profile->threads->len
					       ? profile_thread(profile, 0)->process_name
					       : "process",
				       choices->opened);
	g_string_append_printf(text, "%s: %s in the last %.0f s  frames: %s", profile->event,
			       amount, (double)profile->duration_ns / 1e9,
			       view->options.own ? "own" : view_frames_name(view->options.frames));
	if (choices->filter)
		g_string_append_printf(text, "  filter: %s", choices->filter);
	put(0, A_BOLD, "%s", text->str);
}

/* How a task's value is shown. */
struct measure {
	const char *title;
	double scale;
	int decimals;
};

static struct measure measure_of(const struct view *view)
{
	const struct profile *profile = view->profile;
	double value_ns = (double)profile_value_ns(profile, view->value_index);
	double elapsed_ns = (double)MAX(profile->duration_ns, 1);

	if (value_is_level(profile, view->value_index))
		return (struct measure){ "LIVE", 1 };
	if (!value_ns)
		return (struct measure){ "PER SECOND", 1e9 / elapsed_ns };
	return (struct measure){ g_str_equal(profile->event, "cpu") ? "CPU%" : "TIME%",
				 100 * value_ns / elapsed_ns, 1 };
}

static void draw_tasks(const struct top_tables *tables, const struct top_choices *choices)
{
	const struct view *view = tables->view;
	guint rows = task_rows(tables->tasks->len), cursor = top_cursor_row(tables, choices);
	guint first = cursor < rows ? 0 : cursor + 1 - rows;
	struct measure measure = measure_of(view);

	put(1, A_REVERSE, "%8s %10s %7s  %-8s %s", choices->opened ? "TID" : "PID", measure.title,
	    "SHARE", "RUNTIME", choices->opened ? "THREAD" : "PROCESS");
	for (guint i = first; i < MIN(first + rows, tables->tasks->len); i++) {
		const struct top_task *task = &g_array_index(tables->tasks, struct top_task, i);

		put((int)(2 + i - first), i == cursor ? A_BOLD : A_NORMAL,
		    "%c%7u %10.*f %6.1f%%  %-8s %s", i == cursor ? '>' : ' ', task->id,
		    measure.decimals, (double)task->value * measure.scale,
		    view_percent(view, task->value), task->runtime, task->name);
	}
	if (!tables->tasks->len)
		put(2, A_NORMAL, view->total ? "Nothing matches the filter." : "No samples.");
}

/* The first line is empty, and the second has the titles. */
static void draw_endpoints(const struct top_tables *tables)
{
	for (int i = 0; tables->endpoints[i]; i++)
		put(2 + (int)task_rows(tables->tasks->len) + i, i == 1 ? A_REVERSE : A_NORMAL, "%s",
		    tables->endpoints[i]);
}

static void draw_functions(const struct top_tables *tables, const struct top_choices *choices)
{
	const struct view *view = tables->view;
	int top = 3 + upper_rows(tables);
	guint end = choices->scrolled + top_screen_function_rows(tables);

	put(top, A_REVERSE, "%8s %8s  %-18s %s", choices->sort == BY_SELF ? "*SELF" : "SELF",
	    choices->sort == BY_TOTAL ? "*TOTAL" : "TOTAL", "IN",
	    choices->sort == BY_NAME ? "*FUNCTION" : "FUNCTION");
	for (guint i = choices->scrolled; i < MIN(end, tables->functions->len); i++) {
		const struct weight *weight = &g_array_index(tables->functions, struct weight, i);
		const struct label *label = view_label(view, weight->label);

		put(++top, COLOR_PAIR(kind_colours[label->frame->kind]),
		    "%7.1f%% %7.1f%%  %-18.18s %s", view_percent(view, weight->self),
		    view_percent(view, weight->total), label->frame->module, label->text);
	}
}

void top_screen_draw(const struct top_tables *tables, const struct top_choices *choices,
		     const char *notice)
{
	erase();
	draw_heading(tables->view, choices);
	draw_tasks(tables, choices);
	draw_endpoints(tables);
	draw_functions(tables, choices);
	if (choices->editing_filter)
		put(LINES - 1, A_BOLD, "Filter (Enter keeps it, Esc clears it): %s_",
		    choices->filter ?: "");
	else if (notice)
		put(LINES - 1, A_BOLD, "%s", notice);
	else
		put(LINES - 1, A_REVERSE,
		    "%s  s sort  / filter  p pause  f frames  o own  l lines  w save  q quit",
		    choices->opened ? "Esc back" : "Enter open");
	refresh();
}
