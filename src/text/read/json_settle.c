// Choosing the type of each place in JSON rows.
#include "text/read/json_shape.h"
#include "types/extension.h"

// A struct costs a slot for each of its columns in every row. It is a map instead if it has more
// than so many columns, and fewer than one slot in SPARSENESS would be filled.
enum {
    SPARSE_FIELDS = 200,
    SPARSE_COLUMNS = 1000,
    SPARSENESS = 50
};

// The levels of type that a file holds, the table and a leaf included. Below that it is JSON text.
enum {
    MOST_DEPTH = 32
};

// The columns that have a slot wherever a place has one: itself, and those of structs within it.
typedef struct extent {
    uint64_t columns;
    uint64_t values;
} extent;

static bool is_sparse(extent all, uint64_t slots, uint64_t sparse_columns) {
    return all.columns > sparse_columns &&
           (eddy_u128)all.columns * slots > (eddy_u128)SPARSENESS * (all.values + slots);
}

bool eddy_json_rows_are_sparse(const eddy_json_state *state, uint64_t rows, uint64_t values) {
    return is_sparse((extent){state->columns, values}, rows, SPARSE_COLUMNS);
}

static bool is_object(const eddy_json_shape *shape) {
    return shape->seen == EDDY_SEEN_OBJECT;
}

static eddy_status find_maps(extent *out, eddy_json_shape *shape, uint64_t slots,
                             uint64_t sparse_columns, eddy_arena *arena, eddy_error *err) {
    *out = (extent){1, shape->count};
    if (is_object(shape) && shape->map_value == NULL) {
        extent all = *out;
        for (size_t i = 0; i < shape->keys.list.count; i++) {
            extent field;
            EDDY_TRY(find_maps(&field, shape->keys.list.items[i].shape, slots, SPARSE_FIELDS, arena,
                               err));
            all = (extent){all.columns + field.columns, all.values + field.values};
        }
        if (!is_sparse(all, slots, sparse_columns)) {
            *out = all;
            return EDDY_OK;
        }
        EDDY_TRY(eddy_json_shape_make_map(shape, arena, err));
    }
    eddy_json_shape *inner = is_object(shape) ? shape->map_value : shape->element;
    extent unused;
    return inner != NULL ? find_maps(&unused, inner, inner->count, SPARSE_FIELDS, arena, err)
                         : EDDY_OK;
}

static eddy_status choose_json(eddy_json_shape *shape, eddy_arena *arena, eddy_error *err) {
    bool is_empty = is_object(shape) && shape->keys.list.count == 0 && shape->map_value == NULL;
    shape->role = is_empty ? EDDY_ROLE_EMPTY : EDDY_ROLE_JSON;
    shape->seen = is_empty ? EDDY_SEEN_OBJECT : EDDY_SEEN_ANYTHING;
    EDDY_TRY(eddy_json_dtype(&shape->dtype, arena->context, true, err));
    return eddy_dtype_tie(arena, shape->dtype, err);
}

static eddy_status choose_number(eddy_json_shape *shape, eddy_arena *arena, eddy_error *err) {
    eddy_number_survey *numbers = &shape->numbers;
    if (shape->seen & EDDY_SEEN_NON_FINITE)
        numbers->has_special = numbers->has_fraction = numbers->is_not_i64 = true;
    if (numbers->is_not_i64 && !shape->is_not_u64 && !numbers->has_special) {
        shape->dtype = eddy_dtype_primitive(EDDY_U64, true);
        return EDDY_OK;
    }
    EDDY_TRY(eddy_number_survey_dtype(&shape->dtype, arena->context, numbers, err));
    if (shape->dtype->kind == EDDY_KIND_UTF8) {
        EDDY_TRY(choose_json(shape, arena, err));
        if (eddy_number_survey_awaits_fraction(numbers))
            shape->seen = EDDY_SEEN_INTEGER;
        return EDDY_OK;
    }
    if (shape->dtype->lane == EDDY_LANE_F64)
        shape->seen = EDDY_SEEN_NUMBERS | EDDY_SEEN_NON_FINITE;
    else if (numbers->has_fraction)
        shape->seen = EDDY_SEEN_NUMBERS;
    return eddy_dtype_tie(arena, shape->dtype, err);
}

