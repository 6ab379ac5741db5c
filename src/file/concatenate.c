// Several files as one table, with their columns matched by name.
#include "file/concatenate.h"

#include "array/constant.h"

struct eddy_fixed_columns {
    eddy_fixed_column *items;
    size_t count;
};

typedef struct merged_column {
    eddy_field field;
    size_t typed_by; // The container that its type comes from,
    size_t seen_in;  // the latest that has it, and how many do.
    size_t container_count;
    bool is_fixed; // In some container.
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
                                    (merged_column){field, which, which, 1, false}));
        else
            EDDY_TRY(merge_type(state, &state->columns.items[targets[i]], field.dtype, which));
    }
    return EDDY_OK;
}

// NULL unless container `which` has a fixed column of that name.
static const eddy_scalar *fixed_value(const eddy_file *file, size_t which, eddy_bytes name) {
    const struct eddy_fixed_columns *fixed = &file->fixed[which];
    for (size_t i = 0; i < fixed->count; i++) {
        if (eddy_bytes_equal(fixed->items[i].field.name, name))
            return fixed->items[i].value;
    }
    return NULL;
}

static bool is_stored_in(const merger *state, size_t which, size_t column) {
    for (size_t i = 0; i < eddy_container_column_count(state->file->containers[which]); i++) {
        if (state->targets[which][i] == column)
            return true;
    }
    return false;
}

static eddy_status merge_fixed(merger *state, size_t which, eddy_field field) {
    size_t index = 0;
    while (index < state->columns.count &&
           !eddy_bytes_equal(state->columns.items[index].field.name, field.name))
        index++;
    if (index == state->columns.count)
        return eddy_list_push(&state->arena, &state->columns, state->err,
                              (merged_column){field, which, which, 1, true});
    merged_column *column = &state->columns.items[index];
    column->is_fixed = true;
    column->container_count -= is_stored_in(state, which, index);
    return merge_type(state, column, field.dtype, which);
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
        eddy_field field = eddy_container_column(file->containers[which], i);
        size_t target = state->targets[which][i];
        bool is_replaced =
            state->columns.items[target].is_fixed && fixed_value(file, which, field.name) != NULL;
        if (field.dtype->kind != EDDY_KIND_NULL && !is_replaced)
            sources[target] = i;
    }
    return EDDY_OK;
}

static eddy_status make_chunk(eddy_array **out, const merger *state, size_t which, size_t column) {
    const eddy_file *file = state->file;
    eddy_container *container = file->containers[which];
    eddy_field field = file->dtype->fields[column];
    if (file->sources[which][column] != SIZE_MAX)
        return eddy_layout_column(out, container, file->sources[which][column], state->err);
    const eddy_scalar *value = fixed_value(file, which, field.name);
    if (value == NULL)
        return eddy_constant_null(out, file->context, field.dtype, container->row_count,
                                  state->err);
    return eddy_constant_new(out, field.dtype, value, container->row_count, state->err);
}

// Other columns are made when a scan first uses them, from what is stored alone.
static eddy_status make_fixed_column(merger *state, size_t column) {
    eddy_file *file = state->file;
    size_t count = file->container_count;
    eddy_array **chunks =
        (eddy_array **)eddy_arena_zeroed(&state->arena, count, sizeof(eddy_array *));
    if (chunks == NULL)
        return eddy_fail_memory(state->err);
    for (size_t i = 0; i < count; i++) {
        EDDY_TRY(make_chunk(&chunks[i], state, i, column));
        EDDY_TRY(eddy_array_tie(&state->arena, chunks[i], state->err));
    }
    eddy_array *whole = NULL;
    if (count == 1)
        whole = eddy_array_retain(chunks[0]);
    else
        EDDY_TRY(eddy_chunked_new(&whole, file->context, file->dtype->fields[column].dtype, chunks,
                                  count, state->err));
    file->columns[column] = whole;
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
    for (size_t i = 0; i < file->container_count; i++) {
        for (size_t k = 0; k < file->fixed[i].count; k++)
            EDDY_TRY(merge_fixed(state, i, file->fixed[i].items[k].field));
    }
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
    EDDY_TRY(eddy_file_set_columns(file, fields, state->columns.count, state->err));
    for (size_t i = 0; i < state->columns.count; i++) {
        if (state->columns.items[i].is_fixed)
            EDDY_TRY(make_fixed_column(state, i));
    }
    return EDDY_OK;
}

