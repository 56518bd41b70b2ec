# What the Makefile needs for arm64.
TRIPLET := aarch64-linux-gnu
ARCH_BPF_FLAGS := -D__TARGET_ARCH_arm64
ARCH_LIBS :=
