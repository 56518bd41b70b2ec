#include "cli/stats.h"

#include <json.h>
#include <math.h>
#include <sys/resource.h>

#include "cli/command.h"
#include "profile/requests.h"

u64 samples_dropped(const struct recording_stats *stats)
{
	return stats->lost[LOST_NO_SLOT] + stats->lost[LOST_RING_FULL] +
	       stats->lost[LOST_COUNTS_FULL] + stats->lost[LOST_TICK];
}

void print_notes(const struct recording *recording)
{
	for (char *note; (note = recording_take_note(recording)); g_free(note))
		say("%s", note);
}

void print_runtime_warnings(const struct recording *recording)
{
	g_auto(GStrv) warnings = recording_warnings(recording);

	print_notes(recording);
	for (char **warning = warnings; *warning; warning++)
		say("warning: %s", *warning);
}

/* For the commonest cause. */
static const char *remedy(const struct recording_stats *stats)
{
	const struct tally *tally = &stats->tally;
	const u64 *ends = tally->ends;
	const struct cause {
		u64 samples;
		const char *remedy;
	} causes[] = {
		{ samples_dropped(stats) - stats->lost[LOST_TICK], "stacks came faster than they could be taken, so lower -F or raise -i" },
		{ stats->lost[LOST_TICK], "a walk of stacks this deep outlasts the timer's period, which also slows the target, so lower -F" },
		{ ends[END_TRUNCATED], "those marked [truncated] were too deep and lost their root end, so read them from the leaf" },
		{ tally->unknown, "[unknown] is generated code that no perf map names: start Node with --perf-basic-prof, or another JIT with its option for /tmp/perf-PID.map" },
		{ tally->unnamed - tally->unknown, "the names of [unnamed] frames were in absent pages, as just after a fork, or were lost; a longer recording has fewer" },
		{ ends[END_NO_UNWIND_INFO] - tally->ends_in_generated_code, "the frame under [unwind failed] is in a file with neither .eh_frame nor frame pointers; C and C++ get one from -fasynchronous-unwind-tables" },
		{ tally->ends_in_generated_code, "the frame under [unwind failed] is generated code that wholestack cannot step out of; the frames that are shown are right" },
		{ ends[END_UNKNOWN_FILE] + ends[END_NO_THREAD_STATE], "they came before a new file of code had been read; a longer recording or a lower -F has fewer" },
		{ ends[END_UNREADABLE_STACK], "a page of the stack was absent, or it was too deep to copy while a new file of code was being read; a longer recording has fewer" },
		{ ends[END_UNSUPPORTED_RULE] + ends[END_NOT_CODE], "the frame under [unwind failed] switches stacks, or its unwind information is wrong; the frames that are shown are right" },
		{ ends[END_BAD_LANGUAGE_FRAME], "the runtime was changing the frame under [unwind failed], or its memory is damaged; the frames that are shown are right" },
		{ ends[END_32_BIT], "32-bit processes are not walked" },
	}, *worst = causes;

	for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
		worst = causes[i].samples > worst->samples ? &causes[i] : worst;
	return worst->remedy;
}

static void print_requests(const struct request_tally *requests)
{
	g_autofree char *unfollowed = spell_unfollowed(requests->unfollowed);

	say("%llu request%s%s%s", requests->count, requests->count == 1 ? "" : "s",
	    unfollowed ? "; not followed: " : "", unfollowed ?: "");
	if (!requests->count && requests->is_of_calls)
		say("warning: no call of --request-function was counted: -f top shows the names; a language's function is counted only by record and top, under cpu or an event for waits");
	else if (!requests->count)
		say("warning: no request was seen: only HTTP/1 and FastCGI in the clear are followed; for TLS, HTTP/2 or jobs, name the function that handles one with --request-function RE");
}

