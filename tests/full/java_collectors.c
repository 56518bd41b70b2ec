/* Every collector of every JVM: its barriers, the intrinsics beside them, and javac. */
#include "support/runtime/java.h"

struct collector {
	/* 0 for Debian's. */
	int version;
	const char *flags;
};

#define SMALL "-Xmx256m "
/* It never collects. */
#define EPSILON "-Xmx3g -Xlog:disable -XX:+UseEpsilonGC"

static const struct collector collectors[] = {
	{ 8, SMALL "-XX:+UseSerialGC" },
	{ 8, SMALL "-XX:+UseParallelGC" },
	{ 8, SMALL "-XX:+UseConcMarkSweepGC" },
	{ 8, SMALL "-XX:+UseG1GC" },
	{ 11, SMALL "-XX:+UseSerialGC" },
	{ 11, SMALL "-XX:+UseParallelGC" },
	{ 11, SMALL "-XX:+UseConcMarkSweepGC" },
	{ 11, SMALL "-XX:+UseG1GC" },
	{ 11, SMALL "-XX:+UseZGC" },
	{ 11, EPSILON },
	{ 0, SMALL "-XX:+UseSerialGC" },
	{ 0, SMALL "-XX:+UseParallelGC" },
	{ 0, SMALL "-XX:+UseG1GC" },
	{ 0, SMALL "-XX:+UseShenandoahGC" },
	{ 0, SMALL "-XX:+UseZGC" },
	{ 0, EPSILON },
	{ 21, SMALL "-XX:+UseSerialGC" },
	{ 21, SMALL "-XX:+UseParallelGC" },
	{ 21, SMALL "-XX:+UseG1GC" },
	{ 21, SMALL "-XX:+UseShenandoahGC" },
	{ 21, SMALL "-XX:+UseZGC" },
	{ 21, SMALL "-XX:+UseZGC -XX:+ZGenerational" },
	{ 21, EPSILON },
	{ 25, SMALL "-XX:+UseSerialGC" },
	{ 25, SMALL "-XX:+UseParallelGC" },
	{ 25, SMALL "-XX:+UseG1GC" },
	{ 25, SMALL "-XX:+UseShenandoahGC" },
	{ 25, SMALL "-XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational" },
	{ 25, SMALL "-XX:+UseZGC" },
	{ 25, EPSILON },
};

static const char *install(int version)
{
	const char *cache = g_getenv("WHOLESTACK_CACHE") ?: "/var/cache/wholestack";

	if (!version)
		return TEST_JAVA;
	run_ok("scripts/conda-install.sh %s/java-%d openjdk=%d", cache, version, version);
	return g_strdup_printf("%s/java-%d/%sbin/java", cache, version,
			       version == 8 ? "" : "lib/jvm/");
}

START_TEST(intrinsics_and_barriers_have_their_callers)
{
	assert_java_intrinsics(
		install(collectors[_i].version), collectors[_i].flags,
		"search compare encode arrays digests ciphers checksums math integers barriers");
}
END_TEST

START_TEST(javac_is_whole)
{
	g_auto(GStrv) each = g_strsplit(collectors[_i].flags, " ", 0);
	g_autofree char *joined = g_strjoinv(" -J", each);
	g_autofree char *flags = g_strconcat("-J-XX:+UnlockExperimentalVMOptions -J", joined, NULL);
	struct recorded javac = record_javac_of(install(collectors[_i].version), flags, "-F 499");

	ck_assert_int_ge(folded_sum(javac.folded, ""), 1000);
	assert_whole(&javac, 0.995);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, intrinsics_and_barriers_have_their_callers, 0,
			    G_N_ELEMENTS(collectors));
	tcase_add_loop_test(tests, javac_is_whole, 0, G_N_ELEMENTS(collectors));
}
