/* Folded, pprof and HPROF input. What is accepted must go out in any format, and survive being
 * saved. */
#include "fuzz.h"

#include "format/format.h"
#include "format/read.h"

/* Not source, which would open whatever files the input names. */
static const struct format *const formats[] = {
	&folded_format,    &top_format,     &tree_format,  &speedscope_format,
	&stackprof_format, &nytprof_format, &hprof_format, &callgrind_format,
	&html_format,      &summary_format, &time_format,
};

static struct profile *read_bytes(const void *data, size_t size, GError **error)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file_of(data, size));
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);

	return profile_read(path, warnings, error);
}

static char *write_bytes(const struct format *format, const struct profile *profile, size_t *size)
{
	char *bytes;
	FILE *out = open_memstream(&bytes, size);

	format_write(format, profile, &(struct view_options){ .own = profile->samples->len % 2 },
		     out, NULL);
	fclose(out);
	return bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Profile) profile = read_bytes(data, size, &error);

	g_assert_true(!profile != !error);
	if (!profile)
		return 0;
	free(write_bytes(formats[size % G_N_ELEMENTS(formats)], profile, &size));

	g_autofree char *saved = write_bytes(&pprof_format, profile, &size);
	g_autoptr(Profile) again = read_bytes(saved, size, &error);

	g_assert_no_error(error);
	for (unsigned i = 0; i < profile->value_count; i++)
		g_assert_cmpint(again->totals[i], ==, profile->totals[i]);
	return 0;
}
