#include "kernels/text.h"

#include "kernels/masks.h"

enum {
    STEP = EDDY_VECTOR_BYTES,
    ASCII_STRIDE = 8 * STEP, // Between looks at what has been seen.
    UTF8_LOOKBACK = 3
};

EDDY_INLINE eddy_vec_u8 load(const uint8_t *from) {
    return *(const eddy_vec_u8 *)from;
}

EDDY_INLINE bool has_high_bit(eddy_vec_u8 bytes) {
    return eddy_lanes_to_bits((eddy_vec_u8)((eddy_vec_i8)bytes < 0), 1) != 0;
}

EDDY_INLINE eddy_vec_u8 merge_stride(const uint8_t *from) {
    eddy_vec_u8 seen = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < ASCII_STRIDE; i += STEP)
        seen |= load(from + i);
    return seen;
}

static bool is_ascii(const uint8_t *bytes, size_t size) {
    if (size < STEP) {
        uint64_t seen = size >= 8 ? eddy_load_u64(bytes + size - 8) : 0;
        for (size_t i = 0; i + 8 <= size; i += 8)
            seen |= eddy_load_u64(bytes + i);
        for (size_t i = 0; size < 8 && i < size; i++)
            seen |= bytes[i];
        return (seen & 0x8080808080808080) == 0;
    }
    eddy_vec_u8 seen = load(bytes) | load(bytes + size - STEP);
    // Aligned from here on: the two loads above cover the ends.
    size_t i = -(uintptr_t)bytes % STEP;
    for (; i + ASCII_STRIDE <= size && !has_high_bit(seen); i += ASCII_STRIDE)
        seen = merge_stride(bytes + i);
    if (has_high_bit(seen))
        return false;
    for (; i + STEP <= size; i += STEP)
        seen |= load(bytes + i);
    return !has_high_bit(seen);
}

#ifdef EDDY_FOR_BASELINE
// The lanes whose byte cannot follow the three before it.
EDDY_INLINE eddy_vec_u8 utf8_faults(const uint8_t *at) {
    eddy_vec_u8 byte = load(at);
    eddy_vec_u8 before = load(at - 1);
    eddy_vec_i8 must_continue = (before >= 0xc0) | (load(at - 2) >= 0xe0) | (load(at - 3) >= 0xf0);
    eddy_vec_i8 faults = must_continue ^ ((byte & 0xc0) == 0x80);
    faults |= (byte >= 0xf5) | ((byte & 0xfe) == 0xc0);
    faults |= ((before == 0xe0) & (byte < 0xa0)) | ((before == 0xf0) & (byte < 0x90)); // Overlong.
    faults |= (before == 0xed) & (byte >= 0xa0); // Surrogates.
    faults |= (before == 0xf4) & (byte >= 0x90); // Past U+10FFFF.
    return (eddy_vec_u8)faults;
}
#else
// What can be wrong with two bytes in a row. Each is settled by three of their nibbles, so three
// lookups find them all, as in Keiser and Lemire's "Validating UTF-8 in less than one instruction
// per byte".
enum {
    CUT_SHORT = 1,   // c0-ff, and then no continuation.
    STRAY = 2,       // 00-7f 80-bf
    OVERLONG_2 = 4,  // c0-c1 80-bf
    OVERLONG_3 = 8,  // e0 80-9f
    SURROGATE = 16,  // ed a0-bf
    BAD_4_LOW = 32,  // f0 or f5-ff, 80-8f
    BAD_4_HIGH = 64, // f4-ff 90-bf
    CONTINUED = 128, // 80-bf 80-bf, which is right exactly in a character's third or fourth byte.
    ANY_FIRST = CUT_SHORT | STRAY | CONTINUED,
    TOO_LARGE = ANY_FIRST | BAD_4_LOW | BAD_4_HIGH,
    CONTINUATION = STRAY | OVERLONG_2 | CONTINUED
};

static const uint8_t BY_FIRST_HIGH[16] = {STRAY,
                                          STRAY,
                                          STRAY,
                                          STRAY,
                                          STRAY,
                                          STRAY,
                                          STRAY,
                                          STRAY,
                                          CONTINUED,
                                          CONTINUED,
                                          CONTINUED,
                                          CONTINUED,
                                          CUT_SHORT | OVERLONG_2,
                                          CUT_SHORT,
                                          CUT_SHORT | OVERLONG_3 | SURROGATE,
                                          CUT_SHORT | BAD_4_LOW | BAD_4_HIGH};
