#include "trigger/scheduler/accounts.h"

#include "profile/timeline.h"
#include "trigger/scheduler/wait_marks.h"

enum {
	/* A longer wait is too much to be charged to another's stack. */
	MAX_ESTIMATED_NS = 250000000,
	/* The id of a stack that has only the mark. The ids of the others are hashes. */
	NOT_SAMPLED = 1,
};

/* A thread's slices of one state and class of length. */
struct stratum {
	/* How much of the kernel's sum has been seen, and what is yet to be charged. */
	struct slice_sum seen;
	struct slice_sum owed;
	/* Those of the last one that had a stack. */
	u64 stack;
	u64 subject;
	u64 context;
};

struct account {
	struct raw_thread thread;
	/* A wait that outlasts a profile is charged in parts. */
	u64 charged_until;
	/* What is left over of a microsecond. */
	u64 spare_ns;
	u32 gvl_events[GVL_EVENTS];
	/* NULL, or the struct raw_slice of the waits that user space has walked, oldest first. */
	GArray *walks;
	struct stratum strata[THREAD_STATES][LENGTH_CLASSES];
};

struct accounts {
	struct accounts_options options;
	GHashTable *by_id;
	GArray *gvl_counts; /* struct gvl_counts */
};

static void account_free(gpointer account)
{
	g_clear_pointer(&((struct account *)account)->walks, g_array_unref);
	g_free(account);
}

struct accounts *accounts_new(const struct accounts_options *options)
{
	static const struct {
		struct raw_stack stack;
		struct raw_frame mark;
	} not_sampled = { { RECORD_STACK, .id = NOT_SAMPLED, .native_count = 1 },
			  { MARK_NOT_SAMPLED, .kind = RAW_MARK } };
	struct accounts accounts = { *options,
				     g_hash_table_new_full(NULL, NULL, NULL, account_free),
				     g_array_new(FALSE, FALSE, sizeof(struct gvl_counts)) };

	store_add_stack(options->store, &not_sampled.stack);
	return g_memdup2(&accounts, sizeof(accounts));
}

void accounts_free(struct accounts *accounts)
{
	g_hash_table_unref(accounts->by_id);
	g_array_unref(accounts->gvl_counts);
	g_free(accounts);
}

static struct account *account_of(struct accounts *accounts, const struct raw_slice *slice)
{
	struct account *account = g_hash_table_lookup(accounts->by_id, GSIZE_TO_POINTER(slice->id));

	if (!account) {
		account = g_new0(struct account, 1);
		g_hash_table_insert(accounts->by_id, GSIZE_TO_POINTER(slice->id), account);
	}
	account->thread = slice->thread;
	return account;
}

static struct count_key key_of(const struct account *account, u32 state, u64 stack, u64 subject,
			       u64 context)
{
	return (struct count_key){ stack ?: NOT_SAMPLED, account->thread, wait_leaf(state, subject),
				   context };
}

/* A running thread has its stack taken at the slice's end, and a waiting one at its start. */
static u64 context_of(const struct raw_slice *slice, u64 start)
{
	if (slice->state == STATE_RUNNING)
		return slice->end;
	return start |
	       (slice->state == STATE_SLEEP || slice->state == STATE_IO ? CONTEXT_AT_REST : 0);
}

static void charge(struct accounts *accounts, struct account *account, u32 state,
		   const struct count_key *key, struct slice_sum sum, bool sampled)
{
	struct amount amount = { sampled, { 1 } };

	if (accounts->options.states >> state & 1) {
		account->spare_ns += sum.ns;
		amount = (struct amount){ sampled,
					  { (s64)(account->spare_ns / 1000), (s64)sum.slices } };
		account->spare_ns %= 1000;
	} else if (accounts->options.states || state != STATE_RUNNING || !sampled) {
		return;
	}
	if (sampled || amount.values[0] || amount.values[1])
		store_add_count(accounts->options.store, key, &amount);
}

static void add_to_sum(struct slice_sum *sum, struct slice_sum more)
{
	sum->ns += more.ns;
	sum->slices += more.slices;
}

