// `eddy convert`.
#include <stdio.h>
#include <stdlib.h>

#include "arguments.h"
#include "files.h"
#include "output.h"
#include "progress.h"
#include "streams.h"
#include "text_input.h"

// Writing Vortex is by far the greater part of the work, so it gets all the threads.
static int start_scan(eddy_cli_rows *rows, const eddy_cli_job *job, const eddy_file *file,
                      const eddy_cli_output *output) {
    eddy_scan_options options = {
        .struct_size = sizeof options,
        .no_checksums = eddy_cli_has(job, EDDY_FLAG_NO_CHECKSUMS),
        .threads = output->format == EDDY_FORMAT_VORTEX ? 1 : job->threads,
        .strings = eddy_cli_best_strings(output),
        .progress = eddy_cli_progress_sink,
    };
    eddy_error err;
    if (eddy_file_metadata(&rows->metadata, file, &err) != EDDY_OK ||
        eddy_scan_new(&rows->scan, file, &options, &err) != EDDY_OK)
        return eddy_cli_fail(EDDY_EXIT_FAILURE, "%s", err.message);
    return EDDY_EXIT_SUCCESS;
}

// Without a descriptor, `input` is a URL, a glob or a folder. One file is converted as it is, so
// that OUT may be IN.
static int open_vortex(eddy_cli_rows *rows, const eddy_cli_job *job, eddy_cli_input *input,
                       const eddy_cli_output *output) {
    eddy_paths_options options = {.struct_size = sizeof options,
                                  .file_options = &job->file_options,
                                  .no_partitions = !input->is_many ||
                                                   eddy_cli_has(job, EDDY_FLAG_NO_PARTITIONS)};
    eddy_file *file = NULL;
    int status = input->descriptor >= 0
                     ? eddy_cli_open_input(&file, job, input)
                     : eddy_cli_open_table(&file, job, job->arguments.operands, 1, &options);
    if (status == EDDY_EXIT_SUCCESS)
        status = start_scan(rows, job, file, output);
    eddy_file_release(file);
    return status;
}

static int open_by_hook(eddy_cli_rows *rows, const eddy_cli_job *job, const eddy_cli_input *input,
                        const eddy_cli_output *output) {
    int status = eddy_cli_check_hooks(job, input->name, input->format);
    if (status != EDDY_EXIT_SUCCESS)
        return status;
    char own_path[32];
    (void)snprintf(own_path, sizeof own_path, "/dev/fd/%d", input->descriptor);
    eddy_cli_task task = {eddy_cli_formats[input->format].name, job->threads, job->memory_limit,
                          false, eddy_cli_formats[output->format].is_text};
    eddy_error err;
    rows->stream_name = input->name;
    if (job->hooks->read(&rows->stream, &rows->stream_rows,
                         input->is_named ? input->name : own_path, &task, &err) != EDDY_OK)
        return eddy_cli_fail(EDDY_EXIT_FAILURE, "%s: %s", input->name, err.message);
    return EDDY_EXIT_SUCCESS;
}

static int open_rows(eddy_cli_rows *rows, const eddy_cli_job *job, eddy_cli_input *input,
                     eddy_cli_output *output) {
    const eddy_cli_format_facts *facts = &eddy_cli_formats[input->format];
    int status = eddy_cli_get_text_options(output, job, !facts->is_delimited);
    if (status == EDDY_EXIT_SUCCESS && !facts->is_delimited)
        status = eddy_cli_refuse_flags(job, eddy_cli_csv_flags, "reading CSV or TSV");
    if (status == EDDY_EXIT_SUCCESS && !facts->is_text)
        status = eddy_cli_refuse_flags(job, eddy_cli_text_flags, "reading CSV, TSV or JSON");
    if (status != EDDY_EXIT_SUCCESS)
        return status;
    if (facts->is_text)
        return eddy_cli_open_text(&rows->reader, job, input, output->can_abandon);
    return facts->needs_hooks ? open_by_hook(rows, job, input, output)
                              : open_vortex(rows, job, input, output);
}

// It comes last, since only then are the types certain.
static void describe(const eddy_text_reader *reader) {
    size_t capacity = eddy_text_reader_describe(NULL, 0, reader) + 1;
    char *text = malloc(capacity);
    if (text == NULL)
        return;
    eddy_text_reader_describe(text, capacity, reader);
    eddy_cli_note(text);
    free(text);
}

