/*
 * From an address to its mapping and file, read from the kernel's own tree of the process's
 * mappings. An answer is kept only while the kernel's own count of changes stands still, so nothing
 * goes stale when a process forks, execs or unloads a library. bpf_find_vma would do the same, but
 * works only once in a timer interrupt.
 */
#include "sample/late.h"

/* From include/linux/maple_tree.h. A node is a parent pointer, then pivots, then slots. */
enum {
	MAPLE_NODE_BYTES = 256,
	MAPLE_TYPE_SHIFT = 3,
	MAPLE_TYPE_MASK = 0xf,
	MAPLE_LEAF = 1,
	MAPLE_RANGE = 2,
	MAPLE_GAP_RANGE = 3,
	MAPLE_PIVOTS = 15,
	MAPLE_GAP_PIVOTS = 9,
	MAX_MAPLE_HEIGHT = 10,
};

enum {
	ELF_MAGIC = 0x464c457f,
};

#define NEVER_LOCKED (~0U)

static __always_inline u32 maple_type(u64 tagged_node)
{
	return tagged_node >> MAPLE_TYPE_SHIFT & MAPLE_TYPE_MASK;
}

/* The slot of this node that covers the address, or 0. It narrows last to that slot's. */
static __always_inline u64 maple_child(struct walk *w, u64 tagged_node, u64 address, u64 *last)
{
	u32 type = maple_type(tagged_node);
	u64 pivots = type == MAPLE_GAP_RANGE ? MAPLE_GAP_PIVOTS : MAPLE_PIVOTS;
	const void *node = (const void *)(tagged_node & ~(u64)(MAPLE_NODE_BYTES - 1));
	u64 slot = 0;

	if (type < MAPLE_LEAF || type > MAPLE_GAP_RANGE ||
	    bpf_probe_read_kernel(w->scratch, MAPLE_NODE_BYTES, node))
		return 0;
	/*
	 * A pivot is its slot's last address. After the first, 0 stands for the node's last. They
	 * are counted without branches, which the verifier would follow one by one.
	 */
	for (u64 i = 0, goes_on = 1; i < MAPLE_PIVOTS; i++) {
		u64 pivot = w->scratch[1 + i], past_last = i - opaque(pivots);

		goes_on &= opaque((pivot - address) & ~(pivot - (i > 0)) & past_last) >> 63;
		slot += goes_on;
	}

	u64 pivot = w->scratch[bounded(1 + slot, MAPLE_NODE_BYTES / 8)];

	if (slot < pivots && pivot >= address)
		*last = pivot;
	return w->scratch[bounded(1 + pivots + slot, MAPLE_NODE_BYTES / 8)];
}

static __always_inline u64 find_vma(struct walk *w, u64 address, u64 *last)
{
	struct mm_struct *mm = (struct mm_struct *)w->address_space;
	u64 entry = (u64)BPF_CORE_READ(mm, mm_mt.ma_root);

	for (u32 height = 0; entry && height < MAX_MAPLE_HEIGHT; height++) {
		bool leaf = maple_type(entry) == MAPLE_LEAF;

		entry = maple_child(w, entry, address, last);
		if (leaf)
			return entry;
	}
	return 0;
}

/* Not the time of the content, which cp -p sets back. The top bit says only that it was read. */
static __always_inline u64 hash_change_time(u64 hash, struct inode *inode)
{
	struct inode___6_1 *old = (void *)inode;
	struct inode___6_6 *renamed = (void *)inode;

	if (bpf_core_field_exists(old->i_ctime))
		return hash_mix(hash ^ BPF_CORE_READ(old, i_ctime.tv_sec),
				BPF_CORE_READ(old, i_ctime.tv_nsec) << 32);
	if (bpf_core_field_exists(renamed->__i_ctime))
		return hash_mix(hash ^ BPF_CORE_READ(renamed, __i_ctime.tv_sec),
				BPF_CORE_READ(renamed, __i_ctime.tv_nsec) << 32);
	return hash_mix(hash ^ BPF_CORE_READ(inode, i_ctime_sec),
			(u64)BPF_CORE_READ(inode, i_ctime_nsec) << 33);
}

static __always_inline u64 file_id(u64 file)
{
	struct inode *inode = BPF_CORE_READ((struct file *)file, f_inode);
	u64 hash = hash_mix(BPF_CORE_READ(inode, i_sb, s_dev), 0);

	hash = hash_mix(hash, BPF_CORE_READ(inode, i_ino));
	hash = hash_mix(hash, BPF_CORE_READ(inode, i_generation));
	hash = hash_mix(hash, BPF_CORE_READ(inode, i_size));
	return hash_change_time(hash, inode);
}

