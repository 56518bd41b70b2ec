/* What the catalog and the kernel remember of a file, and what they forget. */
#include <sched.h>

#include "event/list.h"
#include "record/recording.h"
#include "stack/host_catalog.h"
#include "stack/host_walk.h"
#include "stack/layout_check.h"
#include "support/runtime/java.h"

enum {
	SAMPLES = 20
};

/* Gives how many of them were finished late. */
static u64 take_more_samples(struct recording *recording)
{
	profile_free(recording_take_profile(recording, false));

	struct recording_stats before = recording_stats(recording);

	while (recording_stats(recording).tally.samples < before.tally.samples + SAMPLES) {
		g_usleep(10000);
		profile_free(recording_take_profile(recording, false));
	}
	return recording_stats(recording).finished_late - before.finished_late;
}

/* The target stays on one CPU and changes no mapping, so its walks would never look again. */
START_TEST(no_remembered_mapping_outlasts_its_files_withdrawal)
{
	struct child shell =
		child_start("taskset -c %d sh -c 'echo; while :; do :; done'", sched_getcpu());
	g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(u32));
	const struct target target = { TARGET_PROCESSES, g_array_append_val(pids, shell.pid) };
	const struct event event = { event_type_find("cpu"), "cpu", 199 };

	child_read_line(&shell);

	g_autoptr(Recording) recording = recording_new(&target, &event, NULL);

	ck_assert_ptr_nonnull(recording);

	struct catalog *catalog = recording_parts(recording).catalog;
	g_autoptr(GPtrArray) files = catalog_files(catalog);

	recording_start(recording);
	ck_assert_uint_eq(take_more_samples(recording), 0);
	for (guint i = 0; i < files->len; i++)
		catalog_withdraw(catalog, files->pdata[i]);
	ck_assert_uint_ge(take_more_samples(recording), SAMPLES / 2);
	recording_stop(recording);
	child_finish(&shell, SIGKILL);
}
END_TEST

static int lessons;

static enum check_result refuse_to_learn(G_GNUC_UNUSED struct runtime_image *image,
					 G_GNUC_UNUSED const struct loaded_file *loaded,
					 GError **error)
{
	lessons++;
	(void)failed(error, "this version cannot be read");
	return CHECK_FAILED;
}

static u64 identify_and_count(void *count, int fd)
{
	++*(int *)count;
	return host_catalog_hooks.identify(NULL, fd);
}

/* Each look at a process identifies its files. */
START_TEST(an_unsupported_jvm_is_checked_once)
{
	struct child jvm = child_start("%s Split 1", java_command(TEST_JAVA, ""));
	int identified = 0;
	g_autoptr(Catalog) catalog = catalog_new(&(struct catalog_hooks){
		&identified, identify_and_count, host_catalog_hooks.publish_runtime,
		host_catalog_hooks.publish_table, host_catalog_hooks.publish_info });
	g_autoptr(LayoutChecker) checker = layout_checker_new(catalog);
	struct runtime_place places[MAX_RUNTIMES];

	child_read_line(&jvm);

	g_autoptr(Process) process = process_open(jvm.pid, NULL);

	catalog_scan(catalog, process);
	host_walk_find_runtimes(catalog, process, places);

	struct code_file *file = catalog_find(catalog, places[0].file);
	struct runtime unsupported = *file->runtime;

	unsupported.learn = refuse_to_learn;
	file->runtime = &unsupported;
	layout_checker_try(checker, places[0], jvm.pid, jvm.pid);
	identified = 0;
	for (int i = 0; i < SAMPLES; i++)
		layout_checker_try(checker, places[0], jvm.pid, jvm.pid);
	child_finish(&jvm, SIGKILL);

	g_autofree char *problem = catalog_problem(catalog, file);

	ck_assert_pstr_eq(problem, "this version cannot be read");
	ck_assert_int_eq(lessons, 1);
	ck_assert_int_eq(identified, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, no_remembered_mapping_outlasts_its_files_withdrawal);
	tcase_add_test(tests, an_unsupported_jvm_is_checked_once);
}
