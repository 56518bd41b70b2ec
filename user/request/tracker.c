#include "request/tracker.h"

#include "request/stretches.h"

/* In a stretch, with the serial number of a request that has not ended. */
#define PENDING (1ULL << 63)

enum {
	MAX_PENDING = MAX_CONNECTIONS,
	/* A thread that only reads may yet answer one in this many itself, as with an error. */
	READER_ANSWERS = 5,
	/* A process's requests roam if more than one in this many is seen to. */
	ROAMERS = 20,
	/* The last news of a process may still be on its way for this long. */
	NEWS_DELAY_NS = 2000000000,
};

struct server {
	/* struct pending, oldest first. */
	GQueue pending;
	/* When it last had more than one. */
	u64 crowded_until;
	u64 ended, roamed;
	/* 0, or when it was first found to have exited. */
	u64 gone_at;
	u32 workers;
	u32 pid;
};

struct worker {
	struct server *server;
	GArray *stretches;
	/* struct pending: those that it was the last to read. */
	GQueue open;
	/* The requests that it answered, and those that it read for others. */
	u64 answered, handed_on;
	u32 tid;
};

struct pending {
	u64 id, marker;
	char *line;
	struct raw_thread thread;
	u64 arrived, began;
	/* When its reader first and last read it, and how long it was that one's only request. */
	struct worker *reader;
	u64 taken_up, read_at, alone_until;
	/* 0, or the context that its samples have been given ahead of its end, and in which
	 * profile.
	 */
	u64 foreseen, foreseen_for;
	GList in_server, in_reader;
};

struct tracker {
	struct ledger *ledger;
	/* By pid, by tid, and by the request's id. */
	GHashTable *servers, *workers, *pending;
	u64 serial;
	u64 lost;
	u32 losses;
	/* Records since the last time that it forgot, and that time. */
	u32 memory, remembered;
	u64 forgot_at;
};

static void worker_free(gpointer worker)
{
	g_array_unref(((struct worker *)worker)->stretches);
	g_free(worker);
}

static void pending_free(gpointer pending)
{
	g_free(((struct pending *)pending)->line);
	g_free(pending);
}

struct tracker *tracker_new(struct ledger *ledger, u32 memory)
{
	struct tracker tracker = { ledger, g_hash_table_new_full(NULL, NULL, NULL, g_free),
				   g_hash_table_new_full(NULL, NULL, NULL, worker_free),
				   g_hash_table_new_full(NULL, NULL, NULL, pending_free),
				   .memory = memory };

	return g_memdup2(&tracker, sizeof(tracker));
}

void tracker_free(struct tracker *tracker)
{
	g_hash_table_unref(tracker->pending);
	g_hash_table_unref(tracker->workers);
	g_hash_table_unref(tracker->servers);
	g_free(tracker);
}

static gpointer worker_key(u32 pid, u32 tid)
{
	return GSIZE_TO_POINTER((u64)pid << 32 | tid);
}

static struct worker *worker_of(struct tracker *tracker, const struct raw_thread *thread)
{
	struct server *server =
		g_hash_table_lookup(tracker->servers, GUINT_TO_POINTER(thread->pid));
	gpointer key = worker_key(thread->pid, thread->tid);
	struct worker *worker = g_hash_table_lookup(tracker->workers, key);

	if (!server) {
		server = g_memdup2(&(struct server){ .pid = thread->pid }, sizeof(*server));
		g_hash_table_insert(tracker->servers, GUINT_TO_POINTER(thread->pid), server);
	}
	if (!worker) {
		worker = g_memdup2(&(struct worker){ server, stretches_new(), .tid = thread->tid },
				   sizeof(*worker));
		server->workers++;
		g_hash_table_insert(tracker->workers, key, worker);
	}
	return worker;
}

static bool only_reads(const struct worker *worker)
{
	return worker->handed_on && worker->answered * READER_ANSWERS <= worker->handed_on;
}

static bool roams(const struct server *server)
{
	return server->roamed * ROAMERS > server->ended;
}

/* What follows an answer may be that request's own work, so one that has shared is never alone. */
static void turn(struct worker *worker, u64 at, u64 context)
{
	struct pending *first = g_queue_peek_head(&worker->open);

	if (first && !first->alone_until && context != first->marker)
		first->alone_until = MAX(at, first->taken_up);
	if (context != CONTEXT_SEVERAL || stretches_last(worker->stretches).context != context)
		stretches_turn(worker->stretches, at, context);
}

static void take_up(struct pending *request, struct worker *reader, u64 at)
{
	bool is_alone = !reader->open.length;

	request->reader = reader;
	request->taken_up = request->read_at = MAX(at, stretches_last(reader->stretches).from);
	request->alone_until = is_alone ? 0 : request->taken_up;
	g_queue_push_tail_link(&reader->open, &request->in_reader);
	g_queue_push_tail_link(&reader->server->pending, &request->in_server);
	if (reader->server->pending.length > 1)
		reader->server->crowded_until = G_MAXUINT64;
	turn(reader, at, is_alone ? request->marker : CONTEXT_SEVERAL);
}

