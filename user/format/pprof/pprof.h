/* How the saved form lays a profile out in pprof. Its writer and its reader share this. */
#pragma once

#include "pprof.pb-c.h"
#include "profile/profile.h"

enum {
	/* Raised when an older reader would misread a file. Every earlier version stays readable.
	 */
	PPROF_FORMAT_VERSION = 1,
};

/* Comments. The rest of each is the version, and the event. */
#define PPROF_VERSION_COMMENT "wholestack format "
#define PPROF_EVENT_COMMENT "wholestack event "

/* The keys of a sample's labels. */
#define PPROF_PROCESS "process"
#define PPROF_PID "pid"
#define PPROF_THREAD "thread"
#define PPROF_TID "tid"

/* A mapping's build id for frames of this kind, flags and module:
 * "wholestack:native+inlined+in:libc.so.6". */
char *pprof_spell_class(const struct frame *frame);
/* Sets the kind and flags from such a text. Any other leaves the frame as it is. */
void pprof_parse_class(const char *text, struct frame *frame);
