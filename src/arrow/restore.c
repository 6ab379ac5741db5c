#include "arrow/restore.h"

#include "arrow/value_set.h"
#include "encodings/dict.h"
#include "encodings/finish/parts.h"
#include "encodings/runend.h"
#include "engine/run.h"

eddy_strings eddy_arrow_best_strings(const struct ArrowSchema *field) {
    if (field->dictionary != NULL || field->format[0] == 'v' || eddy_field_is(field, "+r") ||
        eddy_arrow_fixed_width(field->format) >= 0)
        return EDDY_STRINGS_VIEW;
    for (int64_t i = 0; i < field->n_children; i++) {
        if (eddy_arrow_best_strings(field->children[i]) == EDDY_STRINGS_VIEW)
            return EDDY_STRINGS_VIEW;
    }
    return EDDY_STRINGS_PLAIN;
}

// `hidden` is NULL, or marks the rows that lie under a null, whose blanks are no values.
static eddy_status restore(eddy_array **out, eddy_arena *arena, const eddy_array *plain,
                           const bool *hidden, const struct ArrowSchema *field, eddy_error *err);

static eddy_status new_buffer(eddy_buffer *out, eddy_arena *arena, uint64_t count, size_t size,
                              eddy_error *err) {
    EDDY_TRY(eddy_buffer_new_items(out, arena->context, count, size, err));
    return eddy_buffer_tie(arena, *out, err);
}

static eddy_status keep(eddy_array **made, eddy_arena *arena, eddy_status status, eddy_error *err) {
    return status == EDDY_OK ? eddy_array_tie(arena, *made, err) : status;
}

static eddy_status make(eddy_array **out, eddy_arena *arena, const eddy_array_parts *parts,
                        eddy_error *err) {
    return keep(out, arena, eddy_array_make(out, arena->context, parts, err), err);
}

// An array whose values the caller fills in.
static eddy_status new_integers(eddy_array **out, eddy_arena *arena, eddy_lane lane, uint64_t count,
                                const eddy_array *validity, eddy_error *err) {
    const eddy_dtype *dtype = eddy_dtype_primitive((eddy_ptype)lane, validity != NULL);
    eddy_buffer values;
    EDDY_TRY(new_buffer(&values, arena, count, eddy_lane_size(lane), err));
    eddy_status status = eddy_plain_fixed(out, arena->context, dtype, count, values, validity, err);
    return keep(out, arena, status, err);
}

// Integers that are not negative, and that `lane` holds.
static eddy_status integers_of(eddy_array **out, eddy_arena *arena, eddy_lane lane,
                               const uint32_t *values, uint64_t count, const eddy_array *validity,
                               eddy_error *err) {
    EDDY_TRY(new_integers(out, arena, lane, count, validity, err));
    for (uint64_t row = 0; row < count; row += EDDY_BLOCK) {
        size_t size = EDDY_MIN(count - row, EDDY_BLOCK);
        eddy_vector block = eddy_vector_flat(EDDY_LANE_U32, values + row, size);
        eddy_vector_write((*out)->buffers[0].data + row * eddy_lane_size(lane), lane, &block,
                          arena->context->isa);
    }
    return EDDY_OK;
}

static const uint32_t *offsets_of(const eddy_array *offsets) {
    return (const uint32_t *)offsets->buffers[0].data;
}

// Copies strings end to end, behind 64-bit offsets. With a `width` that is not negative, each row
// takes that many bytes; an empty value there is a null, or lies under one.
static eddy_status copy_strings(eddy_array **out, eddy_arena *arena, const eddy_array *plain,
                                int64_t width, eddy_error *err) {
    eddy_array *ends = NULL;
    EDDY_TRY(new_integers(&ends, arena, EDDY_LANE_I64, plain->length + 1, NULL, err));
    uint64_t *offsets = (uint64_t *)ends->buffers[0].data;
    offsets[0] = 0;
    for (uint64_t row = 0; row < plain->length; row++) {
        size_t size = eddy_plain_is_valid(plain, row) ? eddy_plain_bytes(plain, row).size : 0;
        if (width >= 0 && size != 0 && size != (size_t)width)
            return eddy_fail_corrupt(err, "a value of %zu bytes has a type that takes %lld", size,
                                     (long long)width);
        offsets[row + 1] = offsets[row] + (width >= 0 ? (size_t)width : size);
    }
    if (width >= 0 && offsets[plain->length] > INT32_MAX)
        return eddy_fail(err, EDDY_ELIMIT, "the fixed-size values of a batch pass 2 GiB");
    eddy_buffer bytes;
    EDDY_TRY(new_buffer(&bytes, arena, offsets[plain->length], 1, err));
    for (uint64_t row = 0; row < plain->length; row++) {
        eddy_bytes value = {0};
        if (eddy_plain_is_valid(plain, row))
            value = eddy_plain_bytes(plain, row);
        if (value.size > 0)
            memcpy(bytes.data + offsets[row], value.data, value.size);
        else
            memset(bytes.data + offsets[row], 0, offsets[row + 1] - offsets[row]);
    }
    eddy_array_parts parts = eddy_array_parts_of(plain);
    parts.encoding = &eddy_encoding_varbin;
    parts.buffers = &bytes;
    parts.buffer_count = 1;
    parts.children = &ends;
    parts.child_count = 1;
    return make(out, arena, &parts, err);
}

