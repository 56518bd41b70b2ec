/* A server on loopback for the agent to push to: see tests/programs/receiver.py. */
#pragma once

#include "support/run.h"

struct received {
	int status;
	long milliseconds;
	/* The path of the body, and the text of the request's path, headers and labels. */
	const char *body, *head;
};

struct receiver {
	struct child child;
	const char *url;
	/* Every struct received so far, and how many of them receiver_next has given. */
	GArray *requests;
	guint given;
};

/* With a certificate, whose key is in the same file, it speaks TLS. */
struct receiver receiver_start(const char *certificate);
void receiver_command(struct receiver *receiver, const char *command);
/* Waits for a request. */
struct received receiver_next(struct receiver *receiver);
/* The paths of all the bodies that it has accepted, with spaces between. */
const char *receiver_accepted(struct receiver *receiver);
/* The value of a line KEY=VALUE in the head, as an interned string. */
const char *received_field(const struct received *request, const char *key);
