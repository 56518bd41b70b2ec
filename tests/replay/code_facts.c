#include "replay/code_facts.h"

#include "elf/machine_code.h"
#include "replay/replay_file.h"
#include "runtime/php/php.h"
#include "runtime/v8/v8.h"

#define WRAPPED(function) __typeof__(function) __real_##function, __wrap_##function

WRAPPED(code_returned_value);
WRAPPED(code_end_of_first_stores);
WRAPPED(code_references);
WRAPPED(code_pointer_calls);
WRAPPED(v8_search_file);
WRAPPED(php_find_builtins);

/* Decodes, and appends the answer as u64s. */
typedef void decode_function(struct elf_file *file, struct address_range range, GArray *words);

static struct {
	GVariant *played;
	/* While recording: a question to its answer, and the addresses that answers lead to. */
	GHashTable *recorded;
	GArray *destinations;
	bool is_decoding;
} facts;

#define APPEND(words, ...)                                                                         \
	g_array_append_vals(words, (u64[]){ __VA_ARGS__ }, G_N_ELEMENTS(((u64[]){ __VA_ARGS__ })))

void code_facts_play(GVariant *played)
{
	g_clear_pointer(&facts.played, g_variant_unref);
	facts.played = played ? g_variant_ref(played) : NULL;
}

void code_facts_record(void)
{
	facts.recorded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					       (GDestroyNotify)g_variant_unref);
	facts.destinations = g_array_new(FALSE, FALSE, sizeof(u64));
}

bool code_facts_are_being_decoded(void)
{
	return facts.is_decoding;
}

GVariant *code_facts_finish(GArray *destinations)
{
	g_autoptr(GHashTable) recorded = g_steal_pointer(&facts.recorded);
	g_autoptr(GArray) own = g_steal_pointer(&facts.destinations);
	GVariantBuilder all = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(FACTS_TYPE));
	GHashTableIter iterator;
	gpointer question, answer;

	g_array_append_vals(destinations, own->data, own->len);
	g_hash_table_iter_init(&iterator, recorded);
	while (g_hash_table_iter_next(&iterator, &question, &answer))
		g_variant_builder_add(&all, "{s@at}", question, answer);
	return g_variant_builder_end(&all);
}

static GVariant *record(const char *question, decode_function *decode, struct elf_file *file,
			struct address_range range)
{
	g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(u64));

	facts.is_decoding = true;
	decode(file, range, words);
	facts.is_decoding = false;

	GVariant *answer = g_variant_ref_sink(g_variant_new_fixed_array(
		G_VARIANT_TYPE_UINT64, words->data, words->len, sizeof(u64)));

	g_hash_table_insert(facts.recorded, g_strdup(question), answer);
	return answer;
}

/* The words last as long as the set of answers. */
static const u64 *ask(const char *topic, decode_function *decode, struct elf_file *file,
		      struct address_range range, gsize *count)
{
	g_autofree char *question = g_strdup_printf("%s %llx %llx", topic, range.start, range.end);
	g_autoptr(GVariant) played =
		facts.played ? g_variant_lookup_value(facts.played, question, NULL) : NULL;
	GVariant *answer = facts.recorded ? record(question, decode, file, range) : played;

	*count = 0;
	return answer ? g_variant_get_fixed_array(answer, count, sizeof(u64)) : NULL;
}

static void decode_path(struct elf_file *file, struct address_range range, GArray *words)
{
	struct access_path path;

	if (!__real_code_returned_value(file, range.start, &path))
		return;
	APPEND(words, path.tls.model, path.tls.addend, path.tls.value, path.shift);
	g_array_append_vals(words, path.offsets, path.load_count);
}

