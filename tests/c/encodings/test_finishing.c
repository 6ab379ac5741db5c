// Finishing planned rows: by bounds, from joined dictionaries, and with cursors kept between
// batches.
#include "encodings/bounds.h"
#include "encodings/chunked.h"
#include "encodings/finish/kept_cursors.h"
#include "encodings/finish/parts.h"
#include "engine/run.h"
#include "engine/selected_rows.h"
#include "support/string_samples.h"

enum {
    ROWS = TEST_STRING_ROWS,
    COPIES = 3,
    MOST_ROWS = COPIES * ROWS
};

typedef enum choice {
    ALL_ROWS,
    OUT_OF_PHASE,
    HALF,            // At random.
    ALL_BUT_A_PATCH, // Its blocks are whole, selected from, and whole again.
    FEW_ROWS,
    CHOICES
} choice;

typedef struct chosen {
    eddy_selection selection;
    uint64_t rows[MOST_ROWS];
    uint64_t bits[MOST_ROWS / 64 + EDDY_BLOCK_WORDS];
} chosen;

// It lasts until the next call.
static const chosen *choose(choice kind, uint64_t length) {
    static chosen made;
    made = (chosen){.selection = {.start = kind == OUT_OF_PHASE ? 37 : 0, .stop = length}};
    for (uint64_t row = made.selection.start; row < length; row++) {
        bool is_in_patch = row > 1100 && row < 1700 && row % 3 != 0;
        if ((kind == ALL_BUT_A_PATCH && is_in_patch) || (kind == FEW_ROWS && row % 41 != 3))
            continue;
        uint64_t seed = row;
        if (kind == HALF && test_random(&seed) % 2 == 0)
            continue;
        made.rows[made.selection.count++] = row;
        eddy_bit_put(made.bits, row, true);
    }
    made.selection.bits = kind == HALF || kind == ALL_BUT_A_PATCH ? made.bits : NULL;
    made.selection.indices = kind == FEW_ROWS ? made.rows : NULL;
    return &made;
}

static eddy_status compute_for(eddy_array **out, const eddy_array *array, choice kind,
                               bool is_scan) {
    eddy_reader reader = eddy_reader_start(array->context);
    reader.fetcher = is_scan ? &reader : NULL; // These arrays have no segments to fetch.
    eddy_status status = eddy_selected_rows_compute(
        out, array, &choose(kind, array->length)->selection, EDDY_STRINGS_PLAIN,
        &(eddy_binding){.reader = &reader}, &test_error);
    eddy_reader_finish(&reader);
    return status;
}

static eddy_status compute(eddy_array **out, const eddy_array *array, choice kind) {
    return compute_for(out, array, kind, true);
}

// Releases `array`.
static void expect_damage(eddy_array *array, const char *message) {
    eddy_array *plain = NULL;
    assert_fails(compute(&plain, array, ALL_ROWS), EDDY_ECORRUPT, message);
    eddy_array_release(array);
}

// Releases `array`.
static eddy_array *repeated(eddy_array *array) {
    eddy_array *chunks[COPIES] = {array, array, array};
    eddy_array *chunked = NULL;
    assert_ok(
        eddy_chunked_new(&chunked, array->context, array->dtype, chunks, COPIES, &test_error));
    eddy_array_release(array);
    return chunked;
}

static bool gives_bounds(const eddy_array *array) {
    static eddy_bounds_target target;
    test_probe probe;
    assert_ok(test_probe_open(&probe, array, NULL));
    eddy_rows rows = {
        .start = 5, .count = EDDY_BLOCK, .target = &target, .target_lane = EDDY_BOUNDS_LANE};
    assert_ok(test_probe_read(&probe, rows));
    bool are_bounds = eddy_vector_is_bounds(&probe.vector);
    test_probe_close(&probe);
    return are_bounds;
}

