#include "encodings/run_ends.h"

#include <inttypes.h>

#include "kernels/move.h"

enum {
    PAGE = EDDY_BLOCK
};

eddy_status eddy_run_ends_open(eddy_run_ends *out, const eddy_array *array, uint64_t row_limit,
                               eddy_binding *binding, eddy_error *err) {
    *out = (eddy_run_ends){
        .lane = array->dtype->lane == EDDY_LANE_U64 ? EDDY_LANE_U64 : EDDY_LANE_U32,
        .count = EDDY_MIN(array->length, row_limit + 1), // Ends ascend, so no more can matter.
        .row_limit = row_limit,
    };
    return eddy_cursor_open(&out->cursor, array, binding, err);
}

static eddy_status allocate(eddy_run_ends *ends, eddy_error *err) {
    eddy_arena *arena = &ends->cursor->binding->arena;
    uint64_t size = eddy_size_of_values(ends->count, ends->lane);
    EDDY_TRY(eddy_binding_hold(ends->cursor->binding, size, "the ends of runs", err));
    if (size > SIZE_MAX / 2)
        return eddy_fail_memory(err);
    ends->ends = eddy_arena_allocate(arena, size + EDDY_SLACK);
    if (ends->ends == NULL)
        return eddy_fail_memory(err);
    if (ends->lane == EDDY_LANE_U64) {
        ends->low_halves = eddy_arena_allocate(arena, eddy_block_size(EDDY_LANE_U32));
        if (ends->low_halves == NULL)
            return eddy_fail_memory(err);
    }
    size_t words = eddy_words_for(eddy_divide_up(ends->count, PAGE));
    ends->is_read = eddy_arena_zeroed(arena, words, sizeof(uint64_t));
    return ends->is_read != NULL ? EDDY_OK : eddy_fail_memory(err);
}

static uint64_t end_of(const eddy_run_ends *ends, uint64_t run) {
    if (ends->lane == EDDY_LANE_U32)
        return ((const uint32_t *)ends->ends)[run];
    return ((const uint64_t *)ends->ends)[run];
}

static uint64_t page_stop(const eddy_run_ends *ends, uint64_t page) {
    return EDDY_MIN((page + 1) * PAGE, ends->count);
}

static bool ascend(const eddy_run_ends *ends, uint64_t start, uint64_t stop) {
    if (ends->lane == EDDY_LANE_U32)
        return eddy_run_kernels_for(eddy_cursor_isa(ends->cursor))
            ->ascends_u32((const uint32_t *)ends->ends + start, stop - start);
    for (uint64_t run = start + 1; run < stop; run++)
        if (end_of(ends, run) <= end_of(ends, run - 1))
            return false;
    return true;
}

static eddy_status read_page(eddy_run_ends *ends, uint64_t page, eddy_error *err) {
    if (eddy_bit_get(ends->is_read, page))
        return EDDY_OK;
    uint64_t start = page * PAGE;
    uint64_t stop = page_stop(ends, page);
    eddy_rows rows = {.start = start, .count = stop - start};
    eddy_vector vector;
    // No target: a cursor may write past its rows, where the next page can already be.
    EDDY_TRY(eddy_cursor_read(&vector, ends->cursor, &rows, err));
    eddy_vector_write((uint8_t *)ends->ends + start * eddy_lane_size(ends->lane), ends->lane,
                      &vector, eddy_cursor_isa(ends->cursor));

    bool has_before = page > 0 && eddy_bit_get(ends->is_read, page - 1);
    bool has_after = stop < ends->count && eddy_bit_get(ends->is_read, page + 1);
    if (!ascend(ends, start - has_before, stop + has_after))
        return eddy_fail_corrupt(err, "the ends of a run-end array do not ascend");
    eddy_bit_put(ends->is_read, page, true);
    return EDDY_OK;
}

// The first run from `start` up to `stop` that ends above `row`, given that the last one does.
static uint64_t search(const eddy_run_ends *ends, uint64_t start, uint64_t stop, uint64_t row) {
    for (uint64_t count = stop - start; count > 1; count -= count / 2)
        start += end_of(ends, start + count / 2 - 1) <= row ? count / 2 : 0;
    return start;
}

