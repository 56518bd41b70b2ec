/* Usage: four_parts SECONDS PERCENT. Four functions take turns at equal work, but parse does
 * PERCENT of its share. It ends after that much CPU time. */
#include <stdlib.h>
#include <time.h>

enum {
	STEPS_IN_TURN = 20000
};

static volatile unsigned long result;

/* Each step waits for the last, so all take the same time wherever their code lies. */
#define PART(name, factor)                                                                         \
	static __attribute__((noinline)) void name(long steps)                                     \
	{                                                                                          \
		unsigned long value = result;                                                      \
                                                                                                   \
		while (steps--)                                                                    \
			value = value * value + (factor);                                          \
		result = value;                                                                    \
	}

PART(fetch, 3)
PART(parse, 5)
PART(render, 7)
PART(reply, 9)

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	double end = strtod(argv[1], NULL) * CLOCKS_PER_SEC;
	long percent = strtol(argv[2], NULL, 10);

	while ((double)clock() < end) {
		/* Turns of varying length cannot fall into step with a sampling clock. */
		long steps = STEPS_IN_TURN + random() % STEPS_IN_TURN;

		fetch(steps);
		parse(steps * percent / 100);
		render(steps);
		reply(steps);
	}
	return 0;
}
