#include "file/write/segment_nodes.h"

#include "array/node_writer.h"
#include "encodings/dict.h"
#include "encodings/user/user.h"
#include "engine/run.h"

extern const eddy_encoding eddy_encoding_datetimeparts, eddy_encoding_ext, eddy_encoding_masked;

enum {
    MAX_DEPTH = 62, // Vortex verifies at most 64 nested tables.
    // From these sizes on, a little padding lets a reader use a buffer's words and cache lines.
    WORD_ALIGNED_SIZE = 1 << 10,
    LINE_ALIGNED_SIZE = 32 << 10
};

// Where a node goes, and how the dtype that a reader derives there differs from the array's.
typedef struct place {
    unsigned depth;
    bool is_storage;      // A vortex.ext above has taken the extension off.
    bool is_non_nullable; // A vortex.masked above has taken the nullability off.
    bool is_computed;     // So computing it again will not help.
} place;

static eddy_status write_array(eddy_flat_ref *out, eddy_segment_nodes *whole,
                               const eddy_array *array, place at, eddy_error *err);

static eddy_status add_buffer(eddy_segment_nodes *whole, eddy_stored_buffer buffer,
                              eddy_error *err) {
    size_t size = buffer.bytes.size;
    size_t alignment = size >= LINE_ALIGNED_SIZE   ? 64
                       : size >= WORD_ALIGNED_SIZE ? EDDY_MAX(buffer.alignment, sizeof(uint64_t))
                                                   : buffer.alignment;
    size_t start = eddy_align_up(whole->data_size, whole->form.is_packed ? 1 : alignment);
    if (start + size > UINT32_MAX)
        return eddy_fail(err, EDDY_ELIMIT, "one stored array passes the format's limit of 4 GiB");
    if (whole->specs.count == UINT16_MAX)
        return eddy_fail(err, EDDY_ELIMIT,
                         "one stored array passes the format's limit of %d buffers", UINT16_MAX);
    EDDY_TRY(eddy_buffer_load_all(buffer.bytes, err));
    eddy_buffer_spec spec = {
        .padding = (uint16_t)(start - whole->data_size),
        .alignment_exponent = (uint8_t)__builtin_ctzll(buffer.alignment),
        .size = (uint32_t)size,
    };
    whole->data_size = start + size;
    whole->alignment = EDDY_MAX(whole->alignment, buffer.alignment);
    EDDY_TRY(eddy_list_push(&whole->arena, &whole->specs, err, spec));
    return eddy_list_push(&whole->arena, &whole->sources, err, buffer.bytes.data);
}

static eddy_status add_buffers(eddy_flat_ref *out, eddy_segment_nodes *whole,
                               const eddy_node_writer *node, eddy_error *err) {
    size_t count = node->buffers.count;
    if (count == 0)
        return EDDY_OK;
    uint16_t *indices = eddy_arena_allocate(&whole->arena, count * sizeof *indices);
    if (indices == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        indices[i] = (uint16_t)whole->specs.count;
        EDDY_TRY(add_buffer(whole, node->buffers.items[i], err));
    }
    *out = eddy_flat_vector(&whole->builder, indices, count, sizeof *indices, sizeof *indices);
    return EDDY_OK;
}

typedef struct node_parts {
    const eddy_encoding *encoding;
    eddy_bytes metadata;
    const eddy_flat_ref *children;
    size_t child_count;
    eddy_flat_ref buffers;
} node_parts;

static eddy_status add_table(eddy_flat_ref *out, eddy_segment_nodes *whole, node_parts parts,
                             eddy_error *err) {
    eddy_flat_builder *builder = &whole->builder;
    eddy_flat_slot slots[4] = {
        [0] = eddy_flat_present(0, sizeof(uint16_t)), [3] = eddy_flat_child(parts.buffers)};
    if (parts.metadata.size > 0)
        slots[1] = eddy_flat_child(
            eddy_flat_vector(builder, parts.metadata.data, parts.metadata.size, 1, 1));
    if (parts.child_count > 0)
        slots[2] = eddy_flat_child(eddy_flat_children(builder, parts.children, parts.child_count));
    *out = eddy_flat_table(builder, slots, EDDY_COUNT_OF(slots));
    eddy_encoding_use use = {parts.encoding, eddy_flat_locate(builder, *out, 0)};
    return eddy_list_push(&whole->arena, &whole->uses, err, use);
}

