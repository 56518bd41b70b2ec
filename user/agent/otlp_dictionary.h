/* The tables that all the profiles of an OTLP request share, and the memory of its messages. */
#pragma once

#include "otlp.pb-c.h"
#include "profile/profile.h"

struct dictionary;

/* Holds the profile's frames and stacks. A stack's index is its id plus one. */
struct dictionary *dictionary_new(const struct profile *profile);
void dictionary_free(struct dictionary *dictionary);

/* A copy that lives as long as the dictionary. */
void *dictionary_keep(struct dictionary *dictionary, const void *item, size_t size);

/* A pointer to a message with these fields, as in MESSAGE(dictionary, Line, line, .line = 7). */
#define MESSAGE(dictionary, Type, type, ...)                                                       \
	((Otlp__##Type *)dictionary_keep(                                                          \
		dictionary,                                                                        \
		&(Otlp__##Type){ PROTOBUF_C_MESSAGE_INIT(&otlp__##type##__descriptor),             \
				 __VA_ARGS__ },                                                    \
		sizeof(Otlp__##Type)))
/* For a repeated field that has one item. */
#define LIST_OF(dictionary, item)                                                                  \
	dictionary_keep(dictionary, (__typeof__(item)[]){ item }, sizeof(__typeof__(item)))

/* The text, or if that is NULL the number. */
Otlp__Value *dictionary_value(struct dictionary *dictionary, const char *text, int64_t number);

/* Each gives an index, which is the same for equal arguments. */
int32_t dictionary_string(struct dictionary *dictionary, const char *text);
int32_t dictionary_attribute(struct dictionary *dictionary, const char *key, const char *text,
			     int64_t number);

/* Nothing may be added after this. */
Otlp__Dictionary *dictionary_message(struct dictionary *dictionary);

typedef struct dictionary Dictionary;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dictionary, dictionary_free)
