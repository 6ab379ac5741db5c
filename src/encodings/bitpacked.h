// fastlanes.bitpacked: integers cut to a fixed width, with patches for those that do not fit.
#pragma once

#include "array/cursor.h"
#include "encodings/patches.h"

// Buffer 0: whole packed blocks. Children: the patches' two, if any. State: eddy_bitpacked_state.
extern const eddy_encoding eddy_encoding_bitpacked;

typedef struct eddy_bitpacked_state {
    unsigned width;
    unsigned offset; // Values to skip in the first block.
    eddy_patches patches;
} eddy_bitpacked_state;

// If `cursor`, which is new, unpacks integers of `lane` and can add `base` to them in the same
// pass, makes it do so. Returns whether it did.
bool eddy_bitpacked_absorb(eddy_cursor *cursor, eddy_lane lane, eddy_i128 base);
