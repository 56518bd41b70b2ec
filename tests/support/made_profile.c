#include "support/made_profile.h"

#include "profile/labels.h"

static const struct value_type samples = { "samples", "count" };

static void add(struct profile *profile, const struct thread *thread,
		const struct frame *const *frames, const int64_t *values)
{
	uint32_t ids[16], depth = 0;

	for (; frames[depth]; depth++)
		ids[depth] = profile_add_frame(profile, frames[depth]);
	profile_add_sample(profile, profile_add_thread(profile, thread),
			   profile_add_stack(profile, ids, depth), values);
}

static struct profile *empty_profile(const char *event)
{
	static const struct value_type calls[] = { { "calls", "count" },
						   { "time", "microseconds" } };
	static const struct value_type objects[] = { { "objects", "count" },
						     { "bytes", "bytes" },
						     { "live_objects", "count" },
						     { "live_bytes", "bytes" } };
	struct profile *profile =
		g_str_equal(event, "calls") ? profile_new(event, calls, 2)
		: g_str_equal(event, "alloc")
			? profile_new(event, objects, 4)
			: profile_new(event, g_str_equal(event, "lock") ? &calls[1] : &samples, 1);

	profile->period_ns = g_str_equal(event, "cpu") ? 10000000 : 0;
	profile->start_ns = INT64_C(1700000000000000000);
	profile->duration_ns = 2000000000;
	return profile;
}

#define RUBY(flags, name, line, first_line)                                                        \
	&(struct frame)                                                                            \
	{                                                                                          \
		FRAME_LANGUAGE, flags, name, "ruby", "shop.rb", SHOP_SOURCE, line, first_line      \
	}

struct profile *made_shop_profile(const char *event)
{
	struct profile *profile = empty_profile(event);
	const struct thread shop = { 7, 7, "shop", "main" }, worker = { 7, 8, "shop", "worker" };
	const struct thread index = { 9, 9, "index", "index" };
	const struct frame *script = RUBY(FRAME_NEEDS_FILE, "<main>", 15, 1);
	const struct frame *sorting = RUBY(0, "Cart#total", 6, 5);
	const struct frame *summing = RUBY(0, "Cart#total", 7, 5);
	const struct frame *tax = RUBY(0, "Cart#tax", 11, 10);
	const struct frame vm = { FRAME_NATIVE, FRAME_INTERPRETER, "vm_exec", "libruby.so.3.1" };
	const struct frame sort = { FRAME_NATIVE, 0, "qsort", "libc.so.6" };
	const struct frame swap = { FRAME_NATIVE, FRAME_INLINED, "swap",
				    "libc.so.6",  "sort.c",      .line = 4 };
	const struct frame fault = { FRAME_KERNEL, 0, "page_fault" };
	const struct frame cut = { FRAME_MARK, 0, "[truncated]" };
	const struct frame get = { FRAME_LANGUAGE, FRAME_JIT,    "Index.get",
				   "jvm",          "Index.java", .line = 21 };
	const struct frame made = { FRAME_MARK, 0, "[new String]" };
	const struct frame *leaf = g_str_equal(event, "alloc") ? &made : NULL;
	const struct {
		const struct thread *thread;
		int64_t value;
		const struct frame *frames[8];
	} stacks[] = {
		{ &shop, 30, { &vm, script, sorting, &sort, &swap, leaf } },
		{ &shop, 5, { &vm, script, sorting, &sort, &fault, leaf } },
		{ &shop, 10, { &vm, script, summing, leaf } },
		{ &worker, 15, { &vm, script, summing, tax, leaf } },
		{ &worker, 20, { &vm, script, summing, tax, tax, tax, leaf } },
		{ &index, 20, { &cut, &get, leaf } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
		int64_t value = stacks[i].value;

		add(profile, stacks[i].thread, stacks[i].frames,
		    (int64_t[]){ value, value * 2000, value / 5, value * 400 });
	}
	return profile;
}

const char *const awkward_names[] = {
	"semi;colon",
	"new\nline 5",
	"carriage\rreturn",
	"</script><!--<script>",
	"<img src=x onerror=alert(1)>",
	"\033[31mred\033]0;title\a",
	"job 7",
	"# comment",
	"// comment",
	" padded ",
	"quote\"back\\slash",
	"(3) numbered",
	"fn=other",
	"%s%n",
	"tab\tbed",
	"line\u2028separator",
	"éééééééééé",
	"ééééééé\xc3",
	"\xff\xfe",
	NULL,
};

struct profile *made_awkward_profile(void)
{
	struct profile *profile = empty_profile("cpu");

