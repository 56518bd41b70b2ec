#include "capture/accounts.h"

#include "capture/wait_marks.h"
#include "profile/timeline.h"

enum {
	/* A longer wait is too much to be charged to another's stack. */
	MAX_ESTIMATED_NS = 250000000,
	/* The id of a stack that has only the mark. The ids of the others are hashes. */
	NOT_SAMPLED = 1,
};

/* A thread's spans of one state and class of length. */
struct stratum {
	/* How much of the kernel's sum has been seen, and what is yet to be charged. */
	struct span_sum seen;
	struct span_sum owed;
	/* Those of the last one that had a stack. */
	u64 stack;
	u64 subject;
};

struct account {
	struct raw_thread thread;
	/* A wait that outlasts a profile is charged in parts. */
	u64 charged_until;
	/* What is left over of a microsecond. */
	u64 spare_ns;
	u32 gvl_events[GVL_EVENTS];
	struct stratum strata[THREAD_STATES][LENGTH_CLASSES];
};

struct accounts {
	struct accounts_options options;
	GHashTable *by_id;
	GArray *gvl_counts; /* struct gvl_counts */
};

struct accounts *accounts_new(const struct accounts_options *options)
{
	static const struct {
		struct raw_stack stack;
		struct raw_frame mark;
	} not_sampled = { { RECORD_STACK, .id = NOT_SAMPLED, .native_count = 1 },
			  { MARK_NOT_SAMPLED, .kind = RAW_MARK } };
	struct accounts accounts = { *options, g_hash_table_new_full(NULL, NULL, NULL, g_free),
				     g_array_new(FALSE, FALSE, sizeof(struct gvl_counts)) };

	harvest_add_stack(options->harvest, &not_sampled.stack);
	return g_memdup2(&accounts, sizeof(accounts));
}

void accounts_free(struct accounts *accounts)
{
	g_hash_table_unref(accounts->by_id);
	g_array_unref(accounts->gvl_counts);
	g_free(accounts);
}

static struct account *account_of(struct accounts *accounts, const struct span *span)
{
	struct account *account = g_hash_table_lookup(accounts->by_id, GSIZE_TO_POINTER(span->id));

	if (!account) {
		account = g_new0(struct account, 1);
		g_hash_table_insert(accounts->by_id, GSIZE_TO_POINTER(span->id), account);
	}
	account->thread = span->thread;
	return account;
}

static struct count_key key_of(const struct account *account, u32 state, u64 stack, u64 subject)
{
	return (struct count_key){ stack ?: NOT_SAMPLED, account->thread,
				   wait_leaf(state, subject) };
}

static void charge(struct accounts *accounts, struct account *account, u32 state,
		   const struct count_key *key, struct span_sum sum, bool sampled)
{
	struct amount amount = { sampled, { 1 } };

	if (accounts->options.states >> state & 1) {
		account->spare_ns += sum.ns;
		amount = (struct amount){ sampled,
					  { (s64)(account->spare_ns / 1000), (s64)sum.spans } };
		account->spare_ns %= 1000;
	} else if (accounts->options.states || state != STATE_RUNNING || !sampled) {
		return;
	}
	if (sampled || amount.values[0] || amount.values[1])
		harvest_add_count(accounts->options.harvest, key, &amount);
}

static void add_to_sum(struct span_sum *sum, struct span_sum more)
{
	sum->ns += more.ns;
	sum->spans += more.spans;
}

/* The kernel's sums only grow, but they reach here by two ways, and so not in order. */
static void see_sum(struct stratum *stratum, struct span_sum sum)
{
	struct span_sum more = { sum.ns - MIN(sum.ns, stratum->seen.ns),
				 sum.spans - MIN(sum.spans, stratum->seen.spans) };

	add_to_sum(&stratum->seen, more);
	add_to_sum(&stratum->owed, more);
}

static void charge_owed(struct accounts *accounts, struct account *account, u32 state,
			struct stratum *stratum)
{
	struct count_key key = key_of(account, state, stratum->stack, stratum->subject);

	charge(accounts, account, state, &key, stratum->owed, false);
	stratum->owed = (struct span_sum){ 0 };
}

static struct span with_swept_stack(struct accounts *accounts, struct span span)
{
	struct swept swept;

	if (!(span.flags & SPAN_WANTS_WALK) ||
	    !sweeper_find(accounts->options.sweeper, &span, &swept))
		return span;
	span.stack = swept.stack;
	span.subject = swept.wait.subject;
	if (span.flags & SPAN_UNINSPECTED && is_blocked(span.state) && is_blocked(swept.wait.state))
		span.state = swept.wait.state;
	return span;
}

