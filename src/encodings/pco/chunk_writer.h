// Writing one chunk of the pco format.
#pragma once

#include "encodings/encoder.h"
#include "encodings/pco/recipe.h"

enum {
    EDDY_PCO_WRITTEN_MAJOR = 3 // Every release of Vortex that has pco reads it.
};

// Fills `metadata`, and one of `pages` for each piece of EDDY_PCO_PAGE_VALUES. Those belong to
// `encoder`, and all working memory to `arena`.
eddy_status eddy_pco_write_chunk(eddy_buffer *metadata, eddy_buffer *pages, eddy_encoder *encoder,
                                 eddy_arena *arena, const void *numbers, size_t count,
                                 eddy_lane lane, eddy_error *err);
