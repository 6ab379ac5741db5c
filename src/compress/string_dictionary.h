// Numbering distinct strings, in order of first appearance.
#pragma once

#include "array/vector.h"

// Start one as `{.context, .limit, .byte_limit}`: at most 65,535 entries, whose sizes add up to at
// most `byte_limit`, itself at most 2^31 - 1. It keeps copies, so it can grow over any number of
// calls.
typedef struct eddy_string_dictionary {
    eddy_context *context;
    size_t limit;
    size_t byte_limit;

    size_t count;
    size_t byte_count;    // The sum of the entries' sizes.
    eddy_buffer views;    // Of the entries.
    eddy_heap_entry heap; // What is too long for a view,
    size_t heap_used;     // and how much of that there is.
    eddy_buffer slots;    // A hash table of u16: 0 for none, or a code plus 1.
    unsigned slot_bits;
} eddy_string_dictionary;

// Leaves it empty, with the same limits.
void eddy_string_dictionary_release(eddy_string_dictionary *dictionary);

// Writes a code for each row of flat views, adding the new values. A null row adds nothing and
// repeats the code before it, or has 0. It stops at the first value that would pass a limit:
// `*done` is the number of rows coded. The limits may be raised between calls.
eddy_status eddy_string_dictionary_encode(size_t *done, eddy_string_dictionary *dictionary,
                                          uint16_t *codes, const eddy_vector *values,
                                          eddy_error *err);

// Forgets all but the first `count` entries.
void eddy_string_dictionary_truncate(eddy_string_dictionary *dictionary, size_t count);

// The entries, until it next changes or moves.
static inline eddy_vector eddy_string_dictionary_entries(const eddy_string_dictionary *dictionary) {
    eddy_vector entries =
        eddy_vector_flat(EDDY_LANE_VIEW, dictionary->views.data, dictionary->count);
    entries.heap = &dictionary->heap;
    entries.heap_count = 1;
    return entries;
}
