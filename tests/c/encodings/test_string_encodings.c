// Reading every string encoding: sound, partly loaded and damaged.
#include <sys/mman.h>

#include "array/builder.h"
#include "array/string_match.h"
#include "base/utf8.h"
#include "encodings/plain.h"
#include "support/number_check.h"
#include "support/string_samples.h"

// In any row, a view must be one that Arrow accepts.
static eddy_bytes sound_text(const eddy_vector *vector, size_t row) {
    const eddy_view *view = (const eddy_view *)vector->data + eddy_vector_slot(vector, row);
    if (view->size > EDDY_INLINE_SIZE) {
        assert_true(view->source < vector->heap_count && view->offset <= INT32_MAX);
        assert_true((size_t)view->offset + view->size <= vector->heap[view->source].bytes.size);
        assert_false(eddy_buffer_is_partial(vector->heap[view->source].bytes));
    }
    eddy_bytes text = eddy_view_bytes(view, vector->heap);
    eddy_view canonical = eddy_view_of(text, view->source, view->offset);
    assert_memory_equal(view, &canonical, sizeof canonical);
    assert_true(eddy_utf8_is_valid(text));
    return text;
}

static void expect_rows(const eddy_vector *vector, const eddy_rows *rows,
                        const test_strings *strings) {
    assert_int_equal(vector->count, rows->count);
    for (size_t i = 0; i < rows->count; i++) {
        eddy_bytes text = sound_text(vector, i);
        uint64_t row = eddy_row_at(rows, i);
        if (!eddy_bit_or_all(rows->demand, i))
            continue;
        assert_int_equal(eddy_bit_or_all(vector->valid, i), strings->valid[row]);
        assert_true(!strings->valid[row] || eddy_bytes_equal(text, strings->rows[row]));
    }
}

static void expect_random_calls(const eddy_array *array, test_strings *strings) {
    for (size_t trial = 0; trial < 24; trial++) {
        test_probe probe;
        assert_ok(test_probe_open(&probe, array, NULL));
        eddy_isa isa = (eddy_isa)(trial % EDDY_ISA_COUNT);
        probe.reader.isa = eddy_cpu_has(isa) ? isa : probe.reader.isa;
        for (size_t round = 0; round < 3; round++) {
            test_call call;
            test_random_call(&call, array->length, &strings->seed);
            assert_ok(test_probe_read(&probe, call.rows));
            expect_rows(&probe.vector, &call.rows, strings);
        }
        test_probe_close(&probe);
    }
}

// Views that a builder keeps must survive later reads, and the cursor itself.
static void expect_kept_views(const eddy_array *array, const test_strings *strings) {
    test_probe probe;
    eddy_builder builder;
    assert_ok(
        eddy_builder_init(&builder, array->context, EDDY_LANE_VIEW, array->length, &test_error));
    assert_ok(test_probe_open(&probe, array, NULL));
    assert_ok(eddy_builder_append_range(&builder, probe.cursor, 0, array->length, &test_error));
    assert_ok(test_probe_read(&probe, (eddy_rows){.start = 77, .count = EDDY_BLOCK}));
    test_probe_close(&probe);
    eddy_vector all = eddy_builder_vector(&builder);
    expect_rows(&all, &(eddy_rows){.count = array->length}, strings);
    eddy_builder_release(&builder);
}

static void rows_come_back_by_range_and_by_index(void **state) {
    for (int variant = 0; variant < 3; variant++) {
        test_strings *strings = test_strings_new(*state, variant > 0, variant > 1);
        for (test_string_form form = 0; form < TEST_STRING_FORMS; form++) {
            test_node node = test_strings_node(strings, form);
            eddy_array *array = test_array(*state, &node);
            expect_random_calls(array, strings);
            expect_kept_views(array, strings);
            eddy_array_release(array);
        }
        test_strings_free(strings);
    }
}

// Holds rubbish until a range is loaded.
typedef struct partial_memory {
    eddy_memory base;
    const uint8_t *source;
    uint8_t *bytes;
    size_t *loaded;
} partial_memory;

static eddy_status load_range(eddy_memory *memory, const uint8_t *from, size_t size,
                              eddy_error *err) {
    (void)err;
    partial_memory *partial = (partial_memory *)memory;
    memcpy((uint8_t *)from, partial->source + (from - partial->bytes), size);
    *partial->loaded += size;
    return EDDY_OK;
}

