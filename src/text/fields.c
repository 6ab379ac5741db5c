#include "text/fields.h"

#include "base/ascii.h"
#include "text/read/moments.h"
#include "text/read/numbers.h"
#include "text/read/words.h"
#include "types/dtype.h"

enum {
    SPREADSHEET_DIGITS = 15,       // It turns any more into zeros.
    SPREADSHEET_LITERAL_SIZE = 255 // The longest string that a formula can hold.
};

typedef uint8_t sixteen_bytes __attribute__((vector_size(16)));

static inline bool is_any_set(sixteen_bytes bytes) {
    uint64_t halves[2];
    memcpy(halves, &bytes, sizeof halves);
    return (halves[0] | halves[1]) != 0;
}

static inline bool is_one_of(uint8_t byte, const char *set) {
    while (*set != '\0' && (uint8_t)*set != byte)
        set++;
    return *set != '\0';
}

static bool starts_with(eddy_bytes text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static bool holds_any(eddy_bytes text, const char *set) {
    for (size_t i = 0; i < text.size; i++) {
        if (is_one_of(text.data[i], set))
            return true;
    }
    return false;
}

eddy_status eddy_text_style_of(eddy_text_style *out, const eddy_text_writer_options *options,
                               size_t column_count, eddy_arena *arena, eddy_error *err) {
    if (options->format == EDDY_TEXT_JSON_LINES) {
        *out = (eddy_text_style){
            .is_json = true, .null_value = eddy_bytes_of("null"), .line_end = eddy_bytes_of("}\n")};
        if (column_count == 0)
            out->line_end = eddy_bytes_of("{}\n");
        return EDDY_OK;
    }
    if (options->format != EDDY_TEXT_CSV)
        return eddy_fail(err, EDDY_EINVAL, "%d is not a text format", (int)options->format);
    uint8_t delimiter = options->delimiter != 0 ? (uint8_t)options->delimiter : ',';
    if (delimiter > 127 || eddy_is_digit(delimiter) || eddy_is_letter(delimiter) ||
        is_one_of(delimiter, "\"\r\n"))
        return eddy_fail(err, EDDY_EINVAL,
                         "a delimiter is an ASCII character other than a letter, a digit, a quote "
                         "or a line end");
    eddy_bytes null_value = eddy_bytes_of(options->null_value != NULL ? options->null_value : "");
    if (holds_any(null_value, (const char[]){(char)delimiter, '"', '\r', '\n', 0}))
        return eddy_fail(err, EDDY_EINVAL,
                         "the spelling of null cannot hold the delimiter, a quote or a line end");
    uint8_t *copy = eddy_arena_allocate(arena, null_value.size);
    if (copy == NULL)
        return eddy_fail_memory(err);
    eddy_copy(copy, null_value.data, null_value.size);
    *out = (eddy_text_style){.is_for_spreadsheet = options->spreadsheet,
                             .delimiter = (char)delimiter,
                             .null_value = {copy, null_value.size},
                             .line_end = eddy_bytes_of(options->spreadsheet ? "\r\n" : "\n"),
                             .quotes_other_delimiters = column_count == 1 || options->spreadsheet};
    return EDDY_OK;
}

bool eddy_text_style_is_plain(const eddy_text_style *style) {
    return style->is_json || (!style->is_for_spreadsheet && style->null_value.size == 0 &&
                              !is_one_of((uint8_t)style->delimiter, " +-.:"));
}

static eddy_bytes text_from(const eddy_output *output, size_t start) {
    return (eddy_bytes){output->room.data + start, output->size - start};
}

// Whether the text from `start` holds the delimiter, a quote or a line end. It uses the slack.
static inline bool holds_syntax(eddy_output *output, size_t start, uint8_t delimiter) {
    memset(eddy_output_end(output), 0, sizeof(sixteen_bytes));
    sixteen_bytes found = {0};
    for (size_t at = start; at < output->size; at += sizeof found) {
        sixteen_bytes bytes;
        memcpy(&bytes, output->room.data + at, sizeof bytes);
        found |= (sixteen_bytes)((bytes == delimiter) | (bytes == '"') | (bytes == '\n') |
                                 (bytes == '\r'));
    }
    return is_any_set(found);
}

static bool looks_like_moment(eddy_bytes text) {
    eddy_written_moment moment;
    for (int order = EDDY_DATE_ORDER_DMY; order <= EDDY_DATE_ORDER_YMD; order++) {
        if (eddy_written_moment_parse(&moment, text, (eddy_date_order)order))
            return true;
    }
    return false;
}

// Whether it is a word for null, true or false. A column of only F, N or no is read as text, so it
// is enough to quote their opposites.
static inline bool is_word(eddy_bytes text) {
    if (text.size == 1)
        return is_one_of(text.data[0] | 0x20, "ty");
    return text.size <= strlen("(null)") &&
           (eddy_null_word(text) != 0 ||
            (is_one_of(text.data[0] | 0x20, "tfy") && eddy_bool_word(text) != 0));
}

// Among the first 32 bytes. It relies on the zeros that holds_syntax() leaves after the text.
static inline bool has_early_digit(eddy_bytes text) {
    sixteen_bytes found = {0};
    for (size_t at = 0; at < EDDY_MIN(text.size, 2 * sizeof found); at += sizeof found) {
        sixteen_bytes bytes;
        memcpy(&bytes, text.data + at, sizeof bytes);
        found |= (sixteen_bytes)((sixteen_bytes)(bytes - '0') < 10);
    }
    return is_any_set(found);
}

// Whether our reader could take text that is not empty for a value of another type.
static inline bool looks_typed(eddy_bytes text) {
    if (is_word(text))
        return true;
    // Most text is ruled out here. A date may start with a month, but its day or year is near.
    if (eddy_is_letter(text.data[0]) && !has_early_digit(text))
        return (text.size == strlen("inf") || text.size == strlen("infinity")) &&
               (eddy_spells(text, "nan") || eddy_spells(text, "inf") ||
                eddy_spells(text, "infinity"));
    eddy_numeral numeral;
    return eddy_numeral_parse(&numeral, text, '.') || eddy_numeral_parse(&numeral, text, ',') ||
           looks_like_moment(text);
}

static eddy_status surround(eddy_output *output, size_t start, const char *before,
                            const char *after, eddy_error *err) {
    eddy_bytes prefix = eddy_bytes_of(before);
    EDDY_TRY(eddy_output_reserve(output, prefix.size, err));
    uint8_t *field = output->room.data + start;
    memmove(field + prefix.size, field, output->size - start);
    memcpy(field, prefix.data, prefix.size);
    output->size += prefix.size;
    return eddy_output_word(output, after, err);
}

static eddy_status quote(eddy_output *output, size_t start, eddy_error *err) {
    size_t size = output->size - start;
    size_t quotes = 0;
    if (memchr(output->room.data + start, '"', size) != NULL) {
        for (size_t i = start; i < output->size; i++)
            quotes += output->room.data[i] == '"';
    }
    EDDY_TRY(eddy_output_reserve(output, quotes + 2, err));
    output->size += quotes + 2;

    // From the end, so that it can be done in place.
    uint8_t *field = output->room.data + start;
    field[size + quotes + 1] = '"';
    for (; quotes > 0; size--) {
        uint8_t byte = field[size - 1];
        field[size + quotes] = byte;
        if (byte == '"')
            field[size + --quotes] = '"';
    }
    memmove(field + 1, field, size);
    field[0] = '"';
    return EDDY_OK;
}

// Some spreadsheets drop leading spaces, and some take the full-width signs for the usual ones.
static bool could_run(eddy_bytes text) {
    while (text.size > 0 && text.data[0] == ' ')
        text = (eddy_bytes){text.data + 1, text.size - 1};
    return text.size > 0 &&
           (is_one_of(text.data[0], "=+-@\t\r\n") || starts_with(text, "\xef\xbc\x9d") ||
            starts_with(text, "\xef\xbc\x8b") || starts_with(text, "\xef\xbc\x8d") ||
            starts_with(text, "\xef\xbc\xa0"));
}

// Whether a spreadsheet might make a number or a date of it, as of 08001, 1e5 and 1-2. Nothing that
// passes can end a string in a formula.
static bool would_be_converted(eddy_bytes text) {
    if (text.size == 0 || text.size > SPREADSHEET_LITERAL_SIZE || !holds_any(text, "0123456789"))
        return false;
    for (size_t i = 0; i < text.size; i++) {
        bool is_exponent = i > 0 && eddy_is_digit(text.data[i - 1]) && (text.data[i] | 0x20) == 'e';
        if (!eddy_is_digit(text.data[i]) && !is_exponent && !is_one_of(text.data[i], " .,:/-+%$()"))
            return false;
    }
    return true;
}

static eddy_status shield_formula(eddy_output *output, size_t start, eddy_error *err) {
    EDDY_TRY(surround(output, start, "'", "", err));
    return quote(output, start, err);
}

static eddy_status shield_digits(eddy_output *output, size_t start, eddy_error *err) {
    return surround(output, start, "\"=\"\"", "\"\"\"", err);
}

eddy_status eddy_field_from_text(eddy_output *output, size_t start, const eddy_text_style *style,
                                 eddy_error *err) {
    eddy_bytes text = text_from(output, start);
    if (style->is_for_spreadsheet && could_run(text))
        return shield_formula(output, start, err);
    if (style->is_for_spreadsheet && would_be_converted(text))
        return shield_digits(output, start, err);
    bool needs_quotes = text.size == 0 || text.data[0] == ' ' || text.data[text.size - 1] == ' ' ||
                        holds_syntax(output, start, (uint8_t)style->delimiter) ||
                        (style->quotes_other_delimiters && holds_any(text, ",;\t|")) ||
                        starts_with(text, EDDY_BYTE_ORDER_MARK) ||
                        eddy_bytes_equal(text, style->null_value) || looks_typed(text);
    return needs_quotes ? quote(output, start, err) : EDDY_OK;
}

// Those of an integer or a decimal, from the first that is not zero.
static size_t significant_digits(eddy_bytes text) {
    if (memchr(text.data, '.', text.size) != NULL) {
        while (text.data[text.size - 1] == '0')
            text.size--;
    }
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += eddy_is_digit(text.data[i]) && (count > 0 || text.data[i] != '0');
    return count;
}

eddy_status eddy_field_from_value(eddy_output *output, size_t start, const eddy_text_style *style,
                                  bool is_exact, eddy_error *err) {
    eddy_bytes text = text_from(output, start);
    if (style->is_for_spreadsheet) {
        if (is_exact && significant_digits(text) > SPREADSHEET_DIGITS)
            return shield_digits(output, start, err);
        // Such as -inf and -PT1S.
        eddy_numeral numeral;
        if (text.data[0] == '-' &&
            !(eddy_numeral_parse(&numeral, text, '.') && !numeral.is_special))
            return shield_formula(output, start, err);
    }
    bool needs_quotes = holds_syntax(output, start, (uint8_t)style->delimiter) ||
                        eddy_bytes_equal(text, style->null_value);
    return needs_quotes ? quote(output, start, err) : EDDY_OK;
}

eddy_status eddy_output_names(eddy_output *output, const eddy_dtype *dtype,
                              const eddy_text_style *style, size_t quoted, eddy_error *err) {
    eddy_text_style for_names = *style;
    for_names.quotes_other_delimiters = true;
    for (size_t i = 0; i < dtype->field_count; i++) {
        if (i > 0)
            EDDY_TRY(eddy_output_word(output, (const char[]){style->delimiter, 0}, err));
        size_t start = output->size;
        eddy_bytes name = dtype->fields[i].name;
        EDDY_TRY(eddy_output_put(output, name, err));
        if (i == quoted)
            EDDY_TRY(quote(output, start, err));
        else if (name.size != 1 ||
                 !eddy_is_letter(name.data[0])) // Nobody takes a name y for a boolean.
            EDDY_TRY(eddy_field_from_text(output, start, &for_names, err));
    }
    return eddy_output_put(output, style->line_end, err);
}
