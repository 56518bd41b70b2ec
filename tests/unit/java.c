/* The spelling of Java frames. */
#include "runtime/hotspot/hotspot.h"
#include "support/suite.h"

static struct language_name name_of(const char *class_name, const char *method, const char *source)
{
	const char *parts[] = {
		[HOTSPOT_METHOD] = method, [HOTSPOT_CLASS] = class_name, [HOTSPOT_SOURCE] = source
	};
	struct raw_symbol symbol = { 0 };
	struct language_name name = { 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		symbol.parts[i].start = symbol.text_bytes;
		symbol.parts[i].bytes = strlen(parts[i]);
		memcpy(symbol.text + symbol.text_bytes, parts[i], symbol.parts[i].bytes);
		symbol.text_bytes += symbol.parts[i].bytes;
	}
	hotspot_name_frame(NULL, &symbol, &name);
	return name;
}

static void free_name(struct language_name name)
{
	g_free(name.name);
	g_free(name.file);
	g_free(name.absolute_file);
}

START_TEST(a_name_is_the_same_in_every_run_and_version)
{
	static const char *const cases[][3] = {
		{ "java/util/HashMap", "get", "java.util.HashMap.get" },
		{ "Shop$Cart", "<init>", "Shop$Cart.<init>" },
		{ "a/Shop$$Lambda$14", "run", "a.Shop$$Lambda.run" },
		{ "a/Shop$$Lambda$14+0x0000000800c03000", "run", "a.Shop$$Lambda.run" },
		{ "a/Shop$$Lambda+0x00007f3b54000a00", "run", "a.Shop$$Lambda.run" },
		{ "a/LambdaForm$MH+0x0000000800c01400", "invoke", "a.LambdaForm$MH.invoke" },
		{ "A", "x\xed\xa0\xb5\xed\xb2\xb3y", "A.x\U0001d4b3y" },
		/* Half a pair, and one that was cut. Views repair what is not UTF-8. */
		{ "A", "\xed\xa0\xb5y\xed\xa0\xb5\xed", "A.\xed\xa0\xb5y\xed\xa0\xb5\xed" },
	};
	struct language_name name = name_of(cases[_i][0], cases[_i][1], "");

	ck_assert_str_eq(name.name, cases[_i][2]);
	free_name(name);
}
END_TEST

START_TEST(a_source_file_lies_in_its_packages_folder)
{
	struct language_name name = name_of("java/util/HashMap$Node", "getKey", "HashMap.java");

	ck_assert_str_eq(name.file, "HashMap.java");
	ck_assert_str_eq(name.absolute_file, "java/util/HashMap.java");
	free_name(name);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_name_is_the_same_in_every_run_and_version, 0, 8);
	tcase_add_test(tests, a_source_file_lies_in_its_packages_folder);
}
