// Small files that claim a great deal. Each must be refused by name, before the memory is taken.
#include <zstd.h>

#include "file/sample_file.h"
#include "support/raw_file.h"

enum {
    LIMIT = 4 << 20,
    // Past this the context gives EDDY_ENOMEM, which no test expects.
    MEMORY_LIMIT = 64 << 20,
    MANY = 1 << 28
};

#define HUGE_COUNT ((uint64_t)1 << 60)
#define U64 eddy_dtype_primitive(EDDY_U64, false)

typedef struct bench {
    watcher watch;
    eddy_context *context;
    raw_file raw;
    eddy_file *file;
} bench;

static int set_up(void **state) {
    bench *self = *state = test_calloc(1, sizeof *self);
    assert_ok(watched_context_new(&self->context, &self->watch, MEMORY_LIMIT, &test_error));
    self->raw = raw_file_start(self->context);
    return 0;
}

static int tear_down(void **state) {
    bench *self = *state;
    eddy_file_release(self->file);
    raw_file_release(&self->raw);
    eddy_context_release(self->context);
    size_t leaked = self->watch.live_bytes;
    test_free(self);
    return leaked != 0;
}

static void *allocate(bench *self, size_t count, size_t size) {
    void *memory = eddy_arena_zeroed(&self->raw.arena, count, size);
    if (memory == NULL)
        abort();
    return memory;
}

static raw_node *node_of(bench *self, const char *id, const raw_node *first,
                         const raw_node *second) {
    raw_node *node = allocate(self, 1, sizeof *node);
    *node = (raw_node){.id = id, .children = {first, second}};
    return node;
}

static raw_node *with_buffer(bench *self, raw_node *node, const void *bytes, size_t size) {
    node->buffers[node->buffer_count++] =
        (eddy_bytes){memcpy(allocate(self, size, 1), bytes, size), size};
    return node;
}

static raw_node *constant(bench *self, uint64_t value) {
    test_message scalar = test_integer_scalar(value, false);
    return with_buffer(self, node_of(self, "vortex.constant", NULL, NULL), scalar.bytes,
                       scalar.size);
}

static raw_node *long_string(bench *self) {
    uint8_t scalar[3 + 8192] = {7 << 3 | 2, 0x80, 8192 >> 7};
    memset(scalar + 3, 'x', sizeof scalar - 3);
    return with_buffer(self, node_of(self, "vortex.constant", NULL, NULL), scalar, sizeof scalar);
}

static raw_node *sequence(bench *self, uint64_t first, uint64_t step) {
    raw_node *node = node_of(self, "vortex.sequence", NULL, NULL);
    test_message parts[] = {test_integer_scalar(first, false), test_integer_scalar(step, false)};
    for (uint32_t i = 0; i < 2; i++)
        test_put_bytes(&node->metadata, i + 1, parts[i].bytes, parts[i].size);
    return node;
}

// Every row of it is a patch.
static raw_node *patches(bench *self, uint64_t count) {
    raw_node *node = constant(self, 0);
    node->id = "vortex.sparse";
    node->children[0] = sequence(self, 0, 1);
    node->children[1] = constant(self, 7);
    test_message message = {0};
    test_put_varint(&message, 1, count);
    test_put_varint(&message, 3, EDDY_U64);
    test_put_bytes(&node->metadata, 1, message.bytes, message.size);
    return node;
}

// Each list is all of the elements.
static raw_node *whole_lists(bench *self, const raw_node *elements, uint64_t count) {
    raw_node *node = node_of(self, "vortex.listview", elements, constant(self, 0));
    node->children[2] = constant(self, count);
    test_put_varint(&node->metadata, 1, count);
    test_put_varint(&node->metadata, 2, EDDY_U64);
    test_put_varint(&node->metadata, 3, EDDY_U64);
    return node;
}

static const eddy_dtype *keep(bench *self, const eddy_dtype **dtype, eddy_status status) {
    assert_ok(status);
    assert_ok(eddy_dtype_tie(&self->raw.arena, *dtype, &test_error));
    return *dtype;
}

