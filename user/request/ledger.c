#include "request/ledger.h"

#include "profile/labels.h"
#include "profile/merge.h"
#include "request/endpoints.h"
#include "symbolize/symbolizer.h"

enum {
	/* A context is an endpoint's number, and above that 0 or a serial number. */
	ENDPOINT_BITS = 16,
};

/* One of the slowest so far. */
struct candidate {
	u64 context;
	struct raw_thread thread;
	struct served_request request;
};

struct ledger {
	struct sample_store *store;
	struct endpoints *endpoints;
	/* From the monotonic clock to the time since the epoch. */
	s64 offset_ns;
	u64 serial, count;
	/* By endpoint, an array of struct candidate, the slowest first. */
	GPtrArray *slowest;
	/* By context, the ids of those and of the ones that were foreseen. */
	GHashTable *ids;
	/* The others, and its thread's id for each process and endpoint, plus one. */
	struct profile *rest;
	GHashTable *rest_threads;
};

static struct profile *new_rest(void)
{
	return profile_new("", &(struct value_type){ "", "" }, 1);
}

struct ledger *ledger_new(struct sample_store *store, u16 max_endpoints)
{
	struct ledger ledger = {
		store,
		endpoints_new(max_endpoints),
		(g_get_real_time() - g_get_monotonic_time()) * 1000,
		.slowest = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
		.ids = g_hash_table_new(NULL, NULL),
		.rest = new_rest(),
		.rest_threads = g_hash_table_new(NULL, NULL),
	};

	return g_memdup2(&ledger, sizeof(ledger));
}

void ledger_free(struct ledger *ledger)
{
	g_hash_table_unref(ledger->rest_threads);
	profile_free(ledger->rest);
	g_hash_table_unref(ledger->ids);
	g_ptr_array_unref(ledger->slowest);
	endpoints_free(ledger->endpoints);
	g_free(ledger);
}

void ledger_label(const struct ledger *ledger, u64 context, GString *labels)
{
	gpointer id = g_hash_table_lookup(ledger->ids, GSIZE_TO_POINTER(context));
	g_autofree char *digits = id ? g_strdup_printf("%016zx", GPOINTER_TO_SIZE(id)) : NULL;

	if (context < FIRST_REQUEST_CONTEXT) {
		labels_add(labels, LABEL_SERVING,
			   context == CONTEXT_IDLE ? SERVING_IDLE : SERVING_SEVERAL);
		return;
	}
	labels_add(labels, LABEL_ENDPOINT,
		   endpoints_name(ledger->endpoints, (u16)context - FIRST_REQUEST_CONTEXT));
	labels_add(labels, LABEL_REQUEST_ID, digits);
}

static uint32_t add_thread(const struct ledger *ledger, struct profile *profile,
			   const struct raw_thread *thread, u64 context)
{
	g_autoptr(GString) labels = g_string_new(NULL);

	labels_add(labels, LABEL_CGROUP,
		   store_resolve(ledger->store, &(struct count_key){ .thread = *thread }).cgroup);
	ledger_label(ledger, context, labels);
	return add_raw_thread(profile, thread, NULL, labels->str);
}

/* Without its thread, so that a server with a thread for each request takes no more room. */
static void add_to_rest(struct ledger *ledger, struct candidate *candidate)
{
	struct raw_thread process = candidate->thread;
	u64 context = (u16)candidate->context;
	gpointer key = GSIZE_TO_POINTER((u64)process.pid << ENDPOINT_BITS | context);
	guint known = GPOINTER_TO_UINT(g_hash_table_lookup(ledger->rest_threads, key));

	if (!known) {
		process.tid = 0;
		process.name[0] = 0;
		known = add_thread(ledger, ledger->rest, &process, context) + 1;
		g_hash_table_insert(ledger->rest_threads, key, GUINT_TO_POINTER(known));
	}
	candidate->request.thread = known - 1;
	profile_add_request(ledger->rest, &candidate->request);
}

static u64 own_context(struct ledger *ledger, u16 endpoint, u64 id)
{
	u64 context = ++ledger->serial << ENDPOINT_BITS | (endpoint + FIRST_REQUEST_CONTEXT);

	g_hash_table_insert(ledger->ids, GSIZE_TO_POINTER(context), GSIZE_TO_POINTER(id));
	return context;
}

u64 ledger_foresee(struct ledger *ledger, u64 id, const char *line)
{
	return own_context(ledger, endpoints_find(ledger->endpoints, line, 0), id);
}

static GArray *slowest_of(struct ledger *ledger, u16 endpoint)
{
	while (ledger->slowest->len <= endpoint)
		g_ptr_array_add(ledger->slowest,
				g_array_new(FALSE, FALSE, sizeof(struct candidate)));
	return ledger->slowest->pdata[endpoint];
}

u64 ledger_add(struct ledger *ledger, const struct ledger_entry *entry)
{
	u16 endpoint = endpoints_find(ledger->endpoints, entry->line, entry->request.status);
	struct candidate new = { endpoint + FIRST_REQUEST_CONTEXT, entry->thread, entry->request };
	GArray *slowest = slowest_of(ledger, endpoint);
	guint rank = slowest->len;

	ledger->count++;
	new.request.start_ns += ledger->offset_ns;
	while (rank && g_array_index(slowest, struct candidate, rank - 1).request.duration_ns <
			       new.request.duration_ns)
		rank--;
	if (rank < SLOWEST_KEPT)
		new.context = own_context(ledger, endpoint, entry->id);
	g_array_insert_val(slowest, rank, new);
	if (slowest->len > SLOWEST_KEPT) {
		struct candidate *last = &g_array_index(slowest, struct candidate, SLOWEST_KEPT);

		g_hash_table_remove(ledger->ids, GSIZE_TO_POINTER(last->context));
		add_to_rest(ledger, last);
		g_array_set_size(slowest, SLOWEST_KEPT);
	}
	return new.context;
}

u64 ledger_take(struct ledger *ledger, struct profile *profile)
{
	u64 count = ledger->count;

	ledger->count = 0;
	profile_add_samples(profile, ledger->rest, (int[PROFILE_MAX_VALUES]){ -1, -1, -1, -1 });
	for (guint i = 0; i < ledger->slowest->len; i++) {
		GArray *slowest = ledger->slowest->pdata[i];

		for (guint rank = 0; rank < slowest->len; rank++) {
			struct candidate *kept = &g_array_index(slowest, struct candidate, rank);

			kept->request.thread =
				add_thread(ledger, profile, &kept->thread, kept->context);
			profile_add_request(profile, &kept->request);
		}
	}
	g_ptr_array_set_size(ledger->slowest, 0);
	g_hash_table_remove_all(ledger->ids);
	g_hash_table_remove_all(ledger->rest_threads);
	profile_free(ledger->rest);
	ledger->rest = new_rest();
	return count;
}
