#include "runtime/ruby/ruby.h"

const struct runtime ruby_runtime = {
	.name = ruby_name,
	.title = "Ruby",
	.kind = RUNTIME_RUBY,
	.signature = "rb_thread_current",
	.function_prefixes = (const char *const[]){ "rb_", NULL },
	.message_start = "Ruby level backtrace information",
	.library_folders = "/gems/|/lib/ruby/(site_ruby/|vendor_ruby/)?([0-9.]+/)?",
	.gvl_name = "GVL",
	.probes = &ruby_probes,
	.examine = ruby_examine,
	.check = ruby_check,
	.name_frame = ruby_name_frame,
	.list_parked = ruby_list_parked,
	.walk_parked = ruby_walk_parked,
	.holds = ruby_holds,
	.describe_layout = ruby_describe_layout,
};
