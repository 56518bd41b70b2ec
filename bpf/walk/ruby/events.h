/* What Ruby knows at its probes. The walk is bound to it. */
#pragma once

#include "probe.h"
#include "walk/ruby/layout.h"
#include "walk/walk.h"

enum {
	/* In the flags of an allocation's leaf: it has no class that Ruby code can see. */
	RUBY_INTERNAL_OBJECT = 1 << 16,
	/* RUBY_EVENT_CALL and RUBY_EVENT_RETURN */
	RUBY_TRACED_CALL = 0x8,
	RUBY_TRACED_RETURN = 0x10,
};

/* The symbol of a new object's class. The thread has just been walked. */
u64 ruby_allocation_leaf(struct walk *w, u64 klass, u64 flags);

int ruby_begin_pause(struct walk *w, struct pause *pause);
/* Fills in the symbol that has been begun. False if the pause was no part of a collection. */
int ruby_end_pause(struct walk *w, struct pause *pause);
