#include "profile/requests.h"

#include <inttypes.h>
#include <math.h>

#include "profile/labels.h"

#define ALIKE_RATIO 1.01

struct request_log *profile_request_log(struct profile *profile)
{
	if (!profile->requests)
		profile->requests =
			g_memdup2(&(struct request_log){ g_array_new(FALSE, FALSE,
								     sizeof(struct served_request)),
							 .alike = g_hash_table_new(NULL, NULL) },
				  sizeof(struct request_log));
	return profile->requests;
}

void request_log_free(struct request_log *log)
{
	g_array_unref(log->list);
	g_hash_table_unref(log->alike);
	g_free(log);
}

static gpointer likeness(const struct served_request *request)
{
	uint64_t length = (uint64_t)(log((double)request->duration_ns + 1) / log(ALIKE_RATIO));

	return GSIZE_TO_POINTER(
		hash_mix(request->thread, length << 32 | request->status << 16U | request->flags));
}

static void join(struct served_request *into, const struct served_request *from)
{
	double share = from->count / ((double)into->count + from->count);

	into->queued_ns += llround(share * (double)(from->queued_ns - into->queued_ns));
	into->served_ns += llround(share * (double)(from->served_ns - into->served_ns));
	into->count += from->count;
}

/* False if it needs an entry of its own, which the next ones like it will then join. */
static bool join_its_like(struct request_log *log, const struct served_request *request)
{
	gpointer key = likeness(request);
	guint index = GPOINTER_TO_UINT(g_hash_table_lookup(log->alike, key));
	struct served_request *like = &g_array_index(log->list, struct served_request, index);

	if (index && like->count <= UINT32_MAX - request->count) {
		join(like, request);
		return true;
	}
	g_hash_table_insert(log->alike, key, GUINT_TO_POINTER(log->list->len));
	return false;
}

void profile_add_request(struct profile *profile, const struct served_request *request)
{
	static const int64_t zeros[PROFILE_MAX_VALUES];
	struct request_log *log = profile_request_log(profile);

	if (!log->list->len)
		log->empty_stack = profile_add_stack(profile, NULL, 0);
	profile_add_sample(profile, request->thread, log->empty_stack, zeros);
	if (log->list->len < MAX_LISTED_REQUESTS || !join_its_like(log, request))
		g_array_append_vals(log->list, request, 1);
}

void profile_add_requests(struct profile *into, const struct profile *from, const uint32_t *threads)
{
	for (int i = 0; from->requests && i < UNFOLLOWED_KINDS; i++)
		profile_request_log(into)->unfollowed[i] += from->requests->unfollowed[i];
	for (guint i = 0; i < request_entries(from); i++) {
		struct served_request request = *profile_request(from, i);

		request.thread = threads[request.thread];
		profile_add_request(into, &request);
	}
}

const struct sample *request_sample(const struct profile *profile,
				    const struct served_request *request)
{

	return profile_find_sample(profile, request->thread, profile->requests->empty_stack);
}

bool sample_only_stands_for_requests(const struct profile *profile, const struct sample *sample)
{
	bool has_value = false;

	for (unsigned i = 0; i < profile->value_count; i++)
		has_value |= sample->values[i] != 0;
	return profile->requests && !has_value && !profile_stack(profile, sample->stack)->depth;
}

char *request_id_of(const struct profile *profile, uint32_t thread)
{
	return labels_find(profile_thread(profile, thread)->labels, LABEL_REQUEST_ID);
}

gint slowest_request_first(gconstpointer left, gconstpointer right)
{
	const struct served_request *a = *(const struct served_request *const *)left;
	const struct served_request *b = *(const struct served_request *const *)right;

	return ORDER(b->duration_ns, a->duration_ns) ?: ORDER(a->start_ns, b->start_ns);
}

char *spell_unfollowed(const uint64_t unfollowed[UNFOLLOWED_KINDS])
{
	static const struct {
		const char *thing, *reason;
	} kinds[UNFOLLOWED_KINDS] = {
		[UNFOLLOWED_TLS] = { "connection", "in TLS" },
		[UNFOLLOWED_HTTP_2] = { "connection", "in HTTP/2" },
		[UNFOLLOWED_UPGRADED] = { "connection", "after an upgrade" },
		[UNFOLLOWED_PROTOCOL] = { "connection", "in another protocol" },
		[UNFOLLOWED_UNASKED] = { "request", "begun before the recording, or malformed" },
		[UNFOLLOWED_LOST] = { "request", "whose end was not seen" },
	};
	GString *text = g_string_new(NULL);

	for (int i = 0; i < UNFOLLOWED_KINDS; i++)
		if (unfollowed[i])
			g_string_append_printf(text, "%s%" PRIu64 " %s%s %s", text->len ? "; " : "",
					       unfollowed[i], kinds[i].thing,
					       unfollowed[i] == 1 ? "" : "s", kinds[i].reason);
	return g_string_free(text, !text->len);
}
