/* Node.js on real programs, beside its own profiler; and the cost of a sample beside the JVM's. */
#include <json.h>
#include <math.h>
#include <signal.h>

#include "support/bench.h"
#include "support/requests/client.h"
#include "support/runtime/node.h"

enum {
	HEAVIEST = 20,
	RUNGS = 100,
};

enum profiler {
	OURS,
	THEIRS,
	PROFILERS,
};

/* Of the samples in JavaScript. A builtin's go to its caller, and the collector's are left out. */
struct shares {
	double samples[PROFILERS];
	/* By a function's name, file and first line, a double for each profiler. */
	GHashTable *self, *total;
};

static const char *packages(void)
{
	const char *folder = g_strconcat(g_getenv("WHOLESTACK_CACHE") ?: "/var/cache/wholestack",
					 "/node-packages", NULL);

	run_ok("test -d %s/node_modules/rxjs || scripts/toolchain.sh npm install --silent "
	       "--ignore-scripts --prefix %s typescript@5.9.3 express@4.21.2 rxjs@7.8.1",
	       folder, folder);
	return g_strconcat(folder, "/node_modules", NULL);
}

static const char *function_key(const char *name, const char *path, int line)
{
	g_autofree char *file = g_path_get_basename(path);
	g_autofree char *key =
		g_strdup_printf("%s %s:%d", *name ? name : "(anonymous)", file, line);

	return g_intern_string(key);
}

static void add_to(GHashTable *table, const char *key, enum profiler profiler, double samples)
{
	if (!g_hash_table_contains(table, key))
		g_hash_table_insert(table, (gpointer)key, g_new0(double, PROFILERS));
	((double *)g_hash_table_lookup(table, key))[profiler] += samples;
}

static void add_stack(struct shares *shares, enum profiler profiler, GPtrArray *keys,
		      double samples)
{
	if (!keys->len)
		return;
	shares->samples[profiler] += samples;
	add_to(shares->self, keys->pdata[keys->len - 1], profiler, samples);
	for (guint i = 0, first; i < keys->len; i++)
		if (g_ptr_array_find(keys, keys->pdata[i], &first) && first == i)
			add_to(shares->total, keys->pdata[i], profiler, samples);
}

static void add_ours(struct shares *shares, const struct profile *profile)
{
	for (guint i = 0; i < profile->samples->len; i++) {
		const struct sample *sample = profile_sample(profile, i);
		const struct stack *stack = profile_stack(profile, sample->stack);
		g_autoptr(GPtrArray) keys = g_ptr_array_new();
		bool is_left_out = false;

		for (guint at = 0; at < stack->depth; at++) {
			const struct frame *frame = profile_frame(profile, stack->frames[at]);

			/* --cpu-prof has stopped by the time that it writes its profile, at exit.
			 */
			is_left_out |= g_str_equal(frame->name, "[gc]") ||
				       g_str_equal(frame->name, "reallyExit");
			if (frame->kind == FRAME_LANGUAGE && frame->first_line)
				g_ptr_array_add(keys,
						(gpointer)function_key(frame->name, frame->file,
								       (int)frame->first_line));
		}
		if (!is_left_out)
			add_stack(shares, OURS, keys, (double)sample->values[0]);
	}
}

static void add_theirs(struct shares *shares, GHashTable *calls, json_object *call, GPtrArray *keys)
{
	json_object *frame = json_object_object_get(call, "callFrame");
	json_object *children = json_object_object_get(call, "children");
	const char *url = json_object_get_string(json_object_object_get(frame, "url"));
	guint depth = keys->len;

	if (*url)
		g_ptr_array_add(
			keys,
			(gpointer)function_key(
				json_object_get_string(
					json_object_object_get(frame, "functionName")),
				url,
				json_object_get_int(json_object_object_get(frame, "lineNumber")) +
					1));
	add_stack(shares, THEIRS, keys,
		  json_object_get_int(json_object_object_get(call, "hitCount")));
	for (size_t i = 0; children && i < json_object_array_length(children); i++) {
		int id = json_object_get_int(json_object_array_get_idx(children, i));

		add_theirs(shares, calls, g_hash_table_lookup(calls, GINT_TO_POINTER(id)), keys);
	}
	g_ptr_array_set_size(keys, (gint)depth);
}

static void add_cpu_profile(struct shares *shares, const char *path)
{
	json_object *all = json_object_object_get(json_tokener_parse(read_file(path)), "nodes");
	g_autoptr(GHashTable) calls = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) keys = g_ptr_array_new();

	for (size_t i = 0; i < json_object_array_length(all); i++) {
		json_object *call = json_object_array_get_idx(all, i);

		g_hash_table_insert(
			calls,
			GINT_TO_POINTER(json_object_get_int(json_object_object_get(call, "id"))),
			call);
	}
	add_theirs(shares, calls, json_object_array_get_idx(all, 0), keys);
}

static gint heavier_first(gconstpointer a, gconstpointer b, gpointer table)
{
	const double *first = g_hash_table_lookup(table, a),
		     *second = g_hash_table_lookup(table, b);

	return (first[THEIRS] < second[THEIRS]) - (first[THEIRS] > second[THEIRS]);
}

