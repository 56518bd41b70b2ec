/* Checks a runtime's layout against live processes, until one passes. */
#pragma once

#include "stack/catalog.h"

struct layout_checker;

struct layout_checker *layout_checker_new(struct catalog *catalog);
void layout_checker_free(struct layout_checker *checker);

/* The thread runs this file's code at this address. The verdict goes to the catalog. */
void layout_checker_try(struct layout_checker *checker, u64 file, u32 tid, u64 address);
