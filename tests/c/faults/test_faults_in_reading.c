// Opening, describing, scanning and checking files, and reading streams and text.
#include "file/sample_file.h"
#include "tables.h"

static const char *const FILES[] = {
    "tests/fuzz/all_types.vortex",         "tests/fixtures/arrow_types.vortex",
    "tests/fixtures/default.vortex",       "tests/fixtures/compact.vortex",
    "tests/fixtures/oldest_reader.vortex", "examples/lineitem.vortex",
};

typedef struct query {
    eddy_bytes bytes;
    const char *path;
    eddy_scan_options options;
} query;

static eddy_status open_source(eddy_file **out, const eddy_bytes *bytes) {
    eddy_host_source source = faulty_source(bytes);
    return eddy_file_open_source(out, held.context, &source, NULL, &test_error);
}

static eddy_status open_file(const query *given) {
    MAKE(held.files[0], open_source(&held.files[0], &given->bytes));
    return EDDY_OK;
}

static eddy_status read_batches(const eddy_file *file, eddy_scan_options options) {
    options.struct_size = sizeof options;
    options.row_index_name = "at";
    MAKE(held.scan, eddy_scan_new(&held.scan, file, &options, &test_error));
    for (;;) {
        eddy_array **batch = new_array();
        MAKE(*batch, eddy_scan_next(batch, held.scan, &test_error));
        if (*batch == NULL)
            return EDDY_OK;
        note_array(*batch);
    }
}

// A failed scan must leave nothing wrong in the file's cache, so another scan follows it.
static eddy_status scan(const void *input) {
    const query *given = input;
    PART(open_file(given));
    if (read_batches(held.files[0], given->options) == EDDY_OK)
        return EDDY_OK;
    eddy_scan_release(held.scan);
    forget_result();
    return read_batches(held.files[0], given->options);
}

static eddy_status scan_several(const void *input) {
    const query *given = input;
    eddy_file **files = held.files;
    MAKE(files[0], eddy_file_open(&files[0], held.context, given->path, NULL, &test_error));
    MAKE(files[1], eddy_file_open_memory(&files[1], held.context, given->bytes, NULL, &test_error));
    const char *other = repository_path("tests/fixtures/arrow_types.vortex");
    MAKE(files[2], eddy_file_open(&files[2], held.context, other, NULL, &test_error));
    MAKE(files[3], eddy_file_concatenate(&files[3], files, 3, &test_error));
    return read_batches(files[3], given->options);
}

// Gives a stream's failure the form of any other.
static eddy_status from_stream(int code) {
    if (code == 0)
        return EDDY_OK;
    const char *message = held.stream.get_last_error(&held.stream);
    test_error.status = code == ENOMEM ? EDDY_ENOMEM : code == EIO ? EDDY_EIO : EDDY_ECORRUPT;
    test_error.os_error = FAULTY_ERRNO;
    (void)snprintf(test_error.message, sizeof test_error.message, "%s", message ? message : "");
    return test_error.status;
}

static eddy_status stream(const void *input) {
    const query *given = input;
    PART(open_file(given));
    eddy_scan_options options = given->options;
    options.struct_size = sizeof options;
    MAKE(held.scan, eddy_scan_new(&held.scan, held.files[0], &options, &test_error));
    eddy_scan_into_stream(&held.stream, held.scan);
    held.scan = NULL;
    STEP(from_stream(held.stream.get_schema(&held.stream, &held.schema)));
    for (;;) {
        STEP(from_stream(held.stream.get_next(&held.stream, &held.data)));
        if (held.data.release == NULL)
            return EDDY_OK;
        for (int64_t i = 0; i < held.data.n_children; i++) {
            note_number(held.data.children[i]->length);
            note_number(held.data.children[i]->dictionary != NULL);
        }
        held.data.release(&held.data);
    }
}

static bool note_split(void *user, eddy_row_range rows) {
    (void)user;
    note_bytes(&rows, sizeof rows);
    return true;
}

