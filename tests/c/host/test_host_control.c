// Cancellation, progress and the memory limit, in every kind of call.
#include <signal.h>

#include "host_table.h"

enum {
    ROWS = 300 * 1000,
    CHUNK_ROWS = 16 << 10,
    SHORT_ROWS = 40 * 1000, // For the calls that take long.
    MOST_VALUES_PER_POLL = 2 * EDDY_BLOCKS_PER_POLL * EDDY_BLOCK
};

static written stored;

typedef struct fixture {
    watcher watch;
    eddy_context *context;
    eddy_file *file;
    eddy_array *table;
    eddy_array *head; // Its first SHORT_ROWS rows.
    uint64_t polls;
    uint64_t stopping_poll; // From 1; 0 never stops.
} fixture;

// It says yes once only, so that a refusal that is swallowed somewhere shows.
static bool should_stop(void *user) {
    fixture *made = user;
    return ++made->polls == made->stopping_poll;
}

static fixture *start(size_t memory_limit) {
    static fixture made;
    made = (fixture){0};
    eddy_allocator allocator = {watched_allocate, watched_release, &made.watch};
    eddy_context_options options = {.struct_size = sizeof options,
                                    .allocator = &allocator,
                                    .memory_limit = memory_limit,
                                    .should_stop = should_stop,
                                    .should_stop_user = &made};
    assert_ok(eddy_context_new(&made.context, &options, &test_error));
    assert_ok(open_in_place(&made.file, made.context, stored, &test_error));
    made.table = host_table(made.context, ROWS, 0);
    assert_ok(eddy_array_slice(&made.head, made.table, 0, SHORT_ROWS, &test_error));
    return &made;
}

static int set_up(void **state) {
    *state = start(0);
    return 0;
}

static int tear_down(void **state) {
    fixture *made = *state;
    eddy_array_release(made->head);
    eddy_array_release(made->table);
    eddy_file_release(made->file);
    eddy_context_release(made->context);
    return made->watch.live_bytes == 0 ? 0 : -1;
}

// Each call gives some number that depends on its result.

static eddy_status call_open(uint64_t *out, fixture *made) {
    eddy_file *file = NULL;
    EDDY_TRY(eddy_file_open_memory(&file, made->context, (eddy_bytes){stored.data, stored.size},
                                   NULL, &test_error));
    *out = eddy_file_row_count(file);
    eddy_file_release(file);
    return EDDY_OK;
}

static eddy_status call_scan(uint64_t *out, fixture *made) {
    return scan_total(out, made->file, (eddy_scan_options){.where = "c0 > 99"}, &test_error);
}

static eddy_status call_empty_scan(uint64_t *out, fixture *made) {
    return scan_total(out, made->file, (eddy_scan_options){.where = "c1 % 2 = 2"}, &test_error);
}

static eddy_status call_scan_aggregate(uint64_t *out, fixture *made) {
    return scan_total(out, made->file, (eddy_scan_options){.select = "sum(c1)"}, &test_error);
}

static eddy_status call_take(uint64_t *out, fixture *made) {
    eddy_row_range rows[300];
    for (size_t i = 0; i < EDDY_COUNT_OF(rows); i++)
        rows[i] = (eddy_row_range){scrambled(i) % ROWS, scrambled(i) % ROWS + 1};
    eddy_scan_options options = {
        .rows = rows, .row_range_count = EDDY_COUNT_OF(rows), .has_rows = true};
    return scan_total(out, made->file, options, &test_error);
}

static eddy_status call_statistics(uint64_t *out, fixture *made) {
    eddy_statistics statistics;
    EDDY_TRY(eddy_file_statistics(&statistics, made->file, (size_t[]){2}, 1, &test_error));
    *out = statistics.has_null_count + 2 * (statistics.min != NULL);
    eddy_statistics_release(&statistics);
    return EDDY_OK;
}

static eddy_status call_inspect(uint64_t *out, fixture *made) {
    eddy_column_report *report = NULL;
    EDDY_TRY(eddy_file_inspect(&report, made->file, 2, &test_error));
    *out = report->plain_size + (report->problem != NULL);
    eddy_column_report_release(report);
    return EDDY_OK;
}

static eddy_status call_verify(uint64_t *out, fixture *made) {
    eddy_status status = eddy_file_verify(made->file, NULL, count_finding, out, &test_error);
    assert_int_equal(*out, 0);
    return status;
}

