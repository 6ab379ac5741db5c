#include "file/write/bounds.h"

#include "kernels/bits.h"
#include "kernels/move.h"
#include "kernels/reduce.h"

static uint64_t sign_of(eddy_lane lane) {
    return (uint64_t)1 << (8 * eddy_lane_size(lane) - 1);
}

static bool is_nan(uint64_t bits, eddy_lane lane) {
    static const uint64_t INFINITY_BITS[] = {0x7c00, 0x7f800000, 0x7ff0000000000000};
    return (bits & ~sign_of(lane)) > INFINITY_BITS[lane - EDDY_LANE_F16];
}

// Ranks floats with -0.0 below 0.0.
static int64_t rank_of(const eddy_bound *bound, eddy_lane lane) {
    uint64_t bits = bound->number.integer.limbs[0];
    int64_t magnitude = (int64_t)(bits & ~sign_of(lane));
    return (bits & sign_of(lane)) != 0 ? -1 - magnitude : magnitude;
}

static bool is_below(const eddy_bound *left, const eddy_bound *right, eddy_lane lane) {
    if (lane == EDDY_LANE_VIEW)
        return eddy_bytes_compare(eddy_bound_text(left), eddy_bound_text(right)) < 0;
    if (eddy_lane_is_float(lane))
        return rank_of(left, lane) < rank_of(right, lane);
    return eddy_i256_compare(left->number.integer, right->number.integer) < 0;
}

static void include(eddy_bounds *bounds, const eddy_bound *min, const eddy_bound *max,
                    eddy_lane lane) {
    if (!bounds->has_values || is_below(min, &bounds->min, lane))
        memcpy(&bounds->min, min, sizeof *min);
    if (!bounds->has_values || is_below(&bounds->max, max, lane))
        memcpy(&bounds->max, max, sizeof *max);
    bounds->has_values = true;
}

void eddy_bounds_merge(eddy_bounds *into, const eddy_bounds *other, eddy_lane lane) {
    into->row_count += other->row_count;
    into->null_count += other->null_count;
    into->nan_count += other->nan_count;
    if (other->has_values)
        include(into, &other->min, &other->max, lane);
}

// Each points to one value in `lane`.
static void include_numbers(eddy_bounds *bounds, const void *min, const void *max, eddy_lane lane) {
    const void *values[] = {min, max};
    eddy_bound pair[2];
    memset(pair, 0, sizeof pair);
    for (size_t i = 0; i < 2; i++) {
        if (eddy_lane_is_float(lane))
            memcpy(&pair[i].number, values[i], eddy_lane_size(lane));
        else
            pair[i].number.integer = eddy_i256_load(values[i], lane, 0);
    }
    include(bounds, &pair[0], &pair[1], lane);
}

static void add_wide(eddy_bounds *bounds, const uint8_t *values, eddy_lane lane, size_t count) {
    size_t least = 0;
    size_t greatest = 0;
    if (lane == EDDY_LANE_I128) {
        const eddy_i128 *items = (const eddy_i128 *)values;
        for (size_t i = 1; i < count; i++) {
            least = items[i] < items[least] ? i : least;
            greatest = items[i] > items[greatest] ? i : greatest;
        }
    } else {
        const eddy_i256 *items = (const eddy_i256 *)values;
        for (size_t i = 1; i < count; i++) {
            least = eddy_i256_compare(items[i], items[least]) < 0 ? i : least;
            greatest = eddy_i256_compare(items[i], items[greatest]) > 0 ? i : greatest;
        }
    }
    size_t size = eddy_lane_size(lane);
    include_numbers(bounds, values + least * size, values + greatest * size, lane);
}

// Packs the floats that are not NaN into `out`, which may be `values`, and returns how many.
static size_t drop_nans(uint8_t *out, const uint8_t *values, eddy_lane lane, size_t count) {
    size_t size = eddy_lane_size(lane);
    eddy_lane as_bits = (eddy_lane)(EDDY_LANE_U8 + eddy_lane_log2(lane));
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = eddy_integer_at(values, as_bits, i);
        memcpy(out + kept * size, &bits, size);
        kept += !is_nan(bits, lane);
    }
    return kept;
}

static void add_numbers(eddy_bounds *bounds, const void *values, eddy_lane lane, size_t count,
                        void *scratch, eddy_isa isa) {
    if (eddy_lane_size(lane) > sizeof(uint64_t)) {
        add_wide(bounds, values, lane, count);
        return;
    }
    const eddy_reduce_kernels *reduce = eddy_reduce_kernels_for(isa);
    uint64_t max = reduce->extreme(values, lane, count, true);
    if (eddy_lane_is_float(lane) && is_nan(max, lane)) {
        size_t kept = drop_nans(scratch, values, lane, count);
        bounds->nan_count += count - kept;
        if (kept == 0)
            return;
        values = scratch;
        count = kept;
        max = reduce->extreme(values, lane, count, true);
    }
    uint64_t min = reduce->extreme(values, lane, count, false);
    include_numbers(bounds, &min, &max, lane);
}

