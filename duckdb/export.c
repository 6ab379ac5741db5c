#include "export.h"

#include <stdlib.h>

#define TYPE(name) DUCKDB_V2_LOGICAL_TYPE_ID_##name

// Few enough that 32-bit offsets hold any strings but huge ones, and that a batch stays in cache.
enum {
    ARRAY_ROWS = 16384
};

typedef bool type_test(duckdb_v2_logical_type_handle type);

static idx_t parameter_count(duckdb_v2_logical_type_handle type) {
    idx_t count = 0;
    if (type_id_of(type) != TYPE(ENUM))
        duckdb_v2_logical_type_get_param_count(type, &count, NULL);
    return count;
}

// NULL unless that parameter is a type. The caller destroys it.
static duckdb_v2_logical_type_handle inner_type(duckdb_v2_logical_type_handle type, idx_t index) {
    duckdb_v2_str name;
    duckdb_v2_value_handle parameter = NULL;
    duckdb_v2_logical_type_handle inner = NULL;
    duckdb_v2_logical_type_get_param(type, index, &name, &parameter, NULL);
    if (value_type_id(parameter) == TYPE(TYPE))
        duckdb_v2_value_get_type(parameter, &inner, NULL);
    duckdb_v2_value_destroy(&parameter);
    return inner;
}

static bool has_type(duckdb_v2_logical_type_handle type, type_test *is_wanted) {
    bool is_found = is_wanted(type);
    for (idx_t i = 0; i < parameter_count(type) && !is_found; i++) {
        duckdb_v2_logical_type_handle inner = inner_type(type, i);
        is_found = inner != NULL && has_type(inner, is_wanted);
        duckdb_v2_logical_type_destroy(&inner);
    }
    return is_found;
}

// Arrow would get a time without its offset, large numbers as negative ones, and bits as bytes.
static bool is_garbled(duckdb_v2_logical_type_handle type) {
    DUCKDB_V2_LOGICAL_TYPE_ID id = type_id_of(type);
    return id == TYPE(TIME_TZ) || id == TYPE(UHUGEINT) || id == TYPE(BIT);
}

static bool is_uuid(duckdb_v2_logical_type_handle type) {
    return type_id_of(type) == TYPE(UUID);
}

// DuckDB exports JSON as plain text. Its schemas own their strings elsewhere, so a field can be
// pointed at other metadata.
static void label_json(struct ArrowSchema *field, duckdb_v2_logical_type_handle type) {
    // One pair, as the Arrow C data interface encodes it.
    static const char METADATA[] = "\1\0\0\0\24\0\0\0ARROW:extension:name\12\0\0\0arrow.json";
    duckdb_v2_str name = {0};
    duckdb_v2_logical_type_get_name(type, &name, NULL);
    if (type_id_of(type) == TYPE(VARCHAR) && is_named(name, "JSON"))
        field->metadata = METADATA;
    const struct ArrowSchema *parent = type_id_of(type) == TYPE(MAP) ? field->children[0] : field;
    for (idx_t i = 0; i < parameter_count(type) && i < (idx_t)parent->n_children; i++) {
        duckdb_v2_logical_type_handle inner = inner_type(type, i);
        if (inner != NULL)
            label_json(parent->children[i], inner);
        duckdb_v2_logical_type_destroy(&inner);
    }
}

// Eddy spells types as DuckDB does. For a mixture that it cannot spell, the text stays text.
static bool find_cast(const eddy_dtype **out, eddy_context *library,
                      duckdb_v2_logical_type_handle type, error_slot *err) {
    idx_t length = 0;
    DUCK_TRY(duckdb_v2_logical_type_to_text(type, NULL, 0, &length, err));
    char *text = allocate(length + 1, 1, err);
    bool ok = text != NULL && duckdb_v2_logical_type_to_text(type, text, length + 1, &length,
                                                             err) == DUCKDB_V2_ERROR_NONE;
    if (ok && eddy_dtype_parse(out, library, text, NULL) == EDDY_ENOMEM)
        ok = fail_memory(err);
    free(text);
    return ok;
}

