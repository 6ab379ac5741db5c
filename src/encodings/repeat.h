// One row of a vector as a constant vector.
#pragma once

#include "array/vector.h"

// `count` rows that all equal row `row` of `vector`, whose memory they point at.
static inline eddy_vector eddy_vector_repeat(const eddy_vector *vector, size_t row, size_t count) {
    const eddy_vector *values = eddy_vector_values(vector);
    if (eddy_vector_is_all_null(vector) || !eddy_bit_or_all(vector->valid, row))
        return eddy_vector_all_null(values->lane, count);
    size_t slot = eddy_vector_slot(vector, row);
    if (values->lane == EDDY_LANE_BIT)
        return eddy_vector_constant_bit(eddy_bit_get(values->data, slot), count);
    return (eddy_vector){
        .form = EDDY_FORM_CONSTANT,
        .lane = values->lane,
        .count = count,
        .data = (const uint8_t *)values->data + slot * eddy_lane_size(values->lane),
        .heap = values->heap,
        .heap_count = values->heap_count,
    };
}
