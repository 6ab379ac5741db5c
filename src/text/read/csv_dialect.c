// Choosing the delimiter, the quote and the escape, and finding the table below any titles.
//
// Each candidate splits the first rows, and the one whose rows agree best in width wins.
#include "base/ascii.h"
#include "text/read/csv.h"
#include "text/read/words.h"
#include "types/text_scanner.h"

enum {
    SAMPLE_ROWS = 256,
    ENOUGH_ROWS = 8, // Unless they take more than ENOUGH_BYTES.
    ENOUGH_BYTES = 4 << 20,
    JUDGED_ROWS = 20
};

typedef struct search {
    const eddy_text_reader_options *options;
    eddy_bytes text;
    bool is_whole;
    eddy_arena *arena;
    bool needs_more;
} search;

typedef struct candidate {
    eddy_csv_marks marks;
    size_t first_row;
    size_t width;
    size_t agreeing;
    size_t faulty;
    size_t typed;
    bool has_quotes; // Some field opens with one.
} candidate;

static bool is_blank_line(const eddy_csv_rows *rows, size_t row) {
    return rows->rows[row].count == 1 && eddy_csv_is_blank_from(rows, rows->rows[row], 0);
}

static size_t count_filled(const eddy_csv_rows *rows, size_t row) {
    size_t filled = 0;
    for (size_t i = 0; i < rows->rows[row].count; i++)
        filled += eddy_csv_peek(rows, rows->rows[row], i).size > 0;
    return filled;
}

// The commonest width above 1, and of those the greatest; or 1.
static size_t usual_width(const eddy_csv_rows *rows) {
    size_t width = 1;
    size_t most = 0;
    for (size_t i = 0; i < rows->count; i++) {
        size_t own = rows->rows[i].count;
        size_t same = 0;
        for (size_t j = i; j < rows->count && own > 1; j++)
            same += rows->rows[j].count == own;
        if (same > most || (same == most && own > width)) {
            width = own;
            most = same;
        }
    }
    return width;
}

// The first row that is as wide as the table and mostly filled. If an empty row follows such rows
// and a fuller one follows that, they were details of an export, and it is the fuller one.
static size_t first_full_row(const eddy_csv_rows *rows, size_t first, size_t width) {
    size_t fullest = 0;
    for (size_t i = first; i < rows->count; i++)
        fullest = EDDY_MAX(fullest, rows->rows[i].count == width ? count_filled(rows, i) : 0);
    size_t found = rows->count;
    size_t fullest_above = 0;
    bool follows_gap = false;
    for (size_t i = first; i < rows->count && fullest_above < fullest; i++) {
        size_t filled = count_filled(rows, i);
        bool is_full = 2 * filled > fullest && (rows->rows[i].count >= width || filled == fullest);
        if (is_full && (found == rows->count || (follows_gap && filled == fullest)))
            found = i;
        fullest_above = EDDY_MAX(fullest_above, filled);
        follows_gap = filled == 0;
    }
    return found;
}

// Skipping data or names would lose them, so there must be a sign that the table starts below.
static bool are_titles(const eddy_csv_rows *rows, size_t first, size_t stop, size_t width) {
    bool are_plain_lines = true;
    bool has_gap = false;
    size_t fullest = 0;
    for (size_t i = first; i < stop; i++) {
        are_plain_lines &= rows->rows[i].count == 1 && eddy_csv_count_typed(rows, i, 1) == 0;
        size_t filled = count_filled(rows, i);
        has_gap |= filled == 0;
        fullest = EDDY_MAX(fullest, filled);
    }
    if (are_plain_lines && (width > 2 || has_gap))
        return true;
    if ((!has_gap && 2 * fullest > width) || !eddy_csv_is_header(rows, stop, false))
        return false;
    // A row of text may be data, unless its columns hold something else further down.
    return eddy_csv_count_typed(rows, stop + 1, JUDGED_ROWS) > 0 ||
           (has_gap ? count_filled(rows, first) == 1 : fullest == 1 && width > 3);
}

static size_t find_first_row(const eddy_csv_rows *rows, const eddy_text_reader_options *options) {
    size_t first = 0;
    bool keeps_empty =
        options->header == EDDY_CHOICE_NO && options->keep_empty_rows != EDDY_CHOICE_NO;
    while (first < rows->count &&
           (keeps_empty ? is_blank_line(rows, first)
                        : eddy_csv_is_blank_from(rows, rows->rows[first], 0)))
        first++;
    size_t width = usual_width(rows);
    if (options->has_skip_rows || width == 1 || first == rows->count ||
        (options->header == EDDY_CHOICE_NO && rows->rows[first].count > 1))
        return first;
    size_t full = first_full_row(rows, first, width);
    return full > first && full < rows->count && are_titles(rows, first, full, width) ? full
                                                                                      : first;
}

