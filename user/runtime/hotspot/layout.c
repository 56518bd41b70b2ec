/* From a JVM's vmStructs to its layout. */
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/vm_structs.h"
#include "walk/hotspot/hotspot.h"

enum {
	/* Up to Java 8 the major version is that of HotSpot itself, which then was this. */
	HOTSPOT_OF_JAVA_8 = 25,
	FIRST_TO_EXCLUDE_ZERO = 20,
	/* ConstMethodFlags::_misc_is_hidden, which vmStructs leaves out. */
	CONST_METHOD_HIDDEN = 1 << 12,
	/* In 8, Method::_hidden is one of the bit fields in the byte after _intrinsic_id. */
	BIT_FIELD_HIDDEN = 1 << 3,
};

enum source {
	FIELD,
	/* Only the offset counts. */
	EMBEDDED,
	STATIC,
	TYPE_BYTES,
	CONSTANT,
};

struct fact {
	u32 member;
	enum source source;
	const char *names;
	bool optional;
};

#define IN_LAYOUT(member) offsetof(struct hotspot_layout, member)
#define AT(member) IN_LAYOUT(at.member), FIELD
#define MONITORS(member) IN_LAYOUT(monitors.member), EMBEDDED

static const struct fact common_facts[] = {
	{ IN_LAYOUT(globals.code_heaps), STATIC, "CodeCache::_heaps|CodeCache::_heap" },
	{ IN_LAYOUT(globals.interpreter), STATIC, "AbstractInterpreter::_code" },
	{ IN_LAYOUT(globals.call_stub_return), STATIC, "StubRoutines::_call_stub_return_address" },
	{ IN_LAYOUT(globals.java_heap), STATIC, "Universe::_collectedHeap" },
	{ IN_LAYOUT(globals.oop_base), STATIC,
	  "CompressedOops::_base|CompressedOops::_narrow_oop._base|Universe::_narrow_oop._base" },
	{ IN_LAYOUT(globals.oop_shift), STATIC,
	  "CompressedOops::_shift|CompressedOops::_narrow_oop._shift|Universe::_narrow_oop._shift" },
	{ IN_LAYOUT(block_bytes), TYPE_BYTES, "HeapBlock" },
	{ IN_LAYOUT(nmethod_bytes), TYPE_BYTES, "nmethod" },
	{ IN_LAYOUT(desc_bytes), TYPE_BYTES, "PcDesc" },
	{ IN_LAYOUT(const_bytes), TYPE_BYTES, "ConstMethod" },
	{ IN_LAYOUT(pool_bytes), TYPE_BYTES, "ConstantPool" },
	{ IN_LAYOUT(has_lines_flag), CONSTANT,
	  "ConstMethodFlags::_misc_has_linenumber_table|ConstMethod::_has_linenumber_table" },
	{ IN_LAYOUT(method_hidden_flag), CONSTANT, "Method::_hidden", true },
	{ IN_LAYOUT(at.heap_memory), EMBEDDED, "CodeHeap::_memory" },
	{ IN_LAYOUT(at.heap_segment_map), EMBEDDED, "CodeHeap::_segmap" },
	{ AT(heap_segment_shift), "CodeHeap::_log2_segment_size" },
	{ AT(space_low), "VirtualSpace::_low" },
	{ AT(space_high), "VirtualSpace::_high" },
	{ AT(block_used), "HeapBlock::Header::_used" },
	{ AT(queue_start), "StubQueue::_stub_buffer" },
	{ AT(queue_bytes), "StubQueue::_buffer_limit" },
	{ AT(collections), "CollectedHeap::_total_collections" },
	{ AT(blob_name), "CodeBlob::_name" },
	{ AT(blob_bytes), "CodeBlob::_size" },
	{ AT(blob_header_bytes), "CodeBlob::_header_size" },
	{ AT(blob_frame_words), "CodeBlob::_frame_size" },
	{ AT(blob_frame_complete), "CodeBlob::_frame_complete_offset" },
	{ AT(compiled_method), "nmethod::_method|CompiledMethod::_method" },
	{ AT(compile_id), "nmethod::_compile_id" },
	{ AT(original_pc), "nmethod::_orig_pc_offset" },
	{ AT(osr_entry), "nmethod::_osr_entry_point" },
	{ AT(stubs.offset), "nmethod::_stub_offset" },
	{ AT(pc_descs.offset), "nmethod::_scopes_pcs_offset" },
	{ AT(desc_pc), "PcDesc::_pc_offset" },
	{ AT(desc_scope), "PcDesc::_scope_decode_offset" },
	{ AT(method_const), "Method::_constMethod" },
	{ AT(method_flags), "Method::_flags", true },
	{ AT(const_pool), "ConstMethod::_constants" },
	{ AT(const_flags), "ConstMethod::_flags._flags|ConstMethod::_flags" },
	{ AT(const_code_bytes), "ConstMethod::_code_size" },
	{ AT(const_name), "ConstMethod::_name_index" },
	{ AT(pool_holder), "ConstantPool::_pool_holder" },
	{ AT(pool_source), "ConstantPool::_source_file_name_index", true },
	{ AT(class_name), "Klass::_name" },
	{ AT(class_pool), "InstanceKlass::_constants" },
	{ AT(class_source), "InstanceKlass::_source_file_name_index", true },
	{ AT(symbol_bytes), "Symbol::_length" },
	{ IN_LAYOUT(at.symbol_text), EMBEDDED, "Symbol::_body" },
	{ 0 },
};

