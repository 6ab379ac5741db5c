#include "file/scan/split_size.h"

#include "base/bitmap.h"
#include "file/layout.h"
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

// Reading and decoding this much takes longer than waking a thread and handing a batch over.
enum {
    LEAST_GUIDING_CHUNK = 128 << 10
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

// The column that is most of what the query reads, or NULL.
static const eddy_array *dominant_column(const eddy_query *query) {
    const eddy_array *widest = NULL;
    uint64_t greatest = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < query->file->dtype->field_count; i++) {
        const eddy_array *column = NULL;
        if (!query->uses_column[i] || eddy_file_column(&column, query->file, i, NULL) != EDDY_OK)
            continue;
        uint64_t width = eddy_guess_stored_width(column);
        total += width;
        widest = width > greatest ? column : widest;
        greatest = EDDY_MAX(width, greatest);
    }
    return 2 * greatest > total ? widest : NULL;
}

eddy_chunks eddy_choose_guide(const eddy_query *query, unsigned threads, uint64_t rows) {
    const eddy_file *file = query->file;
    uint64_t row_count = eddy_file_row_count(file);
    // The splits of an aggregate settle the order of a float sum, which threads must not change.
    if (threads == 1 || query->is_aggregate || file->container_count > 1 || file->has_remote ||
        row_count / rows >= 2 * (uint64_t)threads)
        return (eddy_chunks){0};
    const eddy_array *column = dominant_column(query);
    if (column == NULL)
        return (eddy_chunks){0};
    uint64_t least_rows = LEAST_GUIDING_CHUNK / eddy_guess_stored_width(column);
    while (column->encoding == &eddy_encoding_zoned)
        column = column->children[0];
    eddy_chunks chunks = eddy_layout_chunks(column);
    bool are_large = chunks.count > 1 && row_count / chunks.count >= least_rows;
    return are_large ? chunks : (eddy_chunks){0};
}
