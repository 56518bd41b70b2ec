/* The sizes of objects in the JVM. A dump has no headers or padding, and all its ids are as wide.
 */
#include "format/hprof/dump.h"

enum {
	/* A class's fields fill the gaps that its superclasses leave. */
	FIRST_TO_FILL_GAPS = 15,
	LEAST_ALIGNMENT = 8,
	GREATEST_ALIGNMENT = 256,
	/* With fewer, their addresses may share a greater alignment by chance. */
	CLASSES_FOR_ALIGNMENT = 64,
	/* On each side of what is @Contended. */
	CONTENDED_BYTES = 128,
};

/* Above this, references cannot be compressed with the usual alignment. */
#define COMPRESSED_LIMIT (UINT64_C(32) << 30)

/* A dump does not state its release of Java, but each of these fields came with one. */
static const struct {
	const char *class_name, *field;
	u32 release;
} novelties[] = {
	{ "java.lang.Thread", "threadLocalRandomSeed", 8 },
	{ "java.lang.Class", "module", 9 },
	{ "java.lang.Class", "classData", 15 },
	{ "java.lang.Thread", "holder", 19 },
	{ "java.lang.Class", "protectionDomain", 25 },
};

/* What the JVM adds to a class from a release on, and leaves out of the dump. Newest first. */
static const struct addition {
	const char *class_name;
	u32 since, words, references, ints, bytes;
	bool is_contended;
} additions[] = {
	{ "java.lang.Class", 25, .words = 2, .references = 2, .ints = 2 },
	{ "java.lang.Class", 19, .words = 2, .references = 4, .ints = 2 },
	{ "java.lang.Class", 9, .words = 2, .references = 3, .ints = 2 },
	/* The third int is a gap that its order of fields leaves. */
	{ "java.lang.Class", 8, .words = 2, .references = 3, .ints = 3 },
	{ "java.lang.ClassLoader", 8, .words = 1 },
	{ "java.lang.Module", 8, .words = 1 },
	{ "java.lang.Thread", 19, .words = 1, .ints = 1, .bytes = 3 },
	{ "java.lang.Thread", 8, .is_contended = true },
	{ "java.lang.VirtualThread", 25, .words = 1 },
	{ "java.lang.invoke.MemberName", 8, .words = 1 },
	{ "java.lang.invoke.ResolvedMethodName", 25, .words = 1 },
	{ "java.lang.invoke.ResolvedMethodName", 8, .words = 1, .references = 1 },
	{ "java.lang.invoke.MethodHandleNatives$CallSiteContext", 15, .words = 2 },
	{ "java.lang.invoke.MethodHandleNatives$CallSiteContext", 8, .words = 1 },
	{ "jdk.internal.vm.StackChunk", 19, .words = 1, .references = 1, .ints = 2 },
	{ "java.util.concurrent.ConcurrentHashMap$CounterCell", 8, .is_contended = true },
	{ "java.util.concurrent.atomic.Striped64$Cell", 8, .is_contended = true },
};

static u64 round_up(u64 bytes, u32 unit)
{
	return (bytes + unit - 1) & ~(u64)(unit - 1);
}

u32 bytes_of_type(struct dump *dump, u32 type)
{
	static const u8 sizes[TYPE_COUNT] = {
		[TYPE_BOOLEAN] = 1, [TYPE_CHAR] = 2,  [TYPE_FLOAT] = 4, [TYPE_DOUBLE] = 8,
		[TYPE_BYTE] = 1,    [TYPE_SHORT] = 2, [TYPE_INT] = 4,   [TYPE_LONG] = 8,
	};

	if (type == TYPE_OBJECT)
		return dump->stream.id_bytes;
	if (type < TYPE_COUNT && sizes[type])
		return sizes[type];
	stream_fail(&dump->stream, "it is damaged: no type has the number %u", type);
	return 1;
}

void count_field(struct dump *dump, struct field_counts *counts, u32 type)
{
	if (type == TYPE_OBJECT)
		counts->references++;
	else
		counts->of_bytes[bytes_of_type(dump, type)]++;
}

/* Unsafe's constants are the JVM's own word on its layout, and every dump since Java 7 has them. */
void learn_from_static(struct dump *dump, const struct class *class, const char *field, u64 value)
{
	if (dump->has_shape || (!g_str_equal(class->text, "jdk.internal.misc.Unsafe") &&
				!g_str_equal(class->text, "sun.misc.Unsafe")))
		return;
	if (g_str_equal(field, "ARRAY_OBJECT_INDEX_SCALE") && (value == 4 || value == 8))
		dump->shape.reference_bytes = value;
	if (g_str_equal(field, "ARRAY_BYTE_BASE_OFFSET") && value >= 12 && value <= 24)
		dump->shape.array_header_bytes = value;
}

