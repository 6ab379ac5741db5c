// A nested cast leaves the spans as they are, and swaps each array that they point into for a lazy
// cast of it. So a value is converted only if a wanted span leads to it.
#include "functions/casts/nested.h"

#include "array/constant.h"
#include "encodings/nested/block.h"
#include "functions/cast.h"

// A node's state. A struct's is followed by the origin of each field, or SIZE_MAX for all null.
typedef struct retyping {
    bool is_sql;
    size_t origins[];
} retyping;

static eddy_status cast_member(eddy_array **out, const eddy_array *member, const eddy_dtype *dtype,
                               const retyping *how, eddy_error *err) {
    return how->is_sql ? eddy_array_cast_rounding(out, member, dtype, err)
                       : eddy_array_cast(out, member, dtype, err);
}

// Changes the parts of a struct node into those of `to`. The new children belong to `arena`.
static eddy_status cast_fields(eddy_array_parts *parts, eddy_arena *arena, const eddy_dtype *to,
                               const retyping *how, eddy_error *err) {
    eddy_array **fields =
        (eddy_array **)eddy_arena_zeroed(arena, to->field_count, sizeof(eddy_array *));
    if (fields == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < to->field_count; i++) {
        const eddy_dtype *dtype = to->fields[i].dtype;
        size_t origin = how->origins[i];
        eddy_status status =
            origin == SIZE_MAX
                ? eddy_constant_null(&fields[i], arena->context, dtype, parts->length, err)
                : cast_member(&fields[i], parts->children[origin], dtype, how, err);
        if (status != EDDY_OK) {
            eddy_error_context(err, "field \"%.*s\"", EDDY_BYTES_ARGS(to->fields[i].name));
            return status;
        }
        EDDY_TRY(eddy_array_tie(arena, fields[i], err));
    }
    parts->dtype = eddy_dtype_with_nullable(to, parts->dtype->is_nullable);
    parts->children = fields;
    parts->child_count = to->field_count;
    parts->can_fail = false;
    return EDDY_OK;
}

// What takes the place of a struct node, or of a list's elements, in values of type `to`.
static eddy_status cast_source(eddy_array **out, const eddy_array *source, const eddy_dtype *to,
                               const retyping *how, eddy_error *err) {
    if (to->kind != EDDY_KIND_STRUCT)
        return cast_member(out, source, to->element, how, err);
    eddy_arena arena = {.context = source->context};
    eddy_array_parts parts = eddy_array_parts_of(source);
    eddy_status status = cast_fields(&parts, &arena, to, how, err);
    if (status == EDDY_OK)
        status = eddy_array_make(out, source->context, &parts, err);
    eddy_arena_reset(&arena);
    return status;
}

typedef struct retype_cursor {
    eddy_cursor base;
    eddy_cursor *parent;
    // The heap of the latest block, and what it became. Blocks in a row mostly share one.
    eddy_binding *latest;
    const eddy_array **sources;
    eddy_heap_entry *heap;
    size_t heap_count;
} retype_cursor;

static eddy_status cast_heap(retype_cursor *cursor, const eddy_vector *spans, eddy_error *err) {
    size_t count = spans->heap_count;
    bool is_same = count <= cursor->heap_count;
    for (size_t i = 0; i < count && is_same; i++)
        is_same = cursor->sources[i] == spans->heap[i].array;
    if (is_same)
        return EDDY_OK;

    eddy_arena *arena = &cursor->latest->arena;
    eddy_arena_reset(arena);
    cursor->heap_count = 0;
    cursor->sources = (const eddy_array **)eddy_arena_zeroed(arena, count, sizeof(eddy_array *));
    cursor->heap = eddy_arena_zeroed(arena, count, sizeof *cursor->heap);
    if (cursor->sources == NULL || cursor->heap == NULL)
        return eddy_fail_memory(err);
    const eddy_array *node = cursor->base.array;
    for (size_t i = 0; i < count; i++) {
        const eddy_array *source = cursor->sources[i] = spans->heap[i].array;
        eddy_array *cast = NULL;
        EDDY_TRY(eddy_array_tie(arena, eddy_array_retain(source), err));
        EDDY_TRY(cast_source(&cast, source, node->dtype, node->state, err));
        EDDY_TRY(eddy_array_tie(arena, cast, err));
        cursor->heap[i].array = cast;
    }
    cursor->heap_count = count;
    return EDDY_OK;
}

