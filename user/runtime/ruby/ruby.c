#include "runtime/ruby/ruby.h"

#include "profile/languages.h"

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
	.heap = &ruby_heap,
	.tasks = &ruby_tasks,
	.examine = ruby_examine,
	.check = ruby_check,
	.name_frame = ruby_name_frame,
	.list_parked = ruby_list_parked,
	.walk_parked = ruby_walk_parked,
	.holds = ruby_holds,
	.describe_layout = ruby_describe_layout,
};

const struct conventions ruby_conventions = {
	.libraries =
		(const char *const[]){
			"^.*/gems/(?!gems/)([^/]+?)-(?:[0-9]+\\.[^/]*|[0-9a-f]{12})/",
			"^.*/lib(?:64)?/(?:[^/]*-linux[^/]*/)?ruby/(?:site_ruby/|vendor_ruby/)?(?:[0-9.+]+/)?(?:[^/]*-linux[^/]*/)?([^/.]+)",
			"^/usr/(?:local/)?(?:share|lib64)/(?:ruby|rubygems)/([^/.]+)",
			"^<(internal):",
			"^(\\(eval\\))$",
			NULL,
		},
	.launchers = "/(rubygems|bundler|bootsnap|zeitwerk)(-[0-9]|[/.])|^<internal:",
	.has_builtins = true,
	.compiler = "^(rb_)?[yz]jit(_compile|_iseq_gen|_gen|::codegen::|::core::)",
	/* ActionView and Tilt compile a template to a method with a hash and an object's id. */
	.serials = "(?<=[a-z0-9])_{2,3}[0-9]{6,}_[0-9]+\\b|(?<=__tilt)_[0-9]+",
};
