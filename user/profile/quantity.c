#include "profile/quantity.h"

#include "profile/heaps.h"

struct unit {
	const char *name;
	double size;
};

/* In the first unit that needs at most three digits. The last has no name. */
static struct quantity spell(double amount, const struct unit *units)
{
	const struct unit *unit = units;
	struct quantity quantity = { "0" };

	while (unit[1].name && amount / unit->size >= 999.5)
		unit++;
	if (amount > 0)
		g_snprintf(quantity.text, sizeof(quantity.text), "%.*f %s",
			   unit != units && amount / unit->size < 9.95, amount / unit->size,
			   unit->name);
	return quantity;
}

struct quantity quantity_of_time(double ns)
{
	static const struct unit units[] = { { "ns", 1 },  { "us", 1e3 },   { "ms", 1e6 },
					     { "s", 1e9 }, { "min", 60e9 }, { "h", 3600e9 },
					     { 0 } };

	return spell(ns, units);
}

static bool is_size(const struct profile *profile, unsigned value_index)
{
	return g_str_equal(profile->value_types[value_index].unit, "bytes");
}

struct quantity quantity_of(const struct profile *profile, unsigned value_index, double value)
{
	static const struct unit sizes[] = { { "B", 1 },    { "kB", 1e3 },  { "MB", 1e6 },
					     { "GB", 1e9 }, { "TB", 1e12 }, { "PB", 1e15 },
					     { 0 } };
	double value_ns = (double)profile_value_ns(profile, value_index);
	struct quantity count;

	if (value_ns > 0)
		return quantity_of_time(value * value_ns);
	if (is_size(profile, value_index))
		return spell(value, sizes);
	g_snprintf(count.text, sizeof(count.text), "%.0f", value);
	return count;
}

bool value_has_unit(const struct profile *profile, unsigned value_index)
{
	return profile_value_ns(profile, value_index) || is_size(profile, value_index);
}

bool value_is_level(const struct profile *profile, unsigned value_index)
{
	return g_str_equal(profile->event, HEAP_EVENT) ||
	       g_str_has_prefix(profile->value_types[value_index].name, "live_");
}
