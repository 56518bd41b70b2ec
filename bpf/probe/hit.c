/* One hit of a probe: its thread, its site, its arguments and its cost. */
#include "probe/hit.h"

struct probe_meter probe_meter = { 0 };

DEFINE_HASH(probe_sites, u64, struct probe_site, 0);

/* Too large for the stack. */
static struct probe_thread new_thread;

enum {
	/* The meter is shared by all CPUs, so a thread adds to it only now and then. */
	METERED_HITS = 32,
	MAX_TEXT_BYTES = 256,
};

static __always_inline void meter(struct probe_thread *t, struct task_struct *task)
{
	if (t->metered_cpu_ns && ++t->hits < METERED_HITS)
		return;

	u64 cpu_ns = task->se.sum_exec_runtime + 1;

	__sync_fetch_and_add(&probe_meter.hits, t->hits);
	__sync_fetch_and_add(&probe_meter.walk_ns, t->walk_ns);
	__sync_fetch_and_add(&probe_meter.cpu_ns, cpu_ns - (t->metered_cpu_ns ?: cpu_ns));
	t->hits = t->walk_ns = 0;
	t->metered_cpu_ns = cpu_ns;
}

WALKER int probe_admit(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct tracked_process *process = find_current_target(task);
	u32 key = bpf_get_current_pid_tgid();

	if (!process)
		return false;

	struct probe_thread *t = bpf_map_lookup_elem(&probe_threads, &key);

	if (!t || t->epoch != process->epoch) {
		t = bpf_map_update_elem(&probe_threads, &key, &new_thread, BPF_ANY)
			    ? NULL
			    : bpf_map_lookup_elem(&probe_threads, &key);
		if (!t) {
			__sync_fetch_and_add(&probe_meter.lost_threads, 1);
			return false;
		}
		t->epoch = process->epoch;
	}
	meter(t, task);
	return true;
}

/* Not at exit: a tracepoint can still fire after that. */
SEC("raw_tp/sched_process_free")
int on_probed_thread_free(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = (struct task_struct *)context->args[0];
	u32 key = BPF_CORE_READ(task, pid);

	bpf_map_delete_elem(&probe_threads, &key);
	return 0;
}

WALKER u64 probe_argument_value(struct probe_thread *t, const struct probe_argument *argument)
{
	if (!t || !argument || argument->place == ARGUMENT_ABSENT)
		return 0;

	const u64 *general = t->registers.general;
	u64 value = argument->value;

	if (argument->place != ARGUMENT_CONSTANT)
		value += general[bounded(argument->base, REGISTER_COUNT)] +
			 general[bounded(argument->index, REGISTER_COUNT)] * argument->scale;
	if (argument->place == ARGUMENT_IN_MEMORY)
		bpf_probe_read_user(&value, bounded(argument->bytes - 1, sizeof(value)) + 1,
				    (const void *)value);
	return extend_argument(argument, value);
}

WALKER int probe_read_site(struct probe_thread *t, u64 cookie)
{
	if (!t || !copy_user_registers(bpf_get_current_task_btf(), &t->registers))
		return false;

	u64 key = site_key(cookie, t->registers.pc);
	const struct probe_site *site = bpf_map_lookup_elem(&probe_sites, &key);

	if (!site || site->role == PROBE_IDLE || (site->is_provisional && !admit_provisional()))
		return false;
	t->role = site->role;
	t->is_sparse = site->is_sparse;
	for (u32 i = 0; i < PROBE_ARGUMENTS; i++)
		t->arguments[i] = probe_argument_value(t, &site->arguments[i]);
	return true;
}

WALKER int probe_bind(struct walk *w, struct probe_thread *t)
{
	if (!w || !t)
		return false;
	walk_reset(w, t->epoch);
	w->address_space = (u64)bpf_get_current_task_btf()->mm;
	w->stack.registers = t->registers;
	return walk_bind_runtime(w, t->registers.pc);
}

WALKER int probe_submit(struct walk *w, struct probe_thread *t, u64 leaf)
{
	if (!w || !t)
		return false;
	t->key.stack = submit_frames(w);
	t->key.thread = w->stack.thread;
	t->key.leaf = leaf;
	t->key.context = w->context;
	return t->key.stack != 0;
}

WALKER int probe_count(struct probe_thread *t)
{
	if (!t || !t->key.stack)
		return 0;

	/* User space empties the counts when it has seen every slot released. */
	struct walk *w = walk_claim();

	if (!w)
		return 0;
	add_count(&t->key, &t->amount);
	walk_release(w);
	return 0;
}

/* The symbol's flags are the style. Its first part is the text, or the number's bytes. */
WALKER u64 argument_leaf(struct walk *w, u64 value)
{
	u32 style = settings.argument_style;
	long bytes = sizeof(value);

	if (!w || style == SHOW_NOTHING)
		return 0;

	char *text = w->symbol.text;

	symbol_begin(w);
	*(u64 *)text = value;
	if (style == SHOW_TEXT)
		bytes = bpf_probe_read_user_str(text, MAX_TEXT_BYTES, (const void *)value) - 1;
	else if (style == SHOW_FIELD_TEXT || style == SHOW_LOCATED_TEXT)
		bytes = bpf_probe_read_kernel_str(text, MAX_TEXT_BYTES, (const void *)value) - 1;
	w->symbol.flags = bytes < 0 ? SHOW_UNREADABLE : style;

	u64 kept = bounded(bytes < 0 ? 0 : bytes, MAX_TEXT_BYTES);

	/* Whole words are hashed. */
	for (u32 i = 0; i < sizeof(u64); i++)
		text[kept + i] = 0;
	w->symbol.parts[0].bytes = kept;
	w->symbol.text_bytes = (kept + 7) / 8 * 8;
	return symbol_finish(w);
}

WALKER int count_hit(struct walk *w, struct probe_thread *t, u64 weight, u64 second)
{
	if (!w || !t)
		return 0;
	count_walk(w, argument_leaf(w, t->arguments[0]), (s64)weight, (s64)second);
	probe_release(w, t);
	return 0;
}
