// Functions of text and binary values, on lists of code points or bytes.
#include "model/graph.h"

typedef struct letters {
    uint32_t *codes;
    size_t count;
} letters;

static letters letters_of(cell row, type dtype) {
    eddy_bytes bytes = row.value->bytes;
    letters result = {NEW(uint32_t, bytes.size), 0};
    bool is_binary = !stores_text(dtype);
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (is_binary || byte < 0x80)
            result.codes[result.count++] = byte;
        else if (byte < 0xc0)
            result.codes[result.count - 1] = result.codes[result.count - 1] << 6 | (byte & 0x3f);
        else
            result.codes[result.count++] = byte & (byte < 0xe0 ? 0x1f : byte < 0xf0 ? 0x0f : 0x07);
    }
    return result;
}

static cell cell_of_letters(const uint32_t *codes, size_t count, type dtype) {
    static const uint8_t LEADS[] = {0, 0xc0, 0xe0, 0xf0};
    uint8_t *bytes = NEW(uint8_t, 4 * count);
    size_t size = 0;
    bool is_binary = !stores_text(dtype);
    for (size_t i = 0; i < count; i++) {
        size_t more =
            is_binary ? 0 : (codes[i] >= 0x80) + (codes[i] >= 0x800) + (codes[i] > 0xffff);
        bytes[size++] = (uint8_t)(LEADS[more] | codes[i] >> 6 * more);
        while (more-- > 0)
            bytes[size++] = 0x80 | (codes[i] >> 6 * more & 0x3f);
    }
    return bytes_cell((eddy_bytes){bytes, size});
}

typedef struct cases {
    uint32_t code;
    uint32_t lower[2];
    uint32_t upper[2];
    uint32_t folded;
} cases;

enum {
    CAPITAL_SIGMA = 0x3a3,
    FINAL_SIGMA = 0x3c2,
    DOT_ABOVE = 0x307
};

// From the Unicode Character Database, for the letters that draw_text() uses.
static cases cases_of(uint32_t code) {
    static const cases SPECIAL[] = {
        {0xc9, {0xe9}, {0xc9}, 0xe9},        {0xe9, {0xe9}, {0xc9}, 0xe9},
        {0xdf, {0xdf}, {'S', 'S'}, 0xdf},    {0x130, {'i', DOT_ABOVE}, {0x130}, 0x130},
        {0x17f, {0x17f}, {'S'}, 's'},        {0x23a, {0x2c65}, {0x23a}, 0x2c65},
        {0x2c65, {0x2c65}, {0x23a}, 0x2c65}, {0x3a3, {0x3c3}, {0x3a3}, 0x3c3},
        {0x3c2, {0x3c2}, {0x3a3}, 0x3c3},    {0x3c3, {0x3c3}, {0x3a3}, 0x3c3},
        {0x212a, {'k'}, {0x212a}, 'k'},
    };
    for (size_t i = 0; code >= 0x80 && i < COUNT_OF(SPECIAL); i++) {
        if (SPECIAL[i].code == code)
            return SPECIAL[i];
    }
    uint32_t lower = code >= 'A' && code <= 'Z' ? code + 32 : code;
    return (cases){code, {lower}, {code >= 'a' && code <= 'z' ? code - 32 : code}, lower};
}

// Whether the next letter in that direction has cases. Marks and some punctuation do not count.
static bool has_cased_neighbour(letters text, size_t at, int direction) {
    for (at += direction; at < text.count; at += direction) {
        uint32_t code = text.codes[at];
        if (code != DOT_ABOVE && (code >= 0x80 || strchr("`^.:'", (int)code) == NULL))
            return cases_of(code).lower[0] != cases_of(code).upper[0];
    }
    return false;
}

static cell change_case(const cell *arguments, const strict_call *call) {
    letters text = letters_of(arguments[0], call->dtype);
    bool raises = call->options[0];
    uint32_t *codes = NEW(uint32_t, 2 * text.count);
    size_t count = 0;
    for (size_t i = 0; i < text.count; i++) {
        cases all = cases_of(text.codes[i]);
        if (all.code == CAPITAL_SIGMA && has_cased_neighbour(text, i, -1) &&
            !has_cased_neighbour(text, i, 1))
            all.lower[0] = FINAL_SIGMA;
        const uint32_t *changed = raises ? all.upper : all.lower;
        codes[count++] = changed[0];
        if (changed[1] != 0)
            codes[count++] = changed[1];
    }
    return cell_of_letters(codes, count, call->dtype);
}

