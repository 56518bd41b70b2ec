/* wholestack dump */
#include "inspect/dump.h"

#include <errno.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/request_options.h"
#include "cli/view_options.h"
#include "view/lens.h"

enum {
	/* Of the tasks that are alike. */
	MOST_NAMED = 3
};

/* Tasks that would all be printed the same. */
struct group {
	GString *names;
	guint count;
	char *text;
};

static void append_text(GString *out, const char *before, const char *text, const char *after)
{
	g_autofree char *shown = printable(text);

	g_string_append_printf(out, "%s%s%s", before, shown, after);
}

static void append_name(GString *out, const struct dumped_thread *dumped)
{
	if (dumped->title) {
		append_text(out, "", dumped->title, "");
		return;
	}
	if (dumped->thread->tid)
		g_string_append_printf(out, "thread %u", dumped->thread->tid);
	else
		g_string_append(out, "parked thread");
	append_text(out, " \"", dumped->thread->name, "\"");
}

static void append_state(GString *out, const struct dump *dump, const struct dumped_thread *dumped)
{
	static const char *const states[] = {
		[STATE_RUNNING] = "running",       [STATE_RUNNABLE] = "waits for a CPU",
		[STATE_SLEEP] = "sleeping",        [STATE_IO] = "waits for I/O",
		[STATE_LOCK] = "waits for a lock",
	};
	bool awaits_task = dumped->holder && dumped->state == STATE_SLEEP;

	if (awaits_task)
		g_string_append(out, "awaits ");
	else if (dumped->awaited)
		append_text(out, "awaits ", dumped->awaited, "");
	else if (dumped->monitor)
		append_text(out, "waits for the monitor of a ", dumped->monitor, "");
	else if (dumped->state == STATE_GVL)
		g_string_append_printf(out, "waits for the %s", dump->gvl_name);
	else if (dumped->state == STATE_RUNNABLE && dumped->title)
		g_string_append(out, "waits for its turn");
	else if (dumped->state == STATE_SLEEP && !dumped->thread->tid)
		g_string_append(out, "sleeping, or waits for I/O");
	else
		g_string_append(out, states[dumped->state]);
	if (dumped->holder) {
		g_string_append(out, awaits_task ? "" : ", held by ");
		append_name(out, dumped->holder);
	}
	if (dumped->holds_gvl)
		g_string_append_printf(out, ", holds the %s", dump->gvl_name);
}

static void append_stack(GString *out, struct lens *lens, const struct stack *stack)
{
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	/* None of dump's options depends on the thread. */
	lens_select(lens, 0, stack, ids);
	lens_keep_leaves(lens, ids);
	for (guint i = ids->len; i--;)
		g_string_append_printf(out, "    %s\n",
				       lens_frame_text(lens, g_array_index(ids, uint32_t, i)));
}

/* All of its paragraph but the name. */
static char *text_of(const struct dump *dump, struct lens *lens, const struct dumped_thread *dumped)
{
	GString *text = g_string_new(NULL);

	append_state(text, dump, dumped);
	g_string_append_c(text, '\n');
	if (dumped->stack)
		append_stack(text, lens, dumped->stack);
	else
		g_string_append(text, "    [not sampled]\n");
	return g_string_free(text, FALSE);
}

static void group_free(gpointer data)
{
	struct group *group = data;

	g_string_free(group->names, TRUE);
	g_free(group->text);
	g_free(group);
}

/* A thread has a group to itself, and so has a task that another paragraph names. */
static GPtrArray *gather(const struct dump *dump, struct lens *lens)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
	g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < dump->threads->len; i++) {
		const struct dumped_thread *dumped =
			&g_array_index(dump->threads, struct dumped_thread, i);
		g_autofree char *text = text_of(dump, lens, dumped);
		bool may_share = dumped->title && !dumped->is_holder;
		struct group *group = may_share ? g_hash_table_lookup(by_text, text) : NULL;

		if (!group) {
			group = g_new(struct group, 1);
			*group = (struct group){ g_string_new(NULL),
						 .text = g_steal_pointer(&text) };
			g_ptr_array_add(groups, group);
			if (may_share)
				g_hash_table_insert(by_text, group->text, group);
		}
		if (group->count++ < MOST_NAMED)
			append_name(g_string_append(group->names, group->count > 1 ? ", " : ""),
				    dumped);
	}
	return groups;
}

static void print_dump(const struct dump *dump, const struct view_options *view)
{
	const struct thread *first = g_array_index(dump->threads, struct dumped_thread, 0).thread;
	g_autofree char *name = printable(first->process_name);
	g_autoptr(Lens) lens = lens_new(dump->profile, view);
	g_autoptr(GPtrArray) groups = gather(dump, lens);

	printf("process %u \"%s\": %u thread%s\n", first->pid, name, dump->thread_count,
	       dump->thread_count == 1 ? "" : "s");
	for (guint i = 0; i < groups->len; i++) {
		const struct group *group = groups->pdata[i];

		printf("\n%s", group->names->str);
		if (group->count > MOST_NAMED)
			printf(" and %u more", group->count - MOST_NAMED);
		printf(": %s", group->text);
	}
}

static bool parse(struct request *request, struct view_options *view, int argc, char **argv,
		  GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("-p PID");
	const GOptionEntry entries[] = {
		{ "pid", 'p', 0, G_OPTION_ARG_STRING_ARRAY, &request->pid_lists,
		  "These processes and their descendants", "PID[,PID]" },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_set_summary(
		context,
		"Print every thread's state and stack, innermost frame first, and who holds "
		"what it waits for.\nSuspended asyncio tasks, fibers and virtual threads follow. "
		"The process is not stopped.");
	g_option_context_set_description(
		context, "Examples:\n"
			 "  sudo wholestack dump -p 4312\n"
			 "  sudo wholestack dump -p 4312 --frames lang --depth 5\n");
	add_stack_options(context, view);
	add_options(context, entries);
	if (!parse_options(context, &argc, &argv, error))
		return false;
	if (argc > 1 || !request->pid_lists)
		return misused(error, "name the process with -p PID");
	return request_finish(request, false, error);
}

static bool print_dumps(const struct dumps *dumps, const struct view_options *view, GError **error)
{
	for (guint i = 0; i < dumps->processes->len; i++) {
		if (i)
			putchar('\n');
		print_dump(dumps->processes->pdata[i], view);
	}
	for (char **warning = dumps->warnings; *warning; warning++)
		say("warning: %s", *warning);
	if (fflush(stdout) != 0 && errno != EPIPE)
		return failed(error, "cannot write to stdout: %s", g_strerror(errno));
	return !dumps->exited || failed(error, "cannot dump %u: it has exited", dumps->exited);
}

int dump_command(int argc, char **argv, GError **error)
{
	g_auto(ViewOptions) view = { .lines = true };
	struct request request = { 0 };
	g_autoptr(Dumps) dumps = parse(&request, &view, argc, argv, error)
					 ? dumps_take(request.target.pids, error)
					 : NULL;

	request_clear(&request);
	return dumps && print_dumps(dumps, &view, error) ? 0 : ERROR_FAILED;
}
