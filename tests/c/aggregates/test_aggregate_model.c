// Every aggregate against a loop over scalars: whole, by group, in batches, merged and saved.
#include "aggregates/columns.h"
#include "file/sample_file.h"

enum {
    ENTRIES = 40,
    GROUPS = 4,
    ENCODINGS = 5
};

// The rows of one group.
typedef struct members {
    const eddy_scalar **rows;
    size_t count;
} members;

static int order_of(const eddy_scalar *left, const eddy_scalar *right) {
    if (left == right || left->is_null || right->is_null)
        return right->is_null - left->is_null;
    for (size_t i = 0; i < EDDY_MIN(left->item_count, right->item_count); i++) {
        int order = order_of(left->items[i], right->items[i]);
        if (order != 0)
            return order;
    }
    if (left->item_count != right->item_count)
        return left->item_count < right->item_count ? -1 : 1;
    int order = eddy_bytes_compare(left->bytes, right->bytes);
    return order != 0 ? order : eddy_i256_compare(left->number.integer, right->number.integer);
}

// What a loop finds. A NULL stands for no value.
typedef struct facts {
    const eddy_scalar *least, *greatest, *first, *last;
    int64_t valid, total, distinct, bits;
    bool falls, ties, rises;
} facts;

static int64_t bits_of(const eddy_scalar *value) {
    eddy_lane lane = value->dtype->lane;
    if (lane == EDDY_LANE_SPAN)
        return 32 + 64 * (int64_t)value->item_count;
    if (lane == EDDY_LANE_VIEW)
        return 128 + (value->bytes.size > 12 ? 8 * (int64_t)value->bytes.size : 0);
    return lane == EDDY_LANE_BIT ? 1 : 8 * (int64_t)eddy_lane_size(lane);
}

static facts facts_of(members group) {
    facts found = {0};
    const eddy_scalar *seen[ENTRIES];
    for (size_t i = 0; i < group.count; i++) {
        const eddy_scalar *row = group.rows[i];
        int step = i > 0 ? order_of(group.rows[i - 1], row) : 0;
        found.falls |= step > 0;
        found.rises |= step < 0;
        found.ties |= i > 0 && step == 0;
        found.bits += bits_of(row);
        if (row->is_null)
            continue;
        if (found.valid++ == 0)
            found.first = found.least = found.greatest = row;
        found.last = row;
        found.least = order_of(row, found.least) < 0 ? row : found.least;
        found.greatest = order_of(row, found.greatest) > 0 ? row : found.greatest;
        found.total += (int64_t)row->number.integer.limbs[0];
        bool is_new = true;
        for (int64_t k = 0; k < found.distinct && is_new; k++)
            is_new = order_of(seen[k], row) != 0;
        if (is_new)
            seen[found.distinct++] = row;
    }
    return found;
}

static void assert_value(const eddy_scalar *actual, const eddy_scalar *expected) {
    assert_true(expected == NULL ? actual->is_null : order_of(actual, expected) == 0);
}

static void assert_may_hold(const eddy_scalar *filter, const eddy_scalar *value) {
    bool may_hold = value == NULL;
    if (value != NULL)
        assert_ok(eddy_bloom_filter_may_contain(&may_hold, filter->bytes, value, &test_error));
    assert_true(may_hold);
}

static int64_t expected_number(eddy_aggregation aggregation, bool is_strict, int64_t count,
                               const facts *found) {
    switch (aggregation) {
    case EDDY_COUNT:
        return found->valid;
    case EDDY_NULL_COUNT:
        return count - found->valid;
    case EDDY_ALL_NULL:
        return found->valid == 0;
    case EDDY_ALL_NON_NULL:
        return found->valid == count;
    case EDDY_IS_CONSTANT:
        return count > 0 && !found->falls && !found->rises;
    case EDDY_IS_SORTED:
        return !found->falls && !(is_strict && found->ties);
    case EDDY_COUNT_DISTINCT:
        return found->distinct;
    case EDDY_UNCOMPRESSED_SIZE:
        return (found->bits + 7) / 8 + (found->valid < count ? (count + 7) / 8 : 0);
    default:
        return found->total;
    }
}

