/* Learns the target as it is before the first sample, and shows the event each of its files. */
#pragma once

#include "capture/event_type.h"

bool survey_target(struct capture *capture, GError **error);
