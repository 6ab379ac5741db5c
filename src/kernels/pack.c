#include "kernels/pack.h"

#include "kernels/simd.h"

enum {
    ROW_REGISTERS = EDDY_PACKED_ROW / EDDY_VECTOR_BYTES
};

// As in unpacking, the width is a run-time value. A whole row of words builds up in registers, so
// the shifts and the one branch are paid once for 128 bytes of values.
#define DEFINE_PACK(name, T)                                                                       \
    static void pack_block_##name(uint8_t *out, const T *values, unsigned width, T base) {         \
        const unsigned bits = 8 * sizeof(T);                                                       \
        const T mask = (T)eddy_low_bits(width);                                                    \
        eddy_vec_##name *row = (eddy_vec_##name *)out;                                             \
        eddy_vec_##name words[ROW_REGISTERS] = {0};                                                \
        for (unsigned step = 0; step < bits; step++) {                                             \
            const eddy_vec_##name *in = (const void *)(values + eddy_packed_slot(step));           \
            unsigned shift = step * width % bits;                                                  \
            for (size_t i = 0; i < ROW_REGISTERS; i++)                                             \
                words[i] |= ((in[i] - base) & mask) << shift;                                      \
            if (shift + width < bits)                                                              \
                continue;                                                                          \
            for (size_t i = 0; i < ROW_REGISTERS; i++) {                                           \
                row[i] = words[i];                                                                 \
                words[i] = ((in[i] - base) & mask) >> (bits - shift);                              \
            }                                                                                      \
            row += ROW_REGISTERS;                                                                  \
        }                                                                                          \
    }                                                                                              \
    static void pack_##name(uint8_t *out, const void *values, size_t count, unsigned width,        \
                            uint64_t base) {                                                       \
        const T *in = values;                                                                      \
        for (; count >= EDDY_BLOCK; count -= EDDY_BLOCK, in += EDDY_BLOCK) {                       \
            pack_block_##name(out, in, width, (T)base);                                            \
            out += (size_t)width * EDDY_PACKED_ROW;                                                \
        }                                                                                          \
        if (count == 0)                                                                            \
            return;                                                                                \
        T last[EDDY_BLOCK];                                                                        \
        memcpy(last, in, count * sizeof(T));                                                       \
        for (size_t i = count; i < EDDY_BLOCK; i++)                                                \
            last[i] = (T)base;                                                                     \
        pack_block_##name(out, last, width, (T)base);                                              \
    }
EDDY_FOR_EACH_UINT(DEFINE_PACK)

#define DEFINE_ZIGZAG(name, T)                                                                     \
    static void zigzag_##name(void *out, const void *values, size_t count) {                       \
        const T *in = values;                                                                      \
        for (size_t i = 0; i < count; i++)                                                         \
            ((T *)out)[i] = (T)(in[i] << 1) ^ (T)(0 - (in[i] >> (8 * sizeof(T) - 1)));             \
    }
EDDY_FOR_EACH_UINT(DEFINE_ZIGZAG)

// The number whose product with `odd` wraps to 1. Each of Newton's steps doubles the right bits.
static uint64_t inverse_of(uint64_t odd) {
    uint64_t inverse = odd;
    for (int i = 0; i < 5; i++)
        inverse *= 2 - odd * inverse;
    return inverse;
}

// Multiplying by the inverse gives the quotient of a multiple, and of anything else too much.
#define DEFINE_DIVIDE(name, T)                                                                     \
    static bool divide_##name(uint16_t *restrict out, const void *restrict values, size_t count,   \
                              uint64_t base, uint64_t step, uint16_t greatest) {                   \
        const T *in = values;                                                                      \
        unsigned shift = (unsigned)__builtin_ctzll(step);                                          \
        T low_bits = (T)eddy_low_bits(shift);                                                      \
        T inverse = (T)inverse_of(step >> shift);                                                  \
        T faults = 0;                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            T distance = (T)(in[i] - (T)base);                                                     \
            T quotient = (T)(1U * (distance >> shift) * inverse);                                  \
            faults |= (T)(distance & low_bits) | (T)(quotient > greatest);                         \
            out[i] = (uint16_t)quotient;                                                           \
        }                                                                                          \
        return faults == 0;                                                                        \
    }