static void check(const eddy_scalar *actual, eddy_aggregation aggregation, bool has_options,
                  members group, const facts *found) {
    bool takes_any_row = has_options && group.count > 0;
    bool needs_rows =
        aggregation == EDDY_SUM || aggregation == EDDY_MEAN || aggregation == EDDY_MIN_MAX;
    if (needs_rows && found->valid == 0) {
        assert_true(actual->is_null);
    } else if (aggregation == EDDY_MIN || aggregation == EDDY_BOUNDED_MIN) {
        assert_value(actual, found->least);
    } else if (aggregation == EDDY_MAX || aggregation == EDDY_BOUNDED_MAX) {
        assert_value(actual, found->greatest);
    } else if (aggregation == EDDY_MIN_MAX) {
        assert_value(actual->items[0], found->least);
        assert_value(actual->items[1], found->greatest);
    } else if (aggregation == EDDY_FIRST) {
        assert_value(actual, takes_any_row ? group.rows[0] : found->first);
    } else if (aggregation == EDDY_LAST) {
        assert_value(actual, takes_any_row ? group.rows[group.count - 1] : found->last);
    } else if (aggregation == EDDY_MEAN) {
        assert_true(actual->number.f64 == (double)found->total / (double)found->valid);
    } else if (aggregation == EDDY_BLOOM_FILTER) {
        assert_may_hold(actual, found->least);
        assert_may_hold(actual, found->last);
    } else {
        assert_int_equal(number_of(actual),
                         expected_number(aggregation, has_options, (int64_t)group.count, found));
    }
}

static bool applies(eddy_aggregation aggregation, test_shape shape) {
    if (aggregation == EDDY_SUM || aggregation == EDDY_MEAN)
        return shape < TEST_STRING;
    if (aggregation == EDDY_BLOOM_FILTER)
        return shape != TEST_LIST;
    return aggregation != EDDY_NAN_COUNT && aggregation != EDDY_ALL_NAN &&
           aggregation != EDDY_ALL_NON_NAN && aggregation != EDDY_ALL_NON_DISTINCT;
}

// Noise, runs, a rise, or one value with a few others; with nulls nowhere, first or anywhere.
static uint64_t *random_rows(size_t count) {
    uint64_t *rows = new_rows(count);
    uint64_t style = pick(4), nulls = pick(4), common = pick(ENTRIES), rarity = 1 + pick(2 * count);
    size_t leading = nulls == 1 ? pick(count + 1) >> (10 * pick(2)) : 0;
    for (size_t i = 0; i < count; i++) {
        bool changes = style == 0 || pick(style == 1 ? 60 : rarity) == 0;
        uint64_t other = nulls == 2 && pick(3) == 0 ? TEST_NULL : pick(ENTRIES - 3);
        common = changes && style == 1 ? other : common;
        rows[i] = changes ? other : common;
        rows[i] = style == 2 ? i * ENTRIES / count : rows[i];
        rows[i] = i < leading ? TEST_NULL : rows[i];
    }
    return rows;
}

static eddy_array *encoded(test_shape shape, const uint64_t *rows, size_t count) {
    uint64_t encoding = pick(ENCODINGS);
    if (encoding < 2)
        return dictionary_of(shape, rows, count, ENTRIES, encoding == 1);
    if (encoding == 2)
        return runs_of(shape, rows, count);
    return encoding == 3 ? sparse_of(shape, rows, count) : plain_of(shape, rows, count);
}

// Three accumulators take a third each. One is merged directly, and one through its partials.
static eddy_status in_thirds(eddy_array **out, eddy_context *context, eddy_array *values[3],
                             eddy_array *groups[3], eddy_aggregation aggregation,
                             const eddy_aggregate_options *options) {
    eddy_accumulator *parts[3] = {NULL, NULL, NULL};
    eddy_array *partials = NULL;
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < 3 && status == EDDY_OK; i++) {
        status = eddy_accumulator_new(&parts[i], context, values[0]->dtype, aggregation, options, 1,
                                      &test_error);
        if (status == EDDY_OK)
            status = eddy_accumulator_grow(parts[i], GROUPS, &test_error);
        if (status == EDDY_OK)
            status = eddy_accumulator_add(parts[i], values[i], groups[i], &test_error);
    }
    if (status == EDDY_OK)
        status = eddy_accumulator_merge(parts[1], parts[2], NULL, &test_error);
    if (status == EDDY_OK)
        status = eddy_accumulator_partials(&partials, parts[1], &test_error);
    if (status == EDDY_OK)
        status = eddy_accumulator_merge_partials(parts[0], partials, NULL, &test_error);
    if (status == EDDY_OK)
        status = eddy_accumulator_finish(out, parts[0], &test_error);
    eddy_array_release(partials);
    for (size_t i = 0; i < 3; i++)
        eddy_accumulator_release(parts[i]);
    return status;
}

static void cut_in_thirds(eddy_array *out[3], const eddy_array *array) {
    for (uint64_t i = 0; i < 3; i++)
        out[i] = slice_of(array, array->length * i / 3, array->length * (i + 1) / 3);
}

