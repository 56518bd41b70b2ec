JDK := /usr/lib/jvm/java-17-openjdk-$(shell dpkg --print-architecture 2>/dev/null)
JAVAC := $(JDK)/bin/javac -encoding UTF-8 -Xlint -Werror
JNI_FLAGS := -isystem $(JDK)/include -isystem $(JDK)/include/linux
JAVA_PROGRAMS := $(addprefix $(BUILD)/tests/programs/java/,Harness.class libnatives.so)

$(BUILD)/tests/programs/java/Harness.class: $(wildcard tests/programs/java/*.java)
	$(STEP) $(JAVAC) --release 8 -d $(@D) $^

$(BUILD)/tests/programs/java/lib%.so: tests/programs/java/%.c
	@mkdir -p $(@D)
	$(STEP) $(CC) $(PROGRAM_FLAGS) $(JNI_FLAGS) -shared -fPIC $< -o $@

test-programs: $(JAVA_PROGRAMS)
$(BUILD)/tidy/tests/programs/java/%.ok: TEST_FLAGS += $(JNI_FLAGS)

LANGUAGE_LINTERS += lint-java
lint-java:
	$(JAVAC) -d $(BUILD)/lint-classes $(call files_in,tests,*.java)
