#include "text/output.h"

#include "base/utf8.h"
#include "wire/json.h"

static const uint64_t EVERY_BYTE = 0x0101010101010101;
static const uint64_t HIGH_BITS = 0x8080808080808080;

eddy_status eddy_output_grow(eddy_output *output, size_t more, eddy_error *err) {
    eddy_buffer room;
    size_t size = EDDY_MAX(2 * output->room.size, output->size + more + 1024);
    EDDY_TRY(eddy_buffer_new(&room, output->context, size, err));
    eddy_copy(room.data, output->room.data, output->size);
    eddy_buffer_release(&output->room);
    output->room = room;
    return EDDY_OK;
}

// These two test eight bytes at once, and give zero if none of them passes.
static inline uint64_t any_below(uint64_t word, uint8_t limit) {
    return (word - limit * EVERY_BYTE) & ~word & HIGH_BITS;
}

static inline uint64_t any_equal(uint64_t word, uint8_t byte) {
    return any_below(word ^ (byte * EVERY_BYTE), 1);
}

// How many leading bytes are ASCII that JSON takes as it is.
static size_t plain_json_prefix(const uint8_t *text, size_t size) {
    size_t at = 0;
    for (; size - at >= 8; at += 8) {
        uint64_t word = eddy_load_u64(text + at);
        if ((word & HIGH_BITS) | any_below(word, ' ') | any_equal(word, '"') |
            any_equal(word, '\\'))
            break;
    }
    while (at < size && text[at] >= ' ' && text[at] < 0x80 && text[at] != '"' && text[at] != '\\')
        at++;
    return at;
}

static eddy_status put_json_escape(eddy_output *output, uint8_t byte, eddy_error *err) {
    switch (byte) {
    case '"':
        return eddy_output_word(output, "\\\"", err);
    case '\\':
        return eddy_output_word(output, "\\\\", err);
    case '\n':
        return eddy_output_word(output, "\\n", err);
    case '\r':
        return eddy_output_word(output, "\\r", err);
    case '\t':
        return eddy_output_word(output, "\\t", err);
    default:
        break;
    }
    if (byte >= 0x80)
        return eddy_output_word(output, "\\ufffd", err);
    uint8_t escape[] = {
        '\\', 'u', '0', '0', (uint8_t)('0' + byte / 16), (uint8_t) "0123456789abcdef"[byte % 16]};
    return eddy_output_put(output, (eddy_bytes){escape, sizeof escape}, err);
}

eddy_status eddy_output_json_string(eddy_output *output, eddy_bytes text, eddy_error *err) {
    EDDY_TRY(eddy_output_word(output, "\"", err));
    size_t copied = 0;
    size_t at = 0;
    while (at < text.size) {
        at += plain_json_prefix(text.data + at, text.size - at);
        if (at == text.size)
            break;
        size_t length = eddy_utf8_sequence_size(text.data + at, text.size - at);
        if (length > 1) {
            at += length;
            continue;
        }
        EDDY_TRY(eddy_output_put(output, (eddy_bytes){text.data + copied, at - copied}, err));
        EDDY_TRY(put_json_escape(output, text.data[at], err));
        copied = ++at;
    }
    if (at > copied)
        EDDY_TRY(eddy_output_put(output, (eddy_bytes){text.data + copied, at - copied}, err));
    return eddy_output_word(output, "\"", err);
}

eddy_status eddy_output_binary(eddy_output *output, eddy_bytes bytes, bool as_json,
                               eddy_error *err) {
    static const char DIGITS[] = "0123456789ABCDEF";
    EDDY_TRY(eddy_output_reserve(output, 5 * bytes.size + 2, err));
    char *at = eddy_output_end(output);
    if (as_json)
        *at++ = '"';
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (byte >= ' ' && byte <= '~' && byte != '\\' && byte != '\'' && byte != '"') {
            *at++ = (char)byte;
            continue;
        }
        if (as_json)
            *at++ = '\\';
        *at++ = '\\';
        *at++ = 'x';
        *at++ = DIGITS[byte / 16];
        *at++ = DIGITS[byte % 16];
    }
    if (as_json)
        *at++ = '"';
    output->size += (size_t)(at - eddy_output_end(output));
    return EDDY_OK;
}

// Text that the tokenizer has accepted, less its white space.
static eddy_status put_compact(eddy_output *output, eddy_bytes text, eddy_error *err) {
    EDDY_TRY(eddy_output_reserve(output, text.size, err));
    output->size += eddy_json_compact((uint8_t *)eddy_output_end(output), text);
    return EDDY_OK;
}

eddy_status eddy_output_json_text(eddy_output *output, eddy_bytes text, eddy_error *err) {
    eddy_json_reader reader = {.text = text};
    eddy_json_kind kind;
    do
        kind = eddy_json_next(&reader).kind;
    while (kind > EDDY_JSON_TOO_DEEP);
    if (kind == EDDY_JSON_END && eddy_utf8_is_valid(text))
        return put_compact(output, text, err);
    return eddy_output_json_string(output, text, err);
}
