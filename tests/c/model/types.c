#include "model/types.h"

#include <unistd.h>

bool is_any(type dtype) {
    return dtype != NULL;
}

bool is_bool(type dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_BOOL;
}

bool is_primitive(type dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_PRIMITIVE;
}

bool is_integer(type dtype) {
    return is_primitive(dtype) && eddy_dtype_ptype(dtype) <= EDDY_I64;
}

bool is_signed(type dtype) {
    return is_integer(dtype) && eddy_dtype_ptype(dtype) >= EDDY_I8;
}

bool is_float(type dtype) {
    return is_primitive(dtype) && eddy_dtype_ptype(dtype) >= EDDY_F16;
}

bool is_decimal(type dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_DECIMAL;
}

bool is_number(type dtype) {
    return is_primitive(dtype) || is_decimal(dtype);
}

bool is_text(type dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_UTF8;
}

bool is_string(type dtype) {
    return is_text(dtype) || eddy_dtype_kind(dtype) == EDDY_KIND_BINARY;
}

bool is_struct(type dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_STRUCT;
}

bool is_list(type dtype) {
    eddy_kind kind = eddy_dtype_kind(dtype);
    return kind == EDDY_KIND_LIST || kind == EDDY_KIND_FIXED_SIZE_LIST;
}

bool is_map(type dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_MAP;
}

bool is_variant(type dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_VARIANT;
}

bool is_extension(type dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_EXTENSION;
}

bool is_timestamp(type dtype) {
    return eddy_dtype_temporal_kind(dtype) == EDDY_TEMPORAL_TIMESTAMP;
}

bool is_nullable(type dtype) {
    return eddy_dtype_is_nullable(dtype);
}

bool stores_text(type dtype) {
    return is_text(storage_of(dtype));
}

bool stores_strings(type dtype) {
    return is_string(storage_of(dtype));
}

bool is_comparable(type dtype) {
    dtype = storage_of(dtype);
    if (is_list(dtype) || is_map(dtype))
        return is_comparable(eddy_dtype_element(dtype));
    for (size_t i = 0; is_struct(dtype) && i < eddy_dtype_field_count(dtype); i++) {
        if (!is_comparable(item_type(dtype, i)))
            return false;
    }
    return !is_variant(dtype) && eddy_dtype_kind(dtype) != EDDY_KIND_UNION;
}

bool is_flat(type dtype) {
    return eddy_dtype_kind(storage_of(dtype)) <= EDDY_KIND_BINARY;
}

bool is_same_type(type left, type right) {
    return eddy_dtype_equal(nullable_if(left, true), nullable_if(right, true));
}

size_t byte_width(type primitive) {
    static const uint8_t WIDTHS[] = {1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8};
    return WIDTHS[eddy_dtype_ptype(primitive)];
}

big greatest_of(type dtype) {
    if (is_decimal(dtype))
        return big_subtract(big_power_of_ten(eddy_dtype_precision(dtype)), big_of(1));
    if (is_bool(dtype))
        return big_of(1);
    return big_of_unsigned(UINT64_MAX >> (64 - 8 * byte_width(dtype) + is_signed(dtype)));
}

big least_of(type dtype) {
    if (is_decimal(dtype))
        return big_negate(greatest_of(dtype));
    return big_of(is_signed(dtype) ? INT64_MIN >> (64 - 8 * byte_width(dtype)) : 0);
}

bool fits(big number, type dtype) {
    return number.is_negative ? big_compare(number, least_of(dtype)) >= 0
                              : big_compare(number, greatest_of(dtype)) <= 0;
}

int64_t unit_nanoseconds(eddy_time_unit unit) {
    static const int64_t SIZES[] = {1, 1000, 1000000, 1000000000, 86400000000000};
    return SIZES[unit];
}

type nullable_if(type dtype, bool nullable) {
    return eddy_dtype_with_nullable(dtype, nullable);
}

type storage_of(type dtype) {
    return is_extension(dtype) ? nullable_if(eddy_dtype_storage(dtype), is_nullable(dtype)) : dtype;
}

type item_type(type dtype, size_t index) {
    dtype = storage_of(dtype);
    if (is_list(dtype) || is_map(dtype))
        return eddy_dtype_element(dtype);
    return eddy_dtype_field(dtype, index).dtype;
}

type integer_type(bool has_sign, size_t width, bool nullable) {
    return eddy_dtype_primitive((has_sign ? EDDY_I8 : EDDY_U8) + __builtin_ctzll(width), nullable);
}

#define MAKE_TYPE(function, ...)                                                                   \
    __extension__({                                                                                \
        type made = NULL;                                                                          \
        expect_ok(function(&made, trial_context, __VA_ARGS__, &test_error));                       \
        own_dtype(made);                                                                           \
    })

type decimal_type(int precision, int scale, bool nullable) {
    return MAKE_TYPE(eddy_dtype_decimal, precision, scale, nullable);
}

type temporal_type(eddy_temporal temporal, eddy_time_unit unit, const char *zone, bool nullable) {
    return MAKE_TYPE(eddy_dtype_temporal, temporal, unit, zone, nullable);
}

