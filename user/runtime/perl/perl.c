#include "runtime/perl/perl.h"

#include "profile/languages.h"

#define LIBRARY_FOLDERS                                                                             \
	"/(?:(?:share|lib|lib64|[^/]*-linux[^/]*)/perl(?:5|-base)?|lib/(?:site_perl|5\\.[0-9.]+))/" \
	"(?:(?:site_perl|vendor_perl|core_perl|5\\.[0-9.]+|[^/]*-linux[^/]*)/)*"

const struct runtime perl_runtime = {
	.name = perl_name,
	.title = "Perl",
	.kind = RUNTIME_PERL,
	.signature = "Perl_runops_standard",
	.function_prefixes = (const char *const[]){ "Perl_", "PerlIO", NULL },
	.message_start = "Can't find an opnumber for",
	.library_folders = LIBRARY_FOLDERS,
	.probes = &perl_probes,
	.heap = &perl_heap,
	.examine = perl_examine,
	.check = perl_check,
	.name_frame = perl_name_frame,
};

const struct conventions perl_conventions = {
	.libraries =
		(const char *const[]){
			"^.*" LIBRARY_FOLDERS "([^/.]+(?:/[^/.]+)?)",
			"^\\((eval) [0-9]+\\)",
			NULL,
		},
	.top_level = "::BEGIN$",
	.has_builtins = true,
	.serials = "(?<=\\(eval) [0-9]+|(?<=::SERIAL)::[0-9]+",
};
