// The steps of finishing, and access to the plain arrays that it makes.
#pragma once

#include "encodings/finish.h"
#include "encodings/finish/read_plan.h"
#include "encodings/plain.h"

// A checked plain array of a fixed-width `dtype`, over values in its lane. `validity` may be NULL.
eddy_status eddy_plain_fixed(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                             uint64_t length, eddy_buffer values, const eddy_array *validity,
                             eddy_error *err);

// These complete `parts`, which has the dtype, the length and the validity, and make the array.
eddy_status eddy_finish_strings(eddy_array **out, const eddy_builder *builder,
                                eddy_array_parts parts, eddy_strings strings,
                                eddy_allowance *allowance, eddy_error *err);
eddy_status eddy_finish_nested(eddy_array **out, const eddy_builder *builder,
                               eddy_array_parts parts, eddy_strings strings,
                               const eddy_binding *binding, eddy_error *err);
// For the rows of struct nodes that `plan` reads.
eddy_status eddy_finish_fields(eddy_array **out, const eddy_read_plan *plan, eddy_array_parts parts,
                               eddy_strings strings, const eddy_binding *binding, eddy_error *err);

// A row of a plain array in the shape that finishing gives.
bool eddy_plain_is_valid(const eddy_array *plain, uint64_t row);
bool eddy_plain_bit(const eddy_array *plain, uint64_t row);
eddy_number eddy_plain_number(const eddy_array *plain, uint64_t row);
eddy_bytes eddy_plain_bytes(const eddy_array *plain, uint64_t row);
// The rows of child 0 that make up a list or a map.
eddy_span eddy_plain_elements(const eddy_array *plain, uint64_t row);
