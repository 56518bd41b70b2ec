/* A file's path, by which user space can open it once no process maps it. It checks the id. */
#include "sample/late.h"

enum {
	MAX_PATH_STEPS = 48,
	NAME_BYTES = 256,
	/* From fs/mount.h: ERR_PTR(-EINVAL). */
	MNT_NS_INTERNAL = -22,
};

static __always_inline struct mount *mount_of(struct vfsmount *inner)
{
	return (void *)inner - bpf_core_field_offset(struct mount, mnt);
}

/* From Linux 6.7, a mapping on overlayfs has the file of a layer, under a mount of no namespace. */
static __always_inline struct path *visible_path(struct file *file)
{
	struct mount *mount = mount_of(BPF_CORE_READ(file, f_path.mnt));
	struct backing_file *backing = (void *)file;

	if (bpf_core_field_exists(backing->user_path) &&
	    (s64)BPF_CORE_READ(mount, mnt_ns) == MNT_NS_INTERNAL)
		return __builtin_preserve_access_index(&backing->user_path);
	return __builtin_preserve_access_index(&file->f_path);
}

/* Adds a name, or crosses to the mount above. It gives STEP_DONE at the top. */
WALKER int climb_path(struct walk *w)
{
	if (!w)
		return STEP_DONE;

	struct dentry *dentry = (struct dentry *)w->late.path.dentry;
	struct mount *mount = (struct mount *)w->late.path.mount;
	u64 used = opaque(w->late.path.bytes);

	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		w->late.path.dentry = (u64)BPF_CORE_READ(mount, mnt_mountpoint);
		w->late.path.mount = (u64)BPF_CORE_READ(mount, mnt_parent);
		return w->late.path.mount == (u64)mount ? STEP_DONE : STEP_ON;
	}

	long bytes = used > PAGE_BYTES - NAME_BYTES
			     ? 0
			     : bpf_probe_read_kernel_str(w->late.piece.bytes + used, NAME_BYTES,
							 BPF_CORE_READ(dentry, d_name.name));

	w->late.path.dentry = (u64)BPF_CORE_READ(dentry, d_parent);
	if (bytes <= 0 || w->late.path.dentry == (u64)dentry) {
		w->late.path.bytes = 0;
		return STEP_DONE;
	}
	w->late.path.bytes += bytes;
	return STEP_ON;
}

WALKER u64 write_file_path(struct walk *w, u64 file)
{
	if (!w)
		return 0;

	struct path *path = visible_path((struct file *)file);

	w->late.path.dentry = (u64)BPF_CORE_READ(path, dentry);
	w->late.path.mount = (u64)mount_of(BPF_CORE_READ(path, mnt));
	w->late.path.bytes = 0;
	for (u32 i = 0; i < MAX_PATH_STEPS; i++)
		if (climb_path(w) == STEP_DONE)
			return w->late.path.bytes;
	return 0;
}
