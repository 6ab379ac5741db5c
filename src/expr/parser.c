#include "expr/parser.h"

#include "expr/message.h"
#include "expr/operators.h"
#include "expr/pending.h"
#include "expr/type_names.h"

typedef struct infix {
    const char *spelling;
    const char *negated; // Its name after NOT, if NOT may come first.
    precedence precedence;
} infix;

static const infix INFIXES[] = {
    {"or", NULL, OF_OR},
    {"and", NULL, OF_AND},
    {"=", NULL, OF_COMPARISON},
    {"==", NULL, OF_COMPARISON},
    {"<>", NULL, OF_COMPARISON},
    {"!=", NULL, OF_COMPARISON},
    {"<", NULL, OF_COMPARISON},
    {"<=", NULL, OF_COMPARISON},
    {">", NULL, OF_COMPARISON},
    {">=", NULL, OF_COMPARISON},
    {"in", "not in", OF_MATCH},
    {"between", "not between", OF_MATCH},
    {"like", "not like", OF_MATCH},
    {"ilike", "not ilike", OF_MATCH},
    {"||", NULL, OF_CONCATENATION},
    {"+", NULL, OF_SUM},
    {"-", NULL, OF_SUM},
    {"*", NULL, OF_PRODUCT},
    {"/", NULL, OF_PRODUCT},
    {"%", NULL, OF_PRODUCT},
};

// What may follow IS and IS NOT, and the operators that result.
static const char *const TESTS[][3] = {
    {"NULL", "is null", "is not null"},
    {"UNKNOWN", "is null", "is not null"},
    {"TRUE", "is true", "is not true"},
    {"FALSE", "is false", "is not false"},
};

static const char *const UNSUPPORTED[] = {"//", "^", "&", "|", "&&", "~"};

// Reads a type, and casts the last operand to it.
static eddy_status push_cast(eddy_parser *parser, size_t offset) {
    const eddy_scalar *value = last_operand(parser)->parts.value;
    if (eddy_lexer_at(&parser->lexer, "INTERVAL") && value != NULL && !value->is_null &&
        value->dtype->kind == EDDY_KIND_UTF8)
        return eddy_parse_interval_cast(parser);
    eddy_expr_parts parts = {
        .kind = EDDY_EXPR_CALL,
        .callee = &eddy_operator_cast,
        .argument_count = 1,
        .offset = offset,
    };
    EDDY_TRY(eddy_parse_type(&parts.target, &parser->lexer, parser->arena));
    return eddy_parser_push(parser, parts);
}

// Finishes the waiting operators that hold their operands at least as tightly as `level`.
static eddy_status finish_operators(eddy_parser *parser, precedence level) {
    while (is_inside(parser, OPERATOR) && innermost(parser)->precedence >= level) {
        if (level == OF_COMPARISON && innermost(parser)->precedence == OF_COMPARISON) {
            return eddy_fail_at(parser->err, parser->lexer.text, parser->lexer.token.offset,
                                "comparisons cannot be chained; use AND or BETWEEN");
        }
        EDDY_TRY(eddy_parser_finish(parser));
    }
    return EDDY_OK;
}

static eddy_status begin_case(eddy_parser *parser) {
    EDDY_TRY(eddy_parser_begin(parser, CASE_CONDITION, "case", LOOSEST, 0));
    if (eddy_lexer_at(&parser->lexer, "WHEN"))
        return eddy_lexer_advance(&parser->lexer);
    pending *top = innermost(parser);
    top->construct = CASE_SUBJECT;
    top->has_subject = true;
    return EDDY_OK;
}

