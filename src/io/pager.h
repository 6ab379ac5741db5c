// A range of a source whose bytes are read only when eddy_buffer_load() asks for them.
#pragma once

#include "io/source.h"

// Reads are made in multiples of this, counted from the end of the range.
enum {
    EDDY_PAGE_SIZE = 256
};

// Turns `*bytes`, which is room for the range, into a partial buffer, or releases it on failure.
// `source` and `counters` must last for as long as it is partial.
eddy_status eddy_pager_wrap(eddy_buffer *bytes, eddy_source *source, uint64_t offset,
                            eddy_counters *counters, eddy_error *err);

// Supplies the end of a new pager's bytes, from a cache. Whole pages of them will not be read.
void eddy_pager_supply_tail(eddy_buffer buffer, eddy_bytes tail);