static eddy_status call_write(uint64_t *out, fixture *made) {
    return write_digest(out, made->head, (eddy_writer_options){0}, &test_error);
}

static eddy_status call_compact_write(uint64_t *out, fixture *made) {
    return write_digest(out, made->head, (eddy_writer_options){.compact = true}, &test_error);
}

static eddy_status call_compress(uint64_t *out, fixture *made) {
    eddy_array *compressed = NULL;
    EDDY_TRY(eddy_array_compress(&compressed, made->head, NULL, &test_error));
    *out = eddy_array_format_tree(NULL, 0, compressed);
    eddy_array_release(compressed);
    return EDDY_OK;
}

static eddy_status call_compute(uint64_t *out, fixture *made) {
    eddy_array *sum = NULL;
    eddy_array *table = NULL;
    eddy_bytes name = eddy_bytes_of("sum");
    EDDY_TRY(eddy_array_arithmetic(&sum, made->table->children[0], EDDY_ADD,
                                   made->table->children[1], &test_error));
    eddy_status status = eddy_array_pack(&table, made->context, &name, &sum, 1, ROWS, &test_error);
    if (status == EDDY_OK)
        status = add_batch(out, table, &test_error);
    eddy_array_release(table);
    eddy_array_release(sum);
    return status;
}

static eddy_status call_aggregate(uint64_t *out, fixture *made) {
    eddy_scalar *count = NULL;
    EDDY_TRY(eddy_array_aggregate(&count, made->table->children[1], EDDY_COUNT_DISTINCT, NULL,
                                  &test_error));
    *out = (uint64_t)eddy_scalar_as_float(count);
    eddy_scalar_release(count);
    return EDDY_OK;
}

static eddy_status call_ipc(uint64_t *out, fixture *made) {
    written stream = {0};
    eddy_ipc_writer *writer = NULL;
    eddy_ipc_reader *reader = NULL;
    eddy_array *received = NULL;
    eddy_status status = eddy_ipc_writer_new(&writer, made->context, keep_bytes, &stream,
                                             made->head->dtype, NULL, &test_error);
    if (status == EDDY_OK)
        status = eddy_ipc_writer_append(writer, made->head, &test_error);
    if (status == EDDY_OK)
        status = eddy_ipc_reader_new_borrowed(&reader, made->context,
                                              (eddy_bytes){stream.data, stream.size}, &test_error);
    if (status == EDDY_OK)
        status = eddy_ipc_reader_next(&received, reader, &test_error);
    if (status == EDDY_OK)
        status = add_batch(out, received, &test_error);
    eddy_array_release(received);
    eddy_ipc_reader_release(reader);
    eddy_ipc_writer_release(writer);
    free(stream.data);
    return status;
}

static eddy_status call_text(uint64_t *out, fixture *made) {
    eddy_text_writer *writer = NULL;
    EDDY_TRY(eddy_text_writer_new(&writer, made->context, add_to_digest, out, made->head->dtype,
                                  NULL, &test_error));
    eddy_status status = eddy_text_writer_append(writer, made->head, &test_error);
    if (status == EDDY_OK)
        status = eddy_text_writer_finish(writer, &test_error);
    eddy_text_writer_release(writer);
    return status;
}

static const struct {
    const char *name;
    eddy_status (*run)(uint64_t *out, fixture *made);
    uint64_t rows; // That it must go through, for each of its columns.
} CALLS[] = {
    {"open", call_open, 0},
    {"scan", call_scan, (uint64_t)2 * ROWS},
    {"empty scan", call_empty_scan, ROWS},
    {"scan of an aggregate", call_scan_aggregate, ROWS},
    {"take", call_take, 0},
    {"statistics", call_statistics, 0},
    {"inspect", call_inspect, ROWS},
    {"verify", call_verify, (uint64_t)3 * ROWS},
    {"write", call_write, (uint64_t)3 * SHORT_ROWS},
    {"compact write", call_compact_write, (uint64_t)3 * SHORT_ROWS},
    {"compress", call_compress, (uint64_t)3 * SHORT_ROWS},
    {"compute", call_compute, ROWS},
    {"aggregate", call_aggregate, ROWS},
    {"ipc", call_ipc, 0},
    {"text", call_text, (uint64_t)3 * SHORT_ROWS},
};

