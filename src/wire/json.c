#include "wire/json.h"

#include "base/ascii.h"
#include "base/utf8.h"

// What may come next.
enum {
    VALUE,
    VALUE_OR_END,
    NAME_OR_END,
    COMMA_OR_END
};

static eddy_json_token fail(eddy_json_reader *reader, const char *problem) {
    reader->problem = problem;
    return (eddy_json_token){.kind = EDDY_JSON_INVALID};
}

// Past the end it gives 0, which JSON allows nowhere.
static inline uint8_t byte_at(eddy_bytes text, size_t position) {
    return position < text.size ? text.data[position] : 0;
}

static inline uint8_t skip_space(eddy_json_reader *reader) {
    for (;; reader->position++) {
        uint8_t next = byte_at(reader->text, reader->position);
        if (next > ' ' || (next != ' ' && next != '\n' && next != '\r' && next != '\t'))
            return next;
    }
}

// The code unit of the \u escape at `position`, or -1.
static int32_t code_unit_at(eddy_bytes text, size_t position) {
    if (byte_at(text, position) != '\\' || byte_at(text, position + 1) != 'u')
        return -1;
    int32_t unit = 0;
    for (size_t i = 2; i < 6; i++) {
        int digit = eddy_hex_value(byte_at(text, position + i));
        if (digit < 0)
            return -1;
        unit = unit * 16 + digit;
    }
    return unit;
}

// Reads the escape at `position`, and returns its size, or 0 if it is malformed.
static size_t read_escape(uint32_t *code_point, eddy_bytes text, size_t position) {
    static const char SPELT[] = "\"\\/bfnrt";
    static const char MEANT[] = "\"\\/\b\f\n\r\t";
    const char *simple = memchr(SPELT, byte_at(text, position + 1), sizeof SPELT - 1);
    if (simple != NULL) {
        *code_point = (uint8_t)MEANT[simple - SPELT];
        return 2;
    }
    int32_t unit = code_unit_at(text, position);
    *code_point = (uint32_t)unit;
    if (unit < 0xd800 || unit > 0xdfff)
        return unit < 0 ? 0 : 6;
    int32_t low = code_unit_at(text, position + 6);
    if (unit > 0xdbff || low < 0xdc00 || low > 0xdfff)
        return 0;
    *code_point = (uint32_t)(0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00));
    return 12;
}

// The next quote, backslash or control character, eight bytes at a time. A borrow can mark a byte
// wrongly, but only after one that is marked rightly.
static inline size_t skip_ordinary(eddy_bytes text, size_t position) {
    const uint64_t ones = 0x0101010101010101;
    for (; position + 8 <= text.size; position += 8) {
        uint64_t word = eddy_load_u64(text.data + position);
        uint64_t marks =
            ((word ^ (ones * '"')) - ones) | ((word ^ (ones * '\\')) - ones) | (word - ones * ' ');
        marks &= ~word & (ones * 0x80);
        if (marks != 0)
            return position + (size_t)__builtin_ctzll(marks) / 8;
    }
    for (;; position++) {
        uint8_t next = byte_at(text, position);
        if (next < ' ' || next == '"' || next == '\\')
            return position;
    }
}

static eddy_json_token read_string(eddy_json_reader *reader, eddy_json_kind kind) {
    eddy_json_token token = {.kind = kind};
    size_t start = ++reader->position;
    for (;;) {
        reader->position = skip_ordinary(reader->text, reader->position);
        uint8_t next = byte_at(reader->text, reader->position);
        if (next == '"')
            break;
        if (reader->position == reader->text.size)
            return fail(reader, "bad JSON: a string has no closing quote");
        if (next == '\n' || next == '\r')
            return fail(reader, "bad JSON: a string has no closing quote on its line");
        if (next != '\\')
            return fail(reader, "bad JSON: a string holds a control character");
        uint32_t code_point = 0;
        size_t size = read_escape(&code_point, reader->text, reader->position);
        if (size == 0 && code_unit_at(reader->text, reader->position) >= 0)
            return fail(reader, "bad JSON: a string holds an escape for half of a surrogate pair");
        if (size == 0)
            return fail(reader, "bad JSON: a string holds a malformed escape");
        reader->position += size;
        token.has_escapes = true;
    }
    token.text = (eddy_bytes){reader->text.data + start, reader->position++ - start};
    return token;
}

