// Regrouping one column's rows into chunks.
//
// Where a chunk ends depends only on the values up to there, and never on how they came in batches.
#pragma once

#include "array/builder.h"
#include "file/write/settings.h"

// The rows of one chunk, which it owns.
typedef struct eddy_chunk_rows {
    uint64_t start; // In the file.
    uint64_t count;
    size_t bytes; // About what they take in memory.

    // Values that are not nested. Fixed-width ones that are not here yet are the rows of `rest`
    // from `rest_start`: whoever compresses the chunk reads those, in place if they are plain.
    eddy_builder builder;
    eddy_array *rest;
    uint64_t rest_start;
    bool is_kept; // The rows are all of `rest`, which is stored as it is.

    // Nested values, as plain arrays.
    eddy_arena arena;
    EDDY_LIST(eddy_array *) pieces;
} eddy_chunk_rows;

void eddy_chunk_rows_release(eddy_chunk_rows *rows);

// Makes room in the builder for `count` rows in all.
eddy_status eddy_chunk_rows_reserve(eddy_chunk_rows *rows, eddy_lane lane, uint64_t count,
                                    eddy_error *err);

// Appends `count` rows of `array` to the builder, which has room for them.
eddy_status eddy_chunk_rows_read(eddy_chunk_rows *rows, const eddy_array *array, uint64_t start,
                                 uint64_t count, eddy_error *err);

typedef struct eddy_stage {
    const eddy_write_settings *settings;
    const eddy_dtype *dtype;
    uint64_t most_rows;
    size_t stride; // Rows to read at once: few, until they are known to be small.
    eddy_chunk_rows rows;
    bool is_full;
    uint64_t last_count; // The rows of the chunk before.

    // Strings: the first rows and heap entries are copies, and the last of those has room to spare.
    size_t own_rows;
    size_t own_heap;
    size_t own_room;
    // Nested values: how many of the last pieces have few rows.
    size_t small_pieces;
} eddy_stage;

void eddy_stage_init(eddy_stage *out, const eddy_write_settings *settings, const eddy_dtype *dtype);

// Adds rows of `array` from `*row`, which it advances, until the chunk is full or none are left. In
// the second case it keeps nothing of `array`. Under a null struct the array may have nulls that
// the stage's dtype does not allow.
eddy_status eddy_stage_fill(eddy_stage *stage, const eddy_array *array, uint64_t *row,
                            eddy_error *err);

// Hands over the chunk, full or not, and starts the next.
eddy_chunk_rows eddy_stage_take(eddy_stage *stage);

// The rest is for the files that stage each kind of value.

// What every string or list counts for in `bytes`, beside its contents.
enum {
    EDDY_STAGED_ROW_BYTES = sizeof(eddy_view)
};

// How many of the `available` rows to look at next.
size_t eddy_stage_next_count(const eddy_stage *stage, uint64_t available);

// Counts `count` more rows of `bytes` in all, and decides whether the chunk is full.
void eddy_stage_advance(eddy_stage *stage, size_t count, uint64_t bytes);

static inline bool eddy_stage_has_room(const eddy_stage *stage, uint64_t bytes) {
    return stage->rows.bytes + bytes < stage->settings->chunk_bytes;
}

eddy_status eddy_stage_strings(eddy_stage *stage, const eddy_array *array, uint64_t *row,
                               eddy_error *err);
eddy_status eddy_stage_nested(eddy_stage *stage, const eddy_array *array, uint64_t *row,
                              eddy_error *err);
