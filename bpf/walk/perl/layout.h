/* Where one build of Perl keeps what the walker reads. */
#pragma once

#include "code.h"

/*
 * X(field, its value in C with Perl's headers). user/runtime/perl/layout.sh prints a row of them.
 * The interpreter's fields come early in it, before those that depend on how it was configured.
 */
#define PERL_OFFSETS(X)                                                                            \
	X(interpreter_op, offsetof(PerlInterpreter, Iop))                                          \
	X(interpreter_statement, offsetof(PerlInterpreter, Icurcop))                               \
	X(interpreter_stack, offsetof(PerlInterpreter, Icurstackinfo))                             \
	X(interpreter_main_stash, offsetof(PerlInterpreter, Idefstash))                            \
	X(stack_contexts, offsetof(PERL_SI, si_cxstack))                                           \
	X(stack_previous, offsetof(PERL_SI, si_prev))                                              \
	X(stack_top, offsetof(PERL_SI, si_cxix))                                                   \
	X(stack_room, offsetof(PERL_SI, si_cxmax))                                                 \
	X(stack_top_call, offsetof(PERL_SI, si_cxsubix))                                           \
	X(stack_type, offsetof(PERL_SI, si_type))                                                  \
	X(context_size, sizeof(PERL_CONTEXT))                                                      \
	X(context_statement, offsetof(PERL_CONTEXT, blk_oldcop))                                   \
	X(context_return, offsetof(PERL_CONTEXT, blk_sub.retop))                                   \
	X(context_sub, offsetof(PERL_CONTEXT, blk_sub.cv))                                         \
	X(context_required, offsetof(PERL_CONTEXT, blk_eval.old_namesv))                           \
	X(statement_line, offsetof(COP, cop_line))                                                 \
	X(statement_file, offsetof(COP, cop_file))                                                 \
	X(statement_serial, offsetof(COP, cop_seq))                                                \
	X(sub_stash, offsetof(XPVCV, xcv_stash))                                                   \
	X(sub_start, offsetof(XPVCV, xcv_start_u))                                                 \
	X(sub_function, offsetof(XPVCV, xcv_root_u))                                               \
	X(sub_name, offsetof(XPVCV, xcv_gv_u))                                                     \
	X(sub_flags, offsetof(XPVCV, xcv_flags))                                                   \
	X(glob_name, offsetof(XPVGV, xiv_u))                                                       \
	X(glob_stash, offsetof(XPVGV, xnv_u))                                                      \
	X(slots_sub, offsetof(GP, gp_cv))                                                          \
	X(slots_hash, offsetof(GP, gp_hv))                                                         \
	X(slots_original, offsetof(GP, gp_egv))                                                    \
	X(hash_last_bucket, offsetof(XPVHV, xhv_max))                                              \
	X(hash_extra, HASH_EXTRA)                                                                  \
	X(extra_name, offsetof(struct xpvhv_aux, xhv_name_u))                                      \
	X(extra_name_count, offsetof(struct xpvhv_aux, xhv_name_count))                            \
	X(op_scope, OP_SCOPE)                                                                      \
	X(op_nextstate, OP_NEXTSTATE)                                                              \
	X(op_dbstate, OP_DBSTATE)                                                                  \
	X(op_entersub, OP_ENTERSUB)                                                                \
	X(op_entertry, OP_ENTERTRY)                                                                \
	X(op_goto, OP_GOTO)

