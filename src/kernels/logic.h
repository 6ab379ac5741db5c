// Three-valued logic on blocks of bits.
#pragma once

#include "base/bitmap.h"
#include "kernels/dispatch.h"

typedef enum eddy_coverage {
    EDDY_COVERS_NONE,
    EDDY_COVERS_SOME,
    EDDY_COVERS_ALL,
} eddy_coverage;

enum {
    EDDY_LOGIC_WORDS = 8 // The widest register.
};

// Every bitmap has `words`, a multiple of EDDY_LOGIC_WORDS, or else a whole block. None is NULL.
// `flip` is 0 or all ones.
typedef struct eddy_logic_kernels {
    // AND; with `flip`, OR, which is the AND of the inverted values, inverted.
    void (*kleene)(uint64_t *out, uint64_t *out_valid, const uint64_t *left,
                   const uint64_t *left_valid, const uint64_t *right, const uint64_t *right_valid,
                   uint64_t flip, size_t words);
    // The same where there are no nulls.
    void (*combine)(uint64_t *out, const uint64_t *left, const uint64_t *right, uint64_t flip,
                    size_t words);
    // Whether any bit is set in both.
    bool (*overlap)(const uint64_t *left, const uint64_t *right, size_t words);
    // `demand & (((values ^ flip) & valid) ^ invert)`, and how many of `count` rows that leaves.
    eddy_coverage (*narrow)(uint64_t *out, const uint64_t *demand, const uint64_t *values,
                            const uint64_t *valid, uint64_t flip, uint64_t invert, size_t count);
} eddy_logic_kernels;

EDDY_DECLARE_KERNELS(eddy_logic_kernels)
