# Replays: tests/unit/replay.c plays them, and record/main.c records them.

REPLAY_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/replay/*.c))
RECORDER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/replay/record/*.c))
RECORDER := $(BUILD)/tests/replay/record/main
# The linker's flags for the functions that a file declares as WRAPPED.
wrapped_in = $(shell sed -n 's/^WRAPPED(\(.*\));/-Wl,--wrap=\1/p' $(1))
REPLAY_LIBS := $(call wrapped_in,tests/replay/code_facts.c) $(LIBRARY) $(LIBS) -llzma

$(BUILD)/tests/unit/replay: $(REPLAY_OBJECTS)
$(BUILD)/tests/unit/replay: private LIBS := $(REPLAY_LIBS)

$(RECORDER): $(RECORDER_OBJECTS) $(REPLAY_OBJECTS) $(LIBRARY)
	$(STEP) $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) $^ \
		$(call wrapped_in,tests/replay/record/file_log.c) $(REPLAY_LIBS) -o $@

test-programs: $(RECORDER)

replays: ## Record the walks that test-unit replays; BUILDS=ruby-3.4 picks some (needs root)
	@scripts/need-packages.sh build test full
	@$(SUBMAKE) test-programs
	@tests/replay/record.sh $(BUILD) $(BUILDS)

.PHONY: replays
