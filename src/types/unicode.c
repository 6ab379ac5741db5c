// utf8proc has the one-to-one mappings and the full folding. The others follow from those.
#include "types/unicode.h"

#include <utf8proc.h>

enum {
    CAPITAL_I_WITH_DOT = 0x130,
    COMBINING_DOT = 0x307,
    CAPITAL_SIGMA = 0x3a3,
    FINAL_SIGMA = 0x3c2,
    CAPITAL_SHARP_S = 0x1e9e,
    MOST_POINTS = 3, // That one is mapped to.
    LAST_POINT = 0x10ffff,
};

static size_t fold_fully(int32_t *out, int32_t point) {
    int boundary = 0;
    utf8proc_ssize_t count =
        utf8proc_decompose_char(point, out, MOST_POINTS, UTF8PROC_CASEFOLD, &boundary);
    if (count >= 1 && count <= MOST_POINTS)
        return (size_t)count;
    out[0] = point;
    return 1;
}

// Where the full folding is longer, the simple one is the lower case, but for the Turkish I.
uint32_t eddy_fold_beyond_ascii(uint32_t point) {
    int32_t folded[MOST_POINTS];
    if (fold_fully(folded, (int32_t)point) == 1)
        return (uint32_t)folded[0];
    return point == CAPITAL_I_WITH_DOT ? point : (uint32_t)utf8proc_tolower((int32_t)point);
}

// Unicode's Case_Ignorable: marks, modifiers, and the punctuation that may stand inside a word.
static bool is_ignorable(int32_t point) {
    static const int32_t INSIDE_WORDS[] = {'\'',   '.',    ':',    0xb7,   0x387,  0x55f,
                                           0x5f4,  0x2018, 0x2019, 0x2024, 0x2027, 0xfe13,
                                           0xfe52, 0xfe55, 0xff07, 0xff0e, 0xff1a};
    for (size_t i = 0; i < EDDY_COUNT_OF(INSIDE_WORDS); i++) {
        if (point == INSIDE_WORDS[i])
            return true;
    }
    utf8proc_category_t category = utf8proc_category(point);
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ME ||
           category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_LM ||
           category == UTF8PROC_CATEGORY_SK;
}

// Unicode's Cased, for what is not ignorable. The ranges are ordinals, Roman numerals, and letters
// in circles and squares.
static bool is_cased(int32_t point) {
    static const int32_t OTHERS[][2] = {{0xaa, 0xaa},      {0xba, 0xba},       {0x2160, 0x217f},
                                        {0x24b6, 0x24e9},  {0x1f130, 0x1f149}, {0x1f150, 0x1f169},
                                        {0x1f170, 0x1f189}};
    for (size_t i = 0; i < EDDY_COUNT_OF(OTHERS); i++) {
        if (OTHERS[i][0] <= point && point <= OTHERS[i][1])
            return true;
    }
    utf8proc_category_t category = utf8proc_category(point);
    return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LL ||
           category == UTF8PROC_CATEGORY_LT;
}

static bool has_cased_before(eddy_bytes text, size_t at) {
    while (at > 0) {
        do
            at--;
        while (at > 0 && eddy_utf8_is_continuation(text.data[at]));
        size_t next = at;
        int32_t point = (int32_t)eddy_utf8_take(text, &next);
        if (!is_ignorable(point))
            return is_cased(point);
    }
    return false;
}

static bool has_cased_from(eddy_bytes text, size_t at) {
    while (at < text.size) {
        int32_t point = (int32_t)eddy_utf8_take(text, &at);
        if (!is_ignorable(point))
            return is_cased(point);
    }
    return false;
}

// A letter whose folding is several letters has their capitals as its upper case, unless it is one
// of the two such that are capitals already.
static size_t upper_fully(int32_t *out, int32_t point) {
    size_t count = fold_fully(out, point);
    if (count == 1 || point == CAPITAL_I_WITH_DOT || point == CAPITAL_SHARP_S) {
        out[0] = point;
        count = 1;
    }
    for (size_t i = 0; i < count; i++)
        out[i] = utf8proc_toupper(out[i]);
    return count;
}

static size_t map_point(int32_t *out, int32_t point, eddy_case_mapping mapping) {
    if (mapping == EDDY_FULL_UPPER_CASE)
        return upper_fully(out, point);
    if (mapping == EDDY_FOLDED_CASE)
        out[0] = (int32_t)eddy_fold((uint32_t)point);
    else if (mapping == EDDY_SIMPLE_UPPER_CASE)
        out[0] = utf8proc_toupper(point);
    else
        out[0] = utf8proc_tolower(point);
    out[1] = COMBINING_DOT;
    return mapping == EDDY_FULL_LOWER_CASE && point == CAPITAL_I_WITH_DOT ? 2 : 1;
}

size_t eddy_map_case(uint8_t *out, eddy_bytes text, eddy_case_mapping mapping) {
    bool is_upper = mapping == EDDY_FULL_UPPER_CASE || mapping == EDDY_SIMPLE_UPPER_CASE;
    uint32_t first_letter = is_upper ? 'a' : 'A';
    size_t size = 0;
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        uint32_t point = eddy_utf8_take(text, &at);
        if (point < 0x80) {
            out[size++] = (uint8_t)(point - first_letter < 26 ? point ^ ('a' - 'A') : point);
            continue;
        }
        int32_t mapped[MOST_POINTS];
        size_t count = map_point(mapped, (int32_t)EDDY_MIN(point, LAST_POINT), mapping);
        if (point == CAPITAL_SIGMA && mapping == EDDY_FULL_LOWER_CASE &&
            has_cased_before(text, start) && !has_cased_from(text, at))
            mapped[0] = FINAL_SIGMA;
        for (size_t i = 0; i < count; i++)
            size += (size_t)utf8proc_encode_char(mapped[i], out + size);
    }
    return size;
}

// Makes the last character or byte of `text` the next one of its size, or returns false.
static bool raise_last(uint8_t *text, size_t size, bool is_utf8) {
    if (size == 1)
        return ++text[0] != (is_utf8 ? 0x80 : 0);
    size_t last = size - 1;
    for (; last > 0 && text[last] == 0xbf; last--)
        text[last] = 0x80;
    text[last]++;
    return eddy_utf8_sequence_size(text, size) == size;
}

// A character that cannot be raised is dropped, and the one before it is tried.
size_t eddy_raise_prefix(uint8_t *text, size_t size, bool is_utf8) {
    while (size > 0) {
        size_t last = size - 1;
        while (is_utf8 && last > 0 && eddy_utf8_is_continuation(text[last]))
            last--;
        if (raise_last(text + last, size - last, is_utf8))
            break;
        size = last;
    }
    return size;
}
