/* Where arguments are on x86-64: those of a function, and those that a USDT note spells out. */
#include "elf/usdt.h"

static struct probe_argument in_register(u8 number)
{
	return (struct probe_argument){ .place = ARGUMENT_IN_REGISTER, .base = number, .bytes = 8 };
}

struct probe_argument function_argument(unsigned n)
{
	static const u8 order[] = { REGISTER_DI, REGISTER_SI, REGISTER_DX,
				    REGISTER_CX, REGISTER_R8, REGISTER_R9 };

	return n && n <= G_N_ELEMENTS(order) ? in_register(order[n - 1])
					     : (struct probe_argument){ 0 };
}

struct probe_argument function_result(void)
{
	return in_register(REGISTER_AX);
}

/* A register at any width, but for %ah and its kin. */
static bool parse_register(const GMatchInfo *match, const char *group, u8 *number)
{
	static const char *const names[REGISTER_COUNT] = {
		"[re]?ax|al",  "[re]?dx|dl",  "[re]?cx|cl",  "[re]?bx|bl",
		"[re]?si|sil", "[re]?di|dil", "[re]?bp|bpl", "[re]?sp|spl",
		"r8[dwb]?",    "r9[dwb]?",    "r10[dwb]?",   "r11[dwb]?",
		"r12[dwb]?",   "r13[dwb]?",   "r14[dwb]?",   "r15[dwb]?",
	};
	g_autofree char *name = g_match_info_fetch_named(match, group);

	for (*number = 0; name && *number < REGISTER_COUNT; ++*number) {
		g_autofree char *whole = g_strdup_printf("^(%s)$", names[*number]);

		if (g_regex_match_simple(whole, name, G_REGEX_RAW, 0))
			return true;
	}
	*number = 0;
	return false;
}

static bool has(const GMatchInfo *match, const char *group)
{
	g_autofree char *text = g_match_info_fetch_named(match, group);

	return text && *text;
}

static s64 number(const GMatchInfo *match, const char *group, s64 otherwise)
{
	g_autofree char *text = g_match_info_fetch_named(match, group);

	return text && *text ? (s64)strtoull(text, NULL, 0) : otherwise;
}

bool usdt_parse_argument(const char *text, struct probe_argument *out)
{
	g_autoptr(GRegex) form = g_regex_new(
		"^(?:(?<size>-?[1248])f?@)?(?:\\$(?<constant>-?\\d\\w*)|%(?<register>\\w+)|"
		"(?<offset>-?\\d\\w*)?\\(%(?<base>\\w+)(?:, ?%(?<index>\\w+)(?:, ?(?<scale>[1248]))?)?\\)"
		"|.*)$",
		G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match(form, text, 0, &match);

	s64 size = number(match, "size", sizeof(u64));

	*out = (struct probe_argument){ .bytes = ABS(size), .is_signed = size < 0 };
	if (has(match, "constant")) {
		out->place = ARGUMENT_CONSTANT;
		out->value = number(match, "constant", 0);
		return true;
	}
	if (has(match, "register")) {
		out->place = ARGUMENT_IN_REGISTER;
		return parse_register(match, "register", &out->base);
	}
	out->place = ARGUMENT_IN_MEMORY;
	out->value = number(match, "offset", 0);
	out->scale = has(match, "index") ? number(match, "scale", 1) : 0;
	return parse_register(match, "base", &out->base) &&
	       (!out->scale || parse_register(match, "index", &out->index));
}