static uint64_t values_decoded(const fixture *made) {
    return eddy_context_counter(made->context, EDDY_COUNTER_VALUES_DECODED);
}

// With EDDY_EVERY_POLL set, each call is stopped at every one of its polls in turn.
static void every_call_stops_when_the_host_says(void **state) {
    fixture *made = *state;
    for (size_t i = 0; i < EDDY_COUNT_OF(CALLS); i++) {
        uint64_t expected = 0;
        made->stopping_poll = 0;
        assert_ok(CALLS[i].run(&(uint64_t){0}, made)); // Caches fill, and later runs are alike.
        made->polls = 0;
        assert_ok(CALLS[i].run(&expected, made));
        uint64_t polls = made->polls;
        if (polls <= CALLS[i].rows / MOST_VALUES_PER_POLL)
            fail_msg("%s asked only %" PRIu64 " times", CALLS[i].name, polls);

        uint64_t step = getenv("EDDY_EVERY_POLL") != NULL ? 1 : polls / 6 + 1;
        for (made->stopping_poll = 1; made->stopping_poll <= polls; made->stopping_poll += step) {
            uint64_t before = values_decoded(made);
            made->polls = 0;
            if (CALLS[i].run(&(uint64_t){0}, made) != EDDY_ECANCELED)
                fail_msg("%s went on after poll %" PRIu64, CALLS[i].name, made->stopping_poll);
            assert_int_equal(made->polls, made->stopping_poll);
            assert_in_range(values_decoded(made) - before, 0,
                            made->stopping_poll * MOST_VALUES_PER_POLL);
        }
        uint64_t again = 0;
        made->stopping_poll = 0;
        assert_ok(CALLS[i].run(&again, made));
        assert_int_equal(again, expected);
    }
}

static void a_long_comparison_stops_and_is_right_across_its_pieces(void **state) {
    fixture *made = *state;
    const size_t count = 1200 * 1000;
    uint8_t *bytes = malloc(count);
    test_random_bytes(bytes, count, &(uint64_t){1});
    const eddy_dtype *dtype = eddy_dtype_primitive(EDDY_U8, false);
    eddy_array *table = make_table(
        made->context, (eddy_array *[]){make_fixed(made->context, dtype, bytes, count)}, 1);
    eddy_expr *expr = NULL;
    eddy_array *lazy = NULL;
    eddy_array *passes = NULL;
    assert_ok(eddy_expr_parse(&expr, made->context, "c0 < 100", &test_error));
    assert_ok(eddy_expr_apply(&lazy, expr, table, &test_error));
    made->stopping_poll = made->polls + 2;
    assert_fails(eddy_array_compute(&passes, lazy, EDDY_STRINGS_VIEW, &test_error), EDDY_ECANCELED,
                 "canceled");
    assert_ok(eddy_array_compute(&passes, lazy, EDDY_STRINGS_VIEW, &test_error));
    size_t wrong = 0;
    for (size_t row = 0; row < count; row++)
        wrong += eddy_bit_get(passes->buffers[0].data, row) != (bytes[row] < 100);
    assert_int_equal(wrong, 0);
    eddy_array_release(passes);
    eddy_array_release(lazy);
    eddy_expr_release(expr);
    eddy_array_release(table);
    free(bytes);
}

static void a_small_computation_never_asks(void **state) {
    fixture *made = *state;
    eddy_scalar *value = NULL;
    made->polls = 0;
    assert_ok(eddy_array_get(&value, made->table, 5, &test_error));
    assert_int_equal(made->polls, 0);
    eddy_scalar_release(value);
}

typedef struct onlooker {
    eddy_progress last;
    uint64_t reports;
    eddy_cancel *cancel; // If there is one, the first report sets it.
} onlooker;

static void look_on(void *user, const eddy_progress *progress) {
    onlooker *self = user;
    assert_true(progress->rows_done >= self->last.rows_done);
    assert_true(progress->bytes >= self->last.bytes);
    assert_true(progress->rows_total == 0 || progress->rows_done <= progress->rows_total);
    self->last = *progress;
    self->reports++;
    if (self->cancel != NULL)
        eddy_cancel_request(self->cancel);
}

static void expect_reports(const onlooker *seen, uint64_t rows_done, uint64_t rows_total) {
    assert_int_equal(seen->last.rows_done, rows_done);
    assert_int_equal(seen->last.rows_total, rows_total);
    assert_in_range(seen->reports, 2, 1 + rows_done / (64 << 10) + (seen->last.bytes >> 20));
}

