// Comparisons and three-valued logic.
#include "model/graph.h"

static cell compare_values(const cell *arguments, const strict_call *call) {
    int order = order_of(arguments[0], arguments[1]);
    bool outcomes[] = {order == 0, order != 0, (order < 0), order <= 0, (order > 0), order >= 0};
    return bool_cell(outcomes[call->options[0]]);
}

static cell compare_row(cell left, eddy_comparison comparison, cell right) {
    strict_call call = {.compute = compare_values, .options = {comparison}};
    return strict_row(&call, (cell[]){left, right}, 2);
}

static const node *apply_compare(const node *first) {
    const node *other = operand_near(first->rows);
    const node *left = one_in(4) ? other : first;
    const node *right = left == first ? other : first;
    eddy_comparison comparison = (eddy_comparison)draw(6);
    return add_strict(
        (strict_call){.array = MAKE(eddy_array_compare, left->array, comparison, right->array),
                      .dtype = eddy_dtype_bool(false),
                      .arguments = {left, right},
                      .compute = compare_values,
                      .options = {comparison}});
}

static void release_bound(void *bound) {
    eddy_dynamic_bound_release(bound);
}

// The bound gets its last value only after the node has been computed with another.
static const node *apply_dynamic(const node *first) {
    type dtype = first->rows.dtype;
    eddy_dynamic_bound *bound = NULL;
    expect_ok(eddy_dynamic_bound_new(&bound, trial_context, dtype, &test_error));
    trial_own(bound, release_bound);
    eddy_comparison comparison = (eddy_comparison)draw(6);
    bool otherwise = one_in(2);
    node made = {.arguments = {first}, .options = {comparison, otherwise}};
    made.array = MAKE(eddy_array_compare_dynamic, first->array, comparison, bound, otherwise);
    const node *added = NULL;
    for (size_t round = 0; round < 2; round++) {
        cell limit = one_in(4) ? NULL_CELL : draw_value_near(first->rows);
        expect_ok(eddy_dynamic_bound_set(bound, scalar_of(limit, dtype), &test_error));
        made.rows = new_column(eddy_dtype_bool(is_nullable(dtype)), first->rows.length);
        for (size_t i = 0; i < made.rows.length; i++) {
            cell row = compare_row(first->rows.cells[i], comparison, limit);
            made.rows.cells[i] = after(row, is_null(limit) ? bool_cell(otherwise) : row);
        }
        made.is_final = round == 0;
        added = add_node(made);
    }
    return added;
}

// `decisive` is false for AND, and true for OR. The right side is wanted only if the left one is
// not that.
static cell logic_row(cell left, cell right, unsigned decisive) {
    unsigned neutral = CAN_BE_VALID - decisive;
    unsigned outcomes = left.outcomes & decisive;
    if (left.outcomes & neutral)
        outcomes |= right.outcomes;
    if (left.outcomes & CAN_BE_NULL)
        outcomes |= (right.outcomes & decisive) | (right.outcomes != decisive ? CAN_BE_NULL : 0);
    cell row = after(left, cell_of_outcomes(outcomes));
    return left.outcomes == decisive ? row : after(right, row);
}

static column new_booleans(const node *const *arguments) {
    bool nullable = false;
    for (size_t k = 0; arguments[k] != NULL; k++)
        nullable |= is_nullable(arguments[k]->rows.dtype);
    return new_column(eddy_dtype_bool(nullable), arguments[0]->rows.length);
}

static const node *add_logic(const node *first, unsigned decisive) {
    node made = {.arguments = {first, first}};
    const node *other = draw_condition(first->rows.length);
    made.arguments[draw(2)] = other;
    const node *left = made.arguments[0];
    const node *right = made.arguments[1];
    made.array = decisive == CAN_BE_TRUE ? MAKE(eddy_array_or, left->array, right->array)
                                         : MAKE(eddy_array_and, left->array, right->array);
    made.rows = new_booleans(made.arguments);
    for (size_t i = 0; i < made.rows.length; i++)
        made.rows.cells[i] = logic_row(left->rows.cells[i], right->rows.cells[i], decisive);
    return add_node(made);
}

static const node *apply_and(const node *first) {
    return add_logic(first, CAN_BE_FALSE);
}

static const node *apply_or(const node *first) {
    return add_logic(first, CAN_BE_TRUE);
}

