// What a container writer does until it finishes; footer_writer.c has the rest.
#include "array/edition.h"
#include "base/utf8.h"
#include "file/checksums.h"
#include "file/write/container_writer_state.h"
#include "types/wire_forms.h"

enum {
    // Copying less than this costs less than a system call would.
    SMALL_PIECE = 16 << 10,
    WAITING_LIMIT = 256 << 10,
    MAX_LAYOUTS = 1000000, // Vortex verifies no more tables than this.
    MAX_KEY_SIZE = 64
};

eddy_status eddy_container_writer_new(eddy_container_writer **out, eddy_sink *sink,
                                      const eddy_dtype *dtype, unsigned oldest_reader,
                                      eddy_error *err) {
    *out = NULL;
    eddy_context *context = sink->context;
    eddy_container_writer *writer = eddy_allocate(context, sizeof *writer);
    if (writer == NULL) {
        sink->close(sink);
        return eddy_fail_memory(err);
    }
    *writer = (eddy_container_writer){
        .context = eddy_context_retain(context),
        .sink = sink,
        .dtype = eddy_dtype_retain(dtype),
        .oldest_reader = oldest_reader,
        .layouts = {.context = context},
        .statistics = {.context = context},
        .arena = {.context = context},
    };
    eddy_status status = eddy_dtype_check_storable(dtype, oldest_reader, err);
    if (status == EDDY_OK)
        status = eddy_container_emit(writer, eddy_bytes_of("VTXF"), err);
    if (status == EDDY_OK)
        *out = writer;
    else
        eddy_container_writer_free(writer);
    return status;
}

void eddy_container_writer_free(eddy_container_writer *writer) {
    if (writer == NULL)
        return;
    eddy_context *context = writer->context;
    writer->sink->close(writer->sink);
    eddy_dtype_release(writer->dtype);
    eddy_buffer_release(&writer->waiting.room);
    eddy_buffer_release(&writer->segment_specs.room);
    eddy_buffer_release(&writer->checksums.room);
    eddy_buffer_release(&writer->statistics_entries.room);
    eddy_flat_release(&writer->layouts);
    eddy_flat_release(&writer->statistics);
    eddy_arena_reset(&writer->arena);
    eddy_free(context, writer, sizeof *writer);
    eddy_context_release(context);
}

void eddy_container_omit_checksums(eddy_container_writer *writer) {
    writer->omits_checksums = true;
}

uint64_t eddy_container_writer_size(const eddy_container_writer *writer) {
    return writer->size;
}

static eddy_status write_with_waiting(eddy_container_writer *writer, eddy_bytes bytes,
                                      eddy_error *err) {
    eddy_bytes pieces[] = {eddy_growing_bytes(&writer->waiting), bytes};
    writer->waiting.size = 0;
    return writer->sink->write(writer->sink, pieces, EDDY_COUNT_OF(pieces), err);
}

eddy_status eddy_container_emit(eddy_container_writer *writer, eddy_bytes bytes, eddy_error *err) {
    writer->size += bytes.size;
    if (bytes.size >= SMALL_PIECE || writer->waiting.size + bytes.size > WAITING_LIMIT)
        return write_with_waiting(writer, bytes, err);
    return eddy_growing_append(&writer->waiting, writer->context, bytes.data, bytes.size, err);
}

eddy_status eddy_container_flush(eddy_container_writer *writer, eddy_error *err) {
    return write_with_waiting(writer, (eddy_bytes){0}, err);
}

static uint16_t number_layout(eddy_container_writer *writer, eddy_stored_layout kind) {
    uint16_t number = 0;
    while (number < writer->layout_kind_count && writer->layout_kinds[number] != kind)
        number++;
    if (number == writer->layout_kind_count)
        writer->layout_kinds[writer->layout_kind_count++] = kind;
    return number;
}

// Fills in the first two slots. A builder that has failed says why when it is asked to finish.
static eddy_status add_layout_table(eddy_layout_ref *out, eddy_container_writer *writer,
                                    eddy_stored_layout kind, uint64_t row_count,
                                    eddy_flat_slot slots[5], eddy_error *err) {
    if (++writer->layout_count > MAX_LAYOUTS)
        return eddy_fail(err, EDDY_ELIMIT,
                         "Vortex cannot open a file of more than %d chunks and columns; write "
                         "larger chunks, or several files",
                         MAX_LAYOUTS);
    slots[0] = eddy_flat_uint(number_layout(writer, kind), sizeof(uint16_t));
    slots[1] = eddy_flat_uint(row_count, sizeof(uint64_t));
    *out = eddy_flat_table(&writer->layouts, slots, 5);
    eddy_bytes unused;
    return *out != 0 ? EDDY_OK : eddy_flat_finish(&unused, &writer->layouts, 0, err);
}

