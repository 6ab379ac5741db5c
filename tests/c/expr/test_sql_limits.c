// Huge expressions on a small stack, and allocations that fail.

#include <pthread.h>
#include <stdlib.h>

#include "expr/lexer.h"
#include "sql_table.h"

enum {
    TERMS = 100000,
    WIDE = 14000,
    SMALL_STACK = 256 << 10
};

typedef struct job {
    eddy_array *table;
    const char *text;
    eddy_status status;
    uint64_t length;
} job;

static void *apply_text(void *argument) {
    job *work = argument;
    eddy_array *array = NULL;
    work->status = sql_apply(&array, work->table, work->text);
    work->length = array != NULL ? array->length : 0;
    eddy_array_release(array);
    return NULL;
}

// Each level uses the one below twice, so binding it as a tree would never end.
static void *apply_shared(void *argument) {
    job *work = argument;
    eddy_expr *expr = NULL;
    eddy_array *array = NULL;
    work->status = eddy_expr_column(&expr, work->table->context, eddy_bytes_of("i64"), NULL);
    for (int i = 0; i < TERMS && work->status == EDDY_OK; i++) {
        eddy_expr *sides[] = {expr, expr};
        work->status = eddy_expr_call(&expr, "+", sides, 2, &test_error);
        eddy_expr_release(sides[0]);
    }
    if (work->status == EDDY_OK)
        work->status = eddy_expr_apply(&array, expr, work->table, &test_error);
    work->length = array != NULL ? array->length : 0;
    eddy_array_release(array);
    eddy_expr_release(expr);
    return NULL;
}

static void run_on_small_stack(eddy_context *context, void *(*run)(void *), const char *text) {
    job work = {.table = sql_table(context), .text = text};
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, SMALL_STACK), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run, &work), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
    assert_ok(work.status);
    assert_int_equal(work.length, SQL_TABLE_ROWS);
    eddy_array_release(work.table);
}

static void deep_text_needs_no_stack(void **state) {
    // The first and last parts are repeated.
    static const char *const SHAPES[][3] = {
        {"i8 > 1 AND flag OR ", "flag", ""},
        {"", "i64", " + 1"},
        {"(", "i8", ")"},
        {"NOT (flag AND ", "flag", ")"},
        {"CASE WHEN flag THEN 1 ELSE ", "i8", " END"},
    };
    for (size_t shape = 0; shape < EDDY_COUNT_OF(SHAPES); shape++) {
        const char *const *parts = SHAPES[shape];
        size_t size = TERMS * (strlen(parts[0]) + strlen(parts[2])) + strlen(parts[1]) + 1;
        char *text = malloc(size);
        eddy_printer printer = eddy_printer_into(text, size);
        for (int i = -TERMS; i <= TERMS; i++)
            eddy_print_bytes(&printer, eddy_bytes_of(parts[(i >= 0) + (i > 0)]));
        run_on_small_stack(*state, apply_text, text);
        free(text);
    }
}

static void a_shared_expression_is_bound_once(void **state) {
    run_on_small_stack(*state, apply_shared, NULL);
}

static void every_column_of_a_wide_table_is_found(void **state) {
    static char names[WIDE][16];
    static eddy_bytes name_bytes[WIDE];
    static eddy_array *fields[WIDE];
    static char text[WIDE * 16];
    eddy_printer printer = eddy_printer_into(text, sizeof text);
    for (int i = 0; i < WIDE; i++) {
        eddy_printer name = eddy_printer_into(names[i], sizeof names[i]);
        eddy_print(&name, "column_%d", i);
        name_bytes[i] = eddy_bytes_of(names[i]);
        fields[i] = sql_column(*state, eddy_dtype_bool(true));
        eddy_print(&printer, "%s_%d,", i % 2 ? "column" : "COLUMN", WIDE - 1 - i);
    }
    eddy_array *table = NULL;
    assert_ok(
        eddy_array_pack(&table, *state, name_bytes, fields, WIDE, SQL_TABLE_ROWS, &test_error));
    eddy_columns columns = sql_columns(table);
    eddy_arena arena = {.context = *state};
    eddy_select_list list;
    assert_ok(sql_bind_select(&list, &arena, text, &columns, &test_error));
    assert_int_equal(list.count, WIDE);
    for (int i = 0; i < WIDE; i++) {
        assert_ptr_equal(list.items[i].array, fields[WIDE - 1 - i]);
        eddy_array_release(fields[i]);
    }
    eddy_arena_reset(&arena);
    eddy_array_release(table);
}

