#include "support/spelled_profile.h"

static uint32_t add_frame(struct profile *profile, const char *text)
{
	g_autofree char *padded = g_strconcat(text, "|||", NULL);
	g_auto(GStrv) fields = g_strsplit(padded, "|", 0);
	const char *kind = fields[0], *name = fields[1], *path = fields[2];
	g_autofree char *file = *path ? g_path_get_basename(path) : NULL;
	struct frame frame = { FRAME_LANGUAGE,
			       *name == '<' ? FRAME_NEEDS_FILE : 0,
			       name + (*name == '&'),
			       kind,
			       file,
			       path,
			       strtoul(fields[3], NULL, 10),
			       *name != '&' };

	if (*text == '[')
		frame = (struct frame){ FRAME_MARK, .name = text };
	else if (g_str_equal(kind, "kernel"))
		frame = (struct frame){ FRAME_KERNEL, .name = name };
	else if (g_str_equal(kind, "vm"))
		frame = (struct frame){ FRAME_NATIVE, FRAME_INTERPRETER, name, "libvm.so" };
	else if (g_str_equal(kind, "native"))
		frame = (struct frame){ FRAME_NATIVE, 0, name, path, .path = fields[3] };
	return profile_add_frame(profile, &frame);
}

static void add_line(struct profile *profile, char *line)
{
	char *value = strrchr(line, ' ');

	*value++ = '\0';

	g_auto(GStrv) frames = g_strsplit(line, ";", 0);
	g_auto(GStrv) task = g_strsplit(frames[0], "/", 3);
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	const char *thread_name = strchr(task[2], ' ');
	struct thread thread = { strtoul(task[1], NULL, 10), strtoul(task[2], NULL, 10), task[0],
				 thread_name ? thread_name + 1 : task[0] };

	for (char **frame = frames + 1; *frame; frame++)
		g_array_append_vals(ids, &(uint32_t){ add_frame(profile, *frame) }, 1);
	profile_add_sample(profile, profile_add_thread(profile, &thread),
			   profile_add_stack(profile, (uint32_t *)ids->data, ids->len),
			   (int64_t[]){ strtoll(value, NULL, 10), 1 });
}

struct profile *spelled_profile(const char *event, const char *lines)
{
	static const struct value_type samples = { "samples", "count" };
	static const struct value_type waits[] = { { "time", "microseconds" },
						   { "waits", "count" } };
	bool is_cpu = g_str_equal(event, "cpu");
	struct profile *profile =
		is_cpu ? profile_new(event, &samples, 1) : profile_new(event, waits, 2);
	g_auto(GStrv) each = g_strsplit(lines, "\n", 0);

	profile->period_ns = is_cpu ? 10000000 : 0;
	profile->start_ns = INT64_C(1700000000000000000);
	profile->duration_ns = INT64_C(10000000000);
	for (char **line = each; *line; line++)
		if (**line)
			add_line(profile, *line);
	return profile;
}

const char *squeezed(const char *text)
{
	g_autoptr(GRegex) spaces = g_regex_new("(?<=^| ) +", G_REGEX_MULTILINE, 0, NULL);
	g_autofree char *result = g_regex_replace_literal(spaces, text, -1, 0, "", 0, NULL);

	return g_intern_string(result);
}
