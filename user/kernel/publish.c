#include "kernel/publish.h"

#include <sys/mman.h>

#include "kernel/object.h"
#include "kernel/tasks.h"

static u64 identify(void *kernel, int fd)
{
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);

	if (page == MAP_FAILED)
		return NO_FILE;

	u64 id = kernel_identify_address(kernel, 0, (uintptr_t)page);

	munmap(page, 1);
	return id;
}

static u64 identify_mapping(void *kernel, u32 tid, u64 address)
{
	u64 space = kernel_address_space(kernel, tid);

	return space ? kernel_identify_address(kernel, space, address) : NO_FILE;
}

static void note_change(struct kernel *kernel)
{
	__atomic_fetch_add(&kernel_control(kernel)->catalog_changes, 1, __ATOMIC_SEQ_CST);
}

static bool publish_runtime(void *kernel, u64 file, const struct raw_runtime *runtime)
{
	bool is_put = map_put(((struct kernel *)kernel)->bpf->maps.runtimes, &file, runtime);

	note_change(kernel);
	return is_put;
}

static bool publish_table(void *kernel, u64 file, const GArray *nodes)
{
	const struct bpf_map *map = ((struct kernel *)kernel)->bpf->maps.unwind_nodes;
	struct unwind_key key = { file, 0 };

	while (key.index < nodes->len &&
	       map_put(map, &key, &g_array_index(nodes, struct unwind_node, key.index)))
		key.index++;
	if (key.index == nodes->len)
		return true;
	/* A smaller table may still fit. */
	while (key.index--)
		bpf_map_delete_elem(bpf_map__fd(map), &key);
	return false;
}

static void publish_info(void *kernel, u64 file, const struct file_info *info)
{
	map_put(((struct kernel *)kernel)->bpf->maps.files, &file, info);
	note_change(kernel);
}

static void withdraw(void *kernel, u64 file)
{
	const struct wholestack_bpf *bpf = ((struct kernel *)kernel)->bpf;
	struct unwind_key key = { file, 0 };

	bpf_map_delete_elem(bpf_map__fd(bpf->maps.files), &file);
	bpf_map_delete_elem(bpf_map__fd(bpf->maps.runtimes), &file);
	note_change(kernel);
	while (bpf_map_delete_elem(bpf_map__fd(bpf->maps.unwind_nodes), &key) == 0)
		key.index++;
}

struct catalog_hooks kernel_catalog_hooks(struct kernel *kernel)
{
	return (struct catalog_hooks){ kernel,       identify, publish_runtime, publish_table,
				       publish_info, withdraw, identify_mapping };
}
