/* Maps by their names. */
#include <errno.h>

#include "kernel/object.h"

enum {
	BATCH = 512
};

struct bpf_map *kernel_map(const struct kernel *kernel, const char *name)
{
	struct bpf_map *map = bpf_object__find_map_by_name(kernel->bpf->obj, name);

	if (!map)
		g_error("no BPF map is called %s", name);
	return map;
}

void kernel_size_map(struct kernel *kernel, const char *name, u32 entries)
{
	bpf_map__set_max_entries(kernel_map(kernel, name), entries);
}

bool map_put(const struct bpf_map *map, const void *key, const void *value)
{
	enum {
		ATTEMPTS = 10,
		PAUSE_US = 200
	};

	/* Elements come from a small pool, which the kernel refills a moment after it runs dry. */
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		if (bpf_map_update_elem(bpf_map__fd(map), key, value, BPF_ANY) == 0)
			return true;
		if (errno != ENOMEM)
			break;
		g_usleep(PAUSE_US);
	}
	return false;
}

bool kernel_map_put(const struct kernel *kernel, const char *map, const void *key,
		    const void *value)
{
	return map_put(kernel_map(kernel, map), key, value);
}

bool kernel_map_get(const struct kernel *kernel, const char *map, const void *key, void *value)
{
	return bpf_map_lookup_elem(bpf_map__fd(kernel_map(kernel, map)), key, value) == 0;
}

void kernel_map_delete(const struct kernel *kernel, const char *map, const void *key)
{
	bpf_map_delete_elem(bpf_map__fd(kernel_map(kernel, map)), key);
}

void map_read(const struct bpf_map *map, bool removes,
	      void (*take)(void *context, const void *keys, const void *values, u32 count),
	      void *context)
{
	g_autofree void *keys = g_malloc_n(BATCH, bpf_map__key_size(map));
	g_autofree void *values = g_malloc_n(BATCH, bpf_map__value_size(map));
	u64 position;
	int end = 0;

	for (u64 *from = NULL; !end; from = &position) {
		u32 count = BATCH;

		end = (removes ? bpf_map_lookup_and_delete_batch : bpf_map_lookup_batch)(
			bpf_map__fd(map), from, &position, keys, values, &count, NULL);
		if (!end || end == -ENOENT)
			take(context, keys, values, count);
	}
}

static void append_values(void *array, G_GNUC_UNUSED const void *keys, const void *values,
			  u32 count)
{
	g_array_append_vals(array, values, count);
}

GArray *kernel_map_values(const struct kernel *kernel, const char *map)
{
	GArray *values = g_array_new(FALSE, FALSE, bpf_map__value_size(kernel_map(kernel, map)));

	map_read(kernel_map(kernel, map), false, append_values, values);
	return values;
}
