#include "base/zone_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/ascii.h"

enum {
    MAX_NAME_SIZE = 127,
    MAX_FILE_SIZE = 1 << 20 // Real ones have a few thousand bytes.
};

// Names come from files. With no dot and no leading slash, one stays inside the folder.
static bool is_zone_name(eddy_bytes name) {
    if (name.size == 0 || name.size > MAX_NAME_SIZE || name.data[0] == '/')
        return false;
    for (size_t i = 0; i < name.size; i++) {
        uint8_t byte = name.data[i];
        if (!eddy_is_letter(byte) && (byte == 0 || strchr("0123456789/_+-", byte) == NULL))
            return false;
    }
    return true;
}

static int open_in(const char *folder, const char *name) {
    int parent = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0)
        return -1;
    int descriptor = openat(parent, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    close(parent);
    return descriptor;
}

static int open_zone(const char *name) {
    static const char *const FOLDERS[] = {"/usr/share/zoneinfo", "/usr/lib/zoneinfo",
                                          "/etc/zoneinfo"};
    const char *chosen = getenv("TZDIR");
    if (chosen != NULL && chosen[0] != '\0')
        return open_in(chosen, name);
    int descriptor = -1;
    for (size_t i = 0; i < EDDY_COUNT_OF(FOLDERS) && descriptor < 0; i++)
        descriptor = open_in(FOLDERS[i], name);
    return descriptor;
}

static eddy_status read_whole(eddy_buffer *out, eddy_context *context, int descriptor,
                              const char *name, eddy_error *err) {
    struct stat about;
    if (descriptor < 0 || fstat(descriptor, &about) != 0 || !S_ISREG(about.st_mode) ||
        about.st_size > MAX_FILE_SIZE)
        return eddy_fail(err, EDDY_EINVAL, "the time zone '%s' is not in the system's tzdata",
                         name);
    EDDY_TRY(eddy_buffer_new(out, context, (size_t)about.st_size, err));
    for (size_t done = 0; done < out->size;) {
        ssize_t count = read(descriptor, out->data + done, out->size - done);
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0 || errno != EINTR) {
            eddy_buffer_release(out);
            return eddy_fail(err, EDDY_EIO, "cannot read the file of the time zone '%s'", name);
        }
    }
    return EDDY_OK;
}

eddy_status eddy_zone_file_read(eddy_buffer *out, eddy_context *context, eddy_bytes name,
                                eddy_error *err) {
    *out = (eddy_buffer){0};
    if (!is_zone_name(name))
        return eddy_fail(err, EDDY_EINVAL, "'%.*s' is not the name of a time zone",
                         EDDY_BYTES_ARGS(name));
    char path[MAX_NAME_SIZE + 1] = {0};
    memcpy(path, name.data, name.size);
    int descriptor = open_zone(path);
    eddy_status status = read_whole(out, context, descriptor, path, err);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}
