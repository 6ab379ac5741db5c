// The rules of nested functions that SQL does not reach, and their work and memory. The Python
// tests compare their values with DuckDB's.
#include <math.h>
#include <stdlib.h>

#include "array/array.h"
#include "encodings/finish/parts.h"
#include "encodings/nested/nested.h"
#include "kernels/dot.h"
#include "support/harness.h"
#include "types/half.h"

static eddy_arena arena;
static eddy_array *made;

static int set_up(void **state) {
    test_make_context(state);
    arena = (eddy_arena){.context = *state};
    return 0;
}

static int tear_down(void **state) {
    eddy_arena_reset(&arena);
    return test_drop_context(state);
}

// Takes the outcome of a call that writes to `made`.
static eddy_array *kept(eddy_status status) {
    assert_ok(status);
    assert_ok(eddy_array_tie(&arena, made, &test_error));
    return made;
}

#define MAKE(function, ...) kept(eddy_array_##function(&made, __VA_ARGS__, &test_error))
#define REFUSE(status, text, function, ...)                                                        \
    assert_fails(eddy_array_##function(&made, __VA_ARGS__, &test_error), status, text)

static eddy_array *one_row(const char *sql) {
    eddy_expr *expr = NULL;
    assert_ok(eddy_expr_parse(&expr, arena.context, sql, &test_error));
    eddy_array *row = kept(eddy_expr_apply(&made, expr, NULL, &test_error));
    eddy_expr_release(expr);
    return row;
}

// The items of a list in SQL, as a plain array.
static eddy_array *column(const char *sql) {
    return MAKE(compute, one_row(sql), EDDY_STRINGS_PLAIN)->children[0];
}

static eddy_array *repeated(const char *sql, uint64_t length) {
    return MAKE(constant, one_row(sql)->scalar, length);
}

static void assert_rows(const eddy_array *array, const char *expected) {
    const eddy_array *computed = MAKE(compute, array, EDDY_STRINGS_DEFAULT);
    for (int pass = 0; pass < 2; pass++) {
        char text[400] = "";
        size_t size = 0;
        for (uint64_t row = 0; row < array->length; row++) {
            eddy_scalar *value = NULL;
            assert_ok(eddy_array_get(&value, pass == 0 ? array : computed, row, &test_error));
            if (row > 0)
                text[size++] = '|';
            size += eddy_scalar_format(text + size, sizeof text - size, value);
            eddy_scalar_release(value);
        }
        assert_string_equal(text, expected);
    }
}

static void searches_have_two_rules_for_nulls(void **state) {
    (void)state;
    eddy_array *lists = column("[[1, NULL], [2], [2, NULL], [], NULL, [1], []]");
    eddy_array *needles = column("[1, 1, 1, 1, 1, NULL, NULL]");
    assert_rows(MAKE(list_contains, lists, needles, EDDY_LIST_NULLS_SKIP),
                "true|false|false|false|null|null|false");
    assert_rows(MAKE(list_contains, lists, needles, EDDY_LIST_NULLS_SQL),
                "true|false|null|false|null|null|null");
    assert_rows(MAKE(list_contains, lists, repeated("1", 7), EDDY_LIST_NULLS_SQL),
                "true|false|null|false|null|true|false");

    needles = column("[1, 2, NULL]");
    assert_rows(MAKE(list_contains, repeated("[1, NULL]", 3), needles, EDDY_LIST_NULLS_SKIP),
                "true|false|null");
    assert_rows(MAKE(list_contains, repeated("[1, NULL]", 3), needles, EDDY_LIST_NULLS_SQL),
                "true|null|null");
    assert_rows(MAKE(list_contains, repeated("[]::INT[]", 3), needles, EDDY_LIST_NULLS_SKIP),
                "false|false|false");
    assert_rows(MAKE(list_contains, repeated("[]::INT[]", 3), needles, EDDY_LIST_NULLS_SQL),
                "false|false|null");
}

static void a_sum_is_null_without_values_or_room(void **state) {
    (void)state;
    eddy_array *sums =
        MAKE(list_sum,
             column("[[9223372036854775807, 1], [9223372036854775807, 1, -5], [], [NULL], NULL]"),
             false);
    assert_rows(sums, "null|9223372036854775803|null|null|null");
    assert_rows(MAKE(validity, sums), "false|true|false|false|false");
    eddy_array *floats = column("[[nan, 1.5], [nan]]::DOUBLE[][]");
    assert_rows(MAKE(list_sum, floats, true), "1.5|0.0");
    assert_rows(MAKE(list_sum, floats, false), "nan|nan");
    assert_rows(MAKE(list_sum,
                     column("[[1000000000000000000000000000000, -0.5, NULL]]::DECIMAL(40, 1)[][]"),
                     false),
                "999999999999999999999999999999.5");
}

static void indices_count_from_zero_and_from_the_end(void **state) {
    (void)state;
    eddy_array *lists = column("[['a', 'b'], ['a', 'b'], ['a', 'b'], ['a', 'b'], ['a', 'b']]");
    assert_rows(MAKE(list_extract, lists, column("[0, -1, 2, -3, -9223372036854775808]")),
                "'a'|'b'|null|null|null");
    assert_rows(MAKE(list_extract, lists, column("[1, 0, 18446744073709551615, 0, 0]::UBIGINT[]")),
                "'b'|'a'|null|'a'|'a'");
}

static void casts_match_fields_by_name_and_spare_hidden_values(void **state) {
    (void)state;
    const eddy_dtype *swapped = one_row("NULL::STRUCT(b TINYINT, a TINYINT)")->dtype;
    assert_rows(MAKE(cast, repeated("{'a': 1, 'b': 2}", 1), swapped), "{b: 2, a: 1}");
    eddy_array *structs = column("[{'a': 1, 'b': 2, 'c': 3}, {'a': 300, 'b': 0, 'c': 0}]");
    eddy_array *first_only = column("[true, false]");
    eddy_array *narrowed = MAKE(cast, MAKE(mask, structs, first_only), swapped);
    assert_rows(narrowed, "{b: 2, a: 1}|null");
    assert_rows(MAKE(field, narrowed, 1), "1|null");
    REFUSE(EDDY_EOVERFLOW, "overflow", compute, MAKE(cast, structs, swapped), EDDY_STRINGS_PLAIN);
    REFUSE(EDDY_ETYPE, "\"z\" is not nullable", cast, structs, one_row("{'z': 1}")->dtype);
    REFUSE(EDDY_ETYPE, "field \"a\"", cast, structs, one_row("{'a': 'text'}")->dtype);

    eddy_array *lists = column("[[1, 2], [300, NULL]]");
    const eddy_dtype *bytes = eddy_dtype_with_nullable(one_row("[1::TINYINT]")->dtype, true);
    assert_rows(MAKE(cast, MAKE(mask, lists, first_only), bytes), "[1, 2]|null");
    assert_rows(MAKE(slice, MAKE(cast, lists, bytes), 0, 1), "[1, 2]");
    assert_rows(MAKE(filter, MAKE(cast, lists, bytes), first_only), "[1, 2]");
    REFUSE(EDDY_EINVAL, "null", compute, MAKE(cast, lists, one_row("[1]")->dtype),
           EDDY_STRINGS_PLAIN);
    const eddy_dtype *pair = one_row("NULL::INT[2]")->dtype;
    REFUSE(EDDY_ETYPE, "cannot cast", cast, lists, pair);
    assert_rows(MAKE(cast, repeated("[4, 5]", 2), pair), "[4, 5]|[4, 5]");
}

static void structs_are_picked_from_and_merged(void **state) {
    eddy_array *sides[] = {column("[{'a': 1, 'b': 2}]"), column("[{'c': 3, 'a': 'x'}]")};
    assert_rows(MAKE(merge_structs, sides, 2, EDDY_REPEATED_NAMES_LAST_WINS),
                "{a: 'x', b: 2, c: 3}");
    REFUSE(EDDY_ETYPE, "two fields called \"a\"", merge_structs, sides, 2,
           EDDY_REPEATED_NAMES_FAIL);
    eddy_bytes names[] = {eddy_bytes_of("b"), eddy_bytes_of("a")};
    assert_rows(MAKE(select_fields, sides[0], names, 2), "{b: 2, a: 1}");
    assert_rows(MAKE(drop_fields, sides[0], names, 2), "{}");
    assert_rows(MAKE(field_by_name, sides[1], names[1]), "'x'");
    REFUSE(EDDY_ETYPE, "no field \"b\"", field_by_name, sides[1], names[0]);
    eddy_array *nullable = MAKE(pack_nullable, *state, names, sides, 1, 1);
    assert_int_equal(nullable->validity_kind, EDDY_ALL_VALID);
    REFUSE(EDDY_ETYPE, "nullable", merge_structs, &nullable, 1, EDDY_REPEATED_NAMES_FAIL);

    assert_rows(MAKE(extension_storage, column("[DATE '1970-01-03', NULL]")), "2|null");
    assert_rows(MAKE(extension_storage, repeated("DATE '1969-12-31'", 2)), "-1|-1");
    REFUSE(EDDY_ETYPE, "extension", extension_storage, sides[0]);
}

static void unions_are_chosen_from_and_ordered(void **state) {
    eddy_array *members[] = {column("[7, 3, 7]::UTINYINT[]"), column("[1, 0, 2]"),
                             column("['', 'a', '']")};
    members[0] = MAKE(cast, members[0], eddy_dtype_primitive(EDDY_U8, false));
    eddy_field fields[] = {{eddy_bytes_of("n"), members[1]->dtype},
                           {eddy_bytes_of("s"), members[2]->dtype}};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_union, .length = 3, .children = members, .child_count = 3};
    assert_ok(
        eddy_dtype_union(&parts.dtype, *state, fields, (uint8_t[]){7, 3}, 2, false, &test_error));
    eddy_array *unions = MAKE(make, *state, &parts);
    eddy_dtype_release(parts.dtype);
    eddy_array *others = MAKE(take, unions, column("[1, NULL, 0]"));
    eddy_array *is_less = MAKE(compare, unions, EDDY_LESS, others);
    assert_rows(is_less, "true|null|false");
    assert_rows(MAKE(case_when, &is_less, &unions, 1, others), "1|null|1");
    assert_rows(MAKE(concatenate, (eddy_array *[]){others, unions}, 2), "'a'|null|1|1|'a'|2");
    assert_rows(MAKE(list_value, (eddy_array *[]){unions, others}, 2),
                "[1, 'a']|['a', null]|[2, 1]");
}

