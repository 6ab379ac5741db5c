// Casts.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/graph.h"

static size_t find_field(type dtype, eddy_bytes name) {
    size_t index = 0;
    while (index < eddy_dtype_field_count(dtype) &&
           order_of(bytes_cell(eddy_dtype_field(dtype, index).name), bytes_cell(name)) != 0)
        index++;
    return index;
}

bool can_cast(type from, type to) {
    if (is_same_type(from, to))
        return true;
    if (is_bool(from))
        return is_primitive(to);
    if (is_decimal(from))
        return is_number(to) && (!is_float(to) || byte_width(to) == 8);
    return is_primitive(from) && (is_primitive(to) || (is_integer(from) && is_decimal(to)));
}

static cell float_to_integer(double number, type to) {
    if (!(fabs(number) < 0x1p64))
        return failed_cell(EDDY_EOVERFLOW);
    big whole = big_of_unsigned((uint64_t)fabs(number));
    whole = number < 0 ? big_negate(whole) : whole;
    return fits(whole, to) ? big_cell(whole) : failed_cell(EDDY_EOVERFLOW);
}

// The C library rounds decimal text correctly.
static cell decimal_to_float(big number, int scale, type to) {
    char text[BIG_TEXT_SIZE + 16];
    big_format(text, number);
    snprintf(text + strlen(text), 16, "e%d", -scale);
    return float_cell(strtod(text, NULL), to);
}

static cell rescale(big number, int digits, type to) {
    big factor = big_power_of_ten(abs(digits) < 90 ? abs(digits) : 90);
    big result = digits >= 0 ? big_multiply(number, factor) : big_divide(number, factor);
    bool loses_digits = digits < 0 && is_decimal(to) && big_remainder(number, factor).count > 0;
    return !loses_digits && fits(result, to) ? big_cell(result) : failed_cell(EDDY_EOVERFLOW);
}

static cell cast_number(const datum *number, type from, type to) {
    if (is_float(from))
        return is_float(to) ? float_cell(number->real, to) : float_to_integer(number->real, to);
    if (!is_float(to))
        return rescale(number->integer, eddy_dtype_scale(to) - eddy_dtype_scale(from), to);
    if (is_decimal(from))
        return decimal_to_float(number->integer, eddy_dtype_scale(from), to);
    long double magnitude = (uint64_t)big_low(big_abs(number->integer));
    return float_cell(number->integer.is_negative ? -magnitude : magnitude, to);
}

static cell cast_items(const datum *nested, type from, type to) {
    size_t count = is_struct(to) ? eddy_dtype_field_count(to) : nested->count;
    cell *items = NEW(cell, count);
    for (size_t i = 0; i < count; i++) {
        size_t source = is_struct(to) ? find_field(from, eddy_dtype_field(to, i).name) : i;
        items[i] = source < nested->count
                       ? cast_row(nested->items[source], item_type(from, source), item_type(to, i))
                       : NULL_CELL;
    }
    return items_cell(items, count);
}

static cell cast_value(cell row, type from, type to) {
    if (is_same_type(from, to))
        return row;
    if (row.value->tag == TAG_ITEMS)
        return cast_items(row.value, from, to);
    if (!is_extension(from))
        return cast_number(row.value, from, to);
    int64_t factor =
        unit_nanoseconds(eddy_dtype_time_unit(from)) / unit_nanoseconds(eddy_dtype_time_unit(to));
    return rescale(big_multiply(row.value->integer, big_of(factor)), 0, storage_of(to));
}

