#include "export.h"

#include <stdlib.h>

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

static bool add_column(row_shape *self, duckdb_v2_copy_to_bind_info_handle info, bool is_lossless,
                       error_slot *err) {
    size_t index = self->count++;
    duckdb_v2_str name;
    DUCK_TRY(duckdb_v2_copy_to_bind_get_column_type(info, index, &self->types[index], err));
    DUCK_TRY(duckdb_v2_copy_to_bind_get_column_name(info, index, &name, err));
    self->names[index] = (duckdb_v2_str){copy_text(name, err), name.len};
    if (self->names[index].ptr == NULL)
        return false;
    if (!is_lossless && has_type(self->types[index], is_garbled))
        return fail(err, DUCKDB_V2_ERROR_QUERY_NOT_IMPLEMENTED,
                    "column \"%s\": Vortex has no TIMETZ, UHUGEINT or BIT; cast it, or SET "
                    "arrow_lossless_conversion = true to store DuckDB's own bytes",
                    self->names[index].ptr);
    return true;
}

bool row_shape_init(row_shape *out, eddy_context *library, duckdb_v2_copy_to_bind_info_handle info,
                    duckdb_v2_context_handle context, error_slot *err) {
    *out = (row_shape){.library = eddy_context_retain(library)};
    idx_t count = 0;
    DUCK_TRY(duckdb_v2_copy_to_bind_get_column_count(info, &count, err));
    out->types = (duckdb_v2_logical_type_handle *)allocate(count, sizeof *out->types, err);
    out->names = allocate(count, sizeof *out->names, err);
    bool ok = out->types != NULL && out->names != NULL;
    bool is_lossless = get_number_setting(context, "arrow_lossless_conversion") != 0;
    eddy_error failure;
    if (ok && !is_lossless && eddy_dtype_parse(&out->uuid, library, "UUID", &failure) != EDDY_OK)
        return fail_from_eddy(err, &failure);
    while (ok && out->count < count)
        ok = add_column(out, info, is_lossless, err);
    return ok;
}

void row_shape_release(row_shape *self) {
    for (size_t i = 0; i < self->count; i++) {
        duckdb_v2_logical_type_destroy(&self->types[i]);
        free((void *)self->names[i].ptr);
    }
    free((void *)self->types);
    free(self->names);
    eddy_dtype_release(self->uuid);
    eddy_context_release(self->library);
}

static bool has_long_interval(duckdb_v2_vector_handle intervals) {
    duckdb_v2_vector_view view = {0};
    duckdb_v2_vector_flatten(intervals, NULL);
    duckdb_v2_vector_get_view(intervals, &view, NULL);
    const duckdb_v2_interval_t *values = view.data;
    for (idx_t i = 0; i < view.count; i++) {
        bool is_valid = view.validity == NULL || (view.validity[i / 64] >> (i % 64) & 1) != 0;
        int64_t nanoseconds = 0;
        if (is_valid && __builtin_mul_overflow(values[i].micros, 1000, &nanoseconds))
            return true;
    }
    return false;
}

// DuckDB exports an interval's microseconds as nanoseconds, and lets them wrap around.
static bool would_wrap(duckdb_v2_vector_handle vector) {
    duckdb_v2_logical_type_handle type = NULL;
    duckdb_v2_vector_get_logical_type(vector, &type, NULL);
    bool is_found = type_id_of(type) == TYPE(INTERVAL) && has_long_interval(vector);
    duckdb_v2_logical_type_destroy(&type);
    idx_t count = 0;
    duckdb_v2_vector_get_child_count(vector, &count, NULL);
    for (idx_t i = 0; i < count && !is_found; i++) {
        duckdb_v2_vector_handle child = NULL;
        is_found = duckdb_v2_vector_get_child(vector, i, &child, NULL) == DUCKDB_V2_ERROR_NONE &&
                   would_wrap(child);
    }
    return is_found;
}

