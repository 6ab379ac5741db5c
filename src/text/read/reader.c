// The public reader: detect, survey, settle the types, and convert.
#include "eddy/text_reader.h"

#include "base/options.h"
#include "base/utf8.h"
#include "base/watch.h"
#include "text/read/encoding.h"
#include "text/read/options.h"
#include "text/read/pass.h"

enum {
    DEFAULT_CHUNK_SIZE = 256 << 10, // With its index and its batch, it fits a second-level cache.
    SAMPLE_CHUNKS = 4,
    START_SIZE = 128 << 10 // What detection sees at first.
};

struct eddy_text_reader {
    eddy_arena arena; // Holds the reader itself.
    eddy_source *source;
    eddy_text_reader_options options;
    eddy_watch watch;
    const eddy_dtype **given_types;
    const eddy_text_parser *parser;
    eddy_text_encoding encoding;
    size_t mark_size;
    uint64_t not_utf8_line; // Why the encoding is taken to be Windows-1252.

    eddy_arena job_arena;
    eddy_text_job job;
    size_t skip;
    const eddy_dtype *dtype;

    eddy_text_input input;
    eddy_text_pass *pass;
    uint64_t read;
    bool is_done;
    bool can_restart;
    eddy_error failure; // It is repeated until a restart.
};

static void rewind_input(eddy_text_reader *reader) {
    eddy_text_pass_release(reader->pass);
    reader->pass = NULL;
    eddy_buffer_release(&reader->input.rest);
    reader->input = (eddy_text_input){.source = reader->source,
                                      .encoding = reader->encoding,
                                      .offset = reader->mark_size,
                                      .not_utf8_line = reader->not_utf8_line};
}

static eddy_status start_pass(eddy_text_reader *reader, bool is_survey, eddy_error *err) {
    rewind_input(reader);
    EDDY_TRY(eddy_text_input_fill(&reader->input, reader->skip, err));
    eddy_text_input_skip(&reader->input, EDDY_MIN(reader->skip, reader->input.rest.size));
    return eddy_text_pass_new(&reader->pass, &reader->input, reader->parser, &reader->job,
                              is_survey, err);
}

// Text that is not UTF-8 is Windows-1252, unless something said otherwise.
static void reconsider_encoding(eddy_text_reader *reader, uint64_t not_utf8_line) {
    if (not_utf8_line == 0 || reader->options.encoding != EDDY_TEXT_ENCODING_DETECT ||
        reader->mark_size > 0)
        return;
    reader->encoding = EDDY_TEXT_ENCODING_WINDOWS_1252;
    reader->not_utf8_line = not_utf8_line;
    reader->can_restart = true;
}

static eddy_status detect_in_rest(eddy_text_reader *reader, eddy_error *err) {
    bool is_whole = eddy_text_input_is_read(&reader->input);
    eddy_text_chunk start = {.text = reader->input.rest, .first_line = 1};
    for (int i = 0; i < 4 && !is_whole; i++) { // The last character may be cut short.
        if (!eddy_utf8_is_continuation(start.text.data[--start.text.size]))
            break;
    }
    uint64_t not_utf8_line = 0;
    eddy_status status = eddy_text_chunk_check(&not_utf8_line, &reader->job, &start, err);
    reconsider_encoding(reader, not_utf8_line);
    EDDY_TRY(status);
    return reader->parser->detect(&reader->skip, &reader->job, eddy_buffer_bytes(start.text),
                                  is_whole, err);
}

static eddy_status detect(eddy_text_reader *reader, eddy_error *err) {
    for (size_t size = START_SIZE;; size *= 2) {
        EDDY_TRY(eddy_text_input_fill(&reader->input, size, err));
        EDDY_TRY(detect_in_rest(reader, err));
        if (reader->skip != SIZE_MAX)
            return EDDY_OK;
        if (size >= reader->options.max_row_bytes)
            return eddy_text_fail_long_row(&reader->input, reader->parser, &reader->job, err);
    }
}

static eddy_status take_result(eddy_text_result **out, eddy_text_reader *reader, eddy_error *err) {
    EDDY_TRY(eddy_poll(reader->job.context, err));
    eddy_text_result *result = eddy_text_pass_next(reader->pass);
    *out = result;
    if (result->status != EDDY_OK) {
        *err = result->error;
        reader->can_restart = result->chunk.is_misfit && reader->job.is_sampled;
        reconsider_encoding(reader, result->not_utf8_line);
    }
    return result->status;
}

