/*
 * The interpreter's private tables, and the roots in them. Each is among the variables that some
 * exported function reads, and is told from the others by what it holds in the process.
 */
#include "elf/machine_code.h"
#include "runtime/ruby/heap/reader.h"

#define HAS_FINALIZER (1 << 7) /* RUBY_FL_FINALIZE */

enum {
	/* rb_global_entry and rb_global_variable */
	GLOBAL_ID = 8,
	VARIABLE_DATA = 8,
	ID_SCOPE_MASK = 0xf,
	/* Ruby itself defines more. */
	FEWEST_GLOBALS = 16,
	/* end_proc_data and global_object_list */
	EXIT_BLOCK = 8,
	EXIT_NEXT = 16,
	REGISTERED_NEXT = 8,
	BOXES = 3,
	BOX_BYTES = 112,
};

/* The run-time addresses, as u64, of the words that it reads or writes. */
static GArray *variables_of(const struct reader *r, const char *function)
{
	struct elf_file *file = r->target->loaded.elf;
	const struct elf_symbol *symbol = elf_file_symbol(file, function);
	GArray *addresses = g_array_new(FALSE, FALSE, sizeof(u64));

	if (!symbol)
		return addresses;

	g_autoptr(GArray) references = code_references(
		file, (struct address_range){ symbol->address, symbol->address + symbol->size });

	for (guint i = 0; i < references->len; i++) {
		const struct code_reference *reference =
			&g_array_index(references, struct code_reference, i);
		u64 address = r->target->loaded.bias + reference->address;

		if (reference->kind == REFERENCE_DATA && reference->bytes == WORD)
			g_array_append_val(addresses, address);
	}
	return addresses;
}

/* The value of the first of them that passes the test, or 0. */
static u64 find_static(struct reader *r, const char *function, bool (*test)(struct reader *, u64))
{
	g_autoptr(GArray) addresses = variables_of(r, function);

	for (guint i = 0; i < addresses->len; i++) {
		u64 value = word_at(r, g_array_index(addresses, u64, i));

		if (test(r, value))
			return value;
	}
	return 0;
}

/* It has the list of shapes and then the root, which is the first of them and has no parent. */
static bool is_shape_tree(struct reader *r, u64 tree)
{
	u64 list = word_at(r, tree);

	return list && word_at(r, tree + WORD) == list &&
	       number_at(r, list + r->at->shape.parent, sizeof(u32)) == UINT32_MAX;
}

static bool leads_to_shape_tree(struct reader *r, u64 address)
{
	return is_shape_tree(r, address) || is_shape_tree(r, word_at(r, address));
}

bool ruby_find_shapes(struct reader *r, GError **error)
{
	const struct elf_symbol *symbol = elf_file_symbol(r->target->loaded.elf, "rb_shape_tree");
	u64 tree = 0;

	if (r->at->variables == VARIABLES_BY_CLASS)
		return true;
	if (r->walker->at.vm_shapes)
		tree = r->vm + r->walker->at.vm_shapes;
	else if (r->at->variables == VARIABLES_IN_FIELDS && symbol)
		tree = r->target->loaded.bias + symbol->address;
	else
		tree = find_static(r, "rb_shape_get_shape_by_id", leads_to_shape_tree);
	if (!leads_to_shape_tree(r, tree))
		return failed(error, "the shapes of objects cannot be found");
	r->shapes = word_at(r, is_shape_tree(r, tree) ? tree : word_at(r, tree));
	return true;
}

/* The VM's and the ractor's addresses are read nearby, and neither starts like a table. */
static bool is_table(struct reader *r, u64 table)
{
	return ruby_table(r, table).words;
}

bool ruby_find_generic_variables(struct reader *r, GError **error)
{
	u64 table = find_static(r, "rb_free_generic_ivar", is_table)
			    ?: find_static(r, "rb_mark_generic_ivar", is_table);
	struct records records;

	FOR_RECORDS (entry, r, &records, ruby_table(r, table))
		g_hash_table_insert(r->generic_variables, GSIZE_TO_POINTER(entry[ENTRY_KEY]),
				    GSIZE_TO_POINTER(entry[ENTRY_VALUE]));
	return table || failed(error, "the instance variables of built-in types cannot be found");
}

