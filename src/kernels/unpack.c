// The width is a run-time value: the shifts depend only on the step, so each is worked out once for
// 128 bytes of values. So is whether they straddle two words, which repeats from block to block and
// is well predicted. `log2` is always a constant.
#include "kernels/unpack.h"

#include "kernels/masks.h"

typedef eddy_vec_u8 vec;

enum {
    ROW_REGISTERS = EDDY_PACKED_ROW / EDDY_VECTOR_BYTES
};

EDDY_INLINE vec broadcast(uint64_t value, unsigned log2) {
    switch (log2) {
    case 0:
        return (vec){0} + (uint8_t)value;
    case 1:
        return (vec)((eddy_vec_u16){0} + (uint16_t)value);
    case 2:
        return (vec)((eddy_vec_u32){0} + (uint32_t)value);
    default:
        return (vec)((eddy_vec_u64){0} + value);
    }
}

EDDY_INLINE vec add(vec left, vec right, unsigned log2) {
    switch (log2) {
    case 0:
        return left + right;
    case 1:
        return (vec)((eddy_vec_u16)left + (eddy_vec_u16)right);
    case 2:
        return (vec)((eddy_vec_u32)left + (eddy_vec_u32)right);
    default:
        return (vec)((eddy_vec_u64)left + (eddy_vec_u64)right);
    }
}

// A mask of the lanes where `left > right`, signed.
EDDY_INLINE vec greater(vec left, vec right, unsigned log2) {
    switch (log2) {
    case 0:
        return (vec)((eddy_vec_i8)left > (eddy_vec_i8)right);
    case 1:
        return (vec)((eddy_vec_i16)left > (eddy_vec_i16)right);
    case 2:
        return (vec)((eddy_vec_i32)left > (eddy_vec_i32)right);
    default:
        return (vec)((eddy_vec_i64)left > (eddy_vec_i64)right);
    }
}

// x86 cannot shift bytes, so these two shift them in pairs, and some bits cross over.
EDDY_INLINE vec shift_down(vec words, unsigned count, unsigned log2) {
    if (log2 <= 1)
        return (vec)((eddy_vec_u16)words >> count);
    return log2 == 2 ? (vec)((eddy_vec_u32)words >> count) : (vec)((eddy_vec_u64)words >> count);
}

EDDY_INLINE vec shift_up(vec words, unsigned count, unsigned log2) {
    if (log2 <= 1)
        return (vec)((eddy_vec_u16)words << count);
    return log2 == 2 ? (vec)((eddy_vec_u32)words << count) : (vec)((eddy_vec_u64)words << count);
}

// The word's worth of each lane's stream that starts `skipped` bits into `first`, which is at least
// one, and goes on in the next row.
EDDY_INLINE vec join(const vec *first, unsigned skipped, unsigned log2) {
    vec low = shift_down(first[0], skipped, log2);
    vec high = shift_up(first[ROW_REGISTERS], (8U << log2) - skipped, log2);
    if (log2 > 0)
        return low | high;
    vec own = broadcast(0xffU >> skipped, 0);
    return (low & own) | (high & ~own);
}

// The row that holds bit `position` of each lane's stream.
EDDY_INLINE const vec *row_at(const uint8_t *block, unsigned position, unsigned log2) {
    return (const vec *)(block + (size_t)(position / (8U << log2)) * EDDY_PACKED_ROW);
}

// Separates the low and high halves of a row's words, which are `half` bytes each.
EDDY_INLINE void split_row(uint8_t *restrict low, uint8_t *restrict high,
                           const uint8_t *restrict row, size_t half) {
#ifdef EDDY_FOR_AVX2
    // Compilers take twice the instructions. Each half of a register first sorts its own words.
    static const uint8_t ORDERS[2][16] = {{0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15},
                                          {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15}};
    __m256i order = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)ORDERS[half > 1]));
    for (size_t at = 0; at < EDDY_PACKED_ROW / 2; at += sizeof(vec)) {
        const uint8_t *from = row + 2 * at;
        __m256i first = _mm256_loadu2_m128i((const void *)(from + 32), (const void *)from);
        __m256i second = _mm256_loadu2_m128i((const void *)(from + 48), (const void *)(from + 16));
        if (half == 4) {
            *(vec *)(low + at) = (vec)_mm256_shuffle_ps((__m256)first, (__m256)second, 0x88);
            *(vec *)(high + at) = (vec)_mm256_shuffle_ps((__m256)first, (__m256)second, 0xdd);
            continue;
        }
        first = _mm256_shuffle_epi8(first, order);
        second = _mm256_shuffle_epi8(second, order);
        *(vec *)(low + at) = (vec)_mm256_unpacklo_epi64(first, second);
        *(vec *)(high + at) = (vec)_mm256_unpackhi_epi64(first, second);
    }
