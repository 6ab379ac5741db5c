// Collecting nested values: offsets are written as the blocks come, and rows that come as bounds
// share one span for each run of them.
#pragma once

#include "encodings/finish/collect.h"

typedef struct eddy_span_sink {
    eddy_block_sink base;
    uint32_t *last_offset;
} eddy_span_sink;

// `offsets` starts with a zero and has room for all rows. It is NULL but for lists and maps.
eddy_span_sink eddy_span_sink_start(uint32_t *offsets);

// Writes where each of some flat lists ends, after the offset that `offsets` points at. Sums wrap.
void eddy_offsets_from_spans(uint32_t *offsets, const eddy_vector *lists);
