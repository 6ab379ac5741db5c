// From lazy arrays to terms, without recursion.
//
// A goal is one part of one array. Working on a goal asks for the goals that it depends on. Any
// that are not done go on the stack, and the goal is tried again after them.
#include "array/slice.h"
#include "engine/in_place.h"
#include "engine/restate.h"
#include "engine/term.h"

typedef struct eddy_lowered {
    const eddy_array *array;
    uint64_t offset; // Slices vanish into this.
    eddy_part part;
    eddy_term *term; // NULL until it is done.
    struct eddy_lowered *next_in_bucket;
    eddy_term **arguments;
    struct eddy_lowered *operands[2]; // Of binary(), so that the second try looks nothing up.
    eddy_predicate *predicate;        // If the array is a test of argument `tested`.
    size_t tested;
} goal;

typedef struct lowering {
    eddy_terms *terms;
    EDDY_LIST(goal *) stack;
    goal *current;
    bool is_waiting;
    eddy_error *err;
} lowering;

static goal **bucket_of(const eddy_terms *terms, const eddy_array *array, uint64_t offset) {
    return &terms->lowered[eddy_hash_mix((uintptr_t)array, offset << 40 ^ offset) &
                           (terms->lowered_buckets - 1)];
}

static void link_goal(eddy_terms *terms, goal *entry) {
    goal **bucket = bucket_of(terms, entry->array, entry->offset);
    entry->next_in_bucket = *bucket;
    *bucket = entry;
}

static eddy_status grow_buckets(eddy_terms *terms, eddy_error *err) {
    goal **old = terms->lowered;
    size_t old_count = terms->lowered_buckets;
    size_t count = old_count > 0 ? 8 * old_count : 32;
    goal **buckets = (goal **)eddy_arena_zeroed(terms->arena, count, sizeof(goal *));
    if (buckets == NULL)
        return eddy_fail_memory(err);
    terms->lowered = buckets;
    terms->lowered_buckets = count;
    for (size_t i = 0; i < old_count; i++) {
        for (goal *entry = old[i]; entry != NULL;) {
            goal *next = entry->next_in_bucket;
            link_goal(terms, entry);
            entry = next;
        }
    }
    return EDDY_OK;
}

static eddy_status find_goal(goal **out, eddy_terms *terms, const eddy_array *array,
                             uint64_t offset, eddy_part part, eddy_error *err) {
    if (array->encoding == &eddy_encoding_slice) {
        offset += eddy_slice_start(array);
        array = array->children[0];
    }
    if (terms->lowered_count == terms->lowered_buckets)
        EDDY_TRY(grow_buckets(terms, err));
    for (*out = *bucket_of(terms, array, offset); *out != NULL; *out = (*out)->next_in_bucket) {
        if ((*out)->array == array && (*out)->offset == offset && (*out)->part == part)
            return EDDY_OK;
    }
    *out = eddy_arena_allocate(terms->arena, sizeof(goal));
    if (*out == NULL)
        return eddy_fail_memory(err);
    **out = (goal){.array = array, .offset = offset, .part = part};
    link_goal(terms, *out);
    terms->lowered_count++;
    return EDDY_OK;
}

// Gives the goal's term, or NULL, and then the current goal must wait.
static eddy_status wait_for(eddy_term **out, lowering *state, goal *needed) {
    *out = needed->term;
    if (*out != NULL)
        return EDDY_OK;
    state->is_waiting = true;
    return eddy_list_push(state->terms->arena, &state->stack, state->err, needed);
}

// The same for a part of `array`.
static eddy_status need(eddy_term **out, lowering *state, const eddy_array *array, eddy_part part) {
    goal *needed = NULL;
    EDDY_TRY(find_goal(&needed, state->terms, array, state->current->offset, part, state->err));
    return wait_for(out, state, needed);
}

// Derives the current goal from its array's value, where there is no better way.
static eddy_status from_value(eddy_term **out, lowering *state) {
    eddy_part part = state->current->part;
    EDDY_TRY(need(out, state, state->current->array, EDDY_PART_VALUE));
    if (state->is_waiting)
        return EDDY_OK;
    if (part == EDDY_PART_FALSITY)
        EDDY_TRY(eddy_term_unary(out, state->terms, EDDY_OP_NOT, *out, state->err));
    return eddy_term_unary(out, state->terms,
                           part == EDDY_PART_VALIDITY ? EDDY_OP_VALID : EDDY_OP_TRUTH, *out,
                           state->err);
}

