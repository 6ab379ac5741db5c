// Finding rows among the ends of a run-end array.
//
// The ends are read a page at a time, when a search first lands there, and are then checked and
// kept. So a scan reads each once, and a few rows read only a few pages.
#pragma once

#include "array/cursor.h"
#include "kernels/runs.h"

typedef struct eddy_run_ends {
    eddy_cursor *cursor;
    eddy_lane lane; // EDDY_LANE_U32, or EDDY_LANE_U64 if the ends are stored so.
    uint64_t count;
    uint64_t row_limit; // No row at or past it is looked for.
    void *ends;
    uint64_t *is_read;    // A bit for each page.
    uint32_t *low_halves; // Of one block's ends, with EDDY_LANE_U64.
    uint64_t run;         // The last one found,
    uint64_t run_start;   // and rows that are known to be in it.
    uint64_t run_stop;
} eddy_run_ends;

// `array` holds unsigned integers without nulls. Reads nothing yet.
eddy_status eddy_run_ends_open(eddy_run_ends *out, const eddy_array *array, uint64_t row_limit,
                               eddy_binding *binding, eddy_error *err);

// The first run whose end is above `row`.
eddy_status eddy_run_ends_find(uint64_t *out, eddy_run_ends *ends, uint64_t row, eddy_error *err);

// For up to a block of the runs that cover the rows from `start` up to `stop`: how many of those
// rows each has. It gives their `*count`, and the index of the first.
eddy_status eddy_run_ends_lengths(uint64_t *lengths, size_t *count, uint64_t *first,
                                  eddy_run_ends *ends, uint64_t start, uint64_t stop,
                                  eddy_error *err);

// How far from `row` on the runs are known without reading more: the end of the last such run.
eddy_status eddy_run_ends_reach(uint64_t *out, eddy_run_ends *ends, uint64_t row, eddy_error *err);

// The runs that cover a block of rows, or any number within reach, and the index of the first. They
// are at most a block of runs, and last until the next call.
eddy_status eddy_run_ends_cover(eddy_runs *out, uint64_t *first, eddy_run_ends *ends,
                                uint64_t start, size_t count, eddy_error *err);
