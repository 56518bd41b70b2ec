$(BUILD)/tidy/tests/programs/ruby/%.ok: TEST_FLAGS += $(patsubst -I%,-isystem %,$(shell pkg-config --cflags ruby))

LANGUAGE_LINTERS += lint-ruby
lint-ruby:
	rubocop --cache false tests
