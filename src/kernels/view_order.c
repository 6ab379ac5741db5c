// A view is four 32-bit lanes: its size, its prefix, and two more of a short string's bytes. So a
// comparison of 16 views fills a word with a nibble for each, and the logic runs on those.
#include "kernels/view_order.h"

#include "kernels/masks.h"

enum {
    GROUP = 16,
    VIEWS_PER_REGISTER = EDDY_VECTOR_BYTES / sizeof(eddy_view)
};

// Packs the lowest bits of the nibbles.
EDDY_INLINE uint64_t every_fourth(uint64_t bits) {
#ifdef __BMI2__
    return _pext_u64(bits, 0x1111111111111111);
#else
    bits &= 0x1111111111111111;
    bits = (bits | bits >> 3) & 0x0303030303030303;
    bits = (bits | bits >> 6) & 0x000f000f000f000f;
    bits = (bits | bits >> 12) & 0x000000ff000000ff;
    return (bits | bits >> 24) & 0xffff;
#endif
}

// Lanes then order as their bytes do.
EDDY_INLINE eddy_vec_u32 big_endian(eddy_vec_u32 lanes) {
#ifdef EDDY_FOR_AVX512
    __m512i order = _mm512_set4_epi32(0x0c0d0e0f, 0x08090a0b, 0x04050607, 0x00010203);
    return (eddy_vec_u32)_mm512_shuffle_epi8((__m512i)lanes, order);
#elif defined(EDDY_FOR_AVX2)
    __m128i order = _mm_set_epi32(0x0c0d0e0f, 0x08090a0b, 0x04050607, 0x00010203);
    return (eddy_vec_u32)_mm256_shuffle_epi8((__m256i)lanes, _mm256_broadcastsi128_si256(order));
#else
    eddy_vec_u16 halves = (eddy_vec_u16)(lanes << 16 | lanes >> 16);
    return (eddy_vec_u32)(halves << 8 | halves >> 8);
#endif
}

EDDY_INLINE void compare_group(uint64_t *passes, uint64_t *unsure, const eddy_view *left,
                               const eddy_view *right, bool is_less) {
    uint64_t equal = 0;
    uint64_t less = 0;
    uint64_t has_long = 0;
#pragma GCC unroll 4
    for (size_t first = 0; first < GROUP; first += 4 * VIEWS_PER_REGISTER) {
        eddy_vec_u8 are_equal[4], are_less[4], are_long[4];
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            eddy_vec_u32 a = *(const eddy_vec_u32 *)(left + first + i * VIEWS_PER_REGISTER);
            eddy_vec_u32 b = *(const eddy_vec_u32 *)(right + first + i * VIEWS_PER_REGISTER);
            are_equal[i] = (eddy_vec_u8)(a == b);
            are_less[i] = (eddy_vec_u8)(big_endian(a) < big_endian(b));
            // Only strings of one size can be equal.
            are_long[i] = (eddy_vec_u8)(a > EDDY_INLINE_SIZE);
            if (is_less)
                are_long[i] |= (eddy_vec_u8)(b > EDDY_INLINE_SIZE);
        }
        equal |= eddy_masks_to_bits(are_equal, 4) << (4 * first);
        has_long |= eddy_masks_to_bits(are_long, 4) << (4 * first);
        if (is_less)
            less |= eddy_masks_to_bits(are_less, 4) << (4 * first);
    }
    uint64_t is_tied = is_less ? equal >> 1 : equal & equal >> 1;
    *unsure = every_fourth(is_tied & has_long);
    if (!is_less) {
        *passes = every_fourth(is_tied & ~has_long & equal >> 2 & equal >> 3);
        return;
    }
    // Padding is zeros, so where all twelve bytes agree the shorter string comes first.
    uint64_t rest_is_less = less >> 2 | (equal >> 2 & (less >> 3 | (equal >> 3 & less)));
    *passes = every_fourth(less >> 1 | (is_tied & ~has_long & rest_is_less));
}

// A whole group to read from: the side's own views, or else `room`.
EDDY_INLINE const eddy_view *group_at(eddy_view *room, eddy_view_side side, size_t row,
                                      size_t count) {
    if (side.is_constant)
        return room;
    if (row + GROUP <= count)
        return side.views + row;
    memcpy(room, side.views + row, (count - row) * sizeof *room);
    return room;
}

EDDY_INLINE void compare(uint64_t *passes, uint64_t *unsure, eddy_view_side left,
                         eddy_view_side right, size_t count, bool is_less) {
    eddy_view rooms[2][GROUP];
    for (size_t i = 0; i < GROUP && count > 0; i++) {
        rooms[0][i] = left.views[0];
        rooms[1][i] = right.views[0];
    }
    for (size_t row = 0; row < count; row += GROUP) {
        uint64_t passed = 0;
        uint64_t tied = 0;
        compare_group(&passed, &tied, group_at(rooms[0], left, row, count),
                      group_at(rooms[1], right, row, count), is_less);
        size_t shift = row % 64;
        passes[row / 64] = (shift > 0 ? passes[row / 64] : 0) | passed << shift;
        unsure[row / 64] = (shift > 0 ? unsure[row / 64] : 0) | tied << shift;
    }
}

static void equal(uint64_t *passes, uint64_t *unsure, eddy_view_side left, eddy_view_side right,
                  size_t count) {
    compare(passes, unsure, left, right, count, false);
}

static void less(uint64_t *passes, uint64_t *unsure, eddy_view_side left, eddy_view_side right,
                 size_t count) {
    compare(passes, unsure, left, right, count, true);
}

const eddy_view_order_kernels EDDY_PER_ISA(eddy_view_order_kernels) = {.equal = equal,
                                                                       .less = less};
