/* From a graph of objects to a profile of holders. */
#include "format/read.h"
#include "heap/graph_private.h"
#include "heap/growth.h"
#include "heap/holders.h"
#include "support/recorded.h"
#include "support/spelled_profile.h"

static u32 name_of(struct heap_graph *graph, const char *text)
{
	return *text ? heap_add_name(graph, &(struct heap_name){ text + (*text == '_'),
								 .is_mark = *text == '[',
								 .is_transparent = *text == '_' })
		     : HEAP_NONE;
}

/* NAME=ADDRESS, or with ~ for a frame's hold and ? for the runtime's. The name may be empty. */
static void add_reference(struct heap_graph *graph, char *word, bool is_root)
{
	char *sign = strpbrk(word, "=~?");
	enum heap_hold hold = *sign == '='   ? HOLD_OF_PROGRAM
			      : *sign == '~' ? HOLD_OF_STACK
					     : HOLD_OF_RUNTIME;

	*sign = '\0';
	(is_root ? heap_add_root : heap_refer)(graph,
					       heap_object(graph, strtoull(sign + 1, NULL, 10)),
					       name_of(graph, word), hold);
}

/*
 * The first line has the roots. Each other is "ADDRESS CLASS BYTES REFERENCE...", where #N among
 * the references is its count, and a class that starts with _ is transparent.
 */
static struct heap_graph *spelled_graph(const char *text, enum heap_fate fate)
{
	struct heap_graph *graph = heap_graph_new();
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) words = g_strsplit(*line, " ", 0);
		bool is_root = line == lines;

		if (!is_root)
			heap_describe(graph, heap_object(graph, strtoull(words[0], NULL, 10)),
				      name_of(graph, words[1]), strtoull(words[2], NULL, 10), fate);
		for (char **word = words + (is_root ? 0 : 3); *word; word++)
			if (**word == '#')
				heap_set_count(graph, strtoull(*word + 1, NULL, 10));
			else
				add_reference(graph, *word, is_root);
	}
	return graph;
}

static struct profile *profile_of(struct heap_graph *graph, int64_t resident)
{
	struct profile *profile = heap_profile_new();
	struct heap_origin origin = { { 7, 7, "app", "ruby" }, "ruby", .facts.resident = resident };

	ck_assert(heap_to_profile(graph, &origin, profile, NULL));
	heap_graph_free(graph);
	return profile;
}

static const char *folded_of(struct heap_graph *graph)
{
	g_autoptr(Profile) profile = profile_of(graph, 0);

	return made_text(profile, "folded", (struct view_options){ 0 });
}

static const struct {
	const char *graph, *folded;
	enum heap_fate fate;
} cases[] = {
	/* Names, classes, plumbing and garbage. */
	{ "CACHE=1\n1 Hash 100 =2 =3\n2 Session 10 @cart=4\n3 Session 10\n4 _Cell 1 =5\n5 Array 7\n6 Lost 9 =5",
	  "app;CACHE;Hash;Session;@cart;[live Array] 7\napp;CACHE;Hash;Session;@cart;[live Cell] 1\n"
	  "app;CACHE;Hash;[live Session] 20\napp;CACHE;[live Hash] 100\n" },
	/* A frame or a cache takes nothing from a constant, and has what is its alone. */
	{ "CACHE=1 [main]~4 [vm]?2\n1 Hash 100 =2\n2 Session 10\n3 Local 5\n4 Thread 1 one~2 other~3",
	  "app;CACHE;Hash;[live Session] 10\napp;CACHE;[live Hash] 100\n"
	  "app;[main];Thread;other;[live Local] 5\napp;[main];[live Thread] 1\n" },
	/* What two hold belongs to what holds both. */
	{ "LONGER=1 A=1 B=5\n1 Top 1 x=2 y=3\n2 X 1 =4\n3 Y 1 =4 =6\n4 Both 50\n5 Other 1 =6\n6 Shared 60",
	  "app;A;Top;[live Both] 50\napp;A;Top;x;[live X] 1\napp;A;Top;y;[live Y] 1\napp;A;[live Top] 1\n"
	  "app;B;[live Other] 1\napp;[several holders];B;[live Shared] 60\n" },
	/* A cycle is entered at its source, and a count above its references shows a holder. */
	{ "\n1 Tail 1 #1\n2 Pair 10 #1 =3\n3 Pair 10 #1 =2 =1\n4 Kept 20 #2 =5\n5 Back 30 #1 =4",
	  "app;[holder unknown];Kept;[live Back] 30\napp;[holder unknown];[live Kept] 20\n"
	  "app;[unreachable cycle];Pair;[live Pair] 10\napp;[unreachable cycle];Pair;[live Tail] 1\n"
	  "app;[unreachable cycle];[live Pair] 10\n",
	  FATE_CYCLE },
	{ "\n1 Inner 1\n2 Outer 2 =1",
	  "app;[holder unknown];Outer;[live Inner] 1\napp;[holder unknown];[live Outer] 2\n",
	  FATE_UNKNOWN },
};