static struct stratum *stratum_of(struct account *account, const struct span *span)
{
	return &account->strata[span->state][length_class(span->state, span->end - span->start)];
}

/* A wait that was passed over to save time is one of many. Any other is a case of its own. */
static bool can_be_estimated(const struct span *span)
{
	return (span->flags & (SPAN_WANTS_WALK | SPAN_FIRST)) == SPAN_WANTS_WALK &&
	       span->end - span->start < MAX_ESTIMATED_NS;
}

static void add_span(struct accounts *accounts, struct account *account, const struct span *span)
{
	struct stratum *stratum = stratum_of(account, span);
	struct count_key key = key_of(account, span->state, span->stack, span->subject);
	u64 start = MIN(MAX(span->start, account->charged_until), span->end);
	struct span_sum own = { span->end - start, start == span->start };

	if (accounts->options.timeline)
		raw_timeline_add(accounts->options.timeline, &key, start, span->end);
	/* Time on a CPU is all in the kernel's sum. */
	if (span->state == STATE_RUNNING)
		own = (struct span_sum){ 0 };
	if (span->stack) {
		stratum->stack = span->stack;
		stratum->subject = span->subject;
		add_to_sum(&own, stratum->owed);
		stratum->owed = (struct span_sum){ 0 };
	}
	if (span->stack || !can_be_estimated(span))
		charge(accounts, account, span->state, &key, own, span->stack);
	else
		add_to_sum(&stratum->owed, own);
}

void accounts_add_span(struct accounts *accounts, const struct span *span)
{
	struct account *account = account_of(accounts, span);
	struct span swept = with_swept_stack(accounts, *span);

	see_sum(stratum_of(account, span), span->unsent);
	add_span(accounts, account, &swept);
}

static void add_open_span(struct accounts *accounts, struct account *account,
			  const struct thread_clock *clock, u64 now)
{
	struct span span = with_swept_stack(accounts, clock->span);

	if (clock->queued_at > span.start && clock->queued_at < now && is_blocked(span.state)) {
		span.end = clock->queued_at;
		add_span(accounts, account, &span);
		span.start = span.end;
		span.state = STATE_GVL;
	}
	span.end = now;
	add_span(accounts, account, &span);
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
		   const struct thread_clock *clock, bool closing)
{
	for (u32 state = 0; state < THREAD_STATES; state++) {
		for (u32 class = 0; class < LENGTH_CLASSES; class ++) {
			struct stratum *stratum = &account->strata[state][class];

			see_sum(stratum, clock->unsent[state][class]);
			if (stratum->stack || closing)
				charge_owed(accounts, account, state, stratum);
		}
	}
	see_gvl_events(accounts, account, &clock->gvl);
}

void accounts_settle(struct accounts *accounts, const struct thread_clock *clock, u64 now)
{
	struct account *account = account_of(accounts, &clock->span);

	/* Only a span that is sure to be sent can be charged ahead of that. */
	if (clock->span.state != STATE_RUNNING && now >= clock->span.start + LONG_SPAN_NS &&
	    with_swept_stack(accounts, clock->span).stack)
		add_open_span(accounts, account, clock, now);
	settle(accounts, account, clock, false);
}

void accounts_close(struct accounts *accounts, const struct thread_clock *clock, u64 now)
{
	struct account *account = account_of(accounts, &clock->span);

	if (clock->span.start && now > clock->span.start) {
		add_open_span(accounts, account, clock, now);
		if (clock->span.state == STATE_RUNNING)
			account->strata[STATE_RUNNING]->owed.ns += now - clock->span.start;
	}
	settle(accounts, account, clock, true);
	sweeper_forget(accounts->options.sweeper, &clock->span);
	g_hash_table_remove(accounts->by_id, GSIZE_TO_POINTER(clock->span.id));
}

static void hold_account(G_GNUC_UNUSED gpointer id, gpointer account, gpointer harvest)
{
	for (u32 state = 0; state < THREAD_STATES; state++) {
		const struct stratum *strata = ((struct account *)account)->strata[state];

		for (u32 i = 0; i < LENGTH_CLASSES; i++)
			if (strata[i].stack)
				harvest_hold(harvest, strata[i].stack, strata[i].subject);
	}
}

void accounts_hold(struct accounts *accounts)
{
	harvest_hold(accounts->options.harvest, NOT_SAMPLED, 0);
	g_hash_table_foreach(accounts->by_id, hold_account, accounts->options.harvest);
}

void accounts_take_gvl_events(struct accounts *accounts, struct profile *profile)
{
	g_array_append_vals(profile->gvl_counts, accounts->gvl_counts->data,
			    accounts->gvl_counts->len);
	g_array_set_size(accounts->gvl_counts, 0);
}
