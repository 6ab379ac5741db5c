// What the functions of nested values share, and the forms of them that only SQL needs.
#pragma once

#include "array/builder.h"
#include "array/function.h"
#include "eddy/compute_nested.h"
#include "encodings/variant/writer.h"

// Fails with EDDY_ETYPE, naming `user`, unless `dtype` is either list or a map.
eddy_status eddy_expect_list(const eddy_dtype *dtype, const char *user, eddy_error *err);

// For a kernel that keeps nothing else in its state: a binding that has just been emptied.
eddy_status eddy_call_block_binding(eddy_binding **out, eddy_call *call, eddy_error *err);

// An argument as a finished array that belongs to `binding`. Its rows are found by
// eddy_vector_slot(), so a constant has only one.
eddy_status eddy_call_plain_argument(eddy_array **out, const eddy_call *call, size_t index,
                                     const uint64_t *live, eddy_binding *binding, eddy_error *err);

static inline eddy_span eddy_span_at(const eddy_vector *vector, size_t row) {
    return ((const eddy_span *)vector->data)[vector->form == EDDY_FORM_CONSTANT ? 0 : row];
}

// eddy_array_list_length() as i64.
eddy_status eddy_array_list_length_signed(eddy_array **out, const eddy_array *list,
                                          eddy_error *err);

// eddy_array_list_extract(), where the first element is 1 and there is none at 0.
eddy_status eddy_array_list_extract_from_one(eddy_array **out, const eddy_array *list,
                                             const eddy_array *index, eddy_error *err);

// eddy_array_list_sum(), where a sum that does not fit fails.
eddy_status eddy_array_list_sum_checked(eddy_array **out, const eddy_array *list, eddy_error *err);

// The elements that the spans of `places`, an array of lists, start at. No valid list is empty.
eddy_status eddy_array_elements_at(eddy_array **out, const eddy_array *places, eddy_error *err);

// Finishes a block of variants as the result of a call. They belong to the writer's arena.
eddy_status eddy_call_give_variants(eddy_vector *out, const eddy_call *call,
                                    eddy_variant_writer *writer, eddy_error *err);

// Makes `*vector`, of spans into an argument's heap, independent of that argument. `*kept` starts
// as NULL, and stays with the kernel from block to block.
eddy_status eddy_call_keep_spans(eddy_vector *vector, eddy_builder **kept, const eddy_call *call,
                                 eddy_error *err);
