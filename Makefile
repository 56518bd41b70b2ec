# `make help` lists the targets. Everything is built into $(BUILD).

# The processor to build for: x86_64 or arm64. For another than this machine's, see scripts/cross.mk.
OWN_ARCH := $(subst aarch64,arm64,$(shell uname -m))
ARCH ?= $(OWN_ARCH)
include include/arch/$(ARCH)/build.mk
CACHE := $(or $(WHOLESTACK_CACHE),/var/cache/wholestack)
include $(if $(filter-out $(OWN_ARCH),$(ARCH)),scripts/cross.mk)

BUILD ?= build
PKG_CONFIG ?= pkg-config
CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
CFLAGS ?= -O2 -g
# WERROR=1 makes warnings errors; SANITIZE names sanitizers, such as address,undefined.
WARNINGS := -Wall -Wextra -Wshadow -Wno-missing-field-initializers $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)

# The files below some folders that match a pattern, less those of other processors.
files_in = $(sort $(shell find $(1) -name '$(2)' \( ! -path '*/arch/*' -o -path '*/arch/$(ARCH)/*' \)))
# A header in an arch folder is included by its bare name, which is the same for every processor.
ARCH_INCLUDES := $(addprefix -I,$(shell find include bpf user tests -path '*/arch/$(ARCH)'))

MAKEFLAGS += --no-print-directory
# A step prints what it makes; with V=1, its whole command.
STEP = $(if $(V),,@echo "  $@";)
# Under sudo, what is built still belongs to the owner of the checkout.
SUBMAKE = $(if $(and $(SUDO_UID),$(filter 0,$(shell id -u))),\
	setpriv $(shell stat -c '--reuid=%u --regid=%g' .) --clear-groups) \
	$(MAKE) -j$(shell nproc)
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/wholestack ## Build build/wholestack; installs nothing

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 14

arm64: ## Install missing packages, then cross-compile build/arm64/wholestack
	@scripts/need-packages.sh build cross
	@scripts/arm64-root.sh arm64-build
	@$(SUBMAKE) ARCH=arm64 BUILD=$(BUILD)/arm64

clean: ## Remove everything that was built
	rm -rf $(BUILD)

# The BPF object

BPF_SOURCES := $(call files_in,bpf,*.c)
BPF_OBJECTS := $(BPF_SOURCES:%.c=$(BUILD)/%.bpf.o)
BPF_FLAGS := -target bpf -mcpu=v3 -O2 -g -fno-strict-aliasing $(WARNINGS) \
	-I. -Iinclude -Ibpf $(ARCH_INCLUDES) $(ARCH_BPF_FLAGS) -idirafter $(SYSROOT)/usr/include/$(TRIPLET)
SKELETON := $(BUILD)/generated/wholestack.skel.h

$(BUILD)/%.bpf.o: %.c
	@mkdir -p $(@D)
	$(STEP) $(CLANG) $(BPF_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/wholestack.bpf.o: $(BPF_OBJECTS)
	$(STEP) $(BPFTOOL) gen object $@ $^

$(SKELETON): $(BUILD)/wholestack.bpf.o
	@mkdir -p $(@D)
	$(STEP) { echo // NOLINTBEGIN && $(BPFTOOL) gen skeleton $< name wholestack_bpf && echo // NOLINTEND; } > $@

# The program. The walkers are compiled a second time, for the host.

PACKAGES := glib-2.0 libbpf libelf libdw json-c libprotobuf-c zlib libdeflate liblz4 ncursesw libcurl
SOURCES := $(call files_in,user bpf/walk,*.c)
PROTOS := $(call files_in,user,*.proto)
PROTO_CODE := $(patsubst %.proto,$(BUILD)/generated/%.pb-c,$(notdir $(PROTOS)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(PROTO_CODE:=.o)
# These need neither BPF nor the command line.
PLAIN_OBJECTS := $(filter-out %/otlp.pb-c.o \
	$(foreach part,agent cli event inspect kernel machine record request trigger,$(BUILD)/user/$(part)/%),$(OBJECTS))
LIBRARY := $(BUILD)/libwholestack.a
PACKAGE_FLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null))
HOST_FLAGS := -std=gnu17 -D_GNU_SOURCE -fno-strict-aliasing -fsigned-char $(WARNINGS) \
	-Iinclude -Iuser -Ibpf $(ARCH_INCLUDES) -isystem $(BUILD)/generated $(PACKAGE_FLAGS)
LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES) 2>/dev/null) -liberty $(ARCH_LIBS) -lm

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(STEP) $(CC) $(HOST_FLAGS) $(CFLAGS) $(SANITIZERS) -MD -MP -c $< -o $@

