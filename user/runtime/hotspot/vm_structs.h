/* vmStructs: the tables in which a JVM describes its own C++ types, for debuggers. */
#pragma once

#include "runtime/runtime.h"

struct vm_structs;

struct vm_field {
	/* Within the object, or the address of a static field. */
	u64 offset;
	/* 0 if the tables do not give its type's size. */
	u64 bytes;
};

/* The tables are empty until the JVM's static constructors have run. */
struct vm_structs *vm_structs_read(const struct loaded_file *loaded);
void vm_structs_free(struct vm_structs *structs);

/* Each takes the names that versions have had, with | between them, and uses the first it has. */

/* Of the form Type::field. */
bool vm_structs_field(const struct vm_structs *structs, const char *names, struct vm_field *field);
bool vm_structs_type_bytes(const struct vm_structs *structs, const char *names, u32 *bytes);
bool vm_structs_constant(const struct vm_structs *structs, const char *names, u32 *value);

/* The address of the variable behind an -XX option, or 0. */
u64 vm_structs_flag(const struct vm_structs *structs, const struct loaded_file *loaded,
		    const char *flag);

typedef struct vm_structs VmStructs;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VmStructs, vm_structs_free)
