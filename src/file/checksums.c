#include "file/checksums.h"

#include <inttypes.h>

#include "kernels/checksum.h"

enum {
    READ_SIZE = 256 << 10
};

eddy_status eddy_seal_check(const eddy_seal *seal, eddy_bytes bytes, size_t postscript_size,
                            eddy_isa isa, eddy_error *err) {
    const eddy_checksum_kernels *hash = eddy_checksum_kernels_for(isa);
    size_t seal_end = bytes.size - postscript_size;
    size_t covered = seal_end - sizeof *seal + offsetof(eddy_seal, footer);
    if (hash->of((eddy_bytes){bytes.data, covered}) != seal->footer ||
        hash->of((eddy_bytes){bytes.data + seal_end, postscript_size}) != seal->postscript)
        return eddy_fail_corrupt(err, "its footer is damaged: it does not match its checksum");
    return EDDY_OK;
}

static eddy_status compare(const eddy_container *container, uint32_t segment, uint64_t found,
                           eddy_error *err) {
    if (found == eddy_load_u64(container->checksums + (size_t)segment * sizeof found))
        return EDDY_OK;
    eddy_segment_place place;
    EDDY_TRY(eddy_container_locate(&place, container, segment, err));
    return eddy_fail_corrupt(err,
                             "the file is damaged: segment %u, the %zu bytes at offset %" PRIu64
                             ", does not match its checksum",
                             segment, place.size, place.offset);
}

eddy_status eddy_container_check_segment(const eddy_container *container, uint32_t segment,
                                         eddy_bytes bytes, eddy_error *err) {
    if (!eddy_container_has_checksums(container))
        return EDDY_OK;
    return compare(container, segment,
                   eddy_checksum_kernels_for(container->context->isa)->of(bytes), err);
}

static eddy_status read_and_check(const eddy_container *container, uint32_t segment,
                                  eddy_buffer room, eddy_counters *counters, eddy_error *err) {
    const eddy_checksum_kernels *hash = eddy_checksum_kernels_for(container->context->isa);
    eddy_segment_place place;
    EDDY_TRY(eddy_container_locate(&place, container, segment, err));
    eddy_hash_state state;
    hash->start(&state);
    for (size_t done = 0; done < place.size; done += room.size) {
        eddy_read_request request = {place.offset + done, EDDY_MIN(place.size - done, room.size),
                                     room.data};
        EDDY_TRY(eddy_source_read(container->source, &request, 1, counters, err));
        hash->add(&state, (eddy_bytes){room.data, request.size});
    }
    return compare(container, segment, hash->finish(&state), err);
}

eddy_status eddy_container_check_all(const eddy_container *container, eddy_error *err) {
    if (!eddy_container_has_checksums(container))
        return EDDY_OK;
    eddy_buffer room;
    EDDY_TRY(eddy_buffer_new(&room, container->context, READ_SIZE, err));
    eddy_counters counters = {0};
    eddy_status status = EDDY_OK;
    for (uint32_t segment = 0; segment < container->segment_count && status == EDDY_OK; segment++)
        status = read_and_check(container, segment, room, &counters, err);
    eddy_context_add_counters(container->context, &counters);
    eddy_buffer_release(&room);
    return status;
}
