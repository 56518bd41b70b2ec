$(BUILD)/tests/programs/node/%.node: tests/programs/node/%.c
	@mkdir -p $(@D)
	$(STEP) $(CC) $(PROGRAM_FLAGS) -shared -fPIC $< -o $@

test-programs: $(BUILD)/tests/programs/node/addon.node

LANGUAGE_LINTERS += lint-node
lint-node:
	NODE_PATH=/usr/share/nodejs eslint --format unix --no-eslintrc \
		--config tests/programs/node/eslint.json tests/programs/node
