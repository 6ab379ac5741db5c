#include "engine/restate.h"

#include "functions/exact.h"

enum {
    MAX_CALLS = 8,
    MAX_BRANCHES = 8
};

// Inclusive, and empty if `low` is above `high`.
typedef struct range {
    eddy_i128 low;
    eddy_i128 high;
} range;

// Far beyond every value of 64 bits, and so as good as no end at all.
#define NO_END ((eddy_i128)1 << 126)

static eddy_i128 end_of(eddy_i256 end) {
    if (!eddy_i256_fits_i128(end))
        return eddy_i256_is_negative(end) ? -NO_END : NO_END;
    return EDDY_MAX(EDDY_MIN(eddy_i256_low(end), NO_END), -NO_END);
}

static range range_of(eddy_integer_range wide) {
    return (range){end_of(wide.low), end_of(wide.high)};
}

static range both(range left, range right) {
    return (range){EDDY_MAX(left.low, right.low), EDDY_MIN(left.high, right.high)};
}

static bool keeps_order(const eddy_term *term) {
    eddy_i128 result;
    if (term->op != EDDY_OP_CALL || eddy_array_function(term->array)->apply_in_order == NULL)
        return false;
    for (size_t i = 1; i < term->argument_count; i++) {
        if (!term->arguments[i]->is_literal)
            return false;
    }
    return eddy_array_function(term->array)->apply_in_order(&result, term->array, 0);
}

// The least argument whose result reaches `goal`, or one past them all.
static eddy_i128 first_reaching(const eddy_array *node, range arguments, eddy_i128 goal) {
    const eddy_function *function = eddy_array_function(node);
    eddy_i128 result;
    function->apply_in_order(&result, node, arguments.low);
    if (result >= goal)
        return arguments.low;
    function->apply_in_order(&result, node, arguments.high);
    if (result < goal)
        return arguments.high + 1;
    while (arguments.high - arguments.low > 1) {
        eddy_i128 middle = arguments.low + (arguments.high - arguments.low) / 2;
        function->apply_in_order(&result, node, middle);
        *(result >= goal ? &arguments.high : &arguments.low) = middle;
    }
    return arguments.high;
}

// The arguments that give `results` without failing.
static range arguments_for(const eddy_array *node, range results) {
    range all = range_of(eddy_stored_range(node->children[0]->dtype));
    results = both(results, range_of(eddy_stored_range(node->dtype)));
    return (range){first_reaching(node, all, results.low),
                   first_reaching(node, all, results.high + 1) - 1};
}

static eddy_status test_range(eddy_term **out, eddy_terms *terms, eddy_term *load, range values,
                              bool is_negated, eddy_error *err) {
    eddy_predicate *predicate = eddy_arena_allocate(terms->arena, sizeof *predicate);
    if (predicate == NULL)
        return eddy_fail_memory(err);
    *predicate =
        (eddy_predicate){.kind = EDDY_PREDICATE_INTEGER_RANGE,
                         .is_negated = is_negated,
                         .integers = {eddy_i256_of(values.low), eddy_i256_of(values.high)}};
    return eddy_term_test(out, terms, load, predicate, err);
}

// Folding may drop a condition, so none may be able to fail.
bool eddy_term_is_choice_of_loads(const eddy_term *term) {
    size_t count = term->argument_count;
    if (term->op != EDDY_OP_CASE || term->can_fail || count / 2 > MAX_BRANCHES)
        return false;
    for (size_t i = 1; i < count; i += 2) {
        if (!eddy_term_takes_tests(term->arguments[i]))
            return false;
    }
    return eddy_term_takes_tests(term->arguments[count - 1]);
}

static eddy_status first_row_passes(bool *out, const eddy_array *array,
                                    const eddy_predicate *predicate, eddy_binding *binding,
                                    eddy_error *err) {
    eddy_cursor *cursor = NULL;
    EDDY_TRY(eddy_cursor_open_test(&cursor, array, predicate, binding, err));
    eddy_vector outcome;
    EDDY_TRY(eddy_cursor_read(&outcome, cursor, &(eddy_rows){.count = 1}, err));
    *out = eddy_bit_get(outcome.data, 0);
    return EDDY_OK;
}

