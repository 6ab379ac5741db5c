// The mask rule and lazy validity: the cases of peer/src/rules.rs.
#include <string.h>

#include "columns.h"

enum {
    ROWS = 65536
};

typedef struct masking {
    eddy_array *x;
    eddy_array *y;
    eddy_array *limit;
} masking;

static void call_mask_build(outcome *out, void *inputs) {
    const masking *work = inputs;
    eddy_array *mask = NULL;
    MUST(eddy_array_compare(&mask, work->y, EDDY_LESS, work->limit, &bench_error));
    MUST(eddy_array_mask(&out->arrays[0], work->x, mask, &bench_error));
    eddy_array_release(mask);
}

static void check_mask_build(const outcome *given, void *inputs) {
    (void)inputs;
    EXPECT(strcmp(eddy_array_encoding(given->arrays[0]), "vortex.primitive") == 0);
    eddy_array *validity = NULL;
    MUST(eddy_array_validity(&validity, given->arrays[0], &bench_error));
    EXPECT(strcmp(eddy_array_encoding(validity), "vortex.compare") == 0);
    eddy_array_release(validity);
}

static void call_mask_compute(outcome *out, void *inputs) {
    call_mask_build(out, inputs);
    out->arrays[0] = compute_and_release(out->arrays[0], EDDY_STRINGS_DEFAULT);
}

static void check_mask_compute(const outcome *given, void *inputs) {
    (void)inputs;
    struct ArrowArray result = export_computed(given->arrays[0], ROWS, EDDY_STRINGS_DEFAULT);
    for (size_t i = 0; i < ROWS; i++) {
        EXPECT(is_valid_at(&result, i) == (i % 1024 < 512));
        EXPECT(!is_valid_at(&result, i) || ((const uint64_t *)result.buffers[1])[i] == i);
    }
    result.release(&result);
}

// `mask(x, y < 512)` on plain i64 columns: x is i and all valid, y is i % 1024.
void bench_mask_rule(bench *self) {
    masking work = {all_valid_column(self, "l", ROWS, ramp(ROWS, 0, ROWS, 0)),
                    column(self, "l", ROWS, ramp(ROWS, 0, 1024, 0), NULL),
                    constant_i64(self, ROWS, 512, false)};
    bench_run(self, (bench_case){call_mask_build, check_mask_build, &work}, "mask_rule_build[%d]",
              ROWS);
    bench_run(self, (bench_case){call_mask_compute, check_mask_compute, &work},
              "mask_rule_compute[%d]", ROWS);
}

static const size_t NULL_PERIODS[] = {7, 11, 13};

typedef struct multiply_add {
    eddy_array *columns[3];
    eddy_array *zeros;
} multiply_add;

static bool all_are_valid(size_t row) {
    return row % NULL_PERIODS[0] != 0 && row % NULL_PERIODS[1] != 0 && row % NULL_PERIODS[2] != 0;
}

static eddy_array *build_multiply_add(const multiply_add *work) {
    eddy_array *product = NULL;
    eddy_array *sum = NULL;
    MUST(eddy_array_arithmetic(&product, work->columns[0], EDDY_MULTIPLY, work->columns[1],
                               &bench_error));
    MUST(eddy_array_arithmetic(&sum, product, EDDY_ADD, work->columns[2], &bench_error));
    eddy_array_release(product);
    return sum;
}

static void call_null_count(outcome *out, void *inputs) {
    eddy_array *sum = build_multiply_add(inputs);
    MUST(eddy_array_null_count(&out->number, sum, &bench_error));
    eddy_array_release(sum);
}

static void check_null_count(const outcome *given, void *inputs) {
    const multiply_add *work = inputs;
    uint64_t nulls = 0;
    for (size_t i = 0; i < ROWS; i++)
        nulls += !all_are_valid(i);
    EXPECT(given->number == nulls);
    // Computing any value of this expression would fail.
    eddy_array *sum = build_multiply_add(work);
    eddy_array *tripwire = NULL;
    MUST(eddy_array_arithmetic(&tripwire, sum, EDDY_DIVIDE, work->zeros, &bench_error));
    MUST(eddy_array_null_count(&nulls, tripwire, &bench_error));
    EXPECT(given->number == nulls);
    eddy_array_release(tripwire);
    eddy_array_release(sum);
}

static void call_multiply_add(outcome *out, void *inputs) {
    out->arrays[0] = compute_and_release(build_multiply_add(inputs), EDDY_STRINGS_DEFAULT);
}

static void check_multiply_add(const outcome *given, void *inputs) {
    (void)inputs;
    struct ArrowArray result = export_computed(given->arrays[0], ROWS, EDDY_STRINGS_DEFAULT);
    for (size_t i = 0; i < ROWS; i++) {
        uint64_t value = i % 1024;
        EXPECT(is_valid_at(&result, i) == all_are_valid(i));
        EXPECT(!all_are_valid(i) ||
               ((const uint64_t *)result.buffers[1])[i] == value * value + value);
    }
    result.release(&result);
}

