#include "kernels/tokens.h"

#include "kernels/masks.h"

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
    eddy_token_bytes *tokens = table->tokens;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        tokens[i] =
            eddy_token_load(bytes.data + bounds[i]) & eddy_token_load(eddy_token_mask(sizes[i]));
    return true;
}

enum {
    PIECES = 4 // That are loaded together.
};

// What one store writes. All 16 bytes are stored, and the next piece overwrites the excess.
typedef struct piece {
    eddy_token_bytes bytes;
    size_t size;
} piece;

// Piece `index` of those from `codes` on: one token or, with a `step` of 2, two short ones.
EDDY_INLINE piece load_piece(const eddy_token_bytes *tokens, const uint8_t *sizes,
                             const uint16_t *codes, size_t index, size_t step) {
    // Loads are the bottleneck, so four codes share one.
    size_t place = index * step;
    uint64_t word = eddy_load_u64(codes + place / 4 * 4) >> (place % 4 * 16);
    size_t code = (uint16_t)word;
    piece loaded = {tokens[code], sizes[code]};
    if (step == 2) {
        // The zeros that end the table's entry before it move the second token into place.
        size_t second = (uint16_t)(word >> 16);
        loaded.bytes |= eddy_token_load((const uint8_t *)&tokens[second] - loaded.size);
        loaded.size += sizes[second];
    }
    return loaded;
}

EDDY_INLINE uint8_t *store_piece(uint8_t *out, piece stored) {
    *(eddy_token_bytes *)out = stored.bytes;
    return out + stored.size;
}

// Pieces are loaded a round before they are stored, so that no store waits for its address.
EDDY_INLINE size_t expand_by(uint8_t *restrict out, const eddy_token_table *table,
                             const uint16_t *restrict codes, size_t count, size_t step) {
    const eddy_token_bytes *tokens = table->tokens;
    const uint8_t *sizes = table->sizes;
    size_t round = PIECES * step;
    uint8_t *next = out;
    size_t i = 0;
    piece waiting[PIECES] = {0};
#pragma GCC unroll 2
    for (; i + round <= count; i += round) {
        uint16_t loaded[2 * PIECES];
        memcpy(loaded, codes + i, round * sizeof *codes);
        __builtin_prefetch(next + 1024, 1);
#pragma GCC unroll 4
        for (size_t k = 0; k < PIECES; k++) {
            next = store_piece(next, waiting[k]);
            waiting[k] = load_piece(tokens, sizes, loaded, k, step);
        }
    }
#pragma GCC unroll 4
    for (size_t k = 0; k < PIECES; k++)
        next = store_piece(next, waiting[k]);
    for (; i < count; i++)
        next = store_piece(next, (piece){tokens[codes[i]], sizes[codes[i]]});
    return (size_t)(next - out);
}

static size_t expand(uint8_t *out, const eddy_token_table *table, const uint16_t *codes,
                     size_t count) {
    if (table->are_short)
        return expand_by(out, table, codes, count, 2);
    return expand_by(out, table, codes, count, 1);
}