EDDY_FOR_EACH_UINT(DEFINE_DIVIDE)

// Adding and subtracting `magic` rounds. Readers encode the constants of filters by this very
// formula, so no other integer will do. What `limit` or a NaN rules out becomes 0, and so a miss.
// The formula leaves a half on some large negative values, so the check decodes what is stored.
#define DEFINE_ALP(name, F, integers, magic, limit)                                                \
    static uint64_t alp_word_##name(void *out, const F *in, const eddy_alp_factors *factors) {     \
        const eddy_alp_factors by = *factors;                                                      \
        uint64_t missed = 0;                                                                       \
        for (size_t i = 0; i < 64; i += EDDY_VECTOR_BYTES / sizeof(F)) {                           \
            eddy_vec_##name value = *(const eddy_vec_##name *)(in + i);                            \
            eddy_vec_##name whole = (value * (F)by.up * (F)by.down + (magic)) - (magic);           \
            integers fits = (integers)((whole > -(limit)) & (whole < (limit)));                    \
            whole = (eddy_vec_##name)((integers)whole & fits);                                     \
            integers stored = __builtin_convertvector(whole, integers);                            \
            whole = __builtin_convertvector(stored, eddy_vec_##name);                              \
            eddy_vec_##name back = whole * (F)by.back_up * (F)by.back_down;                        \
            eddy_vec_u8 differs = (eddy_vec_u8)((integers)back != (integers)value);                \
            missed |= eddy_lanes_to_bits(differs, sizeof(F)) << i;                                 \
            *(integers *)((F *)out + i) = stored;                                                  \
        }                                                                                          \
        return missed;                                                                             \
    }                                                                                              \
    static void alp_##name(void *out, uint64_t *missed, const void *values, size_t count,          \
                           const eddy_alp_factors *factors) {                                      \
        size_t whole = count / 64 * 64;                                                            \
        for (size_t i = 0; i < whole; i += 64)                                                     \
            missed[i / 64] = alp_word_##name((F *)out + i, (const F *)values + i, factors);        \
        if (whole == count)                                                                        \
            return;                                                                                \
        F last[64] = {0};                                                                          \
        memcpy(last, (const F *)values + whole, (count - whole) * sizeof(F));                      \
        missed[whole / 64] = alp_word_##name(last, last, factors);                                 \
        memcpy((F *)out + whole, last, (count - whole) * sizeof(F));                               \
    }
DEFINE_ALP(f32, float, eddy_vec_i32, 0x1.8p23F, 0x1p31F)
DEFINE_ALP(f64, double, eddy_vec_i64, 0x1.8p52, 0x1p63)

#define DEFINE_SPLIT(name, T)                                                                      \
    static void split_##name(uint16_t *restrict left, void *restrict right,                        \
                             const void *restrict values, size_t count, unsigned shift) {          \
        const T *in = values;                                                                      \
        for (size_t i = 0; i < count; i++) {                                                       \
            left[i] = (uint16_t)(in[i] >> shift);                                                  \
            ((T *)right)[i] = in[i] & (T)eddy_low_bits(shift);                                     \
        }                                                                                          \
    }
DEFINE_SPLIT(u32, uint32_t)
DEFINE_SPLIT(u64, uint64_t)

const eddy_pack_kernels EDDY_PER_ISA(eddy_pack_kernels) = {
    .pack = {pack_u8, pack_u16, pack_u32, pack_u64},
    .zigzag = {zigzag_u8, zigzag_u16, zigzag_u32, zigzag_u64},
    .divide = {divide_u8, divide_u16, divide_u32, divide_u64},
    .alp = {[2] = alp_f32, [3] = alp_f64},
    .split = {[2] = split_u32, [3] = split_u64},
};
