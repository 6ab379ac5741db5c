/// Stopping work that is under way, and watching it advance.
///
/// A call that is stopped fails with EDDY_ECANCELED within milliseconds, and leaks nothing. Scans,
/// writers and checks take a flag in their options. The context's `should_stop` covers every call.
#ifndef EDDY_CANCEL_H
#define EDDY_CANCEL_H

#include "eddy/context.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A flag that stays set once it is. Any number of scans and writers may share it, and each keeps
/// a reference.
typedef struct eddy_cancel eddy_cancel;

/// A flag that is not set.
EDDY_API EDDY_NODISCARD eddy_status eddy_cancel_new(eddy_cancel **out, eddy_context *context,
                                                    eddy_error *err);
EDDY_API eddy_cancel *eddy_cancel_retain(const eddy_cancel *cancel);
EDDY_API void eddy_cancel_release(eddy_cancel *cancel);

/// Sets the flag, and does not wait. These two are safe on any thread, and in a signal handler.
EDDY_API void eddy_cancel_request(eddy_cancel *cancel);
EDDY_API bool eddy_cancel_is_requested(const eddy_cancel *cancel);

/// How far some work has come. Later versions may add members at the end.
typedef struct eddy_progress {
    /// Never decreases. A scan counts the rows that it has dealt with, kept or not.
    uint64_t rows_done;
    uint64_t rows_total; ///< 0 for a writer, which cannot know.
    uint64_t bytes;      ///< Read so far, or written.
} eddy_progress;

/// Called on the thread that is inside the call: at most once for each 65,536 rows or each MiB, and
/// once more when the work is complete. It may set a cancel flag, but must not use the scan or
/// writer that calls it.
typedef void eddy_progress_sink(void *user, const eddy_progress *progress);

#ifdef __cplusplus
}
#endif
#endif
