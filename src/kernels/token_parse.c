#include "kernels/token_parse.h"

#include "base/status.h"
#include "kernels/simd.h"
#include "kernels/tokens.h"

// A slot is 0 if free. Otherwise it holds the number of a prefix, above that a tag from its hash,
// and at the top whether another prefix had to move on past it. A tag can lie, so every match is
// checked at the end.
#define SLOT_PREFIX 0xffffU
#define SLOT_TAG 0x7fff0000U
#define SLOT_PASSED 0x80000000U

enum {
    LANES = EDDY_PARSE_LANES,
    VECTOR_LANES = EDDY_VECTOR_BYTES / sizeof(uint32_t)
};

typedef struct key {
    uint64_t low;
    uint64_t high;
} key;

EDDY_INLINE key cut(key text, size_t size) {
    const uint8_t *mask = eddy_token_mask(size);
    return (key){text.low & eddy_load_u64(mask), text.high & eddy_load_u64(mask + 8)};
}

// The hash of a prefix is a weighted sum of its four words and its size, then mixed. It uses 32
// bits so that vectors can compute it, and they keep a size in every byte of a word.
#define EVERY_BYTE 0x01010101U
#define HASH_MIX 0x2c1b3c6dU
static const uint32_t WEIGHTS[4] = {0x9e3779b1, 0x85ebca77, 0xc2b2ae3d, 0x27d4eb2f};

EDDY_INLINE uint32_t hash_of(key text, size_t size) {
    key prefix = cut(text, size);
    uint32_t sum = (uint32_t)size * EVERY_BYTE;
    sum += (uint32_t)prefix.low * WEIGHTS[0] + (uint32_t)(prefix.low >> 32) * WEIGHTS[1];
    sum += (uint32_t)prefix.high * WEIGHTS[2] + (uint32_t)(prefix.high >> 32) * WEIGHTS[3];
    return (sum ^ (sum >> 15)) * HASH_MIX;
}

EDDY_INLINE uint32_t tag_of(uint32_t hash) {
    return (hash << 16) & SLOT_TAG;
}

EDDY_INLINE bool is_prefix(const eddy_token_prefix *prefix, key text, size_t size) {
    key wanted = cut(text, size);
    return ((prefix->words[0] ^ wanted.low) | (prefix->words[1] ^ wanted.high) |
            (prefix->size ^ size)) == 0;
}

// The number of the prefix that is exactly the first `size` bytes, or 0.
static size_t find(const eddy_token_index *index, key text, size_t size) {
    uint32_t hash = hash_of(text, size);
    for (size_t at = hash >> (32 - index->slot_bits);;
         at = (at + 1) & eddy_low_bits(index->slot_bits)) {
        uint32_t slot = index->slots[at];
        if ((slot & SLOT_TAG) == tag_of(hash) &&
            is_prefix(&index->prefixes[slot & SLOT_PREFIX], text, size))
            return slot & SLOT_PREFIX;
        if (slot < SLOT_PASSED)
            return 0;
    }
}

// The longest prefix of at most `size` bytes, the slow and certain way.
static const eddy_token_prefix *find_longest(const eddy_token_index *index, key text, size_t size) {
    for (; size > 1; size--) {
        size_t found = find(index, text, size);
        if (found != 0)
            return &index->prefixes[found];
    }
    return &index->prefixes[text.low & 0xff];
}

static void add(const eddy_token_index *index, size_t number, key text, size_t size,
                size_t token_size, size_t code) {
    key prefix = cut(text, size);
    index->prefixes[number] = (eddy_token_prefix){
        {prefix.low, prefix.high}, (uint16_t)size, (uint16_t)token_size, (uint16_t)code};
    uint32_t hash = hash_of(text, size);
    size_t at = hash >> (32 - index->slot_bits);
    for (; index->slots[at] != 0; at = (at + 1) & eddy_low_bits(index->slot_bits))
        index->slots[at] |= SLOT_PASSED;
    index->slots[at] = tag_of(hash) | (uint32_t)number;
}

