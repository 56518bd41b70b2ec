#include "format/json.h"

#include <json_object.h>

void json_write_string(const char *text, FILE *out)
{
	struct json_object *string = json_object_new_string(text);

	for (const char *at =
		     json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE);
	     *at; at++) {
		if (*at == '<')
			fputs("\\u003c", out);
		else
			putc_unlocked(*at, out);
	}
	json_object_put(string);
}
