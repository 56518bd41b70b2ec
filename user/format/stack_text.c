#include "format/stack_text.h"

#include <string.h>

struct stack_text {
	GPtrArray *pieces;
	size_t *lengths;
	char separator;
	/* The last stack, its text, and where each of its pieces starts. */
	struct stack last;
	char *line;
	size_t *starts;
	uint32_t room;
	size_t line_room;
};

struct stack_text *stack_text_new(GPtrArray *pieces, char separator)
{
	struct stack_text *text = g_new0(struct stack_text, 1);

	text->pieces = pieces;
	text->separator = separator;
	text->lengths = g_new(size_t, pieces->len);
	for (guint i = 0; i < pieces->len; i++)
		text->lengths[i] = strlen(pieces->pdata[i]);
	text->starts = g_new0(size_t, 1);
	return text;
}

void stack_text_write(struct stack_text *text, const struct stack *stack, FILE *out)
{
	if (stack->depth > text->room) {
		text->room = stack->depth;
		text->starts = g_renew(size_t, text->starts, text->room + 1);
	}
	for (uint32_t at = stack_shared_depth(&text->last, stack); at < stack->depth; at++) {
		size_t length = text->lengths[stack->frames[at]], end = text->starts[at] + length;

		if (end >= text->line_room) {
			text->line_room = 2 * end + 1;
			text->line = g_realloc(text->line, text->line_room);
		}
		memcpy(text->line + text->starts[at], text->pieces->pdata[stack->frames[at]],
		       length);
		text->line[end] = text->separator;
		text->starts[at + 1] = end + 1;
	}
	text->last = *stack;
	fwrite_unlocked(text->line, 1, text->starts[stack->depth] - 1, out);
}

void stack_text_free(struct stack_text *text)
{
	g_ptr_array_unref(text->pieces);
	g_free(text->lengths);
	g_free(text->line);
	g_free(text->starts);
	g_free(text);
}

void write_number(char before, int64_t number, FILE *out)
{
	char digits[20];
	int count = 0;

	do {
		digits[count++] = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	putc_unlocked(before, out);
	while (count--)
		putc_unlocked(digits[count], out);
}
