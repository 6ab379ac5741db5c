// Choosing encodings for text and binary.
#pragma once

#include "encodings/encoder.h"

// What one column carries from chunk to chunk: its choices and its symbol tables.
typedef struct eddy_string_history eddy_string_history;

// NULL may be freed.
void eddy_string_history_free(eddy_string_history *history);

// Compresses flat views, perhaps none or all null, as encoder.h describes. `dtype` is utf8 or
// binary. `*history` starts as NULL and is made on first need; `history` itself is NULL for values
// that have no successors, such as those that come back through eddy_encode_child(). Children of
// EDDY_ROLE_ENTRIES are all different.
eddy_status eddy_strings_compress(eddy_array **out, eddy_encoder *encoder,
                                  eddy_string_history **history, const eddy_vector *values,
                                  const eddy_dtype *dtype, eddy_role role, eddy_error *err);

// Roughly eddy_stored_size() of what they would compress to without a dictionary, found cheaply.
eddy_status eddy_strings_estimate(uint64_t *out, eddy_encoder *encoder, const eddy_vector *values,
                                  eddy_error *err);