static eddy_status binary(eddy_term **out, lowering *state, eddy_op op, const eddy_array *left,
                          eddy_part left_part, const eddy_array *right, eddy_part right_part) {
    eddy_term *first = NULL;
    eddy_term *second = NULL;
    goal **operands = state->current->operands;
    if (operands[1] == NULL) {
        uint64_t offset = state->current->offset;
        EDDY_TRY(find_goal(&operands[0], state->terms, left, offset, left_part, state->err));
        EDDY_TRY(find_goal(&operands[1], state->terms, right, offset, right_part, state->err));
    }
    EDDY_TRY(wait_for(&first, state, operands[0]));
    EDDY_TRY(wait_for(&second, state, operands[1]));
    return first && second ? eddy_term_binary(out, state->terms, op, first, second, state->err)
                           : EDDY_OK;
}

// A lazy validity joins the program, where it can share work, instead of running as one of its own.
static eddy_status lower_masked_leaf(eddy_term **out, lowering *state) {
    const eddy_array *array = state->current->array;
    eddy_term *mask = NULL;
    EDDY_TRY(need(&mask, state, array->validity, EDDY_PART_TRUTH));
    if (mask == NULL)
        return EDDY_OK;
    eddy_array_parts parts = eddy_array_parts_of(array);
    parts.validity = NULL;
    parts.can_fail = false;
    eddy_array *bare = NULL;
    EDDY_TRY(eddy_array_make(&bare, array->context, &parts, state->err));
    EDDY_TRY(eddy_array_tie(state->terms->arena, bare, state->err));
    EDDY_TRY(eddy_term_load(out, state->terms, bare, state->current->offset, true, state->err));
    return eddy_term_binary(out, state->terms, EDDY_OP_MASK, mask, *out, state->err);
}

static bool has_lazy_mask(const eddy_array *leaf) {
    return leaf->validity != NULL && leaf->encoding->mask_rule &&
           eddy_array_function(leaf->validity) != NULL;
}

static eddy_status lower_leaf(eddy_term **out, lowering *state) {
    const goal *current = state->current;
    const eddy_array *array = current->array;
    if (current->part == EDDY_PART_VALUE) {
        if (has_lazy_mask(array))
            return lower_masked_leaf(out, state);
        return eddy_term_load(out, state->terms, array, current->offset, false, state->err);
    }
    if (current->part != EDDY_PART_VALIDITY)
        return from_value(out, state);
    if (eddy_array_has_only_own_nulls(array) && eddy_array_is_in_place(array->validity))
        return eddy_term_load(out, state->terms, array->validity, current->offset, false,
                              state->err);
    if (eddy_array_has_only_own_nulls(array))
        return need(out, state, array->validity, EDDY_PART_TRUTH);
    EDDY_TRY(eddy_term_load(out, state->terms, array, current->offset, false, state->err));
    return eddy_term_test(out, state->terms, *out, &EDDY_IS_VALID, state->err);
}

static bool is_bare_leaf(const eddy_array *array) {
    return eddy_array_function(array) == NULL && array->encoding != &eddy_encoding_slice &&
           !has_lazy_mask(array);
}

// Asks for `part` of each argument, but for the truth of a CASE's conditions.
static eddy_status need_arguments(lowering *state, eddy_part part, bool is_case) {
    goal *current = state->current;
    size_t count = current->array->child_count;
    if (current->arguments == NULL)
        current->arguments =
            (eddy_term **)eddy_arena_zeroed(state->terms->arena, count, sizeof(eddy_term *));
    if (current->arguments == NULL)
        return eddy_fail_memory(state->err);
    for (size_t i = 0; i < count; i++) {
        bool is_condition = is_case && i % 2 == 0 && i + 1 < count;
        eddy_part wanted = is_condition ? EDDY_PART_TRUTH : part;
        const eddy_array *child = current->array->children[i];
        eddy_term **argument = &current->arguments[i];
        if (*argument != NULL)
            continue;
        // A load needs no goal, so a call on columns is lowered at the first try.
        if (wanted == EDDY_PART_VALUE && is_bare_leaf(child))
            EDDY_TRY(
                eddy_term_load(argument, state->terms, child, current->offset, false, state->err));
        else
            EDDY_TRY(need(argument, state, child, wanted));
    }
    return EDDY_OK;
}

