// Random graphs of lazy arrays, with much sharing, against a model that works a row at a time.
#include "engine/plain_columns.h"

enum {
    ROWS = 2600,
    NODES = 28,
    GRAPHS = 150
};

typedef struct cell {
    int64_t value;
    bool is_valid;
    bool may_fail;  // If it is computed left to right as written.
    bool must_fail; // Whatever the order of the operands of AND and OR.
} cell;

typedef struct node {
    eddy_array *array;
    cell cells[ROWS];
} node;

typedef struct graph {
    eddy_arena arena;
    uint64_t seed;
    node nodes[NODES];
    size_t count;
    node *made;
} graph;

static uint64_t draw(graph *g, uint64_t bound) {
    return test_random(&g->seed) % bound;
}

static const node *pick(graph *g, bool is_bool) {
    for (;;) {
        size_t first = draw(g, g->count);
        size_t second = draw(g, g->count);
        const node *found = &g->nodes[EDDY_MAX(first, second)];
        if ((found->array->dtype->kind == EDDY_KIND_BOOL) == is_bool)
            return found;
    }
}

static void adopt(graph *g, eddy_status status) {
    owned(&g->arena, &g->made->array, status);
}

static bool is_true(cell condition) {
    return condition.is_valid && condition.value;
}

static cell after(cell earlier, cell result) {
    result.may_fail |= earlier.may_fail;
    result.must_fail = earlier.must_fail || (result.must_fail && !earlier.may_fail);
    return result;
}

// Zeros are rare, and whole blocks alike, so that both failures and skipped blocks occur.
static void add_leaf(graph *g, bool is_bool) {
    static int64_t values[ROWS];
    static bool flags[ROWS];
    static bool valid[ROWS];
    bool has_nulls = draw(g, 3) > 0;
    uint64_t run = draw(g, 3) == 0 ? 1100 : 1;
    for (size_t i = 0; i < ROWS; i++) {
        flags[i] = i % run == 0 ? draw(g, 2) : flags[i - 1];
        valid[i] = !has_nulls || draw(g, 6) > 0;
        values[i] = !valid[i] || draw(g, 3000) == 0 ? 0 : 1 + (int64_t)draw(g, 30);
        g->made->cells[i] = (cell){.value = is_bool ? flags[i] : values[i], .is_valid = valid[i]};
    }
    eddy_array *validity = has_nulls ? plain_bools(&g->arena, valid, ROWS, NULL) : NULL;
    g->made->array = is_bool ? plain_bools(&g->arena, flags, ROWS, validity)
                             : plain_integers(&g->arena, values, ROWS, validity);
}

static void add_arithmetic(graph *g) {
    const node *left = pick(g, false);
    const node *right = pick(g, false);
    bool divides = draw(g, 2);
    adopt(g, eddy_array_arithmetic(&g->made->array, left->array, divides ? EDDY_DIVIDE : EDDY_ADD,
                                   right->array, &test_error));
    for (size_t i = 0; i < ROWS; i++) {
        cell a = left->cells[i];
        cell b = right->cells[i];
        bool is_valid = a.is_valid && b.is_valid;
        bool fails = divides && is_valid && b.value == 0;
        int64_t value = divides ? a.value / (b.value != 0 ? b.value : 1) : a.value + b.value;
        g->made->cells[i] = after(a, after(b, (cell){value, is_valid, fails, fails}));
    }
}

static void add_comparison(graph *g) {
    const node *left = pick(g, false);
    const node *right = draw(g, 3) == 0 ? pick(g, false) : NULL;
    int64_t limit = (int64_t)draw(g, 3) * 10;
    eddy_comparison comparison = (eddy_comparison)draw(g, 6);
    eddy_array *other = right != NULL ? right->array : constant_integer(&g->arena, limit, ROWS);
    adopt(g, eddy_array_compare(&g->made->array, left->array, comparison, other, &test_error));
    for (size_t i = 0; i < ROWS; i++) {
        cell a = left->cells[i];
        cell b = right != NULL ? right->cells[i] : (cell){.value = limit, .is_valid = true};
        bool outcomes[] = {a.value == b.value, a.value != b.value,  (a.value < b.value),
                           a.value <= b.value, (a.value > b.value), a.value >= b.value};
        g->made->cells[i] = after(a, after(b, (cell){.value = outcomes[comparison],
                                                     .is_valid = a.is_valid && b.is_valid}));
    }
}

