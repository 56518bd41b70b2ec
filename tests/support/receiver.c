#include "support/receiver.h"

#include "profile/labels.h"

struct receiver receiver_start(const char *certificate)
{
	struct receiver receiver = {
		child_start("/usr/bin/python3 tests/programs/receiver.py %s %s", scratch_path(""),
			    certificate ?: ""),
		.requests = g_array_new(FALSE, FALSE, sizeof(struct received))
	};
	g_autofree char *url = g_strdup_printf("http%s://127.0.0.1:%ld", certificate ? "s" : "",
					       strtol(child_read_line(&receiver.child), NULL, 10));

	g_setenv("no_proxy", "127.0.0.1", true);
	receiver.url = g_intern_string(url);
	return receiver;
}

/* False for the answer to a command. */
static bool read_request(struct receiver *receiver)
{
	g_autofree char *line = g_strdup(child_read_line(&receiver->child));
	g_auto(GStrv) words = g_strsplit(g_strchomp(line), " ", 3);

	if (!words[1])
		return false;

	g_autofree char *head = g_strconcat(words[2], ".head", NULL);
	struct received request = { (int)strtol(words[0], NULL, 10), strtol(words[1], NULL, 10),
				    g_intern_string(words[2]), read_file(head) };

	g_array_append_val(receiver->requests, request);
	return true;
}

void receiver_command(struct receiver *receiver, const char *command)
{
	fprintf(receiver->child.in, "%s\n", command);
	fflush(receiver->child.in);
	while (read_request(receiver))
		;
}

struct received receiver_next(struct receiver *receiver)
{
	if (receiver->given == receiver->requests->len)
		ck_assert(read_request(receiver));
	return g_array_index(receiver->requests, struct received, receiver->given++);
}

const char *receiver_accepted(struct receiver *receiver)
{
	g_autoptr(GString) paths = g_string_new(NULL);

	receiver_command(receiver, "answer 200");
	for (guint i = 0; i < receiver->requests->len; i++) {
		const struct received *request =
			&g_array_index(receiver->requests, struct received, i);

		if (request->status == 200)
			g_string_append_printf(paths, " %s", request->body);
	}
	return g_intern_string(paths->str);
}

const char *received_field(const struct received *request, const char *key)
{
	g_autofree char *value = labels_find(request->head, key);

	ck_assert_ptr_nonnull(value);
	return g_intern_string(value);
}
