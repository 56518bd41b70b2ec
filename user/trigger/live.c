#include "trigger/live.h"

#include "control.h"

GHashTable *holding_epochs(const struct kernel *kernel)
{
	g_autoptr(GArray) processes = kernel_map_values(kernel, "processes");
	GHashTable *epochs = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < processes->len; i++) {
		const struct tracked_process *process =
			&g_array_index(processes, struct tracked_process, i);

		if (!process->exited || process->is_named)
			g_hash_table_insert(epochs, GSIZE_TO_POINTER(process->epoch), NULL);
	}
	return epochs;
}

void note_ended(struct feedback *feedback, u64 bytes)
{
	g_autofree char *size = g_format_size(bytes);

	if (bytes)
		feedback_note(
			feedback,
			"%s that went with processes that exited or ran another program is not counted as live: to see what a program holds at its exit, make it the COMMAND or give its pid",
			size);
}
