/* What works on this machine and for one process, found by trying it. No probe is attached. */
#pragma once

#include "base/failure.h"
#include "types.h"

enum grade {
	GRADE_FINE,
	/* Something is missing that only some recordings need. */
	GRADE_LIMIT,
	GRADE_FAULT,
};

struct finding {
	enum grade grade;
	char *subject;
	/* For a limit or a fault, it ends with the remedy. */
	char *text;
};

/* An empty array of struct finding. */
GArray *findings_new(void);
void diagnose_machine(GArray *findings);
void diagnose_process(GArray *findings, u32 pid);
