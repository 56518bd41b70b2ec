#include "profile/programs.h"

#include <string.h>

#include "profile/states.h"

/* Less own code than this, by stacks and by value, is a configuration file or the like. */
#define LEAST_OWN_SHARE 0.01

/* What the stacks say, going by their language frames or by their native ones. */
struct evidence {
	/* By the address of an entry's name, struct vote. */
	GHashTable *votes;
	double stacks, own_stacks, value, own_value;
};

struct vote {
	double weight;
	bool is_library;
};

struct process {
	const struct thread *thread;
	const char *language;
	struct evidence of_language, of_native;
	uint32_t program;
};

static uint8_t traits_of(const struct frame *frame, const struct origin *origin, const GRegex *own)
{
	bool is_code = frame->kind == FRAME_LANGUAGE || frame->kind == FRAME_NATIVE;
	bool is_own = is_code && !origin->library;

	if (own)
		is_own = frame->kind != FRAME_MARK &&
			 (g_regex_match(own, frame->name, 0, NULL) ||
			  (!origin->is_builtin && *frame_source(frame) &&
			   g_regex_match(own, frame_source(frame), 0, NULL)));
	return (frame->kind == FRAME_LANGUAGE ? TRAIT_LANGUAGE : 0) |
	       (frame->kind == FRAME_NATIVE ? TRAIT_NATIVE : 0) | (is_own ? TRAIT_OWN : 0) |
	       (origin->is_launcher ? TRAIT_LAUNCHER : 0);
}

static void process_free(gpointer data)
{
	struct process *process = data;

	g_hash_table_unref(process->of_language.votes);
	g_hash_table_unref(process->of_native.votes);
	g_free(process);
}

/* Fills in each thread's process. */
static GPtrArray *list_processes(const struct profile *profile, struct process **of_thread)
{
	GPtrArray *processes = g_ptr_array_new_with_free_func(process_free);
	g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < profile->threads->len; i++) {
		const struct thread *thread = profile_thread(profile, i);

		of_thread[i] = g_hash_table_lookup(by_key, process_key(thread));
		if (of_thread[i])
			continue;
		of_thread[i] = g_new0(struct process, 1);
		of_thread[i]->thread = thread;
		of_thread[i]->of_language.votes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		of_thread[i]->of_native.votes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		g_hash_table_insert(by_key, process_key(thread), of_thread[i]);
		g_ptr_array_add(processes, of_thread[i]);
	}
	return processes;
}

static void add_vote(const struct profile *profile, const struct programs *programs,
		     struct evidence *evidence, uint32_t id, double weight)
{
	const char *library = programs->origins->frames[id].library;
	const struct frame *frame = profile_frame(profile, id);
	/* Native code of one's own is known by the process's name. */
	const char *entry = library
				    ?: frame->kind == FRAME_LANGUAGE && *frame->file ? frame->file
										     : NULL;
	struct vote *vote = g_hash_table_lookup(evidence->votes, entry);

	if (!vote)
		g_hash_table_insert(evidence->votes, (gpointer)entry,
				    vote = g_new0(struct vote, 1));
	vote->weight += weight;
	vote->is_library = library;
}

static void weigh_stack(const struct profile *profile, const struct programs *programs,
			const struct sample *sample, unsigned kind, struct evidence *evidence)
{
	const struct stack *stack = profile_stack(profile, sample->stack);
	uint32_t at = 0;

	while (at < stack->depth &&
	       (programs->traits[stack->frames[at]] & (kind | TRAIT_LAUNCHER)) != kind)
		at++;
	if (at == stack->depth)
		return;

	const struct frame *leaf = profile_frame(profile, stack->frames[stack->depth - 1]);
	/* Or the threads that do nothing would decide. */
	double weight = 1 + (state_of_leaf(leaf) == STATE_RUNNING ? (double)sample->values[0] : 0);

	if (!frame_marks_incomplete_stack(profile_frame(profile, stack->frames[0])))
		add_vote(profile, programs, evidence, stack->frames[at], weight);
	while (at < stack->depth && (programs->traits[stack->frames[at]] &
				     (kind | TRAIT_LAUNCHER | TRAIT_OWN)) != (kind | TRAIT_OWN))
		at++;
	evidence->stacks++;
	evidence->value += weight;
	evidence->own_stacks += at < stack->depth;
	evidence->own_value += at < stack->depth ? weight : 0;
}

