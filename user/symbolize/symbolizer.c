#include "symbolize/symbolizer.h"

#include "profile/labels.h"
#include "symbolize/frame_names.h"
#include "symbolize/interleave.h"

struct symbolizer {
	struct catalog *catalog;
	struct sample_store *store;
	struct frame_names *names;
	name_leaf_function *name_leaf;
	shape_stack_function *shape_stack;
};

/* A raw stack taken apart. Links are root first. */
struct parts {
	const struct code_file *runtime;
	GArray *native;
	GArray *language;
	const struct raw_symbol *thread_name;
	enum walk_end native_end;
	enum walk_end language_end;
};

struct named_stack {
	uint32_t id;
	enum walk_end end;
	u32 language_frames;
	u32 unnamed_frames;
	const struct raw_symbol *thread_name;
};

static const char *const end_marks[] = {
	[END_TRUNCATED] = "[truncated]",
	[END_UNREADABLE_STACK] = "[unwind failed: unreadable stack]",
	[END_NOT_CODE] = "[unwind failed: return address is not code]",
	[END_UNKNOWN_FILE] = "[unwind failed: file not read in time]",
	[END_NO_UNWIND_INFO] = "[unwind failed: no unwind information]",
	[END_UNSUPPORTED_RULE] = "[unwind failed: unsupported unwind rule]",
	[END_32_BIT] = "[unwind failed: 32-bit process]",
	[END_NO_THREAD_STATE] = "[unwind failed: language frames not read]",
	[END_BAD_LANGUAGE_FRAME] = "[unwind failed: unreadable language frame]",
};

struct symbolizer *symbolizer_new(struct catalog *catalog, struct sample_store *store,
				  name_leaf_function *name_leaf)
{
	struct symbolizer symbolizer = { catalog, store, frame_names_new(catalog, store),
					 name_leaf };

	return g_memdup2(&symbolizer, sizeof(symbolizer));
}

void symbolizer_shape_with(struct symbolizer *symbolizer, shape_stack_function *shape_stack)
{
	symbolizer->shape_stack = shape_stack;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	frame_names_free(symbolizer->names);
	g_free(symbolizer);
}

void symbolizer_forget_file(struct symbolizer *symbolizer, const struct code_file *file)
{
	frame_names_forget_file(symbolizer->names, file);
}

static enum role role_of(const struct code_file *runtime, const struct link *link)
{
	if (link->raw->kind == RAW_GENERATED)
		return ROLE_LOOP;
	if (!runtime || link->file != runtime->id)
		return ROLE_FOREIGN;
	if (ranges_find(runtime->image->entry_functions, link->function))
		return ROLE_ENTRY;
	if (ranges_find(runtime->image->resuming_functions, link->function))
		return ROLE_RESUME;
	return ranges_find(runtime->image->loop_functions, link->function) ? ROLE_LOOP
									   : ROLE_RUNTIME;
}

static struct link native_link(struct symbolizer *symbolizer, const struct code_file *runtime,
			       const struct raw_frame *raw)
{
	struct link link = { raw };

	if (runtime && raw->kind == RAW_NATIVE) {
		link.file = raw->id;
		link.function = frame_names_function(symbolizer->names, raw->id, raw->position);
	}
	link.role = role_of(runtime, &link);
	link.enters_anew = runtime && runtime->runtime->entry_calls_itself;
	return link;
}

static void add_language_frame(struct symbolizer *symbolizer, struct parts *parts,
			       const struct raw_frame *raw)
{
	const struct raw_symbol *symbol =
		raw->kind == RAW_MARK ? NULL : store_find_symbol(symbolizer->store, raw->id);
	struct link link = { raw };

	if (raw->kind == RAW_THREAD_NAME) {
		parts->thread_name = symbol;
		return;
	}
	if (symbol && symbol->native_file) {
		link.file = symbol->native_file;
		link.function =
			frame_names_function(symbolizer->names, link.file, symbol->native_offset);
	}
	g_array_append_val(parts->language, link);
}

/* Begins the native run at the stack switcher's frame that has every language frame below it. */
static void cut_at_coroutine(struct symbolizer *symbolizer, struct parts *parts)
{
	const char *switcher = parts->runtime->runtime->stack_switcher;
	guint wanted = count_language_entries(parts->language), entries = 0;

	if (!switcher || !wanted || parts->language_end != END_WHOLE)
		return;
	/* The innermost entry may not have its frames yet. */
	for (guint i = parts->native->len; i-- && entries <= wanted + 1;) {
		const struct link *link = &g_array_index(parts->native, struct link, i);
		const struct code_file *file =
			entries >= wanted && link->role == ROLE_FOREIGN
				? catalog_find(symbolizer->catalog, link->file)
				: NULL;

		entries += link->role == ROLE_ENTRY;
		if (file && g_str_has_prefix(file->name, switcher)) {
			g_array_remove_range(parts->native, 0, i);
			parts->native_end = END_WHOLE;
			return;
		}
	}
}

