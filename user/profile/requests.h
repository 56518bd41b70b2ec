/*
 * The requests that were served during a recording. What a sample or a request belongs to is said
 * by its thread's labels, so whatever picks threads picks requests with them.
 */
#pragma once

#include "profile/profile.h"
#include "request.h"

/* "GET /issues/:id", or the name of a function. */
#define LABEL_ENDPOINT "endpoint"
/* Only the slowest requests of each endpoint have one. */
#define LABEL_REQUEST_ID "request_id"
/* On a thread that serves requests, but no single one: it waits for the next, or has several. */
#define LABEL_SERVING "serving"
#define SERVING_IDLE "idle"
#define SERVING_SEVERAL "several requests"

enum {
	/* Past this many, requests that are alike, and as long to within 1%, share an entry. */
	MAX_LISTED_REQUESTS = 100000,
	/* Of each endpoint, so many have an id. */
	SLOWEST_KEPT = 50,
	FIRST_ERROR_STATUS = 500,
};

enum request_flag {
	/* Its connection was closed before the whole answer was written. */
	REQUEST_WAS_DROPPED = 1 << 0,
	/* It was still being served at the end, so its duration is only the least. */
	REQUEST_IS_UNFINISHED = 1 << 1,
	/* It was pieced together from samples. */
	REQUEST_IS_ESTIMATED = 1 << 2,
};

struct served_request {
	int64_t start_ns; /* since the Unix epoch */
	int64_t duration_ns;
	/* Of that: before a thread took it up, and while that thread had no other. */
	int64_t queued_ns, served_ns;
	/* Unless the request has an id, only the process and the labels of this are known. */
	uint32_t thread;
	/* The number of requests that it stands for. */
	uint32_t count;
	/* 0 if it has none. */
	uint16_t status;
	uint16_t flags;
};

struct request_log {
	GArray *list; /* struct served_request, in no order */
	uint64_t unfollowed[UNFOLLOWED_KINDS];
	/* The id of the stack with no frames, once there is an entry. */
	uint32_t empty_stack;
	/* The entries that others may join. */
	GHashTable *alike;
};

/* Gives the profile a log, unless it has one. */
struct request_log *profile_request_log(struct profile *profile);
void request_log_free(struct request_log *log);

/* Its thread gets a sample too, of zeros and with no frames. */
void profile_add_request(struct profile *profile, const struct served_request *request);
/* Adds another's log, if it has one. The table gives its threads their new ids. */
void profile_add_requests(struct profile *into, const struct profile *from,
			  const uint32_t *threads);
/* The sample that a request's thread was given. */
const struct sample *request_sample(const struct profile *profile,
				    const struct served_request *request);
bool sample_only_stands_for_requests(const struct profile *profile, const struct sample *sample);

/* That of the thread's request, or NULL. The caller frees it. */
char *request_id_of(const struct profile *profile, uint32_t thread);

static inline guint request_entries(const struct profile *profile)
{
	return profile->requests ? profile->requests->list->len : 0;
}

static inline const struct served_request *profile_request(const struct profile *profile,
							   guint index)
{
	return &g_array_index(profile->requests->list, struct served_request, index);
}

static inline bool request_failed(const struct served_request *request)
{
	return request->status >= FIRST_ERROR_STATUS || request->flags & REQUEST_WAS_DROPPED;
}

/* For an array of pointers to them. */
gint slowest_request_first(gconstpointer left, gconstpointer right);
/* "3 TLS connections, 1 request whose ..."; NULL if there is nothing. The caller frees it. */
char *spell_unfollowed(const uint64_t unfollowed[UNFOLLOWED_KINDS]);
