// Plain arrays that the engine reads where they lie, without a cursor.
#pragma once

#include "base/bitmap.h"
#include "encodings/plain.h"

static inline bool eddy_array_is_bitmap(const eddy_array *array) {
    return array->encoding == &eddy_encoding_bool && !eddy_buffer_is_partial(array->buffers[0]);
}

// Whether buffer 0 has all the values, in the dtype's lane, and any validity is a bare bitmap.
static inline bool eddy_array_is_in_place(const eddy_array *array) {
    const eddy_array *validity = array->validity;
    if (validity != NULL && (!eddy_array_is_bitmap(validity) || validity->validity != NULL))
        return false;
    bool has_own_lane = array->encoding == &eddy_encoding_decimal
                            ? ((const eddy_decimal_state *)array->state)->lane == array->dtype->lane
                            : array->encoding == &eddy_encoding_primitive;
    return has_own_lane ? !eddy_buffer_is_partial(array->buffers[0]) : eddy_array_is_bitmap(array);
}

static inline uint64_t eddy_bitmap_offset(const eddy_array *bitmap) {
    return ((const eddy_bool_state *)bitmap->state)->offset;
}

// Copies `count` rows of a bitmap from `start`.
static inline void eddy_in_place_copy(uint64_t *out, const eddy_array *bitmap, uint64_t start,
                                      size_t count) {
    eddy_bits_copy(out, 0, bitmap->buffers[0].data, eddy_bitmap_offset(bitmap) + start, count);
}

// The same rows as `words` readable words: the bitmap's own, or a copy in `storage`.
static inline const uint64_t *eddy_in_place_bits(uint64_t *storage, size_t words,
                                                 const eddy_array *bitmap, uint64_t start,
                                                 size_t count) {
    uint64_t bit = eddy_bitmap_offset(bitmap) + start;
    const uint8_t *first = bitmap->buffers[0].data + bit / 8;
    if (count == 64 * words && bit % 8 == 0 && (uintptr_t)first % sizeof(uint64_t) == 0)
        return (const uint64_t *)first;
    eddy_in_place_copy(storage, bitmap, start, count);
    return storage;
}

// The data of a vector for at most a block of rows. Only booleans may need `storage`.
static inline const void *eddy_in_place_values(eddy_block_bits *storage, const eddy_array *array,
                                               uint64_t start, size_t count) {
    if (array->dtype->lane == EDDY_LANE_BIT)
        return eddy_in_place_bits(storage->words, EDDY_BLOCK_WORDS, array, start, count);
    return array->buffers[0].data + (start << eddy_lane_log2(array->dtype->lane));
}
