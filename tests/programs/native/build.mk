test-programs: $(BUILD)/tests/programs/native/libraries $(BUILD)/tests/programs/native/frames

$(BUILD)/tests/programs/native/libraries: tests/programs/native/libraries.c
	@mkdir -p $(@D)
	$(STEP) $(CC) $(PROGRAM_FLAGS) $< -lcrypto -lgmp -ljpeg -o $@

$(BUILD)/tests/programs/native/frames: tests/programs/native/frames.c tests/programs/native/frames.S
	@mkdir -p $(@D)
	$(STEP) $(CC) $(PROGRAM_FLAGS) $^ -o $@
