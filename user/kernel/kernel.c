#include "kernel/object.h"

#include <bpf/btf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/thread.h"
#include "code.h"
#include "kernel/features.h"
#include "kernel/verifier.h"
#include "machine/preflight.h"

/* Any other program belongs to an event. */
static const char *const following_programs[] = { "on_fork", "on_exec", "on_exit", "on_free",
						  NULL };
static const char *const query_programs[] = { "adopt_processes",    "locate_profiler",
					      "add_runtime",        "identify_file",
					      "find_address_space", NULL };

static bool is_always_loaded(const struct bpf_program *program)
{
	return g_strv_contains(following_programs, bpf_program__name(program)) ||
	       g_strv_contains(query_programs, bpf_program__name(program));
}

static int print_libbpf_message(enum libbpf_print_level level, const char *format,
				va_list arguments)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

struct bpf_program *kernel_program(const struct kernel *kernel, const char *name)
{
	struct bpf_program *program = bpf_object__find_program_by_name(kernel->bpf->obj, name);

	if (!program)
		g_error("no BPF program is called %s", name);
	return program;
}

void *kernel_find_variable(const struct kernel *kernel, const char *name, size_t size)
{
	const struct btf *types = bpf_object__btf(kernel->bpf->obj);
	const struct {
		const char *name;
		void *start;
	} sections[] = { { ".rodata", kernel->bpf->rodata }, { ".bss", kernel->bpf->bss } };
	int id = btf__find_by_name_kind(types, name, BTF_KIND_VAR);

	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		const struct btf_type *section = btf__type_by_id(
			types, btf__find_by_name_kind(types, sections[i].name, BTF_KIND_DATASEC));
		const struct btf_var_secinfo *variables = btf_var_secinfos(section);

		for (u32 at = 0; at < btf_vlen(section); at++)
			if ((int)variables[at].type == id && variables[at].size == size)
				return (char *)sections[i].start + variables[at].offset;
	}
	g_error("no BPF variable of %zu bytes is called %s", size, name);
}

volatile struct control *kernel_control(const struct kernel *kernel)
{
	return &kernel->bpf->bss->control;
}

bool kernel_run(const struct bpf_program *program, u64 first, u64 second, u64 third)
{
	u64 arguments[] = { first, second, third };
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = arguments,
		    .ctx_size_in = sizeof(arguments));

	return bpf_prog_test_run_opts(bpf_program__fd(program), &options) == 0;
}

u64 kernel_identify_address(const struct kernel *kernel, u64 space, u64 address)
{
	/* There is one place for the answer. */
	static pthread_mutex_t lock;
	HOLD_LOCK(&lock);

	return kernel_run(kernel->bpf->progs.identify_file, address, space, 0)
		       ? kernel_control(kernel)->identified_file
		       : NO_FILE;
}

static void detach(gpointer link)
{
	bpf_link__destroy(link);
}

struct kernel *kernel_open(const struct target *target, u32 interval, u32 argument_style,
			   GError **error)
{
	struct settings settings = { .page_bytes = getpagesize(),
				     .target = target->kind,
				     .interval = MAX(interval, 1),
				     .argument_style = argument_style };

	if (!preflight(target, &settings.cgroup_id, error))
		return NULL;
	libbpf_set_print(g_getenv("WHOLESTACK_DEBUG") ? print_libbpf_message : NULL);
	/* libbpf prints the verifier's log only for what it loads itself. */
	if (!g_getenv("WHOLESTACK_DEBUG"))
		verifier_claim_programs();

	struct wholestack_bpf *bpf = wholestack_bpf__open();

	if (!bpf) {
		(void)failed(error, "cannot open the BPF programs: %s", g_strerror(errno));
		return NULL;
	}
	bpf->rodata->settings = settings;
	size_slots(bpf);
	bpf_map__set_max_entries(bpf->maps.wanted_pids, target->pids ? target->pids->len : 1);
	/* The verifier's time goes mostly to the walkers, once for each program that calls them. */
	for (struct bpf_program *program = NULL;
	     (program = bpf_object__next_program(bpf->obj, program));)
		bpf_program__set_autoload(program, is_always_loaded(program));

	struct kernel kernel = { bpf, target, g_ptr_array_new_with_free_func(detach),
				 g_ptr_array_new(),
				 .cpu_rings = g_array_new(FALSE, FALSE, sizeof(int)) };

	return g_memdup2(&kernel, sizeof(kernel));
}

static size_t slot_turns_bytes(const struct kernel *kernel)
{
	return bpf_map__max_entries(kernel->bpf->maps.slot_turns) * sizeof(struct slot_turn);
}