static eddy_status survey(eddy_text_reader *reader, uint64_t most_chunks, eddy_error *err) {
    EDDY_TRY(start_pass(reader, true, err));
    bool is_whole = false;
    for (uint64_t i = 0; i < most_chunks && !is_whole; i++) {
        eddy_text_result *result;
        EDDY_TRY(take_result(&result, reader, err));
        EDDY_TRY(reader->parser->merge(&reader->job, result->survey, err));
        is_whole = result->chunk.is_last;
    }
    rewind_input(reader);
    reader->job.is_sampled = !is_whole;
    eddy_status status = reader->parser->settle(&reader->dtype, &reader->job, err);
    reader->can_restart = status == EDDY_ECORRUPT && !is_whole;
    return status;
}

static eddy_status try_job(eddy_text_reader *reader, bool takes_sample, eddy_error *err) {
    rewind_input(reader);
    eddy_arena_reset(&reader->job_arena);
    size_t batch_bytes = reader->options.batch_bytes;
    reader->job = (eddy_text_job){
        .context = reader->arena.context,
        .options = &reader->options,
        .given_types = reader->given_types,
        .arena = &reader->job_arena,
        .chunk_size = batch_bytes > 0 ? batch_bytes : DEFAULT_CHUNK_SIZE,
        .has_byte_order_mark = reader->mark_size > 0,
    };
    reader->dtype = NULL;
    reader->skip = 0;
    reader->read = 0;
    reader->is_done = false;
    reader->can_restart = false;
    EDDY_TRY(detect(reader, err));
    return survey(reader, takes_sample ? SAMPLE_CHUNKS : UINT64_MAX, err);
}

// At most three attempts: the encoding changes once, and so does the extent of the survey.
static eddy_status start_job(eddy_text_reader *reader, bool takes_sample, eddy_error *err) {
    while (true) {
        eddy_status status = try_job(reader, takes_sample, err);
        if (status == EDDY_OK || !reader->can_restart)
            return status;
        takes_sample &= !reader->job.is_sampled;
    }
}

// Takes the outcome of work that was given `reader->failure` for its error.
static eddy_status report(eddy_text_reader *reader, eddy_status status, eddy_error *err) {
    reader->failure.status = status;
    if (status == EDDY_OK)
        return EDDY_OK;
    rewind_input(reader);
    if (err != NULL) {
        *err = reader->failure;
        if (status != EDDY_EIO && status != EDDY_ENOMEM && status != EDDY_ECANCELED)
            eddy_error_context(err, "%s", reader->source->name);
    }
    return status;
}

static eddy_status detect_encoding(eddy_text_reader *reader, eddy_error *err) {
    eddy_text_input raw = {.source = reader->source, .encoding = EDDY_TEXT_ENCODING_UTF8};
    eddy_status status = eddy_text_input_fill(&raw, 256, err);
    reader->encoding = reader->options.encoding;
    if (status == EDDY_OK)
        status = eddy_encoding_detect(&reader->encoding, &reader->mark_size,
                                      eddy_buffer_bytes(raw.rest), err);
    eddy_buffer_release(&raw.rest);
    return status;
}

static eddy_status set_up(eddy_text_reader *reader, const eddy_text_reader_options *options,
                          eddy_error *err) {
    EDDY_TRY(eddy_text_options_keep(&reader->options, &reader->given_types, options, &reader->arena,
                                    err));
    reader->parser = reader->options.format == EDDY_TEXT_CSV ? &eddy_csv_parser : &eddy_json_parser;
    eddy_watch_init(&reader->watch, reader->options.cancel);
    eddy_watch *outer = eddy_watch_enter(&reader->watch);
    eddy_status status = detect_encoding(reader, &reader->failure);
    if (status == EDDY_OK)
        status = start_job(reader, reader->options.is_provisional, &reader->failure);
    eddy_watch_enter(outer);
    return report(reader, status, err);
}

static eddy_status open_reader(eddy_text_reader **out, eddy_source *source,
                               const eddy_text_reader_options *options, eddy_error *err) {
    eddy_arena arena = {.context = source->context};
    eddy_text_reader *reader = eddy_arena_zeroed(&arena, 1, sizeof *reader);
    if (reader == NULL) {
        source->close(source);
        return eddy_fail_memory(err);
    }
    reader->arena = arena;
    reader->job_arena.context = eddy_context_retain(source->context);
    reader->source = source;
    eddy_status status = set_up(reader, options, err);
    if (status == EDDY_OK)
        *out = reader;
    else
        eddy_text_reader_release(reader);
    return status;
}

