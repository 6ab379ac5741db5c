#include "kernels/move.h"

#include "kernels/masks.h"

typedef uint64_t value128 __attribute__((vector_size(16), aligned(1), may_alias));
typedef struct value256 {
    value128 halves[2];
} value256;

#define FOR_EACH_WIDTH(DEFINE)                                                                     \
    EDDY_FOR_EACH_UINT(DEFINE)                                                                     \
    DEFINE(u128, value128)                                                                         \
    DEFINE(u256, value256)

// The low 64 bits of a value, extended by its sign.
EDDY_INLINE uint64_t load_low(const void *in, eddy_lane lane, size_t i) {
    switch (lane) {
    case EDDY_LANE_U8:
        return ((const uint8_t *)in)[i];
    case EDDY_LANE_U16:
        return ((const uint16_t *)in)[i];
    case EDDY_LANE_U32:
        return ((const uint32_t *)in)[i];
    case EDDY_LANE_I8:
        return (uint64_t)((const int8_t *)in)[i];
    case EDDY_LANE_I16:
        return (uint64_t)((const int16_t *)in)[i];
    case EDDY_LANE_I32:
        return (uint64_t)((const int32_t *)in)[i];
    default:
        return ((const uint64_t *)in)[i << (eddy_lane_log2(lane) - 3)];
    }
}

// Converts to a lane of two or four 64-bit limbs.
EDDY_INLINE void convert_to_wide(uint64_t *restrict out, size_t limbs, const void *restrict in,
                                 eddy_lane from, size_t start, size_t count) {
    for (size_t i = start; i < count; i++) {
        uint64_t low = load_low(in, from, i);
        uint64_t high = eddy_lane_is_unsigned(from) ? 0 : (uint64_t)((int64_t)low >> 63);
        if (from >= EDDY_LANE_I128)
            high = ((const uint64_t *)in)[(i << (eddy_lane_log2(from) - 3)) + 1];
        out[limbs * i] = low;
        out[limbs * i + 1] = high;
        for (size_t limb = 2; limb < limbs; limb++)
            out[limbs * i + limb] = (uint64_t)((int64_t)high >> 63);
    }
}

