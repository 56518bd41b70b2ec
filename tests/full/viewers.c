/* The saved form in Go's pprof, and the speedscope format in speedscope. */
#include "support/browser.h"
#include "support/made_profile.h"
#include "support/recorded.h"

#define PPROF "scripts/toolchain.sh go tool pprof -nodefraction=0 "
#define SPEEDSCOPE "speedscope@1.25.0"

START_TEST(pprof_shows_the_totals_and_the_labels)
{
	const char *cpu = made_file(made_shop_profile("cpu"), "cpu.pb.gz");
	const char *alloc = made_file(made_shop_profile("alloc"), "alloc.pb.gz");
	const char *top = run_ok(PPROF "-top %s", cpu).out;

	assert_contains(top, "100% of 100 total");
	assert_matches(top, "^ +10 10.00% .* 80 80.00%  Cart#total$");
	assert_matches(run_ok(PPROF "-top -tagfocus thread=worker %s", cpu).out,
		       "accounting for 35, ");
	assert_matches(run_ok(PPROF "-list Cart#tax %s", cpu).out, "35 +35 .*count.zero");
	assert_matches(run_ok(PPROF "-top -sample_index live_bytes -unit B %s", alloc).out,
		       "of 40000B total");
}
END_TEST

/* pprof merges what it is given, and takes mappings with one build id for one. */
START_TEST(pprof_keeps_each_library_and_language_apart)
{
	const char *path = made_file(made_shop_profile("cpu"), "cpu.pb.gz");
	const char *command = PPROF "-raw %s %s | sed '1,/^Mappings/d' | cut -d' ' -f3- | sort";
	const char *alone = run_ok(command, path, "").out;

	assert_matches(alone, "(?s)^jvm wholestack:language.*^ruby wholestack:language");
	ck_assert_str_eq(run_ok(command, path, path).out, alone);
}
END_TEST

START_TEST(pprof_reads_awkward_names_and_a_real_recording)
{
	struct recorded real = record("-- " BUILT_PROGRAM("four_parts") " 0.5 100");
	g_autofree char *total = g_strdup_printf("100%% of %ld total", folded_sum(real.folded, ""));
	g_autofree char *awkward =
		g_strdup_printf("100%% of %u total", g_strv_length((char **)awkward_names));

	assert_contains(run_ok(PPROF "-top %s", real.saved).out, total);
	assert_contains(run_ok(PPROF "-top %s", made_file(made_awkward_profile(), "a.pb.gz")).out,
			awkward);
}
END_TEST

/* Hands the file over as speedscope's own command does, and gives the text of its table. */
static const char *speedscope_table(const char *path, const char *awaited)
{
	g_autofree char *script = g_strdup_printf("%s.js", path);
	g_autofree char *url = g_strdup_printf("file://%s?%s#localProfilePath=%s",
					       scratch_path("package/dist/release/index.html"),
					       strrchr(path, '/') + 1, script);
	const char *wait = "new Promise(done => setInterval(() => (%s) && "
			   "done(document.body.innerText), 50))";
	g_autofree char *shown = g_strdup_printf("document.body.innerText.includes('%s')", awaited);

	run_ok("printf 'speedscope.loadFileFromBase64(\"%s\", \"%%s\")' $(base64 -w0 %s) >%s",
	       strrchr(path, '/') + 1, path, script);
	browser_open(url);
	browser_eval(wait, "document.body.innerText.includes('Sandwich')");
	browser_press("3");
	return browser_eval(wait, shown);
}

START_TEST(speedscope_shows_the_totals)
{
	run_ok("scripts/toolchain.sh npm pack --silent --pack-destination %s " SPEEDSCOPE
	       " && tar -xzf %s*.tgz -C %s",
	       scratch_path(""), scratch_path("speedscope"), scratch_path(""));

	const char *shop = speedscope_table(
		made_file(made_shop_profile("cpu"), "shop.speedscope.json"), "Cart");
	const char *awkward =
		speedscope_table(made_file(made_awkward_profile(), "a.speedscope.json"), "script");

	assert_matches(shop, "80 \\(80%\\)\\s+10 \\(10%\\)\\s+Cart#total");
	assert_matches(shop, "35 \\(35%\\)\\s+35 \\(35%\\)\\s+Cart#tax");
	assert_contains(awkward, "</script><!--<script>");
	browser_close();
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, pprof_shows_the_totals_and_the_labels);
	tcase_add_test(tests, pprof_keeps_each_library_and_language_apart);
	tcase_add_test(tests, pprof_reads_awkward_names_and_a_real_recording);
	tcase_add_test(tests, speedscope_shows_the_totals);
}
