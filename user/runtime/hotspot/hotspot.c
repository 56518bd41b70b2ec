#include "runtime/hotspot/hotspot.h"

#include <string.h>

#include "walk/hotspot/hotspot.h"

/* The offsets are the JVM's own word. What is tried is that the code cache works as expected. */
static enum check_result check(G_GNUC_UNUSED const struct runtime_image *image, struct walk *w,
			       GError **error)
{
	struct hotspot_state *state = hotspot_state(w);
	char name[sizeof("Interpreter")];

	if (!hotspot_layout(w)->major_version || !hotspot_load(w) || !state->interpreter_start)
		return CHECK_NOT_YET;
	state->blob = hotspot_find_blob(w, state->interpreter_start + state->interpreter_bytes / 2);
	if (env_read(w, name, sizeof(name), hotspot_blob_get(w, hotspot_at(w)->blob_name)) &&
	    memcmp(name, "Interpreter", sizeof(name)) == 0)
		return CHECK_PASSED;
	if (!hotspot_load(w))
		return CHECK_NOT_YET;
	(void)failed(error, "the code cache does not hold the interpreter");
	return CHECK_FAILED;
}

/* 8 has a folder for the processor, and its JDK has a JRE inside. */
static const char *const paths_from_launcher[] = {
	"../lib/server/libjvm.so",
	"../lib/" HOTSPOT_PROCESSOR "/server/libjvm.so",
	"../jre/lib/" HOTSPOT_PROCESSOR "/server/libjvm.so",
	NULL,
};

const struct runtime hotspot_runtime = {
	.name = hotspot_name,
	.title = "JVM",
	.kind = RUNTIME_HOTSPOT,
	.signature = "AsyncGetCallTrace",
	.paths_from_launcher = paths_from_launcher,
	.calls_internal_functions = true,
	.probes = &hotspot_probes,
	.heap = &hotspot_heap,
	.tasks = &hotspot_tasks,
	.examine = hotspot_examine,
	.learn = hotspot_learn,
	.check = check,
	.name_frame = hotspot_name_frame,
	.holds = hotspot_holds,
	.name_subject = hotspot_name_monitor,
};
