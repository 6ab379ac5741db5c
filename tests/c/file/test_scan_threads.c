// Scans on several threads, and several scans of one file. An argument names another file to use.
#include <pthread.h>
#include <time.h>

#include "sample_file.h"

enum {
    COPIES = 120, // Of the sample, as one table. Each is a split of its own.
    READER_COUNT = 4,
    QUERY_COUNT = 12,
    SMALL_CACHE = 4096
};

static const char *sample_path;

typedef struct fixture {
    sample source;
    watcher watch;
    eddy_context *context;
    eddy_file *file;
    eddy_file *table;
} fixture;

static eddy_file *repeated(eddy_file *file, size_t count) {
    eddy_file *files[COPIES];
    for (size_t i = 0; i < count; i++)
        files[i] = file;
    eddy_file *table = NULL;
    assert_ok(eddy_file_concatenate(&table, files, count, &test_error));
    return table;
}

static int set_up(void **state) {
    static fixture made;
    made = (fixture){.source = sample_load(sample_path)};
    eddy_file_options options = {.struct_size = sizeof options, .cache_limit = SMALL_CACHE};
    assert_ok(watched_context_new(&made.context, &made.watch, 0, &test_error));
    assert_ok(eddy_file_open(&made.file, made.context, made.source.path, &options, &test_error));
    made.table = repeated(made.file, COPIES);
    *state = &made;
    return 0;
}

static int tear_down(void **state) {
    fixture *made = *state;
    eddy_file_release(made->table);
    eddy_file_release(made->file);
    eddy_context_release(made->context);
    sample_release(&made->source);
    return made->watch.live_bytes == 0 ? 0 : -1;
}

static eddy_status run_query(uint64_t *digest, const fixture *made, const eddy_file *file,
                             uint64_t which, unsigned threads) {
    char where[4096];
    filter_for(where, sizeof where, file);
    eddy_row_range rows[200];
    uint64_t seed = which;
    uint64_t count = eddy_file_row_count(file);
    for (size_t i = 0; i < EDDY_COUNT_OF(rows); i++) {
        uint64_t row = which % 2 == 0 ? test_random(&seed) % count : i * count / 200;
        rows[i] = (eddy_row_range){row, row + 1};
    }
    eddy_scan_options options = {
        .where = which % 3 == 0 ? where : NULL,
        .row_index_name = "at",
        .limit = 700,
        .has_limit = true,
        .keep_dictionaries = which % 4 == 0,
        .strings = which % 5 < 2 ? EDDY_STRINGS_VIEW : EDDY_STRINGS_PLAIN,
        .threads = threads,
    };
    if (which % 6 != 0) {
        options.has_rows = true;
        options.rows = rows;
        options.row_range_count = which < QUERY_COUNT / 2 ? EDDY_COUNT_OF(rows) : 3;
    }
    return digest_of(digest, made->context, file, options, NULL);
}

typedef struct reader {
    pthread_t thread;
    const fixture *made;
    const eddy_file *file;
    unsigned number;
    uint64_t digests[QUERY_COUNT];
    bool has_failed;
} reader;

static void *run_queries(void *argument) {
    reader *self = argument;
    for (unsigned i = 0; i < QUERY_COUNT; i++) {
        unsigned which = (i + 5 * self->number) % QUERY_COUNT;
        self->has_failed |= run_query(&self->digests[which], self->made, self->file, which,
                                      1 + self->number) != EDDY_OK;
    }
    return NULL;
}

static void threads_share_a_file_with_a_small_cache(void **state) {
    const fixture *made = *state;
    eddy_file *table = repeated(made->file, 5);
    reader readers[READER_COUNT];
    for (unsigned i = 0; i < READER_COUNT; i++) {
        readers[i] = (reader){.made = made, .file = table, .number = i};
        assert_int_equal(pthread_create(&readers[i].thread, NULL, run_queries, &readers[i]), 0);
    }
    for (unsigned i = 0; i < READER_COUNT; i++)
        assert_int_equal(pthread_join(readers[i].thread, NULL), 0);
    reader alone = {.made = made, .file = table};
    run_queries(&alone);
    for (unsigned i = 0; i < READER_COUNT; i++) {
        assert_false(readers[i].has_failed);
        assert_memory_equal(readers[i].digests, alone.digests, sizeof alone.digests);
    }
    eddy_file_release(table);
}

