#include "worker.h"

#include <stdlib.h>

#include "handover.h"
#include "plan.h"

// DuckDB notices an interrupt only between chunks, and an empty chunk would end the scan. So after
// this many rows without a match a worker hands over one that failed, which DuckDB's filter drops.
enum {
    MAX_SILENT_ROWS = 1 << 22
};

typedef struct worker {
    plan *shared;
    duckdb_v2_arrow_importer_handle importer; // Holds the batch that is being handed over.
    eddy_scan *scan;                          // NULL between splits.
    size_t split;
    bool is_filtered;
    bool is_sign_of_life; // The scan is of one row that failed the filter.
    uint64_t rows_kept;
    uint64_t silent_rows;
} worker;

static void worker_release(void *released) {
    worker *self = released;
    duckdb_v2_arrow_importer_destroy(&self->importer);
    eddy_scan_release(self->scan);
    free(self);
}

void worker_start(duckdb_v2_table_function_init_local_info_handle info,
                  duckdb_v2_context_handle context, error_slot *err) {
    (void)context;
    worker *self = allocate(1, sizeof *self, err);
    if (self == NULL)
        return;
    duckdb_v2_table_function_init_local_get_global_state(info, (void **)&self->shared, NULL);
    duckdb_v2_opaque state = {.ptr = self, .destroy = worker_release};
    duckdb_v2_table_function_init_local_set_local_state(info, &state, NULL);
}

// Leaves `scan` NULL if no split is left.
static bool start_split(worker *self, error_slot *err) {
    size_t split = plan_claim_split(self->shared);
    if (split == self->shared->split_count)
        return true;
    self->split = split;
    self->is_filtered = plan_wants_filter(self->shared, split);
    self->is_sign_of_life = false;
    self->rows_kept = 0;
    return plan_open_scan(&self->scan, self->shared, self->shared->splits[split], self->is_filtered,
                          err);
}

static bool end_scan(worker *self, error_slot *err) {
    eddy_scan_release(self->scan);
    self->scan = NULL;
    if (self->is_sign_of_life)
        return true;
    plan_finish_split(self->shared, self->split, self->is_filtered, self->rows_kept);
    eddy_row_range rows = self->shared->splits[self->split];
    self->silent_rows = self->rows_kept > 0 ? 0 : self->silent_rows + (rows.stop - rows.start);
    if (self->silent_rows < MAX_SILENT_ROWS)
        return true;
    self->silent_rows = 0;
    self->is_sign_of_life = true;
    return plan_open_scan(&self->scan, self->shared, (eddy_row_range){rows.start, rows.start + 1},
                          false, err);
}

// At the end, `out->release` is NULL.
static bool next_batch(struct ArrowArray *out, worker *self, error_slot *err) {
    *out = (struct ArrowArray){0};
    while (out->release == NULL) {
        if (self->scan == NULL && !start_split(self, err))
            return false;
        if (self->scan == NULL)
            return true;
        eddy_error failure;
        if (eddy_scan_next_arrow(out, self->scan, &failure) != EDDY_OK)
            return fail_from_eddy(err, &failure);
        if (out->release == NULL && !end_scan(self, err))
            return false;
    }
    self->rows_kept += (uint64_t)out->length;
    return true;
}

// At the end, `*out` is NULL.
static bool next_chunk(duckdb_v2_data_chunk_handle *out, worker *self, idx_t capacity,
                       duckdb_v2_context_handle context, error_slot *err) {
    if (self->importer != NULL)
        DUCK_TRY(duckdb_v2_arrow_importer_next_chunk(self->importer, out, err));
    if (*out != NULL)
        return true;
    struct ArrowArray batch;
    if (!next_batch(&batch, self, err))
        return false;
    if (batch.release == NULL)
        return true;
    bool ok = self->importer != NULL || projection_importer(&self->importer, &self->shared->columns,
                                                            self->scan, capacity, context, err);
    ok = ok && duckdb_v2_arrow_importer_append(self->importer, &batch, true, true, err) ==
                   DUCKDB_V2_ERROR_NONE;
    if (batch.release != NULL)
        batch.release(&batch);
    return ok &&
           duckdb_v2_arrow_importer_next_chunk(self->importer, out, err) == DUCKDB_V2_ERROR_NONE;
}

void worker_fill_chunk(duckdb_v2_table_function_exec_info_handle info,
                       duckdb_v2_context_handle context, error_slot *err) {
    worker *self = NULL;
    duckdb_v2_data_chunk_handle output = NULL;
    idx_t capacity = 0;
    duckdb_v2_table_function_exec_get_local_state(info, (void **)&self, NULL);
    duckdb_v2_table_function_exec_get_output_chunk(info, &output, NULL);
    duckdb_v2_data_chunk_get_capacity(output, &capacity, NULL);
    duckdb_v2_data_chunk_handle chunk = NULL;
    if (next_chunk(&chunk, self, capacity, context, err) && chunk != NULL)
        hand_over(output, chunk, err);
    duckdb_v2_data_chunk_destroy(&chunk);
    tidy_error(err);
}

void worker_report_batch(duckdb_v2_table_function_partition_data_info_handle info,
                         duckdb_v2_context_handle context, error_slot *err) {
    (void)context;
    worker *self = NULL;
    duckdb_v2_table_function_partition_data_get_local_state(info, (void **)&self, NULL);
    duckdb_v2_table_function_partition_data_set_batch_index(info, self->split, err);
}