#if defined(EDDY_FOR_AVX2) || defined(EDDY_FOR_AVX512)
#ifdef EDDY_FOR_AVX512
#define EXTEND(from, to, is_signed, bytes)                                                         \
    (eddy_vec_u8)((is_signed) ? _mm512_cvtepi##from##_epi##to(bytes)                               \
                              : _mm512_cvtepu##from##_epi##to(bytes))
typedef __m256i half_register;
#else
#define EXTEND(from, to, is_signed, bytes)                                                         \
    (eddy_vec_u8)((is_signed) ? _mm256_cvtepi##from##_epi##to(bytes)                               \
                              : _mm256_cvtepu##from##_epi##to(bytes))
typedef __m128i half_register;
#endif

// Loads the values that fill one register once they have `size` bytes. It is one instruction, where
// compilers double the width step by step.
EDDY_INLINE eddy_vec_u8 load_widened(const uint8_t *in, eddy_lane from, size_t size) {
    bool is_signed = !eddy_lane_is_unsigned(from);
    size_t from_size = eddy_lane_size(from);
    if (size == 2 * from_size) {
        half_register half;
        memcpy(&half, in, sizeof half);
        if (size == 2)
            return EXTEND(8, 16, is_signed, half);
        return size == 4 ? EXTEND(16, 32, is_signed, half) : EXTEND(32, 64, is_signed, half);
    }
    size_t bytes = EDDY_VECTOR_BYTES / size * from_size;
    __m128i few = bytes == 4   ? _mm_cvtsi32_si128((int)eddy_load_u32(in))
                  : bytes == 8 ? _mm_cvtsi64_si128((long long)eddy_load_u64(in))
                               : _mm_loadu_si128((const void *)in);
    if (size == 4)
        return EXTEND(8, 32, is_signed, few);
    return from_size == 1 ? EXTEND(8, 64, is_signed, few) : EXTEND(16, 64, is_signed, few);
}

// Returns how many values it did: none unless it widens, and otherwise all whole registers.
EDDY_INLINE size_t widen_registers(void *out, size_t size, const uint8_t *in, eddy_lane from,
                                   size_t count) {
    if (eddy_lane_size(from) >= size)
        return 0;
    size_t step = EDDY_VECTOR_BYTES / size;
#pragma GCC unroll 4
    for (size_t i = 0; i < count / step; i++)
        ((eddy_vec_u8 *)out)[i] = load_widened(in + i * step * eddy_lane_size(from), from, size);
    return count / step * step;
}
#else
EDDY_INLINE size_t widen_registers(void *out, size_t size, const uint8_t *in, eddy_lane from,
                                   size_t count) {
    (void)out, (void)size, (void)in, (void)from, (void)count;
    return 0;
}
#endif

// The same for values of 128 bits.
EDDY_INLINE size_t widen_to_128(void *out, const uint8_t *in, eddy_lane from, size_t count) {
    size_t done = 0;
#ifdef EDDY_FOR_AVX2
    size_t size = eddy_lane_size(from);
    size_t stop = size <= 8 ? count / 4 * 4 : 0;
#pragma GCC unroll 4
    for (; done < stop; done += 4) {
        const uint8_t *four = in + done * size;
        eddy_vec_u8 words = size < 8 ? load_widened(four, from, 8) : *(const eddy_vec_u8 *)four;
        __m256i low = _mm256_permute4x64_epi64((__m256i)words, 0xd8);
        __m256i high = _mm256_setzero_si256();
        if (!eddy_lane_is_unsigned(from))
            high = _mm256_cmpgt_epi64(high, low);
        ((eddy_vec_u8 *)out)[done / 2] = (eddy_vec_u8)_mm256_unpacklo_epi64(low, high);
        ((eddy_vec_u8 *)out)[done / 2 + 1] = (eddy_vec_u8)_mm256_unpackhi_epi64(low, high);
    }
#endif
    (void)out, (void)in, (void)from, (void)count;
    return done;
}

EDDY_INLINE void convert_from(void *restrict out, eddy_lane to, const void *restrict in,
                              eddy_lane from, size_t count) {
    switch (eddy_lane_log2(to)) {
    case 0:
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)out)[i] = (uint8_t)load_low(in, from, i);
        break;
    case 1:
        for (size_t i = widen_registers(out, 2, in, from, count); i < count; i++)
            ((uint16_t *)out)[i] = (uint16_t)load_low(in, from, i);
        break;
    case 2:
        for (size_t i = widen_registers(out, 4, in, from, count); i < count; i++)
            ((uint32_t *)out)[i] = (uint32_t)load_low(in, from, i);
        break;
    case 3:
        for (size_t i = widen_registers(out, 8, in, from, count); i < count; i++)
            ((uint64_t *)out)[i] = load_low(in, from, i);
        break;
    case 4:
        convert_to_wide(out, 2, in, from, widen_to_128(out, in, from, count), count);
        break;
    default:
        convert_to_wide(out, 4, in, from, 0, count);
    }
}

static void convert(void *out, eddy_lane to, const void *in, eddy_lane from, size_t count) {
    if (eddy_lane_log2(to) == eddy_lane_log2(from)) {
        if (out != in)
            eddy_copy(out, in, count * eddy_lane_size(to));
        return;
    }
    switch (from) {
    case EDDY_LANE_U8:
        convert_from(out, to, in, EDDY_LANE_U8, count);
        break;
    case EDDY_LANE_U16:
        convert_from(out, to, in, EDDY_LANE_U16, count);
        break;
    case EDDY_LANE_U32:
        convert_from(out, to, in, EDDY_LANE_U32, count);
        break;
    case EDDY_LANE_U64:
        convert_from(out, to, in, EDDY_LANE_U64, count);
        break;
    case EDDY_LANE_I8:
        convert_from(out, to, in, EDDY_LANE_I8, count);
        break;
    case EDDY_LANE_I16:
        convert_from(out, to, in, EDDY_LANE_I16, count);
        break;
    case EDDY_LANE_I32:
        convert_from(out, to, in, EDDY_LANE_I32, count);
        break;
    case EDDY_LANE_I64:
        convert_from(out, to, in, EDDY_LANE_I64, count);
        break;
    case EDDY_LANE_I128:
        convert_from(out, to, in, EDDY_LANE_I128, count);
        break;
    default:
        convert_from(out, to, in, EDDY_LANE_I256, count);
    }
}