// The first page whose last end is above `row`. Guessing from the row nearly always hits it, and
// halving bounds the search where runs are very uneven.
static eddy_status find_page(uint64_t *out, eddy_run_ends *ends, uint64_t row, eddy_error *err) {
    uint64_t low = 0; // The runs still in question, and the rows that they cover.
    uint64_t high = ends->count;
    uint64_t low_row = 0;
    uint64_t high_row = ends->row_limit;
    *out = UINT64_MAX;
    for (unsigned probe = 0; low < high; probe++) {
        double share = probe < 3 ? (double)(row - low_row) / (double)(high_row - low_row) : 0.5;
        uint64_t guess = low + (uint64_t)(share * (double)(high - low));
        uint64_t page = EDDY_MIN(guess, high - 1) / PAGE;
        EDDY_TRY(read_page(ends, page, err));
        uint64_t stop = page_stop(ends, page);
        if (end_of(ends, stop - 1) <= row) {
            low = stop;
            low_row = end_of(ends, stop - 1);
            continue;
        }
        *out = page;
        high = page * PAGE;
        high_row = end_of(ends, high);
        if (high_row <= row)
            break;
    }
    if (*out == UINT64_MAX)
        return eddy_fail_corrupt(err, "the runs of a run-end array end before row %" PRIu64, row);
    return EDDY_OK;
}

static void remember(eddy_run_ends *ends, uint64_t run, uint64_t row) {
    ends->run = run;
    ends->run_start = run % PAGE > 0 ? end_of(ends, run - 1) : row;
    ends->run_stop = end_of(ends, run);
}

eddy_status eddy_run_ends_find(uint64_t *out, eddy_run_ends *ends, uint64_t row, eddy_error *err) {
    if (row < ends->run_start || row >= ends->run_stop) {
        if (ends->is_read == NULL)
            EDDY_TRY(allocate(ends, err));
        uint64_t page = ends->run / PAGE;
        uint64_t stop = page_stop(ends, page);
        bool is_later_in_page =
            ends->run_stop > 0 && row >= ends->run_stop && row < end_of(ends, stop - 1);
        if (!is_later_in_page) {
            EDDY_TRY(find_page(&page, ends, row, err));
            remember(ends, search(ends, page * PAGE, page_stop(ends, page), row), row);
        } else if (row < end_of(ends, ends->run + 1)) {
            remember(ends, ends->run + 1, row);
        } else {
            remember(ends, search(ends, ends->run + 1, stop, row), row);
        }
    }
    *out = ends->run;
    return EDDY_OK;
}

eddy_status eddy_run_ends_lengths(uint64_t *lengths, size_t *count, uint64_t *first,
                                  eddy_run_ends *ends, uint64_t start, uint64_t stop,
                                  eddy_error *err) {
    EDDY_TRY(eddy_run_ends_find(first, ends, start, err));
    uint64_t run = *first;
    uint64_t last = page_stop(ends, run / PAGE) - 1;
    if (end_of(ends, last) >= stop)
        last = search(ends, run, last + 1, stop - 1);
    *count = last - run + 1;
    for (; run <= last; run++) {
        uint64_t end = EDDY_MIN(end_of(ends, run), stop);
        *lengths++ = end - start;
        start = end;
    }
    return EDDY_OK;
}

eddy_status eddy_run_ends_reach(uint64_t *out, eddy_run_ends *ends, uint64_t row, eddy_error *err) {
    uint64_t run = 0;
    EDDY_TRY(eddy_run_ends_find(&run, ends, row, err));
    *out = end_of(ends, page_stop(ends, run / PAGE) - 1);
    return EDDY_OK;
}

eddy_status eddy_run_ends_cover(eddy_runs *out, uint64_t *first, eddy_run_ends *ends,
                                uint64_t start, size_t count, eddy_error *err) {
    EDDY_TRY(eddy_run_ends_find(first, ends, start, err));
    uint64_t last_row = start + count - 1;
    if (last_row >= ends->run_stop) {
        // No run is empty, so the last one is in this page or the next. Searching only those also
        // means that all ends in between have been checked.
        uint64_t page = *first / PAGE;
        uint64_t stop = page_stop(ends, page);
        if (end_of(ends, stop - 1) <= last_row && stop < ends->count) {
            EDDY_TRY(read_page(ends, page + 1, err));
            stop = page_stop(ends, page + 1);
        }
        if (end_of(ends, stop - 1) <= last_row)
            return eddy_fail_corrupt(err, "the runs of a run-end array end before row %" PRIu64,
                                     last_row);
        remember(ends, search(ends, *first + 1, stop, last_row), last_row);
    }

    *out =
        (eddy_runs){.origin = (uint32_t)start, .count = ends->run - *first + 1, .row_count = count};
    if (ends->lane == EDDY_LANE_U32) {
        out->ends = (const uint32_t *)ends->ends + *first;
    } else {
        eddy_move_kernels_for(eddy_cursor_isa(ends->cursor))
            ->convert(ends->low_halves, EDDY_LANE_U32, (const uint64_t *)ends->ends + *first,
                      EDDY_LANE_U64, out->count);
        out->ends = ends->low_halves;
    }
    return EDDY_OK;
}