static place place_of_child(place at, const eddy_array *parent, const eddy_array *child) {
    if (eddy_encoding_as_user(parent->encoding) != NULL) // It names its children's dtypes in full.
        return (place){.depth = at.depth + 1};
    // The children of a nested value have dtypes of their own; other children follow the parent's.
    bool is_nested = parent->dtype->lane == EDDY_LANE_SPAN;
    bool follows =
        (at.is_storage || is_nested) && eddy_dtype_same_type(parent->dtype, child->dtype);
    bool holds_codes = parent->encoding == &eddy_encoding_dict;
    return (place){
        .depth = at.depth + 1,
        .is_storage = at.is_storage && follows,
        .is_non_nullable = (at.is_non_nullable && (!is_nested || follows || holds_codes ||
                                                   parent->encoding == &eddy_encoding_ext)) ||
                           parent->encoding == &eddy_encoding_masked,
    };
}

static eddy_status write_node(eddy_flat_ref *out, eddy_segment_nodes *whole,
                              const eddy_array *array, const eddy_node_writer *node, place at,
                              eddy_error *err) {
    node_parts parts = {.encoding = node->encoding, .child_count = node->children.count};
    EDDY_TRY(eddy_proto_finish(&parts.metadata, &node->metadata, err));
    EDDY_TRY(add_buffers(&parts.buffers, whole, node, err));
    eddy_flat_ref *children =
        eddy_arena_allocate(&whole->arena, parts.child_count * sizeof *children);
    if (children == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < parts.child_count; i++) {
        const eddy_array *child = node->children.items[i];
        EDDY_TRY(write_array(&children[i], whole, child, place_of_child(at, array, child), err));
    }
    parts.children = children;
    return add_table(out, whole, parts, err);
}

static bool lacks_validity(const eddy_node_writer *node, const eddy_array *array) {
    if (array->validity == NULL || node->has_validity)
        return false;
    for (size_t i = 0; i < node->children.count; i++) {
        if (node->children.items[i] == array->validity)
            return false;
    }
    return true;
}

static bool can_be_masked(const eddy_segment_nodes *whole, const eddy_array *array) {
    const eddy_encoding *encoding = array->encoding;
    bool has_only_own_nulls = encoding->validity_kind != NULL
                                  ? eddy_validity_has_no_nulls(encoding->validity_kind(array))
                                  : eddy_array_has_only_own_nulls(array);
    return has_only_own_nulls &&
           eddy_release_reads(whole->form.oldest_reader, eddy_encoding_masked.id);
}

static eddy_status write_masked(eddy_flat_ref *out, eddy_segment_nodes *whole,
                                const eddy_array *array, const eddy_node_writer *node, place at,
                                eddy_error *err) {
    eddy_flat_ref children[2] = {0};
    at.depth++;
    at.is_non_nullable = true;
    EDDY_TRY(write_node(&children[0], whole, array, node, at, err));
    EDDY_TRY(write_array(&children[1], whole, array->validity, (place){.depth = at.depth}, err));
    node_parts parts = {.encoding = &eddy_encoding_masked, .children = children, .child_count = 2};
    return add_table(out, whole, parts, err);
}

// The encodings whose stored form depends on what `at` has taken off the dtype.
static bool suits_place(const eddy_array *array, place at) {
    const eddy_encoding *encoding = array->encoding;
    if (at.is_storage &&
        (encoding == &eddy_encoding_ext || encoding == &eddy_encoding_datetimeparts))
        return false;
    if (!at.is_non_nullable || at.is_computed)
        return true;
    if (encoding == &eddy_encoding_dict && array->children[0]->dtype->is_nullable)
        return false;
    return encoding != &eddy_encoding_masked && array->validity == NULL;
}

static eddy_status compute(eddy_array **out, eddy_arena *arena, const eddy_array *array,
                           eddy_error *err) {
    EDDY_TRY(eddy_array_materialize(out, array, EDDY_STRINGS_PLAIN, err));
    return eddy_array_tie(arena, *out, err);
}

