// Work on any number of rows of loads that are in place, which circuits and direct calls share.
#pragma once

#include "engine/term.h"
#include "kernels/logic.h"

// The room that these functions, and the logic kernels, need for a bitmap.
static inline size_t eddy_padded_words(uint64_t rows) {
    return eddy_align_up(eddy_words_for(rows), EDDY_LOGIC_WORDS);
}

// Finds the rows that are valid in all of the `terms` that are in place. Returns false, and writes
// nothing, if none of those has a validity.
bool eddy_in_place_validity(uint64_t *out, eddy_term *const *terms, size_t term_count,
                            uint64_t start, size_t count, eddy_isa isa);

// Runs a LOAD_TEST that `is_bitwise`, on whatever lies under nulls too.
void eddy_in_place_test(uint64_t *out, const eddy_term *test, uint64_t start, size_t count,
                        eddy_isa isa);

// The values of a load of numbers, from row `start` on.
static inline const void *eddy_in_place_numbers(const eddy_term *load, uint64_t start) {
    return load->array->buffers[0].data + ((start + load->offset) << eddy_lane_log2(load->lane));
}

// Clears the rest of the word in which `count` bits end.
static inline void eddy_trim_last_word(uint64_t *words, uint64_t count) {
    if (count % 64 != 0)
        words[count / 64] &= eddy_low_bits(count % 64);
}
