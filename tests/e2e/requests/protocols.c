/* --requests on a server whose every read and write the test decides. */
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/events.h"
#include "support/requests/link.h"

static const size_t pieces[] = { 1, 3, 7, 100, SIZE_MAX };

struct outcome {
	struct recorded recorded;
	struct profile *profile;
	const char *requests;
	const uint64_t *unfollowed;
};

static struct outcome finish(struct recorder *recorder)
{
	struct recorded recorded = recorder_finish(recorder, SIGINT);
	struct profile *profile = read_saved(&recorded);

	return (struct outcome){ recorded, profile, listed_requests(profile),
				 profile->requests->unfollowed };
}

/* Plays the script for each size of piece, on both kinds of socket. Each time must give the same.
 */
static struct outcome assert_every_way(void (*script)(const struct link *), const char *expected)
{
	struct recorder recorder = record_self("");
	g_autoptr(GString) all = g_string_new(NULL);

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(pieces); i++) {
		struct link link = link_open(i % 2 ? scratch_path("socket") : NULL, pieces[i / 2]);

		script(&link);
		link_close(&link);
		g_string_append(all, expected);
	}

	struct outcome outcome = finish(&recorder);

	ck_assert_str_eq(outcome.requests, all->str);
	return outcome;
}

#define DECOY "GET /decoy HTTP/1.1\r\n\r\n"

static void frame_every_way(const struct link *link)
{
	ask(link, "POST /length?token=1 HTTP/1.1\r\ncontent-LENGTH:  23\r\n\r\n" DECOY);
	answer(link, "HTTP/1.1 201 Created\r\nContent-Length: 40\r\n\r\n" OK);
	ask(link, "\r\nPUT /chunks HTTP/1.1\r\nTransfer-Encoding: gzip, chunked\r\n\r\n"
		  "17;x=1\r\n" DECOY "\r\n0\r\nTrailer: 1\r\n\r\n");
	answer(link,
	       "HTTP/1.1 503 No\r\nTransfer-Encoding: chunked\r\n\r\n28\r\n" OK "\r\n0\r\n\r\n");
	ask(link, "HEAD /head HTTP/1.1\n\n");
	answer(link, "HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n");
	ask(link, "GET http://user:password@host/cached#part HTTP/1.1\r\n\r\n");
	answer(link, "HTTP/1.1 304 Not Modified\r\nContent-Length: 500\r\n\r\n");
	ask(link, "POST /expects HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 23\r\n\r\n");
	answer(link, "HTTP/1.1 100 Continue\r\n\r\n");
	ask(link, DECOY);
	answer(link, "HTTP/1.1 204 No Content\r\n\r\n");
	ask(link, "GET /until/close HTTP/1.0\r\n\r\n");
	answer(link, "HTTP/1.0 200 OK\r\n\r\n" OK);
}

START_TEST(messages_end_where_http_says_however_they_are_split)
{
	struct outcome outcome = assert_every_way(
		frame_every_way,
		"POST /length 201\nPUT /chunks 503\nHEAD /head 200\nGET /cached 304\n"
		"POST /expects 204\nGET /until/close 200\n");

	ck_assert_ptr_null(spell_unfollowed(outcome.unfollowed));
}
END_TEST

static void pipeline(const struct link *link)
{
	ask(link, "GET /a HTTP/1.1\r\n\r\nHEAD /b HTTP/1.1\r\n\r\nGET /c HTTP/1.1\r\n\r\n");
	answer(link,
	       "HTTP/1.1 404 \r\nContent-Length: 0\r\n\r\nHTTP/1.1 202 \r\nContent-Length: 9\r\n\r\n" OK);
}

START_TEST(pipelined_requests_get_their_own_answers)
{
	struct recorder recorder = record_self("");
	struct link link = link_open(NULL, _i ? 5 : SIZE_MAX);

	pipeline(&link);

	struct outcome outcome = finish(&recorder);

	ck_assert_int_eq(request_entries(outcome.profile), 3);
	assert_lines_within("GET /a 404\nHEAD /b 202\nGET /c 200\n", outcome.requests,
			    "not listed");
}
END_TEST

static void upgrade(const struct link *link)
{
	ask(link, "GET /chat HTTP/1.1\r\nUpgrade: websocket\r\n\r\n");
	answer(link, "HTTP/1.1 101 Switching Protocols\r\n\r\n");
	get(link, "/decoy");
}

START_TEST(nothing_is_read_after_an_upgrade)
{
	ck_assert_int_eq(
		assert_every_way(upgrade, "GET /chat 101\n").unfollowed[UNFOLLOWED_UPGRADED],
		2 * G_N_ELEMENTS(pieces));
}
END_TEST

