/* Profiles built through the model, for the tests of what reads and writes them. */
#pragma once

#include "format/format.h"
#include "support/suite.h"

/* The source of the shop's Ruby frames. */
#define SHOP_SOURCE "tests/data/shop.rb"

/*
 * Two processes, every kind of frame, recursion, and 100 of the first value in all.
 * The event is cpu, calls, alloc or lock. docs/formats.md names the values of each.
 * tests/data/shop-format-1.pb.gz holds the cpu one: add to it only in a new function.
 */
struct profile *made_shop_profile(const char *event);

/* Every kind of frame and every field is random, and some names are awkward ones. */
struct profile *made_random_profile(guint32 seed, unsigned count);

/* Samples of a program whose functions each call a few others, all with distinct stacks. */
struct profile *made_large_profile(unsigned stacks);

/* Names that are some format's syntax, or are not valid UTF-8. Ends with NULL. */
extern const char *const awkward_names[];
/* A stack of value 1 for each awkward name, as its process, thread, file and function. */
struct profile *made_awkward_profile(void);

/* The profile in a text format. It lives until the test ends. */
const char *made_text(const struct profile *profile, const char *format,
		      struct view_options options);
/* Writes a scratch file in the format that its name picks, frees the profile, and gives the path.
 */
const char *made_file(struct profile *profile, const char *name);
