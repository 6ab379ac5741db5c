// Random graphs of lazy arrays over random encodings, against a model that works a row at a time.
#include "model/check.h"
#include "model/store.h"

enum {
    USUAL_TRIALS = 20000
};

// Any operations on any types.
static const node *grow_varied(size_t length) {
    const node *latest = NULL;
    for (size_t steps = one_in(30) ? 4 + draw(8) : 1 + draw(3); steps > 0; steps--) {
        const node *made = grow_graph(latest, latest != NULL ? latest->rows.length : length);
        latest = made != NULL ? made : latest;
    }
    return latest;
}

// Many guards and divisions on one column, so that rows which fail are shared under many demands.
static const node *grow_tangled(size_t length) {
    static const char *const NAMES[] = {"divide", "divide",  "add",       "compare", "compare",
                                        "and",    "or",      "not",       "is_null", "mask",
                                        "zip",    "between", "case_when", "take",    "coalesce"};
    column rows = new_column(integer_type(true, 4, true), length);
    size_t zero_odds = 2 + draw(2 * length);
    for (size_t i = 0; i < length; i++)
        rows.cells[i] = int_cell(one_in(zero_odds) ? 0 : draw_between(1, 30));
    scatter_nulls(rows);
    const node *nodes[20] = {add_leaf(rows)};
    size_t count = 1;
    for (size_t goal = 4 + draw(COUNT_OF(nodes) - 3); count < goal;) {
        const operation *next = operation_named(DRAW_FROM(NAMES));
        const node *first = nodes[count - 1 - draw(1 + draw(count))];
        if (next->takes(first->rows.dtype))
            nodes[count++] = apply(next, first);
    }
    return nodes[count - 1];
}

static void check_random_graph(uint64_t seed) {
    (void)seed;
    start_graph();
    size_t length = draw_length();
    const node *latest = one_in(20) ? grow_tangled(length) : grow_varied(length);
    if (latest == NULL)
        return;
    const node *input = one_in(2) ? latest : operand(is_any, latest->rows.length);
    // The first few have the most kernels.
    check_aggregate(input, (eddy_aggregation)draw(one_in(3) ? EDDY_MIN_MAX : AGGREGATION_COUNT));
    if (one_in(8))
        check_round_trip(latest);
}

static void the_engine_agrees_with_the_model(void **state) {
    (void)state;
    if (!run_trials(check_random_graph, USUAL_TRIALS))
        return;
    for (size_t i = 0; operation_at(i) != NULL; i++)
        expect_tallied(operation_at(i)->name);
    for (size_t i = 0; recipe_at(i) != NULL; i++)
        expect_tallied(recipe_at(i)->id);
    for (size_t i = 0; i < AGGREGATION_COUNT; i++)
        expect_tallied(aggregation_name((eddy_aggregation)i));
    expect_tallied("calls that fail");
    expect_tallied("aggregates by group");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_engine_agrees_with_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
