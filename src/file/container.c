#include "file/container.h"

#include <inttypes.h>

#include "array/array.h"
#include "file/checksums.h"
#include "types/wire_forms.h"

// The postscript and the end marker always lie within the first read, and usually all the rest.
enum {
    FIRST_READ = 64 << 10,
    MARKER_SIZE = 8,
    MAGIC_SIZE = 4,
    SEGMENT_SPEC_SIZE = 16
};

// The postscript's slots.
enum {
    PART_DTYPE,
    PART_LAYOUT,
    PART_STATISTICS,
    PART_FOOTER,
    PART_COUNT
};

static eddy_status read_into(const eddy_container *container, void *into, uint64_t offset,
                             size_t size, eddy_error *err) {
    eddy_counters counters = {0};
    eddy_status status = eddy_source_read(
        container->source, &(eddy_read_request){offset, size, into}, 1, &counters, err);
    eddy_context_add_counters(container->context, &counters);
    return status;
}

// Extends the tail back to `offset`.
static eddy_status read_tail(eddy_container *container, uint64_t offset, eddy_error *err) {
    if (offset >= container->tail_offset)
        return EDDY_OK;
    size_t added = container->tail_offset - offset;
    eddy_buffer longer;
    EDDY_TRY(eddy_buffer_new(&longer, container->context, added + container->tail.size, err));
    eddy_copy(longer.data + added, container->tail.data, container->tail.size);
    eddy_buffer_release(&container->tail);
    container->tail = longer;
    container->tail_offset = offset;
    return read_into(container, longer.data, offset, added, err);
}

// Says what a file without our end marker is, as far as its first bytes tell.
static eddy_status refuse_foreign(eddy_container *container, eddy_error *err) {
    static const struct {
        char magic[MAGIC_SIZE + 1];
        const char *verdict;
    } KNOWN[] = {
        {"VTXF", "it starts as a Vortex file but has no end marker, so it is cut short or still "
                 "being written"},
        {"VRTX", "it is from before Vortex 0.36, the first release with a stable format"},
        {"PAR1", "it is a Parquet file, not a Vortex file"},
        {"ARRO", "it is an Arrow IPC file, not a Vortex file"},
    };
    if (container->source->size == 0)
        return eddy_fail_corrupt(err, "it is empty, not a Vortex file");
    char start[MAGIC_SIZE] = {0};
    EDDY_TRY(read_into(container, start, 0, EDDY_MIN(container->source->size, MAGIC_SIZE), err));
    const uint8_t *end =
        container->tail.data + container->tail.size - EDDY_MIN(container->tail.size, MAGIC_SIZE);
    for (size_t i = 0; i < EDDY_COUNT_OF(KNOWN); i++) {
        bool ends_so =
            container->tail.size >= MAGIC_SIZE && memcmp(end, KNOWN[i].magic, MAGIC_SIZE) == 0;
        if (ends_so || memcmp(start, KNOWN[i].magic, MAGIC_SIZE) == 0)
            return eddy_fail_corrupt(err, "%s", KNOWN[i].verdict);
    }
    return eddy_fail_corrupt(err, "it is not a Vortex file: it does not end in \"VTXF\"");
}

static eddy_status find_postscript(eddy_bytes *out, eddy_container *container, eddy_error *err) {
    eddy_buffer tail = container->tail;
    if (tail.size < MARKER_SIZE ||
        memcmp(tail.data + tail.size - MAGIC_SIZE, "VTXF", MAGIC_SIZE) != 0)
        return refuse_foreign(container, err);
    const uint8_t *marker = tail.data + tail.size - MARKER_SIZE;
    if (eddy_load_u16(marker) != 1)
        return eddy_fail(err, EDDY_EUNSUPPORTED,
                         "it has format version %u, and only version 1 is known",
                         eddy_load_u16(marker));
    size_t size = eddy_load_u16(marker + 2);
    if (size > tail.size - MARKER_SIZE)
        return eddy_fail_corrupt(err, "its postscript claims %zu bytes, more than there are", size);
    *out = (eddy_bytes){marker - size, size};
    return EDDY_OK;
}

static bool lies_within(const eddy_container *container, eddy_segment_place place) {
    return place.offset <= container->source->size &&
           place.size <= container->source->size - place.offset;
}

