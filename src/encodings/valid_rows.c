#include "encodings/valid_rows.h"

#include <inttypes.h>

#include "kernels/bits.h"
#include "kernels/runs.h"

// The validity is held whole, and a few bytes of runs can claim any length.
#define MAX_ROWS_WITH_NULLS ((uint64_t)1 << 32)

enum {
    RANK_STEP = 512 // Rows from one stored rank to the next.
};

typedef struct valid_rows_cursor {
    eddy_cursor base;
    eddy_cursor *stored;
    const uint64_t *valid;
    uint64_t *ranks;
    eddy_block_bits block_valid;
    eddy_block_bits demand;
} valid_rows_cursor;

static uint64_t rank_of(const valid_rows_cursor *self, uint64_t row) {
    const eddy_bit_kernels *bits = eddy_bit_kernels_for(eddy_cursor_isa(&self->base));
    uint64_t step = row / RANK_STEP;
    return self->ranks[step] + bits->count(self->valid + step * (RANK_STEP / 64), row % RANK_STEP);
}

static eddy_status valid_rows_read(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                                   eddy_error *err) {
    valid_rows_cursor *self = (valid_rows_cursor *)cursor;
    eddy_isa isa = eddy_cursor_isa(cursor);
    const eddy_bit_kernels *bits = eddy_bit_kernels_for(isa);
    uint64_t *valid = self->block_valid.words;
    eddy_bits_copy(valid, 0, self->valid, rows->start, rows->count);

    eddy_rows stored = *rows;
    stored.start = rank_of(self, rows->start);
    stored.count = bits->count(valid, rows->count);
    if (stored.count == rows->count)
        return self->stored->read(out, self->stored, &stored, err);
    if (stored.count == 0) {
        *out = eddy_vector_all_null(cursor->dtype->lane, rows->count);
        return EDDY_OK;
    }

    stored.target = NULL;
    if (rows->demand != NULL) {
        bits->compress(self->demand.words, rows->demand, valid, rows->count);
        stored.demand = self->demand.words;
    }
    EDDY_TRY(self->stored->read(out, self->stored, &stored, err));
    void *spread = eddy_cursor_output(cursor, rows, out->lane);
    eddy_run_kernels_for(isa)->spread[eddy_lane_log2(out->lane)](spread, out->data, valid,
                                                                 rows->count);
    out->data = spread;
    out->count = rows->count;
    return EDDY_OK;
}

static eddy_status valid_rows_gather(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                                     eddy_error *err) {
    valid_rows_cursor *self = (valid_rows_cursor *)cursor;
    uint64_t *ranks = cursor->scratch;
    uint64_t rank = 0; // A row that is not wanted repeats the one before it, which costs nothing.
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t row = rows->indices[i];
        bool is_wanted = eddy_bit_or_all(rows->demand, i) && eddy_bit_get(self->valid, row);
        eddy_bit_put(self->demand.words, i, is_wanted);
        if (is_wanted)
            rank = rank_of(self, row);
        ranks[i] = rank;
    }
    if (!eddy_bits_any(self->demand.words, rows->count)) {
        *out = eddy_vector_all_null(cursor->dtype->lane, rows->count);
        return EDDY_OK;
    }
    eddy_rows stored = *rows;
    stored.indices = ranks;
    stored.demand = self->demand.words;
    return self->stored->gather(out, self->stored, &stored, err);
}

// Reads the validity, and gives the number of valid rows.
static eddy_status index_validity(uint64_t *out, valid_rows_cursor *self, eddy_error *err) {
    const eddy_array *array = self->base.array;
    eddy_binding *binding = self->base.binding;
    eddy_vector validity;
    EDDY_TRY(eddy_array_read_all(&validity, array->validity, NULL, EDDY_LANE_BIT, binding, err));
    self->valid = validity.data;

    size_t steps = eddy_divide_up(array->length, RANK_STEP);
    self->ranks = eddy_arena_allocate(&binding->arena, steps * sizeof *self->ranks);
    if (self->ranks == NULL)
        return eddy_fail_memory(err);
    const eddy_bit_kernels *bits = eddy_bit_kernels_for(binding->reader->isa);
    *out = 0;
    for (size_t step = 0; step < steps; step++) {
        self->ranks[step] = *out;
        size_t count = EDDY_MIN(RANK_STEP, array->length - step * RANK_STEP);
        *out += bits->count(self->valid + step * (RANK_STEP / 64), count);
    }
    return EDDY_OK;
}

eddy_status eddy_valid_rows_open(eddy_cursor **out, const eddy_array *array, eddy_cursor *stored,
                                 uint64_t stored_count, eddy_binding *binding, eddy_error *err) {
    uint64_t valid_count = array->length;
    eddy_cursor *cursor = stored;
    if (array->validity != NULL) {
        if (array->length > MAX_ROWS_WITH_NULLS)
            return eddy_fail_corrupt(err, "a %s array with nulls claims %" PRIu64 " rows",
                                     array->encoding->id, array->length);
        // The scratch holds a block of values, or of ranks.
        size_t scratch_size =
            EDDY_MAX(eddy_block_size(array->dtype->lane), eddy_block_size(EDDY_LANE_U64));
        valid_rows_cursor *self = eddy_cursor_new(binding, array, sizeof *self, scratch_size);
        if (self == NULL)
            return eddy_fail_memory(err);
        self->base.read = valid_rows_read;
        self->base.gather = valid_rows_gather;
        self->stored = stored;
        EDDY_TRY(index_validity(&valid_count, self, err));
        cursor = &self->base;
    }
    if (valid_count != stored_count)
        return eddy_fail_corrupt(err,
                                 "a %s array stores %" PRIu64 " values for %" PRIu64 " valid rows",
                                 array->encoding->id, stored_count, valid_count);
    *out = cursor;
    return EDDY_OK;
}