static eddy_status strict_validity(eddy_term **out, lowering *state) {
    EDDY_TRY(need_arguments(state, EDDY_PART_VALIDITY, false));
    if (state->is_waiting)
        return EDDY_OK;
    *out = state->current->arguments[0];
    for (size_t i = 1; i < state->current->array->child_count; i++)
        EDDY_TRY(eddy_term_binary(out, state->terms, EDDY_OP_AND, *out,
                                  state->current->arguments[i], state->err));
    return EDDY_OK;
}

static eddy_status lower_test(eddy_term **out, lowering *state) {
    const goal *current = state->current;
    eddy_term *subject = NULL;
    EDDY_TRY(need(&subject, state, current->array->children[current->tested], EDDY_PART_VALUE));
    if (subject == NULL)
        return EDDY_OK;
    bool goes_down = eddy_term_takes_tests(subject) || eddy_term_is_choice_of_loads(subject);
    if (goes_down && current->part == EDDY_PART_VALUE)
        return binary(out, state, EDDY_OP_MASK, current->array, EDDY_PART_VALIDITY, current->array,
                      EDDY_PART_TRUTH);
    current->predicate->is_negated ^= current->part == EDDY_PART_FALSITY;
    if (current->part != EDDY_PART_VALUE) {
        EDDY_TRY(eddy_term_restate(out, state->terms, subject, current->predicate, state->err));
        if (*out != NULL)
            return EDDY_OK;
    }
    EDDY_TRY(eddy_term_test(out, state->terms, subject, current->predicate, state->err));
    if (current->part == EDDY_PART_VALUE)
        return EDDY_OK;
    return eddy_term_unary(out, state->terms, EDDY_OP_TRUTH, *out, state->err);
}

static eddy_status find_predicate(lowering *state, const eddy_function *function) {
    goal *current = state->current;
    if (function->as_predicate == NULL || current->predicate != NULL || current->arguments != NULL)
        return EDDY_OK;
    eddy_predicate predicate;
    current->tested = SIZE_MAX;
    EDDY_TRY(function->as_predicate(&predicate, &current->tested, current->array,
                                    state->terms->arena, state->err));
    if (current->tested == SIZE_MAX)
        return EDDY_OK;
    current->predicate = eddy_arena_allocate(state->terms->arena, sizeof predicate);
    if (current->predicate == NULL)
        return eddy_fail_memory(state->err);
    *current->predicate = predicate;
    return EDDY_OK;
}

// Runs the function's kernel, whichever part is wanted.
static eddy_status lower_call(eddy_term **out, lowering *state) {
    const goal *current = state->current;
    const eddy_array *node = current->array;
    if (current->part != EDDY_PART_VALUE)
        return from_value(out, state);
    EDDY_TRY(need_arguments(state, EDDY_PART_VALUE, false));
    if (state->is_waiting)
        return EDDY_OK;
    return eddy_term_many(out, state->terms, EDDY_OP_CALL, node->dtype->lane, node,
                          current->arguments, node->child_count, state->err);
}

static eddy_status lower_strict(eddy_term **out, lowering *state, const eddy_function *function) {
    const goal *current = state->current;
    const eddy_array *node = current->array;
    if (current->part == EDDY_PART_VALIDITY)
        return strict_validity(out, state);
    if (function->is_identity != NULL && function->is_identity(node))
        return need(out, state, node->children[0], current->part);
    EDDY_TRY(find_predicate(state, function));
    if (current->predicate != NULL)
        return lower_test(out, state);
    return lower_call(out, state);
}