// A constant is tested now, so that the choice becomes plain logic, which prunes.
static eddy_status test_branch(eddy_term **out, eddy_terms *terms, eddy_term *value,
                               const eddy_predicate *predicate, eddy_error *err) {
    if (!value->is_literal || value->array->length == 0)
        return eddy_term_test(out, terms, value, predicate, err);
    eddy_context *context = terms->arena->context;
    eddy_reader reader = {.context = context, .isa = context->isa};
    eddy_binding binding = {.reader = &reader, .arena = {.context = context}};
    bool passes = false;
    eddy_status status = first_row_passes(&passes, value->array, predicate, &binding, err);
    eddy_arena_reset(&binding.arena);
    return status == EDDY_OK ? eddy_term_bit(out, terms, passes, err) : status;
}

// `chosen` where `condition` holds, and `*rest` elsewhere. None of them has nulls.
static eddy_status choose(eddy_term **rest, eddy_terms *terms, eddy_term *condition,
                          eddy_term *chosen, eddy_error *err) {
    bool is_known = chosen->op == EDDY_OP_TRUE || chosen->op == EDDY_OP_FALSE;
    eddy_term *known = is_known ? chosen : *rest;
    if (known->op != EDDY_OP_TRUE && known->op != EDDY_OP_FALSE)
        return eddy_term_many(rest, terms, EDDY_OP_CASE, EDDY_LANE_BIT, NULL,
                              (eddy_term *[]){condition, chosen, *rest}, 3, err);
    bool passes = known->op == EDDY_OP_TRUE;
    if (is_known != passes)
        EDDY_TRY(eddy_term_unary(&condition, terms, EDDY_OP_NOT, condition, err));
    return eddy_term_binary(rest, terms, passes ? EDDY_OP_OR : EDDY_OP_AND, condition,
                            is_known ? *rest : chosen, err);
}

static eddy_status restate_choice(eddy_term **out, eddy_terms *terms, const eddy_term *choice,
                                  const eddy_predicate *predicate, eddy_error *err) {
    size_t last = choice->argument_count - 1;
    EDDY_TRY(test_branch(out, terms, choice->arguments[last], predicate, err));
    for (size_t i = last; i > 0; i -= 2) {
        eddy_term *chosen = NULL;
        EDDY_TRY(test_branch(&chosen, terms, choice->arguments[i - 1], predicate, err));
        EDDY_TRY(choose(out, terms, choice->arguments[i - 2], chosen, err));
    }
    return EDDY_OK;
}

eddy_status eddy_term_restate(eddy_term **out, eddy_terms *terms, eddy_term *subject,
                              const eddy_predicate *predicate, eddy_error *err) {
    *out = NULL;
    if (eddy_term_is_choice_of_loads(subject))
        return restate_choice(out, terms, subject, predicate, err);
    if (predicate->kind != EDDY_PREDICATE_INTEGER_RANGE)
        return EDDY_OK;
    eddy_term *load = subject;
    for (int calls = 0; calls < MAX_CALLS && keeps_order(load); calls++)
        load = load->arguments[0];
    if (load == subject || !eddy_term_takes_tests(load))
        return EDDY_OK;

    range passing = range_of(predicate->integers), safe = {-NO_END, NO_END};
    for (const eddy_term *call = subject; call != load; call = call->arguments[0]) {
        passing = arguments_for(call->array, passing);
        safe = arguments_for(call->array, safe);
    }
    EDDY_TRY(test_range(out, terms, load, passing, predicate->is_negated, err));
    const eddy_array *column = (load->op == EDDY_OP_MASK ? load->arguments[1] : load)->array;
    range stored = range_of(eddy_stored_range(column->dtype));
    if (safe.low <= stored.low && safe.high >= stored.high)
        return EDDY_OK;

    // A row that fails must still do so. The function runs on those rows alone, which statistics
    // rule out almost everywhere.
    eddy_term *guard = NULL, *failing = NULL;
    if (predicate->is_negated) {
        EDDY_TRY(test_range(&guard, terms, load, safe, false, err));
        EDDY_TRY(eddy_term_binary(out, terms, EDDY_OP_AND, *out, guard, err));
    }
    EDDY_TRY(test_range(&guard, terms, load, safe, true, err));
    EDDY_TRY(eddy_term_test(&failing, terms, subject, predicate, err));
    EDDY_TRY(eddy_term_unary(&failing, terms, EDDY_OP_TRUTH, failing, err));
    EDDY_TRY(eddy_term_binary(&failing, terms, EDDY_OP_AND, guard, failing, err));
    return eddy_term_binary(out, terms, EDDY_OP_OR, *out, failing, err);
}
