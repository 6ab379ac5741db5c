// Arrow import and export, and the mask rule on what is imported.
#include <pthread.h>
#include <stdlib.h>

#include "arrow/export.h"
#include "encodings/dict.h"
#include "support/fake_node.h"

enum {
    ROWS = 4
};

static const uint8_t ALL_TRUE[] = {0x0f};
static const uint8_t BITS[] = {0x05};
static const int32_t NUMBERS[] = {1, 2, 3, 4};
static const int32_t OFFSETS[] = {0, 1, 1, 3, 4};
static const int32_t SIZES[] = {2, 0, 3, 1};
static const int64_t DECIMALS[] = {1, 0, 2, 0, 3, 0, 4, 0};
static const int64_t NO_SIZES[1];
static const _Alignas(16) eddy_view VIEWS[] = {
    {1, "a", 0, 0}, {0}, {2, "bc", 0, 0}, {1, "d", 0, 0}};

// An Arrow array of four rows, none of them null, and its schema.
typedef struct sample {
    struct ArrowSchema schema;
    struct ArrowArray array;
    const void *buffers[3];
    struct ArrowSchema *child_schemas[2];
    struct ArrowArray *children[2];
    int releases;
} sample;

typedef struct layout {
    const char *encoding;
    const char *format;
    int64_t buffer_count;
    const void *buffers[2];
    const char *third_row;
} layout;

static const layout INTEGERS = {"vortex.primitive", "i", 2, {NUMBERS}, "3"};
static const layout PAIRS = {"vortex.struct", "+s", 1, {0}, "3"};

static const layout *const LAYOUTS[] = {
    &INTEGERS,
    &PAIRS,
    &(layout){"vortex.bool", "b", 2, {BITS}, "true"},
    &(layout){"vortex.decimal", "d:9,2", 2, {DECIMALS}, "0.03"},
    &(layout){"vortex.varbin", "u", 3, {OFFSETS, "abcd"}, "bc"},
    &(layout){"vortex.varbinview", "vu", 3, {VIEWS, NO_SIZES}, "bc"},
    &(layout){"vortex.list", "+l", 2, {OFFSETS}, "[2, 3]"},
    &(layout){"vortex.listview", "+vl", 3, {OFFSETS, SIZES}, "[2, 3, 4]"},
    &(layout){"vortex.fixed_size_list", "+w:1", 1, {0}, "[3]"},
    &(layout){"vortex.map", "+m", 2, {OFFSETS}, "2"},
};

static void release_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static void release_sample(struct ArrowArray *array) {
    ((sample *)array->private_data)->releases++;
    array->release = NULL;
}

// Fills `out[0]`, and for the children up to three more. Returns the first that is left.
static sample *describe(sample *out, const layout *from) {
    *out = (sample){.buffers = {NULL, from->buffers[0], from->buffers[1]}};
    sample *next = out + 1;
    int64_t count = from == &PAIRS ? 2 : from->format[0] == '+';
    for (int64_t i = 0; i < count; i++) {
        out->child_schemas[i] = &next->schema;
        out->children[i] = &next->array;
        next = describe(next, strcmp(from->format, "+m") == 0 ? &PAIRS : &INTEGERS);
    }
    out->schema = (struct ArrowSchema){.format = from->format,
                                       .name = "x",
                                       .n_children = count,
                                       .children = out->child_schemas,
                                       .release = release_schema};
    out->array = (struct ArrowArray){.length = ROWS,
                                     .n_buffers = from->buffer_count,
                                     .buffers = out->buffers,
                                     .n_children = count,
                                     .children = out->children,
                                     .release = release_sample,
                                     .private_data = out};
    return next;
}

static eddy_array *import(eddy_context *context, sample *from) {
    eddy_array *array = NULL;
    assert_ok(eddy_array_from_arrow(&array, context, &from->schema, &from->array, &test_error));
    assert_null(from->array.release);
    return array;
}

// True in rows 0 and 2, and not yet computed.
static eddy_array *lazy_mask(eddy_context *context) {
    eddy_array *inverse = test_bools(context, (bool[]){false, true, false, true}, ROWS);
    eddy_array *mask = NULL;
    assert_ok(eddy_array_not(&mask, inverse, &test_error));
    eddy_array_release(inverse);
    return mask;
}

static void assert_masked(const eddy_array *masked, const layout *from) {
    struct ArrowArray array;
    struct ArrowSchema schema;
    assert_ok(eddy_array_to_arrow(&array, &schema, masked, EDDY_STRINGS_DEFAULT, &test_error));
    assert_string_equal(schema.format, from->format);
    assert_int_equal(array.null_count, 2);
    assert_int_equal(*(const uint8_t *)array.buffers[0] & 0xf, 0x5);
    if (from->buffer_count > 1)
        assert_ptr_equal(array.buffers[1], from->buffers[0]);
    array.release(&array);
    schema.release(&schema);

    eddy_scalar *row = NULL;
    char text[100];
    assert_ok(eddy_array_get(&row, masked, 2, &test_error));
    eddy_scalar_format(text, sizeof text, row);
    assert_non_null(strstr(text, from->third_row));
    eddy_scalar_release(row);
}