static size_t widen_fsst(uint16_t *restrict out, const uint8_t *restrict bytes, size_t count,
                         size_t symbol_count, bool *is_escaped) {
    // First suppose that every 255 is an escape, which holds for all text, and vectorises.
    const uint16_t escaped_escape = EDDY_FSST_LITERALS + EDDY_FSST_ESCAPE;
    out[0] = (uint16_t)(bytes[0] + (*is_escaped ? EDDY_FSST_LITERALS : 0));
    uint16_t greatest = out[0];
    for (size_t i = 1; i < count; i++) {
        // A carry out of the byte says whether it was the escape.
        uint16_t code = (uint16_t)(bytes[i] | ((bytes[i - 1] + 1) & EDDY_FSST_LITERALS));
        out[i] = code;
        greatest = code > greatest ? code : greatest;
    }
    if (greatest == escaped_escape) {
        for (size_t i = 1; i < count; i++)
            out[i] = (uint16_t)(bytes[i] + (out[i - 1] == EDDY_FSST_ESCAPE) * EDDY_FSST_LITERALS);
    }
    *is_escaped = out[count - 1] == EDDY_FSST_ESCAPE;
    if (greatest < symbol_count || symbol_count == EDDY_FSST_ESCAPE)
        return greatest;

    uint16_t unused = (uint16_t)(EDDY_FSST_ESCAPE - symbol_count);
    uint16_t faults = 0;
    for (size_t i = 0; i < count; i++)
        faults |= (uint16_t)(out[i] - (uint16_t)symbol_count) < unused;
    return faults == 0 ? greatest : SIZE_MAX;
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
#elif !defined(EDDY_FOR_BASELINE)
// Looks 64 codes below 4,096 up in a set's layers.
EDDY_INLINE uint64_t flag_in_layers(const uint16_t *from, const eddy_token_set *set) {
    enum {
        PARTS = 64 / EDDY_VECTOR_BYTES
    };
    const eddy_vec_u16 *codes = (const eddy_vec_u16 *)from;
    eddy_vec_u8 columns[PARTS];
    eddy_vec_u8 keys[PARTS];
    eddy_vec_u8 found[PARTS] = {0};
#pragma GCC unroll 4
    for (size_t k = 0; k < PARTS; k++) {
        eddy_vec_u16 first = codes[2 * k];
        eddy_vec_u16 second = codes[2 * k + 1];
        columns[k] = eddy_masks_halve((eddy_vec_u8)(first & 15), (eddy_vec_u8)(second & 15));
        // Halving keeps any value that fits in a signed byte.
        keys[k] = eddy_masks_halve((eddy_vec_u8)((eddy_vec_i16)(first << 4) >> 8),
                                   (eddy_vec_u8)((eddy_vec_i16)(second << 4) >> 8));
    }
    for (size_t i = 0; i < set->height; i++) {
        eddy_vec_u8 layer = *(const eddy_vec_u8 *)set->layers[i];
#pragma GCC unroll 4
        for (size_t k = 0; k < PARTS; k++)
            found[k] |= (eddy_vec_u8)(eddy_shuffle(layer, columns[k]) == keys[k]);
    }
    eddy_vec_u8 is_used = (eddy_vec_u8)(*(const eddy_vec_u8 *)set->heights != 0);
    uint64_t word = 0;
#pragma GCC unroll 4
    for (size_t k = 0; k < PARTS; k++) {
        eddy_vec_u8 members = eddy_masks_reorder(found[k] & eddy_shuffle(is_used, columns[k]), 2);
        word |= eddy_lanes_to_bits(members, 1) << (k * EDDY_VECTOR_BYTES);
    }
    return word;
}
#endif

EDDY_INLINE uint64_t flag_eight(const uint16_t *codes, const uint8_t *flags) {
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (size_t k = 8; k-- > 0;)
        bits = 2 * bits + flags[codes[k]];
    return bits;
}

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
#elif !defined(EDDY_FOR_BASELINE)
    if (set->count <= EDDY_MIN_TOKEN_BITS && set->height <= EDDY_TOKEN_SET_LAYERS) {
        for (; i + 64 <= count; i += 64)
            out[i / 64] = flag_in_layers(codes + i, set);
    }
#endif
    const uint8_t *flags = set->flags;
    if (i < count)
        out[(count - 1) / 64] = 0;
    uint8_t *bytes = (uint8_t *)out;
    for (; i + 8 <= count; i += 8)
        bytes[i / 8] = (uint8_t)flag_eight(codes + i, flags);
    for (; i < count; i++)
        bytes[i / 8] |= (uint8_t)(flags[codes[i]] << (i % 8));
}

