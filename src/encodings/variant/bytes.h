// Reading the Variant binary encoding. Damage gives EDDY_ECORRUPT.
#pragma once

#include "base/basics.h"
#include "base/status.h"

enum {
    EDDY_VARIANT_MAX_DEPTH = 64,
    EDDY_VARIANT_UUID_SIZE = 16
};

// The low two bits of a value's first byte.
typedef enum eddy_variant_shape {
    EDDY_VARIANT_PRIMITIVE,
    EDDY_VARIANT_SHORT_STRING,
    EDDY_VARIANT_OBJECT,
    EDDY_VARIANT_ARRAY,
} eddy_variant_shape;

// The other six, in a primitive.
typedef enum eddy_variant_type {
    EDDY_VARIANT_NULL,
    EDDY_VARIANT_TRUE,
    EDDY_VARIANT_FALSE,
    EDDY_VARIANT_I8,
    EDDY_VARIANT_I16,
    EDDY_VARIANT_I32,
    EDDY_VARIANT_I64,
    EDDY_VARIANT_F64,
    EDDY_VARIANT_DECIMAL4,
    EDDY_VARIANT_DECIMAL8,
    EDDY_VARIANT_DECIMAL16,
    EDDY_VARIANT_DATE,
    EDDY_VARIANT_UTC_MICROSECONDS,
    EDDY_VARIANT_LOCAL_MICROSECONDS,
    EDDY_VARIANT_F32,
    EDDY_VARIANT_BINARY,
    EDDY_VARIANT_STRING,
    EDDY_VARIANT_TIME,
    EDDY_VARIANT_UTC_NANOSECONDS,
    EDDY_VARIANT_LOCAL_NANOSECONDS,
    EDDY_VARIANT_UUID,
} eddy_variant_type;

// The parts of a value, or of metadata, whose items are the names.
typedef struct eddy_variant_parts {
    eddy_variant_shape shape; // A short string is given as the primitive string.
    eddy_variant_type type;
    eddy_bytes whole;
    eddy_bytes payload; // A primitive's bytes, or those of all items.
    size_t count;
    const uint8_t *ids;
    size_t id_size;
    const uint8_t *offsets;
    size_t offset_size;
} eddy_variant_parts;

eddy_status eddy_variant_parse_names(eddy_variant_parts *out, eddy_bytes metadata, eddy_error *err);
eddy_status eddy_variant_name(eddy_bytes *out, const eddy_variant_parts *names, size_t id,
                              eddy_error *err);

// Parses the value that `bytes` start with. Its items are known to fit it without overlapping
// much, so that walking a value takes time in proportion to its size.
eddy_status eddy_variant_parse(eddy_variant_parts *out, eddy_bytes bytes, eddy_error *err);

// The same without a look at its items, for picking one of them.
eddy_status eddy_variant_outline(eddy_variant_parts *out, eddy_bytes bytes, eddy_error *err);

// Bytes that start with an item of a parsed object or array.
eddy_bytes eddy_variant_item(const eddy_variant_parts *parts, size_t index);
size_t eddy_variant_field_id(const eddy_variant_parts *object, size_t index);

eddy_status eddy_variant_check_depth(unsigned depth, eddy_error *err);