typedef struct budget {
    size_t allocations_left;
    size_t live;
} budget;

static void *allocate_within(void *user, size_t size, size_t alignment) {
    budget *left = user;
    void *memory = NULL;
    if (left->allocations_left-- == 0 || posix_memalign(&memory, alignment, size) != 0)
        return NULL;
    left->live++;
    return memory;
}

static void release_within(void *user, void *memory, size_t size) {
    (void)size;
    ((budget *)user)->live--;
    free(memory);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    const char *text = "CASE i8 WHEN 1 THEN price * -1.5 ELSE size.height END AS \"a\"\"b\", *, "
                       "day IN ('2024-01-15', NULL, seconds), u64 / i8 < 2 * 12, '7'::INT, "
                       "bytes IS DISTINCT FROM X'00' AND name LIKE 'a%', "
                       "name ILIKE upper('a long pattern!%') ESCAPE '!', concat(name, i8), "
                       "substring(name FOR position('a' IN name)), strlen('abc' || 'def')";
    eddy_status status = EDDY_ENOMEM;
    for (size_t failing = 0; status != EDDY_OK; failing++) {
        budget left = {.allocations_left = SIZE_MAX};
        eddy_allocator allocator = {allocate_within, release_within, &left};
        eddy_context_options options = {.struct_size = sizeof options, .allocator = &allocator};
        eddy_context *context = NULL;
        assert_ok(eddy_context_new(&context, &options, &test_error));
        eddy_array *table = sql_table(context);
        eddy_columns columns = sql_columns(table);
        eddy_arena arena = {.context = context};
        eddy_select_list list;

        left.allocations_left = failing;
        status = sql_bind_select(&list, &arena, text, &columns, &test_error);
        if (status != EDDY_OK)
            assert_fails(status, EDDY_ENOMEM, "out of memory");
        eddy_arena_reset(&arena);
        eddy_array_release(table);
        eddy_context_release(context);
        assert_int_equal(left.live, 0);
    }
}

static eddy_status parse_dotted_name(eddy_context *context, size_t parts) {
    char *text = malloc(2 * parts);
    for (size_t i = 0; i < parts; i++) {
        text[2 * i] = 'a';
        text[2 * i + 1] = i + 1 < parts ? '.' : '\0';
    }
    eddy_expr *expr = NULL;
    eddy_status status = eddy_expr_parse(&expr, context, text, &test_error);
    eddy_expr_release(expr);
    free(text);
    return status;
}

static void a_dotted_name_has_a_limit(void **state) {
    assert_ok(parse_dotted_name(*state, 1000));
    assert_fails(parse_dotted_name(*state, 1001), EDDY_ELIMIT, "at most 1000 names");
}

static void tokens_have_a_limit(void **state) {
    (void)state;
    size_t limit = 1 << 23;
    uint8_t *text = memset(malloc(limit + 1), ',', limit + 1);
    eddy_lexer lexer;
    size_t count = 0;
    eddy_status status = eddy_lexer_start(&lexer, (eddy_bytes){text, limit + 1}, &test_error);
    for (; status == EDDY_OK && lexer.token.kind != EDDY_TOKEN_END; count++)
        status = eddy_lexer_advance(&lexer);
    assert_fails(status, EDDY_ELIMIT, "more tokens than the limit of 8388608");
    assert_int_equal(count, limit);
    free(text);
}

static void arguments_have_a_limit(void **state) {
    size_t count = (1 << 23) + 1;
    eddy_expr **arguments = (eddy_expr **)malloc(count * sizeof(eddy_expr *));
    assert_ok(eddy_expr_column(&arguments[0], *state, eddy_bytes_of("a"), &test_error));
    for (size_t i = 1; i < count; i++)
        arguments[i] = arguments[0];
    eddy_expr *call = NULL;
    assert_fails(eddy_expr_call(&call, "coalesce", arguments, count, &test_error), EDDY_ELIMIT,
                 "more arguments than the limit of 8388608");
    eddy_expr_release(arguments[0]);
    free((void *)arguments);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(deep_text_needs_no_stack),
        context_test(a_shared_expression_is_bound_once),
        context_test(every_column_of_a_wide_table_is_found),
        context_test(a_dotted_name_has_a_limit),
        cmocka_unit_test(tokens_have_a_limit),
        context_test(arguments_have_a_limit),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