static const eddy_dtype *list_of_numbers(bench *self) {
    const eddy_dtype *dtype = NULL;
    return keep(self, &dtype, eddy_dtype_list(&dtype, self->context, U64, false, &test_error));
}

static const eddy_dtype *struct_of(bench *self, const eddy_dtype *field, size_t count) {
    eddy_field *fields = allocate(self, count, sizeof *fields);
    for (size_t i = 0; i < count; i++)
        fields[i] = (eddy_field){eddy_bytes_of("f"), field};
    const eddy_dtype *dtype = NULL;
    return keep(self, &dtype,
                eddy_dtype_struct(&dtype, self->context, fields, count, false, &test_error));
}

static eddy_status open_layout(bench *self, const eddy_dtype *dtype, eddy_flat_ref root,
                               uint64_t limit) {
    eddy_file_options options = {.struct_size = sizeof options, .expansion_limit = limit};
    eddy_file_release(self->file);
    return eddy_file_open_memory(&self->file, self->context, raw_finish(&self->raw, dtype, root),
                                 &options, &test_error);
}

// 0 is the default limit.
static void open_node(bench *self, const eddy_dtype *dtype, const raw_node *node, uint64_t rows,
                      uint64_t limit) {
    assert_ok(open_layout(self, dtype, raw_flat(&self->raw, node, rows), limit));
}

// Counts the rows of up to `most_batches`.
static eddy_status scan_rows(uint64_t *out, bench *self, eddy_scan_options options,
                             size_t most_batches) {
    options.struct_size = sizeof options;
    *out = 0;
    eddy_scan *scan = NULL;
    eddy_status status = eddy_scan_new(&scan, self->file, &options, &test_error);
    for (size_t i = 0; i < most_batches && status == EDDY_OK; i++) {
        struct ArrowArray batch;
        status = eddy_scan_next_arrow(&batch, scan, &test_error);
        if (status != EDDY_OK || batch.release == NULL)
            break;
        *out += (uint64_t)batch.length;
        batch.release(&batch);
    }
    eddy_scan_release(scan);
    return status;
}

static void expect_refusal(bench *self, const char *select, const char *what) {
    uint64_t rows = 0;
    assert_fails(scan_rows(&rows, self, (eddy_scan_options){.select = select}, 1), EDDY_ELIMIT,
                 what);
    assert_non_null(strstr(test_error.message, "expansion limit"));
}

static bool note_limit(void *count, const eddy_finding *finding) {
    assert_int_equal(finding->status, EDDY_ELIMIT);
    assert_non_null(strstr(finding->message, "expansion limit"));
    ++*(size_t *)count;
    return true;
}

static void expect_verify_to_refuse(bench *self) {
    size_t count = 0;
    assert_ok(eddy_file_verify(self->file, NULL, note_limit, &count, &test_error));
    assert_int_equal(count, 1);
}

static void patch_counts(void **state) {
    open_node(*state, U64, patches(*state, MANY), MANY, 0);
    expect_refusal(*state, NULL, "needed all at once");
    expect_verify_to_refuse(*state);
}

static void the_limit_can_be_raised(void **state) {
    const raw_node *node = patches(*state, LIMIT / 8);
    open_node(*state, U64, node, LIMIT / 8, LIMIT);
    expect_refusal(*state, NULL, "needed all at once");
    open_node(*state, U64, node, LIMIT / 8, 3 * (uint64_t)LIMIT);
    uint64_t rows = 0;
    assert_ok(scan_rows(&rows, *state, (eddy_scan_options){0}, SIZE_MAX));
    assert_int_equal(rows, LIMIT / 8);
}

