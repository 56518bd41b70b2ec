/* The native methods of the Java test programs. */
#include <jni.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>

enum {
	COPIED_WORDS = 160,
	/* For a signal handler that runs on the copy. */
	SPARE_WORDS = 8192,
	DAMAGED_WORDS = 6,
};

static __attribute__((noinline)) void call_back(JNIEnv *java, jclass places)
{
	(*java)->CallStaticVoidMethod(java, places,
				      (*java)->GetStaticMethodID(java, places, "target", "()V"));
	(*java)->ExceptionCheck(java);
}

JNIEXPORT void JNICALL Java_Places_throughC(JNIEnv *java, jclass places)
{
	call_back(java, places);
	(*java)->ExceptionCheck(java);
}

JNIEXPORT void JNICALL Java_Holders_stopCatchingQuit(__attribute__((unused)) JNIEnv *java,
						     __attribute__((unused)) jclass owner)
{
	signal(SIGQUIT, SIG_DFL);
}

/* To an unwinder, it is a function with no frame that was called with this SP and BP. */
void spin_on_stack(uintptr_t *sp, uintptr_t bp, jlong turns);
#ifdef __aarch64__
__asm__(".text\n"
	".type spin_on_stack, @function\n"
	"spin_on_stack: .cfi_startproc\n"
	"	mov x3, sp; mov x4, x29; mov x5, x30\n"
	"	ldr x30, [x0], 8; mov sp, x0; mov x29, x1\n"
	"1:	subs x2, x2, 1\n"
	"	b.gt 1b\n"
	"	mov sp, x3; mov x29, x4; mov x30, x5\n"
	"	ret\n"
	".cfi_endproc\n"
	".size spin_on_stack, . - spin_on_stack\n");
#else
__asm__(".text\n"
	".type spin_on_stack, @function\n"
	"spin_on_stack: .cfi_startproc\n"
	"	xchg %rdi, %rsp\n"
	"	xchg %rsi, %rbp\n"
	"1:	dec %rdx\n"
	"	jg 1b\n"
	"	mov %rsi, %rbp\n"
	"	mov %rdi, %rsp\n"
	"	ret\n"
	".cfi_endproc\n"
	".size spin_on_stack, . - spin_on_stack\n");
#endif

static uintptr_t damaged(const uintptr_t *words, uintptr_t word)
{
	switch (random() % 4) {
	case 0:
		return words[random() % COPIED_WORDS];
	case 1:
		return word + 8 * (random() % 64 - 32);
	case 2:
		return word ^ 1UL << random() % 24;
	default:
		return random() * random();
	}
}

JNIEXPORT void JNICALL Java_Scribbled_onDamagedStack(__attribute__((unused)) JNIEnv *java,
						     __attribute__((unused)) jclass owner,
						     jlong turns)
{
	/* From the saved BP and the return address upwards. */
	const uintptr_t *real = __builtin_frame_address(0);
	uintptr_t room[SPARE_WORDS + COPIED_WORDS], *copy = room + SPARE_WORDS;

	for (int i = 0; i < COPIED_WORDS; i++) {
		uintptr_t offset = real[i] - (uintptr_t)real;

		copy[i] =
			offset < COPIED_WORDS * sizeof(*real) ? (uintptr_t)copy + offset : real[i];
	}
	for (int i = 0; i < DAMAGED_WORDS; i++) {
		uintptr_t *word = &copy[random() % COPIED_WORDS];

		*word = damaged(copy, *word);
	}
	spin_on_stack(copy + 1, copy[0], turns);
}