eddy_status eddy_text_reader_open(eddy_text_reader **out, eddy_context *context, const char *path,
                                  const eddy_text_reader_options *options, eddy_error *err) {
    *out = NULL;
    eddy_source *source;
    eddy_text_reader_options chosen;
    EDDY_TRY(eddy_options_copy(&chosen, sizeof chosen, options, err));
    EDDY_TRY(eddy_source_open_in_order(&source, context, path, chosen.storage, err));
    return open_reader(out, source, options, err);
}

eddy_status eddy_text_reader_open_source(eddy_text_reader **out, eddy_context *context,
                                         const eddy_host_source *source,
                                         const eddy_text_reader_options *options, eddy_error *err) {
    *out = NULL;
    eddy_source *opened;
    EDDY_TRY(eddy_source_open_host(&opened, context, source, err));
    return open_reader(out, opened, options, err);
}

void eddy_text_reader_release(eddy_text_reader *reader) {
    if (reader == NULL || eddy_text_pass_is_orphaned(reader->pass))
        return;
    rewind_input(reader);
    eddy_arena_reset(&reader->job_arena);
    reader->source->close(reader->source);
    eddy_watch_release(&reader->watch);
    eddy_arena arena = reader->arena;
    eddy_arena_reset(&arena);
    eddy_context_release(arena.context);
}

const eddy_dtype *eddy_text_reader_dtype(const eddy_text_reader *reader) {
    return reader->dtype;
}

static eddy_status check_not_forked(const eddy_text_reader *reader, eddy_error *err) {
    if (!eddy_text_pass_is_orphaned(reader->pass))
        return EDDY_OK;
    return eddy_fail(err, EDDY_EINVAL,
                     "a reader on several threads cannot go on after a fork; open a new one");
}

static eddy_status next_batch(eddy_array **out, eddy_text_reader *reader, eddy_error *err) {
    if (reader->pass == NULL && !reader->is_done)
        EDDY_TRY(start_pass(reader, false, err));
    while (*out == NULL && !reader->is_done) {
        eddy_text_result *result;
        EDDY_TRY(take_result(&result, reader, err));
        reader->is_done = result->chunk.is_last;
        reader->read = EDDY_MAX(reader->read, result->read);
        if (result->batch != NULL && result->batch->length > 0) {
            *out = result->batch;
            result->batch = NULL;
        }
    }
    if (reader->is_done)
        rewind_input(reader);
    return EDDY_OK;
}

eddy_status eddy_text_reader_next(eddy_array **out, eddy_text_reader *reader, eddy_error *err) {
    *out = NULL;
    EDDY_TRY(check_not_forked(reader, err));
    eddy_status status = reader->failure.status;
    eddy_watch *outer = eddy_watch_enter(&reader->watch);
    if (status == EDDY_OK)
        status = next_batch(out, reader, &reader->failure);
    eddy_watch_enter(outer);
    return report(reader, status, err);
}

bool eddy_text_reader_can_restart(const eddy_text_reader *reader) {
    return reader->can_restart;
}

eddy_status eddy_text_reader_restart(eddy_text_reader *reader, eddy_error *err) {
    EDDY_TRY(check_not_forked(reader, err));
    eddy_watch *outer = eddy_watch_enter(&reader->watch);
    eddy_status status = start_job(reader, false, &reader->failure);
    eddy_watch_enter(outer);
    return report(reader, status, err);
}

double eddy_text_reader_progress(const eddy_text_reader *reader) {
    if (reader->is_done)
        return 1;
    return (double)reader->read / (double)EDDY_MAX(reader->source->size, 1);
}

size_t eddy_text_reader_describe(char *out, size_t capacity, const eddy_text_reader *reader) {
    eddy_printer printer = eddy_printer_into(out, capacity);
    if (reader->dtype == NULL)
        return 0;
    eddy_print(&printer, "encoding: %s%s\n", eddy_encoding_name(reader->encoding),
               reader->mark_size > 0 ? ", with a byte order mark" : "");
    reader->parser->describe(&printer, &reader->job);
    return printer.length;
}
