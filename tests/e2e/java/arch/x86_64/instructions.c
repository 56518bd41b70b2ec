/* The walker's decoder, held against Zydis. */
#include <Zydis/Zydis.h>
#include <string.h>

#include "support/runtime/java.h"
#include "walk/hotspot/hotspot.h"

static u32 walkers_length(struct walk *w, const u8 *code)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;

	memcpy(ahead->code, code, MAX_INSTRUCTION_BYTES);
	ahead->at = 0;
	return hotspot_decode(w) ? ahead->at : 0;
}

/* What HotSpot's assembler cannot write: the system's instructions, and those of past processors.
 */
static bool is_foreign(const ZydisDecodedInstruction *instruction)
{
	ZydisInstructionCategory category = instruction->meta.category;

	return instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_XOP ||
	       instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW ||
	       instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
	       instruction->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED ||
	       category == ZYDIS_CATEGORY_PADLOCK || category == ZYDIS_CATEGORY_SYSTEM ||
	       instruction->meta.isa_ext == ZYDIS_ISA_EXT_SSE4A ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_ENTER ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_FEMMS ||
	       /* An address of 32 bits, or a jump of 16. */
	       instruction->attributes & ZYDIS_ATTRIB_HAS_ADDRESSSIZE ||
	       (instruction->raw.imm[0].is_relative && instruction->raw.prefix_count);
}

static void make_up_code(GRand *random, u8 code[MAX_INSTRUCTION_BYTES])
{
	static const char *const starts[] = {
		"",         "\x48",     "\x66",     "\x0f",         "\x66\x0f",     "\xc5",
		"\xc4\xe1", "\xc4\xe2", "\xc4\xe3", "\x66\x0f\x38", "\x66\x0f\x3a", "\x62\xf1",
		"\x62\xf2", "\x62\xf3", "\x62\xf5"
	};
	const char *start = starts[g_rand_int_range(random, 0, G_N_ELEMENTS(starts))];

	for (u32 i = 0; i < MAX_INSTRUCTION_BYTES; i++)
		code[i] = *start ? (u8)*start++ : g_rand_int(random);
}

START_TEST(every_instruction_has_the_length_that_zydis_gives)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree struct walk *w = g_new0(struct walk, 1);
	ZydisDecoder decoder;
	u32 compared = 0;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (u32 i = 0; i < 2000000; i++) {
		u8 code[MAX_INSTRUCTION_BYTES];
		ZydisDecodedInstruction known;

		make_up_code(random, code);
		if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, sizeof(code),
							      &known)) ||
		    is_foreign(&known))
			continue;
		compared++;
		if (walkers_length(w, code) != known.length)
			ck_abort_msg("%s, %02x %02x %02x %02x %02x, has %u bytes and not %u",
				     ZydisMnemonicGetString(known.mnemonic), code[0], code[1],
				     code[2], code[3], code[4], known.length,
				     walkers_length(w, code));
	}
	ck_assert_int_ge(compared, 500000);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, every_instruction_has_the_length_that_zydis_gives);
}