// Row `i` of the array, which is released, is row `i % ROWS` of `strings`.
static void expect_strings(eddy_array *array, const test_strings *strings) {
    for (choice kind = 0; kind < CHOICES; kind++) {
        eddy_array *plain = NULL;
        assert_ok(compute(&plain, array, kind));
        const chosen *wanted = choose(kind, array->length);
        assert_int_equal(plain->length, wanted->selection.count);
        const uint32_t *offsets = (const uint32_t *)plain->children[0]->buffers[0].data;
        assert_int_equal(offsets[0], 0);
        assert_int_equal(offsets[plain->length], plain->buffers[0].size);
        for (size_t i = 0; i < plain->length; i++) {
            size_t row = wanted->rows[i] % ROWS;
            size_t size = strings->valid[row] ? strings->rows[row].size : 0;
            assert_int_equal(eddy_plain_is_valid(plain, i), strings->valid[row]);
            assert_int_equal(offsets[i + 1] - offsets[i], size);
            assert_memory_equal(plain->buffers[0].data + offsets[i], strings->rows[row].data, size);
        }
        eddy_array_release(plain);
    }
    eddy_array_release(array);
}

static eddy_array *stored(test_strings *strings, test_string_form form) {
    test_node node = test_strings_node(strings, form);
    return test_array(strings->arena.context, &node);
}

typedef enum under_nulls {
    NO_NULLS,
    NOTHING,
    SOUND_VALUES,
    GARBAGE,
    KINDS_OF_NULLS
} under_nulls;

static void strings_are_joined_whatever_lies_under_their_nulls(void **state) {
    static const test_string_form FORMS[] = {TEST_VARBIN, TEST_FSST, TEST_ONPAIR, TEST_VARBINVIEW};
    for (under_nulls nulls = 0; nulls < KINDS_OF_NULLS; nulls++) {
        test_strings *strings = test_strings_new(*state, nulls != NO_NULLS, nulls == GARBAGE);
        for (size_t row = 0; row < ROWS && nulls == NOTHING; row++)
            strings->rows[row].size *= strings->valid[row];
        for (size_t i = 0; i < EDDY_COUNT_OF(FORMS); i++) {
            eddy_array *array = stored(strings, FORMS[i]);
            assert_int_equal(gives_bounds(array), nulls <= NOTHING && FORMS[i] != TEST_VARBINVIEW);
            expect_strings(eddy_array_retain(array), strings);
            expect_strings(repeated(array), strings);
        }
        test_strings_free(strings);
    }
}

static void room_is_found_for_rows_that_the_first_do_not_foretell(void **state) {
    for (size_t first_empty = 0; first_empty <= EDDY_BLOCK; first_empty += EDDY_BLOCK) {
        test_strings *strings = test_strings_new(*state, false, false);
        for (size_t row = 20 + first_empty; row < (first_empty == 0 ? 1400 : ROWS); row++)
            strings->rows[row].size = 0;
        expect_strings(stored(strings, TEST_ONPAIR), strings);
        test_strings_free(strings);
    }
}

static void stored_bytes_are_shared_and_tokens_are_decoded_in_the_room_offered(void **state) {
    test_strings *strings = test_strings_new(*state, false, false);
    eddy_array *array = stored(strings, TEST_VARBIN);
    eddy_array *plain = NULL;
    assert_ok(compute(&plain, array, OUT_OF_PHASE));
    assert_ptr_equal(plain->buffers[0].memory, array->buffers[0].memory);
    eddy_array *copy = NULL;
    assert_ok(compute_for(&copy, array, OUT_OF_PHASE, false));
    assert_ptr_not_equal(copy->buffers[0].memory, array->buffers[0].memory);
    assert_true(eddy_bytes_equal(eddy_buffer_bytes(copy->buffers[0]),
                                 eddy_buffer_bytes(plain->buffers[0])));
    eddy_array_release(copy);
    eddy_array_release(plain);
    eddy_array_release(array);

    array = stored(strings, TEST_FSST);
    eddy_bounds_target target = {.used = 100};
    assert_ok(eddy_buffer_new(&target.room.bytes, *state, 1 << 17, &test_error));
    test_probe probe;
    assert_ok(test_probe_open(&probe, array, NULL));
    eddy_rows rows = {
        .start = 30, .count = 900, .target = &target, .target_lane = EDDY_BOUNDS_LANE};
    assert_ok(test_probe_read(&probe, rows));
    const uint8_t *next = target.room.bytes.data + target.used;
    for (size_t row = rows.start; row < rows.start + rows.count; next += strings->rows[row++].size)
        assert_memory_equal(next, strings->rows[row].data, strings->rows[row].size);
    test_probe_close(&probe);
    eddy_buffer_release(&target.room.bytes);
    eddy_array_release(array);
    test_strings_free(strings);
}

