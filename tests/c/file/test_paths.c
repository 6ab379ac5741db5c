// Tables from a host's listing, and the all-or-nothing file. The command's tests cover local globs.
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/budget.h"
#include "written_file.h"

enum {
    ROWS = 100
};

static const char *const KEYS[] = {
    "s3://b/t/year=2024/city=S%C3%A3o/0.vortex",
    "s3://b/t/year=2023/city=Lima/0.vortex",
    "s3://b/t/year=2024/city=__HIVE_DEFAULT_PARTITION__/0.vortex",
    "s3://b/t/year=2024/",
    "s3://b/t/_temporary/0.vortex",
    "s3://b/t/_SUCCESS",
};

// Every key holds the same file, whose column c0 counts its rows.
typedef struct store {
    eddy_context *context;
    written file;
    size_t open_count;
} store;

static store make_store(eddy_context *context) {
    store self = {.context = context};
    uint64_t values[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        values[i] = i;
    eddy_array *column = make_fixed(context, eddy_dtype_primitive(EDDY_I64, false), values, ROWS);
    eddy_array *table = make_table(context, &column, 1);
    eddy_writer *writer = NULL;
    assert_ok(eddy_writer_open_sink(&writer, context, keep_bytes, &self.file, table->dtype, NULL,
                                    &test_error));
    assert_ok(eddy_writer_append(writer, table, &test_error));
    assert_ok(eddy_writer_finish(writer, &test_error));
    eddy_writer_release(writer);
    eddy_array_release(table);
    return self;
}

static eddy_status list_keys(void *user, const char *folder, eddy_listing *listing,
                             eddy_error *err) {
    (void)user;
    for (size_t i = 0; i < EDDY_COUNT_OF(KEYS); i++) {
        if (strncmp(KEYS[i], folder, strlen(folder)) == 0)
            EDDY_TRY(eddy_listing_add(listing, KEYS[i] + strlen(folder), false, err));
    }
    return EDDY_OK;
}

static eddy_status open_key(eddy_file **out, void *user, const char *path, eddy_error *err) {
    store *self = user;
    (void)path;
    self->open_count++;
    return eddy_file_open_memory(out, self->context, (eddy_bytes){self->file.data, self->file.size},
                                 NULL, err);
}

static eddy_status open_table(eddy_file **out, store *self, const char *path, const char *where) {
    eddy_paths_options options = {.struct_size = sizeof options,
                                  .where = where,
                                  .list = list_keys,
                                  .open = open_key,
                                  .user = self};
    self->open_count = 0;
    return eddy_file_open_paths(out, self->context, &path, 1, &options, &test_error);
}

static int64_t total_of(const eddy_file *file, const char *aggregate, const char *where) {
    eddy_scan_options options = {
        .struct_size = sizeof options, .select = aggregate, .where = where};
    eddy_scan *scan = NULL;
    eddy_array *batch = NULL;
    eddy_scalar *row = NULL;
    assert_ok(eddy_scan_new(&scan, file, &options, &test_error));
    assert_ok(eddy_scan_next(&batch, scan, &test_error));
    assert_ok(eddy_array_get(&row, batch, 0, &test_error));
    int64_t total = eddy_scalar_as_int(eddy_scalar_item(row, 0));
    eddy_scalar_release(row);
    eddy_array_release(batch);
    eddy_scan_release(scan);
    return total;
}

static void test_a_host_lists_and_opens(void **state) {
    static const struct {
        const char *path;
        const char *where;
        size_t open_count;
        int64_t row_count;
    } CASES[] = {
        {"s3://b/t", NULL, 3, 300},
        {"s3://b/t/*4/**/*.vortex", NULL, 2, 200},
        {"s3://b/t/year=2023/city=Lima/0.vortex", "city = 'Lima'", 1, 100},
        {"s3://b/t/", "c0 < 10 AND year = 2024", 2, 20},
        {"s3://b/t/", "c0 < 10 OR city IS NULL", 3, 120},
        {"s3://b/t/", "year < 2000", 1, 0},
        {"s3://b/t/", "year <> 2023 AND 1 / (year - 2023) = 1", 2, 200},
    };
    store self = make_store(*state);
    eddy_file *file = NULL;
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        assert_ok(open_table(&file, &self, CASES[i].path, CASES[i].where));
        assert_int_equal(self.open_count, CASES[i].open_count);
        assert_int_equal(total_of(file, "count(*)", CASES[i].where), CASES[i].row_count);
        eddy_file_release(file);
    }
    assert_fails(open_table(&file, &self, "s3://b/u/*", NULL), EDDY_EIO, "no file matches");
    assert_int_equal(test_error.os_error, ENOENT);
    free(self.file.data);
}

