#include "file/write/segment_writer.h"

#include "base/watch.h"
#include "file/write/segment_nodes.h"
#include "kernels/checksum.h"

enum {
    METADATA_ALIGNMENT = 8,
    // Less than this is hashed faster in one go, when the segment is appended.
    EARLY_HASH_SIZE = 8 << 10,
    COPY_STEP = 32 << 10,
    BYTES_PER_POLL = 1 << 20
};

// Hashing follows copying step by step, while the bytes are still in the cache.
static eddy_status copy_buffers(const eddy_segment *segment, const eddy_segment_nodes *whole,
                                eddy_error *err) {
    const eddy_checksum_kernels *hash = eddy_checksum_kernels_for(whole->arena.context->isa);
    eddy_hash_state *state = segment->data_hash;
    if (state != NULL)
        hash->start(state);
    uint8_t *next = segment->bytes.data;
    const uint8_t *hashed = next;
    const uint8_t *polled = next;
    for (size_t i = 0; i < whole->specs.count; i++) {
        eddy_buffer_spec spec = whole->specs.items[i];
        memset(next, 0, spec.padding);
        next += spec.padding;
        for (size_t done = 0; done < spec.size; done += COPY_STEP) {
            if (next - polled >= BYTES_PER_POLL) {
                EDDY_TRY(eddy_poll(whole->arena.context, err));
                polled = next;
            }
            size_t size = EDDY_MIN(spec.size - done, COPY_STEP);
            memcpy(next, whole->sources.items[i] + done, size);
            next += size;
            if (state != NULL && next - hashed >= COPY_STEP) {
                hash->add(state, (eddy_bytes){hashed, (size_t)(next - hashed)});
                hashed = next;
            }
        }
    }
    if (state != NULL)
        hash->add(state, (eddy_bytes){hashed, (size_t)(next - hashed)});
    return EDDY_OK;
}

static eddy_status assemble(eddy_segment *out, const eddy_segment_nodes *whole, eddy_error *err) {
    eddy_bytes metadata = whole->metadata;
    size_t metadata_start =
        eddy_align_up(whole->data_size, whole->form.is_packed ? 1 : METADATA_ALIGNMENT);
    size_t metadata_end = metadata_start + metadata.size;
    size_t size = metadata_end + sizeof(uint32_t);
    if (size > UINT32_MAX)
        return eddy_fail(err, EDDY_ELIMIT, "one stored array passes the format's limit of 4 GiB");
    bool is_hashed = !whole->form.is_packed && whole->data_size >= EARLY_HASH_SIZE;
    size_t state_start = eddy_align_up(size, _Alignof(eddy_hash_state));
    size_t uses_start = state_start + (is_hashed ? sizeof(eddy_hash_state) : 0);
    eddy_buffer room;
    EDDY_TRY(eddy_buffer_new(&room, whole->arena.context,
                             uses_start + whole->uses.count * sizeof(eddy_encoding_use), err));
    eddy_encoding_use *uses = (eddy_encoding_use *)(room.data + uses_start);
    for (size_t i = 0; i < whole->uses.count; i++) {
        uses[i] = whole->uses.items[i];
        uses[i].position = metadata_end - uses[i].position;
    }
    *out = (eddy_segment){
        .bytes = eddy_buffer_slice(room, 0, size),
        .alignment = EDDY_MAX(whole->alignment, (size_t)METADATA_ALIGNMENT),
        .data_size = whole->data_size,
        .data_hash = is_hashed ? (eddy_hash_state *)(room.data + state_start) : NULL,
        .uses = uses,
        .use_count = whole->uses.count,
    };
    eddy_status status = copy_buffers(out, whole, err);
    if (status != EDDY_OK) {
        eddy_buffer_release(&room);
        *out = (eddy_segment){0};
        return status;
    }
    memset(room.data + whole->data_size, 0, metadata_start - whole->data_size);
    eddy_copy(room.data + metadata_start, metadata.data, metadata.size);
    memcpy(room.data + metadata_end, &(uint32_t){(uint32_t)metadata.size}, sizeof(uint32_t));
    return EDDY_OK;
}

eddy_status eddy_segment_serialize_as(eddy_segment *out, const eddy_array *array,
                                      eddy_segment_form form, eddy_error *err) {
    *out = (eddy_segment){0};
    eddy_segment_nodes whole;
    eddy_status status = eddy_segment_nodes_make(&whole, array, form, err);
    if (status == EDDY_OK)
        status = assemble(out, &whole, err);
    if (status == EDDY_OK)
        out->row_count = array->length;
    eddy_segment_nodes_release(&whole);
    return status;
}

eddy_status eddy_segment_serialize(eddy_segment *out, const eddy_array *array,
                                   unsigned oldest_reader, eddy_error *err) {
    return eddy_segment_serialize_as(out, array,
                                     (eddy_segment_form){.oldest_reader = oldest_reader}, err);
}

bool eddy_segment_number(eddy_segment *segment, eddy_encodings_used *list) {
    for (size_t i = 0; i < segment->use_count; i++) {
        eddy_encoding_use use = segment->uses[i];
        uint16_t number = 0;
        while (number < list->count && list->items[number] != use.encoding)
            number++;
        if (number == EDDY_COUNT_OF(list->items))
            return false;
        if (number == list->count)
            list->items[list->count++] = use.encoding;
        memcpy(segment->bytes.data + use.position, &number, sizeof number);
    }
    return true;
}

uint64_t eddy_segment_checksum(const eddy_segment *segment, eddy_isa isa) {
    const eddy_checksum_kernels *hash = eddy_checksum_kernels_for(isa);
    eddy_bytes bytes = eddy_buffer_bytes(segment->bytes);
    if (segment->data_hash == NULL)
        return hash->of(bytes);
    hash->add(segment->data_hash,
              (eddy_bytes){bytes.data + segment->data_size, bytes.size - segment->data_size});
    return hash->finish(segment->data_hash);
}
