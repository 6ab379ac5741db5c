#include "text_input.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arguments.h"
#include "progress.h"
#include "streams.h"

enum {
    HEAD_SIZE = 4096
};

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
    options->has_null_values = nulls->count > 0;
    options->null_values = options->has_null_values ? (const char *const *)nulls->items : NULL;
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

// The start of the text, as a string without byte order marks and the zeros of UTF-16.
static void read_head(char out[HEAD_SIZE + 1], const eddy_cli_input *input) {
    ssize_t size = pread(input->descriptor, out, HEAD_SIZE, 0);
    size_t kept = 0;
    for (ssize_t i = 0; i < size; i++) {
        if (out[i] != '\0' && (i >= 3 || (uint8_t)out[i] < 0x80))
            out[kept++] = out[i];
    }
    out[kept] = '\0';
}

// The first line that is not empty, after `skipped` lines. It cuts off what follows.
static const char *first_line(uint64_t *number, char *text, uint64_t skipped) {
    for (*number = 1;; ++*number) {
        size_t size = strcspn(text, "\r\n");
        if (text[size] == '\0' || (size > 0 && *number > skipped)) {
            text[size] = '\0';
            return text;
        }
        text += size + (strncmp(text + size, "\r\n", 2) == 0 ? 2 : 1);
    }
}

// Files with other delimiters get named .tsv too. If there is no tab, but the first line has one of
// those, the delimiter is detected as in any CSV.
static int choose_tsv_delimiter(eddy_text_reader_options *options, const eddy_cli_input *input) {
    char head[HEAD_SIZE + 1];
    read_head(head, input);
    bool has_tab = strchr(head, '\t') != NULL;
    uint64_t number = 0;
    const char *line = first_line(&number, head, options->skip_rows);
    bool has_one_comma = strchr(line, ',') != NULL && strchr(line, ',') == strrchr(line, ',');
    bool may_be_number = has_one_comma && line[strspn(line, "0123456789+-., ")] == '\0';
    if (has_tab || strpbrk(line, ",;|") == NULL || (may_be_number && options->decimal_mark == ','))
        options->delimiter = '\t';
    else if (may_be_number)
        return eddy_cli_fail(EDDY_EXIT_FAILURE,
                             "%s: line %" PRIu64 ": \"%.40s\" may be one number or two fields, and "
                             "there is no tab; give --delimiter tab or --delimiter ,",
                             input->name, number, line);
    return EDDY_EXIT_SUCCESS;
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
        EDDY_TEXT_ENCODING_DETECT,       EDDY_TEXT_ENCODING_UTF8,
        EDDY_TEXT_ENCODING_UTF16LE,      EDDY_TEXT_ENCODING_UTF16BE,
        EDDY_TEXT_ENCODING_WINDOWS_1252, EDDY_TEXT_ENCODING_WINDOWS_1252};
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
    };
    int status = split_column_types(types, given_types);
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_get_size(&options.max_row_bytes, job, EDDY_FLAG_MAX_ROW_BYTES);
    if (status == EDDY_EXIT_SUCCESS && is_delimited)
        status = get_csv_options(&options, job);
    if (status == EDDY_EXIT_SUCCESS && input->format == EDDY_FORMAT_TSV && options.delimiter == 0)
        status = choose_tsv_delimiter(&options, input);
    if (status == EDDY_EXIT_SUCCESS)
        status = open_reader(out, job->context, input, &options);
    free(types);
    return status;
}
