#include "literals.h"

static const struct {
    DUCKDB_V2_LOGICAL_TYPE_ID id;
    eddy_ptype ptype;
} NUMBERS[] = {
    {TYPE(UTINYINT), EDDY_U8}, {TYPE(USMALLINT), EDDY_U16}, {TYPE(UINTEGER), EDDY_U32},
    {TYPE(UBIGINT), EDDY_U64}, {TYPE(TINYINT), EDDY_I8},    {TYPE(SMALLINT), EDDY_I16},
    {TYPE(INTEGER), EDDY_I32}, {TYPE(BIGINT), EDDY_I64},    {TYPE(FLOAT), EDDY_F32},
    {TYPE(DOUBLE), EDDY_F64},
};

static const struct {
    DUCKDB_V2_LOGICAL_TYPE_ID id;
    eddy_temporal temporal;
    eddy_time_unit unit;
    const char *zone;
} TIMES[] = {
    {TYPE(DATE), EDDY_TEMPORAL_DATE, EDDY_DAYS, NULL},
    {TYPE(TIME), EDDY_TEMPORAL_TIME, EDDY_MICROSECONDS, NULL},
    {TYPE(TIME_NS), EDDY_TEMPORAL_TIME, EDDY_NANOSECONDS, NULL},
    {TYPE(TIMESTAMP_SEC), EDDY_TEMPORAL_TIMESTAMP, EDDY_SECONDS, NULL},
    {TYPE(TIMESTAMP_MS), EDDY_TEMPORAL_TIMESTAMP, EDDY_MILLISECONDS, NULL},
    {TYPE(TIMESTAMP), EDDY_TEMPORAL_TIMESTAMP, EDDY_MICROSECONDS, NULL},
    {TYPE(TIMESTAMP_NS), EDDY_TEMPORAL_TIMESTAMP, EDDY_NANOSECONDS, NULL},
    {TYPE(TIMESTAMP_TZ), EDDY_TEMPORAL_TIMESTAMP, EDDY_MICROSECONDS, "UTC"},
    {TYPE(TIMESTAMP_TZ_NS), EDDY_TEMPORAL_TIMESTAMP, EDDY_NANOSECONDS, "UTC"},
};

static int type_parameter(duckdb_v2_logical_type_handle type, idx_t index) {
    duckdb_v2_str name;
    duckdb_v2_value_handle value = NULL;
    int32_t number = -1;
    duckdb_v2_logical_type_get_param(type, index, &name, &value, NULL);
    duckdb_v2_value_get_int(value, &number, NULL);
    duckdb_v2_value_destroy(&value);
    return number;
}

static bool has_collation(duckdb_v2_logical_type_handle text_type) {
    idx_t count = 1;
    duckdb_v2_logical_type_get_param_count(text_type, &count, NULL);
    return count > 0;
}

const eddy_dtype *comparable_dtype(eddy_context *library, duckdb_v2_logical_type_handle type) {
    DUCKDB_V2_LOGICAL_TYPE_ID id = type_id_of(type);
    for (size_t i = 0; i < sizeof NUMBERS / sizeof *NUMBERS; i++) {
        if (NUMBERS[i].id == id)
            return eddy_dtype_primitive(NUMBERS[i].ptype, false);
    }
    const eddy_dtype *dtype = NULL;
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < sizeof TIMES / sizeof *TIMES; i++) {
        if (TIMES[i].id == id)
            status = eddy_dtype_temporal(&dtype, library, TIMES[i].temporal, TIMES[i].unit,
                                         TIMES[i].zone, false, NULL);
    }
    if (id == TYPE(BOOLEAN))
        dtype = eddy_dtype_bool(false);
    else if (id == TYPE(VARCHAR) && !has_collation(type))
        dtype = eddy_dtype_utf8(false);
    else if (id == TYPE(BLOB))
        dtype = eddy_dtype_binary(false);
    else if (id == TYPE(UUID))
        status = eddy_dtype_parse(&dtype, library, "UUID", NULL);
    else if (id == TYPE(DECIMAL))
        status = eddy_dtype_decimal(&dtype, library, type_parameter(type, 0),
                                    type_parameter(type, 1), false, NULL);
    return status == EDDY_OK ? dtype : NULL;
}

