// What the first rows of a CSV file say about all of it.
#include <inttypes.h>

#include "text/read/csv.h"
#include "text/read/words.h"
#include "types/dtype.h"

enum {
    // Each column of each batch costs as much as some hundred cells.
    CHUNK_BYTES_PER_COLUMN = 1 << 10,
    MOST_CHUNK_SIZE = 8 << 20
};

static bool is_chosen(eddy_text_choice choice, bool detected) {
    return choice == EDDY_CHOICE_DETECT ? detected : choice == EDDY_CHOICE_YES;
}

// Whether a space follows each delimiter of the first two rows.
static bool is_padded(const eddy_csv_rows *rows) {
    size_t spaced = 0;
    for (size_t row = 0; row < EDDY_MIN(rows->count, 2); row++) {
        for (size_t i = 1; i < rows->rows[row].count; i++) {
            eddy_cell cell = eddy_csv_field(rows, rows->rows[row], i);
            if (cell.size > 0 && rows->text[cell.offset] != ' ')
                return false;
            spaced += cell.size > 0;
        }
    }
    return spaced > 0;
}

// Whether no reader could take the text for anything else, so that quotes add nothing to it.
static bool is_plain_text(eddy_bytes text) {
    for (const char *at = EDDY_CSV_DELIMITERS; *at != '\0'; at++) {
        if (memchr(text.data, *at, text.size) != NULL)
            return false;
    }
    if (text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0) // A byte order mark.
        return false;
    eddy_numeral numeral;
    eddy_written_moment moment;
    if (eddy_without_spaces(text).size != text.size || eddy_null_word(text) != 0 ||
        eddy_bool_word(text) != 0 || eddy_numeral_parse(&numeral, text, '.') ||
        eddy_numeral_parse(&numeral, text, ','))
        return false;
    for (eddy_date_order order = EDDY_DATE_ORDER_DMY; order <= EDDY_DATE_ORDER_YMD; order++) {
        if (eddy_written_moment_parse(&moment, text, order))
            return false;
    }
    return true;
}

// Nobody takes the names y and no for booleans, so the writer does not quote them.
static bool is_plain_name(eddy_bytes name) {
    return is_plain_text(name) || (name.size <= 2 && eddy_readings_of(name) == EDDY_READ_BOOL);
}

bool eddy_csv_has_text_sign(const eddy_csv_rows *rows) {
    size_t quoted = 0;
    size_t bare = 0;
    bool has_quoted_space = false;
    bool has_bare_space = false;
    for (size_t i = 0; i < rows->rows[0].count; i++) {
        eddy_cell cell = eddy_csv_peek(rows, rows->rows[0], i);
        eddy_bytes name = eddy_cell_bytes(rows->text, cell);
        bool has_space = name.size > 0 && memchr(name.data, ' ', name.size) != NULL;
        if (!cell.is_quoted && name.size > 0) {
            bare++;
            has_bare_space |= has_space;
        } else if (eddy_csv_is_quoted_by_choice(rows, cell) && is_plain_name(name)) {
            quoted++;
            has_quoted_space = has_space;
        }
    }
    // Some programs quote whatever holds a space.
    return rows->marks.delimiter == ',' && quoted == 1 && bare > 0 &&
           (has_bare_space || !has_quoted_space);
}

// Programs that quote every field, or all text, also quote dates and may quote numbers.
static bool do_quotes_mean_text(const eddy_csv_rows *rows, bool has_text_sign) {
    bool has_bare_cell = has_text_sign;
    for (size_t row = has_text_sign ? 1 : 0; row < rows->count; row++) {
        for (size_t i = 0; i < rows->rows[row].count; i++) {
            eddy_cell cell = eddy_csv_peek(rows, rows->rows[row], i);
            has_bare_cell |= !cell.is_quoted && cell.size > 0;
            if (eddy_csv_is_quoted_by_choice(rows, cell) &&
                is_plain_text(eddy_cell_bytes(rows->text, cell)))
                return false;
        }
    }
    return has_bare_cell;
}

// A program writes a row of nulls as bare delimiters, and a spreadsheet an unused row.
static bool is_from_spreadsheet(const eddy_text_job *job, const eddy_csv_start *start,
                                size_t first_end) {
    const uint8_t *text = start->rows.text;
    bool has_return = first_end < start->size &&
                      (text[first_end] == '\r' || (first_end > 0 && text[first_end - 1] == '\r'));
    return has_return || job->has_byte_order_mark || start->offset > 0 ||
           start->rows.marks.delimiter == ';';
}

