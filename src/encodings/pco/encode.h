// Writing vortex.pco. See encodings/encoder.h for the rules.
#pragma once

#include "encodings/encoder.h"

// The first release that is known to read it, nulls included.
enum {
    EDDY_PCO_FIRST_READER = 56
};

// `dtype` is a primitive of 16, 32 or 64 bits, and at least one row is valid.
eddy_status eddy_pco_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                            const eddy_dtype *dtype, eddy_error *err);

// Roughly the bytes of buffers and metadata that eddy_pco_encode() would make, without the
// validity, found from a sample.
eddy_status eddy_pco_estimate(uint64_t *out, eddy_encoder *encoder, const eddy_vector *values,
                              eddy_error *err);