EDDY_INLINE void fill(uint8_t *out, const void *value, size_t count, size_t size) {
    uint8_t pattern[64];
    for (size_t at = 0; at < sizeof pattern; at += size)
        memcpy(pattern + at, value, size);
    size_t bytes = count * size;
    for (size_t at = 0; at + sizeof pattern <= bytes; at += sizeof pattern)
        memcpy(out + at, pattern, sizeof pattern);
    eddy_copy(out + bytes / sizeof pattern * sizeof pattern, pattern, bytes % sizeof pattern);
}

EDDY_INLINE uint8_t *compress_by_bit(uint8_t *out, const uint8_t *in, uint64_t keep, size_t size) {
    for (; keep != 0; keep &= keep - 1) {
        memcpy(out, in + (size_t)__builtin_ctzll(keep) * size, size);
        out += size;
    }
    return out;
}

// The same for 64 values. Several are copied at a time, wanted or not, so that the loop's branch is
// predictable where few are kept.
EDDY_INLINE uint8_t *compress_sparse(uint8_t *out, const uint8_t *in, uint64_t keep, size_t size) {
    uint8_t *end = out + (size_t)__builtin_popcountll(keep) * size;
    size_t batch = EDDY_MIN(6, 64 / size);
    do {
#pragma GCC unroll 6
        for (size_t i = 0; i < batch; i++) {
            memcpy(out, in + (size_t)__builtin_ctzll(keep | (uint64_t)1 << 63) * size, size);
            out += size;
            keep &= keep - 1;
        }
    } while (keep != 0);
    return end;
}

#if defined(EDDY_FOR_AVX512)
// How many values compress_group() takes at a time, or 0 where it has no way.
EDDY_INLINE size_t group_length(size_t size) {
    return size > 8 ? 0 : EDDY_MIN(16, 64 / size);
}

// Compressing in a register and storing it whole is far faster on AMD than a compressing store.
EDDY_INLINE void compress_group(uint8_t *out, const uint8_t *in, uint64_t keep, size_t size) {
    if (size == 1) {
        __m512i wide = _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)in));
        wide = _mm512_mask_compress_epi32(wide, (__mmask16)keep, wide);
        _mm_storeu_si128((__m128i *)out, _mm512_cvtepi32_epi8(wide));
    } else if (size == 2) {
        __m512i wide = _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)in));
        wide = _mm512_mask_compress_epi32(wide, (__mmask16)keep, wide);
        _mm256_storeu_si256((__m256i *)out, _mm512_cvtepi32_epi16(wide));
    } else {
        __m512i all = _mm512_loadu_si512(in);
        _mm512_storeu_si512(out, size == 4 ? _mm512_mask_compress_epi32(all, (__mmask16)keep, all)
                                           : _mm512_mask_compress_epi64(all, (__mmask8)keep, all));
    }
}
#elif defined(EDDY_FOR_AVX2)
// For each byte, the places of its set bits, a byte each.
#define PLACE(byte, bit)                                                                           \
    ((uint64_t)((byte) >> (bit)&1) * (bit) << 8 * __builtin_popcount((byte) % (1 << (bit))))
#define PLACES_1(b)                                                                                \
    (PLACE(b, 1) | PLACE(b, 2) | PLACE(b, 3) | PLACE(b, 4) | PLACE(b, 5) | PLACE(b, 6) |           \
     PLACE(b, 7))
#define PLACES_4(b) PLACES_1(b), PLACES_1((b) + 1), PLACES_1((b) + 2), PLACES_1((b) + 3)
#define PLACES_16(b) PLACES_4(b), PLACES_4((b) + 4), PLACES_4((b) + 8), PLACES_4((b) + 12)
#define PLACES_64(b) PLACES_16(b), PLACES_16((b) + 16), PLACES_16((b) + 32), PLACES_16((b) + 48)
static const uint64_t PLACES[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128), PLACES_64(192)};

EDDY_INLINE size_t group_length(size_t size) {
    if (size > 8)
        return 0;
    return size == 8 ? 4 : 8;
}

