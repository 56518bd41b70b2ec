/* What other tools and the page make of the module of a language frame. */
#pragma once

struct language {
	const char *name;
	/* As OpenTelemetry's semantic conventions spell the type of its frames. */
	const char *frame_type;
	unsigned hue;
};

/* The last has no name. */
extern const struct language languages[];
