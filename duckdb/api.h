// DuckDB's C API, and how the extension reports errors through it.
//
// A function that can fail returns false, having filled the error slot of the callback that it
// serves. Calls of DuckDB's that cannot fail on valid handles are given no slot.
#pragma once

#include <string.h>

#include <eddy/eddy.h>

#define DUCKDB_EXTENSION_NAME eddy
#define DUCKDB_V2_API_ALLOW_UNSTABLE 1
#include <duckdb_extension_v2.h>

DUCKDB_EXTENSION_EXTERN

typedef duckdb_v2_error_info_handle error_slot;

#define TYPE(name) DUCKDB_V2_LOGICAL_TYPE_ID_##name

// Returns false from the caller if a call of DuckDB's fails.
#define DUCK_TRY(call)                                                                             \
    do {                                                                                           \
        if ((call) != DUCKDB_V2_ERROR_NONE)                                                        \
            return false;                                                                          \
    } while (0)

// These fill the slot, and return false.
__attribute__((format(printf, 3, 4))) bool fail(error_slot *err, DUCKDB_V2_ERROR code,
                                                const char *format, ...);
bool fail_memory(error_slot *err);
bool fail_from_eddy(error_slot *err, const eddy_error *failure);

// Ends a callback in which DuckDB may have filled the slot. Its message starts with the kind of
// error, and it would add that again.
void tidy_error(error_slot *err);

// Zeroed memory for free(). Fills the slot if there is none.
void *allocate(size_t count, size_t size, error_slot *err);

// A copy that ends with a NUL, for free(). Text that holds one is refused.
char *copy_text(duckdb_v2_str text, error_slot *err);

static inline duckdb_v2_str text_of(const char *text) {
    return (duckdb_v2_str){text, strlen(text)};
}

static inline eddy_bytes bytes_of(duckdb_v2_str text) {
    return (eddy_bytes){(const uint8_t *)text.ptr, text.len};
}

bool bytes_are_equal(eddy_bytes left, eddy_bytes right);

// Ignores the case of ASCII letters, as DuckDB does in names.
bool names_are_equal(eddy_bytes left, eddy_bytes right);
bool is_named(duckdb_v2_str name, const char *expected);

DUCKDB_V2_LOGICAL_TYPE_ID type_id_of(duckdb_v2_logical_type_handle type);
DUCKDB_V2_LOGICAL_TYPE_ID value_type_id(duckdb_v2_value_handle value);
bool is_null_value(duckdb_v2_value_handle value);

// One of DuckDB's settings. The caller destroys the value, which is NULL for an unknown name.
duckdb_v2_value_handle get_setting(duckdb_v2_context_handle context, const char *name);
// A number, or 1 for true. An unknown setting gives 0.
int64_t get_number_setting(duckdb_v2_context_handle context, const char *name);
