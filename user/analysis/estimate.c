#include "analysis/estimate.h"

#include <inttypes.h>
#include <math.h>

#include "profile/labels.h"
#include "profile/requests.h"
#include "profile/states.h"
#include "profile/timeline.h"

/* A run of one thread's slices. */
struct call {
	const char *function;
	const struct slice *first, *last;
	bool is_unfinished;
};

struct estimator {
	const struct profile *from;
	struct profile *into;
	/* By stack id: the name of its outermost match, or NULL. */
	const char **functions;
	/* By sample id: the time of its slices, and its values, that are yet to be given out. */
	struct rest {
		double ns;
		int64_t values[PROFILE_MAX_VALUES];
	} * rests;
};

static const char **find_functions(const struct profile *profile, const GRegex *function)
{
	g_autofree bool *matches = g_new(bool, profile->frames->len + 1);
	const char **functions = g_new0(const char *, profile->stacks->len + 1);

	for (guint i = 0; i < profile->frames->len; i++) {
		const struct frame *frame = profile_frame(profile, i);

		matches[i] = (frame->kind == FRAME_LANGUAGE ||
			      (frame->kind == FRAME_NATIVE && !request_entries(profile))) &&
			     g_regex_match(function, frame->name, 0, NULL);
	}
	for (guint i = 0; i < profile->stacks->len; i++) {
		const struct stack *stack = profile_stack(profile, i);

		for (uint32_t at = 0; at < stack->depth && !functions[i]; at++)
			if (matches[stack->frames[at]])
				functions[i] = profile_frame(profile, stack->frames[at])->name;
	}
	return functions;
}

/* One that has an endpoint keeps it. The id may be 0. */
static uint32_t labelled(const struct estimator *self, uint32_t id, const char *function,
			 uint64_t request_id)
{
	struct thread thread = *profile_thread(self->from, id);

	if (!function)
		return id;

	g_autoptr(GString) labels = g_string_new(thread.labels);
	g_autofree char *digits = request_id ? g_strdup_printf("%016" PRIx64, request_id) : NULL;

	labels_add(labels, LABEL_ENDPOINT, function);
	labels_add(labels, LABEL_REQUEST_ID, digits);
	thread.labels = labels->str;
	return profile_add_thread(self->into, &thread);
}

/* The slice takes its share of its sample's values to that thread. */
static void add_slice(struct estimator *self, struct slice slice, uint32_t thread)
{
	struct rest *rest =
		&self->rests[profile_find_sample(self->from, slice.thread, slice.stack)->id];
	double share = MIN((double)slice.duration_ns / MAX(rest->ns, 1), 1);
	int64_t values[PROFILE_MAX_VALUES];

	for (unsigned i = 0; i < PROFILE_MAX_VALUES; i++) {
		values[i] = MIN(llround(share * (double)rest->values[i]), rest->values[i]);
		rest->values[i] -= values[i];
	}
	rest->ns -= (double)slice.duration_ns;
	slice.thread = thread;
	profile_add_sample(self->into, thread, slice.stack, values);
	profile_add_slice(self->into, &slice);
}

/* A slice with no stack, or with the root missing, says nothing of whether a call goes on. */
static bool shows_root(const struct profile *profile, const struct slice *slice)
{
	const struct stack *stack = profile_stack(profile, slice->stack);
	const struct frame *root = stack->depth ? profile_frame(profile, stack->frames[0]) : NULL;

	return root && !frame_marks_incomplete_stack(root) &&
	       !g_str_equal(root->name, "[not sampled]");
}

static GArray *find_calls(const struct estimator *self, const GArray *slices)
{
	GArray *calls = g_array_new(FALSE, FALSE, sizeof(struct call));
	struct call *open = NULL;
	g_autofree bool *is_taken = g_new(bool, self->from->threads->len + 1);

	for (guint i = 0; i < self->from->threads->len; i++) {
		g_autofree char *endpoint =
			labels_find(profile_thread(self->from, i)->labels, LABEL_ENDPOINT);

		is_taken[i] = endpoint;
	}

	for (guint i = 0; i < slices->len; i++) {
		const struct slice *slice = &g_array_index(slices, struct slice, i);
		const char *function =
			is_taken[slice->thread] ? NULL : self->functions[slice->stack];

		if (open && !slices_share_thread(self->from, open->last, slice))
			open = NULL;
		if (!function && !shows_root(self->from, slice))
			continue;
		if (open && open->function != function) {
			open->is_unfinished = false;
			open = NULL;
		}
		if (function && !open) {
			g_array_append_vals(calls, &(struct call){ function, slice, slice, true },
					    1);
			open = &g_array_index(calls, struct call, calls->len - 1);
		}
		if (open)
			open->last = slice;
	}
	return calls;
}

