#include "trigger/feedback.h"

#include "base/queue.h"
#include "base/thread.h"

struct feedback {
	struct queue *notes;
	struct event_outlook outlook;
	pthread_mutex_t lock;
};

struct feedback *feedback_new(struct event_outlook outlook)
{
	return g_memdup2(&(struct feedback){ queue_new(g_free), outlook }, sizeof(struct feedback));
}

void feedback_free(struct feedback *feedback)
{
	queue_free(feedback->notes);
	g_free(feedback);
}

void feedback_note(struct feedback *feedback, const char *format, ...)
{
	va_list list;

	va_start(list, format);
	queue_push(feedback->notes, g_strdup_vprintf(format, list), 0);
	va_end(list);
}

char *feedback_take_note(struct feedback *feedback)
{
	return queue_pop(feedback->notes, 0);
}

struct event_outlook feedback_outlook(struct feedback *feedback)
{
	HOLD_LOCK(&feedback->lock);

	return feedback->outlook;
}

void feedback_set_outlook(struct feedback *feedback, struct event_outlook outlook)
{
	HOLD_LOCK(&feedback->lock);

	feedback->outlook = outlook;
}
