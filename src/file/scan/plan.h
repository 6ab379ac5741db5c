// Planning: which segments a program will need for some rows, and how much of each.
#pragma once

#include "eddy/scan.h"
#include "engine/selection.h"
#include "file/scan/fetch.h"

// The most rows of a file that a thread keeps segments for at one time.
enum {
    EDDY_MAX_SPLIT_ROWS = 128 << 10
};

// `stretch` is the run of rows around `selection` that the scan goes through, which tells whether
// the rest of a segment is going to be wanted too.
eddy_status eddy_plan_program(eddy_fetcher *fetcher, const eddy_program *program,
                              const eddy_selection *selection, eddy_row_range stretch,
                              eddy_error *err);
