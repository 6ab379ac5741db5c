#include "expr/type_names.h"

#include "base/ascii.h"
#include "expr/message.h"
#include "types/extension.h"

typedef enum family {
    BOOLEAN,
    PRIMITIVE,
    FLOAT_OF_BITS,
    DECIMAL,
    TEXT,
    BINARY,
    UUID,
    DATE,
    TIME,
    TIMESTAMP,
    TIMESTAMP_WITH_ZONE,
    INTERVAL,
    JSON,
    VARIANT,
} family;

typedef struct type_name {
    const char *name;
    family family;
    int detail; // A ptype, a precision or a time unit.
} type_name;

// As in DuckDB, INT1 to INT8 count bytes and the others bits.
static const type_name TYPE_NAMES[] = {
    {"BOOLEAN", BOOLEAN, 0},
    {"BOOL", BOOLEAN, 0},
    {"TINYINT", PRIMITIVE, EDDY_I8},
    {"INT1", PRIMITIVE, EDDY_I8},
    {"SMALLINT", PRIMITIVE, EDDY_I16},
    {"INT2", PRIMITIVE, EDDY_I16},
    {"INT16", PRIMITIVE, EDDY_I16},
    {"INTEGER", PRIMITIVE, EDDY_I32},
    {"INT", PRIMITIVE, EDDY_I32},
    {"INT4", PRIMITIVE, EDDY_I32},
    {"INT32", PRIMITIVE, EDDY_I32},
    {"BIGINT", PRIMITIVE, EDDY_I64},
    {"INT8", PRIMITIVE, EDDY_I64},
    {"INT64", PRIMITIVE, EDDY_I64},
    {"LONG", PRIMITIVE, EDDY_I64},
    {"UTINYINT", PRIMITIVE, EDDY_U8},
    {"UINT8", PRIMITIVE, EDDY_U8},
    {"USMALLINT", PRIMITIVE, EDDY_U16},
    {"UINT16", PRIMITIVE, EDDY_U16},
    {"UINTEGER", PRIMITIVE, EDDY_U32},
    {"UINT32", PRIMITIVE, EDDY_U32},
    {"UBIGINT", PRIMITIVE, EDDY_U64},
    {"UINT64", PRIMITIVE, EDDY_U64},
    {"FLOAT", FLOAT_OF_BITS, 0},
    {"REAL", PRIMITIVE, EDDY_F32},
    {"FLOAT4", PRIMITIVE, EDDY_F32},
    {"DOUBLE", PRIMITIVE, EDDY_F64},
    {"FLOAT8", PRIMITIVE, EDDY_F64},
    {"i8", PRIMITIVE, EDDY_I8},
    {"i16", PRIMITIVE, EDDY_I16},
    {"i32", PRIMITIVE, EDDY_I32},
    {"i64", PRIMITIVE, EDDY_I64},
    {"u8", PRIMITIVE, EDDY_U8},
    {"u16", PRIMITIVE, EDDY_U16},
    {"u32", PRIMITIVE, EDDY_U32},
    {"u64", PRIMITIVE, EDDY_U64},
    {"f16", PRIMITIVE, EDDY_F16},
    {"f32", PRIMITIVE, EDDY_F32},
    {"f64", PRIMITIVE, EDDY_F64},
    {"DECIMAL", DECIMAL, 0},
    {"NUMERIC", DECIMAL, 0},
    {"HUGEINT", DECIMAL, 38},
    {"VARCHAR", TEXT, 0},
    {"TEXT", TEXT, 0},
    {"STRING", TEXT, 0},
    {"CHAR", TEXT, 0},
    {"utf8", TEXT, 0},
    {"BLOB", BINARY, 0},
    {"BYTEA", BINARY, 0},
    {"BINARY", BINARY, 0},
    {"VARBINARY", BINARY, 0},
    {"UUID", UUID, 0},
    {"DATE", DATE, EDDY_DAYS},
    {"TIME", TIME, EDDY_MICROSECONDS},
    {"TIME_NS", TIME, EDDY_NANOSECONDS},
    {"TIMESTAMP", TIMESTAMP, EDDY_MICROSECONDS},
    {"DATETIME", TIMESTAMP, EDDY_MICROSECONDS},
    {"TIMESTAMP_S", TIMESTAMP, EDDY_SECONDS},
    {"TIMESTAMP_MS", TIMESTAMP, EDDY_MILLISECONDS},
    {"TIMESTAMP_US", TIMESTAMP, EDDY_MICROSECONDS},
    {"TIMESTAMP_NS", TIMESTAMP, EDDY_NANOSECONDS},
    {"TIMESTAMPTZ", TIMESTAMP_WITH_ZONE, EDDY_MICROSECONDS},
    {"INTERVAL", INTERVAL, EDDY_MICROSECONDS},
    {"JSON", JSON, 0},
    {"VARIANT", VARIANT, 0},
};