static const node *apply_not(const node *first) {
    column rows = new_column(first->rows.dtype, first->rows.length);
    for (size_t i = 0; i < rows.length; i++) {
        cell row = first->rows.cells[i];
        rows.cells[i] = cell_of_outcomes((row.outcomes & CAN_BE_NULL) |
                                         (row.outcomes & CAN_BE_TRUE ? CAN_BE_FALSE : 0) |
                                         (row.outcomes & CAN_BE_FALSE ? CAN_BE_TRUE : 0));
        rows.cells[i].may_fail = row.may_fail;
        rows.cells[i].validity_may_fail = row.validity_may_fail;
    }
    return add_node(
        (node){.array = MAKE(eddy_array_not, first->array), .rows = rows, .arguments = {first}});
}

static const node *apply_is_null(const node *first) {
    column rows = new_column(eddy_dtype_bool(false), first->rows.length);
    for (size_t i = 0; i < rows.length; i++) {
        cell row = first->rows.cells[i];
        rows.cells[i] =
            is_validity_settled(row) ? bool_cell(is_null(row)) : cell_of_outcomes(CAN_BE_VALID);
        rows.cells[i].may_fail = row.validity_may_fail | (row.may_fail & STATUS(EDDY_OK));
    }
    return add_node((node){
        .array = MAKE(eddy_array_is_null, first->array), .rows = rows, .arguments = {first}});
}

static const node *apply_between(const node *first) {
    const node *low = operand_near(first->rows);
    const node *high = operand_near(first->rows);
    eddy_open_ends open = (eddy_open_ends)draw(4);
    node made = {.arguments = {first, low, high}, .options = {open}};
    made.array = MAKE(eddy_array_between, first->array, low->array, high->array, open);
    made.rows = new_booleans(made.arguments);
    for (size_t i = 0; i < made.rows.length; i++) {
        cell row = first->rows.cells[i];
        cell above = compare_row(low->rows.cells[i],
                                 open & EDDY_OPEN_LOW ? EDDY_LESS : EDDY_LESS_EQUAL, row);
        cell below = compare_row(row, open & EDDY_OPEN_HIGH ? EDDY_LESS : EDDY_LESS_EQUAL,
                                 high->rows.cells[i]);
        made.rows.cells[i] = logic_row(above, below, CAN_BE_FALSE);
    }
    return add_node(made);
}

static cell find_in_items(const cell *arguments, const strict_call *call) {
    const column *items = call->extra;
    cell missing = bool_cell(false);
    for (size_t k = 0; k < items->length; k++) {
        if (order_of(arguments[0], items->cells[k]) == 0)
            return bool_cell(true);
        missing = is_null(items->cells[k]) ? NULL_CELL : missing;
    }
    return missing;
}

static const node *apply_in_list(const node *first) {
    column items = new_column(first->rows.dtype, draw(one_in(6) ? 40 : 5));
    eddy_scalar **scalars = NEW(eddy_scalar *, items.length);
    bool has_null = false;
    for (size_t k = 0; k < items.length; k++) {
        items.cells[k] = one_in(4 * items.length) ? NULL_CELL : draw_value_near(first->rows);
        scalars[k] = scalar_of(items.cells[k], nullable_if(items.dtype, false));
        has_null |= is_null(items.cells[k]);
    }
    return add_strict(
        (strict_call){.array = MAKE(eddy_array_in_list, first->array, scalars, items.length),
                      .dtype = eddy_dtype_bool(has_null),
                      .arguments = {first},
                      .compute = find_in_items,
                      .options = {(int)items.length, has_null},
                      .extra = &items,
                      .adds_nulls = has_null});
}

static const node *apply_null_if(const node *first) {
    const node *other = operand_near(first->rows);
    column rows = new_column(nullable_if(first->rows.dtype, true), first->rows.length);
    for (size_t i = 0; i < rows.length; i++) {
        cell row = first->rows.cells[i];
        rows.cells[i] = choose(compare_row(row, EDDY_EQUAL, other->rows.cells[i]), NULL_CELL, row);
    }
    return add_node((node){.array = MAKE(eddy_array_null_if, first->array, other->array),
                           .rows = rows,
                           .arguments = {first, other}});
}

const operation LOGIC_OPERATIONS[] = {
    {"compare", is_comparable, apply_compare, 24},
    {"dynamic", is_comparable, apply_dynamic, 2},
    {"between", is_comparable, apply_between, 6},
    {"in_list", is_comparable, apply_in_list, 6},
    {"null_if", is_comparable, apply_null_if, 2},
    {"and", is_bool, apply_and, 16},
    {"or", is_bool, apply_or, 16},
    {"not", is_bool, apply_not, 8},
    {"is_null", is_any, apply_is_null, 4},
    {0},
};
