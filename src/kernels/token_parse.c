#include "kernels/token_parse.h"

#include "kernels/simd.h"
#include "kernels/tokens.h"

// A slot is 0 if free. Otherwise its fields describe a prefix. A tag can lie, so every match is
// checked against the prefix's bytes at the end.
#define SLOT_NUMBER 0x00007fffU
#define SLOT_MATCH 0x0007ffffU  // With the number: the size of its best token, less 1.
#define SLOT_TAG 0x7ff80000U    // Its own size less 1, and above that 8 bits of its hash.
#define SLOT_PASSED 0x80000000U // Another prefix had to move on past this slot.

enum {
    TOKEN_SIZE_SHIFT = 15,
    SIZE_SHIFT = 19,
    HASH_SHIFT = 23,
    LANES = EDDY_PARSE_LANES,
    VECTOR_LANES = EDDY_VECTOR_BYTES / sizeof(uint32_t)
};

// The hash of a prefix is a weighted sum of its four words and its size, then mixed. It uses 32
// bits so that vectors can compute it, and they keep a size in every byte of a word.
#define EVERY_BYTE 0x01010101U
#define HASH_MIX 0x2c1b3c6dU
static const uint32_t WEIGHTS[4] = {0x9e3779b1, 0x85ebca77, 0xc2b2ae3d, 0x27d4eb2f};

typedef eddy_token_prefix prefix;

EDDY_INLINE prefix cut(prefix text, size_t size) {
    const uint8_t *mask = eddy_token_mask(size);
    return (prefix){text.low & eddy_load_u64(mask), text.high & eddy_load_u64(mask + 8)};
}

EDDY_INLINE uint32_t hash_of(prefix key, uint32_t size) {
    uint32_t sum = size * EVERY_BYTE;
    sum += (uint32_t)key.low * WEIGHTS[0] + (uint32_t)(key.low >> 32) * WEIGHTS[1];
    sum += (uint32_t)key.high * WEIGHTS[2] + (uint32_t)(key.high >> 32) * WEIGHTS[3];
    return (sum ^ (sum >> 15)) * HASH_MIX;
}

EDDY_INLINE uint32_t tag_of(uint32_t hash, uint32_t size) {
    return (hash << HASH_SHIFT | (size - 1) << SIZE_SHIFT) & SLOT_TAG;
}

EDDY_INLINE size_t next_slot(const eddy_token_index *index, size_t at) {
    return (at + 1) & (((size_t)1 << index->slot_bits) - 1);
}

// The SLOT_MATCH of the prefix that is exactly the first `size` bytes, or 0.
static uint32_t find(const eddy_token_index *index, prefix text, uint32_t size) {
    prefix key = cut(text, size);
    uint32_t hash = hash_of(key, size);
    for (size_t at = hash >> (32 - index->slot_bits);; at = next_slot(index, at)) {
        uint32_t slot = index->slots[at];
        const prefix *stored = &index->prefixes[slot & SLOT_NUMBER];
        if ((slot & SLOT_TAG) == tag_of(hash, size) && stored->low == key.low &&
            stored->high == key.high)
            return slot & SLOT_MATCH;
        if (slot < SLOT_PASSED)
            return 0;
    }
}

// That of the longest prefix of at most `size` bytes, the slow and certain way.
static uint32_t find_longest(const eddy_token_index *index, prefix text, uint32_t size) {
    for (; size > 1; size--) {
        uint32_t match = find(index, text, size);
        if (match != 0)
            return match;
    }
    return text.low & 0xff;
}

static void add(const eddy_token_index *index, prefix text, uint32_t size, uint32_t match,
                uint32_t code) {
    prefix key = cut(text, size);
    index->prefixes[match & SLOT_NUMBER] = key;
    index->codes[match & SLOT_NUMBER] = (uint16_t)code;
    uint32_t hash = hash_of(key, size);
    size_t at = hash >> (32 - index->slot_bits);
    for (; index->slots[at] != 0; at = next_slot(index, at))
        index->slots[at] |= SLOT_PASSED;
    index->slots[at] = tag_of(hash, size) | match;
}

