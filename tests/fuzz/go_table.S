/* A seed: one function, with the table that Go 1.20 would write for it. */
	.text
start:	push %rbp
	pop %rbp
	ret

	.section .gopclntab, "aw"
header:	.long 0xfffffff1
	.byte 0, 0, 1, 8
	.quad 1, 0, start, names - header, 0, 0, depths - header, index - header
names:	.asciz "main.main"
depths:	.byte 0, 2, 1, 16, 1, 15, 1, 0
index:	.long 0, function - index, 3, 0
function:
	.long 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0
