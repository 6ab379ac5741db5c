// Arrays come back from their stored form, in encodings that the oldest reader knows.
#include <stdlib.h>

#include "array/constant.h"
#include "encodings/plain.h"
#include "file/serialized.h"
#include "support/cursor_check.h"
#include "support/stored_file.h"

enum {
    ROWS = 70
};

// Owns the arrays of one test.
static eddy_arena pile;

static eddy_array *kept(eddy_array *array) {
    assert_ok(eddy_array_tie(&pile, array, &test_error));
    return array;
}

static eddy_array *made(eddy_array_parts parts) {
    eddy_array *array = NULL;
    assert_ok(eddy_array_make(&array, pile.context, &parts, &test_error));
    return kept(array);
}

static eddy_array *shaped(test_shape shape, bool has_nulls) {
    uint64_t rows[ROWS];
    for (uint64_t i = 0; i < ROWS; i++)
        rows[i] = has_nulls && i % 7 == 3 ? TEST_NULL : i * 31;
    return kept(test_shaped(pile.context, shape, rows, ROWS));
}

static eddy_array *every_third_false(void) {
    bool values[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        values[i] = i % 3 != 0;
    return kept(test_bools(pile.context, values, ROWS));
}

static eddy_array *counting(eddy_ptype ptype, size_t count) {
    uint64_t values[ROWS + 1];
    for (size_t i = 0; i < count; i++)
        values[i] = i;
    return kept(test_integers(pile.context, ptype, false, values, count, NULL));
}

static eddy_array *read_back(eddy_segment *segment, const eddy_array *array, unsigned reader) {
    eddy_encodings_used used = {0};
    eddy_segment_number(segment, &used);
    eddy_bytes ids[EDDY_COUNT_OF(used.items)];
    _Atomic(const eddy_encoding *) found[EDDY_COUNT_OF(used.items)] = {NULL};
    for (size_t i = 0; i < used.count; i++) {
        assert_true(eddy_release_reads(reader, used.items[i]->id));
        ids[i] = eddy_bytes_of(used.items[i]->id);
    }
    eddy_array *stored = NULL;
    assert_ok(eddy_serialized_parse(&stored, pile.context, segment->bytes,
                                    &(eddy_encoding_ids){ids, found, used.count}, array->dtype,
                                    array->length, NULL, &test_error));
    eddy_segment_release(segment);
    test_expect_same_rows(stored, array);
    return kept(stored);
}

// Gives what a reader finds, with padding. The form without is checked too.
static eddy_array *stored_as(const eddy_array *array, unsigned reader, const char *id) {
    eddy_segment segment;
    assert_ok(eddy_segment_serialize_as(
        &segment, array, (eddy_segment_form){.oldest_reader = reader, .is_packed = true},
        &test_error));
    read_back(&segment, array, reader);
    assert_ok(eddy_segment_serialize(&segment, array, reader, &test_error));
    eddy_array *stored = read_back(&segment, array, reader);
    assert_string_equal(stored->encoding->id, id);
    return stored;
}

static eddy_array *sliced(const eddy_array *array, uint64_t start, uint64_t stop) {
    eddy_array *slice = NULL;
    assert_ok(eddy_array_slice(&slice, array, start, stop, &test_error));
    return kept(slice);
}

static eddy_array *computed(const eddy_array *array, eddy_strings strings) {
    eddy_array *plain = NULL;
    assert_ok(eddy_array_compute(&plain, array, strings, &test_error));
    return kept(plain);
}

static void plain_lazy_and_chunked_arrays_come_back(void **state) {
    (void)state;
    for (test_shape shape = 0; shape < TEST_SHAPES; shape++) {
        eddy_array *array = computed(shaped(shape, true), EDDY_STRINGS_PLAIN);
        const char *id = array->encoding->id;
        for (unsigned reader = 36; reader <= 95; reader += 59) {
            stored_as(array, reader, id);
            stored_as(sliced(array, 11, 50), reader, id);
            stored_as(computed(sliced(array, 11, 50), EDDY_STRINGS_PLAIN), reader, id);
            stored_as(sliced(array, 5, 5), reader, id);
            eddy_array *chunks = NULL;
            assert_ok(eddy_array_concatenate(&chunks, (eddy_array *[]){array, sliced(array, 1, 9)},
                                             2, &test_error));
            stored_as(kept(chunks), reader, "vortex.chunked");
        }
    }
}

static void a_small_part_does_not_bring_the_whole_along(void **state) {
    (void)state;
    eddy_array *lists = computed(sliced(shaped(TEST_LIST, false), 20, 22), EDDY_STRINGS_DEFAULT);
    assert_in_range(stored_as(lists, 95, "vortex.list")->children[0]->length, 2, 6);
    eddy_array *text = computed(shaped(TEST_STRING, true), EDDY_STRINGS_PLAIN);
    eddy_array *views = computed(text, EDDY_STRINGS_VIEW);
    stored_as(views, 95, "vortex.varbinview");
    for (int i = 0; i < 2; i++) {
        eddy_array *part = computed(sliced(i == 0 ? text : views, 20, 22), EDDY_STRINGS_DEFAULT);
        assert_true(stored_as(part, 95, "vortex.varbin")->buffers[0].size <
                    text->buffers[0].size / 4);
    }
}

static void an_extension_is_wrapped_where_it_must_be(void **state) {
    const eddy_dtype *dtype = NULL;
    assert_ok(eddy_dtype_extension(&dtype, *state, eddy_bytes_of("vortex.date"),
                                   eddy_dtype_primitive(EDDY_I64, true), eddy_bytes_of("\2"),
                                   &test_error));
    eddy_array_parts parts = eddy_array_parts_of(shaped(TEST_I64, true));
    parts.dtype = dtype;
    eddy_array *dates = made(parts);
    assert_ptr_equal(stored_as(dates, 36, "vortex.ext")->children[0]->encoding,
                     &eddy_encoding_primitive);
    eddy_array *chunks = NULL;
    assert_ok(eddy_array_concatenate(&chunks, (eddy_array *[]){dates, dates}, 2, &test_error));
    assert_string_equal(stored_as(kept(chunks), 36, "vortex.chunked")->children[1]->encoding->id,
                        "vortex.ext");
    eddy_dtype_release(dtype);
}

static void a_validity_without_a_place_is_masked_on(void **state) {
    (void)state;
    eddy_scalar *value = NULL;
    assert_ok(eddy_array_get(&value, shaped(TEST_I64, false), 9, &test_error));
    eddy_array *array = made((eddy_array_parts){.encoding = &eddy_encoding_constant,
                                                .dtype = eddy_dtype_primitive(EDDY_I64, true),
                                                .length = ROWS,
                                                .scalar = value,
                                                .validity = every_third_false()});
    eddy_scalar_release(value);
    stored_as(stored_as(array, 54, "vortex.masked"), 54, "vortex.masked");
    stored_as(array, 53, "vortex.primitive");
}

static eddy_array *pairs(void) {
    eddy_bytes names[] = {eddy_bytes_of("key"), eddy_bytes_of("value")};
    eddy_array *fields[] = {counting(EDDY_I32, ROWS), shaped(TEST_STRING, true)};
    eddy_array *array = NULL;
    assert_ok(eddy_array_pack(&array, pile.context, names, fields, 2, ROWS, &test_error));
    return kept(array);
}

static void structs_suit_old_readers(void **state) {
    (void)state;
    eddy_array *with_nulls = NULL;
    assert_ok(eddy_array_mask(&with_nulls, pairs(), every_third_false(), &test_error));
    stored_as(kept(with_nulls), 37, "vortex.struct");
    eddy_segment segment;
    assert_fails(eddy_segment_serialize(&segment, with_nulls, 36, &test_error), EDDY_EUNSUPPORTED,
                 "0.37 or later");

    eddy_scalar *row = NULL;
    eddy_array *constant = NULL;
    assert_ok(eddy_array_get(&row, pairs(), 1, &test_error));
    assert_ok(eddy_array_constant(&constant, row, 9, &test_error));
    eddy_scalar_release(row);
    stored_as(kept(constant), 82, "vortex.constant");
    stored_as(constant, 81, "vortex.struct");
}

static void maps_and_list_views_come_back(void **state) {
    eddy_array *entries = pairs();
    const eddy_dtype *dtype = NULL;
    assert_ok(eddy_dtype_map(&dtype, *state, entries->children[0]->dtype,
                             entries->children[1]->dtype, false, true, &test_error));
    eddy_array *map = made((eddy_array_parts){
        .encoding = &eddy_encoding_map,
        .dtype = dtype,
        .length = ROWS,
        .children = (eddy_array *[]){entries, counting(EDDY_U8, ROWS + 1)},
        .child_count = 2,
        .validity = every_third_false(),
    });
    eddy_dtype_release(dtype);
    eddy_array *stored = stored_as(map, 85, "vortex.map");
    assert_int_equal(stored->child_count, 3);
    eddy_segment segment;
    assert_fails(eddy_segment_serialize(&segment, map, 84, &test_error), EDDY_EUNSUPPORTED, "0.84");

    eddy_array_parts parts = eddy_array_parts_of(stored);
    parts.encoding = &eddy_encoding_listview;
    assert_ok(eddy_dtype_list(&parts.dtype, *state, entries->dtype, true, &test_error));
    stored_as(made(parts), 54, "vortex.listview");
    stored_as(made(parts), 53, "vortex.list");
    eddy_dtype_release(parts.dtype);
}

static void encodings_are_numbered_in_the_order_of_the_file(void **state) {
    (void)state;
    eddy_array *arrays[] = {shaped(TEST_BOOL, false), shaped(TEST_I64, false)};
    eddy_segment segments[2];
    for (int i = 1; i >= 0; i--)
        assert_ok(eddy_segment_serialize(&segments[i], arrays[i], 95, &test_error));
    eddy_encodings_used used = {0};
    for (int i = 0; i < 2; i++) {
        eddy_segment_number(&segments[i], &used);
        eddy_segment_release(&segments[i]);
        assert_ptr_equal(used.items[i], arrays[i]->encoding);
    }
    assert_int_equal(used.count, 2);
}

static size_t allocations_left;
static size_t allocations_live;

static void *allocate_rationed(void *user, size_t size, size_t alignment) {
    (void)user;
    void *memory = NULL;
    if (allocations_left-- == 0 || posix_memalign(&memory, alignment, size) != 0)
        return NULL;
    allocations_live++;
    return memory;
}

static void release_rationed(void *user, void *memory, size_t size) {
    (void)user;
    (void)size;
    allocations_live--;
    free(memory);
}

static void each_refused_allocation_fails_cleanly(void **state) {
    (void)state;
    eddy_allocator allocator = {allocate_rationed, release_rationed, NULL};
    eddy_context_options options = {
        .struct_size = sizeof options, .allocator = &allocator, .pool_limit = 1};
    eddy_array *whole = pairs();
    eddy_buffer expected = test_store_bytes((eddy_array *[]){whole, sliced(whole, 3, 40)}, 2, 36);
    eddy_arena_reset(&pile);
    bool was_refused = true;
    for (size_t allowed = 0; was_refused; allowed++) {
        allocations_left = SIZE_MAX;
        assert_ok(eddy_context_new(&pile.context, &options, &test_error));
        whole = pairs();
        eddy_array *chunks[] = {whole, sliced(whole, 3, 40)};
        eddy_buffer bytes = {0};
        eddy_sink *sink = NULL;
        allocations_left = allowed;
        eddy_status status = eddy_sink_open_memory(&sink, pile.context, &bytes, &test_error);
        if (status == EDDY_OK)
            status = test_store(sink, chunks, 2, 36);
        was_refused = allocations_left > allowed;
        if (status == EDDY_OK)
            assert_true(eddy_bytes_equal(eddy_buffer_bytes(bytes), eddy_buffer_bytes(expected)));
        else
            assert_fails(status, EDDY_ENOMEM, "out of memory");
        eddy_buffer_release(&bytes);
        eddy_arena_reset(&pile);
        eddy_context_release(pile.context);
        assert_int_equal(allocations_live, 0);
    }
    eddy_buffer_release(&expected);
}

static int set_up(void **state) {
    int failed = test_make_context(state);
    pile = (eddy_arena){.context = *state};
    return failed;
}

static int tear_down(void **state) {
    eddy_arena_reset(&pile);
    return test_drop_context(state);
}

#define piled_test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        piled_test(plain_lazy_and_chunked_arrays_come_back),
        piled_test(a_small_part_does_not_bring_the_whole_along),
        piled_test(an_extension_is_wrapped_where_it_must_be),
        piled_test(a_validity_without_a_place_is_masked_on),
        piled_test(structs_suit_old_readers),
        piled_test(maps_and_list_views_come_back),
        piled_test(encodings_are_numbered_in_the_order_of_the_file),
        piled_test(each_refused_allocation_fails_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
