#include "extend/sample_encodings.h"

enum {
    ENTRIES = 4,
    WORDS = ROWS / 64 + 1
};

static const char ENTRY_BYTES[] = "oneé"
                                  "a string that is far too long for a view";
static const int32_t ENTRY_OFFSETS[ENTRIES + 1] = {0, 0, 3, 5, sizeof ENTRY_BYTES - 1};

// The rows of every sample array. The codes under nulls lie far past the entries.
static struct {
    uint64_t valid[WORDS], truths[WORDS];
    uint32_t codes[ROWS];
    int64_t numbers[ROWS];
    int32_t offsets[ROWS + 1];
    char bytes[ROWS * sizeof ENTRY_BYTES];
} data;

static void fill_data(void) {
    uint64_t seed = 2;
    for (size_t i = 0; i < ROWS; i++) {
        uint32_t code = (uint32_t)(test_random(&seed) % ENTRIES);
        bool is_valid = i < 200 || test_random(&seed) % 5 != 0;
        set_bit(data.valid, i, is_valid);
        set_bit(data.truths, i, code % 2);
        data.codes[i] = is_valid ? code : UINT32_MAX - code;
        data.numbers[i] = (int64_t)(10 * i + code);
        int32_t size = ENTRY_OFFSETS[code + 1] - ENTRY_OFFSETS[code];
        memcpy(data.bytes + data.offsets[i], ENTRY_BYTES + ENTRY_OFFSETS[code], size);
        data.offsets[i + 1] = data.offsets[i] + size;
    }
}

static eddy_array *lookup_of(eddy_context *context, const eddy_dtype *dtype, size_t value_size,
                             eddy_array *entries) {
    eddy_array *codes = MADE(eddy_array_compress, column(context, "I", data.codes, NULL), NULL);
    return MADE(lookup_new, context, dtype, value_size, codes, entries,
                column(context, "b", data.valid, NULL));
}

static eddy_array *text_over(eddy_context *context, const char *bytes) {
    eddy_array *entries = MADE(wrap, context, "z", ENTRIES, NULL, ENTRY_OFFSETS, bytes);
    return lookup_of(context, eddy_dtype_utf8(false), sizeof(eddy_bytes), entries);
}

// Numbers, text, booleans and timestamps, as columns a to d.
static eddy_array *encoded_table(eddy_context *context) {
    static const uint64_t ODD = 0xa;
    eddy_array *columns[] = {
        MADE(eddy_array_encode, column(context, "l", data.numbers, data.valid), XOR.id),
        text_over(context, ENTRY_BYTES),
        lookup_of(context, eddy_dtype_bool(false), sizeof(bool),
                  MADE(wrap, context, "b", ENTRIES, NULL, &ODD, NULL)),
        MADE(eddy_array_encode, column(context, "tsu:", data.numbers, data.valid), XOR.id),
    };
    return table_of(context, columns, COUNT_OF(columns));
}

static eddy_array *field(const eddy_array *table, size_t index) {
    return MADE(eddy_array_field, table, index);
}

static void assert_column(const eddy_array *array, size_t index) {
    const void *values[] = {data.numbers, data.offsets, data.truths, data.numbers};
    assert_rows(array, ROWS, data.valid, values[index], index == 1 ? data.bytes : NULL);
}

// Row `i` of `array` is row `rows[i]` of `plain`.
static void assert_picks(const eddy_array *array, const eddy_array *plain, const int64_t *rows,
                         size_t count) {
    assert_int_equal(eddy_array_length(array), count);
    array = MADE(eddy_array_compute, array, EDDY_STRINGS_VIEW);
    for (size_t i = 0; i < count; i++) {
        char texts[2][100];
        eddy_scalar *value = NULL;
        for (size_t side = 0; side < 2; side++) {
            assert_ok(eddy_array_get(&value, side ? plain : array, side ? (uint64_t)rows[i] : i,
                                     &test_error));
            eddy_scalar_format(texts[side], sizeof texts[side], value);
            eddy_scalar_release(value);
        }
        assert_string_equal(texts[0], texts[1]);
    }
}

