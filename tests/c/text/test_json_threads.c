// Reading JSON and writing text on several threads.
#include "relay.h"

// Rows as the writer spells them, with `between` after each but the last. Those from `long_from` on
// are long.
static char *make_rows(int count, int long_from, const char *before, const char *between,
                       const char *after) {
    static char *text; // Otherwise GCC takes the result to point at this variable.
    static size_t size;
    FILE *stream = open_memstream(&text, &size);
    append(stream, "%s", before);
    for (int row = 0; row < count; row++)
        append(stream, "%s{\"id\":%d,\"s\":\"},{\\\"%*d\",\"l\":[{\"x\":%d}],\"late\":%s}",
               row > 0 ? between : "", row, row >= long_from ? 20000 : 1, row, -row,
               row == count - 1 ? "true" : "null");
    append(stream, "%s", after);
    fclose(stream);
    return text;
}

static relay threaded(const char *input, size_t batch_bytes) {
    return (relay){.input = input,
                   .reading = {.threads = 3, .batch_bytes = batch_bytes, .is_provisional = true},
                   .writing = {.format = EDDY_TEXT_JSON_LINES, .threads = 3}};
}

static void rows_keep_their_order(void **state) {
    char *lines = make_rows(6000, 6000, "", "\n", "\n");
    char *array = make_rows(6000, 6000, "[", ",", "]");
    const char *inputs[] = {lines, array};
    for (size_t i = 0; i < 2; i++) {
        relay trial = threaded(inputs[i], 3000);
        assert_ok(relay_run(&trial, *state));
        assert_int_equal(trial.restarts, 1);
        assert_true(strcmp(trial.text, lines) == 0);
        free(trial.text);
    }
    free(lines);
    free(array);
}

static void rows_that_grow_long_are_written_in_parts(void **state) {
    char *lines = make_rows(3400, 3100, "", "\n", "\n");
    relay trial = threaded(lines, 16 << 20);
    assert_ok(relay_run(&trial, *state));
    assert_true(strcmp(trial.text, lines) == 0);
    assert_true(trial.size > 6000000 && trial.largest_write < 3000000);
    free(trial.text);
    free(lines);
}

static void the_first_fault_is_the_one_reported(void **state) {
    char *lines = make_rows(3000, 3000, "", "\n", "\n");
    *strstr(lines, ":2000,") = ';';
    *strstr(lines, ":2100,") = ';';
    relay trial = threaded(lines, 1000);
    assert_fails(relay_run(&trial, *state), EDDY_ECORRUPT, "line 2001: bad JSON: expected a colon");
    free(trial.text);
    free(lines);
}

static void a_flag_stops_the_writer(void **state) {
    char *lines = make_rows(100, 100, "", "\n", "\n");
    eddy_cancel *cancel;
    assert_ok(eddy_cancel_new(&cancel, *state, &test_error));
    eddy_cancel_request(cancel);
    relay trial = threaded(lines, 200);
    trial.writing.cancel = cancel;
    assert_fails(relay_run(&trial, *state), EDDY_ECANCELED, "");
    assert_int_equal(trial.size, 0);
    eddy_cancel_release(cancel);
    free(trial.text);
    free(lines);
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    char *lines = make_rows(4, 4, "", "\n", "\n");
    relay trial = threaded(lines, 70);
    trial.reading.is_provisional = false;
    relay_refuse_each_allocation(&trial, lines);
    free(trial.text);
    free(lines);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(rows_keep_their_order),
        context_test(rows_that_grow_long_are_written_in_parts),
        context_test(the_first_fault_is_the_one_reported),
        context_test(a_flag_stops_the_writer),
        context_test(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
