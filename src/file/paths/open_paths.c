// Opening the files that globs and folders name as one table.
#include <errno.h>

#include "base/options.h"
#include "eddy/statistics.h"
#include "expr/node.h"
#include "file/concatenate.h"
#include "file/paths/open_urls.h"
#include "file/paths/partitions.h"
#include "file/summary.h"
#include "io/remote/texts.h"
#include "types/scalar.h"

typedef struct opener {
    eddy_arena arena;
    eddy_paths_options options;
    eddy_path_list paths;
    eddy_partitions partitions; // Its paths are those for messages, without credentials.
    eddy_url_opener urls;
    bool may_guess; // That an S3 path is a file, by its name. It saves a listing.
    bool has_guessed;
    const eddy_expr *filter; // NULL if it cannot rule out a file.
    eddy_file **files;       // By path; NULL until it is opened.
    bool *is_kept;
    eddy_error *err;
} opener;

static void release_file(void *file) {
    eddy_file_release(file);
}

static eddy_status open_file(opener *state, size_t index) {
    eddy_file **file = &state->files[index];
    if (*file != NULL)
        return EDDY_OK;
    const eddy_paths_options *options = &state->options;
    const char *path = state->paths.items[index];
    const char *name = state->partitions.paths.items[index];
    eddy_status status;
    if (options->open != NULL)
        status = options->open(file, options->user, path, state->err);
    else if (eddy_path_is_url(path))
        status = eddy_url_opener_open(file, &state->urls, index, state->err);
    else
        status =
            eddy_file_open(file, state->arena.context, path, options->file_options, state->err);
    if (status == EDDY_OK)
        return eddy_arena_defer(&state->arena, release_file, *file, state->err);
    if (strstr(state->err->message, name) == NULL)
        eddy_error_context(state->err, "%s", name);
    return status;
}

static eddy_status combine_filters(opener *state) {
    state->filter = state->options.filter;
    if (state->options.where == NULL)
        return EDDY_OK;
    eddy_expr *both[] = {NULL, (eddy_expr *)state->options.filter};
    EDDY_TRY(eddy_expr_parse(&both[0], state->arena.context, state->options.where, state->err));
    EDDY_TRY(eddy_expr_tie(&state->arena, both[0], state->err));
    state->filter = both[0];
    if (both[1] == NULL)
        return EDDY_OK;
    eddy_expr *call = NULL;
    EDDY_TRY(eddy_expr_call(&call, "and", both, 2, state->err));
    state->filter = call;
    return eddy_expr_tie(&state->arena, call, state->err);
}

// Gives the first file that is kept. If none would be, `fallback` is, to give the columns.
static eddy_status choose_files(size_t *first, opener *state, size_t fallback) {
    size_t count = state->partitions.paths.count;
    memset(state->is_kept, true, count);
    if (state->filter != NULL)
        EDDY_TRY(
            eddy_partitions_prune(state->is_kept, &state->partitions, state->filter, state->err));
    const bool *kept = memchr(state->is_kept, true, count);
    *first = kept != NULL ? (size_t)(kept - state->is_kept) : fallback;
    state->is_kept[*first] = true;
    return EDDY_OK;
}

// The stored column that has the name of a key, or SIZE_MAX.
static eddy_status find_stored(size_t *out, const opener *state, size_t index,
                               const eddy_partition_key *key) {
    const eddy_dtype *stored = state->files[index]->dtype;
    *out = SIZE_MAX;
    for (size_t i = 0; i < stored->field_count; i++) {
        if (!eddy_partition_names_match(stored->fields[i].name, key->field.name))
            continue;
        if (*out != SIZE_MAX)
            return eddy_fail(
                state->err, EDDY_ETYPE, "%s: two columns have the name of the partition \"%.*s\"",
                state->partitions.paths.items[index], EDDY_BYTES_ARGS(key->field.name));
        *out = i;
    }
    return EDDY_OK;
}

// Gives the keys that a file stores, unless `is_adopted` already, their stored names and types.
static eddy_status adopt_types(bool *has_changed, bool *is_adopted, opener *state, size_t index) {
    for (size_t k = 0; k < state->partitions.keys.count; k++) {
        eddy_partition_key *key = &state->partitions.keys.items[k];
        size_t column = SIZE_MAX;
        EDDY_TRY(find_stored(&column, state, index, key));
        if (column == SIZE_MAX || is_adopted[k])
            continue;
        eddy_field field = state->files[index]->dtype->fields[column];
        if (field.dtype->kind == EDDY_KIND_NULL)
            continue;
        is_adopted[k] = *has_changed = true;
        EDDY_TRY(eddy_partitions_convert(&state->partitions, key, field, state->err));
    }
    return EDDY_OK;
}

// A stored type changes what the filter means, so the files are then chosen anew.
static eddy_status open_chosen(opener *state) {
    bool *is_adopted = eddy_arena_zeroed(&state->arena, state->partitions.keys.count, sizeof(bool));
    if (is_adopted == NULL)
        return eddy_fail_memory(state->err);
    size_t first = 0;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        EDDY_TRY(choose_files(&first, state, first));
        for (size_t i = first; i < state->partitions.paths.count && !has_changed; i++) {
            if (!state->is_kept[i])
                continue;
            EDDY_TRY(open_file(state, i));
            EDDY_TRY(adopt_types(&has_changed, is_adopted, state, i));
        }
    }
    return EDDY_OK;
}