static void only_the_bytes_of_wanted_rows_are_loaded(void **state) {
    test_strings *strings = test_strings_new(*state, true, false);
    for (test_string_form form = 0; form < TEST_ZSTD_BUFFERS; form++) {
        test_node node = test_strings_node(strings, form);
        eddy_array *whole = test_array(*state, &node);
        size_t loaded = 0;
        size_t total = 0;
        partial_memory memory[TEST_MAX_PARTS];
        eddy_buffer buffers[TEST_MAX_PARTS];
        for (size_t i = 0; i < whole->buffer_count; i++) {
            size_t size = whole->buffers[i].size;
            uint8_t *bytes = memset(eddy_arena_allocate(&strings->arena, size), 0xfe, size);
            memory[i] = (partial_memory){
                {.refs = 1, .load = load_range}, whole->buffers[i].data, bytes, &loaded};
            buffers[i] = (eddy_buffer){bytes, size, &memory[i].base};
            total += size;
        }
        eddy_array_parts parts = eddy_array_parts_of(whole);
        parts.buffers = buffers;
        eddy_array *array = NULL;
        assert_ok(eddy_array_make(&array, *state, &parts, &test_error));

        test_probe probe;
        eddy_rows one = {.indices = (uint64_t[]){800}, .count = 1};
        assert_ok(test_probe_open(&probe, array, NULL));
        assert_ok(test_probe_read(&probe, one));
        expect_rows(&probe.vector, &one, strings);
        test_probe_close(&probe);
        assert_true(loaded > 0 && loaded < total / 3);
        expect_random_calls(array, strings);
        eddy_array_release(array);
        eddy_array_release(whole);
    }
    test_strings_free(strings);
}

// Reads all rows, or those of `demand` in each call. Gives whether that failed.
static bool finds_damage(const eddy_array *array, const eddy_predicate *predicate,
                         const uint64_t *demand) {
    test_probe probe;
    eddy_status status = test_probe_open(&probe, array, predicate);
    for (size_t start = 0; start < array->length && status == EDDY_OK; start += 650) {
        eddy_rows rows = {.start = start, .count = 650, .demand = demand};
        status = test_probe_read(&probe, rows);
        for (size_t i = 0; i < 650 && status == EDDY_OK && predicate == NULL; i++)
            sound_text(&probe.vector, i);
    }
    test_probe_close(&probe);
    assert_true(status == EDDY_OK || status == EDDY_ECORRUPT);
    return status != EDDY_OK;
}

static void damage_gives_an_error_or_sound_views(void **state) {
    test_strings *strings = test_strings_new(*state, false, false);
    eddy_predicate equal = {.kind = EDDY_PREDICATE_STRING_SET, .string_set = {strings->rows, 1}};
    eddy_predicate likes[2] = {{.kind = EDDY_PREDICATE_LIKE}, {.kind = EDDY_PREDICATE_LIKE}};
    assert_ok(
        eddy_like_compile(&likes[0].like, &strings->arena, eddy_bytes_of("%abc%"), &test_error));
    assert_ok(
        eddy_like_compile(&likes[1].like, &strings->arena, eddy_bytes_of("a%b%a"), &test_error));
    eddy_block_bits sparse;
    memset(&sparse, 0x10, sizeof sparse);
    for (test_string_form form = 0; form < TEST_STRING_FORMS; form++) {
        test_node node = test_strings_node(strings, form);
        eddy_array *array = test_array(*state, &node);
        size_t failures = 0;
        for (size_t trial = 0; trial < 80; trial++) {
            size_t part = trial % (array->buffer_count + array->child_count);
            eddy_buffer buffer = part < array->buffer_count
                                     ? array->buffers[part]
                                     : array->children[part - array->buffer_count]->buffers[0];
            uint8_t *byte = buffer.data + test_random(&strings->seed) % buffer.size;
            uint8_t flip = (uint8_t)(1 + test_random(&strings->seed) % 255);
            *byte ^= flip;
            failures += finds_damage(array, NULL, NULL);
            failures += finds_damage(array, NULL, sparse.words);
            failures += finds_damage(array, trial % 3 == 2 ? &equal : &likes[trial % 3], NULL);
            *byte ^= flip;
        }
        assert_true(failures > 10);
        eddy_array_release(array);
    }
    test_strings_free(strings);
}

