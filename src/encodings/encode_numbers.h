// The encoders of fixed-width values. See encoder.h for the rules. Each takes at least one valid
// row, and where it says "filled", values that eddy_encode_fill_nulls() has been over.
#pragma once

#include "encodings/encode_rows.h"

// Filled booleans, primitives or decimals as they are, with their validity compressed. This one
// takes no rows, too.
eddy_status eddy_plain_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                              const eddy_dtype *dtype, eddy_error *err);

// How integers are cut to `width` bits, which is less than their type has.
typedef struct eddy_bit_cut {
    // Subtracted first, under a fastlanes.for node unless it is 0. Readers rely on no value being
    // below it, and on every difference fitting the type.
    uint64_t base;
    unsigned width;
    bool has_outliers; // Some values may need more bits, and so become patches.
} eddy_bit_cut;

// Filled integers.
eddy_status eddy_bitpacked_encode(eddy_array **out, eddy_encoder *encoder,
                                  const eddy_vector *values, const eddy_dtype *dtype,
                                  eddy_bit_cut cut, eddy_error *err);

// Filled signed integers, whose zigzag form is then cut with a base of 0.
eddy_status eddy_zigzag_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                               const eddy_dtype *dtype, eddy_bit_cut cut, eddy_error *err);

// Primitives without nulls. `starts` has a bit for the first row of each run.
eddy_status eddy_rle_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                            const eddy_dtype *dtype, const uint64_t *starts, eddy_error *err);

// `dtype` is a timestamp.
eddy_status eddy_datetimeparts_encode(eddy_array **out, eddy_encoder *encoder,
                                      const eddy_vector *values, const eddy_dtype *dtype,
                                      eddy_error *err);

// ALP stores a value times 10^e times 10^-f. `bits` is what a value then takes, patches included.
typedef struct eddy_alp_plan {
    unsigned e;
    unsigned f;
    unsigned bits;
} eddy_alp_plan;

// Finds good exponents for a sample of f32 or f64: from 1 to EDDY_BLOCK values, without nulls.
eddy_status eddy_alp_search(eddy_alp_plan *out, eddy_encoder *encoder, const eddy_vector *sample,
                            eddy_error *err);

// Sets `plan->bits` for the exponents that it has, on such a sample.
eddy_status eddy_alp_measure(eddy_alp_plan *plan, eddy_encoder *encoder, const eddy_vector *sample,
                             eddy_error *err);

// Filled floats.
eddy_status eddy_alp_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                            const eddy_dtype *dtype, eddy_alp_plan plan, eddy_error *err);

// ALP-RD keeps the low `right_width` bits of a float, and a code for the rest.
typedef struct eddy_alprd_plan {
    unsigned right_width;
    unsigned dictionary_length;
    uint16_t dictionary[8];
    unsigned bits;
} eddy_alprd_plan;

// Finds the best cut for a sample as above.
eddy_status eddy_alprd_search(eddy_alprd_plan *out, eddy_encoder *encoder,
                              const eddy_vector *sample, eddy_error *err);

// Filled floats.
eddy_status eddy_alprd_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                              const eddy_dtype *dtype, const eddy_alprd_plan *plan,
                              eddy_error *err);
