// The checksums in a file that Eddy wrote. docs/format.md describes their bytes.
#pragma once

#include "file/container.h"

#define EDDY_CHECKSUMS_KEY "eddy.checksums"
#define EDDY_SEAL_MAGIC "EDDYXXH3"

enum {
    EDDY_CHECKSUMS_VERSION = 1
};

// Ends the entry, which ends where the postscript begins. So it is found without trusting any of
// what it protects. A checksum for each segment comes before it.
typedef struct eddy_seal {
    uint64_t start; // Of what `footer` covers, which is everything from there up to `footer`.
    uint32_t version;
    uint32_t segment_count;
    uint64_t postscript; // With the end marker.
    uint64_t footer;
    char magic[8];
} eddy_seal;

// Checks the bytes from `seal->start` to the file's end, which are all in `bytes`.
// `postscript_size` includes the end marker.
eddy_status eddy_seal_check(const eddy_seal *seal, eddy_bytes bytes, size_t postscript_size,
                            eddy_isa isa, eddy_error *err);

static inline bool eddy_container_has_checksums(const eddy_container *container) {
    return container->checksums != NULL;
}

// Checks all the bytes of a segment that has been located. Without checksums, anything passes.
eddy_status eddy_container_check_segment(const eddy_container *container, uint32_t segment,
                                         eddy_bytes bytes, eddy_error *err);

// Reads and checks every segment, if the file has checksums. Opening it has checked the rest.
eddy_status eddy_container_check_all(const eddy_container *container, eddy_error *err);
