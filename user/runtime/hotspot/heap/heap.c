/* Has a JVM dump its heap, and reads the dump, which by then has no name on any disk. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/files.h"
#include "format/hprof/hprof.h"
#include "output/output_file.h"
#include "runtime/hotspot/heap/jvm.h"
#include "runtime/hotspot/hotspot.h"

#define DUMP_NAME "heap.hprof"

enum {
	COPIED_BYTES = 1 << 20
};

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };

struct dumping {
	const struct jvm *jvm;
	bool is_kept;
	int fd;
};

static bool take_dump(void *context, GError **error)
{
	struct dumping *dumping = context;
	const char *parent = find_room(dumping->jvm, dumping->is_kept, error);

	if (!parent)
		return false;

	g_auto(Scratch) scratch = { 0 };

	if (!scratch_make(&scratch, dumping->jvm, parent, error))
		return false;

	g_autofree char *path = g_build_filename(scratch.path, DUMP_NAME, NULL);

	if (!ask_for_dump(dumping->jvm, &scratch, path, error))
		return false;
	dumping->fd = open_regular_file_itself(scratch.folder, DUMP_NAME);
	return dumping->fd >= 0 || failed(error, "cannot open its dump: %s", g_strerror(errno));
}

/* One that is ignored, as under nohup, is pending all the same while it is blocked. */
static bool is_ending(void)
{
	struct sigaction action;
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
		if (sigismember(&pending, ending_signals[i]) &&
		    !sigaction(ending_signals[i], NULL, &action) && action.sa_handler == SIG_DFL)
			return true;
	return false;
}

static bool copy_dump(int fd, struct output_file *kept, GError **error)
{
	g_autofree char *block = g_malloc(COPIED_BYTES);
	FILE *out = output_file_stream(kept);
	ssize_t count;

	for (off_t at = 0; !ferror(out) && (count = pread(fd, block, COPIED_BYTES, at));
	     at += count) {
		if (count < 0 || is_ending())
			return failed(error, "cannot copy its dump: %s",
				      g_strerror(count < 0 ? errno : EINTR));
		fwrite(block, 1, count, out);
	}
	return output_file_commit(kept, error);
}

/* Takes the file. A signal waits until a part of a copy has been removed. */
static bool keep_dump(int fd, struct output_file *kept, GError **error)
{
	sigset_t ends, before;

	sigemptyset(&ends);
	for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
		sigaddset(&ends, ending_signals[i]);
	pthread_sigmask(SIG_BLOCK, &ends, &before);
	output_file_make_private(kept);

	bool was_kept = copy_dump(fd, kept, error);

	output_file_free(kept);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return was_kept;
}

static bool read_dump(int fd, struct heap_graph *graph, GError **error)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	struct input input = { gzdopen(dup(fd), "r"), warnings };

	if (!input.file)
		return failed(error, "cannot read its dump: %s", g_strerror(errno));

	bool was_read = hprof_read_graph(&input, graph, &(int64_t){ 0 }, error);

	gzclose(input.file);
	return was_read;
}

static bool open_kept(const struct jvm *jvm, const char *path, struct output_file **kept,
		      GError **error)
{
	if (g_str_equal(path, "-"))
		return misused(error, "--keep-dump takes the name of a file, not -");
	*kept = output_file_open(path, error);
	return *kept && check_room_to_keep(jvm, path, error);
}

static bool dump(const struct heap_target *target, const char *kept_path, struct heap_graph *graph,
		 GError **error)
{
	g_autoptr(OutputFile) kept = NULL;
	g_auto(Jvm) jvm = { 0 };
	struct dumping dumping = { &jvm, kept_path != NULL };

	if (!jvm_examine(&jvm, target, error) ||
	    (kept_path && !open_kept(&jvm, kept_path, &kept, error)) ||
	    !as_jvm_user(&jvm, take_dump, &dumping, error))
		return false;

	bool was_read = (!kept || keep_dump(dumping.fd, g_steal_pointer(&kept), error)) &&
			read_dump(dumping.fd, graph, error);

	close(dumping.fd);
	return was_read;
}

const struct runtime_heap hotspot_heap = { .dump = dump };
