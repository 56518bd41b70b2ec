/* The files that the recorded processes map, numbered from 1, and what walks needed of each. */
#pragma once

#include "replay/record/stub_file.h"
#include "replay/stop_walker.h"

struct mapped_files;

struct mapped_files *mapped_files_new(struct stop_walker *walker);
void mapped_files_free(struct mapped_files *files);

/* A floating array of MAPPING_TYPE, for a process that has been walked. */
GVariant *mapped_files_list_mappings(struct mapped_files *files, const struct process *process);
/* Notes the native functions that the stack has, or names. Its mappings have been listed. */
void mapped_files_note_stack(struct mapped_files *files, const struct raw_stack *stack);
/* A floating array of FILE_TYPE. The runtime's file has these needs beside those of its frames. */
GVariant *mapped_files_make_stubs(struct mapped_files *files, const struct code_file *runtime,
				  struct file_needs *runtime_needs, char **secrets);

typedef struct mapped_files MappedFiles;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MappedFiles, mapped_files_free)