// Prefixes 0 to 255 are the single bytes, which need no slot.
static void fill_index(const eddy_token_index *index, const eddy_token *tokens, size_t count,
                       unsigned first_literal) {
    memset(index->slots, 0, sizeof *index->slots << index->slot_bits);
    uint32_t used = 0;
    for (; used < 256; used++) {
        index->prefixes[used] = (prefix){used, 0};
        index->codes[used] = (uint16_t)(first_literal + used);
    }
    for (const eddy_token *token = tokens; token < tokens + count; token++) {
        prefix text = {token->words[0], token->words[1]};
        if (token->size == 1) {
            index->codes[text.low] = (uint16_t)token->code;
            continue;
        }
        uint32_t size = 1;
        for (uint32_t step = index->longest / 2; size + step != token->size; step /= 2) {
            if (size + step > token->size)
                continue;
            size += step;
            if (find(index, text, size) != 0)
                continue;
            uint32_t best = find_longest(index, text, size - 1); // All tokens this short are in.
            add(index, text, size, (best & ~SLOT_NUMBER) | used++,
                index->codes[best & SLOT_NUMBER]);
        }
        add(index, text, token->size, (token->size - 1) << TOKEN_SIZE_SHIFT | used++, token->code);
    }
}

// A lane is a range of rows being parsed. Each step of a match waits on the one before it, so all
// lanes take a step before any takes the next, and do their arithmetic in vectors. An idle lane
// rests at byte 0 with nothing left, where vectors can still load from it.
typedef struct lane_set {
    uint32_t words[4][LANES]; // The next 16 bytes.
    uint32_t size[LANES];     // Of the longest prefix so far, in every byte,
    uint32_t match[LANES];    // and its SLOT_MATCH.
    uint32_t home[LANES];     // The slot where a probe starts,
    uint32_t tag[LANES];      // what it seeks,
    uint32_t slot[LANES];     // and what it found.
    uint32_t at[LANES];
    uint32_t end[LANES]; // Of the row.
    uint32_t row[LANES];
    uint32_t stop_row[LANES];
    uint32_t written[LANES]; // Where the next code goes.
} lane_set;

EDDY_INLINE eddy_vec_u32 *vector_at(uint32_t *items) {
    return (eddy_vec_u32 *)items;
}

EDDY_INLINE uint64_t lane_bits(eddy_vec_i32 truth, size_t first) {
    return eddy_lanes_to_bits((eddy_vec_u8)truth, sizeof(uint32_t)) << first;
}

// The bytes of word `word` that lie within `size`.
EDDY_INLINE eddy_vec_u32 word_mask(eddy_vec_u32 size, uint32_t word) {
    eddy_vec_u32 places = (eddy_vec_u32){0} + 0x03020100 + 4 * word * EVERY_BYTE;
    return (eddy_vec_u32)((eddy_vec_i8)places < (eddy_vec_i8)size);
}

// Loads 16 bytes for each lane of a vector, and gives their first words, their second, and so on.
EDDY_INLINE void load_words(eddy_vec_u32 words[4], const uint8_t *bytes, const uint32_t *places) {
#if defined(EDDY_FOR_AVX512)
    __m512i rows[4];
    for (size_t i = 0; i < 4; i++) {
        rows[i] = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(bytes + places[i])));
        rows[i] =
            _mm512_inserti32x4(rows[i], _mm_loadu_si128((const void *)(bytes + places[i + 4])), 1);
        rows[i] =
            _mm512_inserti32x4(rows[i], _mm_loadu_si128((const void *)(bytes + places[i + 8])), 2);
        rows[i] =
            _mm512_inserti32x4(rows[i], _mm_loadu_si128((const void *)(bytes + places[i + 12])), 3);
    }
    __m512i low[2] = {_mm512_unpacklo_epi32(rows[0], rows[1]),
                      _mm512_unpacklo_epi32(rows[2], rows[3])};
    __m512i high[2] = {_mm512_unpackhi_epi32(rows[0], rows[1]),
                       _mm512_unpackhi_epi32(rows[2], rows[3])};
    words[0] = (eddy_vec_u32)_mm512_unpacklo_epi64(low[0], low[1]);
    words[1] = (eddy_vec_u32)_mm512_unpackhi_epi64(low[0], low[1]);
    words[2] = (eddy_vec_u32)_mm512_unpacklo_epi64(high[0], high[1]);
    words[3] = (eddy_vec_u32)_mm512_unpackhi_epi64(high[0], high[1]);
