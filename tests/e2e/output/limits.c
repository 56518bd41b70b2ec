/* Small files that unpack to too much are refused, and what the recorder can save is not. */
#include "raw_stack.h"
#include "support/made_profile.h"
#include "support/run.h"

#define REPORT WHOLESTACK " report "
/* For Perl: a field of bytes, and a pprof file with one value, function and location. */
#define PPROF                                                                                          \
	"sub field { my ($n, $size) = (length $_[1], q()); "                                           \
	"$size .= chr($n & 127 | 128), $n >>= 7 while $n > 127; "                                      \
	"chr($_[0] << 3 | 2) . $size . chr($n) . $_[1] } "                                             \
	"$line = field 4, qq(\\x08\\1); print field(1, qq(\\x08\\1)), field(6, q()), field(6, q(f)), " \
	"field(5, qq(\\x08\\1\\x10\\1)), field(4, qq(\\x08\\1$line));"

/* Most never end, so a reader without the limit runs into the test's own. */
static const struct {
	const char *script;
	int megabytes;
	const char *message;
} excesses[] = {
	{ "print qq(\\n) x 1e5 while 1", 2000, "limit of 16777216 lines that hold no stack" },
	{ "print qq(\\r) x 1e5, qq(\\n) while 1", 2000,
	  "limit of 16777216 lines that hold no stack" },
	{ "print q(a;) x 65000, $i++, qq( 1\\n) while 1", 2000,
	  "deeper than 16384 hold more than" },
	{ "print q(a;) x 9000, $i++, qq( 1\\n) while 1", 300, "half the memory" },
	{ "print q(a) x 1e6, $i++, qq( 1\\n) while 1", 300, "half the memory" },
	{ PPROF "print field 2, field(1, qq(\\1) x (65000 - $_)) . qq(\\x10\\1) for 1 .. 300", 2000,
	  "deeper than 16384 hold more than" },
	{ PPROF "print field 2, field(1, qq(\\1) x 9000) . qq(\\x10\\1) while 1", 300,
	  "half the memory" },
	{ PPROF "print field 4, field(4, q()) x 5e6", 300, "half the memory" },
	{ PPROF "print field(4, qq(\\x08\\2) . $line x 16000), qq(\\x12\\4\\x08\\2\\x10\\1) x 1e5",
	  2000, "locations unfold to more than the limit" },
	{ PPROF "print field(6, q(a) x 1e7), qq(\\x68\\2) x 1e6", 2000, "counted at each use" },
	{ PPROF "print field 2, field(3, q()) x 1e6", 2000, "its labels are past the limit" },
};

START_TEST(too_much_is_refused_by_a_limit_that_is_named)
{
	struct run result = run("perl -e '%s' | (ulimit -v %d000; " REPORT ")", excesses[_i].script,
				excesses[_i].megabytes);

	assert_contains(result.err, excesses[_i].message);
	ck_assert_int_eq(result.status, 1);
}
END_TEST

START_TEST(a_view_that_runs_out_of_memory_says_so)
{
	struct run result = run(
		"perl -e '" PPROF "print field(6, q(a) x 1e5), "
		"field(5, qq(\\x08\\1\\x10\\2)), field 2, field(1, qq(\\1) x 9000) . qq(\\x10\\1)' | "
		"(ulimit -v 300000; " REPORT ")");

	assert_contains(result.err, "wholestack: out of memory");
	ck_assert_int_eq(result.status, 1);
}
END_TEST

/* The deepest stacks that are recorded, each native frame with so many inlined ones. */
static struct profile *deepest_profile(unsigned stacks, unsigned inlined)
{
	struct profile *profile = profile_new("cpu", &(struct value_type){ "samples", "count" }, 1);
	uint32_t thread = profile_add_thread(profile, &(struct thread){ 1, 1, "deep" });
	uint32_t call = profile_add_frame(profile, &(struct frame){ FRAME_NATIVE, 0, "f" });
	uint32_t inner =
		profile_add_frame(profile, &(struct frame){ FRAME_NATIVE, FRAME_INLINED, "g" });
	uint32_t native = MAX_NATIVE_FRAMES * (1 + inlined);
	uint32_t depth = native + MAX_LANGUAGE_FRAMES + MAX_KERNEL_FRAMES;
	g_autofree uint32_t *frames = g_new(uint32_t, depth);

	for (uint32_t at = 0; at < depth; at++)
		frames[at] = at < native && at % (1 + inlined) ? inner : call;
	for (unsigned i = 0; i < stacks; i++)
		profile_add_sample(profile, thread, profile_add_stack(profile, frames, depth - i),
				   &(int64_t){ 1 });
	return profile;
}

/* Both hold more frames than the limit on deep stacks. */
START_TEST(the_deepest_recordings_open_whole)
{
	unsigned stacks = _i ? 200 : 1500;
	const char *saved = made_file(deepest_profile(stacks, _i ? 10 : 0), "deep.pb.gz");
	const char *out =
		run_ok("ulimit -v 2000000; " REPORT "%s | " REPORT "--depth 1", saved).out;
	g_autofree char *expected = g_strdup_printf("f %u\n", stacks);

	ck_assert_str_eq(out, expected);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, too_much_is_refused_by_a_limit_that_is_named, 0,
			    G_N_ELEMENTS(excesses));
	tcase_add_test(tests, a_view_that_runs_out_of_memory_says_so);
	tcase_add_loop_test(tests, the_deepest_recordings_open_whole, 0, 2);
}
