#include "types/byte_text.h"

#include "base/ascii.h"

bool eddy_parse_hex_byte(uint8_t *out, eddy_bytes text, size_t offset) {
    if (offset + 2 > text.size)
        return false;
    int high = eddy_hex_value(text.data[offset]);
    int low = eddy_hex_value(text.data[offset + 1]);
    *out = (uint8_t)(high * 16 + low);
    return high >= 0 && low >= 0;
}

size_t eddy_unescape_bytes(uint8_t *out, eddy_bytes text) {
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++, size++) {
        out[size] = text.data[i];
        if (text.data[i] != '\\')
            continue;
        if (!eddy_parse_hex_byte(&out[size], text, i + 2) || text.data[i + 1] != 'x')
            return SIZE_MAX;
        i += 3;
    }
    return size;
}

size_t eddy_escape_bytes(uint8_t *out, eddy_bytes bytes) {
    static const uint8_t DIGITS[] = "0123456789ABCDEF";
    size_t size = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        bool is_plain = byte >= ' ' && byte <= '~' && byte != '\\' && byte != '\'' && byte != '"';
        if (out != NULL && is_plain)
            out[size] = byte;
        else if (out != NULL)
            memcpy(out + size, (uint8_t[]){'\\', 'x', DIGITS[byte / 16], DIGITS[byte % 16]}, 4);
        size += is_plain ? 1 : 4;
    }
    return size;
}

bool eddy_parse_uuid(uint8_t out[EDDY_UUID_SIZE], eddy_bytes text) {
    if (text.size >= 2 && text.data[0] == '{' && text.data[text.size - 1] == '}')
        text = (eddy_bytes){text.data + 1, text.size - 2};
    size_t offset = 0;
    for (size_t i = 0; i < EDDY_UUID_SIZE; i++, offset += 2) {
        offset += i > 0 && offset < text.size && text.data[offset] == '-';
        if (!eddy_parse_hex_byte(&out[i], text, offset))
            return false;
    }
    return offset == text.size;
}

void eddy_format_uuid(uint8_t out[EDDY_UUID_TEXT_SIZE], const uint8_t bytes[EDDY_UUID_SIZE]) {
    static const uint8_t DIGITS[] = "0123456789abcdef";
    for (size_t i = 0; i < EDDY_UUID_SIZE; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *out++ = '-';
        *out++ = DIGITS[bytes[i] / 16];
        *out++ = DIGITS[bytes[i] % 16];
    }
}
