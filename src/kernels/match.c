#include "kernels/match.h"

#include "kernels/masks.h"

// Sets `out` from `LANES`, an expression in the register `value`, and from `ONE`, the same test of
// the single value `value`, for the rows left over.
#define FILL_WORDS(name, T, LANES, ONE)                                                            \
    for (size_t word = 0; word < count / 64; word++) {                                             \
        uint64_t bits = 0;                                                                         \
        for (size_t i = 0; i < 64; i += EDDY_VECTOR_BYTES) {                                       \
            const eddy_vec_##name *next = (const void *)((const T *)values + 64 * word + i);       \
            eddy_vec_u8 masks[8] = {{0}};                                                          \
            for (size_t k = 0; k < sizeof(T); k++) {                                               \
                eddy_vec_##name value = next[k];                                                   \
                masks[k] = (eddy_vec_u8)(LANES);                                                   \
            }                                                                                      \
            bits |= eddy_masks_to_bits(masks, sizeof(T)) << i;                                     \
        }                                                                                          \
        out[word] = bits;                                                                          \
    }                                                                                              \
    if (count % 64 != 0) {                                                                         \
        uint64_t bits = 0;                                                                         \
        for (size_t i = count / 64 * 64; i < count; i++) {                                         \
            T value = ((const T *)values)[i];                                                      \
            bits |= (uint64_t)(ONE) << (i % 64);                                                   \
        }                                                                                          \
        out[count / 64] = bits;                                                                    \
    }

// `value - low <= span`, as the one addition and one signed comparison that every CPU has.
#define DEFINE_RANGE(width)                                                                        \
    static void range_u##width(uint64_t *out, const void *values, size_t count, uint64_t low,      \
                               uint64_t span) {                                                    \
        typedef uint##width##_t item;                                                              \
        item top = (item)1 << ((width)-1);                                                         \
        if ((item)span == (item)-1) {                                                              \
            memset(out, 0xff, eddy_words_for(count) * sizeof *out);                                \
            return;                                                                                \
        }                                                                                          \
        item shift = (item)(top - low);                                                            \
        int##width##_t limit = (int##width##_t)(item)(span + 1 + top);                             \
        FILL_WORDS(u##width, item, (eddy_vec_i##width)(value + shift) < limit,                     \
                   (item)(value - low) <= (item)span)                                              \
    }
DEFINE_RANGE(8)
DEFINE_RANGE(16)
DEFINE_RANGE(32)
DEFINE_RANGE(64)

// A NaN fails every comparison, so it passes "not outside" and fails "inside".
#define DEFINE_FLOAT_RANGE(name, T)                                                                \
    static void range_##name(uint64_t *out, const T *values, size_t count, T low, T high,          \
                             bool with_nan) {                                                      \
        if (with_nan) {                                                                            \
            FILL_WORDS(name, T, ~((value < low) | (value > high)), !(value < low || value > high)) \
        } else {                                                                                   \
            FILL_WORDS(name, T, (value >= low) & (value <= high), value >= low && value <= high)   \
        }                                                                                          \
    }
DEFINE_FLOAT_RANGE(f32, float)
DEFINE_FLOAT_RANGE(f64, double)

// The most bits in a table that shuffles look up; index 255 stands for every value outside it. The
// baseline has no shuffle instruction, and is better off without.
#ifdef EDDY_FOR_BASELINE
enum {
    SHUFFLED_BITS = 0
};
#else
enum {
    SHUFFLED_BITS = 255
};
#endif

EDDY_INLINE eddy_vec_u8 repeat_words(uint64_t first, uint64_t second) {
    eddy_vec_u64 words;
    for (size_t i = 0; i < EDDY_VECTOR_BYTES / 8; i++)
        words[i] = i % 2 == 0 ? first : second;
    return (eddy_vec_u8)words;
}

// A small table stays in two registers, where byte shuffles look it up.
EDDY_INLINE eddy_vec_u8 look_up_register(eddy_vec_u8 index, eddy_vec_u8 lower, eddy_vec_u8 upper,
                                         bool has_upper) {
    eddy_vec_u8 powers = repeat_words(0x8040201008040201, 0);
    eddy_vec_u8 byte = (eddy_vec_u8)((eddy_vec_u16)index >> 3) & 15;
    eddy_vec_u8 is_upper = (eddy_vec_u8)((eddy_vec_i8)index < 0);
    eddy_vec_u8 found = eddy_shuffle(lower, byte) & ~is_upper;
    if (has_upper)
        found |= eddy_shuffle(upper, byte) & is_upper;
    eddy_vec_u8 power = eddy_shuffle(powers, index & 7);
    return (eddy_vec_u8)((found & power) == power);
}

// A table with at most this many bits is spelt out as bytes, and takes a single shuffle.
enum {
    TINY_BITS = 16
};

