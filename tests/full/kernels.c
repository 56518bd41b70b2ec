/* Debian 11's kernel, which lacks some of what wholestack needs. */
#include "support/run.h"

#define LACKS                                                                                      \
	"this kernel lacks bpf_get_current_task_btf (5.11), BPF's atomic exchange (5.12), "        \
	"bpf_for_each_map_elem (5.13), task_struct.__state (5.14), bpf_task_pt_regs (5.15), "      \
	"bpf_get_attach_cookie (5.15), bpf_loop (5.17), the maple tree of mappings (6.1): boot"

START_TEST(what_an_old_kernel_lacks_is_named)
{
	const char *said = run_ok("VM_KERNEL=bullseye scripts/vm.sh sh -c 'for command in doctor "
				  "record \"record -e wall\" \"dump -p 1\"; do " WHOLESTACK
				  " $command; echo $command: $?; done'")
				   .out;

	assert_matches(said, "^  ok +kernel +Linux 5\\.10\\.");
	assert_matches(said, "^  FAULT +features +\\Q" LACKS "\\E.*\\ndoctor: 1$");
	assert_matches(said, "^wholestack: \\Q" LACKS "\\E.*\\nrecord: 1$");
	assert_matches(said, "^wholestack: \\Q" LACKS "\\E.*\\nrecord -e wall: 1$");
	assert_matches(said, "^wholestack: \\Q" LACKS "\\E.*\\ndump -p 1: 1$");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, what_an_old_kernel_lacks_is_named);
}