/* From 9 on the code cache may have several heaps. */
static const struct fact segmented_facts[] = {
	{ IN_LAYOUT(globals.code_low), STATIC, "CodeCache::_low_bound" },
	{ IN_LAYOUT(globals.code_high), STATIC, "CodeCache::_high_bound" },
	{ AT(array_length), "GrowableArrayBase::_len|GenericGrowableArray::_len" },
	{ AT(array_items), "GrowableArray<int>::_data" },
	{ 0 },
};

/* In 8 an nmethod finds all its parts by offsets. */
static const struct fact java_8_facts[] = {
	{ AT(code.offset), "CodeBlob::_code_offset" },
	{ AT(deopt_handler.offset), "nmethod::_deoptimize_offset" },
	{ AT(deopt_method_handle_handler.offset), "nmethod::_deoptimize_mh_offset" },
	{ AT(pc_descs_end.offset), "nmethod::_dependencies_offset" },
	{ AT(scopes.offset), "nmethod::_scopes_data_offset" },
	{ AT(metadata.offset), "nmethod::_metadata_offset" },
	{ AT(method_flags), "Method::_intrinsic_id" },
	{ 0 },
};

/* Up to 22 an nmethod holds all its data. */
static const struct fact inner_data_facts[] = {
	{ AT(code.base), "CodeBlob::_code_begin" },
	{ AT(deopt_handler.base), "CompiledMethod::_deopt_handler_begin" },
	{ AT(deopt_method_handle_handler.base), "CompiledMethod::_deopt_mh_handler_begin" },
	{ AT(pc_descs_end.offset), "nmethod::_dependencies_offset" },
	{ AT(scopes.base), "CompiledMethod::_scopes_data_begin" },
	{ AT(metadata.offset), "nmethod::_metadata_offset" },
	{ 0 },
};

/* From 25 on it points to two blocks of it. */
static const struct fact outer_data_facts[] = {
	{ AT(metadata.base), "CodeBlob::_mutable_data" },
	{ AT(metadata.offset), "CodeBlob::_relocation_size" },
	{ AT(code.offset), "CodeBlob::_code_offset" },
	{ AT(deopt_handler.offset), "nmethod::_deopt_handler_offset" },
	{ AT(deopt_method_handle_handler.offset), "nmethod::_deopt_mh_handler_offset" },
	{ AT(pc_descs.base), "nmethod::_immutable_data" },
	{ AT(pc_descs_end.base), "nmethod::_immutable_data" },
	{ AT(pc_descs_end.offset), "nmethod::_scopes_data_offset" },
	{ AT(scopes.base), "nmethod::_immutable_data" },
	{ AT(scopes.offset), "nmethod::_scopes_data_offset" },
	{ 0 },
};

static const struct fact monitor_facts[] = {
	{ MONITORS(object), "ObjectMonitor::_object" },
	{ MONITORS(owner), "ObjectMonitor::_owner" },
	{ MONITORS(stack_locker), "ObjectMonitor::_stack_locker", true },
	{ MONITORS(state), "JavaThread::_thread_state" },
	{ MONITORS(stack_base), "JavaThread::_stack_base|Thread::_stack_base" },
	{ MONITORS(stack_bytes), "JavaThread::_stack_size|Thread::_stack_size" },
	{ MONITORS(owner_id), "JavaThread::_monitor_owner_id", true },
	{ MONITORS(lock_stack), "JavaThread::_lock_stack", true },
	{ MONITORS(lock_stack_top), "LockStack::_top", true },
	{ MONITORS(lock_stack_base), "LockStack::_base[0]", true },
	{ IN_LAYOUT(monitors.class_base), STATIC,
	  "CompressedKlassPointers::_base|CompressedKlassPointers::_narrow_klass._base|Universe::_narrow_klass._base" },
	{ IN_LAYOUT(monitors.class_shift), STATIC,
	  "CompressedKlassPointers::_shift|CompressedKlassPointers::_narrow_klass._shift|Universe::_narrow_klass._shift" },
	/* Last, since it says that all the others were found. */
	{ MONITORS(pending),
	  "JavaThread::_current_pending_monitor|Thread::_current_pending_monitor" },
	{ 0 },
};

