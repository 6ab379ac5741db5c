// What is known about a CSV file, and the steps that find it out.
#pragma once

#include "text/read/csv_rows.h"
#include "text/read/format.h"
#include "text/read/survey.h"

enum {
    EDDY_MAX_CSV_COLUMNS = 200000
};

// Those that are detected. A tie goes to the earlier, since text is likelier to hold the later.
#define EDDY_CSV_DELIMITERS "\t;,|"

typedef struct eddy_csv_column {
    eddy_bytes name;
    bool is_unnamed;
    const eddy_dtype *given_type;
    unsigned readings; // Those that the options allow.
    eddy_survey survey;
    eddy_column_form form;
    bool is_dropped; // It has neither a name nor a cell.
    // A cell past the sample could fit this form and yet call for another, here or in another
    // column, so each is surveyed.
    bool is_tentative;
} eddy_csv_column;

typedef struct eddy_csv {
    eddy_csv_marks marks;
    bool has_header;
    bool trims;
    bool trims_names;
    bool keeps_empty_rows;
    bool quotes_mean_text; // The file quotes only what would otherwise be misread.
    bool has_text_sign;    // Even quotes that a comma calls for mean text.
    eddy_csv_column *columns;
    size_t column_count;
    size_t least_fields; // A row need not have the unnamed columns at its end.
    uint64_t first_line; // Of the table.

    bool has_empty_rows;
    uint32_t null_words;
    const eddy_dtype *dtype;
} eddy_csv;

static inline eddy_survey eddy_csv_blank_survey(const eddy_csv_column *column,
                                                const eddy_text_reader_options *options) {
    return (eddy_survey){.readings = column->readings,
                         .is_given = column->given_type != NULL,
                         .has_given_order = options->date_order != EDDY_DATE_ORDER_DETECT,
                         .knows_null_words = !options->has_null_values};
}

// The first rows of a table, without the titles above it.
typedef struct eddy_csv_start {
    eddy_csv_rows rows;
    size_t offset; // Of the first row, in the whole text.
    size_t size;   // From `rows.text` to the end of the last row.
    size_t width;
} eddy_csv_start;

// Chooses the marks and finds the table. `out->rows.text` is NULL if more text is needed.
eddy_status eddy_csv_find_table(eddy_csv_start *out, const eddy_text_reader_options *options,
                                eddy_bytes text, bool is_whole, eddy_arena *arena, eddy_error *err);

// The numbers, dates and times in up to `count` rows from `first`, as far as a few dozen columns.
size_t eddy_csv_count_typed(const eddy_csv_rows *rows, size_t first, size_t count);

// Whether a row holds names, judging by it and those below it.
bool eddy_csv_is_header(const eddy_csv_rows *rows, size_t row, bool quotes_mean_text);

// Whether the first row says that all quoted cells are text, as our writer does where "1,5" is:
// exactly one of its names has quotes that nothing calls for, and another has none.
bool eddy_csv_has_text_sign(const eddy_csv_rows *rows);

// Sets up `csv->columns`, with distinct names. `header` may be NULL.
eddy_status eddy_csv_name_columns(eddy_csv *csv, const eddy_text_job *job,
                                  const eddy_csv_rows *header, eddy_arena *scratch,
                                  eddy_error *err);

// Says what is wrong with the quotes of a field that starts on `line`.
eddy_status eddy_csv_fail_quotes(eddy_quote_fault fault, eddy_bytes field, uint64_t line,
                                 eddy_error *err);

// These are eddy_text_parser's.
eddy_status eddy_csv_detect(size_t *skip, eddy_text_job *job, eddy_bytes text, bool is_whole,
                            eddy_error *err);
eddy_status eddy_csv_settle(const eddy_dtype **out, eddy_text_job *job, eddy_error *err);
void eddy_csv_describe(eddy_printer *printer, const eddy_text_job *job);

// Such as "a comma".
typedef struct eddy_mark_name {
    char text[16];
} eddy_mark_name;

eddy_mark_name eddy_csv_mark_name(uint8_t mark);
