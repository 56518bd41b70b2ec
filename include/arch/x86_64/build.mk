# What the Makefile needs for x86-64.
TRIPLET := x86_64-linux-gnu
ARCH_BPF_FLAGS := -D__TARGET_ARCH_x86
ARCH_LIBS := -lZydis
