// Wrapping Arrow arrays as nodes. Offsets into them become the start of each buffer, so that the
// result is plain and not a slice.
#include "arrow/import.h"

#include "array/constant.h"
#include "arrow/foreign.h"
#include "arrow/formats.h"
#include "encodings/dict.h"
#include "encodings/finish/parts.h"
#include "encodings/nested/nested.h"
#include "encodings/runend.h"

// Everything made on the way belongs to the arena.
typedef struct importer {
    eddy_arena arena;
    eddy_foreign *owner;
    bool doubts_text;
} importer;

// Some rows of an Arrow array.
typedef struct source {
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
    uint64_t start; // In its buffers, and so with its offset.
    uint64_t length;
    bool may_be_hidden; // Its rows may lie under a null, where even a non-nullable field has nulls.
} source;

// A node in the making.
typedef struct draft {
    eddy_array_parts parts;
    eddy_array **children;
    eddy_buffer buffer;
    eddy_bool_state bits;
    eddy_decimal_state decimal;
    eddy_runend_state runs;
} draft;

static eddy_status import(eddy_array **out, importer *self, source from, const eddy_dtype *dtype,
                          eddy_error *err);

static eddy_status fail_malformed(source from, const char *fault, eddy_error *err) {
    return eddy_fail(err, EDDY_EINVAL, "an Arrow array of format \"%.40s\" has %s",
                     from.schema->format, fault);
}

// Items `first` up to `first + count` of a buffer.
static eddy_status items(eddy_buffer *out, importer *self, source from, int64_t index,
                         uint64_t first, uint64_t count, size_t size, eddy_error *err) {
    if (index < 0 || index >= from.array->n_buffers)
        return fail_malformed(from, "too few buffers", err);
    const uint8_t *start = from.array->buffers[index];
    // An empty array need not even have its one offset.
    if (count == 0 || (from.length == 0 && count == 1)) {
        *out = (eddy_buffer){.data = (uint8_t *)EDDY_NO_BITS.words, .size = count * size};
        return EDDY_OK;
    }
    if (start == NULL)
        return fail_malformed(from, "a missing buffer", err);
    if ((uintptr_t)start % EDDY_MIN(size, 8) == 0)
        return eddy_foreign_buffer(out, &self->arena, self->owner, start, first * size,
                                   count * size, err);
    EDDY_TRY(
        eddy_buffer_new_copy(out, self->arena.context, start + first * size, count * size, err));
    return eddy_buffer_tie(&self->arena, *out, err);
}

static eddy_status make(eddy_array **out, importer *self, const eddy_array_parts *parts,
                        eddy_error *err) {
    EDDY_TRY(eddy_array_make(out, self->arena.context, parts, err));
    return eddy_array_tie(&self->arena, *out, err);
}

static eddy_status integers(eddy_array **out, importer *self, source from, int64_t index,
                            const eddy_dtype *dtype, uint64_t count, const eddy_array *validity,
                            eddy_error *err) {
    eddy_buffer buffer;
    size_t size = eddy_lane_size(dtype->lane);
    EDDY_TRY(items(&buffer, self, from, index, from.start, count, size, err));
    EDDY_TRY(eddy_plain_fixed(out, self->arena.context, dtype, count, buffer, validity, err));
    return eddy_array_tie(&self->arena, *out, err);
}

static eddy_status draft_bits(draft *node, importer *self, source from, int64_t index,
                              eddy_error *err) {
    node->bits.offset = from.length > 0 ? from.start : 0;
    node->parts.encoding = &eddy_encoding_bool;
    node->parts.buffers = &node->buffer;
    node->parts.buffer_count = 1;
    node->parts.state = &node->bits;
    node->parts.state_size = sizeof node->bits;
    uint64_t size = eddy_divide_up(node->bits.offset + from.length, 8);
    return items(&node->buffer, self, from, index, 0, size, 1, err);
}

static bool may_have_nulls(source from) {
    const struct ArrowArray *array = from.array;
    return array->null_count != 0 && array->n_buffers > 0 && array->buffers[0] != NULL;
}

