/* The agent's spool in front of a real folder and a real server, fed with made profiles. */
#include <sched.h>
#include <sys/mount.h>

#include "agent/folder.h"
#include "agent/series.h"
#include "support/agent/spools.h"
#include "support/made_profile.h"
#include "support/receiver.h"
#include "support/recorded.h"

START_TEST(a_busy_server_gets_the_pause_that_it_asks_for)
{
	struct receiver server = receiver_start(NULL);
	struct spool *spool = otlp_spool((struct server_options){ server.url });

	receiver_command(&server, "answer 429 503 200");
	add_period(spool, 100);
	ck_assert_uint_eq(finish(spool, 100).delivered, 1);

	struct received first = receiver_next(&server), second = receiver_next(&server);

	ck_assert_int_ge(second.milliseconds - first.milliseconds, 2000);
	run_ok("cmp %s %s", first.body, receiver_accepted(&server));
	assert_contains(first.head, "/v1development/profiles\n");
}
END_TEST

START_TEST(a_profile_that_breaks_the_server_holds_up_no_other)
{
	struct receiver server = receiver_start(NULL);
	struct spool *spool = pyroscope_spool((struct server_options){ server.url });

	receiver_command(&server, "answer 500");
	add_period(spool, 100);
	add_period(spool, 110);

	/* Each period has two series. */
	struct received first = receiver_next(&server);

	receiver_next(&server);

	struct received second = receiver_next(&server);

	receiver_command(&server, "answer 200");
	ck_assert_uint_eq(finish(spool, 100).delivered, 4);
	ck_assert_int_ne(run("cmp %s %s", first.body, second.body).status, 0);
}
END_TEST

static const struct {
	const char *answer, *token, *header, *message;
} refusals[] = {
	{ "answer 401", "s3cret\r\n", "Authorization: Bearer s3cret",
	  "HTTP 401 no use for Bearer [token]" },
	{ "answer 400", "me:s3cret", "Authorization: Basic bWU6czNjcmV0",
	  "HTTP 400 no use for Basic [token]" },
	{ "answer 301", "s3cret", "X-Scope-OrgID: shop", "HTTP 301" },
	{ "answer 206", "s3cret", "Content-Encoding: gzip",
	  "1 of its parts were rejected: too old" },
};

START_TEST(a_refusal_is_reported_without_the_token_and_not_retried)
{
	struct receiver server = receiver_start(NULL);
	g_autofree char *url = g_strconcat(server.url, "?key=s3cret", NULL);

	g_setenv("WHOLESTACK_OTLP_TOKEN", refusals[_i].token, true);

	struct spool *spool = otlp_spool((struct server_options){
		url, .headers = (char *[]){ "X-Scope-OrgID: shop", NULL } });

	ck_assert_ptr_null(g_getenv("WHOLESTACK_OTLP_TOKEN"));
	receiver_command(&server, refusals[_i].answer);
	add_period(spool, 100);
	ck_assert_uint_eq(finish(spool, 100).refused, 1);
	receiver_accepted(&server);
	ck_assert_uint_eq(server.requests->len, 1);
	assert_contains(receiver_next(&server).head, refusals[_i].header);
	assert_contains(said->str, refusals[_i].message);
	ck_assert_ptr_null(strstr(said->str, "s3cret"));
}
END_TEST

START_TEST(a_token_file_may_be_renewed_and_a_url_holds_no_password)
{
	struct receiver server = receiver_start(NULL);
	g_autofree char *url =
		g_strconcat("http://me:s3cret@", server.url + strlen("http://"), NULL);
	g_autoptr(GError) error = NULL;

	ck_assert_ptr_null(server_open(&otlp_protocol, &(struct server_options){ url }, &error));
	assert_contains(error->message, "put USER:PASSWORD in --otlp-token-file");
	write_file(scratch_path("token"), "first\n");

	struct spool *spool =
		otlp_spool((struct server_options){ server.url, scratch_path("token") });

	add_period(spool, 100);
	assert_contains(receiver_next(&server).head, "Bearer first\n");
	write_file(scratch_path("token"), "second\n");
	add_period(spool, 110);
	assert_contains(receiver_next(&server).head, "Bearer second\n");
}
END_TEST