static const uint8_t BY_FIRST_LOW[16] = {ANY_FIRST | OVERLONG_2 | OVERLONG_3 | BAD_4_LOW,
                                         ANY_FIRST | OVERLONG_2,
                                         ANY_FIRST,
                                         ANY_FIRST,
                                         ANY_FIRST | BAD_4_HIGH,
                                         TOO_LARGE,
                                         TOO_LARGE,
                                         TOO_LARGE,
                                         TOO_LARGE,
                                         TOO_LARGE,
                                         TOO_LARGE,
                                         TOO_LARGE,
                                         TOO_LARGE,
                                         TOO_LARGE | SURROGATE,
                                         TOO_LARGE,
                                         TOO_LARGE};
static const uint8_t BY_SECOND_HIGH[16] = {CUT_SHORT,
                                           CUT_SHORT,
                                           CUT_SHORT,
                                           CUT_SHORT,
                                           CUT_SHORT,
                                           CUT_SHORT,
                                           CUT_SHORT,
                                           CUT_SHORT,
                                           CONTINUATION | OVERLONG_3 | BAD_4_LOW,
                                           CONTINUATION | OVERLONG_3 | BAD_4_HIGH,
                                           CONTINUATION | SURROGATE | BAD_4_HIGH,
                                           CONTINUATION | SURROGATE | BAD_4_HIGH,
                                           CUT_SHORT,
                                           CUT_SHORT,
                                           CUT_SHORT,
                                           CUT_SHORT};

EDDY_INLINE eddy_vec_u8 look_up_nibbles(const uint8_t *table, eddy_vec_u8 bytes, int shift) {
    eddy_vec_u64 repeated = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < STEP / 8; i++)
        repeated[i] = eddy_load_u64(table + i % 2 * 8);
    return eddy_shuffle((eddy_vec_u8)repeated, (eddy_vec_u8)((eddy_vec_u16)bytes >> shift) & 15);
}

// The top bit of each lane says whether its byte is `least`, which is above 0x80, or more.
EDDY_INLINE eddy_vec_u8 flag_from(eddy_vec_u8 bytes, uint8_t least) {
#ifdef EDDY_FOR_AVX2
    // An unsigned comparison would take three instructions.
    return (eddy_vec_u8)_mm256_subs_epu8((__m256i)bytes, _mm256_set1_epi8((char)(least - 0x80)));
#else
    return (eddy_vec_u8)(bytes >= least);
#endif
}

// Not zero in the lanes whose byte cannot follow the three before it.
EDDY_INLINE eddy_vec_u8 utf8_faults(const uint8_t *at) {
    eddy_vec_u8 before = load(at - 1);
    eddy_vec_u8 found = look_up_nibbles(BY_FIRST_HIGH, before, 4) &
                        look_up_nibbles(BY_FIRST_LOW, before, 0) &
                        look_up_nibbles(BY_SECOND_HIGH, load(at), 4);
    eddy_vec_u8 is_late = flag_from(load(at - 2), 0xe0) | flag_from(load(at - 3), 0xf0);
    return found ^ (is_late & CONTINUED);
}
#endif

// The same at either end of the text, with zeros for what lies outside it.
EDDY_INLINE eddy_vec_u8 utf8_edge_faults(const uint8_t *bytes, size_t size, size_t at) {
    uint8_t padded[UTF8_LOOKBACK + STEP] = {0};
    size_t back = EDDY_MIN(at, UTF8_LOOKBACK);
    memcpy(padded + UTF8_LOOKBACK - back, bytes + at - back, back + EDDY_MIN(size - at, STEP));
    return utf8_faults(padded + UTF8_LOOKBACK);
}

static bool is_utf8(const uint8_t *bytes, size_t size) {
    if (is_ascii(bytes, size))
        return true;
    eddy_vec_u8 faults = utf8_edge_faults(bytes, size, 0);
    size_t at = STEP;
    // Much text is ASCII but for a character here and there.
    for (; at + ASCII_STRIDE <= size; at += ASCII_STRIDE) {
        if (!has_high_bit(merge_stride(bytes + at) | load(bytes + at - UTF8_LOOKBACK)))
            continue;
#pragma GCC unroll 2 // More would run out of registers.
        for (size_t i = 0; i < ASCII_STRIDE; i += STEP)
            faults |= utf8_faults(bytes + at + i);
    }
    for (; at + STEP <= size; at += STEP)
        faults |= utf8_faults(bytes + at);
    // The zero after the end exposes a character that is cut short.
    if (at <= size)
        faults |= utf8_edge_faults(bytes, size, at);
    return eddy_lanes_to_bits((eddy_vec_u8)(faults != 0), 1) == 0;
}

