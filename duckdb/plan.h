// One run of a table: what its threads scan, and how they share the work.
#pragma once

#include <stdatomic.h>

#include "table.h"

typedef struct plan {
    eddy_file *file;
    eddy_expr *filter;
    projection columns;
    bool keeps_dictionaries;
    eddy_row_range *splits; // In file order. A split's index is its batch index.
    size_t split_count;
    size_t split_capacity;
    uint64_t split_rows; // What a split should have.
    uint64_t row_count;  // Of all splits.

    atomic_size_t next_split;
    atomic_uint_fast64_t rows_done;
    atomic_bool is_filter_weak;
} plan;

// The callbacks that make a plan DuckDB's global state, and report how far it has come.
void plan_start(duckdb_v2_table_function_init_global_info_handle info,
                duckdb_v2_context_handle context, error_slot *err);
void plan_report_progress(duckdb_v2_table_function_progress_info_handle info,
                          duckdb_v2_context_handle context, error_slot *err);

// The index of a split that no thread has yet, or else one past the last.
size_t plan_claim_split(plan *self);

// Whether it is worth applying the filter to a split.
bool plan_wants_filter(plan *self, size_t split);

// Notes that a split is done, and how many of its rows came out.
void plan_finish_split(plan *self, size_t split, bool was_filtered, uint64_t rows_kept);

bool plan_open_scan(eddy_scan **out, const plan *self, eddy_row_range rows, bool is_filtered,
                    error_slot *err);
