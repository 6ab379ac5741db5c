#include "kernels/bits.h"

#include "kernels/simd.h"

static const size_t REGISTER_WORDS = EDDY_VECTOR_BYTES / 8;

typedef uint64_t word_pair __attribute__((vector_size(16), aligned(1), may_alias));

// Word `index`, without the bits past `count`.
EDDY_INLINE uint64_t word_at(const uint64_t *words, size_t index, size_t count) {
    return words[index] & eddy_low_bits(count - 64 * index);
}

static size_t count_bits(const uint64_t *words, size_t count) {
    // With one total, each word would wait for the one before.
    size_t totals[4] = {0};
    size_t i = 0;
#pragma GCC unroll 2
    for (; i + 4 <= count / 64; i += 4) {
        for (size_t k = 0; k < 4; k++)
            totals[k] += (size_t)__builtin_popcountll(words[i + k]);
    }
    size_t total = totals[0] + totals[1] + totals[2] + totals[3];
    for (; i < count / 64; i++)
        total += (size_t)__builtin_popcountll(words[i]);
    if (count % 64 != 0)
        total += (size_t)__builtin_popcountll(word_at(words, count / 64, count));
    return total;
}

static void invert(uint64_t *out, const uint64_t *in, size_t count) {
    size_t words = eddy_words_for(count);
    size_t i = 0;
    for (; i + 4 * REGISTER_WORDS <= words; i += 4 * REGISTER_WORDS) {
        for (size_t k = i; k < i + 4 * REGISTER_WORDS; k += REGISTER_WORDS)
            *(eddy_vec_u64 *)(out + k) = ~*(const eddy_vec_u64 *)(in + k);
    }
    for (; i + 2 <= words; i += 2)
        *(word_pair *)(out + i) = ~*(const word_pair *)(in + i);
    if (i < words)
        out[i] = ~in[i];
}

static size_t positions(uint64_t *out, const uint64_t *words, size_t count, uint64_t base) {
    size_t total = 0;
    for (size_t i = 0; i < eddy_words_for(count); i++) {
        uint64_t word = word_at(words, i, count);
        uint64_t *next = out + total;
        total += (size_t)__builtin_popcountll(word);
        // Four at a time, wanted or not: in sparse words the loop's branch is then predictable.
        do {
            for (int k = 0; k < 4; k++) {
                *next++ = base + 64 * i + (uint64_t)__builtin_ctzll(word | (uint64_t)1 << 63);
                word &= word - 1;
            }
        } while (word != 0);
    }
    return total;
}

static void ranks(uint64_t *places, size_t count, const uint64_t *words) {
    uint32_t before_word[EDDY_BLOCK_WORDS];
    uint32_t total = 0;
    for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++) {
        before_word[i] = total;
        total += (uint32_t)__builtin_popcountll(words[i]);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t earlier = words[places[i] / 64] & eddy_low_bits(places[i] % 64);
        places[i] = before_word[places[i] / 64] + (uint64_t)__builtin_popcountll(earlier);
    }
}

EDDY_INLINE uint64_t extract_bits(uint64_t word, uint64_t keep) {
#ifdef __BMI2__
    return _pext_u64(word, keep);
#else
    uint64_t packed = 0;
    for (unsigned next = 0; keep != 0; keep &= keep - 1)
        packed |= ((word >> __builtin_ctzll(keep)) & 1) << next++;
    return packed;
#endif
}

static void compress(uint64_t *out, const uint64_t *in, const uint64_t *keep, size_t count) {
    eddy_u128 pending = 0;
    unsigned filled = 0;
    for (size_t i = 0; i < eddy_words_for(count); i++) {
        uint64_t wanted = word_at(keep, i, count);
        pending |= (eddy_u128)extract_bits(in[i], wanted) << filled;
        filled += (unsigned)__builtin_popcountll(wanted);
        if (filled >= 64) {
            *out++ = (uint64_t)pending;
            pending >>= 64;
            filled -= 64;
        }
    }
    if (filled > 0)
        *out = (uint64_t)pending;
}

static void from_bytes(uint64_t *out, const uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count / 64; i++) {
        uint64_t word = 0;
        for (size_t k = 0; k < 64; k += EDDY_VECTOR_BYTES) {
            eddy_vec_u8 lanes = *(const eddy_vec_u8 *)(bytes + 64 * i + k);
            word |= eddy_lanes_to_bits((eddy_vec_u8)(lanes != 0), 1) << k;
        }
        out[i] = word;
    }
    if (count % 64 != 0) {
        uint64_t word = 0;
        for (size_t i = count / 64 * 64; i < count; i++)
            word |= (uint64_t)(bytes[i] != 0) << (i % 64);
        out[count / 64] = word;
    }
}

const eddy_bit_kernels EDDY_PER_ISA(eddy_bit_kernels) = {
    .count = count_bits,
    .invert = invert,
    .positions = positions,
    .ranks = ranks,
    .compress = compress,
    .from_bytes = from_bytes,
};
