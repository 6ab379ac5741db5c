// JSON text. Where the chunks end must change nothing, and what is written must read back.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "eddy/text_reader.h"
#include "fuzz.h"

typedef struct outcome {
    eddy_status status;
    uint64_t rows;
    bool has_map; // Whether objects are a map may depend on the sample.
    char *text;
    size_t size;
} outcome;

static eddy_status read_bytes(void *user, const eddy_read_request *requests, size_t count,
                              eddy_error *err) {
    (void)err;
    const eddy_bytes *input = user;
    for (size_t i = 0; i < count; i++)
        memcpy(requests[i].into, input->data + requests[i].offset, requests[i].size);
    return EDDY_OK;
}

static int write_bytes(void *stream, const void *text, size_t size) {
    if (fwrite(text, 1, size, stream) != size)
        fuzz_report("cannot keep the text");
    return 0;
}

static eddy_status copy_rows(outcome *out, eddy_context *context, eddy_text_reader *reader,
                             eddy_text_writer_options options) {
    free(out->text);
    *out = (outcome){0};
    char description[4000];
    eddy_text_reader_describe(description, sizeof description, reader);
    out->has_map = strstr(description, "map") != NULL;
    FILE *stream = open_memstream(&out->text, &out->size);
    eddy_text_writer *writer;
    options.struct_size = sizeof options;
    eddy_status status =
        eddy_text_writer_new(&writer, context, write_bytes, stream, eddy_text_reader_dtype(reader),
                             &options, &fuzz_error);
    for (bool has_more = true; status == EDDY_OK && has_more;) {
        eddy_array *batch;
        status = eddy_text_reader_next(&batch, reader, &fuzz_error);
        has_more = batch != NULL;
        if (has_more) {
            out->rows += eddy_array_length(batch);
            status = eddy_text_writer_append(writer, batch, &fuzz_error);
        }
        eddy_array_release(batch);
    }
    if (status == EDDY_OK)
        status = eddy_text_writer_finish(writer, &fuzz_error);
    eddy_text_writer_release(writer);
    fclose(stream);
    return status;
}

static outcome convert(eddy_context *context, eddy_bytes input, size_t batch_bytes,
                       eddy_text_writer_options writing) {
    eddy_host_source source = {.struct_size = sizeof source,
                               .read = read_bytes,
                               .user = &input,
                               .size = input.size,
                               .name = "input"};
    eddy_text_reader_options options = {.struct_size = sizeof options,
                                        .format = EDDY_TEXT_JSON_LINES,
                                        .is_provisional = batch_bytes > 0,
                                        .batch_bytes = batch_bytes};
    outcome result = {0};
    eddy_text_reader *reader;
    eddy_status status =
        eddy_text_reader_open_source(&reader, context, &source, &options, &fuzz_error);
    while (status == EDDY_OK) {
        status = copy_rows(&result, context, reader, writing);
        if (status == EDDY_OK || !eddy_text_reader_can_restart(reader))
            break;
        status = eddy_text_reader_restart(reader, &fuzz_error);
    }
    eddy_text_reader_release(reader);
    if (status != EDDY_OK && strstr(fuzz_error.message, "was taken to be") != NULL &&
        strstr(fuzz_error.message, ", near `") == NULL)
        fuzz_report("a value does not fit a type that was chosen for all of them");
    fuzz_ok(status);
    result.status = status;
    return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    eddy_context *context = fuzz_start(size);
    eddy_bytes input = {data, size};
    const eddy_text_writer_options as_json = {.format = EDDY_TEXT_JSON_LINES};
    outcome whole = convert(context, input, 0, as_json);
    outcome cut = convert(context, input, 1 + size % 61 + size / 20, as_json);
    if (whole.status != EDDY_ENOMEM && cut.status != EDDY_ENOMEM &&
        (whole.status == EDDY_OK) != (cut.status == EDDY_OK))
        fuzz_report("the size of the chunks decides whether the text is read");
    if (whole.status == EDDY_OK && cut.status == EDDY_OK) {
        if (whole.rows != cut.rows ||
            (!whole.has_map && !cut.has_map && strcmp(whole.text, cut.text) != 0))
            fuzz_report("the size of the chunks changes the rows");
        const eddy_text_writer_options as_csv = {.spreadsheet = size % 2 == 0};
        outcome again =
            convert(context, (eddy_bytes){(uint8_t *)whole.text, whole.size}, 0, as_csv);
        if (again.status == EDDY_ECORRUPT || (again.status == EDDY_OK && again.rows != whole.rows))
            fuzz_report("what was written does not read back");
        free(again.text);
    }
    free(whole.text);
    free(cut.text);
    fuzz_finish(context);
    return 0;
}
