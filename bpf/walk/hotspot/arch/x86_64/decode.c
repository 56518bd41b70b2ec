/* The length of any instruction of 64-bit mode, and the operands of the plain ones. */
#include "walk/hotspot/hotspot.h"

enum form {
	INVALID = 'x',
	PREFIX = 'p',
	ESCAPE = 'e',
	BARE = '.',
	/* An immediate: of a byte, of two, of four or two, of eight or those, and an address. */
	BYTE = 'b',
	SHORT = 's',
	LONG = 'l',
	FULL = 'f',
	ADDRESS = 'a',
	MODRM = 'm',
	MODRM_BYTE = 'B',
	MODRM_LONG = 'L',
	/* Of the operations that ModRM picks, only test has an immediate. */
	UNARY = 'u',
};

/* The enum form of each opcode, and then of each that follows 0F. */
static const char forms[OTHER_OPCODE / 16][16 + 1] = {
	"mmmmblxxmmmmblxe", /* 00 */
	"mmmmblxxmmmmblxx", /* 10 */
	"mmmmblpxmmmmblpx", /* 20 */
	"mmmmblpxmmmmblpx", /* 30 */
	"pppppppppppppppp", /* 40 */
	"................", /* 50 */
	"xxempppplLbB....", /* 60 */
	"bbbbbbbbbbbbbbbb", /* 70 */
	"BLxBmmmmmmmmmmmm", /* 80 */
	"..........x.....", /* 90 */
	"aaaa....bl......", /* A0 */
	"bbbbbbbbffffffff", /* B0 */
	"BBs.eeBLx.s..bx.", /* C0 */
	"mmmmxxx.mmmmmmmm", /* D0 */
	"bbbbbbbbllxb....", /* E0 */
	"p.pp..uu......mm", /* F0 */
	"mmmmx.....x.xm.x", /* 0F 00 */
	"mmmmmmmmmmmmmmmm", /* 0F 10 */
	"mmmmxxxxmmmmmmmm", /* 0F 20 */
	"......x.exexxxxx", /* 0F 30 */
	"mmmmmmmmmmmmmmmm", /* 0F 40 */
	"mmmmmmmmmmmmmmmm", /* 0F 50 */
	"mmmmmmmmmmmmmmmm", /* 0F 60 */
	"BBBBmmm.mmmmmmmm", /* 0F 70 */
	"llllllllllllllll", /* 0F 80 */
	"mmmmmmmmmmmmmmmm", /* 0F 90 */
	"...mBmxx...mBmmm", /* 0F A0 */
	"mmmmmmmmmmBmmmmm", /* 0F B0 */
	"mmBmBBBm........", /* 0F C0 */
	"mmmmmmmmmmmmmmmm", /* 0F D0 */
	"mmmmmmmmmmmmmmmm", /* 0F E0 */
	"mmmmmmmmmmmmmmmm", /* 0F F0 */
};

enum {
	OPERAND_SIZE_PREFIX = 0x66,
	REX_PREFIX = 0x40,
	EVEX = 0x62,
	LONG_VEX = 0xc4,
	SHORT_VEX = 0xc5,
	/* The opcode maps, as VEX and EVEX number them. The fourth is APX's. */
	MAP_0F = 1,
	MAP_0F38 = 2,
	MAP_0F3A = 3,
	MAP_5 = 5,
	MAP_6 = 6,
	/* In ModRM and SIB. */
	MOD_BYTE = 1,
	MOD_LONG = 2,
	MOD_REGISTER = 3,
	RM_SIB = 4,
	RM_NO_REGISTER = 5,
	NO_INDEX = 4,
};

static ALWAYS_INLINE u32 next_byte(struct look_ahead *ahead)
{
	return ahead->code[bounded(ahead->at++, CODE_BUFFER_BYTES)];
}

static ALWAYS_INLINE u32 form_of(u32 opcode)
{
	return forms[bounded(opcode / 16, OTHER_OPCODE / 16)][bounded(opcode, 16)];
}

/* Signed, of 0, 1 or 4 bytes. One of any other length is only passed. */
static ALWAYS_INLINE s32 next_number(struct look_ahead *ahead, u32 bytes)
{
	u32 number = 0;

	for (u32 i = 0; i < sizeof(number); i++)
		number |= (u32)ahead->code[bounded(ahead->at + i, CODE_BUFFER_BYTES)] << 8 * i;
	ahead->at += bytes;
	return bytes == 1 ? (s8)number : bytes ? (s32)number : 0;
}