	for (uint32_t i = 0; awkward_names[i]; i++) {
		const char *name = awkward_names[i];
		const struct frame frame = { FRAME_LANGUAGE, 0, name, name, name, name, 2, 1 };

		add(profile, &(struct thread){ i + 1, i + 1, name, name },
		    (const struct frame *[]){ &frame, NULL }, &(int64_t){ 1 });
	}
	return profile;
}

static const char *random_name(GRand *random)
{
	static const char *const plain[] = { "", "a", "b", "lib/c.rb", "[truncated]", "d_[k]" };

	if (g_rand_int_range(random, 0, 4))
		return plain[g_rand_int_range(random, 0, G_N_ELEMENTS(plain))];
	return awkward_names[g_rand_int_range(random, 0, G_N_ELEMENTS(awkward_names) - 1)];
}

static uint32_t random_number(GRand *random)
{
	return g_rand_int_range(random, 0, 8) ? (uint32_t)g_rand_int_range(random, 0, 3)
					      : g_rand_int(random);
}

struct profile *made_random_profile(guint32 seed, unsigned count)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct profile *profile =
		empty_profile((const char *[]){ "cpu", "calls", "alloc" }[seed % 3]);

	while (count--) {
		g_autoptr(GString) labels = g_string_new(NULL);

		labels_add(labels, LABEL_CGROUP, random_name(random));
		labels_add(labels, "zone", random_name(random));

		struct thread thread = { random_number(random), random_number(random),
					 random_name(random), random_name(random), labels->str };
		struct frame frames[8];
		const struct frame *stack[9] = { NULL };
		int64_t values[PROFILE_MAX_VALUES];

		for (int i = g_rand_int_range(random, 0, 9); i-- > 0;) {
			frames[i] =
				(struct frame){ g_rand_int_range(random, 0, FRAME_MARK + 1),
						g_rand_int_range(random, 0, FRAME_NEEDS_FILE << 1),
						random_name(random),
						random_name(random),
						random_name(random),
						random_name(random),
						random_number(random),
						random_number(random) };
			stack[i] = &frames[i];
		}
		for (int i = 0; i < PROFILE_MAX_VALUES; i++)
			values[i] = (int64_t)random_number(random) * 1001;
		add(profile, &thread, stack, values);
	}
	return profile;
}

enum {
	LAYERS = 40,
	SHALLOWEST = 20,
	FUNCTIONS_IN_LAYER = 250,
	LARGE_THREADS = 8,
};

struct profile *made_large_profile(unsigned stacks)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct profile *profile = empty_profile("cpu");

	for (uint32_t i = 0; i < LAYERS * FUNCTIONS_IN_LAYER; i++) {
		g_autofree char *name =
			g_strdup_printf("Shop::Layer%u#step_%u", i / FUNCTIONS_IN_LAYER, i);
		g_autofree char *file = g_strdup_printf("shop/part%u.rb", i / 20);

		profile_add_frame(profile,
				  &(struct frame){ FRAME_LANGUAGE, 0, name, "ruby", file, file,
						   i % 20 * 10 + 3, i % 20 * 10 + 1 });
	}
	for (uint32_t i = 0; i < LARGE_THREADS; i++)
		profile_add_thread(profile,
				   &(struct thread){ 1 + i / 4, 10 + i, "shop", "worker" });
	while (profile->stacks->len < stacks) {
		uint32_t ids[LAYERS], function = 0, known = profile->stacks->len;
		uint32_t depth = g_rand_int_range(random, SHALLOWEST, LAYERS + 1);

		for (uint32_t at = 0; at < depth; at++) {
			/* One of four callees, each a quarter as likely as the one before. */
			function = (function * 7 + __builtin_ctz(g_rand_int(random) | 64) / 2) %
				   FUNCTIONS_IN_LAYER;
			ids[at] = at * FUNCTIONS_IN_LAYER + function;
		}
		if (profile_add_stack(profile, ids, depth) == known)
			profile_add_sample(profile, known % LARGE_THREADS, known,
					   &(int64_t){ g_rand_int_range(random, 1, 10) });
	}
	return profile;
}

const char *made_text(const struct profile *profile, const char *format,
		      struct view_options options)
{
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	ck_assert(format_write(format_named(format, NULL), profile, &options, out, NULL));
	fclose(out);
	return g_intern_string(text);
}

const char *made_file(struct profile *profile, const char *name)
{
	const char *path = scratch_path(name);
	FILE *out = fopen(path, "w");

	ck_assert(format_write(format_for_path(name, NULL), profile, &(struct view_options){ 0 },
			       out, NULL));
	ck_assert_int_eq(fclose(out), 0);
	profile_free(profile);
	return path;
}
