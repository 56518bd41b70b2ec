/* A live JVM that is asked for a dump of its heap, as this folder's files share it. */
#pragma once

#include <sys/types.h>

#include "runtime/heap.h"

struct jvm {
	const struct process *process;
	/* In the profiler's namespace, and in its own. */
	u32 pid, own_pid;
	/* The effective ones, in the profiler's namespace. */
	uid_t uid;
	gid_t gid;
	/* Handles on the process, its root folder and its /tmp; or -1. */
	int handle, root, temporary;
	/* NULL, or why SIGQUIT must not be sent. */
	const char *signal_danger;
	/* The most that its objects can take up now. */
	u64 heap_bytes;
	/* It writes a dump in parts, and then copies them into one file. */
	bool dumps_in_parts;
};

/* jvm.c */

/* It only looks, and fails for a JVM that is sure not to answer. jvm_clear follows either way. */
bool jvm_examine(struct jvm *jvm, const struct heap_target *target, GError **error);
void jvm_clear(struct jvm *jvm);
/*
 * Does the work with the effective ids of the JVM. It trusts no other user in a user namespace, and
 * a link that it plants then leads to nothing that it could not reach itself.
 */
bool as_jvm_user(const struct jvm *jvm, bool (*work)(void *context, GError **error), void *context,
		 GError **error);

/* room.c */

/* The path, as the JVM sees it, of a folder that has room for the dump; or NULL. */
const char *find_room(const struct jvm *jvm, bool is_kept, GError **error);
bool check_room_to_keep(const struct jvm *jvm, const char *path, GError **error);

/* scratch.c */

/* What is made among the JVM's files. It is removed even if the profiler is killed. */
struct scratch {
	/* A folder that only the JVM's user can enter, by a handle and as the JVM sees it. */
	int folder;
	char *path;
	/* The name, in its /tmp, of the file that makes SIGQUIT a request to listen. */
	char *trigger;

	int parent, lifeline;
	pid_t cleaner;
};

/* As the JVM's user. scratch_remove follows either way. */
bool scratch_make(struct scratch *scratch, const struct jvm *jvm, const char *parent,
		  GError **error);
void scratch_remove(struct scratch *scratch);

/* attach.c */

/* As the JVM's user. Has it collect its garbage and write its heap to the path, and waits. */
bool ask_for_dump(const struct jvm *jvm, const struct scratch *scratch, const char *path,
		  GError **error);

typedef struct jvm Jvm;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Jvm, jvm_clear)
typedef struct scratch Scratch;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scratch, scratch_remove)