static void drop(const struct link *link)
{
	get(link, "/first");
	ask(link, "GET /half HTTP/1.1\r\n\r\n");
	answer(link, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok");
	ask(link, "GET /never HTTP/1.1\r\n\r\nGET /cut");
}

START_TEST(a_dropped_connection_fails_its_requests)
{
	struct outcome outcome = assert_every_way(
		drop, "GET /first 200\nGET /half 200 dropped\nGET /never 0 dropped\n");

	assert_matches(folded_view(&outcome.recorded, "-f requests"),
		       "^30 requests in .*, 20 failed");
}
END_TEST

START_TEST(a_worker_that_dies_fails_its_request)
{
	struct recorder recorder = record_self("");

	if (!fork()) {
		struct link link = link_open(NULL, SIZE_MAX);

		ask(&link, "GET /fatal HTTP/1.1\r\n\r\n");
		_exit(0);
	}
	ck_assert_int_gt(wait(NULL), 0);
	ck_assert_str_eq(finish(&recorder).requests, "GET /fatal 0 dropped\n");
}
END_TEST

START_TEST(other_protocols_are_counted_and_give_no_request)
{
	static const struct {
		const char *question, *answer;
	} others[] = {
		{ "\x16\x03\x01\x02hello", "\x16\x03\x03hello" },
		{ "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "\x12\x04" },
		{ "*2\r\n$3\r\nGET\r\n$1\r\nk\r\n", "$-1\r\n" },
		{ "GET key\r\n", "END\r\n" },
		{ "\x01\xff\xfe binary", OK },
		/* It looks like a request, until it is answered. */
		{ DECOY, "+OK\r\n" },
	};
	struct recorder recorder = record_self("");

	for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
		struct link link = link_open(NULL, SIZE_MAX);

		for (int turn = 0; turn < 3; turn++) {
			ask(&link, others[i].question);
			answer(&link, others[i].answer);
		}
		link_close(&link);
	}

	struct outcome outcome = finish(&recorder);

	ck_assert_str_eq(outcome.requests, "");
	assert_contains(
		folded_view(&outcome.recorded, "-f requests"),
		"1 connection in TLS; 1 connection in HTTP/2; 3 connections in another protocol");
	ck_assert_int_eq(outcome.unfollowed[UNFOLLOWED_LOST], 3);
	assert_matches(outcome.recorded.run.err, "no request was seen.*--request-function");
}
END_TEST

START_TEST(a_connection_is_picked_up_in_the_middle_and_left_unfinished)
{
	struct link link = link_open(NULL, SIZE_MAX);

	ask(&link, "POST /early HTTP/1.1\r\nContent-Length: 4\r\n\r\n");

	struct recorder recorder = record_self("");

	ask(&link, "body");
	answer(&link, OK);
	get(&link, "/seen");
	ask(&link, "GET /hangs HTTP/1.1\r\n\r\n");

	struct outcome outcome = finish(&recorder);

	ck_assert_str_eq(outcome.requests, "GET /seen 200\nGET /hangs 0 unfinished\n");
	ck_assert_int_eq(outcome.unfollowed[UNFOLLOWED_UNASKED], 1);
}
END_TEST

START_TEST(every_system_call_that_moves_bytes_is_followed)
{
	static const char request[] = "GET /file HTTP/1.1\r\n\r\n";
	char room[100], head[] = "HTTP/1.1 200 OK\r\n", length[] = "Content-Length: 5\r\n\r\n";
	struct iovec in[] = { { room, 5 }, { room, 0 }, { room + 5, 95 } };
	struct iovec out[] = { { head, strlen(head) }, { length, strlen(length) } };
	struct recorder recorder = record_self("");
	struct link link = link_open(NULL, SIZE_MAX);
	int file = open("LICENSE", O_RDONLY), copy = dup(link.server);

	for (int turn = 0; turn < 2; turn++) {
		send(link.client, request, strlen(request), 0);
		recv(link.server, room, sizeof(room), MSG_PEEK);
		ck_assert_int_gt(
			turn ? readv(link.server, in, 3)
			     : recvmsg(link.server, &(struct msghdr){ .msg_iov = in, 3 }, 0),
			0);
		ck_assert_int_gt(
			turn ? writev(copy, out, 2)
			     : sendmsg(link.server, &(struct msghdr){ .msg_iov = out, 2 }, 0),
			0);
		ck_assert_int_eq(sendfile(link.server, file, NULL, 5), 5);
	}
	ck_assert_str_eq(finish(&recorder).requests, "GET /file 200\nGET /file 200\n");
}
END_TEST

START_TEST(a_corked_answer_ends_when_it_is_let_go)
{
	struct recorder recorder = record_self("");
	struct link link = link_open(NULL, SIZE_MAX);

	ask(&link, "GET /corked HTTP/1.1\r\n\r\n");
	setsockopt(link.server, IPPROTO_TCP, TCP_CORK, &(int){ true }, sizeof(int));
	send(link.server, OK, strlen(OK), 0);
	g_usleep(G_USEC_PER_SEC / 20);
	setsockopt(link.server, IPPROTO_TCP, TCP_CORK, &(int){ false }, sizeof(int));

	struct outcome outcome = finish(&recorder);

	ck_assert_str_eq(outcome.requests, "GET /corked 200\n");
	ck_assert_int_ge(profile_request(outcome.profile, 0)->duration_ns, 50000000);
}
END_TEST

/* Records of FastCGI, cut every few bytes of content, and padded. */
static void add_records(GString *stream, char type, const char *content, size_t size, size_t most)
{
	do {
		size_t step = MIN(size, most);
		const char header[] = { 1, type, 0, 1, (char)(step >> 8), (char)step, 3, 0 };

		g_string_append_len(stream, header, sizeof(header));
		g_string_append_len(stream, content, (gssize)step);
		g_string_append(stream, "pad");
		content += step;
		size -= step;
	} while (size);
}

static void fastcgi_exchange(const struct link *link, const char *uri, const char *reply,
			     size_t most)
{
	g_autoptr(GString) in = g_string_new(NULL), out = g_string_new(NULL);
	g_autoptr(GString) parameters = g_string_new_len("\x0b\x80\0\x01\0HTTP_COOKIE", 16);

	g_string_append_printf(parameters,
			       "%256s\x0b\x0aSCRIPT_NAME/index.php\x0e\x04REQUEST_METHODPOST", "");
	if (uri)
		g_string_append_printf(parameters, "\x0b%cREQUEST_URI%s", (int)strlen(uri), uri);
	add_records(in, 1, "\0\1\1\0\0\0\0", 8, 8);
	add_records(in, 4, parameters->str, parameters->len, most);
	add_records(in, 4, "", 0, most);
	add_records(in, 5, DECOY, strlen(DECOY), most);
	add_records(in, 5, "", 0, most);
	ask_bytes(link, in->str, in->len);
	add_records(out, 7, "Status: 999\n", 12, most);
	add_records(out, 6, reply, strlen(reply), most);
	add_records(out, 3, "\0\0\0\0\0\0\0", 8, 8);
	answer_bytes(link, out->str, out->len);
}

static void speak_fastcgi(const struct link *link)
{
	fastcgi_exchange(link, "/cart/77?key=secret", "Content-Type: a\r\n\r\nStatus: 500\r\n",
			 1000);
	fastcgi_exchange(link, "/gone", "X: 1\r\nStatus: 410 Gone 4\r\n\r\nbody", 5);
	fastcgi_exchange(link, NULL, "\n", 1);
}

START_TEST(fastcgi_is_followed_across_its_records)
{
	assert_every_way(speak_fastcgi,
			 "POST /cart/:id 200\nPOST /gone 410\nPOST /index.php 200\n");
}
END_TEST

static void spin(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
		;
}

START_TEST(no_output_holds_a_query_or_an_id_and_a_path_stays_text)
{
	static const char *const formats[] = { "folded", "requests", "summary", "top",
					       "tree",   "html",     "trace",   "speedscope" };
	struct recorder recorder = record_self("-e wall --timeline");
	struct link link = link_open(NULL, SIZE_MAX);
	g_autofree char *endless = g_strdup_printf("/long/%0245d/hunter-a-secret-cut-in-two", 0);

	ask(&link,
	    "GET /a;b/</script>/\x1b[2J/\xff/hunter@example.org/hunter123/918273?hunter HTTP/1.1\r\n"
	    "Cookie: hunter\r\n\r\n");
	spin();
	answer(&link, OK);
	get(&link, endless);

	struct outcome outcome = finish(&recorder);

	ck_assert_str_eq(
		outcome.requests,
		"GET /a;b/</script>/\\x1b[2J/\xef\xbf\xbd/:id/:id/:id 200\nGET /long/:id/… 200\n");
	ck_assert_str_eq(run("zcat %s | grep -ac 'hunt\\|918273'", outcome.recorded.saved).out,
			 "0\n");
	assert_matches(outcome.recorded.folded, "^[^;]*;\\[GET /a[^;]b/[^;]*:id\\];");
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		g_autofree char *options =
			g_strconcat("--requests --limit 999 -f ", formats[i], NULL);
		const char *text = folded_view(&outcome.recorded, options);

		ck_assert_msg(strstr(text, "[2J") && g_utf8_validate(text, -1, NULL) &&
				      !strstr(text, "hunt") && !strchr(text, '\x1b'),
			      "%s: %.2000s", formats[i], text);
		ck_assert(!g_str_equal(formats[i], "html") || !strstr(text, "b/</script>"));
	}
}
END_TEST

