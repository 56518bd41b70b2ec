/* Learns the target as it is before the first sample, and shows the event each of its files. */
#pragma once

#include "trigger/event.h"

bool scan_target(struct capture *capture, GError **error);
