#include "text/values.h"

#include "array/vector.h"
#include "types/calendar.h"
#include "types/extension.h"
#include "types/interval.h"
#include "types/number_text.h"

static size_t format_timestamp(char *out, const eddy_dtype *dtype, const eddy_time_zone *zone,
                               int64_t ticks, char separator) {
    int32_t offset = 0;
    if (zone != NULL) {
        int64_t fraction;
        offset = eddy_time_zone_offset(
            zone, eddy_divide_down(ticks, eddy_ticks_per_second(dtype->unit), &fraction));
    }
    return eddy_format_timestamp(out, ticks, dtype->unit, separator,
                                 dtype->zone.size > 0 ? &offset : NULL);
}

static size_t format_temporal(char *out, const eddy_dtype *dtype, const eddy_time_zone *zone,
                              int64_t ticks, bool as_json) {
    out[0] = '"';
    char *text = out + as_json;
    size_t length;
    if (dtype->temporal == EDDY_TEMPORAL_DATE)
        length = eddy_format_date(text, ticks, dtype->unit);
    else if (dtype->temporal == EDDY_TEMPORAL_TIME)
        length = eddy_format_time(text, ticks, dtype->unit);
    else if (dtype->temporal == EDDY_TEMPORAL_TIMESTAMP)
        length = format_timestamp(text, dtype, zone, ticks, as_json ? 'T' : ' ');
    else
        length = eddy_format_duration(text, ticks, dtype->unit);
    text[length] = '"';
    return as_json ? length + 2 : length;
}

static size_t format_interval(char *out, eddy_i256 stored, bool as_json) {
    out[0] = '"';
    size_t length = eddy_format_interval(out + as_json, eddy_interval_of(stored));
    out[length + as_json] = '"';
    return as_json ? length + 2 : length;
}

static size_t format_float(char *out, const void *values, eddy_lane lane, size_t slot,
                           bool as_json) {
    size_t length;
    if (lane == EDDY_LANE_F64)
        length = eddy_format_f64(out, ((const double *)values)[slot]);
    else if (lane == EDDY_LANE_F32)
        length = eddy_format_f32(out, ((const float *)values)[slot]);
    else
        length = eddy_format_f16(out, ((const uint16_t *)values)[slot]);
    if (!as_json || out[length - 1] <= '9')
        return length;
    const char *word = out[0] == '-' ? "\"-Infinity\"" : "\"Infinity\"";
    return (size_t)(stpcpy(out, out[0] == 'n' ? "\"NaN\"" : word) - out);
}

static size_t format_integer(char *out, const void *values, eddy_lane lane, size_t slot,
                             int scale) {
    if (lane == EDDY_LANE_I128) {
        eddy_i128 value = ((const eddy_i128 *)values)[slot];
        if (value == (int64_t)value)
            return eddy_format_decimal64(out, (int64_t)value, scale);
    } else if (lane != EDDY_LANE_I256) {
        int64_t value = (int64_t)eddy_integer_at(values, lane, slot);
        if (lane != EDDY_LANE_U64 || value >= 0)
            return eddy_format_decimal64(out, value, scale);
    }
    return eddy_format_decimal(out, eddy_i256_load(values, lane, slot), scale);
}

eddy_status eddy_output_number(eddy_output *output, const eddy_dtype *dtype,
                               const eddy_time_zone *zone, const void *values, eddy_lane lane,
                               size_t slot, bool as_json, eddy_error *err) {
    EDDY_TRY(eddy_output_reserve(output, EDDY_DECIMAL_TEXT_SIZE, err));
    char *out = eddy_output_end(output);
    if (eddy_lane_is_float(lane)) {
        output->size += format_float(out, values, lane, slot, as_json);
    } else if (dtype->kind == EDDY_KIND_EXTENSION && eddy_dtype_is_interval(dtype)) {
        output->size += format_interval(out, eddy_i256_load(values, lane, slot), as_json);
    } else if (dtype->temporal == EDDY_TEMPORAL_NONE) {
        output->size += format_integer(out, values, lane, slot, dtype->storage->scale);
    } else {
        uint64_t ticks = lane < EDDY_LANE_I128 ? eddy_integer_at(values, lane, slot)
                                               : eddy_i256_load(values, lane, slot).limbs[0];
        output->size += format_temporal(out, dtype, zone, (int64_t)ticks, as_json);
    }
    return EDDY_OK;
}

eddy_status eddy_output_uuid(eddy_output *output, const uint8_t bytes[16], bool as_json,
                             eddy_error *err) {
    static const char DIGITS[] = "0123456789abcdef";
    char text[] = "\"00000000-0000-0000-0000-000000000000\"";
    char *at = text + 1;
    for (size_t i = 0; i < 16; i++) {
        at += *at == '-';
        *at++ = DIGITS[bytes[i] / 16];
        *at++ = DIGITS[bytes[i] % 16];
    }
    if (!as_json)
        *at = '\0';
    return eddy_output_word(output, as_json ? text : text + 1, err);
}

static eddy_status put_scalar_uuid(eddy_output *output, const eddy_scalar *scalar,
                                   eddy_error *err) {
    uint8_t bytes[16];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)eddy_scalar_as_int(scalar->items[i]);
    return eddy_output_uuid(output, bytes, true, err);
}

static eddy_status put_scalar_items(eddy_output *output, const eddy_scalar *scalar,
                                    eddy_error *err) {
    const eddy_dtype *storage = scalar->dtype->storage;
    bool is_struct = storage->kind == EDDY_KIND_STRUCT;
    bool is_object = is_struct || eddy_map_has_text_keys(storage);
    EDDY_TRY(eddy_output_word(output, is_object ? "{" : "[", err));
    for (size_t i = 0; i < scalar->item_count; i++) {
        const eddy_scalar *item = scalar->items[i];
        if (i > 0)
            EDDY_TRY(eddy_output_word(output, ",", err));
        if (is_object) {
            EDDY_TRY(eddy_output_json_string(
                output, is_struct ? storage->fields[i].name : item->items[0]->bytes, err));
            EDDY_TRY(eddy_output_word(output, ":", err));
        }
        EDDY_TRY(eddy_output_scalar(output, is_object && !is_struct ? item->items[1] : item, err));
    }
    return eddy_output_word(output, is_object ? "}" : "]", err);
}

eddy_status eddy_output_scalar(eddy_output *output, const eddy_scalar *scalar, eddy_error *err) {
    const eddy_dtype *dtype = scalar->dtype;
    if (scalar->is_null)
        return eddy_output_word(output, "null", err);
    if (eddy_dtype_is_uuid(dtype))
        return put_scalar_uuid(output, scalar, err);
    switch (dtype->storage->kind) {
    case EDDY_KIND_BOOL:
        return eddy_output_word(output, eddy_scalar_as_bool(scalar) ? "true" : "false", err);
    case EDDY_KIND_PRIMITIVE:
    case EDDY_KIND_DECIMAL:
        return eddy_output_number(output, dtype, NULL, &scalar->number, dtype->lane, 0, true, err);
    case EDDY_KIND_UTF8:
        return eddy_output_json_string(output, scalar->bytes, err);
    case EDDY_KIND_BINARY:
        return eddy_output_binary(output, scalar->bytes, true, err);
    case EDDY_KIND_VARIANT:
    case EDDY_KIND_UNION:
        return eddy_output_scalar(output, scalar->items[0], err);
    default:
        return put_scalar_items(output, scalar, err);
    }
}
