/* Where arguments are on arm64: those of a function, and those that a USDT note spells out. */
#include "elf/usdt.h"

struct probe_argument function_argument(unsigned n)
{
	return n && n <= ARGUMENT_REGISTERS ? register_argument(REGISTER_X0 + n - 1)
					    : (struct probe_argument){ 0 };
}

struct probe_argument function_result(void)
{
	return register_argument(REGISTER_X0);
}

/* An index of 32 bits would have to be extended, which a probe does not do. */
const char usdt_operand_syntax[] =
	"#?(?<constant>-?\\d\\w*)|(?<register>\\w+)|"
	"\\[(?<base>\\w+)(?:, ?(?:#?(?<offset>-?\\d\\w*)|(?<index>x\\d+)(?:, ?lsl #?(?<shift>[0-3]))?))?\\]";

bool usdt_parse_register(const char *name, u8 *number)
{
	guint64 parsed = REGISTER_SP;
	bool is_known = g_str_equal(name, "sp") ||
			((*name == 'x' || *name == 'w') &&
			 g_ascii_string_to_unsigned(name + 1, 10, 0, REGISTER_LR, &parsed, NULL));

	*number = is_known ? parsed : 0;
	return is_known;
}
