// A scan applies the filters that it understands, but accepts none, so DuckDB tests the rows that
// are left again. An accepted filter vanishes from DuckDB's plan: the optimizer then loses it when
// it copies the scan, merges scans that differ in it, and orders joins as if every row passed.
//
// So a translation may keep too many rows, but never too few, and it must not be able to fail.
#include "filters.h"

#include <stdlib.h>

#include "operands.h"

#define NODE(name) DUCKDB_V2_EXPRESSION_TYPE_##name

// DuckDB walks all of a node's children to find one, so a long list takes quadratic time.
enum {
    MAX_CHILDREN = 4096
};

typedef enum fidelity {
    EXACT,   // True, false and null for the same rows. NOT needs that.
    WIDENED, // True at least where DuckDB's is.
} fidelity;

static const struct {
    DUCKDB_V2_EXPRESSION_TYPE kind;
    const char *name;
} COMPARISONS[] = {
    {NODE(COMPARE_EQUAL), "="},
    {NODE(COMPARE_NOTEQUAL), "<>"},
    {NODE(COMPARE_LESSTHAN), "<"},
    {NODE(COMPARE_GREATERTHAN), ">"},
    {NODE(COMPARE_LESSTHANOREQUALTO), "<="},
    {NODE(COMPARE_GREATERTHANOREQUALTO), ">="},
    {NODE(COMPARE_DISTINCT_FROM), "is distinct from"},
    {NODE(COMPARE_NOT_DISTINCT_FROM), "is not distinct from"},
    {NODE(COMPARE_IN), "in"},
};

static const struct {
    const char *duckdb_name;
    const char *name;
    bool is_pattern;
} TEXT_TESTS[] = {
    {"prefix", "starts_with", false},
    {"starts_with", "starts_with", false},
    {"^@", "starts_with", false},
    {"suffix", "ends_with", false},
    {"ends_with", "ends_with", false},
    {"contains", "contains", false},
    {"~~", "like", true},
    {"!~~", "not like", true},
};

static eddy_expr *translate(const translator *self, duckdb_v2_expression_handle node,
                            fidelity wanted);

// Takes the arguments, and gives NULL if any is.
static eddy_expr *call(const char *name, eddy_expr **arguments, size_t count) {
    bool has_all = true;
    for (size_t i = 0; i < count; i++)
        has_all &= arguments[i] != NULL;
    eddy_expr *made = NULL;
    if (has_all && eddy_expr_call(&made, name, arguments, count, NULL) != EDDY_OK)
        made = NULL;
    for (size_t i = 0; i < count; i++)
        eddy_expr_release(arguments[i]);
    return made;
}

static eddy_expr *call_on(const char *name, eddy_expr *argument) {
    return call(name, &argument, 1);
}

// Takes both. Either may be NULL, which keeps every row.
static eddy_expr *both(eddy_expr *left, eddy_expr *right) {
    if (left == NULL || right == NULL)
        return left != NULL ? left : right;
    return call("and", (eddy_expr *[]){left, right}, 2);
}

// Calls `name` on the node's children, which are conditions or else operands.
static eddy_expr *call_on_children(const translator *self, const char *name,
                                   duckdb_v2_expression_handle node, const fidelity *conditions) {
    idx_t count = child_count(node);
    eddy_expr **arguments =
        count <= MAX_CHILDREN ? (eddy_expr **)calloc(count + 1, sizeof *arguments) : NULL;
    if (arguments == NULL)
        return NULL;
    for (idx_t i = 0; i < count && (i == 0 || arguments[i - 1] != NULL); i++) {
        duckdb_v2_expression_handle child = child_at(node, i);
        arguments[i] = conditions != NULL ? translate(self, child, *conditions)
                                          : translate_operand(self, child);
    }
    eddy_expr *made = call(name, arguments, count);
    free((void *)arguments);
    return made;
}

static eddy_expr *translate_and(const translator *self, duckdb_v2_expression_handle node,
                                fidelity wanted) {
    if (wanted == EXACT)
        return call_on_children(self, "and", node, &wanted);
    eddy_expr *known = NULL;
    idx_t count = child_count(node);
    for (idx_t i = 0; i < count && i < MAX_CHILDREN; i++)
        known = both(known, translate(self, child_at(node, i), WIDENED));
    return known;
}

