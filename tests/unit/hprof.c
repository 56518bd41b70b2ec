/* Binary HPROF files that are spelled out record by record. Real ones are in tests/e2e/java. */
#include "format/hprof/hprof.h"

#include "format/hprof/java_names.h"
#include "format/read.h"
#include "support/made_profile.h"
#include "support/recorded.h"

enum {
	OBJECT = 2,
	CHAR = 5,
	BYTE = 8,
	INT = 10,
	LONG = 11,
};

/* Ids. */
enum {
	OBJECT_CLASS = 0x1000,
	CART_CLASS = 0x1008,
	ARRAY_CLASS = 0x1010,
	THREAD_CLASS = 0x1018,
	REFERENCE_CLASS = 0x1020,
	OTHER_CLASS = 0x1028,
	CART = 0x2000,
	ITEMS = 0x2040,
	ITEM = 0x2080,
	THREAD = 0x20c0,
	NAME = 0x2100,
	LOCAL = 0x2140,
	REFERENCE = 0x2180,
	REFERENT = 0x21c0,
};

/* The outer records, and those of the heap that is to follow them. */
static GString *outer, *heap;
static unsigned id_bytes;
static GPtrArray *warnings;

/* Each digit is the size of a number, and i stands for that of an id. */
static void put_numbers(GString *out, const char *sizes, const u64 *numbers)
{
	for (; *sizes; sizes++, numbers++)
		for (unsigned size = *sizes == 'i' ? id_bytes : *sizes - '0' + 0U; size--;)
			g_string_append_c(out, (char)(*numbers >> 8 * size));
}

#define put(out, sizes, ...) put_numbers(out, sizes, (const u64[]){ __VA_ARGS__ })

static void begin(char version, unsigned id_size)
{
	id_bytes = id_size;
	outer = g_string_assign(outer ?: g_string_new(NULL), "JAVA PROFILE 1.0.");
	heap = g_string_truncate(heap ?: g_string_new(NULL), 0);
	put(outer, "1148", version, 0, id_size, 1700000000000);
}

static u64 symbol(const char *text)
{
	put(outer, "144i", 1, 0, id_bytes + strlen(text), g_str_hash(text));
	g_string_append(outer, text);
	return g_str_hash(text);
}

/* The counts and lists of its static and instance fields must follow. */
static void begin_class(u64 id, u64 super, const char *name)
{
	u64 name_id = symbol(name);

	put(outer, "1444i4i", 2, 0, 8 + 2 * id_bytes, id, id, 0, name_id);
	put(heap, "1i4iiiiii42", 0x20, id, 0, super, 0, 0, 0, 0, 0, 0, 0);
}

static void class_with_reference(u64 id, const char *name, const char *field)
{
	begin_class(id, OBJECT_CLASS, name);
	put(heap, "22i1", 0, 1, symbol(field), OBJECT);
}

static void plain_object(u64 id)
{
	put(heap, "1i4i4", 0x21, id, 0, OBJECT_CLASS, 0);
}

static void shop_classes(void)
{
	begin_class(OBJECT_CLASS, 0, "java/lang/Object");
	put(heap, "22", 0, 0);
	begin_class(ARRAY_CLASS, OBJECT_CLASS, "[Lshop/Item;");
	put(heap, "22", 0, 0);
	begin_class(CART_CLASS, OBJECT_CLASS, "shop/Cart");
	put(heap, "2i1i", 1, symbol("LAST"), OBJECT, CART);
	put(heap, "2i1i1", 2, symbol("total"), LONG, symbol("items"), OBJECT);
	class_with_reference(THREAD_CLASS, "java/lang/Thread", "name");
	class_with_reference(REFERENCE_CLASS, "java/lang/ref/Reference", "referent");
}

static void shop_objects(void)
{
	put(heap, "1i4i48i", 0x21, CART, 0, CART_CLASS, 8 + id_bytes, 99, ITEMS);
	put(heap, "1i44iiii", 0x22, ITEMS, 0, 3, ARRAY_CLASS, ITEM, 0, CART);
	put(heap, "1i441444", 0x23, ITEM, 0, 3, INT, 7, 8, 9);
	put(heap, "1i44122", 0x23, NAME, 0, 2, CHAR, 'w', 0x2116);
	put(heap, "1i4i4i", 0x21, THREAD, 0, THREAD_CLASS, id_bytes, NAME);
	put(heap, "1i4i4i", 0x21, REFERENCE, 0, REFERENCE_CLASS, id_bytes, REFERENT);
	plain_object(REFERENT);
	plain_object(LOCAL);

	u64 method = symbol("add");

	put(outer, "144iiii44", 4, 0, 4 * id_bytes + 8, 77, method, 0, 0, CART_CLASS, 12);
	put(outer, "144444i", 5, 0, 12 + id_bytes, 6, 5, 1, 77);
	put(heap, "1i44", 3, LOCAL, 5, 0);
	put(heap, "1i44", 3, CART, 5, 0);
	put(heap, "1i44", 8, THREAD, 5, 6);
	put(heap, "1ii", 1, REFERENCE, 1);
}