static eddy_status choose_string(eddy_json_shape *shape, eddy_arena *arena, eddy_error *err) {
    unsigned seen = shape->seen;
    bool is_one_moment = (seen & EDDY_SEEN_MOMENTS) && (seen & (seen - 1)) == 0;
    if (!is_one_moment || (shape->needs_nanoseconds && shape->passes_nanoseconds)) {
        shape->dtype = eddy_dtype_utf8(true);
        shape->seen = seen != 0 ? EDDY_SEEN_STRINGS : 0;
        return EDDY_OK;
    }
    eddy_temporal temporal = seen == EDDY_SEEN_TIME ? EDDY_TEMPORAL_TIME : EDDY_TEMPORAL_TIMESTAMP;
    eddy_time_unit unit = shape->needs_nanoseconds ? EDDY_NANOSECONDS : EDDY_MICROSECONDS;
    if (seen == EDDY_SEEN_DATE) {
        temporal = EDDY_TEMPORAL_DATE;
        unit = EDDY_DAYS;
    }
    EDDY_TRY(eddy_dtype_temporal(&shape->dtype, arena->context, temporal, unit,
                                 seen == EDDY_SEEN_INSTANT ? "UTC" : NULL, true, err));
    return eddy_dtype_tie(arena, shape->dtype, err);
}

// From the dtypes of its children.
static eddy_status make_nested(eddy_json_shape *shape, eddy_json_role role, eddy_arena *arena,
                               eddy_error *err) {
    eddy_context *context = arena->context;
    shape->role = role;
    shape->seen = role == EDDY_ROLE_LIST ? EDDY_SEEN_ARRAY : EDDY_SEEN_OBJECT;
    if (role == EDDY_ROLE_LIST) {
        EDDY_TRY(eddy_dtype_list(&shape->dtype, context, shape->element->dtype, true, err));
    } else if (role == EDDY_ROLE_MAP) {
        EDDY_TRY(eddy_dtype_map(&shape->dtype, context, eddy_dtype_utf8(false),
                                shape->map_value->dtype, false, true, err));
    } else {
        size_t count = shape->keys.list.count;
        eddy_field *fields = eddy_arena_zeroed(arena, count, sizeof *fields);
        if (fields == NULL)
            return eddy_fail_memory(err);
        for (size_t i = 0; i < count; i++) {
            const eddy_json_key *key = &shape->keys.list.items[i];
            fields[i] = (eddy_field){key->name, key->shape->dtype};
        }
        EDDY_TRY(eddy_dtype_struct(&shape->dtype, context, fields, count, true, err));
    }
    return eddy_dtype_tie(arena, shape->dtype, err);
}

// `room` is how deep its dtype may nest, and at least 1, which dates and JSON text need.
static eddy_status choose(eddy_json_shape *shape, unsigned room, eddy_arena *arena,
                          eddy_error *err) {
    unsigned seen = shape->seen;
    if (shape->is_given)
        return EDDY_OK;
    if (seen == EDDY_SEEN_BOOL) {
        shape->dtype = eddy_dtype_bool(true);
        return EDDY_OK;
    }
    if ((seen & ~(unsigned)EDDY_SEEN_STRINGS) == 0)
        return choose_string(shape, arena, err);
    if ((seen & ~(unsigned)(EDDY_SEEN_NUMBERS | EDDY_SEEN_NON_FINITE)) == 0)
        return choose_number(shape, arena, err);
    if (seen == EDDY_SEEN_ARRAY && room > 1) {
        EDDY_TRY(choose(shape->element, room - 1, arena, err));
        return make_nested(shape, EDDY_ROLE_LIST, arena, err);
    }
    if (is_object(shape) && shape->map_value != NULL && room > 2) {
        EDDY_TRY(choose(shape->map_value, room - 2, arena, err));
        return make_nested(shape, EDDY_ROLE_MAP, arena, err);
    }
    if (!is_object(shape) || shape->map_value != NULL || shape->keys.list.count == 0 || room == 1)
        return choose_json(shape, arena, err);
    for (size_t i = 0; i < shape->keys.list.count; i++)
        EDDY_TRY(choose(shape->keys.list.items[i].shape, room - 1, arena, err));
    return make_nested(shape, EDDY_ROLE_STRUCT, arena, err);
}

static eddy_status shape_of(eddy_json_shape **out, const eddy_dtype *dtype, eddy_arena *arena,
                            eddy_error *err);