// The numbers in parentheses after a name.
typedef struct parameters {
    int values[2];
    size_t count;
} parameters;

static const type_name *find_type_name(eddy_bytes word) {
    for (size_t i = 0; i < EDDY_COUNT_OF(TYPE_NAMES); i++) {
        if (eddy_spells(word, TYPE_NAMES[i].name))
            return &TYPE_NAMES[i];
    }
    return NULL;
}

bool eddy_starts_type_name(eddy_bytes word) {
    return find_type_name(word) != NULL;
}

static eddy_status fail_unknown(const eddy_lexer *lexer) {
    if (lexer->token.kind != EDDY_TOKEN_WORD)
        return eddy_lexer_fail(lexer, "a type");
    eddy_nearest nearest = {.misspelt = lexer->token.text};
    for (size_t i = 0; i < EDDY_COUNT_OF(TYPE_NAMES); i++)
        eddy_nearest_consider(&nearest, eddy_bytes_of(TYPE_NAMES[i].name));
    eddy_error_set(lexer->err, EDDY_EINVAL, "there is no type \"%.*s\"",
                   EDDY_BYTES_ARGS(lexer->token.text));
    eddy_error_suggest(lexer->err, &nearest);
    eddy_error_point(lexer->err, lexer->text, lexer->token.offset);
    return EDDY_EINVAL;
}

static eddy_status parse_parameter(int *out, eddy_lexer *lexer) {
    eddy_bytes digits = lexer->token.text;
    if (lexer->token.kind != EDDY_TOKEN_NUMBER || digits.size > 9)
        return eddy_lexer_fail(lexer, "a small whole number");
    *out = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (!eddy_is_digit(digits.data[i]))
            return eddy_lexer_fail(lexer, "a small whole number");
        *out = *out * 10 + (digits.data[i] - '0');
    }
    return eddy_lexer_advance(lexer);
}

static eddy_status parse_parameters(parameters *out, eddy_lexer *lexer, const type_name *type) {
    size_t most = 0;
    if (type->family == DECIMAL && type->detail == 0)
        most = 2;
    else if (type->family == FLOAT_OF_BITS || type->family == TEXT || type->family == TIMESTAMP)
        most = 1;
    while (out->count < most && eddy_lexer_at(lexer, out->count == 0 ? "(" : ",")) {
        EDDY_TRY(eddy_lexer_advance(lexer));
        EDDY_TRY(parse_parameter(&out->values[out->count++], lexer));
    }
    return out->count > 0 ? eddy_lexer_expect(lexer, ")") : EDDY_OK;
}

// Reads the rest of DOUBLE PRECISION and of TIMESTAMP WITH TIME ZONE.
static eddy_status parse_later_words(type_name *type, eddy_lexer *lexer) {
    if (type->family == PRIMITIVE && type->detail == EDDY_F64 && eddy_lexer_at(lexer, "PRECISION"))
        return eddy_lexer_advance(lexer);
    bool has_zone = eddy_lexer_at(lexer, "WITH");
    if (type->family != TIMESTAMP || !(has_zone || eddy_lexer_at(lexer, "WITHOUT")))
        return EDDY_OK;
    if (has_zone)
        type->family = TIMESTAMP_WITH_ZONE;
    EDDY_TRY(eddy_lexer_advance(lexer));
    EDDY_TRY(eddy_lexer_expect(lexer, "TIME"));
    return eddy_lexer_expect(lexer, "ZONE");
}

