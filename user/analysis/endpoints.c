#include "analysis/endpoints.h"

#include <string.h>

#include "profile/labels.h"
#include "profile/states.h"

bool view_divides_time(const struct view *view)
{
	return g_str_equal(view->profile->event, "wall") &&
	       profile_value_ns(view->profile, view->value_index);
}

static void endpoint_free(gpointer endpoint)
{
	g_ptr_array_unref(((struct endpoint *)endpoint)->requests);
	g_free(endpoint);
}

static struct endpoint *add_endpoint(GPtrArray *endpoints, const char *name)
{
	struct endpoint *endpoint = g_memdup2(
		&(struct endpoint){ name, .requests = g_ptr_array_new() }, sizeof(struct endpoint));

	g_ptr_array_add(endpoints, endpoint);
	return endpoint;
}

static void add_request(struct endpoint *endpoint, const struct served_request *request)
{
	g_ptr_array_add(endpoint->requests, (gpointer)request);
	*(request->flags & REQUEST_IS_UNFINISHED ? &endpoint->unfinished : &endpoint->count) +=
		request->count;
	endpoint->errors += request_failed(request) ? request->count : 0;
	endpoint->is_estimated |= request->flags & REQUEST_IS_ESTIMATED;
	endpoint->total_ns += (double)request->duration_ns * request->count;
	endpoint->served_ns += (double)request->served_ns * request->count;
	endpoint->parts_ns[TIME_QUEUED] += (double)request->queued_ns * request->count;
}

static int part_of(const struct profile *profile, const struct stack *stack)
{
	int state = state_of_leaf(
		stack->depth ? profile_frame(profile, stack->frames[stack->depth - 1]) : NULL);

	return state == STATE_RUNNING && stack_has_mark(profile, stack, "[gc]") ? TIME_COLLECTING
										: state;
}

/* The table has each thread's endpoint, or NULL. Until divide_time, the states hold values. */
static void add_samples(const struct view *view, struct endpoint *const *of_thread)
{
	const struct profile *profile = view->profile;
	bool divides = view_divides_time(view);

	for (guint i = 0; i < profile->samples->len; i++) {
		const struct sample *sample = profile_sample(profile, i);
		struct endpoint *endpoint = of_thread[sample->thread];
		int64_t value = sample->values[view->value_index];

		if (!endpoint || !value)
			continue;

		const struct stack *stack = profile_stack(profile, sample->stack);

		endpoint->value += lens_keeps(view->lens, sample->thread, stack) ? value : 0;
		endpoint->parts_ns[part_of(profile, stack)] += divides ? (double)value : 0;
	}
}

/*
 * The time that it was served is exact, and so are its waits, but running time is seen only at the
 * timer's ticks. So running gets what the waits leave, and the ticks say how much of it is GC.
 */
static void divide_time(struct endpoint *endpoint, double value_ns)
{
	double *parts = endpoint->parts_ns;
	double ticks = parts[STATE_RUNNING] + parts[TIME_COLLECTING], waits = 0;

	for (int state = STATE_RUNNABLE; state < THREAD_STATES; state++)
		waits += parts[state] *= value_ns;
	for (int state = STATE_RUNNABLE; waits > endpoint->served_ns && state < THREAD_STATES;
	     state++)
		parts[state] *= endpoint->served_ns / waits;

	double running = MAX(endpoint->served_ns - waits, 0);

	parts[TIME_COLLECTING] = ticks > 0 ? running * parts[TIME_COLLECTING] / ticks : 0;
	parts[STATE_RUNNING] = running - parts[TIME_COLLECTING];
	parts[TIME_SHARED] = MAX(endpoint->total_ns - parts[TIME_QUEUED] - endpoint->served_ns, 0);
}

