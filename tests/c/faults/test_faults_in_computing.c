// Expressions, selections, aggregates, compression and Arrow data, on arrays in memory.
#include "tables.h"

// Between them they reach every family of functions. The columns are those of all_types.vortex.
static const char *const EXPRESSIONS[] = {
    "i8 + 1 > i64 * 2 AND NOT (u64 <= 7 OR f64 <> -0.5e3)",
    "i32 / u16 - i8 % 3 + abs(-f32) * f64",
    "price * price - price / 3 + 1",
    "huge + 1 > price OR isnan(f64)",
    "CASE WHEN i32 <> 0 THEN 10 / i32 WHEN flag THEN 1.5 ELSE NULL END",
    "CASE word WHEN '東京' THEN list ELSE [i32] END",
    "if(flag, text, word) || coalesce(nullif(word, 'x'), text, '')",
    "text LIKE '%a_\\%' OR word NOT ILIKE 'NAÏ%' OR text LIKE 'a!%%' ESCAPE '!' OR text LIKE word",
    "text ILIKE word OR starts_with(text, 'İ') OR ends_with(text, word) OR contains(text, 'is')",
    "length(upper(text)) + strlen(lower(word)) + strpos(text, 'a') + octet_length(bytes)",
    "concat(substring(text, 2, i8), left(text, 3), trim(text, 'İ%'), replace(text, 'a', word))",
    "price BETWEEN 0.05 AND 12345678901234567890.123 AND word BETWEEN 'a' AND text",
    "word IN ('river', NULL, '東京') AND i64 NOT IN (1, 2, 3, 9223372036854775807)",
    "f64 IN (0.1, 2, 3) AND price IN (1.25, 7) AND i32 IN (i8, 40) AND flag IS NOT TRUE",
    "day >= DATE '1994-01-01' + INTERVAL 3 MONTH AND stamp < TIMESTAMP '2024-02-29 23:59:59.9'",
    "zoned - INTERVAL '1 year 2 days' < TIMESTAMPTZ '2024-03-31 02:30:00+01:00'",
    "day + to_days(i32) > stamp AND clock > TIME '12:00:01.5'",
    "EXTRACT(isodow FROM zoned AT TIME ZONE 'Asia/Tokyo') + date_part('epoch', stamp - stamp)",
    "[date_trunc('week', zoned), convert_time_zone(zoned, 'Europe/Oslo')]",
    "change_time_unit(replace_time_zone(stamp, 'Asia/Tokyo', 'earliest'), 'ns')",
    "{'a': f64::DECIMAL(38, 10), 'b': i32::VARCHAR::INTEGER, 'c': price::VARCHAR, 'd': f32::f16}",
    "{'a': zoned::VARCHAR, 'b': day::VARCHAR::DATE, 'c': stamp::DATE, 'd': id::VARCHAR::UUID}",
    "{'a': list::DOUBLE[], 'b': point::STRUCT(tag VARCHAR, x BIGINT), 'c': vector::DOUBLE[2]}",
    "id = UUID '00000000-0000-0001-0000-000000000000' OR bytes = '\\xff\\x00'::BLOB",
    "point.x IS DISTINCT FROM point['x'] OR point = {'x': 1, 'tag': 'a'} OR nothing IS NULL",
    "list[1] + [1, 2, NULL][i8] + list_sum(list) + length(list) + pairs['a'] + storage(day)",
    "list_contains([1, 2], i32) OR list_contains(list, i8) OR list < [3] OR list = list",
    "cosine_similarity(vector, [1.0, 2.0]) + l2_norm(vector) + inner_product(vector, vector)",
    "struct_concat(struct_drop(point, 'x'), struct_select(point, 'x'), struct_pack(y := [text]))",
    "variant_get(json_to_variant('{\"a\": [1, 2.5e3, \"\\u00e9\", null]}'), '$.a[1]', 'DOUBLE')",
    "variant_get(json_to_variant('{\"a\": {\"b\": ' || i32::VARCHAR || '}}'), '$.a')",
};

typedef struct job {
    eddy_bytes table;
    const char *text;
    eddy_aggregation aggregation;
    eddy_compress_options compression;
} job;

static eddy_status apply(eddy_array **out, const eddy_array *table, const char *text) {
    eddy_expr_release(held.exprs[0]);
    MAKE(held.exprs[0], eddy_expr_parse(&held.exprs[0], held.context, text, &test_error));
    MAKE(*out, eddy_expr_apply(out, held.exprs[0], table, &test_error));
    return EDDY_OK;
}