static void rows_can_be_exported_sliced_filtered_and_taken(void **state) {
    eddy_context *context = *state;
    assert_ok(register_samples(context));
    eddy_array *table = encoded_table(context);
    static int64_t rows[ROWS];
    for (size_t index = 0; index < 4; index++) {
        eddy_array *array = field(table, index);
        assert_column(array, index);
        eddy_array *plain = MADE(eddy_array_compute, array, EDDY_STRINGS_PLAIN);
        assert_column(plain, index);
        for (size_t i = 0; i < 1500; i++)
            rows[i] = (int64_t)i + 333;
        assert_picks(MADE(eddy_array_slice, array, 333, 1833), plain, rows, 1500);
        for (size_t i = 0; i < ROWS; i++)
            rows[i] = (int64_t)(i * 769 % ROWS / 2);
        assert_picks(MADE(eddy_array_take, array, column(context, "l", rows, NULL)), plain, rows,
                     ROWS);
        static uint64_t keep[WORDS];
        size_t kept = 0;
        for (size_t i = 0; i < ROWS; i++) {
            set_bit(keep, i, i % (i < EDDY_BLOCK_ROWS ? 2 : 97) == 0);
            if (bit_at(keep, i))
                rows[kept++] = (int64_t)i;
        }
        assert_picks(MADE(eddy_array_filter, array, column(context, "b", keep, NULL)), plain, rows,
                     kept);
    }
    assert_int_equal(seen.open, 0);
    release_held();
}

static void functions_apply_and_comparisons_go_down(void **state) {
    eddy_context *context = *state;
    assert_ok(register_samples(context));
    eddy_array *table = encoded_table(context);
    static int64_t doubled[ROWS];
    uint64_t expected[5][WORDS] = {{0}};
    for (size_t i = 0; i < ROWS; i++) {
        doubled[i] = 2 * data.numbers[i];
        set_bit(expected[0], i, data.numbers[i] >= 500 && data.numbers[i] <= 15000);
        set_bit(expected[1], i, data.numbers[i] != data.numbers[5]);
        set_bit(expected[2], i, data.numbers[i] < 10000);
        set_bit(expected[3], i, data.codes[i] == 3);
    }
    char unequal[40];
    (void)snprintf(unequal, sizeof unequal, "a <> %d", (int)data.numbers[5]);
    const char *tests[] = {"a BETWEEN 500 AND 15000", unequal,
                           "d < TIMESTAMP '1970-01-01 00:00:00.01'", "b LIKE '%too long%'",
                           "a > 5 AND a < 3 AND a = 4"};
    seen.reads = seen.tests = 0;
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        assert_rows(MADE(evaluate, context, table, tests[i]), ROWS, data.valid, expected[i], NULL);
    assert_int_equal(seen.reads, 0);
    assert_true(seen.tests >= 9);
    assert_rows(MADE(evaluate, context, table, "a + a"), ROWS, data.valid, doubled, NULL);
    release_held();
}

static void the_mask_rule_is_an_opt_in(void **state) {
    eddy_context *context = *state;
    assert_ok(register_samples(context));
    static uint32_t identity[ROWS];
    for (uint32_t i = 0; i < ROWS; i++)
        identity[i] = i;
    eddy_array *numbers = column(context, "l", data.numbers, NULL);
    eddy_array *without = MADE(eddy_array_encode, numbers, XOR.id);
    // Its entries are in a user's encoding too.
    eddy_array *with = MADE(lookup_new, context, I64, sizeof(int64_t),
                            column(context, "I", identity, NULL), without, NULL);
    eddy_array *lazy = MADE(
        eddy_array_not, MADE(eddy_array_is_null, column(context, "l", data.numbers, data.valid)));
    eddy_array *masked = MADE(eddy_array_mask, with, lazy);
    assert_string_equal(eddy_array_encoding(masked), LOOKUP.id);
    assert_ptr_equal(eddy_array_child(masked, 1), without);
    assert_column(masked, 0);
    masked = MADE(eddy_array_mask, without, lazy);
    assert_string_not_equal(eddy_array_encoding(masked), XOR.id);
    assert_column(masked, 0);
    release_held();
}

static void bad_contents_fail_by_name(void **state) {
    eddy_context *context = *state;
    assert_ok(register_samples(context));
    struct ArrowArray arrow;
    static const size_t PLACES[] = {1, 4, 30}; // In short strings, and in a long one.
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        char bytes[sizeof ENTRY_BYTES];
        memcpy(bytes, ENTRY_BYTES, sizeof bytes);
        bytes[PLACES[i]] = (char)0xff;
        assert_fails(eddy_array_to_arrow(&arrow, NULL, text_over(context, bytes), EDDY_STRINGS_VIEW,
                                         &test_error),
                     EDDY_ECORRUPT, "test.lookup: a value is not UTF-8");
        release_held();
    }
    static const eddy_int128 WIDE[ENTRIES] = {1, 2, -1000, 999};
    eddy_array *entries = MADE(wrap, context, "d:3,0", ENTRIES, NULL, WIDE, NULL);
    eddy_array *decimals = lookup_of(context, eddy_array_dtype(entries), sizeof *WIDE, entries);
    assert_fails(eddy_array_compute(hold(), decimals, EDDY_STRINGS_PLAIN, &test_error),
                 EDDY_ECORRUPT, "more digits");

    eddy_array *codes = column(context, "I", data.codes, NULL);
    entries = MADE(wrap, context, "l", ENTRIES, NULL, data.numbers, NULL);
    eddy_array *unguarded = MADE(lookup_new, context, I64, sizeof(int64_t), codes, entries, NULL);
    assert_fails(eddy_array_compute(hold(), unguarded, EDDY_STRINGS_PLAIN, &test_error),
                 EDDY_ECORRUPT, "test.lookup: it reads past the 4 rows of child 1");
    assert_int_equal(eddy_array_compute(hold(), unguarded, EDDY_STRINGS_PLAIN, NULL),
                     EDDY_ECORRUPT);
    release_held();
}

