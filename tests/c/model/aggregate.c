#include "model/aggregate.h"

#include <float.h>
#include <math.h>

#include "model/graph.h"
#include "model/store.h"

const char *aggregation_name(eddy_aggregation aggregation) {
    static const char *const NAMES[AGGREGATION_COUNT] = {"count",
                                                         "sum",
                                                         "min",
                                                         "max",
                                                         "mean",
                                                         "min_max",
                                                         "bounded_min",
                                                         "bounded_max",
                                                         "first",
                                                         "last",
                                                         "null_count",
                                                         "nan_count",
                                                         "all_null",
                                                         "all_non_null",
                                                         "all_nan",
                                                         "all_non_nan",
                                                         "is_constant",
                                                         "is_sorted",
                                                         "all_non_distinct",
                                                         "uncompressed_size",
                                                         "bloom_filter",
                                                         "count_distinct"};
    return NAMES[aggregation];
}

static bool is_ordered(type dtype) {
    dtype = storage_of(dtype);
    if (eddy_dtype_kind(dtype) == EDDY_KIND_FIXED_SIZE_LIST)
        return eddy_dtype_equal(item_type(dtype, 0), integer_type(false, 1, false));
    return is_flat(dtype) && eddy_dtype_kind(dtype) != EDDY_KIND_NULL;
}

static type mean_type(type dtype) {
    if (!is_decimal(dtype))
        return eddy_dtype_primitive(EDDY_F64, true);
    int scale = eddy_dtype_scale(dtype) + 4;
    return decimal_type((int)smaller(eddy_dtype_precision(dtype) + 4, 76), scale < 76 ? scale : 76,
                        true);
}

type aggregate_type(eddy_aggregation aggregation, type dtype) {
    type count = integer_type(false, 8, false);
    type truth = eddy_dtype_bool(false);
    bool adds = is_number(dtype) || is_bool(dtype);
    bool has_values = eddy_dtype_kind(storage_of(dtype)) != EDDY_KIND_NULL;
    switch (aggregation) {
    case EDDY_SUM:
        return adds ? sum_type(dtype) : NULL;
    case EDDY_MEAN:
        return adds ? mean_type(dtype) : NULL;
    case EDDY_MIN:
    case EDDY_MAX:
    case EDDY_BOUNDED_MIN:
    case EDDY_BOUNDED_MAX:
        return is_ordered(dtype) ? dtype : NULL;
    case EDDY_MIN_MAX: {
        type bound = nullable_if(dtype, false);
        eddy_field fields[] = {{bytes_of("min"), bound}, {bytes_of("max"), bound}};
        return is_ordered(dtype) ? struct_type(fields, 2, true) : NULL;
    }
    case EDDY_FIRST:
    case EDDY_LAST:
        return dtype;
    case EDDY_NAN_COUNT:
        return is_float(dtype) ? count : NULL;
    case EDDY_ALL_NULL:
    case EDDY_ALL_NON_NULL:
        return truth;
    case EDDY_ALL_NAN:
    case EDDY_ALL_NON_NAN:
        return is_float(dtype) ? truth : NULL;
    case EDDY_IS_CONSTANT:
        return is_comparable(dtype) && has_values ? truth : NULL;
    case EDDY_IS_SORTED:
        return is_ordered(dtype) ? truth : NULL;
    case EDDY_ALL_NON_DISTINCT:
        return is_struct(dtype) && eddy_dtype_field_count(dtype) == 2 && is_comparable(dtype) &&
                       is_same_type(item_type(dtype, 0), item_type(dtype, 1))
                   ? truth
                   : NULL;
    case EDDY_UNCOMPRESSED_SIZE:
        return is_comparable(dtype) ? count : NULL;
    case EDDY_BLOOM_FILTER:
        return is_flat(dtype) && has_values ? eddy_dtype_binary(false) : NULL;
    case EDDY_COUNT_DISTINCT:
        return is_flat(dtype) && has_values ? count : NULL;
    default:
        return count;
    }
}

static bool is_nan(cell row) {
    return !is_null(row) && row.value->tag == TAG_FLOAT && isnan(row.value->real);
}

static column values_of(column rows, bool skips_nans) {
    column values = new_column(rows.dtype, rows.length);
    values.length = 0;
    for (size_t i = 0; i < rows.length; i++) {
        if (!is_null(rows.cells[i]) && !(skips_nans && is_nan(rows.cells[i])))
            values.cells[values.length++] = rows.cells[i];
    }
    return values;
}

static cell extreme_of(column values, int direction) {
    cell best = values.length > 0 ? values.cells[0] : NULL_CELL;
    for (size_t i = 1; i < values.length; i++)
        best = direction * order_of(values.cells[i], best) > 0 ? values.cells[i] : best;
    return best;
}

static cell mean_of(column values, type result) {
    if (values.length == 0)
        return NULL_CELL;
    if (is_float(values.dtype)) {
        cell sum = sum_of(values.cells, values.length, result);
        if (!is_settled(sum))
            return sum;
        cell mean = float_cell(sum.value->real / (double)values.length, result);
        ((datum *)mean.value)->tolerance = sum.value->tolerance;
        return mean;
    }
    big total = {0};
    for (size_t i = 0; i < values.length; i++)
        total = big_add(total, values.cells[i].value->integer);
    if (is_decimal(result)) {
        int digits = eddy_dtype_scale(result) - eddy_dtype_scale(values.dtype);
        big mean = big_divide(big_multiply(total, big_power_of_ten(digits)),
                              big_of((int64_t)values.length));
        return fits(mean, result) ? big_cell(mean) : failed_cell(EDDY_EOVERFLOW);
    }
    __int128 exact = 0;
    big_store(&exact, sizeof exact, total);
    cell mean = float_cell((long double)exact / values.length, result);
    ((datum *)mean.value)->tolerance = 2 * DBL_EPSILON * fabs(mean.value->real);
    return mean;
}

