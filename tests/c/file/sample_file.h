// What the tests of scans share: the sample's bytes, a watched allocator, and a digest of a result.
#pragma once

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/basics.h"
#include "support/harness.h"

typedef struct sample {
    uint8_t *bytes;
    size_t size;
    char path[32]; // Of a temporary file with the same bytes.
} sample;

// Opening keeps a file's last 64 KiB, so a gap goes before the postscript: every segment then has
// to be read. The default is the repository's example.
static inline sample sample_load(const char *path) {
    enum {
        GAP = 64 << 10,
        MAX_SIZE = 4 << 20,
        MARKER_SIZE = 8
    };
    char example[1024];
    int folder_size = (int)(strrchr(__FILE__, '/') - __FILE__);
    (void)snprintf(example, sizeof example, "%.*s/../../../examples/lineitem.vortex", folder_size,
                   __FILE__);
    sample loaded = {.bytes = calloc(MAX_SIZE + GAP, 1), .path = "/tmp/eddy-test-XXXXXX"};
    FILE *file = fopen(path != NULL ? path : example, "rb");
    if (file == NULL || loaded.bytes == NULL)
        abort();
    size_t size = fread(loaded.bytes, 1, MAX_SIZE, file);
    assert_int_equal(fclose(file), 0);
    assert_in_range(size, MARKER_SIZE, MAX_SIZE - 1);
    size_t end_size = eddy_load_u16(loaded.bytes + size - MARKER_SIZE + 2) + MARKER_SIZE;
    memcpy(loaded.bytes + size - end_size + GAP, loaded.bytes + size - end_size, end_size);
    loaded.size = size + GAP;

    int descriptor = mkstemp(loaded.path);
    assert_int_equal(write(descriptor, loaded.bytes, loaded.size), loaded.size);
    assert_int_equal(close(descriptor), 0);
    return loaded;
}

static inline void sample_release(sample *loaded) {
    assert_int_equal(unlink(loaded->path), 0);
    free(loaded->bytes);
}

typedef struct watcher {
    atomic_size_t live_bytes;
    atomic_size_t peak_bytes;
    atomic_size_t calls;
    size_t refused_call; // From 1; 0 refuses none.
} watcher;

static inline void *watched_allocate(void *user, size_t size, size_t alignment) {
    watcher *watch = user;
    size_t call = ++watch->calls;
    void *memory = NULL;
    if (call == watch->refused_call || posix_memalign(&memory, alignment, size) != 0)
        return NULL;
    size_t live = atomic_fetch_add(&watch->live_bytes, size) + size;
    for (size_t peak = watch->peak_bytes; peak < live;)
        atomic_compare_exchange_weak(&watch->peak_bytes, &peak, live);
    return memory;
}

static inline void watched_release(void *user, void *memory, size_t size) {
    ((watcher *)user)->live_bytes -= size;
    free(memory);
}

// Nothing is pooled, so that each buffer is an allocation that can be refused and checked.
static inline eddy_status watched_context_new(eddy_context **out, watcher *watch,
                                              size_t memory_limit, eddy_error *err) {
    eddy_allocator allocator = {watched_allocate, watched_release, watch};
    eddy_context_options options = {.struct_size = sizeof options,
                                    .allocator = &allocator,
                                    .memory_limit = memory_limit,
                                    .pool_limit = 1};
    return eddy_context_new(out, &options, err);
}

static inline int add_to_digest(void *user, const void *text, size_t size) {
    uint64_t digest = *(uint64_t *)user;
    for (size_t i = 0; i < size; i++)
        digest = (digest ^ ((const uint8_t *)text)[i]) * 0x100000001b3;
    *(uint64_t *)user = digest;
    return 0;
}

// Hashes a scan's rows as text, which touches every value and does not depend on the batches.
static inline eddy_status digest_of(uint64_t *out, eddy_context *context, const eddy_file *file,
                                    eddy_scan_options options, eddy_error *err) {
    *out = 1;
    options.struct_size = sizeof options;
    eddy_scan *scan = NULL;
    eddy_text_writer *writer = NULL;
    eddy_status status = eddy_scan_new(&scan, file, &options, err);
    if (status == EDDY_OK)
        status = eddy_text_writer_new(&writer, context, add_to_digest, out, eddy_scan_dtype(scan),
                                      NULL, err);
    for (bool has_more = true; status == EDDY_OK && has_more;) {
        eddy_array *batch = NULL;
        status = eddy_scan_next(&batch, scan, err);
        has_more = batch != NULL;
        if (status == EDDY_OK)
            status = has_more ? eddy_text_writer_append(writer, batch, err)
                              : eddy_text_writer_finish(writer, err);
        eddy_array_release(batch);
    }
    eddy_text_writer_release(writer);
    eddy_scan_release(scan);
    return status;
}

// A filter on the first columns that hands a test down to each, and keeps some rows.
static inline void filter_for(char *out, size_t capacity, const eddy_file *file) {
    const eddy_dtype *dtype = eddy_file_dtype(file);
    size_t size = (size_t)snprintf(out, capacity, "at >= 3 AND (at = 5");
    for (size_t i = 0; i < eddy_dtype_field_count(dtype) && size + 256 < capacity; i++) {
        eddy_field field = eddy_dtype_field(dtype, i);
        eddy_kind kind = eddy_dtype_kind(field.dtype);
        const char *test = "IS NULL";
        if (kind == EDDY_KIND_PRIMITIVE || kind == EDDY_KIND_DECIMAL)
            test = i % 2 == 0 ? "BETWEEN 40 AND 42" : "IN (9, 77)";
        if (kind == EDDY_KIND_UTF8)
            test = i % 2 == 0 ? "LIKE '%at%e'" : "= 'river'";
        size += (size_t)snprintf(out + size, capacity - size, " OR \"%.*s\" %s",
                                 (int)EDDY_MIN(field.name.size, 100), field.name.data, test);
    }
    (void)snprintf(out + size, capacity - size, ")");
}
