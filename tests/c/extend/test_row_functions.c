#include <pthread.h>

#include "extend/as_user.h"

#define BOOL eddy_dtype_bool(false)
#define TEXT eddy_dtype_utf8(false)
#define NUMBER(ptype) eddy_dtype_primitive(EDDY_##ptype, false)

static inline bool less(int64_t left, int64_t right, eddy_row *row) {
    eddy_row_fail_if(row, (left == INT64_MAX) | (right == INT64_MAX));
    return left < right;
}
EDDY_ROW_KERNEL_2(less_kernel, less, bool, int64_t, int64_t);

static inline bool is_odd(int8_t value, eddy_row *row) {
    eddy_row_fail_if(row, value == INT8_MIN);
    return value & 1;
}
EDDY_ROW_KERNEL_1(is_odd_kernel, is_odd, bool, int8_t);

static inline int64_t mix(bool flag, int8_t small, float scale, int64_t large, eddy_row *row) {
    (void)row;
    return flag ? (int64_t)((float)small * scale) : large;
}
EDDY_ROW_KERNEL_4(mix_kernel, mix, int64_t, bool, int8_t, float, int64_t);

// Traps on a zero, and counts its rows.
static inline int64_t divide(int64_t left, int64_t right, eddy_row *row) {
    ++*(atomic_size_t *)eddy_row_user(row);
    return left / right;
}
EDDY_ROW_KERNEL_2(divide_kernel, divide, int64_t, int64_t, int64_t);

static inline int64_t counted(int64_t value, eddy_row *row) {
    ++*(atomic_size_t *)eddy_row_user(row);
    eddy_row_fail_if(row, value == INT64_MAX);
    return value;
}
EDDY_ROW_KERNEL_1(counted_kernel, counted, int64_t, int64_t);

// The first `size` bytes of `text` and then `end`.
static inline eddy_bytes splice(eddy_bytes text, int8_t size, eddy_bytes end, eddy_row *row) {
    size_t kept = (uint8_t)size < text.size ? (uint8_t)size : text.size;
    uint8_t *joined = eddy_row_allocate(row, kept + end.size);
    if (joined == NULL)
        return (eddy_bytes){0};
    memcpy(joined, text.data, kept);
    memcpy(joined + kept, end.data, end.size);
    return (eddy_bytes){joined, kept + end.size};
}
EDDY_ROW_KERNEL_3(splice_kernel, splice, eddy_bytes, eddy_bytes, int8_t, eddy_bytes);

static inline eddy_int128 shift(eddy_int128 amount, int32_t day, eddy_row *row) {
    (void)row;
    return amount * day;
}
EDDY_ROW_KERNEL_2(shift_kernel, shift, eddy_int128, eddy_int128, int32_t);

