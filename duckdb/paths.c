#include "paths.h"

#include <stdlib.h>

bool check_access(const char *path, duckdb_v2_context_handle context, error_slot *err) {
    // Asking DuckDB about a URL would make it look for an extension that can reach it.
    if (eddy_path_is_url(path)) {
        return get_number_setting(context, "enable_external_access") != 0 ||
               fail(err, DUCKDB_V2_ERROR_CONFIGURATION_PERMISSION,
                    "URLs cannot be used while enable_external_access is false");
    }
    duckdb_v2_file_system_handle files = NULL;
    duckdb_v2_str text = text_of(path);
    bool exists = false;
    DUCK_TRY(duckdb_v2_context_get_file_system(context, &files, err));
    DUCK_TRY(duckdb_v2_file_system_path_exists(files, &text, &exists, err));
    return true;
}

static void keep_text(const duckdb_v2_str *text, void *out, error_slot *err) {
    *(char **)out = copy_text(*text, err);
}

static bool add_path(path_list *paths, duckdb_v2_value_handle value,
                     duckdb_v2_context_handle context, error_slot *err) {
    if (is_null_value(value) || value_type_id(value) != DUCKDB_V2_LOGICAL_TYPE_ID_VARCHAR)
        return fail(err, DUCKDB_V2_ERROR_QUERY_BINDER,
                    "read_vortex takes a path or a list of paths, none of them NULL");
    duckdb_v2_str text;
    DUCK_TRY(duckdb_v2_value_get_varchar(value, &text, err));
    char **path = &paths->items[paths->count++];
    if (text.len > 0 && text.ptr[0] == '~') {
        duckdb_v2_file_system_handle files = NULL;
        DUCK_TRY(duckdb_v2_context_get_file_system(context, &files, err));
        DUCK_TRY(duckdb_v2_file_system_path_expand(files, &text, keep_text, (void *)path, err));
    } else {
        *path = copy_text(text, err);
    }
    return *path != NULL && check_access(*path, context, err);
}

bool path_list_init(path_list *out, duckdb_v2_value_handle argument,
                    duckdb_v2_context_handle context, error_slot *err) {
    *out = (path_list){0};
    bool is_list =
        value_type_id(argument) == DUCKDB_V2_LOGICAL_TYPE_ID_LIST && !is_null_value(argument);
    idx_t count = 1;
    if (is_list)
        DUCK_TRY(duckdb_v2_value_get_child_count(argument, &count, err));
    if (count == 0)
        return fail(err, DUCKDB_V2_ERROR_QUERY_BINDER, "read_vortex needs at least one path");
    out->items = (char **)allocate(count, sizeof *out->items, err);
    if (out->items == NULL)
        return false;
    if (!is_list)
        return add_path(out, argument, context, err);
    bool ok = true;
    for (idx_t i = 0; ok && i < count; i++) {
        duckdb_v2_value_handle item = NULL;
        DUCK_TRY(duckdb_v2_value_get_child(argument, i, &item, err));
        ok = add_path(out, item, context, err);
        duckdb_v2_value_destroy(&item);
    }
    return ok;
}

void path_list_release(path_list *paths) {
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free((void *)paths->items);
    *paths = (path_list){0};
}

bool path_lists_are_equal(const path_list *left, const path_list *right) {
    if (left->count != right->count)
        return false;
    for (size_t i = 0; i < left->count; i++) {
        if (strcmp(left->items[i], right->items[i]) != 0)
            return false;
    }
    return true;
}

bool path_list_has_url(const path_list *paths) {
    for (size_t i = 0; i < paths->count; i++) {
        if (eddy_path_is_url(paths->items[i]))
            return true;
    }
    return false;
}
