#include "format/pprof/requests.h"

#include "base/failure.h"
#include "profile/requests.h"

/* A request is these numbers: see pprof.proto. */
enum {
	SAMPLE,
	SINCE_LAST,
	DURATION,
	QUEUED,
	SERVED,
	COUNT,
	STATUS,
	FLAGS,
	REQUEST_NUMBERS,
};

void pprof_write_requests(const struct profile *profile, GByteArray *packed)
{
	if (!profile->requests)
		return;

	g_autofree int64_t *numbers = g_new(int64_t, request_entries(profile) * REQUEST_NUMBERS);
	Pprof__Profile part = PPROF__PROFILE__INIT;
	guint start = packed->len;

	for (guint i = 0; i < request_entries(profile); i++) {
		const struct served_request *request = profile_request(profile, i);
		int64_t *own = numbers + i * REQUEST_NUMBERS;

		own[SAMPLE] = request_sample(profile, request)->id;
		own[SINCE_LAST] = request->start_ns - (i ? request[-1].start_ns : 0);
		own[DURATION] = request->duration_ns;
		own[QUEUED] = request->queued_ns;
		own[SERVED] = request->served_ns;
		own[COUNT] = request->count;
		own[STATUS] = request->status;
		own[FLAGS] = request->flags;
	}
	part.requests = numbers;
	part.n_requests = request_entries(profile) * REQUEST_NUMBERS;
	part.unfollowed = profile->requests->unfollowed;
	part.n_unfollowed = UNFOLLOWED_KINDS;
	g_byte_array_set_size(packed, start + pprof__profile__get_packed_size(&part));
	pprof__profile__pack(&part, packed->data + start);
}

static bool is_within(int64_t number, int64_t least, int64_t most)
{
	return number >= least && number <= most;
}

static bool is_sound(const int64_t *own, size_t sample_count)
{
	return (uint64_t)own[SAMPLE] < sample_count &&
	       is_within(own[DURATION], 0, PROFILE_MAX_TOTAL) &&
	       is_within(own[QUEUED], 0, PROFILE_MAX_TOTAL) &&
	       is_within(own[SERVED], 0, PROFILE_MAX_TOTAL) &&
	       is_within(own[COUNT], 1, UINT32_MAX) && is_within(own[STATUS], 0, UINT16_MAX) &&
	       is_within(own[FLAGS], 0, UINT16_MAX);
}

bool pprof_read_requests(const Pprof__Profile *message, size_t sample_count,
			 struct profile *profile, GError **error)
{
	int64_t start = 0;

	if (message->n_requests % REQUEST_NUMBERS)
		return failed(error, "its list of requests is cut short");
	if (message->n_requests && sample_count != profile->samples->len)
		return failed(error, "its requests do not belong to its samples");
	for (size_t i = 0; i < MIN(message->n_unfollowed, UNFOLLOWED_KINDS); i++)
		profile_request_log(profile)->unfollowed[i] = message->unfollowed[i];
	for (size_t i = 0; i < message->n_requests; i += REQUEST_NUMBERS) {
		const int64_t *own = message->requests + i;

		if (!is_sound(own, sample_count) ||
		    __builtin_add_overflow(start, own[SINCE_LAST], &start) || start < 0)
			return failed(error, "its request %zu is damaged", i / REQUEST_NUMBERS + 1);
		profile_add_request(profile, &(struct served_request){
						     start, own[DURATION], own[QUEUED], own[SERVED],
						     profile_sample(profile, own[SAMPLE])->thread,
						     own[COUNT], own[STATUS], own[FLAGS] });
	}
	return true;
}
