// How to reach a server: the caller's options, completed from the environment and AWS's files.
#pragma once

#include "base/arena.h"
#include "eddy/storage.h"

enum {
    EDDY_REGION_CAPACITY = 64
};

// The files of one table share it. It does not retain its context.
typedef struct eddy_remote_settings {
    eddy_refs refs;
    eddy_arena arena;
    // No text is empty. For S3 there is a region, and there are keys only if requests are signed.
    eddy_storage_options options;
    // Where a server has said that its bucket is. Only the thread that drives requests uses it.
    char found_region[EDDY_REGION_CAPACITY];
} eddy_remote_settings;

// Looks at nothing of AWS's unless `is_s3`, and asks no server.
eddy_status eddy_remote_settings_new(eddy_remote_settings **out, eddy_context *context,
                                     const eddy_storage_options *given, bool is_s3,
                                     eddy_error *err);
void eddy_remote_settings_release(eddy_remote_settings *settings);

// Whether a text is safe to put in a host name as a region.
bool eddy_region_is_valid(eddy_bytes region);
