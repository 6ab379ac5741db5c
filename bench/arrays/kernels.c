// Arithmetic, take and zip: the cases of peer/src/kernels.rs.
#include <stdlib.h>

#include "columns.h"

// `(i + shift) % modulus + base` in row `i`.
typedef struct operand {
    eddy_array *array;
    size_t shift;
    size_t modulus;
    int64_t base;
} operand;

typedef struct product {
    operand left;
    operand right;
} product;

static operand ramp_operand(bench *self, const char *format, size_t rows, size_t shift,
                            size_t modulus) {
    return (operand){column(self, format, rows, ramp(rows, shift, modulus, 1), NULL), shift,
                     modulus, 1};
}

static int64_t operand_at(const operand *given, size_t row) {
    return (int64_t)((row + given->shift) % given->modulus) + given->base;
}

static void call_product(outcome *out, void *inputs) {
    const product *work = inputs;
    eddy_array *lazy = NULL;
    MUST(eddy_array_arithmetic(&lazy, work->left.array, EDDY_MULTIPLY, work->right.array,
                               &bench_error));
    out->arrays[0] = compute_and_release(lazy, EDDY_STRINGS_DEFAULT);
}

static void check_product(const outcome *given, void *inputs) {
    const product *work = inputs;
    size_t rows = eddy_array_length(work->left.array);
    struct ArrowArray result = export_computed(given->arrays[0], rows, EDDY_STRINGS_DEFAULT);
    const int64_t *values = result.buffers[1];
    for (size_t i = 0; i < rows; i++)
        EXPECT(is_valid_at(&result, i) &&
               values[i] == operand_at(&work->left, i) * operand_at(&work->right, i));
    result.release(&result);
}

static void multiply_shapes(bench *self, size_t rows) {
    operand a = ramp_operand(self, "l", rows, 0, 1024);
    operand b = ramp_operand(self, "l", rows, 0, 1024);
    operand k = {constant_i64(self, rows, 17, false), 0, 1, 17};
    operand nullable_k = {constant_i64(self, rows, 17, true), 0, 1, 17};
    static const char *const SHAPES[] = {"PerRowPerRow", "PerRowConstant", "ConstantPerRow",
                                         "PerRowNullableConstant"};
    product products[] = {{a, b}, {a, k}, {k, a}, {a, nullable_k}};
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++)
        bench_run(self, (bench_case){call_product, check_product, &products[i]},
                  "multiply_shapes[(%zu, %s)]", rows, SHAPES[i]);
}

void bench_multiply(bench *self) {
    enum {
        ROWS = 32768
    };
    multiply_shapes(self, 128);
    multiply_shapes(self, ROWS);
    product work = {ramp_operand(self, "l", ROWS, 1, 1024),
                    ramp_operand(self, "l", ROWS, 17, 1024)};
    bench_run(self, (bench_case){call_product, check_product, &work}, "mul_i64_nonnull");
    work =
        (product){ramp_operand(self, "L", ROWS, 1, 4096), ramp_operand(self, "L", ROWS, 17, 4096)};
    bench_run(self, (bench_case){call_product, check_product, &work}, "mul_u64_nonnull");
}

enum {
    LISTS = 500,
    CHUNK_LISTS = 63,
    CHUNKS = (LISTS + CHUNK_LISTS - 1) / CHUNK_LISTS
};

typedef struct taking {
    eddy_array *lists;
    size_t size;
    bool has_halves; // Element `j` is the f16 of j % 251, and not the i64 `j`.
    eddy_array *indices;
    const uint64_t *picks;
} taking;

// The bits of a whole number below 2048 as an f16.
static uint16_t half_of(unsigned value) {
    if (value == 0)
        return 0;
    unsigned exponent = 31 - (unsigned)__builtin_clz(value);
    return (uint16_t)((exponent + 15) << 10 | ((value << (10 - exponent)) & 0x3ff));
}

