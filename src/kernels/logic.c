#include "kernels/logic.h"

#include "kernels/simd.h"

enum {
    REGISTER_WORDS = EDDY_VECTOR_BYTES / 8
};

EDDY_INLINE eddy_vec_u64 load(const uint64_t *words) {
    return *(const eddy_vec_u64 *)words;
}

EDDY_INLINE void kleene_as(uint64_t *out, uint64_t *out_valid, const uint64_t *left,
                           const uint64_t *left_valid, const uint64_t *right,
                           const uint64_t *right_valid, bool is_or, size_t words) {
#pragma GCC unroll 2
    for (size_t i = 0; i < words; i += REGISTER_WORDS) {
        eddy_vec_u64 a = load(left + i);
        eddy_vec_u64 b = load(right + i);
        eddy_vec_u64 a_valid = load(left_valid + i);
        eddy_vec_u64 b_valid = load(right_valid + i);
        eddy_vec_u64 decided =
            is_or ? (a_valid & a) | (b_valid & b) : (a_valid & ~a) | (b_valid & ~b);
        *(eddy_vec_u64 *)(out + i) = is_or ? a | b : a & b;
        *(eddy_vec_u64 *)(out_valid + i) = decided | (a_valid & b_valid);
    }
}

static void kleene(uint64_t *out, uint64_t *out_valid, const uint64_t *left,
                   const uint64_t *left_valid, const uint64_t *right, const uint64_t *right_valid,
                   uint64_t flip, size_t words) {
    if (flip != 0)
        kleene_as(out, out_valid, left, left_valid, right, right_valid, true, words);
    else
        kleene_as(out, out_valid, left, left_valid, right, right_valid, false, words);
}

static void combine(uint64_t *out, const uint64_t *left, const uint64_t *right, uint64_t flip,
                    size_t words) {
    if (flip == 0) {
#pragma GCC unroll 4
        for (size_t i = 0; i < words; i += REGISTER_WORDS)
            *(eddy_vec_u64 *)(out + i) = load(left + i) & load(right + i);
    } else {
#pragma GCC unroll 4
        for (size_t i = 0; i < words; i += REGISTER_WORDS)
            *(eddy_vec_u64 *)(out + i) = load(left + i) | load(right + i);
    }
}

static bool overlap(const uint64_t *left, const uint64_t *right, size_t words) {
    eddy_vec_u64 both = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < words; i += REGISTER_WORDS)
        both |= load(left + i) & load(right + i);
    return eddy_lanes_to_bits((eddy_vec_u8)((eddy_vec_u8)both != 0), 1) != 0;
}

static eddy_coverage narrow(uint64_t *out, const uint64_t *demand, const uint64_t *values,
                            const uint64_t *valid, uint64_t flip, uint64_t invert, size_t count) {
    eddy_vec_u64 any = {0};
    eddy_vec_u64 missing = {0};
    for (size_t i = 0; i < EDDY_BLOCK_WORDS; i += REGISTER_WORDS) {
        eddy_vec_u64 kept =
            load(demand + i) & (((load(values + i) ^ flip) & load(valid + i)) ^ invert);
        *(eddy_vec_u64 *)(out + i) = kept;
        any |= kept;
        missing |= ~kept;
    }
    if (count < EDDY_BLOCK) {
        if (!eddy_bits_any(out, count))
            return EDDY_COVERS_NONE;
        return eddy_bits_all(out, count) ? EDDY_COVERS_ALL : EDDY_COVERS_SOME;
    }
    if (eddy_lanes_to_bits((eddy_vec_u8)((eddy_vec_u8)any != 0), 1) == 0)
        return EDDY_COVERS_NONE;
    return eddy_lanes_to_bits((eddy_vec_u8)((eddy_vec_u8)missing != 0), 1) == 0 ? EDDY_COVERS_ALL
                                                                                : EDDY_COVERS_SOME;
}

const eddy_logic_kernels EDDY_PER_ISA(eddy_logic_kernels) = {
    .kleene = kleene,
    .combine = combine,
    .overlap = overlap,
    .narrow = narrow,
};
