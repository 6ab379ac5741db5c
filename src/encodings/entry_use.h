// Finding which of a dictionary's entries some codes use.
#pragma once

#include "array/reduce.h"

typedef struct eddy_entry_use eddy_entry_use;

// Starts with none of the flat `entries` in use. `*use` is made in `arena` if it is NULL.
eddy_status eddy_entry_use_start(eddy_entry_use **use, const eddy_vector *entries,
                                 eddy_arena *arena, eddy_error *err);

// Takes flat or constant codes that are unsigned and in range. Returns whether every entry that is
// not null is now in use.
bool eddy_entry_use_mark(eddy_entry_use *use, const eddy_vector *codes);

// Gives each entry in use once.
eddy_status eddy_entry_use_reduce(eddy_entry_use *use, eddy_reducer *reducer, eddy_error *err);
