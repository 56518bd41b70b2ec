/*
 * How long an address goes on meaning one function. What a request compiles is freed at its end,
 * and the next one gets the same addresses. What opcache holds stays until opcache restarts.
 */
#include "walk/php/php.h"

/* The start of opcache's memory: zend_smm_shared_globals. */
struct opcache_header {
	u64 segments;
	u64 unread[6];
	u64 statistics; /* app_shared_globals */
};

/* The start of zend_accel_shared_globals. */
struct opcache_statistics {
	u64 lookups[3];
	/* For want of memory, for want of keys, and on request. */
	u64 restarts[3];
};

/* As the bits of a double: the years 2001 and 2286. */
#define FIRST_TIME 0x41cdcd6500000000ULL
#define LAST_TIME 0x4202a05f20000000ULL

static ALWAYS_INLINE u64 opcache_key(const struct walk *w)
{
	return hash_mix(w->epoch, w->runtime.place.file);
}

WALKER int php_find_opcache(struct walk *w, u64 address)
{
	if (!w || !walk_find_mapping(w, address))
		return false;

	struct php_state *state = php_state(w);
	const struct opcache_header *header = (const void *)w->scratch;
	const struct opcache_statistics *statistics = (const void *)w->scratch;
	u64 start = w->mapping.start;

	if (!env_read(w, w->scratch, sizeof(*header), start) ||
	    header->segments - start >= PAGE_BYTES || header->statistics <= header->segments ||
	    header->statistics - start >= PAGE_BYTES ||
	    !env_read(w, w->scratch, sizeof(*statistics), header->statistics))
		return false;
	state->opcache_start = start;
	state->opcache_bytes = w->mapping.end - start;
	/* Shared memory has a file, so the workers of a server share what is known of it. */
	state->opcache_age = hash_mix(w->mapping.file ?: w->epoch, statistics->restarts[0] +
									   statistics->restarts[1] +
									   statistics->restarts[2]);
	return true;
}

ALWAYS_INLINE int php_learn_opcache(struct walk *w, u64 address)
{
	if (!w || !php_find_opcache(w, address))
		return false;
	w->cached[0] = address;
	w->cached[1] = 0;
	cache_store(w, opcache_key(w));
	return true;
}

WALKER int php_observe_ages(struct walk *w)
{
	if (!w)
		return 0;

	struct php_state *state = php_state(w);
	/* It is 0 until something asks for it, as opcache and $_SERVER do. */
	u64 began = php_global(w, &php_layout(w)->server,
			       php_at(w)->server_request_time + PHP_STAT_BYTES);

	state->request_age =
		began > FIRST_TIME && began < LAST_TIME ? hash_mix(w->epoch, began) : 0;
	state->opcache_bytes = 0;
	return cache_find(w, opcache_key(w)) && php_find_opcache(w, w->cached[0]);
}