#elif defined(EDDY_FOR_AVX2)
    __m256i rows[4];
    for (size_t i = 0; i < 4; i++)
        rows[i] = _mm256_loadu2_m128i((const void *)(bytes + places[i + 4]),
                                      (const void *)(bytes + places[i]));
    __m256i low[2] = {_mm256_unpacklo_epi32(rows[0], rows[1]),
                      _mm256_unpacklo_epi32(rows[2], rows[3])};
    __m256i high[2] = {_mm256_unpackhi_epi32(rows[0], rows[1]),
                       _mm256_unpackhi_epi32(rows[2], rows[3])};
    words[0] = (eddy_vec_u32)_mm256_unpacklo_epi64(low[0], low[1]);
    words[1] = (eddy_vec_u32)_mm256_unpackhi_epi64(low[0], low[1]);
    words[2] = (eddy_vec_u32)_mm256_unpacklo_epi64(high[0], high[1]);
    words[3] = (eddy_vec_u32)_mm256_unpackhi_epi64(high[0], high[1]);
#else
    for (size_t word = 0; word < 4; word++) {
        const uint8_t *from = bytes + 4 * word;
        words[word] =
            (eddy_vec_u32){eddy_load_u32(from + places[0]), eddy_load_u32(from + places[1]),
                           eddy_load_u32(from + places[2]), eddy_load_u32(from + places[3])};
    }
#endif
}

// out[i] = table[places[i]], for whole vectors of lanes. Gather instructions are no faster.
EDDY_INLINE void gather(uint32_t *out, const uint32_t *table, const uint32_t *places,
                        size_t active) {
    for (size_t i = 0; i < active; i += VECTOR_LANES) {
#pragma GCC unroll 16
        for (size_t j = i; j < i + VECTOR_LANES; j++)
            out[j] = table[places[j]];
    }
}

EDDY_INLINE void start_matches(lane_set *lanes, size_t active, const uint8_t *bytes) {
    for (size_t i = 0; i < active; i += VECTOR_LANES) {
        eddy_vec_u32 words[4];
        load_words(words, bytes, lanes->at + i);
        for (size_t word = 0; word < 4; word++)
            *vector_at(lanes->words[word] + i) = words[word];
        *vector_at(lanes->size + i) = (eddy_vec_u32){0} + EVERY_BYTE;
        *vector_at(lanes->match + i) = words[0] & 0xff;
    }
}

// Lengthens the prefix by `step` bytes where the slot has that one. Gives the lanes that must look
// further.
EDDY_INLINE uint64_t take_hits(lane_set *lanes, size_t i, uint32_t step) {
    eddy_vec_u32 slot = *vector_at(lanes->slot + i);
    eddy_vec_u32 *size = vector_at(lanes->size + i);
    eddy_vec_u32 *match = vector_at(lanes->match + i);
    eddy_vec_u32 left = *vector_at(lanes->end + i) - *vector_at(lanes->at + i);
    eddy_vec_i32 fits = (eddy_vec_i32)((*size & 0xff) + step) <= (eddy_vec_i32)left;
    eddy_vec_i32 agrees = (slot & SLOT_TAG) == *vector_at(lanes->tag + i);
    eddy_vec_u32 hits = (eddy_vec_u32)(fits & agrees);
    *size += hits & (step * EVERY_BYTE);
    *match = (*match & ~hits) | (slot & SLOT_MATCH & hits);
    return lane_bits(fits & ~agrees & (eddy_vec_i32)slot >> 31, i);
}

