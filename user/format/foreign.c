#include "format/foreign.h"

#define BY_PPROF "convert it with 'go tool pprof -proto PROGRAM FILE >FILE.pb.gz'"
/* After any byte order mark and blank lines. */
#define TEXT(pattern) "(\\xef\\xbb\\xbf)?\\s*(" pattern ")"

static const struct {
	const char *pattern, *kind, *advice;
} kinds[] = {
	{ TEXT("[^;\\n]+ profile: total \\d+\\s|goroutine \\d+ [^;\\n]*\\[.*\\]:"),
	  "one of Go's text profiles", "fetch it again without ?debug=, or with debug 0" },
	{ TEXT("heap profile: +\\d+:|--- (contention|mutex):|--- (heap|thread|growth|contention)z "),
	  "a text profile of Go or gperftools", "fetch it again without ?debug=, or " BY_PPROF },
	/* Its first words are 0, 3 and a version, in either size and order. */
	{ "\\x00{8}\\x03\\x00{7}|\\x00{4}\\x03\\x00{3}|\\x00{15}\\x03|\\x00{7}\\x03",
	  "a legacy binary CPU profile, as gperftools writes", BY_PPROF },
	{ TEXT("heap_v2/\\d+\\s"), "a heap profile of jemalloc",
	  "convert it with 'jeprof --collapsed'" },
	{ TEXT("PeriodType: |(File: .*\\n)?(Build ID: .*\\n)?Type: \\w+\\r?\\n"),
	  "a report that pprof printed", "give the profile that it was made from" },
	{ "go 1\\.\\d+ trace\\x00", "an execution trace of Go",
	  "convert it with 'go tool trace -pprof=sched'" },
	{ "PERFILE2", "a recording of perf",
	  "convert it with 'perf script | stackcollapse-perf.pl'" },
	{ "FLR\\x00", "a Flight Recorder file", "convert it to collapsed stacks, as jfrconv does" },
	{ TEXT("# callgrind format|version: 1\\r?\\ncreator: "), "a callgrind file",
	  "give the pprof or folded form of the profile" },
	{ TEXT("\\w+ PROFILE 1\\.0"), "an HPROF file in text",
	  "give the pprof or folded form of the profile, or a binary heap dump" },
	{ TEXT("(\\[\\s*)?\\{\\s*\"[^\"\\n]*\"\\s*:"), "JSON",
	  "give the pprof or folded form of the profile" },
	{ "\\xff\\xfe|\\xfe\\xff", "UTF-16 text", "convert it with 'iconv -f UTF-16 -t UTF-8'" },
};

bool check_not_foreign(const char *start, size_t size, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		g_autoptr(GRegex) pattern =
			g_regex_new(kinds[i].pattern, G_REGEX_RAW | G_REGEX_ANCHORED,
				    G_REGEX_MATCH_NEWLINE_LF, NULL);

		if (g_regex_match_full(pattern, start, (gssize)size, 0, 0, NULL, NULL))
			return failed(error,
				      "it is %s, and only pprof's protocol buffers, folded "
				      "stacks and binary HPROF are read: %s",
				      kinds[i].kind, kinds[i].advice);
	}
	return true;
}
