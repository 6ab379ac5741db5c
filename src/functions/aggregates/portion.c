// Taking the valid rows out of a portion.
#include "functions/aggregates/families.h"
#include "kernels/bits.h"
#include "kernels/move.h"

size_t eddy_vector_valid_count(const eddy_vector *vector, eddy_isa isa) {
    if (vector->valid == NULL)
        return vector->count;
    return eddy_bit_kernels_for(isa)->count(vector->valid, vector->count);
}

uint64_t eddy_portion_count(const eddy_portion *portion, const uint64_t *bits, eddy_isa isa) {
    size_t count = portion->values.count;
    if (portion->repeats == NULL)
        return bits == NULL ? count : eddy_bit_kernels_for(isa)->count(bits, count);
    uint64_t total = 0;
    for (size_t row = 0; row < count; row++)
        total += eddy_bit_or_all(bits, row) ? portion->repeats[row] : 0;
    return total;
}

const void *eddy_portion_valid_values(const eddy_portion *portion, eddy_isa isa) {
    eddy_vector flat = portion->values;
    eddy_vector_flatten(&flat, eddy_vector_values(&flat)->lane, portion->spare->flat, isa);
    if (flat.valid == NULL)
        return flat.data;
    eddy_move_kernels_for(isa)->compress[eddy_lane_log2(flat.lane)](
        portion->spare->packed, flat.data, flat.valid, flat.count);
    return portion->spare->packed;
}

// Every row, null or not.
static const uint64_t *widen(const eddy_vector *vector, eddy_spare *spare, eddy_isa isa) {
    eddy_vector flat = *vector;
    eddy_lane lane = eddy_vector_values(vector)->lane;
    if (lane == EDDY_LANE_BIT) {
        for (size_t row = 0; row < flat.count; row++)
            spare->flat[row] = eddy_bit_get(flat.data, row);
        return spare->flat;
    }
    if (lane == EDDY_LANE_F16 || lane == EDDY_LANE_F32) {
        eddy_vector_flatten(&flat, lane, spare->packed, isa);
        for (size_t row = 0; row < flat.count; row++) {
            double value = eddy_float_at(flat.data, lane, row);
            memcpy(&spare->flat[row], &value, sizeof value);
        }
        return spare->flat;
    }
    eddy_vector_flatten(&flat, eddy_lane_size(lane) == 8 ? lane : EDDY_LANE_I64, spare->flat, isa);
    return flat.data;
}

eddy_words eddy_portion_words(const eddy_portion *portion, eddy_isa isa) {
    const eddy_vector *values = &portion->values;
    if (eddy_vector_is_all_null(values))
        return (eddy_words){0};
    eddy_spare *spare = portion->spare;
    eddy_words words = {values->count, widen(values, spare, isa),
                        portion->groups != NULL ? portion->groups : portion->repeats};
    if (values->valid == NULL)
        return words;
    const eddy_move_kernels *move = eddy_move_kernels_for(isa);
    words.count = move->compress[3](spare->packed, words.values, values->valid, values->count);
    words.values = spare->packed;
    if (words.companions != NULL) {
        move->compress[3](spare->companions, words.companions, values->valid, values->count);
        words.companions = spare->companions;
    }
    return words;
}
