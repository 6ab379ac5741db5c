// Reading a vortex.pco array. A page decodes only from its start, and only as far as it is wanted.
//
// A scan decodes straight into its output. Once a reader turns back or gathers, the current page is
// kept instead, and one that keeps coming back to the same pages gets them all decoded once.
#include "encodings/pco/decoder.h"
#include "encodings/pco/node.h"
#include "encodings/valid_rows.h"

#define NONE SIZE_MAX

typedef struct pco_cursor {
    eddy_cursor base;
    const eddy_pco_state *state;
    size_t size; // Of a value.
    eddy_pco_decoder *decoder;
    size_t chunk; // Those that the decoder is in, or NONE.
    size_t page;

    uint8_t *kept; // Room for a page. It holds the values from `kept_from` up to the decoder's.
    size_t kept_from;
    bool keeps_pages;

    uint64_t decoded; // Values so far, counting repeats.
    uint8_t *all;     // Every value, or NULL.
} pco_cursor;

static size_t page_of(const pco_cursor *self, uint64_t value) {
    const uint64_t *starts = self->state->page_starts;
    if (self->page != NONE && value >= starts[self->page] && value < starts[self->page + 1])
        return self->page;
    return eddy_upper_bound(starts, self->state->page_count, value) - 1;
}

static eddy_status start_page(pco_cursor *self, size_t page, eddy_error *err) {
    const eddy_pco_state *state = self->state;
    const eddy_buffer *buffers = self->base.array->buffers;
    size_t chunk = eddy_pco_chunk_of(state, page);
    self->page = NONE;
    if (chunk != self->chunk) {
        self->chunk = NONE;
        EDDY_TRY(eddy_buffer_load_all(buffers[chunk], err));
        EDDY_TRY(eddy_pco_start_chunk(self->decoder, eddy_buffer_bytes(buffers[chunk]),
                                      state->major, self->base.dtype->lane, err));
        self->chunk = chunk;
    }
    eddy_buffer bytes = buffers[state->chunk_count + page];
    size_t count = state->page_starts[page + 1] - state->page_starts[page];
    EDDY_TRY(eddy_buffer_load_all(bytes, err));
    EDDY_TRY(eddy_pco_start_page(self->decoder, eddy_buffer_bytes(bytes), count, err));
    self->page = page;
    self->kept_from = 0;
    return EDDY_OK;
}

// Makes value `start` of a page one that is kept or yet to come.
static eddy_status seek(pco_cursor *self, size_t page, size_t start, eddy_error *err) {
    if (page == self->page && start >= self->kept_from)
        return EDDY_OK;
    self->keeps_pages |= page == self->page;
    return start_page(self, page, err);
}

static eddy_status decode(void *out, pco_cursor *self, size_t count, eddy_error *err) {
    eddy_cursor_count(&self->base, EDDY_COUNTER_VALUES_DECODED, count);
    self->decoded += count;
    eddy_status status = eddy_pco_decode(out, self->decoder, count, err);
    if (status != EDDY_OK)
        self->page = NONE;
    return status;
}

// Decodes the current page into `kept`, at least up to `stop`.
static eddy_status keep_until(pco_cursor *self, size_t stop, eddy_error *err) {
    const eddy_pco_decoder *decoder = self->decoder;
    if (stop <= decoder->done)
        return EDDY_OK;
    if (self->kept == NULL) {
        size_t size = self->state->largest_page * self->size;
        EDDY_TRY(eddy_binding_hold(self->base.binding, size, "a pco page", err));
        self->kept = eddy_arena_allocate(&self->base.binding->arena, size);
        if (self->kept == NULL)
            return eddy_fail_memory(err);
    }
    stop = EDDY_MIN(eddy_align_up(stop, EDDY_PCO_BATCH), decoder->count);
    return decode(self->kept + decoder->done * self->size, self, stop - decoder->done, err);
}

// Writes values `start` up to `stop` of the current page.
static eddy_status write_range(uint8_t *out, pco_cursor *self, size_t start, size_t stop,
                               eddy_error *err) {
    const eddy_pco_decoder *decoder = self->decoder;
    size_t size = self->size;
    EDDY_TRY(keep_until(self, self->keeps_pages ? stop : start, err));
    size_t direct_start = EDDY_MIN(decoder->done, stop);
    if (direct_start > start)
        memcpy(out, self->kept + start * size, (direct_start - start) * size);

    size_t direct_stop = stop == decoder->count ? stop : stop - stop % EDDY_PCO_BATCH;
    if (direct_stop > direct_start) {
        self->kept_from = direct_stop;
        EDDY_TRY(
            decode(out + (direct_start - start) * size, self, direct_stop - direct_start, err));
    }
    size_t rest = decoder->done;
    if (rest < stop) {
        EDDY_TRY(keep_until(self, stop, err));
        memcpy(out + (rest - start) * size, self->kept + rest * size, (stop - rest) * size);
    }
    return EDDY_OK;
}