static void end_segment(u64 tag)
{
	put(outer, "144", tag, 0, heap->len);
	g_string_append_len(outer, heap->str, (gssize)heap->len);
	g_string_truncate(heap, 0);
}

static void end(void)
{
	end_segment(0x1c);
	end_segment(0x2c);
}

/* Folded stacks, or the error. */
static const char *read_start(size_t size)
{
	g_autoptr(GError) error = NULL;

	warnings = warnings ?: g_ptr_array_new_with_free_func(g_free);
	ck_assert(g_file_set_contents_full(scratch_path("dump"), outer->str, (gssize)size,
					   G_FILE_SET_CONTENTS_NONE, 0600, NULL));

	g_autoptr(Profile) profile = profile_read(scratch_path("dump"), warnings, &error);

	return profile ? made_text(profile, "folded", (struct view_options){ 0 })
		       : g_intern_string(error->message);
}

static const char *const shops[] = {
	"java;[JNI global];[live java.lang.ref.Reference] 16\n"
	"java;[classes];[live java.lang.Class] 48\n"
	"java;[holder unknown];[live java.lang.Object] 8\n"
	"java;[thread w№];[live java.lang.Thread] 16\n"
	"java;[thread w№];java.lang.Thread;name;[live char[]] 16\n"
	"java;[thread w№];shop.Cart.add;[live java.lang.Object] 8\n"
	"java;shop.Cart.LAST;[live shop.Cart] 24\n"
	"java;shop.Cart.LAST;shop.Cart;items;[live shop.Item[]] 24\n"
	"java;shop.Cart.LAST;shop.Cart;items;shop.Item[];[live int[]] 24\n",

	"java;[JNI global];[live java.lang.ref.Reference] 16\n"
	"java;[classes];[live java.lang.Class] 80\n"
	"java;[holder unknown];[live java.lang.Object] 16\n"
	"java;[thread w№];[live java.lang.Thread] 16\n"
	"java;[thread w№];java.lang.Thread;name;[live char[]] 24\n"
	"java;[thread w№];shop.Cart.add;[live java.lang.Object] 16\n"
	"java;shop.Cart.LAST;[live shop.Cart] 24\n"
	"java;shop.Cart.LAST;shop.Cart;items;[live shop.Item[]] 32\n"
	"java;shop.Cart.LAST;shop.Cart;items;shop.Item[];[live int[]] 32\n",
};

START_TEST(the_oldest_version_has_one_record_for_the_heap)
{
	begin('1', _i ? 8 : 4);
	shop_classes();
	shop_objects();
	end_segment(0x0c);
	ck_assert_str_eq(read_start(outer->len), shops[_i]);
}
END_TEST

START_TEST(objects_may_come_before_their_classes)
{
	begin('2', _i ? 8 : 4);
	shop_objects();

	g_autoptr(GString) objects = g_string_new_len(heap->str, (gssize)heap->len);

	begin('2', id_bytes);
	shop_classes();
	g_string_prepend_len(heap, objects->str, (gssize)objects->len);
	shop_objects();
	end();
	ck_assert_str_eq(read_start(outer->len), shops[_i]);
}
END_TEST

START_TEST(androids_own_records_are_understood)
{
	begin('3', 4);
	put(heap, "14i", 0xfe, 'A', symbol("app"));
	begin_class(OBJECT_CLASS, 0, "java.lang.Object");
	put(heap, "22i1i1", 0, 2, symbol("shadow$_klass_"), OBJECT, symbol("shadow$_monitor_"),
	    INT);
	put(heap, "1i4i4i4", 0x21, CART, 0, OBJECT_CLASS, 8, OBJECT_CLASS, 0);
	put(heap, "1i441", 0xc3, ITEM, 0, 100, BYTE);
	put(heap, "1i1i1i44", 0x89, ITEM, 0x90, ITEM, 0x8e, CART, 1, 0);
	end();
	ck_assert_str_eq(read_start(outer->len),
			 "java;[classes];[live java.lang.Class] 8\n"
			 "java;[holder unknown];[live byte[]] 112\n"
			 "java;[unnamed thread];[live java.lang.Object] 8\n");
}
END_TEST

START_TEST(the_constants_of_unsafe_give_the_layout)
{
	static const struct {
		u64 reference, array_start;
		int64_t cart, items;
	} layouts[] = {
		{ 4, 16, 24, 32 }, { 8, 16, 32, 40 }, { 8, 24, 32, 48 }, { 4, 12, 24, 24 }
	};

	begin('2', 8);
	shop_classes();
	begin_class(OTHER_CLASS, OBJECT_CLASS, "jdk/internal/misc/Unsafe");
	put(heap, "2i14i182", 2, symbol("ARRAY_OBJECT_INDEX_SCALE"), INT, layouts[_i].reference,
	    symbol("ARRAY_BYTE_BASE_OFFSET"), LONG, layouts[_i].array_start, 0);
	shop_objects();
	end();
	ck_assert_int_eq(folded_sum(read_start(outer->len), "live shop.Cart"), layouts[_i].cart);
	ck_assert_int_eq(folded_sum(read_start(outer->len), "live shop.Item"), layouts[_i].items);
}
END_TEST

