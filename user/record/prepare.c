#include "record/prepare.h"

#include <string.h>

#include "stack/late_unwind.h"
#include "stack/layout_check.h"

enum {
	/* Past this much waiting work, a sample loses its copy of the stack, and so is marked. */
	MAX_WAITING_BYTES = 64 << 20,
	MAX_UNJOINED = 16,
};

struct prepare {
	struct catalog *catalog;
	/* Its jobs are struct raw_stack. */
	struct worker *scanner;
	_Atomic u64 unfinished;
	/* The sink's caller's: by a sample's id, the GByteArray of its copy so far. */
	GHashTable *parts;
	/* The maker's. */
	bool paused;
	/* The scanner's, or while that is paused the maker's. */
	bool hurries;
	struct late_unwind *late;
	struct layout_checker *checker;
};

static void check_runtimes(struct prepare *prepare, const struct raw_stack *stack)
{
	for (u32 i = 0; i < MAX_RUNTIMES && stack->runs[i].place.file; i++)
		layout_checker_try(prepare->checker, stack->runs[i].place, stack->thread.pid,
				   stack->thread.tid);
}

static void scan(void *context, void *job)
{
	struct prepare *prepare = context;
	const struct raw_stack *stack = job;

	/* The process may be about to exit. */
	if (!prepare->hurries)
		thread_hurry();
	prepare->hurries = true;
	if (stack->type == RECORD_UNFINISHED)
		late_unwind_add(prepare->late, stack);
	check_runtimes(prepare, stack);
}

struct prepare *prepare_new(struct catalog *catalog, struct record_sink finished)
{
	struct prepare *prepare = g_new0(struct prepare, 1);

	prepare->catalog = catalog;
	prepare->parts =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_byte_array_unref);
	prepare->late = late_unwind_new(catalog, finished);
	prepare->checker = layout_checker_new(catalog);
	prepare->scanner = worker_new("scan", scan, prepare, g_free);
	return prepare;
}

void prepare_free(struct prepare *prepare)
{
	worker_free(prepare->scanner);
	late_unwind_free(prepare->late);
	layout_checker_free(prepare->checker);
	g_hash_table_unref(prepare->parts);
	g_free(prepare);
}

static bool needs_check(struct catalog *catalog, const struct raw_stack *stack)
{
	for (u32 i = 0; i < MAX_RUNTIMES && stack->runs[i].place.file; i++)
		if (layout_needs_check(catalog_find(catalog, stack->runs[i].place.file)))
			return true;
	return false;
}

void prepare_check(struct prepare *prepare, const struct raw_stack *stack)
{
	if (prepare->paused)
		check_runtimes(prepare, stack);
	else if (needs_check(prepare->catalog, stack))
		queue_push(worker_jobs(prepare->scanner), g_memdup2(stack, sizeof(*stack)),
			   sizeof(*stack));
}

/* The sample's record, with the parts of its copy that came before it. */
static struct raw_stack *join_parts(const struct raw_stack *stack, const GByteArray *earlier)
{
	size_t head = raw_stack_bytes(stack);
	char *joined = g_malloc(head + stack->earlier_bytes + stack->copied_bytes);

	memcpy(joined, stack, head);
	if (earlier)
		memcpy(joined + head, earlier->data, earlier->len);
	memcpy(joined + head + stack->earlier_bytes, (const char *)stack + head,
	       stack->copied_bytes);
	((struct raw_stack *)joined)->copied_bytes += stack->earlier_bytes;
	return (struct raw_stack *)joined;
}

static void add_part(struct prepare *prepare, const struct raw_stack *part)
{
	gpointer id = GSIZE_TO_POINTER(part->id);

	/* Those of a sample whose last record found no room are never asked for. */
	if (!part->earlier_bytes && g_hash_table_size(prepare->parts) >= MAX_UNJOINED)
		g_hash_table_remove_all(prepare->parts);
	if (!g_hash_table_contains(prepare->parts, id))
		g_hash_table_insert(prepare->parts, id, g_byte_array_new());
	g_byte_array_append(g_hash_table_lookup(prepare->parts, id),
			    (const u8 *)part + raw_stack_bytes(part), part->copied_bytes);
}

static void add_unfinished(void *context, const void *record, G_GNUC_UNUSED size_t size)
{
	struct prepare *prepare = context;
	const struct raw_stack *stack = record;
	struct queue *jobs = worker_jobs(prepare->scanner);

	if (stack->type == RECORD_STACK_PART) {
		add_part(prepare, stack);
		return;
	}

	const GByteArray *earlier =
		g_hash_table_lookup(prepare->parts, GSIZE_TO_POINTER(stack->id));
	bool keeps_copy = queue_bytes(jobs) < MAX_WAITING_BYTES &&
			  stack->earlier_bytes == (earlier ? earlier->len : 0);
	struct raw_stack *copy =
		keeps_copy ? join_parts(stack, earlier) : g_memdup2(stack, raw_stack_bytes(stack));

	copy->copied_bytes = keeps_copy ? copy->copied_bytes : 0;
	g_hash_table_remove(prepare->parts, GSIZE_TO_POINTER(stack->id));
	prepare->unfinished++;
	queue_push(jobs, copy, raw_stack_bytes(copy) + copy->copied_bytes);
}

struct record_sink prepare_sink(struct prepare *prepare)
{
	return (struct record_sink){ add_unfinished, prepare };
}

u64 prepare_count_unfinished(const struct prepare *prepare)
{
	return prepare->unfinished;
}

void prepare_await_checks(struct prepare *prepare)
{
	worker_wait(prepare->scanner);
}

void prepare_pause(struct prepare *prepare)
{
	worker_pause(prepare->scanner);
	prepare->paused = true;
	worker_pause(late_unwind_worker(prepare->late));
}

void prepare_resume(struct prepare *prepare)
{
	worker_resume(late_unwind_worker(prepare->late));
	prepare->paused = false;
	worker_resume(prepare->scanner);
}
