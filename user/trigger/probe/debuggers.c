#include "trigger/probe/debuggers.h"

#include "elf/listing.h"
#include "elf/usdt.h"

#define LOADER_HOOK "_dl_debug_state"

enum {
	BYTES_AFTER_CALL = 64,
};

/* Those that gdb lists under `maint info breakpoints`. lldb's are among them. */
static const char *const functions[] = {
	LOADER_HOOK,           "__jit_debug_register_code", "_Unwind_DebugHook",
	"__nptl_create_event", "__nptl_death_event",
};
static const struct {
	const char *provider, *prefix;
} probes[] = { { "rtld", "" }, { "libc", "longjmp" }, { "libgcc", "unwind" } };

/* By address, the name of each. */
static GHashTable *debuggers_sites(struct elf_file *elf)
{
	GHashTable *sites = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) notes = usdt_notes(elf);

	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		const struct elf_symbol *symbol = elf_file_symbol(elf, functions[i]);

		if (symbol)
			g_hash_table_insert(sites, GSIZE_TO_POINTER(symbol->address),
					    (char *)functions[i]);
	}
	for (guint i = 0; i < notes->len; i++) {
		const struct usdt_note *note = &g_array_index(notes, struct usdt_note, i);

		for (size_t j = 0; j < G_N_ELEMENTS(probes); j++)
			if (g_str_equal(note->provider, probes[j].provider) &&
			    g_str_has_prefix(note->name, probes[j].prefix))
				g_hash_table_insert(sites, GSIZE_TO_POINTER(note->address),
						    (char *)note->name);
	}
	return sites;
}

bool check_clear_of_debuggers(struct elf_file *elf, const char *path, const GArray *points,
			      GError **error)
{
	g_autoptr(GHashTable) sites = debuggers_sites(elf);

	for (guint i = 0; i < points->len; i++) {
		const char *name = g_hash_table_lookup(
			sites,
			GSIZE_TO_POINTER(g_array_index(points, struct probe_point, i).address));

		if (name)
			return failed(
				error,
				"%s in %s is where debuggers set their own breakpoints, and one that met a probe there would kill the target: probe a function that calls it",
				name, path);
	}
	return true;
}

/* After a call, not on it: the kernel would have to imitate its push, to a shadow stack too. */
void add_loader_points(struct elf_file *elf, GArray *points)
{
	const struct elf_symbol *hook = elf_file_symbol(elf, LOADER_HOOK);

	if (!hook)
		return;

	g_autoptr(GHashTable) sites = debuggers_sites(elf);
	g_autoptr(GArray) calls = direct_calls_of(elf, hook->address);

	for (guint i = 0; i < calls->len; i++) {
		u64 call = g_array_index(calls, u64, i);
		g_autoptr(GArray) listing =
			code_listing(elf, (struct address_range){ call, call + BYTES_AFTER_CALL });

		for (guint j = 0; j < listing->len; j++) {
			const struct listed_instruction *at = listed_at(listing, j);

			if (at->operation != OPERATION_CALL &&
			    !g_hash_table_contains(sites, GSIZE_TO_POINTER(at->range.start))) {
				add_point(points, at->range.start, (struct probe_site){ 0 });
				break;
			}
		}
	}
}
