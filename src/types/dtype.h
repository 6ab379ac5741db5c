// The inside of a dtype.
#pragma once

#include "base/context.h"
#include "eddy/dtype.h"
#include "types/lane.h"

enum {
    EDDY_MAX_DTYPE_DEPTH = 64,
    EDDY_MAX_FIELDS = 1 << 22
};

// Dtypes come in pairs, non-nullable and nullable, that share one allocation and one count. So
// changing nullability never allocates and cannot fail.
struct eddy_dtype {
    eddy_kind kind;
    bool is_nullable;
    // The lane of computed values. Decimals get 128 bits, or 256 above 38 digits, as in Arrow.
    eddy_lane lane;
    const eddy_dtype *twin;         // The other of the pair.
    const eddy_dtype *storage;      // Under all extensions; otherwise the dtype itself.
    struct eddy_dtype_owner *owner; // NULL for the constant dtypes.
    unsigned depth;
    size_t total_fields; // At all levels. A dtype that occurs twice counts twice.

    int precision; // Decimal.
    int scale;
    const eddy_field *fields; // Struct and union. A NUL follows each name.
    size_t field_count;
    const uint8_t *type_ids;   // Union.
    const eddy_dtype *element; // Either list; a map's {key, value}; an extension's direct storage.
    uint32_t list_size;        // Fixed-size list.
    bool keys_sorted;          // Map.
    eddy_bytes id;             // Extension. A NUL follows the id and the zone.
    eddy_bytes metadata;
    eddy_temporal temporal;
    eddy_time_unit unit;
    eddy_bytes zone;
};

// Equal apart from the nullability of the top level.
bool eddy_dtype_same_type(const eddy_dtype *left, const eddy_dtype *right);

// These four do not look through extensions.
static inline bool eddy_dtype_is_integer(const eddy_dtype *dtype) {
    return dtype->kind == EDDY_KIND_PRIMITIVE && eddy_lane_is_integer(dtype->lane);
}

static inline bool eddy_dtype_is_float(const eddy_dtype *dtype) {
    return dtype->kind == EDDY_KIND_PRIMITIVE && eddy_lane_is_float(dtype->lane);
}

static inline bool eddy_dtype_is_number(const eddy_dtype *dtype) {
    return dtype->kind == EDDY_KIND_PRIMITIVE || dtype->kind == EDDY_KIND_DECIMAL;
}

static inline bool eddy_dtype_is_string(const eddy_dtype *dtype) {
    return dtype->kind == EDDY_KIND_UTF8 || dtype->kind == EDDY_KIND_BINARY;
}

// For messages: `eddy_dtype_describe(dtype).text` lives until the end of the full expression.
typedef struct eddy_dtype_text {
    char text[120];
} eddy_dtype_text;

eddy_dtype_text eddy_dtype_describe(const eddy_dtype *dtype);