static bool add_column(row_shape *self, duckdb_v2_copy_to_bind_info_handle info, bool is_lossless,
                       error_slot *err) {
    size_t index = self->count++;
    duckdb_v2_str name;
    DUCK_TRY(duckdb_v2_copy_to_bind_get_column_type(info, index, &self->types[index], err));
    DUCK_TRY(duckdb_v2_copy_to_bind_get_column_name(info, index, &name, err));
    self->names[index] = (duckdb_v2_str){copy_text(name, err), name.len};
    if (self->names[index].ptr == NULL)
        return false;
    if (is_lossless)
        return true;
    if (has_type(self->types[index], is_garbled))
        return fail(err, DUCKDB_V2_ERROR_QUERY_NOT_IMPLEMENTED,
                    "column \"%s\": Vortex has no TIMETZ, UHUGEINT or BIT; cast it, or SET "
                    "arrow_lossless_conversion = true to store DuckDB's own bytes",
                    self->names[index].ptr);
    return !has_type(self->types[index], is_uuid) ||
           find_cast(&self->casts[index], self->library, self->types[index], err);
}

bool row_shape_init(row_shape *out, eddy_context *library, duckdb_v2_copy_to_bind_info_handle info,
                    duckdb_v2_context_handle context, error_slot *err) {
    *out = (row_shape){.library = eddy_context_retain(library)};
    idx_t count = 0;
    DUCK_TRY(duckdb_v2_copy_to_bind_get_column_count(info, &count, err));
    out->types = (duckdb_v2_logical_type_handle *)allocate(count, sizeof *out->types, err);
    out->names = allocate(count, sizeof *out->names, err);
    out->casts = (const eddy_dtype **)allocate(count, sizeof *out->casts, err);
    bool ok = out->types != NULL && out->names != NULL && out->casts != NULL;
    bool is_lossless = get_number_setting(context, "arrow_lossless_conversion") != 0;
    while (ok && out->count < count)
        ok = add_column(out, info, is_lossless, err);
    return ok;
}

void row_shape_release(row_shape *self) {
    for (size_t i = 0; i < self->count; i++) {
        duckdb_v2_logical_type_destroy(&self->types[i]);
        free((void *)self->names[i].ptr);
        eddy_dtype_release(self->casts[i]);
    }
    free((void *)self->types);
    free(self->names);
    free((void *)self->casts);
    eddy_context_release(self->library);
}

static bool export_chunks(duckdb_v2_arrow_exporter_handle exporter,
                          duckdb_v2_column_data_collection_handle rows,
                          duckdb_v2_data_chunk_handle chunk, error_slot *err) {
    duckdb_v2_column_data_collection_shared_scan_state_handle shared = NULL;
    duckdb_v2_column_data_collection_worker_scan_state_handle own = NULL;
    DUCKDB_V2_ERROR code =
        duckdb_v2_column_data_collection_shared_scan_state_create(rows, &shared, err);
    if (code == DUCKDB_V2_ERROR_NONE)
        code = duckdb_v2_column_data_collection_worker_scan_state_create(rows, &own, err);
    for (bool has_rows = true; has_rows && code == DUCKDB_V2_ERROR_NONE;) {
        code = duckdb_v2_column_data_collection_scan(rows, shared, own, chunk, &has_rows, err);
        if (code == DUCKDB_V2_ERROR_NONE)
            code = duckdb_v2_arrow_exporter_append(exporter, has_rows ? &chunk : NULL, false,
                                                   !has_rows, err);
    }
    duckdb_v2_column_data_collection_worker_scan_state_destroy(&own);
    duckdb_v2_column_data_collection_shared_scan_state_destroy(&shared);
    return code == DUCKDB_V2_ERROR_NONE;
}

static bool export_rows(row_batch *batch, const row_shape *shape,
                        duckdb_v2_arrow_exporter_handle exporter,
                        duckdb_v2_column_data_collection_handle rows,
                        duckdb_v2_context_handle context, error_slot *err) {
    idx_t row_count = 0;
    duckdb_v2_factory_handle factory = NULL;
    duckdb_v2_data_chunk_handle chunk = NULL;
    DUCK_TRY(duckdb_v2_column_data_collection_row_count(rows, &row_count, err));
    DUCK_TRY(duckdb_v2_context_get_factory(context, &factory, err));
    DUCK_TRY(duckdb_v2_data_chunk_create(factory, shape->types, shape->count, &chunk, err));
    bool ok = export_chunks(exporter, rows, chunk, err);
    duckdb_v2_data_chunk_destroy(&chunk);

    size_t count = (row_count + ARRAY_ROWS - 1) / ARRAY_ROWS;
    batch->arrays = ok ? allocate(count, sizeof *batch->arrays, err) : NULL;
    if (batch->arrays == NULL)
        return false;
    while (batch->count < count)
        DUCK_TRY(
            duckdb_v2_arrow_exporter_next_array(exporter, &batch->arrays[batch->count++], err));
    return true;
}

