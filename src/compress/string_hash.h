// Hashing and comparing the strings behind views.
#pragma once

#include "array/vector.h"

static inline uint64_t eddy_hash_words(uint64_t first, uint64_t second) {
    eddy_u128 product = (eddy_u128)(first ^ 0x9e3779b97f4a7c15) * (second ^ 0xd6e8feb86659fd93);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

// Of more than EDDY_INLINE_SIZE bytes.
static inline uint64_t eddy_hash_long(const uint8_t *bytes, size_t size) {
    uint64_t hash = size;
    size_t done = 0;
    for (; done + 16 < size; done += 16)
        hash = eddy_hash_words(eddy_load_u64(bytes + done), eddy_load_u64(bytes + done + 8) + hash);
    size_t last = EDDY_MAX(size, 16) - 16;
    return eddy_hash_words(eddy_load_u64(bytes + last), eddy_load_u64(bytes + size - 8) + hash);
}

// Use its high bits.
static inline uint64_t eddy_hash_view(const eddy_view *view, const eddy_heap_entry *heap) {
    uint64_t hash = view->size <= EDDY_INLINE_SIZE
                        ? eddy_hash_words(eddy_load_u64(view), eddy_load_u64(&view->source))
                        : eddy_hash_long(eddy_view_bytes(view, heap).data, view->size);
    return hash * 0x9fb21c651e98df25;
}

// Of more than EDDY_INLINE_SIZE bytes.
static inline bool eddy_long_bytes_equal(const uint8_t *left, const uint8_t *right, size_t size) {
    if (size > 32)
        return memcmp(left, right, size) == 0;
    size_t second = EDDY_MIN(size - 8, 8);
    size_t third = EDDY_MAX(size, 16) - 16;
    return ((eddy_load_u64(left) ^ eddy_load_u64(right)) |
            (eddy_load_u64(left + second) ^ eddy_load_u64(right + second)) |
            (eddy_load_u64(left + third) ^ eddy_load_u64(right + third)) |
            (eddy_load_u64(left + size - 8) ^ eddy_load_u64(right + size - 8))) == 0;
}

static inline bool eddy_views_equal(const eddy_view *left, const eddy_heap_entry *left_heap,
                                    const eddy_view *right, const eddy_heap_entry *right_heap) {
    if (eddy_load_u64(left) != eddy_load_u64(right))
        return false;
    if (left->size <= EDDY_INLINE_SIZE)
        return eddy_load_u64(&left->source) == eddy_load_u64(&right->source);
    return eddy_long_bytes_equal(eddy_view_bytes(left, left_heap).data,
                                 eddy_view_bytes(right, right_heap).data, left->size);
}