static void json_is_parsed_only_where_it_is_wanted(void **state) {
    (void)state;
    eddy_array *texts = column("['{\"b\": 1, \"a\": [2.0, null], \"b\": \"x\"}', '[1', '1e999']");
    eddy_array *variants = MAKE(json_to_variant, texts);
    assert_rows(MAKE(mask, variants, column("[true, false, false]")),
                "{a: [2.0, null], b: 'x'}|null|null");
    assert_rows(MAKE(validity, variants), "true|true|true");
    REFUSE(EDDY_EINVAL, "closing bracket", compute, variants, EDDY_STRINGS_PLAIN);
    REFUSE(EDDY_EINVAL, "too large", compute, MAKE(slice, variants, 2, 3), EDDY_STRINGS_PLAIN);
}

static uint64_t work_of(const eddy_array *array, eddy_counter counter) {
    uint64_t before = eddy_context_counter(arena.context, counter);
    MAKE(compute, array, EDDY_STRINGS_PLAIN);
    return eddy_context_counter(arena.context, counter) - before;
}

static void elements_stay_compressed(void **state) {
    enum {
        ROWS = 3000,
        SIZE = 40
    };
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_fixed_size_list, .length = ROWS, .child_count = 1};
    eddy_array *halves[] = {repeated("5", ROWS * SIZE / 2), repeated("6", ROWS * SIZE / 2)};
    eddy_array *runs = MAKE(compress, MAKE(compute, MAKE(concatenate, halves, 2), 0), NULL);
    eddy_array *plain = MAKE(compute, runs, EDDY_STRINGS_PLAIN);
    assert_ok(
        eddy_dtype_fixed_size_list(&parts.dtype, *state, runs->dtype, SIZE, false, &test_error));
    parts.children = &runs;
    eddy_array *compressed = MAKE(make, *state, &parts);
    parts.children = &plain;
    eddy_array *lists = MAKE(make, *state, &parts);
    eddy_dtype_release(parts.dtype);

    assert_int_equal(work_of(MAKE(list_length, lists), EDDY_COUNTER_VALUES_DECODED), 0);
    assert_int_equal(work_of(MAKE(list_sum, lists, false), EDDY_COUNTER_VALUES_DECODED),
                     ROWS * SIZE);
    eddy_array *found = MAKE(list_contains, compressed, repeated("6", ROWS), EDDY_LIST_NULLS_SKIP);
    assert_rows(MAKE(slice, found, ROWS / 2 - 1, ROWS / 2 + 1), "false|true");
    assert_true(work_of(found, EDDY_COUNTER_VALUES_DECODED) < ROWS);
    assert_true(work_of(found, EDDY_COUNTER_VALUES_TESTED) < ROWS);
}

