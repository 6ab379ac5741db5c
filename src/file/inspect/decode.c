#include "file/inspect/decode.h"

#include <inttypes.h>

#include "file/inspect/storage.h"

// After so many bad blocks the rest of an array is given up, since each costs a new cursor.
enum {
    MAX_BAD_BLOCKS = 1024,
    // The most rows that are read from one array, for each byte of the expansion limit.
    ROWS_PER_BYTE = 16
};

typedef struct decoder {
    eddy_verifier *verifier;
    const eddy_array *array;
    eddy_binding binding;
    eddy_cursor *cursor; // NULL after a failure, which leaves a cursor in no known state.
    void *storage;
} decoder;

// Consecutive blocks that fail.
typedef struct bad_run {
    eddy_row_range first;
    eddy_row_range last;
} bad_run;

static eddy_status open_cursor(decoder *self) {
    eddy_error *err = &self->verifier->error;
    eddy_arena_reset(&self->binding.arena);
    self->storage =
        eddy_arena_allocate(&self->binding.arena, eddy_block_size(self->array->dtype->lane));
    if (self->storage == NULL)
        return eddy_fail_memory(err);
    return eddy_cursor_open(&self->cursor, self->array, &self->binding, err);
}

static eddy_status read_block(eddy_vector *out, decoder *self, uint64_t start, uint64_t stop) {
    if (self->cursor == NULL)
        EDDY_TRY(open_cursor(self));
    self->binding.reader->allowance.spent = 0;
    eddy_rows rows = {.start = start, .count = stop - start};
    eddy_status status = eddy_cursor_read(out, self->cursor, &rows, &self->verifier->error);
    if (status != EDDY_OK)
        self->cursor = NULL;
    return status;
}

// Moves one end of a block that fails inwards, for as long as the rows that it passes can be read.
static eddy_status narrow(eddy_row_range *block, decoder *self, bool moves_start) {
    for (uint64_t step = EDDY_BLOCK / 2; step > 0; step /= 2) {
        if (step >= block->stop - block->start)
            continue;
        uint64_t start = moves_start ? block->start : block->stop - step;
        eddy_vector ignored;
        eddy_status status = read_block(&ignored, self, start, start + step);
        if (eddy_status_is_external(status))
            return status;
        if (status == EDDY_OK && moves_start)
            block->start += step;
        else if (status == EDDY_OK)
            block->stop -= step;
    }
    return EDDY_OK;
}

static eddy_status report_run(decoder *self, bad_run run, const eddy_placement *place) {
    eddy_row_range whole = {run.first.start, run.last.stop};
    eddy_row_range telling = run.first;
    EDDY_TRY(narrow(&run.first, self, true));
    EDDY_TRY(narrow(&run.last, self, false));
    eddy_row_range rows = {run.first.start, run.last.stop};
    rows = rows.start < rows.stop ? rows : whole;
    // The message is that of the first block, which is read once more for it.
    eddy_vector ignored;
    self->cursor = NULL;
    eddy_status status = read_block(&ignored, self, telling.start, telling.stop);
    if (status == EDDY_OK)
        status = eddy_fail_corrupt(&self->verifier->error, "these rows disagree with earlier ones");
    return eddy_verifier_report(self->verifier, status,
                                eddy_placed_rows(place, rows.start, rows.stop));
}

static eddy_status audit_block(decoder *self, eddy_vector *block, eddy_audit *audit) {
    const eddy_array *array = self->array;
    eddy_vector_flatten(block, array->dtype->lane, self->storage, array->context->isa);
    eddy_tally tally;
    eddy_status status =
        eddy_tally_block(&tally, array->context, array->dtype, block, &self->verifier->error);
    if (status == EDDY_OK)
        status = eddy_audit_add(audit, self->verifier, &tally, block->count);
    eddy_tally_release(&tally);
    return status;
}

static eddy_status read_blocks(decoder *self, const eddy_placement *place, eddy_audit *audit) {
    uint64_t length = self->array->length;
    bad_run run = {0};
    size_t bad_count = 0;
    for (uint64_t start = 0, stop = 0; start < length; start = stop) {
        uint64_t count = EDDY_MIN(EDDY_BLOCK - start % EDDY_BLOCK, eddy_audit_room(audit));
        stop = EDDY_MIN(start + count, length);
        eddy_vector block;
        eddy_status status = read_block(&block, self, start, stop);
        if (status == EDDY_OK && audit != NULL)
            status = audit_block(self, &block, audit);
        if (eddy_status_is_external(status))
            return status;
        if (status != EDDY_OK) {
            run.last = (eddy_row_range){start, stop};
            run.first = run.first.stop > 0 ? run.first : run.last;
            stop = ++bad_count < MAX_BAD_BLOCKS ? stop : length;
            eddy_audit_skip(audit, stop - start);
        }
        if (bad_count == MAX_BAD_BLOCKS) {
            eddy_error_context(&self->verifier->error, "too many blocks are bad to check them all");
            return eddy_verifier_report(self->verifier, status,
                                        eddy_placed_rows(place, run.first.start, length));
        }
        if (run.first.stop > 0 && (status == EDDY_OK || stop == length)) {
            EDDY_TRY(report_run(self, run, place));
            run = (bad_run){0};
        }
    }
    return EDDY_OK;
}

eddy_status eddy_verify_rows(eddy_verifier *verifier, const eddy_array *array,
                             const eddy_placement *place, eddy_audit *audit) {
    if (array->length == 0)
        return EDDY_OK;
    decoder self = {
        .verifier = verifier,
        .array = array,
        .binding = {.reader = &verifier->fetcher.reader, .arena = {.context = array->context}}};
    uint64_t limit = verifier->fetcher.reader.allowance.limit;
    eddy_status status = EDDY_ELIMIT;
    if (array->length / ROWS_PER_BYTE <= limit)
        status = open_cursor(&self);
    else
        eddy_error_set(&verifier->error, status,
                       "%" PRIu64 " rows in one array are not checked: they pass %d times the "
                       "expansion limit of %" PRIu64,
                       array->length, ROWS_PER_BYTE, limit);
    if (status == EDDY_OK) {
        status = read_blocks(&self, place, audit);
    } else {
        eddy_audit_skip(audit, array->length);
        status = eddy_verifier_report(verifier, status, place->rows);
    }
    eddy_arena_reset(&self.binding.arena);
    return status;
}
