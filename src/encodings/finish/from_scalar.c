// Spelling scalars out as plain arrays.
#include "encodings/finish/parts.h"
#include "encodings/nested/nested.h"
#include "encodings/variant/variant.h"

// The rows of one array. A NULL stands for a row under a null parent.
typedef struct column {
    const eddy_dtype *dtype;
    const eddy_scalar **rows;
    size_t count;
} column;

// Arrays and buffers made here belong to `arena`.
static eddy_status spell_column(eddy_array **out, eddy_arena *arena, column values,
                                eddy_error *err);

static bool has_value(const eddy_scalar *scalar) {
    return scalar != NULL && !scalar->is_null;
}

static eddy_status new_column(column *out, eddy_arena *arena, const eddy_dtype *dtype, size_t count,
                              eddy_error *err) {
    *out = (column){dtype, eddy_arena_zeroed(arena, count, sizeof(eddy_scalar *)), count};
    return out->rows != NULL ? EDDY_OK : eddy_fail_memory(err);
}

static void release_buffer(void *buffer) {
    eddy_buffer_release(buffer);
}

static eddy_status zeroed_buffer(eddy_buffer *out, eddy_arena *arena, size_t count,
                                 size_t item_size, eddy_error *err) {
    eddy_buffer *held = eddy_arena_allocate(arena, sizeof *held);
    if (held == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(eddy_buffer_new_items(held, arena->context, count, item_size, err));
    memset(held->data, 0, held->size);
    *out = *held;
    return eddy_arena_defer(arena, release_buffer, held, err);
}

static eddy_status make_fixed(eddy_array **out, eddy_arena *arena, const eddy_dtype *dtype,
                              size_t count, eddy_buffer values, const eddy_array *validity,
                              eddy_error *err) {
    EDDY_TRY(eddy_plain_fixed(out, arena->context, dtype, count, values, validity, err));
    return eddy_array_tie(arena, *out, err);
}

// Leaves `*out` NULL if no row is null.
static eddy_status spell_validity(eddy_array **out, eddy_arena *arena, column values,
                                  eddy_error *err) {
    eddy_buffer bits;
    EDDY_TRY(zeroed_buffer(&bits, arena, eddy_words_for(values.count), sizeof(uint64_t), err));
    for (size_t i = 0; i < values.count; i++)
        eddy_bit_put((uint64_t *)bits.data, i, has_value(values.rows[i]));
    if (eddy_bits_all((const uint64_t *)bits.data, values.count))
        return EDDY_OK;
    return make_fixed(out, arena, eddy_dtype_bool(false), values.count, bits, NULL, err);
}

// The values of a fixed-width dtype, or the tags of a union.
static eddy_status spell_numbers(eddy_array **out, eddy_arena *arena, column values,
                                 const eddy_array *validity, eddy_error *err) {
    eddy_lane lane = values.dtype->lane;
    size_t size = eddy_lane_size(lane);
    eddy_buffer buffer;
    EDDY_TRY(zeroed_buffer(&buffer, arena, eddy_align_up(values.count, 8), size, err));
    for (size_t i = 0; i < values.count; i++) {
        const eddy_scalar *row = values.rows[i];
        if (row != NULL && lane == EDDY_LANE_BIT)
            eddy_bit_put((uint64_t *)buffer.data, i, row->number.integer.limbs[0] != 0);
        else if (row != NULL)
            memcpy(buffer.data + i * size, &row->number, size);
    }
    return make_fixed(out, arena, values.dtype, values.count, buffer, validity, err);
}

// The offsets of strings or of lists.
static eddy_status spell_offsets(eddy_array **out, size_t *total, eddy_arena *arena, column values,
                                 eddy_error *err) {
    eddy_buffer buffer;
    EDDY_TRY(zeroed_buffer(&buffer, arena, values.count + 1, sizeof(int32_t), err));
    *total = 0;
    for (size_t i = 0; i < values.count; i++) {
        const eddy_scalar *row = values.rows[i];
        if (row != NULL)
            *total += values.dtype->lane == EDDY_LANE_VIEW ? row->bytes.size : row->item_count;
        if (*total > INT32_MAX)
            return eddy_fail(err, EDDY_ELIMIT, "a scalar holds 2^31 bytes or elements, or more");
        ((int32_t *)buffer.data)[i + 1] = (int32_t)*total;
    }
    const eddy_dtype *dtype = eddy_dtype_primitive(EDDY_I32, false);
    return make_fixed(out, arena, dtype, values.count + 1, buffer, NULL, err);
}

static eddy_status spell_strings(eddy_buffer *bytes, eddy_array **offsets, eddy_arena *arena,
                                 column values, eddy_error *err) {
    size_t total = 0;
    EDDY_TRY(spell_offsets(offsets, &total, arena, values, err));
    EDDY_TRY(zeroed_buffer(bytes, arena, total, 1, err));
    uint8_t *next = bytes->data;
    for (size_t i = 0; i < values.count; i++) {
        if (values.rows[i] != NULL) {
            eddy_copy(next, values.rows[i]->bytes.data, values.rows[i]->bytes.size);
            next += values.rows[i]->bytes.size;
        }
    }
    return EDDY_OK;
}

static eddy_status spell_lists(eddy_array **children, eddy_arena *arena, column values,
                               eddy_error *err) {
    const eddy_dtype *dtype = values.dtype->storage;
    size_t total = 0;
    if (dtype->kind != EDDY_KIND_FIXED_SIZE_LIST)
        EDDY_TRY(spell_offsets(&children[1], &total, arena, values, err));
    else if (__builtin_mul_overflow(values.count, dtype->list_size, &total))
        return eddy_fail_memory(err);
    column elements;
    EDDY_TRY(new_column(&elements, arena, dtype->element, total, err));
    size_t next = 0;
    for (size_t i = 0; i < values.count; i++) {
        const eddy_scalar *row = values.rows[i];
        if (!has_value(row))
            next += dtype->list_size;
        for (size_t item = 0; has_value(row) && item < row->item_count; item++)
            elements.rows[next++] = row->items[item];
    }
    return spell_column(&children[0], arena, elements, err);
}

// The fields of a struct, or the alternatives of a union.
static eddy_status spell_fields(eddy_array **children, eddy_arena *arena, column values,
                                eddy_error *err) {
    const eddy_dtype *dtype = values.dtype->storage;
    for (size_t field = 0; field < dtype->field_count; field++) {
        column items;
        EDDY_TRY(new_column(&items, arena, dtype->fields[field].dtype, values.count, err));
        for (size_t i = 0; i < values.count; i++) {
            const eddy_scalar *row = values.rows[i];
            if (has_value(row) && dtype->kind == EDDY_KIND_STRUCT)
                items.rows[i] = row->items[field];
            else if (has_value(row) && row->number.integer.limbs[0] == dtype->type_ids[field])
                items.rows[i] = row->items[0];
        }
        EDDY_TRY(spell_column(&children[field], arena, items, err));
    }
    return EDDY_OK;
}

static eddy_status spell_members(eddy_array_parts *parts, eddy_array **children, eddy_arena *arena,
                                 column values, eddy_error *err) {
    parts->encoding = eddy_members_encoding(values.dtype);
    eddy_kind kind = values.dtype->storage->kind;
    if (kind == EDDY_KIND_VARIANT)
        return eddy_variant_from_scalars(children, arena, values.rows, values.count, err);
    if (kind == EDDY_KIND_UNION) {
        column tags = {eddy_member_dtype(values.dtype, 0), values.rows, values.count};
        EDDY_TRY(spell_numbers(children++, arena, tags, parts->validity, err));
        parts->validity = NULL;
    }
    return spell_fields(children, arena, values, err);
}

static eddy_status spell_column(eddy_array **out, eddy_arena *arena, column values,
                                eddy_error *err) {
    const eddy_dtype *dtype = values.dtype->storage;
    eddy_array *validity = NULL;
    if (dtype->is_nullable)
        EDDY_TRY(spell_validity(&validity, arena, values, err));
    if (dtype->lane != EDDY_LANE_VIEW && dtype->lane != EDDY_LANE_SPAN)
        return spell_numbers(out, arena, values, validity, err);

    eddy_array **children = eddy_arena_zeroed(arena, dtype->field_count + 2, sizeof(eddy_array *));
    if (children == NULL)
        return eddy_fail_memory(err);
    eddy_buffer bytes = {0};
    eddy_array_parts parts = {
        .dtype = values.dtype,
        .length = values.count,
        .children = children,
        .child_count = 1,
        .validity = validity,
        .is_checked = true,
    };
    if (dtype->lane == EDDY_LANE_VIEW) {
        parts.encoding = &eddy_encoding_varbin;
        parts.buffers = &bytes;
        parts.buffer_count = 1;
        EDDY_TRY(spell_strings(&bytes, children, arena, values, err));
    } else if (dtype->kind == EDDY_KIND_FIXED_SIZE_LIST) {
        parts.encoding = &eddy_encoding_fixed_size_list;
        EDDY_TRY(spell_lists(children, arena, values, err));
    } else if (dtype->element != NULL) {
        parts.encoding = dtype->kind == EDDY_KIND_MAP ? &eddy_encoding_map : &eddy_encoding_list;
        parts.child_count = 2;
        EDDY_TRY(spell_lists(children, arena, values, err));
    } else {
        parts.child_count = eddy_member_count(dtype);
        EDDY_TRY(spell_members(&parts, children, arena, values, err));
    }
    EDDY_TRY(eddy_array_make(out, arena->context, &parts, err));
    return eddy_array_tie(arena, *out, err);
}

eddy_status eddy_plain_from_scalar(eddy_array **out, const eddy_scalar *scalar, eddy_error *err) {
    eddy_arena arena = {.context = scalar->context};
    eddy_array *array = NULL;
    eddy_status status = spell_column(&array, &arena, (column){scalar->dtype, &scalar, 1}, err);
    *out = status == EDDY_OK ? eddy_array_retain(array) : NULL;
    eddy_arena_reset(&arena);
    return status;
}
