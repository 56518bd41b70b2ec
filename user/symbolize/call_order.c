#include "symbolize/call_order.h"

#include "runtime/host_program.h"

struct run {
	/* NULL if the stack has no such run, or its runtime is not trusted. */
	const struct code_file *runtime;
	GArray *links;
	const struct raw_symbol *thread_name;
	enum walk_end end;
};

/* A raw stack taken apart. Links are root first. */
struct parts {
	struct catalog *catalog;
	struct sample_store *store;
	struct frame_names *names;

	/* The native run, and then the runs that have been merged into it. */
	GArray *links;
	enum walk_end native_end;
	struct run runs[MAX_RUNTIMES];
	bool has_runtime, has_several;
};

static GArray *links_new(guint room)
{
	return g_array_sized_new(FALSE, FALSE, sizeof(struct link), room);
}

/* Into the room that the array was made with. GLib's function takes longer than all the rest. */
static void add_link(GArray *links, struct link link)
{
	g_array_index(links, struct link, links->len++) = link;
}

/* Only its symbol tells whose a language frame in the native run is. */
static bool belongs_to(const struct parts *parts, const struct raw_frame *raw,
		       const struct code_file *runtime)
{
	if (raw->kind != RAW_LANGUAGE)
		return (raw->kind == RAW_NATIVE || raw->kind == RAW_GENERATED) &&
		       raw->id == runtime->id;

	const struct raw_symbol *symbol =
		parts->has_several ? store_find_symbol(parts->store, raw->id) : NULL;

	return !symbol || symbol->runtime == runtime->runtime->kind;
}

static enum role role_of(const struct link *link)
{
	if (!link->runtime || link->raw->kind == RAW_LANGUAGE)
		return ROLE_FOREIGN;

	const struct runtime_image *image = link->runtime->image;

	if (link->raw->kind == RAW_GENERATED)
		return ROLE_LOOP;
	if (ranges_find(image->entry_functions, link->function))
		return ROLE_ENTRY;
	if (ranges_find(image->resuming_functions, link->function))
		return ROLE_RESUME;
	return ranges_find(image->loop_functions, link->function) ? ROLE_LOOP : ROLE_RUNTIME;
}

static struct link native_link(const struct parts *parts, const struct raw_frame *raw)
{
	struct link link = { raw };

	for (u32 i = 0; i < MAX_RUNTIMES && !link.runtime; i++)
		if (parts->runs[i].runtime && belongs_to(parts, raw, parts->runs[i].runtime))
			link.runtime = parts->runs[i].runtime;
	if (parts->has_runtime && raw->kind == RAW_NATIVE) {
		link.file = raw->id;
		link.function = frame_names_function(parts->names, raw->id, raw->position);
		if (link.runtime &&
		    host_program_owns(link.runtime->image, link.runtime->name, link.function))
			link.runtime = NULL;
	}
	link.own_role = role_of(&link);
	link.enters_anew = link.runtime && link.runtime->runtime->entry_calls_itself;
	return link;
}

static void add_native_run(struct parts *parts, const struct raw_frame *frames, u32 count)
{
	struct link caller = { 0 };

	for (u32 i = count; i--;) {
		struct link link = native_link(parts, &frames[i]);

		if (link.own_role == ROLE_ENTRY && caller.own_role == ROLE_RESUME &&
		    caller.runtime == link.runtime)
			link.own_role = ROLE_RESUME;
		caller = link;
		if (link.runtime || frames[i].kind != RAW_LANGUAGE)
			add_link(parts->links, link);
	}
}

static void add_language_frame(const struct parts *parts, struct run *run,
			       const struct raw_frame *raw)
{
	const struct raw_symbol *symbol =
		raw->kind == RAW_MARK ? NULL : store_find_symbol(parts->store, raw->id);
	struct link link = { raw, run->runtime };

	if (raw->kind == RAW_THREAD_NAME) {
		run->thread_name = symbol;
		return;
	}
	if (symbol && symbol->native_file) {
		link.file = symbol->native_file;
		link.function =
			frame_names_function(parts->names, link.file, symbol->native_offset);
	}
	add_link(run->links, link);
}