static const char *language_of(const struct profile *profile, const struct programs *programs,
			       const struct stack *stack)
{
	for (uint32_t at = 0; at < stack->depth; at++)
		if (programs->traits[stack->frames[at]] & TRAIT_LANGUAGE)
			return profile_frame(profile, stack->frames[at])->module;
	return NULL;
}

static void gather(const struct profile *profile, const struct programs *programs,
		   struct process **of_thread)
{
	for (guint i = 0; i < profile->samples->len; i++) {
		const struct sample *sample = profile_sample(profile, i);
		struct process *process = of_thread[sample->thread];

		process->language = process->language
					    ?: language_of(profile, programs,
							   profile_stack(profile, sample->stack));
		if (process->language)
			weigh_stack(profile, programs, sample, TRAIT_LANGUAGE,
				    &process->of_language);
		else
			weigh_stack(profile, programs, sample, TRAIT_NATIVE, &process->of_native);
	}
}

static struct program describe(const struct process *process)
{
	const struct evidence *evidence =
		process->language ? &process->of_language : &process->of_native;
	struct program program = { process->thread->process_name, process->language };
	GHashTableIter votes;
	gpointer entry, vote;
	double most = 0;

	g_hash_table_iter_init(&votes, evidence->votes);
	while (g_hash_table_iter_next(&votes, &entry, &vote)) {
		const struct vote *own = vote;

		if ((ORDER(own->weight, most) ?: g_strcmp0(program.entry, entry)) <= 0)
			continue;
		most = own->weight;
		program.entry = entry;
		program.is_library = own->is_library;
	}
	program.has_own_code = evidence->own_stacks > LEAST_OWN_SHARE * evidence->stacks ||
			       evidence->own_value > LEAST_OWN_SHARE * evidence->value;
	return program;
}

static void program_clear(gpointer program)
{
	g_array_unref(((struct program *)program)->pids);
}

static void join_processes(struct programs *programs, const GPtrArray *processes)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < processes->len; i++) {
		struct process *process = processes->pdata[i];
		struct program found = describe(process);
		g_autofree char *key = g_strdup_printf("%p %p %p", found.name, found.language,
						       found.language ? found.entry : NULL);
		guint number = GPOINTER_TO_UINT(g_hash_table_lookup(by_key, key));

		if (!number) {
			found.pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
			number = g_array_append_val(programs->list, found)->len;
			g_hash_table_insert(by_key, g_steal_pointer(&key),
					    GUINT_TO_POINTER(number));
		}

		struct program *program =
			&g_array_index(programs->list, struct program, number - 1);

		process->program = number - 1;
		g_array_append_vals(program->pids, &process->thread->pid, 1);
		program->has_own_code |= found.has_own_code;
		program->is_library &= !program->has_own_code && !programs->by_pattern;
	}
}

struct programs *programs_new(const struct profile *profile, const GRegex *own)
{
	struct programs programs = { origins_new(profile),
				     g_array_new(FALSE, FALSE, sizeof(struct program)),
				     g_new(uint32_t, profile->threads->len),
				     g_new(uint8_t, profile->frames->len), own };
	g_autofree struct process **of_thread = g_new(struct process *, profile->threads->len);
	g_autoptr(GPtrArray) processes = list_processes(profile, of_thread);

	g_array_set_clear_func(programs.list, program_clear);
	for (guint i = 0; i < profile->frames->len; i++)
		programs.traits[i] =
			traits_of(profile_frame(profile, i), &programs.origins->frames[i], own);
	gather(profile, &programs, of_thread);
	join_processes(&programs, processes);
	for (guint i = 0; i < profile->threads->len; i++)
		programs.of_thread[i] = of_thread[i]->program;
	return g_memdup2(&programs, sizeof(programs));
}

void programs_free(struct programs *programs)
{
	origins_free(programs->origins);
	g_array_unref(programs->list);
	g_free(programs->of_thread);
	g_free(programs->traits);
	g_free(programs);
}