static bool check_values(const row_shape *shape, duckdb_v2_data_chunk_handle chunk,
                         error_slot *err) {
    for (size_t i = 0; i < shape->count; i++) {
        duckdb_v2_vector_handle vector = NULL;
        DUCK_TRY(duckdb_v2_data_chunk_get_vector(chunk, i, &vector, err));
        if (would_wrap(vector))
            return fail(err, DUCKDB_V2_ERROR_INPUT_OUT_OF_RANGE,
                        "column \"%s\": an interval has over 2,562,047 hours; give them as days",
                        shape->names[i].ptr);
    }
    return true;
}

static bool export_chunks(duckdb_v2_arrow_exporter_handle exporter, const row_shape *shape,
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
        if (code == DUCKDB_V2_ERROR_NONE && has_rows && !check_values(shape, chunk, err))
            code = DUCKDB_V2_ERROR_INPUT_OUT_OF_RANGE;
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
    bool ok = export_chunks(exporter, shape, rows, chunk, err);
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

// DuckDB exports UUIDs as text.
static bool parse_uuids(struct ArrowArray *array, const struct ArrowSchema *field,
                        duckdb_v2_logical_type_handle type, const row_shape *shape,
                        error_slot *err) {
    if (type_id_of(type) == TYPE(UUID)) {
        const eddy_dtype *dtype = eddy_dtype_with_nullable(shape->uuid, true);
        eddy_error failure;
        return cast_array(array, field, shape->library, dtype, &failure) == EDDY_OK ||
               fail_from_eddy(err, &failure);
    }
    if (type_id_of(type) == TYPE(MAP)) {
        array = array->children[0];
        field = field->children[0];
    }
    bool ok = true;
    for (idx_t i = 0; ok && i < parameter_count(type) && i < (idx_t)array->n_children; i++) {
        duckdb_v2_logical_type_handle inner = inner_type(type, i);
        ok =
            inner == NULL || parse_uuids(array->children[i], field->children[i], inner, shape, err);
        duckdb_v2_logical_type_destroy(&inner);
    }
    return ok;
}

// Marks JSON and UUIDs, which DuckDB describes as plain text. Its schemas own their strings
// elsewhere, so a field can be pointed at others.
static void label_field(struct ArrowSchema *field, duckdb_v2_logical_type_handle type) {
    // One pair each, as the Arrow C data interface encodes it.
    static const char JSON[] = "\1\0\0\0\24\0\0\0ARROW:extension:name\12\0\0\0arrow.json";
    static const char UUID[] = "\1\0\0\0\24\0\0\0ARROW:extension:name\12\0\0\0arrow.uuid";
    duckdb_v2_str name = {0};
    duckdb_v2_logical_type_get_name(type, &name, NULL);
    if (type_id_of(type) == TYPE(VARCHAR) && is_named(name, "JSON"))
        field->metadata = JSON;
    if (type_id_of(type) == TYPE(UUID)) {
        field->format = "w:16";
        field->metadata = UUID;
    }
    const struct ArrowSchema *parent = type_id_of(type) == TYPE(MAP) ? field->children[0] : field;
    for (idx_t i = 0; i < parameter_count(type) && i < (idx_t)parent->n_children; i++) {
        duckdb_v2_logical_type_handle inner = inner_type(type, i);
        if (inner != NULL)
            label_field(parent->children[i], inner);
        duckdb_v2_logical_type_destroy(&inner);
    }
}

static bool restore_types(row_batch *batch, const row_shape *shape, error_slot *err) {
    for (size_t i = 0; i < shape->count; i++) {
        struct ArrowSchema *field = batch->schema.children[i];
        for (size_t k = 0; shape->uuid != NULL && k < batch->count; k++) {
            if (!parse_uuids(batch->arrays[k].children[i], field, shape->types[i], shape, err))
                return false;
        }
        label_field(field, shape->types[i]);
    }
    return true;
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
        code = duckdb_v2_arrow_exporter_get_schema(exporter, &batch->schema, err);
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
    if (self->schema.release != NULL)
        self->schema.release(&self->schema);
    free(self->arrays);
    free(self);
}
