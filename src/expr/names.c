#include "expr/names.h"

#include <math.h>

#include "base/ascii.h"
#include "expr/message.h"
#include "expr/operators.h"

enum {
    // Hashing a struct's names pays only if it is wide, and is searched more than a few times.
    WIDE_STRUCT = 32,
    SEARCHES_BEFORE_HASHING = 4,
    MOST_NAMES_LISTED = 8
};

// Field numbers plus one, by the hash of the name in lower case.
typedef struct name_table {
    size_t mask;
    size_t slots[];
} name_table;

typedef struct matches {
    size_t exact; // The first, or SIZE_MAX.
    size_t loose[2];
    size_t loose_count;
} matches;

static size_t hash_name(eddy_bytes name) {
    uint64_t hash = 0;
    for (size_t i = 0; i < name.size; i++)
        hash = (hash + eddy_lower_case(name.data[i])) * 0x9e3779b97f4a7c15;
    return (size_t)(hash >> 32);
}

static eddy_status get_name_table(const name_table **out, eddy_binder *binder,
                                  const eddy_dtype *dtype) {
    *out = eddy_memo_find(&binder->memo, dtype, 0);
    if (*out != NULL)
        return EDDY_OK;
    size_t capacity = WIDE_STRUCT;
    while (capacity < 2 * dtype->field_count)
        capacity *= 2;
    name_table *table = eddy_arena_zeroed(binder->arena, 1 + capacity, sizeof(size_t));
    if (table == NULL)
        return eddy_fail_memory(binder->err);
    table->mask = capacity - 1;
    for (size_t i = 0; i < dtype->field_count; i++) {
        eddy_bytes name = dtype->fields[i].name;
        size_t slot = hash_name(name) & table->mask;
        // Only the first field of a name can be found, so repeats stay out.
        while (table->slots[slot] != 0 &&
               !eddy_bytes_equal(dtype->fields[table->slots[slot] - 1].name, name))
            slot = (slot + 1) & table->mask;
        if (table->slots[slot] == 0)
            table->slots[slot] = i + 1;
    }
    *out = table;
    return eddy_memo_add(&binder->memo, binder->arena, dtype, 0, table, binder->err);
}

static void try_field(matches *found, const eddy_dtype *dtype, size_t index, eddy_bytes name) {
    eddy_bytes candidate = dtype->fields[index].name;
    if (!eddy_equal_ignoring_case(candidate, name))
        return;
    if (eddy_bytes_equal(candidate, name))
        found->exact = EDDY_MIN(found->exact, index);
    else if (found->loose_count < EDDY_COUNT_OF(found->loose))
        found->loose[found->loose_count++] = index;
}

// SIZE_MAX if there is no such field.
static eddy_status find_field(size_t *out, eddy_binder *binder, const eddy_dtype *dtype,
                              eddy_bytes name, bool is_exact) {
    matches found = {.exact = SIZE_MAX};
    if (dtype->field_count >= WIDE_STRUCT && ++binder->wide_searches > SEARCHES_BEFORE_HASHING) {
        const name_table *table = NULL;
        EDDY_TRY(get_name_table(&table, binder, dtype));
        for (size_t slot = hash_name(name); table->slots[slot & table->mask] != 0; slot++)
            try_field(&found, dtype, table->slots[slot & table->mask] - 1, name);
    } else {
        for (size_t i = 0; i < dtype->field_count && found.exact == SIZE_MAX; i++)
            try_field(&found, dtype, i, name);
    }

    *out = found.exact;
    if (found.exact != SIZE_MAX || is_exact || found.loose_count == 0)
        return EDDY_OK;
    if (found.loose_count > 1) {
        return eddy_fail(binder->err, EDDY_EINVAL, "\"%.*s\" could mean \"%.*s\" or \"%.*s\"",
                         EDDY_BYTES_ARGS(name), EDDY_BYTES_ARGS(dtype->fields[found.loose[0]].name),
                         EDDY_BYTES_ARGS(dtype->fields[found.loose[1]].name));
    }
    *out = found.loose[0];
    return EDDY_OK;
}

