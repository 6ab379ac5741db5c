#include "text/read/csv_rows.h"

#include "text/read/words.h"

enum {
    // Above this, counting the delimiters is better than making room for a field in every byte.
    MOST_UNCOUNTED = 1 << 20
};

eddy_status eddy_csv_split(eddy_csv_rows *out, eddy_bytes text, size_t line_ends,
                           eddy_csv_marks marks, eddy_arena *arena, eddy_error *err) {
    const eddy_delimited_kernels *kernels = eddy_delimited_kernels_for(arena->context->isa);
    size_t most_fields = text.size;
    if (text.size > MOST_UNCOUNTED)
        most_fields = kernels->count_byte(text, marks.delimiter) + line_ends;
    uint32_t *field_ends =
        eddy_arena_allocate(arena, (most_fields + 2 + EDDY_SEPARATOR_SLACK) * sizeof *field_ends);
    uint32_t *row_ends = eddy_arena_allocate(arena, (line_ends + 1) * sizeof *row_ends);
    if (field_ends == NULL || row_ends == NULL)
        return eddy_fail_memory(err);
    field_ends[0] = UINT32_MAX; // Just before the text.
    eddy_csv_index index = {.field_ends = field_ends + 1, .row_ends = row_ends};
    kernels->index(&index, text, marks);
    uint32_t last_end = field_ends[index.row_count > 0 ? row_ends[index.row_count - 1] : 0];
    if ((uint32_t)(last_end + 1) < text.size) {
        index.field_ends[index.field_count++] = (uint32_t)text.size;
        row_ends[index.row_count++] = (uint32_t)index.field_count;
    }

    eddy_csv_row *rows = eddy_arena_allocate(arena, (index.row_count + 1) * sizeof *rows);
    if (rows == NULL)
        return eddy_fail_memory(err);
    uint32_t first = 0;
    for (size_t i = 0; i < index.row_count; i++) {
        rows[i] = (eddy_csv_row){first, row_ends[i] - first};
        first = row_ends[i];
    }
    *out = (eddy_csv_rows){marks, (uint8_t *)text.data, field_ends, rows, index.row_count};
    return EDDY_OK;
}

static bool is_mark(uint8_t byte, uint8_t mark) {
    return byte == mark && mark != EDDY_NO_MARK;
}

static bool is_special(uint8_t byte, eddy_csv_marks marks) {
    return is_mark(byte, marks.quote) || is_mark(byte, marks.delimiter) || byte == '\n' ||
           byte == '\r';
}

// Whether the byte at `at` only says that the next is ordinary. Before a letter, as in a path, an
// escape is itself ordinary.
static bool is_prefix(eddy_bytes text, size_t at, eddy_csv_marks marks, bool is_quoted) {
    if (at + 1 == text.size)
        return false;
    uint8_t next = text.data[at + 1];
    if (is_mark(text.data[at], marks.escape))
        return next == marks.escape || is_special(next, marks);
    return is_quoted && text.data[at] == marks.quote && next == marks.quote;
}

// Where the quote is that closes `text`, which follows an opening one; or its size.
static size_t find_closing(bool *has_prefixes, eddy_bytes text, eddy_csv_marks marks) {
    for (size_t at = 0; at < text.size; at++) {
        if (marks.escape == EDDY_NO_MARK) {
            const uint8_t *quote = memchr(text.data + at, marks.quote, text.size - at);
            if (quote == NULL)
                break;
            at = (size_t)(quote - text.data);
        }
        if (is_prefix(text, at, marks, true)) {
            *has_prefixes = true;
            at++;
        } else if (text.data[at] == marks.quote) {
            return at;
        }
    }
    return text.size;
}

// Spaces fill the gap, so that later lines keep their numbers.
static size_t drop_prefixes(uint8_t *data, size_t size, eddy_csv_marks marks, bool is_quoted) {
    size_t kept = 0;
    for (size_t at = 0; at < size; at++) {
        at += is_prefix((eddy_bytes){data, size}, at, marks, is_quoted);
        data[kept++] = data[at];
    }
    memset(data + kept, ' ', size - kept);
    return kept;
}

eddy_quote_fault eddy_csv_unquote(eddy_cell *cell, const eddy_csv_rows *rows, bool trims,
                                  bool may_change) {
    eddy_bytes text = eddy_cell_bytes(rows->text, *cell);
    eddy_bytes bare = eddy_without_spaces(text);
    bool is_quoted = bare.size > 0 && is_mark(bare.data[0], rows->marks.quote);
    bool has_prefixes = !is_quoted && rows->marks.escape != EDDY_NO_MARK;
    if (is_quoted) {
        eddy_bytes inside = {bare.data + 1, bare.size - 1};
        size_t closing = find_closing(&has_prefixes, inside, rows->marks);
        if (closing + 1 != inside.size)
            return closing == inside.size ? EDDY_QUOTE_UNCLOSED : EDDY_QUOTE_FOLLOWED;
        text = (eddy_bytes){inside.data, closing};
    } else if (trims) {
        text = bare;
    }
    uint32_t offset = (uint32_t)(text.data - rows->text);
    if (has_prefixes && may_change)
        text.size = drop_prefixes(rows->text + offset, text.size, rows->marks, is_quoted);
    *cell = (eddy_cell){offset, text.size & INT32_MAX, is_quoted};
    return EDDY_QUOTES_SOUND;
}

bool eddy_csv_is_blank_from(const eddy_csv_rows *rows, eddy_csv_row row, size_t column) {
    for (; column < row.count; column++) {
        eddy_bytes text = eddy_cell_bytes(rows->text, eddy_csv_field(rows, row, column));
        if (eddy_without_spaces(text).size > 0)
            return false;
    }
    return true;
}

bool eddy_csv_is_quoted_by_choice(const eddy_csv_rows *rows, eddy_cell cell) {
    bool is_choice = cell.is_quoted && cell.size > 0;
    for (size_t i = 0; i < cell.size && is_choice; i++)
        is_choice = !is_special(rows->text[cell.offset + i], rows->marks);
    return is_choice;
}
