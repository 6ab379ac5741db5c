#include "file/scan/split_size.h"

#include "base/bitmap.h"
#include "file/scan/plan.h"
#include "file/scan/row_width.h"

// A batch of up to this size stays in cache until its consumer has seen it, and is still large
// enough that handing it over costs little. A filter is expected to drop most of its split.
enum {
    BATCH_BYTES = 3 << 20,
    FILTERED_BYTES = 4 * BATCH_BYTES,
    SELECTIVE_BYTES = 4 * FILTERED_BYTES
};

// Each column of a batch has a fixed cost, so many columns make for batches beyond the cache.
enum {
    WIDE_TABLE_ROWS = 8 << 10,
    WIDE_TABLE_COLUMN_BYTES = 128 << 10,
    WIDE_BATCH_BYTES = 64 << 20,
    BYTES_FOR_ALL_THREADS = 256 << 20
};

static uint64_t rows_within(uint64_t bytes, uint64_t width, uint64_t most_rows) {
    uint64_t rows = most_rows;
    while (rows > EDDY_BLOCK && width > bytes / rows)
        rows /= 2;
    return rows;
}

eddy_split_sizes eddy_choose_split_sizes(const eddy_query *query, unsigned threads) {
    if (query->is_aggregate)
        return (eddy_split_sizes){EDDY_MAX_SPLIT_ROWS, EDDY_MAX_SPLIT_ROWS};
    uint64_t width = 1;
    for (size_t i = 0; i < query->output_count; i++)
        width += eddy_guess_row_width(query->outputs[i].item.array, query->outputs[i].strings);
    uint64_t affordable =
        EDDY_MIN(BYTES_FOR_ALL_THREADS, query->file->context->memory.limit / 16) / threads;
    uint64_t wide = EDDY_MIN(WIDE_BATCH_BYTES, query->output_count * WIDE_TABLE_COLUMN_BYTES);
    uint64_t least = rows_within(EDDY_MIN(wide, affordable), width, WIDE_TABLE_ROWS);

    bool has_filter = query->stages.count > 0;
    uint64_t bytes = has_filter ? FILTERED_BYTES : BATCH_BYTES;
    uint64_t usual = EDDY_MAX(rows_within(bytes, width, EDDY_MAX_SPLIT_ROWS), least);
    // Reading ahead goes through the splits before any of them has run.
    if (!has_filter || query->file->has_remote)
        return (eddy_split_sizes){usual, usual};
    bytes = EDDY_MIN(SELECTIVE_BYTES, affordable);
    return (eddy_split_sizes){usual,
                              EDDY_MAX(rows_within(bytes, width, EDDY_MAX_SPLIT_ROWS), usual)};
}
