/* Snapshots of the heaps of some processes, as profiles. No BPF is needed. */
#pragma once

#include "base/failure.h"
#include "profile/profile.h"

struct snapshot_options {
	gboolean may_pause;
	/* NULL, or where a runtime's own dump is kept. */
	char *kept_dump;
};

struct snapshots;

/*
 * Finds the heaps of these u32 pids and their descendants. It fails if one of those pids gives
 * none. What is wrong with a descendant is added to the warnings, here and later.
 */
struct snapshots *snapshots_new(const GArray *pids, const struct snapshot_options *options,
				GPtrArray *warnings, GError **error);
void snapshots_free(struct snapshots *snapshots);

struct profile *snapshots_take(struct snapshots *snapshots, GError **error);

typedef struct snapshots Snapshots;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshots, snapshots_free)
