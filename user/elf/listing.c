/* The searches that are the same for every processor. */
#include "elf/listing.h"

#include <string.h>

void add_function_at(const GArray *functions, u64 address, GArray *found)
{
	const struct address_range *function = ranges_find(functions, address);

	if (function && found->len < MAX_FOUND && !ranges_find(found, address))
		g_array_append_vals(found, function, 1);
}

bool function_names_any(const struct elf_file *file, struct address_range function,
			const GArray *targets)
{
	g_autoptr(GArray) listing = code_listing(file, function);

	for (guint i = 0; i < listing->len; i++)
		if (ranges_find(targets, listed_at(listing, i)->target) &&
		    !range_contains(&function, listed_at(listing, i)->target))
			return true;
	return false;
}

u64 constant_address(const struct elf_file *file, const void *bytes, size_t size)
{
	GElf_Shdr header;
	const Elf_Data *data = elf_file_section(file, ".rodata", &header);
	const char *at = data ? memmem(data->d_buf, data->d_size, bytes, size) : NULL;

	return at ? header.sh_addr + (at - (const char *)data->d_buf) : 0;
}

u64 constant_text_address(const struct elf_file *file, const char *text)
{
	return constant_address(file, text, strlen(text) + 1);
}

void add_return_points(const struct elf_file *file, struct address_range range,
		       struct probe_site site, GArray *points)
{
	g_autoptr(GArray) listing = code_listing(file, range);

	for (guint i = 0; i < listing->len; i++)
		if (listed_at(listing, i)->operation == OPERATION_RETURN)
			add_point(points, listed_at(listing, i)->range.start, site);
}
