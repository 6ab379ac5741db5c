#include "functions/nested/walk.h"

#include "functions/nested/nested.h"
#include "kernels/spans.h"

enum {
    // From this many consecutive elements on, a read of their own beats a share in a gather.
    LONG_RUN = 64,
    // Reading through a gap of so many elements beats gathering those around it.
    SHORT_GAP = 24
};

eddy_status eddy_walk_new(eddy_walk **out, eddy_binding *binding, eddy_source_view *view,
                          const eddy_predicate *predicate, eddy_error *err) {
    eddy_walk *walk = eddy_arena_allocate(&binding->arena, sizeof *walk);
    if (walk == NULL)
        return eddy_fail_memory(err);
    walk->sources = (eddy_sources){.view = view, .predicate = predicate};
    EDDY_TRY(eddy_sources_start(&walk->sources, binding, err));
    *out = walk;
    return EDDY_OK;
}

void eddy_walk_start(eddy_walk *walk, const eddy_vector *lists, size_t count,
                     const uint64_t *live) {
    walk->lists = lists;
    walk->live = live;
    walk->row_count = count;
    walk->row = 0;
    walk->skipped = 0;
    walk->piece_count = 0;
}

static void list_indices(uint64_t *out, uint64_t start, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = start + i;
}

// Adds `count` elements from `start` to a read, unless they are better left to the next one.
static bool extend(eddy_rows *rows, uint64_t *indices, uint64_t start, size_t count) {
    if (rows->count + count > EDDY_BLOCK)
        return false;
    if (rows->count == 0)
        rows->start = start;
    bool is_range = rows->indices == NULL;
    if (!is_range || start != rows->start + rows->count) {
        if (count >= LONG_RUN || (is_range && rows->count >= LONG_RUN))
            return false;
        if (is_range)
            list_indices(indices, rows->start, rows->count);
        list_indices(indices + rows->count, start, count);
        rows->indices = indices;
        rows->start = 0;
    }
    rows->count += count;
    return true;
}

// Lists may overlap, so the number of elements that are stored does not bound the time.
static eddy_status check_total(const eddy_walk *walk, eddy_error *err) {
    const eddy_allowance *allowance = &walk->sources.reader->allowance;
    if (allowance->limit == 0)
        return EDDY_OK;
    // Only if all lists together are too many is it worth leaving out the dead ones.
    if (walk->lists->form == EDDY_FORM_FLAT) {
        const eddy_span_kernels *kernels = eddy_span_kernels_for(walk->sources.reader->isa);
        if (kernels->survey(walk->lists->data, walk->row_count).total <= allowance->limit)
            return EDDY_OK;
    }
    uint64_t total = 0;
    for (size_t row = 0; row < walk->row_count; row++)
        total += eddy_bit_or_all(walk->live, row) ? eddy_span_at(walk->lists, row).size : 0;
    return eddy_allowance_check_rows(allowance, total, walk->row_count, err);
}

// Adds to a range the whole lists from `row` on that follow it, and gives the first that does not.
// Empty lists come at random, so they take no branch of their own.
static inline __attribute__((always_inline)) size_t
take_following(eddy_walk *walk, eddy_rows *range, size_t row, const uint64_t *live) {
    const eddy_span *spans = walk->lists->data;
    uint32_t source = spans[row - 1].source;
    // Nobody wants the elements in a gap, so they must be harmless to read.
    uint64_t longest_gap = walk->lists->heap[source].array->ignores_demand ? SHORT_GAP : 0;
    uint64_t start = range->start;
    size_t count = range->count;
    size_t row_count = walk->row_count;
    eddy_piece *next = walk->pieces + walk->piece_count;
    for (; row < row_count; row++) {
        eddy_span span = spans[row];
        uint32_t size = span.size & (0 - (uint32_t)eddy_bit_or_all(live, row));
        uint64_t first = span.offset - start;
        if (first - count > longest_gap || span.source != source || first + size > EDDY_BLOCK)
            break;
        *next = (eddy_piece){(uint16_t)row, (uint16_t)first, (uint16_t)size, 0};
        next += size > 0;
        count += (first + size - count) & (0 - (uint64_t)(size > 0));
    }
    range->count = count;
    walk->piece_count = (size_t)(next - walk->pieces);
    return row;
}

eddy_status eddy_walk_next(eddy_walk *walk, eddy_error *err) {
    if (walk->row == 0 && walk->skipped == 0)
        EDDY_TRY(check_total(walk, err));
    const eddy_vector lists = *walk->lists;
    const eddy_array *source = NULL;
    eddy_rows rows = {0};
    walk->piece_count = 0;
    size_t row = walk->row;
    uint32_t skipped = walk->skipped;
    while (row < walk->row_count) {
        eddy_span span = eddy_span_at(&lists, row);
        if (skipped < span.size && eddy_bit_or_all(walk->live, row)) {
            const eddy_array *array = lists.heap[span.source].array;
            uint32_t count = EDDY_MIN(span.size - skipped, (uint32_t)EDDY_BLOCK);
            size_t first = rows.count;
            if ((source != NULL && array != source) ||
                !extend(&rows, walk->indices, span.offset + skipped, count))
                break;
            source = array;
            walk->pieces[walk->piece_count++] =
                (eddy_piece){(uint16_t)row, (uint16_t)first, (uint16_t)count, skipped};
            skipped += count;
            if (skipped < span.size)
                break;
            if (rows.indices == NULL && lists.form == EDDY_FORM_FLAT) {
                row = walk->live != NULL ? take_following(walk, &rows, row + 1, walk->live)
                                         : take_following(walk, &rows, row + 1, NULL);
                skipped = 0;
                continue;
            }
        }
        row++;
        skipped = 0;
    }
    walk->row = row;
    walk->skipped = skipped;
    if (source == NULL)
        return EDDY_OK;
    eddy_cursor *cursor = NULL;
    EDDY_TRY(eddy_sources_find(&cursor, &walk->sources, source, err));
    return eddy_cursor_read(&walk->values, cursor, &rows, err);
}
