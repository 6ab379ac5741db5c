// Two bytes of options, and a CSV file. Reading it whole and reading it in tiny chunks, with
// provisional types, must give the same table or both fail.
#include "base/basics.h"
#include "eddy/text_reader.h"
#include "fuzz.h"

typedef struct outcome {
    eddy_status status;
    uint64_t hash; // Of the dtype and the rows, as text.
} outcome;

static eddy_status read_bytes(void *user, const eddy_read_request *requests, size_t count,
                              eddy_error *err) {
    (void)err;
    const eddy_bytes *file = user;
    for (size_t i = 0; i < count; i++)
        eddy_copy(requests[i].into, file->data + requests[i].offset, requests[i].size);
    return EDDY_OK;
}

static int add_to_hash(void *user, const void *text, size_t size) {
    uint64_t *hash = user;
    for (size_t i = 0; i < size; i++)
        *hash = (*hash ^ ((const uint8_t *)text)[i]) * 0x100000001b3;
    return 0;
}

static outcome digest(eddy_context *context, eddy_text_reader *reader, bool exports) {
    outcome got = {.hash = 1};
    char said[1000];
    eddy_text_reader_describe(said, sizeof said, reader);
    const eddy_dtype *dtype = eddy_text_reader_dtype(reader);
    eddy_dtype_format(said, sizeof said, dtype);
    add_to_hash(&got.hash, said, strlen(said));
    eddy_text_writer_options options = {.struct_size = sizeof options,
                                        .format = EDDY_TEXT_JSON_LINES};
    eddy_text_writer *writer = NULL;
    got.status = eddy_text_writer_new(&writer, context, add_to_hash, &got.hash, dtype, &options,
                                      &fuzz_error);
    for (bool has_more = true; has_more && got.status == EDDY_OK;) {
        eddy_array *batch = NULL;
        got.status = eddy_text_reader_next(&batch, reader, &fuzz_error);
        has_more = batch != NULL;
        if (has_more && exports)
            fuzz_export(batch, EDDY_STRINGS_DEFAULT);
        if (got.status == EDDY_OK)
            got.status = has_more ? eddy_text_writer_append(writer, batch, &fuzz_error)
                                  : eddy_text_writer_finish(writer, &fuzz_error);
        eddy_array_release(batch);
    }
    eddy_text_writer_release(writer);
    return got;
}

static outcome read_table(eddy_context *context, eddy_bytes file,
                          const eddy_text_reader_options *options) {
    eddy_host_source source = {
        .struct_size = sizeof source, .read = read_bytes, .user = &file, .size = file.size};
    eddy_text_reader *reader = NULL;
    outcome got = {
        .status = eddy_text_reader_open_source(&reader, context, &source, options, &fuzz_error)};
    if (got.status == EDDY_OK)
        got = digest(context, reader, !options->is_provisional);
    if (got.status != EDDY_OK && reader != NULL && eddy_text_reader_can_restart(reader)) {
        got.status = eddy_text_reader_restart(reader, &fuzz_error);
        if (got.status == EDDY_OK)
            got = digest(context, reader, false);
        if (eddy_text_reader_can_restart(reader))
            fuzz_report("types that came from all of the text did not hold");
    }
    fuzz_ok(got.status);
    eddy_text_reader_release(reader);
    return got;
}

static eddy_text_reader_options options_from(uint64_t bits) {
    static const eddy_column_type TYPES[] = {
        {"a", "DECIMAL(9, 2)"}, {"a", "TIMESTAMPTZ"}, {"a", "UTINYINT"}};
    static const char *const NULLS[] = {"-"};
    size_t type = bits >> 12 & 3;
    return (eddy_text_reader_options){
        .struct_size = sizeof(eddy_text_reader_options),
        .delimiter = "\0,; "[bits & 3],
        .escape = bits & 4 ? '\\' : 0,
        .pad_rows = bits & 8,
        .header = (eddy_text_choice)((bits >> 4 & 3) % 3),
        .date_order = (eddy_date_order)(bits >> 6 & 3),
        .decimal_mark = "\0.,"[bits >> 8 & 3],
        .has_null_values = bits >> 10 & 1,
        .null_values = bits >> 10 & 1 ? NULLS : NULL,
        .null_value_count = bits >> 10 & 1,
        .has_skip_rows = bits >> 11 & 1,
        .skip_rows = bits >> 11 & 1,
        .column_types = &TYPES[type % 3],
        .column_type_count = type > 0,
    };
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    eddy_context *context = fuzz_start(size);
    eddy_bytes file = {data, size};
    eddy_text_reader_options options = options_from(fuzz_take_number(&file, 2));
    outcome whole = read_table(context, file, &options);
    if (whole.status == EDDY_ECORRUPT && ends_with(fuzz_error.message, "from earlier rows"))
        fuzz_report("a cell does not fit the type that was detected from it");
    options.is_provisional = true;
    options.batch_bytes = 1 + size % 23;
    outcome pieces = read_table(context, file, &options);
    bool has_run_out = whole.status == EDDY_ENOMEM || pieces.status == EDDY_ENOMEM;
    if (!has_run_out && ((whole.status == EDDY_OK) != (pieces.status == EDDY_OK) ||
                         (whole.status == EDDY_OK && whole.hash != pieces.hash)))
        fuzz_report("the table depends on how the text is cut");
    fuzz_finish(context);
    return 0;
}
