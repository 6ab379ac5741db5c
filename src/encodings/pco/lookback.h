// Finding out whether lookbacks beat a chunk's recipe. They are slower to write and to read, so
// they must save a good deal.
#pragma once

#include "encodings/pco/recipe.h"

// Both have an item for all but the first latent of each page, one page after another.
typedef struct eddy_pco_lookbacks {
    uint64_t *lookbacks; // NULL if they do not pay.
    uint64_t *differences;
} eddy_pco_lookbacks;

// `latents` are the chunk's primary ones, before any delta encoding.
eddy_status eddy_pco_try_lookbacks(eddy_pco_lookbacks *out, eddy_arena *arena,
                                   eddy_pco_binner *binner, const eddy_pco_recipe *recipe,
                                   const uint64_t *latents, size_t count, eddy_error *err);
