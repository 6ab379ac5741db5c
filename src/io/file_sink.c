// The all-or-nothing file. Its bytes go to a file without a name, which a kill cannot leave
// behind, or to a hidden one where the file system has no such thing.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "io/os_error.h"
#include "io/sink.h"

enum {
    MAX_LINKS = 40,
    MAX_NAME_TRIES = 100,
    PIECES_AT_ONCE = 16,
    WRITEBACK_STEP = 4 << 20
};

typedef struct file_sink {
    eddy_sink base;
    int descriptor;
    int folder; // -1 for a pipe, a device, or a file that the process has open.
    bool syncs;
    uint64_t size;
    uint64_t flushing_size; // How much is on its way to the disk.
    const char *name;       // Of the target, within its folder.
    char hidden_name[48];   // Empty unless a file of ours has that name.
    char own_link[32];      // Where /proc shows a file without a name; otherwise empty.
    char path[PATH_MAX];    // As it was given, for messages.
    char target[PATH_MAX];
    char link[PATH_MAX];
} file_sink;

static int open_in(int folder, const char *path, int flags, mode_t mode) {
    int descriptor = 0;
    do
        descriptor = openat(folder, path, flags | O_CLOEXEC, mode);
    while (descriptor < 0 && errno == EINTR);
    return descriptor;
}

// These helpers return 0 or an errno.
static int write_vectors(file_sink *sink, struct iovec *vectors, size_t count) {
    while (count > 0) {
        ssize_t written = writev(sink->descriptor, vectors, (int)count);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return written < 0 ? errno : ENOSPC;
        size_t left = (size_t)written;
        sink->size += left;
        for (; count > 0 && left >= vectors->iov_len; vectors++, count--)
            left -= vectors->iov_len;
        if (count > 0)
            *vectors = (struct iovec){(uint8_t *)vectors->iov_base + left, vectors->iov_len - left};
    }
    return 0;
}

static eddy_status write_file(eddy_sink *base, const eddy_bytes *pieces, size_t count,
                              eddy_error *err) {
    file_sink *sink = (file_sink *)base;
    for (size_t next = 0; next < count;) {
        struct iovec vectors[PIECES_AT_ONCE];
        size_t taken = 0;
        for (; next < count && taken < PIECES_AT_ONCE; next++) {
            if (pieces[next].size > 0)
                vectors[taken++] = (struct iovec){(void *)pieces[next].data, pieces[next].size};
        }
        int code = write_vectors(sink, vectors, taken);
        if (code != 0)
            return eddy_fail_os(err, code, "write", sink->path);
    }
    // The disk works while we compress, and the sync at the end has little left to wait for.
    uint64_t whole_steps = sink->size - sink->size % WRITEBACK_STEP;
    if (sink->syncs && whole_steps > sink->flushing_size) {
        (void)sync_file_range(sink->descriptor, (off_t)sink->flushing_size,
                              (off_t)(whole_steps - sink->flushing_size), SYNC_FILE_RANGE_WRITE);
        sink->flushing_size = whole_steps;
    }
    return EDDY_OK;
}

