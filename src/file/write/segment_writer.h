// Turning an array tree into the bytes of one segment.
#pragma once

#include "array/array.h"
#include "array/edition.h"

// A serialized array whose encodings have no numbers yet. They get them when it is appended, so
// that the numbers follow the order of the file and not the timing of threads.
typedef struct eddy_segment {
    eddy_buffer bytes; // One copy of everything; the array can be released.
    uint64_t row_count;
    size_t alignment;
    size_t data_size;                  // The buffers, which come first and never change.
    struct eddy_hash_state *data_hash; // Of those, unless they are few. In the memory of `bytes`,
    const struct eddy_encoding_use *uses; // as these are.
    size_t use_count;
} eddy_segment;

typedef struct eddy_encoding_use {
    const eddy_encoding *encoding;
    size_t position; // Of its u16 number.
} eddy_encoding_use;

// Any thread may call this. Whatever has no stored form that `oldest_reader` takes, lazy nodes
// included, is computed and stored plain. Fails with EDDY_ELIMIT at 4 GiB.
eddy_status eddy_segment_serialize(eddy_segment *out, const eddy_array *array,
                                   unsigned oldest_reader, eddy_error *err);

typedef struct eddy_segment_form {
    unsigned oldest_reader;
    bool is_packed; // Without padding or a hash, as the body of an IPC message.
    // If set, its registered encodings are stored too. It must outlive the segment's numbers.
    const eddy_context *registrar;
} eddy_segment_form;

eddy_status eddy_segment_serialize_as(eddy_segment *out, const eddy_array *array,
                                      eddy_segment_form form, eddy_error *err);

// Also takes a zeroed segment, and leaves one.
static inline void eddy_segment_release(eddy_segment *segment) {
    eddy_buffer_release(&segment->bytes);
    *segment = (eddy_segment){0};
}

enum {
    EDDY_MAX_ENCODINGS = 128 // The core editions have about a quarter of this.
};

// The encodings in use, in order of first use. Start it zeroed.
typedef struct eddy_encodings_used {
    const eddy_encoding *items[EDDY_MAX_ENCODINGS];
    size_t count;
} eddy_encodings_used;

// Writes each encoding's place in `list` into the segment, adding those that are new. Returns
// false if they do not fit.
bool eddy_segment_number(eddy_segment *segment, eddy_encodings_used *list);

static inline eddy_status eddy_fail_too_many_encodings(eddy_error *err) {
    return eddy_fail(err, EDDY_ELIMIT, "more than the limit of %d encodings are in use",
                     EDDY_MAX_ENCODINGS);
}

// The XXH3 of a segment that has been numbered. Call it once.
uint64_t eddy_segment_checksum(const eddy_segment *segment, eddy_isa isa);