// A filter asks only where a condition is true, and that needs no nulls: De Morgan's laws carry the
// question down to the tests.
static eddy_status lower_logic(eddy_term **out, lowering *state, bool is_and) {
    eddy_part part = state->current->part;
    eddy_array *const *arguments = state->current->array->children;
    if (part == EDDY_PART_VALIDITY)
        return from_value(out, state);
    eddy_op op = is_and != (part == EDDY_PART_FALSITY) ? EDDY_OP_AND : EDDY_OP_OR;
    return binary(out, state, op, arguments[0], part, arguments[1], part);
}

static eddy_status lower_not(eddy_term **out, lowering *state) {
    eddy_part part = state->current->part;
    const eddy_array *argument = state->current->array->children[0];
    if (part == EDDY_PART_TRUTH || part == EDDY_PART_FALSITY)
        return need(out, state, argument,
                    part == EDDY_PART_TRUTH ? EDDY_PART_FALSITY : EDDY_PART_TRUTH);
    EDDY_TRY(need(out, state, argument, part));
    if (state->is_waiting || part == EDDY_PART_VALIDITY)
        return EDDY_OK;
    return eddy_term_unary(out, state->terms, EDDY_OP_NOT, *out, state->err);
}

static eddy_status lower_case(eddy_term **out, lowering *state) {
    const goal *current = state->current;
    EDDY_TRY(need_arguments(state, current->part, true));
    if (state->is_waiting)
        return EDDY_OK;
    eddy_lane lane = current->part == EDDY_PART_VALUE ? current->array->dtype->lane : EDDY_LANE_BIT;
    return eddy_term_many(out, state->terms, EDDY_OP_CASE, lane, NULL, current->arguments,
                          current->array->child_count, state->err);
}

// Sets `*out`, unless the goal has to wait.
static eddy_status work_on_goal(eddy_term **out, lowering *state) {
    const eddy_array *array = state->current->array;
    eddy_part part = state->current->part;
    bool is_all_null = array->validity_kind == EDDY_ALL_INVALID;
    if (is_all_null
            ? part != EDDY_PART_VALUE
            : part == EDDY_PART_VALIDITY && eddy_validity_has_no_nulls(array->validity_kind))
        return eddy_term_bit(out, state->terms, !is_all_null, state->err);
    const eddy_function *function = eddy_array_function(array);
    if (function == NULL || is_all_null)
        return lower_leaf(out, state);

    switch (function->null_class) {
    case EDDY_CLASS_STRICT:
        return lower_strict(out, state, function);
    case EDDY_CLASS_ADDS_NULLS:
        return lower_call(out, state);
    case EDDY_CLASS_AND:
    case EDDY_CLASS_OR:
        return lower_logic(out, state, function->null_class == EDDY_CLASS_AND);
    case EDDY_CLASS_NOT:
        return lower_not(out, state);
    case EDDY_CLASS_VALIDITY:
        if (part == EDDY_PART_FALSITY)
            return from_value(out, state);
        return need(out, state, array->children[0], EDDY_PART_VALIDITY);
    case EDDY_CLASS_MASK:
        return binary(out, state, part == EDDY_PART_VALUE ? EDDY_OP_MASK : EDDY_OP_AND,
                      array->children[1], EDDY_PART_TRUTH, array->children[0], part);
    case EDDY_CLASS_CASE:
        return lower_case(out, state);
    }
    return eddy_fail(state->err, EDDY_EINVAL, "the function %s has an unknown null class",
                     function->id);
}

eddy_status eddy_lower(eddy_term **out, eddy_terms *terms, const eddy_array *array, eddy_part part,
                       eddy_error *err) {
    lowering state = {.terms = terms, .err = err};
    goal *root = NULL;
    EDDY_TRY(find_goal(&root, terms, array, 0, part, err));
    for (state.current = root; root->term == NULL;) {
        state.is_waiting = false;
        eddy_term *term = state.current->term;
        if (term == NULL)
            EDDY_TRY(work_on_goal(&term, &state));
        if (!state.is_waiting) {
            state.current->term = term;
            state.stack.count -= state.stack.count > 0;
        }
        state.current = state.stack.count > 0 ? state.stack.items[state.stack.count - 1] : root;
    }
    *out = root->term;
    return EDDY_OK;
}