START_TEST(each_object_is_under_what_keeps_it_alive)
{
	ck_assert_str_eq(folded_of(spelled_graph(cases[_i].graph, cases[_i].fate)),
			 cases[_i].folded);
}
END_TEST

enum {
	RANDOM_OBJECTS = 40
};

static guint64 reached_without(const struct heap_graph *graph, u32 object, u32 removed,
			       guint64 seen)
{
	if (object == removed || seen >> object & 1)
		return seen;
	seen |= UINT64_C(1) << object;
	FOR_REFERENCES (reference, graph, object)
		seen = reached_without(graph, reference->to, removed, seen);
	return seen;
}

static struct heap_graph *random_graph(guint32 seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct heap_graph *graph = heap_graph_new();
	u32 name = name_of(graph, "Node");

	for (u64 address = 1; address < RANDOM_OBJECTS; address++) {
		heap_describe(graph, heap_object(graph, address), name, 1, FATE_GARBAGE);
		for (int i = g_rand_int_range(random, 1, 3 + (int)seed % 3); i--;)
			heap_refer(graph,
				   heap_object(graph, g_rand_int_range(random, 1, RANDOM_OBJECTS)),
				   HEAP_NONE, HOLD_OF_PROGRAM);
	}
	for (u32 root = 0; root <= seed % 2; root++)
		heap_add_root(graph, heap_object(graph, root + 1), name, HOLD_OF_PROGRAM);
	heap_attach_roots(graph);
	return graph;
}

START_TEST(an_object_dominates_exactly_what_would_go_with_it)
{
	for (guint32 seed = 0; seed < 500; seed++) {
		g_autoptr(HeapGraph) graph = random_graph(seed);
		struct dominators tree = heap_dominators(graph);
		guint64 all = reached_without(graph, 0, RANDOM_OBJECTS, 0),
			kept[RANDOM_OBJECTS] = { 0 };

		ck_assert_int_eq(tree.count, __builtin_popcountll(all));
		for (u32 at = tree.count - 1; at; at--) {
			kept[at] |= UINT64_C(1) << tree.objects[at];
			kept[tree.dominators[at]] |= kept[at];
			ck_assert_uint_eq(kept[at],
					  all & ~reached_without(graph, 0, tree.objects[at], 0));
		}
		g_free(tree.objects);
		g_free(tree.dominators);
	}
}
END_TEST

/* Each node holds the next, and the one before it. Their classes take turns. */
static const char *folded_list(u32 length, u32 classes)
{
	struct heap_graph *graph = heap_graph_new();
	g_autofree u32 *names = g_new(u32, classes);
	u32 next = name_of(graph, "next");

	for (u32 i = 0; i < classes; i++)
		names[i] = heap_add_name(graph, &(struct heap_name){ (char[]){
							(char)('A' + i % 26),
							(char)(i < 26 ? 0 : 'a' + i / 26), 0 } });
	heap_add_root(graph, heap_object(graph, 32), name_of(graph, "LIST"), HOLD_OF_PROGRAM);
	for (u64 i = 1; i <= length; i++) {
		heap_describe(graph, heap_object(graph, 32 * i), names[(i - 1) % classes], 1,
			      FATE_GARBAGE);
		heap_refer(graph, heap_object(graph, i < length ? 32 * (i + 1) : 0), next,
			   HOLD_OF_PROGRAM);
		heap_refer(graph, heap_object(graph, 32 * (i - 1)), HEAP_NONE, HOLD_OF_PROGRAM);
	}
	return folded_of(graph);
}

START_TEST(a_long_list_makes_a_few_short_stacks)
{
	const char *turns = folded_list(100000, 2), *varied = folded_list(1000, 100);

	ck_assert_str_eq(folded_list(1000000, 1), "app;LIST;[live A] 1000000\n");
	ck_assert_int_eq(folded_sum(turns, ""), 100000);
	ck_assert_uint_lt(strlen(turns), 400);
	ck_assert_int_eq(folded_sum(varied, ""), 1000);
	ck_assert_int_eq(folded_sum(varied, ";\\[deeper holders\\];\\[live \\w+\\]$"), 1000 - 48);
}
END_TEST

