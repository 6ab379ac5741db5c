#include "kernels/tokens.h"

#include "kernels/simd.h"

typedef uint8_t token_bytes __attribute__((vector_size(EDDY_LONGEST_TOKEN), aligned(1), may_alias));

static bool fill_table(const eddy_token_table *table, eddy_bytes bytes, const uint32_t *bounds) {
    size_t count = table->count;
    uint8_t *restrict sizes = table->sizes;
    uint32_t faults = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t size = bounds[i + 1] - bounds[i];
        faults |= (size - 1 >= EDDY_LONGEST_TOKEN) | (bounds[i + 1] < bounds[i]);
        sizes[i] = (uint8_t)size;
    }
    if (faults != 0 || (size_t)bounds[count - 1] + EDDY_LONGEST_TOKEN > bytes.size)
        return false;
    token_bytes *tokens = (token_bytes *)table->bytes;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        tokens[i] = *(const token_bytes *)(bytes.data + bounds[i]) &
                    *(const token_bytes *)eddy_token_mask(sizes[i]);
    }
    return true;
}

// Each copy is of the whole width, and the next one overwrites the excess.
EDDY_INLINE size_t expand_width(uint8_t *out, const uint8_t *tokens, const uint8_t *sizes,
                                const uint16_t *codes, size_t count, size_t width) {
    uint8_t *next = out;
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __builtin_prefetch(next + 1024, 1);
        // Loads go first, so that none waits behind a store whose address is not known yet.
        token_bytes loaded[8];
        size_t loaded_sizes[8];
#pragma GCC unroll 8
        for (size_t k = 0; k < 8; k++) {
            size_t code = codes[i + k];
            loaded_sizes[k] = sizes[code];
            loaded[k] = *(const token_bytes *)(tokens + code * width);
        }
#pragma GCC unroll 8
        for (size_t k = 0; k < 8; k++) {
            memcpy(next, &loaded[k], width);
            next += loaded_sizes[k];
        }
    }
    for (; i < count; i++) {
        size_t code = codes[i];
        size_t size = sizes[code];
        memcpy(next, tokens + code * width, width);
        next += size;
    }
    return (size_t)(next - out);
}

static size_t expand(uint8_t *out, const eddy_token_table *table, const uint16_t *codes,
                     size_t count) {
    if (table->width == EDDY_FSST_TOKEN_WIDTH)
        return expand_width(out, table->bytes, table->sizes, codes, count, EDDY_FSST_TOKEN_WIDTH);
    return expand_width(out, table->bytes, table->sizes, codes, count, EDDY_LONGEST_TOKEN);
}

static bool widen_fsst(uint16_t *restrict out, const uint8_t *restrict bytes, size_t count,
                       size_t symbol_count, bool *is_escaped) {
    // First suppose that every 255 is an escape, which holds for all text, and vectorises.
    const uint16_t escaped_escape = EDDY_FSST_LITERALS + EDDY_FSST_ESCAPE;
    out[0] = (uint16_t)(bytes[0] + (*is_escaped ? EDDY_FSST_LITERALS : 0));
    uint16_t greatest = out[0];
    for (size_t i = 1; i < count; i++) {
        uint16_t code =
            (uint16_t)(bytes[i] + (bytes[i - 1] == EDDY_FSST_ESCAPE ? EDDY_FSST_LITERALS : 0));
        out[i] = code;
        greatest = code > greatest ? code : greatest;
    }
    if (greatest == escaped_escape) {
        for (size_t i = 1; i < count; i++)
            out[i] = (uint16_t)(bytes[i] + (out[i - 1] == EDDY_FSST_ESCAPE) * EDDY_FSST_LITERALS);
    }
    *is_escaped = out[count - 1] == EDDY_FSST_ESCAPE;

    uint16_t unused = (uint16_t)(EDDY_FSST_ESCAPE - symbol_count);
    uint16_t faults = 0;
    for (size_t i = 0; i < count; i++)
        faults |= (uint16_t)(out[i] - (uint16_t)symbol_count) < unused;
    return faults == 0;
}

#ifdef EDDY_FOR_AVX512
// The bits of 4,096 tokens fit in eight registers, as 16-bit words that permutes can look up.
EDDY_INLINE uint64_t flag_thirty_two(const uint16_t *from, const __m512i *bits) {
    __m512i codes = _mm512_loadu_si512(from);
    __m512i index = _mm512_srli_epi16(codes, 4);
    __mmask32 is_odd_quarter = _mm512_test_epi16_mask(codes, _mm512_set1_epi16(1024));
    __mmask32 is_upper_half = _mm512_test_epi16_mask(codes, _mm512_set1_epi16(2048));
    __m512i lower =
        _mm512_mask_blend_epi16(is_odd_quarter, _mm512_permutex2var_epi16(bits[0], index, bits[1]),
                                _mm512_permutex2var_epi16(bits[2], index, bits[3]));
    __m512i upper =
        _mm512_mask_blend_epi16(is_odd_quarter, _mm512_permutex2var_epi16(bits[4], index, bits[5]),
                                _mm512_permutex2var_epi16(bits[6], index, bits[7]));
    __m512i bit =
        _mm512_sllv_epi16(_mm512_set1_epi16(1), _mm512_and_si512(codes, _mm512_set1_epi16(15)));
    return _mm512_test_epi16_mask(_mm512_mask_blend_epi16(is_upper_half, lower, upper), bit);
}
#endif

static void flag(uint64_t *out, const uint16_t *codes, size_t count, const eddy_token_set *set) {
    size_t i = 0;
#ifdef EDDY_FOR_AVX512
    if (set->count <= EDDY_MIN_TOKEN_BITS) {
        __m512i bits[8];
        for (size_t k = 0; k < 8; k++)
            bits[k] = _mm512_loadu_si512(set->bits + 8 * k);
        for (; i + 64 <= count; i += 64) {
            uint64_t high = flag_thirty_two(codes + i + 32, bits);
            out[i / 64] = flag_thirty_two(codes + i, bits) | high << 32;
        }
    }
#endif
    const uint8_t *flags = set->flags;
    for (; i + 64 <= count; i += 64) {
        uint64_t word = 0;
#pragma GCC unroll 8
        for (size_t byte = 0; byte < 64; byte += 8) {
            uint8_t eight = 0;
#pragma GCC unroll 8
            for (size_t k = 0; k < 8; k++)
                eight |= (uint8_t)(flags[codes[i + byte + k]] & (1U << k));
            word |= (uint64_t)eight << byte;
        }
        out[i / 64] = word;
    }
    if (i < count) {
        uint64_t word = 0;
        for (size_t k = i; k < count; k++)
            word |= (uint64_t)(flags[codes[k]] & 1) << (k - i);
        out[i / 64] = word;
    }
}

const eddy_token_kernels EDDY_PER_ISA(eddy_token_kernels) = {
    .fill_table = fill_table,
    .expand = expand,
    .widen_fsst = widen_fsst,
    .flag = flag,
};