static eddy_time_unit unit_with_digits(int digits) {
    if (digits == 0)
        return EDDY_SECONDS;
    if (digits <= 3)
        return EDDY_MILLISECONDS;
    return digits <= 6 ? EDDY_MICROSECONDS : EDDY_NANOSECONDS;
}

static eddy_status make_dtype(const eddy_dtype **out, eddy_context *context, const type_name *type,
                              const parameters *given, eddy_error *err) {
    eddy_time_unit unit =
        given->count > 0 ? unit_with_digits(given->values[0]) : (eddy_time_unit)type->detail;
    switch (type->family) {
    case BOOLEAN:
        *out = eddy_dtype_bool(false);
        break;
    case PRIMITIVE:
        *out = eddy_dtype_primitive((eddy_ptype)type->detail, false);
        break;
    case FLOAT_OF_BITS:
        *out = eddy_dtype_primitive(given->values[0] > 24 ? EDDY_F64 : EDDY_F32, false);
        break;
    case TEXT:
        *out = eddy_dtype_utf8(false);
        break;
    case BINARY:
        *out = eddy_dtype_binary(false);
        break;
    case DECIMAL:
        if (given->count > 0)
            return eddy_dtype_decimal(out, context, given->values[0], given->values[1], false, err);
        if (type->detail > 0)
            return eddy_dtype_decimal(out, context, type->detail, 0, false, err);
        return eddy_dtype_decimal(out, context, 18, 3, false, err);
    case UUID:
        return eddy_uuid_dtype(out, context, err);
    case DATE:
        return eddy_dtype_temporal(out, context, EDDY_TEMPORAL_DATE, unit, NULL, false, err);
    case TIME:
        return eddy_dtype_temporal(out, context, EDDY_TEMPORAL_TIME, unit, NULL, false, err);
    case TIMESTAMP:
        return eddy_dtype_temporal(out, context, EDDY_TEMPORAL_TIMESTAMP, unit, NULL, false, err);
    case TIMESTAMP_WITH_ZONE:
        return eddy_dtype_temporal(out, context, EDDY_TEMPORAL_TIMESTAMP, unit, "UTC", false, err);
    case INTERVAL:
        return eddy_dtype_temporal(out, context, EDDY_TEMPORAL_DURATION, unit, NULL, false, err);
    case JSON:
        return eddy_json_dtype(out, context, false, err);
    case VARIANT:
        *out = eddy_dtype_variant(false);
        break;
    }
    return EDDY_OK;
}

// Takes the outcome of making the type that was spelt at `offset`.
static eddy_status keep(eddy_status status, const eddy_dtype *const *made, const eddy_lexer *lexer,
                        size_t offset, eddy_arena *arena) {
    if (status == EDDY_EINVAL || status == EDDY_ELIMIT)
        eddy_error_point(lexer->err, lexer->text, offset);
    return status == EDDY_OK ? eddy_dtype_tie(arena, *made, lexer->err) : status;
}

static eddy_status parse_simple_type(const eddy_dtype **out, eddy_lexer *lexer, eddy_arena *arena) {
    size_t offset = lexer->token.offset;
    const type_name *found = find_type_name(lexer->token.text);
    if (found == NULL)
        return fail_unknown(lexer);
    type_name type = *found;
    parameters given = {0};
    EDDY_TRY(eddy_lexer_advance(lexer));
    EDDY_TRY(parse_parameters(&given, lexer, &type));
    EDDY_TRY(parse_later_words(&type, lexer));

    eddy_status status = make_dtype(out, arena->context, &type, &given, lexer->err);
    return keep(status, out, lexer, offset, arena);
}

