// Making and combining predicates.
#include "array/predicate.h"

#include <math.h>
#include <stdlib.h>

// A set whose members lie this close together, or 64 to a word, gets a table.
enum {
    SMALL_TABLE_BITS = 1 << 16
};

const eddy_predicate EDDY_IS_VALID = {.kind = EDDY_PREDICATE_VALID};

// No scalar is near the ends of 256 bits, so a step to either side cannot overflow.
static eddy_integer_range integer_range(eddy_comparison comparison, eddy_i256 value) {
    eddy_integer_range range = {value, value};
    if (comparison == EDDY_LESS || comparison == EDDY_LESS_EQUAL)
        range.low = EDDY_I256_MIN;
    if (comparison == EDDY_GREATER || comparison == EDDY_GREATER_EQUAL)
        range.high = EDDY_I256_MAX;
    if (comparison == EDDY_LESS)
        eddy_i256_subtract(&range.high, value, eddy_i256_of(1));
    if (comparison == EDDY_GREATER)
        eddy_i256_add(&range.low, value, eddy_i256_of(1));
    return range;
}

static eddy_float_range float_range(eddy_comparison comparison, double value) {
    const eddy_float_range only_nan = {INFINITY, -INFINITY, true};
    const eddy_float_range nothing = {INFINITY, -INFINITY, false};
    switch (comparison) {
    case EDDY_LESS:
        if (value == -INFINITY)
            return nothing;
        return (eddy_float_range){-INFINITY, isnan(value) ? INFINITY : nextafter(value, -INFINITY),
                                  false};
    case EDDY_LESS_EQUAL:
        return (eddy_float_range){-INFINITY, isnan(value) ? INFINITY : value, isnan(value)};
    case EDDY_GREATER:
        if (isnan(value))
            return nothing;
        return value == INFINITY ? only_nan
                                 : (eddy_float_range){nextafter(value, INFINITY), INFINITY, true};
    case EDDY_GREATER_EQUAL:
        return isnan(value) ? only_nan : (eddy_float_range){value, INFINITY, true};
    default:
        return isnan(value) ? only_nan : (eddy_float_range){value, value, false};
    }
}

// A copy with a zero byte after it, which its size does not count.
static eddy_status copy_string(eddy_bytes *out, eddy_arena *arena, eddy_bytes value,
                               eddy_error *err) {
    uint8_t *copy = eddy_arena_allocate(arena, value.size + 1);
    if (copy == NULL)
        return eddy_fail_memory(err);
    eddy_copy(copy, value.data, value.size);
    copy[value.size] = 0;
    *out = (eddy_bytes){copy, value.size};
    return EDDY_OK;
}

static eddy_status string_range(eddy_string_range *out, eddy_arena *arena,
                                eddy_comparison comparison, eddy_bytes value, eddy_error *err) {
    EDDY_TRY(copy_string(&value, arena, value, err));
    eddy_bytes next = {value.data, value.size + 1};
    bool is_below = comparison == EDDY_LESS || comparison == EDDY_LESS_EQUAL;
    if (is_below)
        *out = (eddy_string_range){{value.data, 0}, comparison == EDDY_LESS ? value : next, true};
    else
        *out = (eddy_string_range){.low = comparison == EDDY_GREATER ? next : value};
    return EDDY_OK;
}

eddy_status eddy_predicate_compare(eddy_predicate *out, eddy_arena *arena,
                                   eddy_comparison comparison, const eddy_scalar *value,
                                   eddy_error *err) {
    eddy_lane lane = value->dtype->lane;
    *out = (eddy_predicate){0};
    if (lane == EDDY_LANE_VIEW && comparison <= EDDY_NOT_EQUAL) {
        eddy_scalar *item = (eddy_scalar *)value;
        EDDY_TRY(eddy_predicate_in_list(out, arena, value->dtype, &item, 1, err));
    } else if (lane == EDDY_LANE_VIEW) {
        out->kind = EDDY_PREDICATE_STRING_RANGE;
        EDDY_TRY(string_range(&out->strings, arena, comparison, value->bytes, err));
    } else if (eddy_lane_is_float(lane)) {
        out->kind = EDDY_PREDICATE_FLOAT_RANGE;
        out->floats = float_range(comparison, eddy_scalar_as_float(value));
    } else {
        out->kind = EDDY_PREDICATE_INTEGER_RANGE;
        out->integers = integer_range(comparison, value->number.integer);
    }
    out->is_negated = comparison == EDDY_NOT_EQUAL;
    return EDDY_OK;
}