// Replaces a child of an array, as the Arrow interface allows its consumer to.
static eddy_status cast_array(struct ArrowArray *array, const struct ArrowSchema *field,
                              eddy_context *library, const eddy_dtype *dtype, eddy_error *err) {
    eddy_array *text = NULL;
    eddy_expr *operand = NULL;
    eddy_expr *cast = NULL;
    eddy_array *converted = NULL;
    eddy_status status = eddy_array_from_arrow(&text, library, field, array, err);
    if (status == EDDY_OK)
        status = eddy_expr_array(&operand, text, err);
    if (status == EDDY_OK)
        status = eddy_expr_cast(&cast, operand, dtype, err);
    if (status == EDDY_OK)
        status = eddy_expr_apply(&converted, cast, NULL, err);
    if (status == EDDY_OK)
        status = eddy_array_to_arrow(array, NULL, converted, EDDY_STRINGS_PLAIN, err);
    eddy_array_release(converted);
    eddy_expr_release(cast);
    eddy_expr_release(operand);
    eddy_array_release(text);
    return status;
}

static bool cast_column(row_batch *batch, const row_shape *shape, size_t index, error_slot *err) {
    const eddy_dtype *dtype = eddy_dtype_with_nullable(shape->casts[index], true);
    eddy_error failure;
    for (size_t i = 0; i < batch->count; i++) {
        if (cast_array(batch->arrays[i].children[index], batch->exported.children[index],
                       shape->library, dtype, &failure) != EDDY_OK)
            return fail_from_eddy(err, &failure);
    }
    struct ArrowSchema *field = &batch->cast_fields[index];
    if (eddy_dtype_to_arrow(field, shape->library, dtype, EDDY_STRINGS_PLAIN, &failure) != EDDY_OK)
        return fail_from_eddy(err, &failure);
    field->name = shape->names[index].ptr;
    batch->schema.children[index] = field;
    return true;
}

static bool restore_types(row_batch *batch, const row_shape *shape, error_slot *err) {
    batch->schema = batch->exported;
    batch->schema.children =
        (struct ArrowSchema **)allocate(shape->count, sizeof *batch->schema.children, err);
    batch->cast_fields = allocate(shape->count, sizeof *batch->cast_fields, err);
    bool ok = batch->schema.children != NULL && batch->cast_fields != NULL;
    for (size_t i = 0; ok && i < shape->count; i++) {
        batch->schema.children[i] = batch->exported.children[i];
        label_json(batch->schema.children[i], shape->types[i]);
        ok = shape->casts[i] == NULL || cast_column(batch, shape, i, err);
    }
    return ok;
}

row_batch *row_batch_new(const row_shape *shape, duckdb_v2_column_data_collection_handle rows,
                         duckdb_v2_context_handle context, error_slot *err) {
    row_batch *batch = allocate(1, sizeof *batch, err);
    if (batch == NULL)
        return NULL;
    duckdb_v2_arrow_exporter_handle exporter = NULL;
    DUCKDB_V2_ERROR code = duckdb_v2_arrow_exporter_create(
        context, shape->types, shape->names, shape->count, ARRAY_ROWS, &exporter, err);
    if (code == DUCKDB_V2_ERROR_NONE)
        code = duckdb_v2_arrow_exporter_get_schema(exporter, &batch->exported, err);
    bool ok = code == DUCKDB_V2_ERROR_NONE &&
              (rows == NULL || export_rows(batch, shape, exporter, rows, context, err)) &&
              restore_types(batch, shape, err);
    duckdb_v2_arrow_exporter_destroy(&exporter);
    if (ok)
        return batch;
    row_batch_release(batch);
    return NULL;
}

void row_batch_release(void *batch) {
    row_batch *self = batch;
    for (size_t i = 0; i < self->count; i++) {
        if (self->arrays[i].release != NULL)
            self->arrays[i].release(&self->arrays[i]);
    }
    for (int64_t i = 0; self->cast_fields != NULL && i < self->schema.n_children; i++) {
        if (self->cast_fields[i].release != NULL)
            self->cast_fields[i].release(&self->cast_fields[i]);
    }
    if (self->exported.release != NULL)
        self->exported.release(&self->exported);
    free((void *)self->schema.children);
    free(self->cast_fields);
    free(self->arrays);
    free(self);
}
