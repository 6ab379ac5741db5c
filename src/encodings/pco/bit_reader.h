// Reading the fields of pco's headers, least significant bit first.
#pragma once

#include "base/bitmap.h"
#include "base/status.h"

// Reading past the end gives zeros, so one check after many fields is enough.
typedef struct eddy_pco_bits {
    eddy_bytes bytes;
    size_t at;
} eddy_pco_bits;

// Takes up to 64 bits.
static inline uint64_t eddy_pco_take(eddy_pco_bits *bits, unsigned count) {
    size_t first = bits->at / 8;
    eddy_u128 window = 0;
    if (first < bits->bytes.size)
        memcpy(&window, bits->bytes.data + first, EDDY_MIN(bits->bytes.size - first, 9));
    uint64_t value = (uint64_t)(window >> (bits->at % 8)) & eddy_low_bits(count);
    bits->at += count;
    return value;
}

// Fails unless all that was taken, and `more` bits after it, are there.
static inline eddy_status eddy_pco_expect(const eddy_pco_bits *bits, size_t more, eddy_error *err) {
    if (bits->at + more > 8 * bits->bytes.size)
        return eddy_fail_corrupt(err, "pco data is cut short");
    return EDDY_OK;
}

// Skips the zeros up to the next byte.
static inline eddy_status eddy_pco_align(eddy_pco_bits *bits, eddy_error *err) {
    if (eddy_pco_take(bits, (unsigned)((0 - bits->at) % 8)) != 0)
        return eddy_fail_corrupt(err, "pco data has padding that is not zero");
    return eddy_pco_expect(bits, 0, err);
}