cell cast_row(cell row, type from, type to) {
    cell result = row.value != NULL ? cast_value(row, from, to) : row;
    if (!is_settled(row) && !is_same_type(from, to)) {
        result.outcomes |= CAN_BE_VALID;
        result.may_fail |= row.may_fail & STATUS(EDDY_OK) ? open_cell().may_fail : 0;
        // A struct that fails may have sound fields from a merge, whose casts can fail first.
        if (is_struct(from))
            result.may_fail |= STATUS(EDDY_EOVERFLOW) | STATUS(EDDY_EINVAL);
    }
    result.may_fail |= row.may_fail;
    result.validity_may_fail = row.validity_may_fail;
    if (!is_nullable(to) && (row.outcomes & CAN_BE_NULL)) {
        result.outcomes = CAN_BE_VALID;
        result.may_fail |= STATUS(EDDY_EINVAL);
    }
    return result;
}

static type draw_finer(type from, bool nullable) {
    eddy_temporal temporal = eddy_dtype_temporal_kind(from);
    eddy_time_unit unit = eddy_dtype_time_unit(from);
    eddy_time_unit finer = (eddy_time_unit)draw(smaller(unit, EDDY_SECONDS) + 1);
    if (temporal == EDDY_TEMPORAL_DATE && one_in(3))
        return temporal_type(temporal, EDDY_MILLISECONDS, NULL, nullable);
    if (temporal == EDDY_TEMPORAL_DATE)
        temporal = EDDY_TEMPORAL_TIMESTAMP;
    eddy_bytes zone = join_bytes(bytes_cell(eddy_dtype_time_zone(from)).value->bytes,
                                 (eddy_bytes){(const uint8_t *)"", 1});
    return temporal_type(temporal, finer, (const char *)zone.data, nullable);
}

static type draw_target(type from);

// The fields in another order, perhaps with one dropped and one added.
static type draw_struct_target(type from, bool nullable) {
    size_t count = eddy_dtype_field_count(from);
    eddy_field *fields = NEW(eddy_field, count + 1);
    size_t first = draw(count);
    size_t kept = count - (count > 0 && one_in(4));
    for (size_t i = 0; i < kept; i++) {
        fields[i] = eddy_dtype_field(from, (first + i) % count);
        fields[i].dtype = draw_target(fields[i].dtype);
    }
    if (one_in(4) && find_field(from, bytes_of("new")) == count)
        fields[kept++] = (eddy_field){bytes_of("new"), nullable_if(draw_type(is_any), true)};
    return struct_type(fields, kept, nullable);
}

static type draw_target(type from) {
    bool nullable = is_nullable(from) != one_in(5);
    if (eddy_dtype_kind(from) == EDDY_KIND_NULL)
        return nullable_if(draw_type(is_any), true);
    if (one_in(10))
        return nullable_if(from, nullable);
    if (is_struct(from))
        return draw_struct_target(from, nullable);
    if (eddy_dtype_kind(from) == EDDY_KIND_LIST)
        return list_type(draw_target(item_type(from, 0)), nullable);
    if (is_list(from))
        return fixed_list_type(draw_target(item_type(from, 0)), eddy_dtype_list_size(from),
                               nullable);
    if (eddy_dtype_temporal_kind(from) != EDDY_TEMPORAL_NONE)
        return draw_finer(from, nullable);
    type to = is_number(from) || is_bool(from) ? draw_type(is_number) : from;
    return nullable_if(can_cast(from, to) ? to : from, nullable);
}

static const node *apply_cast(const node *first) {
    column rows = new_column(draw_target(first->rows.dtype), first->rows.length);
    for (size_t i = 0; i < rows.length; i++)
        rows.cells[i] = cast_row(first->rows.cells[i], first->rows.dtype, rows.dtype);
    return add_node((node){.array = MAKE(eddy_array_cast, first->array, rows.dtype),
                           .rows = rows,
                           .arguments = {first}});
}

static bool is_nested(type dtype) {
    return is_struct(dtype) || is_list(dtype);
}

const operation CAST_OPERATIONS[] = {
    {"cast", is_any, apply_cast, 6},
    {"cast of a number", is_number, apply_cast, 12},
    {"cast of a nested value", is_nested, apply_cast, 6},
    {0},
};
