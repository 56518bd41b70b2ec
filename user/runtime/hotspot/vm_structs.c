#include "runtime/hotspot/vm_structs.h"

#include <string.h>

enum {
	/* Real tables have under 1,000 entries. */
	MAX_ENTRIES = 8192,
	MAX_ENTRY_BYTES = 128,
	MAX_NAME_BYTES = 128,
	MAX_COLUMNS = 6,
	MAX_FLAGS = 1 << 14,
};

struct vm_structs {
	/* From a name to a number. A field's is its offset or address. */
	GHashTable *fields, *type_bytes, *constants;
	/* From a field's name to its type's. */
	GHashTable *field_types;
};

/* The JVM exports gHotSpotVM<NAME>s, ...<NAME>EntryArrayStride and ...<NAME>Entry<COLUMN>Offset. */
struct table {
	const char *name;
	/* The first is a name, and is null in the entry after the last. */
	const char *columns[MAX_COLUMNS];
	void (*add)(struct vm_structs *structs, const struct loaded_file *loaded, const u64 *row);
};

static char *read_name(const struct loaded_file *loaded, u64 address)
{
	char text[MAX_NAME_BYTES];

	return address && process_read(loaded->process, address, text, sizeof(text))
		       ? g_strndup(text, sizeof(text))
		       : g_strdup("");
}

static void add_field(struct vm_structs *structs, const struct loaded_file *loaded, const u64 *row)
{
	g_autofree char *type = read_name(loaded, row[0]);
	g_autofree char *field = read_name(loaded, row[1]);
	char *name = g_strconcat(type, "::", field, NULL);

	g_hash_table_insert(structs->field_types, g_strdup(name), read_name(loaded, row[2]));
	g_hash_table_insert(structs->fields, name, GSIZE_TO_POINTER((u32)row[3] ? row[5] : row[4]));
}

static void add_type(struct vm_structs *structs, const struct loaded_file *loaded, const u64 *row)
{
	g_hash_table_insert(structs->type_bytes, read_name(loaded, row[0]),
			    GSIZE_TO_POINTER(row[1]));
}

static void add_constant(struct vm_structs *structs, const struct loaded_file *loaded,
			 const u64 *row)
{
	g_hash_table_insert(structs->constants, read_name(loaded, row[0]),
			    GSIZE_TO_POINTER(row[1]));
}

static const struct table tables[] = {
	{ "Struct",
	  { "TypeName", "FieldName", "TypeString", "IsStatic", "Offset", "Address" },
	  add_field },
	{ "Type", { "TypeName", "Size" }, add_type },
	{ "IntConstant", { "Name", "Value" }, add_constant },
};

static u64 read_exported(const struct loaded_file *loaded, const struct table *table,
			 const char *suffix)
{
	g_autofree char *name = g_strconcat("gHotSpotVM", table->name, suffix, NULL);
	const struct elf_symbol *symbol = elf_file_symbol(loaded->elf, name);
	u64 value;

	return symbol && process_read(loaded->process, loaded->bias + symbol->address, &value,
				      sizeof(value))
		       ? value
		       : 0;
}

static void read_table(struct vm_structs *structs, const struct loaded_file *loaded,
		       const struct table *table)
{
	u64 start = read_exported(loaded, table, "s");
	u64 stride = read_exported(loaded, table, "EntryArrayStride");
	u64 offsets[MAX_COLUMNS] = { 0 }, row[MAX_COLUMNS];
	u8 entry[MAX_ENTRY_BYTES + sizeof(u64)] = { 0 };

	if (!stride || stride > MAX_ENTRY_BYTES)
		return;
	for (u32 i = 0; i < MAX_COLUMNS && table->columns[i]; i++) {
		g_autofree char *suffix = g_strconcat("Entry", table->columns[i], "Offset", NULL);

		offsets[i] = read_exported(loaded, table, suffix) % stride;
	}
	for (u64 n = 0; n < MAX_ENTRIES; n++) {
		if (!process_read(loaded->process, start + n * stride, entry, stride))
			return;
		for (u32 i = 0; i < MAX_COLUMNS; i++)
			memcpy(&row[i], entry + offsets[i], sizeof(u64));
		if (!row[0])
			return;
		table->add(structs, loaded, row);
	}
}

