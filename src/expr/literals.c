#include "expr/literals.h"

#include "base/ascii.h"
#include "functions/cast.h"
#include "types/byte_text.h"
#include "types/calendar.h"
#include "types/extension.h"
#include "types/number_text.h"
#include "types/time_zone.h"

static eddy_status make_decimal(eddy_scalar **out, eddy_context *context, eddy_i256 unscaled,
                                int precision, int scale, eddy_error *err) {
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_dtype_decimal(&dtype, context, precision, scale, false, err));
    eddy_status status =
        eddy_scalar_from_number(out, context, dtype, (eddy_number){.integer = unscaled}, err);
    eddy_dtype_release(dtype);
    return status;
}

eddy_status eddy_literal_from_integer(eddy_scalar **out, eddy_context *context, eddy_i256 value,
                                      eddy_error *err) {
    static const eddy_ptype PTYPES[] = {EDDY_I32, EDDY_I64, EDDY_U64};
    for (size_t i = 0; i < EDDY_COUNT_OF(PTYPES); i++) {
        const eddy_dtype *dtype = eddy_dtype_primitive(PTYPES[i], false);
        if (eddy_i256_fits_lane(value, dtype->lane))
            return eddy_scalar_from_number(out, context, dtype, (eddy_number){value}, err);
    }
    int precision = eddy_i256_fits_precision(value, 38) ? 38 : EDDY_MAX_PRECISION;
    return make_decimal(out, context, value, precision, 0, err);
}

eddy_status eddy_literal_from_number(eddy_scalar **out, eddy_arena *arena, eddy_bytes text,
                                     eddy_error *err) {
    uint8_t *kept = eddy_arena_allocate(arena, text.size);
    if (kept == NULL)
        return eddy_fail_memory(err);
    eddy_bytes number = {kept, 0};
    bool has_point = false;
    bool has_exponent = false;
    for (size_t i = 0; i < text.size; i++) {
        has_point |= text.data[i] == '.';
        has_exponent |= eddy_lower_case(text.data[i]) == 'e';
        if (text.data[i] != '_')
            kept[number.size++] = text.data[i];
    }

    eddy_context *context = arena->context;
    eddy_decimal_literal exact;
    if (!has_exponent && eddy_parse_decimal(&exact, number)) {
        if (!has_point)
            return eddy_literal_from_integer(out, context, exact.unscaled, err);
        // DuckDB counts every digit that is written, and result types follow from that.
        int precision = number.size - 1 <= 38 ? (int)number.size - 1 : exact.precision;
        return make_decimal(out, context, exact.unscaled, precision, exact.scale, err);
    }
    double value = 0;
    if (!eddy_parse_f64(&value, number) || __builtin_isinf(value))
        return eddy_fail(err, EDDY_EINVAL, "this number is too large");
    return eddy_scalar_float(out, context, eddy_dtype_primitive(EDDY_F64, false), value, err);
}

eddy_status eddy_literal_from_hex(eddy_scalar **out, eddy_arena *arena, eddy_bytes digits,
                                  eddy_error *err) {
    uint8_t *bytes = eddy_arena_allocate(arena, digits.size / 2 + 1);
    if (bytes == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < digits.size; i += 2) {
        if (!eddy_parse_hex_byte(&bytes[i / 2], digits, i))
            return eddy_fail(err, EDDY_EINVAL, "X'...' takes two hexadecimal digits for each byte");
    }
    return eddy_scalar_bytes(out, arena->context, eddy_dtype_binary(false),
                             (eddy_bytes){bytes, digits.size / 2}, err);
}

static eddy_status fail_text(eddy_bytes text, const char *wanted, eddy_error *err) {
    return eddy_fail(err, EDDY_EINVAL, "'%.*s' is not %s", EDDY_BYTES_ARGS(text), wanted);
}

static eddy_status binary_from_text(eddy_scalar **out, eddy_arena *arena, eddy_bytes text,
                                    const eddy_dtype *dtype, eddy_error *err) {
    uint8_t *bytes = eddy_arena_allocate(arena, text.size);
    if (bytes == NULL)
        return eddy_fail_memory(err);
    size_t size = eddy_unescape_bytes(bytes, text);
    if (size == SIZE_MAX)
        return fail_text(text, "binary, where a backslash starts a byte such as \\x5C", err);
    return eddy_scalar_bytes(out, arena->context, dtype, (eddy_bytes){bytes, size}, err);
}

static eddy_status uuid_from_text(eddy_scalar **out, eddy_context *context, eddy_bytes text,
                                  const eddy_dtype *dtype, eddy_error *err) {
    uint8_t bytes[EDDY_UUID_SIZE];
    if (!eddy_parse_uuid(bytes, text))
        return fail_text(text, "a UUID", err);
    eddy_scalar *items[EDDY_UUID_SIZE] = {0};
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < EDDY_UUID_SIZE && status == EDDY_OK; i++)
        status = eddy_scalar_int(&items[i], context, dtype->storage->element, bytes[i], err);
    if (status == EDDY_OK)
        status = eddy_scalar_nested(out, context, dtype, items, EDDY_UUID_SIZE, err);
    for (size_t i = 0; i < EDDY_UUID_SIZE; i++)
        eddy_scalar_release(items[i]);
    return status;
}

