// Reads that fail or fall short, files that change while they are open, tables of many files, and
// the CPUs that a process may use. The library's reads and writes come to the functions below.
#undef _FORTIFY_SOURCE // It would define them too.

#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "host_table.h"

enum {
    ROWS = 150 * 1000,
    CHUNK_ROWS = 16 << 10,
    FILE_COUNT = 300
};

static written stored;
static written other; // The same shape, with other noise.

static struct system_faults {
    bool is_stingy; // Every other call is interrupted, and the rest fall short.
    uint64_t calls;
    uint64_t failing_call; // From 1.
} faults;

static bool fails(size_t *size) {
    faults.calls++;
    if (faults.is_stingy)
        *size = EDDY_MIN(*size, 1 + scrambled(faults.calls) % 9000);
    errno = faults.calls == faults.failing_call ? ESTALE : EINTR;
    return faults.calls == faults.failing_call || (faults.is_stingy && faults.calls % 2 == 0);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t pread(int descriptor, void *into, size_t size, off_t offset) {
    return fails(&size) ? -1 : syscall(SYS_pread64, descriptor, into, size, offset);
}

ssize_t writev(int descriptor, const struct iovec *vectors, int count) {
    size_t size = SIZE_MAX;
    if (fails(&size))
        return -1;
    struct iovec cut[16];
    count = EDDY_MIN(count, (int)EDDY_COUNT_OF(cut));
    for (int i = 0; i < count; i++) {
        cut[i] = (struct iovec){vectors[i].iov_base, EDDY_MIN(vectors[i].iov_len, size)};
        size -= cut[i].iov_len;
    }
    return syscall(SYS_writev, descriptor, cut, count);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// Each test has a folder of its own as the current one.
static char folder[32];

static int set_up(void **state) {
    faults = (struct system_faults){0};
    (void)snprintf(folder, sizeof folder, "/tmp/eddy-test-XXXXXX");
    return mkdtemp(folder) != NULL && chdir(folder) == 0 ? test_make_context(state) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int tear_down(void **state) {
    return chdir("/") | nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) |
           test_drop_context(state);
}

// Writes over the start of a file, and dates it `second`, so that no test waits for the clock.
static void put(const char *path, const void *bytes, size_t size, time_t second) {
    int descriptor = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(descriptor, bytes, size), size);
    assert_int_equal(futimens(descriptor, (struct timespec[]){{second, 0}, {second, 0}}), 0);
    assert_int_equal(close(descriptor), 0);
}

static eddy_status open_and_scan(uint64_t *out, eddy_context *context, eddy_scan_options options) {
    eddy_file *file = NULL;
    EDDY_TRY(eddy_file_open(&file, context, "a", NULL, &test_error));
    eddy_status status = scan_total(out, file, options, &test_error);
    eddy_file_release(file);
    return status;
}

static eddy_status write_file(const eddy_array *table) {
    eddy_writer_options options = {sizeof options, .no_sync = true, .chunk_rows = 2048};
    eddy_writer *writer = NULL;
    EDDY_TRY(eddy_writer_open(&writer, table->context, "a", table->dtype, &options, &test_error));
    eddy_status status = eddy_writer_append(writer, table, &test_error);
    if (status == EDDY_OK)
        status = eddy_writer_finish(writer, &test_error);
    eddy_writer_release(writer);
    return status;
}

static void short_and_interrupted_calls_lose_nothing(void **state) {
    eddy_array *table = host_table(*state, 30000, 7);
    faults.is_stingy = true;
    assert_ok(write_file(table));
    uint64_t writes = faults.calls;
    uint64_t total = 0;
    assert_ok(open_and_scan(&total, *state, (eddy_scan_options){0}));
    assert_int_equal(total, noise_total(30000, 7));
    assert_true(writes > 50 && faults.calls > writes + 50);
    eddy_array_release(table);
}

static const eddy_row_range TAKEN[] = {{90000, 90001}, {3, 4}, {40000, 40001}};
static const eddy_scan_options SCAN_AND_TAKE[] = {
    {.where = "c0 >= 0 AND c1 % 2 < 2"}, {.rows = TAKEN, .row_range_count = 3, .has_rows = true}};

static uint64_t expected_total(const eddy_scan_options *options) {
    return options->rows == NULL ? noise_total(ROWS, 0)
                                 : noise_at(90000, 0) + noise_at(3, 0) + noise_at(40000, 0);
}

static void each_system_call_may_fail(void **state) {
    eddy_array *table = host_table(*state, 6000, 0);
    for (faults.failing_call = 1; write_file(table) != EDDY_OK; faults.failing_call++) {
        assert_int_equal(test_error.os_error, ESTALE);
        assert_int_equal(access("a", F_OK), -1);
        faults.calls = 0;
    }
    assert_int_equal(faults.failing_call, faults.calls + 1);
    eddy_array_release(table);

    put("a", stored.data, stored.size, 1);
    for (size_t i = 0; i < EDDY_COUNT_OF(SCAN_AND_TAKE); i++) {
        uint64_t total = 0;
        faults = (struct system_faults){.failing_call = 1};
        for (; open_and_scan(&total, *state, SCAN_AND_TAKE[i]) != EDDY_OK; faults.failing_call++) {
            assert_fails(test_error.status, EDDY_EIO, "cannot read a: ");
            assert_int_equal(test_error.os_error, ESTALE);
            faults.calls = 0;
        }
        assert_int_equal(faults.failing_call, faults.calls + 1);
        assert_int_equal(total, expected_total(&SCAN_AND_TAKE[i]));
    }
}

typedef struct store {
    uint64_t calls;
    uint64_t failing_call;
    size_t largest_batch;
    unsigned releases;
} store;

static eddy_status read_store(void *user, const eddy_read_request *requests, size_t count,
                              eddy_error *err) {
    store *self = user;
    assert_int_equal(self->releases, 0);
    self->largest_batch = EDDY_MAX(self->largest_batch, count);
    if (++self->calls == self->failing_call) {
        (void)snprintf(err->message, sizeof err->message, "the store is down");
        err->os_error = ETIMEDOUT;
        return EDDY_EIO;
    }
    for (size_t i = 0; i < count; i++) {
        assert_in_range(requests[i].offset + requests[i].size, 0, stored.size);
        memcpy(requests[i].into, stored.data + requests[i].offset, requests[i].size);
    }
    return EDDY_OK;
}

static void release_store(void *user) {
    ((store *)user)->releases++;
}

static eddy_status scan_store(uint64_t *out, eddy_context *context, store *from, size_t cost,
                              eddy_scan_options options) {
    eddy_host_source source = {sizeof source, read_store, release_store, from,
                               stored.size,   "bucket/a", cost};
    eddy_file *file = NULL;
    eddy_status status = eddy_file_open_source(&file, context, &source, NULL, &test_error);
    if (status == EDDY_OK)
        status = scan_total(out, file, options, &test_error);
    eddy_file_release(file);
    assert_int_equal(from->releases, 1);
    return status;
}

static void each_read_of_the_host_may_fail(void **state) {
    uint64_t calls[4];
    for (size_t i = 0; i < EDDY_COUNT_OF(calls); i++) {
        eddy_scan_options options = SCAN_AND_TAKE[i / 2];
        size_t cost = i % 2 == 0 ? 0 : 1 << 20;
        uint64_t total = 0;
        store sound = {0};
        assert_ok(scan_store(&total, *state, &sound, cost, options));
        assert_int_equal(total, expected_total(&options));
        assert_true(cost == 0 || sound.largest_batch >= 4);
        calls[i] = sound.calls;
        for (uint64_t call = 1; call <= sound.calls; call++) {
            assert_fails(scan_store(&total, *state, &(store){.failing_call = call}, cost, options),
                         EDDY_EIO, "cannot read bucket/a: the store is down");
            assert_int_equal(test_error.os_error, ETIMEDOUT);
        }
    }
    assert_true(calls[3] < calls[2]); // A take waits less often where requests are dear.
}

static void borrowed_bytes_are_not_copied_and_are_given_back(void **state) {
    store owner = {0};
    eddy_file *file = NULL;
    assert_ok(eddy_file_open_borrowed(&file, *state, (eddy_bytes){stored.data, stored.size},
                                      release_store, &owner, NULL, &test_error));
    assert_in_range(eddy_context_memory_used(*state), 0, stored.size / 4);
    eddy_scan *scan = NULL;
    assert_ok(eddy_scan_new(&scan, file, NULL, &test_error));
    eddy_file_release(file);
    assert_int_equal(owner.releases, 0);
    eddy_scan_release(scan);
    assert_int_equal(owner.releases, 1);
    assert_fails(eddy_file_open_borrowed(&file, *state, (eddy_bytes){stored.data, 99},
                                         release_store, &owner, NULL, &test_error),
                 EDDY_ECORRUPT, "cut short");
    assert_int_equal(owner.releases, 2);
}

static void expect_every_read_fails(const eddy_file *file, const char *text) {
    uint64_t count = 0;
    for (size_t i = 0; i < EDDY_COUNT_OF(SCAN_AND_TAKE); i++)
        assert_fails(scan_total(&count, file, SCAN_AND_TAKE[i], &test_error), EDDY_EIO, text);
    bool can_match = false;
    eddy_statistics statistics;
    eddy_column_report *report = NULL;
    assert_fails(eddy_file_can_match(&can_match, file, "c1 = 5", NULL, &test_error), EDDY_EIO,
                 text);
    assert_fails(eddy_file_statistics(&statistics, file, (size_t[]){1}, 1, &test_error), EDDY_EIO,
                 text);
    assert_fails(eddy_file_inspect(&report, file, 2, &test_error), EDDY_EIO, text);
    count = 0;
    assert_fails(eddy_file_verify(file, NULL, count_finding, &count, &test_error), EDDY_EIO, text);
    assert_int_equal(count, 0);
}

static void a_file_that_changes_in_place_says_so(void **state) {
    for (int i = 0; i < 3; i++) {
        bool is_truncated = i == 2;
        const char *text = is_truncated ? "a has shrunk since it" : "a has changed since it";
        put("a", stored.data, stored.size, 1);
        eddy_file *file = NULL;
        eddy_scan *scan = NULL;
        eddy_array *batch = NULL;
        eddy_scan_options options = {sizeof options, .select = "c1, c2", .no_checksums = i == 1};
        assert_ok(eddy_file_open(&file, *state, "a", NULL, &test_error));
        assert_ok(eddy_scan_new(&scan, file, &options, &test_error));
        assert_ok(eddy_scan_next(&batch, scan, &test_error));
        if (is_truncated)
            assert_int_equal(truncate("a", 5000), 0);
        else
            put("a", other.data, EDDY_MIN(other.size, stored.size), 2);
        uint64_t total = 0;
        assert_fails(drain_scan(&total, scan, &test_error), EDDY_EIO, text);
        assert_int_equal(total, 0);
        assert_ok(add_batch(&total, batch, &test_error));
        assert_int_equal(total, noise_total(eddy_array_length(batch), 0));
        expect_every_read_fails(file, text);

        put("a", stored.data, stored.size, 1); // Its caches may hold the other bytes by now.
        expect_every_read_fails(file, "a has changed since it");
        eddy_array_release(batch);
        eddy_scan_release(scan);
        eddy_file_release(file);
    }
}

static void a_replaced_file_gives_the_old_rows_or_says_so(void **state) {
    (void)state;
    eddy_context_options options = {.struct_size = sizeof options, .descriptor_limit = 1};
    eddy_context *context = NULL;
    eddy_file *held = NULL;
    eddy_file *reopened = NULL;
    put("a", stored.data, stored.size, 1);
    assert_ok(eddy_context_new(&context, &options, &test_error));
    assert_fails(eddy_file_open(&held, context, "b", NULL, &test_error), EDDY_EIO, "cannot open b");
    assert_ok(eddy_file_open(&held, context, "a", NULL, &test_error));
    assert_ok(eddy_file_open(&reopened, context, "a", NULL, &test_error));
    put("b", stored.data, stored.size, 1);
    assert_int_equal(rename("b", "a"), 0);

    uint64_t total = 0;
    expect_every_read_fails(reopened, "a has been replaced since it was opened");
    assert_int_equal(unlink("a"), 0);
    expect_every_read_fails(reopened, "a: No such file");
    assert_ok(scan_total(&total, held, (eddy_scan_options){0}, &test_error));
    assert_int_equal(total, noise_total(ROWS, 0));
    eddy_file_release(held);
    eddy_file_release(reopened);
    eddy_context_release(context);
}

static void a_table_has_more_files_than_descriptors_or_cache(void **state) {
    (void)state;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, usual.rlim_max}), 0);
    eddy_context_options options = {.struct_size = sizeof options, .cache_limit = 12000};
    eddy_context *context = NULL;
    assert_ok(eddy_context_new(&context, &options, &test_error));
    put("a", stored.data, stored.size, 1);
    eddy_file *files[FILE_COUNT];
    eddy_row_range rows[FILE_COUNT];
    uint64_t expected = 0;
    for (uint64_t i = 0; i < FILE_COUNT; i++) {
        assert_ok(eddy_file_open(&files[i], context, "a", NULL, &test_error));
        uint64_t row = i * 7 % FILE_COUNT * ROWS + i;
        rows[i] = (eddy_row_range){row, row + 1};
        expected += noise_at(i, 0);
    }
    eddy_file *table = NULL;
    assert_ok(eddy_file_concatenate(&table, files, FILE_COUNT, &test_error));
    for (size_t i = 0; i < FILE_COUNT; i++)
        eddy_file_release(files[i]);

    assert_int_equal(chdir("/"), 0); // The files were named from elsewhere.
    uint64_t total = 0;
    eddy_scan_options take = {
        .select = "c1, c2", .rows = rows, .row_range_count = FILE_COUNT, .has_rows = true};
    assert_ok(scan_total(&total, table, take, &test_error));
    assert_int_equal(total, expected);
    assert_in_range(context->cached_bytes.used, options.cache_limit / 2, options.cache_limit);
    assert_int_equal(chdir(folder), 0);
    put("a", other.data, EDDY_MIN(other.size, stored.size), 2);
    assert_fails(scan_total(&total, table, take, &test_error), EDDY_EIO, "a has changed");

    eddy_file_release(table);
    assert_int_equal(context->cached_bytes.used + context->descriptors.used, 0);
    eddy_context_release(context);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
}

