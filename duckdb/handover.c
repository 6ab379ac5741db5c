#include "handover.h"

// With fewer rows, making a constant costs more than it saves.
enum {
    MIN_CONSTANT_ROWS = 256
};

// The size of a flat vector's values, or 0 for the types that are not looked at.
static size_t value_size(duckdb_v2_logical_type_handle type) {
    switch (type_id_of(type)) {
    case TYPE(BOOLEAN):
    case TYPE(TINYINT):
    case TYPE(UTINYINT):
        return 1;
    case TYPE(SMALLINT):
    case TYPE(USMALLINT):
        return 2;
    case TYPE(INTEGER):
    case TYPE(UINTEGER):
    case TYPE(FLOAT):
    case TYPE(DATE):
        return 4;
    case TYPE(BIGINT):
    case TYPE(UBIGINT):
    case TYPE(DOUBLE):
    case TYPE(TIME):
    case TYPE(TIMESTAMP):
    case TYPE(TIMESTAMP_TZ):
    case TYPE(TIMESTAMP_NS):
        return 8;
    case TYPE(VARCHAR):
    case TYPE(BLOB):
    case TYPE(UUID):
        return 16;
    default:
        return 0;
    }
}

static bool repeats(const void *items, size_t size, size_t count) {
    return size > 0 && memcmp(items, (const char *)items + size, (count - 1) * size) == 0;
}

static bool has_only(uint64_t word, const uint64_t *validity, size_t count) {
    for (size_t i = 0; i < count / 64; i++) {
        if (validity[i] != word)
            return false;
    }
    return count % 64 == 0 || (validity[count / 64] ^ word) << (64 - count % 64) == 0;
}

static bool is_constant(duckdb_v2_vector_handle vector) {
    duckdb_v2_vector_view view;
    duckdb_v2_logical_type_handle type = NULL;
    duckdb_v2_vector_get_logical_type(vector, &type, NULL);
    size_t size = value_size(type);
    duckdb_v2_logical_type_destroy(&type);
    if (size == 0 || duckdb_v2_vector_get_view(vector, &view, NULL) != DUCKDB_V2_ERROR_NONE)
        return false;
    if (view.sel != NULL)
        return repeats(view.sel, sizeof *view.sel, view.count);
    if (view.validity != NULL && !has_only(UINT64_MAX, view.validity, view.count))
        return has_only(0, view.validity, view.count);
    return repeats(view.data, size, view.count);
}

static bool hand_over_vector(duckdb_v2_vector_handle output, duckdb_v2_vector_handle vector,
                             idx_t rows, error_slot *err) {
    if (rows < MIN_CONSTANT_ROWS || !is_constant(vector))
        return duckdb_v2_vector_reference(output, vector, err) == DUCKDB_V2_ERROR_NONE;
    duckdb_v2_value_handle value = NULL;
    DUCK_TRY(duckdb_v2_vector_get_value(vector, 0, &value, err));
    DUCKDB_V2_ERROR code = duckdb_v2_vector_make_constant(output, value, rows, err);
    duckdb_v2_value_destroy(&value);
    return code == DUCKDB_V2_ERROR_NONE;
}

bool hand_over(duckdb_v2_data_chunk_handle output, duckdb_v2_data_chunk_handle chunk,
               error_slot *err) {
    idx_t count = 0;
    idx_t rows = 0;
    DUCK_TRY(duckdb_v2_data_chunk_get_vector_count(chunk, &count, err));
    DUCK_TRY(duckdb_v2_data_chunk_get_size(chunk, &rows, err));
    for (idx_t i = 0; i < count; i++) {
        duckdb_v2_vector_handle target = NULL;
        duckdb_v2_vector_handle vector = NULL;
        DUCK_TRY(duckdb_v2_data_chunk_get_vector(output, i, &target, err));
        DUCK_TRY(duckdb_v2_data_chunk_get_vector(chunk, i, &vector, err));
        if (!hand_over_vector(target, vector, rows, err))
            return false;
    }
    return true;
}