/* Its time on its reader gets this context. */
static void put_down(struct pending *request, u64 at, u64 context)
{
	struct worker *reader = request->reader;

	stretches_replace(reader->stretches, request->taken_up, request->marker, context);
	g_queue_unlink(&reader->open, &request->in_reader);
	g_queue_unlink(&reader->server->pending, &request->in_server);
	if (reader->server->pending.length == 1)
		reader->server->crowded_until = at;
	turn(reader, at, reader->open.length ? CONTEXT_SEVERAL : 0);
}

static void give_up(struct tracker *tracker, struct pending *request, u64 at)
{
	put_down(request, at, 0);
	g_hash_table_remove(tracker->pending, GSIZE_TO_POINTER(request->id));
	tracker->lost++;
}

static gboolean forget_worker(G_GNUC_UNUSED gpointer key, gpointer value, gpointer data)
{
	struct tracker *tracker = data;
	struct worker *worker = value;

	stretches_forget(worker->stretches, tracker->forgot_at);
	if (worker->open.length || stretches_last(worker->stretches).from >= tracker->forgot_at)
		return false;
	if (!--worker->server->workers)
		g_hash_table_remove(tracker->servers, GUINT_TO_POINTER(worker->server->pid));
	return true;
}

/* If any news was lost, or ends are never seen, nothing is known of what is under way. */
static void keep_up(struct tracker *tracker, const struct raw_request *news)
{
	if ((s32)(news->losses - tracker->losses) > 0 ||
	    g_hash_table_size(tracker->pending) > MAX_PENDING) {
		g_autoptr(GList) all = g_hash_table_get_values(tracker->pending);

		for (const GList *at = all; at; at = at->next)
			give_up(tracker, at->data, news->at);
		tracker->losses = news->losses;
	}
	if (++tracker->remembered < tracker->memory)
		return;
	g_hash_table_foreach_remove(tracker->workers, forget_worker, tracker);
	tracker->remembered = 0;
	tracker->forgot_at = news->at;
}

void tracker_begin(struct tracker *tracker, const struct raw_request *news, char *line)
{
	struct pending *request = g_new(struct pending, 1);
	struct pending *namesake;

	keep_up(tracker, news);
	namesake = g_hash_table_lookup(tracker->pending, GSIZE_TO_POINTER(news->id));
	if (namesake)
		give_up(tracker, namesake, news->at);
	*request = (struct pending){ news->id,
				     PENDING | ++tracker->serial,
				     line,
				     news->thread,
				     MIN(news->moment, news->at),
				     news->at,
				     .in_server.data = request,
				     .in_reader.data = request };
	g_hash_table_insert(tracker->pending, GSIZE_TO_POINTER(news->id), request);
	take_up(request, worker_of(tracker, &news->thread), news->at);
}

/* Who served a request, and when that was all that it did. */
struct service {
	struct worker *worker;
	u64 from, until;
};

static struct service service_by_reader(const struct pending *request, u64 end)
{
	struct worker *reader = request->reader;
	bool is_sure = !roams(reader->server) || reader->server->crowded_until < request->began;

	return (struct service){ reader, request->taken_up,
				 is_sure ? request->alone_until ?: end : request->taken_up };
}

static struct service find_service(struct tracker *tracker, const struct pending *request,
				   const struct raw_request *news)
{
	struct worker *reader = request->reader;

	reader->server->ended++;
	if (!news->answerer)
		return only_reads(reader) ? (struct service){ 0 }
					  : service_by_reader(request, news->at);
	if (news->answerer == reader->tid) {
		reader->answered++;
		return service_by_reader(request, news->at);
	}
	reader->handed_on++;
	reader->server->roamed += !only_reads(reader);
	/* The thread that began the answer may have gone on to other work since. */
	if (news->answerer != news->thread.tid)
		return (struct service){ 0 };

	struct worker *worker = worker_of(tracker, &news->thread);
	u64 from = MIN(MAX(request->read_at, stretches_last(worker->stretches).from), news->at);
	bool is_sure = only_reads(reader) && !roams(reader->server) && !worker->open.length;

	worker->answered++;
	return (struct service){ worker, from, is_sure ? news->at : from };
}

