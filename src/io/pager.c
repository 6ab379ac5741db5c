#include "io/pager.h"

#include "base/bitmap.h"
#include "base/pool.h"

enum {
    LEAST_PAGES_AHEAD = (2 << 10) / EDDY_PAGE_SIZE,
    MOST_PAGES_AHEAD = (64 << 10) / EDDY_PAGE_SIZE
};

// Pages are numbered from the end, where a segment keeps its metadata.
typedef struct pager {
    eddy_memory base;
    eddy_buffer bytes;
    eddy_source *source;
    uint64_t offset;
    eddy_counters *counters;
    size_t page_count;
    size_t missing_count;
    size_t spent; // On requests so far, in bytes.
    uint64_t missing[];
} pager;

static size_t pager_size(size_t page_count) {
    return sizeof(pager) + eddy_words_for(page_count) * sizeof(uint64_t);
}

static void mark_loaded(pager *paged, size_t first, size_t stop) {
    eddy_bits_fill(paged->missing, first, stop, false);
    paged->missing_count -= stop - first;
    if (paged->missing_count == 0)
        paged->base.load = NULL;
}

// Bytes that are there already are never read again: they may have been checked, and the file may
// have changed.
static eddy_status load_pages(pager *paged, size_t first, size_t stop, eddy_error *err) {
    while ((first = eddy_bits_next(paged->missing, first, stop)) < stop) {
        size_t after = first + 1;
        while (after < stop && eddy_bit_get(paged->missing, after))
            after++;
        size_t end = paged->bytes.size - first * EDDY_PAGE_SIZE;
        size_t size = EDDY_MIN(end, (after - first) * EDDY_PAGE_SIZE);
        eddy_read_request request = {paged->offset + end - size, size,
                                     paged->bytes.data + end - size};
        EDDY_TRY(eddy_source_read(paged->source, &request, 1, paged->counters, err));
        paged->spent += paged->source->request_cost;
        mark_loaded(paged, first, after);
    }
    return EDDY_OK;
}

static eddy_status load(eddy_memory *memory, const uint8_t *from, size_t size, eddy_error *err) {
    pager *paged = (pager *)memory;
    size_t from_end = (size_t)(paged->bytes.data + paged->bytes.size - from);
    size_t first = (from_end - size) / EDDY_PAGE_SIZE;
    size_t stop = (from_end - 1) / EDDY_PAGE_SIZE + 1;
    if (eddy_bits_next(paged->missing, first, stop) == stop)
        return EDDY_OK;
    // Once small reads have cost as much as one large one would, more of them is a bad bet.
    if (paged->spent > paged->bytes.size)
        return load_pages(paged, 0, paged->page_count, err);
    // A reader that has come a long way in order is likely to go as far again.
    size_t horizon = EDDY_MIN(stop + MOST_PAGES_AHEAD, paged->page_count);
    size_t behind = eddy_bits_next(paged->missing, stop, horizon) - stop;
    if (behind >= LEAST_PAGES_AHEAD)
        first -= EDDY_MIN(first, behind);
    return load_pages(paged, first, stop, err);
}

static void destroy(eddy_memory *memory) {
    pager *paged = (pager *)memory;
    eddy_buffer_release(&paged->bytes);
    eddy_pool_free_object(paged);
}

eddy_status eddy_pager_wrap(eddy_buffer *bytes, eddy_source *source, uint64_t offset,
                            eddy_counters *counters, eddy_error *err) {
    size_t page_count = eddy_divide_up(bytes->size, EDDY_PAGE_SIZE);
    pager *paged = eddy_pool_new_object(source->context, pager_size(page_count));
    if (paged == NULL) {
        eddy_buffer_release(bytes);
        return eddy_fail_memory(err);
    }
    *paged = (pager){
        .base = {.refs = 1, .destroy = destroy, .load = load},
        .bytes = *bytes,
        .source = source,
        .offset = offset,
        .counters = counters,
        .page_count = page_count,
        .missing_count = page_count,
    };
    memset(paged->missing, 0xff, eddy_words_for(page_count) * sizeof(uint64_t));
    bytes->memory = &paged->base;
    return EDDY_OK;
}

void eddy_pager_supply_tail(eddy_buffer buffer, eddy_bytes tail) {
    eddy_copy(buffer.data + buffer.size - tail.size, tail.data, tail.size);
    mark_loaded((pager *)buffer.memory, 0, tail.size / EDDY_PAGE_SIZE);
}
