/*
 * Usage: main BUILD INTERPRETER FOLDER [SECRET]...
 * Records the runs of a build in the folder, saves the replay and plays it. record.sh runs it.
 */
#include <stdio.h>
#include <stdlib.h>

#include "replay/code_facts.h"
#include "replay/judge.h"
#include "replay/plan.h"
#include "replay/record/file_log.h"
#include "replay/record/mapped_files.h"
#include "replay/record/memory_log.h"
#include "replay/record/tracer.h"
#include "replay/replay_file.h"

struct recorder {
	const char *build, *interpreter, *folder;
	char **secrets;
	struct stop_walker *walker;
	struct mapped_files *files;
	GVariantBuilder stops;
	const char *run;
	/* NULL until the first stop of the run has checked it. */
	const struct code_file *runtime;
};

static bool is_main_thread(int tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", tid);
	g_autofree char *line = g_strdup_printf("\nTgid:\t%d\n", tid);
	g_autofree char *status = NULL;

	return g_file_get_contents(path, &status, NULL, NULL) && strstr(status, line);
}

static void add_stop(struct recorder *recorder, const struct stopped_thread *thread,
		     struct memory_log *log, const char *backtrace)
{
	const struct raw_stack *stack = stop_walker_walk(recorder->walker, thread);
	GVariant *mappings = mapped_files_list_mappings(recorder->files, thread->process);

	mapped_files_note_stack(recorder->files, stack);
	g_variant_builder_add(&recorder->stops, "(ss@ayb@a" MAPPING_TYPE "@" PIECES_TYPE ")",
			      recorder->run, backtrace,
			      g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, &thread->registers,
							sizeof(thread->registers), 1),
			      thread->is_main, mappings, memory_log_pieces(log));
}

static bool take_line(void *context, int tid, const char *line, GError **error)
{
	struct recorder *recorder = context;
	struct stopped_thread thread = { .is_main = is_main_thread(tid) };

	if (!strstr(line, " ("))
		return true;
	if (!g_utf8_validate(line, -1, NULL))
		return failed(error, "a backtrace is not UTF-8: %s", line);
	if (!ptrace_read_registers(tid, &thread.registers))
		return failed(error, "cannot read the registers of thread %d", tid);

	g_autoptr(Process) live = process_open(tid, error);
	u64 stack_pointer = registers_in_system_call(&thread.registers).general[REGISTER_SP];
	g_autoptr(MemoryLog) log =
		live ? memory_log_new(live, stack_pointer, recorder->secrets) : NULL;
	/* A folded stack may end in its separator. */
	g_autofree char *backtrace = g_strndup(line, strlen(line) - g_str_has_suffix(line, ";"));

	if (!log)
		return false;
	thread.process = memory_log_process(log);
	if (!recorder->runtime)
		recorder->runtime = stop_walker_check(recorder->walker, &thread, error);
	if (recorder->runtime)
		add_stop(recorder, &thread, log, backtrace);
	return recorder->runtime != NULL;
}

static bool record_runs(struct recorder *recorder, GError **error)
{
	g_autoptr(GPtrArray) runs = plan_runs(recorder->build);
	g_autofree char *interpreter = g_strconcat("INTERPRETER=", recorder->interpreter, NULL);
	char *environment[] = { interpreter, "LC_ALL=C.UTF-8", "HOME=/nonexistent", NULL };

	for (guint i = 0; i < runs->len; i++) {
		char **run = runs->pdata[i];

		recorder->run = run[0];
		recorder->runtime = NULL;
		if (!trace_lines(run[1], recorder->folder, environment, take_line, recorder, error))
			return false;
		if (!recorder->runtime)
			return failed(error, "the run %s wrote no backtrace", run[0]);
	}
	return runs->len || failed(error, "its plan has no run for it");
}

static bool save(struct recorder *recorder, struct file_needs *needs, GError **error)
{
	GVariant *parts[] = { [REPLAY_FACTS] = code_facts_finish(needs->functions),
			      [REPLAY_STOPS] = g_variant_builder_end(&recorder->stops) };

	parts[REPLAY_FILES] = mapped_files_make_stubs(recorder->files, recorder->runtime, needs,
						      recorder->secrets);
	printf("  %s: %zu stops\n", recorder->build, g_variant_n_children(parts[REPLAY_STOPS]));
	return replay_save(recorder->build, g_variant_new_tuple(parts, G_N_ELEMENTS(parts)), error);
}

static bool record(struct recorder *recorder, GError **error)
{
	struct file_needs *needs = file_needs_new();

	code_facts_record();
	file_log_use(needs);

	bool passed = record_runs(recorder, error);

	file_log_use(NULL);
	passed = passed && save(recorder, needs, error);
	file_needs_free(needs);
	return passed;
}

int main(int argc, char **argv)
{
	if (argc < 4) {
		fprintf(stderr, "Usage: %s BUILD INTERPRETER FOLDER [SECRET]...\n", argv[0]);
		return ERROR_USAGE;
	}

	g_autoptr(GError) error = NULL;
	g_autoptr(StopWalker) walker = stop_walker_new();
	g_autoptr(MappedFiles) files = mapped_files_new(walker);
	struct recorder recorder = { argv[1],
				     argv[2],
				     argv[3],
				     argv + 4,
				     walker,
				     files,
				     G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" STOP_TYPE)) };

	if (!record(&recorder, &error))
		fprintf(stderr, "Cannot record %s: %s\n", recorder.build, error->message);
	else if (!replay_judge_file(recorder.build, &error))
		fprintf(stderr, "The new replay fails. %s\n", error->message);
	return error ? ERROR_FAILED : EXIT_SUCCESS;
}