// A backslash is an ordinary character in DuckDB's patterns, and an escape in Eddy's.
static bool is_plain_pattern(duckdb_v2_expression_handle node) {
    duckdb_v2_value_handle holder = NULL;
    duckdb_v2_str text;
    bool is_plain = constant_text(&text, &holder, node) &&
                    (text.len == 0 || memchr(text.ptr, '\\', text.len) == NULL);
    duckdb_v2_value_destroy(&holder);
    return is_plain;
}

static eddy_expr *translate_function(const translator *self, duckdb_v2_expression_handle node) {
    if (is_call_of(node, "isnan"))
        return call_on_children(self, "isnan", node, NULL);
    for (size_t i = 0; i < sizeof TEXT_TESTS / sizeof *TEXT_TESTS; i++) {
        if (!is_call_of(node, TEXT_TESTS[i].duckdb_name))
            continue;
        bool is_same = child_count(node) == 2 &&
                       node_type_id(child_at(node, 0)) == DUCKDB_V2_LOGICAL_TYPE_ID_VARCHAR &&
                       (!TEXT_TESTS[i].is_pattern || is_plain_pattern(child_at(node, 1)));
        return is_same ? call_on_children(self, TEXT_TESTS[i].name, node, NULL) : NULL;
    }
    return translate_operand(self, node);
}

// Gives NULL for what it cannot translate.
static eddy_expr *translate(const translator *self, duckdb_v2_expression_handle node,
                            fidelity wanted) {
    DUCKDB_V2_EXPRESSION_TYPE kind = node_kind(node);
    for (size_t i = 0; i < sizeof COMPARISONS / sizeof *COMPARISONS; i++) {
        if (COMPARISONS[i].kind == kind)
            return call_on_children(self, COMPARISONS[i].name, node, NULL);
    }
    switch (kind) {
    case NODE(CONJUNCTION_AND):
        return translate_and(self, node, wanted);
    case NODE(CONJUNCTION_OR):
        return call_on_children(self, "or", node, &wanted);
    case NODE(OPERATOR_NOT):
        return call_on("not", translate(self, child_at(node, 0), EXACT));
    case NODE(COMPARE_NOT_IN):
        return call_on("not", call_on_children(self, "in", node, NULL));
    case NODE(COMPARE_BETWEEN): // The node does not say whether it includes its ends.
        return wanted == WIDENED ? call_on_children(self, "between", node, NULL) : NULL;
    case NODE(OPERATOR_IS_NULL):
        return call_on("is null", translate_nullable(self, child_at(node, 0)));
    case NODE(OPERATOR_IS_NOT_NULL):
        return call_on("is not null", translate_nullable(self, child_at(node, 0)));
    case NODE(BOUND_FUNCTION):
        return translate_function(self, node);
    default:
        return translate_operand(self, node);
    }
}

static bool compiles(const eddy_file *file, const eddy_expr *filter) {
    eddy_scan_options options = {
        .struct_size = sizeof options, .select = "count(*)", .filter = filter};
    eddy_scan *scan = NULL;
    eddy_status status = eddy_scan_new(&scan, file, &options, NULL);
    eddy_scan_release(scan);
    return status == EDDY_OK;
}

static bool has_default_collation(duckdb_v2_context_handle context) {
    duckdb_v2_value_handle setting = get_setting(context, "default_collation");
    duckdb_v2_str name = {0};
    if (setting != NULL && !is_null_value(setting))
        duckdb_v2_value_get_varchar(setting, &name, NULL);
    duckdb_v2_value_destroy(&setting);
    return name.len > 0;
}

void push_down_filters(duckdb_v2_table_function_filter_pushdown_info_handle info,
                       duckdb_v2_context_handle context, error_slot *err) {
    (void)err;
    table *source = NULL;
    idx_t count = 0;
    duckdb_v2_table_function_filter_pushdown_get_bind_data(info, (void **)&source, NULL);
    duckdb_v2_table_function_filter_pushdown_get_filter_count(info, &count, NULL);
    translator self = {
        .info = info,
        .source = source,
        .library = source->registry->library,
        .text_is_bytes = !has_default_collation(context),
    };
    eddy_expr *all = NULL;
    for (idx_t i = 0; i < count; i++) {
        duckdb_v2_expression_handle node = NULL;
        duckdb_v2_table_function_filter_pushdown_get_filter(info, i, &node, NULL);
        eddy_expr *filter = translate(&self, node, WIDENED);
        if (filter != NULL && compiles(source->file, filter))
            all = both(all, filter);
        else
            eddy_expr_release(filter);
    }
    // Filters stay in the plan, so a later call offers them again.
    if (all != NULL)
        table_set_filter(source, all);
}
