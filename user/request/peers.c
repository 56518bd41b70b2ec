#include "request/peers.h"

#include "request/endpoints.h"
#include "runtime/runtime.h"

/* A server may open the file that a request names, so its name is masked as that is. */
static char *spell_file(const struct raw_symbol *symbol)
{
	g_autofree char *name = symbol_part(symbol, 0), *folder = symbol_part(symbol, 1);
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *masked = mask_path(path);

	return g_strconcat("file ", masked, NULL);
}

char *spell_peer(const struct raw_symbol *symbol)
{
	g_autofree char *path = symbol_part(symbol, 0);

	switch (symbol->flags) {
	case PEER_CLIENT:
		return g_strdup("client");
	case PEER_PORT:
		return g_strdup_printf("port %u", symbol->first_line);
	case PEER_SOCKET:
		return g_strconcat("socket ", *path ? path : "with no path", NULL);
	case PEER_FILE:
		return spell_file(symbol);
	default:
		return g_strdup("pipe");
	}
}
