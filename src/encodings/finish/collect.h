// Reading the rows that spans point at. The reads are planned once, and then serve every child.
#pragma once

#include "array/builder.h"

enum {
    // From this many consecutive rows on, a read of their own beats a share in a gather.
    EDDY_LONG_RUN = 64
};

// For reading the arrays in the heap themselves, rather than one of their children.
#define EDDY_NO_MEMBER SIZE_MAX

typedef struct eddy_planned_read {
    size_t source; // The first heap entry with that array, or SIZE_MAX for blank rows.
    uint64_t start;
    uint64_t count;          // Only a range that is all wanted may be longer than a block.
    const uint64_t *indices; // As in eddy_rows.
    const uint64_t *demand;
} eddy_planned_read;

typedef struct eddy_read_plan {
    EDDY_LIST(eddy_planned_read) reads;
    const eddy_heap_entry *heap;
    size_t heap_count;
    uint64_t total;
} eddy_read_plan;

// Plans for the spans in `builder`. A null row or an empty span stands for `blank_size` blank rows,
// which are not read and come out as zeros.
eddy_status eddy_plan_reads(eddy_read_plan *out, eddy_arena *arena, const eddy_builder *builder,
                            uint32_t blank_size, eddy_error *err);

// Reads from child `member` of the sources, which has `dtype`. Release `out` whether or not this
// succeeds.
eddy_status eddy_plan_collect(eddy_builder *out, const eddy_read_plan *plan, size_t member,
                              const eddy_dtype *dtype, const eddy_binding *binding,
                              eddy_error *err);
