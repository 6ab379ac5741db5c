#include "columns.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_DUCKDB_DIGITS = 38,
    MAX_64_BIT_DIGITS = 18
};

static eddy_status readable_dtype(const eddy_dtype **out, eddy_context *library,
                                  const eddy_dtype *dtype, eddy_error *err);

static eddy_status readable_decimal(const eddy_dtype **out, eddy_context *library,
                                    const eddy_dtype *dtype, eddy_error *err) {
    bool is_nullable = eddy_dtype_is_nullable(dtype);
    int precision = eddy_dtype_precision(dtype);
    int scale = eddy_dtype_scale(dtype);
    if (scale < 0) {
        precision -= scale;
        scale = 0;
    }
    if (precision <= MAX_DUCKDB_DIGITS)
        return eddy_dtype_decimal(out, library, precision, scale, is_nullable, err);
    *out = eddy_dtype_primitive(EDDY_F64, is_nullable);
    return EDDY_OK;
}

static eddy_status readable_struct(const eddy_dtype **out, eddy_context *library,
                                   const eddy_dtype *dtype, eddy_error *err) {
    size_t count = eddy_dtype_field_count(dtype);
    eddy_field *fields = calloc(count + 1, sizeof *fields);
    if (fields == NULL) {
        *err = (eddy_error){.status = EDDY_ENOMEM, .message = "out of memory"};
        return EDDY_ENOMEM;
    }
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < count && status == EDDY_OK; i++) {
        eddy_field field = eddy_dtype_field(dtype, i);
        fields[i].name = field.name;
        status = readable_dtype(&fields[i].dtype, library, field.dtype, err);
    }
    if (status == EDDY_OK)
        status = eddy_dtype_struct(out, library, fields, count, eddy_dtype_is_nullable(dtype), err);
    for (size_t i = 0; i < count; i++)
        eddy_dtype_release(fields[i].dtype);
    free(fields);
    return status;
}

static eddy_status readable_collection(const eddy_dtype **out, eddy_context *library,
                                       const eddy_dtype *dtype, eddy_error *err) {
    const eddy_dtype *element = NULL;
    eddy_status status = readable_dtype(&element, library, eddy_dtype_element(dtype), err);
    if (status != EDDY_OK)
        return status;
    bool is_nullable = eddy_dtype_is_nullable(dtype);
    if (eddy_dtype_equal(element, eddy_dtype_element(dtype))) {
        *out = eddy_dtype_retain(dtype);
    } else if (eddy_dtype_kind(dtype) == EDDY_KIND_LIST) {
        status = eddy_dtype_list(out, library, element, is_nullable, err);
    } else if (eddy_dtype_kind(dtype) == EDDY_KIND_MAP) {
        status = eddy_dtype_map(out, library, eddy_dtype_field(element, 0).dtype,
                                eddy_dtype_field(element, 1).dtype, false, is_nullable, err);
    } else {
        status = eddy_dtype_fixed_size_list(out, library, element, eddy_dtype_list_size(dtype),
                                            is_nullable, err);
    }
    eddy_dtype_release(element);
    return status;
}

// Replaces the numbers that DuckDB lacks, at any depth, as its Parquet reader does.
static eddy_status readable_dtype(const eddy_dtype **out, eddy_context *library,
                                  const eddy_dtype *dtype, eddy_error *err) {
    eddy_kind kind = eddy_dtype_kind(dtype);
    if (kind == EDDY_KIND_DECIMAL)
        return readable_decimal(out, library, dtype, err);
    if (kind == EDDY_KIND_STRUCT)
        return readable_struct(out, library, dtype, err);
    if (kind == EDDY_KIND_LIST || kind == EDDY_KIND_FIXED_SIZE_LIST || kind == EDDY_KIND_MAP)
        return readable_collection(out, library, dtype, err);
    if (kind == EDDY_KIND_PRIMITIVE && eddy_dtype_ptype(dtype) == EDDY_F16)
        dtype = eddy_dtype_primitive(EDDY_F32, eddy_dtype_is_nullable(dtype));
    *out = eddy_dtype_retain(dtype);
    return EDDY_OK;
}

static eddy_status cast_column(column *self, const eddy_dtype *dtype, eddy_error *err) {
    eddy_expr *bare = self->expr;
    eddy_status status = eddy_expr_cast(&self->expr, bare, dtype, err);
    eddy_expr_release(bare);
    return status;
}

// DuckDB keeps these in 64 bits, and would have to narrow Arrow's 128 a value at a time.
static bool is_short_decimal(const eddy_dtype *dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_DECIMAL &&
           eddy_dtype_precision(dtype) <= MAX_64_BIT_DIGITS;
}

static eddy_status read_as_integers(column *self, const eddy_dtype *dtype, eddy_error *err) {
    (void)snprintf(self->decimal_format, sizeof self->decimal_format, "d:%d,%d,64",
                   (int8_t)eddy_dtype_precision(dtype), (int8_t)eddy_dtype_scale(dtype));
    eddy_expr *decimal = self->expr;
    eddy_status status = eddy_expr_call(&self->expr, "unscaled", &decimal, 1, err);
    eddy_expr_release(decimal);
    return status;
}