static void damaged_strings_are_not_joined(void **state) {
    static const test_string_form FORMS[] = {TEST_VARBIN, TEST_FSST, TEST_ONPAIR};
    test_strings *strings = test_strings_new(*state, false, false);
    eddy_array *array = stored(strings, TEST_VARBIN);
    ((int32_t *)array->children[0]->buffers[0].data)[1300] = -1;
    expect_damage(array, "are not in order");
    array = stored(strings, TEST_FSST);
    ((uint16_t *)array->children[0]->buffers[0].data)[1300]++;
    expect_damage(array, "its stored length is");
    // Together these two are one character.
    strings->rows[1300] = eddy_bytes_of("\xc3");
    strings->rows[1301] = eddy_bytes_of("\xa9");
    for (size_t i = 0; i < EDDY_COUNT_OF(FORMS); i++)
        expect_damage(stored(strings, FORMS[i]), "not valid UTF-8");
    test_strings_free(strings);
}

// Takes over the arrays.
static eddy_array *dictionary(eddy_array *codes, eddy_array *values) {
    test_node node = {.id = "vortex.dict",
                      .dtype = values->dtype,
                      .length = codes->length,
                      .children = {codes, values}};
    test_put_varint(&node.metadata, 1, values->length);
    test_put_varint(&node.metadata, 2, codes->dtype->lane);
    test_put_varint(&node.metadata, 3, codes->dtype->is_nullable);
    return test_array(codes->context, &node);
}

// A dictionary of the `count` rows of `strings` from `first` on, which then become its own rows.
static eddy_array *coded(test_strings *strings, size_t first, size_t count) {
    eddy_array *all = stored(strings, TEST_VARBIN);
    eddy_array *values = NULL;
    assert_ok(eddy_array_slice(&values, all, first, first + count, &test_error));
    eddy_array_release(all);
    static test_strings entries;
    entries = *strings;
    uint64_t codes[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        size_t code = test_random(&strings->seed) % count;
        codes[row] = row % 11 == 0 ? TEST_NULL : code;
        strings->rows[row] = entries.rows[first + code];
        strings->valid[row] = codes[row] != TEST_NULL && entries.valid[first + code];
    }
    return dictionary(test_with_garbage(strings->arena.context, EDDY_U16, codes, ROWS, 60000),
                      values);
}

static void coded_strings_are_copied_from_their_entries(void **state) {
    // Few entries, some with a very long one among them, and too many to join.
    static const size_t ENTRIES[][2] = {{0, 1}, {0, 30}, {1400, 300}, {0, 1400}};
    for (size_t i = 0; i < EDDY_COUNT_OF(ENTRIES); i++) {
        test_strings *strings = test_strings_new(*state, true, true);
        expect_strings(repeated(coded(strings, ENTRIES[i][0], ENTRIES[i][1])), strings);
        test_strings_free(strings);
    }
}

// Elements are their own row numbers.
typedef struct test_lists {
    uint64_t starts[ROWS + 1];
    uint64_t sizes[ROWS];
    bool valid[ROWS];
    uint64_t element_count;
} test_lists;

typedef enum list_form {
    LIST,
    LIST_VIEW,
    FIXED_SIZE,
    LIST_FORMS
} list_form;

static test_lists *draw_lists(list_form form, under_nulls nulls) {
    static test_lists lists;
    uint64_t seed = 3;
    lists.starts[0] = form == FIXED_SIZE ? 0 : 9;
    for (size_t row = 0; row < ROWS; row++) {
        lists.valid[row] = nulls == NO_NULLS || row % 7 != 3 || row > 2000;
        lists.sizes[row] = !lists.valid[row] && nulls == NOTHING ? 0 : test_random(&seed) % 5;
        if (form == FIXED_SIZE)
            lists.sizes[row] = 3;
        lists.starts[row + 1] = lists.starts[row] + lists.sizes[row];
    }
    lists.element_count = lists.starts[ROWS];
    for (size_t row = 0; row < ROWS && form == LIST_VIEW && nulls == GARBAGE; row++)
        lists.starts[row] = lists.valid[row] ? lists.starts[row] : UINT64_MAX;
    return &lists;
}