// Overloads that tell which of them was chosen.
#define TELLER(name, T, answer)                                                                    \
    static inline int64_t name(T value, eddy_row *row) {                                           \
        (void)value;                                                                               \
        (void)row;                                                                                 \
        return answer;                                                                             \
    }                                                                                              \
    EDDY_ROW_KERNEL_1(name##_kernel, name, int64_t, T)
TELLER(of_i16, int16_t, 16);
TELLER(of_i64, int64_t, 64);
TELLER(of_f64, double, -64);
TELLER(of_text, eddy_bytes, 0);

static atomic_size_t calls;

static eddy_status add(eddy_context *context, eddy_row_function function) {
    function.struct_size = sizeof function;
    return eddy_row_function_register(context, &function, &test_error);
}

static eddy_status add_all(eddy_context *context) {
    const eddy_dtype *i8 = NUMBER(I8);
    const eddy_dtype *i64 = NUMBER(I64);
    const eddy_row_function functions[] = {
        {.name = "Less",
         .kernel = &less_kernel,
         .result = BOOL,
         .arguments = {i64, i64},
         .failure_message = "too large to compare",
         .failure_status = EDDY_EOVERFLOW},
        {.name = "is_odd", .kernel = &is_odd_kernel, .result = BOOL, .arguments = {i8}},
        {.name = "mix",
         .kernel = &mix_kernel,
         .result = i64,
         .arguments = {BOOL, i8, NUMBER(F32), i64},
         .never_fails = true},
        {.name = "quotient",
         .kernel = &divide_kernel,
         .result = i64,
         .arguments = {i64, i64},
         .valid_rows_only = true,
         .user = &calls},
        {.name = "counted",
         .kernel = &counted_kernel,
         .result = i64,
         .arguments = {i64},
         .user = &calls},
        {.name = "splice", .kernel = &splice_kernel, .result = TEXT, .arguments = {TEXT, i8, TEXT}},
        {.name = "which", .kernel = &of_f64_kernel, .result = i64, .arguments = {NUMBER(F64)}},
        {.name = "which", .kernel = &of_i64_kernel, .result = i64, .arguments = {i64}},
        {.name = "which", .kernel = &of_i16_kernel, .result = i64, .arguments = {NUMBER(I16)}},
        {.name = "which", .kernel = &of_text_kernel, .result = i64, .arguments = {TEXT}},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        RETURN_IF_FAILED(add(context, functions[i]));
    return EDDY_OK;
}

// Columns a to d, where b and c hold what would fail or trap under their nulls.
static struct {
    int64_t a[ROWS], b[ROWS];
    int8_t c[ROWS];
    uint64_t d[ROWS / 64 + 1], valid[ROWS / 64 + 1];
    size_t valid_count;
} data;

static eddy_array *make_table(eddy_context *context, int64_t under_nulls) {
    uint64_t seed = 1;
    data.valid_count = 0;
    for (size_t i = 0; i < ROWS; i++) {
        // Some groups are whole, some empty, and the second block is nearly so.
        bool is_valid = i / EDDY_BLOCK_ROWS == 1 ? i % 100 == 0
                        : i < 256                ? i < 128
                                                 : test_random(&seed) % 8 != 0;
        set_bit(data.valid, i, is_valid);
        data.valid_count += is_valid;
        data.a[i] = (int64_t)(test_random(&seed) % 2000) - 1000;
        data.b[i] = is_valid ? (int64_t)(test_random(&seed) % 500) + 1 : under_nulls;
        data.c[i] = (int8_t)(is_valid ? (int)(test_random(&seed) % 100) : INT8_MIN);
        set_bit(data.d, i, test_random(&seed) % 2);
    }
    eddy_array *columns[] = {
        column(context, "l", data.a, NULL), column(context, "l", data.b, data.valid),
        column(context, "c", data.c, data.valid), column(context, "b", data.d, NULL)};
    return table_of(context, columns, COUNT_OF(columns));
}

static void check_table(eddy_context *context, const eddy_array *table) {
    static int64_t numbers[2][ROWS];
    uint64_t truths[4][ROWS / 64 + 1] = {{0}};
    for (size_t i = 0; i < ROWS; i++) {
        set_bit(truths[0], i, data.a[i] < data.b[i]);
        set_bit(truths[1], i, 250 < data.b[i]);
        set_bit(truths[2], i, data.a[i] < 7);
        set_bit(truths[3], i, data.c[i] % 2 != 0);
        numbers[0][i] = bit_at(data.d, i) ? data.c[i] * 5 / 2 : data.a[i];
        numbers[1][i] = data.c[i] * 3;
    }
    assert_rows(MADE(evaluate, context, table, "less(a, b)"), ROWS, data.valid, truths[0], NULL);
    assert_rows(MADE(evaluate, context, table, "LESS(250, b)"), ROWS, data.valid, truths[1], NULL);
    assert_rows(MADE(evaluate, context, table, "less(a, 7)"), ROWS, NULL, truths[2], NULL);
    assert_rows(MADE(evaluate, context, table, "is_odd(c)"), ROWS, data.valid, truths[3], NULL);
    assert_rows(MADE(evaluate, context, table, "mix(d, c, 2.5, a)"), ROWS, data.valid, numbers[0],
                NULL);
    assert_rows(MADE(evaluate, context, table, "mix(true, c, 3, 0)"), ROWS, data.valid, numbers[1],
                NULL);
}

static void values_agree_with_plain_loops_on_every_isa(void **state) {
    static const char *const ISAS[] = {"baseline", "avx2", "avx512", "neon"};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(ISAS); i++) {
        eddy_context_options options = {.struct_size = sizeof options, .max_isa = ISAS[i]};
        eddy_context *context = NULL;
        assert_ok(eddy_context_new(&context, &options, &test_error));
        assert_ok(add_all(context));
        eddy_array *table = make_table(context, INT64_MAX);
        check_table(context, table);
        check_table(context, MADE(eddy_array_compress, table, NULL));
        release_held();
        eddy_context_release(context);
    }
}

static void a_failure_counts_only_in_a_valid_and_wanted_row(void **state) {
    eddy_context *context = *state;
    assert_ok(add_all(context));
    eddy_array *table = make_table(context, INT64_MAX);
    calls = 0;
    assert_rows(MADE(evaluate, context, table, "counted(b)"), ROWS, data.valid, data.b, NULL);
    assert_in_range(calls, data.valid_count, ROWS); // No row ran twice.

    static const size_t FAILING[] = {0, 63, 64, 1100, ROWS - 1};
    for (size_t i = 0; i < COUNT_OF(FAILING); i++) {
        size_t row = FAILING[i];
        table = make_table(context, INT64_MAX);
        set_bit(data.valid, row, true);
        data.b[row] = INT64_MAX;
        data.c[row] = INT8_MIN;
        char text[80];
        (void)snprintf(text, sizeof text, "too large to compare (bool) in row %zu", row);
        assert_fails(evaluate(hold(), context, table, "less(a, b)", &test_error), EDDY_EOVERFLOW,
                     text);
        (void)snprintf(text, sizeof text, "is_odd() failed (bool) in row %zu", row);
        assert_fails(evaluate(hold(), context, table, "is_odd(c)", &test_error), EDDY_EINVAL, text);
        MADE(evaluate, context, table, "b < 1000 AND less(a, b)");
        MADE(evaluate, context, table, "CASE WHEN c >= 0 THEN is_odd(c) END");
        MADE(evaluate, context, table, "less(a, b) IS NULL");
    }
    MADE(evaluate, context, table, "a > 5000 AND less(1, 9223372036854775807)");
    assert_fails(evaluate(hold(), context, table, "less(1, 9223372036854775807)", &test_error),
                 EDDY_EOVERFLOW, "in row 0");
    release_held();
}

static void a_function_may_see_valid_rows_only(void **state) {
    eddy_context *context = *state;
    assert_ok(add_all(context));
    eddy_array *table = make_table(context, 0);
    static int64_t quotients[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        quotients[i] = data.b[i] != 0 ? data.a[i] / data.b[i] : 0;
    calls = 0;
    assert_rows(MADE(evaluate, context, table, "quotient(a, b)"), ROWS, data.valid, quotients,
                NULL);
    assert_int_equal(calls, data.valid_count);

    // A dictionary whose first entry, a zero, no row uses.
    static const int64_t ENTRIES[] = {0, 2, 5};
    static int8_t codes[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        codes[i] = (int8_t)(1 + i % 2);
        quotients[i] = 100 / ENTRIES[codes[i]];
    }
    const void *entry_buffers[] = {NULL, ENTRIES};
    const void *code_buffers[] = {NULL, codes};
    struct ArrowSchema entry_type = {.format = "l", .release = keep_schema};
    struct ArrowSchema type = {.format = "c", .dictionary = &entry_type, .release = keep_schema};
    struct ArrowArray entries = {
        .length = 3, .n_buffers = 2, .buffers = entry_buffers, .release = keep_array};
    struct ArrowArray coded = {.length = ROWS,
                               .n_buffers = 2,
                               .buffers = code_buffers,
                               .dictionary = &entries,
                               .release = keep_array};
    eddy_array *dictionary = MADE(eddy_array_from_arrow, context, &type, &coded);
    table = table_of(context, &dictionary, 1);
    assert_rows(MADE(evaluate, context, table, "quotient(100, a)"), ROWS, NULL, quotients, NULL);
    calls = 0;
    MADE(evaluate, context, table, "counted(a)");
    assert_in_range(calls, 2, 3 * COUNT_OF(ENTRIES)); // Any other runs on the entries.
    release_held();
}

static void constants_may_change_from_block_to_block(void **state) {
    eddy_context *context = *state;
    assert_ok(add_all(context));
    eddy_array *a = MADE(eddy_array_field, make_table(context, 0), 0);
    eddy_array *chunks[3];
    uint64_t truths[ROWS / 64 + 1] = {0};
    for (int64_t i = 0; i < 3; i++) {
        eddy_scalar *value = NULL;
        assert_ok(eddy_scalar_int(&value, context, NUMBER(I64), 300 * i, &test_error));
        chunks[i] =
            MADE(eddy_array_constant, value, i < 2 ? EDDY_BLOCK_ROWS : ROWS % EDDY_BLOCK_ROWS);
        eddy_scalar_release(value);
    }
    for (size_t i = 0; i < ROWS; i++)
        set_bit(truths, i, data.a[i] < 300 * (int64_t)(i / EDDY_BLOCK_ROWS));
    eddy_array *arguments[] = {a, MADE(eddy_array_concatenate, chunks, 3)};
    eddy_array *call = MADE(eddy_row_function_call, "less", arguments, 2);
    assert_string_equal(eddy_array_encoding(call), "less");
    assert_rows(call, ROWS, NULL, truths, NULL);
    release_held();
}

static void text_goes_in_and_out_and_is_checked(void **state) {
    static const char WORDS[] = "the quick brown fox jumps over";
    static char bytes[2][ROWS * 50];
    static int32_t offsets[2][ROWS + 1];
    eddy_context *context = *state;
    assert_ok(add_all(context));
    eddy_array *sizes = MADE(eddy_array_field, make_table(context, 0), 2);
    for (size_t i = 0; i < ROWS; i++) {
        int size = (int)(i % sizeof WORDS);
        int kept = data.c[i] >= 0 && data.c[i] < size ? data.c[i] : size;
        offsets[0][i + 1] = offsets[0][i] + sprintf(bytes[0] + offsets[0][i], "%.*s", size, WORDS);
        offsets[1][i + 1] = offsets[1][i] + sprintf(bytes[1] + offsets[1][i], "%.*sé", kept, WORDS);
    }
    eddy_array *columns[] = {MADE(wrap, context, "u", ROWS, NULL, offsets[0], bytes[0]), sizes};
    eddy_array *table = table_of(context, columns, 2);
    assert_rows(MADE(evaluate, context, table, "splice(a, b, 'é')"), ROWS, data.valid, offsets[1],
                bytes[1]);
    table = MADE(eddy_array_compress, table, NULL);
    assert_rows(MADE(evaluate, context, table, "splice(a, b, 'é')"), ROWS, data.valid, offsets[1],
                bytes[1]);
    assert_fails(evaluate(hold(), context, table, "splice('é', 1, a)", &test_error), EDDY_EINVAL,
                 "a value is not UTF-8 (utf8) in row 0");
    assert_fails(evaluate(hold(), context, table, "splice('a long way to é', 15, a)", &test_error),
                 EDDY_EINVAL, "not UTF-8");
    release_held();
}

static void assert_gives(eddy_context *context, const eddy_array *table, const char *text,
                         const char *expected) {
    eddy_scalar *value = NULL;
    assert_ok(eddy_array_get(&value, MADE(evaluate, context, table, text), 0, &test_error));
    char actual[80];
    eddy_scalar_format(actual, sizeof actual, value);
    eddy_scalar_release(value);
    assert_string_equal(actual, expected);
}

static eddy_status add_shift(eddy_context *context) {
    const eddy_dtype *decimal = NULL;
    const eddy_dtype *date = NULL;
    eddy_status status = eddy_dtype_decimal(&decimal, context, 6, 2, false, &test_error);
    if (status == EDDY_OK)
        status = eddy_dtype_temporal(&date, context, EDDY_TEMPORAL_DATE, EDDY_DAYS, NULL, true,
                                     &test_error);
    if (status == EDDY_OK)
        status = add(context, (eddy_row_function){.name = "shift",
                                                  .kernel = &shift_kernel,
                                                  .result = decimal,
                                                  .arguments = {decimal, date}});
    eddy_dtype_release(decimal);
    eddy_dtype_release(date);
    return status;
}

// The context's own check for leaks shows that its functions' dtypes do not keep it alive.
static void sql_converts_arguments_and_picks_an_overload(void **state) {
    eddy_context *context = *state;
    assert_ok(add_all(context));
    assert_ok(add_shift(context));
    eddy_array *table = make_table(context, 0);
    static const char *const CASES[][2] = {
        {"which(a)", "64"},
        {"which(c)", "16"},
        {"which(CAST(a AS INTEGER))", "64"},
        {"which(CAST(a AS FLOAT))", "-64"},
        {"which(CAST(b AS UBIGINT))", "-64"},
        {"which(1.5)", "-64"},
        {"which(2.0)", "-64"},
        {"which(7)", "16"},
        {"which(70000)", "64"},
        {"which('7')", "0"},
        {"which(NULL) IS NULL", "true"},
        {"less('3', 4)", "true"},
        {"shift(1.5, '1970-01-04')", "4.50"},
        {"shift(2, DATE '1970-01-03')", "4.00"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_gives(context, table, CASES[i][0], CASES[i][1]);
    assert_fails(evaluate(hold(), context, table, "shift(9999, '1970-01-03')", &test_error),
                 EDDY_EOVERFLOW, "more digits");
    assert_fails(
        evaluate(hold(), context, table, "which(d)", &test_error), EDDY_ETYPE,
        "there is no which(bool), only which(f64) and which(i64) and which(i16) and which(utf8)");
    assert_fails(evaluate(hold(), context, table, "is_odd(a)", &test_error), EDDY_ETYPE,
                 "only is_odd(i8)");
    assert_fails(evaluate(hold(), context, table, "is_odd(300)", &test_error), EDDY_ETYPE,
                 "only is_odd(i8)");
    assert_fails(evaluate(hold(), context, table, "less(a)", &test_error), EDDY_ETYPE,
                 "only less(i64, i64)");
    assert_fails(evaluate(hold(), context, table, "quotent(a, b)", &test_error), EDDY_EINVAL,
                 "did you mean \"quotient\"");

    eddy_array *c = MADE(eddy_array_field, table, 2);
    assert_fails(eddy_row_function_call(hold(), "which", &c, 1, &test_error), EDDY_ETYPE,
                 "there is no which(i8)");
    assert_fails(eddy_row_function_call(hold(), "witch", &c, 1, &test_error), EDDY_EINVAL, "witch");
    eddy_expr *argument = NULL;
    eddy_expr *call = NULL;
    assert_ok(eddy_expr_array(&argument, c, &test_error));
    assert_ok(eddy_expr_call(&call, "counted", &argument, 1, &test_error));
    static int64_t widened[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        widened[i] = data.c[i];
    assert_rows(MADE(eddy_expr_apply, call, table), ROWS, data.valid, widened, NULL);
    eddy_expr_release(call);
    eddy_expr_release(argument);
    release_held();
}

static void count_release(void *user) {
    ++*(int *)user;
}

static void registering_checks_the_definition(void **state) {
    (void)state;
    int releases = 0;
    eddy_context *context = NULL;
    assert_ok(eddy_context_new(&context, NULL, &test_error));
    const eddy_row_function good = {.name = "odd",
                                    .kernel = &is_odd_kernel,
                                    .result = BOOL,
                                    .arguments = {NUMBER(I8)},
                                    .user = &releases,
                                    .release = count_release};
    assert_ok(add(context, good));
    static const char *const NAMES[][2] = {
        {"ODD", "odd(i8) is registered already"},
        {"Sum", "Eddy's own"},
        {"case", "Eddy's own"},
        {"extract", "Eddy's own"},
        {"null", "Eddy's own"},
        {"1st", "a function's name"},
        {"a b", "a function's name"},
        {NULL, "a function's name"},
    };
    eddy_row_function bad = good;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        bad.name = NAMES[i][0];
        assert_fails(add(context, bad), EDDY_EINVAL, NAMES[i][1]);
        assert_int_equal(releases, i + 1);
    }
    bad = good;
    bad.arguments[0] = NUMBER(I16);
    assert_fails(add(context, bad), EDDY_ETYPE,
                 "first argument of odd() is i16, so its C type must be an integer of 2 bytes");
    bad.arguments[0] = eddy_dtype_variant(false);
    assert_fails(add(context, bad), EDDY_ETYPE, "no row function can have");
    bad.arguments[0] = NULL;
    assert_fails(add(context, bad), EDDY_EINVAL, "has no dtype");
    bad = good;
    bad.result = NUMBER(U8);
    assert_fails(add(context, bad), EDDY_ETYPE, "the result of odd()");
    bad.arguments[1] = BOOL;
    assert_fails(add(context, bad), EDDY_EINVAL, "second argument, which its kernel does not take");
    bad.kernel = NULL;
    assert_fails(add(context, bad), EDDY_EINVAL, "no kernel");

    // An array keeps the function alive.
    releases = 0;
    eddy_array *c = column(context, "c", data.c, NULL);
    MADE(eddy_row_function_call, "odd", &c, 1);
    eddy_context_release(context);
    assert_int_equal(releases, 0);
    release_held();
    assert_int_equal(releases, 1);
}

enum {
    RACED_NAMES = 50
};

static void *register_many(void *context) {
    for (int i = 0; i < RACED_NAMES; i++) {
        char name[20];
        (void)snprintf(name, sizeof name, "raced_%d", i);
        eddy_row_function function = {.struct_size = sizeof function,
                                      .name = name,
                                      .kernel = &is_odd_kernel,
                                      .result = BOOL,
                                      .arguments = {NUMBER(I8)}};
        calls += eddy_row_function_register(context, &function, NULL) == EDDY_OK;
    }
    return NULL;
}

static void threads_scan_while_others_register(void **state) {
    enum {
        COPIES = 200
    };
    eddy_context *context = *state;
    assert_ok(add_all(context));
    eddy_array *batches[COPIES] = {make_table(context, INT64_MAX)};
    for (size_t i = 1; i < COPIES; i++)
        batches[i] = batches[0];
    written file = {0};
    assert_ok(write_batches(&file, context, batches, COPIES,
                            (eddy_writer_options){.chunk_rows = 32768}, &test_error));
    int64_t total = 0;
    for (size_t i = 0; i < ROWS; i++) {
        if (bit_at(data.valid, i) && data.a[i] < data.b[i])
            total += COPIES * (bit_at(data.d, i) ? 2 * data.c[i] : data.a[i]);
    }
    calls = 0;
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, register_many, context), 0);
    eddy_scan_options options = {
        .select = "sum(mix(d, c, 2, a))", .where = "less(a, b)", .threads = 4};
    eddy_array *sum = MADE(scan_column, context, file, options);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_int_equal(calls, RACED_NAMES);
    assert_rows(MADE(eddy_array_cast, sum, eddy_dtype_primitive(EDDY_I64, true)), 1, NULL, &total,
                NULL);
    release_held();
    free(file.data);
}

static eddy_status register_and_call(eddy_context *context) {
    static const int64_t VALUES[100] = {1, 2, 3};
    RETURN_IF_FAILED(add_all(context));
    RETURN_IF_FAILED(add_shift(context));
    eddy_array **values = hold();
    eddy_array **table = hold();
    RETURN_IF_FAILED(wrap(values, context, "l", COUNT_OF(VALUES), NULL, VALUES, NULL, &test_error));
    eddy_bytes name = {(const uint8_t *)"a", 1};
    RETURN_IF_FAILED(
        eddy_array_pack(table, context, &name, values, 1, COUNT_OF(VALUES), &test_error));
    const char *text =
        "less(a, 2) AND splice('more than twelve bytes', 20, CAST(a AS VARCHAR)) > ''";
    return evaluate(hold(), context, *table, text, &test_error);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    assert_survives_refusals(register_and_call);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_agree_with_plain_loops_on_every_isa),
        context_test(a_failure_counts_only_in_a_valid_and_wanted_row),
        context_test(a_function_may_see_valid_rows_only),
        context_test(constants_may_change_from_block_to_block),
        context_test(text_goes_in_and_out_and_is_checked),
        context_test(sql_converts_arguments_and_picks_an_overload),
        cmocka_unit_test(registering_checks_the_definition),
        context_test(threads_scan_while_others_register),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
