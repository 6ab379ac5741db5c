/// Files whose bytes the host reads: from its own file system, cache or object store.
#ifndef EDDY_SOURCE_H
#define EDDY_SOURCE_H

#include "eddy/file.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Asks for the `size` bytes at `offset`, which lie within the file, to be put at `into`.
typedef struct eddy_read_request {
    uint64_t offset;
    size_t size;
    void *into;
} eddy_read_request;

typedef struct eddy_host_source {
    size_t struct_size;
    /// Fills all `count` requests whole, in any order or all at once, and returns when none is
    /// still being written to. To fail, it returns a status such as EDDY_EIO or EDDY_ECANCELED, and
    /// may fill in the `message` and `os_error` of `err`, which is never NULL. Any thread that
    /// works on the file may call it, and several may at once. The file's bytes must not change.
    eddy_status (*read)(void *user, const eddy_read_request *requests, size_t count,
                        eddy_error *err);
    /// Optional. It is called once, after the last read.
    void (*release)(void *user);
    void *user;
    uint64_t size;
    const char *name; ///< For messages. It is copied.
    /// What one more request costs, as the bytes that could be read in the same time: about 1 MiB
    /// for an object store. The higher it is, the fewer and larger the requests. The default suits
    /// a local disk.
    size_t request_cost;
} eddy_host_source;

/// As eddy_file_open(). The source is released when the file and its scans are, or on failure.
EDDY_API EDDY_NODISCARD eddy_status eddy_file_open_source(eddy_file **out, eddy_context *context,
                                                          const eddy_host_source *source,
                                                          const eddy_file_options *options,
                                                          eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
