#include "kernels/checksum.h"

#include "kernels/simd.h"

// Compiled in, so that it uses this build's instruction set and no library is linked.
#define XXH_INLINE_ALL
#include <xxhash.h>

_Static_assert(sizeof(XXH3_state_t) <= sizeof(eddy_hash_state), "xxHash's state has grown");

static uint64_t hash_of(eddy_bytes bytes) {
    return XXH3_64bits(bytes.data, bytes.size);
}

static void start(eddy_hash_state *state) {
    XXH3_INITSTATE((XXH3_state_t *)state);
    (void)XXH3_64bits_reset((XXH3_state_t *)state);
}

static void add(eddy_hash_state *state, eddy_bytes bytes) {
    if (bytes.size > 0)
        (void)XXH3_64bits_update((XXH3_state_t *)state, bytes.data, bytes.size);
}

static uint64_t finish(const eddy_hash_state *state) {
    return XXH3_64bits_digest((const XXH3_state_t *)state);
}

const eddy_checksum_kernels EDDY_PER_ISA(eddy_checksum_kernels) = {
    .of = hash_of,
    .start = start,
    .add = add,
    .finish = finish,
};
