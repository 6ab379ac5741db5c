// Testing a vector against a predicate.
#include <math.h>

#include "array/string_match.h"
#include "kernels/match.h"
#include "kernels/wide.h"

// Up to this many members, a vectorised pass for each beats a lookup for each row.
enum {
    FEW_MEMBERS = 6
};

static bool is_within(const eddy_integer_range *range, eddy_i256 value) {
    return eddy_i256_compare(range->low, value) <= 0 && eddy_i256_compare(value, range->high) <= 0;
}

static bool holds_integer(const eddy_predicate *predicate, eddy_i256 value) {
    if (predicate->kind == EDDY_PREDICATE_INTEGER_RANGE)
        return is_within(&predicate->integers, value);
    const eddy_integer_set *set = &predicate->integer_set;
    if (!is_within(&set->bounds, value))
        return false;
    if (set->table != NULL)
        return eddy_bit_get(set->table, value.limbs[0] - set->bounds.low.limbs[0]);
    size_t first = 0;
    for (size_t count = set->count; count > 1; count -= count / 2) {
        if (eddy_i256_compare(set->members[first + count / 2], value) <= 0)
            first += count / 2;
    }
    return set->count > 0 && eddy_i256_compare(set->members[first], value) == 0;
}

static bool holds_float(const eddy_predicate *predicate, double value) {
    if (predicate->kind == EDDY_PREDICATE_FLOAT_RANGE) {
        const eddy_float_range *range = &predicate->floats;
        return isnan(value) ? range->with_nan : range->low <= value && value <= range->high;
    }
    const eddy_float_set *set = &predicate->float_set;
    if (isnan(value))
        return set->with_nan;
    size_t first = 0;
    for (size_t count = set->count; count > 1; count -= count / 2) {
        if (set->members[first + count / 2] <= value)
            first += count / 2;
    }
    return set->count > 0 && set->members[first] == value;
}

static void test_range(eddy_block_bits *out, const eddy_integer_range *range,
                       const eddy_vector *flat, const eddy_match_kernels *match) {
    eddy_i128 low = 0;
    eddy_i128 high = 0;
    if (eddy_integer_range_clamp(&low, &high, range, flat->lane))
        match->range[eddy_lane_log2(flat->lane)](out->words, flat->data, flat->count, (uint64_t)low,
                                                 (uint64_t)(high - low));
    else
        *out = EDDY_NO_BITS;
}

// Returns false where no kernel applies.
static bool test_set(eddy_block_bits *out, const eddy_integer_set *set, const eddy_vector *flat,
                     const eddy_match_kernels *match) {
    eddy_i128 low = 0;
    eddy_i128 high = 0;
    if (!eddy_integer_range_clamp(&low, &high, &set->bounds, flat->lane))
        return true;
    if (set->members != NULL && set->count <= FEW_MEMBERS) {
        eddy_block_bits found = {0};
        for (size_t i = 0; i < set->count; i++) {
            test_range(&found, &(eddy_integer_range){set->members[i], set->members[i]}, flat,
                       match);
            for (size_t word = 0; word < EDDY_BLOCK_WORDS; word++)
                out->words[word] |= found.words[word];
        }
        return true;
    }
    if (set->table == NULL || !eddy_i256_fits_lane(set->bounds.low, flat->lane))
        return false;
    match->table[eddy_lane_log2(flat->lane)](out->words, flat->data, flat->count, (uint64_t)low,
                                             set->table, (uint64_t)(high - low) + 1);
    return true;
}

// A bound that 128 bits cannot hold lets all rows pass, or none.
static void test_wide_range(eddy_block_bits *out, const eddy_integer_range *range,
                            const eddy_vector *flat, eddy_isa isa) {
    bool has_low = eddy_i256_fits_i128(range->low), has_high = eddy_i256_fits_i128(range->high);
    if ((!has_low && !eddy_i256_is_negative(range->low)) ||
        (!has_high && eddy_i256_is_negative(range->high)))
        return;
    const eddy_wide_kernels *kernels = eddy_wide_kernels_for(isa);
    eddy_i128 low = eddy_i256_low(range->low), high = eddy_i256_low(range->high);
    eddy_operands row_and_low = {flat->data, &low, false, true, flat->count};
    eddy_operands high_and_row = {&high, flat->data, true, false, flat->count};
    if (has_low && has_high && low == high) {
        kernels->equal(out->words, &row_and_low);
        return;
    }
    eddy_block_bits below = EDDY_NO_BITS, above = EDDY_NO_BITS;
    if (has_low)
        kernels->less(below.words, &row_and_low);
    if (has_high)
        kernels->less(above.words, &high_and_row);
    for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
        out->words[i] = ~(below.words[i] | above.words[i]);
}

