#include "file/scan/zone_test.h"

#include <math.h>

#include "array/string_match.h"

// Whether a zone may hold values inside a predicate's range or set, and values outside.
typedef struct reach {
    bool inside;
    bool outside;
} reach;

static eddy_i256 integer_bound(const eddy_vector *bounds, size_t zone, eddy_i256 otherwise) {
    if (!eddy_zone_has(bounds, zone))
        return otherwise;
    if (bounds->lane == EDDY_LANE_BIT)
        return eddy_i256_of(eddy_bit_get(bounds->data, zone));
    return eddy_i256_load(bounds->data, bounds->lane, zone);
}

static reach integer_reach(const eddy_zones *zones, size_t zone, const eddy_predicate *predicate) {
    eddy_i256 min = integer_bound(&zones->min, zone, EDDY_I256_MIN);
    eddy_i256 max = integer_bound(&zones->max, zone, EDDY_I256_MAX);
    bool is_range = predicate->kind == EDDY_PREDICATE_INTEGER_RANGE;
    const eddy_integer_set *set = &predicate->integer_set;
    const eddy_integer_range *range = is_range ? &predicate->integers : &set->bounds;
    bool overlaps = eddy_i256_compare(range->low, max) <= 0 &&
                    eddy_i256_compare(min, range->high) <= 0 &&
                    eddy_i256_compare(range->low, range->high) <= 0;
    if (is_range)
        return (reach){overlaps, eddy_i256_compare(min, range->low) < 0 ||
                                     eddy_i256_compare(range->high, max) < 0};
    if (!overlaps || set->members == NULL)
        return (reach){overlaps, true};
    size_t last = 0; // The greatest member that is not above the zone.
    for (size_t count = set->count; count > 1; count -= count / 2) {
        if (eddy_i256_compare(set->members[last + count / 2], max) <= 0)
            last += count / 2;
    }
    bool inside = eddy_i256_compare(min, set->members[last]) <= 0;
    return (reach){inside, !inside || eddy_i256_compare(min, max) != 0};
}

static double float_bound(const eddy_vector *bounds, size_t zone, double otherwise) {
    double bound =
        eddy_zone_has(bounds, zone) ? eddy_float_at(bounds->data, bounds->lane, zone) : NAN;
    return isnan(bound) ? otherwise : bound;
}

static reach float_reach(const eddy_zones *zones, size_t zone, const eddy_predicate *predicate) {
    double min = float_bound(&zones->min, zone, -INFINITY);
    double max = float_bound(&zones->max, zone, INFINITY);
    reach found = {false, true};
    bool with_nan = false;
    if (predicate->kind == EDDY_PREDICATE_FLOAT_RANGE) {
        const eddy_float_range *range = &predicate->floats;
        found = (reach){range->low <= max && min <= range->high && range->low <= range->high,
                        min < range->low || range->high < max};
        with_nan = range->with_nan;
    } else {
        const eddy_float_set *set = &predicate->float_set;
        size_t last = 0;
        for (size_t count = set->count; count > 1; count -= count / 2)
            last += set->members[last + count / 2] <= max ? count / 2 : 0;
        found.inside = set->count > 0 && min <= set->members[last] && set->members[last] <= max;
        with_nan = set->with_nan;
    }
    bool may_have_nan = !eddy_zone_count_is(&zones->nan_count, zone, 0);
    found.inside |= may_have_nan && with_nan;
    found.outside |= may_have_nan && !with_nan;
    return found;
}

static eddy_bytes string_bound(const eddy_vector *bounds, size_t zone) {
    if (!eddy_zone_has(bounds, zone))
        return eddy_bytes_of("");
    return eddy_view_bytes((const eddy_view *)bounds->data + zone, bounds->heap);
}

static reach string_reach(const eddy_zones *zones, size_t zone, const eddy_predicate *predicate) {
    eddy_bytes min = string_bound(&zones->min, zone);
    eddy_bytes max = string_bound(&zones->max, zone);
    bool has_max = eddy_zone_has(&zones->max, zone);
    if (predicate->kind == EDDY_PREDICATE_LIKE) {
        eddy_bytes prefix = eddy_like_prefix(predicate->like);
        min.size = EDDY_MIN(min.size, prefix.size);
        return (reach){eddy_bytes_compare(min, prefix) <= 0 &&
                           (!has_max || eddy_bytes_compare(prefix, max) <= 0),
                       true};
    }
    if (predicate->kind == EDDY_PREDICATE_STRING_RANGE) {
        const eddy_string_range *range = &predicate->strings;
        bool is_below = has_max && eddy_bytes_compare(max, range->low) < 0;
        bool is_above = range->has_high && eddy_bytes_compare(range->high, min) <= 0;
        bool passes_high =
            range->has_high && (!has_max || eddy_bytes_compare(range->high, max) <= 0);
        return (reach){!is_below && !is_above,
                       passes_high || eddy_bytes_compare(min, range->low) < 0};
    }
    const eddy_string_set *set = &predicate->string_set;
    size_t first = 0; // The least member that is not below the zone.
    for (size_t count = set->count; count > 0;) {
        bool is_below = eddy_bytes_compare(set->members[first + count / 2], min) < 0;
        first += is_below ? count / 2 + 1 : 0;
        count = is_below ? count - count / 2 - 1 : count / 2;
    }
    bool inside =
        first < set->count && (!has_max || eddy_bytes_compare(set->members[first], max) <= 0);
    return (reach){inside, !inside || !has_max || !eddy_bytes_equal(min, max)};
}

bool eddy_zone_may_give(const eddy_zones *zones, size_t zone, uint64_t row_count,
                        const eddy_predicate *predicate, bool outcome) {
    if (eddy_zone_count_is(&zones->null_count, zone, row_count))
        return !outcome;
    if (!outcome && zones->may_have_nulls && !eddy_zone_count_is(&zones->null_count, zone, 0))
        return true;
    reach found = {true, false};
    switch (predicate->kind) {
    case EDDY_PREDICATE_VALID:
        break;
    case EDDY_PREDICATE_INTEGER_RANGE:
    case EDDY_PREDICATE_INTEGER_SET:
        found = integer_reach(zones, zone, predicate);
        break;
    case EDDY_PREDICATE_FLOAT_RANGE:
    case EDDY_PREDICATE_FLOAT_SET:
        found = float_reach(zones, zone, predicate);
        break;
    case EDDY_PREDICATE_STRING_RANGE:
    case EDDY_PREDICATE_STRING_SET:
    case EDDY_PREDICATE_LIKE:
        found = string_reach(zones, zone, predicate);
        break;
    }
    return outcome != predicate->is_negated ? found.inside : found.outside;
}