// `bits` is the size of the table, rounded up to TINY_BITS, 128 or 256.
EDDY_INLINE void look_up_words(uint64_t *out, const uint8_t *values, size_t words, uint8_t low,
                               const uint64_t table[4], size_t bits) {
    eddy_vec_u8 lower = repeat_words(table[0], table[1]);
    eddy_vec_u8 upper = repeat_words(table[2], table[3]);
    eddy_vec_u8 counting = repeat_words(0x0706050403020100, 0x0f0e0d0c0b0a0908);
    eddy_vec_u8 tiny = look_up_register(counting, lower, upper, false);
    for (size_t word = 0; word < words; word++) {
        uint64_t passes = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < 64; i += EDDY_VECTOR_BYTES) {
            eddy_vec_u8 index = *(const eddy_vec_u8 *)(values + 64 * word + i) - low;
            eddy_vec_u8 known = index % TINY_BITS;
            eddy_vec_u8 found;
            if (bits == TINY_BITS)
                found = eddy_shuffle(tiny, known) & (eddy_vec_u8)(known == index);
            else
                found = look_up_register(index, lower, upper, bits > 128);
            passes |= eddy_lanes_to_bits(found, 1) << i;
        }
        out[word] = passes;
    }
}

static void look_up_bytes(uint64_t *out, const uint8_t *values, size_t words, uint8_t low,
                          const uint64_t *table, uint64_t size) {
    uint64_t kept[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        kept[i] = 64 * i < size ? table[i] & eddy_low_bits(size - 64 * i) : 0;
    if (size <= TINY_BITS)
        look_up_words(out, values, words, low, kept, TINY_BITS);
    else if (size <= 128)
        look_up_words(out, values, words, low, kept, 128);
    else
        look_up_words(out, values, words, low, kept, 256);
}

// Looks values of two or four bytes up in a larger table, which is not empty. Returns how many.
EDDY_INLINE size_t gather_bits(uint64_t *out, const uint8_t *values, size_t count, uint64_t low,
                               const uint64_t *table, uint64_t size, size_t width) {
    size_t done = 0;
#if defined(EDDY_FOR_AVX2) || defined(EDDY_FOR_AVX512)
    size_t stop = width == 2 || width == 4 ? count / 64 * 64 : 0;
    __m256i lows = _mm256_set1_epi32((int)low);
    __m256i last = _mm256_set1_epi32((int)EDDY_MIN(size - 1, UINT32_MAX));
    for (; done < stop; done += 8) {
        const void *eight = values + done * width;
        __m256i index = width == 2 ? _mm256_cvtepu16_epi32(_mm_sub_epi16(
                                         _mm_loadu_si128(eight), _mm_set1_epi16((short)low)))
                                   : _mm256_sub_epi32(_mm256_loadu_si256(eight), lows);
        __m256i known = _mm256_min_epu32(index, last);
        __m256i words = _mm256_i32gather_epi32((const int *)table, _mm256_srli_epi32(known, 5), 4);
        __m256i on_top =
            _mm256_sllv_epi32(words, _mm256_andnot_si256(known, _mm256_set1_epi32(31)));
        __m256i found = _mm256_and_si256(on_top, _mm256_cmpeq_epi32(known, index));
        ((uint8_t *)out)[done / 8] = (uint8_t)_mm256_movemask_ps((__m256)found);
    }
#endif
    (void)out, (void)values, (void)count, (void)low, (void)table, (void)size, (void)width;
    return done;
}

#define DEFINE_TABLE(name, T)                                                                      \
    static void table_##name(uint64_t *out, const void *values, size_t count, uint64_t low,        \
                             const uint64_t *table, uint64_t size) {                               \
        size_t done = count / 64 * 64;                                                             \
        if (size > SHUFFLED_BITS) {                                                                \
            done = gather_bits(out, values, count, low, table, size, sizeof(T));                   \
        } else if (sizeof(T) == 1) {                                                               \
            look_up_bytes(out, values, done / 64, (uint8_t)low, table, size);                      \
        } else {                                                                                   \
            _Alignas(64) uint8_t indices[EDDY_BLOCK];                                              \
            for (size_t i = 0; i < done; i++) {                                                    \
                T index = (T)(((const T *)values)[i] - (T)low);                                    \
                indices[i] = (uint8_t)EDDY_MIN(index, (T)UINT8_MAX);                               \
            }                                                                                      \
            look_up_bytes(out, indices, done / 64, 0, table, size);                                \
        }                                                                                          \
        for (; done < count; done += 64) {                                                         \
            uint64_t bits = 0;                                                                     \
            for (size_t i = EDDY_MIN(count, done + 64); i > done && size > 0; i--) {               \
                uint64_t index = (T)(((const T *)values)[i - 1] - (T)low);                         \
                uint64_t word = table[EDDY_MIN(index, size - 1) / 64];                             \
                bits = 2 * bits + ((word >> (index % 64)) & (index < size));                       \
            }                                                                                      \
            out[done / 64] = bits;                                                                 \
        }                                                                                          \
    }
EDDY_FOR_EACH_UINT(DEFINE_TABLE)

const eddy_match_kernels EDDY_PER_ISA(eddy_match_kernels) = {
    .range = {range_u8, range_u16, range_u32, range_u64},
    .range_f32 = range_f32,
    .range_f64 = range_f64,
    .table = {table_u8, table_u16, table_u32, table_u64},
};
