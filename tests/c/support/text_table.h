// Reading a table from text in memory, and showing what it holds.
#pragma once

#include "eddy/text_reader.h"

// A file's bytes. The read with the number `failing_read`, from 1, fails.
typedef struct test_text {
    eddy_bytes bytes;
    size_t failing_read;
    _Atomic size_t reads;
    unsigned restarts;
} test_text;

// `options` need no struct_size.
eddy_status test_text_open(eddy_text_reader **out, eddy_context *context, test_text *text,
                           eddy_text_reader_options options, eddy_error *err);

// Gives the dtype, a line end, and the rows as JSON Lines, restarting if it can. The caller frees
// `*out` with free(), on failure too.
eddy_status test_text_read(char **out, eddy_context *context, test_text *text,
                           eddy_text_reader_options options, eddy_error *err);