static eddy_status restore_strings(eddy_array **out, eddy_arena *arena, const eddy_array *plain,
                                   const char *format, eddy_error *err) {
    bool has_views = plain->encoding == &eddy_encoding_varbinview;
    bool is_large = format[0] == 'U' || format[0] == 'Z';
    int64_t width = eddy_arrow_fixed_width(format);
    if (width >= 0 || (is_large && has_views))
        return copy_strings(out, arena, plain, width, err);
    if (is_large) {
        eddy_array *offsets = NULL;
        EDDY_TRY(integers_of(&offsets, arena, EDDY_LANE_I64, offsets_of(plain->children[0]),
                             plain->length + 1, NULL, err));
        eddy_array_parts parts = eddy_array_parts_of(plain);
        parts.children = &offsets;
        return make(out, arena, &parts, err);
    }
    if (has_views == (format[0] == 'v'))
        return EDDY_OK;
    eddy_strings strings = has_views ? EDDY_STRINGS_PLAIN : EDDY_STRINGS_VIEW;
    return keep(out, arena, eddy_array_materialize(out, plain, strings, err), err);
}

static eddy_status restore_decimals(eddy_array **out, eddy_arena *arena, const eddy_array *plain,
                                    const char *format, eddy_error *err) {
    eddy_decimal_state state = {plain->dtype->lane};
    if (!eddy_arrow_number_lane(&state.lane, format) || state.lane == plain->dtype->lane)
        return EDDY_OK;
    size_t size = eddy_lane_size(state.lane);
    eddy_buffer values;
    EDDY_TRY(new_buffer(&values, arena, plain->length, size, err));
    const eddy_i128 *from = (const eddy_i128 *)plain->buffers[0].data;
    for (uint64_t row = 0; row < plain->length; row++) {
        bool fits = true;
        if (state.lane == EDDY_LANE_I32) {
            fits = (((int32_t *)values.data)[row] = (int32_t)from[row]) == from[row];
        } else if (state.lane == EDDY_LANE_I64) {
            fits = (((int64_t *)values.data)[row] = (int64_t)from[row]) == from[row];
        } else {
            ((eddy_i128 *)values.data)[2 * row] = from[row];
            ((eddy_i128 *)values.data)[2 * row + 1] = from[row] < 0 ? -1 : 0;
        }
        if (!fits && eddy_plain_is_valid(plain, row))
            return eddy_fail_corrupt(err, "a decimal has more digits than its type");
    }
    eddy_array_parts parts = eddy_array_parts_of(plain);
    parts.buffers = &values;
    parts.state = &state;
    return make(out, arena, &parts, err);
}

// Gives a list large offsets, or offsets and sizes, if its format has them.
static eddy_status restore_ranges(eddy_array_parts *parts, eddy_array **children, eddy_arena *arena,
                                  const char *format, eddy_error *err) {
    bool is_view = format[1] == 'v';
    eddy_lane lane = strchr(format, 'L') != NULL ? EDDY_LANE_I64 : EDDY_LANE_I32;
    if (!is_view && lane == EDDY_LANE_I32)
        return EDDY_OK;
    const uint32_t *offsets = offsets_of(children[1]);
    EDDY_TRY(integers_of(&children[1], arena, lane, offsets, parts->length + !is_view, NULL, err));
    if (!is_view)
        return EDDY_OK;
    eddy_buffer sizes;
    EDDY_TRY(new_buffer(&sizes, arena, parts->length, sizeof(uint32_t), err));
    for (uint64_t row = 0; row < parts->length; row++)
        ((uint32_t *)sizes.data)[row] = offsets[row + 1] - offsets[row];
    parts->encoding = &eddy_encoding_listview;
    parts->child_count = 3;
    return integers_of(&children[2], arena, lane, (uint32_t *)sizes.data, parts->length, NULL, err);
}

