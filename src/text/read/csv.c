// Surveying and converting chunks of CSV, a column at a time.
#include "text/read/csv.h"

#include <inttypes.h>

#include "encodings/plain.h"
#include "text/read/words.h"
#include "types/dtype.h"

enum {
    // Padding makes cells out of no text, so the size of a chunk does not bound them.
    MOST_PADDED_CELLS = 4 << 20
};

// A chunk's rows, all of which have the table's width.
typedef struct table {
    const eddy_text_job *job;
    const eddy_csv *csv;
    eddy_text_chunk *chunk;
    eddy_csv_rows rows;
    bool has_empty_rows;
    eddy_cell *cells; // Of one column.
    bool has_quoted_cells;
} table;

typedef struct chunk_survey {
    bool has_empty_rows;
    eddy_survey columns[];
} chunk_survey;

static size_t cut(const eddy_text_job *job, eddy_bytes text) {
    const eddy_csv *csv = job->state;
    bool is_padded = job->options->pad_rows || csv->least_fields < csv->column_count;
    size_t most = is_padded ? MOST_PADDED_CELLS / csv->column_count : SIZE_MAX;
    return eddy_delimited_kernels_for(job->context->isa)->measure_rows(text, csv->marks, most);
}

eddy_status eddy_csv_fail_quotes(eddy_quote_fault fault, eddy_bytes field, uint64_t line,
                                 eddy_error *err) {
    eddy_example example;
    eddy_example_set(&example, field, line);
    if (fault == EDDY_QUOTE_UNCLOSED)
        return eddy_fail_corrupt(err,
                                 "line %" PRIu64
                                 ": the quote that opens %s is never closed; if quotes are "
                                 "ordinary characters in this file, give --no-quote",
                                 line, example.text);
    return eddy_fail_corrupt(err,
                             "line %" PRIu64
                             ": the field %s goes on after its closing quote; double the quotes "
                             "inside it, or give --escape or --no-quote",
                             line, example.text);
}

static eddy_status unquote(eddy_cell *cell, const table *from, bool may_change, eddy_error *err) {
    eddy_quote_fault fault = eddy_csv_unquote(cell, &from->rows, from->csv->trims, may_change);
    if (fault == EDDY_QUOTES_SOUND)
        return EDDY_OK;
    return eddy_csv_fail_quotes(fault, eddy_cell_bytes(from->rows.text, *cell),
                                eddy_text_chunk_line(from->job, from->chunk, cell->offset), err);
}

static eddy_status fail_width(const table *from, eddy_csv_row row, eddy_error *err) {
    for (size_t i = 0; i < row.count; i++) { // A stray quote is the likelier cause.
        eddy_cell cell = eddy_csv_field(&from->rows, row, i);
        EDDY_TRY(unquote(&cell, from, false, err));
    }
    const eddy_csv *csv = from->csv;
    size_t offset = eddy_csv_row_offset(&from->rows, row);
    eddy_bytes first = eddy_cell_bytes(from->rows.text, eddy_csv_field(&from->rows, row, 0));
    if (row.count == 1 && eddy_bytes_are(first, "```"))
        return eddy_fail_corrupt(err, "line %" PRIu64 " is a Markdown fence, which must be removed",
                                 eddy_text_chunk_line(from->job, from->chunk, offset));
    return eddy_fail_corrupt(
        err,
        "line %" PRIu64 " has %u field%s, but line %" PRIu64
        " has %zu (delimiter: %s); %s; if the table starts lower or has another delimiter, give "
        "--skip-rows or --delimiter",
        eddy_text_chunk_line(from->job, from->chunk, offset), row.count, row.count == 1 ? "" : "s",
        csv->first_line, csv->column_count, eddy_csv_mark_name(csv->marks.delimiter).text,
        row.count < csv->column_count ? "--pad-rows fills short rows with nulls"
                                      : "a field that holds the delimiter must be quoted");
}

// Leaves out blank lines, which in a table of one column are nulls, and checks the other rows.
static eddy_status keep_rows(table *out, eddy_error *err) {
    const eddy_csv *csv = out->csv;
    eddy_csv_rows *rows = &out->rows;
    size_t least = out->job->options->pad_rows ? 0 : csv->least_fields;
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        eddy_csv_row row = rows->rows[i];
        bool starts_with_value = rows->text[eddy_csv_row_offset(rows, row)] > ' ' &&
                                 rows->text[eddy_csv_row_offset(rows, row)] != csv->marks.delimiter;
        if (!starts_with_value && eddy_csv_is_blank_from(rows, row, 0)) {
            if (row.count == 1 && csv->column_count > 1)
                continue;
            out->has_empty_rows = true;
            if (!csv->keeps_empty_rows || row.count < least)
                continue;
        }
        if (row.count != csv->column_count &&
            (row.count < least || !eddy_csv_is_blank_from(rows, row, csv->column_count)))
            return fail_width(out, row, err);
        rows->rows[kept++] = row;
    }
    rows->count = kept;
    return EDDY_OK;
}

