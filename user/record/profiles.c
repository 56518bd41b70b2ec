/* Turns what a recording has gathered into profiles, and frees the stacks and files that are spent.
 */
#include <malloc.h>

#include "profile/storage.h"
#include "record/state.h"
#include "stack/idle_files.h"

/* Between profiles, and no more often than this, a recording frees what it has no use for. */
#define FORGET_EVERY (4 * G_TIME_SPAN_SECOND)

enum {
	FILES_BETWEEN_TIDYINGS = 32,
	MAX_OLD_WARNINGS = 64,
};

static struct profile *next_profile(struct recording *self)
{
	const struct value_type *values = feedback_outlook(self->feedback).values;
	unsigned value_count = 1;

	while (values[value_count].name)
		value_count++;
	if (!self->profile)
		self->profile = symbolizer_new_profile(self->symbolizer, self->event->name, values,
						       value_count);
	return self->profile;
}

/* Moves the store to the next profile. It has been flushed since that time, and checked. Unless it
 * takes all, the counts of requests that are under way stay. */
static void fill_profile(struct recording *self, bool lines, gint64 now, bool takes_all)
{
	const struct event_type *type = self->event->type;
	struct profile *profile = next_profile(self);

	TELL_TRIGGERS(self, collect, profile, now);
	if (type->collect)
		type->collect(self->kernel, self->store, self->stop_time ? self->feedback : NULL);
	if (self->follower && takes_all)
		follower_settle(self->follower);
	symbolizer_fill(self->symbolizer, profile, lines, &self->tally);
	if (self->timeline)
		raw_timeline_take(self->timeline, self->store, self->symbolizer, profile);
}

static void remove_file(struct recording *self, struct code_file *file)
{
	g_autofree char *warning = catalog_warning(self->catalog, file);

	if (warning && self->old_warnings->len < MAX_OLD_WARNINGS)
		g_ptr_array_add(self->old_warnings, g_steal_pointer(&warning));
	symbolizer_forget_file(self->symbolizer, file);
	catalog_remove(self->catalog, file);
}

/*
 * Fills the profile, and frees these files. No sample may name a file that is freed: the kernel
 * loses it first, and then all that met it are finished and named.
 */
static void fill_and_remove(struct recording *self, bool lines, gint64 now, GPtrArray *files)
{
	TELL_TRIGGERS(self, pause, files);
	for (guint i = 0; i < files->len; i++)
		catalog_withdraw(self->catalog, files->pdata[i]);
	recording_flush(self);
	prepare_pause(self->prepare);
	take_waiting_batches(self);
	fill_profile(self, lines, now, true);
	for (guint i = 0; i < files->len; i++)
		remove_file(self, files->pdata[i]);
	prepare_resume(self->prepare);
	TELL_TRIGGERS(self, resume);
}

static void forget_stacks(struct recording *self)
{
	if (g_get_monotonic_time() - self->last_forgetting >= FORGET_EVERY) {
		kernel_forget_sent(self->kernel);
		store_forget(self->store);
		self->last_forgetting = g_get_monotonic_time();
	} else if (store_is_crowded(self->store)) {
		kernel_forget_sent(self->kernel);
		store_forget_stacks(self->store);
	}
}

static enum forgetting may_forget(const struct recording *self)
{
	return self->stop_time ? FORGETS_NOTHING : self->event->type->forgets;
}

/* Moves the counts to the next profile. If it forgets, it then frees what is of no more use. */
static void gather(struct recording *self, bool lines, enum forgetting forgets, bool takes_all)
{
	gint64 now = self->stop_time ?: g_get_monotonic_time();

	recording_flush(self);
	prepare_await_checks(self->prepare);

	g_autoptr(GPtrArray) idle_files =
		forgets == FORGETS_NOTHING ? NULL : catalog_idle_files(self->catalog, now);

	if (forgets == FORGETS_STACKS)
		spare_needed_files(idle_files, self->catalog, self->store);

	if (idle_files && idle_files->len)
		fill_and_remove(self, lines, now, idle_files);
	else
		fill_profile(self, lines, now, takes_all);
	if (forgets == FORGETS_NOTHING)
		return;
	self->tidied = catalog_counts(self->catalog);
	forget_stacks(self);
}

bool recording_tidy(struct recording *self, bool lines)
{
	struct catalog_counts counts = catalog_counts(self->catalog);
	bool is_due = may_forget(self) == FORGETS_STACKS_AND_FILES &&
		      (counts.files >= self->tidied.files + FILES_BETWEEN_TIDYINGS ||
		       counts.refused_files > self->tidied.refused_files ||
		       store_is_crowded(self->store));

	if (is_due)
		gather(self, lines, FORGETS_STACKS_AND_FILES, false);
	return is_due;
}

struct profile *recording_take_profile(struct recording *self, bool lines)
{
	const struct event *event = self->event;
	struct profile *profile = next_profile(self);

	if (event->type->has_frequency && !event->type->counts_events)
		profile->period_ns = 1000000000 / event->frequency;
	profile->start_ns = self->period_start_since_epoch * 1000;
	profile->duration_ns =
		((self->stop_time ?: g_get_monotonic_time()) - self->period_start) * 1000;
	begin_period(self);
	gather(self, lines,
	       self->period_start - self->last_forgetting >= FORGET_EVERY ? may_forget(self)
									  : FORGETS_NOTHING,
	       true);
	self->profile = NULL;
	return self->follower ? follower_complete(self->follower, profile) : profile;
}

struct profile *recording_take_last_profile(struct recording *self, bool lines)
{
	struct profile *profile = recording_take_profile(self, lines);

	g_clear_pointer(&self->symbolizer, symbolizer_free);
	g_clear_pointer(&self->drain, drain_free);
	store_forget_all(self->store);
	profile_seal(profile);
	malloc_trim(0);
	return profile;
}
