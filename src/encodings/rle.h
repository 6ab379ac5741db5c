// What the decoder and the encoder of fastlanes.rle share.
#pragma once

#include "array/array.h"

// Children: the values, an index for each position of whole blocks, and each block's first value.
extern const eddy_encoding eddy_encoding_rle;

typedef struct eddy_rle_state {
    uint64_t offset; // Positions to skip.
} eddy_rle_state;
