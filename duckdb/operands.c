#include "operands.h"

#include "literals.h"

DUCKDB_V2_EXPRESSION_TYPE node_kind(duckdb_v2_expression_handle node) {
    DUCKDB_V2_EXPRESSION_TYPE kind = DUCKDB_V2_EXPRESSION_TYPE_INVALID;
    duckdb_v2_expression_get_type(node, &kind, NULL);
    return kind;
}

DUCKDB_V2_LOGICAL_TYPE_ID node_type_id(duckdb_v2_expression_handle node) {
    duckdb_v2_logical_type_handle type = NULL;
    duckdb_v2_expression_get_return_type(node, &type, NULL);
    DUCKDB_V2_LOGICAL_TYPE_ID id = type_id_of(type);
    duckdb_v2_logical_type_destroy(&type);
    return id;
}

idx_t child_count(duckdb_v2_expression_handle node) {
    idx_t count = 0;
    duckdb_v2_expression_get_child_count(node, &count, NULL);
    return count;
}

duckdb_v2_expression_handle child_at(duckdb_v2_expression_handle node, idx_t index) {
    duckdb_v2_expression_handle child = NULL;
    duckdb_v2_expression_get_child(node, index, &child, NULL);
    return child;
}

bool is_call_of(duckdb_v2_expression_handle node, const char *name) {
    duckdb_v2_str called;
    return node_kind(node) == DUCKDB_V2_EXPRESSION_TYPE_BOUND_FUNCTION &&
           duckdb_v2_expression_function_get_name(node, &called, NULL) == DUCKDB_V2_ERROR_NONE &&
           is_named(called, name);
}

bool constant_text(duckdb_v2_str *out, duckdb_v2_value_handle *holder,
                   duckdb_v2_expression_handle node) {
    if (node_kind(node) != DUCKDB_V2_EXPRESSION_TYPE_VALUE_CONSTANT)
        return false;
    DUCK_TRY(duckdb_v2_expression_constant_get_value(node, holder, NULL));
    DUCK_TRY(duckdb_v2_value_get_varchar(*holder, out, NULL));
    return true;
}

// The caller releases it. NULL if Eddy has no type that compares as the node's does.
static const eddy_dtype *node_dtype(const translator *self, duckdb_v2_expression_handle node) {
    duckdb_v2_logical_type_handle type = NULL;
    duckdb_v2_expression_get_return_type(node, &type, NULL);
    bool is_collated =
        type_id_of(type) == DUCKDB_V2_LOGICAL_TYPE_ID_VARCHAR && !self->text_is_bytes;
    const eddy_dtype *dtype = is_collated ? NULL : comparable_dtype(self->library, type);
    duckdb_v2_logical_type_destroy(&type);
    return dtype;
}

// A stored column, or a field within one.
typedef struct place {
    eddy_expr *expr; // NULL for anything else.
    const eddy_dtype *dtype;
} place;

static place column_place(const translator *self, duckdb_v2_expression_handle node) {
    idx_t position = 0;
    idx_t index = UINT64_MAX;
    duckdb_v2_expression_column_ref_get_index(node, &position, NULL);
    duckdb_v2_table_function_filter_pushdown_get_column_index(self->info, position, &index, NULL);
    if (index >= self->source->column_count)
        return (place){0};
    eddy_field field = eddy_dtype_field(eddy_file_dtype(self->source->file), index);
    place found = {.dtype = field.dtype};
    return eddy_expr_column(&found.expr, self->library, field.name, NULL) == EDDY_OK ? found
                                                                                     : (place){0};
}

// The dtype is NULL unless exactly one field has the name.
static eddy_field find_field(const eddy_dtype *parent, duckdb_v2_str name) {
    eddy_field found = {0};
    for (size_t i = 0; i < eddy_dtype_field_count(parent); i++) {
        eddy_field field = eddy_dtype_field(parent, i);
        if (!names_are_equal(field.name, bytes_of(name)))
            continue;
        if (found.dtype != NULL)
            return (eddy_field){0};
        found = field;
    }
    return found;
}

static place field_place(const translator *self, place parent, duckdb_v2_expression_handle key) {
    duckdb_v2_value_handle holder = NULL;
    duckdb_v2_str name;
    eddy_field field = {0};
    if (eddy_dtype_kind(parent.dtype) == EDDY_KIND_STRUCT && constant_text(&name, &holder, key))
        field = find_field(parent.dtype, name);
    duckdb_v2_value_destroy(&holder);
    if (field.dtype == NULL)
        return (place){0};
    eddy_expr *arguments[] = {parent.expr, text_literal(self->library, field.name)};
    place found = {.dtype = field.dtype};
    if (arguments[1] == NULL ||
        eddy_expr_call(&found.expr, "struct_extract", arguments, 2, NULL) != EDDY_OK)
        found = (place){0};
    eddy_expr_release(arguments[1]);
    return found;
}

