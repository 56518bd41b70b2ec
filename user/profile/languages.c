#include "profile/languages.h"

#include "runtime_list.h"

#define LANGUAGE_ROW(KIND, prefix, name, frame_type, hue, ...) { name, frame_type, hue },

const struct language languages[] = { RUNTIMES(LANGUAGE_ROW){ 0 } };
