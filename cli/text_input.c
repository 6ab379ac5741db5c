#include "text_input.h"

#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "progress.h"
#include "streams.h"

const eddy_cli_flag_id eddy_cli_text_flags[] = {EDDY_FLAG_COLUMN_TYPE, EDDY_FLAG_ENCODING,
                                                EDDY_FLAG_MAX_ROW_BYTES, EDDY_FLAG_END};

const eddy_cli_flag_id eddy_cli_csv_flags[] = {EDDY_FLAG_HEADER,
                                               EDDY_FLAG_SKIP_ROWS,
                                               EDDY_FLAG_QUOTE,
                                               EDDY_FLAG_NO_QUOTE,
                                               EDDY_FLAG_ESCAPE,
                                               EDDY_FLAG_DECIMAL_MARK,
                                               EDDY_FLAG_DATE_ORDER,
                                               EDDY_FLAG_KEEP_EMPTY_ROWS,
                                               EDDY_FLAG_NO_KEEP_EMPTY_ROWS,
                                               EDDY_FLAG_TRIM,
                                               EDDY_FLAG_NO_TRIM,
                                               EDDY_FLAG_PAD_ROWS,
                                               EDDY_FLAG_ALL_TEXT,
                                               EDDY_FLAG_END};

// 0 if the flag is absent, and otherwise the place of its value among the choices, from 1.
static size_t place_of_choice(const eddy_cli_job *job, eddy_cli_flag_id flag) {
    if (!eddy_cli_has(job, flag))
        return 0;
    return eddy_cli_find_choice(eddy_cli_flags[flag].choices, job->arguments.values[flag]) + 1;
}

// `negative` is a flag such as --no-trim.
static eddy_text_choice yes_or_no(const eddy_cli_job *job, eddy_cli_flag_id negative) {
    if (eddy_cli_has(job, negative))
        return EDDY_CHOICE_NO;
    return eddy_cli_has(job, eddy_cli_flags[negative].opposite) ? EDDY_CHOICE_YES
                                                                : EDDY_CHOICE_DETECT;
}

static int get_csv_options(eddy_text_reader_options *options, const eddy_cli_job *job) {
    static const eddy_date_order ORDERS[] = {EDDY_DATE_ORDER_DETECT, EDDY_DATE_ORDER_DMY,
                                             EDDY_DATE_ORDER_MDY, EDDY_DATE_ORDER_YMD};
    const eddy_cli_values *nulls = &job->arguments.repeats[EDDY_FLAG_NULL_VALUE];
    options->no_quote = eddy_cli_has(job, EDDY_FLAG_NO_QUOTE);
    options->date_order = ORDERS[place_of_choice(job, EDDY_FLAG_DATE_ORDER)];
    options->header = yes_or_no(job, EDDY_FLAG_NO_HEADER);
    options->has_skip_rows = eddy_cli_has(job, EDDY_FLAG_SKIP_ROWS);
    options->keep_empty_rows = yes_or_no(job, EDDY_FLAG_NO_KEEP_EMPTY_ROWS);
    options->trim = yes_or_no(job, EDDY_FLAG_NO_TRIM);
    options->pad_rows = eddy_cli_has(job, EDDY_FLAG_PAD_ROWS);
    options->all_text = eddy_cli_has(job, EDDY_FLAG_ALL_TEXT);
    options->null_values = (const char *const *)nulls->items;
    options->null_value_count = nulls->count;

    int status = eddy_cli_get_number(&options->skip_rows, job, EDDY_FLAG_SKIP_ROWS, 0, UINT64_MAX);
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_get_character(&options->delimiter, job, EDDY_FLAG_DELIMITER);
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_get_character(&options->quote, job, EDDY_FLAG_QUOTE);
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_get_character(&options->escape, job, EDDY_FLAG_ESCAPE);
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_get_character(&options->decimal_mark, job, EDDY_FLAG_DECIMAL_MARK);
    return status;
}

// A name may have an "=", and a type cannot.
static int split_column_types(eddy_column_type *out, const eddy_cli_values *values) {
    for (size_t i = 0; i < values->count; i++) {
        char *equals = strrchr(values->items[i], '=');
        if (equals == NULL)
            return eddy_cli_fail(EDDY_EXIT_USAGE,
                                 "--column-type takes NAME=TYPE, such as zip=VARCHAR, not '%s'",
                                 values->items[i]);
        *equals = '\0';
        out[i] = (eddy_column_type){values->items[i], equals + 1};
    }
    return EDDY_EXIT_SUCCESS;
}

static int open_reader(eddy_text_reader **out, eddy_context *context, eddy_cli_input *input,
                       const eddy_text_reader_options *options) {
    eddy_error err;
    eddy_status status;
    eddy_cli_progress_start("Finding the types");
    if (input->is_named) {
        status = eddy_text_reader_open(out, context, input->name, options, &err);
    } else {
        eddy_host_source source = eddy_cli_input_source(input);
        status = eddy_text_reader_open_source(out, context, &source, options, &err);
    }
    if (status == EDDY_OK)
        return EDDY_EXIT_SUCCESS;
    return eddy_cli_fail(status == EDDY_EINVAL ? EDDY_EXIT_USAGE : EDDY_EXIT_FAILURE, "%s",
                         err.message);
}

int eddy_cli_open_text(eddy_text_reader **out, const eddy_cli_job *job, eddy_cli_input *input,
                       bool is_provisional) {
    static const eddy_text_encoding ENCODINGS[] = {
        EDDY_ENCODING_DETECT,  EDDY_ENCODING_UTF8,         EDDY_ENCODING_UTF16LE,
        EDDY_ENCODING_UTF16BE, EDDY_ENCODING_WINDOWS_1252, EDDY_ENCODING_WINDOWS_1252};
    const eddy_cli_values *given_types = &job->arguments.repeats[EDDY_FLAG_COLUMN_TYPE];
    eddy_column_type *types = calloc(given_types->count + 1, sizeof *types);
    if (types == NULL)
        return eddy_cli_fail(EDDY_EXIT_FAILURE, "out of memory");
    bool is_delimited = eddy_cli_formats[input->format].is_delimited;
    eddy_text_reader_options options = {
        .struct_size = sizeof options,
        .format = is_delimited ? EDDY_TEXT_CSV : EDDY_TEXT_JSON_LINES,
        .threads = job->threads,
        .is_provisional = is_provisional,
        .column_types = types,
        .column_type_count = given_types->count,
        .encoding = ENCODINGS[place_of_choice(job, EDDY_FLAG_ENCODING)],
        .delimiter = input->format == EDDY_FORMAT_TSV ? '\t' : '\0',
    };
    int status = split_column_types(types, given_types);
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_get_size(&options.max_row_bytes, job, EDDY_FLAG_MAX_ROW_BYTES);
    if (status == EDDY_EXIT_SUCCESS && is_delimited)
        status = get_csv_options(&options, job);
    if (status == EDDY_EXIT_SUCCESS)
        status = open_reader(out, job->context, input, &options);
    free(types);
    return status;
}
