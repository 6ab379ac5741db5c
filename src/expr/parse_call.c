// Calls and all else with a list of arguments, in the several ways that SQL spells them.

#include <stdio.h>

#include "expr/message.h"
#include "expr/operators.h"
#include "expr/pending.h"

// FILTER turns the rows that it rejects into nulls, which is right only where nulls are skipped.
static const char *const FILTERED_AGGREGATES[] = {
    "count",         "sum",          "min",
    "max",           "avg",          "mean",
    "any_value",     "nan_count",    "count distinct",
    "sum distinct",  "avg distinct", "mean distinct",
    "min distinct",  "max distinct", "first_non_null",
    "last_non_null",
};

static const char *closing_symbol(construct kind) {
    if (kind == ELEMENTS || kind == SUBSCRIPT)
        return "]";
    return kind == FIELDS ? "}" : ")";
}

// In struct_pack(), a column by itself gives its own name to the field.
static eddy_status parse_field_name(eddy_parser *parser) {
    eddy_lexer *lexer = &parser->lexer;
    bool is_call = is_inside(parser, NAMED_ARGUMENTS);
    EDDY_TRY(eddy_parser_push_name(parser, "the name of a field"));
    parser->wants_operand = true;
    if (is_call && eddy_lexer_at_name(lexer) &&
        (eddy_lexer_is_before(lexer, ",") || eddy_lexer_is_before(lexer, ")")))
        return EDDY_OK;
    EDDY_TRY(eddy_lexer_advance(lexer));
    if (!is_call)
        return eddy_lexer_expect(lexer, ":");
    return eddy_lexer_expect(lexer, eddy_lexer_at(lexer, "=>") ? "=>" : ":=");
}

eddy_status eddy_parse_argument_or_end(eddy_parser *parser) {
    construct kind = innermost(parser)->construct;
    bool is_closed = false;
    EDDY_TRY(eddy_lexer_accept(&is_closed, &parser->lexer, closing_symbol(kind)));
    if (is_closed)
        return eddy_parser_finish(parser);
    parser->wants_operand = true;
    return kind == FIELDS || kind == NAMED_ARGUMENTS ? parse_field_name(parser) : EDDY_OK;
}

// Moves past a keyword that stands between two arguments.
static eddy_status continue_after(eddy_parser *parser, const char *keyword, construct next) {
    innermost(parser)->construct = next;
    parser->wants_operand = true;
    return eddy_lexer_expect(&parser->lexer, keyword);
}

eddy_status eddy_parse_next_argument(eddy_parser *parser) {
    eddy_lexer *lexer = &parser->lexer;
    construct kind = innermost(parser)->construct;
    if (kind == NEEDLE)
        return continue_after(parser, "IN", LAST_ARGUMENT);

    bool is_after_text = kind == ARGUMENTS && argument_count(parser) == 1 &&
                         strcmp(innermost(parser)->name, "substring") == 0;
    if (is_after_text && eddy_lexer_at(lexer, "FROM"))
        return continue_after(parser, "FROM", SUBSTRING_START);
    if ((is_after_text || kind == SUBSTRING_START) && eddy_lexer_at(lexer, "FOR")) {
        if (is_after_text)
            EDDY_TRY(eddy_parser_push_integer(parser, 1, lexer->token.offset));
        return continue_after(parser, "FOR", LAST_ARGUMENT);
    }

    const char *closing = closing_symbol(kind);
    if (kind == LAST_ARGUMENT || kind == SUBSTRING_START || kind == SUBSCRIPT) {
        EDDY_TRY(eddy_lexer_expect(lexer, closing));
        return eddy_parser_finish(parser);
    }
    if (eddy_lexer_at(lexer, ",")) {
        EDDY_TRY(eddy_lexer_advance(lexer));
    } else if (!eddy_lexer_at(lexer, closing)) {
        char expected[16];
        (void)snprintf(expected, sizeof expected, "\",\" or \"%s\"", closing);
        return eddy_lexer_fail(lexer, expected);
    }
    return eddy_parse_argument_or_end(parser);
}

eddy_status eddy_parse_collection(eddy_parser *parser) {
    bool is_list = eddy_lexer_at(&parser->lexer, "[");
    EDDY_TRY(eddy_parser_begin(parser, is_list ? ELEMENTS : FIELDS,
                               is_list ? "list_value" : "struct_pack", LOOSEST, 0));
    return eddy_parse_argument_or_end(parser);
}

// Moves past a function's name and its opening parenthesis.
static eddy_status begin_call(eddy_parser *parser, construct kind, const char *name) {
    EDDY_TRY(eddy_parser_begin(parser, kind, name, LOOSEST, 0));
    return eddy_lexer_advance(&parser->lexer);
}