static const struct fact thread_facts[] = {
	{ IN_LAYOUT(threads.own_name), EMBEDDED, "NamedThread::_name", true },
	{ IN_LAYOUT(threads.object), EMBEDDED, "JavaThread::_threadObj", true },
	{ IN_LAYOUT(threads.carried), EMBEDDED, "JavaThread::_vthread", true },
	{ 0 },
};

static bool is_plain(struct vm_field field)
{
	return field.bytes && field.bytes <= sizeof(u64) && sizeof(u64) % field.bytes == 0 &&
	       field.offset % field.bytes == 0;
}

static bool find_fact(const struct vm_structs *structs, u64 bias, const struct fact *fact,
		      void *member)
{
	struct vm_field field;

	if (fact->source == TYPE_BYTES)
		return vm_structs_type_bytes(structs, fact->names, member) && *(u32 *)member;
	if (fact->source == CONSTANT)
		return vm_structs_constant(structs, fact->names, member);
	if (!vm_structs_field(structs, fact->names, &field))
		return false;
	if (fact->source == STATIC) {
		*(u64 *)member = field.offset - bias;
		return true;
	}
	if (field.offset > G_MAXUINT16 || (fact->source == FIELD && !is_plain(field)))
		return false;
	*(union hotspot_field *)member = (union hotspot_field){ { field.offset, field.bytes } };
	return true;
}

static bool find_facts(const struct vm_structs *structs, u64 bias, const struct fact *facts,
		       struct hotspot_layout *layout, GError **error)
{
	for (const struct fact *fact = facts; fact->names; fact++)
		if (!find_fact(structs, bias, fact, (char *)layout + fact->member) &&
		    !fact->optional)
			return failed(error, "its vmStructs do not describe %s", fact->names);
	return true;
}

static u32 read_static(const struct vm_structs *structs, const struct loaded_file *loaded,
		       const char *names)
{
	struct vm_field field;

	return vm_structs_field(structs, names, &field)
		       ? process_read_number(loaded->process, field.offset, sizeof(u32))
		       : 0;
}

static bool has_field(const struct vm_structs *structs, const char *name)
{
	return vm_structs_field(structs, name, &(struct vm_field){ 0 });
}

static bool find_java_8(const struct vm_structs *structs, u64 bias, struct hotspot_layout *layout,
			GError **error)
{
	if (!find_facts(structs, bias, java_8_facts, layout, error))
		return false;
	layout->at.method_flags.offset += layout->at.method_flags.bytes;
	layout->method_hidden_flag = BIT_FIELD_HIDDEN;
	return true;
}

static bool find_layout(const struct vm_structs *structs, u64 bias, struct hotspot_layout *layout,
			GError **error)
{
	bool outer = has_field(structs, "nmethod::_immutable_data");

	if (layout->major_version < HOTSPOT_OLDEST_VERSION)
		return failed(error, "it is older than %u", HOTSPOT_OLDEST_VERSION);
	if (!find_facts(structs, bias, common_facts, layout, error))
		return false;
	if (layout->major_version == 8)
		return find_java_8(structs, bias, layout, error);
	if (!find_facts(structs, bias, segmented_facts, layout, error) ||
	    !find_facts(structs, bias, outer ? outer_data_facts : inner_data_facts, layout, error))
		return false;
	layout->const_hidden_flag = layout->method_hidden_flag ? 0 : CONST_METHOD_HIDDEN;
	layout->excluded_bytes = layout->major_version >= FIRST_TO_EXCLUDE_ZERO;
	return true;
}

enum check_result hotspot_learn(struct runtime_image *image, const struct loaded_file *loaded,
				GError **error)
{
	g_autoptr(VmStructs) structs = vm_structs_read(loaded);
	struct hotspot_layout *kept = (struct hotspot_layout *)image->raw.layout;
	struct hotspot_layout layout = { .symbols = kept->symbols,
					 .threads = kept->threads,
					 .locks = kept->locks };
	/* The call stub is made after the tables are, and before any Java code runs. */
	const char *booted = "StubRoutines::_call_stub_return_address";

	layout.major_version =
		read_static(structs, loaded, "Abstract_VM_Version::_vm_major_version");
	if (!read_static(structs, loaded, booted))
		return CHECK_NOT_YET;
	/* Late updates of 6 have the HotSpot of 7. */
	if (has_field(structs, "CodeCache::_heap"))
		layout.major_version = layout.major_version == HOTSPOT_OF_JAVA_8 ? 8 : 7;
	g_snprintf(image->version, sizeof(image->version), "%u", layout.major_version);
	if (!find_layout(structs, loaded->bias, &layout, error)) {
		g_prefix_error(error, "version %s cannot be read: ", image->version);
		return CHECK_FAILED;
	}
	if (find_facts(structs, loaded->bias, monitor_facts, &layout, NULL)) {
		hotspot_learn_headers(structs, loaded, &layout);
		find_facts(structs, loaded->bias, thread_facts, &layout, NULL);
	}
	*kept = layout;
	return CHECK_PASSED;
}
