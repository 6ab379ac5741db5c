// Staging nested values, as plain copies of at most a block of rows each.
#include "engine/run.h"
#include "file/write/stage.h"

// A piece has a node and a buffer at every level, so those of few rows are joined.
enum {
    SMALL_PIECE_ROWS = 32,
    MOST_SMALL_PIECES = 32
};

static uint64_t offset_at(const eddy_array *offsets, uint64_t row) {
    return eddy_integer_at(offsets->buffers[0].data, offsets->dtype->lane, row);
}

// What rows of a plain array take once they are flat at every level. It adds up over rows, and
// nothing under a null counts but its blank.
static uint64_t bytes_of(const eddy_array *plain, uint64_t start, uint64_t stop) {
    const eddy_dtype *dtype = plain->dtype->storage;
    uint64_t bytes = (stop - start) * eddy_lane_size(dtype->lane);
    if (dtype->lane == EDDY_LANE_VIEW)
        return bytes + offset_at(plain->children[0], stop) - offset_at(plain->children[0], start);
    if (dtype->kind == EDDY_KIND_FIXED_SIZE_LIST)
        return bytes +
               bytes_of(plain->children[0], start * dtype->list_size, stop * dtype->list_size);
    if (dtype->kind == EDDY_KIND_LIST || dtype->kind == EDDY_KIND_MAP) {
        const eddy_array *offsets = plain->children[1];
        return bytes +
               bytes_of(plain->children[0], offset_at(offsets, start), offset_at(offsets, stop));
    }
    for (size_t i = 0; i < plain->child_count; i++)
        bytes += bytes_of(plain->children[i], start, stop);
    return bytes;
}

static eddy_status copy_rows(eddy_array **out, const eddy_array *array, uint64_t start,
                             size_t count, eddy_error *err) {
    eddy_array *slice = NULL;
    EDDY_TRY(eddy_array_slice(&slice, array, start, start + count, err));
    eddy_status status = eddy_array_materialize(out, slice, EDDY_STRINGS_PLAIN, err);
    eddy_array_release(slice);
    return status;
}

// Takes the caller's reference to `piece`, on failure too.
static eddy_status push_piece(eddy_chunk_rows *rows, eddy_array *piece, eddy_error *err) {
    eddy_status status = eddy_list_push(&rows->arena, &rows->pieces, err, piece);
    if (status != EDDY_OK)
        eddy_array_release(piece);
    return status;
}

static eddy_status join_small_pieces(eddy_stage *stage, eddy_error *err) {
    eddy_chunk_rows *rows = &stage->rows;
    size_t first = rows->pieces.count - stage->small_pieces;
    eddy_array *all = NULL;
    eddy_array *joined = NULL;
    EDDY_TRY(eddy_array_concatenate(&all, &rows->pieces.items[first], stage->small_pieces, err));
    eddy_status status = eddy_array_materialize(&joined, all, EDDY_STRINGS_PLAIN, err);
    eddy_array_release(all);
    EDDY_TRY(status);
    while (rows->pieces.count > first)
        eddy_array_release(rows->pieces.items[--rows->pieces.count]);
    stage->small_pieces = 0;
    return push_piece(rows, joined, err);
}

// Copies the next rows, as far as the one that fills the chunk.
static eddy_status next_piece(eddy_array **out, const eddy_stage *stage, const eddy_array *array,
                              uint64_t row, eddy_error *err) {
    size_t count = eddy_stage_next_count(stage, array->length - row);
    EDDY_TRY(copy_rows(out, array, row, count, err));
    if (eddy_stage_has_room(stage, bytes_of(*out, 0, count - 1)))
        return EDDY_OK;
    count = 1;
    while (eddy_stage_has_room(stage, bytes_of(*out, 0, count)))
        count++;
    eddy_array_release(*out);
    *out = NULL;
    return copy_rows(out, array, row, count, err);
}

eddy_status eddy_stage_nested(eddy_stage *stage, const eddy_array *array, uint64_t *row,
                              eddy_error *err) {
    while (*row < array->length && !stage->is_full) {
        eddy_array *piece = NULL;
        EDDY_TRY(next_piece(&piece, stage, array, *row, err));
        EDDY_TRY(push_piece(&stage->rows, piece, err));
        *row += piece->length;
        eddy_stage_advance(stage, piece->length, bytes_of(piece, 0, piece->length));
        stage->small_pieces = piece->length < SMALL_PIECE_ROWS ? stage->small_pieces + 1 : 0;
        if (stage->small_pieces == MOST_SMALL_PIECES)
            EDDY_TRY(join_small_pieces(stage, err));
    }
    return EDDY_OK;
}