static const node *apply_lower(const node *first) {
    return add_strict((strict_call){.array = MAKE(eddy_array_lower, first->array),
                                    .dtype = storage_of(first->rows.dtype),
                                    .arguments = {first},
                                    .compute = change_case});
}

static const node *apply_upper(const node *first) {
    return add_strict((strict_call){.array = MAKE(eddy_array_upper, first->array),
                                    .dtype = storage_of(first->rows.dtype),
                                    .arguments = {first},
                                    .compute = change_case,
                                    .options = {true}});
}

// `reached[i]` says whether the pattern so far matches the first i letters.
static cell like(const cell *arguments, const strict_call *call) {
    letters text = letters_of(arguments[0], eddy_dtype_utf8(false));
    letters pattern = letters_of(arguments[1], eddy_dtype_utf8(false));
    for (size_t i = 0; (call->options[0] & EDDY_LIKE_IGNORE_CASE) && i < text.count; i++)
        text.codes[i] = cases_of(text.codes[i]).folded;
    bool *reached = NEW(bool, text.count + 1);
    reached[0] = true;
    for (size_t k = 0; k < pattern.count; k++) {
        uint32_t code = pattern.codes[k];
        if (code == '%') {
            for (size_t i = 0; i < text.count; i++)
                reached[i + 1] |= reached[i];
            continue;
        }
        bool is_wild = code == '_';
        if (code == '\\' && k + 1 < pattern.count)
            code = pattern.codes[++k];
        if (call->options[0] & EDDY_LIKE_IGNORE_CASE)
            code = cases_of(code).folded;
        for (size_t i = text.count; i > 0; i--)
            reached[i] = reached[i - 1] && (is_wild || text.codes[i - 1] == code);
        reached[0] = false;
    }
    return bool_cell(reached[text.count] != (call->options[0] & EDDY_LIKE_NEGATED));
}

// The start, the end or the middle of one of the rows.
static cell draw_part(column near) {
    letters text = letters_of(draw_value_near(near), near.dtype);
    size_t start = one_in(2) ? 0 : draw(text.count + 1);
    size_t count = one_in(3) ? text.count - start : draw(text.count - start + 1);
    return cell_of_letters(text.codes + start, count, near.dtype);
}

static cell draw_pattern(column near) {
    static const char *const JOINTS[] = {"%", "%", "%", "%", "", "", "_", "%_", "\\"};
    eddy_bytes pattern = bytes_of(DRAW_FROM(JOINTS));
    for (size_t parts = 1 + one_in(4); parts > 0; parts--) {
        pattern = join_bytes(pattern, draw_part(near).value->bytes);
        pattern = join_bytes(pattern, bytes_of(DRAW_FROM(JOINTS)));
    }
    return bytes_cell(pattern);
}

static const node *draw_needles(const node *first, cell (*draw_one)(column near)) {
    type dtype = nullable_if(first->rows.dtype, one_in(3));
    if (one_in(10))
        return operand_near(first->rows);
    if (!one_in(4))
        return add_constant(draw_one(first->rows), dtype, first->rows.length);
    column needles = new_column(dtype, first->rows.length);
    for (size_t i = 0; i < needles.length; i++)
        needles.cells[i] =
            i > 0 && one_in(2) ? needles.cells[i - 1] : draw_one(column_slice(first->rows, i, 1));
    scatter_nulls(needles);
    return add_leaf(needles);
}

static const node *add_like(const node *first, unsigned flags) {
    const node *pattern = draw_needles(first, draw_pattern);
    return add_strict(
        (strict_call){.array = MAKE(eddy_array_like, first->array, pattern->array, flags),
                      .dtype = eddy_dtype_bool(false),
                      .arguments = {first, pattern},
                      .compute = like,
                      .options = {(int)flags}});
}

static const node *apply_like(const node *first) {
    return add_like(first, one_in(4) ? EDDY_LIKE_NEGATED : 0);
}

static const node *apply_ilike(const node *first) {
    return add_like(first, EDDY_LIKE_IGNORE_CASE | (one_in(4) ? EDDY_LIKE_NEGATED : 0));
}

typedef enum search {
    AT_START,
    AT_END,
    ANYWHERE,
    POSITION
} search;

static cell search_part(const cell *arguments, const strict_call *call) {
    letters text = letters_of(arguments[0], call->arguments[0]->rows.dtype);
    letters part = letters_of(arguments[1], call->arguments[0]->rows.dtype);
    search where = call->options[0];
    for (size_t at = 0; at + part.count <= text.count; at++) {
        if ((where == AT_START && at > 0) || (where == AT_END && at + part.count < text.count))
            continue;
        if (memcmp(text.codes + at, part.codes, part.count * sizeof *part.codes) == 0)
            return where == POSITION ? int_cell((int64_t)at + 1) : bool_cell(true);
    }
    return where == POSITION ? int_cell(0) : bool_cell(false);
}

