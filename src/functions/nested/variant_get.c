// variant_get follows its argument's spans. Where they lead to a shredded node it reads the typed
// child at the path, and turns to the Variant bytes only in the rows that have no value there.
#include "encodings/nested/block.h"
#include "encodings/nested/nested.h"
#include "encodings/nested/sources.h"
#include "encodings/variant/variant.h"
#include "functions/nested/nested.h"
#include "functions/nested/variant_cast.h"
#include "functions/nested/variant_path.h"

// One block of the search in Variant bytes.
typedef struct getter {
    const eddy_call *call;
    eddy_binding *block;
    const eddy_array *variants;
    eddy_variant_path path;
    eddy_variant_parts names; // Of the latest row.
    uint64_t *found;
} getter;

// Gives bytes that start with the row's value at the path, or none.
static eddy_status find_value(eddy_bytes *out, getter *self, size_t row, eddy_error *err) {
    *out = (eddy_bytes){0};
    if (!eddy_bit_or_all(self->call->live, row))
        return EDDY_OK;
    static const uint8_t NULL_VALUE[] = {EDDY_VARIANT_NULL};
    eddy_variant variant = eddy_variant_at(self->variants, row);
    EDDY_TRY(eddy_variant_parse_names(&self->names, variant.metadata, err));
    *out = variant.value.size > 0 ? variant.value : (eddy_bytes){NULL_VALUE, sizeof NULL_VALUE};
    return eddy_variant_follow(out, &self->names, &self->path, err);
}

static eddy_status get_variants(eddy_vector *out, getter *self, eddy_error *err) {
    eddy_variant_writer writer = {.arena = &self->block->arena,
                                  .allowance = &self->block->reader->allowance};
    for (size_t row = 0; row < self->call->count; row++) {
        eddy_bytes value;
        EDDY_TRY(find_value(&value, self, row, err));
        eddy_bit_put(self->found, row, value.size > 0);
        eddy_bytes metadata = value.size > 0 ? self->names.whole : (eddy_bytes){0};
        EDDY_TRY(eddy_variant_start_row(&writer, metadata, err));
        if (value.size > 0)
            EDDY_TRY(eddy_variant_put_copy(&writer, &self->names, value, 0, err));
        EDDY_TRY(eddy_variant_end_row(&writer, err));
    }
    return eddy_call_give_variants(out, self->call, &writer, err);
}

static eddy_status get_numbers(eddy_vector *out, getter *self, eddy_error *err) {
    const eddy_call *call = self->call;
    eddy_lane lane = call->node->dtype->lane;
    size_t size = eddy_lane_size(lane);
    eddy_variant_caster caster = {.arena = &self->block->arena, .to = call->node->dtype};
    memset(call->storage, 0, lane == EDDY_LANE_BIT ? sizeof(eddy_block_bits) : call->count * size);
    for (size_t row = 0; row < call->count; row++) {
        eddy_bytes bytes;
        EDDY_TRY(find_value(&bytes, self, row, err));
        if (bytes.size == 0)
            continue;
        eddy_variant_parts value;
        eddy_number number;
        bool is_cast = false;
        EDDY_TRY(eddy_variant_outline(&value, bytes, err));
        EDDY_TRY(eddy_variant_to_number(&number, &is_cast, &caster, &value, err));
        eddy_bit_put(self->found, row, is_cast);
        if (is_cast && lane == EDDY_LANE_BIT)
            eddy_bit_put(call->storage, row, number.integer.limbs[0] != 0);
        else if (is_cast)
            memcpy((uint8_t *)call->storage + row * size, &number, size);
    }
    *out = eddy_vector_flat(lane, call->storage, call->count);
    return EDDY_OK;
}