static void add_logic(graph *g) {
    const node *left = pick(g, true);
    const node *right = pick(g, true);
    bool decisive = draw(g, 2);
    adopt(g, (decisive ? eddy_array_or : eddy_array_and)(&g->made->array, left->array, right->array,
                                                         &test_error));
    for (size_t i = 0; i < ROWS; i++) {
        cell a = left->cells[i];
        cell b = right->cells[i];
        cell result = a;
        if (!a.is_valid || a.value != decisive)
            result = after(a, (cell){b.value, b.is_valid && (a.is_valid || b.value == decisive),
                                     b.may_fail, false});
        // An operand that cannot fail may go first, and settle the row.
        result.must_fail = a.must_fail && b.must_fail;
        g->made->cells[i] = result;
    }
}

static void add_unary(graph *g) {
    bool negates = draw(g, 2);
    const node *argument = pick(g, negates || draw(g, 2));
    adopt(g, (negates ? eddy_array_not : eddy_array_is_null)(&g->made->array, argument->array,
                                                             &test_error));
    for (size_t i = 0; i < ROWS; i++) {
        cell a = argument->cells[i];
        g->made->cells[i] = negates ? (cell){!a.value, a.is_valid, a.may_fail, a.must_fail}
                                    : (cell){!a.is_valid, true, a.may_fail, false};
    }
}

static void add_choice(graph *g) {
    bool is_bool = draw(g, 3) == 0;
    const node *conditions[] = {pick(g, true), pick(g, true)};
    const node *values[] = {pick(g, is_bool), pick(g, is_bool)};
    size_t count = 1 + draw(g, 2);
    const node *otherwise = draw(g, 2) ? pick(g, is_bool) : NULL;
    if (count == 1 && otherwise == NULL && draw(g, 3) > 0)
        adopt(g, eddy_array_mask(&g->made->array, values[0]->array, conditions[0]->array,
                                 &test_error));
    else
        adopt(g, eddy_array_case_when(&g->made->array,
                                      (eddy_array *[]){conditions[0]->array, conditions[1]->array},
                                      (eddy_array *[]){values[0]->array, values[1]->array}, count,
                                      otherwise ? otherwise->array : NULL, &test_error));
    for (size_t i = 0; i < ROWS; i++) {
        cell result = otherwise != NULL ? otherwise->cells[i] : (cell){0};
        for (size_t k = count; k-- > 0;)
            result = after(conditions[k]->cells[i],
                           is_true(conditions[k]->cells[i]) ? values[k]->cells[i] : result);
        result.must_fail &= !is_bool; // A choice among booleans may become an AND.
        g->made->cells[i] = result;
    }
}

static void add_take(graph *g) {
    static int64_t indices[ROWS];
    static bool valid[ROWS];
    const node *source = pick(g, draw(g, 2));
    for (size_t i = 0; i < ROWS; i++) {
        valid[i] = draw(g, 10) > 0;
        indices[i] = valid[i] && draw(g, 4000) > 0 ? (int64_t)draw(g, ROWS) : -7;
        g->made->cells[i] = indices[i] >= 0 ? source->cells[indices[i]]
                                            : (cell){.may_fail = valid[i], .must_fail = valid[i]};
    }
    eddy_array *picks =
        plain_integers(&g->arena, indices, ROWS, plain_bools(&g->arena, valid, ROWS, NULL));
    adopt(g, eddy_array_take(&g->made->array, source->array, picks, &test_error));
}

