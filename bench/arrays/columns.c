#include "columns.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CACHE_LINE = 64,
    INLINE_SIZE = 12,
    MOST_BUFFERS = 4
};

// Arrow's string view. Short strings lie in it, from `prefix` on.
typedef struct view {
    uint32_t size;
    char prefix[4];
    uint32_t buffer;
    uint32_t offset;
} view;

// What an ArrowArray of ours points into.
typedef struct holder {
    const void *buffers[MOST_BUFFERS];
    struct ArrowArray child;
    struct ArrowArray *children[1];
} holder;

void *new_buffer(size_t size) {
    size = (size / CACHE_LINE + 1) * CACHE_LINE;
    void *memory = aligned_alloc(CACHE_LINE, size);
    EXPECT(memory != NULL);
    return memset(memory, 0, size);
}

uint8_t *null_every(size_t period, size_t rows) {
    uint8_t *validity = new_buffer(rows / 8);
    for (size_t i = 0; i < rows; i++)
        put_bit(validity, i, i % period != 0);
    return validity;
}

int64_t *ramp(size_t rows, size_t shift, size_t modulus, int64_t base) {
    int64_t *values = new_buffer(rows * sizeof *values);
    for (size_t i = 0; i < rows; i++)
        values[i] = (int64_t)((i + shift) % modulus) + base;
    return values;
}

static void release_holder(struct ArrowArray *array) {
    holder *held = array->private_data;
    if (held->child.release != NULL)
        held->child.release(&held->child);
    for (size_t i = 0; i < MOST_BUFFERS; i++)
        free((void *)held->buffers[i]);
    free(held);
    array->release = NULL;
}

static struct ArrowArray arrow_array(size_t rows, holder contents, int64_t buffer_count) {
    holder *held = new_buffer(sizeof *held);
    *held = contents;
    held->children[0] = &held->child;
    return (struct ArrowArray){
        .length = (int64_t)rows,
        .null_count = held->buffers[0] != NULL ? -1 : 0,
        .n_buffers = buffer_count,
        .n_children = held->child.release != NULL,
        .buffers = held->buffers,
        .children = held->children,
        .release = release_holder,
        .private_data = held,
    };
}

static void release_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static struct ArrowSchema arrow_schema(const char *format, bool is_nullable) {
    return (struct ArrowSchema){.format = format,
                                .name = "item",
                                .flags = is_nullable ? ARROW_FLAG_NULLABLE : 0,
                                .release = release_schema};
}

static eddy_array *import(bench *self, struct ArrowSchema schema, struct ArrowArray array) {
    eddy_array *imported = NULL;
    MUST(eddy_array_from_arrow(&imported, self->context, &schema, &array, &bench_error));
    return bench_keep(self, imported);
}

eddy_array *column(bench *self, const char *format, size_t rows, void *values, uint8_t *validity) {
    return import(self, arrow_schema(format, validity != NULL),
                  arrow_array(rows, (holder){.buffers = {validity, values}}, 2));
}

eddy_array *all_valid_column(bench *self, const char *format, size_t rows, void *values) {
    return import(self, arrow_schema(format, true),
                  arrow_array(rows, (holder){.buffers = {NULL, values}}, 2));
}

eddy_array *constant_i64(bench *self, size_t rows, int64_t value, bool is_nullable) {
    eddy_scalar *scalar = NULL;
    eddy_array *constant = NULL;
    MUST(eddy_scalar_int(&scalar, self->context, eddy_dtype_primitive(EDDY_I64, is_nullable), value,
                         &bench_error));
    MUST(eddy_array_constant(&constant, scalar, rows, &bench_error));
    eddy_scalar_release(scalar);
    return bench_keep(self, constant);
}

eddy_array *lists_of(bench *self, const char *format, size_t count, size_t size, void *elements) {
    char list_format[32];
    snprintf(list_format, sizeof list_format, "+w:%zu", size);
    struct ArrowSchema element = arrow_schema(format, false);
    struct ArrowSchema *children[] = {&element};
    struct ArrowSchema schema = arrow_schema(list_format, false);
    schema.n_children = 1;
    schema.children = children;
    holder lists = {.child = arrow_array(count * size, (holder){.buffers = {NULL, elements}}, 2)};
    return import(self, schema, arrow_array(count, lists, 1));
}

eddy_array *string_views(bench *self, size_t rows, const char *const *cycle, size_t period) {
    size_t cycle_size = 0;
    bool has_nulls = false;
    for (size_t i = 0; i < period; i++) {
        cycle_size += cycle[i] != NULL ? strlen(cycle[i]) : 0;
        has_nulls |= cycle[i] == NULL;
    }
    uint8_t *validity = has_nulls ? new_buffer(rows / 8) : NULL;
    view *views = new_buffer(rows * sizeof *views);
    char *bytes = new_buffer((rows / period + 1) * cycle_size);
    int64_t *used = new_buffer(sizeof *used);
    for (size_t i = 0; i < rows; i++) {
        const char *text = cycle[i % period];
        if (text == NULL)
            continue;
        if (validity != NULL)
            put_bit(validity, i, true);
        views[i].size = (uint32_t)strlen(text);
        if (views[i].size <= INLINE_SIZE) {
            memcpy((char *)&views[i] + sizeof views[i].size, text, views[i].size);
            continue;
        }
        memcpy(views[i].prefix, text, sizeof views[i].prefix);
        views[i].offset = (uint32_t)*used;
        memcpy(bytes + *used, text, views[i].size);
        *used += views[i].size;
    }
    return import(self, arrow_schema("vu", true),
                  arrow_array(rows, (holder){.buffers = {validity, views, bytes, used}}, 4));
}

eddy_array *compute_and_release(eddy_array *lazy, eddy_strings strings) {
    eddy_array *result = NULL;
    MUST(eddy_array_compute(&result, lazy, strings, &bench_error));
    eddy_array_release(lazy);
    return result;
}

struct ArrowArray export_computed(const eddy_array *result, size_t rows, eddy_strings strings) {
    // Only an array that is plain at every level computes to itself.
    eddy_array *again = compute_and_release(eddy_array_retain(result), strings);
    EXPECT(again == result);
    eddy_array_release(again);
    struct ArrowArray exported;
    MUST(eddy_array_to_arrow(&exported, NULL, result, strings, &bench_error));
    EXPECT(exported.length == (int64_t)rows && exported.offset == 0);
    return exported;
}

void expect_text(const struct ArrowArray *views, size_t row, const char *expected) {
    EXPECT(is_valid_at(views, row) == (expected != NULL));
    if (expected == NULL)
        return;
    const view *found = (const view *)views->buffers[1] + row;
    const char *text = (const char *)found + sizeof found->size;
    if (found->size > INLINE_SIZE)
        text = (const char *)views->buffers[2 + found->buffer] + found->offset;
    EXPECT(found->size == strlen(expected) && memcmp(text, expected, found->size) == 0);
}