/* Holds the two runs against each other. */
static void reconcile(struct parts *parts)
{
	bool in_interpreter = is_in_interpreter(parts->native);

	if (parts->language_end == END_NO_THREAD_STATE && !in_interpreter)
		parts->language_end = END_WHOLE;
	/* A native thread between two user-level ones still points at the one that it ran last. */
	if (parts->native_end == END_WHOLE && !in_interpreter &&
	    count_language_entries(parts->language)) {
		g_array_set_size(parts->language, 0);
		parts->thread_name = NULL;
		parts->language_end = END_WHOLE;
	}
}

static void take_apart(struct symbolizer *symbolizer, const struct raw_stack *stack,
		       struct parts *parts)
{
	const struct code_file *file = catalog_find(symbolizer->catalog, stack->runtime_file);
	const struct raw_frame *native = raw_stack_frames(stack) + stack->kernel_count;
	const struct raw_frame *language = native + stack->native_count;

	parts->runtime = code_file_trusted_image(file) ? file : NULL;
	parts->native_end = stack->native_end;
	for (u32 i = stack->native_count, caller = ROLE_FOREIGN; i--;) {
		struct link link = native_link(symbolizer, parts->runtime, &native[i]);

		if (link.role == ROLE_ENTRY && caller == ROLE_RESUME)
			link.role = ROLE_RESUME;
		caller = link.role;
		if (parts->runtime || native[i].kind != RAW_LANGUAGE)
			g_array_append_val(parts->native, link);
	}
	if (!parts->runtime)
		return;
	parts->language_end = stack->language_end;
	for (u32 i = stack->language_count; i--;)
		add_language_frame(symbolizer, parts, &language[i]);
	cut_at_coroutine(symbolizer, parts);
	reconcile(parts);
}

static bool is_collector(const struct code_file *runtime, const struct link *link)
{
	return runtime && link->role == ROLE_RUNTIME &&
	       ranges_find(runtime->image->collector_functions, link->function);
}

static void name_frames(struct symbolizer *symbolizer, const struct parts *parts,
			struct named_stack *named, GArray *ids)
{
	g_autoptr(GArray) links =
		interleave(parts->native, parts->language, named->end == END_WHOLE);
	u32 previous_kind = RAW_KERNEL;

	for (guint i = 0; i < links->len; i++) {
		const struct link *link = &g_array_index(links, struct link, i);
		const struct raw_frame *raw = link->raw;

		/* Generated code has no names to tell its frames apart. */
		if (raw->flags & RAW_HIDDEN ||
		    (raw->kind == RAW_GENERATED && previous_kind == raw->kind))
			continue;
		previous_kind = raw->kind;
		if (is_collector(parts->runtime, link))
			frame_names_append(symbolizer->names, NULL,
					   &(struct raw_frame){ MARK_GC, .kind = RAW_MARK }, ids);
		named->language_frames += raw->kind == RAW_LANGUAGE;
		named->unnamed_frames +=
			!frame_names_append(symbolizer->names, parts->runtime, raw, ids);
	}
}

static bool calls_bpf(const char *function)
{
	return g_str_has_prefix(function, "__traceiter_") ||
	       g_str_has_prefix(function, "__bpf_trace_") || g_str_has_prefix(function, "bpf_");
}

static void name_kernel_frames(struct symbolizer *symbolizer, const struct profile *profile,
			       const struct raw_stack *stack, GArray *ids)
{
	/* A hidden leaf says that the stack runs on into the tracepoint that took it. */
	bool traced = stack->kernel_count && raw_stack_frames(stack)->flags & RAW_HIDDEN;

	for (u32 i = stack->kernel_count; i-- > traced;) {
		struct raw_frame frame = raw_stack_frames(stack)[i];

		/* All but the leaf are return addresses, which may lie past their function's end.
		 */
		frame.id -= i > 0;
		frame_names_append(symbolizer->names, NULL, &frame, ids);
		if (traced &&
		    calls_bpf(profile_frame(profile, g_array_index(ids, uint32_t, ids->len - 1))
				      ->name)) {
			g_array_set_size(ids, ids->len - 1);
			return;
		}
	}
}

