// Recipes for the encodings whose values have items. A null row hides random ones.
#include "model/store.h"

static bool is_plain_list(type dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_LIST;
}

static bool is_fixed_list(type dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_FIXED_SIZE_LIST;
}

static bool is_union(type dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_UNION;
}

static eddy_array *write_struct(column rows, unsigned depth) {
    column filled = without_nulls(rows);
    test_node node = node_for("vortex.struct", rows);
    add_validity(&node, rows, depth);
    for (size_t k = 0; k < eddy_dtype_field_count(rows.dtype); k++) {
        column field = new_column(item_type(rows.dtype, k), rows.length);
        for (size_t i = 0; i < rows.length; i++)
            field.cells[i] = filled.cells[i].value->items[k];
        add_child(&node, store(field, depth + one_in(2)));
    }
    return finish_node(&node);
}

// The elements of all rows, the first `unused` of them in no row. A list view has its rows last
// to first.
static column join_elements(column *offsets, column rows, size_t unused, bool is_view) {
    column filled = without_nulls(rows);
    size_t count = unused;
    for (size_t i = 0; i < rows.length; i++)
        count += filled.cells[i].value->count;
    column elements = new_column(item_type(rows.dtype, 0), count);
    for (count = 0; count < unused; count++)
        elements.cells[count] = draw_value(elements.dtype);
    *offsets = new_integers(rows.length + 1);
    for (size_t i = 0; i < rows.length; i++) {
        size_t row = is_view ? rows.length - 1 - i : i;
        const datum *list = filled.cells[row].value;
        offsets->cells[row] = int_cell((int64_t)count);
        for (size_t k = 0; k < list->count; k++)
            elements.cells[count++] = list->items[k];
    }
    offsets->cells[rows.length] = int_cell((int64_t)count);
    return elements;
}

static eddy_array *write_fixed_size_list(column rows, unsigned depth) {
    column offsets;
    test_node node = node_for("vortex.fixed_size_list", rows);
    add_child(&node, store(join_elements(&offsets, rows, 0, false), depth + one_in(2)));
    add_validity(&node, rows, depth);
    return finish_node(&node);
}

static eddy_array *write_list(column rows, unsigned depth) {
    column offsets;
    column elements = join_elements(&offsets, rows, draw(3), false);
    test_node node = node_for("vortex.list", rows);
    test_put_varint(&node.metadata, 1, elements.length);
    add_child(&node, store(elements, depth + one_in(2)));
    add_integers(&node, 2, offsets, 0, depth);
    add_validity(&node, rows, depth);
    return finish_node(&node);
}

// A row that repeats the one before it shares that one's elements.
static eddy_array *write_listview(column rows, unsigned depth) {
    column offsets;
    column elements = join_elements(&offsets, rows, draw(3), true);
    column sizes = new_integers(rows.length);
    for (size_t i = 0; i < rows.length; i++) {
        const datum *list = rows.cells[i].value;
        sizes.cells[i] = int_cell(list != NULL ? (int64_t)list->count : 0);
        if (i > 0 && list == rows.cells[i - 1].value)
            offsets.cells[i] = offsets.cells[i - 1];
    }
    offsets.length = rows.length;
    test_node node = node_for("vortex.listview", rows);
    test_put_varint(&node.metadata, 1, elements.length);
    add_child(&node, store(elements, depth + one_in(2)));
    add_integers(&node, 2, offsets, 0, depth);
    add_integers(&node, 3, sizes, 0, depth);
    add_validity(&node, rows, depth);
    return finish_node(&node);
}

static eddy_array *write_map(column rows, unsigned depth) {
    test_node node = node_for("vortex.map", rows);
    rows.dtype = list_type(item_type(rows.dtype, 0), is_nullable(rows.dtype));
    add_child(&node, one_in(2) ? write_list(rows, depth) : write_listview(rows, depth));
    return finish_node(&node);
}

static eddy_array *write_union(column rows, unsigned depth) {
    size_t count = eddy_dtype_field_count(rows.dtype);
    column tags = new_column(integer_type(false, 1, is_nullable(rows.dtype)), rows.length);
    column *members = NEW(column, count);
    for (size_t k = 0; k < count; k++)
        members[k] = draw_column(item_type(rows.dtype, k), rows.length);
    for (size_t i = 0; i < rows.length; i++) {
        const datum *held = rows.cells[i].value;
        tags.cells[i] = NULL_CELL;
        for (size_t k = 0; held != NULL && k < count; k++) {
            if (is_same_type(held->held, members[k].dtype)) {
                tags.cells[i] = int_cell(rows.dtype->type_ids[k]);
                members[k].cells[i] = held->items[0];
            }
        }
    }
    test_node node = node_for("vortex.union", rows);
    add_child(&node, store(tags, depth));
    for (size_t k = 0; k < count; k++)
        add_child(&node, store(members[k], depth));
    return finish_node(&node);
}

static eddy_bytes after_header(uint8_t header, const void *bytes, size_t size) {
    return join_bytes((eddy_bytes){&header, 1}, (eddy_bytes){bytes, size});
}

