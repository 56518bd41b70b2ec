#include "support/runtime/python.h"

#include <fcntl.h>

#include "stack/host_catalog.h"
#include "stack/host_walk.h"

enum {
	PLACES = 33,
	/* So many that no place goes without one. */
	SAMPLES_PER_PLACE = 25,
};

struct recorded record_python(const char *options, const char *interpreter, const char *program)
{
	struct child python = child_start("%s -B %s", interpreter, program);

	ck_assert_str_eq(child_read_line(&python), "ready");

	struct recorder recorder = recorder_start("%s -p %d", options, python.pid);
	g_autoptr(GString) out = g_string_new(NULL);

	fputs("go\n", python.in);
	fflush(python.in);
	for (int c; (c = fgetc(python.out)) != EOF;)
		g_string_append_c(out, (char)c);
	ck_assert_int_eq(child_finish(&python, 0), 0);

	struct recorded recorded = recorder_finish(&recorder, 0);

	recorded.run.out = g_intern_string(out->str);
	return recorded;
}

/* The callers of here() in the stacks that go on to spin(), with their folders left out. */
static GHashTable *recorded_places(const char *folded)
{
	g_autoptr(GRegex) folders = g_regex_new("\\([^();]*/", 0, 0, NULL);
	g_auto(GStrv) lines = g_strsplit(folded_select(folded, ";here \\([^;]*;spin \\("), "\n", 0);
	GHashTable *places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (char **line = lines; *line && **line; line++) {
		*strstr(*line, ";here (") = '\0';
		g_hash_table_add(places, g_regex_replace_literal(folders, strchr(*line, ';') + 1,
								 -1, 0, "(", 0, NULL));
	}
	return places;
}

/*
 * A page cannot be read while the kernel moves it, as it does to make a huge page. The stack is
 * then marked, and what it has of a place must be that place's leaf end.
 */
static gboolean is_cut_from(gpointer place, G_GNUC_UNUSED gpointer value, gpointer tracebacks)
{
	const char *mark = "[unwind failed: unreadable language frame]";

	if (!g_str_has_prefix(place, mark))
		return false;
	for (char **traceback = tracebacks; *traceback; traceback++)
		if (g_str_has_suffix(*traceback, (char *)place + strlen(mark)))
			return true;
	return false;
}

void assert_python_places(const char *interpreter, int hertz)
{
	g_autofree char *options = g_strdup_printf("-F %d --frames lang --lines", hertz);
	g_autofree char *program = g_strdup_printf(PYTHON_PROGRAM("places.py") " %f",
						   (double)SAMPLES_PER_PLACE / hertz);
	struct recorded recorded = record_python(options, interpreter, program);
	g_autoptr(GHashTable) places = recorded_places(recorded.folded);
	g_auto(GStrv) tracebacks = g_strsplit(recorded.run.out, "\n", 0);

	ck_assert_uint_eq(g_strv_length(tracebacks), PLACES + 1);
	for (int i = 0; i < PLACES; i++)
		ck_assert_msg(g_hash_table_remove(places, tracebacks[i]),
			      "no sample at %.3000s in: %.30000s", tracebacks[i],
			      folded_select(recorded.folded, ";spin "));
	g_hash_table_foreach_remove(places, is_cut_from, tracebacks);
	assert_share(folded_select(recorded.folded, ";spin \\("), "^[^;]*;(?!\\[unwind failed)",
		     0.99);

	g_autoptr(GList) others = g_hash_table_get_keys(places);

	ck_assert_msg(!others, "Python was never at %.3000s", others ? (char *)others->data : "");
}

void assert_python_sleepers(void)
{
	struct child python = child_start("%s -B " PYTHON_PROGRAM("asleep.py"), TEST_PYTHON);
	const char *dump = "";

	child_read_line(&python);
	/* Both threads are about to fall asleep. */
	for (int look = 0; look < 50 && !(strstr(dump, ":8)") && strstr(dump, "wait (")); look++)
		dump = run_ok(WHOLESTACK " dump -p %d", python.pid).out;
	assert_contains(dump, "    waiting (programs/python/asleep.py:8)\n"
			      "    main (programs/python/asleep.py:13)\n"
			      "    <module> (programs/python/asleep.py:16)\n");
	assert_contains(dump, "wait (threading.py:");
}

/* A copy of Debian's, since versions from 3.13 have none, and it writes beside its grammar. */
struct recorded record_lib2to3(const char *options)
{
	const char *library = "/usr/lib/python3.11";

	run_ok("cp -r %s/lib2to3 %s", library, scratch_path(""));
	g_setenv("PYTHONPATH", scratch_path(""), TRUE);
	return record("%s -- %s -W ignore -m lib2to3 -p %s/email %s/asyncio", options, TEST_PYTHON,
		      library, library);
}

static bool read_live(const struct process *process, u64 address, void *buffer, size_t size)
{
	return process_read(process->context, address, buffer, size);
}

/* Only root may open a file through /proc/PID/map_files. */
static int open_by_path(G_GNUC_UNUSED const struct process *process,
			const struct process_mapping *mapping)
{
	return open(mapping->path, O_RDONLY | O_CLOEXEC);
}

struct walk *walk_python(int pid)
{
	static struct catalog *catalog;
	static const struct process_source source = { read_live, open_by_path };
	static struct process *live, *process;
	static struct host_walk *host;

	catalog = host_catalog_new();
	live = process_open(pid, NULL);
	ck_assert_ptr_nonnull(live);
	process = process_new(pid, live->mappings, &source, live);
	catalog_scan(catalog, process);
	host = host_walk_new(catalog, (struct record_sink){ 0 });

	struct walk *w = host_walk_begin(host, process);

	host_walk_find_runtimes(catalog, process, w->hints);
	ck_assert(walk_bind_runtime(w, w->hints[0].address));
	ck_assert_int_eq(w->runtime.raw.kind, RUNTIME_PYTHON);
	return w;
}