#define SHOP(sessions)                                                                             \
	"SESSIONS=1 CONFIG=5\n1 Hash 1000 =2 " sessions                                            \
	"\n2 Session 40 @cart=3\n3 String 30000000\n"                                              \
	"5 Hash 10000000 =99\n6 Session 40 @cart=7\n7 String 20000000"

static const char *summary_of(const struct profile *profile)
{
	return squeezed(
		made_text(profile, "summary", (struct view_options){ .source = "a.pb.gz" }));
}

START_TEST(the_summary_names_the_holder_and_sets_the_heap_beside_the_process)
{
	g_autoptr(Profile) profile = profile_of(spelled_graph(SHOP("=6"), FATE_GARBAGE), 200000000);
	const char *summary = summary_of(profile);

	assert_contains(
		summary,
		"heap: 60 MB\n\napp (pid 7)\nObjects: 6, of 60 MB\nProcess: 200 MB of anonymous memory\n"
		"Classes: String 83%, Hash 17%\n\nKEEPS ALIVE HOLDER, AND WHERE MOST OF THAT IS\n"
		"50 MB 83.3% SESSIONS\nHash > Session > @cart > 2 String\n10 MB 16.7% CONFIG\n1 Hash\n\n"
		"One holder, SESSIONS, keeps alive 83% of the heap.\n140 MB of the process's memory is not in live objects.");
	assert_contains(summary, "\n14.3% of the references could not be followed");
	assert_contains(summary, "\nwholestack report a.pb.gz -f tree --focus '^SESSIONS$'\n");

	g_autoptr(GPtrArray) warnings = g_ptr_array_new();

	profile = profile_read(made_file(profile, "heap.pb.gz"), warnings, NULL);
	ck_assert_str_eq(summary_of(profile), summary);
}
END_TEST

START_TEST(the_summary_says_what_a_cycle_means)
{
	g_autoptr(Profile) profile = profile_of(spelled_graph("\n1 Ring 500 #1 =1", FATE_CYCLE), 0);

	assert_contains(
		summary_of(profile),
		"\n500 B 100.0% [unreachable cycle]\n1 Ring\n\n100% is in cycles that nothing leads to.");
}
END_TEST

START_TEST(growth_and_a_diff_lead_with_the_holder)
{
	g_autoptr(Profile) before = profile_of(spelled_graph(SHOP("=2"), FATE_GARBAGE), 100000000);
	g_autoptr(Profile) after = profile_of(spelled_graph(SHOP("=6"), FATE_GARBAGE), 121000000);
	g_autoptr(Profile) growth = heap_growth(before, after);

	ck_assert_str_eq(
		made_text(growth, "folded", (struct view_options){ 0 }),
		"app;SESSIONS;Hash;Session;@cart;[live String] 20000000\napp;SESSIONS;Hash;[live Session] 40\n");
	assert_contains(
		summary_of(growth),
		"Objects: 40 MB before, 60 MB after: 20 MB more\nProcess: 100 MB before, 121 MB after: 21 MB more\n");
	assert_contains(summary_of(growth),
			"\n20 MB 100.0% SESSIONS\nHash > Session > @cart > 1 String\n");

	const struct profile *runs[] = { before, after };
	g_autoptr(Diff) diff = diff_new((struct diff_side[]){ { runs, 1 }, { runs + 1, 1 } },
					&(struct view_options){ 0 }, DIFF_RELATIVE, NULL);
	g_autoptr(GArray) ranking = diff_ranking(diff);
	const struct function_change *first = (const struct function_change *)ranking->data;

	ck_assert_str_eq(view_label(diff->view, first->label)->text, "SESSIONS");
	ck_assert_int_eq(first->total.verdict, GREW);
	ck_assert_double_eq_tol(first->total.growth, 2.0 / 3, 0.001);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, each_object_is_under_what_keeps_it_alive, 0,
			    G_N_ELEMENTS(cases));
	tcase_add_test(tests, an_object_dominates_exactly_what_would_go_with_it);
	tcase_add_test(tests, a_long_list_makes_a_few_short_stacks);
	tcase_add_test(tests, the_summary_names_the_holder_and_sets_the_heap_beside_the_process);
	tcase_add_test(tests, the_summary_says_what_a_cycle_means);
	tcase_add_test(tests, growth_and_a_diff_lead_with_the_holder);
}
