// `eddy query`.
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "files.h"
#include "output.h"
#include "progress.h"
#include "streams.h"

typedef struct query {
    eddy_scan_options scan;
    eddy_row_range *ranges; // Owned; `scan` points to them.
    eddy_cli_output output;
    size_t skipped_files;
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
    out->scan.has_rows = true;
    out->scan.rows = out->ranges;
    out->scan.row_range_count = count;
    return EDDY_EXIT_SUCCESS;
}

static int parse_query(query *out, const eddy_cli_job *job) {
    const char *const *values = job->arguments.values;
    const char *path = eddy_cli_has(job, EDDY_FLAG_OUTPUT) ? values[EDDY_FLAG_OUTPUT] : "-";
    eddy_cli_format usual =
        eddy_cli_has(job, EDDY_FLAG_SPREADSHEET) ? EDDY_FORMAT_CSV : EDDY_FORMAT_TABLE;
    int status = eddy_cli_choose_output(&out->output, job, path, EDDY_FLAG_FORMAT, usual);
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_get_text_options(&out->output, job, true);
    out->scan = (eddy_scan_options){
        .struct_size = sizeof out->scan,
        .select = values[EDDY_FLAG_SELECT],
        .where = values[EDDY_FLAG_WHERE],
        .row_index_name = values[EDDY_FLAG_ROW_INDEX],
        .has_limit = eddy_cli_has(job, EDDY_FLAG_LIMIT),
        .no_pruning = eddy_cli_has(job, EDDY_FLAG_NO_PRUNING),
        .no_checksums = eddy_cli_has(job, EDDY_FLAG_NO_CHECKSUMS),
        .threads = job->threads,
        .strings = eddy_cli_best_strings(&out->output),
        .progress = eddy_cli_progress_sink,
    };
    if (status == EDDY_EXIT_SUCCESS && eddy_cli_has(job, EDDY_FLAG_ROWS))
        status = parse_rows(out, values[EDDY_FLAG_ROWS]);
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_get_number(&out->scan.limit, job, EDDY_FLAG_LIMIT, 0, UINT64_MAX);
    return status;
}

// Files that `where` rules out stay closed, unless it is NULL.
static int open_table(eddy_file **out, const eddy_cli_job *job, query *plan, const char *where) {
    eddy_paths_options options = {
        .struct_size = sizeof options,
        .file_options = &job->file_options,
        .no_partitions = eddy_cli_has(job, EDDY_FLAG_NO_PARTITIONS),
        .where = where,
        .skipped_count = &plan->skipped_files,
    };
    return eddy_cli_open_table(out, job, job->arguments.operands, job->arguments.operand_count,
                               &options);
}

static int start_scan(eddy_scan **out, const eddy_cli_job *job, query *plan) {
    // Rows are numbered through all the files.
    bool needs_all =
        plan->scan.no_pruning || plan->scan.rows != NULL || plan->scan.row_index_name != NULL;
    eddy_file *file = NULL;
    int opening = open_table(&file, job, plan, needs_all ? NULL : plan->scan.where);
    if (opening != EDDY_EXIT_SUCCESS)
        return opening;
    eddy_error err;
    eddy_status status = eddy_scan_new(out, file, &plan->scan, &err);
    eddy_file_release(file);
    if (status != EDDY_OK && plan->skipped_files > 0) {
        // The query may name a column that only the other files have.
        opening = open_table(&file, job, plan, NULL);
        if (opening != EDDY_EXIT_SUCCESS)
            return opening;
        status = eddy_scan_new(out, file, &plan->scan, &err);
        eddy_file_release(file);
    }
    if (status == EDDY_OK)
        return EDDY_EXIT_SUCCESS;
    // No data has been read yet, so any other failure is the query's.
    bool is_external = status == EDDY_ENOMEM || status == EDDY_EIO || status == EDDY_ECORRUPT ||
                       status == EDDY_EUNSUPPORTED;
    return eddy_cli_fail(is_external ? EDDY_EXIT_FAILURE : EDDY_EXIT_USAGE, "%s", err.message);
}

