// Aggregates, from all the rows of a group at once.
#include <float.h>
#include <math.h>

#include "model/check.h"
#include "model/store.h"

typedef struct request {
    eddy_aggregation aggregation;
    eddy_aggregate_options options;
    type result;
} request;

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

// NULL where the aggregate need not apply. Whether a result is nullable is not compared.
static type result_type(eddy_aggregation aggregation, type dtype) {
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
    expect_ok(eddy_array_aggregate_with(&scalar, plain, asked->aggregation, &asked->options,
                                        &test_error));
    return cell_of_scalar(own_scalar(scalar));
}

static cell aggregate_of(column rows, const request *asked) {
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

static bool is_acceptable(cell actual, cell expected, const request *asked) {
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

static void expect_result(cell actual, type dtype, cell expected, const request *asked) {
    const char *name = aggregation_name(asked->aggregation);
    if (!is_same_type(dtype, asked->result))
        trial_fail("%s gives a %s, not a %s", name, type_text(dtype), type_text(asked->result));
    if (!is_acceptable(actual, expected, asked))
        trial_fail("%s (skip_nans %d, strict %d, keep_nulls %d, byte_limit %u) gives %s, but the "
                   "model has %s",
                   name, asked->options.skip_nans, asked->options.strict, asked->options.keep_nulls,
                   asked->options.byte_limit, cell_text(actual), cell_text(expected));
}

static void check_whole(const node *safe, const request *asked) {
    cell expected = aggregate_of(safe->rows, asked);
    verdict outcome = {0};
    judge_row(&outcome, 0, expected.may_fail, is_settled(expected));
    eddy_scalar *scalar = NULL;
    eddy_status status = eddy_array_aggregate_with(&scalar, safe->array, asked->aggregation,
                                                   &asked->options, &test_error);
    own_scalar(scalar);
    if (expect_verdict(status, outcome, aggregation_name(asked->aggregation)))
        expect_result(cell_of_scalar(scalar), eddy_scalar_dtype(scalar), expected, asked);
}

static void release_accumulator(void *accumulator) {
    eddy_accumulator_release(accumulator);
}

static eddy_accumulator *new_accumulator(type dtype, const request *asked, size_t group_count) {
    eddy_accumulator *accumulator = NULL;
    expect_ok(eddy_accumulator_new(&accumulator, trial_context, dtype, asked->aggregation,
                                   &asked->options, 1, &test_error));
    trial_own(accumulator, release_accumulator);
    expect_ok(eddy_accumulator_grow(accumulator, group_count, &test_error));
    return accumulator;
}

// Each batch is added directly, merged from another accumulator, or merged from its partials.
static eddy_accumulator *accumulate(const node *safe, const eddy_array *groups, size_t group_count,
                                    const request *asked) {
    eddy_accumulator *total = new_accumulator(safe->rows.dtype, asked, group_count);
    for (size_t start = 0, left = 1 + draw(3); left-- > 0;) {
        size_t stop = left > 0 ? start + draw(safe->rows.length - start + 1) : safe->rows.length;
        size_t way = draw(3);
        eddy_accumulator *part =
            way == 0 ? total : new_accumulator(safe->rows.dtype, asked, group_count);
        eddy_array *batch = MAKE(eddy_array_slice, safe->array, start, stop);
        eddy_array *names = groups != NULL ? MAKE(eddy_array_slice, groups, start, stop) : NULL;
        expect_ok(eddy_accumulator_add(part, batch, names, &test_error));
        if (way == 1)
            expect_ok(eddy_accumulator_merge(total, part, NULL, &test_error));
        if (way == 2)
            expect_ok(eddy_accumulator_merge_partials(total, MAKE(eddy_accumulator_partials, part),
                                                      NULL, &test_error));
        start = stop;
    }
    return total;
}

static void check_groups(const node *safe, const request *asked) {
    size_t group_count = 1 + draw(4);
    bool is_grouped = group_count > 1;
    column groups = new_column(integer_type(true, 8, is_grouped && one_in(2)), safe->rows.length);
    size_t run = one_in(2) ? 1 : 1 + draw(groups.length);
    for (size_t i = 0; i < groups.length; i++)
        groups.cells[i] = i % run == 0 ? int_cell((int64_t)draw(group_count)) : groups.cells[i - 1];
    scatter_nulls(groups);
    groups.dtype = draw_holding_type(groups, 0);
    eddy_accumulator *total =
        accumulate(safe, is_grouped ? store(groups, (unsigned)draw(2)) : NULL, group_count, asked);

    cell expected[4];
    verdict outcome = {0};
    for (size_t group = 0; group < group_count; group++) {
        column members = new_column(safe->rows.dtype, groups.length);
        members.length = 0;
        for (size_t i = 0; i < groups.length; i++) {
            if (!is_null(groups.cells[i]) && int_of(groups.cells[i]) == (int64_t)group)
                members.cells[members.length++] = safe->rows.cells[i];
        }
        expected[group] = aggregate_of(members, asked);
        judge_row(&outcome, group, expected[group].may_fail, is_settled(expected[group]));
    }
    eddy_array *results = NULL;
    eddy_status status = eddy_accumulator_finish(&results, total, &test_error);
    own_array(results);
    if (!expect_verdict(status, outcome, aggregation_name(asked->aggregation)))
        return;
    results = MAKE(eddy_array_compute, results, EDDY_STRINGS_DEFAULT);
    for (size_t group = 0; group < group_count; group++)
        expect_result(cell_of_plain(results, group), eddy_array_dtype(results), expected[group],
                      asked);
    tally(is_grouped ? "aggregates by group" : "aggregates by batch");
}

// A pair of the node and something like it, so that EDDY_ALL_NON_DISTINCT has an input.
static const node *pair_of(const node *left) {
    const node *right = one_in(2) ? add_leaf(safe_rows(left).rows) : operand_near(left->rows);
    if (right->rows.length != left->rows.length)
        return left;
    eddy_bytes names[] = {bytes_of("lhs"), bytes_of("rhs")};
    eddy_field fields[] = {{names[0], left->rows.dtype}, {names[1], right->rows.dtype}};
    eddy_array *arrays[] = {left->array, right->array};
    column rows = new_column(struct_type(fields, 2, false), left->rows.length);
    for (size_t i = 0; i < rows.length; i++) {
        cell *items = NEW(cell, 2);
        items[0] = left->rows.cells[i];
        items[1] = right->rows.cells[i];
        rows.cells[i] = items_cell(items, 2);
    }
    return add_node(
        (node){.array = MAKE(eddy_array_pack, trial_context, names, arrays, 2, rows.length),
               .rows = rows,
               .arguments = {left, right},
               .name = "pack"});
}

void check_aggregate(const node *checked, eddy_aggregation aggregation) {
    if (checked->is_approximate)
        return;
    if (aggregation == EDDY_ALL_NON_DISTINCT)
        checked = pair_of(checked);
    request asked = {.aggregation = aggregation,
                     .result = result_type(aggregation, checked->rows.dtype)};
    if (asked.result == NULL)
        return;
    asked.options.struct_size = sizeof asked.options;
    asked.options.skip_nans = one_in(3);
    asked.options.strict = one_in(2);
    asked.options.keep_nulls = one_in(3);
    asked.options.byte_limit = (uint32_t)(1 + draw(20));
    asked.options.bloom_blocks = (uint32_t)(1 + draw(4));
    set_checked_node(checked);
    node safe = safe_rows(checked);
    if (one_in(2))
        check_whole(&safe, &asked);
    else
        check_groups(&safe, &asked);
    tally(aggregation_name(aggregation));
    set_checked_node(NULL);
}
