/* Each interpreter's heap, under the oldest kernel. */
#include "support/recorded.h"

static const struct {
	const char *command;
	/* Of 700 objects in a global, and of 30 in a running function. */
	const char *global, *local;
} programs[] = {
	{ "ruby --disable-gems -e 'class Cart; end; $kept = Array.new(700) { Cart.new }\n"
	  "def serve = (batch = Array.new(30) { Cart.new }; puts :ready; $stdout.flush; gets)\n"
	  "Thread.new { Thread.current.name = \"worker\"; serve }.join'",
	  ";\\$kept;Array;\\[live Cart\\]$",
	  ";\\[thread worker\\];Object#serve;batch;Array;\\[live Cart\\]$" },
	{ "/usr/bin/python3 -ISc 'class Cart: pass\nkept = [Cart() for _ in range(700)]\n"
	  "def serve(): batch = [Cart() for _ in range(30)]; print(\"ready\", flush=True); open(0).read()\n"
	  "serve()'",
	  ";__main__.kept;list;\\[live (__main__.)?Cart\\]$",
	  ";serve;batch;list;\\[live (__main__.)?Cart\\]$" },
	{ "perl -e 'our @kept = map { bless {}, Cart } 1..700; $| = 1;\n"
	  "sub serve { my @batch = map { bless {}, Cart } 1..30; print \"ready\\n\"; <STDIN> } serve'",
	  ";@main::kept;ARRAY;\\[live Cart\\]$", ";main::serve;@batch;ARRAY;\\[live Cart\\]$" },
};

START_TEST(objects_are_under_their_holders)
{
	struct child child = child_start("%s", programs[_i].command);

	ck_assert_str_eq(child_read_line(&child), "ready");

	struct run heap = run_ok(WHOLESTACK " heap -p %d --value objects", child.pid);
	const char *carts = folded_select(heap.out, "Cart\\]$");

	ck_assert_msg(folded_sum(carts, programs[_i].global) == 700 &&
			      folded_sum(carts, programs[_i].local) == 30 &&
			      folded_sum(carts, "") == 730,
		      "%s%s", heap.err, carts);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, objects_are_under_their_holders, 0, G_N_ELEMENTS(programs));
}