static int order_integers(const void *left, const void *right) {
    return eddy_i256_compare(*(const eddy_i256 *)left, *(const eddy_i256 *)right);
}

static int order_floats(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static int order_strings(const void *left, const void *right) {
    return eddy_bytes_compare(*(const eddy_bytes *)left, *(const eddy_bytes *)right);
}

// Returns how many are left.
static size_t sort_distinct(void *items, size_t count, size_t size,
                            int (*order)(const void *, const void *)) {
    qsort(items, count, size, order);
    uint8_t *bytes = items;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || order(bytes + (kept - 1) * size, bytes + i * size) != 0)
            memmove(bytes + kept++ * size, bytes + i * size, size);
    }
    return kept;
}

static eddy_status integer_set(eddy_predicate *out, eddy_arena *arena, eddy_i256 *members,
                               size_t count, eddy_error *err) {
    count = sort_distinct(members, count, sizeof *members, order_integers);
    *out = (eddy_predicate){.kind = EDDY_PREDICATE_INTEGER_RANGE,
                            .integers = {eddy_i256_of(1), eddy_i256_of(0)}};
    if (count == 0)
        return EDDY_OK;
    eddy_integer_range bounds = {members[0], members[count - 1]};
    eddy_i256 span;
    eddy_i256_subtract(&span, bounds.high, bounds.low);
    if (eddy_i256_compare(span, eddy_i256_of(count - 1)) == 0) {
        out->integers = bounds;
        return EDDY_OK;
    }

    uint64_t *table = NULL;
    if (eddy_i256_compare(span, eddy_i256_of(SMALL_TABLE_BITS + (eddy_i128)64 * count)) < 0) {
        table = eddy_arena_zeroed(arena, eddy_words_for(span.limbs[0] + 1), sizeof *table);
        if (table == NULL)
            return eddy_fail_memory(err);
        for (size_t i = 0; i < count; i++)
            eddy_bit_put(table, members[i].limbs[0] - bounds.low.limbs[0], true);
    }
    *out = (eddy_predicate){.kind = EDDY_PREDICATE_INTEGER_SET,
                            .integer_set = {bounds, members, count, table}};
    return EDDY_OK;
}

eddy_status eddy_predicate_in_list(eddy_predicate *out, eddy_arena *arena, const eddy_dtype *dtype,
                                   eddy_scalar *const *items, size_t count, eddy_error *err) {
    void *members = eddy_arena_zeroed(arena, count, sizeof(eddy_i256));
    if (members == NULL)
        return eddy_fail_memory(err);
    bool is_float = eddy_lane_is_float(dtype->lane);
    bool with_nan = false;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (items[i]->is_null)
            continue;
        if (dtype->lane == EDDY_LANE_VIEW)
            EDDY_TRY(copy_string((eddy_bytes *)members + kept++, arena, items[i]->bytes, err));
        else if (!is_float)
            ((eddy_i256 *)members)[kept++] = items[i]->number.integer;
        else if (isnan(eddy_scalar_as_float(items[i])))
            with_nan = true;
        else
            ((double *)members)[kept++] = eddy_scalar_as_float(items[i]);
    }

    if (dtype->lane == EDDY_LANE_VIEW) {
        kept = sort_distinct(members, kept, sizeof(eddy_bytes), order_strings);
        *out = (eddy_predicate){.kind = EDDY_PREDICATE_STRING_SET, .string_set = {members, kept}};
        return EDDY_OK;
    }
    if (!is_float)
        return integer_set(out, arena, members, kept, err);
    kept = sort_distinct(members, kept, sizeof(double), order_floats);
    *out =
        (eddy_predicate){.kind = EDDY_PREDICATE_FLOAT_SET, .float_set = {members, kept, with_nan}};
    return EDDY_OK;
}

