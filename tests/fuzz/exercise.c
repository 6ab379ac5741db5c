// Reading an array in each of the ways that an encoding may serve differently.
#include "base/basics.h"
#include "fuzz.h"

// Exports the result of a call that may have failed, and releases it.
static void export_result(eddy_array **result, eddy_status status) {
    if (fuzz_ok(status))
        fuzz_export(*result, EDDY_STRINGS_VIEW);
    eddy_array_release(*result);
}

static void release_nothing(struct ArrowArray *data) {
    data->release = NULL;
}

static void take_some(eddy_context *context, const eddy_array *array) {
    uint64_t last = eddy_array_length(array) - 1;
    const uint64_t rows[] = {last, 0, last / 2, last / 2, last / 3, last - last / 7};
    const void *buffers[] = {NULL, rows};
    struct ArrowSchema schema = {.format = "L"};
    struct ArrowArray data = {.length = EDDY_COUNT_OF(rows), .n_buffers = 2, .buffers = buffers};
    data.release = release_nothing;
    eddy_array *indices = NULL;
    eddy_array *taken = NULL;
    if (fuzz_ok(eddy_array_from_arrow(&indices, context, &schema, &data, &fuzz_error)))
        export_result(&taken, eddy_array_take(&taken, array, indices, &fuzz_error));
    eddy_array_release(indices);
}

static void test_against(const eddy_array *array, eddy_scalar *value) {
    eddy_array *constant = NULL;
    eddy_array *result = NULL;
    if (!fuzz_ok(eddy_array_constant(&constant, value, eddy_array_length(array), &fuzz_error)))
        return;
    export_result(&result, eddy_array_in_list(&result, array, &value, 1, &fuzz_error));
    export_result(&result, eddy_array_like(&result, array, constant, 0, &fuzz_error));
    export_result(&result,
                  eddy_array_arithmetic(&result, array, EDDY_SUBTRACT, constant, &fuzz_error));
    eddy_array *mask = NULL;
    if (fuzz_ok(eddy_array_compare(&mask, array, EDDY_LESS, constant, &fuzz_error)))
        export_result(&result, eddy_array_filter(&result, array, mask, &fuzz_error));
    eddy_array_release(mask);
    eddy_array_release(constant);
}

static void aggregate(const eddy_array *array) {
    static const eddy_aggregation KINDS[] = {EDDY_COUNT, EDDY_SUM, EDDY_MAX, EDDY_IS_SORTED};
    for (size_t i = 0; i < EDDY_COUNT_OF(KINDS); i++) {
        eddy_scalar *total = NULL;
        fuzz_ok(eddy_array_aggregate(&total, array, KINDS[i], NULL, &fuzz_error));
        eddy_scalar_release(total);
    }
}

static void exercise_rows(const eddy_array *array) {
    fuzz_export(array, EDDY_STRINGS_PLAIN);
    aggregate(array);
    eddy_scalar *value = NULL;
    if (fuzz_ok(eddy_array_get(&value, array, eddy_array_length(array) / 2, &fuzz_error))) {
        char text[200];
        eddy_scalar_format(text, sizeof text, value);
        test_against(array, value);
    }
    eddy_scalar_release(value);
}

void fuzz_exercise(eddy_context *context, const eddy_array *array) {
    char tree[400];
    eddy_array_format_tree(tree, sizeof tree, array);
    uint64_t length = eddy_array_length(array);
    eddy_array *last_rows = NULL;
    uint64_t start = length - EDDY_MIN(length, FUZZ_MOST_ROWS);
    if (fuzz_ok(eddy_array_slice(&last_rows, array, start, length, &fuzz_error)))
        exercise_rows(last_rows);
    eddy_array_release(last_rows);
    if (length > 0)
        take_some(context, array);
}
