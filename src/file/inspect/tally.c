#include "file/inspect/tally.h"

#include <math.h>

#include "file/summary.h"

// The rows of a block with its least and greatest value.
typedef struct extremes {
    size_t min;
    size_t max;
    bool are_found;
} extremes;

static void note_row(extremes *rows, size_t row, bool is_least, bool is_greatest) {
    rows->min = is_least || !rows->are_found ? row : rows->min;
    rows->max = is_greatest || !rows->are_found ? row : rows->max;
    rows->are_found = true;
}

static eddy_i128 integer_at(const eddy_vector *block, size_t row) {
    if (block->lane == EDDY_LANE_BIT)
        return eddy_bit_get(block->data, row);
    uint64_t bits = eddy_integer_at(block->data, block->lane, row);
    return block->lane == EDDY_LANE_U64 ? (eddy_i128)bits : (int64_t)bits;
}

static void tally_integers(eddy_tally *tally, extremes *rows, const eddy_vector *block) {
    eddy_i128 sum = 0;
    eddy_i128 min = UINT64_MAX;
    eddy_i128 max = INT64_MIN;
    for (size_t i = 0; i < block->count; i++) {
        if (!eddy_bit_or_all(block->valid, i))
            continue;
        eddy_i128 value = integer_at(block, i);
        note_row(rows, i, value<min, value> max);
        min = EDDY_MIN(min, value);
        max = EDDY_MAX(max, value);
        sum += value;
    }
    tally->sum = eddy_i256_of(sum);
}

static void tally_decimals(eddy_tally *tally, extremes *rows, const eddy_vector *block) {
    eddy_i256 min = EDDY_I256_MAX;
    eddy_i256 max = EDDY_I256_MIN;
    for (size_t i = 0; i < block->count; i++) {
        if (!eddy_bit_or_all(block->valid, i))
            continue;
        eddy_i256 value = eddy_i256_load(block->data, block->lane, i);
        note_row(rows, i, eddy_i256_compare(value, min) < 0, eddy_i256_compare(value, max) > 0);
        min = rows->min == i ? value : min;
        max = rows->max == i ? value : max;
        tally->has_overflowed |= eddy_i256_add(&tally->sum, tally->sum, value);
    }
}

static void tally_floats(eddy_tally *tally, extremes *rows, const eddy_vector *block) {
    for (size_t i = 0; i < block->count; i++) {
        if (!eddy_bit_or_all(block->valid, i))
            continue;
        double value = eddy_float_at(block->data, block->lane, i);
        double min = eddy_float_at(block->data, block->lane, rows->min);
        double max = eddy_float_at(block->data, block->lane, rows->max);
        if (isnan(value))
            tally->nan_count++;
        else
            note_row(rows, i, value<min, value> max);
    }
}

static void tally_strings(extremes *rows, const eddy_vector *block) {
    const eddy_view *views = block->data;
    for (size_t i = 0; i < block->count; i++) {
        if (!eddy_bit_or_all(block->valid, i))
            continue;
        eddy_bytes value = eddy_view_bytes(&views[i], block->heap);
        eddy_bytes min = eddy_view_bytes(&views[rows->min], block->heap);
        eddy_bytes max = eddy_view_bytes(&views[rows->max], block->heap);
        note_row(rows, i, eddy_bytes_compare(value, min) < 0, eddy_bytes_compare(value, max) > 0);
    }
}

eddy_status eddy_tally_block(eddy_tally *out, eddy_context *context, const eddy_dtype *dtype,
                             const eddy_vector *block, eddy_error *err) {
    *out = (eddy_tally){0};
    for (size_t i = 0; i < block->count && block->valid != NULL; i++)
        out->null_count += !eddy_bit_get(block->valid, i);
    extremes rows = {0};
    if (block->lane == EDDY_LANE_VIEW)
        tally_strings(&rows, block);
    else if (eddy_lane_is_float(block->lane))
        tally_floats(out, &rows, block);
    else if (block->lane == EDDY_LANE_I128 || block->lane == EDDY_LANE_I256)
        tally_decimals(out, &rows, block);
    else if (block->lane != EDDY_LANE_SPAN)
        tally_integers(out, &rows, block);
    if (!rows.are_found)
        return EDDY_OK;
    EDDY_TRY(eddy_vector_scalar(&out->min, context, dtype, block, rows.min, err));
    return eddy_vector_scalar(&out->max, context, dtype, block, rows.max, err);
}

static void replace(eddy_scalar **bound, const eddy_scalar *value) {
    eddy_scalar_release(*bound);
    *bound = eddy_scalar_retain(value);
}

void eddy_tally_merge(eddy_tally *total, const eddy_tally *part) {
    total->null_count += part->null_count;
    total->nan_count += part->nan_count;
    total->has_overflowed |=
        part->has_overflowed || eddy_i256_add(&total->sum, total->sum, part->sum);
    if (part->min == NULL)
        return;
    if (total->min == NULL || eddy_bound_is_less(part->min, total->min))
        replace(&total->min, part->min);
    if (total->max == NULL || eddy_bound_is_less(total->max, part->max))
        replace(&total->max, part->max);
}

void eddy_tally_release(eddy_tally *tally) {
    eddy_scalar_release(tally->min);
    eddy_scalar_release(tally->max);
    *tally = (eddy_tally){0};
}
