// Several files as one table, with their columns matched by name.
#include "file/file.h"

typedef struct merged_column {
    eddy_field field;
    size_t typed_by; // The container that its type comes from,
    size_t seen_in;  // the latest that has it, and how many do.
    size_t container_count;
} merged_column;

typedef struct merger {
    eddy_file *file;
    eddy_arena arena;
    EDDY_LIST(merged_column) columns;
    size_t **targets; // By container and its own column: the merged column.
    eddy_error *err;
} merger;

// The first column of that name which this container has not claimed yet. Files mostly agree in
// their order, so the search starts at `hint`.
static size_t find_column(const merger *state, eddy_bytes name, size_t which, size_t hint) {
    size_t count = state->columns.count;
    for (size_t i = 0; i < count && which > 0; i++) {
        const merged_column *column = &state->columns.items[(hint + i) % count];
        if (column->seen_in != which && eddy_bytes_equal(column->field.name, name))
            return (hint + i) % count;
    }
    return count;
}

static eddy_status merge_type(merger *state, merged_column *column, const eddy_dtype *dtype,
                              size_t which) {
    const eddy_dtype *known = column->field.dtype;
    bool nullable = known->is_nullable || dtype->is_nullable;
    if (known->kind == EDDY_KIND_NULL) {
        known = dtype;
        column->typed_by = which;
    }
    if (dtype->kind != EDDY_KIND_NULL && !eddy_dtype_same_type(known, dtype)) {
        eddy_container *const *containers = state->file->containers;
        return eddy_fail(state->err, EDDY_ETYPE, "column \"%.*s\" is %s in %s, but %s in %s",
                         EDDY_BYTES_ARGS(column->field.name),
                         eddy_dtype_describe(eddy_dtype_with_nullable(known, false)).text,
                         containers[column->typed_by]->source->name,
                         eddy_dtype_describe(eddy_dtype_with_nullable(dtype, false)).text,
                         containers[which]->source->name);
    }
    column->field.dtype = eddy_dtype_with_nullable(known, nullable);
    column->seen_in = which;
    column->container_count++;
    return EDDY_OK;
}

static eddy_status merge_container(merger *state, size_t which) {
    const eddy_container *container = state->file->containers[which];
    size_t count = eddy_container_column_count(container);
    size_t *targets = state->targets[which] =
        eddy_arena_zeroed(&state->arena, count, sizeof *targets);
    if (targets == NULL)
        return eddy_fail_memory(state->err);
    for (size_t i = 0; i < count; i++) {
        eddy_field field = eddy_container_column(container, i);
        targets[i] = find_column(state, field.name, which, i > 0 ? targets[i - 1] + 1 : 0);
        if (targets[i] == state->columns.count)
            EDDY_TRY(eddy_list_push(&state->arena, &state->columns, state->err,
                                    (merged_column){field, which, which, 1}));
        else
            EDDY_TRY(merge_type(state, &state->columns.items[targets[i]], field.dtype, which));
    }
    return EDDY_OK;
}

// A column of the Null dtype is as good as missing.
static eddy_status record_sources(const merger *state, size_t which) {
    eddy_file *file = state->file;
    size_t *sources = file->sources[which] =
        eddy_arena_zeroed(&file->arena, state->columns.count, sizeof *sources);
    if (sources == NULL)
        return eddy_fail_memory(state->err);
    memset(sources, 0xff, state->columns.count * sizeof *sources);
    for (size_t i = 0; i < eddy_container_column_count(file->containers[which]); i++) {
        if (eddy_container_column(file->containers[which], i).dtype->kind != EDDY_KIND_NULL)
            sources[state->targets[which][i]] = i;
    }
    return EDDY_OK;
}

static eddy_status merge_columns(merger *state) {
    eddy_file *file = state->file;
    state->targets =
        (size_t **)eddy_arena_zeroed(&state->arena, file->container_count, sizeof(size_t *));
    if (state->targets == NULL)
        return eddy_fail_memory(state->err);
    for (size_t i = 0; i < file->container_count; i++)
        EDDY_TRY(merge_container(state, i));
    for (size_t i = 0; i < file->container_count; i++)
        EDDY_TRY(record_sources(state, i));

    eddy_field *fields = eddy_arena_zeroed(&state->arena, state->columns.count, sizeof *fields);
    if (fields == NULL)
        return eddy_fail_memory(state->err);
    for (size_t i = 0; i < state->columns.count; i++) {
        fields[i] = state->columns.items[i].field;
        if (state->columns.items[i].container_count < file->container_count)
            fields[i].dtype = eddy_dtype_with_nullable(fields[i].dtype, true);
    }
    return eddy_file_set_columns(file, fields, state->columns.count, state->err);
}

static eddy_status add_containers(eddy_file *file, const eddy_file *from, eddy_error *err) {
    for (size_t i = 0; i < from->container_count; i++) {
        uint64_t stop = file->starts[file->container_count] + from->containers[i]->row_count;
        if (stop > EDDY_MAX_ROWS)
            return eddy_fail(err, EDDY_ELIMIT, "the files hold more than the limit of 2^62 rows");
        file->containers[file->container_count++] = eddy_container_retain(from->containers[i]);
        file->starts[file->container_count] = stop;
    }
    return EDDY_OK;
}

eddy_status eddy_file_concatenate(eddy_file **out, eddy_file *const *files, size_t count,
                                  eddy_error *err) {
    *out = NULL;
    if (count == 0)
        return eddy_fail(err, EDDY_EINVAL, "there are no files to read");
    if (count == 1) {
        *out = eddy_file_retain(files[0]);
        return EDDY_OK;
    }
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += files[i]->container_count;
    merger state = {.arena = {.context = files[0]->context}, .err = err};
    eddy_status status = eddy_file_new(&state.file, files[0]->context, total, err);
    for (size_t i = 0; i < count && status == EDDY_OK; i++)
        status = add_containers(state.file, files[i], err);
    if (status == EDDY_OK)
        status = merge_columns(&state);
    if (status == EDDY_OK)
        *out = eddy_file_retain(state.file);
    eddy_arena_reset(&state.arena);
    eddy_file_release(state.file);
    return status;
}