// clang 14 crashes when its address sanitizer instruments those of find_in_short().
#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define AVOIDS_MASKED_LOADS
#endif
#endif

EDDY_INLINE bool occurs_at(const uint8_t *at, eddy_bytes needle) {
    for (size_t i = 0; i < needle.size; i++) {
        if (at[i] != needle.data[i])
            return false;
    }
    return true;
}

EDDY_INLINE size_t find_in_short(const uint8_t *text, size_t places, eddy_bytes needle) {
    size_t last = needle.size - 1;
#if defined(EDDY_FOR_AVX512) && !defined(AVOIDS_MASKED_LOADS)
    __mmask64 inside = eddy_low_bits(places);
    eddy_vec_u8 firsts = (eddy_vec_u8)_mm512_maskz_loadu_epi8(inside, text);
    eddy_vec_u8 lasts = (eddy_vec_u8)_mm512_maskz_loadu_epi8(inside, text + last);
    eddy_vec_i8 agrees = (firsts == needle.data[0]) & (lasts == needle.data[last]);
    uint64_t hits = inside & eddy_lanes_to_bits((eddy_vec_u8)agrees, 1);
#else
    uint64_t hits = 0;
    for (size_t at = 0; at < places; at++)
        hits |= (uint64_t)((text[at] == needle.data[0]) & (text[at + last] == needle.data[last]))
                << at;
#endif
    for (; hits != 0; hits &= hits - 1) {
        size_t at = (size_t)__builtin_ctzll(hits);
        if (occurs_at(text + at, needle))
            return at;
    }
    return SIZE_MAX;
}

static size_t find(eddy_bytes text, eddy_bytes needle) {
    if (text.size < needle.size)
        return SIZE_MAX;
    size_t places = text.size - needle.size + 1;
    if (places < STEP)
        return find_in_short(text.data, places, needle);
    // Three bytes of the needle rule out nearly every place.
    size_t middle = needle.size / 2;
    size_t last = needle.size - 1;
    for (size_t next = 0; next < places; next += STEP) {
        size_t start = EDDY_MIN(next, places - STEP);
        const uint8_t *at = text.data + start;
        eddy_vec_i8 agrees = (load(at) == needle.data[0]) &
                             (load(at + middle) == needle.data[middle]) &
                             (load(at + last) == needle.data[last]);
        uint64_t hits = eddy_lanes_to_bits((eddy_vec_u8)agrees, 1);
        for (; hits != 0; hits &= hits - 1) {
            size_t lane = (size_t)__builtin_ctzll(hits);
            if (occurs_at(at + lane, needle))
                return start + lane;
        }
    }
    return SIZE_MAX;
}

static void bounds_from_sizes(uint32_t *out, const uint32_t *sizes, size_t count, uint32_t first) {
    size_t i = 0;
    out[0] = first;
#ifdef EDDY_FOR_AVX512
    __m512i zero = _mm512_setzero_si512();
    __m512i carry = _mm512_set1_epi32((int)first);
    for (; i + 16 <= count; i += 16) {
        __m512i sums = _mm512_loadu_si512(sizes + i);
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 15));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 14));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 12));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 8));
        _mm512_storeu_si512(out + i + 1, _mm512_add_epi32(sums, carry));
        carry = _mm512_add_epi32(carry, _mm512_permutexvar_epi32(_mm512_set1_epi32(15), sums));
    }
#elif defined(EDDY_FOR_AVX2)
    __m256i carry = _mm256_set1_epi32((int)first);
    for (; i + 8 <= count; i += 8) {
        __m256i sums = _mm256_loadu_si256((const void *)(sizes + i));
        sums = _mm256_add_epi32(sums, _mm256_bslli_epi128(sums, 4));
        sums = _mm256_add_epi32(sums, _mm256_bslli_epi128(sums, 8));
        __m256i totals = _mm256_shuffle_epi32(sums, 0xff);
        __m256i swapped = _mm256_permute2x128_si256(totals, totals, 1);
        sums = _mm256_add_epi32(sums, _mm256_blend_epi32(swapped, _mm256_setzero_si256(), 0x0f));
        _mm256_storeu_si256((void *)(out + i + 1), _mm256_add_epi32(sums, carry));
        carry = _mm256_add_epi32(carry, _mm256_add_epi32(totals, swapped));
    }
