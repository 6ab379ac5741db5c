// Whether a table has a header, and what its columns are called.
#include <stdio.h>

#include "text/names.h"
#include "text/read/csv.h"
#include "text/read/words.h"

enum {
    JUDGED_COLUMNS = 50,
    JUDGED_ROWS = 20,
    FIRST_YEAR = 1800,
    LAST_YEAR = 2200
};

// EDDY_READ_NUMBER, EDDY_READ_MOMENT, EDDY_READ_BOOL, or 0 for text. EDDY_READ_ANY for null.
static unsigned kind_of(const eddy_csv_rows *rows, size_t row, size_t column,
                        bool quotes_mean_text) {
    eddy_cell cell = eddy_csv_peek(rows, rows->rows[row], column);
    eddy_bytes text = eddy_cell_bytes(rows->text, cell);
    if (quotes_mean_text && eddy_csv_is_quoted_by_choice(rows, cell))
        return 0;
    if (text.size == 0 || eddy_null_word(text) != 0)
        return EDDY_READ_ANY;
    eddy_numeral numeral; // Unlike a survey, this takes 08001: it is no name.
    if (eddy_numeral_parse(&numeral, text, '.') || eddy_numeral_parse(&numeral, text, ','))
        return numeral.is_special ? EDDY_READ_ANY : EDDY_READ_NUMBER;
    if (eddy_readings_of(text) & EDDY_READ_MOMENT)
        return EDDY_READ_MOMENT;
    // The others, such as y and no, are common as names.
    return (eddy_bool_word(text) & EDDY_TRUE_AND_FALSE) != 0 ? EDDY_READ_BOOL : 0;
}

size_t eddy_csv_count_typed(const eddy_csv_rows *rows, size_t first, size_t count) {
    size_t typed = 0;
    for (size_t row = first; row < EDDY_MIN(first + count, rows->count); row++) {
        for (size_t i = 0; i < EDDY_MIN(rows->rows[row].count, JUDGED_COLUMNS); i++) {
            unsigned kind = kind_of(rows, row, i, false);
            typed += kind != 0 && kind != EDDY_READ_ANY;
        }
    }
    return typed;
}

static bool integer_at(int64_t *out, const eddy_csv_rows *rows, size_t row, size_t column) {
    eddy_bytes text = eddy_cell_bytes(rows->text, eddy_csv_peek(rows, rows->rows[row], column));
    eddy_numeral numeral;
    return eddy_numeral_parse(&numeral, text, '.') && !numeral.is_grouped &&
           eddy_numeral_to_i64(out, &numeral);
}

static bool is_year_at(const eddy_csv_rows *rows, size_t row, size_t column) {
    int64_t year;
    return integer_at(&year, rows, row, column) && year >= FIRST_YEAR && year <= LAST_YEAR;
}

// Names that are numbers: years above values that are not years, or pandas' ",0,1,2".
static bool is_numbered(const eddy_csv_rows *rows, size_t row, size_t column) {
    int64_t number;
    if (eddy_csv_field(rows, rows->rows[row], 0).size == 0 && row + 1 < rows->count &&
        integer_at(&number, rows, row + 1, 0) && number == 0)
        return integer_at(&number, rows, row, column) && number == (int64_t)column - 1;
    return is_year_at(rows, row, column) && row + 1 < rows->count &&
           !is_year_at(rows, row + 1, column);
}

bool eddy_csv_is_header(const eddy_csv_rows *rows, size_t row, bool quotes_mean_text) {
    size_t like_data = 0;
    size_t unlike_data = 0;
    size_t numbered = 0;
    size_t stop = EDDY_MIN(row + 1 + JUDGED_ROWS, rows->count);
    for (size_t i = 0; i < EDDY_MIN(rows->rows[row].count, JUDGED_COLUMNS); i++) {
        unsigned own = kind_of(rows, row, i, quotes_mean_text);
        unsigned below = EDDY_READ_ANY;
        for (size_t later = row + 1; later < stop; later++)
            below &= kind_of(rows, later, i, quotes_mean_text);
        if (own == EDDY_READ_ANY)
            continue;
        if (below != 0 && (own & below) == 0 && below != EDDY_READ_ANY)
            unlike_data++;
        else if (own != 0 && is_numbered(rows, row, i))
            numbered++;
        else
            like_data += own != 0;
    }
    // One year alone may be a value that happens to look like one.
    like_data += numbered == 1 && rows->rows[row].count == 1;
    return unlike_data >= like_data;
}

static eddy_status read_name(eddy_csv *csv, size_t index, const eddy_csv_rows *header,
                             eddy_arena *arena, eddy_error *err) {
    eddy_csv_column *column = &csv->columns[index];
    eddy_cell cell =
        header != NULL ? eddy_csv_field(header, header->rows[0], index) : (eddy_cell){0};
    uint8_t *copy = eddy_arena_allocate(arena, EDDY_MAX((size_t)cell.size, sizeof "column200000"));
    if (copy == NULL)
        return eddy_fail_memory(err);
    if (cell.size > 0) {
        memcpy(copy, header->text + cell.offset, cell.size);
        cell.offset = 0;
        eddy_csv_rows own = {.marks = header->marks, .text = copy};
        eddy_quote_fault fault = eddy_csv_unquote(&cell, &own, csv->trims_names, true);
        if (fault != EDDY_QUOTES_SOUND)
            return eddy_csv_fail_quotes(fault, eddy_cell_bytes(copy, cell), csv->first_line, err);
    }
    column->name = (eddy_bytes){copy + (cell.size > 0 ? cell.offset : 0), cell.size};
    column->is_unnamed = cell.size == 0;
    if (column->is_unnamed)
        column->name.size =
            (size_t)snprintf((char *)copy, sizeof "column200000", "column%zu", index);
    return EDDY_OK;
}

static eddy_status give_types(eddy_csv *csv, const eddy_name_set *set, const eddy_text_job *job,
                              eddy_error *err) {
    for (size_t i = 0; i < job->options->column_type_count; i++) {
        const char *name = job->options->column_types[i].column;
        size_t index = eddy_name_set_find(set, eddy_bytes_of(name));
        if (index == SIZE_MAX)
            return eddy_fail(err, EDDY_EINVAL, "--column-type names \"%s\", which is not a column",
                             name);
        csv->columns[index].given_type = job->given_types[i];
    }
    return EDDY_OK;
}

eddy_status eddy_csv_name_columns(eddy_csv *csv, const eddy_text_job *job,
                                  const eddy_csv_rows *header, eddy_arena *scratch,
                                  eddy_error *err) {
    eddy_bytes *names = eddy_arena_zeroed(scratch, csv->column_count, sizeof *names);
    csv->columns = eddy_arena_zeroed(job->arena, csv->column_count, sizeof *csv->columns);
    if (names == NULL || csv->columns == NULL)
        return eddy_fail_memory(err);
    eddy_name_set set;
    EDDY_TRY(eddy_name_set_start(&set, names, csv->column_count, scratch, err));
    for (size_t i = 0; i < csv->column_count; i++) {
        EDDY_TRY(read_name(csv, i, header, job->arena, err));
        names[i] = csv->columns[i].name;
        if (!csv->columns[i].is_unnamed)
            eddy_name_set_reserve(&set, i);
    }
    for (size_t i = 0; i < csv->column_count; i++) {
        EDDY_TRY(eddy_name_set_claim(&set, i, job->arena, err));
        csv->columns[i].name = names[i];
    }
    return give_types(csv, &set, job, err);
}
