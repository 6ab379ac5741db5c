// `eddy verify`.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "display.h"
#include "files.h"
#include "progress.h"
#include "streams.h"

typedef struct check {
    const char *path;
    uint64_t fault_count;
    uint64_t warning_count;
    int write_error;
} check;

static void start_line(eddy_cli_text *line, const check *state) {
    eddy_cli_append_escaped(line, eddy_bytes_of(state->path));
    eddy_cli_append_format(line, ": ");
}

// The check goes on if the reader has gone away, since the exit status is its verdict.
static void finish_line(eddy_cli_text *line, check *state) {
    eddy_cli_append_format(line, "\n");
    if (state->write_error == 0)
        state->write_error = eddy_cli_flush(line);
    free(line->data);
}

static bool print_finding(void *user, const eddy_finding *finding) {
    check *state = user;
    bool is_fault = finding->status != EDDY_OK;
    state->fault_count += is_fault;
    state->warning_count += !is_fault;
    eddy_cli_text line = {0};
    start_line(&line, state);
    eddy_cli_append_format(&line, "%s: ", is_fault ? "fault" : "warning");
    if (finding->column.size > 0) {
        eddy_cli_append_format(&line, "column ");
        eddy_cli_append_escaped(&line, finding->column);
        eddy_cli_append_format(&line, ", ");
    }
    eddy_cli_append_format(&line, "rows %" PRIu64 "..%" PRIu64 ": ", finding->rows.start,
                           finding->rows.stop);
    eddy_cli_append_escaped(&line, eddy_bytes_of(finding->message));
    finish_line(&line, state);
    return true;
}

static void print_verdict(check *state, const eddy_file *file) {
    eddy_cli_text line = {0};
    start_line(&line, state);
    if (state->fault_count > 0)
        eddy_cli_append_count(&line, state->fault_count, "fault");
    else
        eddy_cli_append_format(&line, "ok");
    if (state->warning_count > 0) {
        eddy_cli_append_format(&line, ", ");
        eddy_cli_append_count(&line, state->warning_count, "warning");
    }
    eddy_cli_append_format(&line, " (");
    eddy_cli_append_count(&line, eddy_file_row_count(file), "row");
    eddy_cli_append_format(&line, ", ");
    eddy_cli_append_count(&line, eddy_dtype_field_count(eddy_file_dtype(file)), "column");
    eddy_cli_append_format(&line, ")");
    finish_line(&line, state);
}

static bool is_sound(const eddy_cli_job *job, const char *path, int *write_error) {
    eddy_file *file = NULL;
    if (eddy_cli_open_file(&file, job, path) != EDDY_EXIT_SUCCESS)
        return false;
    eddy_cli_name name = eddy_cli_name_of(path);
    check state = {.path = name.text, .write_error = *write_error};
    eddy_error err;
    eddy_verify_options options = {.struct_size = sizeof options,
                                   .progress = eddy_cli_progress_sink};
    eddy_cli_progress_start("Verifying");
    eddy_status status = eddy_file_verify(file, &options, print_finding, &state, &err);
    if (status == EDDY_OK)
        print_verdict(&state, file);
    else
        eddy_cli_fail(EDDY_EXIT_FAILURE, "cannot finish checking %s: %s", name.text, err.message);
    eddy_file_release(file);
    *write_error = state.write_error;
    return status == EDDY_OK && state.fault_count == 0;
}

static int run_verify(const eddy_cli_job *job) {
    const eddy_cli_arguments *arguments = &job->arguments;
    if (arguments->operand_count == 0)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "verify needs a FILE; see 'eddy verify --help'");
    bool are_sound = true;
    int write_error = 0;
    for (size_t i = 0; i < arguments->operand_count; i++)
        are_sound &= is_sound(job, arguments->operands[i], &write_error);
    int status = eddy_cli_after_write(write_error);
    return are_sound ? status : EDDY_EXIT_FAILURE;
}

static const eddy_cli_flag_id FLAGS[] = {EDDY_FLAG_EXPANSION_LIMIT, EDDY_FLAG_QUIET, EDDY_FLAG_END};
static const eddy_cli_section SECTIONS[] = {{"Options", FLAGS}, {0}};

const eddy_cli_command eddy_cli_verify = {
    .name = "verify",
    .operands = "FILE...",
    .summary = "Decode every value, and check statistics and checksums",
    .description =
        "Each finding names its column and rows. A fault gives exit status 1. A warning, "
        "about something that Eddy does not rely on, does not.\n",
    .sections = SECTIONS,
    .examples = "eddy verify trips.vortex\n"
                "eddy verify trips/*/*.vortex\n",
    .run = run_verify,
};