static void find_percentiles(struct endpoint *endpoint)
{
	uint64_t slower = 0;

	g_ptr_array_sort(endpoint->requests, slowest_request_first);
	for (guint i = 0; i < endpoint->requests->len; i++) {
		const struct served_request *request = endpoint->requests->pdata[i];

		if (request->flags & REQUEST_IS_UNFINISHED)
			continue;
		endpoint->longest_ns = MAX(endpoint->longest_ns, request->duration_ns);
		if (slower <= endpoint->count / 100)
			endpoint->p99_ns = request->duration_ns;
		if (slower <= endpoint->count / 2)
			endpoint->median_ns = request->duration_ns;
		slower += request->count;
	}
}

static gint longest_in_all_first(gconstpointer left, gconstpointer right)
{
	const struct endpoint *a = *(struct endpoint *const *)left;
	const struct endpoint *b = *(struct endpoint *const *)right;

	return ORDER(b->total_ns, a->total_ns) ?: strcmp(a->name, b->name);
}

static GPtrArray *finish(const struct view *view, GPtrArray *endpoints,
			 struct endpoint *const *of_thread)
{
	if (endpoints->len)
		add_samples(view, of_thread);
	for (guint i = 0; i < endpoints->len; i++) {
		find_percentiles(endpoints->pdata[i]);
		divide_time(endpoints->pdata[i],
			    (double)profile_value_ns(view->profile, view->value_index));
	}
	g_ptr_array_sort(endpoints, longest_in_all_first);
	return endpoints;
}

GPtrArray *find_endpoints(const struct view *view)
{
	const struct profile *profile = view->profile;
	GPtrArray *endpoints = g_ptr_array_new_with_free_func(endpoint_free);
	g_autofree struct endpoint **of_thread = g_new0(struct endpoint *, profile->threads->len);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < profile->threads->len; i++) {
		const char *name =
			lens_picks_thread(view->lens, i) ? lens_endpoint(view->lens, i) : NULL;

		if (name && !g_hash_table_contains(by_name, name))
			g_hash_table_insert(by_name, (gpointer)name, add_endpoint(endpoints, name));
		of_thread[i] = name ? g_hash_table_lookup(by_name, name) : NULL;
	}
	for (guint i = 0; i < request_entries(profile); i++)
		if (of_thread[profile_request(profile, i)->thread])
			add_request(of_thread[profile_request(profile, i)->thread],
				    profile_request(profile, i));
	return finish(view, endpoints, of_thread);
}

GPtrArray *find_slowest(const struct view *view, guint count)
{
	const struct profile *profile = view->profile;
	GPtrArray *slowest = g_ptr_array_new_with_free_func(endpoint_free);
	g_autofree struct endpoint **of_thread = g_new0(struct endpoint *, profile->threads->len);
	g_autoptr(GHashTable) by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) requests = lens_slowest(view->lens, count);

	for (guint i = 0; i < requests->len; i++) {
		const struct served_request *request = requests->pdata[i];
		struct endpoint *own =
			add_endpoint(slowest, lens_endpoint(view->lens, request->thread));

		add_request(own, request);
		g_hash_table_insert(by_id, request_id_of(profile, request->thread), own);
	}
	for (guint i = 0; requests->len && i < profile->threads->len; i++) {
		g_autofree char *id = request_id_of(profile, i);

		of_thread[i] = id ? g_hash_table_lookup(by_id, id) : NULL;
	}
	return finish(view, slowest, of_thread);
}

const char *time_part_name(int part)
{
	static const char *const names[TIME_PARTS] = {
		[STATE_RUNNING] = "running",
		[STATE_RUNNABLE] = "queued for a CPU",
		[STATE_SLEEP] = "asleep",
		[STATE_IO] = "waiting for I/O",
		[STATE_LOCK] = "waiting for locks",
		[STATE_GVL] = "waiting for the GVL",
		[TIME_COLLECTING] = "in the garbage collector",
		[TIME_QUEUED] = "queued for a worker",
		[TIME_SHARED] = "on a thread that has other requests",
	};

	return names[part];
}

int largest_time_part(const struct endpoint *endpoint)
{
	int largest = 0;

	for (int part = 0; part < TIME_PARTS; part++)
		largest = endpoint->parts_ns[part] > endpoint->parts_ns[largest] ? part : largest;
	return largest;
}
