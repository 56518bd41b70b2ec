/* The PHP under test, and the programs that it runs. */
#pragma once

#include "support/recorded.h"

/* Debian's, unless `make test-full` names another build. */
#define TEST_PHP (g_getenv("TEST_PHP") ?: "/usr/bin/php8.2")
#define PHP_PROGRAM(name) " tests/programs/php/" name ".php"

enum php_mode {
	PHP_PLAIN,
	PHP_OPCACHE,
	PHP_FUNCTION_JIT,
	PHP_TRACING_JIT,
};

/* PHP_VERSION_ID, such as 80237. */
int php_version(void);
/* How many of the modes it has: before 8.0 there is no JIT. */
int php_mode_count(void);
const char *php_flags(enum php_mode mode);
/* The interpreter, with those flags. */
const char *php_in(enum php_mode mode);
/*
 * Every stack that debug_backtrace gave in places.php was recorded with its lines, and no other.
 * They are whole, and in call order among the native frames.
 */
void assert_php_places(const struct recorded *places, enum php_mode mode);
/* Of collects.php under -e gc: the counts are those of gc_status. */
void assert_php_collections(const struct recorded *gc);
