/* A JVM whose description of itself is damaged, beside a sound one with the same libjvm. */
#include "support/runtime/java.h"

/* An entry of vmStructs is six words: type, field, the field's type, is static, offset, address. */
static const char *const damages[] = {
	/* Methods would be named by their signatures. */
	"set var ((long *)$entry)[4] += 2",
	"set var $entry[1] = $entry[0]",
};

static struct child start_jvm(void)
{
	struct child jvm = child_start("%s Split 1", java_command(TEST_JAVA, ""));

	child_read_line(&jvm);
	return jvm;
}

static void damage(int pid, const char *how)
{
	g_autofree char *script = g_strdup_printf(
		"set language c\nset $entry = *(char ***)&gHotSpotVMStructs\n"
		"while !$_streq($entry[1], \"_name_index\") || !$_streq($entry[0], \"ConstMethod\")\n"
		"set $entry += 6\nend\n%s\n",
		how);

	write_file(scratch_path("damage.gdb"), script);
	run_ok("gdb -nx -batch -readnever -iex 'set debuginfod enabled off' -p %d -x %s", pid,
	       scratch_path("damage.gdb"));
}

/* Processes are looked at in the order of their pids. */
START_TEST(a_damaged_jvm_spoils_no_other)
{
	struct child first = start_jvm(), second = start_jvm();
	struct child *damaged = _i % 2 ? &second : &first, *sound = _i % 2 ? &first : &second;

	damage(damaged->pid, damages[_i / 2]);

	struct recorder recorder = recorder_start("-F 499 -p %d,%d", first.pid, second.pid);

	fputs("\n", sound->in);
	ck_assert_int_eq(child_finish(sound, 0), 0);

	struct recorded recorded = recorder_finish(&recorder, SIGINT);

	assert_share(folded_select(recorded.folded, ";JavaMain;"),
		     ";Split\\.main.*;Split\\.(large|medium|small)", 0.8);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_damaged_jvm_spoils_no_other, 0, 2 * G_N_ELEMENTS(damages));
}