static void test_integers(eddy_block_bits *out, const eddy_predicate *predicate,
                          const eddy_vector *flat, const eddy_match_kernels *match) {
    if (flat->lane <= EDDY_LANE_I64) {
        if (predicate->kind == EDDY_PREDICATE_INTEGER_RANGE) {
            test_range(out, &predicate->integers, flat, match);
            return;
        }
        if (test_set(out, &predicate->integer_set, flat, match))
            return;
    }
    for (size_t i = 0; i < flat->count; i++)
        eddy_bit_put(out->words, i,
                     holds_integer(predicate, eddy_i256_load(flat->data, flat->lane, i)));
}

static void test_bits(eddy_block_bits *out, const eddy_predicate *predicate, const uint64_t *bits) {
    uint64_t if_set = holds_integer(predicate, eddy_i256_of(1)) ? UINT64_MAX : 0;
    uint64_t if_clear = holds_integer(predicate, eddy_i256_of(0)) ? UINT64_MAX : 0;
    for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
        out->words[i] = (bits[i] & if_set) | (~bits[i] & if_clear);
}

// The nearest float that is not below `value`.
static float round_up(double value) {
    float nearest = (float)value;
    return nearest < value ? nextafterf(nearest, INFINITY) : nearest;
}

static void test_floats(eddy_block_bits *out, const eddy_predicate *predicate,
                        const eddy_vector *flat, const eddy_match_kernels *match) {
    const eddy_float_range *range = &predicate->floats;
    bool is_range = predicate->kind == EDDY_PREDICATE_FLOAT_RANGE;
    if (is_range && flat->lane == EDDY_LANE_F64) {
        match->range_f64(out->words, flat->data, flat->count, range->low, range->high,
                         range->with_nan);
    } else if (is_range && flat->lane == EDDY_LANE_F32) {
        match->range_f32(out->words, flat->data, flat->count, round_up(range->low),
                         -round_up(-range->high), range->with_nan);
    } else {
        for (size_t i = 0; i < flat->count; i++)
            eddy_bit_put(out->words, i,
                         holds_float(predicate, eddy_float_at(flat->data, flat->lane, i)));
    }
}

// Ignores validity and negation.
static void test_flat(eddy_block_bits *out, const eddy_predicate *predicate,
                      const eddy_vector *flat, const uint64_t *demand, eddy_isa isa) {
    *out = EDDY_NO_BITS;
    if (flat->lane == EDDY_LANE_VIEW)
        eddy_string_test(out, predicate, flat, demand, isa);
    else if (flat->lane == EDDY_LANE_BIT)
        test_bits(out, predicate, flat->data);
    else if (eddy_lane_is_float(flat->lane))
        test_floats(out, predicate, flat, eddy_match_kernels_for(isa));
    else if (flat->lane == EDDY_LANE_I128 && predicate->kind == EDDY_PREDICATE_INTEGER_RANGE)
        test_wide_range(out, &predicate->integers, flat, isa);
    else
        test_integers(out, predicate, flat, eddy_match_kernels_for(isa));
}

// A word's worth of rows at a time, which is all that the stack has room for.
static void test_coded(eddy_block_bits *out, const eddy_predicate *predicate,
                       const eddy_vector *coded, eddy_isa isa) {
    eddy_i256 storage[64];
    *out = EDDY_NO_BITS;
    for (size_t done = 0; done < coded->count; done += 64) {
        eddy_vector piece = *coded;
        piece.data = (const uint8_t *)coded->data + done * eddy_lane_size(coded->lane);
        piece.count = EDDY_MIN(64, coded->count - done);
        eddy_vector_flatten(&piece, coded->dictionary->lane, storage, isa);
        eddy_block_bits bits;
        test_flat(&bits, predicate, &piece, NULL, isa);
        out->words[done / 64] = bits.words[0];
    }
}

void eddy_predicate_test(eddy_block_bits *out, const eddy_predicate *predicate,
                         const eddy_vector *vector, const uint64_t *demand, eddy_isa isa) {
    if (predicate->kind == EDDY_PREDICATE_VALID || eddy_vector_is_all_null(vector)) {
        *out = EDDY_ALL_BITS;
    } else if (vector->form == EDDY_FORM_FLAT) {
        test_flat(out, predicate, vector, demand, isa);
    } else if (vector->form == EDDY_FORM_CODED) {
        test_coded(out, predicate, vector, isa);
    } else {
        eddy_vector one = *vector;
        one.form = EDDY_FORM_FLAT;
        one.count = 1;
        test_flat(out, predicate, &one, NULL, isa);
        *out = (out->words[0] & 1) ? EDDY_ALL_BITS : EDDY_NO_BITS;
    }
    uint64_t flip = predicate->is_negated ? UINT64_MAX : 0;
    const uint64_t *valid = vector->valid != NULL ? vector->valid : EDDY_ALL_BITS.words;
    for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
        out->words[i] = (out->words[i] ^ flip) & valid[i];
}
