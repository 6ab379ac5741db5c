#include "support/raw_file.h"

#include "types/wire_forms.h"

enum {
    ALIGNMENT = 16
};

typedef struct buffer_spec {
    uint16_t padding;
    uint16_t flags;
    uint32_t size;
} buffer_spec;

typedef struct stored_node {
    const raw_node *node;
    eddy_flat_ref table;
} stored_node;

typedef struct serializer {
    raw_file *file;
    eddy_flat_builder builder;
    raw_bytes bytes;
    EDDY_LIST(buffer_spec) buffers;
    EDDY_LIST(stored_node) stored;
} serializer;

static void append(raw_file *file, raw_bytes *to, const void *from, size_t size) {
    while (to->count + size > to->capacity)
        assert_true(eddy_list_grow(&file->arena, (void *)&to->items, &to->capacity, 1));
    if (size > 0)
        memcpy(to->items + to->count, from, size);
    to->count += size;
}

static size_t pad(raw_file *file, raw_bytes *to) {
    static const uint8_t ZEROS[ALIGNMENT] = {0};
    size_t size = eddy_align_up(to->count, ALIGNMENT) - to->count;
    append(file, to, ZEROS, size);
    return size;
}

// Releases the builder, and gives the size appended.
static size_t append_built(raw_file *file, raw_bytes *to, eddy_flat_builder *builder,
                           eddy_flat_ref root) {
    eddy_bytes built;
    assert_ok(eddy_flat_finish(&built, builder, root, &test_error));
    append(file, to, built.data, built.size);
    eddy_context *context = builder->context;
    eddy_flat_release(builder);
    *builder = (eddy_flat_builder){.context = context};
    return built.size;
}

static size_t number_of(raw_file *file, raw_names *names, const char *id) {
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], id) == 0)
            return i;
    }
    assert_ok(eddy_list_push(&file->arena, names, &test_error, id));
    return names->count - 1;
}

static eddy_flat_slot vector_slot(eddy_flat_builder *builder, const void *items, size_t count,
                                  size_t item_size) {
    size_t alignment = EDDY_MIN(item_size, sizeof(uint64_t));
    return eddy_flat_child(count > 0 ? eddy_flat_vector(builder, items, count, item_size, alignment)
                                     : 0);
}

static eddy_flat_slot children_slot(eddy_flat_builder *builder, const eddy_flat_ref *refs,
                                    size_t count) {
    return eddy_flat_child(count > 0 ? eddy_flat_children(builder, refs, count) : 0);
}

raw_file raw_file_start(eddy_context *context) {
    raw_file file = {.arena = {.context = context}, .layouts = {.context = context}};
    append(&file, &file.bytes, "VTXF", 4);
    return file;
}

void raw_file_release(raw_file *file) {
    eddy_flat_release(&file->layouts);
    eddy_arena_reset(&file->arena);
}

static uint16_t store_buffer(serializer *self, eddy_bytes bytes) {
    buffer_spec spec = {.padding = (uint16_t)pad(self->file, &self->bytes),
                        .size = (uint32_t)bytes.size};
    append(self->file, &self->bytes, bytes.data, bytes.size);
    assert_ok(eddy_list_push(&self->file->arena, &self->buffers, &test_error, spec));
    return (uint16_t)(self->buffers.count - 1);
}

static eddy_flat_ref store_node(serializer *self, const raw_node *node) {
    for (size_t i = 0; i < self->stored.count; i++) {
        if (self->stored.items[i].node == node)
            return self->stored.items[i].table;
    }
    eddy_arena *arena = &self->file->arena;
    uint16_t buffers[TEST_MAX_PARTS];
    for (size_t i = 0; i < node->buffer_count; i++)
        buffers[i] = store_buffer(self, node->buffers[i]);
    EDDY_LIST(eddy_flat_ref) children = {0};
    eddy_flat_ref child = 0;
    for (size_t i = 0; i < TEST_MAX_PARTS && node->children[i] != NULL; i++) {
        child = store_node(self, node->children[i]);
        assert_ok(eddy_list_push(arena, &children, &test_error, child));
    }
    for (size_t i = 0; i < node->extra_children; i++)
        assert_ok(eddy_list_push(arena, &children, &test_error, child));

    eddy_flat_slot slots[4];
    slots[0] = eddy_flat_present(number_of(self->file, &self->file->encodings, node->id), 2);
    slots[1] = vector_slot(&self->builder, node->metadata.bytes, node->metadata.size, 1);
    slots[2] = children_slot(&self->builder, children.items, children.count);
    slots[3] = vector_slot(&self->builder, buffers, node->buffer_count, sizeof *buffers);
    eddy_flat_ref table = eddy_flat_table(&self->builder, slots, EDDY_COUNT_OF(slots));
    assert_ok(eddy_list_push(arena, &self->stored, &test_error, (stored_node){node, table}));
    return table;
}

