# Replays: tests/unit/replay.c plays them, and record/main.c records them.

REPLAY_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/replay/*.c))
RECORDER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/replay/record/*.c))
RECORDER := $(BUILD)/tests/replay/record/main
# The linker's flags for the functions that a file declares as WRAPPED.
wrapped_in = $(shell sed -n 's/^WRAPPED(\(.*\));/-Wl,--wrap=\1/p' $(1))
REPLAY_LIBS := $(call wrapped_in,tests/replay/code_facts.c) $(LIBRARY) $(LIBS) -llzma

$(BUILD)/tests/unit/replay: $(REPLAY_OBJECTS)
$(BUILD)/tests/unit/replay: private LIBS := $(REPLAY_LIBS)

# It walks a traced thread as the recorder does.
$(BUILD)/tests/vm/arch/arm64/java_steps: $(BUILD)/tests/replay/stop_walker.o
$(BUILD)/tests/vm/arch/arm64/java_steps: private LIBS := $(LIBRARY) $(LIBS)

$(RECORDER): $(RECORDER_OBJECTS) $(REPLAY_OBJECTS) $(LIBRARY)
	$(STEP) $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) $^ \
		$(call wrapped_in,tests/replay/record/file_log.c) $(REPLAY_LIBS) -o $@

test-programs guest-programs: $(RECORDER)

replays: ## Record the walks that test-unit replays; BUILDS=ruby-3.4 picks some (needs root)
	@scripts/need-packages.sh build test full
	@$(SUBMAKE) test-programs
	@tests/replay/record.sh $(BUILD) $(BUILDS)

# Builds for arm64 are installed here, since the guest has no network.
ARM64_BUILDS := WHOLESTACK_CACHE=$(CACHE)/arm64-builds

replays-arm64: arm64-guest ## The same in the arm64 guest; BUILDS must name them
	@env $(ARM64_BUILDS) CONDA_SUBDIR=linux-aarch64 CONDA_OVERRIDE_GLIBC=2.36 \
		tests/full/install-builds.sh $(or $(BUILDS),$(error Set BUILDS))
	@VM_ARCH=arm64 VM_KEEP=tests/data/replays scripts/vm.sh env $(ARM64_BUILDS) \
		tests/replay/record.sh $(BUILD)/arm64 $(BUILDS)

.PHONY: replays replays-arm64
