// The inside of a scan.
#pragma once

#include "file/pipeline.h"

struct eddy_scan {
    eddy_query query;
    eddy_pipeline *pipeline; // From the first batch until the last.
    bool is_prepared;
    bool is_finished;
    uint64_t rows_left; // UINT64_MAX without a limit.
    eddy_counters counters;
    eddy_error error; // Its status is EDDY_OK until something fails.
};
