// One stored column, and its chunks on their way from rows to segments.
//
// The caller's thread stages a column's rows, and later commits its chunks in order. In between,
// any thread encodes a chunk.
#pragma once

#include "file/write/shared_dictionary.h"
#include "file/write/stage.h"
#include "file/write/zone_map.h"

// A long column deals its chunks among this many compressors, however many threads there are. Each
// then sees the same chunks in the same order, and yet they can work at once.
enum {
    EDDY_MAX_STRANDS = 4
};

typedef struct eddy_strand {
    eddy_compressor *compressor;
    uint64_t issued;
    uint64_t encoded; // Belongs to the queue's lock.
} eddy_strand;

typedef struct eddy_column {
    const eddy_write_settings *settings;
    const eddy_dtype *dtype;
    bool is_validity; // Of a struct. Its false rows are counted as nulls.
    bool has_zone_map;
    const struct eddy_user_encoding *encoder; // If the user has named one.
    eddy_stage stage;
    uint64_t issued;

    // For encoding. Until the column is plain, only one of its chunks is encoded at a time.
    eddy_shared_dictionary dictionary;
    eddy_strand strands[EDDY_MAX_STRANDS];
    bool is_plain; // These two belong to the queue's lock.
    uint64_t encoded;

    // For committing.
    eddy_bounds total;
    eddy_zone_map zones;
    eddy_layout_run parts;
    eddy_layout_run codes; // Into the dictionary that is open.
    eddy_ptype code_ptype;
} eddy_column;

typedef struct eddy_chunk {
    eddy_column *column;
    uint64_t index; // In the column.
    eddy_strand *strand;
    uint64_t turn;         // On the strand.
    bool is_last;          // Only that one may have no rows.
    bool keeps_compressor; // For the strand's next chunk.
    eddy_chunk_rows rows;

    // What encoding gives. A segment without bytes is not there.
    eddy_buffer zones; // An eddy_bounds for its part of each zone that it touches.
    eddy_coded_chunk coded;
    eddy_segment data;        // Unless it is coded.
    eddy_segment last_values; // Of the dictionary that the last chunk closes.
} eddy_chunk;

void eddy_column_init(eddy_column *out, const eddy_write_settings *settings,
                      const eddy_dtype *dtype, bool is_validity, bool has_zone_map);
void eddy_column_release(eddy_column *column);

// Takes the rows that are staged.
eddy_chunk eddy_column_take_chunk(eddy_column *column, bool is_last);
void eddy_chunk_release(eddy_chunk *chunk);

// Whether the chunks whose results it builds on have been encoded. Call it, and the next, with the
// queue's lock held.
bool eddy_chunk_is_ready(const eddy_chunk *chunk);
void eddy_chunk_mark_encoded(const eddy_chunk *chunk);

// Summarises, compresses and serializes a chunk that is ready. `is_plain` is the column's, as it
// was then.
eddy_status eddy_chunk_encode(eddy_chunk *chunk, bool is_plain, eddy_error *err);

// Appends an encoded chunk to the file.
eddy_status eddy_chunk_commit(eddy_chunk *chunk, const eddy_write_target *target, eddy_error *err);

// Once the last chunk is committed: writes the zone map, and gives the column's layout.
eddy_status eddy_column_finish(eddy_layout_ref *out, eddy_column *column,
                               const eddy_write_target *target, eddy_error *err);
