/* The agent's spool without the agent, to be fed with made profiles. */
#pragma once

#include "agent/server.h"
#include "agent/spool.h"

#define NS_IN_SECOND INT64_C(1000000000)
#define ROOMY (1 << 30)

/* The messages of the spool that was made last. */
extern GString *said;

/* The folder may be NULL. */
struct spool *spool_in(const char *folder, struct destination *destination, uint64_t bytes);
struct spool *spool_for(struct destination *destination, uint64_t bytes);
struct spool *otlp_spool(struct server_options options);
struct spool *pyroscope_spool(struct server_options options);

/* Ten seconds of the shop. */
void add_period(struct spool *spool, int64_t start_second);
/* Closes it, and gives it that long. */
struct spool_account finish(struct spool *spool, int seconds);
/* Until an attempt has failed. */
void await_failure(struct spool *spool);

/* A new one for 127.0.0.1 and server.test that is its own authority, with its key in the same file.
 */
const char *make_certificate(const char *name);
