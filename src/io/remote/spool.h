// A temporary file without a name, for a body that must be held whole and may outgrow memory.
#pragma once

#include "base/basics.h"
#include "base/status.h"

// Zeroed, it is empty, and has no file yet.
typedef struct eddy_spool {
    bool is_open;
    int descriptor;
    uint64_t size;
    void *mapping;
} eddy_spool;

eddy_status eddy_spool_append(eddy_spool *spool, eddy_bytes bytes, eddy_error *err);

// Ends the appending, and lends all the bytes. Nobody else can shrink the file under them.
eddy_status eddy_spool_map(eddy_bytes *out, eddy_spool *spool, eddy_error *err);

// Leaves it empty.
void eddy_spool_release(eddy_spool *spool);
