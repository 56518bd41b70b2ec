/* Shapes of frame that libraries' assembly has. Each function calls leaf. */
#define BEGIN(name) .globl name; .type name, @function; .balign 16; name:
#define END(name) .size name, . - name

	.text
BEGIN(leaf)
	.cfi_startproc
	push %r12
	.cfi_adjust_cfa_offset 8
	.cfi_offset %r12, -16
	xor %r12d, %r12d
	pop %r12
	.cfi_adjust_cfa_offset -8
	.cfi_restore %r12
	ret
	.cfi_endproc
END(leaf)

#define FRAME_IN(reg) mov %rsp, reg; .cfi_def_cfa_register reg; sub $100, %rsp; and $-64, %rsp
#define FRAME_FROM(reg) mov reg, %rsp; .cfi_def_cfa_register %rsp

BEGIN(scratch)
	.cfi_startproc
	FRAME_IN(%rax)
	call leaf
	FRAME_FROM(%rax)
	ret
	.cfi_endproc
END(scratch)

BEGIN(preserved)
	.cfi_startproc
	push %r12
	.cfi_adjust_cfa_offset 8
	.cfi_offset %r12, -16
	FRAME_IN(%r12)
	call leaf
	FRAME_FROM(%r12)
	pop %r12
	.cfi_adjust_cfa_offset -8
	.cfi_restore %r12
	ret
	.cfi_endproc
END(preserved)

BEGIN(indexed)
	.cfi_startproc
	FRAME_IN(%rax)
	mov $3, %r9
	mov %rax, 8(%rsp, %r9, 8)
	/* The frame is at *(SP + 8 + R9 * 8) + 8. */
	.cfi_escape 0x0f, 10, 0x77, 8, 0x79, 0, 0x38, 0x1e, 0x22, 0x06, 0x23, 8
	xor %eax, %eax
	call leaf
	mov 8(%rsp, %r9, 8), %rsp
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
END(indexed)

/* Its unwind information names a register that it has another use for. */
BEGIN(stale)
	.cfi_startproc
	FRAME_IN(%rax)
	push %rax
	lea leaf + 1(%rip), %rax
	push %rax
	mov %rsp, %rax
	call leaf
	mov 8(%rsp), %rsp
	.cfi_def_cfa_register %rsp
	ret
	.cfi_endproc
END(stale)

/* The rest have no unwind information. */

BEGIN(realigned)
	push %rbp
	mov %rsp, %rax
	sub $4, %rsp
	and $-32, %rsp
	mov %rax, (%rsp)
	mov %rsp, %rbp
	lea -256(%rbp), %rsp
	call leaf
	mov %rbp, %rsp
	pop %rsp
	pop %rbp
	ret
END(realigned)

BEGIN(table)
	push %rbx
	push %rbp
	xor %ebp, %ebp
	lea 2f(%rip), %rbx
	jmp *%rbx
1:	pop %rbp
	pop %rbx
	ret
2:	call leaf
	lea 3f(%rip), %rbx
	test %ebp, %ebp
	jnz 1b
	jmp *%rbx
3:	inc %ebp
	jmp 1b
END(table)

/* What it has pushed depends on a count. */
BEGIN(unbalanced)
	push %rbp
	mov $3, %ebp
1:	push $0
	dec %ebp
	jnz 1b
	call leaf
	add $24, %rsp
	pop %rbp
	ret
END(unbalanced)

	.section .note.GNU-stack, "", @progbits