static bool fixes_size(const eddy_dtype *from, const eddy_dtype *to) {
    return to->kind == EDDY_KIND_FIXED_SIZE_LIST && from->kind != to->kind;
}

// A list of another size fails if it is wanted, and otherwise becomes blank.
static eddy_status check_sizes(eddy_vector *lists, const eddy_cursor *cursor,
                               const uint64_t *demand, eddy_error *err) {
    uint32_t size = cursor->array->dtype->list_size;
    eddy_vector_flatten(lists, EDDY_LANE_SPAN, cursor->scratch, eddy_cursor_isa(cursor));
    eddy_span *spans = memmove(cursor->scratch, lists->data, lists->count * sizeof *spans);
    lists->data = spans;
    for (size_t row = 0; row < lists->count; row++) {
        if (spans[row].size == size)
            continue;
        if (eddy_bit_or_all(demand, row) && eddy_bit_or_all(lists->valid, row))
            return eddy_fail(err, EDDY_EINVAL, "cannot cast a list of %u elements to %s",
                             spans[row].size, eddy_dtype_describe(cursor->array->dtype).text);
        spans[row].size = 0;
    }
    return EDDY_OK;
}

static eddy_status retype_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                               eddy_error *err) {
    retype_cursor *cursor = (retype_cursor *)base;
    eddy_rows untargeted = eddy_rows_untargeted(rows);
    EDDY_TRY(eddy_cursor_read(out, cursor->parent, &untargeted, err));
    if (out->form == EDDY_FORM_CODED)
        eddy_vector_flatten(out, EDDY_LANE_SPAN, base->scratch, eddy_cursor_isa(base));
    if (fixes_size(base->array->children[0]->dtype->storage, base->array->dtype))
        EDDY_TRY(check_sizes(out, base, rows->demand, err));
    EDDY_TRY(cast_heap(cursor, out, err));
    out->heap = cursor->heap;
    return EDDY_OK;
}

static eddy_status retype_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    retype_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_LANE_SPAN));
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = cursor->base.gather = retype_read;
    *out = &cursor->base;
    EDDY_TRY(eddy_block_binding_new(&cursor->latest, binding, err));
    return eddy_cursor_open(&cursor->parent, array->children[0], binding, err);
}

static const eddy_encoding NESTED_CAST = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.cast",
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .open = retype_open,
};

static const eddy_encoding SELECT = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.select",
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .open = retype_open,
};

// Stands for any array of its dtype, and is never read.
static const eddy_encoding STAND_IN = {
    .struct_size = sizeof(eddy_encoding), .id = "eddy.stand_in", .nulls = EDDY_NULLS_CUSTOM};

static eddy_status stand_in(eddy_array **out, eddy_arena *arena, const eddy_dtype *dtype,
                            eddy_error *err) {
    eddy_array_parts parts = {.encoding = &STAND_IN, .dtype = dtype};
    EDDY_TRY(eddy_array_make(out, arena->context, &parts, err));
    return eddy_array_tie(arena, *out, err);
}

// Casts stand-ins for the members, to learn whether that is allowed and whether it can fail.
static eddy_status rehearse(bool *can_fail, eddy_arena *arena, const eddy_dtype *from,
                            const eddy_dtype *to, const retyping *how, eddy_error *err) {
    eddy_array **members =
        (eddy_array **)eddy_arena_zeroed(arena, from->field_count + 1, sizeof(eddy_array *));
    if (members == NULL)
        return eddy_fail_memory(err);
    if (to->kind != EDDY_KIND_STRUCT) {
        eddy_array *elements = NULL;
        EDDY_TRY(stand_in(&members[0], arena, from->element, err));
        EDDY_TRY(cast_member(&elements, members[0], to->element, how, err));
        *can_fail = elements->can_fail || fixes_size(from, to);
        eddy_array_release(elements);
        return EDDY_OK;
    }
    for (size_t i = 0; i < from->field_count; i++)
        EDDY_TRY(stand_in(&members[i], arena, from->fields[i].dtype, err));
    eddy_array_parts parts = {.dtype = from, .children = members};
    EDDY_TRY(cast_fields(&parts, arena, to, how, err));
    for (size_t i = 0; i < to->field_count; i++)
        *can_fail |= parts.children[i]->can_fail;
    return EDDY_OK;
}

