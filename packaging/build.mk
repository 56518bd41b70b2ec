# Packages, and the static program.

# Usage: $(call make_deb,OUTPUT_FOLDER,[STATIC_PROGRAM ARCHITECTURE])
define make_deb
rm -rf $(BUILD)/deb
$(MAKE) -s install PREFIX=/usr DESTDIR=$(BUILD)/deb
packaging/deb.sh $(BUILD)/deb $(1) $(2)
rm -rf $(BUILD)/deb
endef

deb: ## Install missing packages, then build build/wholestack_VERSION_ARCH.deb, with shared libraries
	@scripts/need-packages.sh build deb
	@$(call make_deb,$(BUILD))

# An update of curl, or of how it is built, gets a folder of its own.
BUILT_LIBRARIES = $(CACHE)/static-$(ARCH)-$(firstword \
	$(shell dpkg-query -W libcurl4-openssl-dev | cat - packaging/static/build-library.sh | cksum))
# That curl needs fewer libraries than Debian's.
STATIC_LIBS = $(shell $(PKG_CONFIG) --static --libs $(filter-out libcurl,$(PACKAGES)) libssl) \
	-lcurl -liberty $(ARCH_LIBS) -lm

# Apart from the link, which under sudo may not write to the cache.
static-libraries:
	@for name in curl $(ARCH_LIBS:-l%=%); do \
		CC='$(CC)' packaging/static/build-library.sh $$name $(BUILT_LIBRARIES) || exit; done

# Always linked again, so that it has the libraries of today.
static-link: $(BUILD)/user/cli/main.o $(LIBRARY)
	$(STEP) CC='$(CC)' SYSROOT=$(SYSROOT) packaging/static/link.sh $(BUILD)/wholestack-static \
		$(BUILT_LIBRARIES) $(HOST_FLAGS) -O2 $^ $(STATIC_LIBS)

static: ## Install missing packages, then build the static program, build/wholestack-static
	@scripts/need-packages.sh build static
	@$(MAKE) static-libraries
	@$(SUBMAKE) static-link

DIST_ARCHS ?= $(sort $(OWN_ARCH) arm64)
DIST_FILE = $(BUILD)/dist/wholestack-$(subst arm64,aarch64,$*)
DIST_BUILD = $(BUILD)$(if $(filter-out $(OWN_ARCH),$*),/$*)

dist-%:
	@$(if $(filter-out $(OWN_ARCH),$*),scripts/need-packages.sh cross && scripts/$*-root.sh $*-build)
	@$(MAKE) ARCH=$* BUILD=$(DIST_BUILD) static
	install -D $(DIST_BUILD)/wholestack-static $(DIST_FILE)
	@$(call make_deb,$(BUILD)/dist,$(DIST_BUILD)/wholestack-static $(subst x86_64,amd64,$*))

# The authorities are for the Containerfile. The machine's own bundle may hold private ones.
dist: ## Install missing packages, then build static programs and their .debs into build/dist
	@scripts/need-packages.sh build deb dist
	rm -rf $(BUILD)/dist
	@for arch in $(DIST_ARCHS); do $(MAKE) dist-$$arch || exit; done
	cd $(BUILD)/dist && sha256sum wholestack* >SHA256SUMS
	cat /usr/share/ca-certificates/mozilla/*.crt >$(BUILD)/ca-certificates.crt
	$(if $(SUDO_UID),chown -R --reference=. $(BUILD)/dist)

.PHONY: deb static-libraries static-link static dist
