/*
 * Linked into the static program alone. Its libraries would look for Debian 12's files, and glibc
 * would load the machine's modules, which are made for another glibc. The linker sends each call of
 * NAME to __wrap_NAME, and __real_NAME to the library: see link.sh.
 */
#include <curl/curl.h>
#include <curses.h>
#include <glib.h>
#include <locale.h>
#include <nss.h>
#include <unistd.h>

#include "format/embed.h"

/* link.sh puts these where the assembler finds them. */
EMBED(licences, FILE_BYTES("licences.txt"));
EMBED(utf8_characters, FILE_BYTES("LC_CTYPE"));
EMBED(screen_description, FILE_BYTES("screen"));

const char *const library_licences = licences;

/* These two services are built into glibc, and /etc/nsswitch.conf is then not obeyed. */
static void __attribute__((constructor)) use_builtin_name_services(void)
{
	__nss_configure_lookup("hosts", "files dns");
	__nss_configure_lookup("services", "files");
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
}

/* glibc has no public way to take a locale from memory. These are as in its locale/localeinfo.h. */
void *_nl_intern_locale_data(int category, const void *data, size_t size);
void *__real__nl_find_locale(const char *path, size_t length, int category, const char **name);

void *__wrap__nl_find_locale(const char *path, size_t length, int category, const char **name)
{
	if (category != LC_CTYPE || !g_str_equal(*name, "C.UTF-8"))
		return __real__nl_find_locale(path, length, category, name);
	return _nl_intern_locale_data(category, utf8_characters,
				      utf8_characters_end - utf8_characters);
}

SCREEN *__real_newterm(const char *type, FILE *out, FILE *in);

/* A terminal that the machine has no description of gets screen's, which uses little but ANSI. */
SCREEN *__wrap_newterm(const char *type, FILE *out, FILE *in)
{
	SCREEN *terminal = __real_newterm(type, out, in);

	if (terminal)
		return terminal;

	g_autofree char *encoded = g_base64_encode((const guchar *)screen_description,
						   screen_description_end - screen_description);
	g_autofree char *database = g_strconcat("b64:", encoded, NULL);

	g_setenv("TERMINFO", database, TRUE);
	return __real_newterm("screen", out, in);
}

CURL *__real_curl_easy_init(void);

CURL *__wrap_curl_easy_init(void)
{
	static const char *const bundles[] = {
		/* Debian, Ubuntu, Alpine, Arch, NixOS and Flatcar. */
		"/etc/ssl/certs/ca-certificates.crt",
		/* Red Hat, Fedora and Amazon Linux. */
		"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
		"/etc/pki/tls/certs/ca-bundle.crt",
		/* SUSE. */
		"/etc/ssl/ca-bundle.pem",
		"/etc/ssl/cert.pem",
	};
	CURL *curl = __real_curl_easy_init();

	for (size_t i = 0; i < G_N_ELEMENTS(bundles); i++)
		if (access(bundles[i], R_OK) == 0) {
			curl_easy_setopt(curl, CURLOPT_CAINFO, bundles[i]);
			curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, bundles[i]);
			break;
		}
	return curl;
}