static eddy_status open_table(table *out, const eddy_text_job *job, eddy_text_chunk *chunk,
                              eddy_error *err) {
    *out = (table){.job = job, .csv = job->state, .chunk = chunk};
    EDDY_TRY(eddy_csv_split(&out->rows, eddy_buffer_bytes(chunk->text), chunk->line_ends,
                            out->csv->marks, chunk->arena, err));
    EDDY_TRY(keep_rows(out, err));
    out->cells = eddy_arena_allocate(chunk->arena, (out->rows.count + 1) * sizeof *out->cells);
    return out->cells != NULL ? EDDY_OK : eddy_fail_memory(err);
}

static void blank_given_nulls(table *from) {
    const eddy_text_reader_options *options = from->job->options;
    for (size_t i = 0; i < options->null_value_count; i++) {
        eddy_bytes spelling = eddy_bytes_of(options->null_values[i]);
        for (size_t row = 0; row < from->rows.count; row++) {
            eddy_cell cell = from->cells[row];
            if (eddy_bytes_equal(eddy_cell_bytes(from->rows.text, cell), spelling) &&
                !(cell.is_quoted && from->csv->quotes_mean_text))
                from->cells[row] = (eddy_cell){0};
        }
    }
}

// It changes the text, so it is done only once for each column.
static eddy_status gather_cells(table *from, size_t column, eddy_error *err) {
    const eddy_csv_rows rows = from->rows;
    eddy_cell *cells = from->cells;
    bool needs_care = from->csv->trims || rows.marks.escape != EDDY_NO_MARK;
    from->has_quoted_cells = false;
    for (size_t row = 0; row < rows.count; row++) {
        eddy_cell cell = eddy_csv_field(&rows, rows.rows[row], column);
        cells[row] = cell;
        if (cell.size == 0)
            continue;
        uint8_t first = rows.text[cell.offset];
        if ((first == rows.marks.quote) | (first == ' ') | needs_care) {
            EDDY_TRY(unquote(&cells[row], from, true, err));
            from->has_quoted_cells |= cells[row].is_quoted;
        }
    }
    blank_given_nulls(from);
    return EDDY_OK;
}

static bool is_marked_as_text(const table *from, eddy_cell cell) {
    return cell.is_quoted && from->csv->quotes_mean_text &&
           (eddy_csv_is_quoted_by_choice(&from->rows, cell) ||
            (from->csv->has_text_sign && cell.size > 0));
}

static void survey_cell(eddy_survey *survey, const table *from, size_t row, uint64_t line) {
    eddy_cell cell = from->cells[row];
    bool is_text = survey->readings != 0 && is_marked_as_text(from, cell);
    eddy_survey_add(survey, eddy_cell_bytes(from->rows.text, cell), is_text, line);
}

static void number_lines(uint64_t *out, const table *from) {
    const eddy_delimited_kernels *kernels = eddy_delimited_kernels_for(from->job->context->isa);
    uint64_t line = from->chunk->first_line;
    size_t done = 0;
    for (size_t row = 0; row < from->rows.count; row++) {
        size_t offset = eddy_csv_row_offset(&from->rows, from->rows.rows[row]);
        line += kernels->count_lines((eddy_bytes){from->rows.text + done, offset - done});
        out[row] = line;
        done = offset;
    }
}

static eddy_status survey(void **out, const eddy_text_job *job, eddy_text_chunk *chunk,
                          eddy_error *err) {
    table from;
    EDDY_TRY(open_table(&from, job, chunk, err));
    size_t count = from.csv->column_count;
    chunk_survey *found =
        eddy_arena_allocate(chunk->arena, sizeof *found + count * sizeof(eddy_survey));
    uint64_t *lines = eddy_arena_allocate(chunk->arena, (from.rows.count + 1) * sizeof *lines);
    if (found == NULL || lines == NULL)
        return eddy_fail_memory(err);
    number_lines(lines, &from);
    found->has_empty_rows = from.has_empty_rows;
    for (size_t i = 0; i < count; i++) {
        found->columns[i] = eddy_csv_blank_survey(&from.csv->columns[i], job->options);
        EDDY_TRY(gather_cells(&from, i, err));
        for (size_t row = 0; row < from.rows.count; row++)
            survey_cell(&found->columns[i], &from, row, lines[row]);
    }
    *out = found;
    return EDDY_OK;
}

