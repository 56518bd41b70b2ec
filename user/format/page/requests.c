#include "format/page/requests.h"

#include <inttypes.h>

#include "analysis/endpoints.h"
#include "format/page/text.h"

void page_write_endpoints(const struct view *view, FILE *out)
{
	g_autoptr(GPtrArray) endpoints = find_endpoints(view);

	fputs(",\n\"endpoints\":[", out);
	for (guint i = 0; i < endpoints->len; i++) {
		const struct endpoint *endpoint = endpoints->pdata[i];
		g_autofree char *name = printable(endpoint->name);

		page_write_text(i ? ",\n{\"name\":" : "{\"name\":", name, out);
		fprintf(out,
			",\"count\":%" PRIu64 ",\"errors\":%" PRIu64 ",\"medianNs\":%" PRId64
			",\"p99Ns\":%" PRId64 ",\"longestNs\":%" PRId64 ",\"isEstimate\":%s}",
			endpoint->count, endpoint->errors, endpoint->median_ns, endpoint->p99_ns,
			endpoint->longest_ns, endpoint->is_estimated ? "true" : "false");
	}
	fputc(']', out);
}
