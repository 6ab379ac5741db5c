// What the writer refuses, what a failure leaves behind, and how much memory it holds.
#include <dirent.h>
#include <unistd.h>

#include "written_file.h"

typedef struct meter {
    atomic_size_t live;
    atomic_size_t peak;
    atomic_size_t calls;
    size_t failing_call; // Counted from 1. It and all later ones fail.
} meter;

static void *metered_allocate(void *user, size_t size, size_t alignment) {
    meter *self = user;
    void *memory = NULL;
    size_t call = ++self->calls;
    if ((self->failing_call > 0 && call >= self->failing_call) ||
        posix_memalign(&memory, alignment, size) != 0)
        return NULL;
    size_t live = atomic_fetch_add(&self->live, size) + size;
    size_t peak = self->peak;
    while (live > peak && !atomic_compare_exchange_weak(&self->peak, &peak, live))
        continue;
    return memory;
}

static void metered_release(void *user, void *memory, size_t size) {
    ((meter *)user)->live -= size;
    free(memory);
}

static eddy_context *metered_context(meter *self, size_t pool_limit) {
    eddy_allocator allocator = {metered_allocate, metered_release, self};
    eddy_context_options options = {
        .struct_size = sizeof options, .allocator = &allocator, .pool_limit = pool_limit};
    eddy_context *context = NULL;
    assert_ok(eddy_context_new(&context, &options, &test_error));
    return context;
}

static void expect_refusal(eddy_context *context, const eddy_dtype *dtype,
                           eddy_writer_options options, eddy_status status, const char *text) {
    options.struct_size = sizeof options;
    eddy_field fields[] = {{eddy_bytes_of("fine"), eddy_dtype_utf8(true)},
                           {eddy_bytes_of("x"), dtype}};
    const eddy_dtype *table = NULL;
    assert_ok(eddy_dtype_struct(&table, context, fields, 2, false, &test_error));
    written file = {0};
    eddy_writer *writer = NULL;
    assert_fails(
        eddy_writer_open_sink(&writer, context, keep_bytes, &file, table, &options, &test_error),
        status, text);
    assert_null(writer);
    assert_int_equal(file.size, 0);
    eddy_dtype_release(table);
}

static void test_bad_options_are_refused(void **state) {
    static const char *const RELEASES[] = {"0.35",  "36",       "0.",   "0.36.",
                                           "0.36x", "0.36.0.1", "-0.40"};
    const eddy_dtype *dtype = eddy_dtype_bool(true);
    for (size_t i = 0; i < EDDY_COUNT_OF(RELEASES); i++)
        expect_refusal(*state, dtype, (eddy_writer_options){.oldest_reader = RELEASES[i]},
                       EDDY_EINVAL, RELEASES[i]);
    expect_refusal(*state, dtype, (eddy_writer_options){.memory_limit = 1000}, EDDY_EINVAL,
                   "1 MiB");
    expect_refusal(*state, dtype, (eddy_writer_options){.zone_rows = 1ULL << 32}, EDDY_EINVAL,
                   "zone");
    eddy_key_value entries[] = {{.key = eddy_bytes_of("same")}, {.key = eddy_bytes_of("same")}};
    eddy_writer_options options = {.metadata = entries, .metadata_count = 2};
    expect_refusal(*state, dtype, options, EDDY_EINVAL, "given twice");
}

static void test_types_that_cannot_be_stored_are_refused(void **state) {
    const eddy_dtype *text = eddy_dtype_utf8(false);
    eddy_field twice[] = {{eddy_bytes_of("a"), text}, {eddy_bytes_of("a"), text}};
    const eddy_dtype *dtypes[5] = {eddy_dtype_variant(true)};
    assert_ok(eddy_dtype_map(&dtypes[1], *state, text, text, false, true, &test_error));
    assert_ok(eddy_dtype_fixed_size_list(&dtypes[2], *state, text, 3, true, &test_error));
    assert_ok(eddy_dtype_struct(&dtypes[3], *state, twice, 2, true, &test_error));
    assert_ok(eddy_dtype_extension(&dtypes[4], *state, eddy_bytes_of("my.type"), text,
                                   (eddy_bytes){0}, &test_error));
    for (size_t i = 0; i < EDDY_COUNT_OF(dtypes); i++) {
        eddy_writer_options options = {.oldest_reader = i < 3 ? "0.53" : NULL};
        expect_refusal(*state, dtypes[i], options, EDDY_EUNSUPPORTED, "column \"x\"");
        eddy_dtype_release(dtypes[i]);
    }
}