static eddy_status decode_all_if_due(pco_cursor *self, eddy_error *err) {
    const eddy_pco_state *state = self->state;
    uint64_t count = eddy_pco_value_count(state);
    if (self->all != NULL || self->decoded <= 2 * count)
        return EDDY_OK;
    EDDY_TRY(eddy_binding_hold(self->base.binding, count * self->size, "a pco array", err));
    uint8_t *all = eddy_arena_allocate(&self->base.binding->arena, count * self->size);
    if (all == NULL)
        return eddy_fail_memory(err);
    for (size_t page = 0; page < state->page_count; page++) {
        EDDY_TRY(start_page(self, page, err));
        EDDY_TRY(
            decode(all + state->page_starts[page] * self->size, self, self->decoder->count, err));
    }
    self->page = NONE;
    self->all = all;
    return EDDY_OK;
}

static eddy_status pco_read(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                            eddy_error *err) {
    pco_cursor *self = (pco_cursor *)cursor;
    eddy_lane lane = cursor->dtype->lane;
    EDDY_TRY(decode_all_if_due(self, err));
    if (self->all != NULL) {
        *out = eddy_vector_flat(lane, self->all + rows->start * self->size, rows->count);
        return EDDY_OK;
    }

    const uint64_t *starts = self->state->page_starts;
    uint8_t *data = eddy_cursor_output(cursor, rows, lane);
    for (size_t at = 0, count = 0; at < rows->count; at += count) {
        size_t page = page_of(self, rows->start + at);
        size_t start = rows->start + at - starts[page];
        count = EDDY_MIN(rows->count - at, starts[page + 1] - starts[page] - start);
        if (rows->demand != NULL && eddy_bits_next(rows->demand, at, at + count) == at + count) {
            memset(data + at * self->size, 0, count * self->size);
            continue;
        }
        EDDY_TRY(seek(self, page, start, err));
        EDDY_TRY(write_range(data + at * self->size, self, start, start + count, err));
    }
    *out = eddy_vector_flat(lane, data, rows->count);
    return EDDY_OK;
}

static void copy_value(void *out, size_t to, const void *values, size_t from, size_t size) {
    if (size == sizeof(uint64_t))
        ((uint64_t *)out)[to] = ((const uint64_t *)values)[from];
    else if (size == sizeof(uint32_t))
        ((uint32_t *)out)[to] = ((const uint32_t *)values)[from];
    else
        ((uint16_t *)out)[to] = ((const uint16_t *)values)[from];
}

// Serves the `pending` rows that lie in one page, and takes them off.
static eddy_status gather_page(void *out, uint64_t *pending, pco_cursor *self, size_t page,
                               const eddy_rows *rows, eddy_error *err) {
    EDDY_TRY(seek(self, page, 0, err));
    uint64_t start = self->state->page_starts[page];
    for (size_t word = 0; word < eddy_words_for(rows->count); word++) {
        uint64_t left = pending[word] & eddy_low_bits(rows->count - 64 * word);
        for (; left != 0; left &= left - 1) {
            size_t i = 64 * word + (size_t)__builtin_ctzll(left);
            uint64_t at = rows->indices[i] - start;
            if (at >= self->decoder->count)
                continue;
            EDDY_TRY(keep_until(self, at + 1, err));
            copy_value(out, i, self->kept, at, self->size);
            eddy_bit_put(pending, i, false);
        }
    }
    return EDDY_OK;
}

static eddy_status pco_gather(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                              eddy_error *err) {
    pco_cursor *self = (pco_cursor *)cursor;
    void *data = eddy_cursor_output(cursor, rows, cursor->dtype->lane);
    *out = eddy_vector_flat(cursor->dtype->lane, data, rows->count);
    EDDY_TRY(decode_all_if_due(self, err));
    if (self->all != NULL) {
        for (size_t i = 0; i < rows->count; i++)
            copy_value(data, i, self->all, rows->indices[i], self->size);
        return EDDY_OK;
    }

    // A page at a time, so that rows in any order decode each page once.
    self->keeps_pages = true;
    eddy_block_bits pending = EDDY_ALL_BITS;
    if (rows->demand != NULL) {
        memcpy(pending.words, rows->demand, eddy_words_for(rows->count) * sizeof(uint64_t));
        memset(data, 0, rows->count * self->size);
    }
    for (size_t i = 0; (i = eddy_bits_next(pending.words, i, rows->count)) < rows->count;)
        EDDY_TRY(
            gather_page(data, pending.words, self, page_of(self, rows->indices[i]), rows, err));
    return EDDY_OK;
}

static void release_decoder(void *decoder) {
    eddy_pco_decoder_release(decoder);
}

eddy_status eddy_pco_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                          eddy_error *err) {
    eddy_lane lane = array->dtype->lane;
    pco_cursor *self = eddy_cursor_new(binding, array, sizeof *self, eddy_block_size(lane));
    eddy_pco_decoder *decoder = eddy_arena_allocate(&binding->arena, sizeof *decoder);
    if (self == NULL || decoder == NULL)
        return eddy_fail_memory(err);
    eddy_pco_decoder_init(decoder, binding->reader->context, binding->reader->isa);
    decoder->allowance = &binding->reader->allowance;
    EDDY_TRY(eddy_arena_defer(&binding->arena, release_decoder, decoder, err));
    self->base.read = pco_read;
    self->base.gather = pco_gather;
    self->state = array->state;
    self->size = eddy_lane_size(lane);
    self->decoder = decoder;
    self->chunk = NONE;
    self->page = NONE;
    return eddy_valid_rows_open(out, array, &self->base, eddy_pco_value_count(self->state), binding,
                                err);
}
