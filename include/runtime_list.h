/*
 * The one list of runtimes. A runtime's code is in bpf/walk/PREFIX and user/runtime/PREFIX, and
 * nothing outside those folders names it but its row here.
 */
#pragma once

/* The optional parts of a walker. Each stands for the functions PREFIX_NAME on its right. */
enum walker_part {
	/* bpf/walk/runtimes.h */
	HAS_FRAMES = 1 << 0,         /* walk */
	HAS_GENERATED_CODE = 1 << 1, /* step_generated */
	HAS_UNBOUND_CODE = 1 << 2,   /* step_unbound */
	HAS_OBSERVER = 1 << 3,       /* observe_frame */
	/* bpf/walk/waits.h */
	HAS_WAITS = 1 << 4,     /* inspect_wait */
	HAS_GVL_QUEUE = 1 << 5, /* queued_before */
	/* bpf/walk/events.h */
	HAS_ALLOCATIONS = 1 << 6,   /* allocation_leaf */
	HAS_PAUSE_BEGIN = 1 << 7,   /* begin_pause */
	HAS_PAUSE_END = 1 << 8,     /* end_pause */
	HAS_CALL_SITES = 1 << 9,    /* starts_call, native_symbol */
	HAS_LIVE_OBJECTS = 1 << 10, /* object_type, object_bytes, read_collections */
	HAS_REFILLS = 1 << 11,      /* object_leaf, free_slots, collector_state */
};

/*
 * X(KIND, PREFIX, its name in profiles, OpenTelemetry's type for its frames, its hue on the page,
 * its walker's parts, and the rest of the arguments of RUNTIMES).
 */
// clang-format off
#define RUNTIMES(X, ...) \
	X(PERL, perl, "perl", "perl", 268, \
	  HAS_FRAMES | HAS_OBSERVER | HAS_CALL_SITES, __VA_ARGS__) \
	X(RUBY, ruby, "ruby", "ruby", 356, \
	  HAS_FRAMES | HAS_GENERATED_CODE | HAS_WAITS | HAS_GVL_QUEUE | HAS_ALLOCATIONS | \
	  HAS_PAUSE_BEGIN | HAS_PAUSE_END | HAS_LIVE_OBJECTS | HAS_REFILLS, __VA_ARGS__) \
	X(PYTHON, python, "python", "cpython", 212, \
	  HAS_FRAMES | HAS_GENERATED_CODE | HAS_OBSERVER | HAS_WAITS | HAS_PAUSE_BEGIN | \
	  HAS_PAUSE_END, __VA_ARGS__) \
	X(PHP, php, "php", "php", 312, \
	  HAS_FRAMES | HAS_GENERATED_CODE | HAS_OBSERVER | HAS_PAUSE_BEGIN | HAS_PAUSE_END, \
	  __VA_ARGS__) \
	X(HOTSPOT, hotspot, "java", "jvm", 138, \
	  HAS_FRAMES | HAS_GENERATED_CODE | HAS_UNBOUND_CODE | HAS_WAITS | HAS_ALLOCATIONS | \
	  HAS_PAUSE_END, __VA_ARGS__) \
	X(V8, v8, "javascript", "v8js", 240, \
	  HAS_GENERATED_CODE | HAS_UNBOUND_CODE | HAS_PAUSE_END, __VA_ARGS__)
// clang-format on

#define RUNTIME_KIND_ROW(KIND, ...) RUNTIME_##KIND,

enum runtime_kind {
	RUNTIME_NONE,
	RUNTIMES(RUNTIME_KIND_ROW)
};
