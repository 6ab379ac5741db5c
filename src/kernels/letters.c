#include "kernels/letters.h"

#include "kernels/simd.h"

enum {
    STEP = EDDY_VECTOR_BYTES,
    CASE_BIT = 'a' - 'A'
};

EDDY_INLINE eddy_vec_u8 load(const uint8_t *from) {
    return *(const eddy_vec_u8 *)from;
}

// A bit for each byte that continues a character.
EDDY_INLINE uint64_t continuations(eddy_vec_u8 bytes) {
    return eddy_lanes_to_bits((eddy_vec_u8)((eddy_vec_i8)bytes < -0x40), 1);
}

EDDY_INLINE size_t ones_in(uint64_t bits) {
    return (size_t)__builtin_popcountll(bits);
}

EDDY_INLINE size_t continuations_in_short(eddy_bytes text) {
#ifdef EDDY_FOR_AVX512
    __m512i bytes = _mm512_maskz_loadu_epi8(eddy_low_bits(text.size), text.data);
    return ones_in(continuations((eddy_vec_u8)bytes));
#else
    size_t found = 0;
    for (size_t i = 0; text.size < 8 && i < text.size; i++)
        found += (text.data[i] & 0xc0) == 0x80;
    for (size_t i = 0; text.size >= 8 && i < text.size; i += 8) {
        size_t start = EDDY_MIN(i, text.size - 8);
        uint64_t word = eddy_load_u64(text.data + start) >> (8 * (i - start));
        found += ones_in(word & ~(word << 1) & EDDY_HIGH_BITS);
    }
    return found;
#endif
}

static size_t count(eddy_bytes text) {
    if (text.size < STEP)
        return text.size - continuations_in_short(text);
    size_t found = 0;
    for (size_t i = 0; i < text.size; i += STEP) {
        size_t start = EDDY_MIN(i, text.size - STEP);
        found += ones_in(continuations(load(text.data + start)) >> (i - start));
    }
    return text.size - found;
}

EDDY_INLINE eddy_vec_u8 flipped(eddy_vec_u8 bytes, uint8_t first) {
    return bytes ^ ((eddy_vec_u8)(bytes - first < 26) & CASE_BIT);
}

EDDY_INLINE bool flip_case_in_short(uint8_t *out, eddy_bytes text, uint8_t first) {
#ifdef EDDY_FOR_AVX512
    __mmask64 inside = eddy_low_bits(text.size);
    __m512i bytes = _mm512_maskz_loadu_epi8(inside, text.data);
    _mm512_mask_storeu_epi8(out, inside, (__m512i)flipped((eddy_vec_u8)bytes, first));
    return _mm512_movepi8_mask(bytes) == 0;
#else
    uint64_t seen = 0;
    for (size_t i = 0; i < text.size; i += 8) {
        size_t start = EDDY_MIN(i, text.size - 8);
        uint64_t word = eddy_flip_case_in_word(eddy_load_u64(text.data + start), first);
        memcpy(out + start, &word, sizeof word);
        seen |= word;
    }
    return (seen & EDDY_HIGH_BITS) == 0;
#endif
}

static bool flip_case(uint8_t *out, eddy_bytes text, uint8_t first) {
    if (text.size < STEP)
        return flip_case_in_short(out, text, first);
    eddy_vec_u8 seen = {0};
    for (size_t i = 0; i < text.size; i += STEP) {
        size_t start = EDDY_MIN(i, text.size - STEP);
        eddy_vec_u8 bytes = load(text.data + start);
        *(eddy_vec_u8 *)(out + start) = flipped(bytes, first);
        seen |= bytes;
    }
    return eddy_lanes_to_bits((eddy_vec_u8)(seen >= 0x80), 1) == 0;
}

// True for either case of a letter, and for some other bytes, which the caller rules out.
EDDY_INLINE eddy_vec_i8 resembles(eddy_vec_u8 bytes, uint8_t wanted) {
    return (bytes | CASE_BIT) == (uint8_t)(wanted | CASE_BIT);
}

EDDY_INLINE size_t first_true_hit(const uint8_t *text, size_t start, uint64_t hits,
                                  eddy_bytes needle) {
    for (; hits != 0; hits &= hits - 1) {
        size_t at = start + (size_t)__builtin_ctzll(hits);
        if (eddy_lowers_to(text + at, needle))
            return at;
    }
    return SIZE_MAX;
}

// A bit for each of fewer than STEP places whose ends resemble the needle's.
EDDY_INLINE uint64_t hits_in_short(const uint8_t *text, size_t places, eddy_bytes needle) {
    size_t last = needle.size - 1;
#ifdef EDDY_FOR_AVX512
    __mmask64 inside = eddy_low_bits(places);
    eddy_vec_u8 firsts = (eddy_vec_u8)_mm512_maskz_loadu_epi8(inside, text);
    eddy_vec_u8 lasts = (eddy_vec_u8)_mm512_maskz_loadu_epi8(inside, text + last);
    eddy_vec_i8 agrees = resembles(firsts, needle.data[0]) & resembles(lasts, needle.data[last]);
    return inside & eddy_lanes_to_bits((eddy_vec_u8)agrees, 1);
#else
    uint64_t hits = 0;
    for (size_t at = 0; at < places; at++) {
        int differences = (text[at] ^ needle.data[0]) | (text[at + last] ^ needle.data[last]);
        hits |= (uint64_t)((differences & ~CASE_BIT) == 0) << at;
    }
    return hits;
#endif
}

static size_t find_lowered(eddy_bytes text, eddy_bytes needle) {
    if (text.size < needle.size)
        return SIZE_MAX;
    size_t places = text.size - needle.size + 1;
    if (places < STEP)
        return first_true_hit(text.data, 0, hits_in_short(text.data, places, needle), needle);
    size_t middle = needle.size / 2;
    size_t last = needle.size - 1;
    size_t found = SIZE_MAX;
    for (size_t next = 0; next < places && found == SIZE_MAX; next += STEP) {
        size_t start = EDDY_MIN(next, places - STEP);
        const uint8_t *at = text.data + start;
        eddy_vec_i8 agrees = resembles(load(at), needle.data[0]) &
                             resembles(load(at + middle), needle.data[middle]) &
                             resembles(load(at + last), needle.data[last]);
        found =
            first_true_hit(text.data, start, eddy_lanes_to_bits((eddy_vec_u8)agrees, 1), needle);
    }
    return found;
}

const eddy_letter_kernels EDDY_PER_ISA(eddy_letter_kernels) = {
    .count = count,
    .flip_case = flip_case,
    .find_lowered = find_lowered,
};