#else
    size_t count = EDDY_PACKED_ROW / 2 / half; // UBSan would hide the pragma if the loop divided.
#pragma GCC unroll 1
    for (size_t i = 0; i < count; i++) {
        memcpy(low + i * half, row + 2 * i * half, half);
        memcpy(high + i * half, row + (2 * i + 1) * half, half);
    }
#endif
}

// Rewrites a block for words of half the size, without unpacking it. The slots are ordered so that
// the second half of a lane's stream can simply become a lane of its own. This touches only packed
// bytes, and halves the work that is left.
EDDY_INLINE void halve(uint8_t *out, const uint8_t *block, size_t width, size_t half) {
    size_t wrap = width * EDDY_PACKED_ROW - EDDY_PACKED_ROW / 2;
    for (size_t row = 0; row < width; row++) {
        size_t low = 2 * row * EDDY_PACKED_ROW - (2 * row >= width ? wrap : 0);
        size_t high = (2 * row + 1) * EDDY_PACKED_ROW - (2 * row + 1 >= width ? wrap : 0);
        split_row(out + low, out + high, block + row * EDDY_PACKED_ROW, half);
    }
}

typedef struct narrow_blocks {
    _Alignas(64) uint8_t of_32[32 * EDDY_PACKED_ROW];
    uint8_t of_16[16 * EDDY_PACKED_ROW];
    uint8_t of_8[8 * EDDY_PACKED_ROW];
} narrow_blocks;

// The same values, packed in words of 2^log2 bytes.
static const uint8_t *narrow(narrow_blocks *room, const uint8_t *block, eddy_packing packing,
                             unsigned log2) {
    if (packing.word_log2 > 2 && log2 <= 2) {
        halve(room->of_32, block, packing.width, 4);
        block = room->of_32;
    }
    if (packing.word_log2 > 1 && log2 <= 1) {
        halve(room->of_16, block, packing.width, 2);
        block = room->of_16;
    }
    if (packing.word_log2 > 0 && log2 == 0) {
        halve(room->of_8, block, packing.width, 1);
        block = room->of_8;
    }
    return block;
}

// Unpacks the value that starts at bit `start` of each lane's stream.
EDDY_INLINE void unpack_step(vec *out, const uint8_t *block, unsigned start, unsigned width,
                             vec mask, vec bases, unsigned log2) {
    const vec *row = row_at(block, start, log2);
    unsigned skipped = start % (8U << log2);
    if (skipped + width <= 8U << log2) {
        for (size_t i = 0; i < ROW_REGISTERS; i++)
            out[i] = add(shift_down(row[i], skipped, log2) & mask, bases, log2);
    } else {
        for (size_t i = 0; i < ROW_REGISTERS; i++)
            out[i] = add(join(row + i, skipped, log2) & mask, bases, log2);
    }
}

EDDY_INLINE void unpack_as(vec *out, const uint8_t *block, unsigned width, uint64_t base,
                           unsigned log2) {
    vec bases = broadcast(base, log2);
    if (width == 0) {
        for (size_t i = 0; i < ((size_t)EDDY_BLOCK << log2) / sizeof(vec); i++)
            out[i] = bases;
        return;
    }
    vec mask = broadcast(eddy_low_bits(width), log2);
    // In the order of the output, which may be far from the cache.
    for (unsigned minor = 0; minor < 8; minor++) {
#pragma GCC unroll 8
        for (unsigned group = 0; group < 8; group += 8 >> log2) {
            unsigned start = (8 * eddy_packed_order(group) + minor) * width;
            unpack_step(out, block, start, width, mask, bases, log2);
            out += ROW_REGISTERS;
        }
    }
}

static void unpack(void *out, unsigned out_log2, const uint8_t *block, eddy_packing packing,
                   uint64_t base) {
    narrow_blocks room;
    block = narrow(&room, block, packing, out_log2);
    switch (out_log2) {
    case 0:
        unpack_as(out, block, packing.width, base, 0);
        break;
    case 1:
        unpack_as(out, block, packing.width, base, 1);
        break;
    case 2:
        unpack_as(out, block, packing.width, base, 2);
        break;
    default:
        unpack_as(out, block, packing.width, base, 3);
    }
}