static void expect_failed_write(eddy_array *column, const char *oldest_reader, eddy_status status,
                                const char *text) {
    eddy_array *table = make_table(column->context, &column, 1);
    for (unsigned threads = 1; threads <= 3; threads += 2) {
        eddy_writer_options options = {
            .oldest_reader = oldest_reader, .threads = threads, .chunk_rows = 10000};
        written file = {0};
        eddy_writer *writer = NULL;
        assert_fails(try_write(&writer, &file, table->context, table, options, 15000), status,
                     text);
        assert_fails(eddy_writer_finish(writer, &test_error), EDDY_EINVAL, "has failed");
        eddy_writer_release(writer);
        free(file.data);
    }
    eddy_array_release(table);
}

static void test_values_that_cannot_be_stored_name_their_column(void **state) {
    eddy_array *field = make_column(*state, TEST_I64, rising, 100);
    expect_failed_write(with_nulls(make_table(*state, &field, 1), few_with_nulls), "0.36",
                        EDDY_EUNSUPPORTED, "column \"c0\": Vortex 0.36 cannot");
    expect_failed_write(make_decimals(*state, 5, 30000), NULL, EDDY_EOVERFLOW,
                        "column \"c0\": a value has more digits");

    eddy_array *values = make_column(*state, TEST_I64, rising, 25000);
    eddy_array *indices = make_column(*state, TEST_I64, rising, 30000);
    eddy_array *taken = NULL;
    assert_ok(eddy_array_take(&taken, values, indices, &test_error));
    expect_failed_write(taken, NULL, EDDY_EINDEX, "column \"c0\"");
    eddy_array_release(indices);
    eddy_array_release(values);
}

static void test_a_batch_of_another_type_changes_nothing(void **state) {
    eddy_array *columns[] = {
        make_column(*state, TEST_I64, rising, 10),
        without_nulls(make_column(*state, TEST_I64, rising, 10)),
        make_column(*state, TEST_U8, rising, 10),
    };
    eddy_array *nullable = make_table(*state, &columns[0], 1);
    eddy_array *stricter = make_table(*state, &columns[1], 1);
    eddy_array *other = make_table(*state, &columns[2], 1);
    written file = {0};
    eddy_writer *writer = NULL;
    assert_ok(eddy_writer_open_sink(&writer, *state, keep_bytes, &file, nullable->dtype, NULL,
                                    &test_error));
    assert_fails(eddy_writer_append(writer, other, &test_error), EDDY_ETYPE,
                 "column \"c0\": the batch has u8");
    assert_ok(eddy_writer_append(writer, stricter, &test_error));
    assert_ok(eddy_writer_finish(writer, &test_error));
    assert_fails(eddy_writer_append(writer, nullable, &test_error), EDDY_EINVAL, "finished");
    expect_table(file, nullable);
    eddy_writer_release(writer);

    assert_ok(eddy_writer_open_sink(&writer, *state, keep_bytes, &file, stricter->dtype, NULL,
                                    &test_error));
    assert_fails(eddy_writer_append(writer, nullable, &test_error), EDDY_ETYPE, "i64?");
    eddy_writer_release(writer);
    free(file.data);
    eddy_array_release(nullable);
    eddy_array_release(stricter);
    eddy_array_release(other);
}

static void expect_only_file(eddy_context *context, const char *folder, const char *path,
                             uint64_t row_count) {
    DIR *listing = opendir(folder);
    assert_non_null(listing);
    size_t count = 0;
    while (readdir(listing) != NULL) // NOLINT(concurrency-mt-unsafe)
        count++;
    closedir(listing);
    assert_int_equal(count, 3); // With "." and "..".
    eddy_file *file = NULL;
    assert_ok(eddy_file_open(&file, context, path, NULL, &test_error));
    assert_int_equal(eddy_file_row_count(file), row_count);
    eddy_file_release(file);
}

static eddy_status write_path(eddy_context *context, const char *path, const eddy_array *table,
                              uint64_t row_count, unsigned threads, bool finishes) {
    eddy_writer_options options = {.struct_size = sizeof options,
                                   .no_sync = true,
                                   .threads = threads,
                                   .chunk_rows = 1024,
                                   .zone_rows = 512};
    eddy_writer *writer = NULL;
    eddy_status status =
        eddy_writer_open(&writer, context, path, table->dtype, &options, &test_error);
    for (uint64_t start = 0; start < row_count && status == EDDY_OK; start += 700)
        status = append_rows(writer, table, start, EDDY_MIN(start + 700, row_count));
    if (status == EDDY_OK && finishes)
        status = eddy_writer_finish(writer, &test_error);
    eddy_writer_release(writer);
    return status;
}

