// The edges of statistics, splits, inspecting and verifying. For a longer run on damaged copies,
// give their number and files: test_inspection 1000 a.vortex
#include "sample_file.h"

enum {
    MEMORY_LIMIT = 256 << 20
};

static const char *sample_path;
static size_t damaged_copies = 60;

typedef struct listener {
    size_t count;
    size_t limit; // 0 for none.
    uint64_t row_count;
} listener;

static bool take_split(void *user, eddy_row_range rows) {
    listener *heard = user;
    assert_true(rows.start < rows.stop && rows.stop <= heard->row_count);
    return ++heard->count != heard->limit;
}

static bool take_finding(void *user, const eddy_finding *finding) {
    listener *heard = user;
    assert_true(finding->rows.start <= finding->rows.stop &&
                finding->rows.stop <= heard->row_count);
    assert_true(finding->message[0] != '\0');
    return ++heard->count != heard->limit;
}

static void arguments_are_checked(void **state) {
    sample source = sample_load(NULL);
    eddy_file *file = NULL;
    assert_ok(eddy_file_open(&file, *state, source.path, NULL, &test_error));
    assert_int_equal(eddy_file_size(file), source.size);
    size_t past = eddy_dtype_field_count(eddy_file_dtype(file));
    eddy_statistics statistics;
    assert_fails(eddy_file_statistics(&statistics, file, NULL, 0, &test_error), EDDY_EINDEX,
                 "no column");
    assert_fails(eddy_file_statistics(&statistics, file, &past, 1, &test_error), EDDY_EINDEX,
                 "no field");
    assert_fails(eddy_file_statistics(&statistics, file, (size_t[]){0, 0}, 2, &test_error),
                 EDDY_EINDEX, "no field");
    assert_null(statistics.min);
    eddy_column_report *report = NULL;
    assert_fails(eddy_file_inspect(&report, file, past, &test_error), EDDY_EINDEX, "no column");
    assert_null(report);

    // A report outlives its file.
    assert_ok(eddy_file_inspect(&report, file, 0, &test_error));
    eddy_file_release(file);
    assert_memory_equal(report->storage->id.data, "vortex.", strlen("vortex."));
    assert_int_equal(eddy_scalar_as_int(report->statistics->min), 1);
    eddy_column_report_release(report);
    sample_release(&source);
}

static void text_and_expression_must_both_pass(void **state) {
    sample source = sample_load(NULL);
    eddy_file *file = NULL;
    eddy_expr *never = NULL;
    assert_ok(eddy_file_open(&file, *state, source.path, NULL, &test_error));
    assert_ok(eddy_expr_parse(&never, *state, "l_quantity > 50", &test_error));
    bool can_match = false;
    assert_ok(eddy_file_can_match(&can_match, file, NULL, NULL, &test_error));
    assert_true(can_match);
    assert_ok(eddy_file_can_match(&can_match, file, "l_orderkey = 1", never, &test_error));
    assert_false(can_match);
    assert_fails(eddy_file_can_match(&can_match, file, "l_orderkey =", NULL, &test_error),
                 EDDY_EINVAL, "");
    assert_true(can_match);

    listener heard = {.row_count = eddy_file_row_count(file)};
    eddy_split_options options = {.struct_size = sizeof options, .rows = 1, .filter = never};
    assert_ok(eddy_file_splits(file, &options, take_split, &heard, &test_error));
    assert_int_equal(heard.count, 0);
    options.filter = NULL;
    assert_ok(eddy_file_splits(file, &options, take_split, &heard, &test_error));
    assert_int_equal(heard.count, heard.row_count);
    heard = (listener){.limit = 3, .row_count = heard.row_count};
    assert_fails(eddy_file_splits(file, &options, take_split, &heard, &test_error), EDDY_ECANCELED,
                 "stopped");
    assert_int_equal(heard.count, 3);
    assert_int_equal(eddy_context_counter(*state, EDDY_COUNTER_SEGMENTS_READ), 0);
    eddy_expr_release(never);
    eddy_file_release(file);
    sample_release(&source);
}