eddy_status eddy_find_column(size_t *out, eddy_binder *binder, const eddy_path *path) {
    return find_field(out, binder, binder->columns->dtype, path->joined, path->is_exact);
}

// Names `first` to `last` of the path, with the dots between them.
static eddy_bytes span_of(const eddy_path *path, size_t first, size_t last) {
    size_t start = first > 0 ? path->ends[first - 1] + 1 : 0;
    return (eddy_bytes){path->joined.data + start, path->ends[last] - start};
}

// Finds the field that names `first` to `*last` stand for. A field's own name may have dots, so
// they are tried ever longer, until one ends the path or is a struct that can take it further.
static eddy_status find_step(size_t *out, size_t *last, eddy_binder *binder,
                             const eddy_dtype *dtype, const eddy_path *path, size_t first) {
    size_t final = path->count - 1;
    for (*last = first; *last <= final; ++*last) {
        EDDY_TRY(find_field(out, binder, dtype, span_of(path, first, *last), path->is_exact));
        if (*out != SIZE_MAX &&
            (*last == final || dtype->fields[*out].dtype->kind == EDDY_KIND_STRUCT))
            return EDDY_OK;
    }
    *out = SIZE_MAX;
    return EDDY_OK;
}

static void list_names(eddy_error *err, const eddy_dtype *dtype, const char *noun) {
    for (size_t i = 0; i < EDDY_MIN(dtype->field_count, MOST_NAMES_LISTED); i++) {
        eddy_bytes name = dtype->fields[i].name;
        if (i == 0)
            eddy_error_append(err, "; the %ss are", noun);
        eddy_error_append(err, "%s %.*s", i > 0 ? "," : "", (int)EDDY_MIN(name.size, 32),
                          (const char *)name.data);
    }
    if (dtype->field_count > MOST_NAMES_LISTED)
        eddy_error_append(err, " and %zu more", dtype->field_count - MOST_NAMES_LISTED);
}

static eddy_status fail_not_struct(eddy_binder *binder, const eddy_dtype *dtype, eddy_bytes name) {
    return eddy_fail(binder->err, EDDY_ETYPE, "%s is not a struct, so it has no field \"%.*s\"",
                     eddy_dtype_describe(dtype).text, EDDY_BYTES_ARGS(name));
}

// `dtype` has nothing that matches the path from name `first` on.
static eddy_status fail_unknown(eddy_binder *binder, const eddy_dtype *dtype, const eddy_path *path,
                                size_t first, const char *noun) {
    eddy_nearest nearest = {.misspelt = span_of(path, first, first)};
    eddy_nearest dotted = {.misspelt = span_of(path, first, path->count - 1)};
    size_t index = SIZE_MAX;
    EDDY_TRY(find_field(&index, binder, dtype, nearest.misspelt, path->is_exact));
    if (index != SIZE_MAX)
        return fail_not_struct(binder, dtype->fields[index].dtype,
                               span_of(path, first + 1, first + 1));

    for (size_t i = 0; i < dtype->field_count; i++) {
        eddy_bytes name = dtype->fields[i].name;
        eddy_nearest_consider(memchr(name.data, '.', name.size) ? &dotted : &nearest, name);
    }
    if (path->is_bare) {
        eddy_nearest_consider(&nearest, eddy_bytes_of("TRUE"));
        eddy_nearest_consider(&nearest, eddy_bytes_of("FALSE"));
        eddy_nearest_consider(&nearest, eddy_bytes_of("NULL"));
    }
    if (dotted.best.size > 0 && (nearest.best.size == 0 || dotted.distance <= nearest.distance))
        nearest = dotted;
    eddy_error_set(binder->err, EDDY_EINVAL, "there is no %s \"%.*s\"", noun,
                   EDDY_BYTES_ARGS(nearest.misspelt));
    eddy_error_suggest(binder->err, &nearest);
    if (nearest.best.size == 0)
        list_names(binder->err, dtype, noun);
    return EDDY_EINVAL;
}