// An absent part is empty.
static eddy_status locate_parts(eddy_segment_place places[PART_COUNT], eddy_container *container,
                                eddy_error *err) {
    static const char *const NAMES[PART_COUNT] = {"dtype", "layout", "statistics", "footer"};
    eddy_flatbuffer buffer = {0};
    EDDY_TRY(find_postscript(&buffer.bytes, container, err));
    eddy_table postscript = eddy_flatbuffer_root(&buffer);
    for (unsigned part = 0; part < PART_COUNT; part++) {
        eddy_table segment = eddy_table_child(postscript, part);
        places[part] =
            (eddy_segment_place){eddy_table_uint(segment, 0, 8), eddy_table_uint(segment, 1, 4)};
        bool is_wrapped =
            eddy_table_uint(eddy_table_child(segment, 3), 0, 1) != 0 || eddy_table_has(segment, 4);
        EDDY_TRY(eddy_flatbuffer_check(&buffer, "its postscript", err));
        if (places[part].size == 0 && part == PART_DTYPE)
            return eddy_fail(err, EDDY_EUNSUPPORTED,
                             "it stores no dtype, so only its writer can tell what it holds");
        if (places[part].size == 0 && part != PART_STATISTICS)
            return eddy_fail_corrupt(err, "it has no %s", NAMES[part]);
        if (!lies_within(container, places[part]))
            return eddy_fail_corrupt(err, "its %s lies past the end of the file", NAMES[part]);
        if (is_wrapped)
            return eddy_fail(
                err, EDDY_EUNSUPPORTED,
                "its %s is compressed or encrypted, which the format does not define yet",
                NAMES[part]);
    }
    return EDDY_OK;
}

static eddy_status read_ids(const eddy_bytes **out, size_t *count, eddy_arena *arena,
                            eddy_table_list specs, eddy_error *err) {
    *count = EDDY_MIN(specs.count, (size_t)UINT16_MAX + 1);
    eddy_bytes *ids = eddy_arena_zeroed(arena, *count, sizeof *ids);
    if (ids == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < *count; i++)
        ids[i] = eddy_table_bytes(eddy_table_at(specs, i), 0, 1);
    *out = ids;
    return EDDY_OK;
}

static eddy_status parse_footer(eddy_container *container, eddy_bytes bytes, eddy_error *err) {
    eddy_flatbuffer buffer = {.bytes = bytes};
    eddy_table footer = eddy_flatbuffer_root(&buffer);
    eddy_encoding_ids *encodings = &container->encodings;
    EDDY_TRY(read_ids(&encodings->ids, &encodings->count, &container->arena,
                      eddy_table_children(footer, 0), err));
    EDDY_TRY(read_ids(&container->layout_ids, &container->layout_id_count, &container->arena,
                      eddy_table_children(footer, 1), err));
    encodings->found =
        eddy_arena_zeroed(&container->arena, encodings->count, sizeof *encodings->found);
    if (encodings->found == NULL)
        return eddy_fail_memory(err);
    container->segment_specs = eddy_table_bytes(footer, 2, SEGMENT_SPEC_SIZE);
    container->segment_count = container->segment_specs.size / SEGMENT_SPEC_SIZE;
    return eddy_flatbuffer_check(&buffer, "its footer", err);
}

// Each segment gets memory of its own, so many that cover the same bytes would multiply them.
static eddy_status check_overlap(const eddy_container *container, eddy_error *err) {
    uint64_t total = 0;
    for (size_t i = 0; i < container->segment_count; i++) {
        uint32_t size = eddy_load_u32(container->segment_specs.data + i * SEGMENT_SPEC_SIZE + 8);
        total += size <= container->source->size ? size : 0;
    }
    eddy_allowance allowance = eddy_container_allowance(container);
    return eddy_allowance_check(&allowance, total, "its overlapping segments", err);
}

