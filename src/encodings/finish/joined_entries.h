// A dictionary's strings laid end to end, from which coded rows are copied with no views.
#pragma once

#include "array/builder.h"

// Start it zeroed.
typedef struct eddy_joined_entries {
    uint64_t identity; // Of the dictionary last seen.
    eddy_array *plain; // Its entries as offsets and bytes, or NULL if that would not pay.
    uint32_t longest;
    eddy_buffer scratch;
} eddy_joined_entries;

// Makes ready for `dictionary`, which may serve `row_count` more rows.
eddy_status eddy_joined_entries_use(eddy_joined_entries *entries, const eddy_vector *dictionary,
                                    uint64_t row_count, eddy_context *context, eddy_error *err);
void eddy_joined_entries_release(eddy_joined_entries *entries);

// These two take a block in turn, and need `plain`.

// Writes where each row ends, after the offset that `offsets` points at. Gives their size.
size_t eddy_joined_entries_place(uint32_t *offsets, const eddy_joined_entries *entries,
                                 const eddy_vector *coded);

// EDDY_SLACK applies past the last row.
void eddy_joined_entries_copy(uint8_t *bytes, const uint32_t *offsets,
                              const eddy_joined_entries *entries, size_t count);
