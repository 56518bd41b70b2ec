#include "kernel/verifier.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/thread.h"

struct verification {
	const struct bpf_program *program;
	/* Copies, since libbpf frees its own if the rest of the load fails. */
	struct bpf_insn *instructions;
	size_t count;
	struct bpf_prog_load_opts options;

	pthread_t thread;
	/* A descriptor, or an errno with a minus sign. */
	int result;
};

/* That of the load under way. libbpf's handlers belong to the process, and not to an object. */
static GPtrArray *begun;

static void *verify(void *context)
{
	struct verification *self = context;

	self->result =
		bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, bpf_program__name(self->program),
			      "Dual MIT/GPL", self->instructions, self->count, &self->options);
	return NULL;
}

/* libbpf has relocated the program, and is about to load it. It gets an empty one to load. */
static int begin(struct bpf_program *program, struct bpf_prog_load_opts *options,
		 G_GNUC_UNUSED long cookie)
{
	struct bpf_insn empty[] = { { BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0 },
				    { BPF_JMP | BPF_EXIT } };
	struct verification *self = g_new(struct verification, 1);
	size_t count = bpf_program__insn_cnt(program);

	/* Lines serve only the verifier's log. */
	options->line_info = NULL;
	options->line_info_cnt = 0;
	*self = (struct verification){
		program, g_memdup2(bpf_program__insns(program), count * sizeof(struct bpf_insn)),
		count, *options
	};
	self->options.func_info = g_memdup2(
		options->func_info, (size_t)options->func_info_cnt * options->func_info_rec_size);
	self->thread = thread_start("verifier", verify, self);
	g_ptr_array_add(begun, self);
	options->func_info = NULL;
	options->func_info_cnt = 0;
	return bpf_program__set_insns(program, empty, G_N_ELEMENTS(empty));
}

void verifier_claim_programs(void)
{
	static int handler;
	LIBBPF_OPTS(libbpf_prog_handler_opts, options, .prog_prepare_load_fn = begin);

	handler = handler
			  ?: libbpf_register_prog_handler("perf_event", BPF_PROG_TYPE_PERF_EVENT, 0,
							  &options);
}

int verifier_load(struct bpf_object_skeleton *skeleton, GPtrArray *pending)
{
	begun = pending;
	return bpf_object__load_skeleton(skeleton);
}

/* Gives the empty program's descriptor to the real one. 0, or an errno. */
static int finish(struct verification *self)
{
	pthread_join(self->thread, NULL);
	g_free(self->instructions);
	g_free((void *)self->options.func_info);
	if (self->result < 0)
		return -self->result;

	int cause = dup3(self->result, bpf_program__fd(self->program), O_CLOEXEC) < 0 ? errno : 0;

	close(self->result);
	return cause;
}

bool verifier_await(GPtrArray *pending)
{
	int cause = 0;

	while (pending->len) {
		g_autofree struct verification *last =
			g_ptr_array_steal_index(pending, pending->len - 1);

		cause = finish(last) ?: cause;
	}
	errno = cause;
	return !cause;
}
