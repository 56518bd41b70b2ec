/* What a perf map says of an address at a time. */
#include "process/perf_map.h"

#include <fcntl.h>
#include <unistd.h>

#include "support/suite.h"

enum {
	ROOM = 1 << 20
};

struct followed {
	struct perf_map *map;
	int fd;
};

/* A time that is strictly between whatever came before and whatever follows. */
static gint64 tick(void)
{
	gint64 time = g_get_monotonic_time() + 1;

	while (g_get_monotonic_time() <= time)
		;
	return time;
}

static struct followed follow(void)
{
	return (struct followed){ perf_map_new(),
				  open(scratch_path("map"), O_RDWR | O_CREAT | O_APPEND, 0600) };
}

static void append(struct followed file, const char *text)
{
	ck_assert_int_eq(write(file.fd, text, strlen(text)), strlen(text));
	perf_map_update(file.map, file.fd, ROOM);
}

/* A range in which the file does not change. */
static struct time_range quiet_span(struct followed file)
{
	struct time_range range;

	range.since = tick();
	range.until = tick();
	append(file, "");
	return range;
}

static const char *name_now(struct followed file, u64 address)
{
	return perf_map_find(file.map, address, quiet_span(file));
}

START_TEST(lines_are_read_as_jits_write_them)
{
	struct followed file = follow();

	append(file,
	       "1000 10 plain\n0x2000 0x10 with prefixes\r\n  3000\t2000\tLazyCompile:~f a.js:1\n"
	       "\nnonsense\n6000 10\n7000 0 empty\n-8000 10 signed\n9000 ffffffffffff huge\n"
	       "ffffffffffffffff 10 wraps\n");
	ck_assert_pstr_eq(name_now(file, 0x1000), "plain");
	ck_assert_pstr_eq(name_now(file, 0x100f), "plain");
	ck_assert_pstr_eq(name_now(file, 0x2008), "with prefixes");
	ck_assert_pstr_eq(name_now(file, 0x4fff), "LazyCompile:~f a.js:1");
	for (const u64 *at =
		     (const u64[]){ 0xfff, 0x1010, 0x5000, 0x6000, 0x7000, -0x8000, 0x9000, 1, 0 };
	     *at; at++)
		ck_assert_pstr_eq(name_now(file, *at), NULL);
	perf_map_free(file.map);
}
END_TEST

START_TEST(an_address_has_the_name_of_its_time)
{
	struct followed file = follow();

	append(file, "1000 100 old\n");

	struct time_range before = quiet_span(file);

	append(file, "1080 100 new\n1000 10 old\n");

	struct time_range after = quiet_span(file), across = { before.since, after.until };

	ck_assert_pstr_eq(perf_map_find(file.map, 0x1090, before), "old");
	ck_assert_pstr_eq(perf_map_find(file.map, 0x1090, after), "new");
	ck_assert_pstr_eq(perf_map_find(file.map, 0x1090, across), NULL);
	ck_assert_pstr_eq(perf_map_find(file.map, 0x1008, across), "old");
	perf_map_free(file.map);
}
END_TEST

START_TEST(a_writer_that_buffers_is_not_trusted_with_times)
{
	struct followed file = follow();

	append(file, "1000 100 old\n2000 100 who");

	struct time_range before = quiet_span(file);

	append(file, "le\n1000 100 new\n");
	ck_assert_pstr_eq(perf_map_find(file.map, 0x1000, before), NULL);
	ck_assert_pstr_eq(perf_map_find(file.map, 0x2000, before), "whole");
	perf_map_free(file.map);
}
END_TEST

START_TEST(a_rewrite_ends_the_older_entries)
{
	struct followed file = follow();

	append(file, "1000 100 old\n");

	struct time_range before = quiet_span(file);

	ck_assert_int_eq(ftruncate(file.fd, 0), 0);
	append(file, "2000 100 longer than before\n");
	ck_assert_pstr_eq(perf_map_find(file.map, 0x1000, before), "old");
	ck_assert_pstr_eq(name_now(file, 0x1000), NULL);
	ck_assert_pstr_eq(name_now(file, 0x2000), "longer than before");
	perf_map_free(file.map);
}
END_TEST

START_TEST(memory_is_bounded_and_what_was_forgotten_has_no_name)
{
	struct followed file = follow();
	g_autofree char *endless = g_strnfill(ROOM / 8, 'a');

	append(file, "1000 100 old\n");

	struct time_range before = quiet_span(file);

	append(file, "10000000 4000000 large\n1000 100 unread\n");
	ck_assert_uint_le(perf_map_bytes(file.map), ROOM);
	ck_assert_pstr_eq(name_now(file, 0x1000), NULL);
	append(file, endless);
	append(file, " 100 end of an endless line\n1000 100 new\n");
	ck_assert_pstr_eq(name_now(file, 0x1000), "new");
	ck_assert_pstr_eq(perf_map_find(file.map, 0x1000, before), NULL);
	perf_map_free(file.map);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, lines_are_read_as_jits_write_them);
	tcase_add_test(tests, an_address_has_the_name_of_its_time);
	tcase_add_test(tests, a_writer_that_buffers_is_not_trusted_with_times);
	tcase_add_test(tests, a_rewrite_ends_the_older_entries);
	tcase_add_test(tests, memory_is_bounded_and_what_was_forgotten_has_no_name);
}