static void test_failed_and_abandoned_writes_leave_the_old_file(void **state) {
    char folder[] = "writer-XXXXXX";
    assert_non_null(mkdtemp(folder));
    char path[64];
    (void)snprintf(path, sizeof path, "%s/table.vortex", folder);
    eddy_array *table = make_mixed_table(*state, 2100);
    assert_ok(write_path(*state, path, table, 5, 1, true));
    assert_ok(write_path(*state, path, table, table->length, 3, false));
    expect_only_file(*state, folder, path, 5);

    // Without a pool every buffer is an allocation. The steps lengthen, to keep the test short.
    eddy_status status = EDDY_ENOMEM;
    for (size_t call = 1; status != EDDY_OK; call += 1 + call / 64) {
        meter memory = {0};
        eddy_context *context = metered_context(&memory, 1);
        memory.failing_call = memory.calls + call;
        status = write_path(context, path, table, table->length, call % 2 == 0 ? 3 : 1, true);
        eddy_context_release(context);
        assert_true(status == EDDY_OK || status == EDDY_ENOMEM);
        assert_int_equal(memory.live, 0);
        expect_only_file(*state, folder, path, status == EDDY_OK ? table->length : 5);
    }
    eddy_array_release(table);
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(folder), 0);
}

static int discard_bytes(void *user, const void *bytes, size_t size) {
    (void)user;
    (void)bytes;
    (void)size;
    return 0;
}

// The most that writing `table`, which it releases, over and over takes from the allocator.
static size_t peak_of(eddy_array *table, size_t repeats, size_t limit, unsigned threads) {
    meter memory = {0};
    eddy_context *context = metered_context(&memory, 0);
    eddy_writer_options options = {
        .struct_size = sizeof options, .memory_limit = limit, .threads = threads};
    eddy_writer *writer = NULL;
    assert_ok(eddy_writer_open_sink(&writer, context, discard_bytes, NULL, table->dtype, &options,
                                    &test_error));
    for (size_t i = 0; i < repeats; i++)
        assert_ok(eddy_writer_append(writer, table, &test_error));
    assert_ok(eddy_writer_finish(writer, &test_error));
    eddy_writer_release(writer);
    eddy_context_release(context);
    eddy_array_release(table);
    return memory.peak;
}

static eddy_array *make_wide_table(eddy_context *context, size_t width, size_t length) {
    eddy_array *kinds[] = {
        make_column(context, TEST_I64, scrambled, length),
        make_column(context, TEST_STRING, few_with_nulls, length),
        make_column(context, TEST_STRING, many_with_nulls, length),
    };
    eddy_array **columns = (eddy_array **)calloc(width, sizeof *columns);
    for (size_t i = 0; i < width; i++)
        columns[i] = i < EDDY_COUNT_OF(kinds) ? kinds[i]
                                              : eddy_array_retain(kinds[i % EDDY_COUNT_OF(kinds)]);
    eddy_array *table = make_table(context, columns, width);
    free((void *)columns);
    return table;
}

static eddy_array *make_blobs(eddy_context *context, size_t size, size_t count) {
    uint8_t *bytes = malloc(size);
    uint64_t seed = 1;
    test_random_bytes(bytes, size, &seed);
    eddy_scalar *blob = NULL;
    eddy_array *column = NULL;
    assert_ok(eddy_scalar_bytes(&blob, context, eddy_dtype_binary(false), (eddy_bytes){bytes, size},
                                &test_error));
    assert_ok(eddy_array_constant(&column, blob, count, &test_error));
    eddy_scalar_release(blob);
    free(bytes);
    return make_table(context, &column, 1);
}

static void test_the_memory_limit_holds(void **state) {
    size_t limit = 16 << 20;
    assert_in_range(peak_of(make_mixed_table(*state, 30000), 12, limit, 4), 0, limit);
    assert_in_range(peak_of(make_wide_table(*state, 3, 100000), 12, limit, 4), 0, limit);
    assert_in_range(peak_of(make_wide_table(*state, 600, 300), 12, limit, 1), 0, limit);
    assert_in_range(peak_of(make_blobs(*state, 100000, 50), 12, limit, 4), 0, limit);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(test_bad_options_are_refused),
        context_test(test_types_that_cannot_be_stored_are_refused),
        context_test(test_values_that_cannot_be_stored_name_their_column),
        context_test(test_a_batch_of_another_type_changes_nothing),
        context_test(test_failed_and_abandoned_writes_leave_the_old_file),
        context_test(test_the_memory_limit_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