// Gives the next container copies of these columns, in place of any that it has with their names.
static eddy_status add_fixed(eddy_file *file, const eddy_fixed_column *columns, size_t count,
                             eddy_error *err) {
    struct eddy_fixed_columns *fixed = &file->fixed[file->container_count];
    for (size_t i = 0; i < count; i++) {
        eddy_field field = columns[i].field;
        if (fixed_value(file, file->container_count, field.name) != NULL)
            continue;
        uint8_t *name = eddy_arena_allocate(&file->arena, field.name.size);
        if (name == NULL)
            return eddy_fail_memory(err);
        eddy_copy(name, field.name.data, field.name.size);
        field.name.data = name;
        EDDY_TRY(eddy_dtype_tie(&file->arena, eddy_dtype_retain(field.dtype), err));
        EDDY_TRY(eddy_scalar_tie(&file->arena, eddy_scalar_retain(columns[i].value), err));
        fixed->items[fixed->count++] = (eddy_fixed_column){field, columns[i].value};
    }
    return EDDY_OK;
}

static eddy_status add_containers(eddy_file *file, const eddy_file *from,
                                  const eddy_fixed_column *more, size_t more_count,
                                  eddy_error *err) {
    for (size_t i = 0; i < from->container_count; i++) {
        uint64_t stop = file->starts[file->container_count] + from->containers[i]->row_count;
        if (stop > EDDY_MAX_ROWS)
            return eddy_fail(err, EDDY_ELIMIT, "the files hold more than the limit of 2^62 rows");
        struct eddy_fixed_columns own = {0};
        if (from->fixed != NULL)
            own = from->fixed[i];
        eddy_fixed_column *room =
            eddy_arena_zeroed(&file->arena, more_count + own.count, sizeof *room);
        if (room == NULL)
            return eddy_fail_memory(err);
        file->fixed[file->container_count].items = room;
        EDDY_TRY(add_fixed(file, more, more_count, err));
        EDDY_TRY(add_fixed(file, own.items, own.count, err));
        file->containers[file->container_count++] = eddy_container_retain(from->containers[i]);
        file->starts[file->container_count] = stop;
    }
    return EDDY_OK;
}

static eddy_status merge_files(eddy_file **out, const eddy_file *const *files, size_t count,
                               const eddy_fixed_column *more, size_t more_count, eddy_error *err) {
    *out = NULL;
    if (count == 1 && more_count == 0) {
        *out = eddy_file_retain(files[0]);
        return EDDY_OK;
    }
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += files[i]->container_count;
    merger state = {.arena = {.context = files[0]->context}, .err = err};
    EDDY_TRY(eddy_file_new(&state.file, files[0]->context, total, err));
    state.file->fixed = eddy_arena_zeroed(&state.file->arena, total, sizeof *state.file->fixed);
    eddy_status status = state.file->fixed != NULL ? EDDY_OK : eddy_fail_memory(err);
    for (size_t i = 0; i < count && status == EDDY_OK; i++)
        status = add_containers(state.file, files[i], more, more_count, err);
    if (status == EDDY_OK)
        status = merge_columns(&state);
    if (status == EDDY_OK)
        *out = eddy_file_retain(state.file);
    eddy_arena_reset(&state.arena);
    eddy_file_release(state.file);
    return status;
}

eddy_status eddy_file_with_fixed_columns(eddy_file **out, const eddy_file *file,
                                         const eddy_fixed_column *columns, size_t count,
                                         eddy_error *err) {
    return merge_files(out, &file, 1, columns, count, err);
}

eddy_status eddy_file_concatenate(eddy_file **out, eddy_file *const *files, size_t count,
                                  eddy_error *err) {
    *out = NULL;
    if (count == 0)
        return eddy_fail(err, EDDY_EINVAL, "there are no files to read");
    return merge_files(out, (const eddy_file *const *)files, count, NULL, 0, err);
}