static bool has_dictionary(const struct ArrowSchema *field) {
    for (int64_t i = 0; i < field->n_children; i++) {
        if (has_dictionary(field->children[i]))
            return true;
    }
    return field->dictionary != NULL;
}

// Turns the hidden rows of `plain` into those of its children. A null list has no elements.
static eddy_status hide_children(const bool **hidden, eddy_arena *arena, const eddy_array *plain,
                                 eddy_error *err) {
    const bool *own = *hidden;
    *hidden = NULL;
    bool is_fixed = plain->encoding == &eddy_encoding_fixed_size_list;
    if ((!is_fixed && plain->encoding != &eddy_encoding_struct) ||
        (own == NULL && plain->validity == NULL))
        return EDDY_OK;
    size_t each = is_fixed ? plain->dtype->storage->list_size : 1;
    bool *marks = eddy_arena_zeroed(arena, plain->length, each * sizeof(bool));
    if (marks == NULL)
        return eddy_fail_memory(err);
    for (uint64_t row = 0; row < plain->length; row++) {
        if ((own != NULL && own[row]) || !eddy_plain_is_valid(plain, row))
            memset(marks + row * each, true, each);
    }
    *hidden = marks;
    return EDDY_OK;
}

static eddy_status restore_nested(eddy_array **out, eddy_arena *arena, const eddy_array *plain,
                                  const bool *hidden, const struct ArrowSchema *field,
                                  eddy_error *err) {
    eddy_array **children =
        (eddy_array **)eddy_arena_zeroed(arena, plain->child_count + 1, sizeof(eddy_array *));
    if (children == NULL)
        return eddy_fail_memory(err);
    if (has_dictionary(field))
        EDDY_TRY(hide_children(&hidden, arena, plain, err));
    for (size_t i = 0; i < plain->child_count; i++) {
        children[i] = plain->children[i];
        if (i < (size_t)field->n_children)
            EDDY_TRY(restore(&children[i], arena, children[i], hidden, field->children[i], err));
    }
    eddy_array_parts parts = eddy_array_parts_of(plain);
    parts.children = children;
    if (plain->encoding == &eddy_encoding_list)
        EDDY_TRY(restore_ranges(&parts, children, arena, field->format, err));
    return make(out, arena, &parts, err);
}

// The values that the field knows come first, in their order.
static eddy_status number_values(eddy_array **values, uint32_t *codes, eddy_arena *arena,
                                 const eddy_array *plain, const bool *hidden,
                                 const struct ArrowSchema *field, eddy_error *err) {
    const eddy_value_set *known = field->private_data;
    eddy_value_set *set = NULL;
    EDDY_TRY(eddy_value_set_new(&set, arena, err));
    bool is_known = known != NULL && known->count <= eddy_field_index_capacity(field);
    for (size_t code = 0; is_known && code < known->count; code++)
        EDDY_TRY(eddy_value_set_add(set, eddy_value_set_at(known, code), err));
    EDDY_TRY(eddy_value_set_encode(codes, set, plain, hidden, err));
    if (is_known && known->count > 0 && set->count > eddy_field_index_capacity(field)) {
        eddy_value_set_release(set);
        EDDY_TRY(eddy_value_set_encode(codes, set, plain, hidden, err));
    }
    // The code of a hidden row must still lead somewhere.
    if (hidden != NULL && set->count == 0)
        EDDY_TRY(eddy_value_set_encode(codes, set, plain, NULL, err));
    return keep(values, arena, eddy_value_set_array(values, set, plain->dtype, err), err);
}

static eddy_lane lane_of(const struct ArrowSchema *integers) {
    eddy_lane lane = EDDY_LANE_I32;
    (void)eddy_arrow_number_lane(&lane, integers->format);
    return lane;
}

