/* A thread's labels are one text: a line of KEY=VALUE for each, in which no key repeats. */
#pragma once

#include "profile/profile.h"

/* The path of the process's cgroup, unless that is the root. */
#define LABEL_CGROUP "cgroup"
/* Not in the text: the thread's process_name. */
#define LABEL_PROCESS "process"

/* Does nothing if the key is there, or the value is NULL or empty. Escapes control characters. */
void labels_add(GString *labels, const char *key, const char *value);
/* The value or NULL, which the caller frees. */
char *labels_find(const char *labels, const char *key);
/* Keys and values in turn, which the caller frees with g_strfreev. */
char **labels_split(const char *labels);
/* Whether the thread has each of these KEY=VALUE pairs. */
bool thread_has_labels(const struct thread *thread, char *const *pairs);
