/* Serves one page, GET /metrics, on a thread of its own. */
#pragma once

#include "base/failure.h"

struct listener;

/* Takes the address, HOST:PORT, but starts no thread. With port 0, the kernel picks one. */
struct listener *listener_open(const char *address, GError **error);
void listener_free(struct listener *listener);

const char *listener_url(const struct listener *listener);
/* The function runs on that thread, for each request. */
void listener_start(struct listener *listener, void (*write_page)(GString *page, void *context),
		    void *context);
