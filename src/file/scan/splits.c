#include "file/scan/splits.h"

#include "base/bitmap.h"
#include "file/scan/plan.h"

// A filter that keeps at most one row in this many is selective.
enum {
    SELECTIVE = 16
};

enum {
    MAX_LISTED_ROWS = 64 << 10,
    MAX_SHUFFLED_ROWS = 1 << 20,
    MIN_LISTED_ROWS = 16
};

// Rows in file order can be shared among threads without any segment being read twice.
static void choose_list_rows(eddy_splitter *splitter, unsigned threads) {
    // Each list of shuffled rows may read the whole file, so those are as long as memory allows.
    uint64_t shuffled =
        EDDY_MIN(EDDY_MAX(32 * splitter->split_rows, MAX_LISTED_ROWS), MAX_SHUFFLED_ROWS);
    splitter->list_rows = splitter->most_listed_rows = shuffled;
    uint64_t total = 0;
    for (size_t i = 0; i < splitter->range_count; i++) {
        if (i > 0 && splitter->ranges[i].start + 1 < splitter->ranges[i - 1].stop)
            return;
        total += EDDY_MIN(splitter->ranges[i].stop - splitter->ranges[i].start, EDDY_BLOCK);
    }
    bool is_shared = threads > 1 && !splitter->query->is_aggregate;
    uint64_t share = is_shared ? eddy_divide_up(total, 2 * (uint64_t)threads) : total;
    // From a remote file, rows that lie together are read together, with all of their columns.
    splitter->list_rows = splitter->query->file->has_remote ? 1 : EDDY_MAX(share, MIN_LISTED_ROWS);
    splitter->most_listed_rows = EDDY_MIN(4 * splitter->split_rows, MAX_LISTED_ROWS);
}

static bool is_short(const eddy_splitter *splitter, size_t index) {
    return splitter->range_count > 1 &&
           splitter->ranges[index].stop - splitter->ranges[index].start < EDDY_BLOCK;
}

// Moves on to the next row that pruning has left, so that being done is known early.
static void skip_pruned(eddy_splitter *splitter) {
    const eddy_row_ranges *open = &splitter->query->open;
    for (; splitter->index < splitter->range_count; splitter->index++, splitter->row = 0) {
        eddy_row_range range = splitter->ranges[splitter->index];
        splitter->row = EDDY_MAX(splitter->row, range.start);
        if (splitter->row < range.stop && eddy_row_ranges_touch(open, splitter->row, range.stop)) {
            splitter->row = EDDY_MAX(splitter->row,
                                     open->items[eddy_row_ranges_find(open, splitter->row)].start);
            return;
        }
    }
}

void eddy_splitter_init(eddy_splitter *out, const eddy_query *query, unsigned threads) {
    const eddy_scan_options *options = &query->options;
    *out = (eddy_splitter){
        .query = query,
        .whole = {0, eddy_file_row_count(query->file)},
        .ranges = options->rows != NULL ? options->rows : &out->whole,
        .range_count = options->rows != NULL ? options->row_range_count : 1,
        .sizes = eddy_choose_split_sizes(query, threads),
    };
    if (query->is_aggregate && query->passes.count == 0)
        out->range_count = 0;
    if (options->has_limit && query->stages.count == 0 && !query->is_aggregate &&
        options->limit < out->whole.stop)
        out->whole.stop = EDDY_MIN(out->whole.stop, options->limit + options->deleted_row_count);
    out->split_rows = out->sizes.usual;
    // Without a guide, lists end only at multiples of the largest split.
    uint64_t rows = out->range_count > 1 ? EDDY_MAX_SPLIT_ROWS : out->split_rows;
    out->guide = eddy_choose_guide(query, threads, rows);
    choose_list_rows(out, threads);
    skip_pruned(out);
}

static bool has_ordered_total(const eddy_query *query) {
    for (size_t i = 0; i < query->total_count; i++) {
        if (query->totals[i].call->aggregator->needs & EDDY_NEEDS_ORDER)
            return true;
    }
    return false;
}

// The next row after `row` at which chunks are known, or else likely, to end.
static uint64_t chunk_end_after(const eddy_splitter *splitter, uint64_t row) {
    const eddy_chunks *guide = &splitter->guide;
    if (guide->count > 0)
        return guide->starts[eddy_chunks_find(guide, row) + 1];
    return row - row % EDDY_MAX_SPLIT_ROWS + EDDY_MAX_SPLIT_ROWS;
}