static eddy_status expect_no_nulls(source from, eddy_error *err) {
    for (uint64_t row = 0; row < from.length; row++) {
        if (!eddy_bit_get(from.array->buffers[0], from.start + row))
            return eddy_fail(err, EDDY_EINVAL, "the non-nullable Arrow field \"%.100s\" has nulls",
                             from.schema->name != NULL ? from.schema->name : "");
    }
    return EDDY_OK;
}

static eddy_status draft_validity(draft *node, importer *self, source from, eddy_error *err) {
    if (!may_have_nulls(from))
        return EDDY_OK;
    if (!node->parts.dtype->is_nullable) {
        if (!from.may_be_hidden)
            return expect_no_nulls(from, err);
        // Hidden views and codes may point anywhere, so they must stay unread.
        node->parts.can_fail = from.schema->format[0] == 'v' || from.schema->dictionary != NULL;
        node->parts.is_checked = !node->parts.can_fail;
        return EDDY_OK;
    }
    draft bits = {
        .parts = {.dtype = eddy_dtype_bool(false), .length = from.length, .is_checked = true}};
    eddy_array *validity = NULL;
    EDDY_TRY(draft_bits(&bits, self, from, 0, err));
    EDDY_TRY(make(&validity, self, &bits.parts, err));
    node->parts.validity = validity;
    return EDDY_OK;
}

static source whole(const struct ArrowSchema *schema, const struct ArrowArray *array,
                    bool may_be_hidden) {
    return (source){schema, array, (uint64_t)array->offset, (uint64_t)array->length, may_be_hidden};
}

static source child_of(source from, int64_t index) {
    bool is_union = strncmp(from.schema->format, "+u", 2) == 0;
    return whole(from.schema->children[index], from.array->children[index],
                 from.may_be_hidden || is_union || may_have_nulls(from));
}

// Imports the rows of a child that has `factor` of them for each of its parent's.
static eddy_status import_aligned(eddy_array **out, importer *self, source from, int64_t index,
                                  uint64_t factor, const eddy_dtype *dtype, eddy_error *err) {
    source child = child_of(from, index);
    if ((eddy_u128)(from.start + from.length) * factor > child.length)
        return fail_malformed(from, "a child that is too short", err);
    child.start += from.start * factor;
    child.length = from.length * factor;
    return import(out, self, child, dtype, err);
}

static eddy_status draft_numbers(draft *node, importer *self, source from, eddy_error *err) {
    eddy_lane lane = node->parts.dtype->lane;
    node->parts.encoding = &eddy_encoding_primitive;
    if (from.schema->format[0] == 'd' && eddy_arrow_number_lane(&lane, from.schema->format)) {
        node->decimal.lane = lane;
        node->parts.encoding = &eddy_encoding_decimal;
        node->parts.state = &node->decimal;
        node->parts.state_size = sizeof node->decimal;
    }
    node->parts.buffers = &node->buffer;
    node->parts.buffer_count = 1;
    return items(&node->buffer, self, from, 1, from.start, from.length, eddy_lane_size(lane), err);
}

static eddy_status draft_views(draft *node, importer *self, source from, eddy_error *err) {
    // Arrow's buffers are the validity, the views, the bytes, and then the sizes of those.
    if (from.array->n_buffers < 3)
        return fail_malformed(from, "too few buffers", err);
    size_t count = (size_t)from.array->n_buffers - 3;
    const uint8_t *sizes = from.array->buffers[count + 2];
    eddy_buffer *buffers = eddy_arena_zeroed(&self->arena, count + 1, sizeof *buffers);
    if (buffers == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        uint64_t size = eddy_load_u64(sizes + i * sizeof size);
        EDDY_TRY(items(&buffers[i], self, from, (int64_t)i + 2, 0, size, 1, err));
    }
    node->parts.encoding = &eddy_encoding_varbinview;
    node->parts.buffers = buffers;
    node->parts.buffer_count = count + 1;
    return items(&buffers[count], self, from, 1, from.start, from.length, sizeof(eddy_view), err);
}

