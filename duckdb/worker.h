// One of DuckDB's threads, scanning the splits that it claims. These are its callbacks.
#pragma once

#include "api.h"

void worker_start(duckdb_v2_table_function_init_local_info_handle info,
                  duckdb_v2_context_handle context, error_slot *err);
void worker_fill_chunk(duckdb_v2_table_function_exec_info_handle info,
                       duckdb_v2_context_handle context, error_slot *err);
void worker_report_batch(duckdb_v2_table_function_partition_data_info_handle info,
                         duckdb_v2_context_handle context, error_slot *err);
