// Pruning and splitting for a host that schedules its own scans.
#include <stdlib.h>

#include "base/options.h"
#include "eddy/statistics.h"
#include "file/scan/query.h"

#define DEFAULT_SPLIT_ROWS ((uint64_t)1 << 20)

// Leaves the open rows in the query, which must be released whether or not this succeeds.
static eddy_status prune(eddy_query *query, const eddy_file *file, const char *where,
                         const eddy_expr *filter, eddy_error *err) {
    eddy_scan_options options = {
        .struct_size = sizeof options, .select = "count(*)", .where = where, .filter = filter};
    EDDY_TRY(eddy_query_compile(query, file, &options, err));
    eddy_counters counters;
    return eddy_query_prepare(query, &counters, err);
}

eddy_status eddy_file_can_match(bool *out, const eddy_file *file, const char *where,
                                const eddy_expr *filter, eddy_error *err) {
    eddy_query query;
    eddy_status status = prune(&query, file, where, filter, err);
    *out = status != EDDY_OK || query.open.count > 0;
    eddy_query_release(&query);
    return status;
}

typedef struct divider {
    const eddy_file *file;
    eddy_arena *arena;
    uint64_t rows;
    EDDY_LIST(uint64_t) boundaries; // A row appears once for each segment that starts at it.
    eddy_error *err;
} divider;

static eddy_status add_boundaries(divider *state, const eddy_array *array, uint64_t start) {
    if (array->encoding == &eddy_encoding_segment)
        return eddy_list_push(state->arena, &state->boundaries, state->err, start);
    eddy_chunks chunks = eddy_layout_chunks(array);
    for (size_t i = 0; array->encoding == &eddy_encoding_segments && i < chunks.count; i++)
        EDDY_TRY(
            eddy_list_push(state->arena, &state->boundaries, state->err, start + chunks.starts[i]));
    for (size_t i = 0; i < array->child_count; i++) {
        const eddy_array *child = array->children[i];
        if (chunks.count > 0)
            EDDY_TRY(add_boundaries(state, child, start + chunks.starts[i]));
        else if (child->length == array->length) // Not a list's elements, or a dictionary's values.
            EDDY_TRY(add_boundaries(state, child, start));
    }
    return EDDY_OK;
}

static int order_rows(const void *left, const void *right) {
    uint64_t first = *(const uint64_t *)left;
    uint64_t second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

// A column that cannot be read has no say, since the host may not want it.
static eddy_status find_boundaries(divider *state) {
    for (size_t i = 0; i < state->file->dtype->field_count; i++) {
        const eddy_array *column = NULL;
        eddy_status status = eddy_file_column(&column, state->file, i, NULL);
        if (status == EDDY_ENOMEM)
            return eddy_fail_memory(state->err);
        if (status == EDDY_OK)
            EDDY_TRY(add_boundaries(state, column, 0));
    }
    if (state->boundaries.count > 0)
        qsort(state->boundaries.items, state->boundaries.count, sizeof(uint64_t), order_rows);
    return EDDY_OK;
}

static uint64_t distance(uint64_t left, uint64_t right) {
    return left > right ? left - right : right - left;
}

// Where the first split of `rest` ends: at the row where most segments start, or else between
// blocks, and as near as can be to the size asked for.
static uint64_t choose_stop(const divider *state, eddy_row_range rest, uint64_t file_start) {
    uint64_t half = eddy_divide_up(state->rows, 2);
    if (rest.stop - rest.start < state->rows + half)
        return rest.stop;
    uint64_t ideal = rest.start + state->rows;
    uint64_t least = rest.start + half;
    uint64_t most = EDDY_MIN(ideal + state->rows, rest.stop - half);
    uint64_t best = ideal - (ideal - file_start) % EDDY_BLOCK;
    best = best >= least ? best : ideal;

    const uint64_t *rows = state->boundaries.items;
    size_t count = state->boundaries.count;
    size_t best_votes = 0;
    for (size_t i = eddy_lower_bound(rows, count, least); i < count && rows[i] <= most;) {
        size_t votes = eddy_upper_bound(rows + i, count - i, rows[i]);
        if (votes > best_votes ||
            (votes == best_votes && distance(rows[i], ideal) < distance(best, ideal))) {
            best = rows[i];
            best_votes = votes;
        }
        i += votes;
    }
    return best;
}

static eddy_status divide(const divider *state, eddy_row_range open, eddy_split_sink *sink,
                          void *user) {
    for (uint64_t start = open.start; start < open.stop;) {
        const uint64_t *file = &state->file->starts[eddy_file_container_at(state->file, start)];
        eddy_row_range rest = {start, EDDY_MIN(open.stop, file[1])};
        uint64_t stop = choose_stop(state, rest, file[0]);
        if (!sink(user, (eddy_row_range){start, stop}))
            return eddy_fail(state->err, EDDY_ECANCELED, "the listing of splits was stopped");
        start = stop;
    }
    return EDDY_OK;
}

eddy_status eddy_file_splits(const eddy_file *file, const eddy_split_options *options,
                             eddy_split_sink *sink, void *user, eddy_error *err) {
    eddy_split_options chosen;
    EDDY_TRY(eddy_options_copy(&chosen, sizeof chosen, options, err));
    eddy_query query;
    eddy_status status = prune(&query, file, chosen.where, chosen.filter, err);
    divider state = {
        .file = file,
        .arena = &query.arena,
        .rows = chosen.rows > 0 ? EDDY_MIN(chosen.rows, EDDY_MAX_ROWS) : DEFAULT_SPLIT_ROWS,
        .err = err,
    };
    if (status == EDDY_OK && query.open.count > 0)
        status = find_boundaries(&state);
    for (size_t i = 0; status == EDDY_OK && i < query.open.count; i++)
        status = divide(&state, query.open.items[i], sink, user);
    eddy_query_release(&query);
    return status;
}