EDDY_INLINE void compress_group(uint8_t *out, const uint8_t *in, uint64_t keep, size_t size) {
    if (size == 8)
        keep = _pdep_u32((uint32_t)keep, 0x55) * 3; // A value is two lanes of 32 bits.
    __m128i places = _mm_loadl_epi64((const __m128i *)&PLACES[keep]);
    if (size == 1) {
        __m128i all = _mm_loadl_epi64((const __m128i *)in);
        _mm_storel_epi64((__m128i *)out, _mm_shuffle_epi8(all, places));
    } else if (size == 2) {
        __m128i even = _mm_add_epi8(places, places);
        __m128i bytes = _mm_unpacklo_epi8(even, _mm_or_si128(even, _mm_set1_epi8(1)));
        __m128i all = _mm_loadu_si128((const __m128i *)in);
        _mm_storeu_si128((__m128i *)out, _mm_shuffle_epi8(all, bytes));
    } else {
        __m256i all = _mm256_loadu_si256((const __m256i *)in);
        _mm256_storeu_si256((__m256i *)out,
                            _mm256_permutevar8x32_epi32(all, _mm256_cvtepu8_epi32(places)));
    }
}
#else
EDDY_INLINE size_t group_length(size_t size) {
    (void)size;
    return 0;
}

EDDY_INLINE void compress_group(uint8_t *out, const uint8_t *in, uint64_t keep, size_t size) {
    compress_by_bit(out, in, keep, size);
}
#endif

EDDY_INLINE size_t compress(uint8_t *out, const uint8_t *in, const uint64_t *keep, size_t count,
                            size_t size) {
    uint8_t *next = out;
    size_t length = group_length(size);
    size_t kept = 0;
    for (size_t i = 0; length > 0 && i < count / 64; i++)
        kept += (size_t)__builtin_popcountll(keep[i]);
    // A group costs about as much as one value, and less if it is narrow.
    bool is_sparse = length == 0 || kept * length < count * size / EDDY_MAX(size, 4);
    size_t done = 0;
    for (; is_sparse && done + 64 <= count; done += 64)
        next = compress_sparse(next, in + done * size, keep[done / 64], size);
    for (; length > 0 && done + 64 <= count; done += 64) {
        uint64_t word = keep[done / 64];
#pragma GCC unroll 16
        for (size_t i = 0; i < 64; i += length) {
            uint64_t group = (word >> i) & eddy_low_bits(length);
            compress_group(next, in + (done + i) * size, group, size);
            next += (size_t)__builtin_popcountll(group) * size;
        }
    }
    for (; done < count; done += 64)
        next = compress_by_bit(next, in + done * size,
                               keep[done / 64] & eddy_low_bits(count - done), size);
    return (size_t)(next - out) / size;
}

// The 64 rows of one word: `in` where `take` has a bit, and elsewhere what was there, or zeros.
EDDY_INLINE void select_word(uint8_t *out, const uint8_t *in, uint64_t take, size_t size,
                             bool keeps_old) {
    size_t group_bytes = EDDY_MAX(16 * size, EDDY_VECTOR_BYTES);
#pragma GCC unroll 1
    for (size_t group = 0; group < 64 * size; group += group_bytes) {
        uint64_t bits = take >> (group / size);
#pragma GCC unroll 16
        for (size_t at = 0; at < group_bytes; at += EDDY_VECTOR_BYTES) {
            eddy_vec_u8 mask =
                eddy_bits_to_mask(bits, at / size, EDDY_MIN(size, EDDY_VECTOR_BYTES));
            eddy_vec_u8 *place = (eddy_vec_u8 *)(out + group + at);
            eddy_vec_u8 taken = *(const eddy_vec_u8 *)(in + group + at) & mask;
            if (keeps_old)
                taken |= *place & ~mask;
            *place = taken;
        }
    }
}

EDDY_INLINE void select_rows(uint8_t *out, const uint8_t *in, const uint64_t *take, size_t count,
                             size_t size, bool keeps_old) {
    for (size_t done = 0; done < count; done += 64, out += 64 * size, in += 64 * size) {
        size_t rows = EDDY_MIN(count - done, 64);
        uint64_t word = take[done / 64] & eddy_low_bits(rows);
        if (word == UINT64_MAX) {
            memcpy(out, in, 64 * size);
            continue;
        }
        uint64_t but_one = word & (word - 1);
        if (rows == 64 && (but_one & (but_one - 1)) != 0) {
            select_word(out, in, word, size, keeps_old);
            continue;
        }
        if (!keeps_old)
            memset(out, 0, rows * size);
        for (; word != 0; word &= word - 1) {
            size_t at = (size_t)__builtin_ctzll(word) * size;
            memcpy(out + at, in + at, size);
        }
    }
}