static void add_booleans(eddy_bounds *bounds, const eddy_vector *values, size_t start, size_t count,
                         const uint64_t *valid, size_t valid_count, eddy_isa isa) {
    eddy_block_bits bits = {0};
    eddy_bits_copy(bits.words, 0, values->data, start, count);
    eddy_block_and(bits.words, bits.words, valid);
    size_t true_count = eddy_bit_kernels_for(isa)->count(bits.words, count);
    uint64_t min = true_count == valid_count;
    uint64_t max = true_count > 0;
    include_numbers(bounds, &min, &max, EDDY_LANE_U64);
}

// Views hold zeros after a short string, so this orders strings unless it ties.
static uint32_t key_of(const eddy_view *view) {
    return __builtin_bswap32(eddy_load_u32(view->prefix));
}

static int compare_views(const eddy_view *left, const eddy_view *right,
                         const eddy_heap_entry *heap) {
    if (memcmp(left, right, sizeof *left) == 0)
        return 0;
    return eddy_bytes_compare(eddy_view_bytes(left, heap), eddy_view_bytes(right, heap));
}

static void set_text(eddy_bound *bound, eddy_bytes text) {
    memset(bound, 0, sizeof *bound);
    bound->text.size = (uint8_t)EDDY_MIN(text.size, sizeof bound->text.bytes);
    memcpy(bound->text.bytes, text.data, bound->text.size);
}

// Looks at the rows from `start` up to `stop` that `wanted` has, or at all if that is NULL.
static void add_strings(eddy_bounds *bounds, const eddy_vector *values, const uint64_t *wanted,
                        size_t start, size_t stop) {
    const eddy_view *views = values->data;
    start = wanted != NULL ? eddy_bits_next(wanted, start, stop) : start;
    if (start >= stop)
        return;
    const eddy_view *least = &views[start];
    const eddy_view *greatest = least;
    uint32_t least_key = key_of(least);
    uint32_t greatest_key = least_key;
    for (size_t i = start + 1; i < stop; i++) {
        uint32_t key = key_of(&views[i]);
        if ((key > least_key && key < greatest_key) || !eddy_bit_or_all(wanted, i))
            continue;
        if (key < least_key ||
            (key == least_key && compare_views(&views[i], least, values->heap) < 0)) {
            least = &views[i];
            least_key = key;
        } else if (key > greatest_key ||
                   (key == greatest_key && compare_views(&views[i], greatest, values->heap) > 0)) {
            greatest = &views[i];
            greatest_key = key;
        }
    }
    eddy_bound pair[2];
    set_text(&pair[0], eddy_view_bytes(least, values->heap));
    set_text(&pair[1], eddy_view_bytes(greatest, values->heap));
    include(bounds, &pair[0], &pair[1], EDDY_LANE_VIEW);
}

static void add_block(eddy_bounds *bounds, const eddy_vector *values, size_t start, size_t count,
                      void *scratch, eddy_isa isa) {
    eddy_block_bits bits = {0};
    size_t valid_count = count;
    if (values->valid != NULL) {
        eddy_bits_copy(bits.words, 0, values->valid, start, count);
        valid_count = eddy_bit_kernels_for(isa)->count(bits.words, count);
    }
    bounds->null_count += count - valid_count;
    const uint64_t *valid = valid_count < count ? bits.words : NULL;
    if (valid_count == 0 || values->lane >= EDDY_LANE_VIEW)
        return;
    if (values->lane == EDDY_LANE_BIT) {
        add_booleans(bounds, values, start, count, valid, valid_count, isa);
        return;
    }
    unsigned log2 = eddy_lane_log2(values->lane);
    const void *items = (const uint8_t *)values->data + (start << log2);
    if (valid != NULL) {
        eddy_move_kernels_for(isa)->compress[log2](scratch, items, valid, count);
        items = scratch;
    }
    add_numbers(bounds, items, values->lane, valid_count, scratch, isa);
}

void eddy_bounds_add(eddy_bounds *bounds, const eddy_vector *values, size_t start, size_t count,
                     void *scratch, eddy_isa isa) {
    bounds->row_count += count;
    for (size_t done = 0; done < count; done += EDDY_BLOCK)
        add_block(bounds, values, start + done, EDDY_MIN(count - done, EDDY_BLOCK), scratch, isa);
    if (values->lane == EDDY_LANE_VIEW)
        add_strings(bounds, values, values->valid, start, start + count);
}

void eddy_bounds_add_coded(eddy_bounds *bounds, const eddy_vector *entries,
                           const eddy_vector *codes, size_t start, size_t count) {
    const uint16_t *items = codes->data;
    const uint64_t *valid = codes->valid;
    bool is_used[EDDY_BLOCK] = {0};
    for (size_t i = start; i < start + count && valid == NULL; i++)
        is_used[items[i]] = true;
    for (size_t i = start; i < start + count && valid != NULL; i++) {
        if (eddy_bit_get(valid, i))
            is_used[items[i]] = true;
        else
            bounds->null_count++;
    }
    eddy_block_bits used = {0};
    for (size_t i = 0; i < entries->count; i++)
        eddy_bit_put(used.words, i, is_used[i]);
    bounds->row_count += count;
    add_strings(bounds, entries, used.words, 0, entries->count);
}
