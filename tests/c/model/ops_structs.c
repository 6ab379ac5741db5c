// Functions of structs and extensions. A field fails only if it is asked for.
#include "model/graph.h"
#include "types/dtype.h"

enum {
    MAX_FIELDS = 32
};

static const node *add_pack(const node *first, const char *letters, bool nullable) {
    node made = {0};
    eddy_field fields[3];
    eddy_bytes names[3];
    eddy_array *arrays[3];
    size_t count = 1 + draw(3);
    size_t place = draw(count);
    size_t length = first->rows.length;
    for (size_t k = 0; k < count; k++) {
        made.arguments[k] = k == place ? first : operand(is_any, length);
        names[k] = (eddy_bytes){(const uint8_t *)letters + k, 1};
        fields[k] = (eddy_field){names[k], made.arguments[k]->rows.dtype};
        arrays[k] = made.arguments[k]->array;
    }
    made.array = nullable
                     ? MAKE(eddy_array_pack_nullable, trial_context, names, arrays, count, length)
                     : MAKE(eddy_array_pack, trial_context, names, arrays, count, length);
    made.rows = new_column(struct_type(fields, count, nullable), length);
    for (size_t i = 0; i < length; i++) {
        cell *items = NEW(cell, count);
        for (size_t k = 0; k < count; k++)
            items[k] = made.arguments[k]->rows.cells[i];
        made.rows.cells[i] = items_cell(items, count);
    }
    made.name = "pack";
    return add_node(made);
}

static const node *apply_pack(const node *first) {
    return add_pack(first, "abc", one_in(4));
}

static bool has_fields(type dtype) {
    return is_struct(dtype) && eddy_dtype_field_count(dtype) > 0;
}

static cell pick_field(const cell *arguments, const strict_call *call) {
    return arguments[0].value->items[call->options[0]];
}

static const node *apply_get_item(const node *first) {
    size_t index = draw(eddy_dtype_field_count(first->rows.dtype));
    eddy_field field = eddy_dtype_field(first->rows.dtype, index);
    return add_strict(
        (strict_call){.array = one_in(2) ? MAKE(eddy_array_field, first->array, index)
                                         : MAKE(eddy_array_field_by_name, first->array, field.name),
                      .dtype = field.dtype,
                      .arguments = {first},
                      .compute = pick_field,
                      .options = {(int)index},
                      .adds_nulls = is_nullable(field.dtype),
                      .ignores_items = true});
}

// The fields of a result, and where each comes from.
typedef struct field_list {
    eddy_field fields[MAX_FIELDS];
    size_t arguments[MAX_FIELDS];
    size_t indices[MAX_FIELDS];
    size_t count;
} field_list;

// Returns whether the field took the place of one with its name.
static bool put_field(field_list *list, const node *source, size_t argument, size_t index) {
    eddy_field field = eddy_dtype_field(source->rows.dtype, index);
    size_t place = 0;
    while (place < list->count &&
           order_of(bytes_cell(list->fields[place].name), bytes_cell(field.name)) != 0)
        place++;
    bool is_repeated = place < list->count;
    list->count += !is_repeated;
    list->fields[place] = field;
    list->arguments[place] = argument;
    list->indices[place] = index;
    return is_repeated;
}

static cell gather_fields(const cell *arguments, const strict_call *call) {
    const field_list *list = call->extra;
    cell *items = NEW(cell, list->count);
    for (size_t k = 0; k < list->count; k++)
        items[k] = arguments[list->arguments[k]].value->items[list->indices[k]];
    return items_cell(items, list->count);
}

static const node *add_fields(eddy_array *array, const field_list *list, const node *first,
                              const node *second) {
    return add_strict((strict_call){.array = array,
                                    .dtype = struct_type(list->fields, list->count, false),
                                    .arguments = {first, second},
                                    .compute = gather_fields,
                                    .extra = list,
                                    .ignores_items = true});
}

static const node *apply_select(const node *first) {
    size_t count = eddy_dtype_field_count(first->rows.dtype);
    field_list list = {0};
    eddy_bytes names[MAX_FIELDS];
    for (size_t k = 0; k < count; k++)
        put_field(&list, first, 0, draw(count));
    for (size_t k = 0; k < list.count; k++)
        names[k] = list.fields[k].name;
    return add_fields(MAKE(eddy_array_select_fields, first->array, names, list.count), &list, first,
                      NULL);
}

static const node *apply_drop(const node *first) {
    field_list list = {0};
    eddy_bytes names[MAX_FIELDS];
    size_t dropped = 0;
    for (size_t k = 0; k < eddy_dtype_field_count(first->rows.dtype); k++) {
        if (one_in(3))
            names[dropped++] = eddy_dtype_field(first->rows.dtype, k).name;
        else
            put_field(&list, first, 0, k);
    }
    return add_fields(MAKE(eddy_array_drop_fields, first->array, names, dropped), &list, first,
                      NULL);
}

static bool is_whole_struct(type dtype) {
    return is_struct(dtype) && !is_nullable(dtype);
}

// A struct that gives no field need not be computed, so its failures are possible but not certain.
static const node *as_merged(const node *side, const field_list *list, size_t argument) {
    for (size_t k = 0; k < list->count; k++) {
        if (list->arguments[k] == argument)
            return side;
    }
    node *unused = NEW(node, 1);
    *unused = *side;
    unused->rows = new_column(side->rows.dtype, side->rows.length);
    for (size_t i = 0; i < side->rows.length; i++) {
        unused->rows.cells[i] = items_cell(NULL, 0);
        unused->rows.cells[i].may_fail = side->rows.cells[i].may_fail;
    }
    return unused;
}

static const node *apply_merge(const node *first) {
    size_t length = first->rows.length;
    const node *both[] = {first, one_in(2) ? operand(is_whole_struct, length)
                                           : add_pack(operand(is_any, length), "xyb", false)};
    field_list list = {0};
    bool repeats = false;
    for (size_t side = 0; side < 2; side++) {
        for (size_t k = 0; k < eddy_dtype_field_count(both[side]->rows.dtype); k++)
            repeats |= put_field(&list, both[side], side, k);
    }
    eddy_array *arrays[] = {both[0]->array, both[1]->array};
    eddy_array *merged = MAKE(eddy_array_merge_structs, arrays, 2,
                              repeats ? EDDY_REPEATED_NAMES_LAST_WINS : EDDY_REPEATED_NAMES_FAIL);
    return add_fields(merged, &list, as_merged(both[0], &list, 0), as_merged(both[1], &list, 1));
}

static const node *apply_storage(const node *first) {
    // Only the outermost extension goes.
    type dtype = nullable_if(first->rows.dtype->element, is_nullable(first->rows.dtype));
    column rows = new_column(dtype, first->rows.length);
    memcpy(rows.cells, first->rows.cells, rows.length * sizeof(cell));
    return add_node((node){.array = MAKE(eddy_array_extension_storage, first->array),
                           .rows = rows,
                           .arguments = {first}});
}

const operation STRUCT_OPERATIONS[] = {
    {"pack", is_any, apply_pack, 4},
    {"get_item", has_fields, apply_get_item, 12},
    {"select", has_fields, apply_select, 3},
    {"drop", has_fields, apply_drop, 2},
    {"merge", is_whole_struct, apply_merge, 3},
    {"storage", is_extension, apply_storage, 2},
    {0},
};