static void the_limit_is_for_each_batch(void **state) {
    enum {
        CHUNKS = 40,
        ROWS = LIMIT / 64
    };
    bench *self = *state;
    eddy_flat_ref chunks[CHUNKS];
    for (size_t i = 0; i < CHUNKS; i++)
        chunks[i] = raw_flat(&self->raw, patches(self, ROWS), ROWS);
    uint64_t total = (uint64_t)CHUNKS * ROWS;
    assert_ok(open_layout(
        self, U64, raw_layout(&self->raw, "vortex.chunked", total, (eddy_bytes){0}, chunks, CHUNKS),
        LIMIT));
    uint64_t rows = 0;
    assert_ok(scan_rows(&rows, self, (eddy_scan_options){0}, SIZE_MAX));
    assert_int_equal(rows, total);
}

static void run_counts(void **state) {
    raw_node *node = node_of(*state, "vortex.runend", sequence(*state, 1, 1), constant(*state, 7));
    test_put_varint(&node->metadata, 1, EDDY_U64);
    test_put_varint(&node->metadata, 2, MANY);
    open_node(*state, U64, node, MANY, 0);
    expect_refusal(*state, NULL, "the ends of runs");
}

static void dictionary_sizes(void **state) {
    bench *self = *state;
    raw_node *node = node_of(self, "vortex.dict", constant(self, 0), sequence(self, 0, 1));
    test_put_varint(&node->metadata, 1, INT32_MAX);
    test_put_varint(&node->metadata, 2, EDDY_U64);
    open_node(self, U64, node, 10, 0);
    expect_refusal(self, NULL, "inner values");
    expect_verify_to_refuse(self);

    eddy_flat_ref children[2];
    children[0] = raw_flat(&self->raw, sequence(self, 0, 1), HUGE_COUNT);
    children[1] = raw_flat(&self->raw, constant(self, 0), 10);
    eddy_flat_ref root = raw_layout(&self->raw, "vortex.dict", 10, (eddy_bytes){0}, children, 2);
    assert_ok(open_layout(self, U64, root, 0));
    expect_refusal(self, NULL, "inner values");
    expect_verify_to_refuse(self);
}

static void list_elements(void **state) {
    const eddy_dtype *dtype = list_of_numbers(*state);
    open_node(*state, dtype, whole_lists(*state, constant(*state, 7), 1 << 20), 1000, 0);
    expect_refusal(*state, NULL, "nested values");
    open_node(*state, dtype, whole_lists(*state, sequence(*state, 0, 1), UINT32_MAX), 1, 0);
    expect_refusal(*state, "list_sum(value)", "inner values");
    // These need no memory, only time.
    open_node(*state, dtype, whole_lists(*state, sequence(*state, 0, 1), 1 << 29), 1000, 0);
    expect_refusal(*state, "list_sum(value)", "inner values");
    expect_refusal(*state, "list_contains(value, 12345678901)", "inner values");
}

static void null_lists_of_a_fixed_size(void **state) {
    bench *self = *state;
    const eddy_dtype *dtype = NULL;
    keep(self, &dtype,
         eddy_dtype_fixed_size_list(&dtype, self->context, U64, 1 << 30, true, &test_error));
    const uint8_t null[] = {1 << 3, 0};
    raw_node *node = with_buffer(self, node_of(self, "vortex.constant", NULL, NULL), null, 2);
    open_node(self, dtype, node, 1, 0);
    expect_refusal(self, NULL, "nested values");

    const uint8_t struct_of_null[] = {9 << 3 | 2, 4, 1 << 3 | 2, 2, 1 << 3, 0};
    node->buffers[0] = (eddy_bytes){struct_of_null, sizeof struct_of_null};
    open_node(self, struct_of(self, dtype, 1), node, 1, 0);
    expect_refusal(self, NULL, "a stored value");
}

static void a_constant_string_in_many_rows(void **state) {
    open_node(*state, eddy_dtype_utf8(false), long_string(*state), 30000, LIMIT);
    expect_refusal(*state, NULL, "the strings of a batch");
    uint64_t rows = 0;
    assert_ok(scan_rows(&rows, *state, (eddy_scan_options){.strings = EDDY_STRINGS_VIEW}, 9));
    assert_int_equal(rows, 30000);
}

