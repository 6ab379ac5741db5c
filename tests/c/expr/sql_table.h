// A table with a column of each kind, for tests that look at what SQL text is bound to.
#pragma once

#include "array/function.h"
#include "expr/bind.h"
#include "support/harness.h"

enum {
    SQL_TABLE_ROWS = 5
};

// Columns are never read, so they need no data. Not being constants, they are not folded away.
static const eddy_encoding sql_column_encoding = {
    .struct_size = sizeof(eddy_encoding),
    .id = "column",
    .nulls = EDDY_NULLS_CUSTOM,
};

static inline eddy_array *sql_column(eddy_context *context, const eddy_dtype *dtype) {
    eddy_array_parts parts = {
        .encoding = &sql_column_encoding,
        .dtype = dtype,
        .length = SQL_TABLE_ROWS,
    };
    eddy_array *column = NULL;
    assert_ok(eddy_array_make(&column, context, &parts, &test_error));
    return column;
}

static inline eddy_array *sql_table(eddy_context *context) {
    const eddy_dtype *i32 = eddy_dtype_primitive(EDDY_I32, true);
    const eddy_dtype *made[5] = {0};
    assert_ok(eddy_dtype_decimal(&made[0], context, 15, 2, true, &test_error));
    assert_ok(eddy_dtype_temporal(&made[1], context, EDDY_TEMPORAL_DATE, EDDY_DAYS, NULL, true,
                                  &test_error));
    assert_ok(eddy_dtype_temporal(&made[2], context, EDDY_TEMPORAL_TIMESTAMP, EDDY_SECONDS, NULL,
                                  true, &test_error));
    assert_ok(eddy_dtype_temporal(&made[3], context, EDDY_TEMPORAL_TIMESTAMP, EDDY_NANOSECONDS,
                                  NULL, true, &test_error));
    eddy_field inner = {eddy_bytes_of("height"), eddy_dtype_primitive(EDDY_I16, false)};
    assert_ok(eddy_dtype_struct(&made[4], context, &inner, 1, true, &test_error));
    const struct {
        const char *name;
        const eddy_dtype *dtype;
    } fields[] = {
        {"flag", eddy_dtype_bool(true)},
        {"i8", eddy_dtype_primitive(EDDY_I8, true)},
        {"u8", eddy_dtype_primitive(EDDY_U8, true)},
        {"i32", i32},
        {"i64", eddy_dtype_primitive(EDDY_I64, true)},
        {"u64", eddy_dtype_primitive(EDDY_U64, true)},
        {"f32", eddy_dtype_primitive(EDDY_F32, true)},
        {"name", eddy_dtype_utf8(true)},
        {"bytes", eddy_dtype_binary(true)},
        {"price", made[0]},
        {"day", made[1]},
        {"seconds", made[2]},
        {"nanos", made[3]},
        {"size", made[4]},
        {"sepal.length", eddy_dtype_primitive(EDDY_F64, true)},
        {"Twin", i32},
        {"TWIN", eddy_dtype_utf8(true)},
    };
    eddy_bytes names[EDDY_COUNT_OF(fields)];
    eddy_array *columns[EDDY_COUNT_OF(fields)];
    for (size_t i = 0; i < EDDY_COUNT_OF(fields); i++) {
        names[i] = eddy_bytes_of(fields[i].name);
        columns[i] = sql_column(context, fields[i].dtype);
    }
    eddy_array *table = NULL;
    assert_ok(eddy_array_pack(&table, context, names, columns, EDDY_COUNT_OF(fields),
                              SQL_TABLE_ROWS, &test_error));
    for (size_t i = 0; i < EDDY_COUNT_OF(fields); i++)
        eddy_array_release(columns[i]);
    for (size_t i = 0; i < EDDY_COUNT_OF(made); i++)
        eddy_dtype_release(made[i]);
    return table;
}

static inline eddy_status sql_lend_column(const eddy_array **out, void *table, size_t index,
                                          eddy_error *err) {
    (void)err;
    *out = eddy_array_child(table, index);
    return EDDY_OK;
}

static inline eddy_columns sql_columns(eddy_array *table) {
    return (eddy_columns){table->dtype, table->length, sql_lend_column, table};
}

static inline eddy_status sql_apply(eddy_array **out, const eddy_array *table, const char *text) {
    eddy_expr *expr = NULL;
    *out = NULL;
    eddy_status status = eddy_expr_parse(&expr, table->context, text, &test_error);
    if (status == EDDY_OK)
        status = eddy_expr_apply(out, expr, table, &test_error);
    eddy_expr_release(expr);
    return status;
}

static inline eddy_status sql_bind_select(eddy_select_list *out, eddy_arena *arena,
                                          const char *text, const eddy_columns *columns,
                                          eddy_error *err) {
    return eddy_bind_outputs(out, arena, text, NULL, 0, columns, err);
}
