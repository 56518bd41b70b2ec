/* What only C can do to a Perl process: call back into it, and damage it. */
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
	} else {
		croak("no such damage: %s", how);
	}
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
damage_and_spin(const char *how)
    CODE:
	damage(aTHX_ how);
	native_spin(0.1);
	_exit(0);