// Checks the footer of a file that has checksums, before anything in it is believed. Leaves `*out`
// zeroed for any other file.
static eddy_status check_seal(eddy_seal *out, eddy_container *container, uint64_t seal_end,
                              eddy_error *err) {
    eddy_seal seal;
    if (seal_end < sizeof seal)
        return EDDY_OK;
    uint64_t seal_start = seal_end - sizeof seal;
    EDDY_TRY(read_tail(container, seal_start, err));
    memcpy(&seal, container->tail.data + (seal_start - container->tail_offset), sizeof seal);
    if (memcmp(seal.magic, EDDY_SEAL_MAGIC, sizeof seal.magic) != 0)
        return EDDY_OK;
    if (seal.start > seal_start)
        return eddy_fail_corrupt(err, "its checksums are damaged");
    EDDY_TRY(read_tail(container, seal.start, err));
    uint64_t size = container->source->size;
    eddy_bytes covered = {container->tail.data + (seal.start - container->tail_offset),
                          size - seal.start};
    *out = seal;
    return eddy_seal_check(&seal, covered, size - seal_end, container->context->isa, err);
}

static eddy_status parse_metadata(eddy_container *container, eddy_error *err) {
    eddy_flatbuffer buffer = {0};
    EDDY_TRY(find_postscript(&buffer.bytes, container, err));
    eddy_table_list entries = eddy_table_children(eddy_flatbuffer_root(&buffer), PART_COUNT);
    container->metadata_count = EDDY_MIN(entries.count, EDDY_MAX_METADATA_ENTRIES);
    for (size_t i = 0; i < container->metadata_count; i++) {
        eddy_table entry = eddy_table_at(entries, i);
        eddy_table value = eddy_table_child(entry, 1);
        container->metadata[i] = (eddy_metadata_entry){
            eddy_table_bytes(entry, 0, 1),
            {eddy_table_uint(value, 0, 8), eddy_table_uint(value, 1, 4)},
        };
    }
    return eddy_flatbuffer_check(&buffer, "its postscript", err);
}

static const eddy_metadata_entry *find_entry(const eddy_container *container, eddy_bytes key) {
    for (size_t i = 0; i < container->metadata_count; i++) {
        if (eddy_bytes_equal(container->metadata[i].key, key))
            return &container->metadata[i];
    }
    return NULL;
}

// An entry that lies elsewhere was copied by another writer, and describes another file.
static eddy_status find_checksums(eddy_container *container, const eddy_seal *seal,
                                  uint64_t seal_end, eddy_error *err) {
    const eddy_metadata_entry *entry = find_entry(container, eddy_bytes_of(EDDY_CHECKSUMS_KEY));
    bool is_sealed = seal->magic[0] != 0;
    if (!is_sealed && entry != NULL && entry->value.offset + entry->value.size == seal_end)
        return eddy_fail_corrupt(err, "its checksums are damaged");
    if (seal->version != EDDY_CHECKSUMS_VERSION)
        return EDDY_OK;
    uint64_t size = container->segment_count * sizeof(uint64_t) + sizeof *seal;
    if (seal->segment_count != container->segment_count || size > seal_end - seal->start)
        return eddy_fail_corrupt(err, "it has %zu segments and checksums for %u",
                                 container->segment_count, seal->segment_count);
    container->checksums = container->tail.data + (seal_end - size - container->tail_offset);
    return EDDY_OK;
}

static eddy_status parse_container(eddy_container *container, eddy_error *err) {
    uint64_t size = container->source->size;
    container->tail = eddy_buffer_retain(container->source->tail);
    container->tail_offset = size - container->tail.size;
    EDDY_TRY(read_tail(container, size - EDDY_MIN(size, FIRST_READ), err));
    eddy_bytes postscript = {0};
    EDDY_TRY(find_postscript(&postscript, container, err));
    uint64_t seal_end = size - MARKER_SIZE - postscript.size;
    eddy_seal seal = {0};
    EDDY_TRY(check_seal(&seal, container, seal_end, err));
    eddy_segment_place places[PART_COUNT];
    EDDY_TRY(locate_parts(places, container, err));
    uint64_t lowest = size;
    for (unsigned part = 0; part < PART_COUNT; part++)
        lowest = places[part].size > 0 ? EDDY_MIN(lowest, places[part].offset) : lowest;
    EDDY_TRY(read_tail(container, lowest, err));

    eddy_bytes parts[PART_COUNT] = {0};
    for (unsigned part = 0; part < PART_COUNT; part++) {
        if (places[part].size > 0)
            parts[part] =
                (eddy_bytes){container->tail.data + (places[part].offset - container->tail_offset),
                             places[part].size};
    }
    container->layout = parts[PART_LAYOUT];
    container->statistics = parts[PART_STATISTICS];
    EDDY_TRY(parse_footer(container, parts[PART_FOOTER], err));
    EDDY_TRY(check_overlap(container, err));
    EDDY_TRY(parse_metadata(container, err));
    EDDY_TRY(find_checksums(container, &seal, seal_end, err));
    EDDY_TRY(
        eddy_dtype_from_flatbuffer(&container->dtype, container->context, parts[PART_DTYPE], err));
    eddy_flatbuffer layout = {.bytes = container->layout};
    container->row_count = eddy_table_uint(eddy_flatbuffer_root(&layout), 1, 8);
    if (container->row_count > EDDY_MAX_ROWS)
        return eddy_fail_corrupt(err, "it claims %" PRIu64 " rows", container->row_count);
    return eddy_flatbuffer_check(&layout, "its layout", err);
}

