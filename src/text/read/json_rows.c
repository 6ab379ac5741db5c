#include "text/read/json_rows.h"

#include <inttypes.h>

#include "base/utf8.h"

static inline bool is_space(uint8_t byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

// Moves past white space, and gives the byte there, or 0 at the end.
static inline uint8_t skip_space(eddy_bytes text, size_t *position) {
    while (*position < text.size && is_space(text.data[*position]))
        ++*position;
    return *position < text.size ? text.data[*position] : 0;
}

// The end of the array or object at `position`, or of the text. It checks nothing.
static size_t container_end(eddy_bytes text, size_t position) {
    size_t depth = 0;
    for (; position < text.size; position++) {
        uint8_t byte = text.data[position];
        if (byte == '"')
            position = eddy_json_string_end(text, position + 1);
        depth += byte == '{' || byte == '[';
        if ((byte == '}' || byte == ']') && --depth == 0)
            return position + 1;
    }
    return text.size;
}

eddy_json_layout eddy_json_layout_detect(eddy_bytes start) {
    size_t position = 0;
    bool is_array = skip_space(start, &position) == '[';
    size_t opening = position;
    position += is_array;
    // Null says nothing of the other rows.
    uint8_t first = skip_space(start, &position);
    while (first == 'n' && start.size - position > strlen("null,")) {
        position += strlen("null");
        skip_space(start, &position);
        position += position < start.size && start.data[position] == ',';
        first = skip_space(start, &position);
    }
    if (first == '{')
        return (eddy_json_layout){is_array, true, opening,
                                  container_end(start, position) - position};
    // Several arrays of other values are a row each.
    size_t after = is_array ? container_end(start, opening) : 0;
    if (is_array && skip_space(start, &after) != 0)
        return (eddy_json_layout){0};
    return (eddy_json_layout){is_array, first == 0 || first == ']', is_array ? opening : 0, 0};
}

// No string holds a line end, and within a value a comma stands between two objects. So a line
// that starts with a brace, after one that ends with a brace, starts a row.
static size_t cut_between_lines(eddy_bytes text) {
    for (size_t start = text.size - 1; start > 0; start--) {
        if (text.data[start] != '{' || text.data[start - 1] != '\n')
            continue;
        size_t end = start - 1;
        while (end > 0 && is_space(text.data[end]))
            end--;
        if (text.data[end] == '}')
            return start;
    }
    return 0;
}

// Cuts before an array at the top or one of its commas, or else after a row. Where the text is
// plainly malformed it cuts just after, so that parsing reports the true cause.
static size_t cut_by_brackets(eddy_bytes text, bool is_array, size_t most_rows) {
    static const bool IS_STRUCTURE[256] = {['"'] = true, ['{'] = true, ['}'] = true, ['['] = true,
                                           [']'] = true, [','] = true, ['\n'] = true};
    size_t depth = is_array && text.data[0] == ',';
    size_t cut = 0;
    for (size_t at = 0, rows = 0; at < text.size && rows < most_rows; at++) {
        uint8_t byte = text.data[at];
        if (!IS_STRUCTURE[byte])
            continue;
        size_t before = cut;
        if (byte == '"') {
            at = eddy_json_string_end(text, at + 1);
            if (at < text.size && text.data[at] != '"')
                return at + 1;
        } else if (byte == '{' || byte == '[') {
            cut = depth++ == 0 && is_array ? at : cut;
        } else if (byte == ',' && depth > 0) {
            cut = is_array && depth == 1 ? at : cut;
        } else if (byte == '\n') {
            cut = depth == 0 && !is_array ? at + 1 : cut;
        } else if (depth == 0) {
            return at + 1;
        } else if (--depth == 0 && !is_array) {
            cut = at + 1;
        }
        rows += cut != before;
    }
    return cut;
}

static eddy_bytes first_lines(eddy_bytes text, size_t count) {
    size_t size = 0;
    if (count >= text.size / strlen("{}\n"))
        return text;
    for (; count > 0; count--) {
        const uint8_t *end = memchr(text.data + size, '\n', text.size - size);
        if (end == NULL)
            return text;
        size = (size_t)(end - text.data) + 1;
    }
    return (eddy_bytes){text.data, size};
}

size_t eddy_json_cut(const eddy_json_layout *layout, eddy_bytes text, size_t most_rows) {
    size_t cut = 0;
    if (!layout->is_array && layout->has_objects)
        cut = cut_between_lines(first_lines(text, most_rows));
    return cut > 0 ? cut : cut_by_brackets(text, layout->is_array, most_rows);
}

eddy_json_rows eddy_json_rows_start(const eddy_json_layout *layout, const eddy_text_job *job,
                                    eddy_text_chunk *chunk, eddy_error *err) {
    eddy_bytes text = eddy_buffer_bytes(chunk->text);
    return (eddy_json_rows){.reader = {.text = text},
                            .is_in_array = layout->is_array && text.size > 0 && text.data[0] == ',',
                            .layout = layout,
                            .job = job,
                            .chunk = chunk,
                            .err = err};
}

eddy_json_excerpt eddy_json_excerpt_of(eddy_bytes text, size_t position) {
    eddy_json_excerpt excerpt = {{0}};
    while (position < text.size && eddy_utf8_is_continuation(text.data[position]))
        position++;
    size_t size = 0;
    while (position + size < text.size && size < sizeof excerpt.text - sizeof "..." &&
           text.data[position + size] >= ' ')
        size++;
    bool goes_on = position + size < text.size && text.data[position + size] >= ' ';
    while (goes_on && eddy_utf8_is_continuation(text.data[position + size]))
        size--;
    eddy_copy(excerpt.text, text.data + position, size);
    if (goes_on)
        memcpy(excerpt.text + size, "...", sizeof "...");
    return excerpt;
}

static uint64_t line_at(const eddy_json_rows *rows, size_t position) {
    return eddy_text_chunk_line(rows->job, rows->chunk, position);
}

// What people put in JSON that does not belong there, or NULL.
static const char *foreign_syntax(eddy_bytes text, size_t position) {
    static const char *const FORMS[][2] = {
        {"//", "bad JSON: comments are not allowed"},
        {"/*", "bad JSON: comments are not allowed"},
        {"#", "bad JSON: comments are not allowed"},
        {"```", "bad JSON: this is a Markdown fence, which must be removed"},
        {"'", "bad JSON: strings take double quotes"},
        {"None", "bad JSON: Python's None is spelled null"},
        {"True", "bad JSON: Python's True is spelled true"},
        {"False", "bad JSON: Python's False is spelled false"},
        {"\xef\xbb\xbf", "bad JSON: a byte order mark stands within the text"},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(FORMS); i++) {
        size_t size = strlen(FORMS[i][0]);
        if (text.size - position >= size && memcmp(text.data + position, FORMS[i][0], size) == 0)
            return FORMS[i][1];
    }
    return NULL;
}

eddy_status eddy_json_rows_fail(const eddy_json_rows *rows, size_t position, const char *problem) {
    eddy_bytes text = rows->reader.text;
    size_t from = position;
    while (from > 0 && position - from < 20 && text.data[from - 1] >= ' ')
        from--;
    uint64_t line = line_at(rows, position);
    uint64_t row_line = rows->reader.depth > 0 ? line_at(rows, rows->row_start) : line;
    char row_place[64] = "";
    if (row_line != line) {
        eddy_printer printer = eddy_printer_into(row_place, sizeof row_place);
        eddy_print(&printer, ", in the row that starts on line %" PRIu64, row_line);
    }
    return eddy_fail_corrupt(rows->err, "line %" PRIu64 "%s: %s, near `%s`", line, row_place,
                             problem, eddy_json_excerpt_of(text, from).text);
}

eddy_status eddy_json_rows_fail_token(const eddy_json_rows *rows, eddy_json_kind kind) {
    const eddy_json_reader *reader = &rows->reader;
    if (kind == EDDY_JSON_TOO_DEEP)
        return eddy_fail(rows->err, EDDY_ELIMIT, "line %" PRIu64 ": %s",
                         line_at(rows, reader->position), reader->problem);
    // The text may end within a word, a number or an escape.
    size_t end = reader->position;
    while (end < reader->text.size && end - reader->position < sizeof "\\ud83d\\ude0" &&
           strchr("\"{}[],: \t\r\n", reader->text.data[end]) == NULL)
        end++;
    bool is_at_end = reader->position == reader->text.size ||
                     (end == reader->text.size && reader->depth > 0 && rows->chunk->is_last);
    const char *foreign = foreign_syntax(reader->text, reader->position);
    if (!is_at_end || foreign != NULL)
        return eddy_json_rows_fail(rows, reader->position,
                                   foreign != NULL ? foreign : reader->problem);
    return eddy_fail_corrupt(
        rows->err, "line %" PRIu64 ": the row that starts here is not closed; %s",
        line_at(rows, rows->row_start),
        rows->chunk->is_last ? "the file may have been cut short" : "it may have been cut short");
}

static eddy_status fail_unclosed(const eddy_json_rows *rows) {
    size_t end = rows->reader.text.size;
    while (end > 0 && is_space(rows->reader.text.data[end - 1]))
        end--;
    return eddy_fail_corrupt(
        rows->err, "line %" PRIu64 ": the array is not closed; the file may have been cut short",
        line_at(rows, end));
}

// Moves to the next element, through any brackets of the arrays at the top, or to the end.
static eddy_status find_element(eddy_json_rows *rows) {
    eddy_bytes text = rows->reader.text;
    size_t *position = &rows->reader.position;
    for (;;) {
        uint8_t next = skip_space(text, position);
        if (*position == text.size)
            return rows->is_in_array && rows->chunk->is_last ? fail_unclosed(rows) : EDDY_OK;
        if (rows->is_in_array && next != ',' && next != ']')
            return eddy_json_rows_fail(rows, *position,
                                       "bad JSON: expected a comma or a closing bracket");
        // Pages of objects are often saved one after another. Other arrays might be rows.
        bool may_open =
            rows->layout->has_objects || (rows->chunk->is_first && rows->row_start == 0);
        if (!rows->is_in_array && (next != '[' || !may_open))
            return eddy_json_rows_fail(rows, *position, "bad JSON: more text follows the array");
        size_t mark = (*position)++;
        rows->is_in_array = next != ']';
        if (!rows->is_in_array)
            continue;
        uint8_t first = skip_space(text, position);
        if (*position == text.size)
            return rows->chunk->is_last
                       ? fail_unclosed(rows)
                       : eddy_json_rows_fail(rows, mark, "bad JSON: expected a value");
        if (first != ']')
            return EDDY_OK;
        if (next == ',')
            return eddy_json_rows_fail(
                rows, mark, "bad JSON: a trailing comma stands before a closing bracket");
    }
}

static eddy_status find_row(eddy_json_rows *rows) {
    if (rows->layout->is_array)
        return find_element(rows);
    eddy_json_reader *reader = &rows->reader;
    size_t end = reader->position;
    uint8_t next = skip_space(reader->text, &reader->position);
    if (next == ',')
        return eddy_json_rows_fail(rows, reader->position,
                                   "bad JSON: a comma follows a row that is not in an array");
    // Or else 1-2 would be two rows.
    bool touches = end == reader->position && end > 0 && next != 0;
    if (touches && reader->text.data[end - 1] != '}' && reader->text.data[end - 1] != ']')
        return eddy_json_rows_fail(rows, end, "bad JSON: more text follows the value");
    return EDDY_OK;
}

eddy_status eddy_json_rows_next(eddy_json_token *out, eddy_json_rows *rows) {
    *out = (eddy_json_token){.kind = EDDY_JSON_END};
    EDDY_TRY(find_row(rows));
    eddy_json_reader *reader = &rows->reader;
    if (reader->position == reader->text.size)
        return EDDY_OK;
    rows->row_start = reader->position;
    *reader = (eddy_json_reader){
        .text = reader->text, .position = reader->position, .takes_non_finite = true};
    *out = eddy_json_next(reader);
    EDDY_TRY(eddy_json_rows_check(rows, out->kind));
    if (rows->layout->has_objects && out->kind != EDDY_JSON_OBJECT && out->kind != EDDY_JSON_NULL)
        return eddy_json_rows_fail(rows, rows->row_start,
                                   "a row is not an object, as those before it are");
    return EDDY_OK;
}

eddy_status eddy_json_rows_unescape(eddy_json_token *name, const eddy_json_rows *rows) {
    uint8_t *plain = eddy_arena_allocate(rows->chunk->arena, name->text.size);
    if (plain == NULL)
        return eddy_fail_memory(rows->err);
    name->text = (eddy_bytes){plain, eddy_json_unescape(plain, name->text)};
    return EDDY_OK;
}