static int link_as(const file_sink *sink, const char *name) {
    return linkat(AT_FDCWD, sink->own_link, sink->folder, name, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

// Gives the open file a hidden name, or creates one if none is open.
static int take_hidden_name(file_sink *sink, mode_t mode) {
    int code = EEXIST;
    for (unsigned tries = 0; code == EEXIST && tries < MAX_NAME_TRIES; tries++) {
        struct timespec now = {0};
        (void)clock_gettime(CLOCK_REALTIME, &now);
        (void)snprintf(sink->hidden_name, sizeof sink->hidden_name, ".eddy-%x-%" PRIx64 ".tmp",
                       (unsigned)getpid(), (uint64_t)now.tv_nsec * MAX_NAME_TRIES + tries);
        if (sink->descriptor >= 0) {
            code = link_as(sink, sink->hidden_name);
        } else {
            sink->descriptor =
                open_in(sink->folder, sink->hidden_name, O_WRONLY | O_CREAT | O_EXCL, mode);
            code = sink->descriptor < 0 ? errno : 0;
        }
    }
    if (code != 0)
        sink->hidden_name[0] = '\0';
    return code;
}

// Some file systems cannot sync, and a folder that we may not list cannot be synced.
static int sync_descriptor(int descriptor) {
    while (fsync(descriptor) != 0) {
        if (errno != EINTR)
            return errno == EINVAL || errno == ENOTSUP || errno == EBADF ? 0 : errno;
    }
    return 0;
}

// A network file system may report a failed write only now.
static int close_descriptor(file_sink *sink) {
    int result = close(sink->descriptor);
    sink->descriptor = -1;
    return result == 0 || errno == EINTR ? 0 : errno;
}

static int put_in_place(file_sink *sink) {
    int code = 0;
    if (sink->hidden_name[0] == '\0') {
        code = link_as(sink, sink->name);
        if (code != EEXIST)
            return code;
        code = take_hidden_name(sink, 0); // Only a rename can replace a file.
    }
    if (code == 0)
        code = close_descriptor(sink);
    if (code != 0)
        return code;
    if (renameat(sink->folder, sink->hidden_name, sink->folder, sink->name) != 0)
        return errno;
    sink->hidden_name[0] = '\0';
    return 0;
}

static eddy_status commit_file(eddy_sink *base, eddy_error *err) {
    file_sink *sink = (file_sink *)base;
    int code = sink->syncs ? sync_descriptor(sink->descriptor) : 0;
    if (code == 0)
        code = sink->folder >= 0 ? put_in_place(sink) : close_descriptor(sink);
    if (code != 0)
        return eddy_fail_os(err, code, "write", sink->path);
    code = sink->syncs ? sync_descriptor(sink->folder) : 0;
    return code != 0 ? eddy_fail_os(err, code, "sync the folder of", sink->path) : EDDY_OK;
}

static void close_file(eddy_sink *base) {
    file_sink *sink = (file_sink *)base;
    if (sink->descriptor >= 0)
        (void)close(sink->descriptor);
    if (sink->hidden_name[0] != '\0')
        (void)unlinkat(sink->folder, sink->hidden_name, 0);
    if (sink->folder >= 0)
        (void)close(sink->folder);
    eddy_free(base->context, sink, sizeof *sink);
}

// The descriptor of ours that a link such as /dev/fd/3 stands for, or -1.
static int descriptor_of_link(const char *path) {
    const char *slash = strrchr(path, '/');
    char *end = NULL;
    long number = strtol(slash != NULL ? slash + 1 : path, &end, 10);
    struct stat link;
    struct stat folder;
    struct stat named;
    struct stat opened;
    if (*end != '\0' || number < 0 || number > INT_MAX || lstat(path, &link) != 0 ||
        stat("/proc/self/fd", &folder) != 0 || link.st_dev != folder.st_dev)
        return -1;
    bool is_ours = stat(path, &named) == 0 && fstat((int)number, &opened) == 0 &&
                   named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
    return is_ours ? (int)number : -1;
}

// Unlike realpath(), this follows a link to a file that does not exist yet. It stops at a link to
// one of our descriptors, and gives that; otherwise `*own` is -1.
static int follow_links(int *own, file_sink *sink) {
    *own = -1;
    memcpy(sink->target, sink->path, strlen(sink->path) + 1);
    for (unsigned links = 0; links < MAX_LINKS; links++) {
        ssize_t size = readlink(sink->target, sink->link, sizeof sink->link);
        if (size > 0)
            *own = descriptor_of_link(sink->target);
        if (size <= 0 || *own >= 0)
            return 0;
        const char *slash = strrchr(sink->target, '/');
        size_t kept =
            sink->link[0] == '/' || slash == NULL ? 0 : (size_t)(slash + 1 - sink->target);
        if (kept + (size_t)size >= sizeof sink->target)
            return ENAMETOOLONG;
        memcpy(sink->target + kept, sink->link, (size_t)size);
        sink->target[kept + (size_t)size] = '\0';
    }
    return ELOOP;
}

static int open_folder(file_sink *sink) {
    char *slash = strrchr(sink->target, '/');
    const char *folder = ".";
    sink->name = sink->target;
    if (slash != NULL) {
        *slash = '\0';
        folder = slash == sink->target ? "/" : sink->target;
        sink->name = slash + 1;
    }
    if (sink->name[0] == '\0')
        return ENOENT;
    sink->folder = open_in(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY, 0);
    if (sink->folder < 0 && errno == EACCES)
        sink->folder = open_in(AT_FDCWD, folder, O_PATH | O_DIRECTORY, 0);
    return sink->folder < 0 ? errno : 0;
}

static int open_temporary(file_sink *sink, mode_t mode) {
    sink->descriptor = open_in(sink->folder, ".", O_WRONLY | O_TMPFILE, mode);
    if (sink->descriptor >= 0) {
        (void)snprintf(sink->own_link, sizeof sink->own_link, "/proc/self/fd/%d", sink->descriptor);
        if (access(sink->own_link, F_OK) == 0)
            return 0;
        (void)close_descriptor(sink);
    }
    return take_hidden_name(sink, mode);
}

// Only a privileged process may give a file away, and some file systems have no permissions. The
// file then stays as private as it was created.
static void inherit_permissions(int descriptor, const struct stat *old) {
    mode_t mode = old->st_mode & ACCESSPERMS;
    if (fchown(descriptor, old->st_uid, old->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3; // Our group gets what anyone had.
    (void)fchmod(descriptor, mode);
}

// A file that another writer is replacing has no name for a moment, so it is looked at twice.
static bool is_nameless(const file_sink *sink, const struct stat *old) {
    struct stat again;
    return old->st_nlink == 0 && stat(sink->path, &again) == 0 && again.st_nlink == 0 &&
           again.st_ino == old->st_ino;
}

// A file that the shell has redirected a descriptor to is not ours to replace, and opening it anew
// would lose its position. One without a name is a program's scratch file, unless it is appended
// to.
static bool writes_through(int own, const struct stat *old) {
    if (own < 0 || !S_ISREG(old->st_mode))
        return false;
    return old->st_nlink > 0 || (fcntl(own, F_GETFL) & O_APPEND) != 0;
}

static int open_target(file_sink *sink) {
    struct stat old;
    bool exists = stat(sink->path, &old) == 0;
    if (!exists && errno != ENOENT)
        return errno;
    int own = -1;
    int code = follow_links(&own, sink);
    if (code != 0)
        return code;
    if (exists && writes_through(own, &old)) {
        sink->syncs = false;
        sink->descriptor = fcntl(own, F_DUPFD_CLOEXEC, 0);
        return sink->descriptor < 0 ? errno : 0;
    }
    // A file that has no name, reached as /dev/fd/N, cannot be replaced either.
    if (exists && (!S_ISREG(old.st_mode) || is_nameless(sink, &old))) {
        sink->syncs = false;
        sink->descriptor = open_in(AT_FDCWD, sink->path, O_WRONLY | O_NOCTTY | O_TRUNC, 0);
        return sink->descriptor < 0 ? errno : 0;
    }
    // A rename would replace even a file that is protected from writing.
    if (exists && faccessat(AT_FDCWD, sink->path, W_OK, AT_EACCESS) != 0)
        return errno;
    code = open_folder(sink);
    if (code == 0)
        code = open_temporary(sink, exists ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    if (code == 0 && exists)
        inherit_permissions(sink->descriptor, &old);
    return code;
}

eddy_status eddy_sink_open_file(eddy_sink **out, eddy_context *context, const char *path,
                                bool skips_sync, eddy_error *err) {
    *out = NULL;
    size_t length = strlen(path);
    if (length >= PATH_MAX)
        return eddy_fail_os(err, ENAMETOOLONG, "create", "the file");
    file_sink *sink = eddy_allocate_zeroed(context, sizeof *sink);
    if (sink == NULL)
        return eddy_fail_memory(err);
    sink->base = (eddy_sink){context, write_file, commit_file, close_file};
    sink->descriptor = sink->folder = -1;
    sink->syncs = !skips_sync;
    memcpy(sink->path, path, length + 1);
    int code = open_target(sink);
    if (code != 0) {
        close_file(&sink->base);
        return eddy_fail_os(err, code, "create", path);
    }
    *out = &sink->base;
    return EDDY_OK;
}
