// The stored form of zones: the table, and the layout whose metadata names its columns.
#pragma once

#include "file/write/bounds.h"
#include "file/write/layout_run.h"

enum {
    EDDY_LARGEST_ZONE_RECORD = 1 + 2 * sizeof(uint32_t) + 2 * (1 + EDDY_BOUND_BYTES)
};

// Writes what a table needs of a zone, in few bytes, and returns how many.
size_t eddy_zone_record_pack(uint8_t *out, const eddy_bounds *zone, const eddy_dtype *dtype);

// Makes the table of `count` records, for a column of `dtype`.
eddy_status eddy_zone_table_make(eddy_segment *out, const eddy_write_settings *settings,
                                 const eddy_dtype *dtype, const uint8_t *records, size_t count,
                                 eddy_error *err);

// Replaces `*layout` with a zone map over it.
eddy_status eddy_zone_table_attach(eddy_layout_ref *layout, const eddy_write_target *target,
                                   const eddy_dtype *dtype, uint64_t row_count,
                                   eddy_layout_ref table, eddy_error *err);