static int64_t duration_of(const struct call *call)
{
	return call->last->start_ns + call->last->duration_ns - call->first->start_ns;
}

static gint by_function_and_duration(gconstpointer left, gconstpointer right)
{
	const struct call *a = left, *b = right;

	return ORDER(a->function, b->function) ?: ORDER(duration_of(b), duration_of(a));
}

static void add_call(struct estimator *self, const struct call *call, bool has_id)
{
	uint32_t tid = profile_thread(self->from, call->first->thread)->tid;
	uint64_t id = has_id ? hash_mix(call->first->start_ns, tid) : 0;

	for (const struct slice *slice = call->first; slice <= call->last; slice++)
		add_slice(self, *slice, labelled(self, slice->thread, call->function, id));
	profile_add_request(
		self->into,
		&(struct served_request){
			call->first->start_ns, duration_of(call), .served_ns = duration_of(call),
			labelled(self, call->first->thread, call->function, id), .count = 1,
			.flags = REQUEST_IS_ESTIMATED |
				 (call->is_unfinished ? REQUEST_IS_UNFINISHED : 0) });
}

static void add_timeline(struct estimator *self)
{
	if (!self->from->slices->len)
		return;

	g_autoptr(GArray) slices = slices_by_thread(self->from);
	g_autoptr(GArray) calls = find_calls(self, slices);
	const struct slice *all = (const struct slice *)slices->data;
	guint next = 0, rank = 0;

	for (guint i = 0; i < slices->len; i++)
		self->rests[profile_find_sample(self->from, all[i].thread, all[i].stack)->id].ns +=
			(double)all[i].duration_ns;
	for (const struct slice *slice = all; slice < all + slices->len; slice++) {
		if (next < calls->len && g_array_index(calls, struct call, next).first == slice)
			slice = g_array_index(calls, struct call, next++).last;
		else
			add_slice(self, *slice, slice->thread);
	}
	g_array_sort(calls, by_function_and_duration);
	for (guint i = 0; i < calls->len; i++) {
		const struct call *call = &g_array_index(calls, struct call, i);

		rank = i && call[-1].function == call->function ? rank + 1 : 0;
		add_call(self, call, rank < SLOWEST_KEPT);
	}
}

/* With the same frames, threads and stacks, under the same ids, and the same log. */
static struct profile *copy_all_but_samples(const struct profile *from)
{
	struct profile *into = profile_new_like(from);
	g_autofree uint32_t *threads = g_new(uint32_t, from->threads->len + 1);

	for (guint i = 0; i < from->frames->len; i++)
		profile_add_frame(into, profile_frame(from, i));
	for (guint i = 0; i < from->threads->len; i++)
		threads[i] = profile_add_thread(into, profile_thread(from, i));
	for (guint i = 0; i < from->stacks->len; i++)
		profile_add_stack(into, profile_stack(from, i)->frames,
				  profile_stack(from, i)->depth);
	g_array_append_vals(into->gvl_counts, from->gvl_counts->data, from->gvl_counts->len);
	profile_request_log(into);
	profile_add_requests(into, from, threads);
	return into;
}

struct profile *estimate_requests(const struct profile *profile, const GRegex *function)
{
	g_autofree const char **functions = find_functions(profile, function);
	g_autofree struct rest *rests = g_new0(struct rest, profile->samples->len + 1);
	struct estimator self = { profile, copy_all_but_samples(profile), functions, rests };

	for (guint i = 0; i < profile->samples->len; i++)
		memcpy(rests[i].values, profile_sample(profile, i)->values,
		       sizeof(rests[i].values));
	add_timeline(&self);
	for (guint i = 0; i < profile->samples->len; i++) {
		const struct sample *sample = profile_sample(profile, i);

		profile_add_sample(self.into,
				   labelled(&self, sample->thread, functions[sample->stack], 0),
				   sample->stack, rests[i].values);
	}
	return self.into;
}