static eddy_status parse_extract(eddy_parser *parser) {
    EDDY_TRY(begin_call(parser, LAST_ARGUMENT, "date_part"));
    EDDY_TRY(eddy_parser_push_name(parser, "a part of a date, such as YEAR"));
    EDDY_TRY(eddy_lexer_advance(&parser->lexer));
    return continue_after(parser, "FROM", LAST_ARGUMENT);
}

static eddy_status find_callee(const eddy_operator **out, const eddy_parser *parser,
                               eddy_bytes name) {
    return eddy_operator_find(out, parser->arena->context, name, parser->err);
}

// f(DISTINCT x) is a call of "f distinct".
static eddy_status parse_distinct(eddy_parser *parser) {
    eddy_lexer *lexer = &parser->lexer;
    pending *call = innermost(parser);
    char name[80];
    (void)snprintf(name, sizeof name, "%s distinct", call->name);
    const eddy_operator *callee = NULL;
    if (find_callee(&callee, parser, eddy_bytes_of(name)) != EDDY_OK) {
        return eddy_fail_at(parser->err, lexer->text, lexer->token.offset,
                            "DISTINCT is not supported in %s()", call->name);
    }
    call->name = callee->name;
    return eddy_lexer_advance(lexer);
}

eddy_status eddy_parse_call(eddy_parser *parser) {
    eddy_lexer *lexer = &parser->lexer;
    if (eddy_lexer_at(lexer, "EXTRACT"))
        return parse_extract(parser);
    if (eddy_lexer_at(lexer, "POSITION")) {
        EDDY_TRY(begin_call(parser, NEEDLE, "strpos"));
        innermost(parser)->is_reversed = true;
        return EDDY_OK;
    }
    const eddy_operator *callee = NULL;
    if (find_callee(&callee, parser, lexer->token.text) != EDDY_OK) {
        eddy_error_point(parser->err, lexer->text, lexer->token.offset);
        return EDDY_EINVAL;
    }
    EDDY_TRY(begin_call(parser, ARGUMENTS, callee->name));
    if (eddy_lexer_at(lexer, "DISTINCT"))
        return parse_distinct(parser);
    if (callee->least_arguments == 0 && eddy_lexer_at(lexer, "*")) {
        EDDY_TRY(eddy_lexer_advance(lexer));
        EDDY_TRY(eddy_lexer_expect(lexer, ")"));
        return eddy_parser_finish(parser);
    }
    if (strcmp(callee->name, "struct_pack") == 0 && lexer->token.kind != EDDY_TOKEN_STRING)
        innermost(parser)->construct = NAMED_ARGUMENTS;
    return eddy_parse_argument_or_end(parser);
}

eddy_status eddy_parse_filter(eddy_parser *parser) {
    eddy_lexer *lexer = &parser->lexer;
    const eddy_operator *callee = last_operand(parser)->parts.callee;
    bool is_allowed = false;
    for (size_t i = 0; callee != NULL && i < EDDY_COUNT_OF(FILTERED_AGGREGATES); i++)
        is_allowed |= strcmp(callee->name, FILTERED_AGGREGATES[i]) == 0;
    if (!is_allowed) {
        return eddy_fail_at(parser->err, lexer->text, lexer->token.offset,
                            "FILTER must follow an aggregate that skips nulls, such as count(), "
                            "sum(), min(), max() or avg()");
    }
    EDDY_TRY(begin_call(parser, FILTER_CONDITION, "case"));
    return eddy_lexer_at(lexer, "WHERE") ? eddy_lexer_advance(lexer) : EDDY_OK;
}

// f(x) FILTER (WHERE c) becomes f(CASE WHEN c THEN x END). The rows of count(*) stand as ones.
eddy_status eddy_parse_filter_end(eddy_parser *parser) {
    EDDY_TRY(eddy_lexer_expect(&parser->lexer, ")"));
    size_t place = innermost(parser)->first_operand - 1;
    eddy_expr *unfiltered = parser->operands.items[place];
    const eddy_expr_parts *call = &unfiltered->parts;
    EDDY_TRY(call->argument_count == 0
                 ? eddy_parser_push_integer(parser, 1, call->offset)
                 : eddy_parser_push_owned(parser, eddy_expr_retain(call->arguments[0])));
    EDDY_TRY(eddy_parser_finish(parser));
    for (size_t i = 1; i < call->argument_count; i++)
        EDDY_TRY(eddy_parser_push_owned(parser, eddy_expr_retain(call->arguments[i])));
    EDDY_TRY(eddy_parser_push_call(parser, call->callee->name, parser->operands.count - place - 1,
                                   call->offset));
    parser->operands.items[place] = parser->operands.items[--parser->operands.count];
    eddy_expr_release(unfiltered);
    return EDDY_OK;
}