static void find_triple(uint16_t *out, const eddy_token_table *table, eddy_byte_triple triple) {
    enum {
        TOKENS = EDDY_VECTOR_BYTES / EDDY_LONGEST_TOKEN
    };
    eddy_vec_u8 mask_before = {0};
    eddy_vec_u8 mask_after = {0};
    for (size_t i = 0; i < EDDY_VECTOR_BYTES; i++) {
        mask_before[i] = i % EDDY_LONGEST_TOKEN == 0 ? 0 : triple.masks[0];
        mask_after[i] = (i + 1) % EDDY_LONGEST_TOKEN == 0 ? 0 : triple.masks[2];
    }
    const eddy_token_bytes *tokens = table->tokens;
    for (size_t i = 0, count = table->count; i < count; i += TOKENS) {
        const uint8_t *at = (const uint8_t *)&tokens[i];
        eddy_vec_u8 after = *(const eddy_vec_u8 *)(at + 1);
        eddy_vec_u8 differences = (*(const eddy_vec_u8 *)(at - 1) ^ triple.bytes[0]) & mask_before;
        differences |= (*(const eddy_vec_u8 *)at ^ triple.bytes[1]) & triple.masks[1];
        differences |= (after ^ triple.bytes[2]) & mask_after & (eddy_vec_u8)(after != 0);
        uint64_t bits = eddy_lanes_to_bits((eddy_vec_u8)(differences == 0), 1);
        memcpy(out + i, &bits, TOKENS * sizeof *out);
    }
}

static void mark_rows(uint8_t *restrict out, const uint64_t *restrict bits,
                      const uint32_t *restrict bounds, size_t count) {
    enum {
        WINDOW = 56 // The bits that one load gives, from any bit on.
    };
    // First how far each row's start is from the next bit, if that is in its window.
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t window = eddy_load_u64((const uint8_t *)bits + bounds[i] / 8) >> (bounds[i] % 8);
        out[i] = (uint8_t)__builtin_ctzll(window | (uint64_t)1 << WINDOW);
    }
    uint32_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t size = bounds[i + 1] - bounds[i];
        out[i] = out[i] < (uint8_t)EDDY_MIN(size, WINDOW);
        longest = EDDY_MAX(longest, size);
    }
    for (size_t i = 0; i < count && longest > WINDOW; i++) {
        if (bounds[i + 1] - bounds[i] > WINDOW && !out[i])
            out[i] = eddy_bits_next(bits, bounds[i] + WINDOW, bounds[i + 1]) < bounds[i + 1];
    }
}

enum {
    FAN = EDDY_BOUNDS_OVERREAD // Its square is a block.
};

// How many of FAN values, from the first on, are not above `limit`.
EDDY_INLINE size_t count_up_to(const uint32_t *values, uint32_t limit) {
    enum {
        LANES = EDDY_VECTOR_BYTES / sizeof *values
    };
    uint64_t above = (uint64_t)1 << FAN;
#pragma GCC unroll 8
    for (size_t i = 0; i < FAN; i += LANES) {
        eddy_vec_i32 is_above = *(const eddy_vec_i32 *)(values + i) > (int32_t)limit;
        above |= eddy_lanes_to_bits((eddy_vec_u8)is_above, sizeof *values) << i;
    }
    return (size_t)__builtin_ctzll(above);
}

static void find_rows(uint32_t *restrict out, const uint32_t *places, size_t count,
                      const uint32_t *bounds, size_t row_count) {
    uint32_t coarse[FAN];
    for (size_t i = 0; i < FAN; i++)
        coarse[i] = bounds[EDDY_MIN(FAN * (i + 1), row_count)];
    for (size_t i = 0; i < count; i++) {
        size_t first = FAN * count_up_to(coarse, places[i]);
        out[i] = (uint32_t)(first + count_up_to(bounds + first + 1, places[i]));
    }
}

static void look_up_outermost(uint8_t *restrict out, const uint8_t *restrict table,
                              const uint16_t *restrict codes, const uint32_t *restrict bounds,
                              size_t count, bool from_end, uint8_t if_empty) {
    const uint16_t *shifted = codes - from_end;
    const uint32_t *places = bounds + from_end;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        out[i] = table[shifted[places[i]]];
    for (size_t i = 0; i < count; i++)
        out[i] = bounds[i] == bounds[i + 1] ? if_empty : out[i];
}

const eddy_token_kernels EDDY_PER_ISA(eddy_token_kernels) = {
    .fill_table = fill_table,
    .expand = expand,
    .widen_fsst = widen_fsst,
    .flag = flag,
    .find_triple = find_triple,
    .mark_rows = mark_rows,
    .find_rows = find_rows,
    .look_up_outermost = look_up_outermost,
};