EDDY_INLINE void probe(lane_set *lanes, size_t active, const eddy_token_index *index, uint32_t step,
                       uint32_t word_count) {
    for (size_t i = 0; i < active; i += VECTOR_LANES) {
        eddy_vec_u32 size = *vector_at(lanes->size + i) + step * EVERY_BYTE;
        eddy_vec_u32 sum = size;
        for (uint32_t word = 0; word < word_count; word++)
            sum += (*vector_at(lanes->words[word] + i) & word_mask(size, word)) * WEIGHTS[word];
        eddy_vec_u32 hash = (sum ^ (sum >> 15)) * HASH_MIX;
        *vector_at(lanes->home + i) = hash >> (32 - index->slot_bits);
        *vector_at(lanes->tag + i) =
            (hash << HASH_SHIFT | ((size - 1) & 15) << SIZE_SHIFT) & SLOT_TAG;
    }
    gather(lanes->slot, index->slots, lanes->home, active);
    uint64_t unsettled = 0;
    for (size_t i = 0; i < active; i += VECTOR_LANES)
        unsettled |= take_hits(lanes, i, step);
    for (; unsettled != 0; unsettled &= unsettled - 1) {
        size_t i = (size_t)__builtin_ctzll(unsettled);
        size_t at = lanes->home[i];
        uint32_t differences = 0;
        do {
            at = next_slot(index, at);
            differences = index->slots[at] ^ lanes->tag[i];
        } while (differences > (SLOT_PASSED | SLOT_MATCH));
        uint32_t hit = 0U - ((differences & SLOT_TAG) == 0);
        lanes->size[i] += hit & (step * EVERY_BYTE);
        lanes->match[i] = (lanes->match[i] & ~hit) | (differences & SLOT_MATCH & hit);
    }
}

EDDY_INLINE void check_matches(lane_set *lanes, size_t active, const eddy_token_index *index,
                               const uint8_t *bytes) {
    for (size_t i = 0; i < active; i += VECTOR_LANES)
        *vector_at(lanes->home + i) =
            (*vector_at(lanes->match + i) & SLOT_NUMBER) * (uint32_t)sizeof(prefix);
    uint64_t wrong = 0;
    for (size_t i = 0; i < active; i += VECTOR_LANES) {
        eddy_vec_u32 stored[4];
        load_words(stored, (const uint8_t *)index->prefixes, lanes->home + i);
        eddy_vec_u32 differences = {0};
        for (uint32_t word = 0; word < 4; word++) {
            eddy_vec_u32 mask = word_mask(*vector_at(lanes->size + i), word);
            differences |= (*vector_at(lanes->words[word] + i) & mask) ^ stored[word];
        }
        wrong |= lane_bits(differences != 0, i);
    }
    for (; wrong != 0; wrong &= wrong - 1) {
        size_t i = (size_t)__builtin_ctzll(wrong);
        prefix text = {eddy_load_u64(bytes + lanes->at[i]),
                       eddy_load_u64(bytes + lanes->at[i] + 8)};
        lanes->match[i] =
            find_longest(index, text, EDDY_MIN(lanes->end[i] - lanes->at[i], index->longest));
    }
}

// Writes each lane's match and moves past its token. Gives the lanes that are done. An empty row
// takes one turn, whose match is overwritten.
EDDY_INLINE uint64_t advance(lane_set *lanes, size_t active, uint16_t *matches,
                             uint32_t *row_ends) {
    uint64_t done = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < active; i++)
        matches[lanes->written[i]] = (uint16_t)lanes->match[i];
    for (size_t i = 0; i < active; i += VECTOR_LANES) {
        eddy_vec_u32 *at = vector_at(lanes->at + i);
        eddy_vec_u32 *row = vector_at(lanes->row + i);
        eddy_vec_u32 end = *vector_at(lanes->end + i);
        eddy_vec_u32 has_bytes = (eddy_vec_u32)(*at != end);
        *vector_at(lanes->written + i) -= has_bytes;
        *at += ((*vector_at(lanes->match + i) >> TOKEN_SIZE_SHIFT) + 1) & has_bytes;
        *vector_at(lanes->home + i) = *row;
        *row -= (eddy_vec_u32)(*at == end);
        done |= lane_bits(*row == *vector_at(lanes->stop_row + i), i);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < active; i++)
        row_ends[lanes->home[i]] = lanes->written[i];
    return done & eddy_low_bits(active);
}

