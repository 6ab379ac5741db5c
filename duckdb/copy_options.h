// The options of COPY ... TO.
#pragma once

#include "api.h"

typedef struct copy_options {
    eddy_writer_options writer; // `threads` is 0 unless it was given.
    char *oldest_reader;
    eddy_key_value *metadata;
    size_t metadata_count;
} copy_options;

// `*out` must be released whether or not this succeeds.
bool copy_options_init(copy_options *out, duckdb_v2_copy_to_bind_info_handle info, error_slot *err);
void copy_options_release(copy_options *self);