static eddy_array *counting(eddy_context *context, size_t count) {
    static uint64_t numbers[5 * ROWS];
    for (size_t i = 0; i < count; i++)
        numbers[i] = i;
    return test_integers(context, EDDY_U32, false, numbers, count, NULL);
}

// Takes over `elements`.
static eddy_array *lists_of(eddy_array *elements, const test_lists *lists, list_form form,
                            eddy_ptype ptype) {
    static const char *const IDS[] = {"vortex.list", "vortex.listview", "vortex.fixed_size_list"};
    eddy_context *context = elements->context;
    test_node node = {.id = IDS[form], .length = ROWS, .children = {elements}};
    size_t count = 1;
    if (form == FIXED_SIZE) {
        assert_ok(eddy_dtype_fixed_size_list(&node.dtype, context, elements->dtype, 3, true,
                                             &test_error));
    } else {
        assert_ok(eddy_dtype_list(&node.dtype, context, elements->dtype, true, &test_error));
        test_put_varint(&node.metadata, 1, elements->length);
        test_put_varint(&node.metadata, 2, ptype);
        node.children[count++] =
            test_integers(context, ptype, false, lists->starts, ROWS + (form == LIST), NULL);
    }
    if (form == LIST_VIEW) {
        test_put_varint(&node.metadata, 3, EDDY_I8);
        node.children[count++] = test_integers(context, EDDY_I8, false, lists->sizes, ROWS, NULL);
    }
    node.children[count] = test_bools(context, lists->valid, ROWS);
    eddy_array *array = test_array(context, &node);
    eddy_dtype_release(node.dtype);
    return array;
}

static eddy_array *stored_lists(eddy_context *context, const test_lists *lists, list_form form,
                                eddy_ptype ptype) {
    return lists_of(counting(context, lists->element_count), lists, form, ptype);
}

// Checks row `index` of `plain`. A blank is valid, and is empty or else zeros.
static void expect_list(const eddy_array *plain, size_t index, const test_lists *lists, size_t row,
                        bool is_blank) {
    bool is_filled = lists->valid[row] && !is_blank;
    assert_int_equal(eddy_plain_is_valid(plain, index), is_filled || is_blank);
    eddy_span span = eddy_plain_elements(plain, index);
    assert_int_equal(span.size, is_filled ? lists->sizes[row] : plain->child_count == 1 ? 3 : 0);
    assert_true(span.offset + span.size <= plain->children[0]->length);
    const uint32_t *elements = (const uint32_t *)plain->children[0]->buffers[0].data;
    for (size_t i = 0; i < span.size; i++)
        assert_int_equal(elements[span.offset + i], is_filled ? lists->starts[row] + i : 0);
}

static void expect_lengths(const eddy_array *array, const test_lists *lists) {
    eddy_array *lengths = NULL;
    eddy_array *plain = NULL;
    assert_ok(eddy_array_list_length(&lengths, array, &test_error));
    assert_ok(eddy_array_compute(&plain, lengths, EDDY_STRINGS_DEFAULT, &test_error));
    for (size_t i = 0; i < array->length; i++) {
        assert_int_equal(eddy_plain_is_valid(plain, i), lists->valid[i % ROWS]);
        if (lists->valid[i % ROWS])
            assert_int_equal(((const uint64_t *)plain->buffers[0].data)[i], lists->sizes[i % ROWS]);
    }
    eddy_array_release(plain);
    eddy_array_release(lengths);
}

