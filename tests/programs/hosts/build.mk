$(BUILD)/tidy/tests/programs/hosts/%.ok $(BUILD)/tidy/tests/programs/heap/ruby/%.ok: TEST_FLAGS += \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags ruby python3)) \
	-isystem $(shell perl -MConfig -e 'print $$Config{archlibexp}')/CORE