// One token of 16 bytes, and each row is a great many of it.
static void compressed_strings(void **state) {
    enum {
        CODES = 1 << 16,
        ROWS = 2000
    };
    bench *self = *state;
    raw_node *node = node_of(self, "vortex.onpair", sequence(self, 0, 16), constant(self, 0));
    node->children[2] = sequence(self, 0, CODES);
    node->children[3] = constant(self, 16 * (uint64_t)CODES);
    with_buffer(self, node, "sixteen letters.and some padding", 32);
    const uint64_t fields[] = {EDDY_U64, 0,        1,       (uint64_t)CODES * ROWS,
                               EDDY_U32, EDDY_U16, EDDY_U64};
    for (uint32_t i = 0; i < EDDY_COUNT_OF(fields); i++)
        test_put_varint(&node->metadata, i + 1, fields[i]);
    open_node(self, eddy_dtype_utf8(false), node, ROWS, LIMIT);
    expect_refusal(self, NULL, "inner values");
    node->metadata = (test_message){0};
    for (uint32_t i = 0; i < EDDY_COUNT_OF(fields); i++)
        test_put_varint(&node->metadata, i + 1, i == 3 ? (uint64_t)CODES * 60 : fields[i]);
    open_node(self, eddy_dtype_utf8(false), node, 60, LIMIT);
    expect_refusal(self, NULL, "decoded strings");
}

static void zstd_frames(void **state) {
    enum {
        SIZE = 4 * LIMIT
    };
    bench *self = *state;
    uint8_t frame[2000];
    size_t size = ZSTD_compress(frame, sizeof frame, allocate(self, SIZE, 1), SIZE, 1);
    assert_false(ZSTD_isError(size));
    raw_node *node = with_buffer(self, node_of(self, "vortex.zstd", NULL, NULL), frame, size);
    test_message message = {0};
    test_put_varint(&message, 1, SIZE);
    test_put_bytes(&node->metadata, 2, message.bytes, message.size);
    open_node(self, U64, node, SIZE / 8, LIMIT);
    expect_refusal(self, NULL, "a zstd frame");

    node->id = "vortex.zstd_buffers";
    node->metadata = (test_message){0};
    test_put_bytes(&node->metadata, 1, "vortex.primitive", strlen("vortex.primitive"));
    test_put_bytes(&node->metadata, 3, message.bytes + 1, message.size - 1);
    open_node(self, U64, node, SIZE / 8, LIMIT);
    expect_refusal(self, NULL, "a zstd frame");
}

// Each column names the same segment, whose nodes all share one table.
static void shared_tables_and_segments(void **state) {
    enum {
        COUNT = 300
    };
    bench *self = *state;
    raw_node *fields = node_of(self, "vortex.struct", constant(self, 7), NULL);
    fields->extra_children = COUNT - 1;
    const eddy_dtype *column = struct_of(self, U64, COUNT);
    open_node(self, column, fields, 1, 0);
    uint64_t rows = 0;
    assert_fails(scan_rows(&rows, self, (eddy_scan_options){0}, 1), EDDY_ECORRUPT, "repeat");

    const raw_node *tree = sequence(self, 0, 1);
    for (int depth = 0; depth < 60; depth++) {
        raw_node *node = node_of(self, "vortex.dict", tree, tree);
        test_put_varint(&node->metadata, 1, 10);
        test_put_varint(&node->metadata, 2, EDDY_U64);
        tree = node;
    }
    open_node(self, U64, tree, 10, 0);
    assert_fails(scan_rows(&rows, self, (eddy_scan_options){0}, 1), EDDY_ECORRUPT, "repeat");

    eddy_flat_ref layout = raw_flat(&self->raw, constant(self, 7), 1);
    for (int depth = 1; depth <= 60; depth++)
        layout = raw_layout(&self->raw, "vortex.chunked", (uint64_t)1 << depth, (eddy_bytes){0},
                            (eddy_flat_ref[]){layout, layout}, 2);
    assert_ok(open_layout(self, U64, layout, 0));
    assert_fails(scan_rows(&rows, self, (eddy_scan_options){0}, 1), EDDY_ECORRUPT, "repeat");
}