static void end(struct tracker *tracker, struct pending *request, const struct raw_request *news,
		u16 flags)
{
	struct service service = find_service(tracker, request, news);
	u64 last = MAX(news->moment, request->arrived);
	u64 from = CLAMP(service.from, request->arrived, last);
	struct ledger_entry entry = {
		request->id,
		request->line,
		service.worker == request->reader ? request->thread : news->thread,
		{ (s64)request->arrived, (s64)(last - request->arrived),
		  (s64)(from - request->arrived), (s64)(CLAMP(service.until, from, last) - from),
		  .count = 1, .status = news->status, .flags = flags },
	};
	u64 context = ledger_add(tracker->ledger, &entry);

	context = service.until > service.from ? context : CONTEXT_SEVERAL;
	put_down(request, news->at, service.worker == request->reader ? context : 0);
	if (service.worker && service.worker != request->reader) {
		turn(service.worker, service.from, context);
		turn(service.worker, news->at, service.worker->open.length ? CONTEXT_SEVERAL : 0);
	}
	g_hash_table_remove(tracker->pending, GSIZE_TO_POINTER(request->id));
}

static void read_on(struct tracker *tracker, struct pending *request,
		    const struct raw_request *news)
{
	struct worker *reader = worker_of(tracker, &news->thread);

	if (reader != request->reader) {
		put_down(request, news->at, 0);
		take_up(request, reader, news->at);
		request->thread = news->thread;
	}
	request->read_at = news->at;
}

void tracker_update(struct tracker *tracker, const struct raw_request *news)
{
	bool was_in_step = news->losses == tracker->losses;

	keep_up(tracker, news);

	struct pending *request = g_hash_table_lookup(tracker->pending, GSIZE_TO_POINTER(news->id));

	if (!request)
		tracker->lost += was_in_step && news->news != REQUEST_READ;
	else if (news->news == REQUEST_READ)
		read_on(tracker, request, news);
	else if (news->news == REQUEST_LOST)
		give_up(tracker, request, news->at);
	else
		end(tracker, request, news,
		    news->news == REQUEST_DROPPED ? REQUEST_WAS_DROPPED : 0);
}

static void end_all(struct tracker *tracker, struct server *server, u64 now)
{
	u64 at = server->gone_at ?: now;

	for (struct pending *request; (request = g_queue_peek_head(&server->pending));)
		end(tracker, request,
		    &(struct raw_request){ .thread = request->thread, .at = at, .moment = at },
		    server->gone_at ? REQUEST_WAS_DROPPED : REQUEST_IS_UNFINISHED);
}

void tracker_bury(struct tracker *tracker, u64 now, bool (*is_gone)(u32 pid))
{
	g_autoptr(GList) servers = g_hash_table_get_values(tracker->servers);

	for (const GList *at = servers; at; at = at->next) {
		struct server *server = at->data;

		server->gone_at =
			server->pending.length && is_gone(server->pid) ? server->gone_at ?: now : 0;
		if (server->gone_at && now - server->gone_at >= NEWS_DELAY_NS)
			end_all(tracker, server, now);
	}
}

void tracker_finish(struct tracker *tracker, u64 now)
{
	g_autoptr(GList) servers = g_hash_table_get_values(tracker->servers);

	for (const GList *at = servers; at; at = at->next)
		end_all(tracker, at->data, now);
}

u64 tracker_take_lost(struct tracker *tracker)
{
	u64 lost = tracker->lost;

	tracker->lost = 0;
	return lost;
}

/* What the oldest of the worker's requests would get, if the worker answered it now. */
static u64 foresee(struct tracker *tracker, const struct worker *worker, u64 deadline)
{
	struct pending *request = worker->open.head->data;
	struct service service = service_by_reader(request, G_MAXUINT64);

	if (service.until == service.from)
		return CONTEXT_SEVERAL;
	if (request->foreseen_for != deadline)
		request->foreseen = ledger_foresee(tracker->ledger, request->id, request->line);
	request->foreseen_for = deadline;
	return request->foreseen;
}

/* A thread that seems to be between requests may be serving one that it was handed. */
static bool may_be_handed_one(const struct tracker *tracker, u32 pid, u64 at)
{
	const struct server *server = g_hash_table_lookup(tracker->servers, GUINT_TO_POINTER(pid));

	return server && server->pending.head &&
	       ((const struct pending *)server->pending.head->data)->taken_up <= at;
}

bool tracker_settle(struct tracker *tracker, const struct raw_thread *thread, u64 deadline,
		    u64 *context, u64 *until)
{
	const struct worker *worker =
		g_hash_table_lookup(tracker->workers, worker_key(thread->pid, thread->tid));
	u64 at = *context & ~CONTEXT_AT_REST, found = 0;

	*until = G_MAXUINT64;
	if (worker)
		found = stretches_find(worker->stretches, at, until);
	if (at >= deadline && (found & PENDING || (!found && *until == G_MAXUINT64 &&
						   may_be_handed_one(tracker, thread->pid, at))))
		return false;
	if (worker && (found & PENDING || found == CONTEXT_SEVERAL) && only_reads(worker))
		found = 0;
	if (found & PENDING)
		found = foresee(tracker, worker, deadline);
	*context = found ?: worker && *context & CONTEXT_AT_REST ? CONTEXT_IDLE : 0;
	return true;
}
