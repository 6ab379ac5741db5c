#include "model/check.h"

#include "support/fake_node.h"

static const node *current;
static size_t current_row;

const node *checked_node(size_t *row) {
    *row = current_row;
    return current;
}

void set_checked_node(const node *checked) {
    current = checked;
    current_row = SIZE_MAX;
}

static void expect_type(type actual, type expected, const char *what) {
    if (!eddy_dtype_equal(actual, expected))
        trial_fail("%s gives %s, but the model has %s", what, type_text(actual),
                   type_text(expected));
}

static void expect_row(cell actual, cell expected, size_t row, const char *what) {
    if (matches(actual, expected))
        return;
    current_row = row;
    trial_fail("%s gives %s in row %zu, but the model has %s", what, cell_text(actual), row,
               cell_text(expected));
}

void check_metadata(node *checked) {
    set_checked_node(checked);
    expect_type(eddy_array_dtype(checked->array), checked->rows.dtype, "the node");
    if (eddy_array_length(checked->array) != checked->rows.length)
        trial_fail("the node does not have %zu rows", checked->rows.length);
    eddy_validity_kind kind = eddy_array_validity_kind(checked->array);
    if ((kind == EDDY_NON_NULLABLE) == is_nullable(checked->rows.dtype))
        trial_fail("the validity kind %d does not go with the dtype", kind);
    unsigned possible = kind == EDDY_ALL_INVALID ? CAN_BE_NULL : CAN_BE_VALID;
    for (size_t i = 0; kind != EDDY_VALIDITY_ARRAY && i < checked->rows.length; i++) {
        cell *row = &checked->rows.cells[i];
        if (!(row->outcomes & possible))
            trial_fail("the validity kind is %d, but row %zu is %s", kind, i, cell_text(*row));
        if (row->outcomes & ~possible)
            row->outcomes = (uint8_t)possible;
    }
    set_checked_node(NULL);
}

void judge_row(verdict *all, size_t row, statuses may_fail, bool is_settled_enough) {
    all->may_fail |= may_fail;
    if (!is_settled_enough && !(may_fail & STATUS(EDDY_OK)) && !all->must_fail) {
        all->must_fail = true;
        all->row = row;
    }
}

bool expect_verdict(eddy_status status, verdict expected, const char *what) {
    if (status == EDDY_OK && expected.must_fail) {
        current_row = expected.row;
        trial_fail("%s succeeds, but row %zu must fail", what, expected.row);
    }
    if (status != EDDY_OK && !(expected.may_fail & STATUS(status)))
        trial_fail("%s fails with status %d, but the model allows only 0x%x: %s", what, status,
                   expected.may_fail, test_error.message);
    tally(status == EDDY_OK ? "calls that succeed" : "calls that fail");
    return status == EDDY_OK;
}

verdict judge_values(column rows) {
    verdict all = {0};
    for (size_t i = 0; i < rows.length; i++)
        judge_row(&all, i, whole_failures(rows.cells[i]), is_wholly_settled(rows.cells[i]));
    return all;
}

verdict judge_validity(column rows) {
    verdict all = {0};
    for (size_t i = 0; i < rows.length; i++) {
        cell row = rows.cells[i];
        judge_row(&all, i, row.validity_may_fail | (row.may_fail & STATUS(EDDY_OK)),
                  is_validity_settled(row));
    }
    return all;
}

static bool check_values(const eddy_array *array, column rows, const char *what) {
    eddy_array *plain = NULL;
    eddy_status status = eddy_array_compute(&plain, array, (eddy_strings)draw(3), &test_error);
    own_array(plain);
    if (!expect_verdict(status, judge_values(rows), what))
        return false;
    expect_type(eddy_array_dtype(plain), rows.dtype, what);
    if (eddy_array_length(plain) != rows.length)
        trial_fail("%s does not give %zu rows", what, rows.length);
    for (size_t i = 0; i < rows.length; i++)
        expect_row(cell_of_plain(plain, i), rows.cells[i], i, what);
    return true;
}

static void check_null_count(const node *checked) {
    uint64_t count = 0;
    eddy_status status = eddy_array_null_count(&count, checked->array, &test_error);
    if (!expect_verdict(status, judge_validity(checked->rows), "counting nulls"))
        return;
    size_t least = 0;
    size_t most = 0;
    for (size_t i = 0; i < checked->rows.length; i++) {
        least += is_null(checked->rows.cells[i]);
        most += checked->rows.cells[i].outcomes & CAN_BE_NULL;
    }
    if (count < least || count > most)
        trial_fail("it counts %zu nulls, but the model has %zu", (size_t)count, least);
}