/* From Linux 6.4 on, a counter that goes up each time the lock on the mappings is released. */
static __always_inline u32 count_of_changes(struct mm_struct *mm)
{
	struct mm_struct___6_4 *old = (void *)mm;

	if (bpf_core_field_exists(mm->mm_lock_seq.sequence))
		return BPF_CORE_READ(mm, mm_lock_seq.sequence);
	return bpf_core_field_exists(old->mm_lock_seq) ? BPF_CORE_READ(old, mm_lock_seq) : 0;
}

WALKER u64 env_mappings_version(struct walk *w)
{
	if (!w)
		return 0;

	u32 count = count_of_changes((struct mm_struct *)w->address_space);

	w->space_key = hash_pair(w->epoch, w->address_space, control.catalog_changes);
	return count ? hash_mix(w->space_key, count) : 0;
}

/* Before the kernel adds, changes or removes a mapping, it stores the count of changes there. */
ALWAYS_INLINE u64 env_mapping_stamp(struct walk *w, u64 handle)
{
	struct vm_area_struct *vma = (struct vm_area_struct *)handle;

	if (!w || !bpf_core_field_exists(vma->vm_lock_seq) ||
	    (u64)BPF_CORE_READ(vma, vm_mm) != w->address_space)
		return 0;

	u32 count = BPF_CORE_READ(vma, vm_lock_seq);

	return count == NEVER_LOCKED ? 0 : count;
}

/* A JIT may keep its code in /dev/zero, a memfd or huge pages. process.c has the same rule. */
static __always_inline bool holds_generated_code(const struct walk *w, struct vm_area_struct *vma,
						 u64 flags, u64 file)
{
	u32 magic;

	if (flags & (VM_MAYSHARE | VM_HUGETLB) ||
	    (BPF_CORE_READ((struct file *)file, f_inode, i_mode) & S_IFMT) != S_IFREG)
		return true;
	return !BPF_CORE_READ(vma, vm_pgoff) &&
	       w->address_space == (u64)bpf_get_current_task_btf()->mm &&
	       !bpf_probe_read_user(&magic, sizeof(magic),
				    (const void *)BPF_CORE_READ(vma, vm_start)) &&
	       magic != ELF_MAGIC;
}

WALKER int env_find_mapping(struct walk *w, u64 address)
{
	if (!w)
		return false;

	struct mm_struct *mm = (struct mm_struct *)w->address_space;
	struct vm_area_struct *vma = (struct vm_area_struct *)find_vma(w, address, &(u64){ 0 });

	w->found.handle = (u64)vma;
	w->found.stamp = env_mapping_stamp(w, (u64)vma);
	/* It is being changed, and will keep that stamp. */
	if (w->found.stamp == count_of_changes(mm))
		w->found.stamp = 0;

	u64 start = BPF_CORE_READ(vma, vm_start), end = BPF_CORE_READ(vma, vm_end);

	/* No lock is held and another thread may be changing the tree, so the answer is checked. */
	if (address < start || address >= end || BPF_CORE_READ(vma, vm_mm) != mm)
		return false;

	struct mapping *mapping = &w->mapping;
	u64 file = (u64)BPF_CORE_READ(vma, vm_file), flags = BPF_CORE_READ(vma, vm_flags);

	*mapping = (struct mapping){ .start = start, .end = end };
	mapping->executable = (flags & VM_EXEC) != 0;
	if (file && !(mapping->executable && holds_generated_code(w, vma, flags, file))) {
		mapping->offset = BPF_CORE_READ(vma, vm_pgoff) * settings.page_bytes;
		mapping->file = file_id(file);
	} else if (start == (u64)BPF_CORE_READ(mm, context.vdso)) {
		mapping->file = VDSO_FILE;
	}

	const struct file_info *info = bpf_map_lookup_elem(&files, &(u64){ mapping->file });

	if (info && info->same_as) {
		mapping->file = info->same_as;
		info = bpf_map_lookup_elem(&files, &(u64){ mapping->file });
	}
	if (info)
		mapping->info = *info;
	return true;
}

WALKER int next_mapping_is_code(struct walk *w)
{
	if (!w)
		return false;

	u64 address = w->late.at, last = ~0ULL;
	struct vm_area_struct *vma = (struct vm_area_struct *)find_vma(w, address, &last);

	w->late.at = last + 1;
	if (!vma || !(BPF_CORE_READ(vma, vm_flags) & VM_EXEC))
		return false;
	w->late.file = (u64)BPF_CORE_READ(vma, vm_file);
	return env_find_mapping(w, address) && w->mapping.executable;
}

WALKER int env_load_runtime(struct walk *w, u64 file)
{
	if (!w)
		return false;

	u64 own = own_layout_key(file, w->mapping.start - w->mapping.offset);
	const struct raw_runtime *runtime =
		w->mapping.info.has_own_layouts ? bpf_map_lookup_elem(&runtimes, &own) : NULL;

	runtime = runtime ?: bpf_map_lookup_elem(&runtimes, &(u64){ file });
	return runtime && !bpf_probe_read_kernel(&w->runtime.raw, sizeof(*runtime), runtime);
}