static void note_statistics(const eddy_statistics *statistics) {
    note_scalar(statistics->min);
    note_scalar(statistics->max);
    note_number(statistics->has_null_count ? statistics->null_count : UINT64_MAX);
}

static eddy_status plan(const void *input) {
    const query *given = input;
    PART(open_file(given));
    const eddy_file *file = held.files[0];
    eddy_split_options options = {sizeof options, .rows = 700, .where = given->options.where};
    STEP((forget_result(), eddy_file_splits(file, &options, note_split, NULL, &test_error)));
    bool can_match = false;
    STEP(eddy_file_can_match(&can_match, file, options.where, NULL, &test_error));
    note_number(can_match);
    MAKE(held.metadata, eddy_file_metadata(&held.metadata, file, &test_error));
    note_number(eddy_metadata_count(held.metadata));
    for (size_t i = 0; i < eddy_dtype_field_count(eddy_file_dtype(file)); i++) {
        size_t path[] = {i, 0};
        const eddy_dtype *dtype = eddy_dtype_field(eddy_file_dtype(file), i).dtype;
        size_t depth = eddy_dtype_kind(dtype) == EDDY_KIND_STRUCT ? 2 : 1;
        STEP(eddy_file_statistics(&held.statistics, file, path, depth, &test_error));
        note_statistics(&held.statistics);
        eddy_statistics_release(&held.statistics);
    }
    return EDDY_OK;
}

static eddy_status inspect(const void *input) {
    PART(open_file(input));
    const eddy_file *file = held.files[0];
    for (size_t i = 0; i < eddy_dtype_field_count(eddy_file_dtype(file)); i++) {
        eddy_column_report_release(held.report);
        MAKE(held.report, eddy_file_inspect(&held.report, file, i, &test_error));
        note_number(held.report->plain_size);
        note_number(held.report->problem != NULL);
        note_statistics(held.report->statistics);
    }
    return EDDY_OK;
}

static bool note_finding(void *user, const eddy_finding *finding) {
    (void)user;
    note_bytes(finding->message, strlen(finding->message));
    return true;
}

static eddy_status verify(const void *input) {
    PART(open_file(input));
    STEP((forget_result(), eddy_file_verify(held.files[0], NULL, note_finding, NULL, &test_error)));
    return EDDY_OK;
}

// Leaves the parenthesis of filter_for(), which does not name the row index.
static void column_filter(char *out, size_t capacity, const char *path) {
    assert_ok(eddy_context_new(&held.context, NULL, &test_error));
    assert_ok(eddy_file_open(&held.files[0], held.context, path, NULL, &test_error));
    char whole[4096];
    filter_for(whole, sizeof whole, held.files[0]);
    (void)snprintf(out, capacity, "(%s", strchr(whole, '"'));
    release_held();
}

static void check_file(const char *name, const sample *source) {
    static const eddy_row_range ROWS[] = {{3, 4}, {1, 3}, {3, 4}};
    static const uint64_t DELETED[] = {2, 0};
    char where[4096];
    column_filter(where, sizeof where, source->path);
    const struct {
        const char *name;
        scenario *run;
        eddy_scan_options options;
    } cases[] = {
        {"scan", scan, {.limit = 50, .has_limit = true}},
        {"take",
         scan,
         {.rows = ROWS, .row_range_count = 3, .has_rows = true, .strings = EDDY_STRINGS_VIEW}},
        {"filter", scan, {.where = where, .limit = 30, .has_limit = true}},
        {"sparse filter", scan, {.where = "at % 97 = 2", .keep_dictionaries = true}},
        {"aggregate",
         scan,
         {.select = "count(*), max(at + 1)",
          .where = where,
          .deleted_rows = DELETED,
          .deleted_row_count = 2}},
        {"two threads", scan, {.where = "at % 199 < 3", .threads = 2}},
        {"several files", scan_several, {.where = "at % 199 = 2", .keep_dictionaries = true}},
        {"stream", stream, {.limit = 9, .has_limit = true, .keep_dictionaries = true}},
        {"plan", plan, {.where = where}},
        {"inspect", inspect, {0}},
        {"verify", verify, {0}},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(cases); i++) {
        query given = {{source->bytes, source->size}, source->path, cases[i].options};
        // The types of these two conflict.
        if (cases[i].run != scan_several || name != FILES[0])
            check_faults(cases[i].run, &given, "%s of %s", cases[i].name, name);
    }
}

