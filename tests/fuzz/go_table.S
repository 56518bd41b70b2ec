/* A seed: two functions, with the table that Go 1.20 would write for them, and one with none. */
	.text
start:	push %rbp
	pop %rbp
	ret
switch:	mov 56(%rdx), %rsp
	call *%rdi
	mov %fs:-8, %rax
	mov 48(%rax), %rbx
	mov 192(%rbx), %rax
	mov 56(%rax), %rsp
	ret
end:	push %rbp
	mov %rsp, %rax
	and $-32, %rsp
	mov %rax, (%rsp)
	call start
	pop %rsp
	pop %rbp
	ret

	.section .gopclntab, "aw"
header:	.long 0xfffffff1
	.byte 0, 0, 1, 8
	.quad 2, 0, start, names - header, 0, 0, depths - header, index - header
names:	.asciz "main.main"
second:	.asciz "runtime.systemstack"
depths:	.byte 0, 2, 1, 16, 1, 15, 1, 0
flat:	.byte 2, end - switch, 0
index:	.long 0, function - index, switch - start, switching - index, end - start, 0
function:
	.long 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0
switching:
	.long switch - start, second - names, 0, 0, flat - depths, 0, 0, 0, 0, 0, 2 << 8
