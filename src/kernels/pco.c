#include "kernels/pco.h"

#include "kernels/simd.h"

#if defined(EDDY_FOR_AVX2) || defined(EDDY_FOR_AVX512)
#define HAS_PERMUTES
#endif

// At least 57 bits.
EDDY_INLINE uint64_t peek(const uint8_t *bytes, size_t at) {
    return eddy_load_u64(bytes + at / 8) >> (at % 8);
}

// As many low bits of `word` as the low byte of `count` says, which is below 64.
EDDY_INLINE uint64_t keep_low(uint64_t word, uint64_t count) {
#ifdef __BMI2__
    return _bzhi_u64(word, (unsigned)count);
#else
    return word & (((uint64_t)1 << (count & 63)) - 1);
#endif
}

// The entry of the state that follows. Its row is found while the bits are still on their way.
EDDY_INLINE const uint64_t *next_entry(const uint64_t *entries, uint64_t entry, uint64_t word) {
    const uint64_t *row = entries + ((uint32_t)entry >> 16);
    __asm__("" : "+r"(row));
    return row + keep_low(word, entry);
}

static size_t read_symbols(uint64_t *restrict out, uint64_t states[4], const eddy_pco_bins *bins,
                           const uint8_t *bytes, size_t at, size_t count) {
    const uint64_t *entries = bins->entries;
    if (bins->table_log == 0) {
        for (size_t i = 0; i < count; i++)
            out[i] = states[0];
        return at;
    }
    uint64_t first = states[0];
    uint64_t second = states[1];
    uint64_t third = states[2];
    uint64_t fourth = states[3];
    // This loop waits on loads, so each round takes its bits from a word that the round before
    // loaded. Four states need at most 56 bits, and two rounds nearly always fit in 57.
    uint64_t word = peek(bytes, at);
    size_t used = 0;
    for (const uint64_t *stop = out + count / 4 * 4; out < stop; out += 4) {
        uint64_t fresh = peek(bytes, at);
        uint64_t after_two = first + second;
        size_t taken = (uint8_t)(after_two + (third + fourth));
        if (__builtin_expect(used + taken > 57, 0)) {
            word = fresh;
            __asm__ volatile("" : "+r"(word)); // As a conditional move, it would wait for the load.
        }
        // Volatile, or the compiler spends more on gathering them into one vector.
        volatile uint64_t *symbols = out;
        symbols[0] = first;
        symbols[1] = second;
        symbols[2] = third;
        symbols[3] = fourth;
        second = *next_entry(entries, second, word >> (first & 63));
        first = *next_entry(entries, first, word);
        word >>= after_two & 63;
        fourth = *next_entry(entries, fourth, word >> (third & 63));
        third = *next_entry(entries, third, word);
        word = fresh >> taken;
        used = taken;
        at += taken;
    }
    states[0] = first;
    states[1] = second;
    states[2] = third;
    states[3] = fourth;
    for (size_t i = 0; i < count % 4; i++) {
        out[i] = states[i];
        states[i] = *next_entry(entries, out[i], peek(bytes, at));
        at += (uint8_t)out[i];
    }
    return at;
}

#ifdef HAS_PERMUTES
enum {
    LANES = EDDY_VECTOR_BYTES / 4
};

// Lane `index[i]` of `lanes`, for each i; an index wraps.
EDDY_INLINE eddy_vec_u32 permute(eddy_vec_u32 lanes, eddy_vec_u32 index) {
#ifdef EDDY_FOR_AVX512
    return (eddy_vec_u32)_mm512_permutexvar_epi32((__m512i)index, (__m512i)lanes);
#else
    return (eddy_vec_u32)_mm256_permutevar8x32_epi32((__m256i)lanes, (__m256i)index);
#endif
}