// Returns whether there were any.
static inline bool skip_digits(eddy_json_reader *reader) {
    size_t start = reader->position;
    size_t stop = start;
    while (eddy_is_digit(byte_at(reader->text, stop)))
        stop++;
    reader->position = stop;
    return stop > start;
}

static inline bool accept(eddy_json_reader *reader, uint8_t byte) {
    bool is_there = byte_at(reader->text, reader->position) == byte;
    reader->position += is_there;
    return is_there;
}

// The size of the NaN, Infinity or -Infinity at `position`, or 0.
static size_t non_finite_size(eddy_bytes text, size_t position) {
    static const char *const WORDS[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < EDDY_COUNT_OF(WORDS); i++) {
        size_t size = strlen(WORDS[i]);
        if (text.size - position >= size && memcmp(text.data + position, WORDS[i], size) == 0)
            return size;
    }
    return 0;
}

// The last thing that a value can be.
static eddy_json_token read_non_finite(eddy_json_reader *reader, const char *problem) {
    eddy_bytes word = {reader->text.data + reader->position, 0};
    if (reader->takes_non_finite)
        word.size = non_finite_size(reader->text, reader->position);
    if (word.size == 0)
        return fail(reader, problem);
    reader->position += word.size;
    return (eddy_json_token){.kind = EDDY_JSON_NUMBER, .text = word};
}

static eddy_json_token read_number(eddy_json_reader *reader) {
    eddy_json_kind kind = EDDY_JSON_INTEGER;
    size_t start = reader->position;
    accept(reader, '-');
    bool is_sound = accept(reader, '0') ? !skip_digits(reader) : skip_digits(reader);
    if (is_sound && accept(reader, '.')) {
        kind = EDDY_JSON_NUMBER;
        is_sound = skip_digits(reader);
    }
    if (is_sound && (accept(reader, 'e') || accept(reader, 'E'))) {
        kind = EDDY_JSON_NUMBER;
        if (!accept(reader, '+'))
            accept(reader, '-');
        is_sound = skip_digits(reader);
    }
    if (!is_sound) {
        reader->position = start;
        return read_non_finite(reader, "bad JSON: a number is malformed");
    }
    return (eddy_json_token){.kind = kind,
                             .text = {reader->text.data + start, reader->position - start}};
}

static inline eddy_json_token read_word(eddy_json_reader *reader, const char *word,
                                        eddy_json_kind kind) {
    size_t size = strlen(word);
    if (reader->text.size - reader->position < size ||
        memcmp(reader->text.data + reader->position, word, size) != 0)
        return fail(reader, "bad JSON: expected a value");
    reader->position += size;
    return (eddy_json_token){.kind = kind};
}

static eddy_json_token open_container(eddy_json_reader *reader, bool is_object) {
    if (reader->depth == EDDY_JSON_MAX_DEPTH) {
        reader->problem = "JSON nests deeper than the limit of 64";
        return (eddy_json_token){.kind = EDDY_JSON_TOO_DEEP};
    }
    reader->position++;
    reader->depth++;
    reader->in_object = reader->in_object << 1 | is_object;
    reader->expects = is_object ? NAME_OR_END : VALUE_OR_END;
    return (eddy_json_token){.kind = is_object ? EDDY_JSON_OBJECT : EDDY_JSON_ARRAY};
}

