// Aggregates of whole arrays, and by groups, batches and merges.
#include "model/check.h"
#include "model/store.h"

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
    eddy_status status = eddy_array_aggregate(&scalar, safe->array, asked->aggregation,
                                              &asked->options, &test_error);
    own_scalar(scalar);
    if (expect_verdict(status, outcome, aggregation_name(asked->aggregation)))
        expect_result(cell_of_scalar(scalar), eddy_scalar_dtype(scalar), expected, asked);
}

// A count needs only the validity, and a sum every value. Others may stop early.
static void check_failures(const node *checked, const request *asked) {
    bool counts = asked->aggregation == EDDY_NULL_COUNT ||
                  (asked->aggregation == EDDY_COUNT && !asked->options.skip_nans);
    verdict outcome = counts ? judge_validity(checked->rows) : judge_values(checked->rows);
    if (asked->aggregation == EDDY_SUM || asked->aggregation == EDDY_MEAN)
        outcome.may_fail |= STATUS(EDDY_EOVERFLOW);
    else
        outcome.must_fail &= counts;
    eddy_scalar *scalar = NULL;
    eddy_status status = eddy_array_aggregate(&scalar, checked->array, asked->aggregation,
                                              &asked->options, &test_error);
    own_scalar(scalar);
    expect_verdict(status, outcome, aggregation_name(asked->aggregation));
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
    if (checked->is_final)
        return;
    if (aggregation == EDDY_ALL_NON_DISTINCT)
        checked = pair_of(checked);
    request asked = {.aggregation = aggregation,
                     .result = aggregate_type(aggregation, checked->rows.dtype)};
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
    if (safe.array != checked->array)
        check_failures(checked, &asked);
    if (one_in(2))
        check_whole(&safe, &asked);
    else
        check_groups(&safe, &asked);
    tally(aggregation_name(aggregation));
    set_checked_node(NULL);
}