// Moves the last busy lanes into the places of those that are done, and returns how many remain.
EDDY_INLINE size_t retire(lane_set *lanes, size_t active, uint64_t done) {
    while (done != 0) {
        size_t i = 63 - (size_t)__builtin_clzll(done);
        done ^= (uint64_t)1 << i;
        active--;
        lanes->at[i] = lanes->at[active];
        lanes->row[i] = lanes->row[active];
        lanes->stop_row[i] = lanes->stop_row[active];
        lanes->written[i] = lanes->written[active];
        lanes->at[active] = 0;
        lanes->end[active] = 0;
    }
    return active;
}

// `offsets[0]` says where the codes go.
static void parse_block(uint16_t *codes, uint32_t *offsets, const eddy_token_index *shared_index,
                        const uint8_t *bytes, const uint32_t *bounds, size_t count) {
    const eddy_token_index index = *shared_index; // A copy, which no store can change.
    _Alignas(64) lane_set lanes = {0};
    uint32_t starts[LANES];
    size_t lane_rows = eddy_divide_up(count, LANES);
    size_t active = 0;
    for (size_t row = 0; row < count; row += lane_rows, active++) {
        starts[active] = offsets[0] + (bounds[row] - bounds[0]) + (uint32_t)active;
        lanes.at[active] = bounds[row];
        lanes.row[active] = (uint32_t)row;
        lanes.stop_row[active] = (uint32_t)EDDY_MIN(row + lane_rows, count);
        lanes.written[active] = starts[active];
    }
    while (active > 0) {
#pragma GCC unroll 4
        for (size_t i = 0; i < active; i++)
            lanes.end[i] = (bounds + 1)[lanes.row[i]];
        start_matches(&lanes, active, bytes);
        if (index.longest > 8) {
            for (uint32_t step = 8; step > 0; step /= 2)
                probe(&lanes, active, &index, step, 4);
        } else {
            for (uint32_t step = 4; step > 0; step /= 2)
                probe(&lanes, active, &index, step, 2);
        }
        check_matches(&lanes, active, &index, bytes);
        active = retire(&lanes, active, advance(&lanes, active, codes, offsets + 1));
    }

    // Each lane had room for its worst case. Close the gaps, and turn matches into codes.
    for (size_t first = 0, i = 0; first < count; first += lane_rows, i++) {
        size_t stop = EDDY_MIN(first + lane_rows, count);
        uint32_t gap = starts[i] - offsets[first];
        for (size_t row = first + 1; row <= stop; row++)
            offsets[row] -= gap;
        const uint16_t *matches = codes + gap;
#pragma GCC unroll 4
        for (size_t to = offsets[first], end = offsets[stop]; to < end; to++)
            codes[to] = index.codes[matches[to] & SLOT_NUMBER];
    }
}

// A block at a time keeps the lanes within a few pages of each other.
static void resume(uint16_t *codes, uint32_t *offsets, const eddy_token_index *index,
                   const uint8_t *bytes, const uint32_t *bounds, size_t count) {
    for (size_t row = 0; row < count; row += EDDY_BLOCK)
        parse_block(codes, offsets + row, index, bytes, bounds + row,
                    EDDY_MIN(count - row, EDDY_BLOCK));
}

static void parse(uint16_t *codes, uint32_t *offsets, const eddy_token_index *index,
                  const uint8_t *bytes, const uint32_t *bounds, size_t count) {
    offsets[0] = 0;
    resume(codes, offsets, index, bytes, bounds, count);
}

const eddy_token_parse_kernels EDDY_PER_ISA(eddy_token_parse_kernels) = {
    .index = fill_index,
    .parse = parse,
    .resume = resume,
};
