// Between bitmaps and masks, which are registers whose lanes are all ones or all zeros, and other
// ways to rearrange lanes. Only kernel sources include this.
#pragma once

#include "kernels/simd.h"

#if defined(EDDY_FOR_AVX2) || defined(EDDY_FOR_NEON) ||                                            \
    (defined(EDDY_FOR_BASELINE) && defined(__x86_64__))
#define EDDY_NARROWS_MASKS

// Two masks as one, with lanes half as wide.
EDDY_INLINE eddy_vec_u8 eddy_masks_halve(eddy_vec_u8 first, eddy_vec_u8 second) {
#if defined(EDDY_FOR_AVX2)
    return (eddy_vec_u8)_mm256_packs_epi16((__m256i)first, (__m256i)second);
#elif defined(EDDY_FOR_NEON)
    return (eddy_vec_u8)vuzp1q_u8((uint8x16_t)first, (uint8x16_t)second);
#else
    return (eddy_vec_u8)_mm_packs_epi16((__m128i)first, (__m128i)second);
#endif
}

// AVX2 packs each half of a register on its own. This puts the bytes back in the order of rows.
EDDY_INLINE eddy_vec_u8 eddy_masks_reorder(eddy_vec_u8 bytes, size_t size) {
#if defined(EDDY_FOR_AVX2)
    if (size == 4)
        return (eddy_vec_u8)_mm256_permutevar8x32_epi32((__m256i)bytes,
                                                        _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    __m256i joined = _mm256_permute4x64_epi64((__m256i)bytes, 0xd8);
    __m128i pairs = _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    return (eddy_vec_u8)(size == 2
                             ? joined
                             : _mm256_shuffle_epi8(joined, _mm256_broadcastsi128_si256(pairs)));
#else
    (void)size;
    return bytes;
#endif
}
#endif

// A bit for each lane of `size` masks in a row, whose lanes have `size` bytes. Narrowing them to
// one register of bytes first saves most of the slow moves out of the vector unit.
EDDY_INLINE uint64_t eddy_masks_to_bits(const eddy_vec_u8 *masks, size_t size) {
    if (size == 1)
        return eddy_lanes_to_bits(masks[0], 1);
#ifdef EDDY_NARROWS_MASKS
    eddy_vec_u8 bytes = eddy_masks_halve(masks[0], masks[1]);
    if (size >= 4)
        bytes = eddy_masks_halve(bytes, eddy_masks_halve(masks[2], masks[3]));
    if (size == 8)
        bytes = eddy_masks_halve(bytes, eddy_masks_halve(eddy_masks_halve(masks[4], masks[5]),
                                                         eddy_masks_halve(masks[6], masks[7])));
    return eddy_lanes_to_bits(eddy_masks_reorder(bytes, size), 1);
#else
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        bits |= eddy_lanes_to_bits(masks[i], size) << (i * EDDY_VECTOR_BYTES / size);
    return bits;
#endif
}

// The mask whose lanes of `size` bytes, at most a register, follow the bits of `word` from `first`
// on, which is a multiple of their number. With a constant `first`, neighbours share a broadcast.
EDDY_INLINE eddy_vec_u8 eddy_bits_to_mask(uint64_t word, size_t first, size_t size) {
    uint64_t bits = word >> first;
#ifdef EDDY_FOR_AVX512
    if (size <= 2)
        return (eddy_vec_u8)(size == 1 ? _mm512_movm_epi8(bits)
                                       : _mm512_movm_epi16((__mmask32)bits));
    if (size == 4)
        return (eddy_vec_u8)_mm512_movm_epi32((__mmask16)bits);
    if (size > 8)
        bits = size == 16 ? _pdep_u64(bits, 0x55) * 3 : _pdep_u64(bits, 0x11) * 15;
    return (eddy_vec_u8)_mm512_movm_epi64((__mmask8)bits);
#else
    if (size == 1) {
        eddy_vec_u64 spread = {0};
#pragma GCC unroll 8
        for (size_t i = 0; i < EDDY_VECTOR_BYTES / 8; i++)
            spread[i] = (bits >> (8 * i) & 0xff) * 0x0101010101010101;
        return (eddy_vec_u8)((eddy_vec_u8)(spread & 0x8040201008040201) != 0);
    }
    eddy_vec_u16 selector = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < EDDY_VECTOR_BYTES / 2; i++)
        selector[i] = (uint16_t)(1U << (first % 16 + 2 * i / size));
    return (eddy_vec_u8)((selector & (uint16_t)(word >> (first / 16 * 16))) == selector);
#endif
}

// Looks indices below 16 up in each 16 bytes of `table`.
EDDY_INLINE eddy_vec_u8 eddy_shuffle(eddy_vec_u8 table, eddy_vec_u8 indices) {
#if defined(EDDY_FOR_AVX512)
    return (eddy_vec_u8)_mm512_shuffle_epi8((__m512i)table, (__m512i)indices);
#elif defined(EDDY_FOR_AVX2)
    return (eddy_vec_u8)_mm256_shuffle_epi8((__m256i)table, (__m256i)indices);
#elif defined(EDDY_FOR_NEON)
    return (eddy_vec_u8)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)indices);
#else
    for (size_t i = 0; i < EDDY_VECTOR_BYTES; i++)
        indices[i] = table[indices[i]];
    return indices;
#endif
}
