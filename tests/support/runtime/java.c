#include "support/runtime/java.h"

const char *const java_modes[3] = { "", "-Xint", "-XX:TieredStopAtLevel=1" };

int java_version(const char *java)
{
	g_autofree char *command = g_strconcat(java, " -version", NULL);
	g_autofree char *said = NULL;

	/* openjdk version "17.0.15", or "1.8.0_472" */
	const char *number = g_spawn_command_line_sync(command, NULL, &said, NULL, NULL)
				     ? strchr(said, '"')
				     : NULL;

	return number ? (int)strtol(number + (g_str_has_prefix(number, "\"1.") ? 3 : 1), NULL, 10)
		      : 0;
}

bool java_has_symbol_table(const char *java)
{
	return !run("readelf -S $(find $(dirname $(realpath %s))/.. -path '*/server/libjvm.so') | grep -q symtab",
		    java)
			.status;
}

const char *java_command(const char *java, const char *flags)
{
	return g_strdup_printf("%s -XX:CompileCommand=quiet %s -cp %s -Djava.library.path=%s", java,
			       flags, BUILT_PROGRAM("java"), BUILT_PROGRAM("java"));
}

struct recorded record_java(const char *options, const char *command, const char *program)
{
	return record_until_done(options, g_strconcat(command, " ", program, NULL));
}

static const char *without(const char *text, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);

	return g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
}

void assert_java_places(const struct recorded *recorded, const char *root)
{
	const char *here = folded_select(recorded->folded, ";Harness\\.here ");
	const char *whole = folded_select(here, "^[^;]*;[^[]");
	const char *callers = without(without(whole, "_\\[[ji]\\]|Harness\\.here .*"), root);

	ck_assert_int_ge(folded_sum(here, ""), 200);
	assert_share(here, "^[^;]*;[^[]", 0.98);
	assert_lines_within(callers, recorded->run.out, "the JVM gave no such trace");
	assert_lines_within(recorded->run.out, callers, "this trace was never recorded");
}

void assert_virtual_places(const char *java, const char *flags)
{
	/* If it were inlined, time in the recursion around it could be taken for its own. */
	g_autofree char *all =
		g_strconcat(flags, " -XX:CompileCommand=dontinline,Harness::here", NULL);
	struct recorded places = record_java("-F 1999 --frames lang --lines",
					     java_command(java, all), "Virtual 400");

	assert_java_places(&places,
			   "^.*ForkJoinWorkerThread\\.run .*\\.vm\\.Continuation\\.[^;]*;");
}

#define NO_INLINING "'-XX:CompileCommand=dontinline,Stress*::*' "

const char *const stress_modes[4] = {
	"-Xint",
	NO_INLINING "-XX:TieredStopAtLevel=1",
	NO_INLINING "-XX:-TieredCompilation",
	NO_INLINING "'-XX:CompileCommand=exclude,Stress*::*A'",
};

int64_t assert_stress_callers(const char *folded)
{
	const char *whole = folded_select(folded_select(folded, ";Stress[^;]*\\.a"), "^java;[^[]");
	/* Each method is followed by one whose name is a letter longer. */
	const char *broken = "^(?!java;Stress\\.main[^;]*;Stress\\.a(_|;|$))|"
			     ";Stress[^;.]*\\.(a[A-Z]*)(?![A-Z])[^;]*;"
			     "(?=Stress[^;.]*\\.a)(?!Stress[^;.]*\\.\\2[A-Z](?![A-Z]))";

	ck_assert_msg(!folded_sum(whole, broken), "%.3000s", folded_select(whole, broken));
	return folded_sum(whole, "");
}

/*
 * A stack that lost a frame of the work has an intrinsic's stub straight under its callers. A group
 * of stubs also holds the barrier at a compiled method's entry, but main is interpreted.
 */
static void assert_no_frame_is_skipped(const struct recorded *recorded)
{
	const char *all = run_ok(WHOLESTACK " report --frames all %s", recorded->saved).out;
	const char *skipped = folded_select(
		all,
		";Intrinsics\\.(main|slice|step)[^;]*;(Intrinsics\\$\\$Lambda[^;]*;)?[^;.]*"
		"(arraycopy|Compress|[cC]rypt|updateBytes|libm[A-Z]|ultiply)|;Intrinsics\\.main;StubRoutines");

	ck_assert_msg(!*skipped, "%.3000s", skipped);
}

void assert_java_intrinsics(const char *java, const char *flags, const char *kinds)
{
	g_autofree char *all = g_strconcat("-XX:+UnlockExperimentalVMOptions -Xbatch "
					   "'-XX:CompileCommand=dontinline,Intrinsics::*' ",
					   flags, NULL);
	g_autofree char *program = g_strconcat("Intrinsics 0.7 ", kinds, NULL);
	struct recorded work =
		record_java("-F 4999 --frames lang", java_command(java, all), program);
	const char *whole = folded_select(work.folded, "^java;[^[].*;Intrinsics\\.do");
	const char *callers =
		without(whole, "^java;|_\\[[ji]\\]|Intrinsics\\.do(?!.*;Intrinsics\\.).*");

	assert_whole(&work, 0.995);
	ck_assert_int_ge(folded_sum(whole, ""), 1000);
	assert_lines_within(callers, without(work.run.out, " \\([^)]*\\)"),
			    "the JVM gave no such trace");
	assert_no_frame_is_skipped(&work);
}

char *javac_command(const char *java, const char *flags)
{
	const char *sources = scratch_path("sources");

	/* Each JDK's own sources, which its javac is sure to accept. */
	if (java_version(java) == 8) {
		run_ok("unzip -qo $(dirname $(realpath %s))/../src.zip 'java/util/*' -d %s", java,
		       sources);
		return g_strdup_printf(
			"%sc %s -nowarn -proc:none -XDignore.symbol.file -d %s $(find %s -name \"*.java\")",
			java, flags, sources, sources);
	}
	run_ok("unzip -qo $(dirname $(realpath %s))/../lib/src.zip 'java.net.http/*' -d %s", java,
	       sources);
	return g_strdup_printf(
		"%sc %s -nowarn -proc:none -d %s --patch-module java.net.http=%s/java.net.http "
		"$(find %s -name \"*.java\" ! -name module-info.java)",
		java, flags, scratch_path("classes"), sources, sources);
}

struct recorded record_javac_of(const char *java, const char *flags, const char *options)
{
	g_autofree char *command = javac_command(java, flags);

	return record("%s -- %s", options, command);
}

struct recorded record_javac(const char *options)
{
	return record_javac_of(TEST_JAVA, "", options);
}

const char *java_threads(const struct recorded *recorded)
{
	return folded_select(recorded->folded, "^javac;(?!C[12] Compiler|(Par)?GC Thread|G1 |VM )");
}