static eddy_status parse_before_operand(eddy_parser *parser) {
    eddy_lexer *lexer = &parser->lexer;
    if (eddy_lexer_at(lexer, "("))
        return eddy_parser_begin(parser, PARENTHESES, NULL, LOOSEST, 0);
    if (eddy_lexer_at(lexer, "-") || eddy_lexer_at(lexer, "+"))
        return eddy_parser_begin(parser, OPERATOR, eddy_lexer_at(lexer, "-") ? "-" : "+", OF_SIGN,
                                 0);
    if (eddy_lexer_at(lexer, "NOT"))
        return eddy_parser_begin(parser, OPERATOR, "not", OF_NOT, 0);
    if (eddy_lexer_at(lexer, "CASE"))
        return begin_case(parser);
    if (eddy_lexer_at(lexer, "CAST")) {
        EDDY_TRY(eddy_parser_begin(parser, CAST, NULL, LOOSEST, 0));
        return eddy_lexer_expect(lexer, "(");
    }
    if (eddy_lexer_at(lexer, "[") || eddy_lexer_at(lexer, "{"))
        return eddy_parse_collection(parser);
    if (lexer->token.kind == EDDY_TOKEN_WORD && eddy_lexer_at_name(lexer)) {
        eddy_lexer ahead = *lexer;
        EDDY_TRY(eddy_lexer_advance(&ahead));
        bool has_amount = ahead.token.kind == EDDY_TOKEN_NUMBER ||
                          ahead.token.kind == EDDY_TOKEN_STRING || eddy_lexer_at(&ahead, "(");
        if (has_amount && eddy_lexer_at(lexer, "INTERVAL"))
            return eddy_parse_interval(parser);
        if (eddy_lexer_at(&ahead, "("))
            return eddy_parse_call(parser);
    }
    return eddy_parse_leaf(parser);
}

static eddy_status parse_is(eddy_parser *parser) {
    eddy_lexer *lexer = &parser->lexer;
    size_t offset = lexer->token.offset;
    bool is_negated = false;
    EDDY_TRY(finish_operators(parser, OF_IS));
    EDDY_TRY(eddy_lexer_advance(lexer));
    EDDY_TRY(eddy_lexer_accept(&is_negated, lexer, "NOT"));
    if (eddy_lexer_at(lexer, "DISTINCT")) {
        const char *name = is_negated ? "is not distinct from" : "is distinct from";
        EDDY_TRY(eddy_parser_begin(parser, OPERATOR, name, OF_IS, 1));
        return eddy_lexer_expect(lexer, "FROM");
    }
    for (size_t i = 0; i < EDDY_COUNT_OF(TESTS); i++) {
        if (eddy_lexer_at(lexer, TESTS[i][0])) {
            EDDY_TRY(eddy_parser_push_call(parser, TESTS[i][1 + is_negated], 1, offset));
            return eddy_lexer_advance(lexer);
        }
    }
    return eddy_lexer_fail(lexer, "NULL, TRUE, FALSE or DISTINCT FROM");
}

static const infix *infix_at(const eddy_lexer *lexer) {
    for (size_t i = 0; i < EDDY_COUNT_OF(INFIXES); i++) {
        if (eddy_lexer_at(lexer, INFIXES[i].spelling))
            return &INFIXES[i];
    }
    return NULL;
}

static eddy_status parse_infix(eddy_parser *parser, const char *name, precedence level) {
    eddy_lexer *lexer = &parser->lexer;
    EDDY_TRY(finish_operators(parser, level));
    if (is_inside(parser, LOWER_BOUND) && level <= OF_AND) {
        innermost(parser)->construct = OPERATOR;
        parser->wants_operand = true;
        return eddy_lexer_expect(lexer, "AND");
    }
    if (is_inside(parser, NEEDLE) && eddy_lexer_at(lexer, "IN"))
        return eddy_parse_next_argument(parser);
    if (!eddy_lexer_at(lexer, "IN"))
        return eddy_parser_begin(parser, eddy_lexer_at(lexer, "BETWEEN") ? LOWER_BOUND : OPERATOR,
                                 name, level, 1);
    EDDY_TRY(eddy_parser_begin(parser, ARGUMENTS, name, level, 1));
    EDDY_TRY(eddy_lexer_expect(lexer, "("));
    return eddy_parse_argument_or_end(parser);
}

static eddy_status parse_negated_infix(eddy_parser *parser) {
    EDDY_TRY(eddy_lexer_advance(&parser->lexer));
    const infix *found = infix_at(&parser->lexer);
    if (found == NULL || found->negated == NULL)
        return eddy_lexer_fail(&parser->lexer, "BETWEEN, IN, LIKE or ILIKE");
    return parse_infix(parser, found->negated, found->precedence);
}

