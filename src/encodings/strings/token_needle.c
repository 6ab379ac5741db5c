#include "encodings/strings/token_needle.h"

eddy_status eddy_token_needle_init(eddy_token_needle *out, eddy_arena *arena,
                                   const eddy_token_table *table, eddy_bytes text,
                                   bool ignores_case, eddy_error *err) {
    size_t padded_size = EDDY_NEEDLE_MARGIN + text.size + EDDY_NEEDLE_MARGIN;
    uint8_t *padded = eddy_arena_zeroed(arena, 2, padded_size);
    if (padded == NULL)
        return eddy_fail_memory(err);
    uint8_t *bytes = memcpy(padded + EDDY_NEEDLE_MARGIN, text.data, text.size);
    uint8_t *mask = bytes + padded_size;
    for (size_t i = 0; i < text.size; i++) {
        bool has_capital = ignores_case && bytes[i] >= 'a' && bytes[i] <= 'z';
        mask[i] = has_capital ? UINT8_MAX - ('a' - 'A') : UINT8_MAX;
    }
    *out = (eddy_token_needle){*table, (ptrdiff_t)text.size, bytes, mask};
    return EDDY_OK;
}
