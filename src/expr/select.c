// Select lists.

#include "expr/bind.h"
#include "expr/message.h"
#include "expr/names.h"
#include "expr/operators.h"
#include "expr/parser.h"
#include "expr/type_names.h"
#include "functions/aggregates.h"

// An item as it is written.
typedef struct entry {
    const eddy_expr *expr; // NULL for `*`.
    eddy_bytes text;       // The list that it is part of, or empty if it came as an expression.
    size_t offset;
    eddy_bytes name; // Its alias, or else its text.
    bool has_alias;
} entry;

typedef EDDY_LIST(entry) entry_list;
typedef EDDY_LIST(eddy_select_item) item_list;

static eddy_status parse_alias(entry *item, eddy_parser *parser) {
    eddy_lexer *lexer = &parser->lexer;
    bool has_as = false;
    EDDY_TRY(eddy_lexer_accept(&has_as, lexer, "AS"));
    eddy_token_kind kind = lexer->token.kind;
    item->has_alias = eddy_lexer_at_name(lexer) ||
                      (has_as && (kind == EDDY_TOKEN_WORD || kind == EDDY_TOKEN_STRING));
    if (!item->has_alias)
        return has_as ? eddy_lexer_fail(lexer, "a name") : EDDY_OK;
    EDDY_TRY(eddy_token_contents(&item->name, &lexer->token, parser->arena, parser->err));
    return eddy_lexer_advance(lexer);
}

static eddy_status parse_entry(entry *out, eddy_parser *parser) {
    eddy_lexer *lexer = &parser->lexer;
    *out = (entry){.text = lexer->text, .offset = lexer->token.offset};
    if (eddy_lexer_at(lexer, "*"))
        return eddy_lexer_advance(lexer);
    eddy_expr *expr = NULL;
    EDDY_TRY(eddy_parser_expression(&expr, parser));
    EDDY_TRY(eddy_expr_tie(parser->arena, expr, parser->err));
    out->expr = expr;
    size_t end = lexer->previous.offset + lexer->previous.text.size;
    out->name = (eddy_bytes){lexer->text.data + out->offset, end - out->offset};
    return parse_alias(out, parser);
}

// A comma may follow the last item.
static eddy_status parse_entries(entry_list *out, eddy_parser *parser) {
    eddy_lexer *lexer = &parser->lexer;
    do {
        entry item;
        EDDY_TRY(parse_entry(&item, parser));
        EDDY_TRY(eddy_list_push(parser->arena, out, parser->err, item));
        if (lexer->token.kind != EDDY_TOKEN_END)
            EDDY_TRY(eddy_lexer_expect(lexer, ","));
    } while (lexer->token.kind != EDDY_TOKEN_END);
    return EDDY_OK;
}

static bool is_aggregate(const entry *item) {
    const eddy_operator *callee = item->expr != NULL ? item->expr->parts.callee : NULL;
    return callee != NULL && callee->bind == NULL;
}

static eddy_status add_all_columns(item_list *items, eddy_binder *binder, eddy_arena *owner) {
    const eddy_columns *columns = binder->columns;
    for (size_t i = 0; i < columns->dtype->field_count; i++) {
        eddy_select_item item = {.name = columns->dtype->fields[i].name, .column = i + 1};
        EDDY_TRY(columns->get(&item.array, columns->owner, i, binder->err));
        EDDY_TRY(eddy_array_tie(owner, eddy_array_retain(item.array), binder->err));
        item.dtype = item.array->dtype;
        EDDY_TRY(eddy_list_push(owner, items, binder->err, item));
    }
    return EDDY_OK;
}

// A bare column keeps the name that it has in the table, however it was spelt.
static eddy_status choose_name(eddy_select_item *out, eddy_binder *binder, const entry *item,
                               eddy_arena *owner) {
    const eddy_expr_parts *parts = &item->expr->parts;
    size_t column = SIZE_MAX;
    if (parts->kind == EDDY_EXPR_PATH && parts->argument_count == 0)
        EDDY_TRY(eddy_find_column(&column, binder, &parts->path));
    out->column = column + 1;
    if (column != SIZE_MAX && !item->has_alias) {
        out->name = binder->columns->dtype->fields[column].name;
        return EDDY_OK;
    }
    uint8_t *copy = eddy_arena_zeroed(owner, item->name.size + 1, 1);
    if (copy == NULL)
        return eddy_fail_memory(binder->err);
    eddy_copy(copy, item->name.data, item->name.size);
    out->name = (eddy_bytes){copy, item->name.size};
    return EDDY_OK;
}