static void overlapping_segments(void **state) {
    bench *self = *state;
    eddy_flat_ref root = raw_flat(&self->raw, long_string(self), 1);
    raw_segment_spec spec = self->raw.segments.items[0];
    for (size_t i = 0; i < 10000; i++)
        assert_ok(eddy_list_push(&self->raw.arena, &self->raw.segments, &test_error, spec));
    assert_fails(open_layout(self, eddy_dtype_utf8(false), root, LIMIT), EDDY_ELIMIT,
                 "overlapping segments");
}

static void any_number_of_rows_can_be_claimed(void **state) {
    bench *self = *state;
    raw_node *node = node_of(self, "vortex.dict", constant(self, 0), long_string(self));
    test_put_varint(&node->metadata, 1, 1);
    open_node(self, eddy_dtype_utf8(false), node, HUGE_COUNT, 0);
    eddy_row_range last = {HUGE_COUNT - 3, HUGE_COUNT};
    uint64_t rows = 0;
    assert_ok(scan_rows(&rows, self,
                        (eddy_scan_options){.rows = &last, .row_range_count = 1, .has_rows = true},
                        9));
    assert_int_equal(rows, 3);
    assert_ok(scan_rows(&rows, self, (eddy_scan_options){.select = "count(*)"}, 9));
    assert_int_equal(rows, 1);
    assert_ok(scan_rows(&rows, self, (eddy_scan_options){.limit = 5, .has_limit = true}, 9));
    assert_int_equal(rows, 5);
    expect_verify_to_refuse(self);
    eddy_column_report *report = NULL;
    assert_ok(eddy_file_inspect(&report, self->file, 0, &test_error));
    assert_false(report->has_plain_size);
    assert_null(report->problem);
    eddy_column_report_release(report);
}

static void a_type_cannot_multiply_its_fields(void **state) {
    bench *self = *state;
    eddy_field fields[2] = {
        {eddy_bytes_of("a"), struct_of(self, struct_of(self, U64, 2000), 2000)}};
    fields[1] = fields[0];
    const eddy_dtype *dtype = NULL;
    assert_fails(eddy_dtype_struct(&dtype, self->context, fields, 2, false, &test_error),
                 EDDY_ELIMIT, "limit of 4194304");
}

static void a_nul_in_a_name_does_not_reach_arrow(void **state) {
    bench *self = *state;
    eddy_field field = {{(const uint8_t *)"a\0b", 3}, U64};
    const eddy_dtype *dtype = NULL;
    keep(self, &dtype, eddy_dtype_struct(&dtype, self->context, &field, 1, false, &test_error));
    struct ArrowSchema schema;
    assert_fails(eddy_dtype_to_arrow(&schema, self->context, dtype, 0, &test_error),
                 EDDY_EUNSUPPORTED, "NUL in the name that starts \"a\"");
}

#define bomb_test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        bomb_test(patch_counts),
        bomb_test(the_limit_can_be_raised),
        bomb_test(the_limit_is_for_each_batch),
        bomb_test(run_counts),
        bomb_test(dictionary_sizes),
        bomb_test(list_elements),
        bomb_test(null_lists_of_a_fixed_size),
        bomb_test(a_constant_string_in_many_rows),
        bomb_test(compressed_strings),
        bomb_test(zstd_frames),
        bomb_test(shared_tables_and_segments),
        bomb_test(overlapping_segments),
        bomb_test(any_number_of_rows_can_be_claimed),
        bomb_test(a_type_cannot_multiply_its_fields),
        bomb_test(a_nul_in_a_name_does_not_reach_arrow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
