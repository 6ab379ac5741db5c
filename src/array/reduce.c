#include "array/reduce.h"

#include "kernels/bits.h"

uint64_t eddy_stretch_wanted(const eddy_stretch *rows, eddy_isa isa) {
    uint64_t count = rows->stop - rows->start;
    if (rows->demand == NULL || count == 0)
        return count;
    uint64_t first = rows->start - rows->origin;
    const uint64_t *words = rows->demand + first / 64;
    uint64_t skipped = __builtin_popcountll(words[0] & eddy_low_bits(first % 64));
    return eddy_bit_kernels_for(isa)->count(words, first % 64 + count) - skipped;
}

eddy_status eddy_cursor_reduce(eddy_cursor *cursor, const eddy_stretch *rows, eddy_reducer *reducer,
                               eddy_error *err) {
    if (cursor->reduce == NULL)
        return eddy_reduce_blocks(cursor, rows, reducer, err);
    if (reducer->is_settled || eddy_stretch_wanted(rows, eddy_cursor_isa(cursor)) == 0)
        return EDDY_OK;
    return cursor->reduce(cursor, rows, reducer, err);
}

// The blocks are those of the cursor's own array, wherever the stretch starts.
eddy_status eddy_reduce_blocks(eddy_cursor *cursor, const eddy_stretch *rows, eddy_reducer *reducer,
                               eddy_error *err) {
    const eddy_bit_kernels *bits = eddy_bit_kernels_for(eddy_cursor_isa(cursor));
    eddy_block_bits demand = EDDY_NO_BITS;
    for (uint64_t start = rows->start; start < rows->stop && !reducer->is_settled;) {
        eddy_rows block = {.start = start,
                           .count = EDDY_MIN(rows->stop - start, EDDY_BLOCK - start % EDDY_BLOCK)};
        start += block.count;
        size_t kept = block.count;
        if (rows->demand != NULL) {
            eddy_bits_copy(demand.words, 0, rows->demand, block.start - rows->origin, block.count);
            kept = bits->count(demand.words, block.count);
        }
        if (kept == 0)
            continue;
        eddy_vector values;
        block.demand = kept < block.count ? demand.words : NULL;
        EDDY_TRY(block.demand != NULL ? eddy_cursor_select(&values, cursor, &block, kept, err)
                                      : eddy_cursor_read(&values, cursor, &block, err));
        EDDY_TRY(reducer->add(reducer, &values, NULL, err));
    }
    return EDDY_OK;
}

static const uint64_t *pick_bits(eddy_block_bits *out, const void *bits, const uint64_t *picks,
                                 size_t count) {
    *out = EDDY_NO_BITS;
    for (size_t i = 0; i < count; i++)
        out->words[i / 64] |= (uint64_t)eddy_bit_get(bits, picks[i]) << (i % 64);
    return out->words;
}

eddy_status eddy_reduce_picked(eddy_reducer *reducer, const eddy_vector *values,
                               const uint64_t *picks, size_t count, eddy_error *err) {
    if (count == 0 || reducer->is_settled)
        return EDDY_OK;
    eddy_block_bits bits;
    eddy_block_bits valid;
    eddy_vector picked = eddy_vector_coded(EDDY_LANE_U64, picks, count, values);
    if (values->lane == EDDY_LANE_BIT)
        picked =
            eddy_vector_flat(EDDY_LANE_BIT, pick_bits(&bits, values->data, picks, count), count);
    if (values->valid != NULL)
        picked.valid = pick_bits(&valid, values->valid, picks, count);
    return reducer->add(reducer, &picked, NULL, err);
}

// The two integers on either side of the mean, each repeated often enough, have the same total.
eddy_status eddy_reduce_total(eddy_reducer *reducer, eddy_i128 total, uint64_t count,
                              eddy_lane lane, eddy_error *err) {
    eddy_i128 below = total / count - (total % count < 0);
    uint64_t excess = (uint64_t)(total - below * count);
    uint64_t values[2] = {(uint64_t)below, (uint64_t)below + 1};
    uint64_t repeats[2] = {count - excess, excess};
    eddy_lane wide = eddy_lane_is_unsigned(lane) ? EDDY_LANE_U64 : EDDY_LANE_I64;
    return reducer->add(reducer, &eddy_vector_flat(wide, values, excess > 0 ? 2 : 1), repeats, err);
}