START_TEST(of_several_heaps_the_first_is_read)
{
	begin('2', 4);
	shop_classes();
	shop_objects();
	end();
	plain_object(0x3000);
	end();
	ck_assert_str_eq(read_start(outer->len), shops[0]);
	ck_assert_int_eq(warnings->len, 1);
}
END_TEST

START_TEST(much_that_nothing_holds_is_called_garbage)
{
	begin('3', 4);
	shop_classes();
	shop_objects();
	put(heap, "1i441", 0xc3, 0x3000, 0, 2 << 20, BYTE);
	end();
	assert_matches(read_start(outer->len), "^java;.holder unknown.;.live byte... 2097168$");
	ck_assert_int_eq(warnings->len, 1);
	assert_contains((char *)warnings->pdata[0], "probably garbage");
}
END_TEST

START_TEST(a_file_that_ends_anywhere_is_cut_short)
{
	begin('2', 4);
	shop_classes();
	shop_objects();
	end();
	for (size_t size = strlen(HPROF_START); size < outer->len; size++)
		assert_contains(read_start(size), "cut short");
}
END_TEST

static const struct {
	const char *sizes;
	u64 numbers[16];
	const char *message;
} absurdities[] = {
	{ "1", { 0x42 }, "nothing in a heap has the tag 0x42" },
	{ "1i44i", { 0x22, ITEMS, 0, UINT32_MAX, ARRAY_CLASS }, "do not fit in their record" },
	{ "1i441", { 0x23, ITEM, 0, UINT32_MAX, LONG }, "do not fit in their record" },
	{ "1i441", { 0x23, ITEM, 0, 1, 200 }, "no type has the number 200" },
	{ "1i441", { 0x23, ITEM, 0, 1, OBJECT }, "no type has the number" },
	{ "1i4i4", { 0x21, CART, 0, CART_CLASS, UINT32_MAX }, "past the limit of 1 MiB" },
	{ "1i4i44", { 0x21, CART, 0, CART_CLASS, 4, 0 }, "smaller than its fields" },
	{ "1i4i4"
	  "1i4i888222",
	  { 0x21, CART, 0, OTHER_CLASS, 0, 0x20, OTHER_CLASS, 0, OTHER_CLASS },
	  "a class extends itself" },
};

START_TEST(what_is_absurd_is_named)
{
	begin('2', 4);
	shop_classes();
	put_numbers(heap, absurdities[_i].sizes, absurdities[_i].numbers);
	end();
	assert_matches(read_start(outer->len), "byte \\d+ of the heap dump");
	assert_contains(read_start(outer->len), absurdities[_i].message);
}
END_TEST

START_TEST(a_wrong_header_or_tag_is_named)
{
	begin('9', 4);
	assert_contains(read_start(outer->len), "only the versions 1.0.1 to 1.0.3");
	begin('2', 3);
	assert_contains(read_start(outer->len), "its ids have 3 bytes");
	begin('2', 8);
	assert_contains(read_start(outer->len), "it ends before any heap");
	end_segment(0);
	assert_contains(read_start(outer->len), "no record has the tag 0x00");
}
END_TEST

START_TEST(classes_are_spelled_as_in_java_and_the_same_in_every_run)
{
	static const char *const names[][2] = {
		{ "[[B", "byte[][]" },
		{ "B", "B" },
		{ "[LB;", "B[]" },
		{ "Lamp", "Lamp" },
		{ "[Ljava/util/Map$Entry;", "java.util.Map$Entry[]" },
		{ "shop/Cart$$Lambda$14/1831932724", "shop.Cart$$Lambda" },
		{ "shop/Cart$$Lambda$14+0x0000000800c01000", "shop.Cart$$Lambda" },
		{ "[Lshop/Cart$$Lambda+0x00007f0c3c000a00;", "shop.Cart$$Lambda[]" },
		{ "java/lang/invoke/LambdaForm$MH/0x0000000840060840",
		  "java.lang.invoke.LambdaForm$MH" },
		{ "shop/\xed\xa0\xb5\xed\xb0\x80", "shop.𝐀" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *name = java_class_name(names[i][0]);

		ck_assert_str_eq(name, names[i][1]);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_oldest_version_has_one_record_for_the_heap, 0, 2);
	tcase_add_loop_test(tests, objects_may_come_before_their_classes, 0, 2);
	tcase_add_test(tests, androids_own_records_are_understood);
	tcase_add_loop_test(tests, the_constants_of_unsafe_give_the_layout, 0, 4);
	tcase_add_test(tests, of_several_heaps_the_first_is_read);
	tcase_add_test(tests, much_that_nothing_holds_is_called_garbage);
	tcase_add_test(tests, a_file_that_ends_anywhere_is_cut_short);
	tcase_add_loop_test(tests, what_is_absurd_is_named, 0, G_N_ELEMENTS(absurdities));
	tcase_add_test(tests, a_wrong_header_or_tag_is_named);
	tcase_add_test(tests, classes_are_spelled_as_in_java_and_the_same_in_every_run);
}
