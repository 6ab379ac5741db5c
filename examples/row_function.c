// Adds three functions to Eddy, and prints a query of a Vortex file that may call them. Try
//
//     row_function lineitem.vortex "max(initials(l_comment))" "bucket(l_orderkey, 8) = 0"
#include <stdio.h>

#include "eddy/eddy.h"

// This one vectorises. It runs on null rows too, where its failures are ignored.
static inline bool has_flag(int64_t flags, int64_t flag, eddy_row *row) {
    eddy_row_fail_if(row, (flag & (int64_t)((uint64_t)flag - 1)) != 0);
    return (flags & flag) != 0;
}
EDDY_ROW_KERNEL_2(has_flag_kernel, has_flag, bool, int64_t, int64_t);

// One of `count` buckets. Every path must be safe on any value, unless `valid_rows_only` is set.
static inline int32_t bucket(int64_t key, int32_t count, eddy_row *row) {
    eddy_row_fail_if(row, count <= 0);
    uint64_t hash = (uint64_t)key * 0x9e3779b97f4a7c15 >> 32;
    return (int32_t)(hash * (uint32_t)count >> 32);
}
EDDY_ROW_KERNEL_2(bucket_kernel, bucket, int32_t, int64_t, int32_t);

// The first character of each word.
static inline eddy_bytes initials(eddy_bytes text, eddy_row *row) {
    uint8_t *letters = eddy_row_allocate(row, text.size);
    size_t size = 0;
    bool is_kept = false;
    for (size_t i = 0; i < text.size && letters != NULL; i++) {
        bool continues_character = (text.data[i] & 0xc0) == 0x80;
        if (!continues_character)
            is_kept = text.data[i] != ' ' && (i == 0 || text.data[i - 1] == ' ');
        if (is_kept)
            letters[size++] = text.data[i];
    }
    return (eddy_bytes){letters, size};
}
EDDY_ROW_KERNEL_1(initials_kernel, initials, eddy_bytes, eddy_bytes);

static eddy_status register_functions(eddy_context *context, eddy_error *err) {
    const eddy_dtype *i32 = eddy_dtype_primitive(EDDY_I32, false);
    const eddy_dtype *i64 = eddy_dtype_primitive(EDDY_I64, false);
    const eddy_row_function functions[] = {
        {
            .struct_size = sizeof(eddy_row_function),
            .name = "has_flag",
            .kernel = &has_flag_kernel,
            .result = eddy_dtype_bool(false),
            .arguments = {i64, i64},
            .failure_message = "a flag must be a single bit",
        },
        {
            .struct_size = sizeof(eddy_row_function),
            .name = "bucket",
            .kernel = &bucket_kernel,
            .result = i32,
            .arguments = {i64, i32},
            .failure_message = "there must be a bucket",
        },
        {
            .struct_size = sizeof(eddy_row_function),
            .name = "initials",
            .kernel = &initials_kernel,
            .result = eddy_dtype_utf8(false),
            .arguments = {eddy_dtype_utf8(false)},
            .never_fails = true,
        },
    };
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < sizeof functions / sizeof *functions && status == EDDY_OK; i++)
        status = eddy_row_function_register(context, &functions[i], err);
    return status;
}

static eddy_status print_first_row(eddy_scan *scan, eddy_error *err) {
    eddy_array *batch = NULL;
    eddy_scalar *row = NULL;
    eddy_status status = eddy_scan_next(&batch, scan, err);
    if (status == EDDY_OK && batch != NULL)
        status = eddy_array_get(&row, batch, 0, err);
    for (size_t i = 0; row != NULL && i < eddy_scalar_item_count(row); i++) {
        char text[200];
        eddy_scalar_format(text, sizeof text, eddy_scalar_item(row, i));
        puts(text);
    }
    eddy_scalar_release(row);
    eddy_array_release(batch);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("Usage: row_function FILE AGGREGATES CONDITION\n", stderr);
        return 2;
    }
    eddy_error err;
    eddy_context *context = NULL;
    eddy_file *file = NULL;
    eddy_scan *scan = NULL;
    eddy_scan_options options = {
        .struct_size = sizeof options, .select = argv[2], .where = argv[3]};

    eddy_status status = eddy_context_new(&context, NULL, &err);
    if (status == EDDY_OK)
        status = register_functions(context, &err);
    if (status == EDDY_OK)
        status = eddy_file_open(&file, context, argv[1], NULL, &err);
    if (status == EDDY_OK)
        status = eddy_scan_new(&scan, file, &options, &err);
    if (status == EDDY_OK)
        status = print_first_row(scan, &err);
    if (status != EDDY_OK)
        fprintf(stderr, "%s\n", err.message);

    eddy_scan_release(scan);
    eddy_file_release(file);
    eddy_context_release(context);
    return status != EDDY_OK;
}
