// Decoding pco's pages, a batch at a time. This knows nothing of Vortex.
#pragma once

#include "base/allowance.h"
#include "encodings/pco/bit_reader.h"
#include "encodings/pco/chunk.h"

enum {
    // The most that a batch of one variable can touch: 14 bits of state and 64 of offset a value.
    EDDY_PCO_MAX_REACH = EDDY_PCO_BATCH * (14 + 64) / 8 + EDDY_PCO_OVERREAD
};

// How far one variable of a page has come.
typedef struct eddy_pco_stream {
    size_t stored_count;
    uint64_t states[4];  // As their entries.
    uint64_t sums[7];    // With EDDY_PCO_CONSECUTIVE: the next difference of each order.
    eddy_buffer history; // With the other delta encodings: all latents of the page so far.
} eddy_pco_stream;

// Too large for the stack.
typedef struct eddy_pco_decoder {
    uint64_t symbols[EDDY_PCO_BATCH];
    uint64_t latents[EDDY_PCO_VARIABLES][EDDY_PCO_BATCH];
    // The page's last bytes, followed by zeros, so that kernels need no bounds checks.
    uint8_t tail[2 * EDDY_PCO_MAX_REACH];

    eddy_isa isa;
    eddy_allowance *allowance; // Histories are spent on it. It starts as NULL.
    eddy_arena tables;
    eddy_pco_chunk chunk;
    eddy_pco_stream streams[EDDY_PCO_VARIABLES];
    eddy_pco_bits bits;
    size_t count; // Numbers in the page,
    size_t done;  // and how many have been decoded.
} eddy_pco_decoder;

void eddy_pco_decoder_init(eddy_pco_decoder *out, eddy_context *context, eddy_isa isa);
void eddy_pco_decoder_release(eddy_pco_decoder *decoder);

// After a failure in any of these three, start the chunk or the page again.
eddy_status eddy_pco_start_chunk(eddy_pco_decoder *decoder, eddy_bytes metadata, unsigned major,
                                 eddy_lane lane, eddy_error *err);

// Starts a page of the current chunk, with up to EDDY_PCO_MAX_VALUES numbers. It borrows `page`.
eddy_status eddy_pco_start_page(eddy_pco_decoder *decoder, eddy_bytes page, size_t count,
                                eddy_error *err);

// Writes the next `count` numbers: a multiple of EDDY_PCO_BATCH, or all that are left.
eddy_status eddy_pco_decode(void *out, eddy_pco_decoder *decoder, size_t count, eddy_error *err);
