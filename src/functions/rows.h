// Row-level tools that the function families share.
#pragma once

#include "array/function.h"
#include "types/half.h"

// Marks a row as failed. Dead rows are left out, so that the reason is always a live row's.
static inline void eddy_call_fail(eddy_call *call, size_t row, eddy_status failure,
                                  const char *reason) {
    if (!eddy_bit_or_all(call->live, row))
        return;
    if (call->failure == EDDY_OK) {
        call->failure = failure;
        call->reason = reason;
        call->failed = EDDY_NO_BITS;
    }
    eddy_bit_put(call->failed.words, row, true);
}

// Item `index` of values in any integer or float lane.
static inline eddy_number eddy_number_at(const void *values, eddy_lane lane, size_t index) {
    if (eddy_lane_is_integer(lane))
        return (eddy_number){.integer = eddy_i256_load(values, lane, index)};
    eddy_number number = {.integer = {{0}}};
    memcpy(&number, (const uint8_t *)values + index * eddy_lane_size(lane), eddy_lane_size(lane));
    return number;
}

// Makes a flat or constant vector of f16 one of f32 in `storage`. Leaves any other alone.
static inline void eddy_vector_widen_halves(eddy_vector *vector, float *storage) {
    if (vector->lane != EDDY_LANE_F16)
        return;
    size_t count = vector->form == EDDY_FORM_CONSTANT ? 1 : vector->count;
    for (size_t i = 0; i < count; i++)
        storage[i] = eddy_half_to_float(((const uint16_t *)vector->data)[i]);
    vector->lane = EDDY_LANE_F32;
    vector->data = storage;
}

static inline eddy_bytes eddy_text_at(const eddy_vector *vector, size_t row) {
    const eddy_vector *values = eddy_vector_values(vector);
    const eddy_view *views = values->data;
    return eddy_view_bytes(&views[eddy_vector_slot(vector, row)], values->heap);
}

// Where a second block of values of at most 64 bits fits into room for one in the widest lane.
static inline void *eddy_second_half(void *spare) {
    return (uint8_t *)spare + EDDY_BLOCK * EDDY_WIDEST_LANE / 2;
}