static bool has_decimal(const eddy_dtype *dtype) {
    bool is_found = eddy_dtype_kind(dtype) == EDDY_KIND_DECIMAL ||
                    (eddy_dtype_element(dtype) != NULL && has_decimal(eddy_dtype_element(dtype)));
    for (size_t i = 0; i < eddy_dtype_field_count(dtype) && !is_found; i++)
        is_found = has_decimal(eddy_dtype_field(dtype, i).dtype);
    return is_found;
}

static bool has_256_bits(const struct ArrowSchema *field) {
    bool is_found = (field->format[0] == 'd' && strstr(field->format, ",256") != NULL) ||
                    (field->dictionary != NULL && has_256_bits(field->dictionary));
    for (int64_t i = 0; i < field->n_children && !is_found; i++)
        is_found = has_256_bits(field->children[i]);
    return is_found;
}

// A file may record that a decimal came in Arrow's 256 bits, which DuckDB refuses whatever its
// precision. Only a bare column has its recorded type, so a cast to its own dtype sheds that.
static eddy_status avoid_256_bits(column *self, const eddy_file *file, const eddy_dtype *dtype,
                                  eddy_error *err) {
    eddy_named_expr output = {self->name, self->expr};
    eddy_scan_options options = {
        .struct_size = sizeof options, .outputs = &output, .output_count = 1, .has_outputs = true};
    eddy_scan *scan = NULL;
    struct ArrowSchema schema = {0};
    eddy_status status = eddy_scan_new(&scan, file, &options, err);
    if (status == EDDY_OK)
        status = eddy_scan_schema(&schema, scan, err);
    if (status == EDDY_OK && has_256_bits(&schema))
        status = cast_column(self, dtype, err);
    if (schema.release != NULL)
        schema.release(&schema);
    eddy_scan_release(scan);
    return status;
}

bool column_init(column *out, eddy_context *library, const eddy_file *file, size_t index,
                 error_slot *err) {
    eddy_field field = eddy_dtype_field(eddy_file_dtype(file), index);
    *out = (column){.name = field.name};
    const eddy_dtype *readable = NULL;
    eddy_error failure;
    eddy_status status = eddy_expr_column(&out->expr, library, field.name, &failure);
    if (status == EDDY_OK)
        status = readable_dtype(&readable, library, field.dtype, &failure);
    if (status == EDDY_OK && !eddy_dtype_equal(field.dtype, readable))
        status = cast_column(out, readable, &failure);
    if (status == EDDY_OK && is_short_decimal(readable))
        status = read_as_integers(out, readable, &failure);
    else if (status == EDDY_OK && has_decimal(readable))
        status = avoid_256_bits(out, file, readable, &failure);
    eddy_dtype_release(readable);
    return status == EDDY_OK || fail_from_eddy(err, &failure);
}

void column_release(column *self) {
    eddy_expr_release(self->expr);
}

bool projection_init(projection *out, size_t capacity, error_slot *err) {
    *out = (projection){
        .columns = (const column **)allocate(capacity, sizeof *out->columns, err),
        .outputs = allocate(capacity, sizeof *out->outputs, err),
    };
    return out->columns != NULL && out->outputs != NULL;
}

void projection_add(projection *self, const column *added) {
    self->columns[self->count] = added;
    self->outputs[self->count++] = (eddy_named_expr){added->name, added->expr};
}

void projection_release(projection *self) {
    free((void *)self->columns);
    free(self->outputs);
}

eddy_scan_options projection_scan_options(const projection *self) {
    return (eddy_scan_options){
        .struct_size = sizeof(eddy_scan_options),
        .outputs = self->outputs,
        .output_count = self->count,
        .has_outputs = true,
        .strings = EDDY_STRINGS_VIEW,
    };
}

bool projection_importer(duckdb_v2_arrow_importer_handle *out, const projection *self,
                         const eddy_scan *scan, idx_t chunk_rows, duckdb_v2_context_handle context,
                         error_slot *err) {
    struct ArrowSchema schema;
    eddy_error failure;
    if (eddy_scan_schema(&schema, scan, &failure) != EDDY_OK)
        return fail_from_eddy(err, &failure);
    // The schema's own parts must stay as they are, to be released.
    struct ArrowSchema relabelled = schema;
    struct ArrowSchema *fields = allocate(self->count, sizeof *fields, err);
    relabelled.children =
        (struct ArrowSchema **)allocate(self->count, sizeof *relabelled.children, err);
    bool ok = fields != NULL && relabelled.children != NULL;
    for (size_t i = 0; ok && i < self->count; i++) {
        fields[i] = *schema.children[i];
        if (self->columns[i]->decimal_format[0] != '\0')
            fields[i].format = self->columns[i]->decimal_format;
        relabelled.children[i] = &fields[i];
    }
    ok = ok && duckdb_v2_arrow_importer_create(context, &relabelled, chunk_rows, out, err) ==
                   DUCKDB_V2_ERROR_NONE;
    free((void *)relabelled.children);
    free(fields);
    schema.release(&schema);
    return ok;
}
