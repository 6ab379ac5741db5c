// Recursion here is bounded by the depth of dtypes.
#include "functions/nested/order.h"

#include <math.h>

#include "encodings/nested/block.h"
#include "functions/nested/nested.h"
#include "types/interval.h"

#define ORDER_OF(left, right) (((left) > (right)) - ((left) < (right)))

bool eddy_dtype_has_order(const eddy_dtype *dtype) {
    if (eddy_dtype_is_interval(dtype))
        return false;
    dtype = dtype->storage;
    for (size_t i = 0; i < dtype->field_count; i++) {
        if (!eddy_dtype_has_order(dtype->fields[i].dtype))
            return false;
    }
    return dtype->kind != EDDY_KIND_VARIANT &&
           (dtype->element == NULL || eddy_dtype_has_order(dtype->element));
}

static bool are_alike(const eddy_dtype *left, const eddy_dtype *right);

static bool have_like_fields(const eddy_dtype *left, const eddy_dtype *right) {
    if (left->field_count != right->field_count)
        return false;
    for (size_t i = 0; i < left->field_count; i++) {
        if (!eddy_bytes_equal(left->fields[i].name, right->fields[i].name) ||
            !are_alike(left->fields[i].dtype, right->fields[i].dtype) ||
            (left->kind == EDDY_KIND_UNION && left->type_ids[i] != right->type_ids[i]))
            return false;
    }
    return true;
}

// Whether the two are one type, apart from nullability at any level.
static bool are_alike(const eddy_dtype *left, const eddy_dtype *right) {
    if (left->kind != right->kind)
        return false;
    if (left->lane != EDDY_LANE_SPAN)
        return eddy_dtype_same_type(left, right);
    if (left->element == NULL)
        return have_like_fields(left, right);
    return left->list_size == right->list_size && eddy_bytes_equal(left->id, right->id) &&
           eddy_bytes_equal(left->metadata, right->metadata) &&
           are_alike(left->element, right->element);
}

eddy_status eddy_check_comparable(const eddy_dtype *left, const eddy_dtype *right,
                                  eddy_error *err) {
    bool has_order = eddy_dtype_has_order(left);
    if (has_order && are_alike(left, right))
        return EDDY_OK;
    return eddy_fail(err, EDDY_ETYPE, "cannot compare %s with %s%s", eddy_dtype_describe(left).text,
                     eddy_dtype_describe(right).text,
                     has_order ? "" : ": stored intervals and variants have no order");
}

static inline int order_floats(double left, double right) {
    if (isnan(left) || isnan(right))
        return (isnan(left) != 0) - (isnan(right) != 0);
    return ORDER_OF(left, right);
}

static inline int order_numbers(const void *left, uint64_t left_row, const void *right,
                                uint64_t right_row, eddy_lane lane) {
    if (eddy_lane_is_float(lane))
        return order_floats(eddy_float_at(left, lane, left_row),
                            eddy_float_at(right, lane, right_row));
    if (lane > EDDY_LANE_I64)
        return eddy_i256_compare(eddy_i256_load(left, lane, left_row),
                                 eddy_i256_load(right, lane, right_row));
    uint64_t sign = eddy_lane_is_unsigned(lane) ? 0 : (uint64_t)1 << 63;
    uint64_t first = eddy_integer_at(left, lane, left_row) ^ sign;
    uint64_t second = eddy_integer_at(right, lane, right_row) ^ sign;
    return ORDER_OF(first, second);
}

static int order_lists(const eddy_array *left, eddy_span left_span, const eddy_array *right,
                       eddy_span right_span) {
    eddy_lane lane = left->dtype->lane;
    bool are_bare_numbers =
        lane < EDDY_LANE_BIT && left->validity == NULL && right->validity == NULL;
    uint32_t shared = EDDY_MIN(left_span.size, right_span.size);
    for (uint32_t i = 0; i < shared; i++) {
        uint64_t left_row = left_span.offset + i;
        uint64_t right_row = right_span.offset + i;
        int order = are_bare_numbers ? order_numbers(left->buffers[0].data, left_row,
                                                     right->buffers[0].data, right_row, lane)
                                     : eddy_plain_order(left, left_row, right, right_row);
        if (order != 0)
            return order;
    }
    return ORDER_OF(left_span.size, right_span.size);
}

size_t eddy_plain_alternative(const eddy_array *plain, uint64_t row) {
    const eddy_dtype *dtype = plain->dtype->storage;
    uint8_t tag = plain->children[0]->buffers[0].data[row];
    size_t index = 0;
    while (index + 1 < dtype->field_count && dtype->type_ids[index] != tag)
        index++;
    return index;
}

static int order_members(const eddy_array *left, uint64_t left_row, const eddy_array *right,
                         uint64_t right_row) {
    if (left->dtype->storage->kind == EDDY_KIND_UNION && left->child_count > 1) {
        size_t first = eddy_plain_alternative(left, left_row);
        size_t second = eddy_plain_alternative(right, right_row);
        if (first != second)
            return ORDER_OF(first, second);
        return eddy_plain_order(left->children[1 + first], left_row, right->children[1 + first],
                                right_row);
    }
    int order = 0;
    for (size_t i = 0; i < left->child_count && order == 0; i++)
        order = eddy_plain_order(left->children[i], left_row, right->children[i], right_row);
    return order;
}

