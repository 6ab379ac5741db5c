// Taking small items off the front of some text.
#pragma once

#include "base/basics.h"

static inline void eddy_text_skip(eddy_bytes *rest, size_t count) {
    rest->data += count;
    rest->size -= count;
}

// Takes the character only if it is next.
static inline bool eddy_text_take(eddy_bytes *rest, char wanted) {
    if (rest->size == 0 || rest->data[0] != (uint8_t)wanted)
        return false;
    eddy_text_skip(rest, 1);
    return true;
}

// Takes a sign, if there is one, and returns whether it was a minus.
static inline bool eddy_text_take_sign(eddy_bytes *rest) {
    return !eddy_text_take(rest, '+') && eddy_text_take(rest, '-');
}

static inline bool eddy_text_at_digit(eddy_bytes rest) {
    return rest.size > 0 && rest.data[0] >= '0' && rest.data[0] <= '9';
}

// Takes up to `most` digits, which is at most 18, and returns whether there were `least`.
static inline bool eddy_text_take_number(int64_t *out, eddy_bytes *rest, size_t least,
                                         size_t most) {
    size_t count = 0;
    for (*out = 0; count < most && eddy_text_at_digit(*rest); count++) {
        *out = 10 * *out + (rest->data[0] - '0');
        eddy_text_skip(rest, 1);
    }
    return count >= least;
}