// Values of one size, as binary.
static eddy_status draft_evenly_spaced(draft *node, importer *self, source from, uint64_t width,
                                       eddy_error *err) {
    eddy_context *context = self->arena.context;
    eddy_buffer offsets;
    EDDY_TRY(eddy_buffer_new_items(&offsets, context, from.length + 1, sizeof(uint64_t), err));
    EDDY_TRY(eddy_buffer_tie(&self->arena, offsets, err));
    for (uint64_t row = 0; row <= from.length; row++)
        ((uint64_t *)offsets.data)[row] = row * width;
    EDDY_TRY(eddy_plain_fixed(node->children, context, eddy_dtype_primitive(EDDY_I64, false),
                              from.length + 1, offsets, NULL, err));
    EDDY_TRY(eddy_array_tie(&self->arena, node->children[0], err));
    node->parts.encoding = &eddy_encoding_varbin;
    node->parts.child_count = 1;
    node->parts.buffers = &node->buffer;
    node->parts.buffer_count = 1;
    return items(&node->buffer, self, from, 1, from.start * width, from.length * width, 1, err);
}

static eddy_status draft_strings(draft *node, importer *self, source from, eddy_error *err) {
    int64_t width = eddy_arrow_fixed_width(from.schema->format);
    if (width >= 0)
        return draft_evenly_spaced(node, self, from, (uint64_t)width, err);
    if (self->doubts_text && node->parts.dtype->storage->kind == EDDY_KIND_UTF8)
        node->parts.is_checked = false;
    char letter = from.schema->format[0];
    if (letter == 'v')
        return draft_views(node, self, from, err);
    bool is_large = letter == 'U' || letter == 'Z';
    const eddy_dtype *dtype = eddy_dtype_primitive(is_large ? EDDY_I64 : EDDY_I32, false);
    EDDY_TRY(integers(&node->children[0], self, from, 1, dtype, from.length + 1, NULL, err));
    // Only the last offset tells how many bytes there are.
    uint64_t size = eddy_integer_at(node->children[0]->buffers[0].data, dtype->lane, from.length);
    if (size > INT64_MAX)
        return fail_malformed(from, "a negative offset", err);
    node->parts.encoding = &eddy_encoding_varbin;
    node->parts.child_count = 1;
    node->parts.buffers = &node->buffer;
    node->parts.buffer_count = 1;
    return items(&node->buffer, self, from, 2, 0, size, 1, err);
}

// Any list with offsets, or a map.
static eddy_status draft_ranges(draft *node, importer *self, source from, eddy_error *err) {
    const eddy_dtype *dtype = node->parts.dtype->storage;
    bool is_view = from.schema->format[1] == 'v';
    bool is_large = strchr(from.schema->format, 'L') != NULL;
    const eddy_dtype *offset = eddy_dtype_primitive(is_large ? EDDY_I64 : EDDY_I32, false);
    eddy_array **children = node->children;
    EDDY_TRY(import(&children[0], self, child_of(from, 0), dtype->element, err));
    EDDY_TRY(integers(&children[1], self, from, 1, offset, from.length + !is_view, NULL, err));
    node->parts.encoding = dtype->kind == EDDY_KIND_MAP ? &eddy_encoding_map : &eddy_encoding_list;
    node->parts.child_count = 2;
    if (!is_view)
        return EDDY_OK;
    node->parts.encoding = &eddy_encoding_listview;
    node->parts.child_count = 3;
    return integers(&children[2], self, from, 2, offset, from.length, NULL, err);
}

static eddy_status draft_fixed_size(draft *node, importer *self, source from, eddy_error *err) {
    const eddy_dtype *dtype = node->parts.dtype->storage;
    node->parts.encoding = &eddy_encoding_fixed_size_list;
    node->parts.child_count = 1;
    if (from.schema->format[0] == '+')
        return import_aligned(node->children, self, from, 0, dtype->list_size, dtype->element, err);
    // A UUID's bytes are a buffer of its own.
    from.start *= dtype->list_size;
    return integers(node->children, self, from, 1, dtype->element, from.length * dtype->list_size,
                    NULL, err);
}

