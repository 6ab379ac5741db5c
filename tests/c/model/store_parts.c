// Recipes for the encodings that cut timestamps and decimals into parts.
#include "model/store.h"

// One part of each row: its quotient by `unit`, or, with a `modulus`, what that leaves of it. Only
// the top part, which has no modulus, keeps the nulls.
static column part_of(column rows, big unit, big modulus, big (*divide)(big, big)) {
    column part = new_integers(rows.length);
    bool is_top = modulus.count == 0;
    part.dtype = nullable_if(part.dtype, is_top && is_nullable(rows.dtype));
    for (size_t i = 0; i < rows.length; i++) {
        if (is_null(rows.cells[i])) {
            part.cells[i] = is_top ? NULL_CELL : int_cell((int64_t)draw(1000));
            continue;
        }
        big number = divide(rows.cells[i].value->integer, unit);
        if (!is_top)
            number = big_subtract(number, big_multiply(divide(number, modulus), modulus));
        part.cells[i] = big_cell(number);
    }
    return part;
}

static eddy_array *write_datetimeparts(column rows, unsigned depth) {
    int64_t second = 1000000000 / unit_nanoseconds(eddy_dtype_time_unit(rows.dtype));
    test_node node = node_for("vortex.datetimeparts", rows);
    add_integers(&node, 1, part_of(rows, big_of(86400 * second), big_of(0), big_divide), -1, depth);
    add_integers(&node, 2, part_of(rows, big_of(second), big_of(86400), big_divide), 0, depth);
    add_integers(&node, 3, part_of(rows, big_of(1), big_of(second), big_divide), 0, depth);
    return finish_node(&node);
}

static void add_top_part(test_node *node, column part, unsigned depth) {
    part.dtype = decimal_width > 0
                     ? integer_type(true, smaller(decimal_width, 8), is_nullable(part.dtype))
                     : draw_holding_type(part, -1);
    test_put_varint(&node->metadata, 1, eddy_dtype_ptype(part.dtype));
    add_child(node, store(part, depth));
}

static eddy_array *write_byte_parts(column rows, unsigned depth) {
    if (draw_holding_type(rows, -1) == NULL)
        return NULL;
    test_node node = node_for("vortex.decimal_byte_parts", rows);
    add_top_part(&node, rows, depth);
    return finish_node(&node);
}

static eddy_array *write_byte_parts_v2(column rows, unsigned depth) {
    unsigned lower = (unsigned)(decimal_width > 0 ? (decimal_width - 1) / 8 : draw(4));
    for (size_t i = 0; i < rows.length; i++) {
        while (!is_null(rows.cells[i]) && big_width(rows.cells[i].value->integer) > 64 * lower + 63)
            lower++;
    }
    test_node node = node_for("vortex.decimal_byte_parts.v2", rows);
    add_top_part(&node, part_of(rows, big_power_of_two(64 * lower), big_of(0), big_divide_down),
                 depth);
    uint8_t ptypes[3];
    for (unsigned i = 0; i < lower; i++) {
        column part = part_of(rows, big_power_of_two(64 * (lower - 1 - i)), big_power_of_two(64),
                              big_divide_down);
        part.dtype = draw_holding_type(part, 1);
        ptypes[i] = (uint8_t)eddy_dtype_ptype(part.dtype);
        add_child(&node, store(part, depth));
    }
    test_put_bytes(&node.metadata, 2, ptypes, lower);
    return finish_node(&node);
}

const recipe PART_RECIPES[] = {
    {"vortex.datetimeparts", is_timestamp, write_datetimeparts, 30, false, NULL},
    {"vortex.decimal_byte_parts", is_decimal, write_byte_parts, 30, false, NULL},
    {"vortex.decimal_byte_parts.v2", is_decimal, write_byte_parts_v2, 10, false, NULL},
    {0},
};
