/* Files whose paths a target chooses: the other parts of its DWARF, and its sources. */
#include <fcntl.h>

#include "base/files.h"
#include "elf/debug_file.h"
#include "elf/dwarf/source_lines.h"
#include "support/made_profile.h"
#include "support/recorded.h"

#define ASSEMBLE "gcc -x assembler-with-cpp $OLDPWD/tests/data/shared_dwarf.s "
#define SHARED(id) ASSEMBLE "-DSHARED -DLINK='\"pipe\"' -shared -Wl,--build-id=" id " -o "
#define MATCHING SHARED("0x12345678")
#define BY_ID "usr/lib/debug/.build-id/12/"
#define SUDO "SUDO_UID=65534 SUDO_GID=65534 "

static void build_program(const char *planting, const char *link)
{
	run_ok("cd %s && mkfifo pipe && %s && " ASSEMBLE "-DLINK=\\\"%s\\\" -static -o program",
	       scratch_path(""), planting, link);
}

/* The innermost place at the start of the program's main, as "FUNCTION PATH". */
static char *place_of_main(const char *root)
{
	int fd = open_regular_file(AT_FDCWD, scratch_path("program"));
	g_autoptr(ElfFile) file = elf_file_open(fd, NULL);
	g_autoptr(SourceLines) lines =
		source_lines_open(fd, debug_file_open_shared(fd, open_folder(AT_FDCWD, root)));
	g_autoptr(GArray) places = g_array_new(FALSE, TRUE, sizeof(struct source_place));

	source_lines_find(lines, elf_file_symbol(file, "main")->address, places);
	ck_assert_uint_gt(places->len, 0);

	struct source_place *place = &g_array_index(places, struct source_place, places->len - 1);

	return g_strjoin(" ", place->inlined_function ?: "main", place->path, NULL);
}

static const struct {
	const char *link, *planting;
	bool in_chroot, is_found;
} links[] = {
	{ "$PWD/pipe", "true", false, false },
	{ "pipe", "true", false, false },
	{ "shared", SHARED("0x12345679") "shared", false, false },
	{ "shared", MATCHING "shared", false, true },
	{ "$PWD/shared", MATCHING "shared", false, true },
	{ "shared", MATCHING "shared", true, true },
	{ "$PWD/shared", MATCHING "shared", true, false },
	{ "pipe", "mkdir -p " BY_ID " && " MATCHING BY_ID "345678.debug", true, true },
};

START_TEST(shared_dwarf_is_a_regular_file_of_the_right_build_in_the_targets_root)
{
	build_program(links[_i].planting, links[_i].link);

	g_autofree char *place = place_of_main(links[_i].in_chroot ? scratch_path("") : "/");

	ck_assert_str_eq(place, links[_i].is_found ? "named_in_shared_file" : "main");
}
END_TEST

START_TEST(a_recording_in_a_chroot_has_the_names_of_its_shared_dwarf)
{
	build_program(MATCHING "shared", "/shared");

	struct child jailed = child_start("/usr/sbin/chroot %s /program", scratch_path(""));

	while (run("cmp -s /proc/%d/exe %s", jailed.pid, scratch_path("program")).status)
		g_usleep(10000);

	struct recorder recorder = recorder_start("-F 999 --lines -p %d", jailed.pid);

	ck_assert_int_eq(child_finish(&jailed, 0), 0);
	assert_matches(recorder_finish(&recorder, 0).folded, ";main.*;named_in_shared_file");
}
END_TEST

START_TEST(a_pipe_in_place_of_shared_types_does_not_hang)
{
	run_ok("cd %s && mkfifo pipe && echo 'const char ruby_version[] = \"3.1.0\";' >version.c && " ASSEMBLE
	       "-DLINK=\\\"$PWD/pipe\\\" -x c version.c -o program",
	       scratch_path(""));
	assert_contains(run(WHOLESTACK " layout %s", scratch_path("program")).err,
			"its DWARF does not describe");
}
END_TEST

START_TEST(a_pipe_in_place_of_split_dwarf_does_not_hang)
{
	run_ok("cd %s && echo 'int main(void) { return 0; }' >split.c && "
	       "gcc -g -gdwarf-%d -gsplit-dwarf -c split.c && gcc split.o -o program && "
	       "rm split.dwo && mkfifo split.dwo program.dwp",
	       scratch_path(""), _i);

	g_autofree char *place = place_of_main("/");

	assert_contains(place, "split.c");
}
END_TEST

/* A profile of one function, whose source is at the path. */
static const char *profile_naming(const char *path)
{
	struct profile *profile = profile_new("cpu", &(struct value_type){ "samples", "count" }, 1);
	uint32_t frame = profile_add_frame(
		profile, &(struct frame){ .name = "f", .file = path, .path = path, .line = 1 });

	profile_add_sample(profile, profile_add_thread(profile, &(struct thread){ 0 }),
			   profile_add_stack(profile, &frame, 1), &(int64_t){ 1 });
	return made_file(profile, "naming.pb.gz");
}

#define WITH_CAPABILITY                                                                            \
	"setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps +dac_read_search "          \
	"--ambient-caps +dac_read_search "

static const struct {
	const char *runner, *path;
	bool is_shown;
} sources[] = {
	{ "", "roots", true },
	{ SUDO, "public", true },
	{ SUDO, "users", true },
	{ SUDO, "roots", false },
	{ SUDO "setpriv --groups 0 ", "groups", false },
	{ SUDO, "link", false },
	{ SUDO, "closed/public", false },
	{ SUDO, "/proc/self/fd/7", false },
	{ SUDO, "pipe", false },
	{ WITH_CAPABILITY, "users", true },
	{ WITH_CAPABILITY, "roots", false },
};

START_TEST(a_source_is_read_with_the_users_own_rights)
{
	const char *profile = profile_naming(sources[_i].path);

	run_ok("cd %s && chmod 755 . && mkdir -m 700 closed && mkfifo pipe && ln -s roots link && "
	       "echo contents | tee public users roots groups closed/public && chown 65534 users && "
	       "chmod 600 users roots && chmod 640 groups && chmod 644 public closed/public",
	       scratch_path(""));

	const char *out = run_ok("program=$(realpath " WHOLESTACK "); cd %s && "
				 "%s $program report %s -f source --function f 7<closed/public",
				 scratch_path(""), sources[_i].runner, profile)
				  .out;

	ck_assert_int_eq(!!strstr(out, "contents"), sources[_i].is_shown);
	ck_assert_int_eq(!strstr(out, "cannot be read here"), sources[_i].is_shown);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests,
			    shared_dwarf_is_a_regular_file_of_the_right_build_in_the_targets_root,
			    0, G_N_ELEMENTS(links));
	tcase_add_test(tests, a_recording_in_a_chroot_has_the_names_of_its_shared_dwarf);
	tcase_add_test(tests, a_pipe_in_place_of_shared_types_does_not_hang);
	tcase_add_loop_test(tests, a_pipe_in_place_of_split_dwarf_does_not_hang, 4, 6);
	tcase_add_loop_test(tests, a_source_is_read_with_the_users_own_rights, 0,
			    G_N_ELEMENTS(sources));
}
