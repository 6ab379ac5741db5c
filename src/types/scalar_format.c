// Scalars as text for a person to read, much as SQL writes them.
#include "types/scalar.h"

#include "base/printer.h"
#include "types/calendar.h"
#include "types/interval.h"
#include "types/number_text.h"

static void print_scalar(eddy_printer *printer, const eddy_scalar *scalar);

// A timestamp with a zone shows in UTC, which needs no file.
static size_t format_temporal(char *out, const eddy_dtype *dtype, int64_t ticks) {
    const int32_t utc = 0;
    switch (dtype->temporal) {
    case EDDY_TEMPORAL_DATE:
        return eddy_format_date(out, ticks, dtype->unit);
    case EDDY_TEMPORAL_TIME:
        return eddy_format_time(out, ticks, dtype->unit);
    case EDDY_TEMPORAL_TIMESTAMP:
        return eddy_format_timestamp(out, ticks, dtype->unit, ' ',
                                     dtype->zone.size > 0 ? &utc : NULL);
    default:
        return eddy_format_duration(out, ticks, dtype->unit);
    }
}

static void print_number(eddy_printer *printer, const eddy_dtype *dtype, eddy_number number) {
    char text[EDDY_DECIMAL_TEXT_SIZE];
    size_t length;
    if (dtype->temporal != EDDY_TEMPORAL_NONE)
        length = format_temporal(text, dtype, (int64_t)number.integer.limbs[0]);
    else if (eddy_dtype_is_interval(dtype))
        length = eddy_format_interval(text, eddy_interval_of(number.integer));
    else if (dtype->lane == EDDY_LANE_F16)
        length = eddy_format_f16(text, number.f16);
    else if (dtype->lane == EDDY_LANE_F32)
        length = eddy_format_f32(text, number.f32);
    else if (dtype->lane == EDDY_LANE_F64)
        length = eddy_format_f64(text, number.f64);
    else
        length = eddy_format_decimal(text, number.integer, dtype->storage->scale);
    eddy_print_bytes(printer, (eddy_bytes){(const uint8_t *)text, length});
}

static void print_string(eddy_printer *printer, eddy_bytes bytes, bool is_text) {
    eddy_print(printer, is_text ? "'" : "x'");
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (!is_text)
            eddy_print(printer, "%02x", byte);
        else if (byte < ' ' || byte == 0x7f)
            eddy_print(printer, "\\x%02x", byte);
        else if (byte == '\'')
            eddy_print(printer, "''");
        else
            eddy_print_bytes(printer, (eddy_bytes){bytes.data + i, 1});
    }
    eddy_print(printer, "'");
}

static void print_items(eddy_printer *printer, const eddy_scalar *scalar) {
    const eddy_dtype *storage = scalar->dtype->storage;
    bool has_keys = storage->kind == EDDY_KIND_STRUCT || storage->kind == EDDY_KIND_MAP;
    eddy_print(printer, has_keys ? "{" : "[");
    for (size_t i = 0; i < scalar->item_count; i++) {
        const eddy_scalar *item = scalar->items[i];
        if (i > 0)
            eddy_print(printer, ", ");
        if (storage->kind == EDDY_KIND_STRUCT) {
            eddy_print_bytes(printer, storage->fields[i].name);
        } else if (storage->kind == EDDY_KIND_MAP) {
            print_scalar(printer, item->items[0]);
            item = item->items[1];
        }
        if (has_keys)
            eddy_print(printer, ": ");
        print_scalar(printer, item);
    }
    eddy_print(printer, has_keys ? "}" : "]");
}

static void print_scalar(eddy_printer *printer, const eddy_scalar *scalar) {
    const eddy_dtype *storage = scalar->dtype->storage;
    if (scalar->is_null)
        eddy_print(printer, "null");
    else if (storage->kind == EDDY_KIND_BOOL)
        eddy_print(printer, eddy_scalar_as_bool(scalar) ? "true" : "false");
    else if (eddy_dtype_is_string(storage))
        print_string(printer, scalar->bytes, storage->kind == EDDY_KIND_UTF8);
    else if (storage->kind == EDDY_KIND_VARIANT || storage->kind == EDDY_KIND_UNION)
        print_scalar(printer, scalar->items[0]);
    else if (storage->lane == EDDY_LANE_SPAN)
        print_items(printer, scalar);
    else
        print_number(printer, scalar->dtype, scalar->number);
}

size_t eddy_scalar_format(char *out, size_t capacity, const eddy_scalar *scalar) {
    eddy_printer printer = eddy_printer_into(out, capacity);
    print_scalar(&printer, scalar);
    return printer.length;
}
