#include "encodings/block_cursor.h"

static eddy_status keep(eddy_block_cursor *self, uint64_t block, eddy_lane lane, eddy_error *err) {
    if (self->is_kept && self->kept_block == block && self->kept_lane == lane)
        return EDDY_OK;
    if (self->kept == NULL) {
        eddy_lane widest = lane == EDDY_LANE_BIT ? lane : EDDY_LANE_U64;
        self->kept = eddy_arena_allocate(&self->cursor.binding->arena, eddy_block_size(widest));
        if (self->kept == NULL)
            return eddy_fail_memory(err);
    }
    self->is_kept = false;
    EDDY_TRY(self->decode(self->kept, lane, &self->cursor, block, err));
    self->is_kept = true;
    self->kept_block = block;
    self->kept_lane = lane;
    return EDDY_OK;
}

static void copy_kept(void *out, size_t to, const eddy_block_cursor *self, size_t from,
                      size_t count) {
    if (self->kept_lane == EDDY_LANE_BIT) {
        eddy_bits_copy(out, to, self->kept, from, count);
        return;
    }
    size_t size = eddy_lane_size(self->kept_lane);
    memcpy((uint8_t *)out + to * size, (const uint8_t *)self->kept + from * size, count * size);
}

eddy_status eddy_block_cursor_read(void **out, eddy_block_cursor *self, const eddy_rows *rows,
                                   eddy_lane lane, eddy_error *err) {
    uint64_t block = (self->offset + rows->start) / EDDY_BLOCK;
    size_t phase = (self->offset + rows->start) % EDDY_BLOCK;
    *out = eddy_cursor_output(&self->cursor, rows, lane);
    if (phase == 0 && rows->count == EDDY_BLOCK)
        return self->decode(*out, lane, &self->cursor, block, err);

    EDDY_TRY(keep(self, block, lane, err));
    size_t head = EDDY_MIN(rows->count, EDDY_BLOCK - phase);
    bool is_aimed = rows->target != NULL && rows->target_lane == lane;
    if (head == rows->count && lane != EDDY_LANE_BIT && !is_aimed) {
        *out = (uint8_t *)self->kept + phase * eddy_lane_size(lane);
        return EDDY_OK;
    }
    copy_kept(*out, 0, self, phase, head);
    if (head < rows->count) {
        EDDY_TRY(keep(self, block + 1, lane, err));
        copy_kept(*out, head, self, 0, rows->count - head);
    }
    return EDDY_OK;
}
