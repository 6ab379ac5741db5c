// Reading the rows that spans point at.
#pragma once

#include "array/builder.h"

// For a run of rows that lie under a null parent: they are not read, and come out as zeros.
#define EDDY_NO_SOURCE SIZE_MAX

// For reading the arrays in the heap themselves, rather than one of their children.
#define EDDY_NO_MEMBER SIZE_MAX

typedef struct eddy_run {
    size_t source;
    uint64_t offset;
    uint64_t size;
} eddy_run;

// Spans with their neighbours joined, and with each array under one source number.
typedef struct eddy_runs {
    EDDY_LIST(eddy_run) list;
    const eddy_heap_entry *heap;
    size_t heap_count;
    uint64_t total;
} eddy_runs;

// The runs of the spans in `builder`. A null row or an empty span stands for `blank_size` rows.
eddy_status eddy_runs_of_spans(eddy_runs *out, eddy_arena *arena, const eddy_builder *builder,
                               uint32_t blank_size, eddy_error *err);

// Reads the runs from child `member` of their sources, which has `dtype`. Release `out` whether or
// not this succeeds.
eddy_status eddy_runs_collect(eddy_builder *out, const eddy_runs *runs, size_t member,
                              const eddy_dtype *dtype, const eddy_binding *binding,
                              eddy_error *err);
