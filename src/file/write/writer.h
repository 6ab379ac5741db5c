// The inside of a writer, which its Arrow front shares.
#pragma once

#include "eddy/writer.h"
#include "file/write/queue.h"
#include "file/write/tree.h"

typedef enum eddy_writer_state {
    EDDY_WRITER_OPEN,
    EDDY_WRITER_FINISHED,
    EDDY_WRITER_FAILED
} eddy_writer_state;

struct eddy_writer {
    eddy_arena arena; // Holds the writer itself.
    const eddy_dtype *dtype;
    eddy_write_settings settings;
    eddy_write_target target;
    eddy_column_tree tree;
    eddy_chunk_queue *queue;
    eddy_writer_state state;
    uint64_t row_count;
    uint64_t rows_taken; // With the parts so far of a chunked batch.
    eddy_watch watch;
    eddy_reporter reporter;

    // If it was opened with one: the Arrow schema, which collects its dictionaries' values.
    struct ArrowSchema *schema;
    eddy_arena schema_arena;

    // For each column while a batch is appended: its rows, and how many of them are staged.
    eddy_array **arrays;
    uint64_t *staged;
};

// Either a path, or a function and its argument.
typedef struct eddy_destination {
    const char *path;
    eddy_byte_sink *sink;
    void *user;
} eddy_destination;

eddy_status eddy_writer_start(eddy_writer **out, eddy_context *context, eddy_destination to,
                              const eddy_dtype *dtype, const eddy_writer_options *given,
                              eddy_error *err);

// Fails unless rows may still be appended.
eddy_status eddy_writer_expect_open(const eddy_writer *writer, eddy_error *err);

// eddy_writer_append() for any writer that is open.
eddy_status eddy_writer_take_rows(eddy_writer *writer, const eddy_array *batch, eddy_error *err);