static void tables_and_parts_are_checked(void **state) {
    (void)state;
    eddy_context *context = NULL;
    assert_ok(eddy_context_new(&context, NULL, &test_error));
    assert_ok(register_samples(context));
    seen.releases = 0;
    static const char *const IDS[][2] = {{"test.xor", "registered already"},
                                         {"vortex.new", "reserved"},
                                         {"", "1 to 200 bytes"},
                                         {NULL, "1 to 200 bytes"}};
    eddy_encoding_table table = XOR;
    for (size_t i = 0; i < COUNT_OF(IDS); i++) {
        table.id = IDS[i][0];
        assert_fails(eddy_encoding_register(context, &table, &test_error), EDDY_EINVAL, IDS[i][1]);
        assert_int_equal(seen.releases, i + 1);
    }
    seen.releases = 0;
    // The table of an older program ends early.
    table.id = "test.short";
    table.struct_size = offsetof(eddy_encoding_table, read);
    assert_fails(eddy_encoding_register(context, &table, &test_error), EDDY_EINVAL,
                 "parse and read");
    table.struct_size = offsetof(eddy_encoding_table, gather);
    assert_ok(eddy_encoding_register(context, &table, &test_error));

    eddy_array *numbers = column(context, "l", data.numbers, NULL);
    eddy_array *codes = column(context, "I", data.codes, NULL);
    assert_fails(eddy_array_encode(hold(), numbers, "test.short", &test_error), EDDY_EINVAL,
                 "no encode");
    assert_fails(eddy_array_encode(hold(), numbers, "test.none", &test_error), EDDY_EINVAL,
                 "no encoding \"test.none\"");
    assert_fails(eddy_array_encode(hold(), codes, XOR.id, &test_error), EDDY_EUNSUPPORTED,
                 "declines");
    assert_fails(eddy_array_encode(hold(), table_of(context, &codes, 1), XOR.id, &test_error),
                 EDDY_ETYPE, "cannot work on");
    assert_fails(lookup_new(hold(), context, I64, 8, numbers, numbers, NULL, &test_error),
                 EDDY_ETYPE, "test.lookup: child 0: it has 2125 rows of i64, not 2125 of u32");
    assert_fails(lookup_new(hold(), context, I64, 8, codes, numbers, codes, &test_error),
                 EDDY_ETYPE, "the validity");
    eddy_encoded empty = {.struct_size = sizeof empty, .dtype = I64};
    assert_fails(
        eddy_array_from_encoded(hold(), context, XOR.id, &empty, NULL, 0, NULL, &test_error),
        EDDY_ECORRUPT, "test.xor: 0 buffers do not fit");
    assert_fails(
        eddy_array_from_encoded(hold(), context, LOOKUP.id, &empty, NULL, 0, NULL, &test_error),
        EDDY_ECORRUPT, "did not say why");
    eddy_context_release(context);
    assert_int_equal(seen.releases, 0);
    release_held();
    assert_int_equal(seen.releases, 1);
}

static eddy_status scan_for(eddy_array **out, eddy_context *context, written file,
                            const char *select, eddy_error *err) {
    return scan_column(out, context, file, (eddy_scan_options){.select = select}, err);
}

static const char *const NAMES[] = {"a", "b", "c", "d"};

