/* Records the programs in tests/programs/node. */
#pragma once

#include "support/recorded.h"

/* A stack that says that it is not complete. */
#define MARKED "\\[(unwind failed|truncated|unnamed)"

enum node_tier {
	TIER_INTERPRETER,
	TIER_BASELINE,
	TIER_TURBOFAN,
	/* From Node.js 24. */
	TIER_MAGLEV,
};

/* How many tiers the Node.js under test has. It may be asked for outside a test. */
int node_tiers(void);
/* The flags that keep hot functions in that tier. */
const char *node_flags(enum node_tier tier);

/* The program is a file's name, and then its arguments. */
const char *node_command(const char *flags, const char *program);
struct recorded record_node(const char *options, const char *flags, const char *program);
/* Of places.js with --lines: the callers of `here` must be exactly the traces that it printed. */
void assert_node_places(const struct recorded *recorded);
/* Records stress.js at that rate, such as "-F 99": no frame may be lost or made up. */
struct recorded record_node_ladder(const char *rate, enum node_tier tier, double seconds);
/* Of engines.js: each kind of code is in call order. */
void assert_node_engines(const struct recorded *engines);
/* Of collects.js under -e gc: the counts are those that it printed. */
void assert_node_collections(const struct recorded *gc);

const char *without_tiers(const char *folded);

/* A copy of the file that holds V8, which is the program or its library. */
const char *copied_v8(void);
const char *altered_v8(const char *variable, int value);
/* One that runs, but says that its pointers are compressed. V8 would notice another version. */
const char *unknown_v8(void);
/* The start of a command that runs such a copy, when it is open as descriptor 3. */
const char *node_from_descriptor(void);