static bool has_sound_quotes(bool *has_quotes, const eddy_csv_rows *rows, eddy_csv_row row) {
    for (size_t i = 0; i < row.count; i++) {
        eddy_cell cell = eddy_csv_field(rows, row, i);
        bool is_sound = eddy_csv_unquote(&cell, rows, false, false) == EDDY_QUOTES_SOUND;
        *has_quotes |= cell.is_quoted || !is_sound;
        if (!is_sound)
            return false;
    }
    return true;
}

static eddy_status split_sample(eddy_csv_start *out, search *from, eddy_csv_marks marks,
                                eddy_arena *arena, eddy_error *err) {
    const eddy_delimited_kernels *kernels = eddy_delimited_kernels_for(arena->context->isa);
    eddy_bytes text = from->text;
    size_t size = kernels->measure_rows(text, marks, SAMPLE_ROWS);
    if (!from->is_whole || size != kernels->measure_rows(text, marks, SAMPLE_ROWS + 1))
        text.size = size;
    *out = (eddy_csv_start){.size = text.size};
    return eddy_csv_split(&out->rows, text, kernels->count_lines(text), marks, arena, err);
}

static void judge(candidate *out, const eddy_csv_rows *rows,
                  const eddy_text_reader_options *options) {
    out->first_row = find_first_row(rows, options);
    if (out->first_row == rows->count)
        return;
    out->width = rows->rows[out->first_row].count;
    for (size_t i = out->first_row; i < rows->count; i++) {
        eddy_csv_row row = rows->rows[i];
        if (is_blank_line(rows, i))
            continue;
        bool fits = has_sound_quotes(&out->has_quotes, rows, row) &&
                    (row.count >= out->width || options->pad_rows) &&
                    eddy_csv_is_blank_from(rows, row, out->width);
        out->agreeing += fits;
        out->faulty += !fits;
    }
    out->typed = eddy_csv_count_typed(rows, out->first_row, JUDGED_ROWS);
}

static bool is_better(const candidate *next, const candidate *best) {
    if (next->width == 0 || best->width == 0)
        return best->width == 0;
    if (next->marks.delimiter != best->marks.delimiter && (next->width > 1) != (best->width > 1))
        return next->width > 1;
    int64_t lead = ((int64_t)next->agreeing - (int64_t)next->faulty) -
                   ((int64_t)best->agreeing - (int64_t)best->faulty);
    return lead > 0 || (lead == 0 && next->typed > best->typed);
}

static eddy_status try_marks(candidate *out, search *from, eddy_csv_marks marks, eddy_error *err) {
    *out = (candidate){.marks = marks};
    eddy_arena arena = {.context = from->arena->context};
    eddy_csv_start start;
    eddy_status status = split_sample(&start, from, marks, &arena, err);
    if (status == EDDY_OK)
        judge(out, &start.rows, from->options);
    eddy_arena_reset(&arena);
    return status;
}

static bool contains(eddy_bytes text, uint8_t byte) {
    return text.size > 0 && memchr(text.data, byte, text.size) != NULL;
}

// Other ways of quoting change what cells hold, so they must mend faults, and leave none.
static eddy_status try_other_quoting(candidate *best, search *from, eddy_error *err) {
    const eddy_text_reader_options *options = from->options;
    eddy_csv_marks others[] = {best->marks, best->marks, best->marks};
    bool is_quote_open = options->quote == 0 && !options->no_quote;
    if (options->escape == 0 && best->marks.delimiter != '\\' && best->marks.quote != '\\')
        others[0].escape = '\\';
    if (is_quote_open && !best->has_quotes && best->marks.delimiter != '\'' &&
        best->marks.escape != '\'')
        others[1].quote = '\'';
    if (is_quote_open && best->marks.delimiter == '\t')
        others[2].quote = EDDY_NO_MARK;
    for (size_t i = 0; i < EDDY_COUNT_OF(others) && best->faulty > 0; i++) {
        candidate other;
        EDDY_TRY(try_marks(&other, from, others[i], err));
        if (other.faulty == 0 && other.width == best->width && other.agreeing >= best->agreeing)
            *best = other;
    }
    return EDDY_OK;
}