static inline bool is_valid(const eddy_array *plain, uint64_t row) {
    return eddy_validity_has_no_nulls(plain->validity_kind) || eddy_plain_is_valid(plain, row);
}

int eddy_plain_order(const eddy_array *left, uint64_t left_row, const eddy_array *right,
                     uint64_t right_row) {
    bool has_left = is_valid(left, left_row);
    bool has_right = is_valid(right, right_row);
    if (!has_left || !has_right)
        return has_left - has_right;
    const eddy_dtype *dtype = left->dtype->storage;
    if (dtype->lane < EDDY_LANE_BIT)
        return order_numbers(left->buffers[0].data, left_row, right->buffers[0].data, right_row,
                             dtype->lane);
    if (dtype->lane == EDDY_LANE_BIT)
        return eddy_plain_bit(left, left_row) - eddy_plain_bit(right, right_row);
    if (dtype->lane == EDDY_LANE_VIEW)
        return eddy_bytes_compare(eddy_plain_bytes(left, left_row),
                                  eddy_plain_bytes(right, right_row));
    if (dtype->element == NULL)
        return order_members(left, left_row, right, right_row);
    return order_lists(left->children[0], eddy_plain_elements(left, left_row), right->children[0],
                       eddy_plain_elements(right, right_row));
}

// Lists of unlike sizes are unequal, so their elements need not be read.
static void keep_equal_sizes(uint64_t *open, const eddy_call *call) {
    for (size_t row = 0; row < call->count; row++) {
        bool differ = eddy_span_at(&call->arguments[0], row).size !=
                      eddy_span_at(&call->arguments[1], row).size;
        open[row / 64] &= ~((uint64_t)differ << (row % 64));
    }
}

eddy_status eddy_compare_nested(uint64_t *out, eddy_call *call, bool is_less, bool is_swapped,
                                eddy_error *err) {
    eddy_block_bits open = EDDY_ALL_BITS;
    eddy_block_and(open.words, open.words, call->live);
    eddy_kind kind = call->node->children[0]->dtype->storage->kind;
    if (!is_less && (kind == EDDY_KIND_LIST || kind == EDDY_KIND_MAP))
        keep_equal_sizes(open.words, call);

    eddy_binding *block = NULL;
    eddy_array *left = NULL;
    eddy_array *right = NULL;
    EDDY_TRY(eddy_call_block_binding(&block, call, err));
    EDDY_TRY(eddy_call_plain_argument(&left, call, is_swapped, open.words, block, err));
    EDDY_TRY(eddy_call_plain_argument(&right, call, !is_swapped, open.words, block, err));
    for (size_t row = 0; row < call->count; row++) {
        if (!eddy_bit_get(open.words, row))
            continue;
        int order = eddy_plain_order(left, eddy_vector_slot(&call->arguments[is_swapped], row),
                                     right, eddy_vector_slot(&call->arguments[!is_swapped], row));
        out[row / 64] |= (uint64_t)(is_less ? order < 0 : order == 0) << (row % 64);
    }
    return EDDY_OK;
}

typedef struct nested_set {
    eddy_binding *block;
    const eddy_array *members;
    size_t *ascending; // Their rows.
} nested_set;

// The number of the first `count` sorted members that are below the row of `values`.
static size_t rank_in_set(const nested_set *set, size_t count, const eddy_array *values,
                          uint64_t row) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (eddy_plain_order(set->members, set->ascending[middle], values, row) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static eddy_status start_set(eddy_call *call, eddy_error *err) {
    eddy_arena *arena = &call->binding->arena;
    size_t count = call->node->scalar->item_count;
    nested_set *set = eddy_arena_zeroed(arena, 1, sizeof *set);
    size_t *ascending = eddy_arena_zeroed(arena, count, sizeof *ascending);
    if (set == NULL || ascending == NULL)
        return eddy_fail_memory(err);
    eddy_array *list = NULL;
    EDDY_TRY(eddy_plain_from_scalar(&list, call->node->scalar, err));
    EDDY_TRY(eddy_array_tie(arena, list, err));
    EDDY_TRY(eddy_block_binding_new(&set->block, call->binding, err));
    set->members = list->children[0];
    set->ascending = ascending;
    for (size_t i = 0; i < count; i++) {
        size_t rank = rank_in_set(set, i, set->members, i);
        memmove(ascending + rank + 1, ascending + rank, (i - rank) * sizeof *ascending);
        ascending[rank] = i;
    }
    *call->state = set;
    return EDDY_OK;
}

eddy_status eddy_in_nested_set_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    if (*call->state == NULL)
        EDDY_TRY(start_set(call, err));
    const nested_set *set = *call->state;
    eddy_arena_reset(&set->block->arena);
    eddy_array *values = NULL;
    EDDY_TRY(eddy_call_plain_argument(&values, call, 0, call->live, set->block, err));
    uint64_t *found = memset(call->storage, 0, sizeof(eddy_block_bits));
    size_t count = set->members->length;
    for (size_t row = 0; row < call->count; row++) {
        size_t rank =
            eddy_bit_or_all(call->live, row) ? rank_in_set(set, count, values, row) : count;
        if (rank < count && eddy_plain_order(set->members, set->ascending[rank], values, row) == 0)
            eddy_bit_put(found, row, true);
    }
    *out = eddy_vector_flat(EDDY_LANE_BIT, found, call->count);
    return EDDY_OK;
}
