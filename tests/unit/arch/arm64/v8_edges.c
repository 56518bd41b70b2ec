/*
 * Where V8's code has no frame, at each instruction. An emulator interrupts a thread only at the
 * start of a block, so the guest's samples miss most of these places.
 */
#include <unistd.h>

#include "stack/host_catalog.h"
#include "stack/host_walk.h"
#include "support/suite.h"
#include "walk/v8/v8.h"

/* Where the return address is. To the last two is added how far the caller's SP is above SP. */
enum {
	FRAME,
	LINK = 1000,
	STACK = 2000,
};

enum {
	SP = 0x10000,
	MAX_STEPS = 24,
};

/* Each is cut from code of Node.js 18 or 24. */
static const struct listing {
	enum v8_code kind;
	struct {
		u32 code;
		int way_back;
	} steps[MAX_STEPS];
} listings[] = {
	{ V8_OPTIMIZED,
	  {
		  { 0x36000070, LINK },      /* tbz w16, #0, .+12 */
		  { 0x58000e71, LINK },      /* ldr x17, .+460 */
		  { 0xd61f0220, LINK },      /* br x17 */
		  { 0xa9bf7bfd, LINK },      /* stp x29, x30, [sp, #-16]! */
		  { 0x910003fd, LINK + 16 }, /* mov x29, sp */
		  { 0xa9be03ff, FRAME },     /* stp xzr, x0, [sp, #-32]! */
		  { 0xa9016fe1, FRAME },     /* stp x1, x27, [sp, #16] */
		  { 0xd63f0040, FRAME },     /* blr x2 */
		  { 0xf85e83a3, FRAME },     /* ldur x3, [x29, #-24] */
		  { 0x910003bf, FRAME },     /* mov sp, x29 */
		  { 0xa8c17bfd, FRAME },     /* ldp x29, x30, [sp], #16 */
		  { 0xf1000c7f, LINK },      /* cmp x3, #3 */
		  { 0x5400004a, LINK },      /* b.ge .+8 */
		  { 0xd2800063, LINK },      /* mov x3, #3 */
		  { 0x8b306fff, LINK },      /* add sp, sp, x16, lsl #3 */
		  { 0xd65f03c0, LINK },      /* ret */
	  } },
	/* A stub's frame, and a jump out of it. */
	{ V8_INTERPRETER,
	  {
		  { 0xa9be43ff, LINK },      /* stp xzr, x16, [sp, #-32]! */
		  { 0xa9017bfd, LINK + 32 }, /* stp x29, x30, [sp, #16] */
		  { 0x910043fd, LINK + 32 }, /* add x29, sp, #16 */
		  { 0x9401d6d9, FRAME },     /* bl CEntry */
		  { 0x910003bf, FRAME },     /* mov sp, x29 */
		  { 0xa8c17bfd, FRAME },     /* ldp x29, x30, [sp], #16 */
		  { 0x14000002, LINK },      /* b .+8 */
		  { 0xd4200000, FRAME },     /* brk */
		  { 0xd61f0220, LINK },      /* br x17 */
	  } },
	/* A write barrier in a builtin that has no frame. */
	{ V8_BUILTIN,
	  {
		  { 0xa9bf7bff, LINK },       /* stp xzr, x30, [sp, #-16]! */
		  { 0xa9bf17e1, STACK + 16 }, /* stp x1, x5, [sp, #-16]! */
		  { 0xaa0303e1, STACK + 32 }, /* mov x1, x3 */
		  { 0x97fffb6f, STACK + 32 }, /* bl RecordWrite */
		  { 0xa8c117e1, STACK + 32 }, /* ldp x1, x5, [sp], #16 */
		  { 0xa8c17bff, STACK + 16 }, /* ldp xzr, x30, [sp], #16 */
		  { 0xd65f03c0, LINK },       /* ret */
	  } },
	/* Baseline code saves the link register there too, though it has a frame. */
	{ V8_BASELINE,
	  {
		  { 0xa9bf7ffe, FRAME }, /* stp x30, xzr, [sp, #-16]! */
		  { 0x97fffb6f, FRAME }, /* bl RecordWrite */
		  { 0xa8c17ffe, FRAME }, /* ldp x30, xzr, [sp], #16 */
		  { 0xd61f0220, FRAME }, /* br x17 */
	  } },
	/* DirectCEntry */
	{ V8_BUILTIN,
	  {
		  { 0xf90003fe, LINK },      /* str x30, [sp] */
		  { 0xd63f0140, STACK + 8 }, /* blr x10 */
		  { 0xf94003fe, STACK + 8 }, /* ldr x30, [sp] */
		  { 0xd65f03c0, LINK },      /* ret */
	  } },
};

static int way_back(struct walk *w, enum v8_code kind, const u32 *code, size_t index,
		    bool interrupted)
{
	w->stack.registers = (struct registers){
		.pc = (u64)&code[index],
		.general = { [REGISTER_LR] = (u64)code, [REGISTER_SP] = SP },
		.interrupted = interrupted,
	};
	v8_state(w)->kind = kind;
	v8_state(w)->is_embedded = kind == V8_BUILTIN || kind == V8_INTERPRETER;
	v8_state(w)->code_start = (u64)code;

	u64 slot = v8_frame_edge(w);

	return slot ? (v8_has_link(w) ? LINK : STACK) + (int)(slot + 8 - SP) : FRAME;
}

START_TEST(each_instruction_has_its_way_back)
{
	const struct listing *listing = &listings[_i];
	u32 code[MAX_STEPS];

	for (size_t i = 0; i < MAX_STEPS; i++)
		code[i] = listing->steps[i].code;

	struct catalog *catalog = host_catalog_new();
	struct process *process = process_open(getpid(), NULL);
	struct host_walk *host = host_walk_new(catalog, (struct record_sink){ 0 });
	struct walk *w = host_walk_begin(host, process);

	for (size_t i = 0; code[i]; i++) {
		int expected = listing->steps[i].way_back;
		int found = way_back(w, listing->kind, code, i, true);

		ck_assert_msg(found == expected, "%d, and not %d, at %08x", found, expected,
			      code[i]);
		/* The same holds for a caller's frame. */
		if (i && is_call(code[i - 1]))
			ck_assert_int_eq(way_back(w, listing->kind, code, i, false), expected);
	}
	host_walk_free(host);
	process_release(process);
	catalog_free(catalog);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, each_instruction_has_its_way_back, 0, G_N_ELEMENTS(listings));
}
