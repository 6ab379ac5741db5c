// Text that grows in memory, and the quoting of strings into it.
#pragma once

#include "base/buffer.h"

// Start one as `{.context = context}`, and release its `room` in the end.
typedef struct eddy_output {
    eddy_context *context;
    eddy_buffer room;
    size_t size;
} eddy_output;

eddy_status eddy_output_grow(eddy_output *output, size_t more, eddy_error *err);

// Makes room for `more` bytes at eddy_output_end().
static inline eddy_status eddy_output_reserve(eddy_output *output, size_t more, eddy_error *err) {
    return more < output->room.size - output->size ? EDDY_OK : eddy_output_grow(output, more, err);
}

static inline char *eddy_output_end(const eddy_output *output) {
    return (char *)output->room.data + output->size;
}

static inline eddy_bytes eddy_output_bytes(const eddy_output *output) {
    return (eddy_bytes){output->room.data, output->size};
}

static inline eddy_status eddy_output_put(eddy_output *output, eddy_bytes bytes, eddy_error *err) {
    EDDY_TRY(eddy_output_reserve(output, bytes.size, err));
    eddy_copy(eddy_output_end(output), bytes.data, bytes.size);
    output->size += bytes.size;
    return EDDY_OK;
}

static inline eddy_status eddy_output_word(eddy_output *output, const char *word, eddy_error *err) {
    return eddy_output_put(output, eddy_bytes_of(word), err);
}

// A JSON string. Bytes that are not UTF-8 become U+FFFD.
eddy_status eddy_output_json_string(eddy_output *output, eddy_bytes text, eddy_error *err);

// Printable ASCII as it is, and the rest as \xHH.
eddy_status eddy_output_binary(eddy_output *output, eddy_bytes bytes, bool as_json,
                               eddy_error *err);

// Text that is said to be JSON: on one line if it is, and otherwise as a string.
eddy_status eddy_output_json_text(eddy_output *output, eddy_bytes text, eddy_error *err);
