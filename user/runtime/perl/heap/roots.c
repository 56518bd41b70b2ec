/* Roots: variables, and what an interpreter itself and its stacks hold. */
#include "runtime/perl/heap/reader.h"
#include "walk/perl/perl.h"

enum {
	MAX_STACK_WORDS = 1 << 26,
	MAX_CONTEXTS = 1 << 24,
	/* They take in the code and the arguments that a thread was started with. */
	THREAD_RECORD_WORDS = 16,
};

/* What a variable refers to goes by its name too, even if other references lead there. */
void perl_heap_add_variable(const struct reader *reader, u64 address, u32 name, enum heap_hold hold)
{
	struct value value;

	heap_add_root(reader->graph, perl_heap_find(reader, address), name, hold);
	if (perl_heap_value(reader, address, &value) && value.type < VALUE_ARRAY &&
	    (value.flags & (VALUE_IS_REFERENCE | VALUE_IS_WEAK)) == VALUE_IS_REFERENCE)
		heap_add_root(reader->graph, perl_heap_find(reader, value.content), name, hold);
}

/* These have no name of the program's, so any variable that holds the value comes first. */
static void add_root(const struct reader *reader, u64 address, u32 name)
{
	heap_add_root(reader->graph, perl_heap_find(reader, address), name, HOLD_OF_RUNTIME);
}

static void add_stack_words(const struct reader *reader, u64 address, s64 count, const char *text)
{
	g_autoptr(GArray) words = g_array_new(FALSE, FALSE, WORD);
	u32 name = perl_heap_mark(reader, text, reader->interpreter->thread_name);

	perl_heap_words(reader, address, CLAMP(count, 0, MAX_STACK_WORDS), words);
	for (guint i = 0; i < words->len; i++)
		add_root(reader, g_array_index(words, u64, i), name);
}

static void add_context(const struct reader *reader, const struct record *context, u32 name)
{
	u32 type = context->bytes[0] & CONTEXT_TYPE_MASK, held[3] = { 0 };

	if (type == CONTEXT_SUB || type == CONTEXT_FORMAT)
		held[0] = reader->walker_at->context_sub;
	if (type == CONTEXT_SUB && context->bytes[0] & CALL_HAS_ARGUMENTS)
		held[1] = CALL_SAVED_ARGUMENTS;
	if (type == CONTEXT_EVAL && !(context->bytes[0] & EVAL_IS_TRY))
		memcpy(held, (u32[]){ EVAL_SUB, EVAL_TEXT, reader->walker_at->context_required },
		       sizeof(held));
	if (type >= CONTEXT_ARRAY_LOOP && type <= CONTEXT_LIST_LOOP)
		held[0] = LOOP_SAVED_VARIABLE;
	if (type == CONTEXT_ARRAY_LOOP)
		held[1] = LOOP_ARRAY;
	for (size_t i = 0; i < G_N_ELEMENTS(held) && held[i]; i++)
		add_root(reader, word_at(context, held[i]), name);
}

/* The values on a stack of arguments are not counted: a variable or a temporary holds each. */
static void add_stacks(const struct reader *reader, u32 own_name)
{
	const struct perl_offsets *at = reader->walker_at;
	u32 name = perl_heap_mark(reader, "[running code]", reader->interpreter->thread_name);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	u64 current = reader->interpreter->variables.stack;
	struct record stack, context;

	for (u64 address = current; g_hash_table_add(seen, GSIZE_TO_POINTER(address)) &&
				    perl_heap_bytes(reader, address, &stack, at->stack_type);
	     address = word_at(&stack, at->stack_previous)) {
		s32 top = MIN((s32)half_at(&stack, at->stack_top),
			      (s32)half_at(&stack, at->stack_room));

		add_root(reader, word_at(&stack, STACK_VALUES), own_name);
		for (s64 i = 0;
		     i <= MIN(top, MAX_CONTEXTS) &&
		     perl_heap_bytes(reader,
				     word_at(&stack, at->stack_contexts) + i * at->context_size,
				     &context, at->context_size);
		     i++)
			add_context(reader, &context, name);
	}
	/* Those above the current one are kept for later use. */
	for (u64 address = perl_heap_word(reader, current + STACK_NEXT);
	     address && g_hash_table_add(seen, GSIZE_TO_POINTER(address));
	     address = perl_heap_word(reader, address + STACK_NEXT))
		add_root(reader, perl_heap_word(reader, address + STACK_VALUES), own_name);
}

static u32 type_of_op(const struct reader *reader, u64 op)
{
	return perl_heap_word(reader, op + CODE_BITS) & CODE_TYPE_MASK;
}

/* Their place depends on the configuration, but PL_main_cv is always followed by PL_main_root. */
static void find_main_program(const struct reader *reader, const GArray *words)
{
	struct value sub;

	for (guint i = 0; !reader->interpreter->main_sub && i + 1 < words->len; i++) {
		u64 address = g_array_index(words, u64, i),
		    root = word_at(words->data, (size_t)i * WORD + MAIN_SUB_TO_ROOT);

		if (perl_heap_find(reader, address) && perl_heap_value(reader, address, &sub) &&
		    sub.type == VALUE_SUB &&
		    perl_heap_word(reader, sub.body + reader->walker_at->sub_flags) &
			    SUB_RUNS_ONCE &&
		    type_of_op(reader, root) == reader->at->op_leave) {
			reader->interpreter->main_sub = address;
			reader->interpreter->main_code = root;
		}
	}
}

/* The main program is a block: an op that enters it, and then its first statement. */
static const char *path_of_main_program(const struct reader *reader)
{
	struct walk *w = reader->target->walk;
	u64 enter = perl_heap_word(reader, reader->interpreter->main_code + CODE_FIRST_CHILD);

	if (!perl_load_statement(w, perl_heap_word(reader, enter + CODE_NEXT)))
		return NULL;

	u64 file = perl_state(w)->statement.file;

	if (perl_layout(w)->has_threads)
		return perl_heap_path(reader, file);

	u64 name = perl_heap_word(reader,
				  perl_body(w, file, VALUE_GLOB) + reader->walker_at->glob_name);

	return perl_heap_path(reader, name + KEY_TEXT + strlen("_<"));
}

void perl_heap_add_own_roots(struct reader *reader)
{
	struct interpreter *interpreter = reader->interpreter;
	const struct perl_variables *variables = &interpreter->variables;
	u32 name = perl_heap_mark(reader, "[interpreter]", interpreter->parent_name);
	g_autoptr(GArray) words = g_array_new(FALSE, FALSE, WORD);

	perl_heap_interpreter_words(reader, interpreter, words);
	find_main_program(reader, words);
	interpreter->main_path = path_of_main_program(reader);
	perl_heap_words(reader, interpreter->thread_record, THREAD_RECORD_WORDS, words);
	for (guint i = 0; i < words->len; i++)
		add_root(reader, g_array_index(words, u64, i), name);
	add_stacks(reader, name);
	add_stack_words(reader, variables->saves, (s32)variables->save_count, "[saved by local]");
	add_stack_words(reader, variables->temporaries,
			MIN((s64)variables->last_temporary, MAX_STACK_WORDS) + 1, "[temporaries]");
}