#endif
    uint32_t bound = out[i];
#pragma GCC unroll 8
    for (; i < count; i++) {
        bound += sizes[i];
        out[i + 1] = bound;
    }
}

static bool bounds_from_offsets(uint32_t *restrict out, const uint64_t *restrict offsets,
                                size_t count, uint64_t base) {
    uint64_t falls = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = (uint32_t)(offsets[i] - base);
        falls |= offsets[i + 1] < offsets[i];
    }
    out[count] = (uint32_t)(offsets[count] - base);
    return falls == 0;
}

static bool bounds_from_zero(uint32_t *restrict out, const uint32_t *restrict offsets,
                             size_t count) {
    uint32_t base = offsets[0];
    uint32_t signs = base;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        out[i] = offsets[i] - base;
        signs |= offsets[i + 1] | (offsets[i + 1] - offsets[i]);
    }
    out[count] = offsets[count] - base;
    return signs <= INT32_MAX;
}

#ifdef EDDY_FOR_AVX512
EDDY_INLINE __m512i load_four(const uint8_t *bytes, const uint32_t *starts) {
    __m512i four = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(bytes + starts[0])));
    four = _mm512_inserti32x4(four, _mm_loadu_si128((const void *)(bytes + starts[1])), 1);
    four = _mm512_inserti32x4(four, _mm_loadu_si128((const void *)(bytes + starts[2])), 2);
    return _mm512_inserti32x4(four, _mm_loadu_si128((const void *)(bytes + starts[3])), 3);
}

EDDY_INLINE void make_sixteen_views(eddy_view *out, const uint8_t *bytes, const uint32_t *bounds,
                                    uint32_t source) {
    __m512i starts = _mm512_loadu_si512(bounds);
    __m512i sizes = _mm512_sub_epi32(_mm512_loadu_si512(bounds + 1), starts);
    __m512i inline_size = _mm512_set1_epi32(EDDY_INLINE_SIZE);
    __m512i clamped = _mm512_min_epu32(sizes, inline_size);
    __m512i kept = _mm512_mullo_epi32(clamped, _mm512_set1_epi32(0x01010101));
    __m512i places = _mm512_broadcast_i32x4(_mm_setr_epi32(0, 0x03020100, 0x07060504, 0x0b0a0908));
#pragma GCC unroll 4
    for (int row = 0; row < 16; row += 4) {
        __m512i spread = _mm512_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3);
        spread = _mm512_add_epi32(spread, _mm512_set1_epi32(row));
        __m512i size = _mm512_permutexvar_epi32(spread, sizes);
        __mmask64 is_text = _mm512_cmplt_epu8_mask(places, _mm512_permutexvar_epi32(spread, kept));
        __m512i views = _mm512_bslli_epi128(load_four(bytes, bounds + row), 4);
        views = _mm512_mask_mov_epi32(_mm512_maskz_mov_epi8(is_text, views), 0x1111, size);
        __m512i address =
            _mm512_mask_permutexvar_epi32(_mm512_set1_epi32((int)source), 0x8888, spread, starts);
        __mmask16 is_address = _mm512_mask_cmpgt_epu32_mask(0xcccc, size, inline_size);
        _mm512_storeu_si512(out + row, _mm512_mask_mov_epi32(views, is_address, address));
    }
}
#elif defined(EDDY_FOR_AVX2)
EDDY_INLINE void make_eight_views(eddy_view *out, const uint8_t *bytes, const uint32_t *bounds,
                                  uint32_t source) {
    // Even rows go to the lower half and odd ones to the upper, so later shuffles stay in a half.
    __m256i halves = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);
    __m256i starts = _mm256_loadu_si256((const void *)bounds);
    __m256i sizes = _mm256_sub_epi32(_mm256_loadu_si256((const void *)(bounds + 1)), starts);
    starts = _mm256_permutevar8x32_epi32(starts, halves);
    sizes = _mm256_permutevar8x32_epi32(sizes, halves);
    __m256i is_long = _mm256_cmpgt_epi32(sizes, _mm256_set1_epi32(EDDY_INLINE_SIZE));
    __m256i kept = _mm256_blendv_epi8(sizes, _mm256_set1_epi32(sizeof out->prefix), is_long);
    __m256i sources = _mm256_and_si256(_mm256_set1_epi32((int)source), is_long);
    starts = _mm256_and_si256(starts, is_long);
    __m256i zero = _mm256_setzero_si256();
    __m256i heads[2] = {_mm256_unpacklo_epi32(sizes, zero), _mm256_unpackhi_epi32(sizes, zero)};
    __m256i tails[2] = {_mm256_unpacklo_epi32(sources, starts),
                        _mm256_unpackhi_epi32(sources, starts)};
    __m256i places =
        _mm256_broadcastsi128_si256(_mm_setr_epi32(0, 0x03020100, 0x07060504, 0x0b0a0908));
