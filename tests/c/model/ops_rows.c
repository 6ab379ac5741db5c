// The operations that move rows, or choose among them.
#include "model/check.h"
#include "model/store.h"

const node *slice_node(const node *whole, size_t start, size_t length) {
    column rows = new_column(whole->rows.dtype, length);
    memcpy(rows.cells, whole->rows.cells + start, length * sizeof(cell));
    return add_node((node){.array = MAKE(eddy_array_slice, whole->array, start, start + length),
                           .rows = rows,
                           .arguments = {whole},
                           .options = {(int)start},
                           .name = "slice"});
}

static const node *apply_slice(const node *first) {
    size_t start = draw(first->rows.length / (1 + draw(8)) + 1);
    size_t rest = first->rows.length - start;
    return slice_node(first, start, rest - draw(rest / (1 + draw(8)) + 1));
}

static const node *apply_filter(const node *first) {
    const node *mask = draw_condition(first->rows.length);
    column rows = new_column(first->rows.dtype, first->rows.length);
    rows.length = 0;
    verdict expected = {0};
    bool are_all_known = true;
    for (size_t i = 0; i < first->rows.length; i++) {
        cell keep = mask->rows.cells[i];
        bool is_known = keep.outcomes == CAN_BE_TRUE || !(keep.outcomes & CAN_BE_TRUE);
        judge_row(&expected, i, keep.may_fail, is_known);
        are_all_known &= is_known;
        if (keep.outcomes == CAN_BE_TRUE)
            rows.cells[rows.length++] = first->rows.cells[i];
    }
    eddy_array *array = NULL;
    eddy_status status = eddy_array_filter(&array, first->array, mask->array, &test_error);
    own_array(array);
    set_checked_node(mask);
    bool succeeds = expect_verdict(status, expected, "filtering by this node");
    set_checked_node(NULL);
    if (!succeeds || !are_all_known)
        return NULL;
    return add_node((node){.array = array, .rows = rows, .arguments = {first, mask}});
}

// Scattered, ascending or few, and now and then out of range.
static const node *draw_indices(size_t limit) {
    if (one_in(10))
        return operand(is_integer, limit);
    size_t length = one_in(2) ? limit : one_in(2) ? draw(5) : draw_length();
    column indices = new_column(eddy_dtype_primitive(EDDY_I64, one_in(2)), length);
    bool ascends = one_in(3);
    for (size_t i = 0; i < length; i++)
        indices.cells[i] = int_cell((int64_t)(ascends ? i * limit / length : draw(limit)));
    if (length > 0 && one_in(10))
        indices.cells[draw(length)] = int_cell(one_in(2) ? -1 : (int64_t)limit);
    scatter_nulls(indices);
    indices.dtype = draw_holding_type(indices, 0);
    return add_leaf(indices);
}

static cell taken_row(column source, cell index) {
    if (is_null(index))
        return index;
    cell row = {.outcomes = CAN_BE_VALID | CAN_BE_NULL};
    if (!is_settled(index)) {
        // Whichever row it takes may have the same validity, or the same value, as all others.
        row = open_cell();
        row.outcomes |= CAN_BE_NULL;
        row.validity_may_fail = row.may_fail;
    } else if (big_is_within(index.value->integer, big_of(0), big_of((int64_t)source.length - 1))) {
        row = source.cells[int_of(index)];
    } else {
        row.may_fail = row.validity_may_fail = STATUS(EDDY_EINDEX);
    }
    return row;
}

static const node *apply_take(const node *first) {
    const node *indices = draw_indices(first->rows.length);
    bool nullable = is_nullable(first->rows.dtype) || is_nullable(indices->rows.dtype);
    column rows = new_column(nullable_if(first->rows.dtype, nullable), indices->rows.length);
    for (size_t i = 0; i < rows.length; i++)
        rows.cells[i] =
            after(indices->rows.cells[i], taken_row(first->rows, indices->rows.cells[i]));
    return add_node((node){.array = MAKE(eddy_array_take, first->array, indices->array),
                           .rows = rows,
                           .arguments = {first, indices}});
}

static const node *apply_concatenate(const node *first) {
    node made = {0};
    eddy_array *chunks[3];
    size_t count = 1 + draw(3);
    size_t place = draw(count);
    size_t length = 0;
    bool nullable = false;
    for (size_t k = 0; k < count; k++) {
        column near = column_slice(first->rows, 0, draw(first->rows.length + 1));
        made.arguments[k] = k == place ? first : operand_near(near);
        chunks[k] = made.arguments[k]->array;
        length += made.arguments[k]->rows.length;
        nullable |= is_nullable(made.arguments[k]->rows.dtype);
    }
    made.rows = new_column(nullable_if(first->rows.dtype, nullable), length);
    cell *next = made.rows.cells;
    for (size_t k = 0; k < count; next += made.arguments[k++]->rows.length)
        memcpy(next, made.arguments[k]->rows.cells, made.arguments[k]->rows.length * sizeof(cell));
    made.array = MAKE(eddy_array_concatenate, chunks, count);
    return add_node(made);
}

