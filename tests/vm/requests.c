/* The programs that follow requests, on the oldest kernel. */
#include <poll.h>

#include "support/requests/link.h"

START_TEST(requests_and_their_waits_are_seen)
{
	struct recorder recorder = record_self("-e wall");

	for (int i = 0; i < 2; i++) {
		struct link link = link_open(i ? scratch_path("socket") : NULL, 7);

		ask(&link, "GET /items/7?key=1 HTTP/1.1\r\n\r\n");
		poll(&(struct pollfd){ link.server, POLLIN }, 1, 100);
		answer(&link, OK);
		link_close(&link);
	}

	struct recorded wall = recorder_finish(&recorder, SIGINT);
	g_autoptr(Profile) profile = read_saved(&wall);

	ck_assert_str_eq(listed_requests(profile), "GET /items/:id 200\nGET /items/:id 200\n");
	ck_assert_int_gt(folded_sum(wall.folded, ";\\[GET /items/:id\\];.*;\\[client\\];\\[io\\]$"),
			 150000);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, requests_and_their_waits_are_seen);
}
