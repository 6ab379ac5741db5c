#include "expr/node.h"

#include "expr/message.h"
#include "expr/operators.h"

enum {
    MAX_DEPTH = 1 << 22,
    MAX_ARGUMENTS = 1 << 23
};

// Copies `size` bytes to `*tail`, moves that on, and gives the copy.
static void *append(uint8_t **tail, const void *from, size_t size) {
    void *copy = *tail;
    eddy_copy(copy, from, size);
    *tail += size;
    return copy;
}

static eddy_status check_size(size_t *depth, const eddy_expr_parts *parts, eddy_error *err) {
    if (parts->argument_count > MAX_ARGUMENTS)
        return eddy_fail(err, EDDY_ELIMIT, "a call has more arguments than the limit of %d",
                         MAX_ARGUMENTS);
    *depth = 0;
    for (size_t i = 0; i < parts->argument_count; i++)
        *depth = EDDY_MAX(*depth, parts->arguments[i]->depth + 1);
    if (*depth > MAX_DEPTH)
        return eddy_fail(err, EDDY_ELIMIT, "an expression is nested deeper than the limit of %d",
                         MAX_DEPTH);
    return EDDY_OK;
}

eddy_status eddy_expr_make(eddy_expr **out, eddy_context *context, const eddy_expr_parts *parts,
                           eddy_error *err) {
    *out = NULL;
    size_t depth = 0;
    EDDY_TRY(check_size(&depth, parts, err));
    size_t arguments_size = parts->argument_count * sizeof(eddy_expr *);
    size_t ends_size = parts->path.count * sizeof(size_t);
    size_t size = sizeof(eddy_expr) + arguments_size + ends_size + parts->path.joined.size;
    eddy_expr *expr = eddy_allocate(context, size);
    *out = expr;
    if (expr == NULL)
        return eddy_fail_memory(err);
    *expr = (eddy_expr){
        .refs = 1,
        .context = eddy_context_retain(context),
        .size = size,
        .length = parts->array != NULL ? parts->array->length : EDDY_UNKNOWN_LENGTH,
        .depth = depth,
        .parts = *parts,
    };
    uint8_t *tail = (uint8_t *)(expr + 1);
    expr->parts.arguments = append(&tail, parts->arguments, arguments_size);
    expr->parts.path.ends = append(&tail, parts->path.ends, ends_size);
    expr->parts.path.joined.data = append(&tail, parts->path.joined.data, parts->path.joined.size);

    for (size_t i = 0; i < parts->argument_count; i++) {
        eddy_expr_retain(parts->arguments[i]);
        if (expr->length == EDDY_UNKNOWN_LENGTH)
            expr->length = parts->arguments[i]->length;
    }
    if (parts->value != NULL)
        eddy_scalar_retain(parts->value);
    if (parts->array != NULL)
        eddy_array_retain(parts->array);
    if (parts->target != NULL)
        eddy_dtype_retain(parts->target);
    if (parts->source != NULL)
        eddy_scalar_retain(parts->source);
    return EDDY_OK;
}

eddy_expr *eddy_expr_retain(const eddy_expr *expr) {
    eddy_refs_add(&expr->refs);
    return (eddy_expr *)expr;
}

// Nodes wait in a list to be freed, so that depth costs no stack.
void eddy_expr_release(eddy_expr *expr) {
    eddy_expr *dead = expr != NULL && eddy_refs_drop(&expr->refs) ? expr : NULL;
    while (dead != NULL) {
        eddy_expr *next = dead->next_dead;
        for (size_t i = 0; i < dead->parts.argument_count; i++) {
            eddy_expr *argument = dead->parts.arguments[i];
            if (eddy_refs_drop(&argument->refs)) {
                argument->next_dead = next;
                next = argument;
            }
        }
        eddy_scalar_release((eddy_scalar *)dead->parts.value);
        eddy_array_release((eddy_array *)dead->parts.array);
        eddy_dtype_release(dead->parts.target);
        eddy_scalar_release((eddy_scalar *)dead->parts.source);
        eddy_context *context = dead->context;
        eddy_free(context, dead, dead->size);
        eddy_context_release(context);
        dead = next;
    }
}

static void release_tied(void *expr) {
    eddy_expr_release(expr);
}

eddy_status eddy_expr_tie(eddy_arena *arena, eddy_expr *expr, eddy_error *err) {
    return eddy_arena_defer(arena, release_tied, expr, err);
}

void eddy_expr_point(const eddy_expr *expr, eddy_error *err) {
    if (expr->parts.source != NULL)
        eddy_error_point(err, expr->parts.source->bytes, expr->parts.offset);
}

eddy_status eddy_expr_column(eddy_expr **out, eddy_context *context, eddy_bytes name,
                             eddy_error *err) {
    eddy_expr_parts parts = {
        .kind = EDDY_EXPR_PATH,
        .path = {.joined = name, .ends = &name.size, .count = 1, .is_exact = true},
    };
    return eddy_expr_make(out, context, &parts, err);
}

eddy_status eddy_expr_literal(eddy_expr **out, const eddy_scalar *value, eddy_error *err) {
    eddy_expr_parts parts = {.kind = EDDY_EXPR_LITERAL, .value = value};
    return eddy_expr_make(out, value->context, &parts, err);
}

eddy_status eddy_expr_array(eddy_expr **out, const eddy_array *array, eddy_error *err) {
    eddy_expr_parts parts = {.kind = EDDY_EXPR_ARRAY, .array = array};
    return eddy_expr_make(out, array->context, &parts, err);
}

eddy_status eddy_expr_call(eddy_expr **out, const char *name, eddy_expr *const *arguments,
                           size_t count, eddy_error *err) {
    *out = NULL;
    eddy_expr_parts parts = {
        .kind = EDDY_EXPR_CALL,
        .arguments = arguments,
        .argument_count = count,
    };
    eddy_context *context = count > 0 ? arguments[0]->context : NULL;
    EDDY_TRY(eddy_operator_find(&parts.callee, context, eddy_bytes_of(name), err));
    EDDY_TRY(eddy_operator_check_count(parts.callee, count, err));
    if (count == 0)
        return eddy_fail(err, EDDY_EINVAL, "a call of \"%s\" needs an argument", name);
    return eddy_expr_make(out, context, &parts, err);
}