static const node *apply_mask(const node *first) {
    const node *mask = draw_condition(first->rows.length);
    column rows = new_column(nullable_if(first->rows.dtype, true), first->rows.length);
    for (size_t i = 0; i < rows.length; i++)
        rows.cells[i] = choose(mask->rows.cells[i], first->rows.cells[i], NULL_CELL);
    return add_node((node){.array = MAKE(eddy_array_mask, first->array, mask->array),
                           .rows = rows,
                           .arguments = {first, mask}});
}

// The arguments are `count` conditions, as many values, and then perhaps an else.
static const node *add_choice(node made, size_t count) {
    const node *const *values = made.arguments + count;
    bool nullable = values[count] == NULL;
    for (size_t k = 0; values[k] != NULL; k++)
        nullable |= is_nullable(values[k]->rows.dtype);
    made.rows = new_column(nullable_if(values[0]->rows.dtype, nullable), values[0]->rows.length);
    for (size_t i = 0; i < made.rows.length; i++) {
        cell row = values[count] != NULL ? values[count]->rows.cells[i] : NULL_CELL;
        for (size_t k = count; k-- > 0;)
            row = choose(made.arguments[k]->rows.cells[i], values[k]->rows.cells[i], row);
        made.rows.cells[i] = row;
    }
    return add_node(made);
}

static const node *apply_zip(const node *first) {
    node made = {.arguments = {draw_condition(first->rows.length), first, first}};
    const node *other = operand_near(first->rows);
    made.arguments[1 + draw(2)] = other;
    made.array = MAKE(eddy_array_zip, made.arguments[0]->array, made.arguments[1]->array,
                      made.arguments[2]->array);
    return add_choice(made, 1);
}

static const node *apply_case_when(const node *first) {
    node made = {0};
    eddy_array *arrays[MAX_ARGUMENTS] = {0};
    size_t count = 1 + draw(one_in(4) ? 3 : 2);
    size_t total = 2 * count + !one_in(3);
    size_t place = count + draw(total - count);
    for (size_t k = 0; k < total; k++) {
        if (k < count)
            made.arguments[k] = draw_condition(first->rows.length);
        else
            made.arguments[k] = k == place ? first : operand_near(first->rows);
        arrays[k] = made.arguments[k]->array;
    }
    made.array = MAKE(eddy_array_case_when, arrays, arrays + count, count, arrays[2 * count]);
    return add_choice(made, count);
}

static cell first_valid(cell row, cell otherwise) {
    cell is_valid =
        is_validity_settled(row) ? bool_cell(!is_null(row)) : cell_of_outcomes(CAN_BE_VALID);
    is_valid.may_fail = row.validity_may_fail | (row.may_fail & STATUS(EDDY_OK));
    if (!is_validity_settled(row))
        row.outcomes = CAN_BE_VALID;
    return choose(is_valid, row, otherwise);
}

static const node *apply_coalesce(const node *first) {
    node made = {0};
    eddy_array *arrays[3];
    size_t count = one_in(3) ? 1 : one_in(2) ? 2 : 3;
    size_t place = draw(count);
    bool nullable = true;
    for (size_t k = 0; k < count; k++) {
        made.arguments[k] = k == place ? first : operand_near(first->rows);
        arrays[k] = made.arguments[k]->array;
        nullable &= is_nullable(made.arguments[k]->rows.dtype);
    }
    made.rows = new_column(nullable_if(first->rows.dtype, nullable), first->rows.length);
    for (size_t i = 0; i < made.rows.length; i++) {
        made.rows.cells[i] = made.arguments[count - 1]->rows.cells[i];
        for (size_t k = count - 1; k-- > 0;)
            made.rows.cells[i] = first_valid(made.arguments[k]->rows.cells[i], made.rows.cells[i]);
    }
    made.array = MAKE(eddy_array_coalesce, arrays, count);
    return add_node(made);
}

static const node *apply_fill_null(const node *first) {
    cell fill = draw_value_near(first->rows);
    if (is_null(fill))
        return NULL;
    column rows = new_column(nullable_if(first->rows.dtype, one_in(3)), first->rows.length);
    for (size_t i = 0; i < rows.length; i++)
        rows.cells[i] = first_valid(first->rows.cells[i], fill);
    return add_node(
        (node){.array = MAKE(eddy_array_fill_null, first->array, scalar_of(fill, rows.dtype)),
               .rows = rows,
               .arguments = {first}});
}

const operation ROW_OPERATIONS[] = {
    {"slice", is_any, apply_slice, 8},         {"filter", is_any, apply_filter, 10},
    {"take", is_any, apply_take, 10},          {"concatenate", is_any, apply_concatenate, 6},
    {"mask", is_any, apply_mask, 8},           {"zip", is_any, apply_zip, 6},
    {"case_when", is_any, apply_case_when, 5}, {"coalesce", is_any, apply_coalesce, 3},
    {"fill_null", is_any, apply_fill_null, 3}, {0},
};
