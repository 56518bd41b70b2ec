/* Usage: awkward PLACE SECONDS. Spends that much CPU time where unwinding is hard. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

/* The store after a call keeps it from becoming a jump. */
#define FRAME static __attribute__((noinline))

static volatile long sink;
static double seconds;

static int has_time(void)
{
	return (double)clock() < seconds * CLOCKS_PER_SEC;
}

FRAME void burn(void)
{
	while (has_time())
		for (int i = 0; i < 100000; i++)
			sink++;
}

FRAME void handler(int number)
{
	if (number == SIGUSR1)
		raise(SIGUSR2);
	else
		burn();
	sink++;
}

/* One handler interrupts another, on a stack of their own. */
FRAME void in_signal(void)
{
	static char own_stack[1 << 16];
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };

	sigaltstack(&(stack_t){ .ss_sp = own_stack, .ss_size = sizeof(own_stack) }, NULL);
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGUSR2, &action, NULL);
	raise(SIGUSR1);
	sink++;
}

FRAME void in_vdso(void)
{
	struct timespec now;

	while (has_time())
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

FRAME void in_plt(void)
{
	while (has_time())
		for (int i = 0; i < 100000; i++)
			sink += pthread_getconcurrency();
}

FRAME __attribute__((cold)) void seldom(void)
{
	burn();
	sink++;
}

FRAME void in_cold(void)
{
	if (seconds > 0) {
		seldom();
		sink += 2;
	}
	sink++;
}

/*
 * None has unwind information. One keeps a frame pointer, and the others have a use for it. The
 * last moves SP by an amount that cannot be told from its code.
 */
void tidy_assembly(void (*callee)(void));
void wild_assembly(void (*callee)(void));
void lost_assembly(void (*callee)(void), long room);
#ifdef __aarch64__
__asm__(".pushsection .text\n"
	".type tidy_assembly, @function\n"
	"tidy_assembly: stp x29, x30, [sp, -80]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 80; ret\n"
	".size tidy_assembly, . - tidy_assembly\n"
	".type wild_assembly, @function\n"
	"wild_assembly: stp x29, x30, [sp, -16]!; mov x29, 1; sub sp, sp, 64; blr x0\n"
	"add sp, sp, 64; ldp x29, x30, [sp], 16; ret\n"
	".size wild_assembly, . - wild_assembly\n"
	".type lost_assembly, @function\n"
	"lost_assembly: stp x29, x30, [sp, -16]!; mov x29, x1; sub sp, sp, x29; blr x0\n"
	"add sp, sp, x29; ldp x29, x30, [sp], 16; ret\n"
	".size lost_assembly, . - lost_assembly\n"
	".popsection");
#else
__asm__(".pushsection .text\n"
	".type tidy_assembly, @function\n"
	"tidy_assembly: push %rbp; mov %rsp, %rbp; sub $64, %rsp; call *%rdi; leave; ret\n"
	".size tidy_assembly, . - tidy_assembly\n"
	".type wild_assembly, @function\n"
	"wild_assembly: push %rbp; mov $1, %ebp; sub $64, %rsp; call *%rdi\n"
	"add $64, %rsp; pop %rbp; ret\n"
	".size wild_assembly, . - wild_assembly\n"
	".type lost_assembly, @function\n"
	"lost_assembly: push %rbp; mov %rsi, %rbp; sub %rbp, %rsp; call *%rdi\n"
	"add %rbp, %rsp; pop %rbp; ret\n"
	".size lost_assembly, . - lost_assembly\n"
	".popsection");
#endif

FRAME void in_tidy_assembly(void)
{
	tidy_assembly(burn);
	sink++;
}

FRAME void in_wild_assembly(void)
{
	wild_assembly(burn);
	sink++;
}

FRAME void in_lost_assembly(void)
{
	lost_assembly(burn, 64);
	sink++;
}

/* musl has no makecontext. */
#ifdef __GLIBC__
FRAME void coroutine(void)
{
	burn();
	sink++;
}

FRAME void in_context(void)
{
	static char own_stack[1 << 16];
	static ucontext_t outer, inner;

	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = own_stack, .ss_size = sizeof(own_stack) };
	inner.uc_link = &outer;
	makecontext(&inner, coroutine, 0);
	swapcontext(&outer, &inner);
}

static ucontext_t resumer, resumed;

FRAME void yield_once(void)
{
	swapcontext(&resumed, &resumer);
	sink++;
}

/* Coroutines that do nothing but begin, yield and end. */
FRAME void in_switches(void)
{
	static char own_stack[1 << 16];

	getcontext(&resumed);
	resumed.uc_stack = (stack_t){ .ss_sp = own_stack, .ss_size = sizeof(own_stack) };
	resumed.uc_link = &resumer;
	while (has_time()) {
		makecontext(&resumed, yield_once, 0);
		swapcontext(&resumer, &resumed);
		swapcontext(&resumer, &resumed);
	}
}
#endif

#ifdef __x86_64__
/* As in OpenSSL, the way back is kept below SP, and here that is on another page. */
void red_zone_assembly(void);
__asm__(".pushsection .text\n"
	".type red_zone_assembly, @function\n"
	"red_zone_assembly: .cfi_startproc; mov %rsp, %rax; .cfi_def_cfa_register %rax\n"
	"and $-4096, %rsp; mov %rax, -8(%rsp)\n"
	/* The frame is at *(SP - 8) + 8. */
	".cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8\n"
	"mov $1000000, %ecx; 1: dec %ecx; jnz 1b\n"
	"mov %rax, %rsp; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc\n"
	".size red_zone_assembly, . - red_zone_assembly\n"
	".popsection");

FRAME void in_red_zone(void)
{
	while (has_time())
		red_zone_assembly();
}
#endif

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*enter)(void);
	} places[] = {
		{ "signal", in_signal },
		{ "vdso", in_vdso },
		{ "plt", in_plt },
		{ "cold", in_cold },
		{ "tidy", in_tidy_assembly },
		{ "wild", in_wild_assembly },
#ifdef __x86_64__
		{ "red", in_red_zone },
#endif
		{ "lost", in_lost_assembly },
#ifdef __GLIBC__
		{ "context", in_context },
		{ "switches", in_switches },
#endif
	};

	for (size_t i = 0; argc == 3 && i < sizeof(places) / sizeof(*places); i++) {
		if (strcmp(argv[1], places[i].name) == 0) {
			seconds = strtod(argv[2], NULL);
			places[i].enter();
			return 0;
		}
	}
	return 2;
}