void kernel_free(struct kernel *kernel)
{
	verifier_await(kernel->verifications);
	g_ptr_array_unref(kernel->verifications);
	g_ptr_array_unref(kernel->links);
	for (guint i = 0; i < kernel->cpu_rings->len; i++)
		close(g_array_index(kernel->cpu_rings, int, i));
	g_array_unref(kernel->cpu_rings);
	if (kernel->slot_turns)
		munmap((void *)kernel->slot_turns, slot_turns_bytes(kernel));
	wholestack_bpf__destroy(kernel->bpf);
	g_free(kernel);
}

void kernel_use_program(struct kernel *kernel, const char *name)
{
	bpf_program__set_autoload(kernel_program(kernel, name), true);
}

static bool keep_link(struct kernel *kernel, struct bpf_link *link)
{
	if (link)
		g_ptr_array_add(kernel->links, link);
	return link;
}

/* The features are tried only now, so that a start that succeeds spends no time on them. */
static bool refused(GError **error)
{
	int cause = errno;

	return kernel_has_features(error) &&
	       failed(error,
		      "the kernel refused the BPF programs: %s: WHOLESTACK_DEBUG=1 shows its reason",
		      g_strerror(cause));
}

bool kernel_attach(struct kernel *kernel, const char *program, GError **error)
{
	return keep_link(kernel, bpf_program__attach(kernel_program(kernel, program))) ||
	       errno == EEXIST || refused(error);
}

bool kernel_attach_to_perf_event(struct kernel *kernel, const char *program, int fd)
{
	return fd >= 0 && keep_link(kernel, bpf_program__attach_perf_event(
						    kernel_program(kernel, program), fd));
}

static bool map_slot_turns(struct kernel *kernel)
{
	void *turns = mmap(NULL, slot_turns_bytes(kernel), PROT_READ | PROT_WRITE, MAP_SHARED,
			   bpf_map__fd(kernel->bpf->maps.slot_turns), 0);

	kernel->slot_turns = turns == MAP_FAILED ? NULL : turns;
	return kernel->slot_turns;
}

bool kernel_load(struct kernel *kernel, GError **error)
{
	struct wholestack_bpf *bpf = kernel->bpf;
	const struct target *target = kernel->target;

	for (struct bpf_map *map = NULL; (map = bpf_object__next_map(bpf->obj, map));)
		bpf_map__set_autocreate(map, bpf_map__max_entries(map) > 0);
	if (verifier_load(bpf->skeleton, kernel->verifications) || !map_slot_turns(kernel) ||
	    !make_cpu_rings(kernel))
		return refused(error);
	for (const char *const *program = following_programs; *program; program++)
		if (!kernel_attach(kernel, *program, error))
			return false;
	if (!kernel_run(bpf->progs.locate_profiler, 0, 0, 0) ||
	    kernel_identify_address(kernel, 0, (uintptr_t)kernel_load) == NO_FILE)
		return failed(error,
			      "this kernel keeps a process's mappings in a way that wholestack "
			      "does not know: use a newer wholestack");
	for (guint i = 0; target->pids && i < target->pids->len; i++)
		map_put(bpf->maps.wanted_pids, &g_array_index(target->pids, u32, i),
			&(u32){ target->awaits_exec });
	return true;
}

bool kernel_finish_loading(struct kernel *kernel, GError **error)
{
	return verifier_await(kernel->verifications) || refused(error);
}

void kernel_forget_sent(struct kernel *kernel)
{
	kernel_control(kernel)->generation = hash_mix(kernel_control(kernel)->generation, 1);
}

static u64 map_bytes(const struct bpf_map *map)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fdinfo/%d", bpf_map__fd(map));
	g_autofree char *text = NULL;
	const char *line =
		g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, "memlock:") : NULL;

	return line ? strtoull(line + strlen("memlock:"), NULL, 10) : 0;
}

struct kernel_cost kernel_measure_cost(const struct kernel *kernel)
{
	const struct wholestack_bpf *bpf = kernel->bpf;
	struct kernel_cost cost = { 0 };

	for (struct bpf_program *program = NULL;
	     (program = bpf_object__next_program(bpf->obj, program));) {
		struct bpf_prog_info info = { 0 };

		if (is_always_loaded(program) || !bpf_program__autoload(program))
			continue;
		bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &(u32){ sizeof(info) });
		cost.runs += info.run_cnt;
		cost.run_ns += info.run_time_ns;
	}
	for (const struct bpf_map *map = NULL; (map = bpf_object__next_map(bpf->obj, map));)
		cost.map_bytes += map_bytes(map);
	cost.map_bytes += (u64)kernel->cpu_rings->len * kernel->cpu_ring_bytes;
	for (u32 i = 0; i < bpf_map__max_entries(bpf->maps.slot_turns); i++)
		cost.reused_frames += kernel->slot_turns[i].reused_frames;
	return cost;
}