static void test_files(void **state) {
    (void)state;
    for (size_t i = 0; i < EDDY_COUNT_OF(FILES); i++) {
        sample source = sample_load(repository_path(FILES[i]));
        check_file(FILES[i], &source);
        sample_release(&source);
    }
}

static void test_queries(void **state) {
    (void)state;
    static const char *const QUERIES[][2] = {
        {"id, upper(word), length(phrase), cents * 2", "id BETWEEN 3000 AND 3090 AND small > 0"},
        {"count(word), min(day), max(price), null_count(rare), min(phrase), sum(cents)", NULL},
        {"count(DISTINCT word), avg(real) FILTER (WHERE flag), last(phrase)", "runs > 7"},
        {"id", "word ILIKE 'R%' AND year(stamp) = 2022 AND phrase LIKE '%r 10%' AND rare IS NULL"},
        {"phrase", "phrase > 'amber 1' AND phrase < 'amber 11' AND word IN ('amber', 'river')"},
    };
    for (size_t file = 2; file <= 4; file++) {
        sample source = sample_load(repository_path(FILES[file]));
        for (size_t i = 0; i < EDDY_COUNT_OF(QUERIES); i++) {
            query given = {.bytes = {source.bytes, source.size},
                           .options = {.select = QUERIES[i][0], .where = QUERIES[i][1]}};
            check_faults(scan, &given, "%s of %s", QUERIES[i][0], FILES[file]);
        }
        sample_release(&source);
    }
}

static eddy_status read_ipc(const void *input) {
    eddy_bytes unread = *(const eddy_bytes *)input;
    ONCE(eddy_ipc_reader_new(&held.ipc_reader, held.context, faulty_stream, &unread, &test_error));
    for (;;) {
        eddy_array **array = new_array();
        MAKE(*array, eddy_ipc_reader_next(array, held.ipc_reader, &test_error));
        if (*array == NULL)
            return EDDY_OK;
        note_array(*array);
    }
}

static void test_ipc_streams(void **state) {
    (void)state;
    for (table_form form = PLAIN; form <= COMPRESSED; form++) {
        eddy_bytes bytes = all_types_stream(form);
        check_faults(read_ipc, &bytes, "IPC stream %d", form);
        free_bytes(bytes);
    }
}

typedef struct text {
    eddy_bytes bytes;
    eddy_text_reader_options options;
} text;

static eddy_status open_text(const text *given) {
    eddy_host_source source = faulty_source(&given->bytes);
    return eddy_text_reader_open_source(&held.text_reader, held.context, &source, &given->options,
                                        &test_error);
}

static eddy_status read_text(const void *input) {
    MAKE(held.text_reader, open_text(input));
    for (;;) {
        eddy_array **batch = new_array();
        MAKE(*batch, eddy_text_reader_next(batch, held.text_reader, &test_error));
        if (*batch == NULL)
            return EDDY_OK;
        note_array(*batch);
    }
}

static void test_text(void **state) {
    (void)state;
    eddy_bytes table = all_types_stream(PLAIN);
    for (eddy_text_format format = EDDY_TEXT_CSV; format <= EDDY_TEXT_JSON_LINES; format++) {
        text given = {table_text(table, format),
                      {.struct_size = sizeof given.options, .format = format, .batch_bytes = 4096}};
        for (unsigned threads = 1; threads <= 2; threads++) {
            given.options.threads = threads;
            given.options.is_provisional = threads == 2;
            check_faults(read_text, &given, "text of format %d on %u threads", format, threads);
        }
        free_bytes(given.bytes);
    }
    free_bytes(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_files),
        cmocka_unit_test(test_queries),
        cmocka_unit_test(test_ipc_streams),
        cmocka_unit_test(test_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
