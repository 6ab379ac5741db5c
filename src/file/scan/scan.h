// The inside of a scan.
#pragma once

#include "file/scan/pipeline.h"

struct eddy_scan {
    eddy_query query;
    eddy_pipeline *pipeline; // From the first batch until the last.
    eddy_watch watch;        // For the pipeline's work, so it is stopped when that ends.
    eddy_reporter reporter;
    uint64_t rows_asked;
    bool is_prepared;
    bool is_finished;
    uint64_t rows_left;  // UINT64_MAX without a limit.
    bool is_restored;    // The latest batch is laid out as the query's Arrow fields.
    eddy_array *held;    // A batch that goes to Arrow in parts,
    uint64_t held_start; // its first row that has not gone,
    uint64_t part_rows;  // and the most rows that a part is tried with.
    eddy_counters counters;
    eddy_error error; // Its status is EDDY_OK until something fails.
};
