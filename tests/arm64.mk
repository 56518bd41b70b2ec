# Testing arm64 from x86-64: in an emulated guest, and with its code compiled for the host.

ARM64_ON_HOST := ARCH=arm64 ON_HOST=1 BUILD=$(BUILD)/arm64-on-host CFLAGS='-O1 -g1'
ON_HOST_TESTS := $(if $(filter-out arm64,$(ARCH)),$(patsubst %.c,$(BUILD)/arm64-on-host/%,\
	tests/unit/replay.c $(wildcard tests/unit/arch/arm64/*.c)))

# Their assembly is arm64's.
$(BUILD)/tidy/tests/programs/native/arch/arm64/%.ok: HOST_FLAGS := --target=aarch64-linux-gnu $(PROGRAM_FLAGS)

test-programs: on-host-tests
on-host-tests:
	@$(if $(ON_HOST_TESTS),$(MAKE) $(ARM64_ON_HOST) $(ON_HOST_TESTS))

# What tests/vm runs. The guest compiles nothing.
guest-programs: $(BUILD)/wholestack $(VM_TESTS) $(PROGRAMS) $(JAVA_PROGRAMS) \
	$(addprefix $(BUILD)/tests/programs/,native/ways_out native/new_thread node/addon.node $(addprefix native/own_backtraces-,gcc clang))

# On arm64, only a caller with a frame record can be found above another JIT's code.
$(BUILD)/tests/programs/tiny_jit: PROGRAM_FLAGS += $(if $(filter arm64,$(ARCH)),-fno-omit-frame-pointer)

$(BUILD)/tests/programs/native/new_thread: tests/programs/native/new_thread.c
	@mkdir -p $(@D)
	$(STEP) $(CC) $(PROGRAM_FLAGS) $< -o $@

$(BUILD)/tests/programs/native/own_backtraces-gcc: SIGNING_CC = $(CC)
$(BUILD)/tests/programs/native/own_backtraces-clang: SIGNING_CC = $(CLANG) --target=$(TRIPLET)
$(BUILD)/tests/programs/native/own_backtraces-%: tests/programs/native/own_backtraces.c
	@mkdir -p $(@D)
	$(STEP) $(SIGNING_CC) $(PROGRAM_FLAGS) -mbranch-protection=standard -rdynamic $< -o $@

guest-programs: $(BUILD)/tests/programs/native/entered_by_return

$(BUILD)/tests/programs/native/entered_by_return: tests/programs/native/arch/arm64/entered_by_return.c
	@mkdir -p $(@D)
	$(STEP) $(CC) $(PROGRAM_FLAGS) $< -o $@

THREAD_LOCALS := $(BUILD)/tests/programs/thread_locals
guest-programs: $(addprefix $(THREAD_LOCALS)-,musl desc.so trad.so initial.so)

$(THREAD_LOCALS)-musl: tests/programs/thread_locals.c
	@mkdir -p $(@D)
	$(STEP) $(CC) $(PROGRAM_FLAGS) $< -nodefaultlibs $(SYSROOT)/lib/ld-musl-aarch64.so.1 \
		-Wl,--dynamic-linker=/lib/ld-musl-aarch64.so.1 -o $@

$(THREAD_LOCALS)-%.so: tests/programs/thread_locals.c
	@mkdir -p $(@D)
	$(STEP) $(CC) $(PROGRAM_FLAGS) -shared -fPIC -nostdlib \
		$(if $(filter initial,$*),-ftls-model=initial-exec,-mtls-dialect=$*) $< -o $@

arm64-guest:
	@scripts/need-packages.sh build test vm cross cross-vm
	@scripts/arm64-root.sh arm64-build arm64-test arm64-guest
	@$(SUBMAKE) ARCH=arm64 BUILD=$(BUILD)/arm64 guest-programs

# The service's test needs systemd, which the guest has not.
TESTS ?= $(filter-out service,$(basename $(notdir $(wildcard tests/vm/*.c tests/vm/arch/arm64/*.c))))

# A name with a folder, such as java/events, is one of tests/e2e.
E2E_IN_GUEST := $(foreach name,$(TESTS),$(if $(findstring /,$(name)),$(BUILD)/arm64/tests/e2e/$(name)))

test-arm64: arm64-guest ## Run tests/vm on arm64 under QEMU; TESTS='perl waits' picks some
	@$(if $(filter go native,$(TESTS)),$(SUBMAKE) ARCH=arm64 BUILD=$(BUILD)/arm64 go-programs)
	@$(if $(strip $(E2E_IN_GUEST)),$(SUBMAKE) ARCH=arm64 BUILD=$(BUILD)/arm64 $(E2E_IN_GUEST))
	@VM_ARCH=arm64 scripts/vm.sh scripts/run-tests.sh \
		$(patsubst %.c,$(BUILD)/arm64/%,$(wildcard $(foreach name,$(TESTS),tests/vm/$(name).c tests/vm/arch/arm64/$(name).c))) \
		$(E2E_IN_GUEST)

# Every test with pages of 4 KiB; and with larger ones, those that pages matter to.
PAGE_TESTS := frames ruby heap rss events

test-arm64-kernels:
	@$(MAKE) test-arm64
	@VM_KERNEL=trixie VM_FLAVOUR=arm64-16k $(MAKE) test-arm64 TESTS='$(PAGE_TESTS)'
	@scripts/need-packages.sh kernel && tests/full/kernel-64k.sh
	@VM_FLAVOUR=arm64-64k $(MAKE) test-arm64 TESTS='$(PAGE_TESTS)'

.PHONY: test-arm64-kernels on-host-tests guest-programs arm64-guest test-arm64