static eddy_status write_computed(eddy_flat_ref *out, eddy_segment_nodes *whole,
                                  const eddy_array *array, place at, eddy_error *err) {
    if (at.is_computed)
        return eddy_fail(err, EDDY_EUNSUPPORTED,
                         "these values of type %s have no stored form that Vortex 0.%u reads",
                         eddy_dtype_describe(array->dtype).text, whole->form.oldest_reader);
    eddy_array *plain = NULL;
    EDDY_TRY(compute(&plain, &whole->arena, array, err));
    at.is_computed = true;
    return write_array(out, whole, plain, at, err);
}

static bool is_readable(const eddy_segment_nodes *whole, const eddy_array *array,
                        const eddy_encoding *stored_as) {
    if (eddy_encoding_as_user(stored_as) != NULL)
        return array->context == whole->form.registrar;
    return eddy_release_reads(whole->form.oldest_reader, stored_as->id);
}

static eddy_status write_encoded(eddy_flat_ref *out, eddy_segment_nodes *whole,
                                 const eddy_array *array, place at, eddy_error *err) {
    eddy_node_writer node = {
        .context = whole->arena.context,
        .arena = &whole->arena,
        .oldest_reader = whole->form.oldest_reader,
        .encoding = array->encoding,
        .metadata = {.arena = &whole->arena},
        .compute = compute,
    };
    // Computed by themselves, its children would fail even in the rows that its nulls hide.
    bool hides_failures = array->can_fail && array->validity != NULL && !at.is_computed;
    if (array->encoding->serialize == NULL || !suits_place(array, at) || hides_failures)
        return write_computed(out, whole, array, at, err);
    EDDY_TRY(array->encoding->serialize(&node, array, err));
    if (node.has_declined || !is_readable(whole, array, node.encoding))
        return write_computed(out, whole, array, at, err);
    if (!lacks_validity(&node, array))
        return write_node(out, whole, array, &node, at, err);
    return can_be_masked(whole, array) ? write_masked(out, whole, array, &node, at, err)
                                       : write_computed(out, whole, array, at, err);
}

static eddy_status write_array(eddy_flat_ref *out, eddy_segment_nodes *whole,
                               const eddy_array *array, place at, eddy_error *err) {
    unsigned extensions = 0;
    if (!at.is_storage && !array->encoding->takes_extension) {
        for (const eddy_dtype *dtype = array->dtype; dtype->kind == EDDY_KIND_EXTENSION;
             dtype = dtype->element)
            extensions++;
        at.is_storage = extensions > 0;
        at.depth += extensions;
    }
    if (at.depth >= MAX_DEPTH)
        return eddy_fail(err, EDDY_ELIMIT, "Vortex cannot read encodings that nest over %d deep",
                         MAX_DEPTH);
    EDDY_TRY(write_encoded(out, whole, array, at, err));
    for (; extensions > 0; extensions--) {
        eddy_flat_ref storage = *out;
        node_parts parts = {.encoding = &eddy_encoding_ext, .children = &storage, .child_count = 1};
        EDDY_TRY(add_table(out, whole, parts, err));
    }
    return EDDY_OK;
}

eddy_status eddy_segment_nodes_make(eddy_segment_nodes *out, const eddy_array *array,
                                    eddy_segment_form form, eddy_error *err) {
    *out = (eddy_segment_nodes){
        .arena = {.context = array->context},
        .builder = {.context = array->context},
        .form = form,
    };
    eddy_flat_builder *builder = &out->builder;
    eddy_flat_ref root = 0;
    EDDY_TRY(write_array(&root, out, array, (place){0}, err));
    eddy_flat_slot slots[] = {
        eddy_flat_child(root),
        eddy_flat_child(eddy_flat_vector(builder, out->specs.items, out->specs.count,
                                         sizeof(eddy_buffer_spec), _Alignof(eddy_buffer_spec))),
    };
    return eddy_flat_finish(&out->metadata, builder,
                            eddy_flat_table(builder, slots, EDDY_COUNT_OF(slots)), err);
}

void eddy_segment_nodes_release(eddy_segment_nodes *nodes) {
    eddy_flat_release(&nodes->builder);
    eddy_arena_reset(&nodes->arena);
}