static eddy_scan *start_scan(const eddy_file *file, eddy_scan_options options) {
    options.struct_size = sizeof options;
    eddy_scan *scan = NULL;
    assert_ok(eddy_scan_new(&scan, file, &options, &test_error));
    return scan;
}

static uint64_t skip_batch(eddy_scan *scan) {
    eddy_array *batch = NULL;
    assert_ok(eddy_scan_next(&batch, scan, &test_error));
    uint64_t length = batch != NULL ? eddy_array_length(batch) : 0;
    eddy_array_release(batch);
    return length;
}

// The fixture checks that nothing is left behind.
static void a_scan_can_be_released_at_any_point(void **state) {
    const fixture *made = *state;
    for (unsigned i = 0; i < 24; i++) {
        eddy_scan *scan = start_scan(made->table, (eddy_scan_options){.threads = 1 + i % 4 * 2});
        for (unsigned taken = 0; taken < i / 4; taken++)
            assert_true(skip_batch(scan) > 0);
        eddy_scan_release(scan);
    }
}

// The most memory that a scan adds, if its consumer stops for a while at the start.
static size_t peak_of(fixture *made, const eddy_file *file, unsigned threads) {
    eddy_scan *scan = start_scan(file, (eddy_scan_options){.threads = threads});
    size_t before = made->watch.live_bytes;
    made->watch.peak_bytes = before;
    uint64_t rows = skip_batch(scan);
    nanosleep(&(struct timespec){.tv_nsec = 50L * 1000 * 1000}, NULL);
    for (uint64_t length = 0; (length = skip_batch(scan)) > 0;)
        rows += length;
    assert_int_equal(rows, eddy_file_row_count(file));
    eddy_scan_release(scan);
    return made->watch.peak_bytes - before;
}

static void a_slow_consumer_does_not_make_batches_pile_up(void **state) {
    fixture *made = *state;
    size_t one_copy = peak_of(made, made->file, 1);
    assert_in_range(peak_of(made, made->table, 1), 0, 2 * one_copy);
    assert_in_range(peak_of(made, made->table, 3), 0, 9 * one_copy);
}

static uint64_t digest_of_batch(eddy_context *context, const eddy_array *batch) {
    uint64_t digest = 1;
    eddy_text_writer *writer = NULL;
    assert_ok(eddy_text_writer_new(&writer, context, add_to_digest, &digest,
                                   eddy_array_dtype(batch), NULL, &test_error));
    assert_ok(eddy_text_writer_append(writer, batch, &test_error));
    assert_ok(eddy_text_writer_finish(writer, &test_error));
    eddy_text_writer_release(writer);
    return digest;
}

// Few rows, so that segments are read in parts, which must not follow the batch out.
static void a_batch_outlives_its_scan_and_file(void **state) {
    const fixture *made = *state;
    const eddy_row_range rows[] = {{1500, 1502}, {7, 8}};
    for (int i = 0; i < 4; i++) {
        eddy_scan_options options = {.rows = rows,
                                     .row_range_count = EDDY_COUNT_OF(rows),
                                     .has_rows = true,
                                     .strings = i & 1 ? EDDY_STRINGS_VIEW : EDDY_STRINGS_PLAIN,
                                     .keep_dictionaries = i & 2};
        eddy_file *file = NULL;
        eddy_array *batch = NULL;
        assert_ok(eddy_file_open(&file, made->context, made->source.path, NULL, &test_error));
        eddy_scan *scan = start_scan(file, options);
        eddy_file_release(file);
        assert_ok(eddy_scan_next(&batch, scan, &test_error));
        eddy_scan_release(scan);
        uint64_t expected = 0;
        assert_ok(digest_of(&expected, made->context, made->file, options, &test_error));
        assert_int_equal(digest_of_batch(made->context, batch), expected);
        eddy_array_release(batch);
    }
}

#define scan_test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(int argc, char **argv) {
    sample_path = argc > 1 ? argv[1] : NULL;
    const struct CMUnitTest tests[] = {
        scan_test(threads_share_a_file_with_a_small_cache),
        scan_test(a_scan_can_be_released_at_any_point),
        scan_test(a_slow_consumer_does_not_make_batches_pile_up),
        scan_test(a_batch_outlives_its_scan_and_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