static void take_apart(struct parts *parts, const struct raw_stack *stack)
{
	const struct raw_frame *native = raw_stack_frames(stack) + stack->kernel_count;
	const struct raw_frame *frames = native + stack->native_count;

	for (u32 i = 0; i < MAX_RUNTIMES && stack->runs[i].place.file;
	     frames += stack->runs[i++].count) {
		const struct code_file *file =
			catalog_find(parts->catalog, stack->runs[i].place.file);
		struct run *run = &parts->runs[i];

		parts->has_several = i > 0;
		if (!code_file_trusted_image(file))
			continue;
		parts->has_runtime = true;
		*run = (struct run){ file, links_new(stack->runs[i].count),
				     .end = stack->runs[i].end };
		for (u32 at = stack->runs[i].count; at--;)
			add_language_frame(parts, run, &frames[at]);
	}
	add_native_run(parts, native, stack->native_count);
}

/* To one runtime, the frames of another are foreign code. */
static void assign_roles(GArray *links, const struct run *run)
{
	for (guint i = 0; i < links->len; i++) {
		struct link *link = &g_array_index(links, struct link, i);

		link->role = link->runtime == run->runtime ? link->own_role : ROLE_FOREIGN;
	}
}

/* Begins the native run at the stack switcher's frame that has every language frame below it. */
static void cut_at_coroutine(struct parts *parts, const struct run *run)
{
	const char *switcher = run->runtime->runtime->stack_switcher;
	guint wanted = switcher ? count_language_entries(run->links) : 0, entries = 0;

	if (!wanted || run->end != END_WHOLE)
		return;
	assign_roles(parts->links, run);
	/* The innermost entry may not have its frames yet. */
	for (guint i = parts->links->len; i-- && entries <= wanted + 1;) {
		const struct link *link = &g_array_index(parts->links, struct link, i);
		const struct code_file *file = entries >= wanted && link->role == ROLE_FOREIGN
						       ? catalog_find(parts->catalog, link->file)
						       : NULL;

		entries += link->role == ROLE_ENTRY;
		if (file && g_str_has_prefix(file->name, switcher)) {
			g_array_remove_range(parts->links, 0, i);
			parts->native_end = END_WHOLE;
			return;
		}
	}
}

/* Holds a run against the native one. */
static void reconcile(const struct parts *parts, struct run *run)
{
	bool in_interpreter = is_in_interpreter(parts->links);

	if (run->end == END_NO_THREAD_STATE && !in_interpreter)
		run->end = END_WHOLE;
	/* A native thread between two user-level ones still points at the one that it ran last. */
	if (parts->native_end == END_WHOLE && !in_interpreter &&
	    count_language_entries(run->links)) {
		g_array_set_size(run->links, 0);
		run->thread_name = NULL;
		run->end = END_WHOLE;
	}
}

static void merge_run(struct parts *parts, struct run *run)
{
	g_autoptr(GArray) rest = parts->links;
	g_autoptr(GArray) own = run->links;

	assign_roles(rest, run);
	reconcile(parts, run);
	parts->links =
		interleave(rest, own, parts->native_end == END_WHOLE && run->end == END_WHOLE);
}

struct ordered_stack order_frames(struct catalog *catalog, struct sample_store *store,
				  struct frame_names *names, const struct raw_stack *stack)
{
	struct parts parts = { catalog, store, names, links_new(stack->native_count),
			       stack->native_end };

	take_apart(&parts, stack);
	for (u32 i = 0; i < MAX_RUNTIMES; i++)
		if (parts.runs[i].runtime)
			cut_at_coroutine(&parts, &parts.runs[i]);

	struct ordered_stack ordered = { .end = parts.native_end };

	for (u32 i = 0; i < MAX_RUNTIMES; i++) {
		if (!parts.runs[i].runtime)
			continue;
		merge_run(&parts, &parts.runs[i]);
		ordered.end = ordered.end ?: parts.runs[i].end;
		ordered.thread_name = parts.runs[i].thread_name ?: ordered.thread_name;
	}
	ordered.links = parts.links;
	return ordered;
}
