// What a text format gives the reader, and what it gets.
//
// The reader decodes the text to UTF-8, and has the format cut it into chunks of whole rows. A
// first pass surveys the chunks, all of them or a sample, and settles the dtype. A second converts
// them.
#pragma once

#include "array/array.h"
#include "eddy/text_reader.h"

// Whole rows, as valid UTF-8. The last chunk is whatever the cuts left over, and may be empty.
typedef struct eddy_text_chunk {
    // It may be changed and retained, and read for EDDY_SLACK bytes past its end.
    eddy_buffer text;
    uint64_t first_line; // From 1.
    size_t line_ends;
    bool is_first;
    bool is_last;
    eddy_arena *arena; // It lasts until the chunk's survey is merged, or its batch is made.
    // A format sets this when it fails only because the types came from a sample.
    bool is_misfit;
} eddy_text_chunk;

// One attempt at reading. A restart begins another, from detection on.
typedef struct eddy_text_job {
    eddy_context *context;
    const eddy_text_reader_options *options; // Never NULL.
    const eddy_dtype *const *given_types;    // For each of the options' `column_types`; nullable.
    eddy_arena *arena;                       // Lasts as long as the job. Not for other threads.
    void *state;                             // The format's own, which `detect` sets.
    size_t chunk_size;                       // `detect` may change it.
    bool has_byte_order_mark;
    bool is_sampled; // Only a part of the text was surveyed.
} eddy_text_job;

typedef struct eddy_text_parser {
    // Looks at the start of the text, which it must not change, and which may end anywhere unless
    // it `is_whole`. The chunks start after `*skip` bytes of it. SIZE_MAX asks to see more.
    eddy_status (*detect)(size_t *skip, eddy_text_job *job, eddy_bytes start, bool is_whole,
                          eddy_error *err);
    // The size of some whole rows at the front of `text`, or 0 to be asked again with more. It
    // runs on any thread, one at a time, and may read EDDY_SLACK bytes past the end.
    size_t (*cut)(const eddy_text_job *job, eddy_bytes text);
    // On any thread. `*out` lies in the chunk's arena.
    eddy_status (*survey)(void **out, const eddy_text_job *job, eddy_text_chunk *chunk,
                          eddy_error *err);
    // On the caller's thread, in the order of the text, while later chunks are being surveyed.
    eddy_status (*merge)(eddy_text_job *job, const void *survey, eddy_error *err);
    // Gives a dtype that belongs to the job's arena. If a sample gives EDDY_ECORRUPT, the reader
    // tries again with all of the text.
    eddy_status (*settle)(const eddy_dtype **out, eddy_text_job *job, eddy_error *err);
    // On any thread. `*out` may be NULL or empty if there are no rows.
    eddy_status (*convert)(eddy_array **out, const eddy_text_job *job, eddy_text_chunk *chunk,
                           eddy_error *err);
    // Prints whole lines. The reader adds the encoding.
    void (*describe)(eddy_printer *printer, const eddy_text_job *job);
    // What else may be wrong when a row passes the limit, such as "a quote is not closed".
    const char *long_row_cause;
} eddy_text_parser;

extern const eddy_text_parser eddy_csv_parser;
extern const eddy_text_parser eddy_json_parser;

// The line that a byte of the chunk is on. It takes time in proportion to `offset`. A format's
// messages start with "line N", and the reader puts the file's name before them.
uint64_t eddy_text_chunk_line(const eddy_text_job *job, const eddy_text_chunk *chunk,
                              size_t offset);
