$(BUILD)/tests/programs/servers/jobs: tests/programs/servers/jobs.c
	@mkdir -p $(@D)
	$(STEP) $(CC) $(PROGRAM_FLAGS) $< -o $@

test-programs: $(BUILD)/tests/programs/servers/jobs
