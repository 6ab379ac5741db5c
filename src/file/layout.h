// Layouts, as arrays whose leaves are segments that have not been read. The engine then needs no
// knowledge of files: chunked, struct, list and dictionary layouts are the arrays of those names.
//
// Such an array borrows its container, and can be opened only by a reader with a fetcher.
#pragma once

#include "encodings/chunked.h"
#include "file/container.h"

// The fields of a layout's table in the footer.
enum {
    EDDY_LAYOUT_ID_SLOT,
    EDDY_LAYOUT_ROW_COUNT_SLOT,
    EDDY_LAYOUT_METADATA_SLOT,
    EDDY_LAYOUT_CHILDREN_SLOT,
    EDDY_LAYOUT_SEGMENTS_SLOT
};

// A flat layout. State: eddy_segment_state.
extern const eddy_encoding eddy_encoding_segment;

typedef struct eddy_segment_state {
    eddy_container *container;
    uint32_t index;
    bool is_zone_table; // It is not data, and is not counted as such.
    bool is_cached;     // Many scans want it whole: zone tables and dictionaries.
} eddy_segment_state;

// A chunked layout of flat ones. It has no children, so that a point read of a long column makes
// only the nodes that it opens. State: an eddy_segment_state for each chunk, and then their starts.
extern const eddy_encoding eddy_encoding_segments;

static inline size_t eddy_segments_state_size(size_t count) {
    return count * sizeof(eddy_segment_state) + (count + 1) * sizeof(uint64_t);
}

// The chunks of that, or of a chunked array. Any other array has none.
eddy_chunks eddy_layout_chunks(const eddy_array *array);

// Child 0, with statistics about it that zones.h can read. State: eddy_zoned_state.
extern const eddy_encoding eddy_encoding_zoned;

typedef enum eddy_zone_source {
    EDDY_ZONES_LEGACY, // The vortex.stats layout.
    EDDY_ZONES_ZONED,  // The vortex.zoned layout.
    EDDY_ZONES_FILE,   // The file's statistics: one zone.
} eddy_zone_source;

typedef struct eddy_zoned_state {
    eddy_container *container;
    eddy_zone_source source;
    eddy_bytes metadata;
    size_t position; // Of the zone table's layout, or the column's index in the file's statistics.
} eddy_zoned_state;

// A top-level field of the file; or, where the root is not a struct, the root.
eddy_status eddy_layout_column(eddy_array **out, eddy_container *container, size_t index,
                               eddy_error *err);

// The same with the statistics of structs, which scans do not use.
eddy_status eddy_layout_column_to_verify(eddy_array **out, eddy_container *container, size_t index,
                                         eddy_error *err);

bool eddy_layout_is_known(eddy_bytes id);

// The zone table of a zoned layout. Its dtype is not stored, so the caller works it out.
eddy_status eddy_layout_zone_table(eddy_array **out, const eddy_zoned_state *zoned,
                                   const eddy_dtype *dtype, eddy_error *err);
