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
static void look_up_bytes(uint64_t *out, const uint8_t *indices, size_t words,
                          const uint64_t *table, uint64_t size) {
    uint64_t kept[4] = {0};
    for (size_t i = 0; i < eddy_words_for(size); i++)
        kept[i] = table[i] & eddy_low_bits(size - 64 * i);
    eddy_vec_u8 lower = repeat_words(kept[0], kept[1]);
    eddy_vec_u8 upper = repeat_words(kept[2], kept[3]);
    eddy_vec_u8 powers = repeat_words(0x8040201008040201, 0);
    for (size_t word = 0; word < words; word++) {
        uint64_t bits = 0;
        for (size_t i = 0; i < 64; i += EDDY_VECTOR_BYTES) {
            eddy_vec_u8 index = *(const eddy_vec_u8 *)(indices + 64 * word + i);
            eddy_vec_u8 byte = (eddy_vec_u8)((eddy_vec_u16)index >> 3) & 15;
            eddy_vec_u8 is_upper = (eddy_vec_u8)((eddy_vec_i8)index < 0);
            eddy_vec_u8 found =
                (eddy_shuffle(lower, byte) & ~is_upper) | (eddy_shuffle(upper, byte) & is_upper);
            bits |=
                eddy_lanes_to_bits((eddy_vec_u8)((found & eddy_shuffle(powers, index & 7)) != 0), 1)
                << i;
        }
        out[word] = bits;
    }
}

#define DEFINE_TABLE(name, T)                                                                      \
    static void table_##name(uint64_t *out, const void *values, size_t count, uint64_t low,        \
                             const uint64_t *table, uint64_t size) {                               \
        size_t done = 0;                                                                           \
        if (size <= SHUFFLED_BITS) {                                                               \
            _Alignas(64) uint8_t indices[EDDY_BLOCK];                                              \
            done = count / 64 * 64;                                                                \
            for (size_t i = 0; i < done; i++) {                                                    \
                T index = (T)(((const T *)values)[i] - (T)low);                                    \
                indices[i] = (uint8_t)EDDY_MIN(index, (T)UINT8_MAX);                               \
            }                                                                                      \
            look_up_bytes(out, indices, done / 64, table, size);                                   \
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