static void a_character_split_between_rows_is_refused(void **state) {
    test_strings *strings = test_strings_new(*state, false, false);
    strings->rows[100] = eddy_bytes_of("long enough for the heap \xc3");
    strings->rows[101] = eddy_bytes_of("\xa9 long enough for the heap");
    for (test_string_form form = 0; form < TEST_STRING_FORMS; form++) {
        test_node node = test_strings_node(strings, form);
        assert_fails(test_read_through(test_array(*state, &node)), EDDY_ECORRUPT, "UTF-8");
        node = test_strings_node(strings, form);
        node.dtype = eddy_dtype_binary(false);
        assert_ok(test_read_through(test_array(*state, &node)));
    }
    test_strings_free(strings);
}

// Codes that prove a block to be ASCII spare it the check, and one byte beyond must not.
static void a_stray_byte_among_ascii_is_refused(void **state) {
    test_strings *strings = test_strings_new(*state, false, false);
    for (size_t i = 0; i < TEST_STRING_ROWS; i++)
        strings->rows[i] = eddy_bytes_of(&"only plain text in this row\x7f"[i % 9]);
    for (int is_spoilt = 0; is_spoilt < 2; is_spoilt++) {
        for (test_string_form form = TEST_FSST; form <= TEST_ONPAIR; form++) {
            test_node node = test_strings_node(strings, form);
            eddy_array *array = test_array(*state, &node);
            if (!is_spoilt)
                expect_random_calls(array, strings);
            assert_int_equal(finds_damage(array, NULL, NULL), is_spoilt);
            eddy_array_release(array);
        }
        strings->rows[2000] = eddy_bytes_of("plain \x80 text");
    }
    test_strings_free(strings);
}

static void a_gathered_row_cannot_end_in_an_escape(void **state) {
    test_strings *strings = test_strings_new(*state, true, true);
    strings->rows[100] = eddy_bytes_of("");
    strings->rows[102] = strings->rows[1];
    test_node node = test_strings_node(strings, TEST_FSST);
    // Without its validity, the garbage of row 3 counts. As binary, any bytes would do.
    eddy_array_release(node.children[2]);
    node.children[2] = NULL;
    node.dtype = eddy_dtype_binary(false);
    eddy_array *array = test_array(*state, &node);
    test_probe probe;
    assert_ok(test_probe_open(&probe, array, NULL));
    eddy_rows rows = {.indices = (uint64_t[]){100, 3, 102}, .count = 3};
    assert_fails(test_probe_read(&probe, rows), EDDY_ECORRUPT, "stands for nothing");
    test_probe_close(&probe);
    eddy_array_release(array);
    test_strings_free(strings);
}

static void faults_are_named(void **state) {
    static const struct {
        test_string_form form;
        int child; // Whose buffer is damaged; -1 for the node's own.
        size_t buffer;
        size_t byte;
        const char *message;
    } CASES[] = {
        {TEST_VARBIN, 0, 0, 43, "not in order"},
        {TEST_VARBINVIEW, -1, 2, 16 * 1500 + 8, "names buffer"},
        {TEST_VARBINVIEW, -1, 2, 16 * 1500 + 15, "past the end"},
        {TEST_VARBINVIEW, -1, 2, 16 * 1500 + 4, "prefix"},
        {TEST_FSST, -1, 1, 9, "not 1 to 8"},
        {TEST_FSST, 0, 0, 20, "stored length"},
        {TEST_ONPAIR, 0, 0, 41, "within its dictionary"},
        {TEST_ONPAIR, 1, 0, 101, "stands for nothing"},
        {TEST_ZSTD, -1, 0, 0, "damaged header"},
    };
    test_strings *strings = test_strings_new(*state, false, false);
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        test_node node = test_strings_node(strings, CASES[i].form);
        uint8_t *bytes = CASES[i].child < 0 ? (uint8_t *)node.buffers[CASES[i].buffer].data
                                            : node.children[CASES[i].child]->buffers[0].data;
        bytes[CASES[i].byte] = 0xfe;
        assert_fails(test_read_through(test_array(*state, &node)), EDDY_ECORRUPT, CASES[i].message);
    }
    for (test_string_form form = 0; form < TEST_STRING_FORMS; form++) {
        test_node node = test_strings_node(strings, form);
        eddy_array *array = NULL;
        node.buffer_count--;
        assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "");
    }
    test_strings_free(strings);
}