/* The kernel's sums only grow, but they reach here by two ways, and so not in order. */
static void see_sum(struct stratum *stratum, struct slice_sum sum)
{
	struct slice_sum more = { sum.ns - MIN(sum.ns, stratum->seen.ns),
				  sum.slices - MIN(sum.slices, stratum->seen.slices) };

	add_to_sum(&stratum->seen, more);
	add_to_sum(&stratum->owed, more);
}

static void charge_owed(struct accounts *accounts, struct account *account, u32 state,
			struct stratum *stratum)
{
	struct count_key key =
		key_of(account, state, stratum->stack, stratum->subject, stratum->context);

	charge(accounts, account, state, &key, stratum->owed, false);
	stratum->owed = (struct slice_sum){ 0 };
}

void accounts_add_walk(struct accounts *accounts, const struct raw_slice *walked)
{
	struct account *account = account_of(accounts, walked);

	if (!account->walks)
		account->walks = g_array_new(FALSE, FALSE, sizeof(*walked));
	g_array_append_vals(account->walks, walked, 1);
}

/* That of the slice's wait, or NULL. Those of the thread's earlier waits are forgotten. */
static const struct raw_slice *find_walk(struct account *account, const struct raw_slice *slice)
{
	while (account->walks && account->walks->len) {
		const struct raw_slice *oldest =
			&g_array_index(account->walks, struct raw_slice, 0);

		if (oldest->switches >= slice->switches)
			return oldest->switches == slice->switches ? oldest : NULL;
		g_array_remove_index(account->walks, 0);
	}
	return NULL;
}

static struct raw_slice with_walked_stack(struct account *account, struct raw_slice slice)
{
	const struct raw_slice *walked =
		slice.flags & SLICE_WANTS_WALK ? find_walk(account, &slice) : NULL;

	if (!walked)
		return slice;
	slice.stack = walked->stack;
	if (slice.flags & SLICE_UNINSPECTED && is_blocked(slice.state) && is_blocked(walked->state))
		slice.state = walked->state;
	/* Only the kernel knows what I/O is for. */
	if (slice.state != STATE_IO)
		slice.subject = walked->subject;
	return slice;
}

static struct stratum *stratum_of(struct account *account, const struct raw_slice *slice)
{
	return &account->strata[slice->state]
			       [length_class(slice->state, slice->end - slice->start)];
}

/* A wait that was passed over to save time is one of many. Any other is a case of its own. */
static bool can_be_estimated(const struct raw_slice *slice)
{
	return (slice->flags & (SLICE_WANTS_WALK | SLICE_FIRST)) == SLICE_WANTS_WALK &&
	       slice->end - slice->start < MAX_ESTIMATED_NS;
}

static void add_slice(struct accounts *accounts, struct account *account,
		      const struct raw_slice *slice)
{
	struct stratum *stratum = stratum_of(account, slice);
	u64 start = MIN(MAX(slice->start, account->charged_until), slice->end);
	struct count_key key =
		key_of(account, slice->state, slice->stack, slice->subject,
		       accounts->options.has_contexts ? context_of(slice, start) : 0);
	struct slice_sum own = { slice->end - start, start == slice->start };

	if (accounts->options.timeline &&
	    !raw_timeline_add(accounts->options.timeline, &key, start, slice->end))
		feedback_note(accounts->options.feedback,
			      "warning: the timeline is full, at %d slices, and ends here; "
			      "the totals go on: record for less time, or a smaller target",
			      MAX_RECORDED_SLICES);
	/* Time on a CPU is all in the kernel's sum. */
	if (slice->state == STATE_RUNNING)
		own = (struct slice_sum){ 0 };
	if (slice->stack) {
		stratum->stack = slice->stack;
		stratum->subject = slice->subject;
		stratum->context = key.context;
		add_to_sum(&own, stratum->owed);
		stratum->owed = (struct slice_sum){ 0 };
	}
	if (slice->stack || !can_be_estimated(slice))
		charge(accounts, account, slice->state, &key, own, slice->stack);
	else
		add_to_sum(&stratum->owed, own);
}

