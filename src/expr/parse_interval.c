// INTERVAL literals. They become calls of to_months(), to_days() and to_microseconds().

#include "base/ascii.h"
#include "expr/message.h"
#include "expr/pending.h"
#include "types/scalar.h"

// Months and days have no fixed length, so an interval counts them apart.
typedef enum measure {
    MONTHS,
    DAYS,
    MICROSECONDS,
    MEASURE_COUNT,
} measure;

static const char *const MAKERS[MEASURE_COUNT] = {"to_months", "to_days", "to_microseconds"};

#define MILLION INT64_C(1000000)
#define MICROSECONDS_PER_DAY (86400 * MILLION)

typedef struct unit {
    const char *names[5];
    measure measure;
    int64_t size;
    const char *maker; // The function that takes an amount of it, if there is one.
} unit;

static const unit UNITS[] = {
    {{"millennium", "millennia", "millenniums"}, MONTHS, 12000, NULL},
    {{"century", "centuries"}, MONTHS, 1200, NULL},
    {{"decade", "decades"}, MONTHS, 120, NULL},
    {{"year", "years", "y", "yr", "yrs"}, MONTHS, 12, "to_years"},
    {{"quarter", "quarters"}, MONTHS, 3, NULL},
    {{"month", "months", "mon", "mons"}, MONTHS, 1, "to_months"},
    {{"week", "weeks", "w"}, DAYS, 7, "to_weeks"},
    {{"day", "days", "d"}, DAYS, 1, "to_days"},
    {{"hour", "hours", "h", "hr", "hrs"}, MICROSECONDS, 3600 * MILLION, "to_hours"},
    {{"minute", "minutes", "m", "min", "mins"}, MICROSECONDS, 60 * MILLION, "to_minutes"},
    {{"second", "seconds", "s", "sec", "secs"}, MICROSECONDS, MILLION, "to_seconds"},
    {{"millisecond", "milliseconds", "ms", "msec", "msecs"}, MICROSECONDS, 1000, "to_milliseconds"},
    {{"microsecond", "microseconds", "us", "usec", "usecs"}, MICROSECONDS, 1, "to_microseconds"},
};

typedef struct amount {
    int64_t whole;
    int64_t millionths;
    int64_t sign;
} amount;

// Text that is being added up.
typedef struct reading {
    eddy_bytes text;
    size_t next;
    int64_t totals[MEASURE_COUNT];
    bool has_overflowed;
} reading;

// Short forms are known inside a string only, since after it they could be aliases.
static const unit *find_unit(eddy_bytes word, bool allows_short_forms) {
    size_t most = allows_short_forms ? EDDY_COUNT_OF(UNITS[0].names) : 2;
    for (size_t i = 0; i < EDDY_COUNT_OF(UNITS); i++) {
        for (size_t j = 0; j < most && UNITS[i].names[j] != NULL; j++) {
            if (eddy_spells(word, UNITS[i].names[j]))
                return &UNITS[i];
        }
    }
    return NULL;
}

static eddy_status parse_unit(const unit **out, eddy_lexer *lexer) {
    *out = find_unit(lexer->token.text, false);
    if (*out != NULL)
        return eddy_lexer_advance(lexer);
    eddy_nearest nearest = {.misspelt = lexer->token.text};
    for (size_t i = 0; i < EDDY_COUNT_OF(UNITS); i++) {
        eddy_nearest_consider(&nearest, eddy_bytes_of(UNITS[i].names[0]));
        eddy_nearest_consider(&nearest, eddy_bytes_of(UNITS[i].names[1]));
    }
    eddy_error_set(lexer->err, EDDY_EINVAL, "expected a unit of time, such as DAY");
    eddy_error_suggest(lexer->err, &nearest);
    eddy_error_point(lexer->err, lexer->text, lexer->token.offset);
    return EDDY_EINVAL;
}

