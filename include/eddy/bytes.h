/// Borrowed bytes, and the callbacks through which streams of bytes leave and enter.
#ifndef EDDY_BYTES_H
#define EDDY_BYTES_H

#include <string.h>

#include "eddy/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Borrowed bytes or UTF-8 text, not necessarily followed by a NUL.
typedef struct eddy_bytes {
    const uint8_t *data;
    size_t size;
} eddy_bytes;

/// The bytes of a C string, without its NUL.
static inline eddy_bytes eddy_bytes_of(const char *text) {
    eddy_bytes bytes = {(const uint8_t *)text, strlen(text)};
    return bytes;
}

/// Takes all `size` bytes, which are the next of a stream and are lent for the call. It runs only
/// within a call of yours, on that thread. Returns 0, or else an errno value: your call then fails
/// with EDDY_EIO, and has the value in its error's `os_error`.
typedef int eddy_byte_sink(void *user, const void *bytes, size_t size);

/// Puts from 1 to `capacity` bytes at `into`, or none at the end of the stream, and their number in
/// `*size`. It runs and fails as a sink does.
typedef int eddy_byte_source(void *user, void *into, size_t capacity, size_t *size);

#ifdef __cplusplus
}
#endif
#endif