static eddy_bytes without_spaces(eddy_bytes text) {
    while (text.size > 0 && text.data[0] == ' ')
        text = (eddy_bytes){text.data + 1, text.size - 1};
    while (text.size > 0 && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

// A timestamp may end in an offset or in the name of a zone.
static eddy_status parse_timestamp(eddy_moment *out, eddy_context *context, eddy_bytes text,
                                   const char *wanted, eddy_error *err) {
    if (eddy_parse_timestamp(out, text))
        return EDDY_OK;
    size_t name_start = text.size;
    while (name_start > 0 && text.data[name_start - 1] != ' ')
        name_start--;
    int64_t local = 0;
    if (name_start == 0 || eddy_is_digit(text.data[name_start]) ||
        !eddy_parse_timestamp(out, (eddy_bytes){text.data, name_start - 1}) || out->has_offset ||
        !eddy_moment_to_ticks(&local, out, EDDY_SECONDS))
        return fail_text(text, wanted, err);

    eddy_time_zone *zone = NULL;
    eddy_bytes name = {text.data + name_start, text.size - name_start};
    EDDY_TRY(eddy_time_zone_open(&zone, context, name, err));
    int64_t instants[2];
    size_t count = eddy_time_zone_instants(zone, local, instants);
    eddy_time_zone_free(zone);
    // DuckDB reads a repeated time as the later of the two.
    out->offset = (int32_t)(local - instants[count == 2]);
    return EDDY_OK;
}

static eddy_status parse_moment(eddy_moment *out, eddy_context *context, eddy_bytes text,
                                const eddy_dtype *dtype, eddy_error *err) {
    if (dtype->temporal == EDDY_TEMPORAL_TIME)
        return eddy_parse_time(out, text) ? EDDY_OK : fail_text(text, "a time (HH:MM:SS)", err);
    bool is_date = dtype->temporal == EDDY_TEMPORAL_DATE;
    const char *wanted = is_date ? "a date (YYYY-MM-DD)" : "a timestamp (YYYY-MM-DD HH:MM:SS)";
    EDDY_TRY(parse_timestamp(out, context, text, wanted, err));
    if (dtype->zone.size == 0)
        out->offset = 0;
    if (is_date) {
        out->nanoseconds = 0;
        out->unit = EDDY_DAYS;
    }
    return EDDY_OK;
}

static eddy_status temporal_from_text(eddy_scalar **out, eddy_context *context, eddy_bytes text,
                                      const eddy_dtype *dtype, eddy_error *err) {
    eddy_moment moment;
    EDDY_TRY(parse_moment(&moment, context, without_spaces(text), dtype, err));
    // Units are numbered from the finest. Nanoseconds reach only from 1677 to 2262.
    eddy_time_unit unit = EDDY_MIN(dtype->unit, moment.unit);
    int64_t ticks = 0;
    bool fits = eddy_moment_to_ticks(&ticks, &moment, unit);
    if (!fits) {
        unit = EDDY_MAX(moment.unit, EDDY_MICROSECONDS);
        fits = eddy_moment_to_ticks(&ticks, &moment, unit);
    }
    if (!fits || (unit == EDDY_DAYS && ticks != (int32_t)ticks))
        return fail_text(text, "within the range of dates and timestamps", err);

    const eddy_dtype *actual = NULL;
    const char *zone = dtype->zone.size > 0 ? (const char *)dtype->zone.data : NULL;
    EDDY_TRY(eddy_dtype_temporal(&actual, context, dtype->temporal, unit, zone, false, err));
    eddy_number number = {.integer = eddy_i256_of(ticks)};
    eddy_status status = eddy_scalar_from_number(out, context, actual, number, err);
    eddy_dtype_release(actual);
    return status;
}

static eddy_status cast_text(eddy_scalar **out, eddy_context *context, eddy_bytes text,
                             const eddy_dtype *dtype, eddy_error *err) {
    eddy_scalar *string = NULL;
    eddy_array *constant = NULL;
    eddy_array *cast = NULL;
    eddy_status status = eddy_scalar_bytes(&string, context, eddy_dtype_utf8(false), text, NULL);
    if (status == EDDY_OK)
        status = eddy_array_constant(&constant, string, 1, NULL);
    if (status == EDDY_OK)
        status = eddy_array_cast_rounding(&cast, constant, dtype, NULL);
    if (status == EDDY_OK)
        status = eddy_array_get(out, cast, 0, NULL);
    eddy_array_release(cast);
    eddy_array_release(constant);
    eddy_scalar_release(string);
    if (status == EDDY_OK)
        return EDDY_OK;
    if (status == EDDY_ENOMEM)
        return eddy_fail_memory(err);
    return eddy_fail(err, EDDY_EINVAL, "'%.*s' is not a value of type %s", EDDY_BYTES_ARGS(text),
                     eddy_dtype_describe(dtype).text);
}

eddy_status eddy_literal_from_text(eddy_scalar **out, eddy_arena *arena, eddy_bytes text,
                                   const eddy_dtype *dtype, eddy_error *err) {
    *out = NULL;
    dtype = eddy_dtype_with_nullable(dtype, false);
    if (dtype->storage->kind == EDDY_KIND_UTF8)
        return eddy_scalar_bytes(out, arena->context, dtype, text, err);
    if (dtype->storage->kind == EDDY_KIND_BINARY)
        return binary_from_text(out, arena, text, dtype, err);
    if (eddy_dtype_is_uuid(dtype))
        return uuid_from_text(out, arena->context, text, dtype, err);
    if (dtype->temporal != EDDY_TEMPORAL_NONE && dtype->temporal != EDDY_TEMPORAL_DURATION)
        return temporal_from_text(out, arena->context, text, dtype, err);
    return cast_text(out, arena->context, text, dtype, err);
}