// Releases `array`.
static void expect_lists(eddy_array *array, const test_lists *lists) {
    for (choice kind = 0; kind < CHOICES; kind++) {
        eddy_array *plain = NULL;
        assert_ok(compute(&plain, array, kind));
        const chosen *wanted = choose(kind, array->length);
        assert_int_equal(plain->length, wanted->selection.count);
        for (size_t i = 0; i < plain->length; i++)
            expect_list(plain, i, lists, wanted->rows[i] % ROWS, false);
        eddy_array_release(plain);
    }
    expect_lengths(array, lists);
    eddy_array_release(array);
}

static void lists_are_finished_from_bounds_where_they_lie_end_to_end(void **state) {
    for (list_form form = 0; form < LIST_FORMS; form++) {
        for (under_nulls nulls = 0; nulls < KINDS_OF_NULLS; nulls++) {
            const test_lists *lists = draw_lists(form, nulls);
            eddy_array *array = stored_lists(*state, lists, form, EDDY_I16);
            assert_int_equal(gives_bounds(array),
                             nulls <= (form == FIXED_SIZE ? NO_NULLS : NOTHING));
            expect_lists(eddy_array_retain(array), lists);
            expect_lists(repeated(array), lists);
            expect_lists(stored_lists(*state, lists, form, EDDY_U64), lists);
        }
    }
    test_lists *lists = draw_lists(LIST_VIEW, NO_NULLS);
    lists->starts[1500] = 0;
    lists->sizes[1500] = 2;
    expect_lists(stored_lists(*state, lists, LIST_VIEW, EDDY_I16), lists);
}

static void only_a_scan_shares_plain_elements_and_only_most_of_them(void **state) {
    const test_lists *lists = draw_lists(LIST, NO_NULLS);
    for (int kind = 0; kind < 4; kind++) {
        bool is_scan = kind & 1;
        bool are_most = kind & 2;
        eddy_array *elements = counting(*state, are_most ? lists->element_count : 5 * ROWS);
        eddy_array *array = lists_of(elements, lists, LIST, EDDY_I16);
        eddy_array *plain = NULL;
        assert_ok(compute_for(&plain, array, ALL_ROWS, is_scan));
        for (size_t row = 0; row < ROWS; row++)
            expect_list(plain, row, lists, row, false);
        assert_int_equal(plain->children[0]->buffers[0].memory ==
                             array->children[0]->buffers[0].memory,
                         is_scan && are_most);
        eddy_array_release(plain);
        eddy_array_release(array);
    }
}

static void damaged_offsets_give_no_bounds(void **state) {
    static const size_t PLACES[] = {0, 1, EDDY_BLOCK, 1500, ROWS};
    static const uint64_t OFFSETS[] = {UINT64_MAX, 30000};
    for (size_t i = 0; i < EDDY_COUNT_OF(PLACES) * EDDY_COUNT_OF(OFFSETS); i++) {
        test_lists *lists = draw_lists(LIST, NO_NULLS);
        lists->starts[PLACES[i / 2]] = OFFSETS[i % 2];
        expect_damage(stored_lists(*state, lists, LIST, EDDY_I16), "is not within");
    }
    test_lists *lists = draw_lists(LIST, NO_NULLS);
    lists->starts[1500] += (uint64_t)1 << 32;
    expect_damage(stored_lists(*state, lists, LIST, EDDY_U64), "is not within");
    lists = draw_lists(LIST_VIEW, NO_NULLS);
    lists->sizes[ROWS - 1] = UINT64_MAX;
    expect_damage(stored_lists(*state, lists, LIST_VIEW, EDDY_I16), "is not within");
}