// The views point into the variants' own bytes.
static eddy_status get_strings(eddy_vector *out, getter *self, eddy_error *err) {
    const eddy_call *call = self->call;
    const eddy_array *values = self->variants->children[1];
    size_t heap_count = values->buffer_count - 1;
    const eddy_view *wholes = (const eddy_view *)values->buffers[heap_count].data;
    eddy_heap_entry *heap = eddy_arena_zeroed(&self->block->arena, heap_count, sizeof *heap);
    if (heap == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < heap_count; i++)
        heap[i].bytes = values->buffers[i];
    eddy_view *views = memset(call->storage, 0, call->count * sizeof *views);
    for (size_t row = 0; row < call->count; row++) {
        eddy_bytes bytes;
        EDDY_TRY(find_value(&bytes, self, row, err));
        if (bytes.size == 0)
            continue;
        eddy_variant_parts value;
        bool is_string = false;
        EDDY_TRY(eddy_variant_outline(&value, bytes, err));
        EDDY_TRY(eddy_variant_is_string(&is_string, call->node->dtype, &value, err));
        eddy_bit_put(self->found, row, is_string);
        if (!is_string)
            continue;
        size_t skipped = (size_t)(value.payload.data - eddy_plain_bytes(values, row).data);
        views[row] =
            eddy_view_of(value.payload, wholes[row].source, wholes[row].offset + (uint32_t)skipped);
    }
    *out = eddy_vector_flat(EDDY_LANE_VIEW, views, call->count);
    out->heap = heap;
    out->heap_count = heap_count;
    return EDDY_OK;
}

// The rows become scalars, and those the elements of one list, which is then spelt out.
static eddy_status get_nested(eddy_vector *out, getter *self, eddy_error *err) {
    eddy_arena *arena = &self->block->arena;
    const eddy_dtype *dtype = self->call->node->dtype;
    size_t count = self->call->count;
    eddy_scalar **rows = (eddy_scalar **)eddy_arena_zeroed(arena, count, sizeof(eddy_scalar *));
    if (rows == NULL)
        return eddy_fail_memory(err);
    for (size_t row = 0; row < count; row++) {
        eddy_bytes value;
        EDDY_TRY(find_value(&value, self, row, err));
        EDDY_TRY(eddy_variant_cast(&rows[row], arena, dtype, &self->names, value, err));
        eddy_bit_put(self->found, row, !rows[row]->is_null);
    }
    const eddy_dtype *list_dtype = NULL;
    eddy_scalar *list = NULL;
    eddy_array *plain = NULL;
    EDDY_TRY(eddy_dtype_list(&list_dtype, arena->context, dtype, false, err));
    EDDY_TRY(eddy_dtype_tie(arena, list_dtype, err));
    EDDY_TRY(eddy_scalar_nested(&list, arena->context, list_dtype, rows, count, err));
    EDDY_TRY(eddy_scalar_tie(arena, list, err));
    EDDY_TRY(eddy_plain_from_scalar(&plain, list, err));
    EDDY_TRY(eddy_array_tie(arena, plain, err));
    return eddy_array_read_all(out, plain->children[0], NULL, EDDY_LANE_SPAN, self->block, err);
}

// The node's scalar is the path.
static eddy_status get_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    getter self = {.call = call, .found = memset(call->valid_storage, 0, sizeof(eddy_block_bits))};
    eddy_array *variants = NULL;
    EDDY_TRY(eddy_call_block_binding(&self.block, call, err));
    EDDY_TRY(
        eddy_variant_path_parse(&self.path, &self.block->arena, call->node->scalar->bytes, err));
    EDDY_TRY(eddy_call_plain_argument(&variants, call, 0, call->live, self.block, err));
    self.variants = variants;
    const eddy_dtype *dtype = call->node->dtype->storage;
    if (dtype->kind == EDDY_KIND_VARIANT)
        EDDY_TRY(get_variants(out, &self, err));
    else if (dtype->lane == EDDY_LANE_SPAN)
        EDDY_TRY(get_nested(out, &self, err));
    else if (dtype->lane == EDDY_LANE_VIEW)
        EDDY_TRY(get_strings(out, &self, err));
    else
        EDDY_TRY(get_numbers(out, &self, err));
    out->valid = self.found;
    return EDDY_OK;
}

static const eddy_function GET_FROM_BYTES = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.variant_get",
    .null_class = EDDY_CLASS_ADDS_NULLS,
    .run = get_run,
};

