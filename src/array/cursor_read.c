// Reading from cursors, with the defaults that are built on `read`.
#include "array/regroup.h"
#include "kernels/bits.h"

// Up to this many rows of a block, picking them out beats decoding all and packing the survivors.
enum {
    FEW_ROWS = 48
};

typedef struct eddy_cursor_extras {
    eddy_regrouping *regrouping;
    eddy_block_bits wanted;
    eddy_block_bits packed_valid;
    uint64_t few_rows[FEW_ROWS + 8];
    void *packed;
    size_t packed_size;
} eddy_cursor_extras;

static eddy_status need_extras(eddy_cursor *cursor, eddy_error *err) {
    if (cursor->extras == NULL)
        cursor->extras = eddy_arena_zeroed(&cursor->binding->arena, 1, sizeof *cursor->extras);
    return cursor->extras != NULL ? EDDY_OK : eddy_fail_memory(err);
}

// Inlined, it would give every read its large frame.
__attribute__((noinline)) static eddy_status
gather_by_blocks(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows, eddy_error *err) {
    EDDY_TRY(need_extras(cursor, err));
    EDDY_TRY(eddy_regroup(&cursor->extras->regrouping, cursor, rows, err));
    eddy_regrouping *groups = cursor->extras->regrouping;
    eddy_block_bits *wanted = &cursor->extras->wanted;
    for (size_t first = 0; first < groups->count;) {
        eddy_rows block = {.start = groups->rows[first] / EDDY_BLOCK * EDDY_BLOCK,
                           .demand = wanted->words};
        *wanted = EDDY_NO_BITS;
        size_t count = 0;
        for (; first + count < groups->count &&
               groups->rows[first + count] - block.start < EDDY_BLOCK;
             count++) {
            groups->spare[count] = groups->rows[first + count] - block.start;
            eddy_bit_put(wanted->words, groups->spare[count], true);
            block.count = groups->spare[count] + 1;
        }
        EDDY_TRY(eddy_reader_tick(cursor->binding->reader, err));
        EDDY_TRY(cursor->read(out, cursor, &block, err));
        EDDY_TRY(eddy_builder_scatter(groups->result, groups->positions + first, out, groups->spare,
                                      count, err));
        first += count;
    }
    *out = eddy_builder_vector(groups->result);
    return EDDY_OK;
}

eddy_status eddy_cursor_read(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                             eddy_error *err) {
    EDDY_TRY(eddy_reader_tick(cursor->binding->reader, err));
    if (rows->indices == NULL)
        return cursor->read(out, cursor, rows, err);
    if (cursor->gather != NULL)
        return cursor->gather(out, cursor, rows, err);
    return gather_by_blocks(out, cursor, rows, err);
}

eddy_status eddy_cursor_read_as(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                                eddy_lane lane, void *storage, eddy_error *err) {
    EDDY_TRY(eddy_cursor_read(out, cursor, rows, err));
    eddy_vector_flatten(out, lane, storage, eddy_cursor_isa(cursor));
    return EDDY_OK;
}

eddy_status eddy_select_by_reading(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                                   size_t kept, eddy_error *err) {
    EDDY_TRY(eddy_reader_tick(cursor->binding->reader, err));
    EDDY_TRY(need_extras(cursor, err));
    eddy_cursor_extras *extras = cursor->extras;
    eddy_isa isa = eddy_cursor_isa(cursor);
    if (kept <= FEW_ROWS && cursor->gather != NULL) {
        eddy_bit_kernels_for(isa)->positions(extras->few_rows, rows->demand, rows->count,
                                             rows->start);
        eddy_rows few = {.indices = extras->few_rows,
                         .count = kept,
                         .target = rows->target,
                         .target_lane = rows->target_lane};
        return cursor->gather(out, cursor, &few, err);
    }

    // Survivors are packed in the lane that they come in, before anything widens them.
    eddy_rows all = eddy_rows_untargeted(rows);
    all.prefers_codes = rows->prefers_codes;
    EDDY_TRY(cursor->read(out, cursor, &all, err));
    void *storage = rows->target;
    if (storage == NULL || out->lane != rows->target_lane || out->form != EDDY_FORM_FLAT) {
        if (extras->packed_size < eddy_block_size(out->lane)) {
            extras->packed =
                eddy_arena_allocate(&cursor->binding->arena, eddy_block_size(out->lane));
            extras->packed_size = extras->packed != NULL ? eddy_block_size(out->lane) : 0;
        }
        storage = extras->packed;
    }
    if (storage == NULL)
        return eddy_fail_memory(err);
    eddy_vector_compress(out, rows->demand, kept, storage, &extras->packed_valid, isa);
    return EDDY_OK;
}

eddy_status eddy_cursor_select(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               size_t kept, eddy_error *err) {
    if (cursor->select != NULL)
        return cursor->select(out, cursor, rows, kept, err);
    return eddy_select_by_reading(out, cursor, rows, kept, err);
}

eddy_status eddy_sift_blocks(uint64_t *wanted, eddy_cursor *cursor, uint64_t start, uint64_t count,
                             eddy_error *err) {
    for (uint64_t done = 0; done < count; done += EDDY_BLOCK, wanted += EDDY_BLOCK_WORDS) {
        eddy_rows rows = {.start = start + done, .count = EDDY_MIN(count - done, EDDY_BLOCK)};
        if (!eddy_bits_all(wanted, rows.count)) {
            if (!eddy_bits_any(wanted, rows.count))
                continue;
            rows.demand = wanted;
        }
        EDDY_TRY(eddy_reader_tick(cursor->binding->reader, err));
        eddy_vector passes;
        EDDY_TRY(cursor->read(&passes, cursor, &rows, err));
        eddy_block_and(wanted, wanted, passes.data);
    }
    return EDDY_OK;
}

eddy_status eddy_cursor_sift(uint64_t *wanted, eddy_cursor *cursor, uint64_t start, uint64_t count,
                             eddy_error *err) {
    if (cursor->sift != NULL)
        return cursor->sift(wanted, cursor, start, count, err);
    return eddy_sift_blocks(wanted, cursor, start, count, err);
}
