// `eddy query`.
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "files.h"
#include "streams.h"
#include "table.h"

enum {
    FLAG_SELECT,
    FLAG_WHERE,
    FLAG_ROWS,
    FLAG_LIMIT,
    FLAG_FORMAT,
    FLAG_ROW_INDEX,
    FLAG_THREADS,
    FLAG_NO_PRUNING,
    FLAG_NO_CHECKSUMS,
    FLAG_EXPLAIN,
};

enum {
    MAX_THREADS = 1024
};

typedef struct query {
    eddy_scan_options scan;
    eddy_row_range *ranges; // Owned; `scan` points to them.
    bool is_table;
    eddy_text_options text; // Unless it is a table.
} query;

static bool take_range(eddy_row_range *out, const char **text) {
    *text += strspn(*text, " ");
    if (!eddy_cli_take_number(&out->start, text))
        return false;
    out->stop = out->start + 1;
    if (strncmp(*text, "..", 2) == 0) {
        *text += 2;
        if (!eddy_cli_take_number(&out->stop, text))
            return false;
    }
    *text += strspn(*text, " ");
    return out->start <= out->stop && (**text == ',' || **text == '\0');
}

static int parse_rows(query *out, const char *text) {
    size_t count = 1;
    for (const char *at = text; *at != '\0'; at++)
        count += *at == ',';
    out->ranges = calloc(count, sizeof *out->ranges);
    if (out->ranges == NULL)
        return eddy_cli_fail(EDDY_EXIT_FAILURE, "out of memory");
    for (size_t i = 0; i < count; i++, text++) {
        const char *item = text;
        if (!take_range(&out->ranges[i], &text))
            return eddy_cli_fail(
                EDDY_EXIT_USAGE,
                "--rows takes row numbers and rising ranges, such as 1,5,10..20, not '%.*s'",
                (int)strcspn(item, ","), item);
    }
    out->scan.rows = out->ranges;
    out->scan.row_range_count = count;
    return EDDY_EXIT_SUCCESS;
}

static int parse_format(query *out, const char *name) {
    out->is_table = name == NULL || strcmp(name, "table") == 0;
    if (out->is_table)
        return EDDY_EXIT_SUCCESS;
    bool is_csv = strcmp(name, "csv") == 0;
    if (!is_csv && strcmp(name, "jsonl") != 0)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "--format is table, csv or jsonl, not '%s'", name);
    out->text = (eddy_text_options){.struct_size = sizeof out->text,
                                    .format = is_csv ? EDDY_TEXT_CSV : EDDY_TEXT_JSON_LINES};
    return EDDY_EXIT_SUCCESS;
}

static int parse_query(query *out, const char *const *values) {
    out->scan = (eddy_scan_options){
        .struct_size = sizeof out->scan,
        .select = values[FLAG_SELECT],
        .where = values[FLAG_WHERE],
        .row_index_name = values[FLAG_ROW_INDEX],
        .has_limit = values[FLAG_LIMIT] != NULL,
        .no_pruning = values[FLAG_NO_PRUNING] != NULL,
        .no_checksums = values[FLAG_NO_CHECKSUMS] != NULL,
        .strings = EDDY_STRINGS_VIEW,
    };
    uint64_t threads = eddy_available_threads();
    int status = parse_format(out, values[FLAG_FORMAT]);
    if (status == EDDY_EXIT_SUCCESS && values[FLAG_ROWS] != NULL)
        status = parse_rows(out, values[FLAG_ROWS]);
    if (status == EDDY_EXIT_SUCCESS && values[FLAG_LIMIT] != NULL)
        status =
            eddy_cli_parse_number(&out->scan.limit, "--limit", values[FLAG_LIMIT], 0, UINT64_MAX);
    if (status == EDDY_EXIT_SUCCESS && values[FLAG_THREADS] != NULL)
        status = eddy_cli_parse_number(&threads, "--threads", values[FLAG_THREADS], 1, MAX_THREADS);
    out->scan.threads = (unsigned)threads;
    return status;
}

static int start_scan(eddy_scan **out, const eddy_file *file, const query *plan) {
    eddy_error err;
    eddy_status status = eddy_scan_new(out, file, &plan->scan, &err);
    if (status == EDDY_OK)
        return EDDY_EXIT_SUCCESS;
    // No data has been read yet, so any other failure is the query's.
    bool is_external = status == EDDY_ENOMEM || status == EDDY_EIO || status == EDDY_ECORRUPT ||
                       status == EDDY_EUNSUPPORTED;
    return eddy_cli_fail(is_external ? EDDY_EXIT_FAILURE : EDDY_EXIT_USAGE, "%s", err.message);
}

