// Messages that help to mend an expression: where the mistake is, and what may have been meant.
#pragma once

#include "base/basics.h"
#include "base/status.h"

// Adds the line of `text` that holds `offset` to the message, and a caret under that place.
__attribute__((cold)) void eddy_error_point(eddy_error *err, eddy_bytes text, size_t offset);

// Like eddy_fail(), for a mistake in SQL text.
#define eddy_fail_at(err, text, offset, ...)                                                       \
    (eddy_error_set((err), EDDY_EINVAL, __VA_ARGS__), eddy_error_point((err), (text), (offset)),   \
     EDDY_EINVAL)

// A search for the name nearest to a misspelt one. Start it as `{.misspelt = name}`.
typedef struct eddy_nearest {
    eddy_bytes misspelt;
    eddy_bytes best; // Empty until a candidate is near enough.
    size_t distance;
} eddy_nearest;

void eddy_nearest_consider(eddy_nearest *nearest, eddy_bytes candidate);

// Adds "; did you mean ...?" to the message if there is a best name.
__attribute__((cold)) void eddy_error_suggest(eddy_error *err, const eddy_nearest *nearest);

__attribute__((cold))
EDDY_PRINTF(2) void eddy_error_append(eddy_error *err, const char *format, ...);
