// Putting layouts one after another.
#pragma once

#include "file/write/container_writer.h"
#include "file/write/settings.h"

// Where layouts go. Its arena holds the lists of their children.
typedef struct eddy_write_target {
    const eddy_write_settings *settings;
    eddy_container_writer *container;
    eddy_arena *arena;
} eddy_write_target;

// Consecutive row ranges of one dtype. Start it zeroed.
typedef struct eddy_layout_run {
    EDDY_LIST(eddy_layout_ref) parts;
    uint64_t row_count;
} eddy_layout_run;

eddy_status eddy_layout_run_add(eddy_layout_run *run, const eddy_write_target *target,
                                eddy_layout_ref part, uint64_t row_count, eddy_error *err);

// Appends `segment` to the file and to the run, and releases it.
eddy_status eddy_layout_run_append(eddy_layout_run *run, const eddy_write_target *target,
                                   eddy_segment *segment, eddy_error *err);

// Gives the one part, or else a chunked layout of them all, and empties the run.
eddy_status eddy_layout_run_close(eddy_layout_ref *out, eddy_layout_run *run,
                                  const eddy_write_target *target, eddy_error *err);
