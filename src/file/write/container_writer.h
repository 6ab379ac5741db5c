// Writing one Vortex file: segments in order, and then the footer that describes them.
//
// One thread at a time may use a writer, and the same calls in the same order give the same bytes.
// Until the end it keeps about 50 bytes for each segment and its flat layout. After a failure it
// can only be freed.
#pragma once

#include "file/write/segment_writer.h"
#include "io/sink.h"

typedef struct eddy_container_writer eddy_container_writer;

// Takes over `sink`, on failure too. Refuses a dtype that `oldest_reader` cannot open. Nothing is
// written yet.
eddy_status eddy_container_writer_new(eddy_container_writer **out, eddy_sink *sink,
                                      const eddy_dtype *dtype, unsigned oldest_reader,
                                      eddy_error *err);

// Abandons the file unless it was finished.
void eddy_container_writer_free(eddy_container_writer *writer);

// The file will have no checksums. Call it at any time before finishing.
void eddy_container_omit_checksums(eddy_container_writer *writer);

// The bytes so far, some of which may still wait for the sink. After finishing, the file's size.
uint64_t eddy_container_writer_size(const eddy_container_writer *writer);

// A node of the layout tree. The tree is described from its leaves up, at any time.
typedef uint32_t eddy_layout_ref;

// Appends a segment and gives the flat layout over it. Releases `segment`, on failure too.
eddy_status eddy_container_append(eddy_layout_ref *out, eddy_container_writer *writer,
                                  eddy_segment *segment, eddy_error *err);

typedef enum eddy_stored_layout {
    EDDY_STORED_FLAT,    // Made by eddy_container_append() alone.
    EDDY_STORED_CHUNKED, // Children: the chunks. No metadata.
    EDDY_STORED_STRUCT,  // Children: the validity if nullable, then the fields. No metadata.
    EDDY_STORED_DICT,    // Children: values, codes.
    EDDY_STORED_STATS,   // Children: data, zones.
    EDDY_STORED_ZONED,   // Children: data, zones.
    EDDY_STORED_LAYOUT_COUNT,
} eddy_stored_layout;

// `metadata` is in the layout's stored form; see wire/protobuf_writer.h.
eddy_status eddy_container_add_layout(eddy_layout_ref *out, eddy_container_writer *writer,
                                      eddy_stored_layout kind, uint64_t row_count,
                                      eddy_bytes metadata, const eddy_layout_ref *children,
                                      size_t child_count, eddy_error *err);

// Start it zeroed, which says nothing. A scalar that the oldest reader cannot parse is left out.
typedef struct eddy_stored_statistics {
    const eddy_scalar *min;
    const eddy_scalar *max;
    const eddy_scalar *sum;
    bool is_min_exact; // Otherwise it is only a bound.
    bool is_max_exact;
    bool has_null_count;
    bool has_nan_count;
    uint64_t null_count;
    uint64_t nan_count;
} eddy_stored_statistics;

// Adds the next column's file statistics. Call it for every field of a struct dtype, or once for
// any other dtype, or never.
eddy_status eddy_container_add_statistics(eddy_container_writer *writer,
                                          const eddy_stored_statistics *statistics,
                                          eddy_error *err);

// Copies an entry of user metadata. Keys are distinct UTF-8 of 1 to 64 bytes, and a file has room
// for 15 beside its checksums; anything else fails with EDDY_EINVAL.
eddy_status eddy_container_add_metadata(eddy_container_writer *writer, eddy_bytes key,
                                        eddy_bytes value, eddy_error *err);

// Writes the footer and the checksums, and commits the sink.
eddy_status eddy_container_finish(eddy_container_writer *writer, eddy_layout_ref root,
                                  eddy_error *err);
