// Every encoding, on every type that it takes, through every operation and aggregate.
#include "encodings/registry.h"
#include "model/check.h"
#include "model/store.h"

enum {
    PRIMITIVE_TYPES = EDDY_F64 + 1,
    TYPE_COUNT = PRIMITIVE_TYPES + 20,
    // Consecutive seeds run at different instruction sets.
    TRIALS_PER_PAIR = 3,
    DECIMAL_WIDTHS = 6,
    TRIALS_PER_WIDTH = 6
};

static bool is_union(type dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_UNION;
}

static bool is_other_extension(type dtype) {
    return is_extension(dtype) && eddy_dtype_temporal_kind(dtype) == EDDY_TEMPORAL_NONE;
}

static type type_at(size_t index) {
    if (index < PRIMITIVE_TYPES)
        return eddy_dtype_primitive((eddy_ptype)index, true);
    type text = eddy_dtype_utf8(true);
    eddy_field fields[] = {{bytes_of("n"), integer_type(true, 4, false)}, {bytes_of("t"), text}};
    type others[TYPE_COUNT - PRIMITIVE_TYPES - 3] = {
        eddy_dtype_null(),
        eddy_dtype_bool(true),
        text,
        eddy_dtype_binary(true),
        decimal_type(4, 2, true),
        decimal_type(18, 3, true),
        decimal_type(38, 10, true),
        decimal_type(76, 0, true),
        temporal_type(EDDY_TEMPORAL_DATE, EDDY_DAYS, NULL, true),
        temporal_type(EDDY_TEMPORAL_TIME, EDDY_MILLISECONDS, NULL, true),
        temporal_type(EDDY_TEMPORAL_TIMESTAMP, EDDY_MICROSECONDS, "UTC", true),
        temporal_type(EDDY_TEMPORAL_TIMESTAMP, EDDY_SECONDS, NULL, true),
        temporal_type(EDDY_TEMPORAL_DURATION, EDDY_NANOSECONDS, NULL, true),
        struct_type(fields, 2, true),
        list_type(integer_type(true, 2, true), true),
        fixed_list_type(eddy_dtype_primitive(EDDY_F32, false), 3, true),
        eddy_dtype_variant(true),
    };
    bool (*drawn[])(type) = {is_map, is_union, is_other_extension};
    index -= PRIMITIVE_TYPES;
    return index < COUNT_OF(others) ? others[index] : draw_type(drawn[index - COUNT_OF(others)]);
}

static size_t recipe_count(void) {
    size_t count = 0;
    while (recipe_at(count) != NULL)
        count++;
    return count;
}

// Runs that are long enough for aggregates to weigh them, in place of reading their rows.
static column draw_runs(type dtype, size_t length) {
    column rows = draw_column(dtype, length);
    for (size_t i = 1; i < length; i++)
        rows.cells[i] = one_in(30) ? rows.cells[i] : rows.cells[i - 1];
    return rows;
}

// `draw_rows` gives way to the recipe's own.
static const node *draw_sample(const recipe *chosen, type dtype, size_t length,
                               column (*draw_rows)(type, size_t), size_t most_depth) {
    for (size_t attempt = 0; attempt < 200; attempt++) {
        column rows = (chosen->draw != NULL ? chosen->draw : draw_rows)(dtype, length);
        eddy_array *array = chosen->write(rows, (unsigned)draw(most_depth + 1));
        if (array != NULL)
            return add_stored(array, rows);
    }
    trial_fail("no column of %s suits %s", type_text(dtype), chosen->id);
}

static void check_sample(const node *sample, bool is_long) {
    static const char *const BASICS[] = {"slice",   "filter",  "take",    "concatenate",
                                         "mask",    "zip",     "compare", "between",
                                         "in_list", "is_null", "like"};
    check_node(sample);
    check_round_trip(sample);
    for (size_t i = 0; is_long ? i < COUNT_OF(BASICS) : operation_at(i) != NULL; i++) {
        const operation *next = is_long ? operation_named(BASICS[i]) : operation_at(i);
        start_graph();
        if (next->takes(sample->rows.dtype))
            apply(next, add_stored(sample->array, sample->rows));
    }
    for (size_t i = 0; i < AGGREGATION_COUNT; i++) {
        start_graph();
        check_aggregate(add_stored(sample->array, sample->rows), (eddy_aggregation)i);
    }
}

static void check_pair(uint64_t seed) {
    uint64_t pair = seed / TRIALS_PER_PAIR;
    const recipe *chosen = recipe_at(pair / TYPE_COUNT % recipe_count());
    size_t turn = (seed + pair) % TRIALS_PER_PAIR;
    type dtype = nullable_if(type_at(pair % TYPE_COUNT), turn != 0);
    if (!chosen->takes(dtype))
        return;
    // One trial of the three passes the end of a block. The others try every function instead.
    bool is_long = turn == 1;
    start_graph();
    size_t length = is_long ? 1025 + draw(200) : 1 + draw(70);
    check_sample(draw_sample(chosen, dtype, length, draw_column, 1), is_long);
}

// A decimal's precision does not settle how wide it is stored, and each width has its own kernels.
static void check_decimal_width(uint64_t seed) {
    static const int MOST_DIGITS[DECIMAL_WIDTHS] = {2, 4, 9, 18, 38, 76};
    uint64_t pair = seed / TRIALS_PER_WIDTH;
    const recipe *chosen = recipe_at(pair / DECIMAL_WIDTHS % recipe_count());
    size_t log2 = pair % DECIMAL_WIDTHS;
    size_t turn = (seed + pair) % TRIALS_PER_WIDTH;
    int digits = MOST_DIGITS[turn < 4 ? log2 : draw(log2 + 1)];
    type dtype = decimal_type(digits, (int)draw(3), !one_in(3));
    if (!chosen->takes(dtype))
        return;
    bool is_long = turn == 0;
    start_graph();
    decimal_width = (size_t)1 << log2;
    const node *sample = draw_sample(chosen, dtype, is_long ? 1025 + draw(200) : 40 + draw(60),
                                     turn % 2 == 0 ? draw_runs : draw_column, 0);
    decimal_width = 0;
    check_sample(sample, is_long);
    tally(chosen->id);
}

static void each_encoding_of_decimals_conforms_at_each_width(void **state) {
    (void)state;
    if (!run_trials(check_decimal_width, recipe_count() * DECIMAL_WIDTHS * TRIALS_PER_WIDTH))
        return;
    expect_tallied("vortex.runend");
    expect_tallied("vortex.decimal_byte_parts");
}

static void each_encoding_conforms(void **state) {
    (void)state;
    if (!run_trials(check_pair, recipe_count() * TYPE_COUNT * TRIALS_PER_PAIR))
        return;
    for (size_t i = 0; recipe_at(i) != NULL; i++)
        expect_tallied(recipe_at(i)->id);
}

static void each_encoding_has_a_recipe(void **state) {
    (void)state;
    for (size_t i = 0; eddy_builtin_encoding(i) != NULL; i++) {
        const char *id = eddy_builtin_encoding(i)->id;
        size_t index = 0;
        while (recipe_at(index) != NULL && strcmp(recipe_at(index)->id, id) != 0)
            index++;
        if (recipe_at(index) == NULL)
            fail_msg("%s has no sample: add a recipe for it to a list in store.h", id);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_encoding_has_a_recipe), cmocka_unit_test(each_encoding_conforms),
        cmocka_unit_test(each_encoding_of_decimals_conforms_at_each_width)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