static eddy_status get_from_bytes(eddy_array **out, const eddy_array *variants,
                                  const eddy_scalar *path, const eddy_dtype *dtype,
                                  eddy_error *err) {
    eddy_function_parts parts = {.function = &GET_FROM_BYTES,
                                 .dtype = dtype,
                                 .arguments = (eddy_array *const *)&variants,
                                 .argument_count = 1,
                                 .scalar = path};
    return eddy_function_node(out, &parts, err);
}

// Moves `*typed` to its field, which belongs to `arena`, or makes it NULL.
static eddy_status enter_field(eddy_array **typed, eddy_arena *arena, eddy_bytes name,
                               eddy_error *err) {
    const eddy_array *parent = *typed;
    *typed = NULL;
    if (parent->dtype->storage->kind != EDDY_KIND_STRUCT)
        return EDDY_OK;
    size_t index = eddy_dtype_find_field(parent->dtype->storage, name);
    if (index == SIZE_MAX)
        return EDDY_OK;
    EDDY_TRY(eddy_array_field(typed, parent, index, err));
    return eddy_array_tie(arena, *typed, err);
}

static bool is_variant(const eddy_array *array) {
    return array->dtype->storage->kind == EDDY_KIND_VARIANT;
}

// The shredded values at the node's path, or NULL. If variants lie on the way it gives those, and
// in `*rest` the path that is left.
static eddy_status find_shredded(eddy_array **out, eddy_bytes *rest, eddy_arena *arena,
                                 const eddy_array *source, const eddy_array *node,
                                 eddy_error *err) {
    bool is_grouped = source->encoding == &eddy_encoding_parquet_variant;
    size_t shredded = is_grouped ? 2 : 1;
    *out = source->child_count > shredded ? source->children[shredded] : NULL;
    *rest = node->scalar->bytes;
    eddy_variant_path path;
    EDDY_TRY(eddy_variant_path_parse(&path, arena, *rest, err));
    for (size_t i = 0; i < path.count && *out != NULL && !is_variant(*out); i++) {
        *rest = path.items[i].rest;
        if (path.items[i].index != SIZE_MAX)
            *out = NULL;
        else
            EDDY_TRY(enter_field(out, arena, path.items[i].name, err));
        if (is_grouped && *out != NULL && (*out)->dtype->storage->kind == EDDY_KIND_STRUCT)
            EDDY_TRY(enter_field(out, arena, eddy_bytes_of("typed_value"), err));
    }
    return EDDY_OK;
}

static bool always_casts(const eddy_dtype *from, const eddy_dtype *to) {
    eddy_conversion conversion;
    if (eddy_dtype_same_type(from, to))
        return true;
    return from->kind == EDDY_KIND_PRIMITIVE &&
           eddy_conversion_plan(&conversion, from, to, false) &&
           !eddy_conversion_can_fail(&conversion);
}

static eddy_status prefer_shredded(eddy_array **out, eddy_arena *arena, const eddy_array *source,
                                   const eddy_array *node, eddy_error *err) {
    eddy_array *typed = NULL;
    eddy_bytes path;
    EDDY_TRY(find_shredded(&typed, &path, arena, source, node, err));
    if (typed == NULL || !(is_variant(typed) || always_casts(typed->dtype, node->dtype)))
        return get_from_bytes(out, source, node->scalar, node->dtype, err);
    eddy_array *cast = NULL;
    EDDY_TRY(is_variant(typed) ? eddy_array_variant_get(&cast, typed, path, node->dtype, err)
                               : eddy_array_cast(&cast, typed, node->dtype, err));
    if (eddy_validity_has_no_nulls(typed->validity_kind)) {
        *out = cast;
        return EDDY_OK;
    }
    EDDY_TRY(eddy_array_tie(arena, cast, err));
    eddy_array *is_typed = NULL;
    eddy_array *rest = NULL;
    EDDY_TRY(eddy_array_validity(&is_typed, typed, err));
    EDDY_TRY(eddy_array_tie(arena, is_typed, err));
    EDDY_TRY(get_from_bytes(&rest, source, node->scalar, node->dtype, err));
    EDDY_TRY(eddy_array_tie(arena, rest, err));
    return eddy_array_case_when(out, &is_typed, &cast, 1, rest, err);
}