static eddy_status append_segment(eddy_layout_ref *out, eddy_container_writer *writer,
                                  eddy_segment *segment, eddy_error *err) {
    static const uint8_t ZEROS[64] = {0};
    if (!eddy_segment_number(segment, &writer->encodings))
        return eddy_fail_too_many_encodings(err);
    uint64_t checksum = eddy_segment_checksum(segment, writer->context->isa);
    uint32_t index = (uint32_t)(writer->checksums.size / sizeof checksum);
    eddy_segment_spec spec = {
        .offset = eddy_align_up(writer->size, segment->alignment),
        .size = (uint32_t)segment->bytes.size,
        .alignment_exponent = (uint8_t)__builtin_ctzll(segment->alignment),
    };
    EDDY_TRY(eddy_growing_append(&writer->segment_specs, writer->context, &spec, sizeof spec, err));
    EDDY_TRY(
        eddy_growing_append(&writer->checksums, writer->context, &checksum, sizeof checksum, err));
    EDDY_TRY(eddy_container_emit(writer, (eddy_bytes){ZEROS, spec.offset - writer->size}, err));
    EDDY_TRY(eddy_container_emit(writer, eddy_buffer_bytes(segment->bytes), err));
    eddy_flat_slot slots[5] = {[4] = eddy_flat_child(eddy_flat_vector(&writer->layouts, &index, 1,
                                                                      sizeof index, sizeof index))};
    return add_layout_table(out, writer, EDDY_STORED_FLAT, segment->row_count, slots, err);
}

eddy_status eddy_container_append(eddy_layout_ref *out, eddy_container_writer *writer,
                                  eddy_segment *segment, eddy_error *err) {
    eddy_status status = append_segment(out, writer, segment, err);
    eddy_segment_release(segment);
    return status;
}

eddy_status eddy_container_add_layout(eddy_layout_ref *out, eddy_container_writer *writer,
                                      eddy_stored_layout kind, uint64_t row_count,
                                      eddy_bytes metadata, const eddy_layout_ref *children,
                                      size_t child_count, eddy_error *err) {
    eddy_flat_builder *builder = &writer->layouts;
    eddy_flat_slot slots[5] = {0};
    if (metadata.size > 0)
        slots[2] = eddy_flat_child(eddy_flat_vector(builder, metadata.data, metadata.size, 1, 1));
    if (child_count > 0)
        slots[3] = eddy_flat_child(eddy_flat_children(builder, children, child_count));
    return add_layout_table(out, writer, kind, row_count, slots, err);
}

static eddy_flat_slot scalar_slot(eddy_container_writer *writer, eddy_proto_writer *message,
                                  const eddy_scalar *value) {
    if (value == NULL || value->is_null || !eddy_scalar_is_storable(value, writer->oldest_reader) ||
        eddy_is_far_instant(value->dtype, (int64_t)value->number.integer.limbs[0]))
        return (eddy_flat_slot){0};
    message->size = 0;
    eddy_scalar_to_protobuf(message, value, writer->oldest_reader);
    return eddy_flat_child(
        eddy_flat_vector(&writer->statistics, message->data, message->size, 1, 1));
}

eddy_status eddy_container_add_statistics(eddy_container_writer *writer,
                                          const eddy_stored_statistics *statistics,
                                          eddy_error *err) {
    eddy_arena arena = {.context = writer->context};
    eddy_proto_writer message = {.arena = &arena};
    eddy_flat_slot slots[11] = {0};
    slots[0] = scalar_slot(writer, &message, statistics->min);
    slots[1] = eddy_flat_uint(slots[0].size > 0 && statistics->is_min_exact, 1);
    slots[2] = scalar_slot(writer, &message, statistics->max);
    slots[3] = eddy_flat_uint(slots[2].size > 0 && statistics->is_max_exact, 1);
    slots[4] = scalar_slot(writer, &message, statistics->sum);
    if (statistics->has_null_count)
        slots[8] = eddy_flat_present(statistics->null_count, sizeof(uint64_t));
    if (statistics->has_nan_count)
        slots[10] = eddy_flat_present(statistics->nan_count, sizeof(uint64_t));
    eddy_arena_reset(&arena);
    if (message.has_failed)
        return eddy_fail_memory(err);
    eddy_flat_ref entry = eddy_flat_table(&writer->statistics, slots, EDDY_COUNT_OF(slots));
    return eddy_growing_append(&writer->statistics_entries, writer->context, &entry, sizeof entry,
                               err);
}

eddy_status eddy_container_add_metadata(eddy_container_writer *writer, eddy_bytes key,
                                        eddy_bytes value, eddy_error *err) {
    if (key.size == 0 || key.size > MAX_KEY_SIZE || !eddy_utf8_is_valid(key))
        return eddy_fail(err, EDDY_EINVAL, "a metadata key must be 1 to %d bytes of UTF-8",
                         MAX_KEY_SIZE);
    bool is_taken = eddy_bytes_are(key, EDDY_CHECKSUMS_KEY);
    for (size_t i = 0; i < writer->entry_count; i++)
        is_taken |= eddy_bytes_equal(key, writer->keys[i]);
    if (is_taken)
        return eddy_fail(err, EDDY_EINVAL, "the metadata key \"%.*s\" is in use already",
                         EDDY_BYTES_ARGS(key));
    if (writer->entry_count == EDDY_MAX_METADATA_ENTRIES - 1)
        return eddy_fail(err, EDDY_EINVAL,
                         "a file has room for %d metadata entries, Eddy's own included",
                         EDDY_MAX_METADATA_ENTRIES);
    if (value.size > UINT32_MAX)
        return eddy_fail(err, EDDY_EINVAL, "the metadata \"%.*s\" is 4 GiB or more",
                         EDDY_BYTES_ARGS(key));
    uint8_t *copy = eddy_arena_allocate(&writer->arena, key.size + value.size);
    if (copy == NULL)
        return eddy_fail_memory(err);
    memcpy(copy, key.data, key.size);
    eddy_copy(copy + key.size, value.data, value.size);
    writer->keys[writer->entry_count] = (eddy_bytes){copy, key.size};
    writer->values[writer->entry_count++] = (eddy_bytes){copy + key.size, value.size};
    return EDDY_OK;
}