// A list that is long enough still runs on to the end of a chunk, so that the next one does
// not need the same segments.
static bool ends_list(const eddy_splitter *splitter, const eddy_split *split) {
    if (!is_short(splitter, splitter->index) || split->listed_rows >= splitter->most_listed_rows)
        return true;
    const eddy_row_range *next = &splitter->ranges[splitter->index];
    // Aggregates see a list's rows in file order, and `first` or `is_sorted` must see them as
    // asked.
    if (split->listed_count > 0 && next->start < next[-1].stop &&
        has_ordered_total(splitter->query))
        return true;
    return split->listed_rows >= splitter->list_rows &&
           chunk_end_after(splitter, next[-1].start) != chunk_end_after(splitter, next->start);
}

static eddy_split next_list(eddy_splitter *splitter) {
    eddy_split split = {.listed = &splitter->ranges[splitter->index]};
    for (; splitter->index < splitter->range_count && !ends_list(splitter, &split);
         splitter->index++) {
        split.listed_rows +=
            splitter->ranges[splitter->index].stop - splitter->ranges[splitter->index].start;
        split.listed_count++;
    }
    splitter->row = 0;
    return split;
}

// Splits are counted from the start of each file, where its chunks and packed blocks start too.
static eddy_split next_run(eddy_splitter *splitter) {
    const eddy_query *query = splitter->query;
    eddy_row_range range = splitter->ranges[splitter->index];
    uint64_t start = splitter->row;
    const uint64_t *file = &query->file->starts[eddy_file_container_at(query->file, start)];
    uint64_t stop = start + splitter->split_rows - (start - file[0]) % splitter->split_rows;
    stop = EDDY_MIN(stop, EDDY_MIN(file[1], range.stop));
    if (splitter->guide.count > 0)
        stop = EDDY_MIN(stop, chunk_end_after(splitter, start));

    const eddy_row_ranges *open = &query->open;
    size_t last = eddy_row_ranges_find(open, stop - 1);
    if (last == open->count || open->items[last].start >= stop)
        last--;
    eddy_row_range stretch = {open->items[eddy_row_ranges_find(open, start)].start,
                              open->items[last].stop};
    splitter->row = stop;
    return (eddy_split){
        .rows = {start, EDDY_MIN(stop, stretch.stop)},
        .stretch = {EDDY_MAX(stretch.start, range.start), EDDY_MIN(stretch.stop, range.stop)},
    };
}

static uint64_t add_rows(uint64_t count, eddy_row_range range) {
    return count + EDDY_MIN(range.stop - range.start, UINT64_MAX - count);
}

uint64_t eddy_query_rows_asked(const eddy_query *query) {
    const eddy_scan_options *options = &query->options;
    uint64_t count = options->rows == NULL ? eddy_file_row_count(query->file) : 0;
    for (size_t i = 0; options->rows != NULL && i < options->row_range_count; i++)
        count = add_rows(count, options->rows[i]);
    return count;
}

static uint64_t count_rows_passed(eddy_splitter *splitter) {
    while (splitter->counted_ranges < splitter->index)
        splitter->counted_rows =
            add_rows(splitter->counted_rows, splitter->ranges[splitter->counted_ranges++]);
    if (eddy_splitter_is_done(splitter))
        return splitter->counted_rows;
    return add_rows(splitter->counted_rows,
                    (eddy_row_range){splitter->ranges[splitter->index].start, splitter->row});
}

void eddy_splitter_learn(eddy_splitter *splitter, const eddy_split *finished, uint64_t kept_rows) {
    if (finished->rows.start == finished->rows.stop)
        return;
    bool is_selective = kept_rows * SELECTIVE <= finished->rows.stop - finished->rows.start;
    splitter->split_rows = is_selective ? splitter->sizes.selective : splitter->sizes.usual;
}

eddy_split eddy_splitter_next(eddy_splitter *splitter) {
    eddy_split split =
        is_short(splitter, splitter->index) ? next_list(splitter) : next_run(splitter);
    skip_pruned(splitter);
    split.rows_through = count_rows_passed(splitter);
    return split;
}
