#include "file/file.h"

#include "array/constant.h"
#include "base/options.h"
#include "encodings/chunked.h"

#define DEFAULT_CACHE_LIMIT ((size_t)32 << 20)
#define CHECKS_PER_POLL 64

size_t eddy_container_column_count(const eddy_container *container) {
    return container->dtype->kind == EDDY_KIND_STRUCT ? container->dtype->field_count : 1;
}

eddy_field eddy_container_column(const eddy_container *container, size_t index) {
    const eddy_dtype *root = container->dtype;
    if (root->kind != EDDY_KIND_STRUCT)
        return (eddy_field){eddy_bytes_of("value"), root};
    eddy_field field = root->fields[index];
    field.dtype =
        eddy_dtype_with_nullable(field.dtype, field.dtype->is_nullable || root->is_nullable);
    return field;
}

eddy_status eddy_file_new(eddy_file **out, eddy_context *context, size_t count, eddy_error *err) {
    eddy_file *file = *out = eddy_allocate(context, sizeof *file);
    if (file == NULL)
        return eddy_fail_memory(err);
    *file = (eddy_file){
        .refs = 1, .context = eddy_context_retain(context), .arena = {.context = context}};
    file->containers =
        (eddy_container **)eddy_arena_zeroed(&file->arena, count, sizeof(eddy_container *));
    file->starts = eddy_arena_zeroed(&file->arena, count + 1, sizeof *file->starts);
    file->sources = (size_t **)eddy_arena_zeroed(&file->arena, count, sizeof(size_t *));
    if (file->containers != NULL && file->starts != NULL && file->sources != NULL)
        return EDDY_OK;
    eddy_file_release(file);
    *out = NULL;
    return eddy_fail_memory(err);
}

static uint64_t expansion_limit_of(const eddy_file *file) {
    uint64_t size = 0;
    uint64_t base = 0;
    for (size_t i = 0; i < file->container_count; i++) {
        const eddy_container *container = file->containers[i];
        size += container->source->size;
        base = EDDY_MAX(base, eddy_expansion_limit(container->expansion_base, 0));
    }
    return eddy_expansion_limit(base, size);
}

// The last step in making a file, once it has its containers and its dtype.
static eddy_status complete(eddy_file *file, eddy_error *err) {
    file->expansion_limit = expansion_limit_of(file);
    for (size_t i = 0; i < file->container_count; i++) {
        const eddy_source *source = file->containers[i]->source;
        file->has_remote |= source->is_remote;
        file->prefers_batches |= source->is_remote || source->prefers_batches;
    }
    file->columns =
        eddy_arena_zeroed(&file->arena, file->dtype->field_count, sizeof *file->columns);
    return file->columns != NULL ? EDDY_OK : eddy_fail_memory(err);
}

eddy_status eddy_file_set_columns(eddy_file *file, const eddy_field *fields, size_t count,
                                  eddy_error *err) {
    EDDY_TRY(eddy_dtype_struct(&file->dtype, file->context, fields, count, false, err));
    return complete(file, err);
}

