/* The requests of a view, by endpoint: how many, how long, and where that time went. */
#pragma once

#include "profile/requests.h"
#include "view/lens.h"
#include "wait.h"

/* The parts of a request's time. The first are the states of its thread. */
enum {
	TIME_COLLECTING = THREAD_STATES,
	/* Before a thread took it up. */
	TIME_QUEUED,
	/* While its thread had other requests too, or could not be told. */
	TIME_SHARED,
	TIME_PARTS,
};

struct endpoint {
	/* After the view's renamings. The text is the lens's. */
	const char *name;
	/* Of those that ended. The percentiles are by nearest rank. */
	uint64_t count, errors;
	int64_t median_ns, p99_ns, longest_ns;
	/* The rest includes those that were still under way. */
	uint64_t unfinished;
	bool is_estimated;
	double total_ns, served_ns;
	/* The view's value, of the samples that it keeps. */
	int64_t value;
	/* They add up to total_ns, if the profile divides_time. */
	double parts_ns[TIME_PARTS];
	/* const struct served_request, the slowest first. */
	GPtrArray *requests;
};

/* Whether its samples cover all of a thread's time. */
bool view_divides_time(const struct view *view);

/* struct endpoint, by the time that their requests took in all. It needs only the view's lens. */
GPtrArray *find_endpoints(const struct view *view);
/* One entry for each of the slowest that have an id, up to so many, as if each were an endpoint. */
GPtrArray *find_slowest(const struct view *view, guint count);

/* "GVL wait". */
const char *time_part_name(int part);
int largest_time_part(const struct endpoint *endpoint);
