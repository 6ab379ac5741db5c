// The end of a file: user metadata, dtype, layout, statistics, footer, checksums and postscript.
#include "file/checksums.h"
#include "file/write/container_writer_state.h"
#include "kernels/checksum.h"
#include "types/wire_forms.h"

enum {
    FORMAT_VERSION = 1,
    PART_COUNT = 4,
    PART_ALIGNMENT = 8
};

typedef struct ending {
    eddy_hash_state covered;
    const eddy_checksum_kernels *hash;
    eddy_container_writer *writer;
    eddy_flat_builder builder;
    eddy_segment_place parts[PART_COUNT]; // In the order of the postscript's slots.
    eddy_segment_place entries[EDDY_MAX_METADATA_ENTRIES];
} ending;

static eddy_status emit_covered(ending *end, eddy_bytes bytes, eddy_error *err) {
    end->hash->add(&end->covered, bytes);
    return eddy_container_emit(end->writer, bytes, err);
}

static eddy_status emit_part(ending *end, size_t part, eddy_flat_builder *builder,
                             eddy_flat_ref root, eddy_error *err) {
    static const uint8_t ZEROS[PART_ALIGNMENT] = {0};
    eddy_bytes bytes;
    EDDY_TRY(eddy_flat_finish(&bytes, builder, root, err));
    uint64_t offset = eddy_align_up(end->writer->size, PART_ALIGNMENT);
    end->parts[part] = (eddy_segment_place){offset, bytes.size};
    EDDY_TRY(emit_covered(end, (eddy_bytes){ZEROS, offset - end->writer->size}, err));
    EDDY_TRY(emit_covered(end, bytes, err));
    eddy_flat_clear(builder);
    return EDDY_OK;
}

static eddy_flat_ref table_of(eddy_flat_builder *builder, eddy_flat_ref child) {
    eddy_flat_slot slot = eddy_flat_child(child);
    return eddy_flat_table(builder, &slot, 1);
}

static eddy_status emit_statistics(ending *end, eddy_error *err) {
    eddy_container_writer *writer = end->writer;
    size_t count = writer->statistics_entries.size / sizeof(eddy_flat_ref);
    if (count == 0)
        return EDDY_OK;
    if (count != (writer->dtype->kind == EDDY_KIND_STRUCT ? writer->dtype->field_count : 1))
        return eddy_fail(err, EDDY_EINVAL, "there must be statistics for every column or for none");
    eddy_flat_builder *builder = &writer->statistics;
    const eddy_flat_ref *entries = (const eddy_flat_ref *)writer->statistics_entries.room.data;
    return emit_part(end, 2, builder,
                     table_of(builder, eddy_flat_children(builder, entries, count)), err);
}

static eddy_flat_ref build_footer(eddy_flat_builder *builder, const eddy_container_writer *writer) {
    static const char *const LAYOUT_IDS[EDDY_STORED_LAYOUT_COUNT] = {
        [EDDY_STORED_FLAT] = "vortex.flat",     [EDDY_STORED_CHUNKED] = "vortex.chunked",
        [EDDY_STORED_STRUCT] = "vortex.struct", [EDDY_STORED_DICT] = "vortex.dict",
        [EDDY_STORED_STATS] = "vortex.stats",   [EDDY_STORED_ZONED] = "vortex.zoned",
    };
    eddy_flat_slot slots[3];
    eddy_flat_ref specs[EDDY_COUNT_OF(writer->encodings.items)] = {0};
    for (size_t i = 0; i < writer->encodings.count; i++) {
        eddy_bytes id = eddy_bytes_of(writer->encodings.items[i]->id);
        specs[i] = table_of(builder, eddy_flat_string(builder, id));
    }
    slots[0] = eddy_flat_child(eddy_flat_children(builder, specs, writer->encodings.count));
    for (size_t i = 0; i < writer->layout_kind_count; i++) {
        eddy_bytes id = eddy_bytes_of(LAYOUT_IDS[writer->layout_kinds[i]]);
        specs[i] = table_of(builder, eddy_flat_string(builder, id));
    }
    slots[1] = eddy_flat_child(eddy_flat_children(builder, specs, writer->layout_kind_count));
    slots[2] =
        eddy_flat_child(eddy_flat_vector(builder, writer->segment_specs.room.data,
                                         writer->segment_specs.size / sizeof(eddy_segment_spec),
                                         sizeof(eddy_segment_spec), _Alignof(eddy_segment_spec)));
    return eddy_flat_table(builder, slots, EDDY_COUNT_OF(slots));
}

static eddy_flat_slot place_slot(eddy_flat_builder *builder, eddy_segment_place place,
                                 size_t alignment) {
    eddy_flat_slot slots[] = {
        eddy_flat_uint(place.offset, sizeof(uint64_t)),
        eddy_flat_uint(place.size, sizeof(uint32_t)),
        eddy_flat_uint((uint64_t)__builtin_ctzll(alignment), 1),
    };
    return eddy_flat_child(eddy_flat_table(builder, slots, EDDY_COUNT_OF(slots)));
}

