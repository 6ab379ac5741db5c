#include "plan.h"

#include <stdlib.h>

enum {
    // Enough splits for the threads to finish together, but not so small that they share segments.
    SPLITS_PER_THREAD = 12,
    MIN_SPLIT_ROWS = 1 << 16,
    MAX_SPLIT_ROWS = 1 << 20,

    // Every split reads all of a table's dictionaries, and DuckDB converts them for every chunk.
    MAX_STORED_DICTIONARY_VALUES = 1 << 14,
    MAX_DICTIONARY_LENGTH = 256,
    MIN_ROWS_FOR_DICTIONARIES = 1 << 16,

    // A filter that keeps more than this share only adds to DuckDB's work. It is still tried on
    // some splits, since the rows may change.
    WEAK_FILTER_PERCENT = 75,
    SPLITS_PER_TRIAL = 16,
};

static void plan_release(void *released) {
    plan *self = released;
    free(self->splits);
    projection_release(&self->columns);
    eddy_expr_release(self->filter);
    eddy_file_release(self->file);
    free(self);
}

static bool choose_columns(plan *self, const table *source,
                           duckdb_v2_table_function_init_global_info_handle info, error_slot *err) {
    idx_t count = 0;
    DUCK_TRY(duckdb_v2_table_function_init_global_get_column_count(info, &count, err));
    if (!projection_init(&self->columns, count, err))
        return false;
    for (idx_t i = 0; i < count; i++) {
        idx_t index = 0;
        DUCK_TRY(duckdb_v2_table_function_init_global_get_column_index(info, i, &index, err));
        // An index past the columns asks for rows alone.
        projection_add(&self->columns, &source->columns[index < source->column_count ? index : 0]);
    }
    return true;
}

static bool add_split(void *user, eddy_row_range rows) {
    plan *self = user;
    self->row_count += rows.stop - rows.start;
    // Starting a scan takes a look at every file, so small files share one.
    if (self->split_count > 0) {
        eddy_row_range *last = &self->splits[self->split_count - 1];
        if (last->stop == rows.start && rows.stop - last->start <= self->split_rows) {
            last->stop = rows.stop;
            return true;
        }
    }
    if (self->split_count == self->split_capacity) {
        size_t capacity = 2 * self->split_capacity + 16;
        eddy_row_range *grown = realloc(self->splits, capacity * sizeof *grown);
        if (grown == NULL)
            return false;
        self->splits = grown;
        self->split_capacity = capacity;
    }
    self->splits[self->split_count++] = rows;
    return true;
}

static bool find_splits(plan *self, duckdb_v2_context_handle context, error_slot *err) {
    int64_t threads = get_number_setting(context, "threads");
    uint64_t rows =
        eddy_file_row_count(self->file) / SPLITS_PER_THREAD / (threads > 1 ? (uint64_t)threads : 1);
    rows = rows < MIN_SPLIT_ROWS ? MIN_SPLIT_ROWS : rows;
    self->split_rows = rows > MAX_SPLIT_ROWS ? MAX_SPLIT_ROWS : rows;
    eddy_split_options options = {
        .struct_size = sizeof options, .rows = self->split_rows, .filter = self->filter};
    eddy_error failure;
    eddy_status status = eddy_file_splits(self->file, &options, add_split, self, &failure);
    if (status == EDDY_ECANCELED)
        return fail_memory(err);
    return status == EDDY_OK || fail_from_eddy(err, &failure);
}

static bool has_text_dictionary(const eddy_scan *scan) {
    struct ArrowSchema schema;
    if (eddy_scan_schema(&schema, scan, NULL) != EDDY_OK)
        return false;
    bool has_one = false;
    for (int64_t i = 0; i < schema.n_children; i++) {
        const struct ArrowSchema *values = schema.children[i]->dictionary;
        has_one |= values != NULL && values->format[0] == 'v';
    }
    schema.release(&schema);
    return has_one;
}

