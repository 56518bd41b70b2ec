/* Where Perl keeps what only the heap reader reads. walk/perl/layout.h has the rest. */
#pragma once

#include "walk/perl/layout.h"

/* An interpreter's variables, as X(field, its name without PL_). All come early in it. */
#define PERL_HEAP_VARIABLES(X)                                                                     \
	X(arenas, sv_arenaroot)                                                                    \
	X(main_stash, defstash)                                                                    \
	X(key_table, strtab)                                                                       \
	X(stack, curstackinfo)                                                                     \
	X(saves, savestack)                                                                        \
	X(save_count, savestack_ix)                                                                \
	X(temporaries, tmps_stack)                                                                 \
	X(last_temporary, tmps_ix)

/* X(field, its value in C). `layout.sh CORE_FOLDER heap` prints a row of them. */
#define PERL_HEAP_OFFSETS(X)                                                                       \
	X(sub_size, sizeof(XPVCV))                                                                 \
	X(pattern_size, sizeof(regexp))                                                            \
	X(pattern_original, offsetof(regexp, mother_re))                                           \
	X(pattern_substrings, offsetof(regexp, substrs))                                           \
	X(pattern_program, offsetof(regexp, pprivate))                                             \
	X(program_data, offsetof(regexp_internal, data))                                           \
	X(extra_size, sizeof(struct xpvhv_aux))                                                    \
	X(key_is_unshared, HVhek_NOTSHARED)                                                        \
	X(pad_name_length, offsetof(PADNAME, xpadn_len))                                           \
	X(pad_name_flags, offsetof(PADNAME, xpadn_flags))                                          \
	X(slab_slots, offsetof(OPSLAB, opslab_slots))                                              \
	X(slab_origin, SLAB_ORIGIN)                                                                \
	X(op_const, OP_CONST)                                                                      \
	X(op_leave, OP_LEAVE)                                                                      \
	X(op_multideref, OP_MULTIDEREF)                                                            \
	X(op_freed, OP_FREED)                                                                      \
	X(const_is_bare, OPpCONST_BARE)

/* The same for `use feature 'class'`. They are 0 before 5.38. */
#define PERL_CLASS_OFFSETS(X)                                                                      \
	X(object_size, sizeof(XPVOBJ))                                                             \
	X(object_last_field, offsetof(XPVOBJ, xobject_maxfield))                                   \
	X(object_fields, offsetof(XPVOBJ, xobject_fields))                                         \
	X(extra_flags, offsetof(struct xpvhv_aux, xhv_aux_flags))                                  \
	X(extra_is_class, HvAUXf_IS_CLASS)                                                         \
	X(class_parent, offsetof(struct xpvhv_aux, xhv_class_superclass))                          \
	X(class_fields, offsetof(struct xpvhv_aux, xhv_class_fields))                              \
	X(pad_name_field, offsetof(PADNAME, xpadn_fieldinfo))                                      \
	X(pad_name_is_field, PADNAMEf_FIELD)                                                       \
	X(field_index, offsetof(struct padname_fieldinfo, fieldix))

