// Listing local folders. Symbolic links are followed.
#pragma once

#include "base/status.h"

typedef struct eddy_path_facts {
    bool exists;
    bool is_folder;
    uint64_t device; // With `inode`, the same for every path that leads to it.
    uint64_t inode;
} eddy_path_facts;

eddy_path_facts eddy_path_look_up(const char *path);

typedef eddy_status eddy_entry_sink(void *user, const char *name, bool is_folder, eddy_error *err);

// Gives the entries of a folder in any order. What is not a folder, or does not exist, has none.
eddy_status eddy_folder_list(const char *path, eddy_entry_sink *sink, void *user, eddy_error *err);
