#include "profile/languages.h"

#include <stddef.h>

#include "runtime_list.h"

#define GO_PACKAGES                                                                                \
	"archive|bufio|bytes|cmp|compress|container|context|crypto|database|debug|embed|"          \
	"encoding|errors|expvar|flag|fmt|go|hash|html|image|index|internal|io|iter|log|maps|"      \
	"math|mime|net|os|path|reflect|regexp|runtime|slices|sort|strconv|strings|sync|syscall|"   \
	"text|time|unicode|unique|vendor|weak"

/* These see "FILE NAME PATH", where FILE is the executable or the shared object. */
static const struct conventions native_conventions = {
	.libraries =
		(const char *const[]){
			"^(\\S+\\.so|ld-\\S+|\\[vdso\\])[. ]",
			"/(?:\\.cargo/registry/src/[^/]+|pkg/mod)/(.+?)(?:-[0-9]+\\.[0-9]|@v)",
			"^\\S* (" GO_PACKAGES
			")(?:/[\\w/]+)?\\.(?!(?:cold|isra|part|constprop|lto_priv)\\b)",
			"^\\S* <?(std|core|alloc|__gnu_cxx|boost)::",
			"^\\S* (uv)_",
			NULL,
		},
	.launchers =
		"^\\S* (_start|main|__libc_start\\w*|start_thread|_*clone3?|runtime\\.(main|goexit)\\S*) ",
};

#define DECLARE_CONVENTIONS(KIND, prefix, ...) extern const struct conventions prefix##_conventions;
#define LANGUAGE_ROW(KIND, prefix, name, frame_type, hue, ...)                                     \
	{ name, frame_type, hue, &prefix##_conventions },

RUNTIMES(DECLARE_CONVENTIONS)

const struct language languages[] = { RUNTIMES(LANGUAGE_ROW){ .conventions =
								      &native_conventions } };
