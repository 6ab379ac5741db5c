#include "eddy/ipc.h"

#include "base/options.h"
#include "base/watch.h"
#include "file/ipc_message.h"
#include "file/write/segment_writer.h"
#include "io/sink.h"
#include "types/wire_forms.h"

struct eddy_ipc_writer {
    eddy_context *context;
    eddy_sink *sink;
    const eddy_dtype *dtype;
    eddy_segment_form form;
    eddy_flat_builder builder;
    eddy_error failure; // Of the sink, which may have taken part of a message.
};

// `header` has been built in the writer's builder.
static eddy_status send_message(eddy_ipc_writer *writer, eddy_ipc_tag tag, eddy_flat_ref header,
                                eddy_bytes body, eddy_error *err) {
    eddy_flat_slot slots[] = {
        [EDDY_IPC_TAG_SLOT] = eddy_flat_uint(tag, 1),
        [EDDY_IPC_HEADER_SLOT] = eddy_flat_child(header),
        [EDDY_IPC_BODY_SIZE_SLOT] = eddy_flat_uint(body.size, sizeof(uint64_t)),
    };
    eddy_flat_ref root = eddy_flat_table(&writer->builder, slots, EDDY_COUNT_OF(slots));
    eddy_bytes message;
    EDDY_TRY(eddy_flat_finish(&message, &writer->builder, root, err));
    uint32_t size = (uint32_t)message.size;
    eddy_bytes pieces[] = {{(const uint8_t *)&size, sizeof size}, message, body};
    eddy_status status =
        writer->sink->write(writer->sink, pieces, EDDY_COUNT_OF(pieces), &writer->failure);
    if (status != EDDY_OK && err != NULL)
        *err = writer->failure;
    return status;
}

static eddy_status send_dtype(eddy_ipc_writer *writer, eddy_error *err) {
    eddy_flat_builder builder = {.context = writer->context};
    eddy_bytes body;
    eddy_status status =
        eddy_flat_finish(&body, &builder, eddy_dtype_to_flatbuffer(&builder, writer->dtype), err);
    if (status == EDDY_OK)
        status = send_message(writer, EDDY_IPC_DTYPE, eddy_flat_table(&writer->builder, NULL, 0),
                              body, err);
    eddy_flat_release(&builder);
    return status;
}

eddy_status eddy_ipc_writer_new(eddy_ipc_writer **out, eddy_context *context, eddy_byte_sink *sink,
                                void *user, const eddy_dtype *dtype,
                                const eddy_ipc_writer_options *options, eddy_error *err) {
    *out = NULL;
    eddy_ipc_writer_options chosen;
    EDDY_TRY(eddy_options_copy(&chosen, sizeof chosen, options, err));
    unsigned oldest_reader = 0;
    EDDY_TRY(eddy_release_parse(&oldest_reader, chosen.oldest_reader, err));
    EDDY_TRY(eddy_dtype_check_storable(dtype, oldest_reader, err));
    eddy_ipc_writer *writer = eddy_allocate_zeroed(context, sizeof *writer);
    if (writer == NULL)
        return eddy_fail_memory(err);
    writer->context = eddy_context_retain(context);
    writer->dtype = eddy_dtype_retain(dtype);
    writer->form =
        (eddy_segment_form){.oldest_reader = oldest_reader,
                            .is_packed = true,
                            .registrar = chosen.keep_registered_encodings ? context : NULL};
    writer->builder.context = context;
    eddy_status status = eddy_sink_open_callback(&writer->sink, context, sink, user, err);
    if (status == EDDY_OK)
        status = send_dtype(writer, err);
    if (status == EDDY_OK)
        *out = writer;
    else
        eddy_ipc_writer_release(writer);
    return status;
}

void eddy_ipc_writer_release(eddy_ipc_writer *writer) {
    if (writer == NULL)
        return;
    eddy_context *context = writer->context;
    if (writer->sink != NULL)
        writer->sink->close(writer->sink);
    eddy_flat_release(&writer->builder);
    eddy_dtype_release(writer->dtype);
    eddy_free(context, writer, sizeof *writer);
    eddy_context_release(context);
}

static eddy_status send_segment(eddy_ipc_writer *writer, eddy_segment *segment, eddy_error *err) {
    eddy_encodings_used encodings = {0};
    if (!eddy_segment_number(segment, &encodings))
        return eddy_fail_too_many_encodings(err);
    eddy_flat_builder *builder = &writer->builder;
    eddy_flat_clear(builder);
    eddy_flat_ref ids[EDDY_COUNT_OF(encodings.items)] = {0};
    for (size_t i = 0; i < encodings.count; i++)
        ids[i] = eddy_flat_string(builder, eddy_bytes_of(encodings.items[i]->id));
    eddy_flat_slot slots[] = {
        [EDDY_IPC_ROW_COUNT_SLOT] = eddy_flat_uint(segment->row_count, sizeof(uint32_t)),
        [EDDY_IPC_ENCODINGS_SLOT] =
            eddy_flat_child(eddy_flat_children(builder, ids, encodings.count)),
    };
    return send_message(writer, EDDY_IPC_ARRAY,
                        eddy_flat_table(builder, slots, EDDY_COUNT_OF(slots)),
                        eddy_buffer_bytes(segment->bytes), err);
}

eddy_status eddy_ipc_writer_append(eddy_ipc_writer *writer, const eddy_array *array,
                                   eddy_error *err) {
    if (writer->failure.status != EDDY_OK) {
        if (err != NULL)
            *err = writer->failure;
        return writer->failure.status;
    }
    bool loses_nulls = array->dtype->is_nullable && !writer->dtype->is_nullable;
    if (loses_nulls || !eddy_dtype_same_type(array->dtype, writer->dtype))
        return eddy_fail(err, EDDY_ETYPE, "the stream holds %s, and the array is %s",
                         eddy_dtype_describe(writer->dtype).text,
                         eddy_dtype_describe(array->dtype).text);
    if (array->length > UINT32_MAX)
        return eddy_fail(err, EDDY_ELIMIT, "an array in a stream has fewer than 2^32 rows");
    EDDY_TRY(eddy_poll(writer->context, err));
    eddy_segment segment;
    EDDY_TRY(eddy_segment_serialize_as(&segment, array, writer->form, err));
    eddy_status status = send_segment(writer, &segment, err);
    eddy_segment_release(&segment);
    return status;
}