static const node *add_search(const node *first, search where) {
    __typeof__(eddy_array_contains) *functions[] = {eddy_array_starts_with, eddy_array_ends_with,
                                                    eddy_array_contains, eddy_array_strpos};
    const node *part = draw_needles(first, draw_part);
    return add_strict((strict_call){.array = MAKE(functions[where], first->array, part->array),
                                    .dtype = where == POSITION ? integer_type(true, 8, false)
                                                               : eddy_dtype_bool(false),
                                    .arguments = {first, part},
                                    .compute = search_part,
                                    .options = {where}});
}

static const node *apply_starts_with(const node *first) {
    return add_search(first, AT_START);
}

static const node *apply_ends_with(const node *first) {
    return add_search(first, AT_END);
}

static const node *apply_contains(const node *first) {
    return add_search(first, ANYWHERE);
}

static const node *apply_strpos(const node *first) {
    return add_search(first, POSITION);
}

static cell count_letters(const cell *arguments, const strict_call *call) {
    return int_cell((int64_t)letters_of(arguments[0], call->extra).count);
}

static const node *apply_byte_length(const node *first) {
    return add_strict((strict_call){.array = MAKE(eddy_array_byte_length, first->array),
                                    .dtype = integer_type(false, 8, false),
                                    .arguments = {first},
                                    .compute = count_letters,
                                    .extra = eddy_dtype_binary(false)});
}

static const node *apply_char_length(const node *first) {
    return add_strict((strict_call){.array = MAKE(eddy_array_char_length, first->array),
                                    .dtype = integer_type(false, 8, false),
                                    .arguments = {first},
                                    .compute = count_letters,
                                    .extra = eddy_dtype_utf8(false)});
}

static size_t clamp_position(big position, size_t count) {
    if (big_is_within(position, big_of(0), big_of((int64_t)count)))
        return (size_t)big_low(position);
    return position.is_negative ? 0 : count;
}

static cell substring(const cell *arguments, const strict_call *call) {
    letters text = letters_of(arguments[0], call->dtype);
    big start = arguments[1].value->integer;
    start = big_add(start, big_of(start.is_negative ? (int64_t)text.count : -1));
    size_t from = clamp_position(start, text.count);
    size_t to = text.count;
    if (call->arguments[2] != NULL)
        to = clamp_position(big_add(start, arguments[2].value->integer), text.count);
    return cell_of_letters(text.codes + smaller(from, to), from < to ? to - from : from - to,
                           call->dtype);
}

static const node *apply_substring(const node *first) {
    const node *start = draw_integers(-8, 12, first->rows.length);
    const node *length = one_in(3) ? NULL : draw_integers(-4, 20, first->rows.length);
    return add_strict((strict_call){.array = MAKE(eddy_array_substring, first->array, start->array,
                                                  length != NULL ? length->array : NULL),
                                    .dtype = storage_of(first->rows.dtype),
                                    .arguments = {first, start, length},
                                    .compute = substring});
}

static cell concatenate(const cell *arguments, const strict_call *call) {
    (void)call;
    return bytes_cell(join_bytes(arguments[0].value->bytes, arguments[1].value->bytes));
}

static const node *apply_concat_strings(const node *first) {
    const node *other = operand_near(first->rows);
    const node *left = one_in(2) ? other : first;
    const node *right = left == first ? other : first;
    return add_strict(
        (strict_call){.array = MAKE(eddy_array_concat_strings, left->array, right->array),
                      .dtype = storage_of(first->rows.dtype),
                      .arguments = {left, right},
                      .compute = concatenate});
}

const operation TEXT_OPERATIONS[] = {
    {"like", stores_text, apply_like, 10},
    {"ilike", stores_text, apply_ilike, 5},
    {"starts_with", stores_strings, apply_starts_with, 2},
    {"ends_with", stores_strings, apply_ends_with, 2},
    {"contains", stores_strings, apply_contains, 2},
    {"strpos", stores_strings, apply_strpos, 2},
    {"byte_length", stores_strings, apply_byte_length, 3},
    {"char_length", stores_text, apply_char_length, 2},
    {"lower", stores_text, apply_lower, 3},
    {"upper", stores_text, apply_upper, 3},
    {"substring", stores_strings, apply_substring, 4},
    {"concat_strings", stores_strings, apply_concat_strings, 3},
    {0},
};