eddy_bytes raw_serialize(raw_file *file, const raw_node *root) {
    serializer self = {.file = file, .builder = {.context = file->arena.context}};
    eddy_flat_slot slots[2];
    slots[0] = eddy_flat_child(store_node(&self, root));
    slots[1] =
        vector_slot(&self.builder, self.buffers.items, self.buffers.count, sizeof(buffer_spec));
    pad(file, &self.bytes);
    eddy_flat_ref array = eddy_flat_table(&self.builder, slots, EDDY_COUNT_OF(slots));
    uint32_t size = (uint32_t)append_built(file, &self.bytes, &self.builder, array);
    append(file, &self.bytes, &size, sizeof size);
    return (eddy_bytes){self.bytes.items, self.bytes.count};
}

eddy_flat_ref raw_flat(raw_file *file, const raw_node *root, uint64_t rows) {
    eddy_bytes segment = raw_serialize(file, root);
    pad(file, &file->bytes);
    uint32_t index = (uint32_t)file->segments.count;
    raw_segment_spec spec = {.offset = file->gap + file->bytes.count,
                             .size = (uint32_t)segment.size};
    assert_ok(eddy_list_push(&file->arena, &file->segments, &test_error, spec));
    append(file, &file->bytes, segment.data, segment.size);
    eddy_flat_slot slots[] = {
        eddy_flat_present(number_of(file, &file->layout_kinds, "vortex.flat"), 2),
        eddy_flat_present(rows, sizeof rows),
        [4] = vector_slot(&file->layouts, &index, 1, sizeof index),
    };
    return eddy_flat_table(&file->layouts, slots, EDDY_COUNT_OF(slots));
}

eddy_flat_ref raw_layout(raw_file *file, const char *id, uint64_t rows, eddy_bytes metadata,
                         const eddy_flat_ref *children, size_t child_count) {
    eddy_flat_slot slots[4];
    slots[0] = eddy_flat_present(number_of(file, &file->layout_kinds, id), 2);
    slots[1] = eddy_flat_present(rows, sizeof rows);
    slots[2] = vector_slot(&file->layouts, metadata.data, metadata.size, 1);
    slots[3] = children_slot(&file->layouts, children, child_count);
    return eddy_flat_table(&file->layouts, slots, EDDY_COUNT_OF(slots));
}

eddy_bytes raw_dtype(raw_file *file, const eddy_dtype *dtype) {
    eddy_flat_builder builder = {.context = file->arena.context};
    raw_bytes bytes = {0};
    append_built(file, &bytes, &builder, eddy_dtype_to_flatbuffer(&builder, dtype));
    return (eddy_bytes){bytes.items, bytes.count};
}

static eddy_flat_slot names_slot(raw_file *file, eddy_flat_builder *builder,
                                 const raw_names *names) {
    EDDY_LIST(eddy_flat_ref) tables = {0};
    for (size_t i = 0; i < names->count; i++) {
        eddy_flat_slot id =
            eddy_flat_child(eddy_flat_string(builder, eddy_bytes_of(names->items[i])));
        eddy_flat_ref table = eddy_flat_table(builder, &id, 1);
        assert_ok(eddy_list_push(&file->arena, &tables, &test_error, table));
    }
    return children_slot(builder, tables.items, tables.count);
}

// Appends one part of the footer, and gives its slot in the postscript.
static eddy_flat_slot append_part(raw_file *file, eddy_flat_builder *postscript,
                                  eddy_flat_builder *part, eddy_flat_ref root) {
    pad(file, &file->bytes);
    eddy_flat_slot place[2];
    place[0] = eddy_flat_present(file->gap + file->bytes.count, sizeof(uint64_t));
    place[1] = eddy_flat_present(append_built(file, &file->bytes, part, root), sizeof(uint32_t));
    return eddy_flat_child(eddy_flat_table(postscript, place, EDDY_COUNT_OF(place)));
}

eddy_bytes raw_finish(raw_file *file, const eddy_dtype *dtype, eddy_flat_ref root) {
    eddy_flat_builder postscript = {.context = file->arena.context};
    eddy_flat_builder part = {.context = file->arena.context};
    eddy_flat_slot parts[4] = {0};
    parts[0] = append_part(file, &postscript, &part, eddy_dtype_to_flatbuffer(&part, dtype));
    parts[1] = append_part(file, &postscript, &file->layouts, root);
    eddy_flat_slot footer[3];
    footer[0] = names_slot(file, &part, &file->encodings);
    footer[1] = names_slot(file, &part, &file->layout_kinds);
    footer[2] =
        vector_slot(&part, file->segments.items, file->segments.count, sizeof(raw_segment_spec));
    parts[3] = append_part(file, &postscript, &part,
                           eddy_flat_table(&part, footer, EDDY_COUNT_OF(footer)));
    eddy_flat_ref table = eddy_flat_table(&postscript, parts, EDDY_COUNT_OF(parts));
    const uint16_t marker[] = {1, (uint16_t)append_built(file, &file->bytes, &postscript, table)};
    append(file, &file->bytes, marker, sizeof marker);
    append(file, &file->bytes, "VTXF", 4);
    return (eddy_bytes){file->bytes.items, file->bytes.count};
}
