test-programs: $(BUILD)/tests/programs/native/libraries
test-programs: $(if $(filter x86_64,$(ARCH)),$(BUILD)/tests/programs/native/frames)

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

GO_PROGRAMS := $(addprefix $(BUILD)/tests/programs/native/,pure/switches cgo/switches)

test-programs: $(GO_PROGRAMS)
go-programs: $(GO_PROGRAMS)
test-programs guest-programs: $(addprefix $(BUILD)/tests/programs/native/,libraries tableless)
.PHONY: go-programs

$(BUILD)/tests/programs/native/tableless: tests/programs/native/tableless.c
	@mkdir -p $(@D)
	$(STEP) $(CC) $(PROGRAM_FLAGS) -fno-asynchronous-unwind-tables -fno-unwind-tables $< -o $@

# Another Go than Debian's may be named. Its own cache may not be writable under sudo.
GO ?= /usr/lib/go-1.19/bin/go

$(BUILD)/tests/programs/native/%/switches: $(wildcard tests/programs/native/switches/*)
	$(STEP) cd tests/programs/native/switches && env -u GOROOT CC='$(CC)' GOARCH=$(subst x86_64,amd64,$(ARCH)) \
		CGO_ENABLED=$(if $(filter cgo,$*),1,0) GOCACHE=$(abspath $(BUILD))/go-cache \
		$(GO) build -buildvcs=false -ldflags=-s -o $(abspath $@) .
