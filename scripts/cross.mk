# Building for a processor other than this machine's, against Debian 12's packages for it.
# With ON_HOST=1, that processor's code is compiled for this machine instead. What it then makes can
# read that processor's files and play its replays, but cannot profile.

ifdef ON_HOST
BUILD ?= build/$(ARCH)-on-host
TRIPLET := $(shell $(CC) -print-multiarch)
else
BUILD ?= build/$(ARCH)
SYSROOT := $(CACHE)/$(ARCH)-root
CC := $(TRIPLET)-gcc --sysroot=$(SYSROOT)
CXX := $(TRIPLET)-g++ --sysroot=$(SYSROOT)
AR := $(TRIPLET)-ar
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(TRIPLET)/pkgconfig:$(SYSROOT)/usr/share/pkgconfig pkg-config

ifeq ($(wildcard $(SYSROOT)/usr/include/bpf),)
$(error Cross-compiling needs a compiler and libraries. `sudo make $(ARCH)` gets them)
endif
endif
