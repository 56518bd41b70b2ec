#include "symbolize/symbolizer.h"

#include "profile/labels.h"
#include "profile/storage.h"
#include "symbolize/call_order.h"
#include "symbolize/name_cache.h"

struct symbolizer {
	struct symbolizer_options options;
	struct frame_names *names;
	struct name_cache *cache;
};

struct named_stack {
	uint32_t id;
	enum walk_end end;
	u32 language_frames;
	u32 unnamed_frames;
	bool has_unknown;
	bool ends_in_generated_code;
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

struct symbolizer *symbolizer_new(const struct symbolizer_options *options)
{
	struct frame_names *names = frame_names_new(options->catalog, options->store);
	struct symbolizer symbolizer = { *options, names,
					 name_cache_new(names, store_jit_names(options->store)) };

	return g_memdup2(&symbolizer, sizeof(symbolizer));
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	name_cache_free(symbolizer->cache);
	frame_names_free(symbolizer->names);
	g_free(symbolizer);
}

struct profile *symbolizer_new_profile(struct symbolizer *symbolizer, const char *event,
				       const struct value_type *types, unsigned count)
{
	return profile_new_beside(name_cache_dictionary(symbolizer->cache), event, types, count);
}

void symbolizer_prepare(struct symbolizer *symbolizer, const struct raw_stack *stack)
{
	frame_names_prepare(symbolizer->names, stack);
}

void symbolizer_forget_file(struct symbolizer *symbolizer, const struct code_file *file)
{
	frame_names_forget_file(symbolizer->names, file);
}

static bool is_collector(const struct link *link)
{
	return link->own_role == ROLE_RUNTIME &&
	       ranges_find(link->runtime->image->collector_functions, link->function);
}

static void name_frames(struct symbolizer *symbolizer, const GArray *links,
			struct named_stack *named)
{
	u32 previous_kind = RAW_KERNEL;

	for (guint i = 0; i < links->len; i++) {
		const struct link *link = &g_array_index(links, struct link, i);
		const struct raw_frame *raw = link->raw;

		/* Generated code has no names to tell its frames apart. */
		if (raw->flags & RAW_HIDDEN ||
		    (raw->kind == RAW_GENERATED && previous_kind == raw->kind))
			continue;
		previous_kind = raw->kind;
		if (is_collector(link))
			name_cache_push(symbolizer->cache, NULL,
					&(struct raw_frame){ MARK_GC, .kind = RAW_MARK });
		named->language_frames += raw->kind == RAW_LANGUAGE;
		if (name_cache_push(symbolizer->cache, link->runtime, raw))
			continue;
		named->unnamed_frames += raw->kind == RAW_LANGUAGE;
		named->has_unknown |= raw->kind != RAW_LANGUAGE;
	}
}

static bool calls_bpf(const char *function)
{
	return g_str_has_prefix(function, "__traceiter_") ||
	       g_str_has_prefix(function, "__bpf_trace_") || g_str_has_prefix(function, "bpf_");
}

static void name_kernel_frames(struct symbolizer *symbolizer, const struct raw_stack *stack)
{
	/* A hidden leaf says that the stack runs on into the tracepoint that took it. */
	bool traced = stack->kernel_count && raw_stack_frames(stack)->flags & RAW_HIDDEN;

	for (u32 i = stack->kernel_count; i-- > traced;) {
		struct raw_frame frame = raw_stack_frames(stack)[i];

		/* All but the leaf are return addresses, which may lie past their function's end.
		 */
		frame.id -= i > 0;
		name_cache_push(symbolizer->cache, NULL, &frame);
		if (traced && calls_bpf(name_cache_leaf(symbolizer->cache)->name)) {
			name_cache_pop(symbolizer->cache);
			return;
		}
	}
}

static struct named_stack name_stack(struct symbolizer *symbolizer, const struct raw_sample *count)
{
	const struct raw_stack *stack = count->stack;
	struct ordered_stack ordered = order_frames(
		symbolizer->options.catalog, symbolizer->options.store, symbolizer->names, stack);
	g_autoptr(GArray) links = ordered.links;
	struct named_stack named = { .end = ordered.end, .thread_name = ordered.thread_name };

