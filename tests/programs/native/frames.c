/* Usage: frames SHAPE. Calls one function of frames.S between two breakpoints. */
#include <string.h>

#include "breakpoint.h"

void scratch(void), indexed(void), preserved(void), realigned(void), table(void);
void stale(void), unbalanced(void);

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*enter)(void);
	} shapes[] = {
		{ "scratch", scratch },       { "indexed", indexed }, { "preserved", preserved },
		{ "realigned", realigned },   { "table", table },     { "stale", stale },
		{ "unbalanced", unbalanced },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (strcmp(argv[1], shapes[i].name) == 0) {
			BREAKPOINT();
			shapes[i].enter();
			BREAKPOINT();
			return 0;
		}
	}
	return 2;
}
