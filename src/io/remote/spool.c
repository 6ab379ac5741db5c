#include "io/remote/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/os_error.h"

static const char *folder(void) {
    const char *path = secure_getenv("TMPDIR");
    return path != NULL && path[0] != '\0' ? path : "/tmp";
}

static eddy_status fail(eddy_error *err, int code) {
    eddy_fail_os(err, code, "keep a temporary copy in", folder());
    if (err != NULL)
        err->os_error = 0; // It is not the object that is missing or refused.
    return EDDY_EIO;
}

static eddy_status open_file(eddy_spool *spool, eddy_error *err) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/eddy-XXXXXX", folder());
    spool->descriptor = mkostemp(path, O_CLOEXEC);
    if (spool->descriptor < 0)
        return fail(err, errno);
    (void)unlink(path);
    spool->is_open = true;
    return EDDY_OK;
}

eddy_status eddy_spool_append(eddy_spool *spool, eddy_bytes bytes, eddy_error *err) {
    if (!spool->is_open)
        EDDY_TRY(open_file(spool, err));
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = write(spool->descriptor, bytes.data + done, bytes.size - done);
        if (written < 0 && errno != EINTR)
            return fail(err, errno);
        done += (size_t)EDDY_MAX(written, 0);
    }
    spool->size += bytes.size;
    return EDDY_OK;
}

eddy_status eddy_spool_map(eddy_bytes *out, eddy_spool *spool, eddy_error *err) {
    *out = (eddy_bytes){0};
    if (spool->size == 0)
        return EDDY_OK;
    void *mapping = mmap(NULL, spool->size, PROT_READ, MAP_SHARED, spool->descriptor, 0);
    if (mapping == MAP_FAILED)
        return fail(err, errno);
    (void)close(spool->descriptor);
    spool->is_open = false;
    spool->mapping = mapping;
    *out = (eddy_bytes){mapping, spool->size};
    return EDDY_OK;
}

void eddy_spool_release(eddy_spool *spool) {
    if (spool->mapping != NULL)
        (void)munmap(spool->mapping, spool->size);
    if (spool->is_open)
        (void)close(spool->descriptor);
    *spool = (eddy_spool){0};
}