static eddy_json_token read_value(eddy_json_reader *reader, uint8_t first) {
    reader->expects = COMMA_OR_END;
    switch (first) {
    case '"':
        return read_string(reader, EDDY_JSON_STRING);
    case '{':
    case '[':
        return open_container(reader, first == '{');
    case 'n':
        return read_word(reader, "null", EDDY_JSON_NULL);
    case 'f':
        return read_word(reader, "false", EDDY_JSON_FALSE);
    case 't':
        return read_word(reader, "true", EDDY_JSON_TRUE);
    default:
        if (first == '-' || eddy_is_digit(first))
            return read_number(reader);
        if (reader->position == reader->text.size)
            return fail(reader, "bad JSON: expected a value");
        return read_non_finite(reader, "bad JSON: expected a value");
    }
}

static eddy_json_token read_name(eddy_json_reader *reader, uint8_t first) {
    if (first != '"')
        return fail(reader, "bad JSON: expected a name in double quotes");
    eddy_json_token name = read_string(reader, EDDY_JSON_NAME);
    if (name.kind != EDDY_JSON_NAME)
        return name;
    if (skip_space(reader) != ':')
        return fail(reader, "bad JSON: expected a colon after a name");
    reader->position++;
    reader->expects = VALUE;
    return name;
}

eddy_json_token eddy_json_next(eddy_json_reader *reader) {
    uint8_t next = skip_space(reader);
    if (reader->expects == VALUE)
        return read_value(reader, next);
    if (reader->depth == 0) {
        if (reader->position < reader->text.size)
            return fail(reader, "bad JSON: more text follows the value");
        return (eddy_json_token){.kind = EDDY_JSON_END};
    }
    bool in_object = reader->in_object & 1;
    if (next == (in_object ? '}' : ']')) {
        reader->position++;
        reader->depth--;
        reader->in_object >>= 1;
        reader->expects = COMMA_OR_END;
        return (eddy_json_token){.kind = in_object ? EDDY_JSON_OBJECT_END : EDDY_JSON_ARRAY_END};
    }
    if (reader->expects == COMMA_OR_END) {
        if (!accept(reader, ','))
            return fail(reader, "bad JSON: expected a comma or a closing bracket");
        next = skip_space(reader);
        if (next == '}' || next == ']')
            return fail(reader, "bad JSON: a trailing comma stands before a closing bracket");
    }
    return in_object ? read_name(reader, next) : read_value(reader, next);
}

size_t eddy_json_unescape(uint8_t *out, eddy_bytes text) {
    size_t size = 0;
    for (size_t position = 0; position < text.size;) {
        if (text.data[position] != '\\') {
            out[size++] = text.data[position++];
            continue;
        }
        uint32_t code_point = 0;
        position += read_escape(&code_point, text, position);
        size += eddy_utf8_put(out + size, code_point);
    }
    return size;
}

size_t eddy_json_string_end(eddy_bytes text, size_t position) {
    for (;; position += 2) {
        position = skip_ordinary(text, position);
        if (byte_at(text, position) != '\\')
            return EDDY_MIN(position, text.size);
    }
}

size_t eddy_json_compact(uint8_t *out, eddy_bytes text) {
    uint8_t *at = out;
    for (size_t position = 0; position < text.size;) {
        uint8_t first = text.data[position];
        size_t size = 0;
        if (first == '"') {
            size = eddy_json_string_end(text, position + 1) + 1 - position;
            memcpy(at, text.data + position, size);
            at += size;
        } else if ((first == 'N' || first == 'I' || first == '-') &&
                   (size = non_finite_size(text, position)) > 0) {
            at[0] = at[size + 1] = '"';
            memcpy(at + 1, text.data + position, size);
            at += size + 2;
        } else if (first > ' ') {
            *at++ = first;
        }
        position += EDDY_MAX(size, 1);
    }
    return (size_t)(at - out);
}

bool eddy_json_integer(int64_t *out, eddy_bytes text) {
    bool is_negative = text.data[0] == '-';
    if (text.size - is_negative > 19)
        return false;
    uint64_t magnitude = 0;
    for (size_t i = is_negative; i < text.size; i++)
        magnitude = magnitude * 10 + (text.data[i] - (unsigned)'0');
    *out = (int64_t)(is_negative ? 0 - magnitude : magnitude);
    return magnitude <= (uint64_t)INT64_MAX + is_negative;
}