static GHashTable *names_new(GDestroyNotify free_value)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

struct vm_structs *vm_structs_read(const struct loaded_file *loaded)
{
	struct vm_structs structs = { names_new(NULL), names_new(NULL), names_new(NULL),
				      names_new(g_free) };

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		read_table(&structs, loaded, &tables[i]);
	return g_memdup2(&structs, sizeof(structs));
}

void vm_structs_free(struct vm_structs *structs)
{
	g_hash_table_unref(structs->fields);
	g_hash_table_unref(structs->type_bytes);
	g_hash_table_unref(structs->constants);
	g_hash_table_unref(structs->field_types);
	g_free(structs);
}

/* The name that was found, as the table holds it, or NULL. */
static const char *look_up(GHashTable *table, const char *names, u64 *number)
{
	g_auto(GStrv) choices = g_strsplit(names, "|", 0);
	gpointer name, value;

	for (char **choice = choices; *choice; choice++) {
		if (g_hash_table_lookup_extended(table, *choice, &name, &value)) {
			*number = GPOINTER_TO_SIZE(value);
			return name;
		}
	}
	return NULL;
}

bool vm_structs_field(const struct vm_structs *structs, const char *names, struct vm_field *field)
{
	const char *name = look_up(structs->fields, names, &field->offset);

	if (!name)
		return false;

	const char *type = g_hash_table_lookup(structs->field_types, name);

	field->bytes = g_str_has_suffix(type, "*") ? sizeof(u64) : 0;
	look_up(structs->type_bytes, type, &field->bytes);
	return true;
}

static bool look_up_u32(GHashTable *table, const char *names, u32 *value)
{
	u64 number = 0;
	bool found = look_up(table, names, &number);

	*value = number;
	return found;
}

bool vm_structs_type_bytes(const struct vm_structs *structs, const char *names, u32 *bytes)
{
	return look_up_u32(structs->type_bytes, names, bytes);
}

bool vm_structs_constant(const struct vm_structs *structs, const char *names, u32 *value)
{
	return look_up_u32(structs->constants, names, value);
}

static u64 read_word(const struct loaded_file *loaded, u64 address)
{
	u64 word;

	return process_read(loaded->process, address, &word, sizeof(word)) ? word : 0;
}

static bool text_is(const struct loaded_file *loaded, u64 address, const char *expected)
{
	char text[64];

	return process_read(loaded->process, address, text, strlen(expected) + 1) &&
	       memcmp(text, expected, strlen(expected) + 1) == 0;
}

u64 vm_structs_flag(const struct vm_structs *structs, const struct loaded_file *loaded,
		    const char *flag)
{
	struct vm_field table, count, name, address;
	u32 bytes;

	if (!vm_structs_field(structs, "JVMFlag::flags|Flag::flags", &table) ||
	    !vm_structs_field(structs, "JVMFlag::numFlags|Flag::numFlags", &count) ||
	    !vm_structs_field(structs, "JVMFlag::_name|Flag::_name", &name) ||
	    !vm_structs_field(structs, "JVMFlag::_addr|Flag::_addr", &address) ||
	    !vm_structs_type_bytes(structs, "JVMFlag|Flag", &bytes))
		return 0;

	u64 entry = read_word(loaded, table.offset);

	for (u64 left = MIN(read_word(loaded, count.offset), MAX_FLAGS); left--; entry += bytes)
		if (text_is(loaded, read_word(loaded, entry + name.offset), flag))
			return read_word(loaded, entry + address.offset);
	return 0;
}
