/* Shapes that a compiler gives only by chance. Each function takes a number of microseconds. */
#define BEGIN(name) .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

	.text
BEGIN(only_jumps)
	jmp linger
END(only_jumps)

BEGIN(branches_out)
	test %edi, %edi
	jnz linger
	ret
END(branches_out)

/* Goes back to its first instruction until the time is used up. */
BEGIN(starts_over)
	push %rdi
	.cfi_adjust_cfa_offset 8
	mov $5000, %edi
	call linger
	pop %rdi
	.cfi_adjust_cfa_offset -8
	sub $5000, %edi
	jg starts_over
	ret
END(starts_over)

BEGIN(switches)
	lea 1f(%rip), %rax
	jmp *%rax
1:	jmp linger
END(switches)

BEGIN(leaves_the_file)
	jmp usleep@PLT
END(leaves_the_file)

BEGIN(branches_out_of_the_file)
	test %edi, %edi
	jnz usleep@PLT
	ret
END(branches_out_of_the_file)

BEGIN(jumps_by_table)
	lea table(%rip), %rax
	mov $1, %ecx
	jmp *(%rax, %rcx, 8)
END(jumps_by_table)

BEGIN(holds_data)
	jmp 1f
	.byte 0x06
1:	ret
END(holds_data)

/* The data reads as the start of a move, which swallows the return. */
BEGIN(hides_its_return)
	jmp 1f
	.byte 0xb0
1:	ret
	ret
END(hides_its_return)

BEGIN(never_returns)
	ud2
END(never_returns)

	.data
table:	.quad 0, linger

	.section .note.GNU-stack, "", @progbits