static eddy_bytes variant_bytes(cell variant);

// With offsets of two bytes. A field's id is the place of its letter in the alphabet.
static eddy_bytes container_bytes(const datum *container, type dtype) {
    uint8_t *head = NEW(uint8_t, 3 + 3 * container->count);
    size_t size = 0;
    head[size++] = (uint8_t)container->count;
    for (size_t i = 0; is_struct(dtype) && i < container->count; i++)
        head[size++] = (uint8_t)(eddy_dtype_field(dtype, i).name.data[0] - 'a');
    eddy_bytes items = bytes_of("");
    for (size_t i = 0; i <= container->count; i++) {
        head[size++] = (uint8_t)items.size;
        head[size++] = (uint8_t)(items.size >> 8);
        if (i < container->count)
            items = join_bytes(items, variant_bytes(container->items[i]));
    }
    return join_bytes(after_header(1 << 2 | (is_struct(dtype) ? 2 : 3), head, size), items);
}

// Parquet's Variant encoding, of the types that draw_value() puts in a variant.
static eddy_bytes variant_bytes(cell variant) {
    type dtype = variant.value->held;
    const datum *held = variant.value->items[0].value;
    if (held == NULL)
        return after_header(0, "", 0);
    if (is_bool(dtype))
        return after_header(big_low(held->integer) ? 1 << 2 : 2 << 2, "", 0);
    if (is_float(dtype))
        return after_header(7 << 2, &held->bits, 8);
    if (is_integer(dtype))
        return after_header((uint8_t)((3 + eddy_dtype_ptype(dtype) - EDDY_I8) << 2),
                            &(int64_t){big_low(held->integer)}, byte_width(dtype));
    if (!is_text(dtype))
        return container_bytes(held, dtype);
    if (held->bytes.size < 64)
        return after_header((uint8_t)(held->bytes.size << 2 | 1), held->bytes.data,
                            held->bytes.size);
    return join_bytes(after_header(16 << 2, &(uint32_t){(uint32_t)held->bytes.size}, 4),
                      held->bytes);
}

static eddy_array *write_parquet_variant(column rows, unsigned depth) {
    static const uint8_t NAMES[] = {0x11, 3, 0, 1, 2, 3, 'a', 'b', 'c'};
    column names = new_column(eddy_dtype_binary(false), rows.length);
    column values = new_column(eddy_dtype_binary(false), rows.length);
    for (size_t i = 0; i < rows.length; i++) {
        bool is_garbage = is_null(rows.cells[i]);
        names.cells[i] = bytes_cell(is_garbage ? draw_text(3) : (eddy_bytes){NAMES, sizeof NAMES});
        values.cells[i] = bytes_cell(is_garbage ? draw_text(3) : variant_bytes(rows.cells[i]));
    }
    test_node node = node_for("vortex.parquet.variant", rows);
    test_put_varint(&node.metadata, 1, true);
    add_validity(&node, rows, depth);
    add_child(&node, store(names, depth));
    add_child(&node, store(values, depth));
    return finish_node(&node);
}

// Half the time, rows that hold an i64 are shredded into a column of their own.
static eddy_array *write_variant(column rows, unsigned depth) {
    column core = new_column(rows.dtype, rows.length);
    column shredded = new_column(eddy_dtype_primitive(EDDY_I64, true), rows.length);
    bool shreds = one_in(2);
    for (size_t i = 0; i < rows.length; i++) {
        const datum *held = rows.cells[i].value;
        bool moves = shreds && held != NULL && is_same_type(held->held, shredded.dtype);
        core.cells[i] = moves ? held_cell(NULL_CELL, eddy_dtype_null()) : rows.cells[i];
        shredded.cells[i] = moves ? held->items[0] : NULL_CELL;
    }
    test_node node = node_for("vortex.variant", rows);
    add_child(&node, store(core, depth));
    if (shreds) {
        test_message primitive = {0};
        test_message dtype = {0};
        test_put_varint(&primitive, 1, EDDY_I64);
        test_put_varint(&primitive, 2, true);
        test_put_bytes(&dtype, 3, primitive.bytes, primitive.size);
        test_put_bytes(&node.metadata, 1, dtype.bytes, dtype.size);
        add_child(&node, store(shredded, depth));
    }
    return finish_node(&node);
}

const recipe NESTED_RECIPES[] = {
    {"vortex.struct", is_struct, write_struct, 40, true, NULL},
    {"vortex.fixed_size_list", is_fixed_list, write_fixed_size_list, 40, true, NULL},
    {"vortex.list", is_plain_list, write_list, 20, true, NULL},
    {"vortex.listview", is_plain_list, write_listview, 20, true, NULL},
    {"vortex.map", is_map, write_map, 40, true, NULL},
    {"vortex.union", is_union, write_union, 40, true, NULL},
    {"vortex.parquet.variant", is_variant, write_parquet_variant, 20, true, NULL},
    {"vortex.variant", is_variant, write_variant, 20, false, NULL},
    {0},
};
