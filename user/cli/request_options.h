/* The TARGET and EVENT options of the commands that take stacks. */
#pragma once

#include "trigger/event.h"
#include "view/view.h"

enum {
	MAX_EVENTS = 8
};

/* Starts zeroed. Parsing fills in the first fields, and request_finish the target and the events.
 */
struct request {
	/* Set before the options are added: -e may be repeated. */
	bool takes_many_events;
	char **event_names;
	char **pid_lists;
	char *frequency;
	char *interval;
	char *argument;
	/* NULL, or what --request-function matches. */
	GRegex *function;
	struct target target;
	/* Most commands have only the first. */
	union {
		struct event event;
		struct event events[MAX_EVENTS];
	};
	guint event_count;
};

void add_target_options(GOptionContext *context, struct request *request);
void add_event_options(GOptionContext *context, struct request *request);

/* With has_command, the caller adds the command's pid to the target once it has one. */
bool request_finish(struct request *request, bool has_command, GError **error);
/* For a request that is finished. False if its event cannot keep a timeline. */
bool request_timeline(struct request *request, GError **error);
/* Has requests followed if the view or --request-function needs that, or anyway. The latter also
 * has them shown, and a timeline kept if the event can. */
void request_following(struct request *request, struct view_options *view, bool anyway);
void request_clear(struct request *request);

/* 30, 30s, 500ms, 1.5m or 2h, in microseconds. */
bool parse_duration(const char *option, const char *text, gint64 *duration, GError **error);

typedef struct request Request;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)
