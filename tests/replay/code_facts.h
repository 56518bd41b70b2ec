/*
 * A replay holds none of the instructions that elf/machine_code.h decodes, but the answers that it
 * gave about the runtime's file. All else that lays out a runtime, our tables included, runs anew.
 * The linker sends those calls here, so there is one set of answers at a time, for one thread.
 */
#pragma once

#include "base/ranges.h"

/* From now on the answers are these, of FACTS_TYPE, or none with NULL. Any other one is empty. */
void code_facts_play(GVariant *played);

/* From now on the decoder answers, and what it says is kept. */
void code_facts_record(void);
bool code_facts_are_being_decoded(void);
/* What was kept, as a floating FACTS_TYPE. The functions that it calls or jumps to are added to the
 * u64s. */
GVariant *code_facts_finish(GArray *destinations);