static void dot_products_have_the_same_bits_everywhere(void **state) {
    enum {
        COUNT = 100
    };
    float singles[2][COUNT];
    double doubles[2][COUNT];
    uint64_t seed = 1;
    for (size_t i = 0; i < (size_t)2 * COUNT; i++) {
        doubles[i % 2][i / 2] = (double)(int64_t)test_random(&seed) * 0x1p-60;
        singles[i % 2][i / 2] = (float)doubles[i % 2][i / 2];
    }
    const eddy_dot_kernels *baseline = eddy_dot_kernels_for(EDDY_ISA_BASELINE);
    for (eddy_isa isa = EDDY_ISA_BASELINE; isa <= ((eddy_context *)*state)->isa; isa++) {
        const eddy_dot_kernels *kernels = eddy_dot_kernels_for(isa);
        double expected = 0;
        for (size_t count = 1; count <= COUNT; count++) {
            expected += doubles[0][count - 1] * doubles[1][count - 1];
            double single = kernels->dot_f32(singles[0], singles[1], count);
            double wide = kernels->dot_f64(doubles[0], doubles[1], count);
            assert_true(fabs(single - expected) < 1e-3 && fabs(wide - expected) < 1e-11);
            assert_true(single == baseline->dot_f32(singles[0], singles[1], count));
            assert_true(wide == baseline->dot_f64(doubles[0], doubles[1], count));
        }
        for (unsigned first = 0; first <= UINT16_MAX; first += 13) {
            uint16_t halves[13];
            float widened[13];
            for (unsigned i = 0; i < 13; i++)
                halves[i] = (uint16_t)(first + i);
            kernels->widen_halves(widened, halves, 13);
            for (unsigned i = 0; i < 13; i++) {
                float value = eddy_half_to_float(halves[i]);
                assert_true(isnan(value) ? isnan(widened[i]) : value == widened[i]);
            }
        }
    }
}