static eddy_status shape_fields(eddy_json_shape *shape, const eddy_dtype *dtype, eddy_arena *arena,
                                eddy_error *err) {
    for (size_t i = 0; i < dtype->field_count; i++) {
        eddy_bytes name = dtype->fields[i].name;
        if (eddy_json_keys_search(&shape->keys, name) < i)
            return eddy_fail(err, EDDY_EINVAL, "a struct has two fields \"%.*s\"",
                             EDDY_BYTES_ARGS(name));
        eddy_json_shape *field;
        EDDY_TRY(shape_of(&field, dtype->fields[i].dtype, arena, err));
        EDDY_TRY(eddy_json_keys_add(&shape->keys, name, field, arena, err));
    }
    return make_nested(shape, EDDY_ROLE_STRUCT, arena, err);
}

// The shape that reads a type which the user gave.
static eddy_status shape_of(eddy_json_shape **out, const eddy_dtype *dtype, eddy_arena *arena,
                            eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_json_shape_need(out, arena, err));
    eddy_json_shape *shape = *out;
    shape->is_given = true;
    if (dtype->kind == EDDY_KIND_STRUCT)
        return shape_fields(shape, dtype, arena, err);
    if (dtype->kind == EDDY_KIND_LIST || dtype->kind == EDDY_KIND_FIXED_SIZE_LIST) {
        EDDY_TRY(shape_of(&shape->element, dtype->element, arena, err));
        EDDY_TRY(make_nested(shape, EDDY_ROLE_LIST, arena, err));
        if (dtype->kind == EDDY_KIND_LIST)
            return EDDY_OK;
        EDDY_TRY(eddy_dtype_fixed_size_list(&shape->dtype, arena->context, shape->element->dtype,
                                            dtype->list_size, true, err));
        return eddy_dtype_tie(arena, shape->dtype, err);
    }
    if (dtype->kind == EDDY_KIND_MAP && dtype->element->fields[0].dtype->kind == EDDY_KIND_UTF8) {
        EDDY_TRY(shape_of(&shape->map_value, dtype->element->fields[1].dtype, arena, err));
        return make_nested(shape, EDDY_ROLE_MAP, arena, err);
    }
    if (dtype->kind == EDDY_KIND_MAP || dtype->kind == EDDY_KIND_VARIANT)
        return eddy_fail(err, EDDY_EINVAL,
                         "JSON cannot be read as %s; the type JSON keeps anything",
                         eddy_dtype_describe(dtype).text);
    shape->dtype = eddy_dtype_with_nullable(dtype, true);
    shape->role = eddy_dtype_is_json(dtype) ? EDDY_ROLE_JSON : EDDY_ROLE_SCALAR;
    shape->seen = dtype->storage->kind == EDDY_KIND_UTF8 ? EDDY_SEEN_ANYTHING : EDDY_SEEN_SCALARS;
    return EDDY_OK;
}

static eddy_status apply_given_types(eddy_json_shape *table, const eddy_text_job *job,
                                     eddy_error *err) {
    for (size_t i = 0; i < job->options->column_type_count; i++) {
        const char *name = job->options->column_types[i].column;
        size_t index = eddy_json_keys_search(&table->keys, eddy_bytes_of(name));
        if (index == table->keys.list.count) // It may yet appear after a sample.
            return eddy_fail(err, job->is_sampled ? EDDY_ECORRUPT : EDDY_EINVAL,
                             "--column-type names \"%s\", but there is no such column", name);
        EDDY_TRY(
            shape_of(&table->keys.list.items[index].shape, job->given_types[i], job->arena, err));
    }
    return EDDY_OK;
}

eddy_status eddy_json_settle(const eddy_dtype **out, eddy_text_job *job, eddy_error *err) {
    eddy_json_state *state = job->state;
    eddy_json_shape *row = &state->row;
    bool has_objects = state->layout.has_objects;
    extent all;
    EDDY_TRY(find_maps(&all, row, row->count, has_objects ? SPARSE_COLUMNS : SPARSE_FIELDS,
                       job->arena, err));
    state->columns = all.columns;
    if (has_objects && row->map_value == NULL) {
        state->table = row;
    } else {
        EDDY_TRY(eddy_json_shape_need(&state->table, job->arena, err));
        EDDY_TRY(
            eddy_json_keys_add(&state->table->keys, eddy_bytes_of("json"), row, job->arena, err));
    }
    eddy_json_shape *table = state->table;
    EDDY_TRY(apply_given_types(table, job, err));
    for (size_t i = 0; i < table->keys.list.count; i++)
        EDDY_TRY(choose(table->keys.list.items[i].shape, MOST_DEPTH - 2, job->arena, err));
    EDDY_TRY(make_nested(table, EDDY_ROLE_STRUCT, job->arena, err));
    *out = table->dtype = eddy_dtype_with_nullable(table->dtype, false);
    return EDDY_OK;
}
