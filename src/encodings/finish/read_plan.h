// The reads that fetch the rows that spans point at. They are planned once, and serve every child.
#pragma once

#include "array/builder.h"

// The source of rows that are not read, and come out as zeros.
#define EDDY_BLANK_SOURCE SIZE_MAX

typedef struct eddy_planned_read {
    size_t source;
    uint64_t start;
    uint64_t count;            // Only a range with no bitmap may be longer than a block.
    const uint64_t *indices;   // As in eddy_rows.
    const uint64_t *selection; // If set, only these rows of the range come out,
    size_t selected;           // and they are so many.
    const uint64_t *demand;    // If set, the other rows come out blank.
} eddy_planned_read;

typedef struct eddy_read_plan {
    EDDY_LIST(eddy_planned_read) reads;
    const eddy_array **sources; // NULL for those that no read names.
    size_t source_count;
    uint64_t total;
} eddy_read_plan;

// Plans for the spans in `builder`. A null row or an empty span stands for `blank_size` blank rows.
// The plan belongs to `binding`.
eddy_status eddy_plan_reads(eddy_read_plan *out, eddy_binding *binding, const eddy_builder *builder,
                            uint32_t blank_size, eddy_error *err);

// The same reads, from child `member` of each source.
eddy_status eddy_plan_of_member(eddy_read_plan *out, eddy_arena *arena, const eddy_read_plan *plan,
                                size_t member, eddy_error *err);

// Adds a read to a plan whose sources are set. A range that continues the last one joins it.
eddy_status eddy_plan_add(eddy_read_plan *plan, eddy_arena *arena, eddy_planned_read read,
                          eddy_error *err);

// How many rows come out.
static inline uint64_t eddy_read_size(const eddy_planned_read *read) {
    return read->selection != NULL ? read->selected : read->count;
}

// Whether a read is of consecutive rows that all come out as they are.
static inline bool eddy_read_is_range(const eddy_planned_read *read) {
    return read->source != EDDY_BLANK_SOURCE && read->indices == NULL && read->selection == NULL &&
           read->demand == NULL;
}