static void files_keep_them_when_asked(void **state) {
    eddy_context *context = *state;
    eddy_context *stranger = NULL;
    assert_ok(eddy_context_new(&stranger, NULL, &test_error));
    assert_ok(register_samples(context));
    eddy_array *table = encoded_table(context);
    written usual = {0};
    written kept = {0};
    assert_ok(write_batches(&usual, context, &table, 1, (eddy_writer_options){0}, &test_error));
    assert_ok(write_batches(&kept, context, &table, 1,
                            (eddy_writer_options){.keep_registered_encodings = true}, &test_error));
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        assert_column(MADE(scan_for, stranger, usual, NAMES[i]), i);
        assert_column(MADE(scan_for, context, kept, NAMES[i]), i);
        assert_fails(scan_for(hold(), stranger, kept, NAMES[i], &test_error), EDDY_EUNSUPPORTED,
                     i % 3 == 0 ? "\"test.xor\" is not known" : "\"test.lookup\" is not known");
    }
    // Another context's writer knows nothing of them.
    kept.size = 0;
    assert_ok(write_batches(&kept, stranger, &table, 1,
                            (eddy_writer_options){.keep_registered_encodings = true}, &test_error));
    assert_column(MADE(scan_for, stranger, kept, "b"), 1);
    release_held();
    eddy_context_release(stranger);
    free(usual.data);
    free(kept.data);
}

// Chunks in the middle of a zone, and after a shared dictionary has begun.
static void kept_and_other_batches_mix(void **state) {
    enum {
        BATCHES = 8
    };
    eddy_context *context = *state;
    assert_ok(register_samples(context));
    eddy_array *encoded = encoded_table(context);
    eddy_array *plain = MADE(eddy_array_compute, encoded, EDDY_STRINGS_PLAIN);
    eddy_array *batches[BATCHES] = {plain, plain, encoded, encoded, plain, encoded, plain, encoded};
    written files[2] = {{0}};
    for (unsigned i = 0; i < 2; i++) {
        eddy_writer_options options = {.threads = 1 + 3 * i,
                                       .chunk_rows = 1024,
                                       .zone_rows = 300,
                                       .keep_registered_encodings = true};
        assert_ok(write_batches(&files[i], context, batches, BATCHES, options, &test_error));
    }
    assert_int_equal(files[0].size, files[1].size);
    assert_memory_equal(files[0].data, files[1].data, files[0].size);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        eddy_array *all = MADE(scan_column, context, files[0],
                               (eddy_scan_options){.select = NAMES[i], .threads = 4});
        for (uint64_t start = 0; start < BATCHES * ROWS; start += ROWS)
            assert_column(MADE(eddy_array_slice, all, start, start + ROWS), i);
    }
    for (size_t row = 0; row < ROWS; row += 41) {
        char where[40];
        (void)snprintf(where, sizeof where, "a = %d", (int)data.numbers[row]);
        eddy_array *count = MADE(scan_column, context, files[0],
                                 (eddy_scan_options){.select = "count(*)", .where = where});
        assert_rows(count, 1, NULL, &(int64_t){bit_at(data.valid, row) ? BATCHES : 0}, NULL);
    }
    release_held();
    free(files[0].data);
    free(files[1].data);
}

static void a_writer_can_ask_the_encoder(void **state) {
    eddy_context *context = *state;
    eddy_context *stranger = NULL;
    assert_ok(eddy_context_new(&stranger, NULL, &test_error));
    assert_ok(register_samples(context));
    static int64_t numbers[ROWS];
    memcpy(numbers, data.numbers, sizeof numbers);
    numbers[0] = DECLINED;
    eddy_array *inner = column(context, "l", numbers, data.valid);
    eddy_array *columns[] = {inner, table_of(context, &inner, 1)};
    eddy_array *table = table_of(context, columns, 2);
    eddy_column_encoding choice = {"b.a", XOR.id};
    eddy_writer_options options = {
        .threads = 3, .chunk_rows = 1024, .column_encodings = &choice, .column_encoding_count = 1};
    written file = {0};
    assert_ok(write_batches(&file, context, &table, 1, options, &test_error));
    assert_rows(MADE(scan_for, context, file, "b.a"), ROWS, data.valid, numbers, NULL);
    assert_rows(MADE(scan_for, stranger, file, "a"), ROWS, data.valid, numbers, NULL);
    assert_fails(scan_for(hold(), stranger, file, "b.a", &test_error), EDDY_EUNSUPPORTED, XOR.id);
    eddy_scan_options declined = {.select = "b.a",
                                  .rows = &(eddy_row_range){0, 1024},
                                  .row_range_count = 1,
                                  .has_rows = true};
    assert_rows(MADE(scan_column, stranger, file, declined), 1024, data.valid, numbers, NULL);

    assert_fails(write_batches(&file, stranger, &table, 1, options, &test_error), EDDY_EINVAL,
                 "column \"b.a\": no encoding \"test.xor\"");
    choice.column = "c.a";
    assert_fails(write_batches(&file, context, &table, 1, options, &test_error), EDDY_EINVAL,
                 "no stored column \"c.a\"");
    release_held();
    eddy_context_release(stranger);
    free(file.data);
}

