// Writing CSV and JSON Lines.
#include "eddy/text_writer.h"

#include "base/options.h"
#include "base/watch.h"
#include "text/header.h"
#include "text/pieces.h"

enum {
    PIECE_BYTES = 512 << 10,
    PIECE_LEAST_ROWS = 64,     // Fewer would not repay opening each column.
    COMPUTED_ROWS = 256 << 10, // The most that are computed at once.
    SHARED_COLUMNS = 10000     // Each piece has cursors of its own, so a wider table has one piece.
};

struct eddy_text_writer {
    eddy_context *context;
    eddy_arena arena;
    const eddy_dtype *dtype;
    eddy_byte_sink *sink;
    void *user;
    eddy_watch watch;
    eddy_text_style style;
    eddy_text_header header; // Its text is empty once it is written.
    eddy_piece_queue queue;
    uint64_t piece_rows;
    bool has_failed;
};

static eddy_status send(eddy_text_writer *writer, eddy_output *output, eddy_error *err) {
    EDDY_TRY(eddy_poll(writer->context, err));
    eddy_bytes lines = eddy_output_bytes(output);
    int code = lines.size > 0 ? writer->sink(writer->user, lines.data, lines.size) : 0;
    output->size = 0;
    if (code == 0)
        return EDDY_OK;
    eddy_error_set(err, EDDY_EIO, "cannot write the text: %s", strerror(code));
    if (err != NULL)
        err->os_error = code;
    return EDDY_EIO;
}

static eddy_status send_lines(eddy_text_writer *writer, eddy_output *lines, eddy_error *err) {
    eddy_text_header *header = &writer->header;
    if (!eddy_text_header_is_waiting(header) || lines->size == 0)
        return send(writer, lines, err);
    EDDY_TRY(eddy_text_header_add(header, eddy_output_bytes(lines), err));
    lines->size = 0;
    return eddy_text_header_is_waiting(header) ? EDDY_OK : send(writer, &header->text, err);
}

static eddy_status send_piece(eddy_text_writer *writer, eddy_text_piece *piece, eddy_error *err) {
    uint64_t size = 0;
    for (;; eddy_text_piece_advance(piece, &writer->queue)) {
        if (piece->status != EDDY_OK) {
            if (err != NULL)
                *err = piece->error;
            return piece->status;
        }
        size += piece->maker.lines.size;
        EDDY_TRY(send_lines(writer, &piece->maker.lines, err));
        if (piece->next_row == piece->stop_row)
            break;
    }
    uint64_t rows = PIECE_BYTES * (piece->stop_row - piece->first_row) / EDDY_MAX(size, 1);
    writer->piece_rows =
        rows > EDDY_BLOCK ? rows - rows % EDDY_BLOCK : EDDY_MAX(rows, PIECE_LEAST_ROWS);
    eddy_piece_queue_pop(&writer->queue);
    return EDDY_OK;
}

// Sends the pieces that are ready, and more until there is room for another, or all of them.
static eddy_status send_pieces(eddy_text_writer *writer, bool sends_all, eddy_error *err) {
    eddy_text_header *header = &writer->header;
    if (header->text.size > 0 && !eddy_text_header_is_waiting(header))
        EDDY_TRY(send(writer, &header->text, err));
    eddy_piece_queue *queue = &writer->queue;
    for (;;) {
        eddy_text_piece *piece =
            eddy_piece_queue_front(queue, sends_all || eddy_piece_queue_is_full(queue));
        if (piece == NULL)
            return EDDY_OK;
        EDDY_TRY(send_piece(writer, piece, err));
    }
}

static eddy_status start(eddy_text_writer *writer, const eddy_text_writer_options *options,
                         eddy_error *err) {
    const eddy_dtype *dtype = writer->dtype;
    unsigned threads = dtype->field_count <= SHARED_COLUMNS ? options->threads : 1;
    EDDY_TRY(eddy_piece_queue_start(&writer->queue, &writer->style, threads, &writer->arena, err));
    EDDY_TRY(eddy_text_check_table(dtype, err));
    EDDY_TRY(eddy_text_style_of(&writer->style, options, dtype->field_count, &writer->arena, err));
    return eddy_text_header_start(&writer->header, dtype, &writer->style, !options->no_header,
                                  &writer->arena, err);
}