static void check_validity(const node *checked) {
    if (one_in(2)) {
        check_null_count(checked);
        return;
    }
    column valid = new_column(eddy_dtype_bool(false), checked->rows.length);
    for (size_t i = 0; i < valid.length; i++) {
        cell row = checked->rows.cells[i];
        valid.cells[i] =
            is_validity_settled(row) ? bool_cell(!is_null(row)) : cell_of_outcomes(CAN_BE_VALID);
        valid.cells[i].may_fail = row.validity_may_fail | (row.may_fail & STATUS(EDDY_OK));
    }
    check_values(MAKE(eddy_array_validity, checked->array), valid, "the validity");
}

static void check_one_row(const node *checked, size_t row) {
    eddy_scalar *scalar = NULL;
    eddy_status status = eddy_array_get(&scalar, checked->array, row, &test_error);
    own_scalar(scalar);
    verdict expected = judge_values(column_slice(checked->rows, row, 1));
    current_row = expected.row = row;
    if (expect_verdict(status, expected, "getting one row")) {
        expect_type(eddy_scalar_dtype(scalar), checked->rows.dtype, "getting one row");
        expect_row(cell_of_scalar(scalar), checked->rows.cells[row], row, "getting one row");
    }
    current_row = SIZE_MAX;
}

node safe_rows(const node *whole) {
    if (judge_values(whole->rows).may_fail == 0)
        return *whole;
    bool *is_safe = NEW(bool, whole->rows.length);
    node safe = *whole;
    safe.rows = new_column(whole->rows.dtype, whole->rows.length);
    safe.rows.length = 0;
    for (size_t i = 0; i < whole->rows.length; i++) {
        is_safe[i] = whole_failures(whole->rows.cells[i]) == 0;
        if (is_safe[i])
            safe.rows.cells[safe.rows.length++] = whole->rows.cells[i];
    }
    eddy_array *mask = own_array(test_bools(trial_context, is_safe, whole->rows.length));
    safe.array = MAKE(eddy_array_filter, whole->array, mask);
    return safe;
}

void check_node(const node *checked) {
    set_checked_node(checked);
    if (!check_values(checked->array, checked->rows, "computing")) {
        node safe = safe_rows(checked);
        check_values(safe.array, safe.rows, "computing the rows that cannot fail");
        check_one_row(checked, judge_values(checked->rows).row);
    }
    if (is_nullable(checked->rows.dtype))
        check_validity(checked);
    if (checked->rows.length > 0)
        check_one_row(checked, draw(checked->rows.length));
    set_checked_node(NULL);
}

typedef struct stream {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
} stream;

static int append_bytes(void *user, const void *bytes, size_t size) {
    stream *written = user;
    if (written->size + size > written->capacity) {
        written->capacity = 2 * (written->size + size);
        written->bytes = memcpy(NEW(uint8_t, written->capacity), written->bytes, written->size);
    }
    memcpy(written->bytes + written->size, bytes, size);
    written->size += size;
    return 0;
}

void check_round_trip(const node *checked) {
    if (strstr(type_text(checked->rows.dtype), "union") != NULL)
        return; // No edition of the format has them.
    set_checked_node(checked);
    node safe = safe_rows(checked);
    stream written = {.bytes = NEW(uint8_t, 1024), .capacity = 1024};
    eddy_ipc_writer_options options = {.struct_size = sizeof options, .oldest_reader = "0.95"};
    eddy_ipc_writer *writer = NULL;
    expect_ok(eddy_ipc_writer_new(&writer, trial_context, append_bytes, &written, safe.rows.dtype,
                                  &options, &test_error));
    eddy_status status = eddy_ipc_writer_append(writer, safe.array, &test_error);
    eddy_ipc_writer_release(writer);
    trial_expect_ok(status, "serializing");

    eddy_ipc_reader *reader = NULL;
    eddy_array *array = NULL;
    expect_ok(eddy_ipc_reader_new_borrowed(&reader, trial_context,
                                           (eddy_bytes){written.bytes, written.size}, &test_error));
    status = eddy_ipc_reader_next(&array, reader, &test_error);
    eddy_ipc_reader_release(reader);
    trial_expect_ok(status, "reading back");
    check_values(own_array(array), safe.rows, "reading back");
    tally("round trips");
    set_checked_node(NULL);
}