START_TEST(tls_is_verified)
{
	const char *certificate = make_certificate("server.pem");
	struct receiver server = receiver_start(certificate);
	struct spool *trusting =
		otlp_spool((struct server_options){ server.url, .ca_file = certificate });
	struct spool *doubting = otlp_spool((struct server_options){ server.url });

	add_period(trusting, 100);
	ck_assert_uint_eq(finish(trusting, 100).delivered, 1);
	add_period(doubting, 100);
	await_failure(doubting);
	ck_assert_uint_eq(finish(doubting, 0).abandoned, 1);
	assert_contains(said->str, "self-signed certificate");
}
END_TEST

START_TEST(a_full_spool_gives_up_the_oldest_and_counts_them)
{
	struct receiver server = receiver_start(NULL);
	struct spool *spool = spool_for(
		server_open(&pyroscope_protocol, &(struct server_options){ server.url }, NULL),
		10000);

	receiver_command(&server, "stop");
	for (int i = 1; i <= 50; i++)
		add_period(spool, i * 10);
	receiver_command(&server, "start");

	struct spool_account account = finish(spool, 100);

	/* The shop has two processes. */
	ck_assert_uint_eq(account.delivered + account.abandoned, 100);
	ck_assert_uint_gt(account.abandoned, 80);
	assert_contains(said->str, "is full, and the oldest profiles are given up: 64 so far");
	assert_contains(run_ok(WHOLESTACK " report -f top --since 1970-01-01T00:08:20Z %s",
			       receiver_accepted(&server))
				.out,
			"exactly 1000000000 nanoseconds");
}
END_TEST

START_TEST(pyroscope_gets_a_large_profile_in_parts_and_any_name_as_text)
{
	struct receiver server = receiver_start(NULL);
	struct spool *spool =
		pyroscope_spool((struct server_options){ server.url, .max_request = ROOMY });
	g_autoptr(Profile) large = made_large_profile(17000);
	g_autoptr(Profile) awkward = made_awkward_profile();
	g_autoptr(Profile) labelled = series_label(awkward, "", NULL);

	spool_add(spool, large);
	spool_add(spool, labelled);
	ck_assert_uint_eq(finish(spool, 100).delivered, 2 + awkward->threads->len);
	ck_assert_int_eq(
		folded_sum(run_ok(WHOLESTACK " report %s", receiver_accepted(&server)).out, ""),
		(large->totals[0] + awkward->totals[0]) * large->period_ns);
}
END_TEST

/* Periods start at 14:00:00, 14:00:10 and so on, up to 14:00:50. */
static void fill_folder(uint64_t max_bytes, gint64 max_age)
{
	struct spool *spool =
		spool_for(folder_open(scratch_path("kept"), max_bytes, max_age, NULL), ROOMY);

	for (int i = 0; i < 6; i++)
		add_period(spool, 1700056800 + 10 * i);
	ck_assert_uint_eq(finish(spool, 100).delivered, 6);
}

START_TEST(a_folder_keeps_to_its_limits_and_to_its_own_files)
{
	const char *folder = scratch_path("kept");

	run_ok("mkdir %s && cd %s && echo mine >wholestack-20200101-000000.pb.gz && "
	       "head -c 9000 /dev/zero >wholestack-20200101T000000.000Z-10000ms.pb.gz",
	       folder, folder);
	fill_folder(10000, 0);
	ck_assert_str_eq(run_ok("ls %s | wc -l", folder).out, "7\n");
	fill_folder(ROOMY, G_TIME_SPAN_DAY);
	ck_assert_str_eq(run_ok("ls %s", folder).out,
			 "wholestack-20200101-000000.pb.gz\n"
			 "wholestack-20231115T140050.000Z-10000ms.pb.gz\n");
}
END_TEST

static const struct {
	const char *options;
	int periods;
	const char *error;
} ranges[] = {
	{ "", 6 },
	{ "--since 2023-11-15T14:00:10Z --until 2023-11-15T14:00:30Z", 2 },
	{ "--since '2023-11-15 15:00:12' --until '2023-11-15 9:00:13 -05:00'", 1 },
	{ "--since 2023-11-15 --until 1h", 6 },
	{ "--since 15m", 0, "no profile is from that time" },
	{ "--since 0:00", 0, "no profile is from that time" },
	{ "--since 1h --until 2h", 0, "is not before" },
	{ "--since 2023-13-01", 0, "--since takes 15m for that long ago" },
	{ "--since 1h /dev/null", 0, "does not say when" },
	{ "--label zone=b", 0, "no sample has those labels" },
};