// The character after ESCAPE is a third argument of the LIKE that is waiting.
static eddy_status parse_escape(eddy_parser *parser) {
    EDDY_TRY(finish_operators(parser, OF_CONCATENATION));
    if (!is_inside(parser, OPERATOR) || strstr(innermost(parser)->name, "like") == NULL ||
        argument_count(parser) != 2) {
        return eddy_fail_at(parser->err, parser->lexer.text, parser->lexer.token.offset,
                            "ESCAPE must follow the pattern of LIKE or ILIKE");
    }
    parser->wants_operand = true;
    return eddy_lexer_advance(&parser->lexer);
}

static eddy_status parse_at_time_zone(eddy_parser *parser) {
    EDDY_TRY(finish_operators(parser, OF_TIME_ZONE));
    EDDY_TRY(eddy_parser_begin(parser, OPERATOR, "timezone", OF_TIME_ZONE, 1));
    innermost(parser)->is_reversed = true;
    EDDY_TRY(eddy_lexer_expect(&parser->lexer, "TIME"));
    return eddy_lexer_expect(&parser->lexer, "ZONE");
}

// A keyword leads from one part of a CASE to the next.
static eddy_status continue_case(eddy_parser *parser, pending *top) {
    eddy_lexer *lexer = &parser->lexer;
    construct finished = top->construct;
    if (finished == CASE_CONDITION) {
        if (top->has_subject) {
            size_t offset = last_operand(parser)->parts.offset;
            EDDY_TRY(eddy_parser_push_call(parser, "=", 2, offset));
        }
        top->construct = CASE_VALUE;
        parser->wants_operand = true;
        return eddy_lexer_expect(lexer, "THEN");
    }
    if (finished == CASE_ELSE || (finished == CASE_VALUE && eddy_lexer_at(lexer, "END"))) {
        EDDY_TRY(eddy_lexer_expect(lexer, "END"));
        return eddy_parser_finish(parser);
    }
    parser->wants_operand = true;
    if (finished == CASE_VALUE && eddy_lexer_at(lexer, "ELSE")) {
        top->construct = CASE_ELSE;
        return eddy_lexer_advance(lexer);
    }
    if (!eddy_lexer_at(lexer, "WHEN"))
        return eddy_lexer_fail(lexer, finished == CASE_VALUE ? "WHEN, ELSE or END" : "WHEN");
    top->construct = CASE_CONDITION;
    if (top->has_subject)
        EDDY_TRY(eddy_parser_push_owned(
            parser, eddy_expr_retain(parser->operands.items[top->first_operand])));
    return eddy_lexer_advance(lexer);
}

// The token is no operator, so it must continue or close the innermost construct.
static eddy_status continue_construct(eddy_parser *parser, pending *top) {
    eddy_lexer *lexer = &parser->lexer;
    switch (top->construct) {
    case PARENTHESES:
        parser->pending.count--;
        return eddy_lexer_expect(lexer, ")");
    case LOWER_BOUND:
        return eddy_lexer_fail(lexer, "AND");
    case CAST:
        parser->pending.count--;
        EDDY_TRY(eddy_lexer_expect(lexer, "AS"));
        EDDY_TRY(push_cast(parser, top->offset));
        return eddy_lexer_expect(lexer, ")");
    case INTERVAL_AMOUNT:
        return eddy_parse_interval_unit(parser);
    case FILTER_CONDITION:
        return eddy_parse_filter_end(parser);
    case CASE_SUBJECT:
    case CASE_CONDITION:
    case CASE_VALUE:
    case CASE_ELSE:
        return continue_case(parser, top);
    default:
        return eddy_parse_next_argument(parser);
    }
}

