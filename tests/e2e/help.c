/* --help and --version, and the man page and the completion that are made from them. */
#include "base/version.h"
#include "support/run.h"

static char **lines_of(const char *text)
{
	g_autofree char *trimmed = g_strchomp(g_strdup(text));

	return g_strsplit(trimmed, "\n", 0);
}

static char **list_commands(void)
{
	return lines_of(run_ok(WHOLESTACK " --help | awk '/^  [a-z]/ { print $1 }'").out);
}

static char **list_options(const char *command)
{
	return lines_of(
		run_ok(WHOLESTACK " %s --help | grep -oP '^  (-\\w, )?\\K--[\\w-]+'", command).out);
}

/* What Tab offers at the end of the line, with a space on each side of each word. */
static const char *complete(const char *arguments)
{
	return run_ok("COMP_LINE='" WHOLESTACK " %s' bash -c '"
		      ". /usr/share/bash-completion/bash_completion; "
		      ". <(" WHOLESTACK " --completion); "
		      "read -ra COMP_WORDS <<<$COMP_LINE; [[ $COMP_LINE != *\" \" ]] || COMP_WORDS+=(\"\"); "
		      "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMP_POINT=${#COMP_LINE}; "
		      "_wholestack; echo \" ${COMPREPLY[*]} \"'",
		      arguments)
		.out;
}

START_TEST(every_command_has_examples_a_section_in_the_man_page_and_completion)
{
	struct run page =
		run_ok("packaging/man.sh " WHOLESTACK " | MANWIDTH=200 man --warnings -l -");
	g_auto(GStrv) commands = list_commands();

	ck_assert_str_eq(page.err, "");
	assert_contains(page.out, "wholestack " WHOLESTACK_VERSION);
	ck_assert_uint_ge(g_strv_length(commands), 5);
	for (char **command = commands; *command; command++) {
		g_autofree char *usage = g_strdup_printf("wholestack %s [OPTION...]", *command);
		g_autofree char *example =
			g_strdup_printf("^Examples:\\n  .*wholestack %s", *command);
		g_autofree char *typed = g_strconcat(*command, " --", NULL);
		g_auto(GStrv) options = list_options(*command);
		const char *section = strstr(page.out, usage), *offered = complete(typed);

		assert_matches(run_ok(WHOLESTACK " %s --help", *command).out, example);
		assert_contains(complete(""), *command);
		ck_assert_ptr_nonnull(section);
		for (char **option = options; *option; option++) {
			assert_contains(offered, *option);
			if (!g_str_equal(*option, "--help"))
				assert_contains(section, *option);
		}
	}
}
END_TEST

static const struct {
	const char *typed, *offered;
} completions[] = {
	{ "rec", " record \n" },
	{ "record -e cp", " cpu cpu-migrations \n" },
	{ "record --event usd", " usdt: \n" },
	{ "report -f s", " speedscope stackprof summary source \n" },
	{ "--", " --version --licenses --completion --help \n" },
	{ "top --frames ", " mixed all lang native \n" },
	{ "report --sort ", " self total \n" },
	{ "report LICENS", " LICENSE \n" },
	{ "agent --dir pack", " packaging \n" },
	{ "record -d ", "  \n" },
	{ "record -- unshar", " unshare" },
};

START_TEST(tab_offers_what_fits_the_place)
{
	assert_contains(complete(completions[_i].typed), completions[_i].offered);
}
END_TEST

START_TEST(it_states_its_licence)
{
	assert_contains(run_ok(WHOLESTACK " --licenses").out, read_file("LICENSE"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, it_states_its_licence);
	tcase_add_test(tests, every_command_has_examples_a_section_in_the_man_page_and_completion);
	tcase_add_loop_test(tests, tab_offers_what_fits_the_place, 0, G_N_ELEMENTS(completions));
}