static int print_rows(eddy_context *context, eddy_scan *scan, const query *plan) {
    eddy_error err;
    eddy_cli_table *table = NULL;
    eddy_text_writer *writer = NULL;
    const eddy_dtype *dtype = eddy_scan_dtype(scan);
    eddy_status printing = plan->is_table
                               ? eddy_cli_table_new(&table, context, dtype, &err)
                               : eddy_text_writer_new(&writer, context, dtype, eddy_cli_write, NULL,
                                                      &plan->text, &err);
    eddy_status reading = EDDY_OK;
    while (printing == EDDY_OK) {
        eddy_array *batch;
        reading = eddy_scan_next(&batch, scan, &err);
        if (batch == NULL)
            break;
        printing = plan->is_table ? eddy_cli_table_write(table, batch, &err)
                                  : eddy_text_writer_write(writer, batch, &err);
        eddy_array_release(batch);
    }
    if (reading == EDDY_OK && printing == EDDY_OK)
        printing = plan->is_table ? eddy_cli_table_finish(table, &err)
                                  : eddy_text_writer_finish(writer, &err);
    eddy_cli_table_free(table);
    eddy_text_writer_release(writer);

    if (printing == EDDY_EIO)
        return eddy_cli_after_write(err.os_error);
    if (reading != EDDY_OK || printing != EDDY_OK)
        return eddy_cli_fail(EDDY_EXIT_FAILURE, "%s", err.message);
    return EDDY_EXIT_SUCCESS;
}

static int explain(const eddy_scan *scan) {
    size_t capacity = eddy_scan_explain(NULL, 0, scan) + 1;
    char *text = malloc(capacity);
    if (text == NULL)
        return eddy_cli_fail(EDDY_EXIT_FAILURE, "out of memory");
    eddy_scan_explain(text, capacity, scan);
    eddy_cli_note(text);
    free(text);
    return EDDY_EXIT_SUCCESS;
}

static int run_query(eddy_context *context, const eddy_cli_arguments *arguments) {
    if (arguments->operand_count == 0)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "query needs a FILE; see 'eddy query --help'");
    query plan = {0};
    eddy_file *file = NULL;
    eddy_scan *scan = NULL;
    int status = parse_query(&plan, arguments->values);
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_open_files(&file, context, arguments->operands, arguments->operand_count);
    if (status == EDDY_EXIT_SUCCESS)
        status = start_scan(&scan, file, &plan);
    if (status == EDDY_EXIT_SUCCESS)
        status = print_rows(context, scan, &plan);
    if (status == EDDY_EXIT_SUCCESS && arguments->values[FLAG_EXPLAIN] != NULL)
        status = explain(scan);
    eddy_scan_release(scan);
    eddy_file_release(file);
    free(plan.ranges);
    return status;
}

const eddy_cli_command eddy_cli_query = {
    .name = "query",
    .operands = "FILE...",
    .summary = "Print the rows of Vortex files, filtered and computed with SQL",
    .flags =
        {
            [FLAG_SELECT] = {"--select", "EXPRS",
                             "Columns, expressions with AS, or aggregates (default: *)"},
            [FLAG_WHERE] = {"--where", "EXPR", "Keep the rows where this is true"},
            [FLAG_ROWS] = {"--rows", "LIST",
                           "Read these rows, from 0, in this order; 10..20 ends at 19"},
            [FLAG_LIMIT] = {"--limit", "N", "Print at most N rows"},
            [FLAG_FORMAT] = {"--format", "NAME", "table (the default), csv or jsonl"},
            [FLAG_ROW_INDEX] = {"--row-index", "NAME", "Add a column with each row's position"},
            [FLAG_THREADS] = {"--threads", "N", "Work on N threads (default: one for each CPU)"},
            [FLAG_NO_PRUNING] = {"--no-pruning", NULL, "Read even what the statistics rule out"},
            [FLAG_NO_CHECKSUMS] = {"--no-checksums", NULL, "Do not check what is read for damage"},
            [FLAG_EXPLAIN] = {"--explain", NULL,
                              "Then say on stderr what was pushed down and skipped"},
        },
    .examples =
        "  eddy query trips.vortex --limit 10\n"
        "  eddy query trips.vortex --select \"city, fare + tip AS paid\" --where \"tip > 5\"\n"
        "  eddy query trips.vortex --where \"day >= DATE '2024-01-01'\" --format csv\n"
        "  eddy query trips.vortex --rows 1,5,10..20 --format jsonl\n"
        "  eddy query 2023.vortex 2024.vortex --select \"count(*), avg(fare)\"\n"
        "\nSeveral files are read as one table, with their columns matched by name.\n",
    .run = run_query,
};