static eddy_status parse_after_operand(bool *is_done, eddy_parser *parser) {
    eddy_lexer *lexer = &parser->lexer;
    size_t offset = lexer->token.offset;
    const infix *found = infix_at(lexer);
    if (found != NULL)
        return parse_infix(parser, found->spelling, found->precedence);
    if (eddy_lexer_at(lexer, "NOT"))
        return parse_negated_infix(parser);
    if (eddy_lexer_at(lexer, "IS"))
        return parse_is(parser);
    if (eddy_lexer_at(lexer, "::")) {
        EDDY_TRY(eddy_lexer_advance(lexer));
        return push_cast(parser, offset);
    }
    if (eddy_lexer_at(lexer, ".")) {
        EDDY_TRY(eddy_lexer_advance(lexer));
        return eddy_parse_path(parser, true);
    }
    if (eddy_lexer_at(lexer, "["))
        return eddy_parser_begin(parser, SUBSCRIPT, "subscript", LOOSEST, 1);
    if (eddy_lexer_at(lexer, "ESCAPE"))
        return parse_escape(parser);
    // These two words may also be aliases.
    if (eddy_lexer_at(lexer, "AT") && eddy_lexer_is_before(lexer, "TIME"))
        return parse_at_time_zone(parser);
    if (eddy_lexer_at(lexer, "FILTER") && eddy_lexer_is_before(lexer, "("))
        return eddy_parse_filter(parser);
    if (eddy_lexer_at(lexer, "ISNULL") || eddy_lexer_at(lexer, "NOTNULL")) {
        const char *name = eddy_lexer_at(lexer, "ISNULL") ? "is null" : "is not null";
        EDDY_TRY(finish_operators(parser, OF_IS));
        EDDY_TRY(eddy_parser_push_call(parser, name, 1, offset));
        return eddy_lexer_advance(lexer);
    }
    for (size_t i = 0; i < EDDY_COUNT_OF(UNSUPPORTED); i++) {
        if (eddy_lexer_at(lexer, UNSUPPORTED[i]))
            return eddy_fail_at(parser->err, lexer->text, offset, "%s is not supported",
                                UNSUPPORTED[i]);
    }
    EDDY_TRY(finish_operators(parser, LOOSEST));
    *is_done = parser->pending.count == 0;
    return *is_done ? EDDY_OK : continue_construct(parser, innermost(parser));
}

eddy_status eddy_parser_expression(eddy_expr **out, eddy_parser *parser) {
    *out = NULL;
    parser->wants_operand = true;
    for (bool is_done = false; !is_done;) {
        EDDY_TRY(parser->wants_operand ? parse_before_operand(parser)
                                       : parse_after_operand(&is_done, parser));
    }
    *out = parser->operands.items[--parser->operands.count];
    return EDDY_OK;
}

static void release_parser(void *object) {
    eddy_parser *parser = object;
    for (size_t i = 0; i < parser->operands.count; i++)
        eddy_expr_release(parser->operands.items[i]);
    eddy_scalar_release(parser->source);
}

eddy_status eddy_parser_new(eddy_parser **out, eddy_arena *arena, const char *text,
                            eddy_error *err) {
    eddy_parser *parser = eddy_arena_allocate(arena, sizeof *parser);
    *out = parser;
    if (parser == NULL)
        return eddy_fail_memory(err);
    *parser = (eddy_parser){.arena = arena, .err = err};
    EDDY_TRY(eddy_arena_defer(arena, release_parser, parser, err));
    EDDY_TRY(eddy_scalar_bytes(&parser->source, arena->context, eddy_dtype_binary(false),
                               eddy_bytes_of(text), err));
    return eddy_lexer_start(&parser->lexer, eddy_bytes_of(text), err);
}

eddy_status eddy_expr_parse(eddy_expr **out, eddy_context *context, const char *text,
                            eddy_error *err) {
    *out = NULL;
    eddy_arena arena = {.context = context};
    eddy_parser *parser = NULL;
    eddy_status status = eddy_parser_new(&parser, &arena, text, err);
    if (status == EDDY_OK)
        status = eddy_parser_expression(out, parser);
    if (status == EDDY_OK && parser->lexer.token.kind != EDDY_TOKEN_END) {
        eddy_expr_release(*out);
        *out = NULL;
        status = eddy_lexer_fail(&parser->lexer, "an operator");
    }
    eddy_arena_reset(&arena);
    return status;
}
