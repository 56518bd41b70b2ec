/* From a row of DWARF call frame information to the rule that the walker can follow. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind.h"

union unwind_rule unwind_rule_for(Dwarf_Frame *frame);
/* For code that keeps SP so many bytes below its return address, and says no more. */
union unwind_rule unwind_rule_for_depth(s64 bytes);