// A filter of one node, then the end of another, so that the length stays the same.
static void add_splice(graph *g) {
    static bool keep[ROWS];
    bool is_bool = draw(g, 2);
    const node *filtered = pick(g, is_bool);
    const node *sliced = pick(g, is_bool);
    uint64_t percent = (uint64_t[]){2, 50, 95}[draw(g, 3)];
    size_t count = 0;
    for (size_t i = 0; i < ROWS; i++) {
        keep[i] = draw(g, 100) < percent;
        if (keep[i])
            g->made->cells[count++] = filtered->cells[i];
    }
    size_t start = draw(g, count + 1);
    memcpy(g->made->cells + count, sliced->cells + start, (ROWS - count) * sizeof(cell));
    eddy_array *parts[2];
    owned(&g->arena, &parts[0],
          eddy_array_filter(&parts[0], filtered->array, plain_bools(&g->arena, keep, ROWS, NULL),
                            &test_error));
    owned(&g->arena, &parts[1],
          eddy_array_slice(&parts[1], sliced->array, start, start + ROWS - count, &test_error));
    adopt(g, eddy_array_concatenate(&g->made->array, parts, 2, &test_error));
}

static void check_rows(graph *g, const eddy_array *array, const cell *cells, const size_t *rows) {
    eddy_array *plain = NULL;
    owned(&g->arena, &plain, eddy_array_compute(&plain, array, EDDY_STRINGS_DEFAULT, &test_error));
    uint64_t expected_nulls = 0;
    for (size_t i = 0; i < array->length; i++) {
        int64_t value = 0;
        assert_int_equal(plain_row(&value, plain, i), cells[rows[i]].is_valid);
        if (cells[rows[i]].is_valid)
            assert_int_equal(value, cells[rows[i]].value);
        expected_nulls += !cells[rows[i]].is_valid;
    }
    uint64_t nulls = 0;
    assert_ok(eddy_array_null_count(&nulls, array, &test_error));
    assert_int_equal(nulls, expected_nulls);
    eddy_array *validity = NULL;
    owned(&g->arena, &validity, eddy_array_validity(&validity, array, &test_error));
    owned(&g->arena, &plain,
          eddy_array_compute(&plain, validity, EDDY_STRINGS_DEFAULT, &test_error));
    for (size_t i = 0; i < array->length; i++) {
        int64_t is_valid = 0;
        assert_true(plain_row(&is_valid, plain, i));
        assert_int_equal(is_valid, cells[rows[i]].is_valid);
    }
}

// The rows that cannot fail must compute, however many others would. Returns how many rows failed
// as they had to.
static size_t check_node(graph *g, const node *checked) {
    static bool is_safe[ROWS];
    static size_t rows[ROWS];
    size_t count = 0;
    size_t failures = 0;
    for (size_t i = 0; i < ROWS; i++) {
        is_safe[i] = !checked->cells[i].may_fail;
        if (is_safe[i])
            rows[count++] = i;
        if (!checked->cells[i].must_fail || failures == 3)
            continue;
        eddy_scalar *value = NULL;
        eddy_status status = eddy_array_get(&value, checked->array, i, &test_error);
        assert_true(status == EDDY_EDIVISION || status == EDDY_EINDEX);
        failures++;
    }
    eddy_array *safe = NULL;
    owned(&g->arena, &safe,
          eddy_array_filter(&safe, checked->array, plain_bools(&g->arena, is_safe, ROWS, NULL),
                            &test_error));
    check_rows(g, safe, checked->cells, rows);
    return failures;
}

static void graphs_agree_with_the_model(void **state) {
    static void (*const ADDERS[])(graph *) = {
        add_arithmetic, add_arithmetic, add_arithmetic, add_comparison, add_comparison,
        add_comparison, add_logic,      add_logic,      add_logic,      add_unary,
        add_choice,     add_choice,     add_choice,     add_take,       add_splice,
    };
    static graph g;
    size_t failures = 0;
    for (uint64_t seed = 0; seed < GRAPHS; seed++) {
        g.arena = (eddy_arena){.context = *state};
        g.seed = seed;
        // Two graphs in three have no take or filter, which keep terms from being shared.
        size_t kinds = EDDY_COUNT_OF(ADDERS) - (seed % 3 == 0 ? 0 : 2);
        for (g.count = 0; g.count < NODES; g.count++) {
            g.made = &g.nodes[g.count];
            if (g.count < 5)
                add_leaf(&g, g.count >= 3);
            else
                ADDERS[draw(&g, kinds)](&g);
            failures += check_node(&g, g.made);
        }
        eddy_arena_reset(&g.arena);
    }
    assert_true(failures > GRAPHS);
}

int main(void) {
    const struct CMUnitTest tests[] = {context_test(graphs_agree_with_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