// Whether each row is above the one before it, or equal to it, as allowed.
static bool all_follow(column rows, bool may_rise, bool may_stay) {
    for (size_t i = 1; i < rows.length; i++) {
        int order = order_of(rows.cells[i], rows.cells[i - 1]);
        if (!(order > 0 && may_rise) && !(order == 0 && may_stay))
            return false;
    }
    return true;
}

static bool all_non_distinct(column values) {
    for (size_t i = 0; i < values.length; i++) {
        if (order_of(values.cells[i].value->items[0], values.cells[i].value->items[1]) != 0)
            return false;
    }
    return true;
}

static cell count_distinct(column values) {
    sort_column(values);
    size_t count = values.length > 0;
    for (size_t i = 1; i < values.length; i++)
        count += order_of(values.cells[i], values.cells[i - 1]) != 0;
    return int_cell((int64_t)count);
}

// For the aggregates whose result only the library defines: it may not depend on the encoding, the
// batches or the merges.
static cell aggregate_of_plain(column rows, const request *asked) {
    eddy_array *plain = MAKE(eddy_array_compute, store(rows, 0), EDDY_STRINGS_DEFAULT);
    eddy_scalar *scalar = NULL;
    expect_ok(
        eddy_array_aggregate(&scalar, plain, asked->aggregation, &asked->options, &test_error));
    return cell_of_scalar(own_scalar(scalar));
}

cell aggregate_of(column rows, const request *asked) {
    column valid = values_of(rows, false);
    column values = values_of(rows, asked->options.skip_nans);
    size_t nans = valid.length - values_of(rows, true).length;
    column ends = asked->options.keep_nulls ? rows : valid;
    switch (asked->aggregation) {
    case EDDY_COUNT:
        return int_cell((int64_t)values.length);
    case EDDY_SUM:
        if (values.length == 0 && valid.length > 0)
            return float_cell(0, asked->result); // Skipped NaNs alone.
        return sum_of(values.cells, values.length, asked->result);
    case EDDY_MIN:
    case EDDY_BOUNDED_MIN:
        return extreme_of(values, -1);
    case EDDY_MAX:
    case EDDY_BOUNDED_MAX:
        return extreme_of(values, 1);
    case EDDY_MEAN:
        return mean_of(values, asked->result);
    case EDDY_MIN_MAX: {
        cell *both = NEW(cell, 2);
        both[0] = extreme_of(values, -1);
        both[1] = extreme_of(values, 1);
        return values.length > 0 ? items_cell(both, 2) : NULL_CELL;
    }
    case EDDY_FIRST:
        return ends.length > 0 ? ends.cells[0] : NULL_CELL;
    case EDDY_LAST:
        return ends.length > 0 ? ends.cells[ends.length - 1] : NULL_CELL;
    case EDDY_NULL_COUNT:
        return int_cell((int64_t)(rows.length - valid.length));
    case EDDY_NAN_COUNT:
        return int_cell((int64_t)nans);
    case EDDY_ALL_NULL:
        return bool_cell(valid.length == 0);
    case EDDY_ALL_NON_NULL:
        return bool_cell(valid.length == rows.length);
    case EDDY_ALL_NAN:
        return bool_cell(nans == rows.length);
    case EDDY_ALL_NON_NAN:
        return bool_cell(nans == 0);
    case EDDY_IS_CONSTANT:
        return bool_cell(rows.length > 0 && all_follow(rows, false, true));
    case EDDY_IS_SORTED:
        return bool_cell(all_follow(rows, true, !asked->options.strict));
    case EDDY_ALL_NON_DISTINCT:
        return bool_cell(all_non_distinct(valid));
    case EDDY_COUNT_DISTINCT:
        return count_distinct(values);
    default:
        return aggregate_of_plain(rows, asked);
    }
}

// Whether `actual` will do for a string that is too long to be its own bound.
static bool is_bound(cell actual, cell extreme, const request *asked) {
    eddy_bytes text = extreme.value->bytes;
    if (is_null(actual)) {
        // Only a start that cannot be raised may lack an upper bound: no ASCII letter is such.
        return asked->aggregation == EDDY_BOUNDED_MAX && text.data[0] >= 0x7f;
    }
    int order = order_of(actual, extreme);
    return actual.value->bytes.size <= asked->options.byte_limit &&
           (asked->aggregation == EDDY_BOUNDED_MIN ? order <= 0 : order >= 0);
}

bool is_acceptable(cell actual, cell expected, const request *asked) {
    eddy_aggregation aggregation = asked->aggregation;
    bool is_bounded = aggregation == EDDY_BOUNDED_MIN || aggregation == EDDY_BOUNDED_MAX;
    if (is_bounded && !is_null(expected) && expected.value->tag == TAG_BYTES &&
        expected.value->bytes.size > asked->options.byte_limit)
        return is_bound(actual, expected, asked);
    // Either zero is as small as the other, and any NaN as great.
    if (is_bounded || aggregation == EDDY_MIN || aggregation == EDDY_MAX ||
        aggregation == EDDY_MIN_MAX)
        return order_of(actual, expected) == 0;
    return matches(actual, expected);
}
