/*
 * Usage: libraries WORK SECONDS. Calls into a library's assembly for that much CPU time, or with 0
 * once more between two breakpoints. WORK is a name below, or any cipher or digest of OpenSSL's.
 */
#include <gmp.h>
#include <openssl/bn.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* It needs stdio.h first. */
#include <jpeglib.h>

#include "breakpoint.h"

enum {
	BYTES = 720,
	PICTURE_SIDE = 16,
	LIMBS = 13,
};

static const char *name;
static unsigned char input[PICTURE_SIDE * PICTURE_SIDE * 3], output[2 * sizeof(input)];

static void cipher(void)
{
	static EVP_CIPHER_CTX *contexts[2];
	int length;

	for (int encrypts = 0; encrypts < 2; encrypts++) {
		const EVP_CIPHER *kind = contexts[encrypts] ? NULL : EVP_get_cipherbyname(name);

		contexts[encrypts] = contexts[encrypts] ?: EVP_CIPHER_CTX_new();
		if (!EVP_CipherInit_ex(contexts[encrypts], kind, NULL, input, input + 64,
				       encrypts) ||
		    !EVP_CipherUpdate(contexts[encrypts], output, &length, input, BYTES))
			abort();
	}
}

static void digest(void)
{
	static EVP_MD_CTX *context;

	if (!context && !EVP_DigestInit(context = EVP_MD_CTX_new(), EVP_get_digestbyname(name)))
		abort();
	EVP_DigestUpdate(context, input, BYTES);
}

static void power(void)
{
	static BIGNUM *modulus, *base, *result;
	static BN_CTX *context;
	static BN_MONT_CTX *montgomery;

	if (!context) {
		context = BN_CTX_new();
		montgomery = BN_MONT_CTX_new();
		modulus = BN_bin2bn(input, 96, NULL);
		base = BN_bin2bn(input + 1, 95, NULL);
		result = BN_new();
		BN_set_bit(modulus, 0);
		BN_MONT_CTX_set(montgomery, modulus, context);
	}
	BN_mod_exp_mont(result, base, BN_value_one(), modulus, context, montgomery);
	BN_mod_mul_montgomery(result, result, result, montgomery, context);
}

static void multiply(void)
{
	mp_limb_t numbers[2 * LIMBS], product[2 * LIMBS], quotient[2 * LIMBS], rest[LIMBS];

	memcpy(numbers, input, sizeof(numbers));
	for (mp_size_t limbs = LIMBS - 4; limbs <= LIMBS; limbs++) {
		mpn_sqr(product, numbers, limbs);
		mpn_mul_n(product, numbers, numbers + LIMBS, limbs);
		mpn_tdiv_qr(quotient, rest, 0, product, 2 * limbs - 1, numbers, limbs - 3);
		mpn_divrem_1(quotient, 0, product, limbs, 1000003);
		mpn_mod_1(product, limbs, 1000003);
	}
}

static unsigned long compress(unsigned char *to, unsigned long bytes)
{
	struct jpeg_error_mgr errors;
	struct jpeg_compress_struct job = { .err = jpeg_std_error(&errors) };

	jpeg_create_compress(&job);
	jpeg_mem_dest(&job, &to, &bytes);
	job.image_width = job.image_height = PICTURE_SIDE;
	job.input_components = 3;
	job.in_color_space = JCS_RGB;
	jpeg_set_defaults(&job);
	jpeg_start_compress(&job, TRUE);
	for (size_t row = 0; row < PICTURE_SIDE; row++)
		jpeg_write_scanlines(&job, &(JSAMPROW){ input + row * PICTURE_SIDE * 3 }, 1);
	jpeg_finish_compress(&job);
	jpeg_destroy_compress(&job);
	return bytes;
}

static void picture(void)
{
	static unsigned char compressed[1 << 14];
	struct jpeg_error_mgr errors;
	struct jpeg_decompress_struct job = { .err = jpeg_std_error(&errors) };

	jpeg_create_decompress(&job);
	jpeg_mem_src(&job, compressed, compress(compressed, sizeof(compressed)));
	jpeg_read_header(&job, TRUE);
	jpeg_start_decompress(&job);
	while (job.output_scanline < job.output_height)
		jpeg_read_scanlines(&job, &(JSAMPROW){ output }, 1);
	jpeg_destroy_decompress(&job);
}

static void (*choose_work(void))(void)
{
	if (strcmp(name, "montgomery") == 0)
		return power;
	if (strcmp(name, "gmp") == 0)
		return multiply;
	if (strcmp(name, "jpeg") == 0)
		return picture;
	return EVP_get_cipherbyname(name) ? cipher : digest;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	name = argv[1];
	for (size_t i = 0; i < sizeof(input); i++)
		input[i] = i * i / 7 + 200;

	double seconds = strtod(argv[2], NULL);
	void (*volatile work)(void) = choose_work();

	do
		for (int i = 0; i < 100; i++)
			work();
	while ((double)clock() < seconds * CLOCKS_PER_SEC);
	if (seconds == 0) {
		BREAKPOINT();
		work();
		BREAKPOINT();
	}
	return 0;
}