#pragma GCC unroll 4
    for (size_t pair = 0; pair < 4; pair++) {
        __m256i text = _mm256_loadu2_m128i((const void *)(bytes + bounds[2 * pair + 1]),
                                           (const void *)(bytes + bounds[2 * pair]));
        __m256i limits = _mm256_shuffle_epi8(kept, _mm256_set1_epi8((char)(4 * pair)));
        text = _mm256_and_si256(_mm256_bslli_epi128(text, 4), _mm256_cmpgt_epi8(limits, places));
        __m256i numbers = pair % 2 == 0 ? _mm256_unpacklo_epi64(heads[pair / 2], tails[pair / 2])
                                        : _mm256_unpackhi_epi64(heads[pair / 2], tails[pair / 2]);
        _mm256_storeu_si256((void *)(out + 2 * pair), _mm256_or_si256(text, numbers));
    }
}
#endif

EDDY_INLINE void make_view(eddy_view *out, const uint8_t *bytes, uint64_t start, uint32_t size,
                           uint32_t source) {
    // By size: which bytes of the prefix, and of the rest, belong to the string.
    static const uint32_t PREFIX[EDDY_INLINE_SIZE + 2] = {
        0, 0xff, 0xffff, 0xffffff, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U};
    static const uint64_t REST[EDDY_INLINE_SIZE + 2] = {[5] = ~0ULL >> 56, ~0ULL >> 48, ~0ULL >> 40,
                                                        ~0ULL >> 32,       ~0ULL >> 24, ~0ULL >> 16,
                                                        ~0ULL >> 8,        ~0ULL};
    static const uint64_t ADDRESS[EDDY_INLINE_SIZE + 2] = {[EDDY_INLINE_SIZE + 1] = ~0ULL};
    size_t kind = EDDY_MIN(size, EDDY_INLINE_SIZE + 1);
    uint32_t prefix = eddy_load_u32(bytes + start) & PREFIX[kind];
    uint64_t tail =
        (eddy_load_u64(bytes + start + 4) & REST[kind]) | ((start << 32 | source) & ADDRESS[kind]);
    out->size = size;
    memcpy(out->prefix, &prefix, sizeof prefix);
    memcpy((uint8_t *)out + 8, &tail, sizeof tail);
}

static void make_views(eddy_view *restrict out, const uint8_t *bytes, const uint32_t *bounds,
                       size_t count, uint32_t source) {
    size_t i = 0;
#ifdef EDDY_FOR_AVX512
    for (; i + 16 <= count; i += 16)
        make_sixteen_views(out + i, bytes, bounds + i, source);
#elif defined(EDDY_FOR_AVX2)
    for (; i + 8 <= count; i += 8) {
        __builtin_prefetch(out + i + 64, 1);
        __builtin_prefetch(out + i + 68, 1);
        make_eight_views(out + i, bytes, bounds + i, source);
    }
#endif
#pragma GCC unroll 4
    for (; i < count; i++)
        make_view(&out[i], bytes, bounds[i], bounds[i + 1] - bounds[i], source);
}

static bool view_sized_strings(eddy_view *restrict out, uint8_t *bytes, size_t size, size_t count) {
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t length = eddy_load_u32(bytes + at);
        size_t start = at + sizeof length;
        if (start + length > size)
            return false;
        make_view(&out[i], bytes, start, length, 0);
        memset(bytes + at, 0, sizeof length);
        at = start + length;
    }
    return at == size;
}