static struct named_stack name_stack(struct symbolizer *symbolizer, struct profile *profile,
				     const struct raw_stack *stack)
{
	g_autoptr(GArray) native =
		g_array_sized_new(FALSE, FALSE, sizeof(struct link), stack->native_count);
	g_autoptr(GArray) language =
		g_array_sized_new(FALSE, FALSE, sizeof(struct link), stack->language_count);
	g_autoptr(GArray) ids = frame_names_new_stack(symbolizer->names);
	struct parts parts = { .native = native, .language = language };

	take_apart(symbolizer, stack, &parts);

	struct named_stack named = { .end = parts.native_end ?: parts.language_end,
				     .thread_name = parts.thread_name };

	if (named.end != END_WHOLE)
		frame_names_append_mark(symbolizer->names, end_marks[named.end], ids);
	name_frames(symbolizer, &parts, &named, ids);
	name_kernel_frames(symbolizer, profile, stack, ids);
	named.id = profile_add_stack(profile, (uint32_t *)ids->data, ids->len);
	return named;
}

static uint32_t add_thread(struct profile *profile, const struct raw_sample *count,
			   const struct raw_symbol *runtime_name)
{
	const struct raw_thread *raw = &count->thread;
	g_autoptr(GString) labels = g_string_new(NULL);
	g_autofree char *process = g_strndup(raw->process_name, TASK_NAME_BYTES);
	g_autofree char *name =
		runtime_name ? symbol_part(runtime_name, 0) : g_strndup(raw->name, TASK_NAME_BYTES);

	labels_add(labels, LABEL_CGROUP, count->cgroup);
	return profile_add_thread(
		profile,
		&(struct thread){ raw->pid, raw->tid, *process ? process : "[unnamed process]",
				  *name ? name : "[unnamed thread]", labels->str });
}

static void add_to_tally(struct tally *tally, const struct named_stack *stack, u64 samples)
{
	tally->samples += samples;
	if (stack->end == END_TRUNCATED)
		tally->truncated += samples;
	else if (stack->end != END_WHOLE)
		tally->unwind_failed += samples;
	else if (!stack->unnamed_frames)
		tally->whole += samples;
	if (stack->unnamed_frames)
		tally->unnamed += samples;
	tally->language_frames += samples * stack->language_frames;
	tally->unnamed_frames += samples * stack->unnamed_frames;
}

static uint32_t add_leaf(struct symbolizer *symbolizer, struct profile *profile, uint32_t stack_id,
			 u64 leaf)
{
	const struct stack *stack = profile_stack(profile, stack_id);
	g_autoptr(GArray) ids = frame_names_new_stack(symbolizer->names);
	g_autoptr(GPtrArray) marks = g_ptr_array_new_with_free_func(g_free);

	g_array_append_vals(ids, stack->frames, stack->depth);
	if (symbolizer->shape_stack)
		symbolizer->shape_stack(symbolizer->store, leaf, profile, ids);
	if (symbolizer->name_leaf)
		symbolizer->name_leaf(symbolizer->store, leaf, marks);
	for (guint i = 0; i < marks->len; i++)
		frame_names_append_mark(symbolizer->names, marks->pdata[i], ids);
	return profile_add_stack(profile, (uint32_t *)ids->data, ids->len);
}

static struct sample place(struct symbolizer *symbolizer, struct profile *profile,
			   const struct raw_sample *count, const struct named_stack *stack)
{
	return (struct sample){ add_thread(profile, count, stack->thread_name),
				count->leaf ? add_leaf(symbolizer, profile, stack->id, count->leaf)
					    : stack->id };
}

struct sample symbolizer_place(struct symbolizer *symbolizer, struct profile *profile,
			       const struct raw_sample *count)
{
	frame_names_use_range(symbolizer->names, count->range);

	struct named_stack stack = name_stack(symbolizer, profile, count->stack);

	return place(symbolizer, profile, count, &stack);
}

void symbolizer_fill(struct symbolizer *symbolizer, struct profile *profile, bool lines,
		     struct tally *tally)
{
	g_autoptr(GArray) counts = store_take_counts(symbolizer->store);
	g_autoptr(GHashTable) stacks = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	frame_names_use_profile(symbolizer->names, profile, lines);
	for (guint i = 0; i < counts->len; i++) {
		const struct raw_sample *count = &g_array_index(counts, struct raw_sample, i);
		struct named_stack *stack = g_hash_table_lookup(stacks, count->stack);

		if (!stack || raw_stack_has_anonymous_code(count->stack)) {
			frame_names_use_range(symbolizer->names, count->range);
			stack = g_new(struct named_stack, 1);
			*stack = name_stack(symbolizer, profile, count->stack);
			g_hash_table_insert(stacks, (gpointer)count->stack, stack);
		}

		struct sample sample = place(symbolizer, profile, count, stack);

		profile_add_sample(profile, sample.thread, sample.stack,
				   (const int64_t *)count->amount.values);
		add_to_tally(tally, stack, count->amount.samples);
	}
}
