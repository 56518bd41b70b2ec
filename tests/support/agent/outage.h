/* A real agent, and a server with Pyroscope's limits that goes away and comes back. */
#pragma once

struct outage {
	/* Sleeping processes, each a set of labels. */
	int sets;
	int period_ms;
	/* Before the outage, and in it. Halfway through, the agent is killed and started again. */
	int periods_up, periods_down;
};

/*
 * The test fails unless the server gets all that the agent saved, and each repeat is a true copy.
 * Gives the most milliseconds from a period's end to its delivery, before the outage.
 */
long check_outage(struct outage outage);
