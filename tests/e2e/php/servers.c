/* PHP in servers, where each request compiles to the addresses of the last, and workers come and
 * go. */
#include <arpa/inet.h>
#include <signal.h>
#include <unistd.h>

#include "support/events.h"
#include "support/runtime/php.h"

/* So that its workers end with it. */
#define CONTAINED "unshare --pid --fork --kill-child "

enum {
	ROUNDS = 30,
	REQUESTS_OF_A_WORKER = 10,
};

struct server {
	const char *protocol;
	int port;
	struct child child;
};

static int free_port(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	ck_assert_int_eq(bind(fd, &address, sizeof(address)), 0);
	getsockname(fd, &address, &(socklen_t){ sizeof(address) });
	close(fd);
	return ntohs(address.sin_port);
}

static void write_settings(const char *format, ...) G_GNUC_PRINTF(1, 2);
static void write_settings(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	write_file(scratch_path("server.conf"), text);
}

/* php-fpm, or php-cgi where the build has none. */
static struct server start_fastcgi(enum php_mode mode)
{
	struct server server = { "fastcgi", free_port() };
	g_autofree char *folder = g_path_get_dirname(TEST_PHP);
	g_autofree char *fpm = g_getenv("TEST_PHP") ? g_strconcat(folder, "/php-fpm", NULL)
						    : g_strdup("/usr/sbin/php-fpm8.2");

	write_settings("error_log = %s\n[site]\nlisten = 127.0.0.1:%d\npm = static\n"
		       "pm.max_children = 2\npm.max_requests = %d\n",
		       scratch_path("log"), server.port, REQUESTS_OF_A_WORKER);
	if (g_file_test(fpm, G_FILE_TEST_EXISTS))
		server.child =
			child_start(CONTAINED "%s %s --nodaemonize --allow-to-run-as-root -y %s",
				    fpm, php_flags(mode), scratch_path("server.conf"));
	else
		server.child =
			child_start(CONTAINED "env PHP_FCGI_CHILDREN=2 PHP_FCGI_MAX_REQUESTS=%d "
					      "%s/php-cgi %s -b 127.0.0.1:%d",
				    REQUESTS_OF_A_WORKER, folder, php_flags(mode), server.port);
	return server;
}

static struct server start_apache(void)
{
	struct server server = { "http", free_port() };

	write_settings("LoadModule mpm_prefork_module /usr/lib/apache2/modules/mod_mpm_prefork.so\n"
		       "LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so\n"
		       "LoadModule php_module /usr/lib/apache2/modules/libphp8.2.so\n"
		       "ServerName localhost\nListen 127.0.0.1:%d\nUser nobody\nGroup nogroup\n"
		       "PidFile pid\nErrorLog log\nDocumentRoot site\nStartServers 2\n"
		       "MinSpareServers 1\nMaxConnectionsPerChild %d\n"
		       "SetHandler application/x-httpd-php\n",
		       server.port, 4 * REQUESTS_OF_A_WORKER);
	server.child = child_start(CONTAINED
				   "/usr/sbin/apache2 -DFOREGROUND -d $(dirname %s) -f server.conf",
				   scratch_path("server.conf"));
	return server;
}

static void visit(const struct server *server, int rounds)
{
	run_ok("%s -n" PHP_PROGRAM("visit") " %s %d %s %d", TEST_PHP, server->protocol,
	       server->port, scratch_path("site"), rounds);
}

static struct recorded record_visits(struct server server, const char *options)
{
	run_ok("cp -rp tests/programs/php/site %s", scratch_path("site"));
	visit(&server, 1);

	struct recorder recorder = recorder_start("-F 999 %s -p %d", options, server.child.pid);

	visit(&server, ROUNDS);

	struct recorded served = recorder_finish(&recorder, SIGINT);

	child_finish(&server.child, SIGKILL);
	return served;
}

/* The native frames say which page it was. */
static void assert_own_names(const struct recorded *served)
{
	assert_whole(served, 0.99);
	/* From 8.5 a worker has no need to read this name. */
	assert_contains(served->folded, ";str_repeat");
	ck_assert_str_eq(folded_select(served->folded, ";(pink|blue);\\[unnamed\\]"), "");
	assert_share(folded_select(served->folded, ";PHP_MD5Update"),
		     ";{main} [^;]*/pink.php\\);pink;(.*;)?hash;", 1);
	assert_share(folded_select(served->folded, ";PHP_SHA1Update"),
		     ";{main} [^;]*/blue.php\\);blue;(.*;)?hash;", 1);
}

START_TEST(names_hold_through_new_workers_and_resets_of_opcache)
{
	struct recorded served = record_visits(start_fastcgi(_i), "");

	assert_own_names(&served);
}
END_TEST

START_TEST(each_fastcgi_request_has_its_own_samples)
{
	struct recorded served = record_visits(start_fastcgi(PHP_OPCACHE), "--requests");
	const char *table = folded_view(&served, "-f requests");
	const char *stacks = folded_view(&served, "--requests");
	g_autofree char *rows =
		g_strdup_printf("(^ *%d +0 .* GET /(pink|blue).php\n){2}", 2 * ROUNDS);

	assert_matches(table, rows);
	assert_share(folded_select(stacks, ";pink;"), "\\[GET /pink.php\\]", 1);
	assert_share(folded_select(stacks, ";blue;"), "\\[GET /blue.php\\]", 1);
}
END_TEST

START_TEST(apaches_module_is_read)
{
	struct recorded served = record_visits(start_apache(), "");

	assert_own_names(&served);
	assert_contains(served.folded, ";ap_run_handler;");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, names_hold_through_new_workers_and_resets_of_opcache, 0,
			    php_mode_count());
	tcase_add_test(tests, each_fastcgi_request_has_its_own_samples);
	/* Only Debian's own PHP has the module. */
	if (!g_getenv("TEST_PHP"))
		tcase_add_test(tests, apaches_module_is_read);
}
