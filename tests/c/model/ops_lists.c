// Functions of lists, maps and vectors.
#include <float.h>
#include <math.h>

#include "model/graph.h"

static bool has_elements(type dtype) {
    return is_list(storage_of(dtype)) || is_map(storage_of(dtype));
}

static cell count_elements(const cell *arguments, const strict_call *call) {
    (void)call;
    return int_cell((int64_t)arguments[0].value->count);
}

static const node *apply_list_length(const node *first) {
    return add_strict((strict_call){.array = MAKE(eddy_array_list_length, first->array),
                                    .dtype = integer_type(false, 8, false),
                                    .arguments = {first},
                                    .compute = count_elements,
                                    .ignores_items = true});
}

// One element of each row, or its key, for needles to be drawn near.
static column sample_elements(column lists, bool wants_keys) {
    type dtype = item_type(lists.dtype, 0);
    column sample = new_column(wants_keys ? item_type(dtype, 0) : dtype, lists.length);
    for (size_t i = 0; i < lists.length; i++) {
        const datum *list = lists.cells[i].value;
        cell element = list != NULL && list->count > 0 ? list->items[draw(list->count)] : NULL_CELL;
        sample.cells[i] = wants_keys && element.value != NULL ? element.value->items[0] : element;
    }
    return sample;
}

static bool is_searchable(type dtype) {
    return has_elements(dtype) && is_comparable(dtype);
}

static cell search_list(const cell *arguments, const strict_call *call) {
    const datum *list = arguments[0].value;
    cell missing = bool_cell(false);
    for (size_t k = 0; k < list->count; k++) {
        if (order_of(list->items[k], arguments[1]) == 0)
            return bool_cell(true);
        if (is_null(list->items[k]) && call->options[0] == EDDY_LIST_NULLS_SQL)
            missing = NULL_CELL;
    }
    return missing;
}

static const node *apply_list_contains(const node *first) {
    const node *needle = operand_near(sample_elements(first->rows, false));
    eddy_list_nulls nulls = (eddy_list_nulls)draw(2);
    strict_call call = {.compute = search_list, .options = {nulls}, .adds_nulls = true};
    bool finds_nulls = nulls == EDDY_LIST_NULLS_SQL && is_nullable(item_type(first->rows.dtype, 0));
    bool nullable =
        is_nullable(first->rows.dtype) || is_nullable(needle->rows.dtype) || finds_nulls;
    column rows = new_column(eddy_dtype_bool(nullable), first->rows.length);
    for (size_t i = 0; i < rows.length; i++) {
        cell list = first->rows.cells[i];
        cell row = strict_row(&call, (cell[]){list, needle->rows.cells[i]}, 2);
        if (nulls == EDDY_LIST_NULLS_SKIP && list.value != NULL && list.value->count == 0)
            row = after(row, bool_cell(false));
        if (nulls == EDDY_LIST_NULLS_SKIP && !is_settled(list))
            row.outcomes = CAN_BE_VALID | CAN_BE_NULL;
        if (!finds_nulls && !((list.outcomes | needle->rows.cells[i].outcomes) & CAN_BE_NULL))
            row.outcomes &= CAN_BE_VALID;
        rows.cells[i] = row;
    }
    return add_node(
        (node){.array = MAKE(eddy_array_list_contains, first->array, needle->array, nulls),
               .rows = rows,
               .arguments = {first, needle},
               .options = {nulls}});
}

static bool is_summable(type dtype) {
    return is_list(dtype) && (is_number(item_type(dtype, 0)) || is_bool(item_type(dtype, 0)));
}

static cell sum_list(const cell *arguments, const strict_call *call) {
    const datum *list = arguments[0].value;
    cell *items = NEW(cell, list->count);
    for (size_t k = 0; k < list->count; k++) {
        items[k] = list->items[k];
        if (call->options[0] && is_float(call->dtype) && !is_null(items[k]) &&
            isnan(items[k].value->real))
            items[k] = float_cell(0, call->dtype);
    }
    cell sum = sum_of(items, list->count, call->dtype);
    return sum.may_fail == STATUS(EDDY_EOVERFLOW) ? NULL_CELL : sum;
}

static const node *apply_list_sum(const node *first) {
    bool skips_nans = one_in(2);
    type dtype = sum_type(item_type(first->rows.dtype, 0));
    return add_strict((strict_call){.array = MAKE(eddy_array_list_sum, first->array, skips_nans),
                                    .dtype = dtype,
                                    .arguments = {first},
                                    .compute = sum_list,
                                    .options = {skips_nans},
                                    .adds_nulls = true,
                                    .is_final = is_float(dtype)});
}

static cell pick_element(const cell *arguments, const strict_call *call) {
    (void)call;
    int64_t count = (int64_t)arguments[0].value->count;
    if (!big_is_within(arguments[1].value->integer, big_of(-count), big_of(count - 1)))
        return NULL_CELL;
    return arguments[0].value->items[(int_of(arguments[1]) + count) % count];
}

static const node *apply_list_extract(const node *first) {
    const node *index = draw_integers(-4, 3, first->rows.length);
    return add_strict(
        (strict_call){.array = MAKE(eddy_array_list_extract, first->array, index->array),
                      .dtype = nullable_if(item_type(first->rows.dtype, 0), true),
                      .arguments = {first, index},
                      .compute = pick_element,
                      .adds_nulls = true,
                      .ignores_items = true});
}

static cell look_up(const cell *arguments, const strict_call *call) {
    (void)call;
    const datum *map = arguments[0].value;
    for (size_t k = 0; k < map->count; k++) {
        if (order_of(map->items[k].value->items[0], arguments[1]) == 0)
            return map->items[k].value->items[1];
    }
    return NULL_CELL;
}