static eddy_status compute(const eddy_array *array, eddy_strings strings) {
    eddy_array **plain = new_array();
    MAKE(*plain, eddy_array_compute(plain, array, strings, &test_error));
    note_array(*plain);
    return EDDY_OK;
}

static eddy_status look_at(const eddy_array *array) {
    uint64_t nulls = 0;
    STEP(eddy_array_null_count(&nulls, array, &test_error));
    note_number(nulls);
    MAKE(held.scalar, eddy_array_get(&held.scalar, array, 0, &test_error));
    note_scalar(held.scalar);
    return compute(array, EDDY_STRINGS_DEFAULT);
}

static eddy_status evaluate(const void *input) {
    const job *given = input;
    eddy_array **lazy = new_array();
    PART(apply(lazy, load_table(given->table), given->text));
    return look_at(*lazy);
}

static void test_expressions(void **state) {
    (void)state;
    for (table_form form = PLAIN; form <= COMPRESSED; form++) {
        job given = {.table = all_types_stream(form)};
        for (size_t i = 0; i < EDDY_COUNT_OF(EXPRESSIONS); i++) {
            given.text = EXPRESSIONS[i];
            check_faults(evaluate, &given, "%s", given.text);
        }
        free_bytes(given.table);
    }
}

static eddy_status build_expression(const void *input) {
    eddy_array *table = load_table(((const job *)input)->table);
    eddy_context *context = held.context;
    eddy_expr **exprs = held.exprs;
    MAKE(held.dtype, eddy_dtype_parse(&held.dtype, context, "DECIMAL(20, 2)", &test_error));
    MAKE(held.scalar, eddy_scalar_int(&held.scalar, context, held.dtype, 7, &test_error));
    MAKE(held.bound, eddy_dynamic_bound_new(&held.bound, context, held.dtype, &test_error));
    STEP(eddy_dynamic_bound_set(held.bound, held.scalar, &test_error));
    MAKE(exprs[0], eddy_expr_column(&exprs[0], context, eddy_bytes_of("i32"), &test_error));
    MAKE(exprs[1], eddy_expr_cast(&exprs[1], exprs[0], held.dtype, &test_error));
    MAKE(exprs[2], eddy_expr_literal(&exprs[2], held.scalar, &test_error));
    MAKE(exprs[3], eddy_expr_call(&exprs[3], "coalesce", &exprs[1], 2, &test_error));
    MAKE(exprs[4], eddy_expr_compare_dynamic(&exprs[4], exprs[3], EDDY_GREATER, held.bound, true,
                                             &test_error));
    eddy_array **lazy = new_array();
    MAKE(*lazy, eddy_expr_apply(lazy, exprs[4], table, &test_error));
    return compute(*lazy, EDDY_STRINGS_DEFAULT);
}

// `text` gives small integers, some of them null.
static eddy_status select_rows(const void *input) {
    const job *given = input;
    eddy_array *table = load_table(given->table);
    eddy_array **indices = new_array();
    eddy_array **mask = new_array();
    PART(apply(indices, table, given->text));
    PART(apply(mask, table, "flag"));
    eddy_array **parts = new_array();
    MAKE(*parts, eddy_array_take(parts, table, *indices, &test_error));
    eddy_array **part = new_array();
    MAKE(*part, eddy_array_filter(part, table, *mask, &test_error));
    part = new_array();
    MAKE(*part, eddy_array_mask(part, table, *mask, &test_error));
    part = new_array();
    MAKE(*part, eddy_array_slice(part, table, 3, 20, &test_error));
    eddy_array **joined = new_array();
    MAKE(*joined, eddy_array_concatenate(joined, parts, 4, &test_error));
    return look_at(*joined);
}

static eddy_status cross_arrow(const void *input) {
    eddy_array *table = load_table(((const job *)input)->table);
    STEP(eddy_array_to_arrow(&held.data, &held.schema, table, EDDY_STRINGS_VIEW, &test_error));
    MAKE(held.dtype, eddy_dtype_from_arrow(&held.dtype, held.context, &held.schema, &test_error));
    eddy_array **back = new_array();
    ONCE(eddy_array_from_arrow(back, held.context, &held.schema, &held.data, &test_error));
    held.schema.release(&held.schema);
    STEP(eddy_dtype_to_arrow(&held.schema, held.context, held.dtype, EDDY_STRINGS_PLAIN,
                             &test_error));
    return compute(*back, EDDY_STRINGS_PLAIN);
}

