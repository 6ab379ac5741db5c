// Gathering a column's zones as its chunks are written, and storing them.
#pragma once

#include "file/write/bounds.h"
#include "file/write/layout_run.h"

// Start one as `{.dtype}`, the column's.
typedef struct eddy_zone_map {
    const eddy_dtype *dtype;
    eddy_bounds open; // The zone that still lacks rows.
    eddy_bounds first;
    bool is_varied; // Some zone could be pruned where the first could not, or the reverse.
    // Zones that are not in the file yet, packed. They are written whenever they fill their share
    // of memory.
    eddy_buffer records;
    size_t records_size;
    size_t record_count;
    eddy_layout_run tables;
} eddy_zone_map;

void eddy_zone_map_release(eddy_zone_map *map);

// Adds the next rows, which lie within one zone.
eddy_status eddy_zone_map_add(eddy_zone_map *map, const eddy_write_target *target,
                              const eddy_bounds *rows, eddy_error *err);

// Puts the map over `*layout`, the column's data, unless its zones are all alike.
eddy_status eddy_zone_map_finish(eddy_layout_ref *layout, eddy_zone_map *map,
                                 const eddy_write_target *target, uint64_t row_count,
                                 eddy_error *err);
