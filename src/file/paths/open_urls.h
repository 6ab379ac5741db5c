// Opening many URLs, with the first requests of the next ones already under way.
#pragma once

#include "file/paths/expand.h"
#include "io/remote/settings.h"
#include "io/source.h"

// Start one with the first four members.
typedef struct eddy_url_opener {
    eddy_arena *arena;
    const eddy_file_options *options;
    eddy_path_list paths;
    const bool *is_wanted; // By path. It may change between calls.
    eddy_remote_settings *for_web;
    eddy_remote_settings *for_s3;
    eddy_source **started; // By path, or NULL.
    bool *has_started;
} eddy_url_opener;

// Opens the path at `index`, which is a URL, once.
eddy_status eddy_url_opener_open(eddy_file **out, eddy_url_opener *opener, size_t index,
                                 eddy_error *err);

// Call it before the arena is reset.
void eddy_url_opener_release(eddy_url_opener *opener);
