#include "analysis/breakdown.h"

#include <string.h>

#include "profile/merge.h"
#include "profile/requests.h"
#include "profile/states.h"

#define PASSED_ON_SHARE 0.8

enum {
	NO_FRAME = UINT32_MAX
};

/* What a stack's frames say of it, as bits. */
enum {
	SAYS_INCOMPLETE = 1 << 0,
	SAYS_COLLECTOR = 1 << 1,
	SAYS_COMPILER = 1 << 2,
};

enum fate {
	LEFT_OUT,
	IDLE,
	COUNTED
};

struct function {
	struct own_function own;
	/* The last sample that counted, plus one. */
	guint seen_in;
	/* A running vote for the callee with most of its total, and by how much that leads. */
	const struct function *callee;
	int64_t lead;
	int64_t hottest;
};

/* An own frame: one line of a function. */
struct site {
	struct function *function;
	guint seen_in;
	int64_t total;
};

struct thread_account {
	int64_t value;
	bool woke, counted;
};

struct builder {
	const struct view *view;
	const struct profile *profile;
	const struct programs *programs;
	struct breakdown *out;
	bool is_time;
	/* By the id of a frame, of a thread and of a sample. */
	uint8_t *says;
	struct site *sites;
	struct thread_account *threads;
	uint8_t *fates;
	/* struct function by name and path, and an int64_t by the address of a name. */
	GHashTable *functions, *libraries, *leaves;
};

static uint8_t what_it_says(const struct frame *frame, const struct origin *origin)
{
	static const char *const gaps[] = { "[unnamed]", "[unknown]", "[not sampled]", NULL };
	bool is_gap = *frame->name == '[' && frame->kind != FRAME_KERNEL &&
		      (frame_marks_incomplete_stack(frame) || g_strv_contains(gaps, frame->name));

	return (is_gap ? SAYS_INCOMPLETE : 0) |
	       (origin->work == WORK_OF_COLLECTOR ? SAYS_COLLECTOR : 0) |
	       (origin->work == WORK_OF_COMPILER ? SAYS_COMPILER : 0);
}

static const struct stack *stack_of(const struct builder *builder, const struct sample *sample)
{
	return profile_stack(builder->profile, sample->stack);
}

static unsigned all_it_says(const struct builder *builder, const struct stack *stack)
{
	unsigned says = 0;

	for (uint32_t at = 0; at < stack->depth; at++)
		says |= builder->says[stack->frames[at]];
	return says;
}

static enum thread_state state_of(const struct builder *builder, const struct stack *stack)
{
	return builder->out->has_states && stack->depth
		       ? state_of_leaf(
				 profile_frame(builder->profile, stack->frames[stack->depth - 1]))
		       : STATE_RUNNING;
}

static bool is_rest(enum thread_state state)
{
	return state == STATE_SLEEP || state == STATE_IO;
}

static bool has_own_frame(const struct builder *builder, const struct sample *sample)
{
	const struct program *program = program_of(builder->programs, sample->thread);
	const struct stack *stack = stack_of(builder, sample);

	for (uint32_t at = 0; at < stack->depth; at++)
		if (frame_is_own(builder->programs, program, stack->frames[at]) &&
		    !(builder->programs->traits[stack->frames[at]] & TRAIT_LAUNCHER))
			return true;
	return false;
}

static struct program_share *share_of(const struct builder *builder, uint32_t thread)
{
	return &g_array_index(builder->out->programs, struct program_share,
			      builder->programs->of_thread[thread]);
}

/* Fills in, by program, whether any of its threads woke. */
static void find_who_woke(struct builder *builder, bool *programs)
{
	for (guint i = 0; i < builder->profile->samples->len; i++) {
		const struct sample *sample = profile_sample(builder->profile, i);
		enum thread_state state = state_of(builder, stack_of(builder, sample));

		if (sample->values[builder->view->value_index] && !is_rest(state) &&
		    state != STATE_LOCK)
			builder->threads[sample->thread].woke =
				programs[builder->programs->of_thread[sample->thread]] = true;
	}
}