static eddy_status match_names(size_t *origins, const eddy_dtype *from, const eddy_dtype *to,
                               eddy_error *err) {
    for (size_t i = 0; i < to->field_count; i++) {
        eddy_bytes name = to->fields[i].name;
        bool stays = i < from->field_count && eddy_bytes_equal(from->fields[i].name, name);
        origins[i] = stays ? i : eddy_dtype_find_field(from, name);
        if (origins[i] == SIZE_MAX && !to->fields[i].dtype->is_nullable)
            return eddy_fail(err, EDDY_ETYPE,
                             "cannot cast %s to %s: the missing field \"%.*s\" is not nullable",
                             eddy_dtype_describe(from).text, eddy_dtype_describe(to).text,
                             EDDY_BYTES_ARGS(name));
    }
    return EDDY_OK;
}

// Without `origins`, this is a cast.
static eddy_status retype(eddy_array **out, eddy_arena *arena, const eddy_array *array,
                          const eddy_dtype *to, bool is_sql, const size_t *origins,
                          eddy_error *err) {
    const eddy_dtype *from = array->dtype->storage;
    eddy_array_parts parts = {
        .encoding = origins != NULL ? &SELECT : &NESTED_CAST,
        .dtype = to,
        .length = array->length,
        .children = (eddy_array *const *)&array,
        .child_count = 1,
        .state_size = sizeof(retyping) + to->field_count * sizeof(size_t),
    };
    retyping *how = eddy_arena_zeroed(arena, 1, parts.state_size);
    if (how == NULL)
        return eddy_fail_memory(err);
    parts.state = how;
    how->is_sql = is_sql;
    if (origins != NULL) {
        eddy_copy(how->origins, origins, to->field_count * sizeof *origins);
    } else {
        EDDY_TRY(match_names(how->origins, from, to, err));
        EDDY_TRY(rehearse(&parts.can_fail, arena, from, to, how, err));
    }
    // The fields that are left out of a file's struct are then not even fetched.
    if (array->encoding == &eddy_encoding_struct && !parts.can_fail)
        return cast_source(out, array, to, how, err);
    return eddy_array_make(out, array->context, &parts, err);
}

bool eddy_is_nested_cast(const eddy_dtype *from, const eddy_dtype *to) {
    if (from->kind == EDDY_KIND_EXTENSION || to->kind == EDDY_KIND_EXTENSION)
        return false;
    if (from->kind == EDDY_KIND_STRUCT)
        return to->kind == EDDY_KIND_STRUCT;
    return from->element != NULL && to->element != NULL;
}

static bool may_cast_list(const eddy_array *array, const eddy_dtype *to, bool is_sql) {
    const eddy_dtype *from = array->dtype;
    if (from->kind != to->kind)
        return from->kind != EDDY_KIND_MAP && to->kind != EDDY_KIND_MAP &&
               (is_sql || eddy_array_as_constant(array) != NULL);
    return from->list_size == to->list_size && (from->keys_sorted || !to->keys_sorted);
}

eddy_status eddy_cast_nested(eddy_array **out, const eddy_array *array, const eddy_dtype *dtype,
                             bool is_sql, eddy_error *err) {
    *out = NULL;
    if (dtype->kind != EDDY_KIND_STRUCT && !may_cast_list(array, dtype, is_sql))
        return eddy_fail(err, EDDY_ETYPE, "cannot cast %s to %s",
                         eddy_dtype_describe(array->dtype).text, eddy_dtype_describe(dtype).text);
    eddy_arena arena = {.context = array->context};
    eddy_status status = retype(out, &arena, array, dtype, is_sql, NULL, err);
    eddy_arena_reset(&arena);
    return status;
}

eddy_status eddy_select_fields(eddy_array **out, const eddy_array *array, const eddy_dtype *dtype,
                               const size_t *origins, eddy_error *err) {
    eddy_arena arena = {.context = array->context};
    eddy_status status = retype(out, &arena, array, dtype, false, origins, err);
    eddy_arena_reset(&arena);
    return status;
}