eddy_predicate eddy_predicate_from_table(const uint64_t *table, size_t count) {
    // Where the bits change. With two changes or fewer they are a range, or all but one.
    size_t changes[3] = {count, count, count};
    size_t change_count = 0;
    uint64_t previous = count > 0 ? table[0] & 1 : 0;
    for (size_t i = 0; i < eddy_words_for(count) && change_count <= 2; i++) {
        uint64_t differs = (table[i] ^ (table[i] << 1 | previous)) & eddy_low_bits(count - 64 * i);
        previous = table[i] >> 63;
        for (; differs != 0 && change_count <= 2; differs &= differs - 1)
            changes[change_count++] = 64 * i + (size_t)__builtin_ctzll(differs);
    }
    if (change_count > 2) {
        eddy_integer_range bounds = {eddy_i256_of(0), eddy_i256_of(count - 1)};
        return (eddy_predicate){.kind = EDDY_PREDICATE_INTEGER_SET,
                                .integer_set = {.bounds = bounds, .table = table}};
    }
    bool starts_set = count > 0 && eddy_bit_get(table, 0);
    if (change_count == 0 && starts_set)
        return EDDY_IS_VALID;
    return (eddy_predicate){
        .kind = EDDY_PREDICATE_INTEGER_RANGE,
        .is_negated = starts_set,
        .integers = {eddy_i256_of(changes[0]), eddy_i256_of((eddy_i128)changes[1] - 1)},
    };
}

bool eddy_predicate_intersect(eddy_predicate *into, const eddy_predicate *other) {
    if (into->kind != other->kind || into->is_negated || other->is_negated)
        return false;
    switch (into->kind) {
    case EDDY_PREDICATE_INTEGER_RANGE:
        if (eddy_i256_compare(other->integers.low, into->integers.low) > 0)
            into->integers.low = other->integers.low;
        if (eddy_i256_compare(other->integers.high, into->integers.high) < 0)
            into->integers.high = other->integers.high;
        return true;
    case EDDY_PREDICATE_FLOAT_RANGE:
        into->floats.low = fmax(into->floats.low, other->floats.low);
        into->floats.high = fmin(into->floats.high, other->floats.high);
        into->floats.with_nan &= other->floats.with_nan;
        return true;
    case EDDY_PREDICATE_STRING_RANGE:
        if (eddy_bytes_compare(other->strings.low, into->strings.low) > 0)
            into->strings.low = other->strings.low;
        if (other->strings.has_high &&
            (!into->strings.has_high ||
             eddy_bytes_compare(other->strings.high, into->strings.high) < 0))
            into->strings.high = other->strings.high;
        into->strings.has_high |= other->strings.has_high;
        return true;
    default:
        return false;
    }
}

bool eddy_predicate_equal(const eddy_predicate *left, const eddy_predicate *right) {
    if (left == right)
        return true;
    if (left->kind != right->kind || left->is_negated != right->is_negated)
        return false;
    if (left->kind == EDDY_PREDICATE_INTEGER_RANGE)
        return memcmp(&left->integers, &right->integers, sizeof left->integers) == 0;
    if (left->kind == EDDY_PREDICATE_FLOAT_RANGE)
        return left->floats.low == right->floats.low && left->floats.high == right->floats.high &&
               left->floats.with_nan == right->floats.with_nan;
    return left->kind == EDDY_PREDICATE_VALID;
}

bool eddy_integer_range_clamp(eddy_i128 *low, eddy_i128 *high, const eddy_integer_range *range,
                              eddy_lane lane) {
    eddy_i256 least = eddy_i256_of(eddy_lane_min(lane));
    eddy_i256 greatest = eddy_i256_of(eddy_lane_max(lane));
    if (eddy_i256_compare(range->low, least) > 0)
        least = range->low;
    if (eddy_i256_compare(range->high, greatest) < 0)
        greatest = range->high;
    *low = eddy_i256_low(least);
    *high = eddy_i256_low(greatest);
    return eddy_i256_compare(least, greatest) <= 0;
}
