// Writing vortex.varbin, vortex.fsst and vortex.onpair. See encodings/encoder.h for the rules.
#pragma once

#include "encodings/encoder.h"

// Strings end to end, with EDDY_SLACK readable bytes after them. A null row is empty.
typedef struct eddy_joined {
    eddy_buffer bytes;      // Below 2 GiB.
    const uint32_t *bounds; // One more than there are rows, from 0.
    size_t count;
    const uint64_t *valid;
} eddy_joined;

// The sum of the sizes of the valid rows of flat views.
uint64_t eddy_views_size(const eddy_vector *values);

// `size` is their eddy_views_size().
eddy_status eddy_join_views(eddy_joined *out, eddy_encoder *encoder, const eddy_vector *values,
                            size_t size, eddy_error *err);

// Compresses the `count + 1` offsets of some rows.
eddy_status eddy_encode_offsets(eddy_array **out, eddy_encoder *encoder, const uint32_t *offsets,
                                size_t count, eddy_error *err);

// Compresses the size of each row.
eddy_status eddy_encode_lengths(eddy_array **out, eddy_encoder *encoder, const eddy_joined *text,
                                eddy_error *err);

// Gives `parts` the length and the validity of `text`, and makes the array.
eddy_status eddy_joined_finish(eddy_array **out, eddy_encoder *encoder, const eddy_joined *text,
                               eddy_array_parts parts, eddy_error *err);

eddy_status eddy_varbin_encode(eddy_array **out, eddy_encoder *encoder, const eddy_joined *text,
                               const eddy_dtype *dtype, eddy_error *err);

// Copies about `size` bytes of `text`, or all if it has no more, as short stretches from all over.
// Their order is scattered, so the first rows of the sample are a fair sample too.
eddy_status eddy_joined_sample(eddy_joined *out, eddy_encoder *encoder, const eddy_joined *text,
                               size_t size, eddy_error *err);

// The first row that starts at or after byte `at`, or the number of rows.
size_t eddy_joined_row_from(const eddy_joined *text, size_t at);