/* X(name, value, the same in C): what every supported version agrees on. The script checks that. */
#define PERL_HEAP_CONSTANTS(X)                                                                     \
	X(VALUE_COUNT, 8, offsetof(SV, sv_refcnt))                                                 \
	X(VALUE_STRING, 3, SVt_PV)                                                                 \
	X(VALUE_RANGES, 4, SVt_INVLIST)                                                            \
	X(VALUE_STRING_INTEGER, 5, SVt_PVIV)                                                       \
	X(VALUE_STRING_NUMBER, 6, SVt_PVNV)                                                        \
	X(VALUE_MAGICAL, 7, SVt_PVMG)                                                              \
	X(VALUE_PATTERN, 8, SVt_REGEXP)                                                            \
	X(VALUE_LVALUE, 10, SVt_PVLV)                                                              \
	X(VALUE_HANDLE, 15, SVt_PVIO)                                                              \
	X(VALUE_OBJECT, 16, SVt_PVIO + 1)                                                          \
	X(VALUE_IS_REFERENCE, 0x800, SVf_ROK)                                                      \
	X(VALUE_IS_WEAK, 0x80000000, SVprv_WEAKREF)                                                \
	X(VALUE_IS_BLESSED, 0x100000, SVs_OBJECT)                                                  \
	X(VALUE_IS_IMMUTABLE, 0x8010000, SVf_READONLY | SVf_PROTECT)                               \
	X(VALUE_HAS_STRING, 0x4000, SVp_POK)                                                       \
	X(VALUE_SHARES_STRING, 0x10000000, SVf_IsCOW)                                              \
	X(VALUE_IS_CHOPPED, 0x2000000, SVf_OOK)                                                    \
	X(VALUE_STRING_IS_STATIC, 0x40000000, SVppv_STATIC)                                        \
	X(VALUE_SLOTS_MASK, 0xc000, SVp_POK | SVpgv_GP)                                            \
	X(VALUE_HAS_SLOTS, 0x8000, SVpgv_GP)                                                       \
	X(BODY_STASH, 0, offsetof(XPVMG, xmg_stash))                                               \
	X(BODY_MAGIC, 8, offsetof(XPVMG, xmg_u))                                                   \
	X(STRING_LENGTH, 16, offsetof(XPV, xpv_cur))                                               \
	X(STRING_ROOM, 24, offsetof(XPV, xpv_len_u))                                               \
	X(STRING_SIZE, 32, sizeof(XPV))                                                            \
	X(STRING_INTEGER_SIZE, 40, sizeof(XPVIV))                                                  \
	X(STRING_NUMBER_SIZE, 48, sizeof(XPVNV))                                                   \
	X(RANGES_SIZE, 56, sizeof(XINVLIST))                                                       \
	X(MAGICAL_SIZE, 48, sizeof(XPVMG))                                                         \
	X(LVALUE_SIZE, 80, sizeof(XPVLV))                                                          \
	X(LVALUE_TARGET, 64, offsetof(XPVLV, xlv_targ))                                            \
	X(HANDLE_SIZE, 136, sizeof(XPVIO))                                                         \
	X(MAGIC_NEXT, 0, offsetof(MAGIC, mg_moremagic))                                            \
	X(MAGIC_TYPE, 18, offsetof(MAGIC, mg_type))                                                \
	X(MAGIC_FLAGS, 19, offsetof(MAGIC, mg_flags))                                              \
	X(MAGIC_LENGTH, 24, offsetof(MAGIC, mg_len))                                               \
	X(MAGIC_OBJECT, 32, offsetof(MAGIC, mg_obj))                                               \
	X(MAGIC_POINTER, 40, offsetof(MAGIC, mg_ptr))                                              \
	X(MAGIC_SIZE, 48, sizeof(MAGIC))                                                           \
	X(MAGIC_OWNS_OBJECT, 2, MGf_REFCOUNTED)                                                    \
	X(MAGIC_POINTS_AT_VALUE, -2, HEf_SVKEY)                                                    \
	X(MAGIC_TIE, 'P', PERL_MAGIC_tied)                                                         \
	X(MAGIC_SCALAR_TIE, 'q', PERL_MAGIC_tiedscalar)                                            \
	X(MAGIC_EXTENSION, '~', PERL_MAGIC_ext)                                                    \
	X(MAGIC_WEAK_REFERRERS, '<', PERL_MAGIC_backref)                                           \
	X(MAGIC_UTF8_CACHE, 'w', PERL_MAGIC_utf8)                                                  \
	X(MAGIC_VERSION, 'V', PERL_MAGIC_vstring)                                                  \
	X(ARRAY_LAST, 16, offsetof(XPVAV, xav_fill))                                               \
	X(ARRAY_LAST_ROOM, 24, offsetof(XPVAV, xav_max))                                           \
	X(ARRAY_BUFFER, 32, offsetof(XPVAV, xav_alloc))                                            \
	X(ARRAY_SIZE, 40, sizeof(XPVAV))                                                           \
	X(ARRAY_OWNS_ELEMENTS, 0x40000000, SVpav_REAL)                                             \
	X(HASH_KEYS, 16, offsetof(XPVHV, xhv_keys))                                                \
	X(HASH_SIZE, 32, sizeof(XPVHV))                                                            \
	X(ENTRY_SIZE, 24, sizeof(HE))                                                              \
	X(EXTRA_WEAK_REFERRERS, 8, offsetof(struct xpvhv_aux, xhv_backreferences))                 \
	X(EXTRA_METHODS, 32, offsetof(struct xpvhv_aux, xhv_mro_meta))                             \
	X(METHODS_SIZE, 72, sizeof(struct mro_meta))                                               \
	X(METHODS_DESTROY, 56, offsetof(struct mro_meta, destroy))                                 \
	X(GLOB_SIZE, 48, sizeof(XPVGV))                                                            \
	X(GLOB_IMPORTED_SCALAR, 0x10, GVf_IMPORTED_SV)                                             \
	X(GLOB_IMPORTED_ARRAY, 0x20, GVf_IMPORTED_AV)                                              \
	X(GLOB_IMPORTED_HASH, 0x40, GVf_IMPORTED_HV)                                               \
	X(GLOB_IMPORTED_SUB, 0x80, GVf_IMPORTED_CV)                                                \
	X(SLOTS_SCALAR, 0, offsetof(GP, gp_sv))                                                    \
	X(SLOTS_HANDLE, 8, offsetof(GP, gp_io))                                                    \
	X(SLOTS_SUB, 16, offsetof(GP, gp_cv))                                                      \
	X(SLOTS_IS_CACHE, 24, offsetof(GP, gp_cvgen))                                              \
	X(SLOTS_COUNT, 28, offsetof(GP, gp_refcnt))                                                \
	X(SLOTS_HASH, 32, offsetof(GP, gp_hv))                                                     \
	X(SLOTS_ARRAY, 40, offsetof(GP, gp_av))                                                    \
	X(SLOTS_FORMAT, 48, offsetof(GP, gp_form))                                                 \
	X(SLOTS_LINE, 64, offsetof(GP, gp_egv) + sizeof(GV *))                                     \
	X(SLOTS_FILE, 72, offsetof(GP, gp_file_hek))                                               \
	X(SLOTS_SIZE, 80, sizeof(GP))                                                              \
	X(SUB_FILE, 64, offsetof(XPVCV, xcv_file))                                                 \
	X(SUB_PADS, 72, offsetof(XPVCV, xcv_padlist_u))                                            \
	X(SUB_OUTSIDE, 80, offsetof(XPVCV, xcv_outside))                                           \
	X(SUB_DEPTH, 96, offsetof(XPVCV, xcv_depth))                                               \
	X(SUB_OUTSIDE_IS_WEAK, 0x10, CVf_WEAKOUTSIDE)                                              \
	X(SUB_IS_CLOSURE, 0x40, CVf_CLONED)                                                        \
	X(SUB_IS_PROTOTYPE, 0x20, CVf_CLONE)                                                       \
	X(SUB_IS_ANONYMOUS, 0x80, CVf_ANON)                                                        \
	X(SUB_RUNS_ONCE, 0x100, CVf_UNIQUE)                                                        \
	X(PADS_LAST, 0, offsetof(PADLIST, xpadl_max))                                              \
	X(PADS_ARRAY, 8, offsetof(PADLIST, xpadl_arr))                                             \
	X(PADS_SIZE, 24, sizeof(PADLIST))                                                          \
	X(PAD_NAMES_LAST, 0, offsetof(PADNAMELIST, xpadnl_fill))                                   \
	X(PAD_NAMES_ARRAY, 8, offsetof(PADNAMELIST, xpadnl_alloc))                                 \
	X(PAD_NAMES_LAST_ROOM, 16, offsetof(PADNAMELIST, xpadnl_max))                              \
	X(PAD_NAME_TEXT, 0, offsetof(PADNAME, xpadn_pv))                                           \
	X(PAD_NAME_OUR_STASH, 8, offsetof(PADNAME, xpadn_ourstash))                                \
	X(PAD_NAME_PROTOTYPE, 16, offsetof(PADNAME, xpadn_type_u))                                 \
	X(PAD_NAME_IS_CAPTURED, 1, PADNAMEf_OUTER)                                                 \
	X(PAD_NAME_IS_STATE, 2, PADNAMEf_STATE)                                                    \
	X(CODE_TARGET, 24, offsetof(OP, op_targ))                                                  \
	X(CODE_PRIVATE, 35, offsetof(OP, op_private))                                              \
	X(CODE_IS_IN_SLAB, 0x400, CODE_BITS_WITH(op_slabbed, 1))                                   \
	X(CODE_SIZE, 40, sizeof(OP))                                                               \
	X(CODE_CONSTANT, 40, offsetof(SVOP, op_sv))                                                \
	X(CODE_ITEMS, 48, offsetof(UNOP_AUX, op_aux))                                              \
	X(SLOT_WORDS, 0, offsetof(OPSLOT, opslot_size))                                            \
	X(SLOT_PLACE, 2, offsetof(OPSLOT, opslot_offset))                                          \
	X(SLOT_CODE, 8, offsetof(OPSLOT, opslot_op))                                               \
	X(SLAB_NEXT, 0, offsetof(OPSLAB, opslab_next))                                             \
	X(SLAB_FIRST, 8, offsetof(OPSLAB, opslab_head))                                            \
	X(SLAB_WORDS, 34, offsetof(OPSLAB, opslab_size))                                           \
	X(SLAB_FREE_WORDS, 36, offsetof(OPSLAB, opslab_free_space))                                \
	X(SUBSTRINGS_SIZE, 128, sizeof(struct reg_substr_data))                                    \
	X(PROGRAM_DATA_COUNT, 0, offsetof(struct reg_data, count))                                 \
	X(PROGRAM_DATA_ITEMS, 16, offsetof(struct reg_data, data))                                 \
	X(STACK_VALUES, 0, offsetof(PERL_SI, si_stack))                                            \
	X(STACK_NEXT, 24, offsetof(PERL_SI, si_next))                                              \
	X(CONTEXT_ARRAY_LOOP, 4, CXt_LOOP_ARY)                                                     \
	X(CONTEXT_LIST_LOOP, 7, CXt_LOOP_LIST)                                                     \
	X(CALL_HAS_ARGUMENTS, 0x20, CXp_HASARGS)                                                   \
	X(CALL_SAVED_ARGUMENTS, 88, offsetof(PERL_CONTEXT, blk_sub.savearray))                     \
	X(EVAL_TEXT, 80, offsetof(PERL_CONTEXT, blk_eval.cur_text))                                \
	X(EVAL_SUB, 88, offsetof(PERL_CONTEXT, blk_eval.cv))                                       \
	X(LOOP_SAVED_VARIABLE, 64, offsetof(PERL_CONTEXT, blk_loop.itersave))                      \
	X(LOOP_ARRAY, 72, offsetof(PERL_CONTEXT, blk_loop.state_u.ary.ary))                        \
	X(MAIN_SUB_TO_ROOT, 8,                                                                     \
	  offsetof(PerlInterpreter, Imain_root) - offsetof(PerlInterpreter, Imain_cv))

#define X(name, value, expression) name = value,
enum {
	PERL_HEAP_CONSTANTS(X)
};
#undef X

struct perl_variables {
#define X(field, name) u64 field;
	PERL_HEAP_VARIABLES(X)
#undef X
};

/* A slab's size, and the places of its slots, count from slab_origin. */
struct perl_heap_offsets {
	u64 minor;
	struct perl_variables interpreter;
#define X(field, expression) u32 field;
	PERL_HEAP_OFFSETS(X)
	PERL_CLASS_OFFSETS(X)
#undef X
};
