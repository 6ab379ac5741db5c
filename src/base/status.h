// Reporting failures.
#pragma once

#include "eddy/status.h"

#define EDDY_PRINTF(format_index)                                                                  \
    __attribute__((format(printf, (format_index), (format_index) + 1)))
#define EDDY_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// Returns a failure to the caller. Only for functions that own nothing at that point.
#define EDDY_TRY(call)                                                                             \
    do {                                                                                           \
        eddy_status tried = (call);                                                                \
        if (EDDY_UNLIKELY(tried != EDDY_OK))                                                       \
            return tried;                                                                          \
    } while (0)

// Fills `err`, if there is one, and gives `status`. A macro, so that compilers and analysers can
// see that a failure is never EDDY_OK.
#define eddy_fail(err, status, ...) (eddy_error_set((err), (status), __VA_ARGS__), (status))
#define eddy_fail_corrupt(err, ...) eddy_fail((err), EDDY_ECORRUPT, __VA_ARGS__)
#define eddy_fail_memory(err) eddy_fail((err), EDDY_ENOMEM, "out of memory")

__attribute__((cold))
EDDY_PRINTF(3) void eddy_error_set(eddy_error *err, eddy_status status, const char *format, ...);

// Says why this thread's latest allocation failed: a memory limit, which its "out of memory" errors
// then name, or 0 for the allocator.
__attribute__((cold)) void eddy_error_note_refusal(size_t limit);

// Puts the place of a failure, and a colon, before its message.
__attribute__((cold))
EDDY_PRINTF(2) void eddy_error_context(eddy_error *err, const char *format, ...);
