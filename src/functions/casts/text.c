// Converting one value to or from text.
#include "functions/casts/conversion.h"

#include "functions/exact.h"
#include "types/calendar.h"
#include "types/interval.h"
#include "types/number_text.h"

static bool is_space(uint8_t byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static eddy_bytes trim(eddy_bytes text) {
    while (text.size > 0 && is_space(text.data[0]))
        text = (eddy_bytes){text.data + 1, text.size - 1};
    while (text.size > 0 && is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

static eddy_refusal parse_boolean(eddy_number *out, eddy_bytes text) {
    // False and true in turn.
    static const char *const WORDS[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    uint8_t lower[5];
    if (text.size <= sizeof lower) {
        for (size_t i = 0; i < text.size; i++)
            lower[i] =
                text.data[i] >= 'A' && text.data[i] <= 'Z' ? text.data[i] | 32 : text.data[i];
        for (size_t i = 0; i < EDDY_COUNT_OF(WORDS); i++) {
            out->integer.limbs[0] = i % 2;
            if (eddy_bytes_are((eddy_bytes){lower, text.size}, WORDS[i]))
                return EDDY_CONVERTED;
        }
    }
    return (eddy_refusal){EDDY_EINVAL, "cannot cast text that is not a boolean"};
}

static eddy_refusal parse_number(eddy_number *out, const eddy_conversion *conversion,
                                 eddy_bytes text) {
    eddy_conversion rest;
    eddy_decimal_literal literal;
    if (conversion->to_class == EDDY_VALUE_EXACT && eddy_parse_decimal(&literal, text)) {
        eddy_dtype written = {.kind = EDDY_KIND_DECIMAL,
                              .lane = EDDY_LANE_I256,
                              .precision = literal.precision,
                              .scale = literal.scale};
        eddy_conversion_plan(&rest, &written, conversion->to, true);
        return eddy_convert_number(out, &rest, (eddy_number){.integer = literal.unscaled});
    }
    eddy_number number = {.integer = {{0}}};
    if (!eddy_parse_f64(&number.f64, text))
        return (eddy_refusal){EDDY_EINVAL, "cannot cast text that is not a number"};
    eddy_conversion_plan(&rest, eddy_dtype_primitive(EDDY_F64, false), conversion->to, true);
    return eddy_convert_number(out, &rest, number);
}

static eddy_refusal parse_moment(eddy_number *out, const eddy_conversion *conversion,
                                 eddy_bytes text) {
    const eddy_dtype *to = conversion->to;
    eddy_moment moment;
    bool is_time = to->temporal == EDDY_TEMPORAL_TIME;
    if (!(is_time ? eddy_parse_time(&moment, text) : eddy_parse_timestamp(&moment, text)))
        return (eddy_refusal){EDDY_EINVAL, is_time ? "cannot cast text that is not a time"
                                                   : "cannot cast text that is not a date"};
    if (to->temporal == EDDY_TEMPORAL_DATE)
        moment.nanoseconds = 0;
    if (to->zone.size == 0)
        moment.offset = 0;
    int64_t ticks;
    if (!eddy_moment_to_ticks(&ticks, &moment, to->unit))
        return EDDY_OUT_OF_RANGE;
    out->integer = eddy_i256_of(ticks);
    return eddy_range_holds(&conversion->range, out->integer) ? EDDY_CONVERTED : EDDY_OUT_OF_RANGE;
}

eddy_refusal eddy_convert_from_text(eddy_number *out, const eddy_conversion *conversion,
                                    eddy_bytes text) {
    *out = (eddy_number){.integer = {{0}}};
    if (conversion->to->kind == EDDY_KIND_BOOL)
        return parse_boolean(out, trim(text));
    if (conversion->to->temporal != EDDY_TEMPORAL_NONE)
        return parse_moment(out, conversion, trim(text));
    return parse_number(out, conversion, trim(text));
}

// SQL ends a fraction of a second at its last digit that is not zero.
static size_t trim_fraction(const char *text, size_t size) {
    if (memchr(text, '.', size) != NULL) {
        while (text[size - 1] == '0')
            size--;
    }
    return size;
}

static size_t append(char *out, size_t size, eddy_bytes text) {
    memcpy(out + size, text.data, text.size);
    return size + text.size;
}

size_t eddy_convert_instant_to_text(char *out, int64_t ticks, eddy_time_unit unit, int32_t offset) {
    char text[EDDY_TEMPORAL_TEXT_SIZE];
    size_t size = eddy_format_timestamp(text, ticks, unit, ' ', &offset);
    size_t offset_size = offset % 60 != 0 ? strlen("+01:02:03") : strlen("+01:02");
    size_t local_size = size - offset_size;
    memcpy(out, text, local_size);
    eddy_bytes shown = {(const uint8_t *)text + local_size,
                        offset % 3600 != 0 ? offset_size : strlen("+01")};
    return append(out, trim_fraction(out, local_size), shown);
}

static size_t format_moment(char *out, const eddy_dtype *from, int64_t ticks) {
    if (from->temporal == EDDY_TEMPORAL_DATE)
        return eddy_format_date(out, ticks, from->unit);
    if (from->temporal == EDDY_TEMPORAL_TIME)
        return trim_fraction(out, eddy_format_time(out, ticks, from->unit));
    if (from->temporal == EDDY_TEMPORAL_DURATION)
        return eddy_format_duration_as_interval(out, ticks, from->unit);
    if (from->zone.size > 0)
        return eddy_convert_instant_to_text(out, ticks, from->unit, 0);
    return trim_fraction(out, eddy_format_timestamp(out, ticks, from->unit, ' ', NULL));
}

size_t eddy_convert_to_text(char *out, const eddy_dtype *from, eddy_number value) {
    if (from->temporal != EDDY_TEMPORAL_NONE)
        return format_moment(out, from, (int64_t)value.integer.limbs[0]);
    if (eddy_dtype_is_interval(from))
        return eddy_format_interval(out, eddy_interval_of(value.integer));
    switch (from->lane) {
    case EDDY_LANE_BIT:
        return append(out, 0, eddy_bytes_of(value.integer.limbs[0] != 0 ? "true" : "false"));
    case EDDY_LANE_F16:
        return eddy_format_f16(out, value.f16);
    case EDDY_LANE_F32:
        return eddy_format_f32(out, value.f32);
    case EDDY_LANE_F64:
        return eddy_format_f64(out, value.f64);
    default:
        return eddy_format_decimal(out, value.integer, from->scale);
    }
}