// A struct or a union.
static eddy_status draft_members(draft *node, importer *self, source from, eddy_error *err) {
    const eddy_dtype *dtype = node->parts.dtype->storage;
    eddy_array **next = node->children;
    node->parts.encoding = eddy_members_encoding(dtype);
    node->parts.child_count = eddy_member_count(dtype);
    if (dtype->kind == EDDY_KIND_UNION) {
        const eddy_dtype *tag = eddy_member_dtype(dtype, 0);
        EDDY_TRY(integers(next++, self, from, 0, tag, from.length, NULL, err));
    }
    for (size_t i = 0; i < dtype->field_count; i++)
        EDDY_TRY(import_aligned(next++, self, from, (int64_t)i, 1, dtype->fields[i].dtype, err));
    return EDDY_OK;
}

static eddy_status draft_variant(draft *node, importer *self, source from, eddy_error *err) {
    int64_t metadata = eddy_arrow_find_child(from.schema, "metadata");
    int64_t value = eddy_arrow_find_child(from.schema, "value");
    int64_t typed_value = eddy_arrow_find_child(from.schema, "typed_value");
    eddy_context *context = self->arena.context;
    eddy_array **children = node->children;
    node->parts.encoding = &eddy_encoding_parquet_variant;
    node->parts.child_count = typed_value >= 0 ? 3 : 2;
    EDDY_TRY(import_aligned(&children[0], self, from, metadata, 1, eddy_dtype_binary(false), err));
    if (value >= 0) {
        EDDY_TRY(import_aligned(&children[1], self, from, value, 1, eddy_dtype_binary(true), err));
    } else {
        EDDY_TRY(
            eddy_constant_null(&children[1], context, eddy_dtype_binary(true), from.length, err));
        EDDY_TRY(eddy_array_tie(&self->arena, children[1], err));
    }
    if (typed_value < 0)
        return EDDY_OK;
    const eddy_dtype *typed = NULL;
    EDDY_TRY(eddy_dtype_from_arrow(&typed, context, from.schema->children[typed_value], err));
    eddy_status status = import_aligned(&children[2], self, from, typed_value, 1, typed, err);
    eddy_dtype_release(typed);
    return status;
}

static const eddy_dtype *index_dtype(const struct ArrowSchema *schema, bool is_nullable) {
    eddy_lane lane = EDDY_LANE_I32;
    (void)eddy_arrow_number_lane(&lane, schema->format); // Checked when the dtype was made.
    return eddy_dtype_primitive((eddy_ptype)lane, is_nullable);
}

static eddy_status draft_dictionary(draft *node, importer *self, source from, eddy_error *err) {
    if (from.array->dictionary == NULL)
        return fail_malformed(from, "no dictionary", err);
    const eddy_dtype *dtype = node->parts.dtype;
    const eddy_dtype *code = index_dtype(from.schema, dtype->is_nullable);
    EDDY_TRY(draft_validity(node, self, from, err));
    EDDY_TRY(integers(node->children, self, from, 1, code, from.length, node->parts.validity, err));
    node->parts.encoding = &eddy_encoding_dict;
    node->parts.child_count = 2;
    node->parts.validity = NULL;
    source values = whole(from.schema->dictionary, from.array->dictionary,
                          from.may_be_hidden || may_have_nulls(from));
    return import(&node->children[1], self, values, dtype, err);
}

static eddy_status draft_runs(draft *node, importer *self, source from, eddy_error *err) {
    source ends = child_of(from, 0);
    source values = child_of(from, 1);
    if (values.length < ends.length || (ends.length == 0 && from.length > 0))
        return fail_malformed(from, "too few runs", err);
    values.length = ends.length;
    node->runs.offset = from.start;
    node->parts.encoding = &eddy_encoding_runend;
    node->parts.child_count = 2;
    node->parts.state = &node->runs;
    node->parts.state_size = sizeof node->runs;
    EDDY_TRY(import(&node->children[0], self, ends, index_dtype(ends.schema, false), err));
    return import(&node->children[1], self, values, node->parts.dtype, err);
}

