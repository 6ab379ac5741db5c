// Reads JSON from memory and writes it out again, for tests of both ends.
#pragma once

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "eddy/text_reader.h"
#include "support/harness.h"

typedef struct relay {
    const char *input;
    size_t input_size; // The default is its length as a string.
    eddy_text_reader_options reading;
    eddy_text_writer_options writing;

    char *text; // What was written, which the caller frees.
    size_t size;
    size_t largest_write;
    char dtype[1000];
    char description[400];
    unsigned restarts;
} relay;

static inline eddy_status relay_read(void *user, const eddy_read_request *requests, size_t count,
                                     eddy_error *err) {
    (void)err;
    const relay *self = user;
    for (size_t i = 0; i < count; i++)
        memcpy(requests[i].into, self->input + requests[i].offset, requests[i].size);
    return EDDY_OK;
}

static inline int relay_collect(void *user, const void *text, size_t size) {
    relay *self = user;
    assert_int_equal(((const uint8_t *)text)[size - 1], '\n');
    char *grown = realloc(self->text, self->size + size + 1);
    if (grown == NULL)
        abort();
    self->text = grown;
    memcpy(self->text + self->size, text, size);
    self->size += size;
    self->text[self->size] = '\0';
    self->largest_write = size > self->largest_write ? size : self->largest_write;
    return 0;
}

static inline eddy_status relay_rows(relay *self, eddy_context *context, eddy_text_reader *reader) {
    const eddy_dtype *dtype = eddy_text_reader_dtype(reader);
    eddy_dtype_format(self->dtype, sizeof self->dtype, dtype);
    eddy_text_reader_describe(self->description, sizeof self->description, reader);
    free(self->text);
    self->text = calloc(1, 1);
    self->size = 0;
    eddy_text_writer *writer;
    eddy_status status = eddy_text_writer_new(&writer, context, relay_collect, self, dtype,
                                              &self->writing, &test_error);
    for (bool has_more = true; status == EDDY_OK && has_more;) {
        eddy_array *batch;
        status = eddy_text_reader_next(&batch, reader, &test_error);
        has_more = batch != NULL;
        if (status == EDDY_OK)
            status = has_more ? eddy_text_writer_append(writer, batch, &test_error)
                              : eddy_text_writer_finish(writer, &test_error);
        eddy_array_release(batch);
    }
    eddy_text_writer_release(writer);
    return status;
}

static inline eddy_status relay_run(relay *self, eddy_context *context) {
    self->reading.struct_size = sizeof self->reading;
    self->reading.format = EDDY_TEXT_JSON_LINES;
    self->writing.struct_size = sizeof self->writing;
    self->restarts = 0;
    eddy_host_source source = {.struct_size = sizeof source,
                               .read = relay_read,
                               .user = self,
                               .size =
                                   self->input_size > 0 ? self->input_size : strlen(self->input),
                               .name = "in.json"};
    eddy_text_reader *reader;
    eddy_status status =
        eddy_text_reader_open_source(&reader, context, &source, &self->reading, &test_error);
    while (status == EDDY_OK) {
        status = relay_rows(self, context, reader);
        if (status == EDDY_OK || !eddy_text_reader_can_restart(reader))
            break;
        assert_true(++self->restarts <= 2);
        status = eddy_text_reader_restart(reader, &test_error);
    }
    eddy_text_reader_release(reader);
    return status;
}

typedef struct rationed {
    atomic_long left; // The allocation that finds this at 0 is refused.
    atomic_size_t live;
} rationed;

static inline void *rationed_allocate(void *user, size_t size, size_t alignment) {
    rationed *self = user;
    void *memory = NULL;
    if (atomic_fetch_sub(&self->left, 1) == 0 || posix_memalign(&memory, alignment, size) != 0)
        return NULL;
    self->live += size;
    return memory;
}

static inline void rationed_release(void *user, void *memory, size_t size) {
    ((rationed *)user)->live -= size;
    free(memory);
}

// Refuses each allocation in turn. Every run must give `expected`, or fail cleanly.
static inline void relay_refuse_each_allocation(relay *self, const char *expected) {
    unsigned failures = 0;
    for (long allowed = 0;; allowed++) {
        rationed memory = {.left = allowed};
        eddy_allocator allocator = {rationed_allocate, rationed_release, &memory};
        eddy_context_options options = {
            .struct_size = sizeof options, .allocator = &allocator, .pool_limit = 1};
        eddy_context *context;
        eddy_status status = eddy_context_new(&context, &options, &test_error);
        if (status == EDDY_OK)
            status = relay_run(self, context);
        eddy_context_release(context);
        assert_int_equal(memory.live, 0);
        if (status == EDDY_OK)
            assert_string_equal(self->text, expected);
        else
            assert_fails(status, EDDY_ENOMEM, "memory");
        failures += status != EDDY_OK;
        if (memory.left >= 0)
            break;
    }
    assert_true(failures > 10);
}

// Text that is built up for a test, in memory that it frees.
#define append(stream, ...) assert_true(fprintf((stream), __VA_ARGS__) >= 0)