// Masks of the lanes whose value, which ends before bit `stop` of their stream, is out of range.
// It is moved to the top of the lane, where the bits below it cannot change the outcome.
EDDY_INLINE void test_step(vec *out, const uint8_t *block, unsigned stop, unsigned width, vec shift,
                           vec limit, unsigned log2) {
    unsigned bits = 8U << log2;
    const vec *row = row_at(block, stop - width, log2);
    unsigned above = (0 - stop) % bits;
    if (above + width <= bits) {
        for (size_t i = 0; i < ROW_REGISTERS; i++)
            out[i] = greater(add(shift_up(row[i], above, log2), shift, log2), limit, log2);
    } else {
        for (size_t i = 0; i < ROW_REGISTERS; i++)
            out[i] = greater(add(join(row + i, bits - above, log2), shift, log2), limit, log2);
    }
}

EDDY_INLINE void test_as(uint64_t *out, const uint8_t *block, unsigned width, uint64_t low,
                         uint64_t span, unsigned log2) {
    // Adding the sign bit turns the unsigned comparison into the signed one that every CPU has.
    uint64_t sign = (uint64_t)1 << ((8U << log2) - 1);
    unsigned below = (8U << log2) - width;
    vec shift = broadcast(sign - (low << below), log2);
    vec limit = broadcast(sign + (span << below | eddy_low_bits(below)), log2);
    size_t size = (size_t)1 << log2;
    for (unsigned minor = 0; minor < 8; minor++) {
        vec masks[8 * ROW_REGISTERS]; // Of 128 rows.
#pragma GCC unroll 8
        for (unsigned i = 0; i < size; i++) {
            unsigned stop = (8 * eddy_packed_order(i * (8 >> log2)) + minor + 1) * width;
            test_step(masks + (size_t)i * ROW_REGISTERS, block, stop, width, shift, limit, log2);
        }
        uint64_t fails[2] = {0, 0};
#pragma GCC unroll 8
        for (size_t i = 0; i < ROW_REGISTERS; i++) {
            size_t row = i * sizeof(vec);
            fails[row / 64] |= eddy_masks_to_bits(masks + i * size, size) << (row % 64);
        }
        *out++ = ~fails[0];
        *out++ = ~fails[1];
    }
}

static void test(uint64_t *out, const uint8_t *block, eddy_packing packing, uint64_t low,
                 uint64_t span) {
    narrow_blocks room;
    if (packing.width == 0)
        memset(out, 0xff, sizeof(eddy_block_bits));
    else if (packing.width <= 8)
        test_as(out, narrow(&room, block, packing, 0), packing.width, low, span, 0);
    else if (packing.width <= 16)
        test_as(out, narrow(&room, block, packing, 1), packing.width, low, span, 1);
    else if (packing.width <= 32)
        test_as(out, narrow(&room, block, packing, 2), packing.width, low, span, 2);
    else
        test_as(out, block, packing.width, low, span, 3);
}

EDDY_INLINE uint64_t load_word(const uint8_t *from, unsigned log2) {
    uint64_t word = 0;
    memcpy(&word, from, (size_t)1 << log2);
    return word;
}

// The order of the values does not matter, so each lane just adds up its stream.
EDDY_INLINE uint64_t total_as(const uint8_t *block, unsigned width, unsigned log2) {
    vec mask = broadcast(eddy_low_bits(width), log2);
    vec totals[ROW_REGISTERS] = {{0}};
    unsigned stop = width * (8U << log2);
#pragma GCC unroll 2
    for (unsigned start = 0; start < stop; start += width) {
        vec values[ROW_REGISTERS];
        unpack_step(values, block, start, width, mask, (vec){0}, log2);
        for (size_t i = 0; i < ROW_REGISTERS; i++)
            totals[i] = add(totals[i], values[i], log2);
    }
    // Neighbouring lanes are added into ones twice as wide, until those have 64 bits.
    eddy_vec_u64 wide = {0};
    for (size_t i = 0; i < ROW_REGISTERS; i++) {
        vec lanes = totals[i];
        for (unsigned size = log2; size < 3; size++) {
            vec low_half = broadcast(eddy_low_bits(8U << size), size + 1);
            lanes = add(lanes & low_half, shift_down(lanes, 8U << size, size + 1), size + 1);
        }
        wide += (eddy_vec_u64)lanes;
    }
    uint64_t total = 0;
    for (size_t i = 0; i < sizeof wide / sizeof total; i++)
        total += wide[i];
    return total;
}

