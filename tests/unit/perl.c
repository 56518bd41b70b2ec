/* Perl's table of layouts, and the spelling of its frames. */
#include "walk/perl/perl.h"

#include <unistd.h>

#include "base/short_path.h"
#include "runtime/perl/perl.h"
#include "stack/host_walk.h"
#include "support/suite.h"

extern const struct runtime perl_runtime;

/* The walker reads each structure in one go, up to the field that it takes to be the last. */
START_TEST(every_stable_version_has_a_row_that_the_walker_can_use)
{
	for (unsigned minor = 32; minor <= 44; minor += 2) {
		const struct perl_offsets *at = perl_offsets_for(minor);

		ck_assert_ptr_nonnull(at);
		ck_assert_ptr_null(perl_offsets_for(minor + 1));
		ck_assert_uint_lt(MAX(MAX(at->sub_flags, at->stack_type), at->statement_serial),
				  FETCH_BYTES - sizeof(u32));
		ck_assert_uint_lt(MAX(at->sub_name, at->sub_function), at->sub_flags);
		ck_assert_uint_lt(MAX(at->stack_room, at->stack_top_call), at->stack_type);
		ck_assert_uint_lt(MAX(at->statement_file, at->statement_line),
				  at->statement_serial);
		ck_assert_uint_lt(at->glob_name, at->glob_stash);
		ck_assert_uint_lt(at->extra_name, at->extra_name_count);
		ck_assert_uint_eq(at->context_size % sizeof(u64), 0);
	}
}
END_TEST

static void assert_spelling(u32 flags, const char *package, const char *name, const char *expected)
{
	struct raw_symbol symbol = { .flags = flags };
	struct language_name out = { 0 };

	g_snprintf(symbol.text, sizeof(symbol.text), "%s%s", package, name);
	symbol.parts[PERL_NAME].start = symbol.parts[PERL_PACKAGE].bytes = strlen(package);
	symbol.parts[PERL_NAME].bytes = strlen(name);
	perl_name_frame(NULL, &symbol, &out);
	ck_assert_str_eq(out.name, expected);
	g_free(out.name);
	g_free(out.file);
}

START_TEST(names_are_spelled_as_caller_does_in_utf8)
{
	assert_spelling(0, "Shop::Cart", "total", "Shop::Cart::total");
	assert_spelling(PERL_NAME_IS_UTF8, "Caf\xe9", "合計", "Café::合計");
	assert_spelling(0, "", "orphan", "__ANON__::orphan");
	assert_spelling(PERL_IS_LEXICAL, "main", "mine", "mine");
	assert_spelling(PERL_IS_REQUIRE, "", "", "(eval)");
}
END_TEST

START_TEST(a_modules_short_path_is_the_one_that_require_takes)
{
	static const char *const folders[] = {
		"/usr/share/perl/5.36",
		"/usr/share/perl5",
		"/usr/lib/x86_64-linux-gnu/perl-base",
		"/usr/lib/x86_64-linux-gnu/perl5/5.36",
		"/usr/lib64/perl5/vendor_perl",
		"/usr/local/lib/perl5/site_perl/5.40.0/x86_64-linux-gnu",
		"/opt/perlbrew/perls/perl-5.38.2/lib/5.38.2/x86_64-linux",
		"/opt/perlbrew/perls/perl-5.38.2/lib/site_perl/5.38.2",
		"/srv/app/local/lib/perl5/x86_64-linux-thread-multi",
	};
	g_autoptr(GRegex) pattern = g_regex_new(perl_runtime.library_folders, G_REGEX_RAW, 0, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *path = g_strconcat(folders[i], "/List/Util.pm", NULL);

		ck_assert_str_eq(short_path(path, pattern), "List/Util.pm");
	}
}
END_TEST

/* Registers are searched for an XS sub, and one of them may point at an array of pointers. */
START_TEST(a_pointer_does_not_pass_for_the_flags_of_a_sub)
{
	g_autoptr(Process) self = process_open(getpid(), NULL);
	g_autoptr(HostWalk) host = host_walk_new(NULL, (struct record_sink){ 0 });
	struct walk *w = host_walk_begin(host, self);
	const u64 sub[] = { 0x10000, 0x0000000d00000001, 0 };
	const u64 pointers[] = { 0x10000, 0x0000560d12345678, 0 };

	ck_assert_uint_eq(perl_body(w, (uintptr_t)sub, VALUE_SUB), 0x10000);
	ck_assert_uint_eq(perl_body(w, (uintptr_t)pointers, VALUE_SUB), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, every_stable_version_has_a_row_that_the_walker_can_use);
	tcase_add_test(tests, a_pointer_does_not_pass_for_the_flags_of_a_sub);
	tcase_add_test(tests, names_are_spelled_as_caller_does_in_utf8);
	tcase_add_test(tests, a_modules_short_path_is_the_one_that_require_takes);
}