// Zero past the end.
static uint8_t peek(const reading *from) {
    return from->next < from->text.size ? from->text.data[from->next] : 0;
}

static bool skip(reading *from, char symbol) {
    bool is_there = peek(from) == (uint8_t)symbol;
    from->next += is_there;
    return is_there;
}

// Gives whether anything follows.
static bool skip_spaces(reading *from) {
    while (peek(from) == ' ' || peek(from) == '\t' || peek(from) == '\n')
        from->next++;
    return from->next < from->text.size;
}

static eddy_bytes read_word(reading *from) {
    skip_spaces(from);
    size_t start = from->next;
    while (eddy_is_letter(peek(from)))
        from->next++;
    return (eddy_bytes){from->text.data + start, from->next - start};
}

static bool read_amount(amount *out, reading *from) {
    *out = (amount){.sign = skip(from, '-') ? -1 : 1};
    if (!eddy_is_digit(peek(from)))
        return false;
    for (; eddy_is_digit(peek(from)); from->next++) {
        from->has_overflowed |= __builtin_mul_overflow(out->whole, 10, &out->whole) ||
                                __builtin_add_overflow(out->whole, peek(from) - '0', &out->whole);
    }
    if (skip(from, '.')) {
        for (int64_t worth = MILLION / 10; eddy_is_digit(peek(from)); from->next++, worth /= 10)
            out->millionths += worth * (peek(from) - '0');
    }
    return true;
}

static void add(reading *to, measure which, int64_t count, int64_t size) {
    int64_t product = 0;
    to->has_overflowed |= __builtin_mul_overflow(count, size, &product) ||
                          __builtin_add_overflow(to->totals[which], product, &to->totals[which]);
}

// As in DuckDB, part of a month is days, at 30 to the month, but part of a year is whole months.
static void add_amount(reading *to, amount value, const unit *of) {
    add(to, of->measure, value.whole, value.sign * of->size);
    int64_t millionths = value.sign * value.millionths * of->size;
    add(to, of->measure, millionths / MILLION, 1);
    millionths %= MILLION;
    if (of->measure == DAYS)
        add(to, MICROSECONDS, millionths, MICROSECONDS_PER_DAY / MILLION);
    else if (of->measure == MONTHS && of->size < 12)
        add(to, DAYS, millionths * 30 / MILLION, 1);
}

// What follows the hours in 12:30 or 12:30:05.5.
static bool read_clock(reading *from, amount hours) {
    amount minutes;
    amount seconds = {.sign = 1};
    if (!read_amount(&minutes, from) || (skip(from, ':') && !read_amount(&seconds, from)))
        return false;
    add(from, MICROSECONDS, hours.whole, hours.sign * 3600 * MILLION);
    add(from, MICROSECONDS, minutes.whole, hours.sign * 60 * MILLION);
    add(from, MICROSECONDS, seconds.whole, hours.sign * MILLION);
    add(from, MICROSECONDS, seconds.millionths, hours.sign);
    return hours.millionths == 0 && minutes.millionths == 0 && minutes.sign > 0 &&
           seconds.sign > 0 && minutes.whole < 60 && seconds.whole < 60;
}

// As in '1 year 2 months 03:00:00 ago'. A number by itself counts seconds.
static bool read_terms(reading *from) {
    size_t count = 0;
    for (; skip_spaces(from); count++) {
        amount value;
        if (!read_amount(&value, from)) {
            if (value.sign < 0 || count == 0 || !eddy_spells(read_word(from), "ago"))
                return false;
            for (size_t i = 0; i < MEASURE_COUNT; i++)
                from->has_overflowed |=
                    __builtin_sub_overflow(0, from->totals[i], &from->totals[i]);
            return !skip_spaces(from);
        }
        if (skip(from, ':')) {
            if (!read_clock(from, value))
                return false;
            continue;
        }
        bool is_alone = count == 0 && !skip_spaces(from);
        const unit *of = find_unit(is_alone ? eddy_bytes_of("s") : read_word(from), true);
        if (of == NULL)
            return false;
        add_amount(from, value, of);
    }
    return count > 0;
}

