#include "copy_options.h"

#include <stdlib.h>

enum {
    MAX_THREADS = 1024
};

static bool refuse(duckdb_v2_str name, const char *expected, error_slot *err) {
    return fail(err, DUCKDB_V2_ERROR_QUERY_BINDER, "the option %.*s takes %s", (int)name.len,
                name.ptr, expected);
}

static bool get_flag(bool *out, duckdb_v2_str name, duckdb_v2_value_handle value, error_slot *err) {
    return duckdb_v2_value_get_bool(value, out, NULL) == DUCKDB_V2_ERROR_NONE ||
           refuse(name, "true or false", err);
}

static bool get_count(uint64_t *out, duckdb_v2_str name, duckdb_v2_value_handle value,
                      error_slot *err) {
    bool is_number = value_type_id(value) != DUCKDB_V2_LOGICAL_TYPE_ID_BOOLEAN &&
                     duckdb_v2_value_get_ubigint(value, out, NULL) == DUCKDB_V2_ERROR_NONE;
    return (is_number && *out > 0) || refuse(name, "a positive number", err);
}

// A string or a blob as it is, and anything else as it prints. The caller frees the data.
static bool copy_bytes(eddy_bytes *out, duckdb_v2_value_handle value, error_slot *err) {
    duckdb_v2_str text = {0};
    DUCKDB_V2_LOGICAL_TYPE_ID id = value_type_id(value);
    if (id == DUCKDB_V2_LOGICAL_TYPE_ID_BLOB)
        DUCK_TRY(duckdb_v2_value_get_blob(value, &text, err));
    else
        DUCK_TRY(duckdb_v2_value_to_string(value, NULL, 0, &text.len, err));
    char *copy = allocate(text.len + 1, 1, err);
    *out = (eddy_bytes){(const uint8_t *)copy, text.len};
    if (copy == NULL)
        return false;
    if (id != DUCKDB_V2_LOGICAL_TYPE_ID_BLOB)
        DUCK_TRY(duckdb_v2_value_to_string(value, copy, text.len + 1, &text.len, err));
    else if (text.len > 0)
        memcpy(copy, text.ptr, text.len);
    return true;
}

static bool add_pair(copy_options *self, duckdb_v2_value_handle pairs,
                     duckdb_v2_logical_type_handle type, idx_t index, error_slot *err) {
    eddy_key_value *pair = &self->metadata[self->metadata_count++];
    duckdb_v2_str key;
    duckdb_v2_value_handle value = NULL;
    DUCK_TRY(duckdb_v2_logical_type_get_param(type, index, &key, &value, err));
    duckdb_v2_value_destroy(&value);
    pair->key = (eddy_bytes){(const uint8_t *)copy_text(key, err), key.len};
    if (pair->key.data == NULL)
        return false;
    DUCK_TRY(duckdb_v2_value_get_child(pairs, index, &value, err));
    bool ok = is_null_value(value) ? refuse(text_of("KV_METADATA"), "no NULL values", err)
                                   : copy_bytes(&pair->value, value, err);
    duckdb_v2_value_destroy(&value);
    return ok;
}

static bool set_metadata(copy_options *self, duckdb_v2_str name, duckdb_v2_value_handle pairs,
                         error_slot *err) {
    if (value_type_id(pairs) != DUCKDB_V2_LOGICAL_TYPE_ID_STRUCT || is_null_value(pairs))
        return refuse(name, "a struct, such as {source: 'survey'}", err);
    idx_t count = 0;
    duckdb_v2_logical_type_handle type = NULL;
    DUCK_TRY(duckdb_v2_value_get_child_count(pairs, &count, err));
    DUCK_TRY(duckdb_v2_value_get_logical_type(pairs, &type, err));
    self->metadata = allocate(count, sizeof *self->metadata, err);
    bool ok = self->metadata != NULL;
    for (idx_t i = 0; ok && i < count; i++)
        ok = add_pair(self, pairs, type, i, err);
    duckdb_v2_logical_type_destroy(&type);
    self->writer.metadata = self->metadata;
    self->writer.metadata_count = self->metadata_count;
    return ok;
}

static bool set_oldest_reader(copy_options *self, duckdb_v2_str name, duckdb_v2_value_handle value,
                              error_slot *err) {
    duckdb_v2_str text;
    if (duckdb_v2_value_get_varchar(value, &text, NULL) != DUCKDB_V2_ERROR_NONE)
        return refuse(name, "a release of Vortex in quotes, such as '0.36'", err);
    self->writer.oldest_reader = self->oldest_reader = copy_text(text, err);
    return self->oldest_reader != NULL;
}

static bool set_option(copy_options *self, duckdb_v2_str name, duckdb_v2_value_handle value,
                       error_slot *err) {
    eddy_writer_options *writer = &self->writer;
    if (is_named(name, "compact"))
        return get_flag(&writer->compact, name, value, err);
    if (is_named(name, "chunk_rows"))
        return get_count(&writer->chunk_rows, name, value, err);
    if (is_named(name, "zone_rows"))
        return get_count(&writer->zone_rows, name, value, err);
    if (is_named(name, "oldest_reader"))
        return set_oldest_reader(self, name, value, err);
    if (is_named(name, "kv_metadata"))
        return set_metadata(self, name, value, err);
    if (is_named(name, "threads")) {
        uint64_t threads = 0;
        bool ok = get_count(&threads, name, value, err);
        writer->threads = threads < MAX_THREADS ? (unsigned)threads : MAX_THREADS;
        return ok;
    }
    return fail(err, DUCKDB_V2_ERROR_QUERY_BINDER,
                "the format vortex has no option \"%.*s\"; it has COMPACT, CHUNK_ROWS, ZONE_ROWS, "
                "OLDEST_READER, KV_METADATA and THREADS",
                (int)name.len, name.ptr);
}

bool copy_options_init(copy_options *out, duckdb_v2_copy_to_bind_info_handle info,
                       error_slot *err) {
    *out = (copy_options){.writer = {.struct_size = sizeof out->writer}};
    idx_t count = 0;
    DUCK_TRY(duckdb_v2_copy_to_bind_get_option_count(info, &count, err));
    bool ok = true;
    for (idx_t i = 0; ok && i < count; i++) {
        duckdb_v2_str name;
        duckdb_v2_value_handle value = NULL;
        DUCK_TRY(duckdb_v2_copy_to_bind_get_option_name(info, i, &name, err));
        DUCK_TRY(duckdb_v2_copy_to_bind_get_option_value(info, i, &value, err));
        ok = set_option(out, name, value, err);
        duckdb_v2_value_destroy(&value);
    }
    return ok;
}

void copy_options_release(copy_options *self) {
    for (size_t i = 0; i < self->metadata_count; i++) {
        free((void *)self->metadata[i].key.data);
        free((void *)self->metadata[i].value.data);
    }
    free(self->metadata);
    free(self->oldest_reader);
}