eddy_status eddy_text_writer_new(eddy_text_writer **out, eddy_context *context,
                                 eddy_byte_sink *sink, void *user, const eddy_dtype *dtype,
                                 const eddy_text_writer_options *options, eddy_error *err) {
    *out = NULL;
    eddy_text_writer_options chosen;
    EDDY_TRY(eddy_options_copy(&chosen, sizeof chosen, options, err));
    if (sink == NULL)
        return eddy_fail(err, EDDY_EINVAL, "a text writer needs a sink");
    eddy_text_writer *writer = eddy_allocate(context, sizeof *writer);
    if (writer == NULL)
        return eddy_fail_memory(err);
    *writer = (eddy_text_writer){.context = eddy_context_retain(context),
                                 .arena = {.context = context},
                                 .dtype = eddy_dtype_retain(dtype),
                                 .sink = sink,
                                 .user = user,
                                 .piece_rows = EDDY_BLOCK};
    eddy_watch_init(&writer->watch, chosen.cancel);
    eddy_status status = start(writer, &chosen, err);
    if (status == EDDY_OK)
        *out = writer;
    else
        eddy_text_writer_release(writer);
    return status;
}

static eddy_status write_rows(eddy_text_writer *writer, const eddy_array *batch, uint64_t start,
                              uint64_t stop, eddy_error *err) {
    eddy_array *part;
    eddy_array *plain;
    EDDY_TRY(eddy_array_slice(&part, batch, start, stop, err));
    eddy_status status = eddy_array_compute(&plain, part, EDDY_STRINGS_DEFAULT, err);
    eddy_array_release(part);
    for (uint64_t row = 0; status == EDDY_OK && row < plain->length;) {
        uint64_t end = EDDY_MIN(row + writer->piece_rows, plain->length);
        eddy_piece_queue_push(&writer->queue, plain, row, end);
        status = send_pieces(writer, false, err);
        row = end;
    }
    eddy_array_release(plain);
    return status;
}

static eddy_status write_batch(eddy_text_writer *writer, const eddy_array *batch, eddy_error *err) {
    EDDY_TRY(eddy_text_check_batch(batch, writer->dtype, err));
    for (uint64_t row = 0; row < batch->length; row += COMPUTED_ROWS)
        EDDY_TRY(write_rows(writer, batch, row, EDDY_MIN(row + COMPUTED_ROWS, batch->length), err));
    return send_pieces(writer, false, err);
}

static eddy_status write_rest(eddy_text_writer *writer, eddy_error *err) {
    EDDY_TRY(send_pieces(writer, true, err));
    writer->header.open_count = 0;
    return writer->header.text.size > 0 ? send(writer, &writer->header.text, err) : EDDY_OK;
}

// Writes `batch`, or without one all that is held back.
static eddy_status run(eddy_text_writer *writer, const eddy_array *batch, eddy_error *err) {
    if (eddy_piece_queue_is_orphaned(&writer->queue))
        return eddy_fail(err, EDDY_EINVAL, "a write on several threads cannot go on after a fork");
    if (writer->has_failed)
        return eddy_fail(err, EDDY_EINVAL, "the text writer has failed before");
    eddy_watch *outer = eddy_watch_enter(&writer->watch);
    eddy_status status = batch != NULL ? write_batch(writer, batch, err) : write_rest(writer, err);
    eddy_watch_enter(outer);
    writer->has_failed = status != EDDY_OK;
    return status;
}

eddy_status eddy_text_writer_append(eddy_text_writer *writer, const eddy_array *batch,
                                    eddy_error *err) {
    return run(writer, batch, err);
}

eddy_status eddy_text_writer_finish(eddy_text_writer *writer, eddy_error *err) {
    return run(writer, NULL, err);
}

void eddy_text_writer_release(eddy_text_writer *writer) {
    if (writer == NULL || eddy_piece_queue_is_orphaned(&writer->queue))
        return;
    eddy_context *context = writer->context;
    eddy_piece_queue_finish(&writer->queue);
    eddy_buffer_release(&writer->header.text.room);
    eddy_arena_reset(&writer->arena);
    eddy_watch_release(&writer->watch);
    eddy_dtype_release(writer->dtype);
    eddy_free(context, writer, sizeof *writer);
    eddy_context_release(context);
}
