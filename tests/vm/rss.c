/* -e rss on Linux 6.1, where threads batch their counts of pages. */
#include <unistd.h>

#include "support/events.h"

enum {
	MB = 1 << 20,
	INTERVAL_BYTES = 16 << 10,
};

START_TEST(growth_is_followed)
{
	struct recorded growth = record("-e rss -i %d -- " GROWER " share fork " GROWER_WAYS,
					MAX(INTERVAL_BYTES / getpagesize(), 1));

	assert_grower_ways(&growth, 0.25 * MB);
	assert_near(folded_sum(growth.folded, ";fork_child$"), 16 * MB, 0.02);
	ck_assert_int_le(folded_sum(growth.folded, ";read_and_share"), 0.25 * MB);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, growth_is_followed);
}