// Prefixes 0 to 255 are the single bytes, which need no slot.
static void fill_index(const eddy_token_index *index, const eddy_token *tokens, size_t count,
                       unsigned first_literal) {
    memset(index->slots, 0, sizeof *index->slots << index->slot_bits);
    size_t used = 0;
    for (; used < 256; used++)
        index->prefixes[used] = (eddy_token_prefix){{used}, 1, 1, (uint16_t)(first_literal + used)};
    for (const eddy_token *token = tokens; token < tokens + count; token++) {
        key text = {token->words[0], token->words[1]};
        if (token->size == 1) {
            index->prefixes[text.low].code = (uint16_t)token->code;
            continue;
        }
        size_t size = 1;
        for (size_t step = index->longest / 2; step > 0; step /= 2) {
            if (size + step >= token->size) {
                size += size + step == token->size ? step : 0;
                continue;
            }
            size += step;
            if (find(index, text, size) == 0) {
                // All tokens this short are in already.
                const eddy_token_prefix *best = find_longest(index, text, size - 1);
                add(index, used++, text, size, best->token_size, best->code);
            }
        }
        add(index, used++, text, token->size, token->size, token->code);
    }
}

// A lane is a range of rows being parsed. Each step of a match waits on the one before it, so all
// lanes take a step before any takes the next, and do their arithmetic in vectors.
typedef struct lane_set {
    uint32_t words[4][LANES]; // The next 16 bytes.
    uint32_t left[LANES];     // Bytes of the row.
    uint32_t size[LANES];     // Of the longest prefix so far, in every byte,
    uint32_t number[LANES];   // and its number.
    uint32_t home[LANES];     // The slot where a probe starts.
    uint32_t tag[LANES];      // What it seeks; and then what it found, XOR that.
    uint32_t at[LANES];
    uint32_t row[LANES];
    uint32_t stop_row[LANES];
    uint32_t written[LANES]; // Where the next code goes.
} lane_set;

EDDY_INLINE eddy_vec_u32 *vector_at(uint32_t *items) {
    return (eddy_vec_u32 *)items;
}

EDDY_INLINE void load(lane_set *lanes, size_t i, const uint8_t *bytes, uint32_t at, uint32_t end) {
    for (size_t word = 0; word < 4; word++)
        lanes->words[word][i] = eddy_load_u32(bytes + at + 4 * word);
    lanes->at[i] = at;
    lanes->left[i] = end - at;
}

EDDY_INLINE void start_matches(lane_set *lanes, size_t active) {
    for (size_t i = 0; i < active; i += VECTOR_LANES) {
        *vector_at(lanes->size + i) = (eddy_vec_u32){0} + EVERY_BYTE;
        *vector_at(lanes->number + i) = *vector_at(lanes->words[0] + i) & 0xff;
    }
}

// Lengthens each lane's prefix by `step` bytes, if the index has that one.
EDDY_INLINE void probe(lane_set *lanes, size_t active, const eddy_token_index *index, uint32_t step,
                       uint32_t word_count) {
    for (size_t i = 0; i < active; i += VECTOR_LANES) {
        eddy_vec_u32 size = *vector_at(lanes->size + i) + step * EVERY_BYTE;
        eddy_vec_u32 sum = size;
        for (uint32_t word = 0; word < word_count; word++) {
            eddy_vec_u32 places = (eddy_vec_u32){0} + 0x03020100 + 4 * word * EVERY_BYTE;
            eddy_vec_u32 mask = (eddy_vec_u32)((eddy_vec_i8)places < (eddy_vec_i8)size);
            sum += (*vector_at(lanes->words[word] + i) & mask) * WEIGHTS[word];
        }
        eddy_vec_u32 hash = (sum ^ (sum >> 15)) * HASH_MIX;
        *vector_at(lanes->home + i) = hash >> (32 - index->slot_bits);
        *vector_at(lanes->tag + i) = (hash << 16) & SLOT_TAG;
    }
    for (size_t i = 0; i < active; i++) {
        size_t at = lanes->home[i];
        uint32_t slot = index->slots[at] ^ lanes->tag[i];
        while (EDDY_UNLIKELY(slot > (SLOT_PASSED | SLOT_PREFIX))) {
            at = (at + 1) & eddy_low_bits(index->slot_bits);
            slot = index->slots[at] ^ lanes->tag[i];
        }
        lanes->tag[i] = slot;
    }
    for (size_t i = 0; i < active; i += VECTOR_LANES) {
        eddy_vec_u32 slot = *vector_at(lanes->tag + i);
        eddy_vec_u32 *size = vector_at(lanes->size + i);
        eddy_vec_u32 *number = vector_at(lanes->number + i);
        eddy_vec_u32 hits = (eddy_vec_u32)(((slot & SLOT_TAG) == 0) &
                                           ((*size & 0xff) + step <= *vector_at(lanes->left + i)));
        *size += hits & (step * EVERY_BYTE);
        *number = (*number & ~hits) | (slot & SLOT_PREFIX & hits);
    }
}

