# A program that waits for input and then spins, with DWARF as dwz leaves it: the name of the function
# inlined into main is in a shared file, at the path LINK. With SHARED defined, this is that file.
	.section .debug_abbrev
	.byte 1, 0x11, 1, 0x11, 0x01, 0x12, 0x01, 0, 0	# a unit, with low_pc and high_pc
	.byte 2, 0x2e, 1, 0x11, 0x01, 0x12, 0x01, 0, 0	# a function, likewise
	.byte 3, 0x1d, 0, 0x11, 0x01, 0x12, 0x01, 0x03	# an inlined call, with a name too
	.uleb128 0x1f21					# DW_FORM_GNU_strp_alt
	.byte 0, 0, 0

	.section .debug_info
	.long 2f - 1f
1:	.short 4
	.long 0
	.byte 8
#ifdef SHARED
	.byte 0
2:
	.section .debug_str
	.asciz "named_in_shared_file"
#else
	.byte 1
	.quad main, end
	.byte 2
	.quad main, end
	.byte 3
	.quad main, end
	.long 0
	.byte 0, 0
2:
	.text
	.globl main
	.type main, @function
main:	.cfi_startproc
	sub $8, %rsp
	.cfi_adjust_cfa_offset 8
	call getchar
	add $8, %rsp
	.cfi_adjust_cfa_offset -8
	mov $200000000, %eax
3:	dec %eax
	jnz 3b
	ret
	.cfi_endproc
end:	.size main, end - main
#endif

	.section .gnu_debugaltlink
	.asciz LINK
	.byte 0x12, 0x34, 0x56, 0x78

	.section .note.GNU-stack