// A struct of one field, which it takes over, that is null in every `period`th row and from `tail`
// on.
static eddy_array *struct_of(eddy_array *field, size_t period, size_t tail) {
    bool valid[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        valid[row] = row % period != 0 && row < tail;
    eddy_context *context = field->context;
    test_node node = {.id = "vortex.struct",
                      .length = ROWS,
                      .children = {test_bools(context, valid, ROWS), field}};
    eddy_field only = {eddy_bytes_of("a"), field->dtype};
    assert_ok(eddy_dtype_struct(&node.dtype, context, &only, 1, true, &test_error));
    eddy_array *array = test_array(context, &node);
    eddy_dtype_release(node.dtype);
    return array;
}

static void expect_structs(const eddy_array *array, choice kind, const test_lists *lists) {
    eddy_array *outer = NULL;
    assert_ok(compute(&outer, array, kind));
    const eddy_array *inner = outer->children[0];
    const chosen *wanted = choose(kind, array->length);
    for (size_t i = 0; i < wanted->selection.count; i++) {
        size_t row = wanted->rows[i] % ROWS;
        bool is_outer_valid = row % 5 != 0;
        bool is_inner_valid = row % 4 != 0 && row < 2000;
        assert_int_equal(eddy_plain_is_valid(outer, i), is_outer_valid);
        assert_int_equal(eddy_plain_is_valid(inner, i), is_inner_valid || !is_outer_valid);
        expect_list(inner->children[0], i, lists, row, !is_outer_valid || !is_inner_valid);
    }
    eddy_array_release(outer);
}

static void the_nulls_of_nested_structs_blank_their_fields(void **state) {
    for (list_form form = 0; form < LIST_FORMS; form++) {
        test_lists *lists = draw_lists(form, NOTHING);
        if (form == LIST_VIEW)
            lists->starts[8] = lists->starts[15] = 30000; // Each is under one of the nulls.
        eddy_array *array =
            struct_of(struct_of(stored_lists(*state, lists, form, EDDY_I16), 4, 2000), 5, ROWS);
        eddy_array *chunked = repeated(eddy_array_retain(array));
        for (choice kind = 0; kind < CHOICES; kind++) {
            expect_structs(array, kind, lists);
            expect_structs(chunked, kind, lists);
        }
        eddy_array_release(chunked);
        eddy_array_release(array);
    }
}

// Computes lists of codes in batches, and gives the number of values decoded.
static uint64_t decode_in_batches(const eddy_array *array, const test_lists *lists,
                                  eddy_kept_cursors *kept) {
    eddy_reader reader = eddy_reader_start(array->context);
    reader.kept_cursors = kept;
    for (uint64_t start = 0; start < ROWS; start += ROWS / 4) {
        eddy_selection batch = eddy_selection_of(start, start + ROWS / 4);
        eddy_array *plain = NULL;
        assert_ok(eddy_selected_rows_compute(&plain, array, &batch, EDDY_STRINGS_VIEW,
                                             &(eddy_binding){.reader = &reader}, &test_error));
        for (size_t i = 0; i < batch.count; i++)
            expect_list(plain, i, lists, start + i, false);
        eddy_array_release(plain);
        if (kept == NULL)
            continue;
        eddy_kept_cursors_end_batch(kept);
        // One is on the lists and one on their elements, until both are read to the end.
        assert_int_equal(kept->count, batch.stop < ROWS ? 2 : 0);
    }
    return reader.counters.of[EDDY_COUNTER_VALUES_DECODED];
}

static void a_dictionary_of_elements_is_decoded_once_for_all_batches(void **state) {
    const test_lists *lists = draw_lists(LIST, NO_NULLS);
    uint64_t count = lists->element_count;
    eddy_array *elements = dictionary(counting(*state, count), counting(*state, count));
    eddy_array *array = lists_of(elements, lists, LIST, EDDY_I16);
    eddy_kept_cursors kept = {0};
    uint64_t saved = decode_in_batches(array, lists, NULL) - decode_in_batches(array, lists, &kept);
    assert_in_range(saved, 3 * count, 3 * count + 3);
    eddy_array_release(array);
}

static void a_kept_cursor_serves_one_user_and_closes_after_an_idle_batch(void **state) {
    eddy_array *array = counting(*state, 10);
    eddy_kept_cursors kept = {0};
    eddy_reader reader = eddy_reader_start(*state);
    reader.kept_cursors = &kept;
    eddy_binding binding = {.reader = &reader, .arena.context = *state};
    eddy_cursor *cursors[3];
    assert_ok(eddy_kept_cursor_open(&cursors[0], array, true, &binding, &test_error));
    eddy_kept_cursors_end_batch(&kept);
    assert_ok(eddy_kept_cursor_open(&cursors[1], array, true, &binding, &test_error));
    assert_ok(eddy_kept_cursor_open(&cursors[2], array, true, &binding, &test_error));
    assert_ptr_equal(cursors[1], cursors[0]);
    assert_ptr_not_equal(cursors[2], cursors[0]);
    eddy_kept_cursors_end_batch(&kept);
    assert_int_equal(kept.count, 2);
    eddy_kept_cursors_end_batch(&kept);
    assert_int_equal(kept.count, 0);
    eddy_array_release(array);
}

// Releases `array`.
static eddy_array *sums_of(eddy_array *array) {
    eddy_array *sums = NULL;
    eddy_array *plain = NULL;
    assert_ok(eddy_array_list_sum(&sums, array, false, &test_error));
    assert_ok(eddy_array_compute(&plain, sums, EDDY_STRINGS_DEFAULT, &test_error));
    eddy_array_release(sums);
    eddy_array_release(array);
    return plain;
}

static void narrow_elements_add_up_beyond_32_bits(void **state) {
    const test_lists *lists = draw_lists(FIXED_SIZE, NO_NULLS);
    static uint64_t numbers[3 * ROWS];
    for (size_t i = 0; i < EDDY_COUNT_OF(numbers); i++)
        numbers[i] = (uint64_t)INT32_MAX + 1 + i;
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        eddy_array *elements = test_integers(*state, is_signed ? EDDY_I32 : EDDY_U32, false,
                                             numbers, EDDY_COUNT_OF(numbers), NULL);
        eddy_array *plain = sums_of(lists_of(elements, lists, FIXED_SIZE, EDDY_I16));
        int64_t first = is_signed ? INT32_MIN : (int64_t)INT32_MAX + 1;
        for (int64_t row = 0; row < ROWS; row++)
            assert_int_equal(((const int64_t *)plain->buffers[0].data)[row],
                             3 * (first + 3 * row + 1));
        eddy_array_release(plain);
    }
}