$(filter $(BUILD)/user/kernel/%,$(OBJECTS)): | $(SKELETON)

vpath %.proto $(dir $(PROTOS))

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: %.proto
	@mkdir -p $(@D)
	$(STEP) protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(PROTO_CODE:=.o): %.o: %.c
	$(STEP) $(CC) $(PACKAGE_FLAGS) $(CFLAGS) $(SANITIZERS) -c $< -o $@

$(filter $(BUILD)/user/%,$(OBJECTS)): | $(PROTO_CODE:=.h)

$(BUILD)/user/format/page/html.o: $(wildcard $(addprefix user/format/page/,*.css *.html */*.js))
$(BUILD)/user/cli/main.o: LICENSE packaging/completion.bash

$(LIBRARY): $(if $(ON_HOST),$(PLAIN_OBJECTS),$(filter-out %/cli/main.o,$(OBJECTS)))
	$(STEP) rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/wholestack: $(BUILD)/user/cli/main.o $(LIBRARY)
	$(STEP) $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) $^ $(LIBS) -o $@

# Installing

PREFIX ?= /usr/local
INSTALLED := $(DESTDIR)$(PREFIX)
DOCS := $(wildcard README.md LICENSE docs/*.md docs/images/*)

$(BUILD)/wholestack.1: $(BUILD)/wholestack packaging/man.sh packaging/wholestack.1.in
	packaging/man.sh $< > $@

install: ## Install missing packages, build, and install under PREFIX (/usr/local) in DESTDIR
	@scripts/need-packages.sh build
	@$(SUBMAKE) all $(BUILD)/wholestack.1
	install -D $(BUILD)/wholestack '$(INSTALLED)/bin/wholestack'
	install -Dm644 $(BUILD)/wholestack.1 '$(INSTALLED)/share/man/man1/wholestack.1'
	install -Dm644 packaging/completion.bash '$(INSTALLED)/share/bash-completion/completions/wholestack'
	sed 's|@PREFIX@|$(PREFIX)|' packaging/wholestack.service.in | \
		install -Dm644 /dev/stdin '$(INSTALLED)/lib/systemd/system/wholestack.service'
	@for file in $(DOCS); do install -Dm644 $$file '$(INSTALLED)/share/doc/wholestack/'$$file || exit; done

uninstall: ## Remove what install put under PREFIX
	rm -f '$(INSTALLED)/bin/wholestack' '$(INSTALLED)/share/man/man1/wholestack.1' \
		'$(INSTALLED)/share/bash-completion/completions/wholestack' \
		'$(INSTALLED)/lib/systemd/system/wholestack.service'
	rm -rf '$(INSTALLED)/share/doc/wholestack'

include packaging/build.mk

# Tests. Each file in these folders is a libcheck program; tests/programs are what they profile.

programs_in = $(patsubst %.c,$(BUILD)/%,$(call files_in,tests/$(1),*.c))
UNIT_TESTS := $(call programs_in,unit)
E2E_TESTS := $(call programs_in,e2e)
VM_TESTS := $(call programs_in,vm)
FULL_TESTS := $(call programs_in,full)
THREAD_TESTS := $(call programs_in,threads)
BENCHMARKS := $(call programs_in,bench)
CHECK_PROGRAMS := $(UNIT_TESTS) $(E2E_TESTS) $(VM_TESTS) $(FULL_TESTS) $(BENCHMARKS)
SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(call files_in,tests/support,$(if $(ON_HOST),suite.c,*.c)))
TEST_FLAGS := -Itests -DBUILD_DIR='"$(BUILD)"'
PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
PROGRAM_FLAGS := -D_GNU_SOURCE -O2 -g -fomit-frame-pointer -pthread $(WARNINGS)

$(BUILD)/tests/%.o: HOST_FLAGS += $(TEST_FLAGS)

$(CHECK_PROGRAMS) $(THREAD_TESTS): %: %.o $(SUPPORT) $(LIBRARY)
	$(STEP) $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) $^ $(LIBS) $(shell $(PKG_CONFIG) --libs check) -o $@

$(PROGRAMS): $(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(STEP) $(CC) $(PROGRAM_FLAGS) -MMD -MP $< -o $@

# How a language's test programs are built and linted.
include $(wildcard tests/programs/*/build.mk)
include tests/replay/build.mk

test-programs: $(BUILD)/wholestack $(CHECK_PROGRAMS) $(PROGRAMS)

include tests/arm64.mk

test: ## Install missing packages, then run the unit and end-to-end tests (needs root)
	@scripts/need-packages.sh build test
	@$(SUBMAKE) test-programs
	@scripts/run-tests.sh $(UNIT_TESTS) $(ON_HOST_TESTS) $(E2E_TESTS)

test-unit: $(UNIT_TESTS) $(PROGRAMS) on-host-tests ## Run the unit tests alone; needs no root
	@scripts/run-tests.sh $(UNIT_TESTS) $(ON_HOST_TESTS)

test-sanitize: ## Run the unit tests under ASan and UBSan
	@$(SUBMAKE) BUILD=$(BUILD)/sanitize SANITIZE=address,undefined CFLAGS='-O1 -g' test-unit

# GLib's own allocator passes memory between threads under locks that the sanitizer cannot see,
# and the sanitizer does not start among the addresses that a recent kernel may pick.
test-threads: thread-programs ## Run record, top and agent under ThreadSanitizer (needs root)
	@G_SLICE=always-malloc setarch --addr-no-randomize scripts/run-tests.sh \
		$(THREAD_TESTS:$(BUILD)/%=$(BUILD)/threads/%)

thread-programs:
	@scripts/need-packages.sh build test
	@$(SUBMAKE) BUILD=$(BUILD)/threads SANITIZE=thread CFLAGS='-O1 -g' \
		$(patsubst $(BUILD)/%,$(BUILD)/threads/%,$(BUILD)/wholestack $(THREAD_TESTS) $(PROGRAMS))

test-vm: ## Run tests/vm on Debian's 6.1 kernel, under QEMU
	@scripts/need-packages.sh build test vm
	@$(SUBMAKE) test-programs
	@scripts/vm.sh scripts/run-tests.sh $(VM_TESTS)

test-kernels: ## Run tests/vm on the kernel of Debian 13, and on Debian's newest
	@for release in trixie sid; do VM_KERNEL=$$release $(MAKE) test-vm || exit; done

test-full: ## Test every supported runtime version; BUILDS=ci, or a name such as ruby-3.4, picks some
	@scripts/need-packages.sh build test full $(if $(BUILDS),,maven container)
	@$(SUBMAKE) test-programs
	@$(MAKE) $(if $(BUILDS),static,dist)
	@scripts/test-builds.sh $(BUILD) $(BUILDS)
	@$(if $(BUILDS),,$(MAKE) test-kernels test-arm64-kernels)
	@scripts/run-tests.sh $(filter-out %_musl $(if $(BUILDS),%/processors %/ruby_jemalloc %/java_collectors %/java_retained %/fleet %/dist %/kernels),$(FULL_TESTS))

FUZZERS := $(call programs_in,fuzz)
FUZZ_SECONDS ?= 60
FUZZ_TARGETS ?= $(notdir $(FUZZERS))

$(BUILD)/libfuzzed.a: $(PLAIN_OBJECTS)
	$(STEP) rm -f $@ && $(AR) qcs $@ $^

$(FUZZERS): %: %.o $(BUILD)/libfuzzed.a
	$(STEP) $(CC) -fsanitize=fuzzer $(SANITIZERS) $(LDFLAGS) $^ $(LIBS) -o $@

fuzz-programs: $(FUZZERS)

# clang 14 takes a variable whose cleanup is its only use for an unused one.
fuzz: ## Run each of FUZZ_TARGETS under libFuzzer for FUZZ_SECONDS (needs root)
	@scripts/need-packages.sh build test fuzz
	@$(SUBMAKE) BUILD=$(BUILD)/fuzz CC='$(CLANG)' SANITIZE=address,undefined \
		CFLAGS='-O1 -gline-tables-only -fsanitize=fuzzer-no-link -Wno-unused-variable' fuzz-programs
	@scripts/fuzz.sh $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

bench: ## Run the benchmarks (needs root)
	@scripts/need-packages.sh build test bench
	@$(SUBMAKE) test-programs
	@scripts/build-baseline.sh >/dev/null
	@CK_VERBOSITY=minimal scripts/run-tests.sh $(BENCHMARKS)

demo: ## Profile example programs in a PID namespace of their own (needs root)
	@scripts/need-packages.sh build demo
	@$(SUBMAKE) -s all $(BUILD)/tests/programs/sorter
	@unshare --pid --fork --mount-proc --kill-child scripts/demo.sh $(BUILD)

# Linters

C_FILES := vmlinux.h $(shell find bpf include packaging user tests -name '*.[ch]')
HOST_C_FILES := $(SOURCES) $(call files_in,packaging tests,*.c)

$(BUILD)/tidy/%.bpf.ok: %.c $(filter %.h,$(C_FILES)) .clang-tidy
	$(STEP) clang-tidy --quiet $< -- $(BPF_FLAGS) -fno-caret-diagnostics
	@mkdir -p $(@D) && touch $@

$(BUILD)/tidy/%.ok: %.c $(filter %.h,$(C_FILES)) .clang-tidy | $(if $(ON_HOST),,$(SKELETON)) $(PROTO_CODE:=.h)
	$(STEP) clang-tidy --quiet $< -- $(HOST_FLAGS) $(TEST_FLAGS) -fno-caret-diagnostics
	@mkdir -p $(@D) && touch $@

TIDIED := $(HOST_C_FILES:%.c=$(BUILD)/tidy/%.ok) \
	$(patsubst %.c,$(BUILD)/tidy/%.bpf.ok,$(filter-out $(SOURCES),$(BPF_SOURCES)))

tidy: $(TIDIED)
tidy-arch: $(foreach file,$(TIDIED),$(if $(findstring /arch/,$(file)),$(file)))

lint: ## Check the format and the structure, and run the linters
	@scripts/need-packages.sh build test lint
	@$(MAKE) $(LANGUAGE_LINTERS)
	scripts/check_structure.py
	@clang-format --dry-run --Werror $(C_FILES)
	shellcheck .ci/run $(shell find scripts tests packaging user -name '*.sh' -o -name '*.bash') packaging/debian/p*
	flake8 --max-line-length 100 scripts tests user
	mypy --strict --cache-dir $(BUILD)/mypy $(call files_in,scripts user,*.py)
	test -z "$$(scripts/toolchain.sh gofmt -l tests)"
	scripts/toolchain.sh go vet -C tests/full/otlp .
	NODE_PATH=/usr/share/nodejs eslint --format unix user/format/page
	tsc --project user/format/page
	@$(SUBMAKE) tidy
	@$(if $(ON_HOST_TESTS),$(SUBMAKE) $(ARM64_ON_HOST) tidy-arch)

format: ## Format all C
	@clang-format -i $(C_FILES)

.PHONY: arm64 fuzz fuzz-programs test-threads thread-programs
.PHONY: all help clean install uninstall test-programs test test-unit test-sanitize test-vm test-kernels test-full bench demo \
	tidy tidy-arch lint format $(LANGUAGE_LINTERS)

-include $(shell find $(BUILD)/bpf $(BUILD)/user $(BUILD)/tests -name '*.d' 2>/dev/null)