static void masking_an_array_without_nulls_keeps_its_parts(void **state) {
    eddy_array *mask = lazy_mask(*state);
    for (size_t i = 0; i < 2 * EDDY_COUNT_OF(LAYOUTS); i++) {
        const layout *from = LAYOUTS[i / 2];
        sample samples[4];
        describe(samples, from);
        samples[0].schema.flags = i % 2 ? ARROW_FLAG_NULLABLE : 0;
        samples[0].buffers[0] = ALL_TRUE; // A null count of 0 makes it irrelevant.
        eddy_array *array = import(*state, samples);
        assert_int_equal(array->validity_kind, i % 2 ? EDDY_ALL_VALID : EDDY_NON_NULLABLE);

        uint64_t steps = eddy_context_counter(*state, EDDY_COUNTER_STEPS_RUN);
        eddy_array *masked = NULL;
        assert_ok(eddy_array_mask(&masked, array, mask, &test_error));
        assert_int_equal(eddy_context_counter(*state, EDDY_COUNTER_STEPS_RUN), steps);
        assert_string_equal(eddy_array_encoding(masked), from->encoding);
        assert_true(masked->dtype->is_nullable);
        assert_ptr_equal(masked->validity, mask);
        for (size_t b = 0; b < array->buffer_count; b++)
            assert_ptr_equal(masked->buffers[b].data, array->buffers[b].data);
        for (size_t c = 0; c < array->child_count; c++)
            assert_ptr_equal(masked->children[c], array->children[c]);
        eddy_array_release(array);

        assert_masked(masked, from);
        assert_int_equal(samples[0].releases, 0);
        eddy_array_release(masked);
        assert_int_equal(samples[0].releases, 1);
    }
    eddy_array_release(mask);
}

static void a_validity_array_keeps_the_mask_lazy_even_if_all_true(void **state) {
    eddy_array *mask = lazy_mask(*state);
    for (size_t i = 0; i < EDDY_COUNT_OF(LAYOUTS); i++) {
        sample samples[4];
        describe(samples, LAYOUTS[i]);
        samples[0].schema.flags = ARROW_FLAG_NULLABLE;
        samples[0].buffers[0] = ALL_TRUE;
        samples[0].array.null_count = -1;
        eddy_array *array = import(*state, samples);
        assert_int_equal(array->validity_kind, EDDY_VALIDITY_ARRAY);
        eddy_array *masked = NULL;
        assert_ok(eddy_array_mask(&masked, array, mask, &test_error));
        assert_string_equal(eddy_array_encoding(masked), "vortex.mask");
        assert_masked(masked, LAYOUTS[i]);
        eddy_array_release(masked);
        eddy_array_release(array);
    }
    eddy_array_release(mask);
}

static void a_refused_array_is_released(void **state) {
    static const struct {
        layout from;
        eddy_status status;
        const char *message;
    } CASES[] = {
        {{.format = "tiM", .buffer_count = 2}, EDDY_EUNSUPPORTED, "interval"},
        {{.format = "", .buffer_count = 2}, EDDY_EUNSUPPORTED, "no Vortex type"},
        {{.format = "ts", .buffer_count = 2}, EDDY_EUNSUPPORTED, "no Vortex type"},
        {{.format = "d:9", .buffer_count = 2}, EDDY_EUNSUPPORTED, "no Vortex type"},
        {{.format = "i", .buffer_count = 1}, EDDY_EINVAL, "too few buffers"},
        {{.format = "i", .buffer_count = 2}, EDDY_EINVAL, "missing buffer"},
        {{.format = "+w:2", .buffer_count = 1}, EDDY_EINVAL, "too short"},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        sample samples[4];
        describe(samples, &CASES[i].from);
        eddy_array *array = NULL;
        assert_fails(
            eddy_array_from_arrow(&array, *state, &samples->schema, &samples->array, &test_error),
            CASES[i].status, CASES[i].message);
        assert_null(array);
        assert_int_equal(samples[0].releases, 1);
    }
}

static void *release_moved(void *moved) {
    struct ArrowArray *array = moved;
    array->release(array);
    return NULL;
}

