#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/os_error.h"
#include "io/source.h"

typedef struct file_source {
    eddy_source base;
    int descriptor;
    char path[];
} file_source;

static eddy_status read_one(const file_source *source, eddy_read_request request, eddy_error *err) {
    for (size_t done = 0; done < request.size;) {
        ssize_t got = pread(source->descriptor, (uint8_t *)request.into + done, request.size - done,
                            (off_t)(request.offset + done));
        if (got < 0 && errno != EINTR)
            return eddy_fail_os(err, errno, "read", source->path);
        if (got == 0)
            return eddy_fail(err, EDDY_EIO,
                             "%s has shrunk since it was opened: it ends before byte %" PRIu64,
                             source->path, request.offset + done);
        done += (size_t)EDDY_MAX(got, 0);
    }
    return EDDY_OK;
}

static eddy_status read_file(eddy_source *source, const eddy_read_request *requests, size_t count,
                             eddy_error *err) {
    for (size_t i = 0; i < count; i++)
        EDDY_TRY(read_one((file_source *)source, requests[i], err));
    return EDDY_OK;
}

static void close_file(eddy_source *source) {
    file_source *file = (file_source *)source;
    if (file->descriptor >= 0)
        (void)close(file->descriptor);
    eddy_free(source->context, file, sizeof *file + strlen(file->path) + 1);
}

static eddy_status open_descriptor(file_source *source, eddy_error *err) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    do
        source->descriptor = open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    while (source->descriptor < 0 && errno == EINTR);
    struct stat status;
    if (source->descriptor < 0 || fstat(source->descriptor, &status) != 0)
        return eddy_fail_os(err, errno, "open", source->path);
    if (S_ISDIR(status.st_mode))
        return eddy_fail_os(err, EISDIR, "open", source->path);
    if (!S_ISREG(status.st_mode))
        return eddy_fail(
            err, EDDY_EIO,
            "cannot open %s: it is not a regular file, and a Vortex file is read from its end",
            source->path);
    source->base.size = (uint64_t)status.st_size;
    return EDDY_OK;
}

eddy_status eddy_source_open_file(eddy_source **out, eddy_context *context, const char *path,
                                  eddy_error *err) {
    *out = NULL;
    size_t path_size = strlen(path) + 1;
    file_source *source = eddy_allocate(context, sizeof *source + path_size);
    if (source == NULL)
        return eddy_fail_memory(err);
    memcpy(source->path, path, path_size);
    source->base = (eddy_source){context, source->path, 0, EDDY_PREAD_COST, read_file, close_file};
    eddy_status status = open_descriptor(source, err);
    if (status == EDDY_OK)
        *out = &source->base;
    else
        close_file(&source->base);
    return status;
}