type struct_type(const eddy_field *fields, size_t count, bool nullable) {
    return MAKE_TYPE(eddy_dtype_struct, fields, count, nullable);
}

type list_type(type element, bool nullable) {
    return MAKE_TYPE(eddy_dtype_list, element, nullable);
}

type fixed_list_type(type element, size_t size, bool nullable) {
    return MAKE_TYPE(eddy_dtype_fixed_size_list, element, (uint32_t)size, nullable);
}

const char *draw_zone(void) {
    static const char *const ZONES[] = {
        NULL, NULL, NULL, "UTC", "+05:30", "America/New_York", "Australia/Lord_Howe"};
    const char *zone = DRAW_FROM(ZONES);
    bool needs_rules = zone != NULL && strchr(zone, '/') != NULL;
    return needs_rules && access("/usr/share/zoneinfo/Australia/Lord_Howe", R_OK) != 0 ? "UTC"
                                                                                       : zone;
}

// The precisions gather where the width of a decimal changes.
static type draw_decimal(bool nullable) {
    static const int PRECISIONS[] = {1, 2, 3, 4, 5, 9, 10, 15, 18, 19, 28, 37, 38, 39, 66, 75, 76};
    int precision = DRAW_FROM(PRECISIONS);
    int scale = (int)draw_between(one_in(6) ? -6 : 0, one_in(5) || precision < 4 ? precision : 4);
    return decimal_type(precision, scale, nullable);
}

static type draw_temporal(bool nullable) {
    eddy_temporal temporal = one_in(3) ? EDDY_TEMPORAL_TIMESTAMP : (eddy_temporal)(1 + draw(4));
    eddy_time_unit unit = (eddy_time_unit)draw(4);
    if (temporal == EDDY_TEMPORAL_DATE)
        unit = one_in(3) ? EDDY_MILLISECONDS : EDDY_DAYS;
    const char *zone = temporal == EDDY_TEMPORAL_TIMESTAMP ? draw_zone() : NULL;
    return temporal_type(temporal, unit, zone, nullable);
}

static type draw_within(unsigned depth);

static type draw_struct(unsigned depth, bool nullable) {
    static const char *const NAMES[] = {"a", "b", "c", "d", "a name"};
    eddy_field fields[3];
    size_t count = one_in(20) ? 0 : 1 + draw(3);
    size_t first = draw(COUNT_OF(NAMES));
    for (size_t i = 0; i < count; i++)
        fields[i] = (eddy_field){bytes_of(NAMES[(first + 2 * i) % 5]), draw_within(depth)};
    return struct_type(fields, count, nullable);
}

// A scalar tells an alternative by its type, so those differ.
static type draw_union(bool nullable) {
    eddy_field fields[] = {{bytes_of("text"), eddy_dtype_utf8(false)},
                           {bytes_of("number"), eddy_dtype_primitive((eddy_ptype)draw(11), false)}};
    return MAKE_TYPE(eddy_dtype_union, fields, ((uint8_t[]){7, 2}), 2, nullable);
}

static type draw_nested(unsigned depth, bool nullable) {
    size_t choice = draw(16);
    if (choice < 5)
        return draw_struct(depth, nullable);
    if (choice == 5)
        return eddy_dtype_variant(nullable);
    if (choice == 6)
        return draw_union(nullable);
    type item = draw_within(depth);
    if (choice < 11)
        return list_type(item, nullable);
    if (choice < 14)
        return fixed_list_type(item, draw(4), nullable);
    if (choice == 14)
        return MAKE_TYPE(eddy_dtype_extension, bytes_of("test.tagged"), item, bytes_of("tag"));
    type key = one_in(2) ? eddy_dtype_utf8(false) : eddy_dtype_primitive(EDDY_I16, false);
    return MAKE_TYPE(eddy_dtype_map, key, item, false, nullable);
}

static type draw_within(unsigned depth) {
    bool nullable = !one_in(3);
    size_t choice = draw(depth > 0 ? 100 : 80);
    if (choice < 28)
        return eddy_dtype_primitive((eddy_ptype)draw(8), nullable);
    if (choice < 40)
        return eddy_dtype_primitive((eddy_ptype)(EDDY_F16 + draw(3)), nullable);
    if (choice < 50)
        return draw_decimal(nullable);
    if (choice < 57)
        return eddy_dtype_bool(nullable);
    if (choice < 67)
        return eddy_dtype_utf8(nullable);
    if (choice < 70)
        return eddy_dtype_binary(nullable);
    if (choice < 79)
        return draw_temporal(nullable);
    return choice < 80 ? eddy_dtype_null() : draw_nested(depth - 1, nullable);
}

type draw_type(bool (*accepts)(type)) {
    for (;;) {
        type dtype = draw_within(one_in(4) ? 2 : 1);
        if (accepts(dtype))
            return dtype;
    }
}

const char *type_text(type dtype) {
    size_t size = eddy_dtype_format(NULL, 0, dtype) + 1;
    char *text = NEW(char, size);
    eddy_dtype_format(text, size, dtype);
    return text;
}
