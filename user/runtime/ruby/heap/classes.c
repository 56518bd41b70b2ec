/* Classes and modules; and their constants and variables, which are roots if Object leads to them.
 */
#include "runtime/ruby/heap/reader.h"

/* rb_const_entry_t */
struct constant {
	u32 flags, line;
	u64 value, file;
};

/* A class or a module, with the place where its constant was set. */
struct namespace
{
	u64 klass;
	char *name, *path;
	u32 line;
};

u64 ruby_class_base(const struct reader *r, u64 klass)
{
	u32 extension = r->walker->at.class_extension;

	return extension ? word_at(r, klass + extension) : klass;
}

static struct span table_of(const struct reader *r, u64 klass, u32 offset)
{
	return ruby_id_table(r, word_at(r, ruby_class_base(r, klass) + offset));
}

static bool read_constant(const struct reader *r, const u64 *item, struct constant *constant)
{
	return process_read(r->process, item[ITEM_VALUE], constant, sizeof(*constant));
}

static void hold_constants(struct reader *r, struct span constants)
{
	struct records records;
	struct constant constant;

	FOR_RECORDS (item, r, &records, constants)
		if (read_constant(r, item, &constant)) {
			ruby_hold(r, constant.value,
				  BY_NAME(ruby_id_name(r, ruby_id_of_item(item))->name));
			ruby_hold(r, constant.file, BY_RUNTIME);
		}
}

/* The tables of an included module are the module's, but for a class that has prepended one. */
static void describe_included(struct reader *r, const struct object *included)
{
	u64 module = member(included, OBJECT_CLASS);
	struct span methods = table_of(r, included->address, r->at->klass.methods);
	bool is_shared = methods.address == table_of(r, module, r->at->klass.methods).address;

	heap_describe(r->graph, included->id, r->names.included_module, included->slot_bytes,
		      FATE_GARBAGE);
	ruby_hold(r, module, BY_RUNTIME);
	if (!is_shared)
		ruby_hold_all(r, methods, ITEM_VALUE, BY_PROGRAM);
}

static void describe_module(struct reader *r, const struct object *module)
{
	struct span methods = table_of(r, module->address, r->at->klass.methods);
	struct span constants = table_of(r, module->address, r->at->klass.constants);
	bool has_fields = r->at->variables == VARIABLES_IN_FIELDS;
	struct variables variables =
		has_fields ? (struct variables){ 0 } : ruby_class_variables(r, module->address);
	u64 klass = member(module, OBJECT_CLASS);
	/* A singleton class that has none of its own borrows one. */
	bool is_singleton = module->flags & r->walker->traits.singleton_flag &&
			    (module->flags & TYPE_MASK) == TYPE_CLASS;

	heap_describe(r->graph, module->id,
		      is_singleton ? r->names.singleton_class : ruby_class_facts(r, klass)->name,
		      module->slot_bytes + methods.bytes + constants.bytes + variables.span.bytes,
		      FATE_GARBAGE);
	ruby_hold(r, klass, is_singleton ? BY_RUNTIME : BY_PROGRAM);
	ruby_hold_all(r, methods, ITEM_VALUE, BY_PROGRAM);
	hold_constants(r, constants);
	ruby_hold_variables(r, &variables);
	if (has_fields)
		ruby_hold(r, member(module, r->at->klass.variables), BY_PROGRAM);
}

void ruby_describe_class(struct reader *r, const struct object *klass)
{
	u64 super = member(klass, r->at->klass.super);

	if ((klass->flags & TYPE_MASK) == TYPE_INCLUDED_MODULE)
		describe_included(r, klass);
	else
		describe_module(r, klass);
	ruby_hold(r, super, type_of(r, super) == TYPE_INCLUDED_MODULE ? BY_PROGRAM : BY_RUNTIME);
	ruby_hold_all(r, table_of(r, klass->address, r->at->klass.callable_methods), ITEM_VALUE,
		      BY_RUNTIME);
	/* Its name, its origin, the class that it refines and the object that it is attached to. */
	ruby_hold_guesses(r, ruby_class_base(r, klass->address) + OBJECT_BODY,
			  r->at->klass.bytes - OBJECT_BODY, BY_RUNTIME);
}

static void add_root(struct reader *r, u64 value, const struct namespace *named)
{
	struct heap_name name = { named->name, named->path, named->line };

	ruby_hold(r, value, AS_ROOT(HOLD_OF_PROGRAM, heap_add_name(r->graph, &name)));
}

static void root_variable(struct reader *r, const struct id_name *variable, u64 value,
			  void *context)
{
	const struct namespace *owner = context;

	if (!is_pointer(value) || variable->text[0] != '@')
		return;

	g_autofree char *name = g_strconcat(owner->name, ".", variable->text, NULL);

	add_root(r, value, &(struct namespace){ 0, name, owner->path, owner->line });
}

/* A module that has another name is left to that one, and its parent refers to it anyway. */
static bool root_module(struct reader *r, const struct namespace *module)
{
	struct class_facts *facts = ruby_class_facts(r, module->klass);
	g_autofree char *own_name = ruby_class_path(r, module->klass);

	if (facts->is_rooted || g_strcmp0(own_name, module->name))
		return false;
	facts->is_rooted = true;
	if (facts->real_class == module->klass)
		facts->name = heap_add_name(
			r->graph, &(struct heap_name){ module->name, module->path, module->line });
	add_root(r, module->klass, module);
	return true;
}

static void clear_namespace(void *namespace)
{
	g_free(((struct namespace *)namespace)->name);
	g_free(((struct namespace *)namespace)->path);
}

static void root_namespace(struct reader *r, struct namespace owner, GArray *namespaces)
{
	struct variables variables = ruby_class_variables(r, owner.klass);
	struct records records;
	struct constant constant;

	ruby_each_variable(r, &variables, root_variable, &owner);
	FOR_RECORDS (item, r, &records, table_of(r, owner.klass, r->at->klass.constants)) {
		if (!read_constant(r, item, &constant) || !is_pointer(constant.value))
			continue;

		const char *text = ruby_id_name(r, ruby_id_of_item(item))->text;
		u32 type = type_of(r, constant.value);
		struct namespace named = { constant.value,
					   owner.klass == r->object_class
						   ? g_strdup(text)
						   : g_strconcat(owner.name, "::", text, NULL),
					   constant.line ? ruby_text(r, constant.file) : NULL,
					   constant.line };

		if (type != TYPE_CLASS && type != TYPE_MODULE) {
			add_root(r, constant.value, &named);
		} else if (root_module(r, &named)) {
			g_array_append_val(namespaces, named);
			continue;
		}
		clear_namespace(&named);
	}
}

bool ruby_root_constants(struct reader *r, GError **error)
{
	g_autoptr(GArray) namespaces = g_array_new(FALSE, FALSE, sizeof(struct namespace));
	struct namespace object = { r->object_class, g_strdup("Object") };

	g_array_set_clear_func(namespaces, clear_namespace);
	g_array_append_val(namespaces, object);
	if (!root_module(r, &object))
		return failed(error, "Object is not called Object");
	for (guint i = 0; i < namespaces->len; i++)
		root_namespace(r, g_array_index(namespaces, struct namespace, i), namespaces);
	return namespaces->len > 1 || failed(error, "Object has no classes among its constants");
}