EDDY_INLINE eddy_vec_u32 lane_numbers(void) {
    static const uint32_t NUMBERS[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return *(const eddy_vec_u32 *)NUMBERS;
}

EDDY_INLINE eddy_vec_u32 add_lanes(eddy_vec_u32 left, eddy_vec_u32 right, bool is_wide) {
    if (is_wide)
        return (eddy_vec_u32)((eddy_vec_u64)left + (eddy_vec_u64)right);
    return left + right;
}

EDDY_INLINE eddy_vec_u32 subtract_lanes(eddy_vec_u32 left, eddy_vec_u32 right, bool is_wide) {
    if (is_wide)
        return (eddy_vec_u32)((eddy_vec_u64)left - (eddy_vec_u64)right);
    return left - right;
}

// Each lane plus all before it.
EDDY_INLINE eddy_vec_u32 prefix_sums(eddy_vec_u32 lanes, bool is_wide) {
    eddy_vec_u32 numbers = lane_numbers();
#pragma GCC unroll 4
    for (uint32_t step = is_wide ? 2 : 1; step < LANES; step *= 2) {
        eddy_vec_u32 earlier = permute(lanes, numbers - step) & (eddy_vec_u32)(numbers >= step);
        lanes = add_lanes(lanes, earlier, is_wide);
    }
    return lanes;
}

// The low or the high halves of a register's worth of symbols.
EDDY_INLINE eddy_vec_u32 halves_of(const uint64_t *symbols, uint32_t half) {
    eddy_vec_u32 index = lane_numbers() * 2 + half;
    eddy_vec_u32 front = *(const eddy_vec_u32 *)symbols;
    eddy_vec_u32 back = *(const eddy_vec_u32 *)(symbols + LANES / 2);
#ifdef EDDY_FOR_AVX512
    return (eddy_vec_u32)_mm512_permutex2var_epi32((__m512i)front, (__m512i)index, (__m512i)back);
#else
    return (eddy_vec_u32)_mm256_blend_epi32((__m256i)permute(front, index),
                                            (__m256i)permute(back, index), 0xf0);
#endif
}

EDDY_INLINE void store_latents(void *out, size_t i, eddy_vec_u32 lanes, uint64_t base,
                               bool is_wide) {
    if (!is_wide) {
        *(eddy_vec_u32 *)((uint32_t *)out + i) = lanes + (uint32_t)base;
        return;
    }
    for (uint32_t first = 0; first < LANES; first += LANES / 2) {
        eddy_vec_u64 widened = (eddy_vec_u64)permute(lanes, lane_numbers() / 2 + first) >> 32;
        *(eddy_vec_u64 *)((uint64_t *)out + i + first) = widened + base;
    }
}

// A register's worth of offsets of up to 31 bits lies within one register of bytes. So two permutes
// bring each lane its bits, with no gather.
EDDY_INLINE eddy_vec_u32 take_offsets(const uint64_t *symbols, const uint8_t *bytes, size_t *at) {
    eddy_vec_u32 widths = (halves_of(symbols, 0) >> 8) & 0xff;
    eddy_vec_u32 stops = prefix_sums(widths, false);
    eddy_vec_u32 starts = stops - widths + (uint32_t)(*at % 8);
    eddy_vec_u32 words = *(const eddy_vec_u32 *)(bytes + *at / 8);
    *at += stops[LANES - 1];
    eddy_vec_u32 low = permute(words, starts / 32) >> (starts % 32);
    eddy_vec_u32 high = permute(words, starts / 32 + 1) << 1 << (~starts % 32);
    return (low | high) & ~(~(eddy_vec_u32){0} << widths);
}
#endif

EDDY_INLINE uint64_t get_latent(const void *latents, size_t i, bool is_wide) {
    return is_wide ? ((const uint64_t *)latents)[i] : ((const uint32_t *)latents)[i];
}

EDDY_INLINE void put_latent(void *latents, size_t i, uint64_t value, bool is_wide) {
    if (is_wide)
        ((uint64_t *)latents)[i] = value;
    else
        ((uint32_t *)latents)[i] = (uint32_t)value;
}

EDDY_INLINE size_t read_offsets(void *restrict out, const uint64_t *symbols,
                                const eddy_pco_bins *bins, const uint8_t *bytes, size_t at,
                                size_t count, bool is_wide) {
    const uint64_t *lowers = bins->lowers;
    uint64_t base = bins->base;
    unsigned max_bits = bins->max_offset_bits;
    if (lowers == NULL && max_bits == 0) {
        for (size_t i = 0; i < count; i++)
            put_latent(out, i, base + (symbols[i] >> 32), is_wide);
        return at;
    }
    size_t i = 0;
#ifdef HAS_PERMUTES
    if (lowers == NULL && max_bits < 32) {
        for (; i + LANES <= count; i += LANES) {
            eddy_vec_u32 offsets = take_offsets(symbols + i, bytes, &at);
            store_latents(out, i, halves_of(symbols + i, 1) + offsets, base, is_wide);
        }
    }
#endif
    for (; i < count; i++) {
        uint8_t width = (uint8_t)(symbols[i] >> 8);
        uint64_t offset = peek(bytes, at);
        if (!is_wide || __builtin_expect(width <= 57, 1)) {
            offset = keep_low(offset, width);
        } else {
            offset |= (uint64_t)bytes[at / 8 + 8] << 1 << (63 - at % 8);
            offset &= eddy_low_bits(width);
        }
        at += width;
        uint64_t bin = symbols[i] >> 32;
        put_latent(out, i, (lowers != NULL ? lowers[bin] : base + bin) + offset, is_wide);
    }
    return at;
}

EDDY_INLINE uint64_t running_sum(void *values, uint64_t sum, size_t count, bool is_wide) {
    size_t i = 0;
#ifdef HAS_PERMUTES
    size_t step = is_wide ? LANES / 2 : LANES;
    uint32_t halves = is_wide ? 2 : 1;
    eddy_vec_u32 last_lane = lane_numbers() % halves + (LANES - halves);
    eddy_vec_u32 sums = permute((eddy_vec_u32)(eddy_vec_u64){sum}, lane_numbers() % halves);
    for (eddy_vec_u32 *next = values; i + step <= count; i += step, next++) {
        eddy_vec_u32 through = prefix_sums(*next, is_wide);
        *next = add_lanes(sums, subtract_lanes(through, *next, is_wide), is_wide);
        sums = add_lanes(sums, permute(through, last_lane), is_wide);
    }
    sum = is_wide ? ((eddy_vec_u64)sums)[0] : sums[0];
#endif
    for (; i < count; i++) {
        uint64_t value = get_latent(values, i, is_wide);
        put_latent(values, i, sum, is_wide);
        sum += value;
    }
    return is_wide ? sum : (uint32_t)sum;
}

EDDY_INLINE void look_back(void *history, size_t start, const uint32_t *lookbacks, size_t count,
                           bool is_wide) {
    for (size_t i = 0; i < count; i++) {
        size_t at = start + i;
        uint64_t earlier = lookbacks[i] <= at ? get_latent(history, at - lookbacks[i], is_wide) : 0;
        put_latent(history, at, get_latent(history, at, is_wide) + earlier, is_wide);
    }
}

static void convolve(uint32_t *history, const eddy_pco_filter *filter, uint32_t mask,
                     size_t count) {
    size_t order = filter->order;
    for (size_t i = 0; i < count; i++) {
        int64_t sum = filter->bias;
        for (size_t k = 0; k < order; k++)
            sum += (int64_t)filter->weights[k] * history[i + k];
        uint32_t predicted = (uint32_t)(EDDY_MAX(sum, 0) >> filter->shift);
        history[i + order] = (history[i + order] + predicted) & mask;
    }
}

#define DEFINE_WIDTH(bits)                                                                         \
    static size_t read_offsets_##bits(void *out, const uint64_t *symbols,                          \
                                      const eddy_pco_bins *bins, const uint8_t *bytes, size_t at,  \
                                      size_t count) {                                              \
        return read_offsets(out, symbols, bins, bytes, at, count, (bits) == 64);                   \
    }                                                                                              \
    static uint64_t running_sum_##bits(void *values, uint64_t sum, size_t count) {                 \
        return running_sum(values, sum, count, (bits) == 64);                                      \
    }                                                                                              \
    static void look_back_##bits(void *history, size_t start, const uint32_t *lookbacks,           \
                                 size_t count) {                                                   \
        look_back(history, start, lookbacks, count, (bits) == 64);                                 \
    }
DEFINE_WIDTH(32)
DEFINE_WIDTH(64)

const eddy_pco_kernels EDDY_PER_ISA(eddy_pco_kernels) = {
    .read_symbols = read_symbols,
    .read_offsets = {read_offsets_32, read_offsets_64},
    .running_sum = {running_sum_32, running_sum_64},
    .look_back = {look_back_32, look_back_64},
    .convolve = convolve,
};
