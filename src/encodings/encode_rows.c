#include "encodings/encode_rows.h"

#include "kernels/bits.h"
#include "kernels/match.h"

size_t eddy_encode_count(const eddy_encoder *encoder, const uint64_t *bits, size_t count) {
    return eddy_bit_kernels_for(encoder->context->isa)->count(bits, count);
}

eddy_status eddy_encode_list(eddy_row_list *out, eddy_encoder *encoder, const uint64_t *bits,
                             size_t count, eddy_error *err) {
    size_t total = eddy_encode_count(encoder, bits, count);
    uint32_t *rows = eddy_encode_scratch(encoder, total, sizeof *rows);
    if (rows == NULL)
        return eddy_fail_memory(err);
    *out = (eddy_row_list){rows, total};
    for (size_t first = 0; first < count; first += 64) {
        uint64_t word = bits[first / 64] & eddy_low_bits(count - first);
        for (; word != 0; word &= word - 1)
            *rows++ = (uint32_t)first + (uint32_t)__builtin_ctzll(word);
    }
    return EDDY_OK;
}

eddy_status eddy_encode_outside(uint64_t **out, eddy_encoder *encoder, const eddy_vector *values,
                                uint64_t low, uint64_t span, eddy_error *err) {
    uint64_t *bits = eddy_encode_bitmap(encoder, values->count);
    if (bits == NULL)
        return eddy_fail_memory(err);
    const eddy_match_kernels *match = eddy_match_kernels_for(encoder->context->isa);
    match->range[eddy_lane_log2(values->lane)](bits, values->data, values->count, low, span);
    for (size_t i = 0; i < eddy_words_for(values->count); i++)
        bits[i] = ~bits[i] & (values->valid != NULL ? values->valid[i] : UINT64_MAX);
    *out = bits;
    return EDDY_OK;
}

static inline __attribute__((always_inline)) void fill_gaps(uint8_t *items, size_t size,
                                                            const uint64_t *keep, size_t count) {
    // Once row 0 has a value, each gap can copy the row before it.
    memmove(items, items + eddy_bits_next(keep, 0, count) * size, size);
    for (size_t first = 0; first < count; first += 64) {
        uint64_t gaps = ~(keep[first / 64] | (first == 0)) & eddy_low_bits(count - first);
        for (; gaps != 0; gaps &= gaps - 1) {
            uint8_t *item = items + (first + (size_t)__builtin_ctzll(gaps)) * size;
            memcpy(item, item - size, size);
        }
    }
}

void eddy_fill_gaps(void *items, size_t item_size, const uint64_t *keep, size_t count) {
    switch (item_size) {
    case 2:
        fill_gaps(items, 2, keep, count);
        break;
    case 4:
        fill_gaps(items, 4, keep, count);
        break;
    case 8:
        fill_gaps(items, 8, keep, count);
        break;
    default:
        fill_gaps(items, item_size, keep, count);
    }
}

eddy_status eddy_encode_fill_nulls(eddy_vector *out, eddy_encoder *encoder,
                                   const eddy_vector *values, eddy_error *err) {
    *out = *values;
    if (values->valid == NULL || eddy_bits_all(values->valid, values->count)) {
        out->valid = NULL;
        return EDDY_OK;
    }
    size_t size = eddy_lane_size(values->lane);
    void *filled = eddy_encode_scratch(encoder, values->count, size);
    if (filled == NULL)
        return eddy_fail_memory(err);
    memcpy(filled, values->data, values->count * size);
    eddy_fill_gaps(filled, size, values->valid, values->count);
    out->data = filled;
    return EDDY_OK;
}

eddy_status eddy_encode_row_list(eddy_array **out, eddy_encoder *encoder, eddy_row_list list,
                                 eddy_error *err) {
    eddy_vector rows = eddy_vector_flat(EDDY_LANE_U32, list.rows, list.count);
    return eddy_encode_integers(out, encoder, &rows, false, EDDY_ROLE_ENDS, err);
}
