#include "support/runtime/node.h"

#include <fcntl.h>
#include <unistd.h>

#include "elf/elf_file.h"
#include "support/events.h"
#include "support/runtime/ruby.h"

enum {
	FIRST_WITH_MAGLEV = 24
};

static int node_version(void)
{
	g_autofree char *command = g_strconcat(TEST_NODE, " --version", NULL);
	g_autofree char *out = NULL;

	/* "v18.20.4" */
	return g_spawn_command_line_sync(command, &out, NULL, NULL, NULL)
		       ? (int)strtol(out + 1, NULL, 10)
		       : 0;
}

int node_tiers(void)
{
	return node_version() >= FIRST_WITH_MAGLEV ? TIER_MAGLEV + 1 : TIER_MAGLEV;
}

const char *node_flags(enum node_tier tier)
{
	static const char *const flags[] = {
		[TIER_INTERPRETER] = "--no-sparkplug --no-opt",
		[TIER_BASELINE] = "--always-sparkplug --no-opt",
		[TIER_TURBOFAN] = "--no-concurrent-recompilation",
		[TIER_MAGLEV] = "--no-concurrent-recompilation --no-turbofan",
	};

	return g_strconcat(flags[tier],
			   tier != TIER_MAGLEV && node_tiers() > TIER_MAGLEV ? " --no-maglev" : "",
			   NULL);
}

const char *node_command(const char *flags, const char *program)
{
	g_setenv("ADDON", g_canonicalize_filename(BUILT_PROGRAM("node/addon.node"), NULL), true);
	return g_strdup_printf("%s --allow-natives-syntax --expose-gc %s tests/programs/node/%s",
			       TEST_NODE, flags, program);
}

struct recorded record_node(const char *options, const char *flags, const char *program)
{
	return record_until_done(options, node_command(flags, program));
}

void assert_node_places(const struct recorded *recorded)
{
	const char *here = folded_select(recorded->folded, ";here ");
	/* Node.js gives its own functions other names than V8 knows them by. */
	const char *theirs = text_without(recorded->run.out, "^.*?(?=\\(anonymous\\) \\(places)");
	const char *ours = text_without(
		folded_reject(here, MARKED),
		"^.*?(?=\\(anonymous\\) \\([^;]*places)|_\\[[ji]\\]|here .*|(?<=\\()[^;(]*/|(?<=;)(map|next) [^;]*;");

	ck_assert_int_ge(folded_sum(here, ""), 200);
	ck_assert_msg(folded_share(here, MARKED) < 0.02, "%.3000s", folded_select(here, MARKED));
	assert_lines_within(ours, theirs, "V8 gave no such trace");
	assert_lines_within(theirs, ours, "this trace was never recorded");
}

const char *without_tiers(const char *folded)
{
	return text_without(folded, "_\\[[ji]\\]");
}

struct recorded record_node_ladder(const char *rate, enum node_tier tier, double seconds)
{
	g_autofree char *flags = g_strconcat(
		node_flags(tier),
		tier == TIER_MAGLEV ? " --no-maglev-inlining" : " --no-turbo-inlining", NULL);
	g_autofree char *options = g_strconcat(rate, " --frames lang", NULL);
	g_autofree char *program = g_strdup_printf("stress.js %g", seconds);
	struct recorded stress = record_node(options, flags, program);
	const char *working = text_without(
		without_tiers(folded_select(folded_reject(stress.folded, MARKED), ";a[A-Z]*[_;]")),
		"(?<=;)map;");
	/* Each function is followed by one whose name is a letter longer. */
	const char *broken = "^(?!.*;main;a(;|$))|;(a[A-Z]*);(?=a[A-Z]*(;|$))(?!\\2[A-Z](;|$))";

	ck_assert_int_ge(folded_sum(working, ""), 1000);
	ck_assert_msg(!folded_sum(working, broken), "%.3000s", folded_select(working, broken));
	return stress;
}

void assert_node_engines(const struct recorded *engines)
{
	const char *folded = without_tiers(engines->folded);
	const char *all = run_ok(WHOLESTACK " report --frames all %s", engines->saved).out;

	assert_whole(engines, 0.98);
	assert_share(folded_select(folded, ";matches"), ";matches;(test;)?\\[regexp\\]", 0.8);
	assert_share(folded_select(folded, ";runsWasm"), ";runsWasm;\\[wasm\\]", 0.8);
	assert_share(folded_select(folded, ";fromWasm"), ";runsWasm;(\\[wasm\\];)+fromWasm", 1);
	assert_share(folded_select(folded, ";fromAddon"),
		     ";uv_run;.*;onTimer;.*;callsAddon;call_back;fromAddon", 0.98);
	assert_share(folded_select(folded, ";serialises"), ";serialises;stringify", 0.8);
	ck_assert_int_ge(folded_sum(folded, ";inWorker"), 100);
	assert_share(folded_select(all, ";fromAddon"),
		     ";Builtins_JSEntry;.*;onTimer[_;].*;call_back;napi_call_function;", 0.98);
}

void assert_node_collections(const struct recorded *gc)
{
	const char *counts = folded_select(folded_view(gc, "--value collections"), ";work[_;]");

	ck_assert_int_gt(printed_number(gc->run.out, 0), 0);
	ck_assert_int_eq(folded_sum(counts, ";\\[gc\\];\\[minor\\];"),
			 printed_number(gc->run.out, 0));
	ck_assert_int_eq(folded_sum(counts, ";\\[gc\\];\\[major\\];"),
			 printed_number(gc->run.out, 1));
	/* A request first finishes any marking that is under way. */
	assert_between(folded_sum(counts, ";collectByHand.*\\[major\\];\\[reason: requested\\]"), 5,
		       10, counts);
	ck_assert_int_eq(folded_sum(counts, "\\[gc\\].*\\[gc\\]"), 0);
}

/* "" if V8 is in the program itself. */
static const char *node_library(void)
{
	return run_ok("ldd %s | awk '/libnode/ { printf \"%%s\", $3 }'", TEST_NODE).out;
}

const char *copied_v8(void)
{
	const char *copy = scratch_path("copy");

	run_ok("install %s %s", *node_library() ? node_library() : TEST_NODE, copy);
	return copy;
}

const char *altered_v8(const char *variable, int value)
{
	const char *copy = copied_v8();
	int fd = open(copy, O_RDWR);
	g_autoptr(ElfFile) elf = elf_file_open(fd, NULL);
	u64 offset;

	ck_assert(segments_offset_of(elf_file_segments(elf),
				     elf_file_symbol(elf, variable)->address, &offset));
	ck_assert_int_eq(pwrite(fd, &value, sizeof(value), (off_t)offset), sizeof(value));
	close(fd);
	return copy;
}

const char *unknown_v8(void)
{
	return altered_v8("v8dbg_TaggedSize", 4);
}

const char *node_from_descriptor(void)
{
	return *node_library() ? g_strdup_printf("env LD_LIBRARY_PATH=$LD_LIBRARY_PATH:%s "
						 "LD_PRELOAD=/proc/self/fd/3 %s",
						 g_path_get_dirname(node_library()), TEST_NODE)
			       : "/proc/self/fd/3";
}