static int compare_picks(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void pick(taking *work, bench *self, size_t count, bool are_sorted) {
    uint64_t *picks = new_buffer(count * sizeof *picks);
    for (size_t i = 0; i < count; i++)
        picks[i] = draw(i) % LISTS;
    if (are_sorted)
        qsort(picks, count, sizeof *picks, compare_picks);
    work->picks = picks;
    work->indices = column(self, "L", count, picks, NULL);
}

static void call_take(outcome *out, void *inputs) {
    const taking *work = inputs;
    eddy_array *lazy = NULL;
    MUST(eddy_array_take(&lazy, work->lists, work->indices, &bench_error));
    out->arrays[0] = compute_and_release(lazy, EDDY_STRINGS_DEFAULT);
}

static void check_take(const outcome *given, void *inputs) {
    const taking *work = inputs;
    size_t count = eddy_array_length(work->indices);
    struct ArrowArray result = export_computed(given->arrays[0], count, EDDY_STRINGS_DEFAULT);
    const struct ArrowArray *elements = result.children[0];
    EXPECT(elements->length == (int64_t)(count * work->size) && elements->offset == 0);
    for (size_t j = 0; j < count * work->size; j++) {
        uint64_t source = work->picks[j / work->size] * work->size + j % work->size;
        EXPECT(is_valid_at(&result, j / work->size) && is_valid_at(elements, j));
        if (work->has_halves)
            EXPECT(((const uint16_t *)elements->buffers[1])[j] == half_of((unsigned)source % 251));
        else
            EXPECT(((const uint64_t *)elements->buffers[1])[j] == source);
    }
    result.release(&result);
}

void bench_take(bench *self) {
    taking work = {.size = 256, .has_halves = true};
    uint16_t *halves = new_buffer(LISTS * work.size * sizeof *halves);
    for (unsigned j = 0; j < LISTS * work.size; j++)
        halves[j] = half_of(j % 251);
    work.lists = lists_of(self, "e", LISTS, work.size, halves);
    pick(&work, self, 10, false);
    bench_run(self, (bench_case){call_take, check_take, &work}, "take_fsl_f16[256, 10]");

    work = (taking){.size = 32};
    eddy_array *chunks[CHUNKS];
    for (size_t i = 0; i < CHUNKS; i++) {
        size_t first = i * CHUNK_LISTS;
        size_t count = LISTS - first < CHUNK_LISTS ? LISTS - first : CHUNK_LISTS;
        chunks[i] = lists_of(self, "l", count, work.size,
                             ramp(count * work.size, first * work.size, SIZE_MAX, 0));
    }
    MUST(eddy_array_concatenate(&work.lists, chunks, CHUNKS, &bench_error));
    bench_keep(self, work.lists);
    pick(&work, self, 64, true);
    bench_run(self, (bench_case){call_take, check_take, &work}, "take_chunked_fsl_sorted[32, 64]");
}

enum {
    ZIP_ROWS = 65536
};

// The long ones have 47 and 51 bytes.
static const char *const IF_TRUE[] = {"true!", NULL,
                                      "ttttttttttttttttttttttttttttttttttttttttttttttt"};
static const char *const IF_FALSE[] = {"false row",
                                       "fffffffffffffffffffffffffffffffffffffffffffffffffff", NULL};

typedef struct zipping {
    eddy_array *if_true;
    eddy_array *if_false;
    size_t run; // The condition changes after this many rows.
    eddy_array *condition;
} zipping;

static eddy_array *compute_zip(const zipping *work) {
    eddy_array *lazy = NULL;
    MUST(eddy_array_case_when(&lazy, &work->condition, &work->if_true, 1, work->if_false,
                              &bench_error));
    return compute_and_release(lazy, EDDY_STRINGS_VIEW);
}

// This family times freeing too, so the check computes a result of its own.
static void call_zip(outcome *out, void *inputs) {
    (void)out;
    eddy_array_release(compute_zip(inputs));
}

static void check_zip(const outcome *given, void *inputs) {
    (void)given;
    const zipping *work = inputs;
    eddy_array *zipped = compute_zip(work);
    struct ArrowArray result = export_computed(zipped, ZIP_ROWS, EDDY_STRINGS_VIEW);
    for (size_t i = 0; i < ZIP_ROWS; i++)
        expect_text(&result, i, (i / work->run % 2 == 0 ? IF_TRUE : IF_FALSE)[i % 3]);
    result.release(&result);
    eddy_array_release(zipped);
}

void bench_zip(bench *self) {
    zipping work = {.if_true = string_views(self, ZIP_ROWS, IF_TRUE, 3),
                    .if_false = string_views(self, ZIP_ROWS, IF_FALSE, 3)};
    for (int is_block = 1; is_block >= 0; is_block--) {
        work.run = is_block ? 128 : 1;
        uint8_t *chosen = new_buffer(ZIP_ROWS / 8);
        for (size_t i = 0; i < ZIP_ROWS; i++)
            put_bit(chosen, i, i / work.run % 2 == 0);
        work.condition = column(self, "b", ZIP_ROWS, chosen, NULL);
        bench_run(self, (bench_case){call_zip, check_zip, &work}, "varbinview_zip_%s_mask",
                  is_block ? "block" : "fragmented");
    }
}