static bool is_global(const struct reader *r, const u64 *item)
{
	return (word_at(r, item[ITEM_VALUE] + GLOBAL_ID) & ~(u64)ID_SCOPE_MASK) ==
	       ruby_id_of_item(item);
}

static bool is_table_of_globals(struct reader *r, u64 table)
{
	struct records records;
	u32 found = 0;

	FOR_RECORDS (item, r, &records, ruby_id_table(r, table))
		if (is_global(r, item) && ++found == FEWEST_GLOBALS)
			return true;
	return false;
}

bool ruby_root_globals(struct reader *r, GError **error)
{
	u64 table = find_static(r, "rb_alias_variable", is_table_of_globals);
	struct records records;

	FOR_RECORDS (item, r, &records, ruby_id_table(r, table)) {
		u64 data = word_at(r, word_at(r, item[ITEM_VALUE]) + VARIABLE_DATA);
		struct hold hold =
			AS_ROOT(HOLD_OF_PROGRAM, ruby_id_name(r, ruby_id_of_item(item))->name);

		/* One that C defines has the address of its value. */
		if (is_pointer(data) && !ruby_hold_guess(r, data, hold) && data != r->vm)
			ruby_hold_guess(r, word_at(r, data), hold);
	}
	return table || failed(error, "the global variables cannot be found");
}

static void root_exit_blocks(struct reader *r)
{
	g_autoptr(GArray) lists = variables_of(r, "rb_set_end_proc");
	struct hold hold = AS_ROOT(HOLD_OF_RUNTIME, ruby_add_mark(r, "[at_exit]", HEAP_NONE));

	for (guint i = 0; i < lists->len; i++)
		FOR_NODES (node, r, word_at(r, g_array_index(lists, u64, i)), EXIT_NEXT) {
			const struct process_mapping *code =
				ranges_find(r->process->mappings, word_at(r, node));

			if (!code || !code->executable)
				break;
			ruby_hold_guess(r, word_at(r, node + EXIT_BLOCK), hold);
		}
}

/* Their table is the one of the collector's whose keys all have a finalizer. */
static void root_finalizers(struct reader *r)
{
	struct hold hold = AS_ROOT(HOLD_OF_RUNTIME, ruby_add_mark(r, "[finalizers]", HEAP_NONE));
	struct records words, entries;

	FOR_RECORDS (word, r, &words, WORDS_AT(r->objspace, r->walker->gc.count / WORD))
		FOR_RECORDS (entry, r, &entries, ruby_table(r, *word))
			if (flags_of(r, entry[ENTRY_KEY]) & HAS_FINALIZER)
				ruby_hold_guess(r, entry[ENTRY_VALUE], hold);
}

/* rb_gc_register_address and rb_gc_register_mark_object do not say who called them. */
static void root_registered(struct reader *r)
{
	struct hold hold = AS_ROOT(HOLD_OF_RUNTIME, r->names.unknown);
	u64 list = r->at->vm.registered_addresses
			   ? r->vm + past_mutexes(r, r->at->vm.registered_addresses)
			   : r->objspace + r->walker->gc.count + r->at->registered_after_count;

	FOR_NODES (node, r, word_at(r, list), REGISTERED_NEXT)
		ruby_hold_guess(r, word_at(r, word_at(r, node)), hold);
	ruby_hold_guess(r, word_at(r, r->vm + past_mutexes(r, r->at->vm.marked_objects)), hold);
}

void ruby_root_runtime(struct reader *r)
{
	struct hold hold = AS_ROOT(HOLD_OF_RUNTIME, r->names.runtime);
	u64 rest = past_mutexes(r, r->at->vm.marked_objects) + WORD;

	ruby_hold_guess(r, word_at(r, r->vm), hold);
	ruby_hold_guesses(r, r->vm + rest, r->walker->gc.objspace - rest, hold);
	for (u64 i = 0; r->at->vm.boxes && i < BOXES; i++)
		ruby_hold_guesses(r,
				  word_at(r, r->vm + past_mutexes(r, r->at->vm.boxes) + i * WORD),
				  BOX_BYTES, hold);
	/* These names are never freed, so they are nobody else's to answer for. */
	ruby_hold(r, ruby_read_global(r->target->walk, &r->walker->id_table),
		  AS_ROOT(HOLD_OF_PROGRAM, ruby_add_mark(r, "[symbols]", HEAP_NONE)));
	root_exit_blocks(r);
	root_finalizers(r);
	root_registered(r);
}
