// The second pass over a chunk of JSON, which sorts its values into columns.
#include "text/read/json_column.h"

typedef struct converter {
    eddy_json_rows rows;
    eddy_json_shape map_key;
    uint64_t maps; // So far.
} converter;

static eddy_status make_column(eddy_json_column *out, const eddy_json_shape *shape, eddy_bytes name,
                               converter *self) {
    *out = (eddy_json_column){.shape = shape, .name = name};
    if (shape->role < EDDY_ROLE_LIST)
        return EDDY_OK;
    size_t count = shape->role == EDDY_ROLE_STRUCT ? shape->keys.list.count
                                                   : 1 + (size_t)(shape->role == EDDY_ROLE_MAP);
    out->children = eddy_arena_allocate(self->rows.chunk->arena, count * sizeof *out->children);
    if (out->children == NULL)
        return eddy_fail_memory(self->rows.err);
    if (shape->role == EDDY_ROLE_LIST)
        return make_column(out->children, shape->element, name, self);
    if (shape->role == EDDY_ROLE_MAP) {
        out->children[0] = (eddy_json_column){.shape = &self->map_key, .name = name};
        return make_column(&out->children[1], shape->map_value, name, self);
    }
    for (size_t i = 0; i < count; i++) {
        const eddy_json_key *key = &shape->keys.list.items[i];
        EDDY_TRY(make_column(&out->children[i], key->shape, key->name, self));
    }
    return EDDY_OK;
}

static inline eddy_status put_cell(converter *self, eddy_json_column *column, size_t slot,
                                   eddy_cell cell) {
    eddy_json_cells *cells = &column->cells;
    if (EDDY_UNLIKELY(slot != cells->count || slot == cells->capacity))
        EDDY_TRY(eddy_json_column_pad(column, slot, &self->rows));
    cells->items[cells->count++] = cell;
    return EDDY_OK;
}

static inline eddy_cell cell_of(size_t offset, size_t size, bool is_quoted) {
    return (eddy_cell){(uint32_t)offset, size & INT32_MAX, is_quoted};
}

// Where the token that has just been read starts. A string's or name's quote is part of it.
static inline size_t start_of(const converter *self, const eddy_json_token *token) {
    const eddy_json_reader *reader = &self->rows.reader;
    if (token->kind == EDDY_JSON_TRUE || token->kind == EDDY_JSON_FALSE)
        return reader->position -
               (token->kind == EDDY_JSON_TRUE ? strlen("true") : strlen("false"));
    if (token->kind == EDDY_JSON_OBJECT || token->kind == EDDY_JSON_ARRAY)
        return reader->position - 1;
    bool is_quoted = token->kind == EDDY_JSON_STRING || token->kind == EDDY_JSON_NAME;
    return (size_t)(token->text.data - reader->text.data) - is_quoted;
}

static inline bool fits(const eddy_json_shape *shape, const eddy_json_token *token) {
    static const uint16_t SORTS[] = {
        [EDDY_JSON_FALSE] = EDDY_SEEN_BOOL,      [EDDY_JSON_TRUE] = EDDY_SEEN_BOOL,
        [EDDY_JSON_INTEGER] = EDDY_SEEN_INTEGER, [EDDY_JSON_NUMBER] = EDDY_SEEN_FRACTION,
        [EDDY_JSON_STRING] = EDDY_SEEN_TEXT,     [EDDY_JSON_OBJECT] = EDDY_SEEN_OBJECT,
        [EDDY_JSON_ARRAY] = EDDY_SEEN_ARRAY,     [EDDY_JSON_ARRAY_END] = 0};
    return (shape->seen & SORTS[token->kind]) != 0 ||
           (token->kind == EDDY_JSON_STRING && (shape->seen & eddy_json_string_sort(token)) != 0);
}

static eddy_status put_value(converter *self, eddy_json_column *column, size_t slot,
                             const eddy_json_token *token);

// An array or object, as its text.
static eddy_status put_as_text(converter *self, eddy_json_column *column, size_t slot) {
    eddy_json_reader *reader = &self->rows.reader;
    size_t start = reader->position - 1;
    for (unsigned depth = reader->depth; reader->depth >= depth;) {
        eddy_json_token token = eddy_json_next(&self->rows.reader);
        EDDY_TRY(eddy_json_rows_check(&self->rows, token.kind));
        if (column->shape->role == EDDY_ROLE_EMPTY && token.kind != EDDY_JSON_OBJECT_END)
            return eddy_json_column_misfit(column, start, &self->rows);
    }
    column->needs_rewriting = true;
    return put_cell(self, column, slot, cell_of(start, reader->position - start, false));
}

static eddy_status put_list(converter *self, eddy_json_column *column, size_t slot) {
    const eddy_dtype *dtype = column->shape->dtype;
    bool is_fixed = dtype->kind == EDDY_KIND_FIXED_SIZE_LIST;
    size_t start = self->rows.reader.position - 1;
    size_t first = is_fixed ? slot * dtype->list_size : column->children->cells.count;
    size_t count = 0;
    for (;; count++) {
        eddy_json_token token = eddy_json_next(&self->rows.reader);
        EDDY_TRY(eddy_json_rows_check(&self->rows, token.kind));
        if (token.kind == EDDY_JSON_ARRAY_END)
            break;
        EDDY_TRY(put_value(self, column->children, first + count, &token));
    }
    if (is_fixed && count != dtype->list_size)
        return eddy_json_column_misfit(column, start, &self->rows);
    return put_cell(self, column, slot, cell_of(0, count, true));
}

