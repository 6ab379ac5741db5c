// Every single bit of small files that Eddy wrote is flipped in turn. Whatever opening and
// verifying let pass must leave the rows, the schema, the metadata and the statistics as they were.
#include "sample_file.h"
#include "written_file.h"

enum {
    ROWS = 200,
    COLUMNS = 3
};

static void keep_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static void keep_array(struct ArrowArray *array) {
    array->release = NULL;
}

static struct ArrowSchema field_of(const char *name, const char *format, int64_t flags) {
    return (struct ArrowSchema){
        .name = name, .format = format, .flags = flags, .release = keep_schema};
}

static struct ArrowArray array_of(const void **buffers, int64_t count) {
    return (struct ArrowArray){.length = ROWS,
                               .null_count = buffers[0] != NULL ? -1 : 0,
                               .n_buffers = count,
                               .buffers = buffers,
                               .release = keep_array};
}

// The large string and the duration are types that only the recorded Arrow schema restores.
static written write_sample(eddy_context *context, eddy_writer_options options) {
    static const char WORDS[][4] = {"oak", "elm", "fir"};
    uint8_t valid[ROWS / 8];
    double prices[ROWS];
    int64_t waits[ROWS];
    int64_t offsets[ROWS + 1] = {0};
    char text[3 * ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        valid[row / 8] = (uint8_t)(scrambled(row / 8) | 0x55);
        prices[row] = (double)(scrambled(row) % 50) / 4;
        waits[row] = (int64_t)(1000 * row + scrambled(row) % 3);
        memcpy(text + 3 * row, WORDS[scrambled(row) % 3], 3);
        offsets[row + 1] = offsets[row] + 3;
    }
    struct ArrowSchema fields[] = {field_of("price", "g", ARROW_FLAG_NULLABLE),
                                   field_of("wait", "tDm", 0), field_of("tree", "U", 0)};
    struct ArrowSchema schema = field_of("", "+s", 0);
    schema.n_children = COLUMNS;
    schema.children = (struct ArrowSchema *[]){&fields[0], &fields[1], &fields[2]};
    struct ArrowArray columns[] = {array_of((const void *[]){valid, prices}, 2),
                                   array_of((const void *[]){NULL, waits}, 2),
                                   array_of((const void *[]){NULL, offsets, text}, 3)};
    struct ArrowArray batch = array_of((const void *[]){NULL}, 1);
    batch.n_children = COLUMNS;
    batch.children = (struct ArrowArray *[]){&columns[0], &columns[1], &columns[2]};

    options.struct_size = sizeof options;
    options.zone_rows = ROWS / 2;
    options.metadata = &(eddy_key_value){eddy_bytes_of("note"), eddy_bytes_of("hello")};
    options.metadata_count = 1;
    written file = {0};
    eddy_writer *writer = NULL;
    assert_ok(eddy_writer_open_arrow_sink(&writer, context, keep_bytes, &file, &schema, &options,
                                          &test_error));
    assert_ok(eddy_writer_append_arrow(writer, NULL, &batch, &test_error));
    assert_ok(eddy_writer_finish(writer, &test_error));
    eddy_writer_release(writer);
    return file;
}

static void add_schema(uint64_t *digest, const eddy_file *file) {
    eddy_scan *scan = NULL;
    struct ArrowSchema schema;
    assert_ok(eddy_scan_new(&scan, file, NULL, &test_error));
    assert_ok(eddy_scan_schema(&schema, scan, &test_error));
    for (int64_t i = 0; i < schema.n_children; i++) {
        const struct ArrowSchema *field = schema.children[i];
        add_to_digest(digest, field->name, strlen(field->name));
        add_to_digest(digest, field->format, strlen(field->format));
        add_to_digest(digest, &field->flags, sizeof field->flags);
    }
    schema.release(&schema);
    eddy_scan_release(scan);
}

static uint64_t digest_results(eddy_context *context, const eddy_file *file) {
    static const eddy_scan_options QUERIES[] = {
        {.no_checksums = true},
        {.no_checksums = true, .where = "price > 6 AND tree <> 'elm'"},
        {.no_checksums = true, .select = "count(price), min(price), max(price), max(tree)"},
    };
    uint64_t digest = 0;
    for (size_t i = 0; i < EDDY_COUNT_OF(QUERIES); i++) {
        uint64_t rows = 0;
        assert_ok(digest_of(&rows, context, file, QUERIES[i], &test_error));
        digest = digest * 31 + rows;
    }
    add_schema(&digest, file);
    eddy_metadata *metadata = NULL;
    assert_ok(eddy_file_metadata(&metadata, file, &test_error));
    for (size_t i = 0; i < eddy_metadata_count(metadata); i++) {
        eddy_key_value pair = eddy_metadata_pairs(metadata)[i];
        add_to_digest(&digest, pair.key.data, pair.key.size);
        add_to_digest(&digest, pair.value.data, pair.value.size);
    }
    eddy_metadata_release(metadata);
    return digest;
}

static bool stop_at_fault(void *user, const eddy_finding *finding) {
    (void)user;
    return finding->status == EDDY_OK;
}

// Gives false if opening or verifying finds a fault.
static bool passes(uint64_t *digest, eddy_context *context, const written *sample_bytes) {
    eddy_file *file = NULL;
    eddy_bytes bytes = {sample_bytes->data, sample_bytes->size};
    eddy_status status = eddy_file_open_memory(&file, context, bytes, NULL, &test_error);
    if (status == EDDY_OK)
        status = eddy_file_verify(file, NULL, stop_at_fault, NULL, &test_error);
    if (status == EDDY_OK)
        *digest = digest_results(context, file);
    eddy_file_release(file);
    assert_true(status != EDDY_ENOMEM && status != EDDY_EIO);
    return status == EDDY_OK;
}

static void flip_each_bit(eddy_context *context, eddy_writer_options options) {
    written file = write_sample(context, options);
    uint64_t expected = 0;
    assert_true(passes(&expected, context, &file));
    size_t caught = 0;
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        uint64_t digest = expected;
        caught += !passes(&digest, context, &file);
        if (digest != expected)
            fail_msg("bit %zu of byte %zu changes a result, and is not caught", bit % 8, bit / 8);
        file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    // The rest is the padding between segments, and the first four bytes.
    assert_in_range(caught, 7 * file.size, 8 * file.size);
    free(file.data);
}

static void in_a_default_file(void **state) {
    flip_each_bit(*state, (eddy_writer_options){0});
}

static void in_a_compact_file(void **state) {
    flip_each_bit(*state, (eddy_writer_options){.compact = true});
}

static void in_a_file_for_the_oldest_reader(void **state) {
    flip_each_bit(*state, (eddy_writer_options){.oldest_reader = "0.36"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(in_a_default_file),
        context_test(in_a_compact_file),
        context_test(in_a_file_for_the_oldest_reader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
