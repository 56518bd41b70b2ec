/* Ruby's real workloads: how many stacks are whole, and how the shares compare with stackprof's. */
#include <math.h>

#include "support/bench.h"
#include "support/runtime/ruby.h"

START_TEST(rdoc_beside_stackprof)
{
	struct recorded rdoc =
		record("-F 349 --frames lang -- ruby " RUBY_PROGRAM("rdoc_stackprof"));
	const char *outside_gc = folded_select(rdoc.folded, "^(?!.*\\[gc\\]).*;StackProf.run;");
	g_auto(GStrv) rows = g_strsplit(rdoc.run.out, "\n", 0);

	print_quality("rdoc", &rdoc);
	printf("Outside GC: %" G_GINT64_FORMAT " samples, and stackprof %s\n",
	       folded_sum(outside_gc, ""), rows[0]);
	puts("stackprof wholestack difference  method");
	for (char **row = rows + 1; **row; row++) {
		char *name;
		double theirs = g_ascii_strtod(*row, &name);
		g_autofree char *escaped = g_regex_escape_string(g_strchug(name), -1);
		/* stackprof names a block after its method. */
		g_autofree char *pattern = g_strdup_printf("(;| in )%s(;|$)", escaped);
		double ours = 100 * folded_share(outside_gc, pattern);

		printf("%8.1f%% %9.1f%% %10.1f  %s\n", theirs, ours, fabs(ours - theirs), name);
	}
}
END_TEST

START_TEST(redmine_under_puma)
{
	struct child puma = redmine_start();
	struct child load = redmine_load();
	struct recorded serving = record("-F 499 -d 20 -p %d", puma.pid);
	const char *requests =
		folded_select(serving.folded, "Puma::Request#handle_request|^[^;]*;\\[");

	child_finish(&load, SIGKILL);
	child_finish(&puma, SIGKILL);
	print_quality("Redmine", &serving);
	printf("Of %" G_GINT64_FORMAT " samples in requests, %.2f%% whole\n",
	       folded_sum(requests, ""),
	       100 - 100 * folded_share(requests, "\\[(unwind failed|truncated|unnamed)"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, rdoc_beside_stackprof);
	tcase_add_test(tests, redmine_under_puma);
}
