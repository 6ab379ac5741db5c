// The leaves of an expression: literals and names.

#include "expr/literals.h"
#include "expr/message.h"
#include "expr/parser.h"
#include "expr/type_names.h"

// Dtypes nest far less deeply, but a field's own name may have dots in it.
enum {
    MOST_NAMES_IN_PATH = 1000
};

// Takes the outcome of making `value`, which may be a complaint about the current token.
static eddy_status push_literal(eddy_parser *parser, eddy_status status, eddy_scalar *value,
                                size_t offset, bool is_typed) {
    if (status == EDDY_EINVAL)
        eddy_error_point(parser->err, parser->lexer.text, parser->lexer.token.offset);
    if (status != EDDY_OK)
        return status;
    status = eddy_parser_push(parser, (eddy_expr_parts){.kind = EDDY_EXPR_LITERAL,
                                                        .value = value,
                                                        .is_typed = is_typed,
                                                        .offset = offset});
    eddy_scalar_release(value);
    return status == EDDY_OK ? eddy_lexer_advance(&parser->lexer) : status;
}

// As in DATE '2024-01-15'.
static eddy_status parse_typed_literal(eddy_parser *parser) {
    eddy_lexer *lexer = &parser->lexer;
    size_t offset = lexer->token.offset;
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_parse_type(&dtype, lexer, parser->arena));
    if (lexer->token.kind != EDDY_TOKEN_STRING)
        return eddy_lexer_fail(lexer, "a string");
    eddy_bytes text;
    EDDY_TRY(eddy_token_contents(&text, &lexer->token, parser->arena, parser->err));
    eddy_scalar *value = NULL;
    eddy_status status = eddy_literal_from_text(&value, parser->arena, text, dtype, parser->err);
    return push_literal(parser, status, value, offset, true);
}

static eddy_status parse_string(eddy_parser *parser) {
    const eddy_token *token = &parser->lexer.token;
    eddy_bytes text;
    EDDY_TRY(eddy_token_contents(&text, token, parser->arena, parser->err));
    eddy_scalar *value = NULL;
    eddy_status status = token->kind == EDDY_TOKEN_HEX_STRING
                             ? eddy_literal_from_hex(&value, parser->arena, text, parser->err)
                             : eddy_scalar_bytes(&value, parser->arena->context,
                                                 eddy_dtype_utf8(false), text, parser->err);
    return push_literal(parser, status, value, token->offset, false);
}

static eddy_status append_name(eddy_parser *parser) {
    const eddy_token *token = &parser->lexer.token;
    if (token->kind != EDDY_TOKEN_WORD && token->kind != EDDY_TOKEN_QUOTED_NAME)
        return eddy_lexer_fail(&parser->lexer, "the name of a field");
    if (parser->path_ends.count == MOST_NAMES_IN_PATH) {
        return eddy_fail(parser->err, EDDY_ELIMIT, "at most %d names can be joined by dots",
                         MOST_NAMES_IN_PATH);
    }
    eddy_bytes name;
    EDDY_TRY(eddy_token_contents(&name, token, parser->arena, parser->err));
    for (size_t i = 0; i < name.size; i++)
        EDDY_TRY(eddy_list_push(parser->arena, &parser->path_bytes, parser->err, name.data[i]));
    size_t end = parser->path_bytes.count;
    EDDY_TRY(eddy_list_push(parser->arena, &parser->path_ends, parser->err, end));
    return eddy_lexer_advance(&parser->lexer);
}

eddy_status eddy_parse_path(eddy_parser *parser, bool of_operand) {
    eddy_token first = parser->lexer.token;
    parser->path_bytes.count = 0;
    parser->path_ends.count = 0;
    EDDY_TRY(append_name(parser));
    while (eddy_lexer_at(&parser->lexer, ".")) {
        EDDY_TRY(eddy_list_push(parser->arena, &parser->path_bytes, parser->err, '.'));
        EDDY_TRY(eddy_lexer_advance(&parser->lexer));
        EDDY_TRY(append_name(parser));
    }
    eddy_path path = {
        .joined = {parser->path_bytes.items, parser->path_bytes.count},
        .ends = parser->path_ends.items,
        .count = parser->path_ends.count,
        .is_bare = !of_operand && parser->path_ends.count == 1 && first.kind == EDDY_TOKEN_WORD,
    };
    return eddy_parser_push(parser, (eddy_expr_parts){.kind = EDDY_EXPR_PATH,
                                                      .path = path,
                                                      .argument_count = of_operand,
                                                      .offset = first.offset});
}

// A type's name is a column's unless the rest of a literal follows.
static eddy_status parse_name(eddy_parser *parser) {
    eddy_lexer ahead = parser->lexer;
    EDDY_TRY(eddy_lexer_advance(&ahead));
    bool is_literal = ahead.token.kind == EDDY_TOKEN_STRING || eddy_lexer_at(&ahead, "WITH") ||
                      eddy_lexer_at(&ahead, "WITHOUT");
    if (is_literal && eddy_starts_type_name(parser->lexer.token.text))
        return parse_typed_literal(parser);
    return eddy_parse_path(parser, false);
}

eddy_status eddy_parse_leaf(eddy_parser *parser) {
    const eddy_lexer *lexer = &parser->lexer;
    eddy_context *context = parser->arena->context;
    if (lexer->token.kind == EDDY_TOKEN_STRING || lexer->token.kind == EDDY_TOKEN_HEX_STRING)
        return parse_string(parser);
    if (eddy_lexer_at_name(lexer))
        return parse_name(parser);

    eddy_scalar *value = NULL;
    eddy_status status = EDDY_OK;
    if (lexer->token.kind == EDDY_TOKEN_NUMBER) {
        status = eddy_literal_from_number(&value, parser->arena, lexer->token.text, parser->err);
    } else if (eddy_lexer_at(lexer, "NULL")) {
        status = eddy_scalar_null(&value, context, eddy_dtype_null(), parser->err);
    } else if (eddy_lexer_at(lexer, "TRUE") || eddy_lexer_at(lexer, "FALSE")) {
        status = eddy_scalar_bool(&value, context, eddy_dtype_bool(false),
                                  eddy_lexer_at(lexer, "TRUE"), parser->err);
    } else if (lexer->token.kind == EDDY_TOKEN_WORD) {
        return eddy_fail_at(parser->err, lexer->text, lexer->token.offset,
                            "expected a value, but found the keyword %.*s; a column of that name "
                            "needs double quotes",
                            EDDY_BYTES_ARGS(lexer->token.text));
    } else {
        return eddy_lexer_fail(lexer, "a value");
    }
    return push_literal(parser, status, value, lexer->token.offset, false);
}
