// Writing vortex.zstd. See encodings/encoder.h for the rules.
#pragma once

#include "encodings/encoder.h"

// The first releases that read it.
enum {
    EDDY_ZSTD_STRINGS_FIRST_READER = 42,
    EDDY_ZSTD_NULL_STRINGS_FIRST_READER = 56
};

// `dtype` is a primitive, utf8 or binary. No string has more than EDDY_ZSTD_LONGEST_STRING bytes.
eddy_status eddy_zstd_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                             const eddy_dtype *dtype, eddy_error *err);

// A frame of strings stays below 2 GiB, so that views can point into it.
#define EDDY_ZSTD_LONGEST_STRING ((size_t)1 << 30)