// Checks each lane's match, writes its code, and leaves its size in `size`.
EDDY_INLINE void write_matches(lane_set *lanes, size_t active, uint16_t *codes,
                               const eddy_token_index *index, const uint8_t *bytes) {
    for (size_t i = 0; i < active; i++) {
        const eddy_token_prefix *prefix = &index->prefixes[lanes->number[i]];
        key text = {eddy_load_u64(bytes + lanes->at[i]), eddy_load_u64(bytes + lanes->at[i] + 8)};
        if (EDDY_UNLIKELY(!is_prefix(prefix, text, lanes->size[i] & 0xff)))
            prefix = find_longest(index, text, EDDY_MIN(lanes->left[i], index->longest));
        codes[lanes->written[i]] = prefix->code;
        lanes->size[i] = prefix->token_size;
    }
}

// Moves the lanes past their matches, and returns how many have rows left. An empty row takes one
// turn, whose code is overwritten.
EDDY_INLINE size_t advance(lane_set *lanes, size_t active, uint32_t *offsets, const uint8_t *bytes,
                           const uint32_t *bounds) {
    uint32_t *ended_rows = lanes->home;
    for (size_t i = 0; i < active; i += VECTOR_LANES) {
        eddy_vec_u32 size = *vector_at(lanes->size + i);
        eddy_vec_u32 left = *vector_at(lanes->left + i);
        eddy_vec_u32 has_bytes = (eddy_vec_u32)(left != 0);
        *vector_at(lanes->written + i) -= has_bytes;
        *vector_at(lanes->at + i) += size & has_bytes;
        *vector_at(ended_rows + i) = *vector_at(lanes->row + i);
        *vector_at(lanes->row + i) -= (eddy_vec_u32)(size >= left);
    }
    for (size_t i = active; i-- > 0;) {
        offsets[(size_t)ended_rows[i] + 1] = lanes->written[i];
        if (EDDY_UNLIKELY(lanes->row[i] == lanes->stop_row[i])) {
            if (i == --active)
                continue;
            lanes->at[i] = lanes->at[active];
            lanes->row[i] = lanes->row[active];
            lanes->stop_row[i] = lanes->stop_row[active];
            lanes->written[i] = lanes->written[active];
        }
        load(lanes, i, bytes, lanes->at[i], bounds[(size_t)lanes->row[i] + 1]);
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
        lanes.row[active] = (uint32_t)row;
        lanes.stop_row[active] = (uint32_t)EDDY_MIN(row + lane_rows, count);
        lanes.written[active] = starts[active];
        load(&lanes, active, bytes, bounds[row], bounds[row + 1]);
    }
    while (active > 0) {
        start_matches(&lanes, active);
        if (index.longest > 8) {
            for (uint32_t step = 8; step > 0; step /= 2)
                probe(&lanes, active, &index, step, 4);
        } else {
            for (uint32_t step = 4; step > 0; step /= 2)
                probe(&lanes, active, &index, step, 2);
        }
        write_matches(&lanes, active, codes, &index, bytes);
        active = advance(&lanes, active, offsets, bytes, bounds);
    }

    // Each lane had room for its worst case. Close the gaps.
    for (size_t first = 0, i = 0; first < count; first += lane_rows, i++) {
        size_t stop = EDDY_MIN(first + lane_rows, count);
        uint32_t gap = starts[i] - offsets[first];
        memmove(codes + offsets[first], codes + starts[i],
                (offsets[stop] - starts[i]) * sizeof *codes);
        for (size_t row = first + 1; row <= stop; row++)
            offsets[row] -= gap;
    }
}

// A block at a time keeps the lanes within a few pages of each other.
static void parse(uint16_t *codes, uint32_t *offsets, const eddy_token_index *index,
                  const uint8_t *bytes, const uint32_t *bounds, size_t count) {
    offsets[0] = 0;
    for (size_t row = 0; row < count; row += EDDY_BLOCK)
        parse_block(codes, offsets + row, index, bytes, bounds + row,
                    EDDY_MIN(count - row, EDDY_BLOCK));
}

const eddy_token_parse_kernels EDDY_PER_ISA(eddy_token_parse_kernels) = {
    .index = fill_index,
    .parse = parse,
};
