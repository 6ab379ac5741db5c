#include "display.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

void eddy_cli_append(eddy_cli_text *text, const void *bytes, size_t size) {
    if (size >= text->capacity - text->size) {
        size_t capacity = 2 * text->capacity + size + 256;
        uint8_t *data = realloc(text->data, capacity);
        if (data == NULL) {
            text->is_short = true;
            return;
        }
        text->data = data;
        text->capacity = capacity;
    }
    memcpy(text->data + text->size, bytes, size);
    text->size += size;
}

void eddy_cli_append_string(eddy_cli_text *text, const char *string) {
    eddy_cli_append(text, string, strlen(string));
}

void eddy_cli_append_repeated(eddy_cli_text *text, const char *piece, size_t count) {
    size_t size = strlen(piece);
    for (size_t i = 0; i < count; i++)
        eddy_cli_append(text, piece, size);
}

void eddy_cli_append_format(eddy_cli_text *text, const char *format, ...) {
    char piece[256];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(piece, sizeof piece, format, arguments);
    va_end(arguments);
    if (size >= 0 && (size_t)size < sizeof piece)
        eddy_cli_append(text, piece, (size_t)size);
    else
        text->is_short = true;
}

void eddy_cli_append_count(eddy_cli_text *text, uint64_t count, const char *noun) {
    eddy_cli_append_format(text, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

void eddy_cli_append_choices(eddy_cli_text *text, const char *choices) {
    const char *last_space = strrchr(choices, ' ');
    for (const char *at = choices; *at != '\0'; at++) {
        if (*at == ' ')
            eddy_cli_append_string(text, at == last_space ? " or" : ",");
        eddy_cli_append(text, at, 1);
    }
}

// Returns the size of the first character, or 0 if it is not UTF-8.
static size_t decode(uint32_t *out, const uint8_t *text, size_t size) {
    static const uint32_t LEAST[] = {0, 0, 0x80, 0x800, 0x10000};
    *out = text[0];
    if (text[0] < 0x80)
        return 1;
    size_t length = 2 + (size_t)(text[0] >= 0xe0) + (size_t)(text[0] >= 0xf0);
    if (text[0] < 0xc0 || text[0] > 0xf4 || length > size)
        return 0;
    *out &= 0x7fu >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *out = *out << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = *out >= 0xd800 && *out <= 0xdfff;
    return *out >= LEAST[length] && *out <= 0x10ffff && !is_surrogate ? length : 0;
}

static bool is_unsafe(uint32_t point) {
    bool is_control = point < ' ' || (point >= 0x7f && point <= 0x9f);
    bool breaks_or_reorders =
        (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return is_control || breaks_or_reorders;
}

static void append_escape(eddy_cli_text *text, uint32_t point, bool is_byte) {
    char escape[12];
    if (point == '\n')
        strcpy(escape, "\\n");
    else if (point == '\r')
        strcpy(escape, "\\r");
    else if (point == '\t')
        strcpy(escape, "\\t");
    else
        snprintf(escape, sizeof escape, is_byte ? "\\x%02X" : "\\u%04X", point);
    eddy_cli_append(text, escape, strlen(escape));
}

void eddy_cli_append_escaped(eddy_cli_text *text, eddy_bytes bytes) {
    size_t copied = 0;
    for (size_t at = 0; at < bytes.size;) {
        uint32_t point;
        size_t length = decode(&point, bytes.data + at, bytes.size - at);
        if (length > 0 && !is_unsafe(point)) {
            at += length;
            continue;
        }
        eddy_cli_append(text, bytes.data + copied, at - copied);
        append_escape(text, length > 1 ? point : bytes.data[at], length <= 1);
        at += length > 1 ? length : 1;
        copied = at;
    }
    eddy_cli_append(text, bytes.data + copied, bytes.size - copied);
}

void eddy_cli_append_json(eddy_cli_text *text, eddy_bytes bytes) {
    eddy_cli_append(text, "\"", 1);
    for (size_t at = 0; at < bytes.size;) {
        uint32_t point;
        size_t length = decode(&point, bytes.data + at, bytes.size - at);
        if (length == 0 || is_unsafe(point))
            eddy_cli_append_format(text, "\\u%04X", length > 0 ? point : 0xfffd);
        else if (point == '"' || point == '\\')
            eddy_cli_append_format(text, "\\%c", (char)point);
        else
            eddy_cli_append(text, bytes.data + at, length);
        at += length > 0 ? length : 1;
    }
    eddy_cli_append(text, "\"", 1);
}

locale_t eddy_cli_open_widths(void) {
    locale_t widths = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return widths != (locale_t)0 ? widths : newlocale(LC_CTYPE_MASK, "", (locale_t)0);
}

static size_t width_of(uint32_t point, locale_t widths) {
    locale_t before = uselocale(widths);
    int width = wcwidth((wchar_t)point);
    uselocale(before);
    return width >= 0 ? (size_t)width : 1;
}

size_t eddy_cli_fit(eddy_bytes *text, size_t limit, locale_t widths) {
    size_t total = 0;
    size_t at = 0;
    while (at < text->size) {
        uint32_t point;
        size_t length = decode(&point, text->data + at, text->size - at);
        size_t width = length > 1 ? width_of(point, widths) : 1;
        if (width > limit - total)
            break;
        total += width;
        at += length > 1 ? length : 1;
    }
    text->size = at;
    return total;
}
