// A source on a local file. It holds a descriptor while the context has one to spare, and otherwise
// opens the file for each read.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/os_error.h"
#include "io/source.h"

// A read then takes four system calls, one of which walks a path.
enum {
    REOPENING_COST = 8 * EDDY_PREAD_COST
};

typedef struct file_source {
    eddy_source base; // Its name, the path as given, is the end of `path`.
    int descriptor;   // -1 if none is held.
    struct stat opened;
    atomic_bool has_changed; // For good, since caches may hold some of the new bytes.
    char path[];             // Absolute if no descriptor is held.
} file_source;

// The time of the last change of status is left out: renaming and unlinking set it.
static bool is_as_opened(const file_source *source, const struct stat *now) {
    const struct stat *opened = &source->opened;
    return now->st_dev == opened->st_dev && now->st_ino == opened->st_ino &&
           now->st_size == opened->st_size && now->st_mtim.tv_sec == opened->st_mtim.tv_sec &&
           now->st_mtim.tv_nsec == opened->st_mtim.tv_nsec;
}

static eddy_status compare(file_source *source, const struct stat *now, eddy_error *err) {
    if (is_as_opened(source, now) && !atomic_load(&source->has_changed))
        return EDDY_OK;
    atomic_store(&source->has_changed, true);
    const char *change = "has changed";
    if (now->st_ino != source->opened.st_ino)
        change = "has been replaced";
    else if (now->st_size < source->opened.st_size)
        change = "has shrunk";
    return eddy_fail(err, EDDY_EIO, "%s %s since it was opened", source->base.name, change);
}

static eddy_status check_file(eddy_source *base, eddy_error *err) {
    file_source *source = (file_source *)base;
    struct stat now;
    if ((source->descriptor >= 0 ? fstat(source->descriptor, &now) : stat(source->path, &now)) != 0)
        return eddy_fail_os(err, errno, "read", base->name);
    return compare(source, &now, err);
}

static eddy_status open_descriptor(int *out, struct stat *status, const file_source *source,
                                   eddy_error *err) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    do
        *out = open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    while (*out < 0 && errno == EINTR);
    if (*out < 0 || fstat(*out, status) != 0)
        return eddy_fail_os(err, errno, "open", source->base.name);
    return EDDY_OK;
}

static eddy_status read_requests(const eddy_source *source, int descriptor,
                                 const eddy_read_request *requests, size_t count, eddy_error *err) {
    size_t unpolled = 0;
    for (const eddy_read_request *request = requests; request < requests + count; request++) {
        for (size_t done = 0; done < request->size;) {
            if (unpolled >= EDDY_BYTES_PER_POLL) {
                EDDY_TRY(eddy_poll(source->context, err));
                unpolled = 0;
            }
            size_t size = EDDY_MIN(request->size - done, EDDY_BYTES_PER_POLL);
            ssize_t got = pread(descriptor, (uint8_t *)request->into + done, size,
                                (off_t)(request->offset + done));
            if (got < 0 && errno != EINTR)
                return eddy_fail_os(err, errno, "read", source->name);
            if (got == 0)
                return eddy_fail(err, EDDY_EIO,
                                 "%s has shrunk since it was opened: it ends before byte %" PRIu64,
                                 source->name, request->offset + done);
            done += (size_t)EDDY_MAX(got, 0);
            // A signal may be the one that cancels.
            unpolled += got > 0 ? (size_t)got : EDDY_BYTES_PER_POLL;
        }
    }
    return EDDY_OK;
}

static eddy_status read_file(eddy_source *base, const eddy_read_request *requests, size_t count,
                             eddy_error *err) {
    file_source *source = (file_source *)base;
    if (source->descriptor >= 0)
        return read_requests(base, source->descriptor, requests, count, err);
    int descriptor = -1;
    struct stat now;
    eddy_status status = open_descriptor(&descriptor, &now, source, err);
    if (status == EDDY_OK)
        status = compare(source, &now, err);
    if (status == EDDY_OK)
        status = read_requests(base, descriptor, requests, count, err);
    if (descriptor >= 0)
        (void)close(descriptor);
    return status;
}

static void close_file(eddy_source *base) {
    file_source *source = (file_source *)base;
    if (source->descriptor >= 0) {
        (void)close(source->descriptor);
        eddy_budget_return(&base->context->descriptors, 1);
    }
    eddy_free(base->context, source, sizeof *source + strlen(source->path) + 1);
}

static eddy_status open_first(int *out, file_source *source, eddy_error *err) {
    EDDY_TRY(open_descriptor(out, &source->opened, source, err));
    if (S_ISDIR(source->opened.st_mode))
        return eddy_fail_os(err, EISDIR, "open", source->base.name);
    if (!S_ISREG(source->opened.st_mode))
        return eddy_fail(err, EDDY_EIO,
                         "cannot open %s: it is not a regular file, so it cannot be read out of "
                         "order; copy it to one first",
                         source->base.name);
    source->base.size = (uint64_t)source->opened.st_size;
    struct timespec modified = source->opened.st_mtim;
    source->base.version = (uint64_t)modified.tv_sec * 1000000000 + (uint64_t)modified.tv_nsec;
    return EDDY_OK;
}

static eddy_status new_source(file_source **out, eddy_context *context, const char *path,
                              bool is_reopened, eddy_error *err) {
    // The process may move to another directory before the file is opened again.
    char directory[PATH_MAX] = "";
    bool is_anchored = is_reopened && path[0] != '/' && path[0] != '\0';
    if (is_anchored && getcwd(directory, sizeof directory) == NULL)
        return eddy_fail_os(err, errno, "open", path);
    size_t name_start = strlen(directory) + is_anchored;
    size_t path_size = name_start + strlen(path) + 1;
    file_source *source = *out = eddy_allocate_zeroed(context, sizeof *source + path_size);
    if (source == NULL)
        return eddy_fail_memory(err);
    (void)snprintf(source->path, path_size, "%s%s%s", directory, is_anchored ? "/" : "", path);
    source->descriptor = -1;
    source->base = (eddy_source){
        .context = context,
        .name = source->path + name_start,
        .request_cost = is_reopened ? REOPENING_COST : EDDY_PREAD_COST,
        .read = read_file,
        .close = close_file,
        .check = check_file,
    };
    return EDDY_OK;
}

eddy_status eddy_source_open_file(eddy_source **out, eddy_context *context, const char *path,
                                  eddy_error *err) {
    *out = NULL;
    bool holds_descriptor = eddy_budget_take(&context->descriptors, 1);
    file_source *source = NULL;
    int descriptor = -1;
    eddy_status status = new_source(&source, context, path, !holds_descriptor, err);
    if (status == EDDY_OK)
        status = open_first(&descriptor, source, err);
    if (status == EDDY_OK && holds_descriptor)
        source->descriptor = descriptor;
    else if (descriptor >= 0)
        (void)close(descriptor);
    if (status == EDDY_OK) {
        *out = &source->base;
        return EDDY_OK;
    }
    if (holds_descriptor)
        eddy_budget_return(&context->descriptors, 1);
    if (source != NULL)
        close_file(&source->base);
    return status;
}
