/* Spells one stack after another, reusing what each shares with the one before. */
#pragma once

#include <stdio.h>

#include "view/view.h"

struct stack_text;

/* Takes the pieces: a string for each label id. */
struct stack_text *stack_text_new(GPtrArray *pieces, char separator);
void stack_text_write(struct stack_text *text, const struct stack *stack, FILE *out);
void stack_text_free(struct stack_text *text);

/* A character and then a number that is not negative, several times faster than fprintf. */
void write_number(char before, int64_t number, FILE *out);

typedef struct stack_text StackText;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackText, stack_text_free)