static void put_text(const char *path, const char *text) {
    (void)unlink(path);
    put(path, text, strlen(text), 1);
}

static void the_least_quota_of_any_group_above_counts(void **state) {
    (void)state;
    const char *folders[] = {"v2", "v2/slice", "v2/slice/job", "v1", "v1/cpu", "v1/cpu/job"};
    for (size_t i = 0; i < EDDY_COUNT_OF(folders); i++)
        assert_int_equal(mkdir(folders[i], 0700), 0);
    put_text("groups", "0::/slice/job\n");
    put_text("v2/slice/job/cpu.max", "max 100000\n");
    assert_int_equal(eddy_cgroup_cpus("groups", "v2"), UINT64_MAX);
    put_text("v2/slice/job/cpu.max", "650000 100000\n");
    assert_int_equal(eddy_cgroup_cpus("groups", "v2"), 7);
    put_text("v2/slice/cpu.max", "150000 50000\n");
    assert_int_equal(eddy_cgroup_cpus("groups", "v2"), 3);
    put_text("v2/cpu.max", "1000 100000\n");
    put_text("groups", "0::/\n");
    assert_int_equal(eddy_cgroup_cpus("groups", "v2"), 1);
    assert_int_equal(eddy_cgroup_cpus("missing", "v2"), 1);

    put_text("v1/cpu/cpu.cfs_quota_us", "-1\n");
    put_text("v1/cpu/cpu.cfs_period_us", "100000\n");
    put_text("v1/cpu/job/cpu.cfs_quota_us", "200000\n");
    put_text("v1/cpu/job/cpu.cfs_period_us", "100000\n");
    put_text("groups", "nonsense\n5:cpuset:/job\n4:cpuacct,cpu:/docker/unseen\n0::/\n");
    assert_int_equal(eddy_cgroup_cpus("groups", "v1"), UINT64_MAX);
    put_text("v1/cpu/cpu.cfs_quota_us", "400000\n");
    assert_int_equal(eddy_cgroup_cpus("groups", "v1"), 4);
    put_text("groups", "4:cpu,cpuacct:/job\n");
    assert_int_equal(eddy_cgroup_cpus("groups", "v1"), 2);
}

