#include "kernels/runs.h"

#include "kernels/simd.h"

// Writes `bytes` bytes of copies of a value.
EDDY_INLINE void put_copies(uint8_t *out, const uint8_t *value, size_t width, size_t bytes) {
    if (width > 8) {
        uint8_t copy[32];
        memcpy(copy, value, width);
        for (size_t at = 0; at < bytes; at += width)
            memcpy(out + at, copy, width);
        return;
    }
    eddy_vec_u8 copies;
    if (width == 1)
        copies = (eddy_vec_u8){0} + *value;
    else if (width == 2)
        copies = (eddy_vec_u8)((eddy_vec_u16){0} + eddy_load_u16(value));
    else if (width == 4)
        copies = (eddy_vec_u8)((eddy_vec_u32){0} + eddy_load_u32(value));
    else
        copies = (eddy_vec_u8)((eddy_vec_u64){0} + eddy_load_u64(value));
    for (size_t at = 0; at < bytes; at += EDDY_VECTOR_BYTES)
        memcpy(out + at, &copies, EDDY_MIN(bytes, EDDY_VECTOR_BYTES));
}

// Every run writes at least `stride` bytes, and the next overwrites what was too much. So the inner
// loop is not entered for runs of a usual length, however they vary.
EDDY_INLINE void expand_by(uint8_t *out, const uint8_t *values, const eddy_runs *runs, size_t width,
                           size_t stride) {
    const uint32_t *ends = runs->ends;
    uint32_t origin = runs->origin;
    size_t last = runs->count - 1;
    size_t start = 0;
    for (size_t i = 0; i < last; i++) {
        size_t stop = (uint32_t)(ends[i] - origin);
        put_copies(out + start * width, values + i * width, width, stride);
        while (__builtin_expect((start += stride / width) < stop, 0))
            put_copies(out + start * width, values + i * width, width, stride);
        start = stop;
    }
    for (size_t stop = runs->row_count; start < stop; start += stride / width)
        put_copies(out + start * width, values + last * width, width, stride);
}

EDDY_INLINE void expand(void *out, const void *values, const eddy_runs *runs, size_t width) {
    // Up to the length of about two average runs.
    size_t mean_bytes = runs->row_count * width / runs->count;
    if (mean_bytes < 20)
        expand_by(out, values, runs, width, 32);
    else if (mean_bytes < 40)
        expand_by(out, values, runs, width, 64);
    else
        expand_by(out, values, runs, width, 128);
}

// Each change of value flips the rest of its word, and a word that ends flipped flips all after it.
static void expand_bits(uint64_t *restrict out, const uint64_t *values, const eddy_runs *runs) {
    size_t words = eddy_words_for(runs->row_count);
    memset(out, 0, words * sizeof *out);
    uint64_t first = values[0] & 1;
    uint64_t previous = first;
    for (size_t i = 0; i < eddy_words_for(runs->count); i++) {
        uint64_t differs = values[i] ^ (values[i] << 1 | previous);
        previous = values[i] >> 63;
        for (differs &= eddy_low_bits(runs->count - 64 * i); differs != 0; differs &= differs - 1) {
            size_t run = 64 * i + (size_t)__builtin_ctzll(differs);
            uint32_t start = runs->ends[run - 1] - runs->origin;
            out[start / 64] ^= UINT64_MAX << (start % 64);
        }
    }
    uint64_t carry = 0 - first;
#pragma GCC unroll 4
    for (size_t i = 0; i < words; i++) {
        uint64_t flips = out[i];
        out[i] = flips ^ carry;
        carry ^= 0 - (flips >> 63);
    }
}

// A run has a set row if more rows are set before its end than before its start.
static void any_in_run(uint64_t *out, const uint64_t *rows, const eddy_runs *runs) {
    uint32_t before_word[EDDY_BLOCK_WORDS] = {0};
    uint32_t total = 0;
    for (size_t i = 0; i < eddy_words_for(runs->row_count); i++) {
        before_word[i] = total;
        total += (uint32_t)__builtin_popcountll(rows[i] & eddy_low_bits(runs->row_count - 64 * i));
    }
    size_t last = runs->count - 1;
    uint32_t before_start = 0;
    for (size_t first = 0; first <= last; first += 64) {
        uint64_t word = 0;
        for (size_t i = first; i < EDDY_MIN(first + 64, last); i++) {
            uint32_t end = runs->ends[i] - runs->origin;
            uint64_t earlier = rows[end / 64] & (((uint64_t)1 << (end % 64)) - 1);
            uint32_t before_end = before_word[end / 64] + (uint32_t)__builtin_popcountll(earlier);
            word |= (uint64_t)(before_end != before_start) << (i % 64);
            before_start = before_end;
        }
        out[first / 64] = word;
    }
    out[last / 64] |= (uint64_t)(total != before_start) << (last % 64);
}

static bool ascends_u32(const uint32_t *values, size_t count) {
    uint32_t faults = 0;
    for (size_t i = 1; i < count; i++)
        faults |= values[i] <= values[i - 1];
    return faults == 0;
}

// Spreads values over the 64 rows of one word.
EDDY_INLINE void spread_word(uint8_t *out, const uint8_t *values, uint64_t word, size_t count,
                             size_t width) {
#ifdef EDDY_FOR_AVX512
    if ((width == 4 || width == 8) && count == 64) {
        size_t lanes = 64 / width;
        for (size_t i = 0; i < 64; i += lanes, word >>= lanes) {
            uint64_t mask = word & eddy_low_bits(lanes);
            __m512i dealt = width == 4 ? _mm512_maskz_expandloadu_epi32((__mmask16)mask, values)
                                       : _mm512_maskz_expandloadu_epi64((__mmask8)mask, values);
            _mm512_storeu_si512(out + i * width, dealt);
            values += (size_t)__builtin_popcountll(mask) * width;
        }
        return;
    }
#endif
    memset(out, 0, count * width);
    for (; word != 0; word &= word - 1, values += width)
        memcpy(out + (size_t)__builtin_ctzll(word) * width, values, width);
}

EDDY_INLINE void spread(uint8_t *out, const uint8_t *values, const uint64_t *valid, size_t count,
                        size_t width) {
    for (size_t i = 0; i < count / 64; i++, out += 64 * width) {
        if (valid[i] == UINT64_MAX)
            memcpy(out, values, 64 * width);
        else
            spread_word(out, values, valid[i], 64, width);
        values += (size_t)__builtin_popcountll(valid[i]) * width;
    }
    if (count % 64 != 0)
        spread_word(out, values, valid[count / 64] & eddy_low_bits(count % 64), count % 64, width);
}

#define DEFINE_WIDTH(width)                                                                        \
    static void expand_##width(void *out, const void *values, const eddy_runs *runs) {             \
        expand(out, values, runs, width);                                                          \
    }                                                                                              \
    static void spread_##width(void *out, const void *in, const uint64_t *valid, size_t count) {   \
        spread(out, in, valid, count, width);                                                      \
    }
DEFINE_WIDTH(1)
DEFINE_WIDTH(2)
DEFINE_WIDTH(4)
DEFINE_WIDTH(8)
DEFINE_WIDTH(16)
DEFINE_WIDTH(32)

const eddy_run_kernels EDDY_PER_ISA(eddy_run_kernels) = {
    .expand = {expand_1, expand_2, expand_4, expand_8, expand_16, expand_32},
    .expand_bits = expand_bits,
    .any_in_run = any_in_run,
    .ascends_u32 = ascends_u32,
    .spread = {spread_1, spread_2, spread_4, spread_8, spread_16, spread_32},
};