// `a * b + c` on i64 columns of i % 1024, packed to 10 bits, null at multiples of 7, 11 and 13.
void bench_null_count(bench *self) {
    multiply_add work = {.zeros = constant_i64(self, ROWS, 0, false)};
    for (size_t k = 0; k < COUNT_OF(NULL_PERIODS); k++) {
        const eddy_array *plain =
            column(self, "l", ROWS, ramp(ROWS, 0, 1024, 0), null_every(NULL_PERIODS[k], ROWS));
        MUST(eddy_array_compress(&work.columns[k], plain, NULL, &bench_error));
        bench_keep(self, work.columns[k]);
        EXPECT(strcmp(eddy_array_encoding(work.columns[k]), "fastlanes.bitpacked") == 0);
        EXPECT(eddy_array_buffer(work.columns[k], 0).size == ROWS * 10 / 8);
    }
    bench_run(self, (bench_case){call_null_count, check_null_count, &work}, "lazy_null_count[%d]",
              ROWS);
    // What the rule saves: the same expression with its values computed.
    bench_run(self, (bench_case){call_multiply_add, check_multiply_add, &work},
              "eager_multiply_add[%d]", ROWS);
}

enum {
    CHAIN_COLUMNS = 7,
    CHAIN_ROW = 12345,
    UNKNOWN = -1
};

typedef struct chain {
    size_t depth;
    eddy_array *array;
} chain;

// 0, 1 or UNKNOWN: one in eight is null, and half of the rest are true.
static int operand_at(size_t step, size_t row) {
    uint64_t bits = draw(step % CHAIN_COLUMNS * ROWS + row);
    return bits % 8 == 0 ? UNKNOWN : (bits & 8) != 0;
}

static bool is_or(size_t step) {
    return step % 2 == 0;
}

static int chain_at(size_t depth, size_t row) {
    int operands[CHAIN_COLUMNS];
    for (size_t k = 0; k < CHAIN_COLUMNS; k++)
        operands[k] = operand_at(k, row);
    int left = operands[0];
    for (size_t step = 1; step <= depth; step++) {
        // True decides an OR and false an AND, even against a null.
        int right = operands[step % CHAIN_COLUMNS];
        int decisive = is_or(step);
        if (left == decisive || right == decisive)
            left = decisive;
        else if (right == UNKNOWN)
            left = UNKNOWN;
    }
    return left;
}

static void call_chain_row(outcome *out, void *inputs) {
    MUST(eddy_array_get(&out->scalar, ((const chain *)inputs)->array, CHAIN_ROW, &bench_error));
}

static void check_chain_row(const outcome *given, void *inputs) {
    int found = eddy_scalar_is_null(given->scalar) ? UNKNOWN : eddy_scalar_as_bool(given->scalar);
    EXPECT(found == chain_at(((const chain *)inputs)->depth, CHAIN_ROW));
}

static void call_chain_validity(outcome *out, void *inputs) {
    eddy_array *lazy = NULL;
    MUST(eddy_array_validity(&lazy, ((const chain *)inputs)->array, &bench_error));
    out->arrays[0] = compute_and_release(lazy, EDDY_STRINGS_DEFAULT);
}

static void check_chain_validity(const outcome *given, void *inputs) {
    size_t depth = ((const chain *)inputs)->depth;
    struct ArrowArray result = export_computed(given->arrays[0], ROWS, EDDY_STRINGS_DEFAULT);
    for (size_t i = 0; i < ROWS; i++)
        EXPECT(bit_at(result.buffers[1], i) == (chain_at(depth, i) != UNKNOWN));
    result.release(&result);
}

// `((x0 AND x1) OR x2) AND x3 ...` with `depth` operators. Building the chain is not timed.
static void run_chain(bench *self, eddy_array *const *columns, size_t depth) {
    chain work = {depth, eddy_array_retain(columns[0])};
    for (size_t step = 1; step <= depth; step++) {
        eddy_array *left = work.array;
        MUST((is_or(step) ? eddy_array_or : eddy_array_and)(
            &work.array, left, columns[step % CHAIN_COLUMNS], &bench_error));
        eddy_array_release(left);
    }
    bench_keep(self, work.array);
    bench_run(self, (bench_case){call_chain_row, check_chain_row, &work}, "chain_row[%d, %zu]",
              ROWS, depth);
    bench_run(self, (bench_case){call_chain_validity, check_chain_validity, &work},
              "chain_validity[%d, %zu]", ROWS, depth);
}

void bench_chains(bench *self) {
    eddy_array *columns[CHAIN_COLUMNS];
    for (size_t k = 0; k < CHAIN_COLUMNS; k++) {
        uint8_t *values = new_buffer(ROWS / 8);
        uint8_t *validity = new_buffer(ROWS / 8);
        for (size_t i = 0; i < ROWS; i++) {
            put_bit(values, i, operand_at(k, i) == 1);
            put_bit(validity, i, operand_at(k, i) != UNKNOWN);
        }
        columns[k] = column(self, "b", ROWS, values, validity);
    }
    run_chain(self, columns, 64);
    run_chain(self, columns, 1024);
}
