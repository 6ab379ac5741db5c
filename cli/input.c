#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "progress.h"
#include "streams.h"

enum {
    HEAD_SIZE = 4096,
    COPY_SIZE = 1 << 16,
    TICK_MS = 100
};

bool eddy_cli_is_standard_input(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
}

static int fail_to_read(const eddy_cli_input *input, int code) {
    return eddy_cli_fail(EDDY_EXIT_FAILURE, "cannot read %s: %s", input->name, strerror(code));
}

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder != NULL && folder[0] != '\0' ? folder : "/tmp";
}

static int fail_to_copy(const eddy_cli_input *input, int code) {
    return eddy_cli_fail(EDDY_EXIT_FAILURE,
                         "cannot keep a copy of %s in %s: %s; TMPDIR names another folder",
                         input->name, temporary_folder(), strerror(code));
}

// The file has no name, so nothing is left of it however the process ends.
static int open_temporary(void) {
    int descriptor = open(temporary_folder(), O_RDWR | O_TMPFILE | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor >= 0)
        return descriptor;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/eddy-XXXXXX", temporary_folder());
    descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        (void)unlink(path);
    return descriptor;
}

static int copy_all(eddy_cli_input *input, int from) {
    static uint8_t piece[COPY_SIZE];
    if (!isatty(from))
        eddy_cli_progress_start("Reading the input");
    for (input->size = 0;;) {
        eddy_cli_progress_tick();
        if (poll(&(struct pollfd){.fd = from, .events = POLLIN}, 1, TICK_MS) == 0)
            continue;
        ssize_t size = read(from, piece, sizeof piece);
        if (size == 0)
            return EDDY_EXIT_SUCCESS;
        if (size < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (size < 0)
            return fail_to_read(input, errno);
        int code = eddy_cli_write_to(input->descriptor, (eddy_bytes){piece, (size_t)size});
        if (code != 0)
            return fail_to_copy(input, code);
        input->size += (size_t)size;
    }
}

static int open_regular(eddy_cli_input *input, const char *path) {
    bool is_standard = eddy_cli_is_standard_input(path);
    input->name = is_standard ? "standard input" : path;
    int from = input->descriptor =
        is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat facts;
    if (from < 0 || fstat(from, &facts) != 0)
        return fail_to_read(input, errno);
    // A shell may have read some lines of it already, and a file of the kernel's claims no size.
    if (S_ISREG(facts.st_mode) && facts.st_size > 0 && lseek(from, 0, SEEK_CUR) == 0) {
        input->size = (uint64_t)facts.st_size;
        input->is_named = !is_standard;
        return EDDY_EXIT_SUCCESS;
    }
    input->descriptor = open_temporary();
    int status = input->descriptor >= 0 ? copy_all(input, from) : fail_to_copy(input, errno);
    (void)close(from);
    return status;
}

// Gives 0 or an errno value.
static int read_at(int descriptor, void *into, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(descriptor, (uint8_t *)into + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return got == 0 ? ENODATA : errno;
    }
    return 0;
}

// A file's own marks count for more than its name.
static int find_format(eddy_cli_input *input, eddy_cli_format given) {
    uint8_t first[HEAD_SIZE];
    uint8_t last[4] = {0};
    eddy_bytes head = {first, input->size < HEAD_SIZE ? input->size : HEAD_SIZE};
    int code = read_at(input->descriptor, first, head.size, 0);
    if (code == 0 && input->size >= sizeof last)
        code = read_at(input->descriptor, last, sizeof last, input->size - sizeof last);
    if (code != 0)
        return fail_to_read(input, code);

    eddy_cli_format marked = eddy_cli_format_by_marks(head, last);
    if (marked != EDDY_FORMAT_UNKNOWN && eddy_cli_formats[given].is_text)
        return eddy_cli_fail(EDDY_EXIT_FAILURE, "%s is %s, not %s", input->name,
                             eddy_cli_formats[marked].title, eddy_cli_formats[given].title);
    input->format = given != EDDY_FORMAT_UNKNOWN ? given : marked;
    int status = eddy_cli_refuse_foreign(input->name, head, input->format == EDDY_FORMAT_UNKNOWN);
    if (input->format == EDDY_FORMAT_UNKNOWN)
        input->format = eddy_cli_format_by_ending(input->name);
    if (input->format == EDDY_FORMAT_UNKNOWN)
        input->format = eddy_cli_guess_text_format(head);
    return status;
}

static int keep_piece(void *user, const void *bytes, size_t size) {
    eddy_cli_input *input = user;
    input->size += size;
    return eddy_cli_write_to(input->descriptor, (eddy_bytes){bytes, size});
}

static int download(eddy_cli_input *input, eddy_context *context, const char *url) {
    input->url = eddy_cli_name_of(url);
    input->name = input->url.text;
    input->descriptor = open_temporary();
    if (input->descriptor < 0)
        return fail_to_copy(input, errno);
    eddy_error err;
    eddy_cli_progress_start("Downloading");
    if (eddy_download(context, url, NULL, keep_piece, input, &err) == EDDY_OK)
        return EDDY_EXIT_SUCCESS;
    return err.os_error == ENOSPC ? fail_to_copy(input, ENOSPC)
                                  : eddy_cli_fail(EDDY_EXIT_FAILURE, "%s", err.message);
}

int eddy_cli_input_open(eddy_cli_input *out, const eddy_cli_job *job, const char *path,
                        eddy_cli_format given) {
    *out = (eddy_cli_input){.descriptor = -1};
    int status =
        eddy_path_is_url(path) ? download(out, job->context, path) : open_regular(out, path);
    return status == EDDY_EXIT_SUCCESS ? find_format(out, given) : status;
}

void eddy_cli_input_close(eddy_cli_input *input) {
    if (input->descriptor >= 0)
        (void)close(input->descriptor);
    input->descriptor = -1;
}

static eddy_status read_source(void *user, const eddy_read_request *requests, size_t count,
                               eddy_error *err) {
    for (size_t i = 0; i < count; i++) {
        int code =
            read_at((int)(intptr_t)user, requests[i].into, requests[i].size, requests[i].offset);
        if (code != 0)
            return eddy_cli_error(err, EDDY_EIO, "%s", strerror(code));
    }
    return EDDY_OK;
}

static void close_source(void *user) {
    (void)close((int)(intptr_t)user);
}

eddy_host_source eddy_cli_input_source(eddy_cli_input *input) {
    eddy_host_source source = {
        .struct_size = sizeof source,
        .read = read_source,
        .release = close_source,
        .user = (void *)(intptr_t)input->descriptor, // NOLINT(performance-no-int-to-ptr)
        .size = input->size,
        .name = input->name,
    };
    input->descriptor = -1;
    return source;
}
