// What the decoders and the encoders of vortex.alp and vortex.alprd share.
#pragma once

#include "encodings/patches.h"
#include "kernels/numeric.h"
#include "kernels/pack.h"

// Children: the integers, and the patches' two.
extern const eddy_encoding eddy_encoding_alp;

// A value is its integer times 10^f times 10^-e.
typedef struct eddy_alp_state {
    unsigned e;
    unsigned f;
    eddy_patches patches;
} eddy_alp_state;

// The greatest exponent for f32 or f64.
unsigned eddy_alp_max_exponent(eddy_lane lane);
eddy_alp_factors eddy_alp_factors_of(eddy_lane lane, unsigned e, unsigned f);

// Children: the codes, the right parts, and the patches' two.
extern const eddy_encoding eddy_encoding_alprd;

typedef struct eddy_alprd_state {
    unsigned right_width;
    unsigned dictionary_length;
    uint16_t dictionary[EDDY_ALPRD_CODES];
    eddy_patches patches;
} eddy_alprd_state;
