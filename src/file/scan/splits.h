// Splits: the pieces of a scan that threads take in turn. Each gives at most one batch.
#pragma once

#include "file/scan/split_size.h"

typedef struct eddy_split {
    // Consecutive rows, and the run of them that the scan goes through around these.
    eddy_row_range rows;
    eddy_row_range stretch;
    // Or else some of the query's short ranges, with this many rows in all.
    const eddy_row_range *listed;
    size_t listed_count;
    size_t listed_rows;
    uint64_t rows_through; // How many of the rows asked for come before the next split.
} eddy_split;

typedef struct eddy_splitter {
    const eddy_query *query;
    eddy_row_range whole; // The one range of a query that lists none.
    const eddy_row_range *ranges;
    size_t range_count;
    size_t index; // The next split starts in this range, no earlier than this row.
    uint64_t row;
    eddy_split_sizes sizes;
    uint64_t split_rows; // One of those.
    eddy_chunks guide;   // If there are any, splits end where these do.
    uint64_t list_rows;
    uint64_t most_listed_rows;
    size_t counted_ranges; // Those before this one have `counted_rows` in all.
    uint64_t counted_rows;
} eddy_splitter;

// For a prepared query. The splitter must not move afterwards.
void eddy_splitter_init(eddy_splitter *out, const eddy_query *query, unsigned threads);

static inline bool eddy_splitter_is_done(const eddy_splitter *splitter) {
    return splitter->index == splitter->range_count;
}

// The rows that a query asks for, repeats included.
uint64_t eddy_query_rows_asked(const eddy_query *query);

// Sizes later splits by how many rows an earlier one kept.
void eddy_splitter_learn(eddy_splitter *splitter, const eddy_split *finished, uint64_t kept_rows);

// There must be another.
eddy_split eddy_splitter_next(eddy_splitter *splitter);
