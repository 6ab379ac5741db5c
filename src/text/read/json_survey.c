// The first pass over a chunk of JSON, which finds the shape of its rows.
#include "text/read/digits.h"
#include "text/read/json_shape.h"
#include "text/read/moments.h"

enum {
    SHORT_NUMBER = 15 // An integer or a double holds any number that is no longer.
};

typedef struct surveyor {
    eddy_json_rows rows;
    eddy_arena *arena;
    uint64_t objects; // So far.
} surveyor;

static bool fits_u64(eddy_bytes text) {
    static const char GREATEST[] = "18446744073709551615";
    size_t most = strlen(GREATEST);
    if (text.data[0] == '-')
        return text.data[1] == '0';
    return text.size < most || (text.size == most && memcmp(text.data, GREATEST, most) <= 0);
}

static void survey_number(eddy_json_shape *shape, const eddy_json_token *token) {
    eddy_bytes text = token->text;
    bool is_integer = token->kind == EDDY_JSON_INTEGER;
    shape->seen |= is_integer ? EDDY_SEEN_INTEGER : EDDY_SEEN_FRACTION;
    shape->is_not_u64 |= !is_integer || !fits_u64(text);
    if (is_integer && text.size <= SHORT_NUMBER) {
        bool is_negative = text.data[0] == '-';
        uint8_t digits = text.data[is_negative] == '0' ? 0 : (uint8_t)(text.size - is_negative);
        shape->numbers.whole_digits = EDDY_MAX(shape->numbers.whole_digits, digits);
        return;
    }
    eddy_numeral numeral;
    if (eddy_numeral_parse(&numeral, text, '.'))
        eddy_number_survey_add(&shape->numbers, &numeral);
    else // Its exponent is endless, so no type holds it.
        shape->seen |= EDDY_SEEN_TEXT;
}

static void survey_string(eddy_json_shape *shape, const eddy_json_token *token) {
    if (shape->seen & EDDY_SEEN_TEXT)
        return;
    unsigned sort = eddy_json_string_sort(token);
    int32_t days;
    if (!(sort & EDDY_SEEN_MOMENTS) || eddy_quick_date(&days, token->text)) {
        shape->seen |= sort;
        return;
    }
    eddy_written_moment written;
    int64_t ticks;
    bool exists = eddy_written_moment_parse(&written, token->text, EDDY_DATE_ORDER_DETECT);
    shape->seen |= exists ? sort : EDDY_SEEN_TEXT;
    shape->needs_nanoseconds |= exists && written.moment.unit == EDDY_NANOSECONDS;
    shape->passes_nanoseconds |=
        exists && !eddy_moment_to_ticks(&ticks, &written.moment, EDDY_NANOSECONDS);
}

static eddy_status survey_value(surveyor *self, eddy_json_shape *shape,
                                const eddy_json_token *token);

static eddy_status survey_array(surveyor *self, eddy_json_shape *shape) {
    shape->seen |= EDDY_SEEN_ARRAY;
    EDDY_TRY(eddy_json_shape_need(&shape->element, self->arena, self->rows.err));
    for (;;) {
        eddy_json_token token = eddy_json_next(&self->rows.reader);
        EDDY_TRY(eddy_json_rows_check(&self->rows, token.kind));
        if (token.kind == EDDY_JSON_ARRAY_END)
            return EDDY_OK;
        EDDY_TRY(survey_value(self, shape->element, &token));
    }
}

// A map's keys are kept too, to find repeats, but they have no shapes.
static eddy_status add_key(surveyor *self, eddy_json_shape *shape, eddy_bytes name, bool is_row) {
    eddy_error *err = self->rows.err;
    if (shape->keys.list.count == (is_row ? EDDY_JSON_MOST_COLUMNS : EDDY_JSON_MOST_FIELDS))
        EDDY_TRY(eddy_json_shape_make_map(shape, self->arena, err));
    eddy_json_shape *child = NULL;
    if (shape->map_value == NULL)
        EDDY_TRY(eddy_json_shape_need(&child, self->arena, err));
    return eddy_json_keys_add(&shape->keys, name, child, self->arena, err);
}

static eddy_status survey_object(surveyor *self, eddy_json_shape *shape) {
    eddy_json_rows *rows = &self->rows;
    bool is_row = rows->reader.depth == 1 && rows->layout->has_objects;
    uint64_t serial = ++self->objects;
    shape->seen |= EDDY_SEEN_OBJECT;
    for (size_t index = 0;; index++) {
        eddy_json_token token = eddy_json_next(&rows->reader);
        EDDY_TRY(eddy_json_rows_check(rows, token.kind));
        if (token.kind == EDDY_JSON_OBJECT_END)
            return EDDY_OK;
        if (token.has_escapes)
            EDDY_TRY(eddy_json_rows_unescape(&token, rows));
        index = eddy_json_keys_find(&shape->keys, token.text, index);
        if (index == shape->keys.list.count)
            EDDY_TRY(add_key(self, shape, token.text, is_row));
        eddy_json_key *key = &shape->keys.list.items[index];
        if (key->last_object == serial && is_row)
            return eddy_json_rows_fail(
                rows, rows->reader.position,
                "a key is repeated in one row, so its column has two values");
        shape->seen |= key->last_object == serial ? EDDY_SEEN_REPEATED_KEY : 0;
        key->last_object = serial;
        eddy_json_token value = eddy_json_next(&rows->reader);
        EDDY_TRY(eddy_json_rows_check(rows, value.kind));
        EDDY_TRY(
            survey_value(self, shape->map_value != NULL ? shape->map_value : key->shape, &value));
    }
}

static eddy_status survey_value(surveyor *self, eddy_json_shape *shape,
                                const eddy_json_token *token) {
    shape->count++;
    switch (token->kind) {
    case EDDY_JSON_OBJECT:
        return survey_object(self, shape);
    case EDDY_JSON_ARRAY:
        return survey_array(self, shape);
    case EDDY_JSON_STRING:
        survey_string(shape, token);
        return EDDY_OK;
    case EDDY_JSON_INTEGER:
    case EDDY_JSON_NUMBER:
        survey_number(shape, token);
        return EDDY_OK;
    default:
        shape->seen |= token->kind != EDDY_JSON_NULL ? EDDY_SEEN_BOOL : 0;
        return EDDY_OK;
    }
}

eddy_status eddy_json_survey(void **out, const eddy_text_job *job, eddy_text_chunk *chunk,
                             eddy_error *err) {
    const eddy_json_state *state = job->state;
    surveyor self = {eddy_json_rows_start(&state->layout, job, chunk, err), chunk->arena, 0};
    eddy_json_shape *row = NULL;
    EDDY_TRY(eddy_json_shape_need(&row, chunk->arena, err));
    *out = row;
    for (;;) {
        eddy_json_token token;
        EDDY_TRY(eddy_json_rows_next(&token, &self.rows));
        if (token.kind == EDDY_JSON_END)
            return EDDY_OK;
        EDDY_TRY(survey_value(&self, row, &token));
    }
}
