// Listing the keys in a bucket.
#pragma once

#include "io/folder.h"
#include "io/remote/address.h"

typedef struct eddy_s3_listing {
    const eddy_address *folder; // Its key is empty, or ends with a slash.
    eddy_bytes start;           // What the names in it must start with.
    bool is_deep;               // Gives the files at any depth, by their paths, and no folders.
    eddy_entry_sink *sink;
    void *user;
} eddy_s3_listing;

// Goes through all the pages.
eddy_status eddy_s3_list(const eddy_s3_listing *listing, eddy_error *err);

// Reads one page of ListObjectsV2. `*token` asks for the next, and is NULL after the last.
eddy_status eddy_s3_read_page(char **token, eddy_arena *arena, const eddy_s3_listing *listing,
                              eddy_bytes page, eddy_error *err);