static void offsets_past_two_gibibytes_fit_in_views(void **state) {
    const size_t far = (size_t)3 << 30;
    const char text[] = "far beyond what an offset holds";
    size_t size = far + sizeof text;
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(bytes != MAP_FAILED);
    memcpy(bytes + far, text, sizeof text);
    uint64_t bounds[] = {far, far + strlen(text)};
    eddy_array *offsets = test_integers(*state, EDDY_U64, false, bounds, 2, NULL);
    eddy_view view = {sizeof text - 1, {'f', 'a', 'r', ' '}, 0, (uint32_t)far};
    eddy_buffer buffers[] = {{bytes, size, NULL}, {(uint8_t *)&view, sizeof view, NULL}};
    for (size_t is_views = 0; is_views < 2; is_views++) {
        eddy_array_parts parts = {
            .encoding = is_views ? &eddy_encoding_varbinview : &eddy_encoding_varbin,
            .dtype = eddy_dtype_utf8(false),
            .length = 1,
            .buffers = buffers,
            .buffer_count = 1 + is_views,
            .children = &offsets,
            .child_count = 1 - is_views,
        };
        eddy_array *array = NULL;
        test_probe probe;
        assert_ok(eddy_array_make(&array, *state, &parts, &test_error));
        assert_ok(test_probe_open(&probe, array, NULL));
        assert_ok(test_probe_read(&probe, (eddy_rows){.count = 1}));
        assert_true(eddy_bytes_are(sound_text(&probe.vector, 0), text));
        assert_ok(test_probe_read(&probe, (eddy_rows){.indices = (uint64_t[]){0}, .count = 1}));
        assert_true(eddy_bytes_are(sound_text(&probe.vector, 0), text));
        test_probe_close(&probe);
        eddy_array_release(array);
    }
    eddy_array_release(offsets);
    munmap(bytes, size);
}

// Each form's frame message has the decompressed size in another place, or no count.
static void zstd_numbers_are_read_in_every_form(void **state) {
    enum {
        ROWS = 2500,
        FRAME = 600
    };
    eddy_arena arena = {.context = *state};
    for (int form = 0; form < 3; form++) {
        uint64_t rows[ROWS];
        uint64_t stored[ROWS];
        bool valid[ROWS];
        size_t count = 0;
        for (size_t i = 0; i < ROWS; i++) {
            valid[i] = form == 0 || i % 5 != 0;
            rows[i] = valid[i] ? i * 7 % 1000 : TEST_NULL;
            if (valid[i])
                stored[count++] = rows[i];
        }
        test_node node = {.id = "vortex.zstd",
                          .dtype = eddy_dtype_primitive(EDDY_I64, true),
                          .length = ROWS,
                          .children = {form > 0 ? test_bools(*state, valid, ROWS) : NULL}};
        for (size_t start = 0; start < count; start += FRAME) {
            eddy_bytes bytes = {(uint8_t *)(stored + start), 8 * EDDY_MIN(count - start, FRAME)};
            eddy_bytes frame = test_zstd_frame(&arena, bytes, (eddy_bytes){0});
            test_message message = {0};
            test_put_varint(&message, 1, form == 0 ? bytes.size / 8 : bytes.size);
            if (form != 1)
                test_put_varint(&message, 2, form == 0 ? frame.size : bytes.size / 8);
            if (form == 0)
                test_put_varint(&message, 3, bytes.size);
            test_put_bytes(&node.metadata, 2, message.bytes, message.size);
            node.buffers[node.buffer_count++] = frame;
        }
        test_expect_rows(test_array(*state, &node), TEST_I64, rows);
    }
    eddy_arena_reset(&arena);
}

static void a_small_zstd_frame_cannot_claim_a_huge_size(void **state) {
    test_node node = {.id = "vortex.zstd",
                      .dtype = eddy_dtype_primitive(EDDY_U8, false),
                      .length = (uint64_t)1 << 40,
                      .buffers = {eddy_bytes_of("tiny")},
                      .buffer_count = 1};
    test_message message = {0};
    test_put_varint(&message, 1, node.length);
    test_put_bytes(&node.metadata, 2, message.bytes, message.size);
    eddy_array *array = NULL;
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "cannot hold");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(rows_come_back_by_range_and_by_index),
        context_test(only_the_bytes_of_wanted_rows_are_loaded),
        context_test(damage_gives_an_error_or_sound_views),
        context_test(a_character_split_between_rows_is_refused),
        context_test(a_stray_byte_among_ascii_is_refused),
        context_test(a_gathered_row_cannot_end_in_an_escape),
        context_test(faults_are_named),
        context_test(offsets_past_two_gibibytes_fit_in_views),
        context_test(zstd_numbers_are_read_in_every_form),
        context_test(a_small_zstd_frame_cannot_claim_a_huge_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