static eddy_status view_path(eddy_array **out, const eddy_array *source, const eddy_array *node,
                             eddy_error *err) {
    eddy_arena arena = {.context = source->context};
    eddy_status status = prefer_shredded(out, &arena, source, node, err);
    eddy_arena_reset(&arena);
    return status;
}

static eddy_status get_open_test(eddy_cursor **out, const eddy_array *array,
                                 const eddy_predicate *predicate, eddy_binding *binding,
                                 eddy_error *err) {
    return eddy_follow_open(out, array, view_path, EDDY_LANE_UNMERGED, predicate, binding, err);
}

static eddy_status get_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                            eddy_error *err) {
    return get_open_test(out, array, NULL, binding, err);
}

static void get_describe(eddy_printer *printer, const eddy_array *array) {
    eddy_print(printer, " path=%.*s", EDDY_BYTES_ARGS(array->scalar->bytes));
}

static const eddy_encoding GET_SHREDDED = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.variant_get",
    .nulls = EDDY_NULLS_CUSTOM,
    .open = get_open,
    .open_test = get_open_test,
    .describe = get_describe,
};

// Puts `first` before the sound path `*path`.
static eddy_status join_paths(eddy_bytes *path, eddy_arena *arena, eddy_bytes first,
                              eddy_error *err) {
    eddy_bytes second = *path;
    if (second.size > 0 && second.data[0] == '$')
        second = (eddy_bytes){second.data + 1, second.size - 1};
    bool needs_dot = second.size > 0 && second.data[0] != '.' && second.data[0] != '[';
    uint8_t *joined = eddy_arena_allocate(arena, first.size + 1 + second.size);
    if (joined == NULL)
        return eddy_fail_memory(err);
    eddy_copy(joined, first.data, first.size);
    joined[first.size] = '.';
    eddy_copy(joined + first.size + needs_dot, second.data, second.size);
    *path = (eddy_bytes){joined, first.size + needs_dot + second.size};
    return EDDY_OK;
}

static eddy_status get_node(eddy_array **out, eddy_arena *arena, const eddy_array *variant,
                            eddy_bytes text, const eddy_dtype *dtype, eddy_error *err) {
    eddy_variant_path steps;
    EDDY_TRY(eddy_variant_path_parse(&steps, arena, text, err));
    if (eddy_array_function(variant) == &GET_FROM_BYTES) {
        EDDY_TRY(join_paths(&text, arena, variant->scalar->bytes, err));
        variant = variant->children[0];
    }
    eddy_scalar *path = NULL;
    EDDY_TRY(eddy_scalar_bytes(&path, arena->context, eddy_dtype_utf8(false), text, err));
    EDDY_TRY(eddy_scalar_tie(arena, path, err));
    // No kernel gives shredded variants, and a nested result is put together from bytes.
    const eddy_function *function = eddy_array_function(variant);
    bool is_computed = function != NULL && function->run != NULL;
    if (is_computed || dtype->lane == EDDY_LANE_SPAN)
        return get_from_bytes(out, variant, path, dtype, err);
    eddy_array_parts parts = {
        .encoding = &GET_SHREDDED,
        .dtype = dtype,
        .length = variant->length,
        .children = (eddy_array *const *)&variant,
        .child_count = 1,
        .scalar = path,
    };
    return eddy_array_make(out, arena->context, &parts, err);
}

eddy_status eddy_array_variant_get(eddy_array **out, const eddy_array *variant, eddy_bytes path,
                                   const eddy_dtype *dtype, eddy_error *err) {
    *out = NULL;
    if (variant->dtype->storage->kind != EDDY_KIND_VARIANT)
        return eddy_fail(err, EDDY_ETYPE, "variant_get needs a variant, but this is %s",
                         eddy_dtype_describe(variant->dtype).text);
    dtype = dtype != NULL ? eddy_dtype_with_nullable(dtype, true) : eddy_dtype_variant(true);
    EDDY_TRY(eddy_variant_check_target(dtype, err));
    eddy_arena arena = {.context = variant->context};
    eddy_status status = get_node(out, &arena, variant, path, dtype, err);
    eddy_arena_reset(&arena);
    return status;
}
