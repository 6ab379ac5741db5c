// `eddy inspect`.
#include "inspect.h"

#include <stdlib.h>

#include "files.h"
#include "progress.h"
#include "streams.h"

eddy_cli_text eddy_cli_dtype_text(const eddy_dtype *dtype) {
    eddy_cli_text text = {0};
    eddy_cli_append_repeated(&text, " ", eddy_dtype_format(NULL, 0, dtype) + 1);
    if (!text.is_short)
        text.size = eddy_dtype_format((char *)text.data, text.size, dtype);
    return text;
}

static int inspect_columns(eddy_cli_inspection *inspection) {
    size_t count = eddy_dtype_field_count(eddy_file_dtype(inspection->file));
    inspection->columns = (eddy_column_report **)calloc(count + 1, sizeof(eddy_column_report *));
    if (inspection->columns == NULL)
        return eddy_cli_fail(EDDY_EXIT_FAILURE, "out of memory");
    inspection->column_count = count;
    eddy_error err;
    eddy_cli_progress_start("Inspecting");
    for (size_t i = 0; i < count; i++) {
        eddy_cli_progress_set((double)i / (double)count);
        if (eddy_file_inspect(&inspection->columns[i], inspection->file, i, &err) != EDDY_OK)
            return eddy_cli_fail(EDDY_EXIT_FAILURE, "%s", err.message);
    }
    return EDDY_EXIT_SUCCESS;
}

static int run_inspect(const eddy_cli_job *job) {
    const eddy_cli_arguments *arguments = &job->arguments;
    if (arguments->operand_count != 1)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "inspect needs one FILE; see 'eddy inspect --help'");
    eddy_file *file = NULL;
    int status = eddy_cli_open_file(&file, job, arguments->operands[0]);
    eddy_cli_name name = eddy_cli_name_of(arguments->operands[0]);
    eddy_cli_inspection inspection = {.context = job->context, .path = name.text, .file = file};
    if (status == EDDY_EXIT_SUCCESS)
        status = inspect_columns(&inspection);
    if (status == EDDY_EXIT_SUCCESS) {
        eddy_cli_text text = {0};
        if (eddy_cli_has(job, EDDY_FLAG_JSON))
            eddy_cli_inspection_json(&text, &inspection);
        else
            eddy_cli_inspection_text(&text, &inspection);
        status = eddy_cli_print(&text);
    }
    for (size_t i = 0; i < inspection.column_count; i++)
        eddy_column_report_release(inspection.columns[i]);
    free((void *)inspection.columns);
    eddy_file_release(file);
    return status;
}

static const eddy_cli_flag_id FLAGS[] = {EDDY_FLAG_JSON, EDDY_FLAG_EXPANSION_LIMIT, EDDY_FLAG_QUIET,
                                         EDDY_FLAG_END};
static const eddy_cli_section SECTIONS[] = {{"Options", FLAGS}, {0}};

const eddy_cli_command eddy_cli_inspect = {
    .name = "inspect",
    .operands = "FILE",
    .summary = "Show the columns of a file: sizes, statistics and encodings",
    .description = "A line for each column is followed by the tree of its layouts and encodings.\n",
    .sections = SECTIONS,
    .examples = "eddy inspect trips.vortex\n"
                "eddy inspect trips.vortex --json\n",
    .run = run_inspect,
};
