#include "base/bitmap.h"

#define FOUR_FULL_WORDS UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX

const eddy_block_bits EDDY_NO_BITS = {{0}};
const eddy_block_bits EDDY_ALL_BITS = {
    {FOUR_FULL_WORDS, FOUR_FULL_WORDS, FOUR_FULL_WORDS, FOUR_FULL_WORDS}};

static void fill_masked(uint64_t *word, uint64_t mask, uint64_t fill) {
    *word = (*word & ~mask) | (fill & mask);
}

void eddy_bits_fill(uint64_t *words, size_t start, size_t stop, bool value) {
    if (start >= stop)
        return;
    uint64_t fill = value ? UINT64_MAX : 0;
    size_t first = start / 64;
    size_t last = (stop - 1) / 64;
    uint64_t head = UINT64_MAX << (start % 64);
    uint64_t tail = eddy_low_bits(stop - last * 64);
    if (first == last) {
        fill_masked(&words[first], head & tail, fill);
        return;
    }
    fill_masked(&words[first], head, fill);
    for (size_t i = first + 1; i < last; i++)
        words[i] = fill;
    fill_masked(&words[last], tail, fill);
}

// From 1 to 64 bits, touching only the bytes that hold them.
static uint64_t load_bits(const uint8_t *in, size_t start, size_t count) {
    eddy_u128 window = 0;
    memcpy(&window, in + start / 8, (start % 8 + count + 7) / 8);
    return (uint64_t)(window >> (start % 8)) & eddy_low_bits(count);
}

void eddy_bits_copy(uint64_t *out, size_t out_start, const void *in, size_t in_start,
                    size_t count) {
    out += out_start / 64;
    size_t kept = out_start % 64;
    if (count == EDDY_BLOCK && kept == 0 && in_start % 8 == 0) {
        memcpy(out, (const uint8_t *)in + in_start / 8, sizeof(eddy_block_bits));
        return;
    }
    if (kept > 0 && count > 0) {
        size_t head = EDDY_MIN(count, 64 - kept);
        *out = (*out & eddy_low_bits(kept)) | load_bits(in, in_start, head) << kept;
        out++;
        in_start += head;
        count -= head;
    }
    if (count == 0)
        return;
    const uint8_t *bytes = (const uint8_t *)in + in_start / 8;
    size_t shift = in_start % 8;
    size_t whole = count / 64;
    if (shift == 0) {
        memcpy(out, bytes, whole * 8);
    } else {
        for (size_t i = 0; i < whole; i++)
            out[i] = eddy_load_u64(bytes + 8 * i) >> shift | (uint64_t)bytes[8 * i + 8]
                                                                 << (64 - shift);
    }
    if (count % 64 != 0)
        out[whole] = load_bits(bytes, shift + whole * 64, count % 64);
}

// Whether any of the first `count` bits differs from those of `pattern`.
static bool any_differs(const uint64_t *words, size_t count, uint64_t pattern) {
    // The first word usually settles it.
    if (count >= 64 && words[0] != pattern)
        return true;
    uint64_t differences = 0;
    if (count == EDDY_BLOCK) {
        for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
            differences |= words[i] ^ pattern;
        return differences != 0;
    }
    for (size_t i = 0; i < count / 64; i++)
        differences |= words[i] ^ pattern;
    if (count % 64 != 0)
        differences |= (words[count / 64] ^ pattern) & eddy_low_bits(count % 64);
    return differences != 0;
}

bool eddy_bits_any(const uint64_t *words, size_t count) {
    return any_differs(words, count, 0);
}

bool eddy_bits_all(const uint64_t *words, size_t count) {
    return !any_differs(words, count, UINT64_MAX);
}

size_t eddy_bits_next(const uint64_t *words, size_t start, size_t count) {
    while (start < count) {
        uint64_t rest = words[start / 64] >> (start % 64);
        if (rest != 0)
            return EDDY_MIN(start + (size_t)__builtin_ctzll(rest), count);
        start = (start / 64 + 1) * 64;
    }
    return count;
}