typedef struct budget {
    size_t allocations_left;
    size_t live_bytes;
} budget;

static void *allocate(void *user, size_t size, size_t alignment) {
    budget *self = user;
    void *memory = NULL;
    if (self->allocations_left-- == 0 ||
        posix_memalign(&memory, EDDY_MAX(alignment, sizeof memory), size) != 0)
        return NULL;
    self->live_bytes += size;
    return memory;
}

static void release(void *user, void *memory, size_t size) {
    ((budget *)user)->live_bytes -= size;
    free(memory);
}

static eddy_status run_sql(const char *sql, budget *limits) {
    eddy_allocator allocator = {allocate, release, limits};
    eddy_context_options options = {
        .struct_size = sizeof options, .allocator = &allocator, .pool_limit = 1};
    eddy_context *context = NULL;
    eddy_expr *expr = NULL;
    eddy_array *lazy = NULL;
    eddy_array *computed = NULL;
    eddy_status status = eddy_context_new(&context, &options, &test_error);
    if (status == EDDY_OK)
        status = eddy_expr_parse(&expr, context, sql, &test_error);
    if (status == EDDY_OK)
        status = eddy_expr_apply(&lazy, expr, NULL, &test_error);
    if (status == EDDY_OK)
        status = eddy_array_compute(&computed, lazy, EDDY_STRINGS_PLAIN, &test_error);
    eddy_array_release(computed);
    eddy_array_release(lazy);
    eddy_expr_release(expr);
    eddy_context_release(context);
    return status;
}

static void running_out_of_memory_is_clean(void **state) {
    (void)state;
    static const char *const QUERIES[] = {
        "[{'a': [1]}, NULL]::STRUCT(a BIGINT[], b INT)[] < [{'a': [2.5]}]",
        "list_sum([[1, 2], []][1]) + len(struct_drop({'a': [1], 'b': 2}, 'b').a)",
        "list_contains([[1]], [NULL::INT]) OR cosine_similarity([1, 2], [3, 4]) > 0",
        "variant_get(json_to_variant('{\"a\": [{\"b\": \"x\"}]}')['a'], '', 'STRUCT(b TEXT)[]')",
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(QUERIES); i++) {
        eddy_status status = EDDY_ENOMEM;
        for (size_t allowed = 0; status == EDDY_ENOMEM; allowed++) {
            budget limits = {allowed, 0};
            status = run_sql(QUERIES[i], &limits);
            assert_int_equal(limits.live_bytes, 0);
        }
        assert_ok(status);
    }
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(searches_have_two_rules_for_nulls),
        TEST(a_sum_is_null_without_values_or_room),
        TEST(indices_count_from_zero_and_from_the_end),
        TEST(casts_match_fields_by_name_and_spare_hidden_values),
        TEST(structs_are_picked_from_and_merged),
        TEST(unions_are_chosen_from_and_ordered),
        TEST(json_is_parsed_only_where_it_is_wanted),
        TEST(elements_stay_compressed),
        TEST(dot_products_have_the_same_bits_everywhere),
        TEST(running_out_of_memory_is_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