void print_stats(const struct recording_stats *stats, const struct profile *profile)
{
	const struct tally *tally = &stats->tally;
	u64 all = tally->samples + samples_dropped(stats);
	/* Rounded down, so that 100% means every one. */
	double whole = all ? floor(1000.0 * (double)tally->whole / (double)all) / 10 : 0;
	double seconds = (double)profile->duration_ns / 1e9;

	if (all)
		say("%llu samples in %.1f s: %.1f%% whole, %llu truncated, %llu unwind failed, %llu unnamed, %llu dropped",
		    tally->samples, seconds, whole, tally->truncated, tally->unwind_failed,
		    tally->unnamed, samples_dropped(stats));
	else
		say("0 samples in %.1f s: %s", seconds, stats->when_empty);
	if (stats->requests.is_kept)
		print_requests(&stats->requests);
	if (all && whole < 99)
		say("warning: %.1f%% of the stacks are incomplete: %s", 100 - whole, remedy(stats));
	if (tally->value_not_sampled > tally->value / 100)
		say("warning: %.1f%% of the time has no stack, and is under [not sampled]: its threads ended or woke before they could be walked; for less of it, choose a smaller target or raise -F",
		    100.0 * (double)tally->value_not_sampled / (double)tally->value);
	if (stats->lost[LOST_PROCESS])
		say("warning: the table of %d processes was full %llu times, and those were left out: choose a smaller target",
		    MAX_PROCESSES, stats->lost[LOST_PROCESS]);
	if (stats->catalog.refused_files)
		say("warning: a file of code was left unread %u times, past the limit of open files or of %d files: raise ulimit -n, or choose a smaller target",
		    stats->catalog.refused_files, MAX_FILES);
	if (stats->catalog.refused_tables)
		say("warning: the kernel had no room for %u unwind tables, so stacks in those files cost more and deep ones are cut: choose a smaller target",
		    stats->catalog.refused_tables);
}

static u64 microseconds(struct timeval time)
{
	return time.tv_sec * G_USEC_PER_SEC + time.tv_usec;
}

void write_stats(const struct recording_stats *stats, const struct profile *profile, FILE *out)
{
	json_object *json = json_object_new_object();
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);

	const struct {
		const char *name;
		u64 value;
	} fields[] = {
		{ "samples", stats->tally.samples },
		{ "whole", stats->tally.whole },
		{ "truncated", stats->tally.truncated },
		{ "unwind_failed", stats->tally.unwind_failed },
		{ "unnamed", stats->tally.unnamed },
		{ "dropped", samples_dropped(stats) },
		{ "dropped_no_slot", stats->lost[LOST_NO_SLOT] },
		{ "dropped_ring_full", stats->lost[LOST_RING_FULL] },
		{ "dropped_counts_full", stats->lost[LOST_COUNTS_FULL] },
		{ "dropped_missed_ticks", stats->lost[LOST_TICK] },
		{ "not_sampled_us", stats->tally.value_not_sampled },
		{ "untracked_processes", stats->lost[LOST_PROCESS] },
		{ "open_files", stats->catalog.files },
		{ "refused_files", stats->catalog.refused_files },
		{ "refused_tables", stats->catalog.refused_tables },
		{ "finished_late", stats->finished_late },
		{ "requests", stats->requests.count },
		{ "language_frames", stats->tally.language_frames },
		{ "unnamed_frames", stats->tally.unnamed_frames },
		{ "reused_frames", stats->cost.reused_frames },
		{ "duration_us", profile->duration_ns / 1000 },
		{ "profiler_cpu_us", microseconds(usage.ru_utime) + microseconds(usage.ru_stime) },
		{ "profiler_max_rss_bytes", usage.ru_maxrss * 1024 },
		{ "bpf_map_bytes", stats->cost.map_bytes },
		{ "bpf_runs", stats->cost.runs },
		{ "bpf_run_ns", stats->cost.run_ns },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		json_object_object_add(json, fields[i].name,
				       json_object_new_uint64(fields[i].value));
	fprintf(out, "%s\n",
		json_object_to_json_string_ext(json,
					       JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED));
	json_object_put(json);
}
