#include "encodings/strings/rows.h"

#include <inttypes.h>

#include "base/utf8.h"
#include "kernels/bits.h"
#include "kernels/move.h"

// Up to this many rows of a block, gathering their offsets beats reading all.
enum {
    FEW_ROWS = 24
};

size_t eddy_wanted_count(const eddy_rows *rows, eddy_isa isa) {
    if (rows->demand == NULL)
        return rows->count;
    return eddy_bit_kernels_for(isa)->count(rows->demand, rows->count);
}

size_t eddy_wanted_places(uint64_t *out, const eddy_rows *rows, eddy_isa isa) {
    const uint64_t *wanted = rows->demand != NULL ? rows->demand : EDDY_ALL_BITS.words;
    return eddy_bit_kernels_for(isa)->positions(out, wanted, rows->count, 0);
}

eddy_status eddy_extents_open(eddy_extents **out, const eddy_array *offsets, eddy_binding *binding,
                              eddy_error *err) {
    *out = eddy_arena_allocate(&binding->arena, sizeof **out);
    if (*out == NULL)
        return eddy_fail_memory(err);
    return eddy_cursor_open(&(*out)->offsets, offsets, binding, err);
}

static eddy_status read_into(uint64_t *out, eddy_cursor *cursor, const eddy_rows *rows,
                             eddy_error *err) {
    eddy_vector offsets;
    EDDY_TRY(eddy_cursor_read(&offsets, cursor, rows, err));
    eddy_vector_write(out, EDDY_LANE_U64, &offsets, eddy_cursor_isa(cursor));
    return EDDY_OK;
}

eddy_status eddy_extents_read_all(eddy_extents *extents, const eddy_rows *rows, eddy_error *err) {
    eddy_rows first = {.start = rows->start, .count = EDDY_MIN(rows->count + 1, EDDY_BLOCK)};
    EDDY_TRY(read_into(extents->all, extents->offsets, &first, err));
    if (rows->count < EDDY_BLOCK)
        return EDDY_OK;
    uint64_t last = rows->start + EDDY_BLOCK;
    return read_into(extents->all + EDDY_BLOCK, extents->offsets,
                     &(eddy_rows){.indices = &last, .count = 1}, err);
}

eddy_status eddy_extents_read_ends(eddy_extents *extents, const eddy_rows *rows, eddy_error *err) {
    uint64_t ends[2] = {rows->start, rows->start + rows->count};
    return read_into(extents->pairs, extents->offsets, &(eddy_rows){.indices = ends, .count = 2},
                     err);
}

// Clears `*do_fit` if an offset would lose its upper bits.
static eddy_status read_narrow(bool *do_fit, uint32_t *out, eddy_extents *extents,
                               const eddy_rows *rows, eddy_error *err) {
    eddy_isa isa = eddy_cursor_isa(extents->offsets);
    eddy_vector offsets;
    EDDY_TRY(eddy_cursor_read(&offsets, extents->offsets, rows, err));
    if (eddy_lane_size(eddy_vector_values(&offsets)->lane) > sizeof *out) {
        eddy_vector_flatten(&offsets, EDDY_LANE_U64, extents->all, isa);
        *do_fit &= eddy_move_kernels_for(isa)->greatest[3](offsets.data, rows->count) <= UINT32_MAX;
    }
    if (offsets.data != out || offsets.form != EDDY_FORM_FLAT || offsets.lane != EDDY_LANE_U32)
        eddy_vector_write(out, EDDY_LANE_U32, &offsets, isa);
    return EDDY_OK;
}

eddy_status eddy_extents_read_narrow(bool *do_fit, uint32_t *out, eddy_extents *extents,
                                     const eddy_rows *rows, eddy_error *err) {
    eddy_rows first = {.start = rows->start,
                       .count = EDDY_MIN(rows->count + 1, EDDY_BLOCK),
                       .target = out,
                       .target_lane = EDDY_LANE_U32};
    *do_fit = true;
    EDDY_TRY(read_narrow(do_fit, out, extents, &first, err));
    if (rows->count < EDDY_BLOCK)
        return EDDY_OK;
    uint64_t last = rows->start + EDDY_BLOCK;
    return read_narrow(do_fit, out + EDDY_BLOCK, extents,
                       &(eddy_rows){.indices = &last, .count = 1}, err);
}

static eddy_status gather_pairs(eddy_extents *extents, const eddy_rows *rows, eddy_error *err) {
    uint64_t *indices = extents->all;
    for (size_t done = 0; done < extents->count; done += EDDY_BLOCK / 2) {
        size_t count = EDDY_MIN(extents->count - done, EDDY_BLOCK / 2);
        for (size_t i = 0; i < count; i++) {
            indices[2 * i] = eddy_row_at(rows, extents->places[done + i]);
            indices[2 * i + 1] = indices[2 * i] + 1;
        }
        EDDY_TRY(read_into(extents->pairs + 2 * done, extents->offsets,
                           &(eddy_rows){.indices = indices, .count = 2 * count}, err));
    }
    return EDDY_OK;
}

eddy_status eddy_extents_read_wanted(eddy_extents *extents, const eddy_rows *rows, uint64_t limit,
                                     eddy_error *err) {
    extents->count = eddy_wanted_places(extents->places, rows, eddy_cursor_isa(extents->offsets));
    if (rows->indices != NULL || extents->count <= FEW_ROWS) {
        EDDY_TRY(gather_pairs(extents, rows, err));
    } else {
        EDDY_TRY(eddy_extents_read_all(extents, rows, err));
        for (size_t i = 0; i < extents->count; i++)
            memcpy(&extents->pairs[2 * i], &extents->all[extents->places[i]], 2 * sizeof(uint64_t));
    }
    for (size_t i = 0; i < extents->count; i++) {
        const uint64_t *pair = &extents->pairs[2 * i];
        if (pair[0] > pair[1] || pair[1] > limit) {
            return eddy_fail_corrupt(err,
                                     "a string's offsets, %" PRId64 " and %" PRId64
                                     ", are not in order between 0 and %" PRIu64,
                                     (int64_t)pair[0], (int64_t)pair[1], limit);
        }
    }
    return EDDY_OK;
}

bool eddy_strings_are_utf8(const uint8_t *bytes, const uint32_t *bounds, size_t count,
                           eddy_isa isa) {
    const eddy_text_kernels *kernels = eddy_text_kernels_for(isa);
    size_t size = bounds[count] - bounds[0];
    if (size == 0 || kernels->is_ascii(bytes + bounds[0], size))
        return true;
    // Empty strings at the end have no first byte.
    while (bounds[count - 1] == bounds[count])
        count--;
    // Signed, the bytes that continue a character are the least of all.
    int8_t least = 0;
#pragma GCC unroll 8
    for (size_t i = 1; i < count; i++) {
        int8_t first = (int8_t)bytes[bounds[i]];
        least = EDDY_MIN(least, first);
    }
    return !eddy_utf8_is_continuation((uint8_t)least) && kernels->is_utf8(bytes + bounds[0], size);
}