static void long_lists_of_floats_are_each_added_in_order(void **state) {
    enum {
        LONG_LISTS = 31
    };
    test_lists *lists = draw_lists(LIST, NO_NULLS);
    uint64_t seed = 5;
    for (size_t row = 0; row < ROWS; row++) {
        lists->sizes[row] = row < LONG_LISTS ? 1 + test_random(&seed) % 300 : 0;
        lists->starts[row + 1] = lists->starts[row] + lists->sizes[row];
    }
    // Their magnitudes differ so much that any other order would round differently.
    static float numbers[(LONG_LISTS + 1) * 300];
    for (size_t i = 0; i < EDDY_COUNT_OF(numbers); i++)
        numbers[i] = (float)(test_random(&seed) >> (test_random(&seed) % 64)) / 3;
    eddy_array *elements =
        test_primitive(*state, EDDY_F32, false, numbers, EDDY_COUNT_OF(numbers), NULL);
    eddy_array *plain = sums_of(lists_of(elements, lists, LIST, EDDY_I16));
    for (size_t row = 0; row < LONG_LISTS; row++) {
        double expected = 0;
        for (size_t i = lists->starts[row]; i < lists->starts[row + 1]; i++)
            expected += numbers[i];
        assert_memory_equal(plain->buffers[0].data + row * sizeof expected, &expected,
                            sizeof expected);
    }
    eddy_array_release(plain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(strings_are_joined_whatever_lies_under_their_nulls),
        context_test(room_is_found_for_rows_that_the_first_do_not_foretell),
        context_test(stored_bytes_are_shared_and_tokens_are_decoded_in_the_room_offered),
        context_test(damaged_strings_are_not_joined),
        context_test(coded_strings_are_copied_from_their_entries),
        context_test(lists_are_finished_from_bounds_where_they_lie_end_to_end),
        context_test(only_a_scan_shares_plain_elements_and_only_most_of_them),
        context_test(damaged_offsets_give_no_bounds),
        context_test(the_nulls_of_nested_structs_blank_their_fields),
        context_test(a_dictionary_of_elements_is_decoded_once_for_all_batches),
        context_test(a_kept_cursor_serves_one_user_and_closes_after_an_idle_batch),
        context_test(narrow_elements_add_up_beyond_32_bits),
        context_test(long_lists_of_floats_are_each_added_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