static void keep_views(eddy_view *out, const eddy_view *in, const uint64_t *keep, size_t count) {
    select_rows((uint8_t *)out, (const uint8_t *)in, keep, count, sizeof *out, false);
}

#if defined(EDDY_FOR_AVX2) || defined(EDDY_FOR_AVX512)
// Shifting codes out of a word leaves the load units to the entries.
EDDY_INLINE uint64_t code_in(const uint64_t *words, size_t index, size_t size) {
    return words[index * size / 8] >> (index * size % 8 * 8) & eddy_low_bits(8 * size);
}

// The entries, of at least four bytes, that fill 32 bytes. Stores are what limits a lookup, so they
// are joined first, by broadcasts and blends, which need no shuffle unit.
EDDY_INLINE __m256i look_up_register(const uint8_t *table, const uint64_t *words, size_t first,
                                     size_t size, eddy_lane code_lane) {
    const void *at[8];
    for (size_t i = 0; i < 32 / size; i++)
        at[i] = table + code_in(words, first + i, eddy_lane_size(code_lane)) * size;
    if (size >= 16)
        return size == 16 ? _mm256_loadu2_m128i(at[1], at[0]) : _mm256_loadu_si256(at[0]);
    __m256i copies[8];
    for (size_t i = 0; i < 32 / size; i++)
        copies[i] = size == 8 ? _mm256_set1_epi64x((long long)eddy_load_u64(at[i]))
                              : _mm256_set1_epi32((int)eddy_load_u32(at[i]));
    if (size == 4) {
        for (size_t i = 0; i < 4; i++)
            copies[i] = _mm256_blend_epi32(copies[2 * i], copies[2 * i + 1], 0xaa);
    }
    return _mm256_blend_epi32(_mm256_blend_epi32(copies[0], copies[1], 0xcc),
                              _mm256_blend_epi32(copies[2], copies[3], 0xcc), 0xf0);
}
#endif

// Gather instructions are no faster than this on most CPUs.
EDDY_INLINE void lookup(uint8_t *out, const uint8_t *table, const void *codes, size_t count,
                        size_t size, eddy_lane code_lane) {
    size_t i = 0;
#if defined(EDDY_FOR_AVX2) || defined(EDDY_FOR_AVX512)
    for (; size >= 4 && i + 8 <= count; i += 8) {
        uint64_t words[8];
        for (size_t k = 0; k < eddy_lane_size(code_lane); k++)
            words[k] =
                eddy_load_u64((const uint8_t *)codes + i * eddy_lane_size(code_lane) + 8 * k);
#pragma GCC unroll 8
        for (size_t k = 0; k < 8; k += 32 / size)
            _mm256_storeu_si256((__m256i *)(out + (i + k) * size),
                                look_up_register(table, words, k, size, code_lane));
    }
#endif
    for (; i + 8 <= count; i += 8) {
#pragma GCC unroll 8
        for (size_t k = i; k < i + 8; k++)
            memcpy(out + k * size, table + load_low(codes, code_lane, k) * size, size);
    }
    for (; i < count; i++)
        memcpy(out + i * size, table + load_low(codes, code_lane, i) * size, size);
}

#define DEFINE_LOOKUP(name, T, code_lane)                                                          \
    static void lookup_##name##_##code_lane(void *out, const void *table, const void *codes,       \
                                            size_t count) {                                        \
        lookup(out, table, codes, count, sizeof(T), EDDY_LANE_##code_lane);                        \
    }

#define DEFINE_MOVES(name, T)                                                                      \
    static void fill_##name(void *out, const void *value, size_t count) {                          \
        fill(out, value, count, sizeof(T));                                                        \
    }                                                                                              \
    static size_t compress_##name(void *out, const void *in, const uint64_t *keep, size_t count) { \
        return compress(out, in, keep, count, sizeof(T));                                          \
    }                                                                                              \
    static void blend_##name(void *out, const void *in, const uint64_t *take, size_t count) {      \
        select_rows(out, in, take, count, sizeof(T), true);                                        \
    }                                                                                              \
    DEFINE_LOOKUP(name, T, U8)                                                                     \
    DEFINE_LOOKUP(name, T, U16)                                                                    \
    DEFINE_LOOKUP(name, T, U32)                                                                    \
    DEFINE_LOOKUP(name, T, U64)