static uint64_t total(const uint8_t *block, eddy_packing packing) {
    switch (packing.word_log2) {
    case 0:
        return total_as(block, packing.width, 0);
    case 1:
        return total_as(block, packing.width, 1);
    case 2:
        return total_as(block, packing.width, 2);
    default:
        return total_as(block, packing.width, 3);
    }
}

enum {
    PLACES = 16
};

// Below this position, the bytes of a value have offsets that fit 32 bits.
static const uint64_t NEAR = (uint64_t)1 << 28;

// eddy_packed_locate() for several positions.
typedef struct places {
    uint32_t first[PLACES];
    uint32_t last[PLACES];
    uint32_t shift[PLACES];
} places;

// Finding a value is most of the work of gathering it, and unlike loading it can be done in
// vectors. The positions are below NEAR.
EDDY_INLINE void locate_many(places *out, const uint64_t *indices, uint64_t offset, unsigned width,
                             unsigned log2) {
    unsigned bits = 8U << log2;
#pragma GCC unroll 1
    for (size_t i = 0; i < PLACES; i++) {
        uint32_t slot = (uint32_t)indices[i] + (uint32_t)offset;
        uint32_t lane = slot % (EDDY_PACKED_ROW >> log2);
        uint32_t group = slot - lane;
        uint32_t index =
            (group & 16) << 1 | (group & 32) >> 1 | (group & 64) >> 3 | (slot >> 7 & 7);
        // Blocks follow each other, so a lane's stream can be counted on through all of them.
        uint32_t start = (slot / EDDY_BLOCK * bits + index) * width;
        out->first[i] = start / bits * EDDY_PACKED_ROW + (lane << log2);
        out->last[i] = (start + width - 1) / bits * EDDY_PACKED_ROW + (lane << log2);
        out->shift[i] = start % bits;
    }
}

EDDY_INLINE uint64_t load_value(const uint8_t *first, const uint8_t *last, unsigned shift,
                                unsigned log2) {
    return load_word(first, log2) >> shift | load_word(last, log2) << ((0 - shift) % (8U << log2));
}

EDDY_INLINE void gather_as(uint64_t *restrict out, const uint8_t *blocks, unsigned width,
                           uint64_t base, const uint64_t *indices, uint64_t offset, size_t count,
                           unsigned log2) {
    uint64_t mask = eddy_low_bits(width);
    uint64_t any_position = 0;
    for (size_t i = 0; i < count; i++)
        any_position |= offset + indices[i];
    size_t i = 0;
    for (; any_position < NEAR && i + PLACES <= count; i += PLACES) {
        places at;
        locate_many(&at, indices + i, offset, width, log2);
        uint64_t *values = out + i;
        for (size_t k = 0; k < PLACES; k++)
            values[k] = load_value(blocks + at.first[k], blocks + at.last[k], at.shift[k], log2);
    }
    for (size_t k = 0; k < i; k++)
        out[k] = (out[k] & mask) + base;
    for (; i < count; i++) {
        eddy_packed_place at = eddy_packed_locate((eddy_packing){log2, width}, offset + indices[i]);
        out[i] = (load_value(blocks + at.first, blocks + at.last, at.shift, log2) & mask) + base;
    }
}

static void gather(uint64_t *out, const uint8_t *blocks, eddy_packing packing, uint64_t base,
                   const uint64_t *indices, uint64_t offset, size_t count) {
    if (packing.width == 0) {
        for (size_t i = 0; i < count; i++)
            out[i] = base;
        return;
    }
    switch (packing.word_log2) {
    case 0:
        gather_as(out, blocks, packing.width, base, indices, offset, count, 0);
        break;
    case 1:
        gather_as(out, blocks, packing.width, base, indices, offset, count, 1);
        break;
    case 2:
        gather_as(out, blocks, packing.width, base, indices, offset, count, 2);
        break;
    default:
        gather_as(out, blocks, packing.width, base, indices, offset, count, 3);
    }
}

const eddy_unpack_kernels EDDY_PER_ISA(eddy_unpack_kernels) = {
    .unpack = unpack,
    .test = test,
    .total = total,
    .gather = gather,
};