static void run_round(test_shape shape, size_t stored) {
    uint64_t *rows = random_rows(stored);
    size_t cut = 1 + pick(stored - 1), skipped = pick(2) * pick(cut), count = stored - skipped;
    eddy_array *array = joined(slice_of(encoded(shape, rows, cut), skipped, cut),
                               encoded(shape, rows + cut, stored - cut));
    const eddy_scalar *values[ENTRIES + 1];
    for (uint64_t i = 0; i <= ENTRIES; i++)
        values[i] = row_of(plain_of(shape, &(uint64_t){i < ENTRIES ? i : TEST_NULL}, 1), 0);

    // The last group stays empty, and after it come all the rows.
    members groups[GROUPS + 1];
    for (size_t i = 0; i <= GROUPS; i++)
        groups[i] = (members){(const eddy_scalar **)new_rows(count), 0};
    uint64_t *ids = new_rows(count), style = pick(3);
    for (size_t i = 0; i < count; i++) {
        const eddy_scalar *value = values[EDDY_MIN(rows[skipped + i], ENTRIES)];
        ids[i] = style == 0 ? i / 1500 % (GROUPS - 1) : pick(GROUPS - 1);
        ids[i] = style == 1 && pick(4) == 0 ? TEST_NULL : ids[i];
        groups[GROUPS].rows[groups[GROUPS].count++] = value;
        if (ids[i] != TEST_NULL)
            groups[ids[i]].rows[groups[ids[i]].count++] = value;
    }
    facts found[GROUPS + 1];
    for (size_t i = 0; i <= GROUPS; i++)
        found[i] = facts_of(groups[i]);
    eddy_array *thirds[3], *third_ids[3];
    cut_in_thirds(thirds, array);
    cut_in_thirds(third_ids, kept(test_with_garbage(pool.context, EDDY_I16, ids, count, 77)));

    for (eddy_aggregation aggregation = 0; aggregation <= EDDY_COUNT_DISTINCT; aggregation++) {
        if (!applies(aggregation, shape))
            continue;
        bool flag = pick(2);
        eddy_aggregate_options options = {sizeof options, .strict = flag, .keep_nulls = flag};
        check(aggregate_with(array, aggregation, options), aggregation, flag, groups[GROUPS],
              &found[GROUPS]);
        eddy_array *results = NULL;
        assert_ok(in_thirds(&results, pool.context, thirds, third_ids, aggregation, &options));
        assert_int_equal(kept(results)->length, GROUPS);
        for (size_t i = 0; i < GROUPS; i++)
            check(row_of(results, i), aggregation, flag, groups[i], &found[i]);
    }
}

static void all_match_a_loop_over_rows(void **state) {
    (void)state;
    const char *asked = getenv("EDDY_AGGREGATE_ROUNDS");
    long rounds = asked != NULL ? strtol(asked, NULL, 10) : 200;
    for (long round = 0; round < rounds; round++) {
        run_round((test_shape)(round % TEST_SHAPES), 2 + pick(round % 3 == 0 ? 5000 : 50));
        eddy_arena_reset(&pool);
    }
}

static void lack_of_memory_is_a_clean_error(void **state) {
    (void)state;
    static const eddy_aggregation TRIED[] = {EDDY_MIN_MAX, EDDY_LAST, EDDY_IS_SORTED,
                                             EDDY_COUNT_DISTINCT};
    uint64_t rows[] = {11, 3, TEST_NULL, 5, 7, 7, 21, 9, 1}, ids[] = {0, 1, 0, 2, 2, 1, 0, 0, 1};
    eddy_array *thirds[3], *third_ids[3];
    cut_in_thirds(third_ids, plain_of(TEST_U8, ids, 9));
    for (size_t i = 0; i < 2 * EDDY_COUNT_OF(TRIED); i++) {
        cut_in_thirds(thirds, plain_of(i % 2 == 0 ? TEST_STRING : TEST_LIST, rows, 9));
        eddy_status status = EDDY_ENOMEM;
        for (size_t refused = 1; status != EDDY_OK; refused++) {
            watcher watch = {0};
            eddy_context *context = NULL;
            assert_ok(watched_context_new(&context, &watch, 0, &test_error));
            watch.refused_call = watch.calls + refused;
            eddy_array *results = NULL;
            status = in_thirds(&results, context, thirds, third_ids, TRIED[i / 2], NULL);
            assert_true(status == EDDY_OK || status == EDDY_ENOMEM);
            eddy_array_release(results);
            eddy_context_release(context);
            assert_int_equal(watch.live_bytes, 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        pool_test(all_match_a_loop_over_rows),
        pool_test(lack_of_memory_is_a_clean_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