	name_cache_begin_stack(symbolizer->cache, count->range);
	if (named.end != END_WHOLE)
		name_cache_push_mark(symbolizer->cache, end_marks[named.end]);
	named.ends_in_generated_code =
		named.end == END_NO_UNWIND_INFO && stack->native_count &&
		raw_stack_frames(stack)[stack->kernel_count + stack->native_count - 1].kind !=
			RAW_NATIVE;
	name_frames(symbolizer, links, &named);
	name_kernel_frames(symbolizer, stack);
	named.id = name_cache_end_stack(symbolizer->cache);
	return named;
}

uint32_t add_raw_thread(struct profile *profile, const struct raw_thread *raw,
			const struct raw_symbol *runtime_name, const char *labels)
{
	g_autofree char *process = g_strndup(raw->process_name, TASK_NAME_BYTES);
	g_autofree char *name =
		runtime_name ? symbol_part(runtime_name, 0) : g_strndup(raw->name, TASK_NAME_BYTES);

	return profile_add_thread(profile,
				  &(struct thread){ raw->pid, raw->tid,
						    *process ? process : "[unnamed process]",
						    *name ? name : "[unnamed thread]", labels });
}

static uint32_t add_thread(const struct symbolizer *symbolizer, struct profile *profile,
			   const struct raw_sample *count, const struct raw_symbol *runtime_name)
{
	const struct symbolizer_options *options = &symbolizer->options;
	g_autoptr(GString) labels = g_string_new(NULL);

	labels_add(labels, LABEL_CGROUP, count->cgroup);
	if (count->context)
		options->label_context(options->label_data, count->context, labels);
	return add_raw_thread(profile, &count->thread, runtime_name, labels->str);
}

static void add_to_tally(struct tally *tally, const struct named_stack *stack, u64 samples)
{
	bool lacks_names = stack->unnamed_frames || stack->has_unknown;

	tally->samples += samples;
	tally->ends[stack->end] += samples;
	tally->ends_in_generated_code += samples * stack->ends_in_generated_code;
	tally->unknown += samples * stack->has_unknown;
	if (stack->end == END_TRUNCATED)
		tally->truncated += samples;
	else if (stack->end != END_WHOLE)
		tally->unwind_failed += samples;
	else if (!lacks_names)
		tally->whole += samples;
	if (lacks_names)
		tally->unnamed += samples;
	tally->language_frames += samples * stack->language_frames;
	tally->unnamed_frames += samples * stack->unnamed_frames;
}

static bool is_not_sampled(const struct raw_stack *stack)
{
	return raw_stack_depth(stack) == 1 && raw_stack_frames(stack)->kind == RAW_MARK &&
	       raw_stack_frames(stack)->id == MARK_NOT_SAMPLED;
}

void append_mark(struct profile *profile, GArray *ids, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *name = g_strdup_vprintf(format, arguments);
	uint32_t id = profile_add_frame(profile, &(struct frame){ FRAME_MARK, .name = name });

	va_end(arguments);
	g_array_append_val(ids, id);
}

static uint32_t add_leaf(struct symbolizer *symbolizer, struct profile *profile, uint32_t stack_id,
			 u64 leaf)
{
	const struct stack *stack = profile_stack(profile, stack_id);
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	g_array_append_vals(ids, stack->frames, stack->depth);
	symbolizer->options.name_leaf(leaf, store_find_symbol(symbolizer->options.store, leaf),
				      profile, ids);
	return profile_add_stack(profile, (uint32_t *)ids->data, ids->len);
}

static struct sample place(struct symbolizer *symbolizer, struct profile *profile,
			   const struct raw_sample *count, const struct named_stack *stack)
{
	return (struct sample){ add_thread(symbolizer, profile, count, stack->thread_name),
				count->leaf ? add_leaf(symbolizer, profile, stack->id, count->leaf)
					    : stack->id };
}

struct sample symbolizer_place(struct symbolizer *symbolizer, struct profile *profile,
			       const struct raw_sample *count)
{
	struct named_stack stack = name_stack(symbolizer, count);

	return place(symbolizer, profile, count, &stack);
}

void symbolizer_fill(struct symbolizer *symbolizer, struct profile *profile, bool lines,
		     struct tally *tally)
{
	g_autoptr(GArray) counts = store_take_counts(symbolizer->options.store);
	g_autoptr(GHashTable) stacks = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	name_cache_use_profile(symbolizer->cache, profile, lines);
	for (guint i = 0; i < counts->len; i++) {
		const struct raw_sample *count = &g_array_index(counts, struct raw_sample, i);
		struct named_stack *stack = g_hash_table_lookup(stacks, count->stack);

		if (!stack || raw_stack_has_anonymous_code(count->stack)) {
			stack = g_new(struct named_stack, 1);
			*stack = name_stack(symbolizer, count);
			g_hash_table_insert(stacks, (gpointer)count->stack, stack);
		}

		struct sample sample = place(symbolizer, profile, count, stack);

		profile_add_sample(profile, sample.thread, sample.stack,
				   (const int64_t *)count->amount.values);
		add_to_tally(tally, stack, count->amount.samples);
		tally->value += count->amount.values[0];
		if (is_not_sampled(count->stack))
			tally->value_not_sampled += count->amount.values[0];
	}
}