// As in INTERVAL 3 DAY, where only seconds and milliseconds keep a fraction.
static bool read_count(reading *from, const unit *of) {
    amount value;
    skip_spaces(from);
    if (!read_amount(&value, from) || skip_spaces(from))
        return false;
    if (of->measure != MICROSECONDS || of->size > MILLION)
        value.millionths = 0;
    add_amount(from, value, of);
    return true;
}

// `of` is the unit that follows the text, if one does.
static eddy_status push_interval(eddy_parser *parser, eddy_bytes text, const unit *of,
                                 size_t offset) {
    reading from = {.text = text};
    if (!(of != NULL ? read_count(&from, of) : read_terms(&from))) {
        return eddy_fail_at(parser->err, parser->lexer.text, offset, "'%.*s' is not %s",
                            EDDY_BYTES_ARGS(text),
                            of != NULL ? "a plain number" : "an interval, such as '1 day 2 hours'");
    }
    const int64_t *totals = from.totals;
    if (from.has_overflowed || totals[MONTHS] != (int32_t)totals[MONTHS] ||
        totals[DAYS] != (int32_t)totals[DAYS])
        return eddy_fail_at(parser->err, parser->lexer.text, offset, "this interval is too long");

    bool has_term = false;
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        if (totals[i] == 0 && (has_term || i != MICROSECONDS))
            continue;
        EDDY_TRY(eddy_parser_push_integer(parser, totals[i], offset));
        EDDY_TRY(eddy_parser_push_call(parser, MAKERS[i], 1, offset));
        if (has_term)
            EDDY_TRY(eddy_parser_push_call(parser, "+", 2, offset));
        has_term = true;
    }
    return EDDY_OK;
}

eddy_status eddy_parse_interval(eddy_parser *parser) {
    eddy_lexer *lexer = &parser->lexer;
    EDDY_TRY(eddy_lexer_advance(lexer));
    if (eddy_lexer_at(lexer, "("))
        return eddy_parser_begin(parser, INTERVAL_AMOUNT, NULL, LOOSEST, 0);

    eddy_token token = lexer->token;
    eddy_bytes text = token.text;
    if (token.kind == EDDY_TOKEN_STRING)
        EDDY_TRY(eddy_token_contents(&text, &token, parser->arena, parser->err));
    EDDY_TRY(eddy_lexer_advance(lexer));
    const unit *of = NULL;
    if (token.kind == EDDY_TOKEN_NUMBER || find_unit(lexer->token.text, false) != NULL)
        EDDY_TRY(parse_unit(&of, lexer));
    return push_interval(parser, text, of, token.offset);
}

eddy_status eddy_parse_interval_unit(eddy_parser *parser) {
    size_t offset = parser->pending.items[--parser->pending.count].offset;
    const unit *of = NULL;
    EDDY_TRY(eddy_lexer_expect(&parser->lexer, ")"));
    EDDY_TRY(parse_unit(&of, &parser->lexer));
    if (of->maker != NULL)
        return eddy_parser_push_call(parser, of->maker, 1, offset);
    EDDY_TRY(eddy_parser_push_integer(parser, of->size, offset));
    EDDY_TRY(eddy_parser_push_call(parser, "*", 2, offset));
    return eddy_parser_push_call(parser, MAKERS[of->measure], 1, offset);
}

eddy_status eddy_parse_interval_cast(eddy_parser *parser) {
    eddy_expr *string = parser->operands.items[--parser->operands.count];
    eddy_status status =
        push_interval(parser, string->parts.value->bytes, NULL, string->parts.offset);
    eddy_expr_release(string);
    return status == EDDY_OK ? eddy_lexer_advance(&parser->lexer) : status;
}