static bool has_only_small_dictionaries(eddy_scan *scan) {
    struct ArrowArray batch;
    if (eddy_scan_next_arrow(&batch, scan, NULL) != EDDY_OK || batch.release == NULL)
        return false;
    bool are_small =
        eddy_scan_counter(scan, EDDY_COUNTER_VALUES_DECODED) <= MAX_STORED_DICTIONARY_VALUES;
    for (int64_t i = 0; i < batch.n_children; i++) {
        const struct ArrowArray *values = batch.children[i]->dictionary;
        are_small &= values == NULL || values->length <= MAX_DICTIONARY_LENGTH;
    }
    batch.release(&batch);
    return are_small;
}

// Reads one row, to see what the dictionaries are like.
static bool decide_on_dictionaries(plan *self, error_slot *err) {
    if (self->row_count < MIN_ROWS_FOR_DICTIONARIES)
        return true;
    self->keeps_dictionaries = true;
    eddy_scan *scan = NULL;
    uint64_t first = self->splits[0].start;
    if (!plan_open_scan(&scan, self, (eddy_row_range){first, first + 1}, false, err))
        return false;
    self->keeps_dictionaries = has_text_dictionary(scan) && has_only_small_dictionaries(scan);
    eddy_scan_release(scan);
    return true;
}

void plan_start(duckdb_v2_table_function_init_global_info_handle info,
                duckdb_v2_context_handle context, error_slot *err) {
    table *source = NULL;
    duckdb_v2_table_function_init_global_get_bind_data(info, (void **)&source, NULL);
    plan *self = allocate(1, sizeof *self, err);
    if (self == NULL)
        return;
    duckdb_v2_opaque state = {.ptr = self, .destroy = plan_release};
    duckdb_v2_table_function_init_global_set_global_state(info, &state, NULL);
    if (table_start_run(&self->file, &self->filter, source, context, err) &&
        choose_columns(self, source, info, err) && find_splits(self, context, err) &&
        decide_on_dictionaries(self, err) && self->split_count > 1)
        duckdb_v2_table_function_init_global_set_max_threads(info, self->split_count, NULL);
    tidy_error(err);
}

void plan_report_progress(duckdb_v2_table_function_progress_info_handle info,
                          duckdb_v2_context_handle context, error_slot *err) {
    (void)context;
    plan *self = NULL;
    duckdb_v2_table_function_progress_get_global_state(info, (void **)&self, NULL);
    if (self == NULL)
        return;
    double share =
        self->row_count > 0 ? (double)atomic_load(&self->rows_done) / (double)self->row_count : 1;
    duckdb_v2_table_function_progress_set_progress(info, share, err);
}

size_t plan_claim_split(plan *self) {
    size_t split = atomic_fetch_add(&self->next_split, 1);
    return split < self->split_count ? split : self->split_count;
}

bool plan_wants_filter(plan *self, size_t split) {
    return self->filter != NULL &&
           (split % SPLITS_PER_TRIAL == 0 || !atomic_load(&self->is_filter_weak));
}

void plan_finish_split(plan *self, size_t split, bool was_filtered, uint64_t rows_kept) {
    uint64_t rows = self->splits[split].stop - self->splits[split].start;
    atomic_fetch_add(&self->rows_done, rows);
    // A short split may be all that pruning has left of a file.
    if (was_filtered && rows >= MIN_SPLIT_ROWS / 2)
        atomic_store(&self->is_filter_weak, 100 * rows_kept > WEAK_FILTER_PERCENT * rows);
}

bool plan_open_scan(eddy_scan **out, const plan *self, eddy_row_range rows, bool is_filtered,
                    error_slot *err) {
    eddy_scan_options options = projection_scan_options(&self->columns);
    options.has_rows = true;
    options.rows = &rows;
    options.row_range_count = 1;
    options.filter = is_filtered ? self->filter : NULL;
    options.keep_dictionaries = self->keeps_dictionaries;
    eddy_error failure;
    return eddy_scan_new(out, self->file, &options, &failure) == EDDY_OK ||
           fail_from_eddy(err, &failure);
}