/* X(name, value, the same in C): what every supported version agrees on. The script checks that. */
#define PERL_CONSTANTS(X)                                                                          \
	X(VALUE_BODY, 0, offsetof(SV, sv_any))                                                     \
	X(VALUE_FLAGS, 12, offsetof(SV, sv_flags))                                                 \
	X(VALUE_CONTENT, 16, offsetof(SV, sv_u))                                                   \
	X(VALUE_BYTES, 24, sizeof(SV))                                                             \
	X(VALUE_TYPE_MASK, 0xff, SVTYPEMASK)                                                       \
	X(VALUE_IS_NUMBER, 0x3000, SVp_IOK | SVp_NOK)                                              \
	X(VALUE_GLOB, 9, SVt_PVGV)                                                                 \
	X(VALUE_ARRAY, 11, SVt_PVAV)                                                               \
	X(VALUE_HASH, 12, SVt_PVHV)                                                                \
	X(VALUE_SUB, 13, SVt_PVCV)                                                                 \
	X(VALUE_FORMAT, 14, SVt_PVFM)                                                              \
	X(HASH_HAS_EXTRA, 0x2000000, SVf_OOK)                                                      \
	X(ENTRY_NEXT, 0, offsetof(HE, hent_next))                                                  \
	X(ENTRY_KEY, 8, offsetof(HE, hent_hek))                                                    \
	X(ENTRY_VALUE, 16, offsetof(HE, he_valu))                                                  \
	X(KEY_HASH, 0, offsetof(HEK, hek_hash))                                                    \
	X(KEY_LENGTH, 4, offsetof(HEK, hek_len))                                                   \
	X(KEY_TEXT, 8, offsetof(HEK, hek_key))                                                     \
	X(KEY_IS_UTF8, 1, HVhek_UTF8)                                                              \
	X(SUB_IS_XS, 0x8, CVf_ISXSUB)                                                              \
	X(SUB_OWNS_GLOB, 0x400, CVf_CVGV_RC)                                                       \
	X(SUB_HAS_NO_GLOB, 0x8000, CVf_NAMED)                                                      \
	X(SUB_IS_LEXICAL, 0x10000, CVf_LEXICAL)                                                    \
	X(CODE_NEXT, 0, offsetof(OP, op_next))                                                     \
	X(CODE_SIBLING, 8, offsetof(OP, op_sibparent))                                             \
	X(CODE_FORMER_TYPE, 24, offsetof(OP, op_targ))                                             \
	X(CODE_BITS, 32, offsetof(OP, op_flags) - 2)                                               \
	X(CODE_FIRST_CHILD, 40, offsetof(UNOP, op_first))                                          \
	X(CODE_TYPE_MASK, 0x1ff, CODE_BITS_WITH(op_type, 0x1ff))                                   \
	X(CODE_HAS_SIBLING, 0x4000, CODE_BITS_WITH(op_moresib, 1))                                 \
	X(CODE_HAS_CHILDREN, 0x40000, CODE_BITS_WITH(op_flags, OPf_KIDS))                          \
	X(CODE_REMOVED, 0, OP_NULL)                                                                \
	X(STACK_MAIN, 1, PERLSI_MAIN)                                                              \
	X(STACK_BEGIN_BLOCK, 9, PERLSI_REQUIRE)                                                    \
	X(CONTEXT_TYPE_MASK, 0xf, CXTYPEMASK)                                                      \
	X(CONTEXT_SORT_BLOCK, 0, CXt_NULL)                                                         \
	X(CONTEXT_SUB, 9, CXt_SUB)                                                                 \
	X(CONTEXT_FORMAT, 10, CXt_FORMAT)                                                          \
	X(CONTEXT_EVAL, 11, CXt_EVAL)                                                              \
	X(CONTEXT_DEFER, 13, CXt_DEFER)                                                            \
	X(CALL_REPEATS, 0x10, CXp_MULTICALL)                                                       \
	X(CALL_IN_PATTERN, 0x40, CXp_SUB_RE)                                                       \
	X(CALL_IS_FAKE, 0x80, CXp_SUB_RE_FAKE)                                                     \
	X(EVAL_IS_BLOCK, 0x40, CXp_TRYBLOCK)                                                       \
	X(EVAL_IS_TRY, 0x80, CXp_TRY)

enum {
#define X(name, value, expression) name = value,
	PERL_CONSTANTS(X)
#undef X
};

/* hash_extra is 0 up to 5.34, where a hash's xpvhv_aux follows its buckets and not its body. */
struct perl_offsets {
#define X(field, expression) u32 field;
	PERL_OFFSETS(X)
#undef X
};

/* An interpreter's variable: a field of it or, in a build for one interpreter only, a global. */
enum perl_variable {
	PERL_OP,
	PERL_STATEMENT,
	PERL_STACK,
	PERL_MAIN_STASH,
	PERL_VARIABLES,
};

enum {
	MAX_XS_CALLS = 8
};

struct perl_layout {
	struct perl_offsets at;
	/* The build has MULTIPLICITY, and then perhaps threads. */
	u32 has_interpreters;
	u32 has_threads;
	/* By enum perl_variable, in a build with no MULTIPLICITY. */
	struct global_variable globals[PERL_VARIABLES];
	struct global_variable main_interpreter; /* PL_curinterp */
	struct global_variable thread_key;       /* PL_thr_key */

	/* Link-time addresses: of Perl_runops_standard, and where calls of XS subs return to. */
	u64 loop_start;
	u64 loop_end;
	u64 xs_returns[MAX_XS_CALLS];
};

/* The parts and flags of a Perl frame's raw_symbol. */
enum perl_part {
	PERL_PACKAGE,
	PERL_NAME,
	PERL_FILE,
};

enum perl_symbol_flag {
	/* A part that is not UTF-8 is Latin-1. */
	PERL_PACKAGE_IS_UTF8 = 1 << PERL_PACKAGE,
	PERL_NAME_IS_UTF8 = 1 << PERL_NAME,
	PERL_IS_MAIN = 1 << 2,
	PERL_IS_EVAL = 1 << 3,
	PERL_IS_REQUIRE = 1 << 4,
	PERL_IS_XS = 1 << 5,
	PERL_IS_LEXICAL = 1 << 6,
	/* It has neither a glob nor a name. */
	PERL_IS_UNKNOWN = 1 << 7,
};
