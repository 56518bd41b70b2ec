/*
 * The second stage of a recording: learns the files that samples meet. One thread does what needs
 * the process to be alive, which is to open its files and to check its runtimes. Another compiles
 * tables and finishes samples. Only the stage's maker may call these, but any thread may use its
 * sink.
 */
#pragma once

#include "stack/catalog.h"
#include "stack/record_sink.h"

struct prepare;

/* Finished samples go to the sink. */
struct prepare *prepare_new(struct catalog *catalog, struct record_sink finished);
void prepare_free(struct prepare *prepare);

/* It takes unfinished samples. */
struct record_sink prepare_sink(struct prepare *prepare);

/* How many unfinished samples it has been given. */
u64 prepare_count_unfinished(const struct prepare *prepare);

/* Has the runtimes of a stack checked, unless they have passed; during a pause, at once. */
void prepare_check(struct prepare *prepare, const struct raw_stack *stack);
/* Waits until that is done for the stacks so far. */
void prepare_await_checks(struct prepare *prepare);

/* Waits until all the samples so far are finished, and leaves the catalog alone until resumed. */
void prepare_pause(struct prepare *prepare);
void prepare_resume(struct prepare *prepare);