static unsigned readings_for(const eddy_csv_column *column,
                             const eddy_text_reader_options *options) {
    const eddy_dtype *given = column->given_type;
    unsigned readings = options->all_text ? 0 : EDDY_READ_ANY;
    if (given != NULL && (given->kind == EDDY_KIND_PRIMITIVE || given->kind == EDDY_KIND_DECIMAL))
        readings = EDDY_READ_NUMBER;
    else if (given != NULL)
        readings = eddy_is_read_as_moment(given) ? EDDY_READ_MOMENT : 0;
    if (options->decimal_mark != 0)
        readings &= ~(unsigned)(options->decimal_mark == '.' ? EDDY_READ_COMMA : EDDY_READ_POINT);
    if (options->date_order != EDDY_DATE_ORDER_DETECT)
        readings &= ~(unsigned)EDDY_READ_MOMENT | eddy_reading_in_order(options->date_order);
    return readings;
}

static eddy_status make_columns(eddy_csv *csv, eddy_text_job *job, const eddy_csv_start *start,
                                eddy_arena *scratch, eddy_error *err) {
    const eddy_text_reader_options *options = job->options;
    csv->column_count = start->width;
    for (size_t i = 0; options->pad_rows && !csv->has_header && i < start->rows.count; i++)
        csv->column_count = EDDY_MAX(csv->column_count, start->rows.rows[i].count);
    if (csv->column_count > EDDY_MAX_CSV_COLUMNS)
        return eddy_fail(err, EDDY_ELIMIT, "line %" PRIu64 " has %zu columns, and the limit is %d",
                         csv->first_line, csv->column_count, EDDY_MAX_CSV_COLUMNS);
    EDDY_TRY(eddy_csv_name_columns(csv, job, csv->has_header ? &start->rows : NULL, scratch, err));
    for (size_t i = 0; i < csv->column_count; i++) {
        eddy_csv_column *column = &csv->columns[i];
        column->readings = readings_for(column, options);
        column->survey = eddy_csv_blank_survey(column, options);
        if (!column->is_unnamed || !csv->has_header)
            csv->least_fields = i + 1;
    }
    if (options->batch_bytes == 0)
        job->chunk_size = EDDY_MAX(
            job->chunk_size, EDDY_MIN(csv->column_count * CHUNK_BYTES_PER_COLUMN, MOST_CHUNK_SIZE));
    return EDDY_OK;
}

static eddy_status detect(size_t *skip, eddy_text_job *job, eddy_bytes text, bool is_whole,
                          eddy_arena *scratch, eddy_error *err) {
    const eddy_text_reader_options *options = job->options;
    eddy_csv_start start;
    *skip = SIZE_MAX;
    EDDY_TRY(eddy_csv_find_table(&start, options, text, is_whole, scratch, err));
    if (start.rows.text == NULL)
        return EDDY_OK;
    eddy_csv *csv = eddy_arena_zeroed(job->arena, 1, sizeof *csv);
    if (csv == NULL)
        return eddy_fail_memory(err);
    job->state = csv;
    const eddy_csv_rows *rows = &start.rows;
    size_t first_end = rows->field_ends[rows->rows[0].first + rows->rows[0].count];
    const eddy_delimited_kernels *kernels = eddy_delimited_kernels_for(job->context->isa);
    csv->marks = rows->marks;
    csv->first_line = 1 + kernels->count_lines((eddy_bytes){text.data, start.offset});
    csv->trims = is_chosen(options->trim, is_padded(rows));
    csv->trims_names = is_chosen(options->trim, true);
    csv->keeps_empty_rows = is_chosen(
        options->keep_empty_rows, start.width == 1 || !is_from_spreadsheet(job, &start, first_end));
    bool has_text_sign = options->header != EDDY_CHOICE_NO && eddy_csv_has_text_sign(rows);
    csv->quotes_mean_text = do_quotes_mean_text(rows, has_text_sign);
    csv->has_header =
        is_chosen(options->header, eddy_csv_is_header(rows, 0, csv->quotes_mean_text));
    csv->has_text_sign = has_text_sign && csv->quotes_mean_text && csv->has_header;
    *skip = start.offset;
    if (csv->has_header)
        *skip = (size_t)(rows->text - text.data) + EDDY_MIN(first_end + 1, start.size);
    return make_columns(csv, job, &start, scratch, err);
}

eddy_status eddy_csv_detect(size_t *skip, eddy_text_job *job, eddy_bytes text, bool is_whole,
                            eddy_error *err) {
    eddy_arena scratch = {.context = job->context};
    eddy_status status =
        detect(skip, job, text.size > 0 ? text : (eddy_bytes){(const uint8_t *)"", 0}, is_whole,
               &scratch, err);
    eddy_arena_reset(&scratch);
    return status;
}
