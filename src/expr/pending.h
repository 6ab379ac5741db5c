// The parser's stack of unfinished constructs, and the files that read each kind of them.
#pragma once

#include "expr/parser.h"

// How tightly an operator holds its operands.
typedef enum precedence {
    LOOSEST,
    OF_OR,
    OF_AND,
    OF_NOT,
    OF_IS,
    OF_COMPARISON,
    OF_MATCH, // BETWEEN, IN and LIKE.
    OF_CONCATENATION,
    OF_SUM,
    OF_PRODUCT,
    OF_TIME_ZONE,
    OF_SIGN,
} precedence;

// What the operand being read is part of.
typedef enum construct {
    OPERATOR,
    PARENTHESES,
    ARGUMENTS,       // Of a function, or of IN.
    NAMED_ARGUMENTS, // struct_pack(a := x)
    LAST_ARGUMENT,   // Only ")" may follow.
    NEEDLE,          // position(x IN ...
    SUBSTRING_START, // substring(... FROM x
    ELEMENTS,        // [x, y]
    FIELDS,          // {'a': x}
    SUBSCRIPT,
    INTERVAL_AMOUNT,
    FILTER_CONDITION,
    LOWER_BOUND,
    CAST,
    CASE_SUBJECT,
    CASE_CONDITION,
    CASE_VALUE,
    CASE_ELSE,
} construct;

typedef struct eddy_pending {
    construct construct;
    precedence precedence;
    const char *name;     // Of the operator that it ends as.
    size_t first_operand; // Its arguments are the operands from here on.
    size_t offset;
    bool has_subject; // CASE x WHEN ...: x is the first operand.
    bool is_reversed; // Its two arguments are written in the other order.
} pending;

static inline bool is_inside(const eddy_parser *parser, construct kind) {
    size_t depth = parser->pending.count;
    return depth > 0 && parser->pending.items[depth - 1].construct == kind;
}

// There must be one.
static inline pending *innermost(const eddy_parser *parser) {
    return &parser->pending.items[parser->pending.count - 1];
}

// How many the innermost construct has so far.
static inline size_t argument_count(const eddy_parser *parser) {
    return parser->operands.count - innermost(parser)->first_operand;
}

static inline eddy_expr *last_operand(const eddy_parser *parser) {
    return parser->operands.items[parser->operands.count - 1];
}

// Starts a construct at the current token. The last `taken` operands are its first arguments.
eddy_status eddy_parser_begin(eddy_parser *parser, construct kind, const char *name,
                              precedence level, size_t taken);

// Replaces the innermost construct and its arguments by a call.
eddy_status eddy_parser_finish(eddy_parser *parser);

// Takes over the caller's reference, on failure too.
eddy_status eddy_parser_push_owned(eddy_parser *parser, eddy_expr *expr);
eddy_status eddy_parser_push_call(eddy_parser *parser, const char *name, size_t count,
                                  size_t offset);
eddy_status eddy_parser_push_integer(eddy_parser *parser, int64_t integer, size_t offset);
// Pushes the token, a word or something in quotes, as a text literal, and stays at it.
eddy_status eddy_parser_push_name(eddy_parser *parser, const char *expected);

// parse_call.c. The comments say where the lexer stands.
eddy_status eddy_parse_call(eddy_parser *parser);            // At a function's name.
eddy_status eddy_parse_collection(eddy_parser *parser);      // At "[" or "{".
eddy_status eddy_parse_argument_or_end(eddy_parser *parser); // After a bracket or a comma.
eddy_status eddy_parse_next_argument(eddy_parser *parser);   // After an argument.
eddy_status eddy_parse_filter(eddy_parser *parser);          // At FILTER.
eddy_status eddy_parse_filter_end(eddy_parser *parser);      // After its condition.

// parse_interval.c
eddy_status eddy_parse_interval(eddy_parser *parser);      // At INTERVAL, before an amount.
eddy_status eddy_parse_interval_unit(eddy_parser *parser); // After an amount in parentheses.
eddy_status eddy_parse_interval_cast(eddy_parser *parser); // At INTERVAL, as the type of a string.