static void progress_reaches_the_end(void **state) {
    const fixture *made = *state;
    const eddy_row_range rows[] = {{100000, ROWS}, {0, 150000}, {5, 6}};
    const eddy_scan_options scans[] = {
        {0},
        {.select = "sum(c1)", .threads = 3},
        {.where = "c0 >= 200000"},
        {.rows = rows, .row_range_count = 3, .has_rows = true},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(scans); i++) {
        onlooker seen = {0};
        eddy_scan_options options = scans[i];
        options.progress = look_on;
        options.progress_user = &seen;
        uint64_t before = eddy_context_counter(made->context, EDDY_COUNTER_BYTES_READ);
        assert_ok(scan_total(&(uint64_t){0}, made->file, options, &test_error));
        uint64_t asked = options.rows != NULL ? ROWS - 100000 + 150000 + 1 : ROWS;
        expect_reports(&seen, asked, asked);
        assert_int_equal(seen.last.bytes,
                         eddy_context_counter(made->context, EDDY_COUNTER_BYTES_READ) - before);
    }

    onlooker checked = {0};
    eddy_verify_options verify = {sizeof verify, .progress = look_on, .progress_user = &checked};
    assert_ok(eddy_file_verify(made->file, &verify, count_finding, &(uint64_t){0}, &test_error));
    expect_reports(&checked, ROWS, ROWS);
    assert_in_range(checked.last.bytes, stored.size / 2, stored.size);

    onlooker taken = {0};
    eddy_writer_options write = {
        .chunk_rows = CHUNK_ROWS, .progress = look_on, .progress_user = &taken};
    written file = write_table(made->table, write, ROWS / 2);
    expect_reports(&taken, ROWS, 0);
    assert_int_equal(taken.last.bytes, file.size);
    free(file.data);
}

static eddy_cancel *new_flag(const fixture *made) {
    eddy_cancel *cancel = NULL;
    assert_ok(eddy_cancel_new(&cancel, made->context, &test_error));
    assert_false(eddy_cancel_is_requested(cancel));
    return cancel;
}

static void no_work_follows_a_flag(void **state) {
    const fixture *made = *state;
    for (int kind = 0; kind < 3; kind++) {
        onlooker seen = {.cancel = new_flag(made)};
        uint64_t before = values_decoded(made);
        uint64_t result = 0;
        eddy_scan_options scan = {.select = "sum(c1 + 1)",
                                  .cancel = seen.cancel,
                                  .progress = look_on,
                                  .progress_user = &seen};
        eddy_writer_options write = {.chunk_rows = CHUNK_ROWS,
                                     .cancel = seen.cancel,
                                     .progress = look_on,
                                     .progress_user = &seen};
        eddy_verify_options verify = {sizeof verify, seen.cancel, look_on, &seen};
        eddy_status status = EDDY_OK;
        if (kind == 0)
            status = scan_total(&result, made->file, scan, &test_error);
        else if (kind == 1)
            status = write_digest(&result, made->table, write, &test_error);
        else
            status = eddy_file_verify(made->file, &verify, count_finding, &result, &test_error);
        assert_fails(status, EDDY_ECANCELED, "canceled");
        assert_int_equal(seen.reports, 1);
        assert_in_range(seen.last.rows_done, 1, ROWS / 2);
        if (kind == 0)
            assert_in_range(values_decoded(made) - before, seen.last.rows_done,
                            2 * seen.last.rows_done + EDDY_BLOCK);
        eddy_cancel_release(seen.cancel);
    }
}

static eddy_cancel *signalled;

static void on_signal(int number) {
    (void)number;
    eddy_cancel_request(signalled); // NOLINT(bugprone-signal-handler,cert-sig30-c): it is safe.
}

// The host's sink runs a scan of its own, just after it has canceled the writer.
static int cancel_and_scan(void *user, const void *bytes, size_t size) {
    (void)bytes, (void)size;
    eddy_cancel_request(signalled);
    assert_ok(call_take(&(uint64_t){0}, user));
    assert_ok(call_compute(&(uint64_t){0}, user));
    return 0;
}