void learn_from_field(struct dump *dump, const struct class *class, const char *field)
{
	for (size_t i = 0; i < G_N_ELEMENTS(novelties) && !dump->has_shape; i++)
		if (g_str_equal(novelties[i].field, field) &&
		    g_str_equal(novelties[i].class_name, class->text))
			dump->shape.release = MAX(dump->shape.release, novelties[i].release);
}

/* Where the dump is silent, the JVM is taken to have its defaults. Ids are addresses. */
static const struct shape *shape_of(struct dump *dump)
{
	struct shape *shape = &dump->shape;
	u64 common_alignment = dump->class_id_bits & -dump->class_id_bits;

	if (dump->has_shape)
		return shape;
	dump->has_shape = true;
	if (!shape->reference_bytes)
		shape->reference_bytes = dump->class_id_bits < COMPRESSED_LIMIT ? 4 : 8;
	if (!shape->array_header_bytes)
		shape->array_header_bytes = dump->stream.id_bytes == 4    ? 12
					    : shape->reference_bytes == 4 ? 16
									  : 24;
	/* An array's header is an object's, then its length, and up to Java 21 padding. */
	shape->header_bytes = MIN(shape->array_header_bytes - sizeof(u32), 2 * sizeof(u64));
	shape->alignment = dump->class_list->len < CLASSES_FOR_ALIGNMENT
				   ? LEAST_ALIGNMENT
				   : CLAMP(common_alignment, LEAST_ALIGNMENT, GREATEST_ALIGNMENT);
	return shape;
}

static u64 primitive_bytes(const struct field_counts *counts, u32 widest)
{
	u64 bytes = 0;

	for (u32 size = 1; size <= widest; size *= 2)
		bytes += (u64)size * counts->of_bytes[size];
	return bytes;
}

/* Before 15, a class's fields go widest first, and only its own can fill the gap before those. */
static u64 end_with_gaps(const struct shape *shape, u64 start, struct field_counts counts)
{
	u64 narrow = primitive_bytes(&counts, sizeof(u32));

	if (counts.of_bytes[sizeof(u64)] && start % sizeof(u64)) {
		start = round_up(start, sizeof(u64));
		if (narrow)
			narrow -= MIN(narrow, sizeof(u32));
		else if (counts.references && shape->reference_bytes == sizeof(u32))
			counts.references--;
	}
	return round_up(start + counts.of_bytes[sizeof(u64)] * sizeof(u64) + narrow,
			shape->reference_bytes) +
	       (u64)counts.references * shape->reference_bytes;
}

static const struct addition *find_addition(const struct shape *shape, const struct class *class)
{
	for (size_t i = 0; i < G_N_ELEMENTS(additions); i++)
		if (additions[i].since <= shape->release &&
		    g_str_equal(additions[i].class_name, class->text))
			return &additions[i];
	return NULL;
}

u64 end_of_fields(struct dump *dump, const struct class *class)
{
	const struct shape *shape = shape_of(dump);
	struct field_counts counts = class->own;

	/* Android spells the header as fields of java.lang.Object. */
	if (!class->super)
		return shape->header_bytes;

	const struct addition *added = find_addition(shape, class);
	u64 start = class->super->fields_end;

	if (added) {
		counts.of_bytes[dump->stream.id_bytes] += added->words;
		counts.of_bytes[sizeof(u32)] += added->ints;
		counts.of_bytes[sizeof(u8)] += added->bytes;
		counts.references += added->references;
		start += added->is_contended * 2 * CONTENDED_BYTES;
	}
	if (shape->release < FIRST_TO_FILL_GAPS)
		return end_with_gaps(shape, start, counts);
	return start + primitive_bytes(&counts, sizeof(u64)) +
	       (u64)counts.references * shape->reference_bytes;
}

u64 instance_bytes(struct dump *dump, const struct class *class, const u8 *fields)
{
	const struct shape *shape = shape_of(dump);
	u64 bytes = round_up(class->fields_end, shape->alignment);

	if (!class->has_stack || !fields)
		return bytes;

	u64 stack = number_at(fields + class->stack_words_offset, sizeof(u32)) * sizeof(u64);
	/* It has a bit for each place where a reference may be. */
	u64 bitmap = round_up(stack / shape->reference_bytes, CHAR_BIT * sizeof(u64)) / CHAR_BIT;

	return round_up(bytes + stack + bitmap, shape->alignment);
}

u64 array_bytes(struct dump *dump, u32 type, u64 length)
{
	const struct shape *shape = shape_of(dump);
	u32 each = type == TYPE_OBJECT ? shape->reference_bytes : bytes_of_type(dump, type);

	return round_up(round_up(shape->array_header_bytes, each) + length * each,
			shape->alignment);
}

u64 mirror_bytes(struct dump *dump, const struct class *class_class, const struct class *class)
{
	const struct shape *shape = shape_of(dump);

	return round_up(
		(class_class ? instance_bytes(dump, class_class, NULL) : shape->header_bytes) +
			primitive_bytes(&class->statics, sizeof(u64)) +
			(u64) class->statics.references * shape->reference_bytes,
		shape->alignment);
}