static void locate_entries(uint32_t *restrict codes, uint32_t *restrict sizes,
                           const uint32_t *restrict bounds, const uint64_t *valid, size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t pair = eddy_load_u64(bounds + codes[i]);
        codes[i] = (uint32_t)pair;
        sizes[i] = (uint32_t)(pair >> 32);
    }
    for (size_t i = 0; i < count; i++)
        sizes[i] -= codes[i];
    for (size_t first = 0; valid != NULL && first < count; first += 64) {
        uint64_t nulls = ~valid[first / 64] & eddy_low_bits(count - first);
        for (; nulls != 0; nulls &= nulls - 1)
            sizes[first + (size_t)__builtin_ctzll(nulls)] = 0;
    }
}

// Copies `reach` bytes for each row, whatever its size, and the next row overwrites the excess.
EDDY_INLINE void copy_reach(uint8_t *restrict out, const uint32_t *offsets, const uint8_t *entries,
                            const uint32_t *starts, size_t count, size_t reach, bool do_all_fit) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint8_t *to = out + offsets[i];
        const uint8_t *from = entries + starts[i];
        size_t size = offsets[i + 1] - offsets[i];
        __builtin_prefetch(to + 1024, 1);
        if (do_all_fit || size <= reach)
            memcpy(to, from, reach);
        else
            memcpy(to, from, size);
    }
}

static void copy_entries(uint8_t *out, const uint32_t *offsets, const uint8_t *entries,
                         const uint32_t *starts, size_t count, uint32_t longest) {
    size_t total = offsets[count] - offsets[0];
    if (longest <= 16)
        copy_reach(out, offsets, entries, starts, count, 16, true);
    else if (total <= 6 * count)
        copy_reach(out, offsets, entries, starts, count, 16, false);
    else if (longest <= 32 || total <= 16 * count)
        copy_reach(out, offsets, entries, starts, count, 32, false);
    else
        copy_reach(out, offsets, entries, starts, count, EDDY_ENTRY_OVERRUN, false);
}

// Bit `i` of the result says whether bits `2i` and `2i + 1` are both set.
EDDY_INLINE uint64_t both_of_pairs(uint64_t bits) {
    bits = bits & (bits >> 1) & 0x5555555555555555;
    bits = (bits | bits >> 1) & 0x3333333333333333;
    bits = (bits | bits >> 2) & 0x0f0f0f0f0f0f0f0f;
    bits = (bits | bits >> 4) & 0x00ff00ff00ff00ff;
    bits = (bits | bits >> 8) & 0x0000ffff0000ffff;
    return (bits | bits >> 16) & 0xffffffff;
}

static void match_views(uint64_t *out, const eddy_view *views, size_t count, eddy_view_words value,
                        eddy_view_words mask) {
    eddy_vec_u64 values = {0};
    eddy_vec_u64 masks = {0};
    for (size_t lane = 0; lane < STEP / 8; lane++) {
        values[lane] = lane % 2 == 0 ? value.head : value.tail;
        masks[lane] = lane % 2 == 0 ? mask.head : mask.tail;
    }
    memset(out, 0, eddy_words_for(count) * sizeof *out);
    size_t i = 0;
    for (; i + 32 <= count; i += 32) {
        uint64_t halves = 0;
#pragma GCC unroll 32
        for (size_t k = 0; k < 32; k += STEP / sizeof *views) {
            eddy_vec_u64 words = *(const eddy_vec_u64 *)(views + i + k);
            halves |= eddy_lanes_to_bits((eddy_vec_u8)((words & masks) == values), 8) << (2 * k);
        }
        out[i / 64] |= both_of_pairs(halves) << (i % 64);
    }
    for (; i < count; i++) {
        const uint8_t *view = (const uint8_t *)&views[i];
        bool is_equal = (eddy_load_u64(view) & mask.head) == value.head &&
                        (eddy_load_u64(view + 8) & mask.tail) == value.tail;
        out[i / 64] |= (uint64_t)is_equal << (i % 64);
    }
}

const eddy_text_kernels EDDY_PER_ISA(eddy_text_kernels) = {
    .is_ascii = is_ascii,
    .is_utf8 = is_utf8,
    .find = find,
    .bounds_from_sizes = bounds_from_sizes,
    .bounds_from_offsets = bounds_from_offsets,
    .bounds_from_zero = bounds_from_zero,
    .make_views = make_views,
    .view_sized_strings = view_sized_strings,
    .locate_entries = locate_entries,
    .copy_entries = copy_entries,
    .match_views = match_views,
};