static eddy_status draft_node(draft *node, importer *self, source from, eddy_error *err) {
    eddy_kind kind = node->parts.dtype->storage->kind;
    if (kind == EDDY_KIND_NULL) {
        node->parts.encoding = &eddy_encoding_null;
        return EDDY_OK;
    }
    if (from.schema->dictionary != NULL)
        return draft_dictionary(node, self, from, err);
    if (strcmp(from.schema->format, "+r") == 0)
        return draft_runs(node, self, from, err);
    if (kind != EDDY_KIND_UNION)
        EDDY_TRY(draft_validity(node, self, from, err));
    switch (kind) {
    case EDDY_KIND_BOOL:
        return draft_bits(node, self, from, 1, err);
    case EDDY_KIND_UTF8:
    case EDDY_KIND_BINARY:
        return draft_strings(node, self, from, err);
    case EDDY_KIND_LIST:
    case EDDY_KIND_MAP:
        return draft_ranges(node, self, from, err);
    case EDDY_KIND_FIXED_SIZE_LIST:
        return draft_fixed_size(node, self, from, err);
    case EDDY_KIND_STRUCT:
    case EDDY_KIND_UNION:
        return draft_members(node, self, from, err);
    case EDDY_KIND_VARIANT:
        return draft_variant(node, self, from, err);
    default:
        return draft_numbers(node, self, from, err);
    }
}

static eddy_status import(eddy_array **out, importer *self, source from, const eddy_dtype *dtype,
                          eddy_error *err) {
    if (from.array->length < 0 || from.array->offset < 0)
        return fail_malformed(from, "a negative length or offset", err);
    if (from.array->n_children != from.schema->n_children)
        return fail_malformed(from, "other children than its schema", err);
    draft node = {.parts = {.dtype = dtype, .length = from.length, .is_checked = true}};
    node.children =
        eddy_arena_zeroed(&self->arena, dtype->storage->field_count + 3, sizeof(eddy_array *));
    if (node.children == NULL)
        return eddy_fail_memory(err);
    node.parts.children = node.children;
    EDDY_TRY(draft_node(&node, self, from, err));
    return make(out, self, &node.parts, err);
}

static eddy_status import_whole(eddy_array **out, importer self, const struct ArrowSchema *schema,
                                struct ArrowArray *array, const eddy_dtype *dtype,
                                eddy_error *err) {
    *out = NULL;
    if (array->release == NULL)
        return eddy_fail(err, EDDY_EINVAL, "the Arrow array has been released");
    const struct ArrowArray moved = *array;
    eddy_array *imported = NULL;
    eddy_status status = eddy_foreign_new(&self.owner, &self.arena, array, err);
    if (status == EDDY_OK)
        status = import(&imported, &self, whole(schema, &moved, false), dtype, err);
    if (status == EDDY_OK)
        *out = eddy_array_retain(imported);
    eddy_arena_reset(&self.arena);
    return status;
}

eddy_status eddy_arrow_import_to_store(eddy_array **out, eddy_context *context,
                                       const struct ArrowSchema *schema, struct ArrowArray *array,
                                       const eddy_dtype *dtype, eddy_error *err) {
    importer self = {.arena = {.context = context}, .doubts_text = true};
    return import_whole(out, self, schema, array, dtype, err);
}

eddy_status eddy_array_from_arrow(eddy_array **out, eddy_context *context,
                                  const struct ArrowSchema *schema, struct ArrowArray *array,
                                  eddy_error *err) {
    *out = NULL;
    const eddy_dtype *dtype = NULL;
    eddy_status status = eddy_dtype_from_arrow(&dtype, context, schema, err);
    if (status == EDDY_OK)
        status =
            import_whole(out, (importer){.arena = {.context = context}}, schema, array, dtype, err);
    else if (array->release != NULL)
        array->release(array);
    eddy_dtype_release(dtype);
    return status;
}
