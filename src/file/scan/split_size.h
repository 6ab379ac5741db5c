// How many rows a split should have.
#pragma once

#include "encodings/chunked.h"
#include "file/scan/query.h"

// Both are powers of two.
typedef struct eddy_split_sizes {
    uint64_t usual;
    uint64_t selective; // For where the filter has proved to keep few rows.
} eddy_split_sizes;

eddy_split_sizes eddy_choose_split_sizes(const eddy_query *query, unsigned threads);

// If splits of `rows` would leave threads idle, and one column is most of the work, gives its
// chunks, which threads can take without reading anything twice. Otherwise it gives none.
eddy_chunks eddy_choose_guide(const eddy_query *query, unsigned threads, uint64_t rows);
