// How many rows a split should have.
#pragma once

#include "file/scan/query.h"

// Both are powers of two.
typedef struct eddy_split_sizes {
    uint64_t usual;
    uint64_t selective; // For where the filter has proved to keep few rows.
} eddy_split_sizes;

eddy_split_sizes eddy_choose_split_sizes(const eddy_query *query, unsigned threads);
