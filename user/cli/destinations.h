/* Where the agent's profiles go: the options that say so, and a spool for each place. */
#pragma once

#include "agent/spool.h"
#include "cli/request_options.h"

enum {
	SERVERS = 2
};

/* Starts zeroed. */
struct destinations {
	/* As they were given. */
	struct destination_options {
		char *folder, *max_size, *max_age, *spool_size, *spool_folder, *flush_time;
		char *urls[SERVERS], *token_files[SERVERS];
		char *header_file, *ca_file, *certificate_file, *key_file, *max_request;
		char **headers;
	} options;
	gint64 flush_time;
	uint64_t spool_bytes;
	/* Until they move into their spools. */
	GQueue opened;
	/* The servers, which take every event, and then a folder for each event or for none. */
	GPtrArray *spools;
	guint server_count;
};

void add_destination_options(GOptionContext *context, struct destinations *self);
/* Call it before any thread or command starts. The request is finished. */
bool destinations_open(struct destinations *self, const struct request *request,
		       const char *user_labels, GError **error);
/* Starts the spools' threads. */
void destinations_start(struct destinations *self);
/* The profile is of the request's event with that index. */
void destinations_add(struct destinations *self, guint event, const struct profile *profile);
/* Delivers what it can, and prints the accounts. False if a destination was failing at the end. */
bool destinations_flush(struct destinations *self);
void destinations_clear(struct destinations *self);