static enum fate fate_of(const struct builder *builder, const struct sample *sample,
			 const bool *programs_that_woke)
{
	const struct stack *stack = stack_of(builder, sample);

	if (!lens_keeps(builder->view->lens, sample->thread, stack))
		return LEFT_OUT;
	if (!is_rest(state_of(builder, stack)) || builder->view->options.focus ||
	    lens_endpoint(builder->view->lens, sample->thread))
		return COUNTED;
	if (strstr(profile_thread(builder->profile, sample->thread)->labels,
		   LABEL_SERVING "=" SERVING_IDLE))
		return IDLE;
	if (!builder->threads[sample->thread].woke &&
	    programs_that_woke[builder->programs->of_thread[sample->thread]])
		return IDLE;
	return has_own_frame(builder, sample) ? COUNTED : IDLE;
}

static void divide_among_programs(struct builder *builder)
{
	struct breakdown *out = builder->out;
	g_autofree bool *woke = g_new0(bool, out->programs->len + 1);

	if (out->has_states)
		find_who_woke(builder, woke);
	for (guint i = 0; i < builder->profile->samples->len; i++) {
		const struct sample *sample = profile_sample(builder->profile, i);
		int64_t value = sample->values[builder->view->value_index];
		struct program_share *share = share_of(builder, sample->thread);

		out->unfiltered_total += value;
		builder->fates[i] = value ? fate_of(builder, sample, woke) : LEFT_OUT;
		if (builder->fates[i] == LEFT_OUT)
			continue;
		out->total += value;
		out->incomplete += all_it_says(builder, stack_of(builder, sample)) & SAYS_INCOMPLETE
					   ? value
					   : 0;
		*(builder->fates[i] == IDLE ? &share->idle : &share->value) += value;
		share->awake += is_rest(state_of(builder, stack_of(builder, sample))) ? 0 : value;
		builder->threads[sample->thread].value += value;
		builder->threads[sample->thread].counted |= builder->fates[i] == COUNTED;
	}
}

/* A thread that was renamed is in the profile more than once. */
static void count_threads(struct builder *builder)
{
	g_autoptr(GHashTable) busy = g_hash_table_new(NULL, NULL),
			      seen = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < builder->profile->threads->len; i++)
		if (builder->threads[i].counted)
			g_hash_table_add(
				busy, GUINT_TO_POINTER(profile_thread(builder->profile, i)->tid));
	for (guint i = 0; i < builder->profile->threads->len; i++) {
		gpointer tid = GUINT_TO_POINTER(profile_thread(builder->profile, i)->tid);

		share_of(builder, i)->name = lens_renamed(
			builder->view->lens, profile_thread(builder->profile, i)->process_name);
		if (!builder->threads[i].value || !g_hash_table_add(seen, tid))
			continue;
		share_of(builder, i)->threads++;
		share_of(builder, i)->idle_threads += !g_hash_table_contains(busy, tid);
	}
}

static gint busiest_first(gconstpointer left, gconstpointer right)
{
	const struct program_share *a = left, *b = right;

	return ORDER(b->awake, a->awake) ?: ORDER(b->value, a->value) ?: ORDER(b->idle, a->idle) ?: ORDER(a->program, b->program);
}

static struct site *site_of(struct builder *builder, uint32_t id)
{
	struct site *site = &builder->sites[id];

	if (site->function)
		return site;

	const struct frame *frame = lens_frame(builder->view->lens, id);
	/* Native code has its lines only in some recordings, and may have them from several files.
	 */
	char *key = g_strconcat(frame->name, "\n",
				frame->kind == FRAME_LANGUAGE ? frame_source(frame) : frame->module,
				NULL);

	site->function = g_hash_table_lookup(builder->functions, key);
	if (site->function)
		g_free(key);
	else
		g_hash_table_insert(builder->functions, key,
				    site->function = g_new0(struct function, 1));
	return site;
}

static void vote_for_callee(struct function *caller, const struct function *callee, int64_t value)
{
	caller->lead += caller->callee == callee ? value : -value;
	if (caller->lead < 0) {
		caller->callee = callee;
		caller->lead = -caller->lead;
	}
}

static void charge_site(struct builder *builder, struct site *site, uint32_t id,
			const struct sample *sample)
{
	if (site->seen_in == sample->id + 1)
		return;
	site->seen_in = sample->id + 1;
	site->total += sample->values[builder->view->value_index];
	if (site->total > site->function->hottest) {
		site->function->hottest = site->total;
		site->function->own.frame = lens_frame(builder->view->lens, id);
		site->function->own.saved_name = profile_frame(builder->profile, id)->name;
	}
}