static void a_flag_does_not_reach_the_hosts_own_calls(void **state) {
    fixture *made = *state;
    signalled = new_flag(made);
    eddy_writer_options options = {.struct_size = sizeof options, .cancel = signalled};
    eddy_writer *writer = NULL;
    assert_ok(eddy_writer_open_sink(&writer, made->context, cancel_and_scan, made,
                                    made->table->dtype, &options, &test_error));
    assert_fails(eddy_writer_append(writer, made->table, &test_error), EDDY_ECANCELED, "canceled");
    eddy_writer_release(writer);
    eddy_cancel_release(signalled);
}

static void a_signal_cancels_an_arrow_stream_and_nothing_else(void **state) {
    const fixture *made = *state;
    signalled = new_flag(made);
    eddy_scan_options options = {.struct_size = sizeof options, .cancel = signalled, .threads = 2};
    eddy_scan *scan = NULL;
    assert_ok(eddy_scan_new(&scan, made->file, &options, &test_error));
    eddy_cancel_release(signalled); // The scan keeps it.
    struct ArrowArrayStream stream;
    eddy_scan_into_stream(&stream, scan);
    struct ArrowArray batch;
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    batch.release(&batch);

    void (*before)(int) = signal(SIGUSR1, on_signal);
    assert_int_equal(raise(SIGUSR1), 0);
    (void)signal(SIGUSR1, before);
    for (int i = 0; i < 2; i++)
        assert_int_equal(stream.get_next(&stream, &batch), ECANCELED);
    assert_non_null(strstr(stream.get_last_error(&stream), "canceled"));
    uint64_t total = 0;
    assert_ok(scan_total(&total, made->file, (eddy_scan_options){0}, &test_error));
    assert_int_equal(total, noise_total(ROWS, 0));
    stream.release(&stream);
}

// Ballast leaves each call less and less room.
static void the_memory_limit_is_named_wherever_it_bites(void **state) {
    const size_t limit = 100 * 1000 * 1000;
    fixture *made = *state = start(limit);
    for (size_t i = 0; i < EDDY_COUNT_OF(CALLS); i++) {
        eddy_status status = EDDY_ENOMEM;
        for (size_t room = 0; status != EDDY_OK; room = 4 * room + 100) {
            eddy_context_trim(made->context);
            size_t ballast = limit - eddy_context_memory_used(made->context);
            assert_true(room < ballast);
            assert_true(eddy_budget_take(&made->context->memory, ballast - room));
            status = CALLS[i].run(&(uint64_t){0}, made);
            eddy_budget_return(&made->context->memory, ballast - room);
            if (status != EDDY_OK || room == 0)
                assert_fails(status, EDDY_ENOMEM, "the context's memory limit is 100000000 bytes");
        }
    }
    eddy_context_trim(made->context);
    made->watch.refused_call = made->watch.calls + 1;
    assert_fails(call_scan(&(uint64_t){0}, made), EDDY_ENOMEM, "out of memory");
    assert_null(strstr(test_error.message, "limit"));
}

static void the_context_knows_what_it_holds(void **state) {
    fixture *made = *state;
    assert_ok(call_compact_write(&(uint64_t){0}, made));
    eddy_buffer idle; // The writer may have just drained the pool.
    assert_ok(eddy_buffer_new(&idle, made->context, (size_t)16 * SHORT_ROWS, &test_error));
    eddy_buffer_release(&idle);
    size_t before = eddy_context_memory_used(made->context);
    assert_int_equal(before + sizeof(eddy_context), made->watch.live_bytes);
    eddy_context_trim(made->context);
    size_t after = eddy_context_memory_used(made->context);
    assert_int_equal(after + sizeof(eddy_context), made->watch.live_bytes);
    assert_in_range(after, (uint64_t)16 * ROWS, before - (uint64_t)16 * SHORT_ROWS);
}

#define host_test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    stored = host_file(ROWS, 0, CHUNK_ROWS);
    const struct CMUnitTest tests[] = {
        host_test(every_call_stops_when_the_host_says),
        host_test(a_long_comparison_stops_and_is_right_across_its_pieces),
        host_test(a_small_computation_never_asks),
        host_test(progress_reaches_the_end),
        host_test(no_work_follows_a_flag),
        host_test(a_flag_does_not_reach_the_hosts_own_calls),
        host_test(a_signal_cancels_an_arrow_stream_and_nothing_else),
        cmocka_unit_test_teardown(the_memory_limit_is_named_wherever_it_bites, tear_down),
        host_test(the_context_knows_what_it_holds),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(stored.data);
    return failures;
}
