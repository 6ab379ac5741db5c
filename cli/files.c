#include "files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "streams.h"

static int open_file(eddy_file **out, eddy_context *context, const char *path) {
    eddy_error err;
    if (eddy_file_open(out, context, path, NULL, &err) == EDDY_OK)
        return EDDY_EXIT_SUCCESS;
    if (strstr(err.message, path) != NULL)
        return eddy_cli_fail(EDDY_EXIT_FAILURE, "%s", err.message);
    return eddy_cli_fail(EDDY_EXIT_FAILURE, "%s: %s", path, err.message);
}

// Every file of a table stays open, and the usual soft limit is only 1,024.
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int eddy_cli_open_files(eddy_file **out, eddy_context *context, char *const *paths, size_t count) {
    *out = NULL;
    if (count == 1)
        return open_file(out, context, paths[0]);
    allow_many_files();
    eddy_file **files = calloc(count, sizeof *files);
    if (files == NULL)
        return eddy_cli_fail(EDDY_EXIT_FAILURE, "out of memory");
    int status = EDDY_EXIT_SUCCESS;
    for (size_t i = 0; i < count && status == EDDY_EXIT_SUCCESS; i++)
        status = open_file(&files[i], context, paths[i]);
    eddy_error err;
    if (status == EDDY_EXIT_SUCCESS && eddy_file_concatenate(out, files, count, &err) != EDDY_OK)
        status = eddy_cli_fail(EDDY_EXIT_FAILURE, "%s", err.message);
    for (size_t i = 0; i < count; i++)
        eddy_file_release(files[i]);
    free(files);
    return status;
}
