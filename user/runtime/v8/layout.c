/* V8 describes most of its layout in constants called v8dbg_*. The rest goes by its version. */
#include <stddef.h>

#include "runtime/v8/v8.h"

/* What no constant says. A constant that a build does have comes first. */
static const struct version {
	int major, minor, node;
	/* Of EmbeddedData::LayoutDescription. */
	u32 builtin_words;
	struct v8_layout layout;
} versions
	[] = {
		// clang-format off
	{ 10, 2, 18, 7, {
		.types = { .first_function = 2065, .last_function = 2080 },
		.at = { .bytecode_positions = 32, .code_data = 16, .code_positions = 24 },
		.deopt_literals = 2, .deopt_id = 5, .deopt_shared = 6, .deopt_inlinings = 7,
		.regexp_kind = 3, .position_flag_bits = 1 } },
	{ 11, 3, 20, 8, {
		.types = { .first_function = 2066, .last_function = 2081 },
		.at = { .bytecode_positions = 32, .code_data = 16, .code_positions = 24,
			.code_start = 40, .code_flags = 48, .code_bytes = 56 },
		.regexp_kind = 3, .position_flag_bits = 1 } },
	{ 12, 4, 22, 3, {
		.at = { .bytecode_positions = 24, .code_data = 8, .code_positions = 16 },
		.regexp_kind = 3, .position_flag_bits = 1 } },
	{ 13, 6, 24, 3, {
		.at = { .bytecode_positions = 24, .code_data = 8, .code_positions = 16 },
		.scope_start = 3, .regexp_kind = 3, .position_flag_bits = 1,
		/* TRANSLATION_OPCODE_LIST */
		.operation_count = 45,
		.operand_counts = { 6, 4, 3, 3, 2, 1, 3, 4, 3, 3, 3, 1, 0, 0, 3, 3, 1, 1, 1, 0, 1, 1, 1,
				    1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 2, 1 } } },
	{ 14, 6, 26, 3, {
		.at = { .bytecode_positions = 24, .code_data = 8, .code_positions = 16 },
		.scope_start = 3, .regexp_kind = 4, .position_flag_bits = 2 } },
		// clang-format on
	};

#define FIELD(member) offsetof(struct v8_layout, member)

/* The names that a constant has had. */
static const struct constant {
	size_t field;
	const char *names[4];
	bool is_optional;
} constants[] = {
	{ FIELD(types.first_function), { "FirstJSFunctionType" } },
	{ FIELD(types.last_function), { "LastJSFunctionType" } },
	{ FIELD(types.shared), { "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE" } },
	{ FIELD(types.script), { "type_Script__SCRIPT_TYPE" } },
	{ FIELD(types.scope), { "type_ScopeInfo__SCOPE_INFO_TYPE" } },
	{ FIELD(types.code), { "type_Code__CODE_TYPE" } },
	{ FIELD(types.bytecode), { "type_BytecodeArray__BYTECODE_ARRAY_TYPE" } },
	{ FIELD(types.interpreter_data), { "type_InterpreterData__INTERPRETER_DATA_TYPE" } },
	{ FIELD(types.byte_array),
	  { "type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE", "type_ByteArray__BYTE_ARRAY_TYPE" } },
	{ FIELD(at.function_shared), { "class_JSFunction__shared__SharedFunctionInfo" } },
	{ FIELD(at.shared_name),
	  { "class_SharedFunctionInfo__name_or_scope_info__Object",
	    "class_SharedFunctionInfo__name_or_scope_info__Tagged_Object_",
	    "class_SharedFunctionInfo__name_or_scope_info__Tagged_NameOrScopeInfoT_" } },
	{ FIELD(at.shared_script),
	  { "class_SharedFunctionInfo__script_or_debug_info__HeapObject",
	    "class_SharedFunctionInfo__script__Tagged_HeapObject_" } },
	{ FIELD(at.shared_flags), { "class_SharedFunctionInfo__flags__int" } },
	{ FIELD(at.bytecode_data), { "class_BytecodeArray__data__uintptr_t" } },
	{ FIELD(at.code_start), { "class_Code__instruction_start__Address" }, .is_optional = true },
	{ FIELD(at.code_flags), { "class_Code__flags__uint32_t" } },
	{ FIELD(at.code_bytes), { "class_Code__instruction_size__int" } },
	{ FIELD(scope_variables), { "scopeinfo_idx_first_vars" } },
	{ FIELD(deopt_literals), { "DeoptimizationDataLiteralArrayIndex" } },
	{ FIELD(deopt_id), { "DeoptimizationDataOptimizationIdIndex" } },
	{ FIELD(deopt_shared),
	  { "DeoptimizationDataSharedFunctionInfoIndex",
	    "DeoptimizationDataWrappedSharedFunctionInfoIndex" } },
	{ FIELD(deopt_inlinings), { "DeoptimizationDataInliningPositionsIndex" } },
	{ FIELD(code_header_bytes),
	  { "class_InstructionStream__instruction_start__uintptr_t",
	    "class_Code__instruction_start__uintptr_t" } },
	{ FIELD(baseline_kind), { "CodeKindBaseline" } },
	{ FIELD(builtin_exit_frame), { "frametype_BuiltinExitFrame" } },
};