static void the_threads_follow_the_affinity(void **state) {
    (void)state;
    cpu_set_t usual[8];
    cpu_set_t one[8] = {0};
    assert_int_equal(sched_getaffinity(0, sizeof usual, usual), 0);
    uint64_t quota = eddy_cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup");
    assert_int_equal(eddy_available_threads(),
                     EDDY_MIN(quota, (uint64_t)CPU_COUNT_S(sizeof usual, usual)));
    CPU_SET_S(sched_getcpu(), sizeof one, one);
    assert_int_equal(sched_setaffinity(0, sizeof one, one), 0);
    assert_int_equal(eddy_available_threads(), 1);
    assert_int_equal(sched_setaffinity(0, sizeof usual, usual), 0);
}

#define folder_test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    stored = host_file(ROWS, 0, CHUNK_ROWS);
    other = host_file(ROWS, 1, CHUNK_ROWS);
    const struct CMUnitTest tests[] = {
        folder_test(short_and_interrupted_calls_lose_nothing),
        folder_test(each_system_call_may_fail),
        folder_test(each_read_of_the_host_may_fail),
        folder_test(borrowed_bytes_are_not_copied_and_are_given_back),
        folder_test(a_file_that_changes_in_place_says_so),
        folder_test(a_replaced_file_gives_the_old_rows_or_says_so),
        folder_test(a_table_has_more_files_than_descriptors_or_cache),
        folder_test(the_least_quota_of_any_group_above_counts),
        cmocka_unit_test(the_threads_follow_the_affinity),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(stored.data);
    free(other.data);
    return failures;
}