static bool contradicts(const eddy_statistics *stored, uint64_t row_count,
                        const eddy_scalar *value) {
    if (stored->has_null_count && stored->null_count != (value->is_null ? row_count : 0))
        return true;
    const eddy_scalar *min = stored->min;
    const eddy_scalar *max = stored->max;
    if (value->is_null || value->dtype->lane == EDDY_LANE_SPAN || min == NULL || min->is_null ||
        max == NULL || max->is_null)
        return false;
    return eddy_bound_is_less(value, min) || eddy_bound_is_less(max, value) ||
           (stored->is_min_exact && eddy_bound_is_less(min, value)) ||
           (stored->is_max_exact && eddy_bound_is_less(value, max));
}

static eddy_status check_stored(const opener *state, size_t index, const eddy_partition_key *key) {
    const eddy_file *file = state->files[index];
    size_t column = SIZE_MAX;
    EDDY_TRY(find_stored(&column, state, index, key));
    if (column == SIZE_MAX || file->dtype->fields[column].dtype->kind == EDDY_KIND_NULL)
        return EDDY_OK;
    eddy_field field = file->dtype->fields[column];
    bool differs = !eddy_bytes_equal(field.name, key->field.name) ||
                   !eddy_dtype_same_type(field.dtype, key->field.dtype);
    const char *how = differs ? "another spelling or type than in other files"
                              : "other values than its partition folder gives";
    if (!differs) {
        eddy_statistics stored;
        EDDY_TRY(eddy_file_statistics(&stored, file, &column, 1, state->err));
        differs = contradicts(&stored, eddy_file_row_count(file), key->values[index]);
        eddy_statistics_release(&stored);
    }
    if (differs)
        return eddy_fail(state->err, EDDY_ETYPE, "%s: the stored column \"%.*s\" has %s",
                         state->partitions.paths.items[index], EDDY_BYTES_ARGS(field.name), how);
    return EDDY_OK;
}

static eddy_status add_partition_columns(eddy_file **out, opener *state, size_t index) {
    size_t count = state->partitions.keys.count;
    eddy_fixed_column *columns = eddy_arena_zeroed(&state->arena, count, sizeof *columns);
    if (columns == NULL)
        return eddy_fail_memory(state->err);
    for (size_t k = 0; k < count; k++) {
        const eddy_partition_key *key = &state->partitions.keys.items[k];
        EDDY_TRY(check_stored(state, index, key));
        columns[k] = (eddy_fixed_column){key->field, key->values[index]};
    }
    EDDY_TRY(eddy_file_with_fixed_columns(out, state->files[index], columns, count, state->err));
    return eddy_arena_defer(&state->arena, release_file, *out, state->err);
}

static eddy_status expand(opener *state, const char *path) {
    if (!state->may_guess || !eddy_path_seems_s3_file(path))
        return eddy_path_expand(&state->paths, &state->arena, path, &state->options, state->err);
    state->has_guessed = true;
    return eddy_list_push(&state->arena, &state->paths, state->err, path);
}

static eddy_status name_paths(opener *state) {
    for (size_t i = 0; i < state->paths.count; i++) {
        const char *name = state->paths.items[i];
        if (eddy_path_is_url(name))
            name = eddy_text_redact(&state->arena, name);
        if (name == NULL)
            return eddy_fail_memory(state->err);
        EDDY_TRY(eddy_list_push(&state->arena, &state->partitions.paths, state->err, name));
    }
    return EDDY_OK;
}

static eddy_status open_paths(eddy_file **out, opener *state, const char *const *paths,
                              size_t path_count) {
    eddy_partitions *partitions = &state->partitions;
    if (path_count == 0)
        return eddy_fail(state->err, EDDY_EINVAL, "there are no files to read");
    for (size_t i = 0; i < path_count; i++)
        EDDY_TRY(expand(state, paths[i]));
    EDDY_TRY(name_paths(state));
    if (!state->options.no_partitions)
        EDDY_TRY(eddy_partitions_read(partitions, state->err));
    if (partitions->keys.count > 0)
        EDDY_TRY(combine_filters(state));

    size_t count = partitions->paths.count;
    state->files = (eddy_file **)eddy_arena_zeroed(&state->arena, 2 * count, sizeof(eddy_file *));
    state->is_kept = eddy_arena_allocate(&state->arena, count);
    if (state->files == NULL || state->is_kept == NULL)
        return eddy_fail_memory(state->err);
    state->urls = (eddy_url_opener){.arena = &state->arena,
                                    .options = state->options.file_options,
                                    .paths = state->paths,
                                    .is_wanted = state->is_kept};
    EDDY_TRY(open_chosen(state));

    eddy_file **parts = state->files + count;
    size_t part_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (state->is_kept[i])
            EDDY_TRY(add_partition_columns(&parts[part_count++], state, i));
    }
    if (state->options.skipped_count != NULL)
        *state->options.skipped_count = count - part_count;
    return eddy_file_concatenate(out, parts, part_count, state->err);
}

eddy_status eddy_file_open_paths(eddy_file **out, eddy_context *context, const char *const *paths,
                                 size_t count, const eddy_paths_options *options, eddy_error *err) {
    *out = NULL;
    eddy_error error = {0}; // Pruning writes to it even on success.
    eddy_status status = EDDY_OK;
    for (bool may_guess = true;; may_guess = false) {
        opener state = {
            .arena = {.context = context}, .partitions.arena = &state.arena, .err = &error};
        EDDY_TRY(eddy_options_copy(&state.options, sizeof state.options, options, err));
        state.may_guess = may_guess && state.options.list == NULL && state.options.open == NULL;
        status = open_paths(out, &state, paths, count);
        eddy_url_opener_release(&state.urls);
        eddy_arena_reset(&state.arena);
        if (!state.has_guessed || status != EDDY_EIO || error.os_error != ENOENT)
            break;
    }
    error.status = status;
    if (status != EDDY_OK && err != NULL)
        *err = error;
    return status;
}