/* A word of letters alone, so that no rule takes it for an id. */
static char *nth_word(unsigned n)
{
	char *word = g_strdup_printf("%u", n);

	for (char *at = word; *at; at++)
		*at += 'a' - '0';
	return word;
}

START_TEST(a_flood_of_paths_is_counted_in_bounded_room)
{
	enum {
		PATHS = 100000
	};
	struct recorder recorder = record_self("");
	struct link link = link_open(scratch_path("socket"), SIZE_MAX);

	for (unsigned i = 0; i < PATHS; i++) {
		g_autofree char *word = nth_word(i), *path = g_strconcat("/wiki/", word, NULL);

		get(&link, path);
		if (i % 1000 == 0)
			g_usleep(5000);
	}
	get(&link, "/after/the/flood");

	struct outcome outcome = finish(&recorder);
	const char *table = folded_view(&outcome.recorded, "-f requests --limit 100");

	assert_matches(table, "^100001 requests in ");
	assert_matches(table, "^ +99936 .* GET /wiki/\\*$");
	assert_matches(table, "^ +1 .* GET /after/the/flood$");
	ck_assert_int_lt(outcome.profile->threads->len, 1000);
}
END_TEST

START_TEST(a_wait_for_io_says_what_it_was_for)
{
	struct recorder recorder = record_self("-e wall");
	struct link web = link_open(NULL, SIZE_MAX), database = link_open(NULL, SIZE_MAX);
	struct link cache = link_open(scratch_path("cache"), SIZE_MAX);
	struct sockaddr_in address = { 0 };
	int fds[] = { database.client, cache.client, web.server };

	ask(&web, "GET /report HTTP/1.1\r\n\r\n");
	for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
		g_poll(&(GPollFD){ fds[i], G_IO_IN }, 1, 50);
	answer(&web, OK);
	g_poll(&(GPollFD){ web.server, G_IO_IN }, 1, 50);
	getsockname(database.server, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) });

	const char *folded = finish(&recorder).recorded.folded;
	g_autofree char *port = g_strdup_printf("\\[GET /report\\];.*;\\[port %d\\];\\[io\\]$",
						ntohs(address.sin_port));

	ck_assert_int_gt(folded_sum(folded, port), 40000);
	ck_assert_int_gt(
		folded_sum(folded, "\\[GET /report\\];.*;\\[socket /.*/cache\\];\\[io\\]$"), 40000);
	ck_assert_int_gt(folded_sum(folded, "\\[GET /report\\];.*;\\[client\\];\\[io\\]$"), 40000);
	ck_assert_int_gt(folded_sum(folded, "\\[idle\\];.*;\\[client\\];\\[io\\]$"), 40000);
}
END_TEST

