#include "expr/pending.h"

#include "expr/literals.h"
#include "expr/message.h"
#include "expr/operators.h"

eddy_status eddy_parser_push_owned(eddy_parser *parser, eddy_expr *expr) {
    eddy_status status = eddy_list_push(parser->arena, &parser->operands, parser->err, expr);
    if (status != EDDY_OK)
        eddy_expr_release(expr);
    return status;
}

eddy_status eddy_parser_push(eddy_parser *parser, eddy_expr_parts parts) {
    size_t first = parser->operands.count - parts.argument_count;
    parts.arguments = parts.argument_count > 0 ? parser->operands.items + first : NULL;
    parts.source = parser->source;
    eddy_expr *expr = NULL;
    EDDY_TRY(eddy_expr_make(&expr, parser->arena->context, &parts, parser->err));
    while (parser->operands.count > first)
        eddy_expr_release(parser->operands.items[--parser->operands.count]);
    parser->wants_operand = false;
    return eddy_parser_push_owned(parser, expr);
}

eddy_status eddy_parser_push_call(eddy_parser *parser, const char *name, size_t count,
                                  size_t offset) {
    eddy_expr_parts parts = {.kind = EDDY_EXPR_CALL, .argument_count = count, .offset = offset};
    eddy_status status =
        eddy_operator_find(&parts.callee, parser->arena->context, eddy_bytes_of(name), parser->err);
    if (status == EDDY_OK)
        status = eddy_operator_check_count(parts.callee, count, parser->err);
    if (status != EDDY_OK) {
        eddy_error_point(parser->err, parser->lexer.text, offset);
        return status;
    }
    return eddy_parser_push(parser, parts);
}

eddy_status eddy_parser_begin(eddy_parser *parser, construct kind, const char *name,
                              precedence level, size_t taken) {
    pending begun = {
        .construct = kind,
        .precedence = level,
        .name = name,
        .first_operand = parser->operands.count - taken,
        .offset = parser->lexer.token.offset,
    };
    EDDY_TRY(eddy_list_push(parser->arena, &parser->pending, parser->err, begun));
    parser->wants_operand = true;
    return eddy_lexer_advance(&parser->lexer);
}

static void swap_last_operands(eddy_parser *parser) {
    eddy_expr **pair = &parser->operands.items[parser->operands.count - 2];
    eddy_expr *first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

eddy_status eddy_parser_finish(eddy_parser *parser) {
    pending done = parser->pending.items[--parser->pending.count];
    size_t count = parser->operands.count - done.first_operand - done.has_subject;
    if (done.is_reversed)
        swap_last_operands(parser);
    EDDY_TRY(eddy_parser_push_call(parser, done.name, count, done.offset));
    if (done.has_subject) {
        eddy_expr **subject = &parser->operands.items[done.first_operand];
        eddy_expr_release(subject[0]);
        subject[0] = subject[1];
        parser->operands.count--;
    }
    return EDDY_OK;
}

static eddy_status push_value(eddy_parser *parser, eddy_scalar *value, size_t offset) {
    eddy_expr_parts parts = {.kind = EDDY_EXPR_LITERAL, .value = value, .offset = offset};
    eddy_status status = eddy_parser_push(parser, parts);
    eddy_scalar_release(value);
    return status;
}

eddy_status eddy_parser_push_integer(eddy_parser *parser, int64_t integer, size_t offset) {
    eddy_scalar *value = NULL;
    EDDY_TRY(eddy_literal_from_integer(&value, parser->arena->context, eddy_i256_of(integer),
                                       parser->err));
    return push_value(parser, value, offset);
}

eddy_status eddy_parser_push_name(eddy_parser *parser, const char *expected) {
    const eddy_token *token = &parser->lexer.token;
    if (token->kind != EDDY_TOKEN_WORD && token->kind != EDDY_TOKEN_QUOTED_NAME &&
        token->kind != EDDY_TOKEN_STRING)
        return eddy_lexer_fail(&parser->lexer, expected);
    eddy_bytes name;
    eddy_scalar *value = NULL;
    EDDY_TRY(eddy_token_contents(&name, token, parser->arena, parser->err));
    EDDY_TRY(eddy_scalar_bytes(&value, parser->arena->context, eddy_dtype_utf8(false), name,
                               parser->err));
    return push_value(parser, value, token->offset);
}
