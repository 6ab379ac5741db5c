#include "base/utf8.h"

size_t eddy_utf8_sequence_size(const uint8_t *text, size_t size) {
    uint8_t lead = text[0];
    if (lead < 0x80)
        return 1;
    size_t length = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);
    if (lead < 0xc2 || lead > 0xf4 || length > size)
        return 0;
    // The second byte rules out overlong forms, surrogates, and values above U+10FFFF.
    uint8_t second = text[1];
    if ((lead == 0xe0 && second < 0xa0) || (lead == 0xed && second > 0x9f) ||
        (lead == 0xf0 && second < 0x90) || (lead == 0xf4 && second > 0x8f))
        return 0;
    for (size_t i = 1; i < length; i++) {
        if (!eddy_utf8_is_continuation(text[i]))
            return 0;
    }
    return length;
}

// The first position from `at` on that does not hold ASCII, or the size.
static size_t skip_ascii(eddy_bytes text, size_t at) {
    const uint64_t high_bits = 0x8080808080808080;
    for (; text.size - at >= 32; at += 32) {
        const uint8_t *from = text.data + at;
        uint64_t all = eddy_load_u64(from) | eddy_load_u64(from + 8) | eddy_load_u64(from + 16) |
                       eddy_load_u64(from + 24);
        if (all & high_bits)
            break;
    }
    while (text.size - at >= 8 && !(eddy_load_u64(text.data + at) & high_bits))
        at += 8;
    while (at < text.size && text.data[at] < 0x80)
        at++;
    return at;
}

bool eddy_utf8_is_valid(eddy_bytes text) {
    size_t at = 0;
    while (at < text.size) {
        if (text.data[at] < 0x80) {
            at = skip_ascii(text, at);
            continue;
        }
        size_t length = eddy_utf8_sequence_size(text.data + at, text.size - at);
        if (length == 0)
            return false;
        at += length;
    }
    return true;
}
