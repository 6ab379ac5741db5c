#include "text/read/input.h"

#include <inttypes.h>

#include "base/utf8.h"
#include "kernels/delimited.h"
#include "kernels/text.h"
#include "text/read/encoding.h"

static size_t count_lines(const eddy_context *context, const uint8_t *text, size_t size) {
    return eddy_delimited_kernels_for(context->isa)->count_lines((eddy_bytes){text, size});
}

uint64_t eddy_text_chunk_line(const eddy_text_job *job, const eddy_text_chunk *chunk,
                              size_t offset) {
    const uint8_t *text = chunk->text.data;
    bool is_within_line_end =
        offset > 0 && offset < chunk->text.size && text[offset - 1] == '\r' && text[offset] == '\n';
    return chunk->first_line + count_lines(job->context, text, offset - is_within_line_end);
}

static eddy_status read_raw(void *into, const eddy_text_input *input, size_t size,
                            eddy_error *err) {
    eddy_read_request request = {input->offset, size, into};
    eddy_counters counters = {0};
    eddy_status status = eddy_source_read(input->source, &request, 1, &counters, err);
    eddy_context_add_counters(input->source->context, &counters);
    return eddy_source_vouch(input->source, status, err);
}

static eddy_status fail_decoding(const eddy_text_input *input, eddy_buffer decoded,
                                 const char *fault, eddy_error *err) {
    uint64_t line =
        1 + input->lines + count_lines(input->source->context, decoded.data, decoded.size);
    if (input->not_utf8_line == 0)
        return eddy_fail_corrupt(err,
                                 "line %" PRIu64 " has %s; if the file is not %s, give --encoding",
                                 line, fault, eddy_encoding_name(input->encoding));
    return eddy_fail_corrupt(err,
                             "line %" PRIu64 " has %s (see line %" PRIu64
                             "); save the file as UTF-8, or give --encoding windows-1252",
                             line, fault, input->not_utf8_line);
}

// Appends what the next `size` bytes of the source decode to.
static eddy_status read_decoded(eddy_buffer *text, eddy_text_input *input, size_t size,
                                eddy_error *err) {
    size_t available = EDDY_MIN(size + EDDY_DECODE_LOOKAHEAD, input->source->size - input->offset);
    eddy_buffer raw;
    EDDY_TRY(eddy_buffer_new(&raw, input->source->context, available, err));
    eddy_status status = read_raw(raw.data, input, available, err);
    if (status == EDDY_OK) {
        eddy_decoded done = eddy_decode(text->data + text->size, eddy_buffer_bytes(raw), size,
                                        input->encoding, input->not_utf8_line != 0);
        text->size += done.written;
        input->offset += done.read;
        if (done.fault != NULL)
            status = fail_decoding(input, *text, done.fault, err);
    }
    eddy_buffer_release(&raw);
    return status;
}

static eddy_status read_more(eddy_buffer *text, eddy_text_input *input, size_t size,
                             eddy_error *err) {
    if (input->encoding != EDDY_TEXT_ENCODING_UTF8)
        return read_decoded(text, input, size, err);
    EDDY_TRY(read_raw(text->data + text->size, input, size, err));
    text->size += size;
    input->offset += size;
    return EDDY_OK;
}

eddy_status eddy_text_input_fill(eddy_text_input *input, size_t size, eddy_error *err) {
    if (input->rest.size >= size || eddy_text_input_is_read(input))
        return EDDY_OK;
    bool is_utf16 = input->encoding == EDDY_TEXT_ENCODING_UTF16LE ||
                    input->encoding == EDDY_TEXT_ENCODING_UTF16BE;
    size_t wanted = (size - input->rest.size) * (is_utf16 ? 2 : 1);
    wanted = EDDY_MIN(wanted, input->source->size - input->offset);
    size_t room = input->encoding == EDDY_TEXT_ENCODING_UTF8 ? wanted : wanted * EDDY_DECODE_GROWTH;
    eddy_buffer text;
    EDDY_TRY(eddy_buffer_new(&text, input->source->context, input->rest.size + room, err));
    eddy_copy(text.data, input->rest.data, input->rest.size);
    text.size = input->rest.size;
    eddy_buffer_release(&input->rest);
    input->rest = text;
    return read_more(&input->rest, input, wanted, err);
}