static void test_concatenation_keeps_partitions(void **state) {
    store self = make_store(*state);
    eddy_file *parts[2] = {0};
    eddy_file *whole = NULL;
    assert_ok(open_table(&parts[0], &self, "s3://b/plain.vortex", NULL));
    assert_ok(open_table(&parts[1], &self, "s3://b/t", NULL));
    assert_ok(eddy_file_concatenate(&whole, parts, 2, &test_error));
    eddy_file_release(parts[0]);
    eddy_file_release(parts[1]);
    assert_int_equal(total_of(whole, "sum(year)", NULL), ROWS * (2023 + 2024 + 2024));
    assert_int_equal(total_of(whole, "count(city)", NULL), 2 * ROWS);
    eddy_file_release(whole);
    free(self.file.data);
}

static void test_each_allocation_may_fail(void **state) {
    store self = make_store(*state);
    eddy_status status = EDDY_ENOMEM;
    for (size_t calls = 0; status != EDDY_OK; calls++) {
        test_budget memory = {.calls_left = SIZE_MAX};
        eddy_allocator allocator = test_budget_allocator(&memory);
        eddy_context_options options = {
            .struct_size = sizeof options, .allocator = &allocator, .pool_limit = 1};
        assert_ok(eddy_context_new(&self.context, &options, &test_error));
        memory.calls_left = calls;
        eddy_file *file = NULL;
        status = open_table(&file, &self, "s3://b/t/**/*.vortex", "year = 2024 AND c0 > 1");
        assert_true(status == EDDY_OK ? self.open_count == 2 : status == EDDY_ENOMEM);
        eddy_file_release(file);
        eddy_context_release(self.context);
        assert_int_equal(memory.live, 0);
    }
    free(self.file.data);
}

static void test_an_output_file_appears_at_its_commit(void **state) {
    char path[] = "output-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    for (int commits = 0; commits < 2; commits++) {
        eddy_output_file *file = NULL;
        assert_ok(eddy_output_file_open(&file, *state, path, NULL, &test_error));
        assert_ok(eddy_output_file_write(file, eddy_bytes_of("text"), &test_error));
        if (commits) {
            assert_ok(eddy_output_file_finish(file, &test_error));
            assert_fails(eddy_output_file_write(file, eddy_bytes_of("more"), &test_error),
                         EDDY_EINVAL, "committed");
        }
        eddy_output_file_release(file);
        struct stat facts;
        assert_int_equal(stat(path, &facts), 0);
        assert_int_equal(facts.st_size, commits ? 4 : 0);
    }
    assert_int_equal(unlink(path), 0);
}

static void test_a_file_url_is_a_local_path(void **state) {
    char folder[] = "folder-XXXXXX";
    char path[PATH_MAX];
    char url[PATH_MAX + 64];
    assert_non_null(realpath(mkdtemp(folder), path));
    (void)snprintf(url, sizeof url, "file://%s/a b.vortex", path);
    assert_false(eddy_path_is_url(url));
    store self = make_store(*state);
    eddy_output_file *output = NULL;
    assert_ok(eddy_output_file_open(&output, *state, url, NULL, &test_error));
    assert_ok(
        eddy_output_file_write(output, (eddy_bytes){self.file.data, self.file.size}, &test_error));
    assert_ok(eddy_output_file_finish(output, &test_error));
    eddy_output_file_release(output);
    free(self.file.data);

    eddy_file *file = NULL;
    assert_ok(eddy_file_open(&file, *state, url, NULL, &test_error));
    eddy_file_release(file);
    char glob[sizeof url];
    (void)snprintf(glob, sizeof glob, "file://localhost%s/*.vortex", path);
    assert_ok(eddy_file_open_paths(&file, *state, &(const char *){glob}, 1, NULL, &test_error));
    assert_int_equal(eddy_file_row_count(file), ROWS);
    eddy_file_release(file);
    assert_int_equal(unlink(url + strlen("file://")), 0);
    assert_int_equal(rmdir(folder), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(test_a_host_lists_and_opens),
        context_test(test_concatenation_keeps_partitions),
        context_test(test_each_allocation_may_fail),
        context_test(test_an_output_file_appears_at_its_commit),
        context_test(test_a_file_url_is_a_local_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
