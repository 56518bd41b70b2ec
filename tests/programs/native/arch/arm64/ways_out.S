/* Shapes that a compiler gives only by chance. Each function takes a number of microseconds. */
#define BEGIN(name) .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

	.text
BEGIN(only_jumps)
	b linger
END(only_jumps)

BEGIN(branches_out)
	cbnz w0, linger
	ret
END(branches_out)

/* Goes back to its first instruction until the time is used up. */
BEGIN(starts_over)
	stp x0, x30, [sp, -16]!
	.cfi_adjust_cfa_offset 16
	.cfi_offset x30, -8
	mov w0, 5000
	bl linger
	ldp x0, x30, [sp], 16
	.cfi_adjust_cfa_offset -16
	.cfi_restore x30
	mov w1, 5000
	subs w0, w0, w1
	b.gt starts_over
	ret
END(starts_over)

BEGIN(switches)
	adr x1, 1f
	br x1
1:	b linger
END(switches)

BEGIN(leaves_the_file)
	b usleep
END(leaves_the_file)

BEGIN(branches_out_of_the_file)
	cbnz w0, leaves_the_file
	ret
END(branches_out_of_the_file)

BEGIN(jumps_by_table)
	adrp x1, table
	add x1, x1, :lo12:table
	ldr x16, [x1, 8]
	br x16
END(jumps_by_table)

BEGIN(holds_data)
	b 1f
	.word 0x06
1:	ret
END(holds_data)

/* No data can swallow an instruction here, but it can read as a return. */
BEGIN(hides_its_return)
	b 1f
	.word 0xd65f03c0
1:	ret
END(hides_its_return)

BEGIN(never_returns)
	udf 0
END(never_returns)

	.data
	.balign 8
table:	.quad 0, linger

	.section .note.GNU-stack, "", @progbits
