/* What only C can do to a Perl process: call back into it, count its values, and damage it. */
#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

/* Not static, so that the frame has this name. */
__attribute__((noinline)) void native_spin(double seconds)
{
	for (clock_t end = clock() + seconds * CLOCKS_PER_SEC; clock() < end;)
		for (volatile int i = 0; i < 100000; i++)
			;
}

__attribute__((noinline)) void native_call(pTHX_ SV *code, int flags)
{
	dSP;

	PUSHMARK(SP);
	PUTBACK;
	if (SvROK(code))
		call_sv(code, G_DISCARD | flags);
	else
		eval_sv(code, G_DISCARD);
	asm volatile("");
}

/* Puts a wrong value in one word of what a walk reads after another, and each time puts it back. */
static void scribble(pTHX_ PERL_CONTEXT *context)
{
	CV *sub = context->blk_sub.cv;
	GV *glob = CvGV(sub);
	void *const places[] = { PL_curstackinfo, cxstack, context, (char *)context + 48,
		sub, SvANY(sub), (char *)SvANY(sub) + 48, glob, SvANY(glob), GvGP(glob),
		GvNAME_HEK(glob), PL_defstash, SvANY(PL_defstash), HvAUX(PL_defstash),
		context->blk_oldcop, (char *)context->blk_oldcop + 16, PL_curcop,
		OpSIBLING(PL_curcop) };
	const size_t count = C_ARRAY_LENGTH(places);

	for (int turn = 0; turn < 3000; turn++) {
		void *volatile *word = (void **)places[rand() % count] + rand() % 6;
		void *right = *word;
		void *wrong[] = { NULL, (void *)-1, (void *)word, places[rand() % count],
			(char *)right + 1, (void *)(long)rand() };

		/* What is remembered of a statement is then of no use. */
		PL_curcop->cop_seq++;
		context->blk_oldcop->cop_seq++;
		*word = wrong[rand() % C_ARRAY_LENGTH(wrong)];
		for (volatile int i = 0; i < 100000; i++)
			;
		*word = right;
	}
}

/* Each damages a frame above the running one. The process cannot go on after that. */
static void damage(pTHX_ const char *how)
{
	PERL_CONTEXT *context = (PERL_CONTEXT *)caller_cx(0, NULL);
	OP *code = OpSIBLING(context->blk_oldcop);

	if (strEQ(how, "stack cycle")) {
		PL_curstackinfo->si_type = PERLSI_MAGIC;
		PL_curstackinfo->si_prev = PL_curstackinfo;
	} else if (strEQ(how, "context count")) {
		PL_curstackinfo->si_cxix = PL_curstackinfo->si_cxmax = 0x7ffffff0;
	} else if (strEQ(how, "wild sub")) {
		context->blk_sub.cv = (CV *)0xdead0000beef;
	} else if (strEQ(how, "wrong type")) {
		context->blk_sub.cv = (CV *)PL_defstash;
	} else if (strEQ(how, "name length")) {
		HEK_LEN(GvNAME_HEK(CvGV(context->blk_sub.cv))) = 0x7fffffff;
	} else if (strEQ(how, "op cycle")) {
		code->op_next = NULL;
		code->op_flags |= OPf_KIDS;
		cUNOPx(code)->op_first = code;
	} else if (strEQ(how, "scribble")) {
		scribble(aTHX_ context);
	} else {
		croak("no such damage: %s", how);
	}
}

/*
 * Stays where pp_entersub is for an instant: the sub has its context, but the return op there is
 * still that of an earlier call, and the current statement is still the caller's.
 */
static void stay_half_way_into(pTHX_ CV *sub)
{
	PERL_CONTEXT *context = cx_pushblock(CXt_SUB, G_VOID, PL_stack_sp, PL_savestack_ix);

	cx_pushsub(context, sub, PL_main_start, 0);
	native_spin(0.1);
	cx_popsub(context);
	cx_popblock(context);
	CX_POP(context);
}

/* Prints a line with the class of each live value, and makes no value meanwhile. */
static void list_values(pTHX_ const char *path)
{
	FILE *out = fopen(path, "w");

	for (SV *arena = PL_sv_arenaroot; arena; arena = (SV *)SvANY(arena))
		for (SV *value = arena + 1; value < arena + SvREFCNT(arena); value++)
			if (SvTYPE(value) != (svtype)SVTYPEMASK && SvREFCNT(value))
				fprintf(out, "%s\n", SvOBJECT(value) ? HvNAME(SvSTASH(value))
								     : sv_reftype(value, 0));
	fclose(out);
}

/* Spoils words of heads, bodies and buffers. The process cannot go on after that. */
static void scribble_on_heap(pTHX_ int seed, int count)
{
	static void **places[1 << 20];
	size_t found = 0;

	for (SV *arena = PL_sv_arenaroot; arena; arena = (SV *)SvANY(arena)) {
		for (SV *value = arena + 1; value < arena + SvREFCNT(arena); value++) {
			svtype type = SvTYPE(value);

			if (!SvREFCNT(value) || found + 16 > C_ARRAY_LENGTH(places))
				continue;
			places[found++] = (void **)value + found % 3;
			for (int i = 0; type >= SVt_PVMG && i < (type == SVt_PVCV ? 12 : 4); i++)
				places[found++] = (void **)SvANY(value) + i;
			for (int i = 0; type == SVt_PVHV && HvARRAY(value) && i < 2; i++)
				if (HvARRAY(value)[i])
					places[found++] = (void **)HvARRAY(value)[i] + i;
		}
	}
	srand(seed);
	while (count--) {
		void **word = places[rand() % found];
		void *wrong[] = { NULL, (void *)-1, word, places[rand() % found],
			*places[rand() % found], (char *)*word + 1, (void *)(long)rand() };

		*word = wrong[rand() % C_ARRAY_LENGTH(wrong)];
	}
}

static void wait_for_input(void)
{
	char byte;

	write(1, "ready\n", 6);
	read(0, &byte, 1);
}

MODULE = Native PACKAGE = Native

PROTOTYPES: DISABLE

void
spin(...)
    ALIAS:
	alias = 1
	DESTROY = 2
    CODE:
	native_spin(0.05);

void
call(SV *code)
    ALIAS:
	call_in_eval = G_EVAL
    CODE:
	native_call(aTHX_ code, ix);

void
half_call(CV *sub)
    CODE:
	stay_half_way_into(aTHX_ sub);

void
damage_and_spin(const char *how)
    CODE:
	damage(aTHX_ how);
	native_spin(0.1);
	_exit(0);

void
hold(SV *reference)
    CODE:
	SvREFCNT_inc(SvRV(reference));

void
attach(SV *to, SV *reference)
    CODE:
	sv_magicext(SvRV(to), SvRV(reference), PERL_MAGIC_ext, NULL, NULL, 0);

void
list_values_and_wait(const char *path)
    CODE:
	list_values(aTHX_ path);
	wait_for_input();

void
scribble_and_wait(int seed, int count)
    CODE:
	scribble_on_heap(aTHX_ seed, count);
	wait_for_input();
	_exit(0);
