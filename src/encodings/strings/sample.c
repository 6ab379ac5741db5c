// Sampling text to learn tokens from.
#include "encodings/strings/encode.h"

enum {
    STRETCH_SIZE = 256,
    // A stretch moves this far at most to begin and end with whole rows.
    LONGEST_SHIFT = 128
};

size_t eddy_joined_row_from(const eddy_joined *text, size_t at) {
    size_t first = 0;
    for (size_t count = text->count; count > 0; count /= 2)
        first += text->bounds[first + count / 2] < at ? (count + 1) / 2 : 0;
    return first;
}

static size_t shift_to_row(const eddy_joined *text, size_t at) {
    size_t start = text->bounds[eddy_joined_row_from(text, at)];
    return start <= at + LONGEST_SHIFT ? start : at;
}

eddy_status eddy_joined_sample(eddy_joined *out, eddy_encoder *encoder, const eddy_joined *text,
                               size_t size, eddy_error *err) {
    size_t total = text->bytes.size;
    size = EDDY_MIN(size, total);
    size_t count = eddy_divide_up(size, STRETCH_SIZE);
    size_t room = EDDY_MIN(total, count * (STRETCH_SIZE + LONGEST_SHIFT + 1));
    uint8_t *bytes = eddy_encode_scratch(encoder, room, 1);
    uint32_t *bounds =
        eddy_encode_scratch(encoder, EDDY_MIN(room, text->count + count) + 2, sizeof *bounds);
    if (bytes == NULL || bounds == NULL)
        return eddy_fail_memory(err);
    size_t used = 0;
    size_t rows = 0;
    bounds[0] = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t stretch = i * 2654435761 % count; // A prime, so each comes up once.
        size_t from = stretch * total / count;
        size_t to = EDDY_MIN((stretch + 1) * total / count, from + STRETCH_SIZE);
        from = shift_to_row(text, from);
        to = shift_to_row(text, to);
        memcpy(bytes + used, text->bytes.data + from, to - from);
        for (size_t row = eddy_joined_row_from(text, from + 1); from < to; row++) {
            size_t end = EDDY_MIN(text->bounds[row], to);
            used += end - from;
            bounds[rows + 1] = (uint32_t)used;
            rows += end > from;
            from = end;
        }
    }
    memset(bytes + used, 0, EDDY_SLACK);
    *out = (eddy_joined){.bytes = {bytes, used, NULL}, .bounds = bounds, .count = rows};
    return EDDY_OK;
}