static eddy_status send_over(eddy_array **out, eddy_context *from, eddy_context *to,
                             const eddy_array *array, bool keeps, eddy_error *err) {
    eddy_ipc_writer_options options = {.struct_size = sizeof options,
                                       .keep_registered_encodings = keeps};
    written stream = {0};
    eddy_ipc_writer *writer = NULL;
    eddy_ipc_reader *reader = NULL;
    *out = NULL;
    eddy_status status = eddy_ipc_writer_new(&writer, from, take_bytes, &stream,
                                             eddy_array_dtype(array), &options, err);
    if (status == EDDY_OK)
        status = eddy_ipc_writer_append(writer, array, err);
    if (status == EDDY_OK)
        status =
            eddy_ipc_reader_new_borrowed(&reader, to, (eddy_bytes){stream.data, stream.size}, err);
    if (status == EDDY_OK)
        status = eddy_ipc_reader_next(out, reader, err);
    eddy_ipc_reader_release(reader);
    eddy_ipc_writer_release(writer);
    free(stream.data);
    return status;
}

static void streams_keep_them_when_asked(void **state) {
    eddy_context *context = *state;
    eddy_context *other = NULL;
    assert_ok(eddy_context_new(&other, NULL, &test_error));
    assert_ok(register_samples(context));
    eddy_array *table = encoded_table(context);
    eddy_array *computed = MADE(send_over, context, other, table, false);
    assert_fails(send_over(hold(), context, other, table, true, &test_error), EDDY_EUNSUPPORTED,
                 XOR.id);
    assert_ok(register_samples(other));
    eddy_array *kept = MADE(send_over, context, other, table, true);
    assert_string_equal(eddy_array_encoding(eddy_array_child(kept, 0)), XOR.id);
    assert_string_equal(eddy_array_encoding(eddy_array_child(kept, 1)), LOOKUP.id);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        assert_column(field(computed, i), i);
        assert_column(field(kept, i), i);
    }
    release_held();
    eddy_context_release(other);
}

static eddy_status encode_store_and_read(eddy_context *context) {
    enum {
        FEW = 300
    };
    RETURN_IF_FAILED(register_samples(context));
    eddy_array **made = hold();
    for (size_t i = 1; i < 8; i++)
        hold();
    eddy_error *err = &test_error;
    RETURN_IF_FAILED(wrap(&made[0], context, "l", FEW, data.valid, data.numbers, NULL, err));
    RETURN_IF_FAILED(wrap(&made[1], context, "I", FEW, NULL, data.codes, NULL, err));
    RETURN_IF_FAILED(wrap(&made[2], context, "b", FEW, NULL, data.valid, NULL, err));
    RETURN_IF_FAILED(wrap(&made[3], context, "z", ENTRIES, NULL, ENTRY_OFFSETS, ENTRY_BYTES, err));
    RETURN_IF_FAILED(eddy_array_encode(&made[4], made[0], XOR.id, err));
    RETURN_IF_FAILED(lookup_new(&made[5], context, eddy_dtype_utf8(false), sizeof(eddy_bytes),
                                made[1], made[3], made[2], err));
    eddy_bytes names[] = {{(const uint8_t *)"a", 1}, {(const uint8_t *)"b", 1}};
    RETURN_IF_FAILED(eddy_array_pack(&made[6], context, names, &made[4], 2, FEW, err));
    written file = {0};
    eddy_status status = write_batches(
        &file, context, &made[6], 1, (eddy_writer_options){.keep_registered_encodings = true}, err);
    if (status == EDDY_OK)
        status = scan_column(&made[7], context, file,
                             (eddy_scan_options){.select = "b", .where = "a > 50"}, err);
    release_held();
    free(file.data);
    assert_int_equal(seen.open, 0);
    return status;
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    assert_survives_refusals(encode_store_and_read);
}

int main(void) {
    fill_data();
    const struct CMUnitTest tests[] = {
        context_test(rows_can_be_exported_sliced_filtered_and_taken),
        context_test(functions_apply_and_comparisons_go_down),
        context_test(the_mask_rule_is_an_opt_in),
        context_test(bad_contents_fail_by_name),
        cmocka_unit_test(tables_and_parts_are_checked),
        context_test(files_keep_them_when_asked),
        context_test(kept_and_other_batches_mix),
        context_test(a_writer_can_ask_the_encoder),
        context_test(streams_keep_them_when_asked),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