FOR_EACH_WIDTH(DEFINE_MOVES)

#define DEFINE_GREATEST(name, T)                                                                   \
    static uint64_t greatest_##name(const void *values, size_t count) {                            \
        T greatest = 0;                                                                            \
        for (size_t i = 0; i < count; i++)                                                         \
            greatest = EDDY_MAX(greatest, ((const T *)values)[i]);                                 \
        return greatest;                                                                           \
    }
EDDY_FOR_EACH_UINT(DEFINE_GREATEST)

// Views and spans are both four 32-bit fields with the source third. It is in use when field
// `size_field` is above `threshold`.
EDDY_INLINE void rebase(uint32_t *out, const uint32_t *in, uint32_t shift, size_t count,
                        size_t size_field, uint32_t threshold) {
    size_t i = 0;
#ifdef EDDY_FOR_AVX512
    for (; i + 4 <= count; i += 4) {
        __m512i fields = _mm512_loadu_si512(in + 4 * i);
        unsigned above = _mm512_cmpgt_epu32_mask(fields, _mm512_set1_epi32((int)threshold));
        __mmask16 sources = (__mmask16)(((above >> size_field) & 0x1111) << 2);
        _mm512_storeu_si512(out + 4 * i, _mm512_mask_add_epi32(fields, sources, fields,
                                                               _mm512_set1_epi32((int)shift)));
    }
#elif defined(EDDY_FOR_AVX2)
#pragma GCC unroll 4
    for (; i < count / 2 * 2; i += 2) {
        eddy_vec_u32 fields = *(const eddy_vec_u32 *)(in + 4 * i);
        eddy_vec_u32 sizes =
            (eddy_vec_u32)(size_field == 0 ? _mm256_shuffle_epi32((__m256i)fields, 0)
                                           : _mm256_shuffle_epi32((__m256i)fields, 0xff));
        eddy_vec_u32 shifts = {0, 0, shift, 0, 0, 0, shift, 0};
        *(eddy_vec_u32 *)(out + 4 * i) = fields + ((eddy_vec_u32)(sizes > threshold) & shifts);
    }
#endif
    typedef uint32_t four_fields __attribute__((vector_size(16), aligned(1)));
    for (; i < count; i++) {
        four_fields fields = *(const four_fields *)(in + 4 * i);
        uint32_t size = fields[size_field];
        four_fields in_use = (four_fields)((four_fields){size, size, size, size} > threshold);
        *(four_fields *)(out + 4 * i) = fields + (in_use & (four_fields){0, 0, shift, 0});
    }
}

static void rebase_views(eddy_view *out, const eddy_view *in, uint32_t shift, size_t count) {
    rebase((uint32_t *)out, (const uint32_t *)in, shift, count, 0, EDDY_INLINE_SIZE);
}

static void rebase_spans(eddy_span *out, const eddy_span *in, uint32_t shift, size_t count) {
    rebase((uint32_t *)out, (const uint32_t *)in, shift, count, 3, 0);
}

#define BY_WIDTH(kernel)                                                                           \
    { kernel##_u8, kernel##_u16, kernel##_u32, kernel##_u64, kernel##_u128, kernel##_u256 }
#define BY_CODE(name)                                                                              \
    { lookup_##name##_U8, lookup_##name##_U16, lookup_##name##_U32, lookup_##name##_U64 }

const eddy_move_kernels EDDY_PER_ISA(eddy_move_kernels) = {
    .convert = convert,
    .fill = BY_WIDTH(fill),
    .compress = BY_WIDTH(compress),
    .blend = BY_WIDTH(blend),
    .lookup = {BY_CODE(u8), BY_CODE(u16), BY_CODE(u32), BY_CODE(u64), BY_CODE(u128), BY_CODE(u256)},
    .greatest = {greatest_u8, greatest_u16, greatest_u32, greatest_u64},
    .keep_views = keep_views,
    .rebase_views = rebase_views,
    .rebase_spans = rebase_spans,
};