static place find_place(const translator *self, duckdb_v2_expression_handle node) {
    if (node_kind(node) == DUCKDB_V2_EXPRESSION_TYPE_BOUND_COLUMN_REF)
        return column_place(self, node);
    if (!is_call_of(node, "struct_extract") || child_count(node) != 2)
        return (place){0};
    place parent = find_place(self, child_at(node, 0));
    if (parent.expr == NULL)
        return parent;
    place field = field_place(self, parent, child_at(node, 1));
    eddy_expr_release(parent.expr);
    return field;
}

eddy_expr *translate_nullable(const translator *self, duckdb_v2_expression_handle node) {
    // DuckDB takes a null inside one of these for a null row.
    DUCKDB_V2_LOGICAL_TYPE_ID id = node_type_id(node);
    if (id == DUCKDB_V2_LOGICAL_TYPE_ID_VARIANT || id == DUCKDB_V2_LOGICAL_TYPE_ID_UNION)
        return NULL;
    return find_place(self, node).expr;
}

// Which zone a timestamp names changes nothing about its order.
static bool holds_same_values(const eddy_dtype *stored, const eddy_dtype *expected) {
    if (eddy_dtype_time_zone(stored).size > 0 && eddy_dtype_time_zone(expected).size > 0)
        return eddy_dtype_time_unit(stored) == eddy_dtype_time_unit(expected);
    return eddy_dtype_equal(eddy_dtype_with_nullable(stored, true),
                            eddy_dtype_with_nullable(expected, true));
}

static eddy_expr *translate_place(const translator *self, duckdb_v2_expression_handle node,
                                  const eddy_dtype *dtype) {
    place found = find_place(self, node);
    if (found.expr == NULL || holds_same_values(found.dtype, dtype))
        return found.expr;
    eddy_expr_release(found.expr);
    return NULL;
}

static bool is_integer(const eddy_dtype *dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_PRIMITIVE && eddy_dtype_ptype(dtype) <= EDDY_I64;
}

// Whether every value is kept exactly, so that the cast neither rounds nor fails.
static bool is_widening(const eddy_dtype *from, const eddy_dtype *to) {
    static const int DIGITS[] = {3, 5, 10, 20, 3, 5, 10, 19};
    static const int VALUE_BITS[] = {8, 16, 32, 64, 7, 15, 31, 63};
    eddy_ptype source = eddy_dtype_ptype(from);
    eddy_ptype target = eddy_dtype_ptype(to);
    if (eddy_dtype_kind(to) == EDDY_KIND_DECIMAL) {
        int whole_digits = eddy_dtype_precision(to) - eddy_dtype_scale(to);
        if (is_integer(from))
            return whole_digits >= DIGITS[source];
        return eddy_dtype_kind(from) == EDDY_KIND_DECIMAL &&
               eddy_dtype_scale(to) >= eddy_dtype_scale(from) &&
               whole_digits >= eddy_dtype_precision(from) - eddy_dtype_scale(from);
    }
    if (is_integer(from) && is_integer(to))
        return VALUE_BITS[target] >= VALUE_BITS[source] && (source < EDDY_I8 || target >= EDDY_I8);
    return target == EDDY_F64 &&
           (source == EDDY_F32 || (is_integer(from) && VALUE_BITS[source] <= 32));
}

static eddy_expr *translate_cast(const translator *self, duckdb_v2_expression_handle node,
                                 const eddy_dtype *dtype) {
    duckdb_v2_expression_handle child = child_at(node, 0);
    const eddy_dtype *from = node_dtype(self, child);
    eddy_expr *operand =
        from != NULL && is_widening(from, dtype) ? translate_operand(self, child) : NULL;
    eddy_expr *cast = NULL;
    if (operand != NULL && eddy_expr_cast(&cast, operand, dtype, NULL) != EDDY_OK)
        cast = NULL;
    eddy_expr_release(operand);
    eddy_dtype_release(from);
    return cast;
}

static eddy_expr *translate_constant(const translator *self, duckdb_v2_expression_handle node,
                                     const eddy_dtype *dtype) {
    duckdb_v2_value_handle value = NULL;
    if (duckdb_v2_expression_constant_get_value(node, &value, NULL) != DUCKDB_V2_ERROR_NONE)
        return NULL;
    eddy_expr *literal =
        value_type_id(value) == node_type_id(node) ? literal_of(self->library, value, dtype) : NULL;
    duckdb_v2_value_destroy(&value);
    return literal;
}

eddy_expr *translate_operand(const translator *self, duckdb_v2_expression_handle node) {
    const eddy_dtype *dtype = node_dtype(self, node);
    if (dtype == NULL)
        return NULL;
    eddy_expr *operand = NULL;
    switch (node_kind(node)) {
    case DUCKDB_V2_EXPRESSION_TYPE_VALUE_CONSTANT:
        operand = translate_constant(self, node, dtype);
        break;
    case DUCKDB_V2_EXPRESSION_TYPE_OPERATOR_CAST:
        operand = translate_cast(self, node, dtype);
        break;
    default:
        operand = translate_place(self, node, dtype);
    }
    eddy_dtype_release(dtype);
    return operand;
}
