// XXH3 with 64 bits and no seed, from the system's xxHash.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

// A hash in progress. It stays with the table of kernels that started it.
typedef struct eddy_hash_state {
    _Alignas(64) uint8_t opaque[640];
} eddy_hash_state;

typedef struct eddy_checksum_kernels {
    uint64_t (*of)(eddy_bytes bytes);
    // The same over several pieces.
    void (*start)(eddy_hash_state *state);
    void (*add)(eddy_hash_state *state, eddy_bytes bytes);
    uint64_t (*finish)(const eddy_hash_state *state);
} eddy_checksum_kernels;

EDDY_DECLARE_KERNELS(eddy_checksum_kernels)