bool __wrap_code_returned_value(struct elf_file *file, u64 function, struct access_path *path)
{
	enum {
		MODEL,
		ADDEND,
		VALUE,
		SHIFT,
		OFFSETS
	};
	gsize count;
	const u64 *words =
		ask("returns", decode_path, file, (struct address_range){ function }, &count);

	if (count < OFFSETS)
		return false;
	*path = (struct access_path){
		.tls = { .model = words[MODEL], .addend = words[ADDEND], .value = words[VALUE] },
		.shift = words[SHIFT],
		.load_count = MIN(count - OFFSETS, MAX_LOADS),
	};
	memcpy(path->offsets, words + OFFSETS, path->load_count * sizeof(u64));
	return true;
}

static void decode_stores(struct elf_file *file, struct address_range range, GArray *words)
{
	u64 end = __real_code_end_of_first_stores(file, range.start);

	g_array_append_val(words, end);
}

u64 __wrap_code_end_of_first_stores(struct elf_file *file, u64 function)
{
	gsize count;
	const u64 *words =
		ask("stores", decode_stores, file, (struct address_range){ function }, &count);

	return count ? *words : 0;
}

static void decode_references(struct elf_file *file, struct address_range range, GArray *words)
{
	g_autoptr(GArray) references = __real_code_references(file, range);

	for (guint i = 0; i < references->len; i++) {
		const struct code_reference *reference =
			&g_array_index(references, struct code_reference, i);

		APPEND(words, reference->kind, reference->address, reference->bytes);
		if (reference->kind == REFERENCE_CALL || reference->kind == REFERENCE_BRANCH)
			g_array_append_val(facts.destinations, reference->address);
	}
}

GArray *__wrap_code_references(struct elf_file *file, struct address_range range)
{
	GArray *references = g_array_new(FALSE, FALSE, sizeof(struct code_reference));
	gsize count;
	const u64 *words = ask("references", decode_references, file, range, &count);

	for (; count >= 3; count -= 3, words += 3) {
		struct code_reference reference = { .kind = words[0],
						    .address = words[1],
						    .bytes = words[2] };

		g_array_append_val(references, reference);
	}
	return references;
}

static void decode_calls(struct elf_file *file, struct address_range range, GArray *words)
{
	g_autoptr(GArray) calls = __real_code_pointer_calls(file, range);

	for (guint i = 0; i < calls->len; i++) {
		const struct pointer_call *call = &g_array_index(calls, struct pointer_call, i);

		APPEND(words, call->return_address, call->in_structure, call->offset);
	}
}

GArray *__wrap_code_pointer_calls(struct elf_file *file, struct address_range range)
{
	GArray *calls = g_array_new(FALSE, FALSE, sizeof(struct pointer_call));
	gsize count;
	const u64 *words = ask("calls", decode_calls, file, range, &count);

	for (; count >= 3; count -= 3, words += 3) {
		struct pointer_call call = { .return_address = words[0],
					     .in_structure = words[1],
					     .offset = words[2] };

		g_array_append_val(calls, call);
	}
	return calls;
}

static void decode_findings(struct elf_file *file, struct address_range range, GArray *words)
{
	g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(struct embedded_function));
	struct v8_findings found = __real_v8_search_file(file, range.start, functions);

	for (guint i = 0; i < functions->len; i++)
		g_free(g_array_index(functions, struct embedded_function, i).name);
	g_array_append_vals(words, &found, sizeof(found) / sizeof(u64));
}

/* It reads thousands of names, and a replay's process has every one that its walks need. */
void __wrap_php_find_builtins(G_GNUC_UNUSED struct runtime_image *image,
			      G_GNUC_UNUSED struct elf_file *file)
{
}

/* The names of builtins are left out. */
struct v8_findings __wrap_v8_search_file(struct elf_file *file, u32 builtin_words,
					 G_GNUC_UNUSED GArray *functions)
{
	struct v8_findings found = { 0 };
	gsize count;
	const u64 *words = ask("builtins", decode_findings, file,
			       (struct address_range){ builtin_words }, &count);

	if (count * sizeof(u64) == sizeof(found))
		memcpy(&found, words, sizeof(found));
	return found;
}
