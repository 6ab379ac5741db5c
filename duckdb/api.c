#include "api.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

// DuckDB turns messages into JSON, and that fails unless they are UTF-8. A damaged file's names,
// or a message that was cut short, may not be.
static void make_printable(char *message) {
    duckdb_v2_str text = text_of(message);
    if (duckdb_v2_validate_utf8(&text, NULL) == DUCKDB_V2_ERROR_NONE)
        return;
    for (char *byte = message; *byte != '\0'; byte++) {
        if ((unsigned char)*byte > 0x7F)
            *byte = '?';
    }
}

bool fail(error_slot *err, DUCKDB_V2_ERROR code, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    make_printable(message);
    duckdb_v2_str text = text_of(message);
    duckdb_v2_error_info_set_code(*err, code);
    duckdb_v2_error_info_set_text(*err, &text);
    return false;
}

bool fail_memory(error_slot *err) {
    return fail(err, DUCKDB_V2_ERROR_RESOURCE_OUT_OF_MEMORY, "Eddy is out of memory");
}

static DUCKDB_V2_ERROR code_of(eddy_status status) {
    switch (status) {
    case EDDY_ENOMEM:
        return DUCKDB_V2_ERROR_RESOURCE_OUT_OF_MEMORY;
    case EDDY_EIO:
        return DUCKDB_V2_ERROR_IO_GENERAL;
    case EDDY_EUNSUPPORTED:
        return DUCKDB_V2_ERROR_QUERY_NOT_IMPLEMENTED;
    case EDDY_EOVERFLOW:
        return DUCKDB_V2_ERROR_INPUT_OUT_OF_RANGE;
    default:
        return DUCKDB_V2_ERROR_INPUT_INVALID;
    }
}

bool fail_from_eddy(error_slot *err, const eddy_error *failure) {
    return fail(err, code_of(failure->status), "%s", failure->message);
}

void tidy_error(error_slot *err) {
    duckdb_v2_str body = {0};
    duckdb_v2_error_info_get_raw_text(*err, &body);
    if (body.len > 0)
        duckdb_v2_error_info_set_text(*err, &body);
}

void *allocate(size_t count, size_t size, error_slot *err) {
    void *memory = calloc(count > 0 ? count : 1, size);
    if (memory == NULL)
        fail_memory(err);
    return memory;
}

char *copy_text(duckdb_v2_str text, error_slot *err) {
    if (text.len > 0 && memchr(text.ptr, '\0', text.len) != NULL) {
        fail(err, DUCKDB_V2_ERROR_INPUT_INVALID, "a path or a name holds a NUL character");
        return NULL;
    }
    char *copy = allocate(text.len + 1, 1, err);
    if (copy != NULL && text.len > 0)
        memcpy(copy, text.ptr, text.len);
    return copy;
}

bool bytes_are_equal(eddy_bytes left, eddy_bytes right) {
    return left.size == right.size &&
           (left.size == 0 || memcmp(left.data, right.data, left.size) == 0);
}

static int lower_case(uint8_t byte) {
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

bool names_are_equal(eddy_bytes left, eddy_bytes right) {
    if (left.size != right.size)
        return false;
    for (size_t i = 0; i < left.size; i++) {
        if (lower_case(left.data[i]) != lower_case(right.data[i]))
            return false;
    }
    return true;
}

bool is_named(duckdb_v2_str name, const char *expected) {
    return names_are_equal(bytes_of(name), bytes_of(text_of(expected)));
}

DUCKDB_V2_LOGICAL_TYPE_ID type_id_of(duckdb_v2_logical_type_handle type) {
    DUCKDB_V2_LOGICAL_TYPE_ID id = DUCKDB_V2_LOGICAL_TYPE_ID_INVALID;
    duckdb_v2_logical_type_get_id(type, &id, NULL);
    return id;
}

DUCKDB_V2_LOGICAL_TYPE_ID value_type_id(duckdb_v2_value_handle value) {
    duckdb_v2_logical_type_handle type = NULL;
    duckdb_v2_value_get_logical_type(value, &type, NULL);
    DUCKDB_V2_LOGICAL_TYPE_ID id = type_id_of(type);
    duckdb_v2_logical_type_destroy(&type);
    return id;
}

bool is_null_value(duckdb_v2_value_handle value) {
    bool is_null = true;
    duckdb_v2_value_is_null(value, &is_null, NULL);
    return is_null;
}

duckdb_v2_value_handle get_setting(duckdb_v2_context_handle context, const char *name) {
    duckdb_v2_config_handle config = NULL;
    duckdb_v2_value_handle value = NULL;
    duckdb_v2_str text = text_of(name);
    DUCKDB_V2_SETTING_SCOPE scope;
    duckdb_v2_context_get_config(context, &config, NULL);
    duckdb_v2_config_get_option_value(config, &text, &value, &scope, NULL);
    return value;
}

int64_t get_number_setting(duckdb_v2_context_handle context, const char *name) {
    duckdb_v2_value_handle value = get_setting(context, name);
    int64_t number = 0;
    duckdb_v2_value_get_bigint(value, &number, NULL);
    duckdb_v2_value_destroy(&value);
    return number;
}