static int explain(const eddy_scan *scan, const query *plan) {
    eddy_cli_text text = {0};
    if (plan->skipped_files > 0) {
        eddy_cli_append_string(&text, "partitions: ");
        eddy_cli_append_count(&text, plan->skipped_files, "file");
        eddy_cli_append_string(&text, " ruled out\n");
    }
    size_t start = text.size;
    eddy_cli_append_repeated(&text, " ", eddy_scan_explain(NULL, 0, scan) + 1);
    if (!text.is_short) {
        eddy_scan_explain((char *)text.data + start, text.size - start, scan);
        eddy_cli_note((const char *)text.data);
    }
    free(text.data);
    return text.is_short ? eddy_cli_fail(EDDY_EXIT_FAILURE, "out of memory") : EDDY_EXIT_SUCCESS;
}

static int run_query(const eddy_cli_job *job) {
    if (job->arguments.operand_count == 0)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "query needs a FILE; see 'eddy query --help'");
    query plan = {0};
    eddy_cli_rows rows = {.context = job->context};
    int status = parse_query(&plan, job);
    if (status == EDDY_EXIT_SUCCESS)
        status = start_scan(&rows.scan, job, &plan);
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_write_rows(&plan.output, job, &rows, "Scanning");
    if (status == EDDY_EXIT_SUCCESS && eddy_cli_has(job, EDDY_FLAG_EXPLAIN))
        status = explain(rows.scan, &plan);
    eddy_cli_rows_close(&rows);
    free(plan.ranges);
    return status;
}

static const eddy_cli_flag_id GENERAL[] = {
    EDDY_FLAG_SELECT,       EDDY_FLAG_WHERE,   EDDY_FLAG_ROWS,          EDDY_FLAG_LIMIT,
    EDDY_FLAG_ROW_INDEX,    EDDY_FLAG_EXPLAIN, EDDY_FLAG_NO_PARTITIONS, EDDY_FLAG_NO_PRUNING,
    EDDY_FLAG_NO_CHECKSUMS, EDDY_FLAG_THREADS, EDDY_FLAG_MEMORY_LIMIT,  EDDY_FLAG_EXPANSION_LIMIT,
    EDDY_FLAG_QUIET,        EDDY_FLAG_END};
static const eddy_cli_flag_id WRITING[] = {
    EDDY_FLAG_FORMAT,     EDDY_FLAG_OUTPUT,      EDDY_FLAG_DELIMITER, EDDY_FLAG_NO_HEADER,
    EDDY_FLAG_NULL_VALUE, EDDY_FLAG_SPREADSHEET, EDDY_FLAG_COMPACT,   EDDY_FLAG_OLDEST_READER,
    EDDY_FLAG_NO_SYNC,    EDDY_FLAG_END};
static const eddy_cli_section SECTIONS[] = {{"Options", GENERAL}, {"Writing", WRITING}, {0}};

const eddy_cli_command eddy_cli_query = {
    .name = "query",
    .operands = "FILE...",
    .summary = "Give the rows of Vortex files, filtered and computed with SQL",
    .description =
        "A FILE may be a folder, a glob (with ** for any number of folders), or - for standard "
        "input. Several files are one table, with their columns matched by name. Folders such as "
        "year=2024 are columns too, and files that --where rules out by them are not opened.\n",
    .sections = SECTIONS,
    .examples =
        "eddy query trips.vortex --limit 10\n"
        "eddy query trips.vortex --select \"city, fare + tip AS paid\" --where \"tip > 5\"\n"
        "eddy query trips.vortex --rows 0,2..4 --format jsonl\n"
        "eddy query trips/ --where \"year = 2024\" --select \"count(*), avg(fare)\"\n"
        "eddy query 'trips/**/*.vortex' --where \"city = 'Lima'\" --output lima.csv\n",
    .run = run_query,
};
