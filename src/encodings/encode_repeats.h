// Encoders that store repeated values once. They take values of any dtype that is not nested, and
// at least one row. See encoder.h for the rules.
#pragma once

#include "encodings/encoder.h"

// Every row that is not null equals row `row`, which is valid unless no row is. With some nulls
// that needs vortex.masked, and for readers before it gives a dictionary of one value.
eddy_status eddy_constant_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                                 const eddy_dtype *dtype, size_t row, eddy_error *err);

// `child`, which is made already and is not nullable, with the nulls of `values`. From release 54.
eddy_status eddy_masked_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                               eddy_array *child, eddy_error *err);

// Every row equals row `fill_row`, null or not, except for `count` ascending `rows`: at least one.
eddy_status eddy_sparse_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                               const eddy_dtype *dtype, size_t fill_row, const uint32_t *rows,
                               size_t count, eddy_error *err);

// `count` runs, each of equal values or of nulls, begin at ascending `starts`, the first at 0. Only
// for booleans and primitives, and from release 62 for text and binary.
eddy_status eddy_runend_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                               const eddy_dtype *dtype, const uint32_t *starts, size_t count,
                               eddy_error *err);

// `codes`, which are unsigned and carry the nulls, into `entries`: an array made already, whose
// dtype the result has.
eddy_status eddy_dict_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *codes,
                             eddy_array *entries, eddy_error *err);
