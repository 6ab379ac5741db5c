#include "support/text_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static eddy_status read_text(void *user, const eddy_read_request *requests, size_t count,
                             eddy_error *err) {
    (void)err;
    test_text *text = user;
    if (++text->reads == text->failing_read)
        return EDDY_EIO;
    for (size_t i = 0; i < count; i++)
        memcpy(requests[i].into, text->bytes.data + requests[i].offset, requests[i].size);
    return EDDY_OK;
}

eddy_status test_text_open(eddy_text_reader **out, eddy_context *context, test_text *text,
                           eddy_text_reader_options options, eddy_error *err) {
    eddy_host_source source = {.struct_size = sizeof source,
                               .read = read_text,
                               .user = text,
                               .size = text->bytes.size,
                               .name = "sample"};
    options.struct_size = sizeof options;
    return eddy_text_reader_open_source(out, context, &source, &options, err);
}

static int append(void *stream, const void *text, size_t size) {
    return fwrite(text, 1, size, stream) != size;
}

static eddy_status show(char **out, eddy_context *context, eddy_text_reader *reader,
                        eddy_error *err) {
    size_t size;
    FILE *stream = open_memstream(out, &size);
    if (stream == NULL)
        abort();
    const eddy_dtype *dtype = eddy_text_reader_dtype(reader);
    char name[2000];
    eddy_dtype_format(name, sizeof name, dtype);
    (void)fprintf(stream, "%s\n", name);
    eddy_text_writer_options options = {.struct_size = sizeof options,
                                        .format = EDDY_TEXT_JSON_LINES};
    eddy_text_writer *writer = NULL;
    eddy_status status =
        eddy_text_writer_new(&writer, context, append, stream, dtype, &options, err);
    for (bool has_more = true; has_more && status == EDDY_OK;) {
        eddy_array *batch = NULL;
        status = eddy_text_reader_next(&batch, reader, err);
        has_more = batch != NULL;
        if (status == EDDY_OK)
            status = has_more ? eddy_text_writer_append(writer, batch, err)
                              : eddy_text_writer_finish(writer, err);
        eddy_array_release(batch);
    }
    eddy_text_writer_release(writer);
    (void)fclose(stream);
    return status;
}

eddy_status test_text_read(char **out, eddy_context *context, test_text *text,
                           eddy_text_reader_options options, eddy_error *err) {
    *out = NULL;
    eddy_text_reader *reader = NULL;
    eddy_status status = test_text_open(&reader, context, text, options, err);
    if (status == EDDY_OK)
        status = show(out, context, reader, err);
    if (status != EDDY_OK && reader != NULL && eddy_text_reader_can_restart(reader)) {
        free(*out);
        *out = NULL;
        text->restarts++;
        status = eddy_text_reader_restart(reader, err);
        if (status == EDDY_OK)
            status = show(out, context, reader, err);
    }
    eddy_text_reader_release(reader);
    return status;
}