static eddy_status compress(const void *input) {
    const job *given = input;
    eddy_array *table = load_table(given->table);
    eddy_array **small = new_array();
    MAKE(*small, eddy_array_compress(small, table, &given->compression, &test_error));
    // The encodings depend on the values alone, and so not on the memory there is.
    static char tree[1 << 14];
    (void)eddy_array_format_tree(tree, sizeof tree, *small);
    note_bytes(tree, strlen(tree));
    return compute(*small, EDDY_STRINGS_VIEW);
}

static void check_table(job given, const char *name) {
    check_faults(select_rows, &given, "selections from %s", name);
    check_faults(cross_arrow, &given, "%s as Arrow data", name);
    given.compression = (eddy_compress_options){.struct_size = sizeof given.compression};
    check_faults(compress, &given, "compressing %s", name);
    given.compression.compact = true;
    check_faults(compress, &given, "compacting %s", name);
    free_bytes(given.table);
}

static void test_tables(void **state) {
    (void)state;
    job given = {.table = all_types_stream(COMPRESSED), .text = "i8"};
    check_faults(build_expression, &given, "an expression built piece by piece");
    check_table(given, "all types");
    eddy_scan_options few = {.limit = 200, .has_limit = true};
    given.table = table_stream("tests/fixtures/default.vortex", few, COMPACT);
    given.text = "id % 17";
    check_table(given, "the fixture");
}

static eddy_status accumulate(const void *input) {
    const job *given = input;
    eddy_array *table = load_table(given->table);
    eddy_array **values = new_array();
    eddy_array **groups = new_array();
    pause_faults(true);
    assert_ok(apply(values, table, given->text));
    assert_ok(apply(groups, table, "coalesce(i8, 1)"));
    pause_faults(false);
    MAKE(held.scalar,
         eddy_array_aggregate(&held.scalar, *values, given->aggregation, NULL, &test_error));
    note_scalar(held.scalar);

    eddy_accumulator **states = held.accumulators;
    for (size_t i = 0; i < 2; i++) {
        MAKE(states[i], eddy_accumulator_new(&states[i], held.context, eddy_array_dtype(*values),
                                             given->aggregation, NULL, 1, &test_error));
        STEP(eddy_accumulator_add(states[i], *values, NULL, &test_error));
        STEP(eddy_accumulator_grow(states[i], 3, &test_error));
    }
    STEP(eddy_accumulator_add(states[1], *values, *groups, &test_error));
    STEP(eddy_accumulator_merge(states[0], states[1], NULL, &test_error));
    eddy_array **partials = new_array();
    MAKE(*partials, eddy_accumulator_partials(partials, states[0], &test_error));
    STEP(eddy_accumulator_merge_partials(states[1], *partials, NULL, &test_error));
    eddy_array **result = new_array();
    MAKE(*result, eddy_accumulator_finish(result, states[1], &test_error));
    note_array(*result);
    return EDDY_OK;
}

static bool applies(const job *given) {
    assert_ok(eddy_context_new(&held.context, NULL, &test_error));
    eddy_array **values = new_array();
    assert_ok(apply(values, load_table(given->table), given->text));
    eddy_status status =
        eddy_array_aggregate(&held.scalar, *values, given->aggregation, NULL, NULL);
    release_held();
    return status != EDDY_ETYPE;
}

static void test_aggregates(void **state) {
    (void)state;
    static const char *const COLUMNS[] = {
        "flag", "i32", "f64", "price", "text", "list", "{'a': word, 'b': word}"};
    job given = {.table = all_types_stream(COMPRESSED)};
    for (; given.aggregation <= EDDY_COUNT_DISTINCT; given.aggregation++) {
        size_t checked = 0;
        for (size_t i = 0; i < EDDY_COUNT_OF(COLUMNS); i++) {
            given.text = COLUMNS[i];
            if (!applies(&given))
                continue;
            check_faults(accumulate, &given, "aggregate %d of %s", given.aggregation, given.text);
            checked++;
        }
        assert_true(checked > 0);
    }
    free_bytes(given.table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_expressions),
        cmocka_unit_test(test_tables),
        cmocka_unit_test(test_aggregates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