START_TEST(report_merges_the_periods_of_a_range)
{
	fill_folder(ROOMY, 0);

	struct run result = run("TZ=CET-1 " WHOLESTACK " report %s %s", scratch_path("kept"),
				ranges[_i].options);

	ck_assert_int_eq(folded_sum(result.out, ""), 100 * ranges[_i].periods);
	assert_contains(result.err, ranges[_i].error ?: "");
}
END_TEST

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD "81e09ae0-12ec-4ec5-94b8-51cda7906370"
#define POD_IN_SLICE "81e09ae0_12ec_4ec5_94b8_51cda7906370"
#define STATIC_POD "33d556edd3ae8ef21980288cef77ae8b"

static const struct {
	enum frame_kind kind;
	const char *cgroup, *labels;
} places[] = {
	{ FRAME_LANGUAGE, "/system.slice/puma@2.service/workers",
	  "service_name=puma@2\nruntime=ruby\nsystemd_unit=puma@2.service\n" },
	{ FRAME_NATIVE, "/user.slice/user@1000.service/app.slice/term.scope",
	  "service_name=job/1\nruntime=native\nsystemd_unit=term.scope\n" },
	{ FRAME_NATIVE, "/docker/" ID,
	  "service_name=job/1\nruntime=native\ncontainer_id=" ID "\nc" },
	{ FRAME_NATIVE, "/kubepods.slice/pod1.slice/cri-containerd-" ID ".scope",
	  "container_id=" ID },
	{ FRAME_NATIVE, "/system.slice/containerd.service/pod1.slice:cri-containerd:" ID,
	  "service_name=job/1\nruntime=native\ncontainer_id=" ID },
	{ FRAME_NATIVE, "/machine.slice/libpod-" ID ".scope/container", "container_id=" ID },
	{ FRAME_NATIVE, "/kubepods/burstable/pod" POD "/" ID,
	  "k8s_namespace=shop\nk8s_pod=web-7d9f\n" },
	{ FRAME_NATIVE, "/kubepods.slice/kubepods-pod" POD_IN_SLICE ".slice/crio-" ID ".scope",
	  "k8s_namespace=shop\nk8s_pod=web-7d9f\n" },
	{ FRAME_NATIVE,
	  "/system.slice/containerd.service/kubepods-pod" STATIC_POD ".slice:cri-containerd:" ID,
	  "k8s_namespace=kube-system\nk8s_pod=etcd\n" },
	{ FRAME_NATIVE, "/kubepods/pod00000000-0000-0000-0000-000000000000/" ID,
	  "container_id=" ID "\ncgroup=" },
	{ FRAME_KERNEL, NULL, "service_name=kernel\nruntime=kernel\n" },
};

START_TEST(a_cgroup_gives_the_container_the_unit_the_service_and_the_pod)
{
	g_autoptr(Profile) profile =
		profile_new("cpu", &(struct value_type){ "samples", "count" }, 1);
	g_autoptr(GString) labels = g_string_new(NULL);
	uint32_t frame =
		profile_add_frame(profile, &(struct frame){ places[_i].kind, 0, "f", "ruby" });

	labels_add(labels, LABEL_CGROUP, places[_i].cgroup);
	profile_add_sample(
		profile,
		profile_add_thread(profile, &(struct thread){ 1, 1, "job/1", "", labels->str }),
		profile_add_stack(profile, &frame, 1), &(int64_t){ 1 });

	run_ok("cd %s && mkdir -p lost+found shop_web-7d9f_" POD " kube-system_etcd_" STATIC_POD,
	       scratch_path(""));

	g_autoptr(Profile) plain = series_label(profile, "", scratch_path(""));
	g_autoptr(Profile) named = series_label(profile, "service_name=mine\n", scratch_path(""));
	g_autofree char *service = labels_find(profile_thread(named, 0)->labels, LABEL_SERVICE);

	assert_contains(profile_thread(plain, 0)->labels, places[_i].labels);
	ck_assert_str_eq(profile_thread(plain, 0)->process_name,
			 places[_i].kind == FRAME_KERNEL ? "job" : "job/1");
	ck_assert_str_eq(service, "mine");
}
END_TEST

static const char *const damages[] = {
	": >$file",
	"truncate -s 1 $file",
	"truncate -s -3 $file",
	"head -c 4096 /dev/zero >$file",
	"echo 'a;b 1' >$file",
	"gzip </dev/null >$file",
	"rm $file; mkfifo $file",
};

