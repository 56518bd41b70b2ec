#include "cli/summary.h"

#include <json.h>
#include <math.h>
#include <sys/resource.h>

#include "cli/command.h"

u64 samples_dropped(const struct recording_stats *stats)
{
	return stats->lost[LOST_NO_SLOT] + stats->lost[LOST_RING_FULL] +
	       stats->lost[LOST_COUNTS_FULL];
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

static const char *remedy(const struct recording_stats *stats)
{
	const struct tally *tally = &stats->tally;
	u64 worst = MAX(MAX(samples_dropped(stats), tally->truncated),
			MAX(tally->unwind_failed, tally->unnamed));

	if (worst == tally->unwind_failed)
		return "each [unwind failed] mark gives its reason; code with neither .eh_frame nor frame "
		       "pointers needs -fasynchronous-unwind-tables";
	if (worst == tally->truncated)
		return "those marked [truncated] were too deep and lost their root end, so read them from the leaf";
	return "stacks came faster than they could be taken, so lower -F or raise -i";
}

void print_summary(const struct recording_stats *stats, const struct profile *profile)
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
	if (all && whole < 99)
		say("warning: %.1f%% of the stacks are incomplete: %s", 100 - whole, remedy(stats));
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
		{ "untracked_processes", stats->lost[LOST_PROCESS] },
		{ "open_files", stats->catalog.files },
		{ "refused_files", stats->catalog.refused_files },
		{ "refused_tables", stats->catalog.refused_tables },
		{ "finished_late", stats->finished_late },
		{ "language_frames", stats->tally.language_frames },
		{ "unnamed_frames", stats->tally.unnamed_frames },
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
