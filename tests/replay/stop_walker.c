#include "replay/stop_walker.h"

#include "stack/host_catalog.h"
#include "view/view.h"
#include "walk/dispatch.h"

struct stop_walker *stop_walker_new(void)
{
	struct stop_walker *walker = g_new(struct stop_walker, 1);

	walker->catalog = host_catalog_new();
	walker->store = sample_store_new();
	walker->symbolizer = symbolizer_new(
		&(struct symbolizer_options){ .catalog = walker->catalog, .store = walker->store });
	walker->host = host_walk_new(walker->catalog, store_sink(walker->store));
	return walker;
}

void stop_walker_free(struct stop_walker *walker)
{
	host_walk_free(walker->host);
	symbolizer_free(walker->symbolizer);
	sample_store_free(walker->store);
	catalog_free(walker->catalog);
	g_free(walker);
}

/* The pid stays 0, so that nothing is looked up in /proc for a process that is long gone. */
static struct walk *begin(struct stop_walker *walker, const struct stopped_thread *thread)
{
	catalog_scan(walker->catalog, thread->process);

	struct walk *w = host_walk_begin(walker->host, thread->process);

	w->stack.registers = registers_in_system_call(&thread->registers);
	w->stack.thread.tid = !thread->is_main;
	host_walk_find_runtimes(walker->catalog, thread->process, w->hints);
	return w;
}

static bool has_no_problem(struct catalog *catalog, GError **error)
{
	g_autoptr(GPtrArray) files = catalog_files(catalog);

	for (guint i = 0; i < files->len; i++) {
		g_autofree char *warning = catalog_warning(catalog, files->pdata[i]);

		if (warning)
			return failed(error, "%s", warning);
	}
	return true;
}

static bool check(struct catalog *catalog, struct walk *w, GError **error)
{
	bool is_bound = walk_bind_runtime(w, w->hints[0].address);

	if (!has_no_problem(catalog, error))
		return false;
	if (!is_bound || w->hints[1].file)
		return failed(error, "the process does not have exactly one runtime");

	const struct code_file *file = catalog_find(catalog, w->runtime.place.file);
	g_autoptr(GError) cause = NULL;

	return file->runtime->check(file->image, w, &cause) == CHECK_PASSED ||
	       failed(error, "the layout check did not pass: %s",
		      cause ? cause->message : "it found nothing running");
}

const struct code_file *stop_walker_check(struct stop_walker *walker,
					  const struct stopped_thread *thread, GError **error)
{
	struct walk *w = begin(walker, thread);

	return check(walker->catalog, w, error) ? catalog_find(walker->catalog, w->hints[0].file)
						: NULL;
}

const struct raw_stack *stop_walker_walk(struct stop_walker *walker,
					 const struct stopped_thread *thread)
{
	struct walk *w = begin(walker, thread);

	walk_user_stack(w);
	walk_seal(w);
	return &w->stack;
}

/* Of the profile's one stack. No runtime's backtrace says which frames were compiled. */
static char *spell(const struct profile *profile, struct view_options options)
{
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	GString *text = g_string_new(NULL);

	view_select_frames(profile, profile_stack(profile, profile_sample(profile, 0)->stack),
			   &options, ids);
	for (guint i = 0; i < ids->len; i++) {
		struct frame frame = *profile_frame(profile, g_array_index(ids, uint32_t, i));
		const char *slash = strrchr(frame.file, '/');

		frame.file = slash ? slash + 1 : frame.file;
		if (options.frames == VIEW_LANGUAGE)
			frame.flags &= ~(FRAME_JIT | FRAME_INLINED);

		g_autofree char *label = view_spell_frame(&frame, &options);

		g_string_append_printf(text, "%s%s", i ? ";" : "", label);
	}
	return g_string_free(text, FALSE);
}

struct spelled_stack stop_walker_spell(struct stop_walker *walker, const struct raw_stack *stack)
{
	g_autoptr(Profile) profile =
		profile_new("cpu", &(struct value_type){ "samples", "count" }, 1);

	store_add_stack(walker->store, stack);
	store_add_count(walker->store, &(struct count_key){ .stack = stack->id },
			&(struct amount){ .samples = 1, .values = { 1 } });
	symbolizer_fill(walker->symbolizer, profile, false, &(struct tally){ 0 });
	return (struct spelled_stack){
		spell(profile, (struct view_options){ .frames = VIEW_LANGUAGE, .lines = true }),
		spell(profile, (struct view_options){ .frames = VIEW_LANGUAGE }),
		spell(profile, (struct view_options){ .frames = VIEW_ALL }),
	};
}

void spelled_stack_clear(struct spelled_stack *stack)
{
	g_free(stack->backtrace);
	g_free(stack->names);
	g_free(stack->order);
}
