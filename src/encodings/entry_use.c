#include "encodings/entry_use.h"

struct eddy_entry_use {
    const eddy_vector *entries;
    size_t first_unused;
    uint64_t picks[EDDY_BLOCK];
    uint8_t is_used[]; // Bytes and not bits, so that marking one is a store and nothing else.
};

eddy_status eddy_entry_use_start(eddy_entry_use **use, const eddy_vector *entries,
                                 eddy_arena *arena, eddy_error *err) {
    if (*use == NULL)
        *use = eddy_arena_allocate(arena, sizeof **use + entries->count);
    if (*use == NULL)
        return eddy_fail_memory(err);
    (*use)->entries = entries;
    (*use)->first_unused = 0;
    memset((*use)->is_used, 0, entries->count);
    return EDDY_OK;
}

static inline __attribute__((always_inline)) void mark_all(uint8_t *is_used, const void *codes,
                                                           eddy_lane lane, size_t count) {
    for (size_t row = 0; row < count; row++)
        is_used[eddy_integer_at(codes, lane, row)] = true;
}

bool eddy_entry_use_mark(eddy_entry_use *use, const eddy_vector *codes) {
    if (codes->form == EDDY_FORM_CONSTANT) {
        use->is_used[eddy_integer_at(codes->data, codes->lane, 0)] |=
            codes->valid == NULL || eddy_bits_any(codes->valid, codes->count);
    } else if (codes->valid != NULL) {
        for (size_t row = 0; row < codes->count; row++)
            use->is_used[eddy_integer_at(codes->data, codes->lane, row)] |=
                eddy_bit_get(codes->valid, row);
    } else if (codes->lane == EDDY_LANE_U8) {
        mark_all(use->is_used, codes->data, EDDY_LANE_U8, codes->count);
    } else if (codes->lane == EDDY_LANE_U16) {
        mark_all(use->is_used, codes->data, EDDY_LANE_U16, codes->count);
    } else {
        mark_all(use->is_used, codes->data, codes->lane, codes->count);
    }
    const eddy_vector *entries = use->entries;
    while (use->first_unused < entries->count &&
           (use->is_used[use->first_unused] || !eddy_bit_or_all(entries->valid, use->first_unused)))
        use->first_unused++;
    return use->first_unused == entries->count;
}

eddy_status eddy_entry_use_reduce(eddy_entry_use *use, eddy_reducer *reducer, eddy_error *err) {
    for (size_t entry = 0; entry < use->entries->count;) {
        size_t count = 0;
        for (; entry < use->entries->count && count < EDDY_BLOCK; entry++) {
            use->picks[count] = entry;
            count += use->is_used[entry];
        }
        EDDY_TRY(eddy_reduce_picked(reducer, use->entries, use->picks, count, err));
    }
    return EDDY_OK;
}
