test-programs: $(BUILD)/tests/programs/native/libraries $(BUILD)/tests/programs/native/frames

$(BUILD)/tests/programs/native/libraries: tests/programs/native/libraries.c
	@mkdir -p $(@D)
	$(STEP) $(CC) $(PROGRAM_FLAGS) $< -lcrypto -lgmp -ljpeg -o $@

$(BUILD)/tests/programs/native/frames: tests/programs/native/frames.c tests/programs/native/arch/$(ARCH)/frames.S
	@mkdir -p $(@D)
	$(STEP) $(CC) $(PROGRAM_FLAGS) $^ -o $@

test-programs: $(BUILD)/tests/programs/native/ways_out

# By GCC, which splits cold parts off functions.
$(BUILD)/tests/programs/native/ways_out: tests/programs/native/ways_out.cc tests/programs/native/arch/$(ARCH)/ways_out.S
	@mkdir -p $(@D)
	$(STEP) $(CXX) -O2 -g -Wall -Wextra $^ -o $@