/* Reads the opcode, and gives its form. */
static ALWAYS_INLINE u32 form_in_map(struct look_ahead *ahead, u32 map)
{
	u32 opcode = next_byte(ahead);

	ahead->instruction.opcode = OTHER_OPCODE;
	if (map == MAP_0F)
		return form_of(ESCAPED_OPCODE + opcode);
	if (map == MAP_0F3A)
		return MODRM_BYTE;
	return map == MAP_0F38 || map == MAP_5 || map == MAP_6 ? MODRM : INVALID;
}

static ALWAYS_INLINE u32 decode_escaped(struct look_ahead *ahead, u32 escape)
{
	u32 byte = next_byte(ahead);

	if (escape == SHORT_VEX)
		return form_in_map(ahead, MAP_0F);
	if (escape == LONG_VEX || escape == EVEX) {
		ahead->at += escape == EVEX ? 2 : 1;
		return form_in_map(ahead, byte % 8);
	}
	if (form_of(ESCAPED_OPCODE + byte) == ESCAPE)
		return form_in_map(ahead, byte == 0x38 ? MAP_0F38 : MAP_0F3A);
	ahead->instruction.opcode = ESCAPED_OPCODE + byte;
	return form_of(ESCAPED_OPCODE + byte);
}

/* Gives an enum form. */
WALKER u32 hotspot_decode_opcode(struct walk *w)
{
	if (!w)
		return INVALID;

	struct look_ahead *ahead = &hotspot_state(w)->ahead;
	struct instruction *instruction = &ahead->instruction;

	*instruction = (struct instruction){ 0 };
	for (u32 i = 0; i < MAX_INSTRUCTION_BYTES; i++) {
		u32 byte = instruction->opcode = next_byte(ahead);
		u32 form = form_of(byte);

		if (form != PREFIX)
			return form == ESCAPE ? decode_escaped(ahead, byte) : form;
		instruction->is_short |= byte == OPERAND_SIZE_PREFIX;
		instruction->rex = (byte & 0xf0) == REX_PREFIX ? byte : 0;
	}
	return INVALID;
}

static ALWAYS_INLINE void decode_modrm(struct look_ahead *ahead)
{
	struct instruction *instruction = &ahead->instruction;
	u32 modrm = next_byte(ahead), mod = modrm >> 6, rm = modrm % 8;
	bool is_indexed = false;

	instruction->reg = modrm / 8 % 8 + (instruction->rex & REX_R ? 8 : 0);
	instruction->in_memory = mod != MOD_REGISTER;
	if (instruction->in_memory && rm == RM_SIB) {
		u32 sib = next_byte(ahead);

		rm = sib % 8;
		is_indexed = sib / 8 % 8 != NO_INDEX || instruction->rex & REX_X;
	}

	bool is_absolute = !mod && rm == RM_NO_REGISTER;

	instruction->rm =
		is_indexed || is_absolute ? NO_BASE : rm + (instruction->rex & REX_B ? 8 : 0);
	instruction->displacement =
		next_number(ahead, mod == MOD_LONG || is_absolute ? 4 : mod == MOD_BYTE);
}

static ALWAYS_INLINE u32 immediate_bytes(const struct instruction *instruction, u32 form)
{
	bool is_wide = instruction->rex & REX_W;

	if (form == UNARY && instruction->reg % 8 < 2)
		form = instruction->opcode % 2 ? LONG : BYTE;
	if (form == ADDRESS || (form == FULL && is_wide))
		return 8;
	if (form == LONG || form == MODRM_LONG || form == FULL)
		return instruction->is_short && !is_wide ? 2 : 4;
	return form == SHORT ? 2 : form == BYTE || form == MODRM_BYTE;
}

WALKER int hotspot_decode_operands(struct walk *w, u32 form)
{
	if (!w)
		return false;

	struct look_ahead *ahead = &hotspot_state(w)->ahead;

	if (form == MODRM || form == MODRM_BYTE || form == MODRM_LONG || form == UNARY)
		decode_modrm(ahead);
	ahead->instruction.immediate =
		next_number(ahead, immediate_bytes(&ahead->instruction, form));
	return form != INVALID && form != ESCAPE;
}