static const node *apply_map_extract(const node *first) {
    const node *key = operand_near(sample_elements(first->rows, true));
    return add_strict(
        (strict_call){.array = MAKE(eddy_array_map_extract, first->array, key->array),
                      .dtype = nullable_if(item_type(item_type(first->rows.dtype, 0), 1), true),
                      .arguments = {first, key},
                      .compute = look_up,
                      .adds_nulls = true});
}

static const node *apply_list_value(const node *first) {
    node made = {0};
    eddy_array *arrays[3];
    size_t count = 1 + draw(3);
    size_t place = draw(count);
    bool nullable = false;
    for (size_t k = 0; k < count; k++) {
        made.arguments[k] = k == place ? first : operand_near(first->rows);
        arrays[k] = made.arguments[k]->array;
        nullable |= is_nullable(made.arguments[k]->rows.dtype);
    }
    made.array = MAKE(eddy_array_list_value, arrays, count);
    made.rows =
        new_column(list_type(nullable_if(first->rows.dtype, nullable), false), first->rows.length);
    for (size_t i = 0; i < made.rows.length; i++) {
        cell *items = NEW(cell, count);
        for (size_t k = 0; k < count; k++)
            items[k] = made.arguments[k]->rows.cells[i];
        // A list that is wanted may be built whole, whichever element is asked for.
        made.rows.cells[i] = items_cell(items, count);
        made.rows.cells[i].may_fail = whole_failures(made.rows.cells[i]);
    }
    return add_node(made);
}

typedef enum measure {
    NORM,
    PRODUCT,
    COSINE
} measure;

static bool is_vector(type dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_FIXED_SIZE_LIST && is_float(item_type(dtype, 0));
}

static bool leads_to_vectors(type dtype) {
    return is_vector(dtype) || is_float(dtype);
}

// Elements whose squares could overflow or vanish leave the result open.
static cell measure_vectors(const cell *arguments, const strict_call *call) {
    const datum *left = arguments[0].value;
    const datum *right = arguments[call->options[0] != NORM].value;
    bool is_double = byte_width(call->dtype) == 8;
    double limit = is_double ? 1e70 : 1e8;
    long double product = 0;
    long double squares[2] = {0};
    bool is_tame = true;
    for (size_t k = 0; k < left->count; k++) {
        if (is_null(left->items[k]) || is_null(right->items[k]))
            return NULL_CELL;
        long double pair[] = {left->items[k].value->real, right->items[k].value->real};
        product += pair[0] * pair[1];
        for (size_t side = 0; side < 2; side++) {
            squares[side] += pair[side] * pair[side];
            is_tame &=
                pair[side] == 0 || (fabsl(pair[side]) < limit && fabsl(pair[side]) > 1 / limit);
        }
    }
    if (!is_tame)
        return (cell){.outcomes = CAN_BE_VALID, .may_fail = STATUS(EDDY_OK)};
    long double norms = sqrtl(squares[0]) * sqrtl(squares[1]);
    long double results[] = {sqrtl(product), product, product / norms};
    long double scales[] = {sqrtl(product), norms, 2};
    cell result = float_cell(results[call->options[0]], call->dtype);
    ((datum *)result.value)->tolerance = (double)(scales[call->options[0]] * (left->count + 2) *
                                                  (is_double ? DBL_EPSILON : FLT_EPSILON)) +
                                         DBL_TRUE_MIN;
    return result;
}

// A column of floats stands for the element type of new vectors, long enough to fill registers.
static const node *add_measure(const node *first, measure wanted) {
    if (!is_vector(first->rows.dtype)) {
        type element = nullable_if(first->rows.dtype, one_in(4));
        size_t size = 1 + draw(first->rows.length < 100 && one_in(4) ? 70 : 10);
        first =
            add_leaf(draw_column(fixed_list_type(element, size, one_in(2)), first->rows.length));
    }
    type element = item_type(first->rows.dtype, 0);
    strict_call call = {.dtype = eddy_dtype_primitive(
                            byte_width(element) == 8 ? EDDY_F64 : EDDY_F32, is_nullable(element)),
                        .arguments = {first, wanted != NORM ? operand_near(first->rows) : NULL},
                        .compute = measure_vectors,
                        .options = {wanted},
                        .adds_nulls = is_nullable(element),
                        .is_final = true};
    if (wanted == NORM)
        call.array = MAKE(eddy_array_l2_norm, first->array);
    else if (wanted == PRODUCT)
        call.array = MAKE(eddy_array_inner_product, first->array, call.arguments[1]->array);
    else
        call.array = MAKE(eddy_array_cosine_similarity, first->array, call.arguments[1]->array);
    return add_strict(call);
}

static const node *apply_l2_norm(const node *first) {
    return add_measure(first, NORM);
}

static const node *apply_inner_product(const node *first) {
    return add_measure(first, PRODUCT);
}

static const node *apply_cosine_similarity(const node *first) {
    return add_measure(first, COSINE);
}

const operation LIST_OPERATIONS[] = {
    {"list_length", has_elements, apply_list_length, 3},
    {"list_contains", is_searchable, apply_list_contains, 6},
    {"list_sum", is_summable, apply_list_sum, 4},
    {"list_extract", has_elements, apply_list_extract, 5},
    {"map_extract", is_map, apply_map_extract, 2},
    {"list_value", is_any, apply_list_value, 2},
    {"l2_norm", leads_to_vectors, apply_l2_norm, 1},
    {"inner_product", leads_to_vectors, apply_inner_product, 1},
    {"cosine_similarity", leads_to_vectors, apply_cosine_similarity, 1},
    {0},
};
