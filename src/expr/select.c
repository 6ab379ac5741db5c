// Select lists.

#include "expr/bind.h"
#include "expr/message.h"
#include "expr/names.h"
#include "expr/parser.h"
#include "expr/totals.h"

// An item as it is written.
typedef struct entry {
    const eddy_expr *expr; // NULL for `*`.
    eddy_bytes text;       // The list that it is part of, or empty if it came as an expression.
    size_t offset;
    eddy_bytes name; // Its alias, or else its text.
    bool has_alias;
    const eddy_aggregator *aggregate;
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

static eddy_status add_expression(item_list *items, eddy_binder *binder, const entry *written,
                                  eddy_arena *owner) {
    eddy_select_item item = {.aggregate = written->aggregate};
    eddy_operand input;
    EDDY_TRY(eddy_bind(&input, binder, written->expr));
    EDDY_TRY(eddy_operand_array(&item.array, binder, &input));
    EDDY_TRY(eddy_array_tie(owner, eddy_array_retain(item.array), binder->err));
    EDDY_TRY(choose_name(&item, binder, written, owner));
    item.dtype = item.array->dtype;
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

#define NO_GROUPS                                                                                  \
    "is not an aggregate, but the list has some; there is no GROUP BY, so a column must be "       \
    "inside one"

static eddy_status refuse_column(const eddy_array **out, void *owner, size_t index,
                                 eddy_error *err) {
    *out = NULL;
    const eddy_dtype *table = owner;
    return eddy_fail(err, EDDY_EINVAL, "\"%.*s\" " NO_GROUPS,
                     EDDY_BYTES_ARGS(table->fields[index].name));
}

// What is left of a list with aggregates, once they are taken out, is computed on one row.
static eddy_status bind_entries(eddy_select_list *out, eddy_binder *binder, entry_list entries,
                                eddy_arena *owner) {
    eddy_totals totals = {.binder = binder, .owner = owner};
    for (size_t i = 0; i < entries.count; i++) {
        entry *item = &entries.items[i];
        if (item->expr != NULL)
            EDDY_TRY(eddy_totals_extract(&item->expr, &item->aggregate, &totals, item->name));
    }
    const eddy_dtype *table = binder->columns->dtype;
    eddy_columns refused = {table, 1, refuse_column, (void *)table};
    eddy_binder one_row = {.context = binder->context,
                           .arena = binder->arena,
                           .err = binder->err,
                           .columns = &refused,
                           .length = 1};
    item_list items = {0};
    for (size_t i = 0; i < entries.count; i++) {
        const entry *item = &entries.items[i];
        if (item->expr != NULL)
            EDDY_TRY(
                add_expression(&items, totals.calls.count > 0 ? &one_row : binder, item, owner));
        else if (totals.calls.count > 0)
            return eddy_fail_at(binder->err, item->text, item->offset, "* " NO_GROUPS);
        else
            EDDY_TRY(add_all_columns(&items, binder, owner));
    }
    *out = (eddy_select_list){items.items, items.count, totals.calls.items, totals.calls.count};
    return EDDY_OK;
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
    entry_list entries = {0};
    eddy_status status = list_entries(&entries, &binder, text, outputs, count);
    if (status == EDDY_OK)
        status = bind_entries(out, &binder, entries, arena);
    eddy_arena_reset(&scratch);
    return status;
}
