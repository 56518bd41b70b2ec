/* What vmStructs leaves out and .symtab has. Builds of the JDK keep it for their crash reports. */
#include "runtime/hotspot/hotspot.h"

struct wanted_symbol {
	size_t member;
	const char *name;
	bool optional;
};

#define PRIVATE(member) offsetof(struct hotspot_private, member)

static const struct wanted_symbol for_virtual_threads[] = {
	{ PRIVATE(return_barrier), "_ZN12StubRoutines19_cont_returnBarrierE" },
	{ PRIVATE(entry_return), "_ZN17ContinuationEntry10_return_pcE" },
	{ PRIVATE(yield_stub), "_ZN13SharedRuntime18_cont_doYield_stubE" },
	{ PRIVATE(compressed_oops), "UseCompressedOops" },
	{ PRIVATE(continuation_tail), "_ZN28jdk_internal_vm_Continuation12_tail_offsetE" },
	{ PRIVATE(chunk_parent), "_ZN26jdk_internal_vm_StackChunk14_parent_offsetE" },
	{ PRIVATE(chunk_size), "_ZN26jdk_internal_vm_StackChunk12_size_offsetE" },
	{ PRIVATE(chunk_sp), "_ZN26jdk_internal_vm_StackChunk10_sp_offsetE" },
	{ PRIVATE(chunk_stack), "_ZN23InstanceStackChunkKlass16_offset_of_stackE" },
	/* An update of 21 replaced the first with the second. */
	{ PRIVATE(chunk_argument_words), "_ZN26jdk_internal_vm_StackChunk15_argsize_offsetE",
	  true },
	{ PRIVATE(chunk_bottom), "_ZN26jdk_internal_vm_StackChunk14_bottom_offsetE", true },
};

static u64 address_of(struct elf_file *file, const char *name)
{
	const struct elf_symbol *symbol = elf_file_symbol(file, name);

	return symbol ? symbol->address : 0;
}

/* Any pair of GOT entries for one of the file's own thread-local variables leads to them all. */
static bool find_thread(struct elf_file *file, struct elf_file *named, struct tls_variable *thread)
{
	const struct elf_symbol *symbol = elf_file_symbol(named, "_ZN6Thread12_thr_currentE");
	GElf_Shdr header;
	Elf_Data *data = elf_file_section(file, ".rela.dyn", &header);
	GElf_Rela entry;
	u64 offset;

	for (int i = 0; symbol && data && gelf_getrela(data, i, &entry); i++) {
		if (entry.r_info == GELF_R_INFO(0, RELOCATION_TLS_MODULE) &&
		    elf_file_read(file, entry.r_offset + 8, &offset, 8) == 8) {
			*thread = (struct tls_variable){ TLS_MODULE_IN_GOT,
							 (s32)(symbol->address - offset),
							 (s64)entry.r_offset };
			return true;
		}
	}
	return false;
}

static bool find_virtual_threads(struct elf_file *file, struct elf_file *named,
				 struct hotspot_private *symbols)
{
	for (size_t i = 0; i < G_N_ELEMENTS(for_virtual_threads); i++) {
		const struct wanted_symbol *wanted = &for_virtual_threads[i];
		u64 *member = (u64 *)((char *)symbols + wanted->member);

		*member = address_of(named, wanted->name);
		if (!*member && !wanted->optional)
			return false;
	}
	return (symbols->chunk_argument_words || symbols->chunk_bottom) &&
	       find_thread(file, named, &symbols->current_thread);
}

bool hotspot_examine(struct runtime_image *image, struct elf_file *file,
		     struct elf_file *debug_file, GError **error)
{
	struct hotspot_private *symbols = &((struct hotspot_layout *)image->raw.layout)->symbols;
	struct elf_file *named = debug_file ?: file;

	if (!elf_file_symbol(file, "gHotSpotVMStructs"))
		return failed(error, "it is not HotSpot, or was built without vmStructs");
	if (!find_virtual_threads(file, named, symbols))
		*symbols = (struct hotspot_private){ 0 };
	symbols->stub_list = address_of(named, "_ZN12StubCodeDesc5_listE");
	return true;
}
