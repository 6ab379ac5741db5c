#include "table.h"

#include <stdlib.h>

table_registry *table_registry_new(eddy_context *library) {
    table_registry *registry = calloc(1, sizeof *registry);
    if (registry == NULL)
        return NULL;
    registry->library = eddy_context_retain(library);
    registry->users = 1;
    pthread_mutex_init(&registry->lock, NULL);
    return registry;
}

void table_registry_release(void *registry) {
    table_registry *self = registry;
    pthread_mutex_lock(&self->lock);
    bool is_last = --self->users == 0;
    pthread_mutex_unlock(&self->lock);
    if (!is_last)
        return;
    pthread_mutex_destroy(&self->lock);
    eddy_context_release(self->library);
    free(self);
}

static bool open_files(eddy_file **out, const table *self, error_slot *err) {
    eddy_paths_options options = {.struct_size = sizeof options,
                                  .no_partitions = self->no_partitions};
    eddy_error failure;
    eddy_status status =
        eddy_file_open_paths(out, self->registry->library, (const char *const *)self->paths.items,
                             self->paths.count, &options, &failure);
    return status == EDDY_OK || fail_from_eddy(err, &failure);
}

static bool find_columns(table *self, error_slot *err) {
    const eddy_dtype *dtype = eddy_file_dtype(self->file);
    size_t count = eddy_dtype_field_count(dtype);
    if (count == 0)
        return fail(err, DUCKDB_V2_ERROR_INPUT_INVALID, "the file has no columns");
    self->columns = allocate(count, sizeof *self->columns, err);
    bool ok = self->columns != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        ok = column_init(&self->columns[i], self->registry->library, self->file, i, err);
        self->column_count++;
    }
    return ok;
}

table *table_new(table_registry *registry, path_list paths, bool no_partitions, error_slot *err) {
    table *self = allocate(1, sizeof *self, err);
    if (self == NULL) {
        path_list_release(&paths);
        return NULL;
    }
    *self = (table){.registry = registry,
                    .paths = paths,
                    .no_partitions = no_partitions,
                    .planner = pthread_self()};
    bool ok = open_files(&self->file, self, err) && find_columns(self, err);
    pthread_mutex_lock(&registry->lock);
    registry->users++;
    if (ok) {
        self->is_waiting = true;
        self->next = registry->waiting;
        registry->waiting = self;
    }
    pthread_mutex_unlock(&registry->lock);
    if (ok)
        return self;
    table_release(self);
    return NULL;
}

static bool have_same_arguments(const table *left, const table *right) {
    return left->no_partitions == right->no_partitions &&
           path_lists_are_equal(&left->paths, &right->paths);
}

// Needs the lock. Returns whether the table was waiting.
static bool stop_waiting(table *self) {
    if (!self->is_waiting)
        return false;
    table **link = &self->registry->waiting;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    self->is_waiting = false;
    return true;
}

// DuckDB runs equal parts of a plan once, and compares scans by their arguments alone. So a table
// that is dropped before it runs may have left its work to a twin, which must then give the rows
// of both. Needs the lock.
static void leave_rows_to_twins(const table *dropped) {
    for (table *twin = dropped->registry->waiting; twin != NULL; twin = twin->next) {
        if (twin->filter == NULL || !pthread_equal(twin->planner, dropped->planner) ||
            !have_same_arguments(twin, dropped))
            continue;
        eddy_expr *both[] = {twin->filter, dropped->filter};
        if (both[1] == NULL || eddy_expr_call(&twin->filter, "or", both, 2, NULL) != EDDY_OK)
            twin->filter = NULL;
        eddy_expr_release(both[0]);
    }
}

void table_release(void *self) {
    table *released = self;
    pthread_mutex_lock(&released->registry->lock);
    if (stop_waiting(released))
        leave_rows_to_twins(released);
    pthread_mutex_unlock(&released->registry->lock);

    for (size_t i = 0; i < released->column_count; i++)
        column_release(&released->columns[i]);
    free(released->columns);
    eddy_expr_release(released->filter);
    eddy_file_release(released->file);
    path_list_release(&released->paths);
    table_registry_release(released->registry);
    free(released);
}

bool tables_are_equal(void *left, void *right) {
    const table *first = left;
    const table *second = right;
    pthread_mutex_lock(&first->registry->lock);
    bool have_same_filter = first->filter == second->filter;
    pthread_mutex_unlock(&first->registry->lock);
    return have_same_filter && have_same_arguments(first, second);
}

void table_set_filter(table *self, eddy_expr *filter) {
    pthread_mutex_lock(&self->registry->lock);
    eddy_expr *earlier = self->filter;
    self->filter = filter;
    pthread_mutex_unlock(&self->registry->lock);
    eddy_expr_release(earlier);
}

static bool lacks_nulls(const eddy_file *file, size_t index) {
    const eddy_dtype *dtype = eddy_dtype_field(eddy_file_dtype(file), index).dtype;
    // DuckDB takes a null inside one of these for a null row.
    eddy_kind kind = eddy_dtype_kind(eddy_dtype_storage(dtype));
    if (kind == EDDY_KIND_VARIANT || kind == EDDY_KIND_UNION)
        return false;
    if (!eddy_dtype_is_nullable(dtype))
        return true;
    eddy_statistics statistics;
    if (eddy_file_statistics(&statistics, file, &index, 1, NULL) != EDDY_OK)
        return false;
    bool has_none = statistics.has_null_count && statistics.null_count == 0;
    eddy_statistics_release(&statistics);
    return has_none;
}

bool table_promise_no_nulls(table *self, size_t index) {
    column *asked = &self->columns[index];
    if (!asked->is_said_to_lack_nulls)
        asked->is_said_to_lack_nulls = lacks_nulls(self->file, index);
    return asked->is_said_to_lack_nulls;
}

static bool fits_plan(const table *self, const eddy_file *file) {
    if (!eddy_dtype_equal(eddy_file_dtype(file), eddy_file_dtype(self->file)))
        return false;
    for (size_t i = 0; i < self->column_count; i++) {
        if (self->columns[i].is_said_to_lack_nulls && !lacks_nulls(file, i))
            return false;
    }
    return true;
}

bool table_start_run(eddy_file **out_file, eddy_expr **out_filter, table *self,
                     duckdb_v2_context_handle context, error_slot *err) {
    pthread_mutex_lock(&self->registry->lock);
    bool is_first_run = stop_waiting(self);
    *out_filter = self->filter != NULL ? eddy_expr_retain(self->filter) : NULL;
    pthread_mutex_unlock(&self->registry->lock);

    // A prepared statement keeps its plan while files come and go, and nothing tells it from a
    // plain query. Opening a local file again costs little, but a URL would cost a request.
    if (is_first_run && path_list_has_url(&self->paths)) {
        *out_file = eddy_file_retain(self->file);
        return true;
    }
    for (size_t i = 0; i < self->paths.count; i++) {
        if (!check_access(self->paths.items[i], context, err))
            return false;
    }
    if (!open_files(out_file, self, err))
        return false;
    return fits_plan(self, *out_file) ||
           fail(err, DUCKDB_V2_ERROR_INPUT_INVALID,
                "read_vortex finds other columns than when the statement was prepared; "
                "prepare it again");
}