eddy_status eddy_respell_field(eddy_bytes *name, eddy_binder *binder, const eddy_dtype *dtype) {
    size_t index = SIZE_MAX;
    EDDY_TRY(find_field(&index, binder, dtype, *name, false));
    if (index == SIZE_MAX) {
        eddy_path path = {.joined = *name, .ends = &name->size, .count = 1};
        return fail_unknown(binder, dtype, &path, 0, "field");
    }
    *name = dtype->fields[index].name;
    return EDDY_OK;
}

// Field `index` of `parent`, or that column if it is NULL. The same one gives the same array, so
// that the engine sees its uses together.
static eddy_status get_field(const eddy_array **out, eddy_binder *binder, const eddy_array *parent,
                             size_t index) {
    const void *owner = parent != NULL ? (const void *)parent : binder->columns;
    *out = eddy_memo_find(&binder->memo, owner, index);
    if (*out != NULL)
        return EDDY_OK;
    if (parent == NULL) {
        EDDY_TRY(binder->columns->get(out, binder->columns->owner, index, binder->err));
    } else {
        eddy_array *field = NULL;
        EDDY_TRY(eddy_array_field(&field, parent, index, binder->err));
        EDDY_TRY(eddy_array_tie(binder->arena, field, binder->err));
        *out = field;
    }
    return eddy_memo_add(&binder->memo, binder->arena, owner, index, (void *)*out, binder->err);
}

// These words are numbers unless a column has their name.
static bool is_special_number(double *out, const eddy_path *path) {
    bool is_nan = eddy_spells(path->joined, "nan");
    *out = is_nan ? NAN : INFINITY;
    return path->is_bare &&
           (is_nan || eddy_spells(path->joined, "inf") || eddy_spells(path->joined, "infinity"));
}

static eddy_status bind_unknown_column(eddy_operand *out, eddy_binder *binder,
                                       const eddy_path *path) {
    eddy_number number = {0};
    if (is_special_number(&number.f64, path)) {
        EDDY_TRY(eddy_binder_number(out, binder, eddy_dtype_primitive(EDDY_F64, false), number));
        out->is_weak = true;
        return EDDY_OK;
    }
    if (binder->columns != NULL)
        return fail_unknown(binder, binder->columns->dtype, path, 0, "column");
    return eddy_fail(binder->err, EDDY_EINVAL, "there is no column \"%.*s\", and no table",
                     EDDY_BYTES_ARGS(path->joined));
}

eddy_status eddy_bind_path(eddy_operand *out, eddy_binder *binder, const eddy_path *path,
                           const eddy_operand *parent) {
    const eddy_array *array = NULL;
    if (parent != NULL && parent->dtype->kind != EDDY_KIND_STRUCT)
        return fail_not_struct(binder, parent->dtype, span_of(path, 0, 0));
    if (parent != NULL)
        EDDY_TRY(eddy_operand_array(&array, binder, parent));
    else if (binder->columns == NULL)
        return bind_unknown_column(out, binder, path);

    size_t first = 0;
    do {
        const eddy_dtype *dtype = array != NULL ? array->dtype : binder->columns->dtype;
        size_t index = SIZE_MAX;
        size_t last = first;
        EDDY_TRY(find_step(&index, &last, binder, dtype, path, first));
        if (index == SIZE_MAX && array == NULL)
            return bind_unknown_column(out, binder, path);
        if (index == SIZE_MAX)
            return fail_unknown(binder, dtype, path, first, "field");
        EDDY_TRY(get_field(&array, binder, array, index));
        first = last + 1;
    } while (first < path->count);
    *out = eddy_operand_of_array(array);
    return EDDY_OK;
}

eddy_status eddy_bind_struct_extract(eddy_operand *out, eddy_binder *binder,
                                     const eddy_bound_call *call) {
    const eddy_scalar *name = call->arguments[1].literal;
    if (name == NULL || name->is_null || name->dtype->kind != EDDY_KIND_UTF8) {
        binder->blamed = call->arguments[1].expr;
        return eddy_fail(binder->err, EDDY_ETYPE, "a field's name must be a text literal");
    }
    eddy_path path = {.joined = name->bytes, .ends = &name->bytes.size, .count = 1};
    return eddy_bind_path(out, binder, &path, &call->arguments[0]);
}
