// What the functions of strings share: their type rules, and reading and making a block of strings.
#pragma once

#include "encodings/strings/heap.h"
#include "functions/rows.h"
#include "functions/text/text.h"

// `name` is the function's, for the message.
eddy_status eddy_expect_text(const eddy_array *array, const char *name, eddy_error *err);
// Both must be text, or both binary. They may be one array.
eddy_status eddy_expect_strings(const eddy_array *left, const eddy_array *right, const char *name,
                                eddy_error *err);

// A lazy call that cannot fail on a row. Its arguments are those that are not NULL.
eddy_status eddy_string_call(eddy_array **out, const eddy_function *function,
                             const eddy_dtype *dtype, uint64_t options, const eddy_array *first,
                             const eddy_array *second, const eddy_array *third, eddy_error *err);

static inline bool eddy_call_is_on_text(const eddy_call *call) {
    return call->node->children[0]->dtype->storage->kind == EDDY_KIND_UTF8;
}

static inline eddy_bytes eddy_argument_text(const eddy_call *call, size_t argument, size_t row) {
    const eddy_vector *vector = &call->arguments[argument];
    const eddy_view *views = vector->data;
    return eddy_view_bytes(&views[vector->form == EDDY_FORM_FLAT ? row : 0], vector->heap);
}

// EDDY_INLINE_SIZE bytes as a number. An argument's short string has as many, padded with zeros.
static inline eddy_u128 eddy_load_inline(const uint8_t *bytes) {
    return eddy_load_u64(bytes) | (eddy_u128)eddy_load_u32(bytes + 8) << 64;
}

// Makes the view of a short string in registers. `bytes` is zero past `size`.
static inline void eddy_store_inline(eddy_view *out, eddy_u128 bytes, size_t size) {
    uint64_t words[] = {size | (uint64_t)bytes << 32, (uint64_t)(bytes >> 32)};
    memcpy(out, words, sizeof words);
}

// Lends a heap for the strings that a call makes in this block, kept in its `state`. They last
// until its next block, or for as long as someone retains their buffers.
eddy_status eddy_call_heap(eddy_string_heap **out, eddy_call *call, eddy_error *err);

// The view of the `size` bytes written into `room`, which are kept only if it points at them.
static inline eddy_view eddy_string_finish(eddy_string_heap *heap, eddy_string_room room,
                                           size_t size) {
    if (size > EDDY_INLINE_SIZE)
        eddy_string_heap_commit(heap, size);
    return eddy_view_of((eddy_bytes){room.bytes + room.offset, size}, room.source, room.offset);
}

typedef eddy_status eddy_make_string(eddy_view *out, eddy_string_heap *heap, const eddy_call *call,
                                     size_t row, eddy_error *err);
typedef bool eddy_test_row(const eddy_call *call, size_t row);

// Each of these is a whole `run`, into which the function for one live row is inlined.
static inline __attribute__((always_inline)) eddy_status
eddy_call_make_strings(eddy_vector *out, eddy_call *call, eddy_make_string *make, eddy_error *err) {
    eddy_string_heap *heap = NULL;
    EDDY_TRY(eddy_call_heap(&heap, call, err));
    eddy_view *views = call->storage;
    for (size_t row = 0; row < call->count; row++) {
        if (eddy_bit_or_all(call->live, row))
            EDDY_TRY(make(&views[row], heap, call, row, err));
        else
            views[row] = (eddy_view){0};
    }
    *out = eddy_string_heap_vector(heap, views, call->count);
    return EDDY_OK;
}

static inline __attribute__((always_inline)) eddy_vector eddy_call_test_rows(const eddy_call *call,
                                                                             eddy_test_row *test) {
    eddy_block_bits passed = EDDY_NO_BITS;
    for (size_t row = 0; row < call->count; row++) {
        if (eddy_bit_or_all(call->live, row))
            passed.words[row / 64] |= (uint64_t)test(call, row) << (row % 64);
    }
    memcpy(call->storage, &passed, sizeof passed);
    return eddy_vector_flat(EDDY_LANE_BIT, call->storage, call->count);
}
