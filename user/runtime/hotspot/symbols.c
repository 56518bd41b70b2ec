/* What vmStructs leaves out and .symtab has. Builds of the JDK keep it for their crash reports. */
#include "runtime/hotspot/hotspot.h"

struct wanted_symbol {
	size_t member;
	/* The names that versions have had. */
	const char *names[2];
	bool optional;
};

#define PRIVATE(member) offsetof(struct hotspot_layout, symbols.member)
#define THREADS(member) offsetof(struct hotspot_layout, threads.member)
#define LOCKS(member) offsetof(struct hotspot_layout, locks.member)

static const struct wanted_symbol for_virtual_threads[] = {
	{ PRIVATE(return_barrier), { "_ZN12StubRoutines19_cont_returnBarrierE" } },
	{ PRIVATE(entry_return), { "_ZN17ContinuationEntry10_return_pcE" } },
	{ PRIVATE(yield_stub), { "_ZN13SharedRuntime18_cont_doYield_stubE" } },
	{ PRIVATE(continuation_tail), { "_ZN28jdk_internal_vm_Continuation12_tail_offsetE" } },
	{ PRIVATE(chunk_parent), { "_ZN26jdk_internal_vm_StackChunk14_parent_offsetE" } },
	{ PRIVATE(chunk_size), { "_ZN26jdk_internal_vm_StackChunk12_size_offsetE" } },
	{ PRIVATE(chunk_sp), { "_ZN26jdk_internal_vm_StackChunk10_sp_offsetE" } },
	{ PRIVATE(chunk_stack), { "_ZN23InstanceStackChunkKlass16_offset_of_stackE" } },
	/* An update of 21 replaced the first with the second. */
	{ PRIVATE(chunk_argument_words),
	  { "_ZN26jdk_internal_vm_StackChunk15_argsize_offsetE" },
	  true },
	{ PRIVATE(chunk_bottom), { "_ZN26jdk_internal_vm_StackChunk14_bottom_offsetE" }, true },
	{ 0 },
};

static const struct wanted_symbol for_thread_names[] = {
	{ THREADS(name), { "_ZN16java_lang_Thread12_name_offsetE" } },
	{ THREADS(java_thread), { "_ZN16java_lang_Thread13_eetop_offsetE" } },
	{ THREADS(string_value),
	  { "_ZN16java_lang_String13_value_offsetE", "_ZN16java_lang_String12value_offsetE" } },
	{ THREADS(string_coder),
	  { "_ZN16java_lang_String13_coder_offsetE", "_ZN16java_lang_String12coder_offsetE" },
	  true },
	{ THREADS(bad_masks[0]), { "ZAddressBadMask", "XAddressBadMask" }, true },
	{ THREADS(bad_masks[1]), { "ZPointerLoadBadMask" }, true },
	{ 0 },
};

static const struct wanted_symbol for_locks[] = {
	{ LOCKS(blocker), { "_ZN16java_lang_Thread20_park_blocker_offsetE" } },
	{ LOCKS(thread_id), { "_ZN16java_lang_Thread11_tid_offsetE" } },
	{ LOCKS(owner),
	  { "_ZN54java_util_concurrent_locks_AbstractOwnableSynchronizer13_owner_offsetE" } },
	{ 0 },
};

static u64 address_of(struct elf_file *file, const char *name)
{
	const struct elf_symbol *symbol = name ? elf_file_symbol(file, name) : NULL;

	return symbol ? symbol->address : 0;
}

/* The first of that type in the section that names no symbol, and so is for the file's own. */
static bool find_own_relocation(struct elf_file *file, const char *section, u32 type,
				GElf_Rela *entry)
{
	GElf_Shdr header;
	Elf_Data *data = elf_file_section(file, section, &header);

	for (int i = 0; data && gelf_getrela(data, i, entry); i++)
		if (entry->r_info == GELF_R_INFO(0, type))
			return true;
	return false;
}

/* Any pair of GOT entries for one of the file's own thread-local variables leads to them all. */
static bool find_thread(struct elf_file *file, struct elf_file *named, struct tls_variable *thread)
{
	const struct elf_symbol *symbol = elf_file_symbol(named, "_ZN6Thread12_thr_currentE");
	u32 model = TLS_MODULE_IN_GOT;
	GElf_Rela entry;
	u64 offset;

	if (!symbol)
		return false;
	if (find_own_relocation(file, ".rela.dyn", RELOCATION_TLS_MODULE, &entry)) {
		if (elf_file_read(file, entry.r_offset + 8, &offset, 8) != 8)
			return false;
	} else if (find_own_relocation(file, ".rela.plt", RELOCATION_TLS_DESCRIPTOR, &entry)) {
		model = TLS_DESCRIPTOR;
		offset = entry.r_addend;
	} else {
		return false;
	}
	*thread = (struct tls_variable){ model, (s32)(symbol->address - offset),
					 (s64)entry.r_offset };
	return true;
}

/* Sets all that are found, or nothing if one that is needed is not. */
static void find_symbols(struct elf_file *named, const struct wanted_symbol *wanted,
			 struct hotspot_layout *layout)
{
	struct hotspot_layout found = *layout;

	for (; wanted->names[0]; wanted++) {
		u64 *member = (u64 *)((char *)&found + wanted->member);

		*member =
			address_of(named, wanted->names[0]) ?: address_of(named, wanted->names[1]);
		if (!*member && !wanted->optional)
			return;
	}
	*layout = found;
}

bool hotspot_examine(struct runtime_image *image, struct elf_file *file,
		     struct elf_file *debug_file, GError **error)
{
	struct hotspot_layout *layout = (struct hotspot_layout *)image->raw.layout;
	struct hotspot_private *symbols = &layout->symbols;
	struct elf_file *named = debug_file ?: file;

	if (!elf_file_symbol(file, "gHotSpotVMStructs"))
		return failed(error, "it is not HotSpot, or was built without vmStructs");
	symbols->stub_list = address_of(named, "_ZN12StubCodeDesc5_listE");
	symbols->compressed_oops = address_of(named, "UseCompressedOops");
	symbols->major_manager = address_of(named, "_ZN13MemoryService17_major_gc_managerE");
	if (symbols->compressed_oops) {
		/* 8 keeps its Thread only under a pthread key. */
		if (find_thread(file, named, &symbols->current_thread))
			find_symbols(named, for_virtual_threads, layout);
		find_symbols(named, for_thread_names, layout);
		find_symbols(named, for_locks, layout);
	}
	if (!symbols->chunk_argument_words && !symbols->chunk_bottom)
		symbols->return_barrier = 0;
	return true;
}
