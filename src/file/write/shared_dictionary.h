// A dictionary that several chunks of a column share, for as long as that pays.
#pragma once

#include "compress/dictionary.h"
#include "compress/string_dictionary.h"
#include "file/write/segment_writer.h"
#include "file/write/settings.h"

typedef struct eddy_shared_dictionary {
    const eddy_write_settings *settings;
    const eddy_dtype *dtype;
    eddy_dictionary numbers; // One of these two is in use.
    eddy_string_dictionary strings;
    // Null is an entry, since Vortex tests a dictionary's values and not its codes for it. Entries
    // from `null_code` on are stored one place later.
    bool has_null;
    size_t null_code;
    eddy_lane code_lane;
    bool needs_wide_codes;
    size_t chunk_count;          // That use this dictionary.
    size_t lifetime;             // How many chunks a new one can be expected to serve.
    eddy_compressor *compressor; // Of the codes.
} eddy_shared_dictionary;

// What the dictionary made of one chunk. The caller releases the segments, on failure too.
typedef struct eddy_coded_chunk {
    eddy_segment closed; // The values of a dictionary that ended before this chunk, if any did.
    eddy_segment codes;  // Empty if the column has stopped using dictionaries.
    eddy_ptype code_ptype;
    // Each row's place in `entries`, as u16; a null's is arbitrary. They last until the next
    // chunk, or until the arena is reset.
    eddy_vector places;
    eddy_vector entries;
} eddy_coded_chunk;

// Whether a column of `dtype` may have one.
bool eddy_shared_dictionary_applies(const eddy_write_settings *settings, const eddy_dtype *dtype);

void eddy_shared_dictionary_init(eddy_shared_dictionary *out, const eddy_write_settings *settings,
                                 const eddy_dtype *dtype);
void eddy_shared_dictionary_release(eddy_shared_dictionary *dictionary);

// `values` are flat in the working lane, and not empty.
eddy_status eddy_shared_dictionary_add(eddy_coded_chunk *out, eddy_shared_dictionary *dictionary,
                                       const eddy_vector *values, eddy_arena *arena,
                                       eddy_error *err);

// Gives the values, unless no chunk uses them, and leaves the dictionary empty.
eddy_status eddy_shared_dictionary_close(eddy_segment *out, eddy_shared_dictionary *dictionary,
                                         eddy_arena *arena, eddy_error *err);

// Whether the codes' dtype is nullable, though none of them is null. Older readers assume that it
// is if the column's is.
static inline bool eddy_has_nullable_codes(const eddy_write_settings *settings,
                                           const eddy_dtype *dtype) {
    return dtype->is_nullable && settings->oldest_reader < 55;
}
