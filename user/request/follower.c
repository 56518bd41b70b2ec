#include "request/follower.h"

#include <errno.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "analysis/estimate.h"
#include "profile/timeline.h"
#include "request/endpoints.h"
#include "request/tracker.h"

/* So that one endless request does not keep samples from being added up. */
#define LONGEST_DOUBT (60 * G_TIME_SPAN_SECOND)

enum {
	DEFAULT_MAX_ENDPOINTS = 1000,
	/* In records. A timeline is labelled at its end, and needs all its past. */
	MEMORY = 1 << 17,
	TIMELINE_MEMORY = MAX_RECORDED_SLICES,
};

struct follower {
	struct sample_store *store;
	struct raw_timeline *timeline;
	volatile struct request_control *control;
	/* -1 for none. While it is open, the kernel notes when each packet arrives. */
	int stamping_socket;
	struct ledger *ledger;
	struct tracker *tracker;
	/* For tracker_settle. */
	u64 deadline;
	gint64 next_poll;
	const GRegex *function;
	struct request_tally tally;
	/* The kernel's counts, as of the last profile. */
	u64 unfollowed[UNFOLLOWED_KINDS];
};

static const char *const programs[] = { "on_system_call", "on_packet_read" };

void follower_configure(const struct following *options, struct kernel *kernel)
{
	if (options->function)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++)
		kernel_use_program(kernel, programs[i]);
	kernel_size_map(kernel, "scans", 1);
	kernel_size_map(kernel, "connections", MAX_CONNECTIONS);
	kernel_size_map(kernel, "read_descriptors", MAX_CONNECTIONS);
}

static u64 read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* A thread that loses the CPU between the readings gets too little, so the greatest is right. */
static void compare_clocks(const struct follower *self)
{
	u64 offset = 0;

	for (int i = 0; i < 3; i++) {
		u64 real = read_clock(CLOCK_REALTIME),
		    difference = real - read_clock(CLOCK_MONOTONIC);

		offset = MAX(offset, difference);
	}
	self->control->clock_offset = offset;
}

/* Gives the socket that has packets stamped, or -1. */
static int watch_sockets(struct kernel *kernel, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++)
		if (!kernel_attach(kernel, programs[i], error))
			return -1;

	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		(void)failed(error, "cannot have packets timed, for --requests: no socket: %s",
			     g_strerror(errno));
	else
		setsockopt(fd, SOL_SOCKET, SO_TIMESTAMP, &(int){ true }, sizeof(int));
	return fd;
}

struct follower *follower_new(const struct following *options, struct kernel *kernel,
			      struct sample_store *store, struct raw_timeline *timeline,
			      GError **error)
{

	struct follower self = { store,
				 timeline,
				 kernel_variable(kernel, struct request_control, "request_control"),
				 options->function ? -1 : watch_sockets(kernel, error),
				 .function = options->function,
				 .tally = { true, options->function } };

	if (!options->function && self.stamping_socket < 0)
		return NULL;
	self.ledger = ledger_new(store, options->max_endpoints ?: DEFAULT_MAX_ENDPOINTS);
	self.tracker = tracker_new(self.ledger, timeline ? TIMELINE_MEMORY : MEMORY);
	compare_clocks(&self);
	return g_memdup2(&self, sizeof(self));
}

void follower_free(struct follower *self)
{
	if (self->stamping_socket >= 0)
		close(self->stamping_socket);
	tracker_free(self->tracker);
	ledger_free(self->ledger);
	g_free(self);
}

void follower_take_record(struct follower *self, const struct raw_request *news)
{
	if (news->news != REQUEST_BEGAN)
		tracker_update(self->tracker, news);
	else if (news->function)
		tracker_begin(self->tracker, news, g_strdup(g_quark_to_string(news->function)));
	else
		tracker_begin(self->tracker, news,
			      spell_request_line(&((const struct raw_request_line *)news)->line));
}

static bool settle(void *follower, const struct raw_thread *thread, u64 *context, u64 *until)
{
	struct follower *self = follower;

	return tracker_settle(self->tracker, thread, self->deadline, context, until);
}

static bool is_gone(u32 pid)
{
	return getpgid((pid_t)pid) < 0;
}

void follower_poll(struct follower *self)
{
	gint64 now = g_get_monotonic_time();

	if (now < self->next_poll)
		return;
	self->next_poll = now + G_TIME_SPAN_SECOND / 2;
	self->deadline = MAX(now - LONGEST_DOUBT, 0) * 1000;
	tracker_bury(self->tracker, now * 1000, is_gone);
	store_settle(self->store, settle, self);
	compare_clocks(self);
}

void follower_stop(struct follower *self, gint64 now)
{
	tracker_bury(self->tracker, now * 1000, is_gone);
	tracker_finish(self->tracker, now * 1000);
}

void follower_settle(struct follower *self)
{
	self->deadline = read_clock(CLOCK_MONOTONIC);
	store_settle(self->store, settle, self);
	if (self->timeline)
		raw_timeline_settle(self->timeline, settle, self);
}

void follower_label(void *follower, u64 context, GString *labels)
{
	ledger_label(((struct follower *)follower)->ledger, context, labels);
}

static struct profile *add_estimates(struct follower *self, struct profile *taken)
{
	g_autoptr(Profile) exact = taken;
	struct profile *profile = estimate_requests(exact, self->function);

	self->tally.count += request_entries(profile) - request_entries(exact);
	return profile;
}

struct profile *follower_complete(struct follower *self, struct profile *profile)
{
	struct request_log *log = profile_request_log(profile);
	u64 lost = tracker_take_lost(self->tracker);

	for (int i = 0; i < UNFOLLOWED_KINDS; i++) {
		u64 count = self->control->unfollowed[i];
		u64 more = count - self->unfollowed[i] + (i == UNFOLLOWED_LOST ? lost : 0);

		log->unfollowed[i] += more;
		self->tally.unfollowed[i] += more;
		self->unfollowed[i] = count;
	}
	self->tally.count += ledger_take(self->ledger, profile);
	return self->function ? add_estimates(self, profile) : profile;
}

struct request_tally follower_tally(const struct follower *self)
{
	return self ? self->tally : (struct request_tally){ 0 };
}