static eddy_status adopt_columns(eddy_file *file, const eddy_container *container,
                                 eddy_error *err) {
    if (container->dtype->kind == EDDY_KIND_STRUCT && !container->dtype->is_nullable) {
        file->dtype = eddy_dtype_retain(container->dtype);
        return complete(file, err);
    }
    size_t count = eddy_container_column_count(container);
    eddy_field *fields = eddy_arena_zeroed(&file->arena, count, sizeof *fields);
    if (fields == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        fields[i] = eddy_container_column(container, i);
    return eddy_file_set_columns(file, fields, count, err);
}

eddy_status eddy_file_from_source(eddy_file **out, eddy_source *source,
                                  const eddy_file_options *options, eddy_error *err) {
    eddy_file_options chosen;
    eddy_status status = eddy_options_copy(&chosen, sizeof chosen, options, err);
    if (status != EDDY_OK) {
        source->close(source);
        return status;
    }
    eddy_container *container = NULL;
    EDDY_TRY(eddy_container_open(&container, source,
                                 chosen.cache_limit ? chosen.cache_limit : DEFAULT_CACHE_LIMIT,
                                 chosen.expansion_limit, err));
    eddy_file *file = NULL;
    status = eddy_file_new(&file, container->context, 1, err);
    if (status != EDDY_OK)
        goto done;
    file->containers[file->container_count++] = eddy_container_retain(container);
    file->starts[1] = container->row_count;
    status = adopt_columns(file, container, err);
    if (status == EDDY_OK)
        *out = eddy_file_retain(file);
done:
    eddy_file_release(file);
    eddy_container_release(container);
    return status;
}

eddy_status eddy_file_open(eddy_file **out, eddy_context *context, const char *path,
                           const eddy_file_options *options, eddy_error *err) {
    *out = NULL;
    eddy_file_options chosen;
    EDDY_TRY(eddy_options_copy(&chosen, sizeof chosen, options, err));
    eddy_source *source = NULL;
    EDDY_TRY(eddy_source_open_path(&source, context, path, chosen.storage, err));
    return eddy_file_from_source(out, source, options, err);
}

eddy_status eddy_file_open_memory(eddy_file **out, eddy_context *context, eddy_bytes bytes,
                                  const eddy_file_options *options, eddy_error *err) {
    *out = NULL;
    eddy_source *source = NULL;
    EDDY_TRY(eddy_source_open_memory(&source, context, bytes, err));
    return eddy_file_from_source(out, source, options, err);
}

eddy_status eddy_file_open_borrowed(eddy_file **out, eddy_context *context, eddy_bytes bytes,
                                    void (*release)(void *user), void *user,
                                    const eddy_file_options *options, eddy_error *err) {
    *out = NULL;
    eddy_source *source = NULL;
    EDDY_TRY(eddy_source_open_borrowed(&source, context, bytes, release, user, err));
    return eddy_file_from_source(out, source, options, err);
}

eddy_status eddy_file_open_source(eddy_file **out, eddy_context *context,
                                  const eddy_host_source *source, const eddy_file_options *options,
                                  eddy_error *err) {
    *out = NULL;
    eddy_source *wrapped = NULL;
    EDDY_TRY(eddy_source_open_host(&wrapped, context, source, err));
    return eddy_file_from_source(out, wrapped, options, err);
}

eddy_file *eddy_file_retain(const eddy_file *file) {
    eddy_refs_add(&file->refs);
    return (eddy_file *)file;
}

void eddy_file_release(eddy_file *file) {
    if (file == NULL || !eddy_refs_drop(&file->refs))
        return;
    for (size_t i = 0; file->columns != NULL && i < file->dtype->field_count; i++)
        eddy_array_release(file->columns[i]);
    for (size_t i = 0; i < file->container_count; i++)
        eddy_container_release(file->containers[i]);
    eddy_dtype_release(file->dtype);
    eddy_arena_reset(&file->arena);
    eddy_context *context = file->context;
    eddy_free(context, file, sizeof *file);
    eddy_context_release(context);
}

const eddy_dtype *eddy_file_dtype(const eddy_file *file) {
    return file->dtype;
}

uint64_t eddy_file_row_count(const eddy_file *file) {
    return file->starts[file->container_count];
}

eddy_status eddy_file_vouch(const eddy_file *file, uint64_t start, uint64_t stop,
                            eddy_status status, eddy_error *err) {
    if (start >= stop || status == EDDY_ECANCELED)
        return status;
    for (size_t i = eddy_file_container_at(file, start);
         i < file->container_count && file->starts[i] < stop; i++) {
        if (i % CHECKS_PER_POLL == CHECKS_PER_POLL - 1)
            EDDY_TRY(eddy_poll(file->context, err));
        EDDY_TRY(eddy_source_vouch(file->containers[i]->source, EDDY_OK, err));
    }
    return status;
}

static eddy_status column_in(eddy_array **out, const eddy_file *file, size_t which, size_t index,
                             eddy_error *err) {
    eddy_container *container = file->containers[which];
    const eddy_field *field = &file->dtype->fields[index];
    size_t source = file->sources[which] != NULL ? file->sources[which][index] : index;
    if (source == SIZE_MAX)
        return eddy_constant_null(out, file->context, field->dtype, container->row_count, err);
    eddy_status status = eddy_layout_column(out, container, source, err);
    if (status != EDDY_OK)
        eddy_error_context(err, "%s: column \"%.*s\"", container->source->name,
                           EDDY_BYTES_ARGS(field->name));
    return status;
}

static eddy_status build_column(eddy_array **out, const eddy_file *file, size_t index,
                                eddy_error *err) {
    size_t count = file->container_count;
    if (count == 1)
        return column_in(out, file, 0, index, err);
    eddy_array **chunks =
        (eddy_array **)eddy_allocate_zeroed(file->context, count * sizeof(eddy_array *));
    if (chunks == NULL)
        return eddy_fail_memory(err);
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < count && status == EDDY_OK; i++)
        status = column_in(&chunks[i], file, i, index, err);
    if (status == EDDY_OK)
        status = eddy_chunked_new(out, file->context, file->dtype->fields[index].dtype, chunks,
                                  count, err);
    for (size_t i = 0; i < count; i++)
        eddy_array_release(chunks[i]);
    eddy_free(file->context, (void *)chunks, count * sizeof(eddy_array *));
    return status;
}

eddy_status eddy_file_column(const eddy_array **out, const eddy_file *file, size_t index,
                             eddy_error *err) {
    eddy_array *known = atomic_load(&file->columns[index]);
    if (known == NULL) {
        eddy_array *built = NULL;
        EDDY_TRY(build_column(&built, file, index, err));
        if (atomic_compare_exchange_strong(&file->columns[index], &known, built))
            known = built;
        else
            eddy_array_release(built);
    }
    *out = known;
    return EDDY_OK;
}