START_TEST(a_wait_for_a_file_names_it)
{
	struct child holder =
		child_start("flock %s sh -c 'echo; read x; sleep 0.1'", scratch_path("orders.db"));
	struct recorder recorder = record_self("-e wall");
	struct link web = link_open(NULL, SIZE_MAX);
	int file;

	child_read_line(&holder);
	file = open(scratch_path("orders.db"), O_RDONLY);
	ask(&web, "GET /orders HTTP/1.1\r\n\r\n");
	fputs("\n", holder.in);
	fflush(holder.in);
	flock(file, LOCK_EX);
	answer(&web, OK);
	assert_matches(finish(&recorder).recorded.folded,
		       "\\[GET /orders\\];.*;\\[file [^;]*/orders.db\\];\\[io\\] ");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, messages_end_where_http_says_however_they_are_split);
	tcase_add_loop_test(tests, pipelined_requests_get_their_own_answers, 0, 2);
	tcase_add_test(tests, nothing_is_read_after_an_upgrade);
	tcase_add_test(tests, a_dropped_connection_fails_its_requests);
	tcase_add_test(tests, a_worker_that_dies_fails_its_request);
	tcase_add_test(tests, other_protocols_are_counted_and_give_no_request);
	tcase_add_test(tests, a_connection_is_picked_up_in_the_middle_and_left_unfinished);
	tcase_add_test(tests, every_system_call_that_moves_bytes_is_followed);
	tcase_add_test(tests, a_corked_answer_ends_when_it_is_let_go);
	tcase_add_test(tests, fastcgi_is_followed_across_its_records);
	tcase_add_test(tests, no_output_holds_a_query_or_an_id_and_a_path_stays_text);
	tcase_add_test(tests, a_flood_of_paths_is_counted_in_bounded_room);
	tcase_add_test(tests, a_wait_for_io_says_what_it_was_for);
	tcase_add_test(tests, a_wait_for_a_file_names_it);
}
