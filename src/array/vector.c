#include "array/vector.h"

#include "kernels/bits.h"
#include "kernels/move.h"

// Looks codes up in a dictionary whose lane is not the one wanted, a few at a time.
static void look_up_and_convert(uint8_t *out, eddy_lane lane, const eddy_vector *vector,
                                const eddy_move_kernels *move) {
    const eddy_vector *values = vector->dictionary;
    _Alignas(64) uint8_t found[2048];
    size_t step = sizeof found / eddy_lane_size(values->lane);
    unsigned code_log2 = eddy_lane_log2(vector->lane);
    for (size_t done = 0; done < vector->count; done += step) {
        size_t count = EDDY_MIN(step, vector->count - done);
        const uint8_t *codes = (const uint8_t *)vector->data + (done << code_log2);
        move->lookup[eddy_lane_log2(values->lane)][code_log2](found, values->data, codes, count);
        move->convert(out + done * eddy_lane_size(lane), lane, found, values->lane, count);
    }
}

void eddy_vector_write(void *out, eddy_lane lane, const eddy_vector *vector, eddy_isa isa) {
    if (lane == EDDY_LANE_BIT) {
        memmove(out, vector->data, eddy_words_for(vector->count) * sizeof(uint64_t));
        return;
    }
    const eddy_move_kernels *move = eddy_move_kernels_for(isa);
    const eddy_vector *values = eddy_vector_values(vector);
    unsigned log2 = eddy_lane_log2(lane);
    if (vector->form == EDDY_FORM_FLAT) {
        move->convert(out, lane, vector->data, vector->lane, vector->count);
    } else if (vector->form == EDDY_FORM_CONSTANT) {
        eddy_i256 value;
        move->convert(&value, lane, vector->data, vector->lane, 1);
        move->fill[log2](out, &value, vector->count);
    } else if (eddy_lane_log2(values->lane) == log2) {
        move->lookup[log2][eddy_lane_log2(vector->lane)](out, values->data, vector->data,
                                                         vector->count);
    } else {
        look_up_and_convert(out, lane, vector, move);
    }
}

void eddy_vector_flatten(eddy_vector *vector, eddy_lane lane, void *storage, eddy_isa isa) {
    const eddy_vector *values = eddy_vector_values(vector);
    bool has_same_bytes =
        vector->form == EDDY_FORM_FLAT && eddy_lane_log2(vector->lane) == eddy_lane_log2(lane);
    if (!has_same_bytes && lane != EDDY_LANE_BIT) {
        eddy_vector_write(storage, lane, vector, isa);
        vector->data = storage;
    }
    vector->heap = values->heap;
    vector->heap_count = values->heap_count;
    vector->dictionary = NULL;
    vector->form = EDDY_FORM_FLAT;
    vector->lane = lane;
}

eddy_lane eddy_vector_narrowest_lane(const eddy_vector *vector) {
    size_t word_count = eddy_lane_size(vector->lane) / sizeof(uint64_t);
    if (!eddy_lane_is_integer(vector->lane) || word_count == 0)
        return vector->lane;
    uint64_t magnitudes = 0;
    for (size_t i = 0; i < vector->count; i++) {
        if (!eddy_bit_or_all(vector->valid, i))
            continue;
        const uint64_t *words = (const uint64_t *)vector->data + i * word_count;
        uint64_t sign = vector->lane == EDDY_LANE_U64 ? 0 : 0 - (words[0] >> 63);
        magnitudes |= words[0] ^ sign;
        for (size_t k = 1; k < word_count; k++) {
            if (words[k] != sign)
                return vector->lane;
        }
    }
    unsigned log2 = (magnitudes > INT8_MAX) + (magnitudes > INT16_MAX) + (magnitudes > INT32_MAX);
    return vector->lane == EDDY_LANE_U64 ? (eddy_lane)log2 : eddy_lane_signed(log2);
}

void eddy_vector_compress(eddy_vector *vector, const uint64_t *keep, size_t kept, void *storage,
                          eddy_block_bits *valid_storage, eddy_isa isa) {
    const eddy_bit_kernels *bits = eddy_bit_kernels_for(isa);
    if (vector->valid != NULL && !eddy_vector_is_all_null(vector)) {
        bits->compress(valid_storage->words, vector->valid, keep, vector->count);
        vector->valid = valid_storage->words;
    }
    if (vector->form != EDDY_FORM_CONSTANT) {
        if (vector->lane == EDDY_LANE_BIT)
            bits->compress(storage, vector->data, keep, vector->count);
        else
            eddy_move_kernels_for(isa)->compress[eddy_lane_log2(vector->lane)](
                storage, vector->data, keep, vector->count);
        vector->data = storage;
    }
    vector->count = kept;
}

eddy_status eddy_vector_scalar(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                               const eddy_vector *vector, size_t row, eddy_error *err) {
    if (!eddy_bit_or_all(vector->valid, row))
        return eddy_scalar_null(out, context, dtype, err);
    const eddy_vector *values = eddy_vector_values(vector);
    size_t slot = eddy_vector_slot(vector, row);
    if (values->lane == EDDY_LANE_VIEW) {
        eddy_bytes bytes = eddy_view_bytes((const eddy_view *)values->data + slot, values->heap);
        return eddy_scalar_bytes(out, context, dtype, bytes, err);
    }
    eddy_number number = {0};
    size_t size = eddy_lane_size(values->lane);
    if (values->lane == EDDY_LANE_BIT)
        number.integer.limbs[0] = eddy_bit_get(values->data, slot);
    else if (eddy_lane_is_float(values->lane))
        memcpy(&number, (const uint8_t *)values->data + slot * size, size);
    else
        number.integer = eddy_i256_load(values->data, values->lane, slot);
    return eddy_scalar_from_number(out, context, dtype, number, err);
}
