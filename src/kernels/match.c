#include "kernels/match.h"

#include "kernels/simd.h"

// Sets `out` from `LANES`, an expression in the register `value`, and from `ONE`, the same test of
// the single value `value`, for the rows left over.
#define FILL_WORDS(name, T, LANES, ONE)                                                            \
    for (size_t word = 0; word < count / 64; word++) {                                             \
        uint64_t bits = 0;                                                                         \
        for (size_t i = 0; i < 64; i += EDDY_VECTOR_BYTES / sizeof(T)) {                           \
            eddy_vec_##name value = *(const eddy_vec_##name *)((const T *)values + 64 * word + i); \
            bits |= eddy_lanes_to_bits((eddy_vec_u8)(LANES), sizeof(T)) << i;                      \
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

#define DEFINE_RANGE(name, T)                                                                      \
    static void range_##name(uint64_t *out, const void *values, size_t count, uint64_t low,        \
                             uint64_t span) {                                                      \
        FILL_WORDS(name, T, value - (T)low <= (T)span, (T)(value - low) <= (T)span)                \
    }
EDDY_FOR_EACH_UINT(DEFINE_RANGE)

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

EDDY_INLINE uint64_t flags_to_bits(const uint8_t flags[64]) {
    uint64_t bits = 0;
    for (size_t i = 0; i < 64; i += EDDY_VECTOR_BYTES)
        bits |= eddy_lanes_to_bits((eddy_vec_u8)(*(const eddy_vec_u8 *)(flags + i) != 0), 1) << i;
    return bits;
}

// A table of up to 32 bits stays in a register, where a shift by lanes looks it up.
#define DEFINE_TABLE(name, T)                                                                      \
    static void table_##name(uint64_t *out, const void *values, size_t count, uint64_t low,        \
                             const uint64_t *table, uint64_t size) {                               \
        uint32_t small = size > 0 ? (uint32_t)(table[0] & eddy_low_bits(size)) : 0;                \
        for (size_t done = 0; done < count; done += 64) {                                          \
            const T *group = (const T *)values + done;                                             \
            uint8_t flags[64] = {0};                                                               \
            if (size <= 32 && count - done >= 64) {                                                \
                for (size_t i = 0; i < 64; i++) {                                                  \
                    T index = (T)(group[i] - low);                                                 \
                    flags[i] = (uint8_t)((small >> (uint32_t)(index & 31)) & (index < 32));        \
                }                                                                                  \
            } else if (size > 0) {                                                                 \
                for (size_t i = 0; i < EDDY_MIN(64, count - done); i++) {                          \
                    uint64_t index = (T)(group[i] - low);                                          \
                    flags[i] = (uint8_t)((index < size) &                                          \
                                         eddy_bit_get(table, EDDY_MIN(index, size - 1)));          \
                }                                                                                  \
            }                                                                                      \
            out[done / 64] = flags_to_bits(flags);                                                 \
        }                                                                                          \
    }
EDDY_FOR_EACH_UINT(DEFINE_TABLE)

const eddy_match_kernels EDDY_PER_ISA(eddy_match_kernels) = {
    .range = {range_u8, range_u16, range_u32, range_u64},
    .range_f32 = range_f32,
    .range_f64 = range_f64,
    .table = {table_u8, table_u16, table_u32, table_u64},
};
