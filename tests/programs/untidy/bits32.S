/* A 32-bit program that needs no library, and spins until it is killed. */
	.globl _start
_start:
	jmp _start
