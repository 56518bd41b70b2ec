#include "runtime/perl/perl.h"

const struct runtime perl_runtime = {
	.name = perl_name,
	.title = "Perl",
	.kind = RUNTIME_PERL,
	.signature = "Perl_runops_standard",
	.function_prefixes = (const char *const[]){ "Perl_", "PerlIO", NULL },
	.message_start = "Can't find an opnumber for",
	.library_folders =
		"/((share|lib|lib64|[^/]*-linux[^/]*)/perl(5|-base)?|lib/(site_perl|5\\.[0-9.]+))/"
		"((site_perl|vendor_perl|core_perl|5\\.[0-9.]+|[^/]*-linux[^/]*)/)*",
	.probes = &perl_probes,
	.examine = perl_examine,
	.check = perl_check,
	.name_frame = perl_name_frame,
};