eddy_status eddy_container_open(eddy_container **out, eddy_source *source, size_t cache_limit,
                                uint64_t expansion_base, eddy_error *err) {
    *out = NULL;
    eddy_context *context = source->context;
    eddy_container *container = eddy_allocate(context, sizeof *container);
    if (container == NULL) {
        source->close(source);
        return eddy_fail_memory(err);
    }
    *container = (eddy_container){
        .refs = 1,
        .context = eddy_context_retain(context),
        .arena = {.context = context},
        .source = source,
        .expansion_base = expansion_base,
    };
    eddy_status status = eddy_source_vouch(source, parse_container(container, err), err);
    if (status != EDDY_OK) {
        if (status != EDDY_EIO)
            eddy_error_context(err, "cannot open %s", source->name);
        eddy_container_release(container);
        return status;
    }
    eddy_cache_init(&container->cache, context, cache_limit, container->segment_count);
    *out = container;
    return EDDY_OK;
}

eddy_container *eddy_container_retain(eddy_container *container) {
    eddy_refs_add(&container->refs);
    return container;
}

void eddy_container_release(eddy_container *container) {
    if (container == NULL || !eddy_refs_drop(&container->refs))
        return;
    eddy_context *context = container->context;
    eddy_cache_release(&container->cache);
    eddy_dtype_release(container->dtype);
    eddy_buffer_release(&container->tail);
    eddy_arena_reset(&container->arena);
    container->source->close(container->source);
    eddy_free(context, container, sizeof *container);
    eddy_context_release(context);
}

eddy_status eddy_container_locate(eddy_segment_place *out, const eddy_container *container,
                                  uint32_t segment, eddy_error *err) {
    if (segment >= container->segment_count)
        return eddy_fail_corrupt(err, "the layout names segment %u, and the file has %zu", segment,
                                 container->segment_count);
    const uint8_t *spec = container->segment_specs.data + (size_t)segment * SEGMENT_SPEC_SIZE;
    *out = (eddy_segment_place){eddy_load_u64(spec), eddy_load_u32(spec + 8)};
    if (!lies_within(container, *out))
        return eddy_fail_corrupt(err, "segment %u lies past the end of the file", segment);
    if (spec[13] != 0 || eddy_load_u16(spec + 14) != 0)
        return eddy_fail(
            err, EDDY_EUNSUPPORTED,
            "segment %u is compressed or encrypted, which the format does not define yet", segment);
    return EDDY_OK;
}

eddy_status eddy_container_metadata(eddy_buffer *out, const eddy_container *container,
                                    eddy_bytes key, eddy_error *err) {
    *out = (eddy_buffer){0};
    const eddy_metadata_entry *entry = find_entry(container, key);
    if (entry == NULL)
        return EDDY_OK;
    eddy_segment_place place = entry->value;
    if (!lies_within(container, place))
        return eddy_fail_corrupt(err, "the metadata \"%.*s\" lies past the end of the file",
                                 EDDY_BYTES_ARGS(key));
    if (place.offset >= container->tail_offset) {
        size_t offset = place.offset - container->tail_offset;
        *out = eddy_buffer_retain(eddy_buffer_slice(container->tail, offset, place.size));
        return EDDY_OK;
    }
    EDDY_TRY(eddy_buffer_new(out, container->context, place.size, err));
    eddy_status status = read_into(container, out->data, place.offset, place.size, err);
    status = eddy_source_vouch(container->source, status, err);
    if (status != EDDY_OK)
        eddy_buffer_release(out);
    return status;
}
