#include "io/remote/xml.h"

#include "base/ascii.h"
#include "base/utf8.h"
#include "types/text_scanner.h"

enum {
    MAX_DEPTH = 16,
    LAST_CODE_POINT = 0x10ffff
};

static bool take_prefix(eddy_bytes *rest, eddy_bytes prefix) {
    if (rest->size < prefix.size || memcmp(rest->data, prefix.data, prefix.size) != 0)
        return false;
    eddy_text_skip(rest, prefix.size);
    return true;
}

static bool take(eddy_bytes *rest, const char *prefix) {
    return take_prefix(rest, eddy_bytes_of(prefix));
}

static bool skip_past(eddy_bytes *rest, const char *end) {
    const uint8_t *found = rest->size > 0 ? memmem(rest->data, rest->size, end, strlen(end)) : NULL;
    if (found != NULL)
        eddy_text_skip(rest, (size_t)(found - rest->data) + strlen(end));
    return found != NULL;
}

// Moves past text, comments and declarations, and the "<" of the next tag.
static bool enter_tag(eddy_bytes *rest) {
    while (skip_past(rest, "<")) {
        bool is_declaration = take(rest, "?");
        if (!is_declaration && !take(rest, "!--"))
            return true;
        if (!skip_past(rest, is_declaration ? "?>" : "-->"))
            return false;
    }
    return false;
}

static eddy_bytes take_name(eddy_bytes *rest) {
    eddy_bytes name = {rest->data, 0};
    while (name.size < rest->size && name.data[name.size] > ' ' &&
           strchr("<>/!\"'=&", name.data[name.size]) == NULL)
        name.size++;
    eddy_text_skip(rest, name.size);
    return name;
}

// Moves past the attributes and the ">".
static bool leave_tag(bool *is_empty, eddy_bytes *rest) {
    while (rest->size > 0 && rest->data[0] != '<') {
        *is_empty = take(rest, "/>");
        if (*is_empty || take(rest, ">"))
            return true;
        char next[] = {(char)rest->data[0], '\0'};
        eddy_text_skip(rest, 1);
        if ((next[0] == '"' || next[0] == '\'') && !skip_past(rest, next))
            return false;
    }
    return false;
}

// `*rest` starts after the element's "<".
static bool take_element(eddy_xml_element *out, eddy_bytes *rest, unsigned depth) {
    bool is_empty = false;
    out->name = take_name(rest);
    if (depth == MAX_DEPTH || out->name.size == 0 || !leave_tag(&is_empty, rest))
        return false;
    out->content = (eddy_bytes){rest->data, 0};
    if (is_empty)
        return true;
    while (enter_tag(rest)) {
        out->content.size = (size_t)(rest->data - 1 - out->content.data);
        if (take(rest, "/"))
            return eddy_bytes_equal(take_name(rest), out->name) && leave_tag(&is_empty, rest);
        eddy_xml_element child;
        if (!take_element(&child, rest, depth + 1))
            return false;
    }
    return false;
}

bool eddy_xml_next(eddy_xml_element *out, eddy_bytes *rest) {
    return enter_tag(rest) && take_element(out, rest, 0);
}

bool eddy_xml_find(eddy_bytes *out, eddy_bytes within, const char *name) {
    for (eddy_xml_element element; eddy_xml_next(&element, &within);) {
        if (eddy_bytes_are(element.name, name)) {
            *out = element.content;
            return true;
        }
    }
    return false;
}

// These two give 0 for what is not a character.
static uint32_t take_number(eddy_bytes *rest, uint32_t base) {
    uint32_t value = 0;
    while (rest->size > 0 && value <= LAST_CODE_POINT) {
        if (take(rest, ";"))
            return value;
        int digit = eddy_hex_value(rest->data[0]);
        if (digit < 0 || (uint32_t)digit >= base)
            break;
        value = value * base + (uint32_t)digit;
        eddy_text_skip(rest, 1);
    }
    return 0;
}

static uint32_t take_entity(eddy_bytes *rest) {
    static const char *const NAMES[] = {"amp;", "lt;", "gt;", "quot;", "apos;"};
    static const char CHARACTERS[] = "&<>\"'";
    for (size_t i = 0; i < EDDY_COUNT_OF(NAMES); i++) {
        if (take(rest, NAMES[i]))
            return (uint32_t)CHARACTERS[i];
    }
    if (take(rest, "#x"))
        return take_number(rest, 16);
    return take(rest, "#") ? take_number(rest, 10) : 0;
}

eddy_status eddy_xml_text(char **out, eddy_arena *arena, eddy_bytes content, eddy_error *err) {
    // No entity is shorter than what it stands for.
    char *end = *out = eddy_arena_zeroed(arena, content.size + 1, 1);
    if (end == NULL)
        return eddy_fail_memory(err);
    while (content.size > 0) {
        uint8_t byte = content.data[0];
        eddy_text_skip(&content, 1);
        uint32_t character = byte == '&' ? take_entity(&content) : byte;
        if (character == 0 || byte == '<')
            return eddy_fail(err, EDDY_EIO, "the server's reply has text that is not valid XML");
        if (byte == '&')
            end += eddy_utf8_put((uint8_t *)end, character);
        else
            *end++ = (char)byte;
    }
    return EDDY_OK;
}