static void the_sink_can_stop_a_check(void **state) {
    sample source = sample_load(NULL);
    memset(source.bytes, 0xff, (source.size - (64 << 10)) / 2);
    eddy_file *file = NULL;
    assert_ok(eddy_file_open_memory(&file, *state, (eddy_bytes){source.bytes, source.size}, NULL,
                                    &test_error));
    listener heard = {.limit = 2, .row_count = eddy_file_row_count(file)};
    assert_fails(eddy_file_verify(file, NULL, take_finding, &heard, &test_error), EDDY_ECANCELED,
                 "stopped");
    assert_int_equal(heard.count, 2);
    eddy_file_release(file);
    sample_release(&source);
}

// Gives the first failure, and counts findings and problems.
static eddy_status examine(size_t *complaints, watcher *watch, const sample *source) {
    eddy_context *context = NULL;
    eddy_file *file = NULL;
    eddy_status status = watched_context_new(&context, watch, MEMORY_LIMIT, &test_error);
    if (status == EDDY_OK)
        status = eddy_file_open_memory(&file, context, (eddy_bytes){source->bytes, source->size},
                                       NULL, &test_error);
    listener heard = {.row_count = file != NULL ? eddy_file_row_count(file) : 0};
    if (status == EDDY_OK)
        status = eddy_file_verify(file, NULL, take_finding, &heard, &test_error);
    *complaints = heard.count;
    for (size_t i = 0; status == EDDY_OK && i < eddy_dtype_field_count(eddy_file_dtype(file));
         i++) {
        eddy_column_report *report = NULL;
        status = eddy_file_inspect(&report, file, i, &test_error);
        *complaints += report != NULL && report->problem != NULL;
        eddy_column_report_release(report);
    }
    heard.limit = heard.count + 100;
    if (status == EDDY_OK)
        status = eddy_file_splits(file, NULL, take_split, &heard, &test_error);
    eddy_file_release(file);
    eddy_context_release(context);
    assert_int_equal(watch->live_bytes, 0);
    return status;
}

static void lack_of_memory_is_not_blamed_on_the_file(void **state) {
    (void)state;
    sample source = sample_load(NULL);
    watcher counted = {0};
    size_t complaints = 0;
    assert_ok(examine(&complaints, &counted, &source));
    size_t failures = 0;
    for (size_t call = 1; call <= counted.calls; call += 1 + counted.calls / 300) {
        eddy_status status = examine(&complaints, &(watcher){.refused_call = call}, &source);
        if (status != EDDY_OK)
            assert_fails(status, EDDY_ENOMEM, "memory");
        assert_int_equal(complaints, 0);
        failures += status != EDDY_OK;
    }
    assert_true(failures > 100);
    sample_release(&source);
}

// Small bytes among zeros are mostly metadata.
static size_t choose_place(const sample *source, uint64_t *seed) {
    size_t place = 0;
    for (int tries = 0; tries < 50; tries++) {
        place = test_random(seed) % (source->size - (64 << 10) - 4);
        if (source->bytes[place] != 0 && eddy_load_u16(source->bytes + place + 1) == 0)
            break;
    }
    return place;
}

static void damage_gives_findings_and_no_crash(void **state) {
    (void)state;
    sample source = sample_load(sample_path);
    size_t noticed = 0;
    for (uint64_t copy = 0; copy < damaged_copies; copy++) {
        uint64_t seed = copy;
        size_t place = choose_place(&source, &seed);
        uint8_t change = (uint8_t)(1 << test_random(&seed) % 8);
        source.bytes[place] ^= change;
        size_t complaints = 0;
        eddy_status status = examine(&complaints, &(watcher){0}, &source);
        if (status == EDDY_ENOMEM)
            fail_msg("byte %zu ^ %d: %s", place, change, test_error.message);
        noticed += status != EDDY_OK || complaints > 0;
        source.bytes[place] ^= change;
    }
    assert_true(noticed >= damaged_copies / 10);
    sample_release(&source);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        context_test(arguments_are_checked),
        context_test(text_and_expression_must_both_pass),
        context_test(the_sink_can_stop_a_check),
        cmocka_unit_test(lack_of_memory_is_not_blamed_on_the_file),
        cmocka_unit_test(damage_gives_findings_and_no_crash),
    };
    if (argc < 3)
        return cmocka_run_group_tests(tests, NULL, NULL);
    cmocka_set_test_filter("damage*");
    damaged_copies = strtoul(argv[1], NULL, 10);
    int failures = 0;
    for (int i = 2; i < argc; i++) {
        sample_path = argv[i];
        failures += cmocka_run_group_tests_name(sample_path, tests, NULL, NULL);
    }
    return failures > 0;
}
