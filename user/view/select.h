/* Copying a part of a profile. */
#pragma once

#include "view/view.h"

/* All zeros copies everything. */
struct selection {
	/* Changes a copy of the thread, once for each. False leaves its samples out. */
	bool (*pick_thread)(uint32_t id, struct thread *thread, void *context);
	void *context;
	/* Keeps only the frames that these options show, under the names that they give them. */
	const struct view_options *frames;
	/* A run of sample ids. A count of 0 reaches the end. */
	guint first, count;
};

/* A profile of the same event and time, which holds nothing that its samples do not use. */
struct profile *profile_select(const struct profile *from, const struct selection *selection);

/* The part of a profile that lies between these times, going by its timeline. */
struct profile *profile_crop(const struct profile *from, int64_t since_ns, int64_t until_ns);

/* By thread id: the language of its process, or else "native" or "kernel". The caller frees the
 * array, and the profile owns the names. */
const char **profile_runtimes(const struct profile *profile);