START_TEST(damaged_periods_are_named_and_the_others_are_read)
{
	const char *folder = scratch_path("kept");

	fill_folder(ROOMY, 0);
	run_ok("for file in %s/*T1400[03]0*; do %s; done", folder, damages[_i]);

	struct run all = run(WHOLESTACK " report %s", folder);
	struct run diff = run(WHOLESTACK " diff %s %s", folder, folder);
	struct run none = run(WHOLESTACK " report %s --until 2023-11-15T14:00:05Z", folder);

	ck_assert_int_eq(all.status, 1);
	ck_assert_int_eq(folded_sum(all.out, ""), 400);
	assert_matches(all.err, "(?s)left out: [^\n]*T140000.*left out: [^\n]*T140030");
	ck_assert_int_eq(diff.status, 1);
	assert_contains(diff.out, "Index.get_[j] 80 80\n");
	ck_assert_int_eq(none.status, 1);
	assert_contains(none.err, "none of the periods could be read");
	run_ok(WHOLESTACK " report %s --since 2023-11-15T14:00:40Z", folder);
}
END_TEST

/* The folder, for this test alone. Each period takes a page and an inode. */
static const char *small_disk(const char *options)
{
	const char *folder = scratch_path("kept");

	ck_assert_int_eq(unshare(CLONE_NEWNS), 0);
	run_ok("mount --make-rprivate / && mkdir %s && mount -t tmpfs -o %s none %s", folder,
	       options, folder);
	return folder;
}

START_TEST(on_a_full_disk_the_newest_periods_are_kept)
{
	const char *folder = small_disk(_i ? "nr_inodes=4" : "size=12k");

	fill_folder(ROOMY, 0);
	ck_assert_str_eq(run_ok("ls -A %s | cut -c 21-26", folder).out, "140030\n140040\n140050\n");
	assert_matches(said->str, "the disk is full, so the oldest.*--max-size");
	ck_assert_int_eq(umount(folder), 0);
}
END_TEST

START_TEST(a_disk_that_deleting_does_not_help_costs_few_periods)
{
	const char *folder = small_disk("size=24k");

	fill_folder(ROOMY, 0);
	/* With a second name, a deleted file frees nothing. */
	run_ok("cd %s && mkdir held && ln *.gz held", folder);

	struct destination *destination = folder_open(folder, ROOMY, 0, NULL);
	g_autoptr(Profile) profile = made_shop_profile("cpu");
	struct parcel *parcel = parcel_new(pack_pprof(profile), profile);

	for (int attempt = 0; attempt < 5; attempt++) {
		struct delivery delivery = destination->deliver(destination, parcel, &(gint){ 0 });

		ck_assert_int_eq(delivery.outcome, UNAVAILABLE);
		assert_contains(delivery.problem, "--max-size");
		g_free(delivery.problem);
	}
	ck_assert_str_eq(run_ok("ls %s/*.gz | wc -l", folder).out, "4\n");
	parcel_free(parcel);
	destination->free(destination);
	ck_assert_int_eq(umount(folder), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_busy_server_gets_the_pause_that_it_asks_for);
	tcase_add_test(tests, a_profile_that_breaks_the_server_holds_up_no_other);
	tcase_add_loop_test(tests, a_refusal_is_reported_without_the_token_and_not_retried, 0,
			    G_N_ELEMENTS(refusals));
	tcase_add_test(tests, a_token_file_may_be_renewed_and_a_url_holds_no_password);
	tcase_add_test(tests, tls_is_verified);
	tcase_add_test(tests, a_full_spool_gives_up_the_oldest_and_counts_them);
	tcase_add_test(tests, pyroscope_gets_a_large_profile_in_parts_and_any_name_as_text);
	tcase_add_test(tests, a_folder_keeps_to_its_limits_and_to_its_own_files);
	tcase_add_loop_test(tests, report_merges_the_periods_of_a_range, 0, G_N_ELEMENTS(ranges));
	tcase_add_loop_test(tests, a_cgroup_gives_the_container_the_unit_the_service_and_the_pod, 0,
			    G_N_ELEMENTS(places));
	tcase_add_loop_test(tests, damaged_periods_are_named_and_the_others_are_read, 0,
			    G_N_ELEMENTS(damages));
	tcase_add_loop_test(tests, on_a_full_disk_the_newest_periods_are_kept, 0, 2);
	tcase_add_test(tests, a_disk_that_deleting_does_not_help_costs_few_periods);
}
