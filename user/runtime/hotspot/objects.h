/*
 * Reads the objects of a live JVM by the names of their fields. It knows Java from 21 on, under the
 * collectors that move objects only while the program is stopped.
 */
#pragma once

#include "runtime/hotspot/vm_structs.h"

struct java_class {
	u64 klass;
	/* As the JVM spells it: java/lang/Thread. */
	char *name;
	/* From a field's name to its offset. Those that it inherits are there too. */
	GHashTable *fields;
};

struct java_objects;

/* It reads through the walk, which must stay bound to the JVM. */
struct java_objects *java_objects_new(struct walk *w, const struct vm_structs *structs,
				      GError **error);
void java_objects_free(struct java_objects *objects);

/* The class of whatever is no object has no fields, and "" for a name. */
const struct java_class *java_class_of(struct java_objects *objects, u64 object);
/* One that the boot loader has loaded, or NULL. */
const struct java_class *java_boot_class(struct java_objects *objects, const char *name);
/* Its java.lang.Class, which has its static fields. */
u64 java_mirror(struct java_objects *objects, const struct java_class *class);

/* These give 0 if the class has no such field. The object is an instance or the mirror. */
u32 java_int(struct java_objects *objects, const struct java_class *class, u64 object,
	     const char *field);
u64 java_reference(struct java_objects *objects, const struct java_class *class, u64 object,
		   const char *field);
/* Appends it, as u64, unless it is null. */
void java_add_object(GArray *objects, u64 object);
/* The same for each of an array's references. */
void java_add_elements(struct java_objects *objects, const struct java_class *class, u64 array,
		       GArray *elements);
/* The same for the java.lang.Thread of each platform thread, and those that they carry. */
void java_add_threads(struct java_objects *objects, GArray *threads);

/* See struct runtime_tasks. */
u64 java_epoch(struct java_objects *objects);

typedef struct java_objects JavaObjects;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JavaObjects, java_objects_free)