static void charge_functions(struct builder *builder, const struct program *program,
			     const struct sample *sample)
{
	const struct stack *stack = stack_of(builder, sample);
	int64_t value = sample->values[builder->view->value_index];
	/* The caller has a vote only at its outermost call. */
	struct function *last = NULL, *voter = NULL;

	for (uint32_t at = 0; at < stack->depth; at++) {
		if (!frame_is_own(builder->programs, program, stack->frames[at]))
			continue;

		struct site *site = site_of(builder, stack->frames[at]);

		last = site->function;
		charge_site(builder, site, stack->frames[at], sample);
		if (last->seen_in == sample->id + 1)
			continue;
		last->seen_in = sample->id + 1;
		last->own.total += value;
		if (voter)
			vote_for_callee(voter, last, value);
		voter = last;
	}
	if (!voter)
		return;
	vote_for_callee(voter, NULL, value);
	last->own.self += value;
}

static void add_share(GHashTable *shares, const char *name, int64_t value)
{
	int64_t *sum = g_hash_table_lookup(shares, name);

	if (!sum)
		g_hash_table_insert(shares, (gpointer)name, sum = g_new0(int64_t, 1));
	*sum += value;
}

/* What an interpreter does for a frame of its language is that frame's work. */
static uint32_t working_frame(const struct builder *builder, const struct stack *stack)
{
	uint32_t found = NO_FRAME;

	for (uint32_t at = stack->depth; at--;) {
		const struct frame *frame = profile_frame(builder->profile, stack->frames[at]);
		bool works = frame->kind == FRAME_NATIVE ||
			     (frame->kind == FRAME_KERNEL && builder->is_time);

		if (frame->kind == FRAME_LANGUAGE ||
		    (works && builder->is_time && !(frame->flags & FRAME_INTERPRETER)))
			return stack->frames[at];
		if (works && found == NO_FRAME)
			found = stack->frames[at];
	}
	return found;
}

static enum part part_of(const struct builder *builder, const struct program *program,
			 const struct sample *sample, uint32_t id)
{
	unsigned says = builder->is_time ? all_it_says(builder, stack_of(builder, sample)) : 0;
	enum work work = builder->is_time ? builder->programs->origins->threads[sample->thread]
					  : WORK_OF_PROGRAM;

	if (says & SAYS_COLLECTOR || work == WORK_OF_COLLECTOR)
		return PART_COLLECTOR;
	if (says & SAYS_COMPILER || work == WORK_OF_COMPILER)
		return PART_COMPILER;
	if (id == NO_FRAME)
		return PART_NATIVE;
	if (frame_is_own(builder->programs, program, id))
		return PART_OWN;
	if (profile_frame(builder->profile, id)->kind == FRAME_KERNEL)
		return PART_KERNEL;
	return builder->programs->traits[id] & TRAIT_NATIVE && program->language ? PART_NATIVE
										 : PART_LIBRARIES;
}

/* The last mark that is about what happened, such as a class or a probe's argument. */
static const char *leaf_mark(const struct builder *builder, const struct stack *stack,
			     enum thread_state state)
{
	for (uint32_t at = stack->depth - (state != STATE_RUNNING); at--;) {
		const struct frame *frame = lens_frame(builder->view->lens, stack->frames[at]);

		if (frame->kind != FRAME_MARK || builder->says[stack->frames[at]])
			return NULL;
		if (!(frame->flags & FRAME_UNSHOWN))
			return frame->name;
	}
	return NULL;
}

static void charge(struct builder *builder, const struct program *program,
		   const struct sample *sample)
{
	const struct stack *stack = stack_of(builder, sample);
	int64_t value = sample->values[builder->view->value_index];
	enum thread_state state = state_of(builder, stack);
	const char *leaf = !builder->is_time || state != STATE_RUNNING
				   ? leaf_mark(builder, stack, state)
				   : NULL;

	builder->out->states[state] += value;
	charge_functions(builder, program, sample);
	if (leaf)
		add_share(builder->leaves, leaf, value);
	if (state != STATE_RUNNING)
		return;

	uint32_t id = working_frame(builder, stack);
	enum part part = part_of(builder, program, sample, id);
	const char *library =
		id == NO_FRAME ? NULL : builder->programs->origins->frames[id].library;

	builder->out->parts[part] += value;
	if (library && (part == PART_LIBRARIES || part == PART_NATIVE))
		add_share(builder->libraries, library, value);
}