/* What the walker takes for granted. The first differs where pointers are compressed. */
static const struct assumption {
	const char *name;
	int value;
} assumptions[] = {
	{ "TaggedSize", 8 },
	{ "SmiShiftSize", V8_SMALL_INTEGER_SHIFT - 1 },
	{ "class_Map__instance_type__uint16_t", V8_MAP_TYPE },
	{ "class_FixedArray__data__uintptr_t", V8_ARRAY_DATA },
	{ "class_String__length__int32_t", V8_STRING_LENGTH },
	{ "class_ConsString__second__String", V8_STRING_SECOND },
	{ "class_Script__name__Object", V8_SCRIPT_NAME },
	{ "class_Script__line_ends__Object", V8_SCRIPT_LINE_ENDS },
	{ "off_fp_function", V8_FRAME_FUNCTION },
	{ "off_fp_bytecode_offset", V8_FRAME_BYTECODE_OFFSET },
};

/* Those that WebAssembly's own code makes, and the wrappers that it is called through. */
static const char *const wasm_frames[] = { "frametype_WasmFrame", "frametype_JsToWasmFrame",
					   "frametype_WasmToJsFrame", "frametype_WasmExitFrame",
					   "frametype_WasmSegmentStartFrame" };

/* A variable that is 0 may have no bytes in the file. */
static bool read_integer(struct elf_file *file, const char *prefix, const char *name, int *value)
{
	g_autofree char *full_name = g_strconcat(prefix, name, NULL);
	const struct elf_symbol *symbol = elf_file_symbol(file, full_name);

	*value = 0;
	if (symbol)
		elf_file_read(file, symbol->address, value, sizeof(*value));
	return symbol;
}

static bool read_constant(struct elf_file *file, const char *name, int *value)
{
	return read_integer(file, "v8dbg_", name, value);
}

static const struct version *find_version(struct runtime_image *image, struct elf_file *file,
					  GError **error)
{
	static const char prefix[] = "_ZN2v88internal7Version";
	int major, minor, build;

	read_integer(file, prefix, "6major_E", &major);
	read_integer(file, prefix, "6minor_E", &minor);
	read_integer(file, prefix, "6build_E", &build);
	for (const struct version *row = versions; row < versions + G_N_ELEMENTS(versions); row++) {
		if (row->major == major && row->minor == minor) {
			g_snprintf(image->version, sizeof(image->version), "%d (V8 %d.%d.%d)",
				   row->node, major, minor, build);
			return row;
		}
	}
	(void)failed(error, "V8 %d.%d is not that of Node.js 18, 20, 22, 24 or 26", major, minor);
	return NULL;
}

static bool take_constant(struct v8_layout *layout, const struct constant *constant,
			  struct elf_file *file, GError **error)
{
	u16 *field = (u16 *)((char *)layout + constant->field);
	int value;

	for (const char *const *name = constant->names; *name; name++) {
		if (read_constant(file, *name, &value)) {
			*field = value;
			return true;
		}
	}
	return *field || constant->is_optional ||
	       failed(error, "it does not export v8dbg_%s", constant->names[0]);
}

static bool read_layout(struct v8_layout *layout, struct elf_file *file, GError **error)
{
	int value;

	for (size_t i = 0; i < G_N_ELEMENTS(assumptions); i++) {
		if (!read_constant(file, assumptions[i].name, &value))
			return failed(error, "it does not export v8dbg_%s", assumptions[i].name);
		if (value != assumptions[i].value)
			return failed(error, "its v8dbg_%s is %d, and not %d", assumptions[i].name,
				      value, assumptions[i].value);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
		if (!take_constant(layout, &constants[i], file, error))
			return false;
	for (size_t i = 0; i < G_N_ELEMENTS(wasm_frames); i++)
		if (read_constant(file, wasm_frames[i], &value))
			layout->wasm_frames |= 1ULL << (value & 63);
	return true;
}

/* They say what the event loop was doing, so they are shown as if libuv were a library. */
static void set_libuv_apart(struct runtime_image *image, struct elf_file *file)
{
	const GArray *symbols = elf_file_symbols(file);

	for (guint i = 0; i < symbols->len; i++) {
		const struct elf_symbol *symbol = &g_array_index(symbols, struct elf_symbol, i);
		struct address_range range = { symbol->address, symbol->address + symbol->size };

		if (symbol->type == STT_FUNC && g_str_has_prefix(symbol->name, "uv_"))
			g_array_append_val(image->host_functions, range);
	}
	ranges_sort(image->host_functions);
}

bool v8_examine(struct runtime_image *image, struct elf_file *file, struct elf_file *debug_file,
		GError **error)
{
	struct v8_layout *layout = (struct v8_layout *)image->raw.layout;
	const struct version *version = find_version(image, file, error);

	if (!version)
		return false;
	*layout = version->layout;
	if (!read_layout(layout, file, error))
		return false;

	struct v8_findings found =
		v8_search_file(file, version->builtin_words, image->embedded_functions);

	if (!found.builtins || !found.bytecode_sizes[0])
		return failed(error, "its tables of builtins and bytecodes were not found");
	image->raw.embedded_offset = found.builtins - image->raw.code_displacement;
	image->raw.embedded_bytes = found.builtin_bytes;
	layout->interpreter_start = found.interpreter_start;
	layout->interpreter_bytes = found.interpreter_bytes;
	layout->entry_start = found.entry_start;
	memcpy(layout->bytecode_sizes, found.bytecode_sizes, sizeof(found.bytecode_sizes));
	if (found.collector.end)
		g_array_append_val(image->collector_functions, found.collector);
	set_libuv_apart(image, debug_file ?: file);
	return true;
}