void accounts_add_slice(struct accounts *accounts, const struct raw_slice *slice)
{
	struct account *account = account_of(accounts, slice);
	struct raw_slice walked = with_walked_stack(account, *slice);

	see_sum(stratum_of(account, slice), slice->unsent);
	add_slice(accounts, account, &walked);
}

static void add_open_slice(struct accounts *accounts, struct account *account,
			   const struct thread_times *times, u64 now)
{
	struct raw_slice slice = with_walked_stack(account, times->slice);

	if (times->queued_at > slice.start && times->queued_at < now && is_blocked(slice.state)) {
		slice.end = times->queued_at;
		add_slice(accounts, account, &slice);
		slice.start = slice.end;
		slice.state = STATE_GVL;
	}
	slice.end = now;
	add_slice(accounts, account, &slice);
	account->charged_until = now;
}

static void see_gvl_events(struct accounts *accounts, struct account *account,
			   const struct gvl_history *gvl)
{
	struct gvl_counts counts = { account->thread.pid, account->thread.tid };

	if (memcmp(account->gvl_events, gvl->events, sizeof(gvl->events)) == 0)
		return;
	for (u32 i = 0; i < GVL_EVENTS; i++) {
		counts.events[i] = gvl->events[i] - account->gvl_events[i];
		account->gvl_events[i] = gvl->events[i];
	}
	g_array_append_val(accounts->gvl_counts, counts);
}

static void settle(struct accounts *accounts, struct account *account,
		   const struct thread_times *times, bool closing)
{
	for (u32 state = 0; state < THREAD_STATES; state++) {
		for (u32 class = 0; class < LENGTH_CLASSES; class ++) {
			struct stratum *stratum = &account->strata[state][class];

			see_sum(stratum, times->unsent[state][class]);
			if (stratum->stack || closing)
				charge_owed(accounts, account, state, stratum);
		}
	}
	see_gvl_events(accounts, account, &times->gvl);
}

void accounts_settle(struct accounts *accounts, const struct thread_times *times, u64 now)
{
	struct account *account = account_of(accounts, &times->slice);

	/* Only a slice that is sure to be sent can be charged ahead of that. */
	if (times->slice.state != STATE_RUNNING && now >= times->slice.start + LONG_SLICE_NS &&
	    with_walked_stack(account, times->slice).stack)
		add_open_slice(accounts, account, times, now);
	settle(accounts, account, times, false);
}

void accounts_close(struct accounts *accounts, const struct thread_times *times, u64 now)
{
	struct account *account = account_of(accounts, &times->slice);

	if (times->slice.start && now > times->slice.start) {
		add_open_slice(accounts, account, times, now);
		if (times->slice.state == STATE_RUNNING)
			account->strata[STATE_RUNNING]->owed.ns += now - times->slice.start;
	}
	settle(accounts, account, times, true);

	g_hash_table_remove(accounts->by_id, GSIZE_TO_POINTER(times->slice.id));
}

static void hold_account(G_GNUC_UNUSED gpointer id, gpointer account, gpointer store)
{
	const GArray *walks = ((struct account *)account)->walks;

	for (guint i = 0; walks && i < walks->len; i++)
		store_hold(store, g_array_index(walks, struct raw_slice, i).stack,
			   g_array_index(walks, struct raw_slice, i).subject);
	for (u32 state = 0; state < THREAD_STATES; state++) {
		const struct stratum *strata = ((struct account *)account)->strata[state];

		for (u32 i = 0; i < LENGTH_CLASSES; i++)
			if (strata[i].stack)
				store_hold(store, strata[i].stack, strata[i].subject);
	}
}

void accounts_hold(struct accounts *accounts)
{
	store_hold(accounts->options.store, NOT_SAMPLED, 0);
	g_hash_table_foreach(accounts->by_id, hold_account, accounts->options.store);
}

void accounts_take_gvl_events(struct accounts *accounts, struct profile *profile)
{
	g_array_append_vals(profile->gvl_counts, accounts->gvl_counts->data,
			    accounts->gvl_counts->len);
	g_array_set_size(accounts->gvl_counts, 0);
}
