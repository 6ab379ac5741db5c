// What the headers of a reply say.
#pragma once

#include "io/remote/settings.h"

#define EDDY_UNKNOWN_SIZE UINT64_MAX

// What tells one state of an object from another. A text is empty if the server gave none.
typedef struct eddy_object_version {
    uint64_t size; // Or EDDY_UNKNOWN_SIZE.
    char etag[200];
    char modified[40];
} eddy_object_version;

typedef struct eddy_reply {
    unsigned status; // 0 until there is one.
    uint64_t length; // Of its body, or EDDY_UNKNOWN_SIZE.
    bool has_range;
    bool is_encoded; // The body is compressed for the way.
    uint64_t range_start;
    uint64_t range_stop;
    eddy_object_version version;
    uint64_t retry_after_seconds;
    char region[EDDY_REGION_CAPACITY];
} eddy_reply;

// Takes one line, with its ending. A status line starts the reply afresh.
void eddy_reply_add_line(eddy_reply *reply, eddy_bytes line);

// Whether there is anything that both of them know.
bool eddy_versions_are_comparable(const eddy_object_version *left,
                                  const eddy_object_version *right);

// Compares what both of them know.
bool eddy_versions_agree(const eddy_object_version *left, const eddy_object_version *right);
