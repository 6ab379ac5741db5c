// `eddy convert`.
#include <string.h>
#include <strings.h>

#include "arguments.h"
#include "files.h"
#include "streams.h"

enum {
    FLAG_COMPACT,
    FLAG_OLDEST_READER,
    FLAG_THREADS,
    FLAG_NO_SYNC,
    FLAG_NO_CHECKSUMS,
};

enum {
    MAX_THREADS = 1024
};

// The format that a path's ending promises, unless that is Vortex or unknown.
static const char *other_format(const char *path) {
    static const struct {
        const char *ending;
        const char *name;
    } FORMATS[] = {
        {".parquet", "Parquet"}, {".csv", "CSV"},          {".tsv", "TSV"},
        {".json", "JSON"},       {".jsonl", "JSON Lines"}, {".ndjson", "JSON Lines"},
        {".arrow", "Arrow IPC"}, {".arrows", "Arrow IPC"}, {".feather", "Arrow IPC"},
    };
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending != NULL && i < sizeof FORMATS / sizeof *FORMATS; i++) {
        if (strcasecmp(ending, FORMATS[i].ending) == 0)
            return FORMATS[i].name;
    }
    return NULL;
}

static int check_paths(const eddy_cli_arguments *arguments) {
    if (arguments->operand_count != 2)
        return eddy_cli_fail(EDDY_EXIT_USAGE,
                             "convert needs IN and OUT; see 'eddy convert --help'");
    for (size_t i = 0; i < 2; i++) {
        const char *path = arguments->operands[i];
        if (strcmp(path, "-") == 0)
            return eddy_cli_fail(EDDY_EXIT_USAGE, "convert takes files, and not '-'");
        if (other_format(path) != NULL)
            return eddy_cli_fail(
                EDDY_EXIT_USAGE, "%s: convert reads and writes Vortex files, not %s; %s", path,
                other_format(path),
                i == 0
                    ? "in Python, eddy.write() takes any table that pyarrow reads"
                    : "'eddy query' prints CSV and JSON Lines, and in Python a scan is Arrow data");
    }
    return EDDY_EXIT_SUCCESS;
}

static int parse_options(eddy_writer_options *out, const char *const *values) {
    *out = (eddy_writer_options){
        .struct_size = sizeof *out,
        .compact = values[FLAG_COMPACT] != NULL,
        .no_sync = values[FLAG_NO_SYNC] != NULL,
        .no_checksums = values[FLAG_NO_CHECKSUMS] != NULL,
        .oldest_reader = values[FLAG_OLDEST_READER],
    };
    uint64_t threads = eddy_available_threads();
    int status = EDDY_EXIT_SUCCESS;
    if (values[FLAG_THREADS] != NULL)
        status = eddy_cli_parse_number(&threads, "--threads", values[FLAG_THREADS], 1, MAX_THREADS);
    out->threads = (unsigned)threads;
    return status;
}

static int start_writer(eddy_arrow_writer **out, eddy_context *context, const char *path,
                        const eddy_scan *scan, const eddy_writer_options *options) {
    eddy_error err;
    struct ArrowSchema schema;
    if (eddy_scan_schema(&schema, scan, &err) != EDDY_OK)
        return eddy_cli_fail(EDDY_EXIT_FAILURE, "%s", err.message);
    eddy_status status = eddy_arrow_writer_create(out, context, path, &schema, options, &err);
    schema.release(&schema);
    if (status == EDDY_OK)
        return EDDY_EXIT_SUCCESS;
    return eddy_cli_fail(status == EDDY_EINVAL ? EDDY_EXIT_USAGE : EDDY_EXIT_FAILURE, "%s",
                         err.message);
}

static int copy_rows(eddy_arrow_writer *writer, eddy_scan *scan) {
    eddy_error err;
    struct ArrowArray batch;
    eddy_status status = eddy_scan_next_arrow(&batch, scan, &err);
    while (status == EDDY_OK && batch.release != NULL) {
        status = eddy_arrow_writer_append(writer, NULL, &batch, &err);
        if (status == EDDY_OK)
            status = eddy_scan_next_arrow(&batch, scan, &err);
    }
    if (status == EDDY_OK)
        status = eddy_arrow_writer_finish(writer, &err);
    return status == EDDY_OK ? EDDY_EXIT_SUCCESS
                             : eddy_cli_fail(EDDY_EXIT_FAILURE, "%s", err.message);
}

// Reading is the lesser part of the work, so the threads go to the writer.
static int convert(eddy_context *context, const eddy_file *file, const char *path,
                   eddy_writer_options options) {
    eddy_error err;
    eddy_metadata *metadata = NULL;
    eddy_scan *scan = NULL;
    eddy_arrow_writer *writer = NULL;
    int status = EDDY_EXIT_SUCCESS;
    if (eddy_file_metadata(&metadata, file, &err) != EDDY_OK ||
        eddy_scan_new(&scan, file, NULL, &err) != EDDY_OK)
        status = eddy_cli_fail(EDDY_EXIT_FAILURE, "%s", err.message);
    if (status == EDDY_EXIT_SUCCESS) {
        options.metadata = eddy_metadata_pairs(metadata);
        options.metadata_count = eddy_metadata_count(metadata);
        status = start_writer(&writer, context, path, scan, &options);
    }
    if (status == EDDY_EXIT_SUCCESS)
        status = copy_rows(writer, scan);
    eddy_arrow_writer_release(writer);
    eddy_scan_release(scan);
    eddy_metadata_release(metadata);
    return status;
}

static int run_convert(eddy_context *context, const eddy_cli_arguments *arguments) {
    eddy_writer_options options;
    eddy_file *file = NULL;
    int status = parse_options(&options, arguments->values);
    if (status == EDDY_EXIT_SUCCESS)
        status = check_paths(arguments);
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_open_files(&file, context, arguments->operands, 1);
    if (status == EDDY_EXIT_SUCCESS)
        status = convert(context, file, arguments->operands[1], options);
    eddy_file_release(file);
    return status;
}

const eddy_cli_command eddy_cli_convert = {
    .name = "convert",
    .operands = "IN OUT",
    .summary = "Write a Vortex file anew, to recompress it or for older readers",
    .flags =
        {
            [FLAG_COMPACT] = {"--compact", NULL, "Also use pco and zstd: smaller, and slower"},
            [FLAG_OLDEST_READER] = {"--oldest-reader", "V",
                                    "The oldest release of Vortex that must read it, from 0.36"},
            [FLAG_THREADS] = {"--threads", "N", "Work on N threads (default: one for each CPU)"},
            [FLAG_NO_SYNC] = {"--no-sync", NULL, "Do not wait for OUT to reach the disk"},
            [FLAG_NO_CHECKSUMS] = {"--no-checksums", NULL, "Write no checksums"},
        },
    .examples = "  eddy convert trips.vortex small.vortex --compact\n"
                "  eddy convert trips.vortex trips.vortex --oldest-reader 0.36\n"
                "\nThe Arrow schema and the user metadata are kept. OUT may be IN: it is replaced\n"
                "all at once, and only if all goes well.\n",
    .run = run_convert,
};
