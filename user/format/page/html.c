/* One page that works offline: the files in this folder, around the view as data. */
#include <string.h>

#include "format/embed.h"
#include "format/page/data.h"

#define PAGE_FILE(name) FILE_BYTES("user/format/page/" name)
#define MODEL(name) PAGE_FILE("model/" #name ".js")
#define UI(name) PAGE_FILE("ui/" #name ".js")

EMBED(page_style, PAGE_FILE("page.css"));
EMBED(page_body, PAGE_FILE("body.html"));
/* Only the last runs anything as it loads, so the order of the others is free. */
// clang-format off
EMBED(page_modules,
      MODEL(address) MODEL(callees) MODEL(history) MODEL(profile) MODEL(quantity) MODEL(search)
      MODEL(shape) MODEL(sight) MODEL(state) MODEL(tree) MODEL(varints) MODEL(weights)
      UI(clipboard) UI(colours) UI(describe) UI(details) UI(dom) UI(filters) UI(finder) UI(flame)
      UI(graph) UI(heading) UI(keys) UI(listings) UI(page) UI(states) UI(strip) UI(table) UI(tip)
      UI(toolbar) UI(start));
// clang-format on

/* A file cannot import from itself, so the modules become one. An import must be one line. */
static char *join_modules(void)
{
	g_auto(GStrv) lines = g_strsplit(page_modules, "\n", -1);
	GString *script = g_string_new(NULL);

	for (char **line = lines; *line; line++)
		if (!g_str_has_prefix(*line, "import "))
			g_string_append_c(g_string_append(script, *line), '\n');
	return g_string_free(script, FALSE);
}

/* By which the page's policy lets this script run, and no other. */
static char *script_hash(const char *script)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	guint8 digest[32];
	gsize size = sizeof(digest);

	g_checksum_update(checksum, (const guchar *)script, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

static bool write_page(const struct view *view, const struct diff *diff, FILE *out)
{
	g_autofree char *script = join_modules();
	g_autofree char *hash = script_hash(script);

	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"script-src 'sha256-%s'; style-src 'unsafe-inline'; img-src data:\">\n"
		"<meta name=\"viewport\" content=\"width=device-width\">\n"
		"<link rel=\"icon\" href=\"data:,\">\n"
		"<title>wholestack</title>\n<style>\n%s</style>\n%s",
		hash, page_style, page_body);
	page_write_data(view, diff, out);
	fprintf(out, "<script type=\"module\">%s</script>\n</html>\n", script);
	return true;
}

static bool write_html(const struct view *view, FILE *out, G_GNUC_UNUSED GError **error)
{
	return write_page(view, NULL, out);
}

static bool write_html_diff(const struct diff *diff, FILE *out, G_GNUC_UNUSED GError **error)
{
	return write_page(diff->view, diff, out);
}

const struct format html_format = {
	.name = "html",
	.patterns = { "*.html" },
	.keeps_lines = true,
	.spells_lines = true,
	.has_stable_names = true,
	.shows_times = true,
	.shows_requests = true,
	.split = SPLIT_LINES | SPLIT_THREADS | SPLIT_VALUES | SPLIT_OWN,
	.write = write_html,
	.write_diff = write_html_diff,
};
