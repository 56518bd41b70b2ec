/*
 * What the BPF programs need of the kernel. Each feature is tried, or looked for among the kernel's
 * types, since a vendor's kernel has much that its version does not promise.
 */
#pragma once

#include "base/failure.h"

/* The error names every feature that is missing. It needs the privileges to load BPF. */
bool kernel_has_features(GError **error);
