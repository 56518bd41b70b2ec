/* Where arguments are on x86-64: those of a function, and those that a USDT note spells out. */
#include "elf/usdt.h"

struct probe_argument function_argument(unsigned n)
{
	static const u8 order[] = { REGISTER_DI, REGISTER_SI, REGISTER_DX,
				    REGISTER_CX, REGISTER_R8, REGISTER_R9 };

	return n && n <= G_N_ELEMENTS(order) ? register_argument(order[n - 1])
					     : (struct probe_argument){ 0 };
}

struct probe_argument function_result(void)
{
	return register_argument(REGISTER_AX);
}

const char usdt_operand_syntax[] =
	"\\$(?<constant>-?\\d\\w*)|%(?<register>\\w+)|"
	"(?<offset>-?\\d\\w*)?\\(%(?<base>\\w+)(?:, ?%(?<index>\\w+)(?:, ?(?<scale>[1248]))?)?\\)";

/* A register at any width, but for %ah and its kin. */
bool usdt_parse_register(const char *name, u8 *number)
{
	static const char *const names[REGISTER_COUNT] = {
		"[re]?ax|al",  "[re]?dx|dl",  "[re]?cx|cl",  "[re]?bx|bl",
		"[re]?si|sil", "[re]?di|dil", "[re]?bp|bpl", "[re]?sp|spl",
		"r8[dwb]?",    "r9[dwb]?",    "r10[dwb]?",   "r11[dwb]?",
		"r12[dwb]?",   "r13[dwb]?",   "r14[dwb]?",   "r15[dwb]?",
	};

	for (*number = 0; *number < REGISTER_COUNT; ++*number) {
		g_autofree char *whole = g_strdup_printf("^(%s)$", names[*number]);

		if (g_regex_match_simple(whole, name, G_REGEX_RAW, 0))
			return true;
	}
	*number = 0;
	return false;
}