size_t eddy_text_input_skip(eddy_text_input *input, size_t size) {
    size_t lines = count_lines(input->source->context, input->rest.data, size);
    input->lines += lines;
    input->rest = eddy_buffer_slice(input->rest, size, input->rest.size - size);
    return lines;
}

eddy_status eddy_text_fail_long_row(const eddy_text_input *input, const eddy_text_parser *parser,
                                    const eddy_text_job *job, eddy_error *err) {
    return eddy_fail(err, EDDY_ELIMIT,
                     "line %" PRIu64 " starts a row of more than %zu bytes; either %s, or "
                     "it needs a larger --max-row-bytes",
                     input->lines + 1, job->options->max_row_bytes, parser->long_row_cause);
}

// Gives 0 only at the end of the text.
static eddy_status find_rows(size_t *out, eddy_text_input *input, const eddy_text_parser *parser,
                             const eddy_text_job *job, eddy_error *err) {
    size_t limit = job->options->max_row_bytes;
    for (size_t size = EDDY_MIN(job->chunk_size, limit);; size = EDDY_MIN(2 * size, limit)) {
        EDDY_TRY(eddy_text_input_fill(input, size, err));
        eddy_bytes window = {input->rest.data, EDDY_MIN(size, input->rest.size)};
        *out = window.size > 0 ? parser->cut(job, window) : 0;
        if (*out > 0 || (window.size == input->rest.size && eddy_text_input_is_read(input)))
            return EDDY_OK;
        if (size == limit)
            return eddy_text_fail_long_row(input, parser, job, err);
    }
}

eddy_status eddy_text_input_next(eddy_text_chunk *out, eddy_text_input *input,
                                 const eddy_text_parser *parser, const eddy_text_job *job,
                                 eddy_error *err) {
    *out = (eddy_text_chunk){.first_line = input->lines + 1, .is_first = !input->has_given_chunk};
    input->has_given_chunk = true;
    uint64_t offset = input->offset;
    size_t size;
    EDDY_TRY(find_rows(&size, input, parser, job, err));
    out->is_last = size == 0;
    size = out->is_last ? input->rest.size : size;
    // No two chunks share memory, since each may be changed while its neighbour's slack is read.
    if (input->offset != offset && !out->is_last)
        out->text = eddy_buffer_retain(eddy_buffer_slice(input->rest, 0, size));
    else
        EDDY_TRY(eddy_buffer_new_copy(&out->text, job->context, input->rest.data, size, err));
    out->line_ends = eddy_text_input_skip(input, size);
    return EDDY_OK;
}

eddy_status eddy_text_chunk_check(uint64_t *bad_line, const eddy_text_job *job,
                                  const eddy_text_chunk *chunk, eddy_error *err) {
    eddy_bytes text = eddy_buffer_bytes(chunk->text);
    const eddy_text_kernels *kernels = eddy_text_kernels_for(job->context->isa);
    if (text.size == 0 || kernels->is_ascii(text.data, text.size) ||
        kernels->is_utf8(text.data, text.size))
        return EDDY_OK;
    size_t at = 0;
    for (size_t size; (size = eddy_utf8_sequence_size(text.data + at, text.size - at)) > 0;)
        at += size;
    *bad_line = eddy_text_chunk_line(job, chunk, at);
    return eddy_fail_corrupt(
        err, "line %" PRIu64 " has the byte 0x%02X, which is not UTF-8; give the right --encoding",
        *bad_line, text.data[at]);
}