// Nested values are not compared, so each row has an entry of its own.
static eddy_status restore_dictionary(eddy_array **out, eddy_arena *arena, const eddy_array *plain,
                                      const bool *hidden, const struct ArrowSchema *field,
                                      eddy_error *err) {
    eddy_buffer buffer;
    EDDY_TRY(new_buffer(&buffer, arena, plain->length, sizeof(uint32_t), err));
    uint32_t *codes = (uint32_t *)buffer.data;
    eddy_array *children[] = {NULL, (eddy_array *)plain};
    if (eddy_value_set_takes(plain->dtype)) {
        EDDY_TRY(number_values(&children[1], codes, arena, plain, hidden, field, err));
    } else {
        for (uint64_t row = 0; row < plain->length; row++)
            codes[row] = (uint32_t)row;
    }
    if (children[1]->length > eddy_field_index_capacity(field))
        return eddy_fail(err, EDDY_ELIMIT, "a dictionary has more values than its indices reach");
    EDDY_TRY(
        integers_of(children, arena, lane_of(field), codes, plain->length, plain->validity, err));
    EDDY_TRY(eddy_arrow_restore(&children[1], arena, children[1], field->dictionary, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_dict,
        .dtype = plain->dtype,
        .length = plain->length,
        .children = children,
        .child_count = 2,
        .is_checked = true,
    };
    return make(out, arena, &parts, err);
}

static bool repeats_last_row(const eddy_array *plain, uint64_t row) {
    bool is_valid = eddy_plain_is_valid(plain, row);
    if (is_valid != eddy_plain_is_valid(plain, row - 1))
        return false;
    return !is_valid ||
           (eddy_value_set_takes(plain->dtype) &&
            eddy_bytes_equal(eddy_value_bytes(plain, row), eddy_value_bytes(plain, row - 1)));
}

static eddy_status restore_runs(eddy_array **out, eddy_arena *arena, const eddy_array *plain,
                                const struct ArrowSchema *field, eddy_error *err) {
    if (plain->length >= eddy_field_index_capacity(field->children[0]))
        return eddy_fail(err, EDDY_ELIMIT, "there are more rows than the ends of runs reach");
    eddy_buffer buffer;
    EDDY_TRY(new_buffer(&buffer, arena, plain->length + 1, sizeof(uint32_t), err));
    uint32_t *bounds = (uint32_t *)buffer.data;
    size_t count = 0;
    for (uint64_t row = 0; row < plain->length; row++) {
        if (row == 0 || !repeats_last_row(plain, row))
            bounds[count++] = (uint32_t)row;
    }
    bounds[count] = (uint32_t)plain->length;

    eddy_array *starts = NULL;
    eddy_array *firsts = NULL;
    eddy_array *children[2] = {0};
    EDDY_TRY(
        integers_of(children, arena, lane_of(field->children[0]), bounds + 1, count, NULL, err));
    EDDY_TRY(integers_of(&starts, arena, EDDY_LANE_U32, bounds, count, NULL, err));
    EDDY_TRY(keep(&firsts, arena, eddy_array_take(&firsts, plain, starts, err), err));
    eddy_strings strings = eddy_arrow_best_strings(field->children[1]);
    EDDY_TRY(keep(&firsts, arena, eddy_array_materialize(&firsts, firsts, strings, err), err));
    EDDY_TRY(eddy_arrow_restore(&children[1], arena, firsts, field->children[1], err));
    eddy_runend_state state = {0};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_runend,
        .dtype = plain->dtype,
        .length = plain->length,
        .children = children,
        .child_count = 2,
        .state = &state,
        .state_size = sizeof state,
        .is_checked = true,
    };
    return make(out, arena, &parts, err);
}

static eddy_status restore(eddy_array **out, eddy_arena *arena, const eddy_array *plain,
                           const bool *hidden, const struct ArrowSchema *field, eddy_error *err) {
    *out = (eddy_array *)plain;
    if (field->dictionary != NULL)
        return restore_dictionary(out, arena, plain, hidden, field, err);
    if (eddy_field_is(field, "+r"))
        return restore_runs(out, arena, plain, field, err);
    if (plain->dtype->lane == EDDY_LANE_VIEW)
        return restore_strings(out, arena, plain, field->format, err);
    if (plain->dtype->storage->kind == EDDY_KIND_DECIMAL)
        return restore_decimals(out, arena, plain, field->format, err);
    return field->n_children > 0 ? restore_nested(out, arena, plain, hidden, field, err) : EDDY_OK;
}

eddy_status eddy_arrow_restore(eddy_array **out, eddy_arena *arena, const eddy_array *plain,
                               const struct ArrowSchema *field, eddy_error *err) {
    return restore(out, arena, plain, NULL, field, err);
}

void eddy_arrow_drop_offsets(struct ArrowArray *exported, const struct ArrowSchema *field) {
    if (field->dictionary != NULL)
        eddy_arrow_drop_offsets(exported->dictionary, field->dictionary);
    for (int64_t i = 0; i < field->n_children; i++)
        eddy_arrow_drop_offsets(exported->children[i], field->children[i]);
    if (exported->n_buffers == 3 && eddy_arrow_fixed_width(field->format) >= 0) {
        exported->buffers[1] = exported->buffers[2];
        exported->n_buffers = 2;
    }
}
