#include "kernels/pco_pack.h"

#include "kernels/simd.h"

// Up to 56 bits may be put between flushes.
EDDY_INLINE void put(eddy_pco_backwards *out, uint64_t value, unsigned count) {
    out->pending = out->pending << count | value;
    out->pending_count += count;
}

// With nothing pending this stores rubbish, which later stores replace.
EDDY_INLINE void flush(eddy_pco_backwards *out) {
    uint64_t word = out->pending << ((0 - out->pending_count) % 64);
    memcpy(out->at - sizeof word, &word, sizeof word);
    out->at -= out->pending_count / 8;
    out->pending_count %= 8;
}

EDDY_INLINE uint64_t put_symbol(eddy_pco_backwards *out, uint64_t state, const eddy_pco_code *code,
                                const uint16_t *next_states) {
    unsigned count = ((uint32_t)state + code->state_bits) >> 16;
    put(out, state & (((uint64_t)1 << count) - 1), count);
    return next_states[(ptrdiff_t)(state >> count) + code->first_state];
}

static void write_symbols(eddy_pco_backwards *out, uint32_t states[4], const eddy_pco_codes *codes,
                          const uint16_t *bins, size_t count) {
    const eddy_pco_code *of_bin = codes->of_bin;
    const uint16_t *next_states = codes->next_states;
    eddy_pco_backwards bits = *out;
    for (; count % 4 != 0; count--) {
        uint32_t *state = &states[(count - 1) % 4];
        *state = (uint32_t)put_symbol(&bits, *state, &of_bin[bins[count - 1]], next_states);
    }
    flush(&bits);
    uint64_t first = states[0];
    uint64_t second = states[1];
    uint64_t third = states[2];
    uint64_t fourth = states[3];
    for (; count > 0; count -= 4) {
        fourth = put_symbol(&bits, fourth, &of_bin[bins[count - 1]], next_states);
        third = put_symbol(&bits, third, &of_bin[bins[count - 2]], next_states);
        second = put_symbol(&bits, second, &of_bin[bins[count - 3]], next_states);
        first = put_symbol(&bits, first, &of_bin[bins[count - 4]], next_states);
        flush(&bits);
    }
    states[0] = (uint32_t)first;
    states[1] = (uint32_t)second;
    states[2] = (uint32_t)third;
    states[3] = (uint32_t)fourth;
    *out = bits;
}

// Writes `group` offsets at a time, and returns how many are left.
EDDY_INLINE size_t put_offsets(eddy_pco_backwards *out, const eddy_pco_code *of_bin,
                               const uint16_t *bins, const uint64_t *latents, size_t count,
                               size_t group) {
    for (; count >= group; count -= group) {
#pragma GCC unroll 4
        for (size_t back = 1; back <= group; back++) {
            const eddy_pco_code *code = &of_bin[bins[count - back]];
            put(out, latents[count - back] - code->lower, code->offset_bits);
        }
        flush(out);
    }
    return count;
}

static void write_offsets(eddy_pco_backwards *out, const eddy_pco_codes *codes,
                          const uint16_t *bins, const uint64_t *latents, size_t count) {
    const eddy_pco_code *of_bin = codes->of_bin;
    unsigned widest = codes->max_offset_bits;
    eddy_pco_backwards bits = *out;
    if (widest <= 14)
        count = put_offsets(&bits, of_bin, bins, latents, count, 4);
    else if (widest <= 28)
        count = put_offsets(&bits, of_bin, bins, latents, count, 2);
    else if (widest <= 56)
        count = put_offsets(&bits, of_bin, bins, latents, count, 1);
    while (count-- > 0) {
        const eddy_pco_code *code = &of_bin[bins[count]];
        uint64_t offset = latents[count] - code->lower;
        unsigned low_count = code->offset_bits / 2;
        put(&bits, offset >> low_count, code->offset_bits - low_count);
        flush(&bits);
        put(&bits, offset & (((uint64_t)1 << low_count) - 1), low_count);
        flush(&bits);
    }
    *out = bits;
}

static void shift_down(uint8_t *restrict out, const uint8_t *restrict in, size_t size,
                       unsigned skip) {
    size_t word_count = size / 8;
    for (size_t i = 0; i < word_count; i++) {
        uint64_t word = eddy_load_u64(in + 8 * i) >> skip;
        word |= eddy_load_u64(in + 8 * i + 1) << (8 - skip);
        memcpy(out + 8 * i, &word, sizeof word);
    }
    for (size_t i = 8 * word_count; i < size; i++)
        out[i] = (uint8_t)(eddy_load_u16(in + i) >> skip);
}

const eddy_pco_pack_kernels EDDY_PER_ISA(eddy_pco_pack_kernels) = {
    .write_symbols = write_symbols,
    .write_offsets = write_offsets,
    .shift_down = shift_down,
};