static eddy_status try_delimiter(candidate *out, search *from, uint8_t delimiter, eddy_error *err) {
    const eddy_text_reader_options *options = from->options;
    eddy_csv_marks marks = {delimiter, options->quote != 0 ? (uint8_t)options->quote : '"',
                            (uint8_t)options->escape};
    if (marks.escape == 0 || marks.escape == marks.quote || marks.escape == delimiter)
        marks.escape = EDDY_NO_MARK;
    if (options->no_quote || marks.quote == delimiter)
        marks.quote = EDDY_NO_MARK;
    EDDY_TRY(try_marks(out, from, marks, err));
    bool has_few = out->agreeing + out->faulty < ENOUGH_ROWS &&
                   from->text.size < EDDY_MIN(ENOUGH_BYTES, options->max_row_bytes / 2);
    from->needs_more |= !from->is_whole && (out->width == 0 || has_few);
    return try_other_quoting(out, from, err);
}

static eddy_status choose_delimiter(candidate *out, search *from, eddy_error *err) {
    *out = (candidate){0};
    for (const char *at = EDDY_CSV_DELIMITERS; *at != '\0'; at++) {
        if (!contains(from->text, (uint8_t)*at) || *at == from->options->quote ||
            *at == from->options->escape)
            continue;
        candidate next;
        EDDY_TRY(try_delimiter(&next, from, (uint8_t)*at, err));
        if (next.width == 0) { // There is nothing but this delimiter, or more text is needed.
            *out = next;
            return EDDY_OK;
        }
        // A list in which a few items happen to hold a comma is not a table below a title.
        bool is_chance = next.first_row > 0 && next.faulty > next.agreeing;
        if (!is_chance && is_better(&next, out))
            *out = next;
    }
    return out->width > 1 ? EDDY_OK : try_delimiter(out, from, EDDY_NO_MARK, err);
}

// Returns whether there was a whole line.
static bool skip_line(search *from) {
    const eddy_csv_marks none = {EDDY_NO_MARK, EDDY_NO_MARK, EDDY_NO_MARK};
    const eddy_delimited_kernels *kernels = eddy_delimited_kernels_for(from->arena->context->isa);
    size_t size = kernels->measure_rows(from->text, none, 1);
    size_t skipped = size > 0 ? size : from->text.size;
    from->text = (eddy_bytes){from->text.data + skipped, from->text.size - skipped};
    return size > 0;
}

// Excel's "sep=;", alone on the first line.
static uint8_t take_separator_line(search *from) {
    eddy_bytes text = from->text;
    bool is_there = text.size >= 6 && eddy_spells((eddy_bytes){text.data, 4}, "sep=") &&
                    text.data[4] < 0x80 && text.data[4] != '\r' && text.data[4] != '\n' &&
                    (text.data[5] == '\r' || text.data[5] == '\n');
    if (!is_there)
        return 0;
    if (!from->options->has_skip_rows)
        skip_line(from);
    return text.data[4];
}

eddy_status eddy_csv_find_table(eddy_csv_start *out, const eddy_text_reader_options *options,
                                eddy_bytes text, bool is_whole, eddy_arena *arena,
                                eddy_error *err) {
    *out = (eddy_csv_start){0};
    search from = {options, text, is_whole, arena, false};
    uint8_t delimiter = take_separator_line(&from);
    delimiter = options->delimiter != 0 ? (uint8_t)options->delimiter : delimiter;
    for (uint64_t i = 0; options->has_skip_rows && i < options->skip_rows; i++) {
        if (!skip_line(&from))
            break;
    }
    eddy_bytes with_empty_lines = from.text;
    while (eddy_text_take(&from.text, '\n') || eddy_text_take(&from.text, '\r'))
        continue;
    candidate best;
    EDDY_TRY(delimiter != 0 ? try_delimiter(&best, &from, delimiter, err)
                            : choose_delimiter(&best, &from, err));
    if (from.needs_more)
        return EDDY_OK;
    if (best.width == 0)
        return eddy_fail_corrupt(err, "it has no rows, not even a header%s",
                                 text.size > 0 ? ", where the table should start (see --skip-rows)"
                                               : "");
    if (best.width == 1 && options->header == EDDY_CHOICE_NO) { // Those lines are nulls.
        from.text = with_empty_lines;
        best.first_row = 0;
    }
    EDDY_TRY(split_sample(out, &from, best.marks, arena, err));
    out->rows.rows += best.first_row;
    out->rows.count -= best.first_row;
    out->offset =
        (size_t)(from.text.data - text.data) + eddy_csv_row_offset(&out->rows, out->rows.rows[0]);
    out->width = best.width;
    return EDDY_OK;
}