static gint heaviest_first(gconstpointer left, gconstpointer right)
{
	const struct share *a = left, *b = right;

	return ORDER(b->value, a->value) ?: strcmp(a->name, b->name);
}

static GArray *list_shares(GHashTable *shares)
{
	GArray *list = g_array_new(FALSE, FALSE, sizeof(struct share));
	GHashTableIter each;
	gpointer name, sum;

	g_hash_table_iter_init(&each, shares);
	while (g_hash_table_iter_next(&each, &name, &sum))
		g_array_append_vals(list, &(struct share){ name, *(int64_t *)sum }, 1);
	g_array_sort(list, heaviest_first);
	return list;
}

static void list_function(G_GNUC_UNUSED gpointer key, gpointer value, gpointer list)
{
	struct function *function = value;

	function->own.only_passes_on =
		function->callee &&
		(double)function->lead >= PASSED_ON_SHARE * (double)function->own.total;
	g_array_append_val(list, function->own);
}

static void describe_busiest(struct builder *builder)
{
	struct breakdown *out = builder->out;
	const struct program_share *busiest = busiest_program(out);
	g_autoptr(GHashTable) functions =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) libraries = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) leaves = g_hash_table_new_similar(libraries);

	builder->functions = functions;
	builder->libraries = libraries;
	builder->leaves = leaves;
	for (guint i = 0; busiest && i < builder->profile->samples->len; i++) {
		const struct sample *sample = profile_sample(builder->profile, i);

		if (builder->fates[i] == COUNTED &&
		    program_of(builder->programs, sample->thread) == busiest->program)
			charge(builder, busiest->program, sample);
	}
	out->functions = g_array_new(FALSE, FALSE, sizeof(struct own_function));
	g_hash_table_foreach(functions, list_function, out->functions);
	out->libraries = list_shares(libraries);
	out->leaves = list_shares(leaves);
}

struct breakdown *breakdown_new(const struct view *view)
{
	const struct profile *profile = view->profile;
	struct breakdown *out = g_new0(struct breakdown, 1);
	g_autofree uint8_t *says = g_new(uint8_t, profile->frames->len);
	g_autofree struct site *sites = g_new0(struct site, profile->frames->len);
	g_autofree struct thread_account *threads =
		g_new0(struct thread_account, profile->threads->len);
	g_autofree uint8_t *fates = g_new(uint8_t, profile->samples->len);
	struct builder builder = {
		view,         profile,        lens_programs(view->lens), out,
		.says = says, .sites = sites, .threads = threads,        .fates = fates
	};

	out->has_states = profile_has_states(profile);
	builder.is_time = out->has_states || profile_is_sampled(profile);
	for (guint i = 0; i < profile->frames->len; i++)
		says[i] = what_it_says(profile_frame(profile, i),
				       &builder.programs->origins->frames[i]);
	out->programs = g_array_new(FALSE, FALSE, sizeof(struct program_share));
	for (guint i = 0; i < builder.programs->list->len; i++)
		g_array_append_vals(out->programs,
				    &(struct program_share){ &g_array_index(builder.programs->list,
									    struct program, i) },
				    1);
	divide_among_programs(&builder);
	count_threads(&builder);
	out->observations = profile_observations(profile, view->value_index) * (double)out->total /
			    (double)MAX(out->unfiltered_total, 1);
	g_array_sort(out->programs, busiest_first);
	describe_busiest(&builder);
	return out;
}

void breakdown_free(struct breakdown *breakdown)
{
	g_array_unref(breakdown->programs);
	g_array_unref(breakdown->functions);
	g_array_unref(breakdown->libraries);
	g_array_unref(breakdown->leaves);
	g_free(breakdown);
}

const struct program_share *busiest_program(const struct breakdown *breakdown)
{
	return breakdown->total ? (const struct program_share *)breakdown->programs->data : NULL;
}

const struct own_function *costliest_function(const struct breakdown *breakdown)
{
	const struct own_function *costliest = NULL;

	for (guint i = 0; i < breakdown->functions->len; i++) {
		const struct own_function *function =
			&g_array_index(breakdown->functions, struct own_function, i);

		if (!costliest ||
		    (ORDER(function->self, costliest->self)
			     ?: strcmp(costliest->frame->name, function->frame->name)) > 0)
			costliest = function;
	}
	return costliest;
}