static void print_worst(const char *measure, GHashTable *table, const double *samples)
{
	g_autoptr(GList) keys =
		g_list_sort_with_data(g_hash_table_get_keys(table), heavier_first, table);
	const GList *key = keys;
	const char *which = "";
	double worst = 0;

	for (int i = 0; key && i < HEAVIEST; i++, key = key->next) {
		const double *both = g_hash_table_lookup(table, key->data);
		double ours = 100 * both[OURS] / samples[OURS];
		double theirs = 100 * both[THEIRS] / samples[THEIRS];

		g_debug("%6.2f %6.2f %s", ours, theirs, (char *)key->data);
		which = fabs(ours - theirs) > worst ? key->data : which;
		worst = MAX(worst, fabs(ours - theirs));
	}
	printf("  the %d heaviest by %s time differ from --cpu-prof by at most %.2f points, in %s\n",
	       HEAVIEST, measure, worst, which);
}

static const char *with_cpu_profile(void)
{
	return g_strdup_printf("%s --cpu-prof --cpu-prof-dir %s --cpu-prof-name theirs", TEST_NODE,
			       scratch_path(""));
}

static void compare(const char *name, const struct recorded *recorded)
{
	g_autoptr(Profile) profile = read_saved(recorded);
	struct shares shares = { { 0 },
				 g_hash_table_new(NULL, NULL),
				 g_hash_table_new(NULL, NULL) };

	add_ours(&shares, profile);
	add_cpu_profile(&shares, scratch_path("theirs"));
	printf("%s: %" G_GINT64_FORMAT " samples, %.2f%% whole and named\n", name,
	       recorded_stat(recorded, "samples"), 100 * recorded_whole(recorded));
	print_worst("self", shares.self, shares.samples);
	print_worst("total", shares.total, shares.samples);
	g_debug("%.20000s", folded_select(recorded->folded, MARKED "|\\[unknown"));
}

START_TEST(tsc_on_rxjs)
{
	const char *modules = packages();
	struct recorded tsc =
		record("-F 999 -- %s %s/typescript/lib/tsc.js --strict --target es2020 "
		       "--moduleResolution node  --outDir %s %s/rxjs/src/index.ts",
		       with_cpu_profile(), modules, scratch_path("out"), modules);

	compare("tsc", &tsc);
}
END_TEST

START_TEST(express_under_load)
{
	/* --cpu-prof goes by the wall clock, so the client must not take the server's CPU. */
	struct child server =
		child_start("env NODE_PATH=%s taskset -c 0 %s tests/programs/node/express.js",
			    packages(), with_cpu_profile());
	const char *port = child_read_line(&server);
	struct recorder recorder = recorder_start("-F 999 -p %d", server.pid);

	child_step(&server);
	run_ok("taskset -c 1 wrk -t 1 -c 8 -d 12 'http://127.0.0.1:%s/items/1?below=9'", port);

	struct recorded express = recorder_finish(&recorder, SIGINT);

	child_finish(&server, 0);
	compare("Express", &express);
}
END_TEST

/* Each function calls the next, and the last says that it is ready and spins. */
static const char *write_ladder(const char *name, const char *head, const char *rung,
				const char *foot)
{
	g_autoptr(GString) text = g_string_new(head);

	for (int i = 0; i < RUNGS; i++)
		g_string_append_printf(text, "%s rung%d(%s) { return rung%d(last) + 1; }\n", rung,
				       i, g_str_has_suffix(name, "java") ? "boolean last" : "last",
				       i + 1);
	write_file(scratch_path(name), g_string_append(text, foot)->str);
	return scratch_path(name);
}

START_TEST(a_sample_beside_the_jvms)
{
	static const char *const tiers[][2] = {
		{ "interpreted", "-Xint" },
		{ "optimised",
		  "-Xbatch -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Ladder::*'" },
	};
	const char *java = write_ladder(
		"Ladder.java", "class Ladder {\n", "static int",
		"static int rung100(boolean last) { if (last) System.out.println(); while (last); return 0; }\n"
		"public static void main(String[] a) { for (int i = 0;; i++) rung0(i == 30000); } }\n");
	const char *script = write_ladder(
		"ladder.js", "", "function",
		"function rung100(last) { if (last) require('fs').writeSync(1, '\\n'); while (last); return 0; }\n"
		"for (let i = 0;; i++) rung0(i === 30000);\n");
	const char *commands[] = {
		g_strdup_printf("%s %s -cp %s Ladder", TEST_JAVA, tiers[_i][1], scratch_path("")),
		g_strdup_printf("%s %s --no-turbo-inlining %s", TEST_NODE,
				node_flags(_i ? TIER_TURBOFAN : TIER_INTERPRETER), script),
	};
	double cost[2][ROUNDS], depth[2];

	run_ok("%sc %s", TEST_JAVA, java);
	time_bpf_programs();
	for (int turn = 0; turn < 2 * ROUNDS; turn++) {
		struct child ladder = child_start("%s", commands[turn % 2]);

		child_read_line(&ladder);

		struct recorded recorded = record("-d 2 -p %d", ladder.pid);

		child_finish(&ladder, SIGKILL);
		cost[turn % 2][turn / 2] = bpf_us_per_sample(&recorded);
		depth[turn % 2] = (double)recorded_stat(&recorded, "language_frames") /
				  (double)recorded_stat(&recorded, "samples");
	}
	printf("%s: %.0f Java frames, %.0f of JavaScript\n", tiers[_i][0], depth[0], depth[1]);
	print_figure("  BPF time of a sample, Java", cost[0], ROUNDS, "us");
	print_figure("  BPF time of a sample, JavaScript", cost[1], ROUNDS, "us");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, tsc_on_rxjs);
	tcase_add_test(tests, express_under_load);
	tcase_add_loop_test(tests, a_sample_beside_the_jvms, 0, 2);
}