static int open_input(eddy_cli_input *input, const eddy_cli_job *job) {
    const char *path = job->arguments.operands[0];
    eddy_cli_format given = eddy_cli_format_named(job->arguments.values[EDDY_FLAG_FROM]);
    eddy_cli_name name = eddy_cli_name_of(path);
    input->format = given != EDDY_FORMAT_UNKNOWN ? given : eddy_cli_format_by_ending(name.text);
    bool is_other = input->format != EDDY_FORMAT_UNKNOWN && input->format != EDDY_FORMAT_VORTEX;
    // Vortex is read where it is, and anything else at a URL is downloaded.
    bool is_url = eddy_path_is_url(path);
    input->is_many = !(is_url && is_other) && eddy_cli_names_many(job, path);
    if (!input->is_many && !(is_url && input->format == EDDY_FORMAT_VORTEX))
        return eddy_cli_input_open(input, job, path, given);
    if (is_other)
        return eddy_cli_fail(EDDY_EXIT_USAGE,
                             "%s: a glob or a folder must be of Vortex files; convert %s one file "
                             "at a time",
                             path, eddy_cli_formats[input->format].title);
    input->format = EDDY_FORMAT_VORTEX;
    return EDDY_EXIT_SUCCESS;
}

static int run_convert(const eddy_cli_job *job) {
    if (job->arguments.operand_count != 2)
        return eddy_cli_fail(EDDY_EXIT_USAGE,
                             "convert needs IN and OUT; see 'eddy convert --help'");
    eddy_cli_output output;
    eddy_cli_input input = {.descriptor = -1};
    eddy_cli_rows rows = {.context = job->context};
    int status = eddy_cli_choose_output(&output, job, job->arguments.operands[1], EDDY_FLAG_TO,
                                        EDDY_FORMAT_CSV);
    if (status == EDDY_EXIT_SUCCESS)
        status = open_input(&input, job);
    if (status == EDDY_EXIT_SUCCESS)
        status = open_rows(&rows, job, &input, &output);
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_write_rows(&output, job, &rows, "Converting");
    if (status == EDDY_EXIT_SUCCESS && rows.reader != NULL && !output.is_closed &&
        !eddy_cli_has(job, EDDY_FLAG_QUIET))
        describe(rows.reader);
    eddy_cli_rows_close(&rows);
    eddy_cli_input_close(&input);
    return status;
}

static const eddy_cli_flag_id GENERAL[] = {
    EDDY_FLAG_FROM,          EDDY_FLAG_TO,           EDDY_FLAG_QUIET,
    EDDY_FLAG_THREADS,       EDDY_FLAG_MEMORY_LIMIT, EDDY_FLAG_EXPANSION_LIMIT,
    EDDY_FLAG_NO_PARTITIONS, EDDY_FLAG_NO_CHECKSUMS, EDDY_FLAG_END};
static const eddy_cli_flag_id EITHER_SIDE[] = {EDDY_FLAG_DELIMITER, EDDY_FLAG_NO_HEADER,
                                               EDDY_FLAG_NULL_VALUE, EDDY_FLAG_END};
static const eddy_cli_flag_id WRITING[] = {EDDY_FLAG_COMPACT,     EDDY_FLAG_OLDEST_READER,
                                           EDDY_FLAG_SPREADSHEET, EDDY_FLAG_OUTPUT_DELIMITER,
                                           EDDY_FLAG_NO_SYNC,     EDDY_FLAG_END};
static const eddy_cli_section SECTIONS[] = {
    {"Options", GENERAL},
    {"Writing", WRITING},
    {"For IN if it is CSV, and otherwise for OUT", EITHER_SIDE},
    {"Reading CSV or JSON", eddy_cli_text_flags},
    {"Reading CSV", eddy_cli_csv_flags},
    {0},
};

const eddy_cli_command eddy_cli_convert = {
    .name = "convert",
    .operands = "IN OUT",
    .summary = "Convert between Vortex, CSV, TSV, JSON, Parquet and Arrow IPC",
    .description =
        "IN and OUT may be - for standard input and output, and IN may be a glob or a folder of "
        "Vortex files. OUT appears whole or not at all, so it may be IN.\n"
        "The form of text and the types of its columns are detected, and told on standard error. "
        "The flags override them.\n"
        "Parquet and Arrow IPC need the command that pip installs, and pyarrow.\n",
    .sections = SECTIONS,
    .examples = "eddy convert trips.csv trips.vortex\n"
                "eddy convert trips.csv trips.vortex --column-type fare=DOUBLE --date-order dmy\n"
                "gzip -dc trips.csv.gz | eddy convert - trips.vortex\n"
                "eddy convert trips.vortex - --to jsonl\n"
                "eddy convert trips.vortex report.csv --spreadsheet\n"
                "eddy convert trips.vortex trips.vortex --compact\n",
    .run = run_convert,
};