// Each [] makes a list of what stands before it, and each [3] one of a fixed size.
static eddy_status parse_brackets(const eddy_dtype **type, eddy_lexer *lexer, eddy_arena *arena) {
    while (eddy_lexer_at(lexer, "[")) {
        size_t offset = lexer->token.offset;
        int size = -1;
        EDDY_TRY(eddy_lexer_advance(lexer));
        if (!eddy_lexer_at(lexer, "]"))
            EDDY_TRY(parse_parameter(&size, lexer));
        EDDY_TRY(eddy_lexer_expect(lexer, "]"));
        const eddy_dtype *element = eddy_dtype_with_nullable(*type, true);
        eddy_status status = size < 0
                                 ? eddy_dtype_list(type, arena->context, element, false, lexer->err)
                                 : eddy_dtype_fixed_size_list(type, arena->context, element,
                                                              (uint32_t)size, false, lexer->err);
        EDDY_TRY(keep(status, type, lexer, offset, arena));
    }
    return EDDY_OK;
}

// A STRUCT( or MAP( whose members are being read.
typedef struct open_type {
    bool is_map;
    size_t offset;
    eddy_bytes next_name;
    EDDY_LIST(eddy_field) members;
} open_type;

static eddy_status parse_member_name(open_type *parent, eddy_lexer *lexer, eddy_arena *arena) {
    if (parent->is_map)
        return EDDY_OK;
    if (lexer->token.kind != EDDY_TOKEN_WORD && lexer->token.kind != EDDY_TOKEN_QUOTED_NAME)
        return eddy_lexer_fail(lexer, "the name of a field");
    EDDY_TRY(eddy_token_contents(&parent->next_name, &lexer->token, arena, lexer->err));
    return eddy_lexer_advance(lexer);
}

// Adds `*type` to its parent. That becomes `*type` if it ends here, and otherwise NULL does.
static eddy_status add_member(const eddy_dtype **type, open_type *parent, eddy_lexer *lexer,
                              eddy_arena *arena) {
    bool is_key = parent->is_map && parent->members.count == 0;
    eddy_field member = {parent->next_name, eddy_dtype_with_nullable(*type, !is_key)};
    EDDY_TRY(eddy_list_push(arena, &parent->members, lexer->err, member));
    *type = NULL;
    if (parent->is_map ? is_key : eddy_lexer_at(lexer, ","))
        return eddy_lexer_expect(lexer, ",");

    EDDY_TRY(eddy_lexer_expect(lexer, ")"));
    const eddy_field *members = parent->members.items;
    eddy_status status = parent->is_map
                             ? eddy_dtype_map(type, arena->context, members[0].dtype,
                                              members[1].dtype, false, false, lexer->err)
                             : eddy_dtype_struct(type, arena->context, members,
                                                 parent->members.count, false, lexer->err);
    EDDY_TRY(keep(status, type, lexer, parent->offset, arena));
    return parse_brackets(type, lexer, arena);
}

eddy_status eddy_parse_type(const eddy_dtype **out, eddy_lexer *lexer, eddy_arena *arena) {
    EDDY_LIST(open_type) open = {0};
    *out = NULL;
    while (*out == NULL) {
        if (open.count > 0)
            EDDY_TRY(parse_member_name(&open.items[open.count - 1], lexer, arena));
        if (eddy_lexer_at(lexer, "STRUCT") || eddy_lexer_at(lexer, "MAP")) {
            open_type opened = {.is_map = eddy_lexer_at(lexer, "MAP"),
                                .offset = lexer->token.offset};
            EDDY_TRY(eddy_list_push(arena, &open, lexer->err, opened));
            EDDY_TRY(eddy_lexer_advance(lexer));
            EDDY_TRY(eddy_lexer_expect(lexer, "("));
            continue;
        }
        EDDY_TRY(parse_simple_type(out, lexer, arena));
        EDDY_TRY(parse_brackets(out, lexer, arena));
        while (*out != NULL && open.count > 0) {
            EDDY_TRY(add_member(out, &open.items[open.count - 1], lexer, arena));
            open.count -= *out != NULL;
        }
    }
    return EDDY_OK;
}

eddy_status eddy_parse_type_text(const eddy_dtype **out, eddy_arena *arena, const char *text,
                                 eddy_error *err) {
    eddy_lexer lexer;
    EDDY_TRY(eddy_lexer_start(&lexer, eddy_bytes_of(text), err));
    EDDY_TRY(eddy_parse_type(out, &lexer, arena));
    if (lexer.token.kind != EDDY_TOKEN_END)
        return eddy_lexer_fail(&lexer, "the end of the type");
    return EDDY_OK;
}
