#include "replay/plan.h"

#include <string.h>

#include "arch_elf.h"
#include "arch_replay.h"

#define BUILDS "tests/full/builds.txt"
#define PLANS "tests/replay/runtimes"

enum {
	KEYWORD,
	SELECTOR,
	VALUE,
	COLUMNS,
};

/* Each line that is not a comment, as two words and the rest. */
static GPtrArray *read_rows(const char *path)
{
	g_autoptr(GRegex) row = g_regex_new("^([a-z]\\S*) +(\\S+) +(.*)$", 0, 0, NULL);
	GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
	g_autoptr(GError) error = NULL;
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, &error))
		g_error("%s", error->message);

	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) parts = g_regex_split(row, *line, 0);

		if (g_strv_length(parts) > COLUMNS)
			g_ptr_array_add(rows, g_strdupv(parts + 1));
		else if (**line && **line != '#')
			g_error("%s: this line does not have three columns: %s", path, *line);
	}
	return rows;
}

/* The runtime's name is the build's, up to its first dash. */
static GPtrArray *read_plan(const char *build)
{
	static const char *const keywords[] = { "debian", "run", "omit", "names", "order", NULL };
	g_autofree char *path = g_strdup_printf(PLANS "/%.*s.txt", (int)strcspn(build, "-"), build);
	GPtrArray *rows = read_rows(path);

	for (guint i = 0; i < rows->len; i++)
		if (!g_strv_contains(keywords, *(char **)rows->pdata[i]))
			g_error("%s: %s is not a keyword", path, *(char **)rows->pdata[i]);
	return rows;
}

static void add_build(GStrvBuilder *builds, const char *runtime, const char *version)
{
	g_autofree char *build = g_strconcat(runtime, "-", version, NULL);

	if (g_regex_match_simple(REPLAYED_BUILDS, build, 0, 0))
		g_strv_builder_add(builds, build);
}

static void add_debian_builds(GStrvBuilder *builds, const char *plan)
{
	g_autofree char *runtime = g_strndup(plan, strcspn(plan, "."));
	g_autoptr(GPtrArray) rows = read_plan(runtime);

	for (guint i = 0; i < rows->len; i++) {
		char **row = rows->pdata[i];

		if (g_str_equal(row[KEYWORD], "debian"))
			add_build(builds, runtime, row[SELECTOR]);
	}
}

GStrv plan_builds(void)
{
	g_autoptr(GStrvBuilder) builds = g_strv_builder_new();
	g_autoptr(GPtrArray) rows = read_rows(BUILDS);
	g_autoptr(GDir) plans = g_dir_open(PLANS, 0, NULL);

	for (guint i = 0; i < rows->len; i++) {
		char **row = rows->pdata[i];

		if (!g_str_has_prefix(row[VALUE], "arm64 ") || ARCH_MACHINE == EM_AARCH64)
			add_build(builds, row[0], row[1]);
	}
	for (const char *plan; (plan = g_dir_read_name(plans));)
		add_debian_builds(builds, plan);
	return g_strv_builder_end(builds);
}

static bool holds(char **row, const char *build, const char *run, const char *keyword)
{
	g_autofree char *name = g_strconcat(strchr(build, '-') + 1, "/", run, "@" ARCH_NAME, NULL);
	g_autoptr(GRegex) selector = g_regex_new(row[SELECTOR], 0, 0, NULL);

	if (!selector)
		g_error("%s is not a regular expression, in the plan of %s", row[SELECTOR], build);
	return g_str_equal(row[KEYWORD], keyword) && g_regex_match(selector, name, 0, NULL);
}

GStrv plan_values(const char *build, const char *run, const char *keyword)
{
	g_autoptr(GStrvBuilder) values = g_strv_builder_new();
	g_autoptr(GPtrArray) rows = read_plan(build);

	for (guint i = 0; i < rows->len; i++)
		if (holds(rows->pdata[i], build, run, keyword))
			g_strv_builder_add(values, ((char **)rows->pdata[i])[VALUE]);
	return g_strv_builder_end(values);
}

GPtrArray *plan_runs(const char *build)
{
	GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
	g_autoptr(GPtrArray) rows = read_plan(build);

	for (guint i = 0; i < rows->len; i++) {
		char **row = rows->pdata[i];
		g_auto(GStrv) run = g_strsplit(row[VALUE], " ", 2);

		if (g_strv_length(run) == 2 && holds(row, build, run[0], "run"))
			g_ptr_array_add(runs, g_steal_pointer(&run));
	}
	return runs;
}
