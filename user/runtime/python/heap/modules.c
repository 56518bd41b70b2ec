/*
 * The variables of modules and of their classes, as roots. An object keeps the first name that it
 * gets. sys.modules is in the order that imports ended, so that is the defining module's.
 */
#include "runtime/python/heap/reader.h"

enum {
	/* Of classes within classes. */
	MAX_NESTING = 8,
};

/* A module or a class. */
struct scope {
	u64 dict;
	char *name;
	const char *file;
	u32 depth;
};

static void clear_scope(gpointer scope)
{
	g_free(((struct scope *)scope)->name);
}

static u32 add_name(struct reader *reader, const char *text, const char *file)
{
	return heap_add_name(reader->graph, &(struct heap_name){ text, file });
}

/* Takes the name. Functions refer to the dict too, so it is a root under the scope's own name. */
static void add_scope(struct reader *reader, GArray *scopes, struct scope scope)
{
	if (py_add_root(reader, scope.dict, add_name(reader, scope.name, scope.file),
			HOLD_OF_PROGRAM)) {
		py_mark(reader, scope.dict, IS_NAMESPACE);
		g_array_append_val(scopes, scope);
	} else {
		g_free(scope.name);
	}
}

static void add_module(struct reader *reader, GArray *scopes, const char *name, u64 module)
{
	const struct shape *shape = py_identify(reader, module, NULL);

	if (!shape || !g_str_equal(shape->kind->type, "module"))
		return;

	u64 dict = py_word(reader, module + reader->at.module_dict);

	if (!g_hash_table_contains(reader->module_files, name))
		g_hash_table_insert(reader->module_files, g_strdup(name),
				    py_text(reader, py_lookup(reader, dict, "__file__")));

	const char *file = g_hash_table_lookup(reader->module_files, name);

	py_add_root(reader, module, add_name(reader, name, file), HOLD_OF_PROGRAM);
	add_scope(reader, scopes, (struct scope){ dict, g_strdup(name), file });
}

/* The main module comes early in sys.modules, but imports the others. */
static void add_modules(struct reader *reader, GArray *scopes, u64 modules)
{
	struct entries entries;

	for (py_entries_begin(&entries, reader, modules); py_entries_next(&entries);) {
		g_autofree char *name = py_text(reader, entries.key);

		if (name && !g_str_equal(name, "__main__"))
			add_module(reader, scopes, name, entries.value);
	}
	add_module(reader, scopes, "__main__", py_lookup(reader, modules, "__main__"));
}

static bool is_class(struct reader *reader, u64 address)
{
	return py_is(reader, address, TYPE_OF_TYPES) &&
	       py_word(reader, address + reader->at.type_flags) & TYPE_IS_CLASS;
}

/* The compiler interns the names of variables. Any other key was put there as data. */
static void hold_variables(struct reader *reader, GArray *scopes, struct scope scope)
{
	struct entries entries;

	for (py_entries_begin(&entries, reader, scope.dict); py_entries_next(&entries);) {
		u32 object = py_object(reader, entries.value);

		if (!py_is_interned(reader, entries.key))
			continue;
		py_add_root(reader, entries.key, reader->names_mark, HOLD_OF_PROGRAM);
		if (!object || *py_marks(reader, object) & IS_ROOT)
			continue;

		g_autofree char *key = py_text(reader, entries.key);
		g_autofree char *name = key ? g_strconcat(scope.name, ".", key, NULL) : NULL;

		if (name &&
		    py_add_root(reader, entries.value, add_name(reader, name, scope.file),
				HOLD_OF_PROGRAM) &&
		    scope.depth < MAX_NESTING && is_class(reader, entries.value))
			add_scope(reader, scopes,
				  (struct scope){
					  py_word(reader, entries.value + reader->at.type_dict),
					  g_steal_pointer(&name), scope.file, scope.depth + 1 });
	}
}

void py_hold_modules(struct reader *reader, u64 interpreter)
{
	g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(struct scope));
	u64 modules = py_modules(reader, interpreter);

	g_array_set_clear_func(scopes, clear_scope);
	py_add_root(reader, modules, py_name(reader, "sys.modules"), HOLD_OF_PROGRAM);
	add_modules(reader, scopes, modules);
	for (guint i = 0; i < scopes->len; i++)
		hold_variables(reader, scopes, g_array_index(scopes, struct scope, i));
}