static DUCKDB_V2_ERROR get_time_count(int64_t *out, duckdb_v2_value_handle value) {
    switch (value_type_id(value)) {
    case TYPE(TIME):
        return duckdb_v2_value_get_time(value, out, NULL);
    case TYPE(TIME_NS):
        return duckdb_v2_value_get_time_ns(value, out, NULL);
    case TYPE(TIMESTAMP_SEC):
        return duckdb_v2_value_get_timestamp_sec(value, out, NULL);
    case TYPE(TIMESTAMP_MS):
        return duckdb_v2_value_get_timestamp_ms(value, out, NULL);
    case TYPE(TIMESTAMP):
        return duckdb_v2_value_get_timestamp(value, out, NULL);
    case TYPE(TIMESTAMP_NS):
        return duckdb_v2_value_get_timestamp_ns(value, out, NULL);
    case TYPE(TIMESTAMP_TZ):
        return duckdb_v2_value_get_timestamp_tz(value, out, NULL);
    case TYPE(TIMESTAMP_TZ_NS):
        return duckdb_v2_value_get_timestamp_tz_ns(value, out, NULL);
    default: {
        int32_t days = 0;
        DUCKDB_V2_ERROR code = duckdb_v2_value_get_date(value, &days, NULL);
        *out = days;
        return code;
    }
    }
}

static bool make_exact_number(eddy_scalar **out, eddy_context *library,
                              duckdb_v2_value_handle value, const eddy_dtype *dtype) {
    duckdb_v2_hugeint_t number;
    uint8_t precision = 0;
    uint8_t scale = 0;
    if (eddy_dtype_kind(dtype) == EDDY_KIND_DECIMAL) {
        DUCK_TRY(duckdb_v2_value_get_decimal(value, &number, &precision, &scale, NULL));
        if (scale != eddy_dtype_scale(dtype))
            return false;
    } else {
        DUCK_TRY(duckdb_v2_value_get_hugeint(value, &number, NULL));
    }
    eddy_bytes bytes = {(const uint8_t *)&number, sizeof number};
    return eddy_scalar_wide_int(out, library, dtype, bytes, NULL) == EDDY_OK;
}

static bool make_scalar(eddy_scalar **out, eddy_context *library, duckdb_v2_value_handle value,
                        const eddy_dtype *dtype) {
    if (is_null_value(value))
        return eddy_scalar_null(out, library, dtype, NULL) == EDDY_OK;
    if (eddy_dtype_temporal_kind(dtype) != EDDY_TEMPORAL_NONE) {
        int64_t count = 0;
        DUCK_TRY(get_time_count(&count, value));
        return eddy_scalar_int(out, library, dtype, count, NULL) == EDDY_OK;
    }
    bool truth = false;
    double number = 0;
    duckdb_v2_str text;
    char digits[40];
    switch (value_type_id(value)) {
    case TYPE(BOOLEAN):
        DUCK_TRY(duckdb_v2_value_get_bool(value, &truth, NULL));
        return eddy_scalar_bool(out, library, dtype, truth, NULL) == EDDY_OK;
    case TYPE(FLOAT):
    case TYPE(DOUBLE):
        DUCK_TRY(duckdb_v2_value_get_double(value, &number, NULL));
        return eddy_scalar_float(out, library, dtype, number, NULL) == EDDY_OK;
    case TYPE(VARCHAR):
        DUCK_TRY(duckdb_v2_value_get_varchar(value, &text, NULL));
        break;
    case TYPE(BLOB):
        DUCK_TRY(duckdb_v2_value_get_blob(value, &text, NULL));
        break;
    case TYPE(UUID): // Text is read as the type that it is compared with.
        text.ptr = digits;
        DUCK_TRY(duckdb_v2_value_to_string(value, digits, sizeof digits, &text.len, NULL));
        dtype = eddy_dtype_utf8(false);
        break;
    default:
        return make_exact_number(out, library, value, dtype);
    }
    return eddy_scalar_bytes(out, library, dtype, bytes_of(text), NULL) == EDDY_OK;
}

// Takes the scalar.
static eddy_expr *literal_from(eddy_scalar *scalar) {
    eddy_expr *literal = NULL;
    eddy_status status = eddy_expr_literal(&literal, scalar, NULL);
    eddy_scalar_release(scalar);
    return status == EDDY_OK ? literal : NULL;
}

eddy_expr *literal_of(eddy_context *library, duckdb_v2_value_handle value,
                      const eddy_dtype *dtype) {
    eddy_scalar *scalar = NULL;
    return make_scalar(&scalar, library, value, dtype) ? literal_from(scalar) : NULL;
}

eddy_expr *text_literal(eddy_context *library, eddy_bytes text) {
    eddy_scalar *scalar = NULL;
    eddy_status status = eddy_scalar_bytes(&scalar, library, eddy_dtype_utf8(false), text, NULL);
    return status == EDDY_OK ? literal_from(scalar) : NULL;
}
