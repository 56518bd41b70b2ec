#include "profile/heaps.h"

#include <inttypes.h>

#include "profile/labels.h"

static const struct {
	const char *label;
	size_t offset;
} fields[] = {
	{ "resident", offsetof(struct heap_facts, resident) },
	{ "references", offsetof(struct heap_facts, references) },
	{ "unfollowed", offsetof(struct heap_facts, unfollowed) },
	{ "resident_before", offsetof(struct heap_facts, resident_before) },
	{ "live_before", offsetof(struct heap_facts, live_before) },
	{ "live_after", offsetof(struct heap_facts, live_after) },
};

bool profile_is_heap(const struct profile *profile)
{
	return profile->value_count > HEAP_OBJECTS && (g_str_equal(profile->event, HEAP_EVENT) ||
						       g_str_equal(profile->event, GROWTH_EVENT));
}

bool is_unheld_mark(const char *name)
{
	return g_str_equal(name, HOLDER_UNKNOWN) || g_str_equal(name, UNREACHABLE_CYCLE);
}

uint32_t heap_add_thread(struct profile *profile, const struct thread *thread,
			 const struct heap_facts *facts)
{
	g_autoptr(GString) labels = g_string_new(thread->labels);
	struct thread labelled = *thread;

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		int64_t value = G_STRUCT_MEMBER(int64_t, facts, fields[i].offset);
		g_autofree char *text = value ? g_strdup_printf("%" PRId64, value) : NULL;

		labels_add(labels, fields[i].label, text);
	}
	labelled.labels = labels->str;
	return profile_add_thread(profile, &labelled);
}

struct heap_facts heap_facts_of(const struct thread *thread)
{
	struct heap_facts facts = { 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		g_autofree char *text = labels_find(thread->labels, fields[i].label);

		g_ascii_string_to_signed(text ?: "", 10, 0, PROFILE_MAX_TOTAL,
					 G_STRUCT_MEMBER_P(&facts, fields[i].offset), NULL);
	}
	return facts;
}

struct heap_facts heap_facts_in_all(const struct profile *profile)
{
	struct heap_facts all = { 0 };

	for (guint i = 0; i < profile->threads->len; i++) {
		struct heap_facts facts = heap_facts_of(profile_thread(profile, i));

		if (i && profile_thread(profile, i - 1)->pid == profile_thread(profile, i)->pid &&
		    profile_thread(profile, i - 1)->name != profile_thread(profile, i)->name)
			facts.resident = facts.resident_before = 0;
		for (size_t j = 0; j < G_N_ELEMENTS(fields); j++) {
			int64_t *sum = G_STRUCT_MEMBER_P(&all, fields[j].offset);

			*sum = add_times(*sum, G_STRUCT_MEMBER(int64_t, &facts, fields[j].offset));
		}
	}
	return all;
}
