#include "replay/record/mapped_files.h"

#include "replay/replay_file.h"

struct mapped_file {
	u64 device, inode;
	/* The catalog's, if any of it is code. */
	u64 id;
	struct file_needs *needs;
};

struct mapped_files {
	struct stop_walker *walker;
	GArray *all; /* struct mapped_file */
};

struct mapped_files *mapped_files_new(struct stop_walker *walker)
{
	struct mapped_files files = { walker,
				      g_array_new(FALSE, FALSE, sizeof(struct mapped_file)) };

	return g_memdup2(&files, sizeof(files));
}

static struct mapped_file *file_at(const struct mapped_files *files, guint index)
{
	return &g_array_index(files->all, struct mapped_file, index);
}

void mapped_files_free(struct mapped_files *files)
{
	for (guint i = 0; i < files->all->len; i++)
		file_needs_free(file_at(files, i)->needs);
	g_array_unref(files->all);
	g_free(files);
}

static guint32 number_of(struct mapped_files *files, const struct process_mapping *mapping)
{
	guint i = 0;

	while (i < files->all->len && (file_at(files, i)->device != mapping->device ||
				       file_at(files, i)->inode != mapping->inode))
		i++;
	if (i == files->all->len) {
		struct mapped_file file = { mapping->device, mapping->inode, NO_FILE,
					    file_needs_new() };

		g_array_append_val(files->all, file);
	}
	if (mapping->file)
		file_at(files, i)->id = mapping->file;
	return i + 1;
}

/* An old linker puts a file's constants in the mapping of its code, after it. */
static u64 end_of_code(const struct mapped_files *files, const struct process_mapping *mapping)
{
	const struct code_file *file =
		mapping->executable ? catalog_find(files->walker->catalog, mapping->file) : NULL;
	g_autoptr(ElfFile) elf = file ? elf_file_open(file->fd, NULL) : NULL;
	g_autoptr(GArray) code = elf ? elf_file_code_sections(elf) : NULL;
	u64 last;

	if (!code || !code->len ||
	    !segments_offset_of(elf_file_segments(elf),
				g_array_index(code, struct address_range, code->len - 1).end - 1,
				&last))
		return mapping->range.end;

	u64 end = mapping->range.start + last + 1 - mapping->offset;

	return end > mapping->range.start && end + PAGE_BYTES < mapping->range.end
		       ? end
		       : mapping->range.end;
}

GVariant *mapped_files_list_mappings(struct mapped_files *files, const struct process *process)
{
	GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" MAPPING_TYPE));

	for (guint i = 0; i < process->mappings->len; i++) {
		const struct process_mapping *mapping =
			&g_array_index(process->mappings, struct process_mapping, i);
		guint32 number = mapping->inode ? number_of(files, mapping) : 0;
		u64 end = end_of_code(files, mapping);

		g_variant_builder_add(&list, MAPPING_TYPE, mapping->range.start, end,
				      mapping->offset, mapping->executable, number);
		if (end < mapping->range.end)
			g_variant_builder_add(&list, MAPPING_TYPE, end, mapping->range.end,
					      mapping->offset + end - mapping->range.start, FALSE,
					      number);
	}
	return g_variant_builder_end(&list);
}

static void note_frame(struct mapped_files *files, u64 id, u64 offset)
{
	for (guint i = 0; id != NO_FILE && i < files->all->len; i++)
		if (file_at(files, i)->id == id)
			g_array_append_val(file_at(files, i)->needs->frames, offset);
}

void mapped_files_note_stack(struct mapped_files *files, const struct raw_stack *stack)
{
	for (u32 i = 0; i < raw_stack_depth(stack); i++) {
		const struct raw_frame *frame = &raw_stack_frames(stack)[i];
		const struct raw_symbol *symbol =
			store_find_symbol(files->walker->store, frame->id);

		if (frame->kind == RAW_NATIVE)
			note_frame(files, frame->id, frame->position);
		else if (symbol)
			note_frame(files, symbol->native_file, symbol->native_offset);
	}
}

static GVariant *make_stub(const struct code_file *file, struct file_needs *needs, char **secrets)
{
	g_autoptr(ElfFile) elf = file && needs->frames->len ? elf_file_open(file->fd, NULL) : NULL;

	return elf ? g_variant_new("(s@" PIECES_TYPE ")", file->name,
				   stub_file_make(elf, needs, secrets))
		   : g_variant_new(FILE_TYPE, "", NULL);
}

GVariant *mapped_files_make_stubs(struct mapped_files *files, const struct code_file *runtime,
				  struct file_needs *runtime_needs, char **secrets)
{
	GVariantBuilder stubs = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" FILE_TYPE));

	for (guint i = 0; i < files->all->len; i++) {
		const struct code_file *file =
			catalog_find(files->walker->catalog, file_at(files, i)->id);
		struct file_needs *needs = file_at(files, i)->needs;

		if (file == runtime) {
			g_array_append_vals(runtime_needs->frames, needs->frames->data,
					    needs->frames->len);
			needs = runtime_needs;
		}
		g_variant_builder_add_value(&stubs, make_stub(file, needs, secrets));
	}
	return g_variant_builder_end(&stubs);
}