static eddy_status put_struct(converter *self, eddy_json_column *column, size_t slot) {
    const eddy_json_keys *keys = &column->shape->keys;
    for (size_t index = 0;; index++) {
        eddy_json_token token = eddy_json_next(&self->rows.reader);
        EDDY_TRY(eddy_json_rows_check(&self->rows, token.kind));
        if (token.kind == EDDY_JSON_OBJECT_END)
            return put_cell(self, column, slot, cell_of(0, 0, true));
        size_t start = start_of(self, &token);
        if (token.has_escapes)
            EDDY_TRY(eddy_json_rows_unescape(&token, &self->rows));
        index = eddy_json_keys_find(keys, token.text, index);
        if (index == keys->list.count || column->children[index].cells.count > slot)
            return eddy_json_column_misfit(column, start, &self->rows);
        eddy_json_token value = eddy_json_next(&self->rows.reader);
        EDDY_TRY(eddy_json_rows_check(&self->rows, value.kind));
        EDDY_TRY(put_value(self, &column->children[index], slot, &value));
    }
}

static eddy_status put_map_key(converter *self, eddy_json_column *column, eddy_json_token name,
                               uint64_t serial) {
    eddy_json_column *names = &column->children[0];
    size_t start = start_of(self, &name);
    EDDY_TRY(put_cell(self, names, names->cells.count, cell_of(start + 1, name.text.size, true)));
    names->needs_rewriting |= name.has_escapes;
    if (name.has_escapes)
        EDDY_TRY(eddy_json_rows_unescape(&name, &self->rows));
    eddy_json_keys *keys = &column->map_keys;
    size_t index = eddy_json_keys_search(keys, name.text);
    if (index == keys->list.count)
        EDDY_TRY(
            eddy_json_keys_add(keys, name.text, NULL, self->rows.chunk->arena, self->rows.err));
    if (keys->list.items[index].last_object == serial)
        return eddy_json_column_misfit(column, start, &self->rows);
    keys->list.items[index].last_object = serial;
    return EDDY_OK;
}

static eddy_status put_map(converter *self, eddy_json_column *column, size_t slot) {
    eddy_json_column *values = &column->children[1];
    uint64_t serial = ++self->maps;
    for (size_t count = 0;; count++) {
        eddy_json_token token = eddy_json_next(&self->rows.reader);
        EDDY_TRY(eddy_json_rows_check(&self->rows, token.kind));
        if (token.kind == EDDY_JSON_OBJECT_END)
            return put_cell(self, column, slot, cell_of(0, count, true));
        EDDY_TRY(put_map_key(self, column, token, serial));
        eddy_json_token value = eddy_json_next(&self->rows.reader);
        EDDY_TRY(eddy_json_rows_check(&self->rows, value.kind));
        EDDY_TRY(put_value(self, values, values->cells.count, &value));
    }
}

static eddy_status put_value(converter *self, eddy_json_column *column, size_t slot,
                             const eddy_json_token *token) {
    if (token->kind == EDDY_JSON_NULL)
        return put_cell(self, column, slot, (eddy_cell){0});
    const eddy_json_shape *shape = column->shape;
    size_t start = start_of(self, token);
    if (!fits(shape, token))
        return eddy_json_column_misfit(column, start, &self->rows);
    switch (shape->role) {
    case EDDY_ROLE_STRUCT:
        return put_struct(self, column, slot);
    case EDDY_ROLE_LIST:
        return put_list(self, column, slot);
    case EDDY_ROLE_MAP:
        return put_map(self, column, slot);
    default:
        break;
    }
    if (token->kind == EDDY_JSON_OBJECT || token->kind == EDDY_JSON_ARRAY)
        return put_as_text(self, column, slot);
    if (token->kind == EDDY_JSON_STRING && shape->role == EDDY_ROLE_SCALAR) {
        column->needs_rewriting |= token->has_escapes;
        return put_cell(self, column, slot, cell_of(start + 1, token->text.size, true));
    }
    column->needs_rewriting |= shape->role == EDDY_ROLE_JSON; // A bare NaN needs quotes.
    return put_cell(self, column, slot, cell_of(start, self->rows.reader.position - start, false));
}

eddy_status eddy_json_convert(eddy_array **out, const eddy_text_job *job, eddy_text_chunk *chunk,
                              eddy_error *err) {
    *out = NULL;
    const eddy_json_state *state = job->state;
    converter self = {.rows = eddy_json_rows_start(&state->layout, job, chunk, err),
                      .map_key = {.dtype = eddy_dtype_utf8(false)}};
    eddy_json_column table;
    EDDY_TRY(make_column(&table, state->table, eddy_bytes_of("the row"), &self));
    eddy_json_column *row = state->table == &state->row ? &table : table.children;
    size_t count = 0;
    for (;; count++) {
        eddy_json_token token;
        EDDY_TRY(eddy_json_rows_next(&token, &self.rows));
        if (token.kind == EDDY_JSON_END)
            break;
        EDDY_TRY(put_value(&self, row, count, &token));
    }
    if (count == 0)
        return EDDY_OK;
    // The whole text may show that a map suits the rows better.
    if (job->is_sampled && eddy_json_rows_are_sparse(state, count, chunk->text.size))
        return eddy_json_column_misfit(&table, self.rows.row_start, &self.rows);
    eddy_array *batch;
    EDDY_TRY(eddy_json_column_finish(&batch, &table, count, &self.rows));
    *out = eddy_array_retain(batch);
    return EDDY_OK;
}