static eddy_status bind_input(eddy_operand *out, eddy_binder *binder, const entry *item) {
    const eddy_expr_parts *parts = &item->expr->parts;
    if (!is_aggregate(item)) {
        binder->aggregate_rule = "must be a whole item of the select list";
        return eddy_bind(out, binder, item->expr);
    }
    if (parts->argument_count == 0)
        return eddy_binder_bool(out, binder, true);
    binder->aggregate_rule = "cannot be used inside another";
    return eddy_bind(out, binder, parts->arguments[0]);
}

static eddy_status add_expression(item_list *items, eddy_binder *binder, const entry *written,
                                  eddy_arena *owner) {
    eddy_select_item item = {0};
    eddy_operand input;
    EDDY_TRY(bind_input(&input, binder, written));
    EDDY_TRY(eddy_operand_array(&item.array, binder, &input));
    EDDY_TRY(eddy_array_tie(owner, eddy_array_retain(item.array), binder->err));
    EDDY_TRY(choose_name(&item, binder, written, owner));
    item.dtype = item.array->dtype;
    if (is_aggregate(written)) {
        item.aggregate = eddy_aggregate_for((eddy_aggregation)written->expr->parts.callee->option);
        eddy_status status = item.aggregate->result_dtype(&item.dtype, binder->context,
                                                          item.array->dtype, binder->err);
        if (status == EDDY_ETYPE)
            eddy_expr_point(written->expr, binder->err);
        if (status != EDDY_OK)
            return status;
        EDDY_TRY(eddy_dtype_tie(owner, item.dtype, binder->err));
    }
    return eddy_list_push(owner, items, binder->err, item);
}

static eddy_status list_entries(entry_list *out, eddy_binder *binder, const char *text,
                                const eddy_named_expr *outputs, size_t count) {
    if (text != NULL) {
        eddy_parser *parser = NULL;
        EDDY_TRY(eddy_parser_new(&parser, binder->arena, text, binder->err));
        EDDY_TRY(parse_entries(out, parser));
    }
    for (size_t i = 0; i < count; i++) {
        if (outputs[i].expr == NULL)
            return eddy_fail(binder->err, EDDY_EINVAL, "output %zu has no expression", i);
        entry item = {.expr = outputs[i].expr, .name = outputs[i].name, .has_alias = true};
        EDDY_TRY(eddy_list_push(binder->arena, out, binder->err, item));
    }
    return EDDY_OK;
}

static eddy_status refuse_mixture(const entry *plain, eddy_error *err) {
    static const char REASON[] = "is not an aggregate, but others in the list are; there is no "
                                 "GROUP BY, so it must be all or none";
    if (plain->text.size > 0)
        return eddy_fail_at(err, plain->text, plain->offset, "this item %s", REASON);
    return eddy_fail(err, EDDY_EINVAL, "\"%.*s\" %s", EDDY_BYTES_ARGS(plain->name), REASON);
}

static eddy_status bind_entries(item_list *items, eddy_binder *binder, entry_list entries,
                                eddy_arena *owner) {
    const entry *first_plain = NULL;
    bool has_aggregate = false;
    for (size_t i = 0; i < entries.count; i++) {
        const entry *item = &entries.items[i];
        EDDY_TRY(item->expr != NULL ? add_expression(items, binder, item, owner)
                                    : add_all_columns(items, binder, owner));
        has_aggregate |= is_aggregate(item);
        if (first_plain == NULL && !is_aggregate(item))
            first_plain = item;
    }
    return has_aggregate && first_plain != NULL ? refuse_mixture(first_plain, binder->err)
                                                : EDDY_OK;
}

eddy_status eddy_bind_outputs(eddy_select_list *out, eddy_arena *arena, const char *text,
                              const eddy_named_expr *outputs, size_t count,
                              const eddy_columns *columns, eddy_error *err) {
    *out = (eddy_select_list){0};
    // It holds the names of columns.
    EDDY_TRY(eddy_dtype_tie(arena, eddy_dtype_retain(columns->dtype), err));
    eddy_arena scratch = {.context = arena->context};
    eddy_binder binder = {
        .context = arena->context,
        .arena = &scratch,
        .err = err,
        .columns = columns,
        .length = columns->length,
    };
    item_list items = {0};
    entry_list entries = {0};
    eddy_status status = list_entries(&entries, &binder, text, outputs, count);
    if (status == EDDY_OK)
        status = bind_entries(&items, &binder, entries, arena);
    eddy_arena_reset(&scratch);
    if (status == EDDY_OK)
        *out = (eddy_select_list){items.items, items.count};
    return status;
}