static eddy_status merge(eddy_text_job *job, const void *later, eddy_error *err) {
    (void)err;
    eddy_csv *csv = job->state;
    const chunk_survey *found = later;
    csv->has_empty_rows |= found->has_empty_rows;
    for (size_t i = 0; i < csv->column_count; i++)
        eddy_survey_merge(&csv->columns[i].survey, &found->columns[i]);
    return EDDY_OK;
}

// The first row that goes against the sample in a way that parsing would not notice, or the count.
static size_t find_surprise(const table *from, const eddy_csv_column *column) {
    bool watches_quotes = from->has_quoted_cells && from->job->is_sampled &&
                          column->given_type == NULL && column->form.dtype->kind != EDDY_KIND_UTF8;
    if (!column->is_tentative && !watches_quotes)
        return from->rows.count;
    eddy_survey sample = column->survey;
    sample.null_words |= from->csv->null_words; // These are no news in any column.
    eddy_survey survey = sample;
    for (size_t row = 0; row < from->rows.count; row++) {
        if (watches_quotes && is_marked_as_text(from, from->cells[row]))
            return row;
        if (!column->is_tentative)
            continue;
        survey_cell(&survey, from, row, from->chunk->first_line); // Any line will do.
        if (eddy_survey_differs(&survey, &sample))
            return row;
    }
    return from->rows.count;
}

static eddy_status fail_misfit(const table *from, const eddy_csv_column *column, size_t row,
                               eddy_error *err) {
    eddy_cell cell = from->cells[row];
    eddy_example example;
    eddy_example_set(&example, eddy_cell_bytes(from->rows.text, cell),
                     eddy_text_chunk_line(from->job, from->chunk, cell.offset));
    from->chunk->is_misfit = true;
    return eddy_fail_corrupt(
        err, "line %" PRIu64 ", column \"%.*s\": \"%s\" does not fit %s, %s", example.line,
        EDDY_BYTES_ARGS(column->name), example.text,
        eddy_dtype_describe(eddy_dtype_with_nullable(column->form.dtype, false)).text,
        column->given_type != NULL ? "which --column-type gave it"
                                   : "as detected from earlier rows");
}

// `*out` stays NULL for a column that is dropped.
static eddy_status convert_column(eddy_array **out, table *from, size_t index, eddy_error *err) {
    const eddy_csv_column *column = &from->csv->columns[index];
    EDDY_TRY(gather_cells(from, index, err));
    size_t misfit = find_surprise(from, column);
    if (misfit == from->rows.count && !column->is_dropped)
        EDDY_TRY(eddy_column_from_cells(out, &misfit, from->job->context, &column->form,
                                        from->chunk->text, from->cells, from->rows.count, err));
    if (misfit < from->rows.count)
        return fail_misfit(from, column, misfit, err);
    return *out != NULL ? eddy_array_tie(from->chunk->arena, *out, err) : EDDY_OK;
}

static eddy_status convert(eddy_array **out, const eddy_text_job *job, eddy_text_chunk *chunk,
                           eddy_error *err) {
    table from;
    EDDY_TRY(open_table(&from, job, chunk, err));
    if (from.rows.count == 0)
        return EDDY_OK;
    eddy_array **children = (eddy_array **)eddy_arena_zeroed(chunk->arena, from.csv->column_count,
                                                             sizeof(eddy_array *));
    if (children == NULL)
        return eddy_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < from.csv->column_count; i++) {
        EDDY_TRY(convert_column(&children[count], &from, i, err));
        count += children[count] != NULL;
    }
    eddy_array_parts parts = {.encoding = &eddy_encoding_struct,
                              .dtype = from.csv->dtype,
                              .length = from.rows.count,
                              .children = children,
                              .child_count = count};
    return eddy_array_make(out, job->context, &parts, err);
}

const eddy_text_parser eddy_csv_parser = {
    .detect = eddy_csv_detect,
    .cut = cut,
    .survey = survey,
    .merge = merge,
    .settle = eddy_csv_settle,
    .convert = convert,
    .describe = eddy_csv_describe,
    .long_row_cause = "a quote in it is never closed (see --no-quote)",
};