static void children_and_dictionaries_can_be_moved_out(void **state) {
    eddy_array *parts[] = {test_primitive(*state, EDDY_I32, false, SIZES, ROWS, NULL),
                           test_primitive(*state, EDDY_I32, false, NUMBERS, ROWS, NULL)};
    eddy_array *columns[] = {NULL, parts[1]};
    eddy_array_parts dict = {.encoding = &eddy_encoding_dict,
                             .dtype = parts[1]->dtype,
                             .length = ROWS,
                             .children = parts,
                             .child_count = 2};
    assert_ok(eddy_array_make(&columns[0], *state, &dict, &test_error));
    eddy_bytes names[] = {eddy_bytes_of("coded"), eddy_bytes_of("flat")};
    eddy_array *table = NULL;
    assert_ok(eddy_array_pack(&table, *state, names, columns, 2, ROWS, &test_error));
    struct ArrowArray batch;
    struct ArrowSchema schema;
    assert_ok(eddy_arrow_export_plain(&batch, table, &test_error));
    assert_ok(eddy_arrow_table_schema(&schema, *state, table->dtype, EDDY_STRINGS_PLAIN,
                                      (eddy_arrow_column[2]){{.as_dictionary = true}},
                                      (eddy_bytes){0}, &test_error));
    eddy_array_release(table);
    eddy_array_release(columns[0]);
    eddy_array_release(parts[0]);
    eddy_array_release(parts[1]);

    assert_null(schema.children[1]->dictionary);
    struct ArrowSchema field = *schema.children[0];
    schema.children[0]->release = NULL;
    schema.release(&schema);
    assert_string_equal(field.name, "coded");
    assert_string_equal(field.dictionary->format, "i");
    field.release(&field);

    assert_memory_equal(batch.children[0]->buffers[1], SIZES, sizeof SIZES);
    struct ArrowArray moved[] = {*batch.children[0]->dictionary, *batch.children[1]};
    batch.children[0]->dictionary->release = NULL;
    batch.children[1]->release = NULL;
    batch.release(&batch);
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++) {
        assert_memory_equal(moved[i].buffers[1], NUMBERS, sizeof NUMBERS);
        assert_int_equal(pthread_create(&threads[i], NULL, release_moved, &moved[i]), 0);
    }
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
}

typedef struct budget {
    size_t allowed;
    size_t live;
} budget;

static void *allocate_within(void *user, size_t size, size_t alignment) {
    budget *left = user;
    if (left->allowed == 0)
        return NULL;
    left->allowed--;
    left->live++;
    return aligned_alloc(alignment, eddy_align_up(size, alignment));
}

static void release_counted(void *user, void *memory, size_t size) {
    (void)size;
    ((budget *)user)->live--;
    free(memory);
}

static eddy_status import_take_export(eddy_context *context, sample *from, sample *indices) {
    eddy_array *arrays[3] = {0};
    struct ArrowArray array;
    struct ArrowSchema schema;
    eddy_status status = eddy_array_from_arrow(arrays, context, &from->schema, &from->array, NULL);
    if (status == EDDY_OK)
        status =
            eddy_array_from_arrow(arrays + 1, context, &indices->schema, &indices->array, NULL);
    if (status == EDDY_OK)
        status = eddy_array_take(&arrays[2], arrays[0], arrays[1], NULL);
    if (status == EDDY_OK)
        status = eddy_array_to_arrow(&array, &schema, arrays[2], EDDY_STRINGS_DEFAULT, NULL);
    if (status == EDDY_OK) {
        array.release(&array);
        schema.release(&schema);
    }
    for (size_t i = 0; i < EDDY_COUNT_OF(arrays); i++)
        eddy_array_release(arrays[i]);
    return status;
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    for (size_t i = 0; i < EDDY_COUNT_OF(LAYOUTS); i++) {
        eddy_status status = EDDY_ENOMEM;
        for (size_t allowed = 0; status == EDDY_ENOMEM; allowed++) {
            budget left = {.allowed = SIZE_MAX};
            eddy_allocator allocator = {allocate_within, release_counted, &left};
            eddy_context_options options = {.struct_size = sizeof options, .allocator = &allocator};
            eddy_context *context = NULL;
            assert_ok(eddy_context_new(&context, &options, &test_error));
            sample samples[5];
            sample *indices = describe(samples, LAYOUTS[i]);
            describe(indices, &(layout){.format = "i", .buffer_count = 2, .buffers = {SIZES}});
            left.allowed = allowed;
            status = import_take_export(context, samples, indices);
            eddy_context_release(context);
            assert_int_equal(left.live, 0);
            assert_int_equal(samples[0].releases, 1);
        }
        assert_int_equal(status, EDDY_OK);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(masking_an_array_without_nulls_keeps_its_parts),
        context_test(a_validity_array_keeps_the_mask_lazy_even_if_all_true),
        context_test(a_refused_array_is_released),
        context_test(children_and_dictionaries_can_be_moved_out),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