// The checksums are the last entry.
static eddy_flat_ref build_postscript(ending *end) {
    eddy_flat_builder *builder = &end->builder;
    size_t count = end->writer->entry_count;
    eddy_flat_ref entries[EDDY_MAX_METADATA_ENTRIES];
    size_t total = count + !end->writer->omits_checksums;
    for (size_t i = 0; i < total; i++) {
        eddy_bytes key = i < count ? end->writer->keys[i] : eddy_bytes_of(EDDY_CHECKSUMS_KEY);
        eddy_flat_slot pair[2];
        pair[0] = eddy_flat_child(eddy_flat_string(builder, key));
        pair[1] = place_slot(builder, end->entries[i], 1);
        entries[i] = eddy_flat_table(builder, pair, EDDY_COUNT_OF(pair));
    }
    eddy_flat_slot slots[PART_COUNT + 1] = {0};
    if (total > 0)
        slots[PART_COUNT] = eddy_flat_child(eddy_flat_children(builder, entries, total));
    for (size_t part = 0; part < PART_COUNT; part++) {
        if (end->parts[part].size > 0)
            slots[part] = place_slot(builder, end->parts[part], PART_ALIGNMENT);
    }
    return eddy_flat_table(builder, slots, EDDY_COUNT_OF(slots));
}

static eddy_status emit_checksums(ending *end, uint64_t start, eddy_bytes postscript,
                                  eddy_bytes marker, eddy_error *err) {
    eddy_bytes checksums = eddy_growing_bytes(&end->writer->checksums);
    eddy_hash_state last;
    end->hash->start(&last);
    end->hash->add(&last, postscript);
    end->hash->add(&last, marker);
    eddy_seal seal = {
        .start = start,
        .version = EDDY_CHECKSUMS_VERSION,
        .segment_count = (uint32_t)(checksums.size / sizeof(uint64_t)),
        .postscript = end->hash->finish(&last),
    };
    memcpy(seal.magic, EDDY_SEAL_MAGIC, sizeof seal.magic);
    EDDY_TRY(emit_covered(end, checksums, err));
    end->hash->add(&end->covered, (eddy_bytes){(uint8_t *)&seal, offsetof(eddy_seal, footer)});
    seal.footer = end->hash->finish(&end->covered);
    return eddy_container_emit(end->writer, (eddy_bytes){(uint8_t *)&seal, sizeof seal}, err);
}

// The checksums lie before the postscript, but cover it too, so it is built first.
static eddy_status emit_postscript(ending *end, uint64_t start, eddy_error *err) {
    eddy_container_writer *writer = end->writer;
    end->entries[writer->entry_count] =
        (eddy_segment_place){writer->size, writer->checksums.size + sizeof(eddy_seal)};
    eddy_bytes postscript;
    EDDY_TRY(eddy_flat_finish(&postscript, &end->builder, build_postscript(end), err));
    const struct {
        uint16_t version;
        uint16_t postscript_size;
        char magic[4];
    } fields = {FORMAT_VERSION, (uint16_t)postscript.size, {'V', 'T', 'X', 'F'}};
    eddy_bytes marker = {(const uint8_t *)&fields, sizeof fields};
    if (!writer->omits_checksums)
        EDDY_TRY(emit_checksums(end, start, postscript, marker, err));
    EDDY_TRY(eddy_container_emit(writer, postscript, err));
    return eddy_container_emit(writer, marker, err);
}

static eddy_status emit_ending(ending *end, eddy_layout_ref root, eddy_error *err) {
    eddy_container_writer *writer = end->writer;
    eddy_flat_builder *builder = &end->builder;
    uint64_t start = writer->size;
    end->hash->start(&end->covered);
    for (size_t i = 0; i < writer->entry_count; i++) {
        end->entries[i] = (eddy_segment_place){writer->size, writer->values[i].size};
        EDDY_TRY(emit_covered(end, writer->values[i], err));
    }
    EDDY_TRY(emit_part(end, 0, builder, eddy_dtype_to_flatbuffer(builder, writer->dtype), err));
    EDDY_TRY(emit_part(end, 1, &writer->layouts, root, err));
    EDDY_TRY(emit_statistics(end, err));
    EDDY_TRY(emit_part(end, 3, builder, build_footer(builder, writer), err));
    return emit_postscript(end, start, err);
}

eddy_status eddy_container_finish(eddy_container_writer *writer, eddy_layout_ref root,
                                  eddy_error *err) {
    ending end = {
        .hash = eddy_checksum_kernels_for(writer->context->isa),
        .writer = writer,
        .builder = {.context = writer->context},
    };
    eddy_status status = emit_ending(&end, root, err);
    eddy_flat_release(&end.builder);
    EDDY_TRY(status);
    EDDY_TRY(eddy_container_flush(writer, err));
    return writer->sink->commit(writer->sink, err);
}
