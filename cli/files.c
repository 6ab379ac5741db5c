#include "files.h"

#include <string.h>
#include <sys/stat.h>

#include "progress.h"
#include "streams.h"

static bool is_same_path(void *given, const char *found) {
    return strcmp(given, found) == 0;
}

bool eddy_cli_names_many(const eddy_cli_job *job, const char *path) {
    return eddy_path_list_files(job->context, path, NULL, is_same_path, (void *)path, NULL) !=
           EDDY_OK;
}

// Only a name proves that a file is text; anything unknown is guessed to be.
static int refuse_other_format(const eddy_cli_input *input) {
    const eddy_cli_format_facts *facts = &eddy_cli_formats[input->format];
    bool is_guess = facts->is_text && eddy_cli_format_by_ending(input->name) != input->format;
    if (input->format == EDDY_FORMAT_VORTEX || is_guess)
        return EDDY_EXIT_SUCCESS;
    return eddy_cli_fail(EDDY_EXIT_FAILURE,
                         "%s is %s, not Vortex; 'eddy convert IN OUT.vortex' converts it",
                         input->name, facts->title);
}

int eddy_cli_open_input(eddy_file **out, const eddy_cli_job *job, eddy_cli_input *input) {
    int refusal = refuse_other_format(input);
    if (refusal != EDDY_EXIT_SUCCESS)
        return refusal;
    eddy_error err;
    eddy_status status;
    if (input->is_named) {
        status = eddy_file_open(out, job->context, input->name, &job->file_options, &err);
    } else {
        eddy_host_source source = eddy_cli_input_source(input);
        status = eddy_file_open_source(out, job->context, &source, &job->file_options, &err);
    }
    if (status == EDDY_OK)
        return EDDY_EXIT_SUCCESS;
    if (strstr(err.message, input->name) != NULL)
        return eddy_cli_fail(EDDY_EXIT_FAILURE, "%s", err.message);
    return eddy_cli_fail(EDDY_EXIT_FAILURE, "%s: %s", input->name, err.message);
}

int eddy_cli_open_file(eddy_file **out, const eddy_cli_job *job, const char *path) {
    *out = NULL;
    eddy_cli_input input;
    int status = eddy_cli_input_open(&input, job, path, EDDY_FORMAT_UNKNOWN);
    if (status == EDDY_EXIT_SUCCESS)
        status = eddy_cli_open_input(out, job, &input);
    eddy_cli_input_close(&input);
    return status;
}

static bool is_stream(const char *path) {
    struct stat facts;
    return eddy_cli_is_standard_input(path) || (stat(path, &facts) == 0 && S_ISFIFO(facts.st_mode));
}

// Says what a file is, if it is plainly something other than Vortex.
static bool explain_format(const eddy_cli_job *job, const char *path) {
    if (eddy_path_is_url(path) || eddy_cli_names_many(job, path))
        return false;
    eddy_cli_input input;
    bool has_explained =
        eddy_cli_input_open(&input, job, path, EDDY_FORMAT_UNKNOWN) != EDDY_EXIT_SUCCESS ||
        refuse_other_format(&input) != EDDY_EXIT_SUCCESS;
    eddy_cli_input_close(&input);
    return has_explained;
}

int eddy_cli_open_table(eddy_file **out, const eddy_cli_job *job, char *const *paths, size_t count,
                        const eddy_paths_options *options) {
    for (size_t i = 0; i < count; i++) {
        if (is_stream(paths[i]))
            return count == 1
                       ? eddy_cli_open_file(out, job, paths[0])
                       : eddy_cli_fail(EDDY_EXIT_USAGE,
                                       "'%s' is a stream, and must be the only FILE", paths[i]);
    }
    eddy_error err;
    eddy_cli_progress_start("Opening");
    eddy_status status =
        eddy_file_open_paths(out, job->context, (const char *const *)paths, count, options, &err);
    if (status == EDDY_OK)
        return EDDY_EXIT_SUCCESS;
    if (status == EDDY_ECORRUPT && count == 1 && explain_format(job, paths[0]))
        return EDDY_EXIT_FAILURE;
    bool blames_partition = status == EDDY_ETYPE && strstr(err.message, "partition") != NULL;
    return eddy_cli_fail(status == EDDY_EINVAL ? EDDY_EXIT_USAGE : EDDY_EXIT_FAILURE, "%s%s",
                         err.message,
                         blames_partition ? "; --no-partitions makes no columns of folders" : "");
}
