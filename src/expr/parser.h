// Parsing SQL expressions. Unfinished constructs wait on a stack, so nesting costs no recursion.
#pragma once

#include "expr/lexer.h"
#include "expr/node.h"

typedef struct eddy_parser {
    eddy_lexer lexer;
    eddy_arena *arena;
    eddy_error *err;
    eddy_scalar *source;
    EDDY_LIST(eddy_expr *) operands; // Owned.
    EDDY_LIST(struct eddy_pending) pending;
    EDDY_LIST(uint8_t) path_bytes;
    EDDY_LIST(size_t) path_ends;
    bool wants_operand;
} eddy_parser;

// The parser belongs to `arena`.
eddy_status eddy_parser_new(eddy_parser **out, eddy_arena *arena, const char *text,
                            eddy_error *err);

// Reads one expression, up to the first token that cannot continue it. The caller owns it.
eddy_status eddy_parser_expression(eddy_expr **out, eddy_parser *parser);

// Replaces the last `parts.argument_count` operands by a node that has them as its arguments.
eddy_status eddy_parser_push(eddy_parser *parser, eddy_expr_parts parts);

// Reads a literal or a column, and pushes it.
eddy_status eddy_parse_leaf(eddy_parser *parser);

// Reads names with dots between them: a column's, or with `of_operand`, fields of the last operand.
eddy_status eddy_parse_path(eddy_parser *parser, bool of_operand);
