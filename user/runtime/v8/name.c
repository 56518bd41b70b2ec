/* Spells a frame by the name that V8 gave its function or inferred for it, in UTF-8. */
#include <string.h>

#include "runtime/v8/v8.h"

enum {
	REPLACEMENT_CHARACTER = 0xfffd,
	ELLIPSIS = 0x2026,
	FIRST_HIGH_SURROGATE = 0xd800,
	FIRST_LOW_SURROGATE = 0xdc00,
	SURROGATE_BITS = 10,
	FIRST_PAIRED = 0x10000,
};

/* The UTF-16 of all the part's pieces. One of a byte for each character is Latin-1. */
static GArray *join_pieces(const struct raw_symbol *symbol, enum v8_part part)
{
	GArray *units = g_array_new(TRUE, FALSE, sizeof(gunichar2));
	struct v8_piece piece;

	for (u64 at = 0; at + sizeof(piece) <= symbol->text_bytes;
	     at += (piece.bytes + 7ULL) & -8) {
		memcpy(&piece, symbol->text + at, sizeof(piece));
		at += sizeof(piece);

		u32 width = CLAMP(piece.width, 1, sizeof(gunichar2));
		u64 end = MIN(at + piece.bytes, symbol->text_bytes);

		if (piece.part == part && !piece.bytes)
			g_array_append_vals(units, &(gunichar2){ ELLIPSIS }, 1);
		for (u64 i = at; piece.part == part && i + width <= end; i += width) {
			gunichar2 unit = 0;

			memcpy(&unit, symbol->text + i, width);
			g_array_append_val(units, unit);
		}
	}
	return units;
}

static char *decode_part(const struct raw_symbol *symbol, enum v8_part part)
{
	g_autoptr(GArray) units = join_pieces(symbol, part);
	GString *text = g_string_sized_new(units->len);

	for (guint i = 0; i < units->len; i++) {
		gunichar c = g_array_index(units, gunichar2, i);
		gunichar high = c - FIRST_HIGH_SURROGATE;
		gunichar low = g_array_index(units, gunichar2, i + 1) - FIRST_LOW_SURROGATE;

		if (!((high | low) >> SURROGATE_BITS)) {
			c = FIRST_PAIRED + (high << SURROGATE_BITS | low);
			i++;
		}
		g_string_append_unichar(text,
					c && g_unichar_validate(c) ? c : REPLACEMENT_CHARACTER);
	}
	return g_string_free(text, FALSE);
}

/* A module's script goes by its URL. */
static char *name_file(const struct raw_symbol *symbol)
{
	g_autofree char *name = decode_part(symbol, V8_FILE);

	return g_filename_from_uri(name, NULL, NULL) ?: g_strdup(*name ? name : "<anonymous>");
}

void v8_name_frame(G_GNUC_UNUSED const struct runtime_image *image, const struct raw_symbol *symbol,
		   struct language_name *out)
{
	g_autofree char *name = decode_part(symbol, V8_NAME);

	if (symbol->flags & V8_SYMBOL_HAS_SCRIPT) {
		out->name = g_strdup(*name ? name : "(anonymous)");
		out->file = name_file(symbol);
		out->needs_file = !*name;
		out->source_offset = symbol->native_offset;
		out->source_width = symbol->flags & V8_SYMBOL_WIDE_SOURCE ? 2 : 1;
	} else if (symbol->flags) {
		out->name = g_strdup(symbol->flags & V8_SYMBOL_WASM ? "[wasm]" : "[regexp]");
		out->at_callers_line = true;
	} else {
		/* V8 goes on with promises through functions without a name, and into WebAssembly
		 * through some that have a number. */
		out->name = g_strdup(*name ? name : "(builtin)");
		out->is_internal = !name[strspn(name, "0123456789")];
		out->at_callers_line = !out->is_internal;
	}
}
