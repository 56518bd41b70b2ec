/* Checks a runtime's layout against live processes, until one passes. A checker serves one thread.
 */
#pragma once

#include "stack/catalog.h"

struct layout_checker;

struct layout_checker *layout_checker_new(struct catalog *catalog);
void layout_checker_free(struct layout_checker *checker);

/* The thread runs the runtime's code at that place. The verdict goes to the catalog. */
void layout_checker_try(struct layout_checker *checker, struct runtime_place place, u32 pid,
			u32 tid);
/* A runtime that describes itself is looked at once in each process. The file may be NULL. */
bool layout_needs_check(const struct code_file *file);

typedef struct layout_checker LayoutChecker;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LayoutChecker, layout_checker_free)
