#include "file_names.h"

#include <stdlib.h>

// Without quotes, x.vortex arrives as a schema and a table.
static char *join_parts(duckdb_v2_qname_handle name, error_slot *err) {
    idx_t count = 0;
    duckdb_v2_str part;
    size_t size = 1;
    duckdb_v2_qname_get_part_count(name, &count, NULL);
    for (idx_t i = 0; i < count; i++) {
        duckdb_v2_qname_get_part(name, i, &part, NULL);
        size += part.len + 1;
    }
    char *path = allocate(size, 1, err);
    size_t used = 0;
    for (idx_t i = 0; path != NULL && i < count; i++) {
        duckdb_v2_qname_get_part(name, i, &part, NULL);
        if (used > 0)
            path[used++] = '.';
        if (part.len > 0)
            memcpy(path + used, part.ptr, part.len);
        used += part.len;
    }
    return path;
}

static bool ends_with(const char *path, size_t length, const char *ending) {
    size_t size = strlen(ending);
    return length >= size && is_named((duckdb_v2_str){path + length - size, size}, ending);
}

static bool names_vortex_file(const char *path) {
    bool is_web = strncmp(path, "http://", 7) == 0 || strncmp(path, "https://", 8) == 0;
    size_t length = is_web ? strcspn(path, "?") : strlen(path);
    return ends_with(path, length, ".vortex") || ends_with(path, length, ".vx");
}

// As for Parquet, the table is named after its file, unless that is a glob.
static bool set_alias(duckdb_v2_replacement_scan_info_handle info, const char *path,
                      error_slot *err) {
    const char *slash = strrchr(path, '/');
    const char *name = slash != NULL ? slash + 1 : path;
    duckdb_v2_str alias = {name, strcspn(name, ".")};
    if (alias.len > 0 && strpbrk(path, "*?[") == NULL)
        DUCK_TRY(duckdb_v2_replacement_scan_set_alias(info, &alias, err));
    return true;
}

static bool call_function(duckdb_v2_replacement_scan_info_handle info, const char *path,
                          duckdb_v2_context_handle context, error_slot *err) {
    void *function = NULL;
    duckdb_v2_factory_handle factory = NULL;
    duckdb_v2_replacement_scan_get_user_data(info, &function, NULL);
    duckdb_v2_context_get_factory(context, &factory, NULL);
    duckdb_v2_str function_name = text_of(function);
    duckdb_v2_str text = text_of(path);
    duckdb_v2_qname_handle name = NULL;
    duckdb_v2_value_handle argument = NULL;
    DUCKDB_V2_ERROR code = duckdb_v2_qname_create(&function_name, 1, &name, err);
    if (code == DUCKDB_V2_ERROR_NONE)
        code = duckdb_v2_replacement_scan_set_function_name(info, name, err);
    if (code == DUCKDB_V2_ERROR_NONE)
        code = duckdb_v2_value_create_varchar(factory, &text, &argument, err);
    if (code == DUCKDB_V2_ERROR_NONE)
        code = duckdb_v2_replacement_scan_add_argument(info, argument, err);
    duckdb_v2_value_destroy(&argument);
    duckdb_v2_qname_destroy(&name);
    return code == DUCKDB_V2_ERROR_NONE;
}

static void replace_table(duckdb_v2_replacement_scan_info_handle info,
                          duckdb_v2_context_handle context, error_slot *err) {
    duckdb_v2_qname_handle name = NULL;
    if (duckdb_v2_replacement_scan_get_name(info, &name, err) != DUCKDB_V2_ERROR_NONE)
        return;
    char *path = join_parts(name, err);
    if (path != NULL && names_vortex_file(path) && call_function(info, path, context, err))
        set_alias(info, path, err);
    free(path);
    duckdb_v2_qname_destroy(&name);
}

bool register_file_names(duckdb_v2_extension_handle extension, duckdb_v2_factory_handle factory,
                         const char *function, error_slot *err) {
    duckdb_v2_replacement_scan_handle scan = NULL;
    DUCK_TRY(duckdb_v2_replacement_scan_create(factory, &scan, err));
    duckdb_v2_opaque data = {.ptr = (void *)function};
    duckdb_v2_replacement_scan_set_user_data(scan, &data, NULL);
    duckdb_v2_replacement_scan_set_callback(scan, replace_table, NULL);
    DUCKDB_V2_ERROR code = duckdb_v2_extension_register_replacement_scan(extension, scan, err);
    duckdb_v2_replacement_scan_destroy(&scan);
    return code == DUCKDB_V2_ERROR_NONE;
}
