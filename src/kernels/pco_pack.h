// The loops that turn pco's latents into bits. tANS is encoded from the last value to the first, so
// a page is written backwards, in one pass, and then moved into place.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

enum {
    EDDY_PCO_MAX_WRITTEN_LOG = 12 // Of a tANS table, so that four symbols fit in one store.
};

// Bits that grow towards lower addresses. Eight bytes before the first must be writable.
typedef struct eddy_pco_backwards {
    uint8_t *at;      // The first whole byte.
    uint64_t pending; // Its low `pending_count` bits come before that byte.
    uint64_t pending_count;
} eddy_pco_backwards;

// All that encoding needs of a bin. States run from the table's size up to twice that.
typedef struct eddy_pco_code {
    uint64_t lower;
    uint32_t state_bits; // Added to a state, it gives the bits to write, times 2^16.
    int16_t first_state; // Added to what is left of the state, it indexes `next_states`.
    uint16_t offset_bits;
} eddy_pco_code;

typedef struct eddy_pco_codes {
    const eddy_pco_code *of_bin;
    const uint16_t *next_states;
    unsigned max_offset_bits;
} eddy_pco_codes;

typedef struct eddy_pco_pack_kernels {
    // Each puts `count` values before what is there. Value i uses `states[i % 4]`.
    void (*write_symbols)(eddy_pco_backwards *out, uint32_t states[4], const eddy_pco_codes *codes,
                          const uint16_t *bins, size_t count);
    void (*write_offsets)(eddy_pco_backwards *out, const eddy_pco_codes *codes,
                          const uint16_t *bins, const uint64_t *latents, size_t count);
    // Makes `size` bytes from the bits of `in` that follow the first `skip`, which is 1 to 8. Reads
    // `size + 1` bytes.
    void (*shift_down)(uint8_t *out, const uint8_t *in, size_t size, unsigned skip);
} eddy_pco_pack_kernels;

EDDY_DECLARE_KERNELS(eddy_pco_pack_kernels)
