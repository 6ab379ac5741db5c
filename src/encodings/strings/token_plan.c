#include "encodings/strings/token_plan.h"

#include "array/like.h"

enum {
    SHORTEST_RARE = 3 // A shorter literal is costly to find, and rules out few rows.
};

static void add_clue(eddy_token_plan *plan, eddy_clue_kind kind, eddy_bytes text) {
    if (text.size > 0)
        plan->clues[plan->clue_count++] = (eddy_clue){kind, text};
}

// For a predicate that only `members` pass.
static void plan_members(eddy_token_plan *plan, const eddy_bytes *members, size_t count) {
    size_t longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = EDDY_MAX(longest, members[i].size);
    if (longest < EDDY_LONGEST_TABLED) {
        plan->length_limit = longest + 1;
        for (size_t i = 0; i < count; i++)
            eddy_bit_put(plan->lengths, members[i].size, true);
    }
    if (count == 1) {
        add_clue(plan, EDDY_CLUE_STARTS_WITH, members[0]);
        plan->is_complete = plan->length_limit > 0;
    }
}

static void plan_range(eddy_token_plan *plan, const eddy_string_range *range) {
    if (eddy_string_range_is_one_value(range)) {
        plan_members(plan, &range->low, 1);
        return;
    }
    plan->is_complete = true;
    // Lengths alone decide any comparison with the empty string.
    bool is_all_but_empty = !range->has_high && range->low.size == 1 && range->low.data[0] == 0;
    bool is_none = range->has_high && range->high.size == 0;
    if (is_all_but_empty || is_none) {
        plan->length_limit = 1;
        plan->is_inverted = is_all_but_empty;
        eddy_bit_put(plan->lengths, 0, is_all_but_empty);
        return;
    }
    add_clue(plan, EDDY_CLUE_NOT_BELOW, range->low);
    if (range->has_high)
        add_clue(plan, EDDY_CLUE_BELOW, range->high);
}

// Where in a row the literal of a piece must lie.
static eddy_clue_kind kind_of_piece(const eddy_like *like, size_t index) {
    if (index == 0 && !like->pieces[0].is_open && like->pieces[0].skip == 0)
        return EDDY_CLUE_STARTS_WITH;
    return index + 1 == like->piece_count ? EDDY_CLUE_ENDS_WITH : EDDY_CLUE_CONTAINS;
}

// The literals at either end, and the two longest of the others.
static void plan_literals(eddy_token_plan *plan, const eddy_like *like) {
    eddy_bytes longest = {0};
    eddy_bytes second = {0};
    for (size_t i = 0; i < like->piece_count; i++) {
        eddy_bytes literal = like->pieces[i].literal;
        eddy_clue_kind kind = kind_of_piece(like, i);
        if (kind != EDDY_CLUE_CONTAINS) {
            add_clue(plan, kind, literal);
        } else if (literal.size > longest.size) {
            second = longest;
            longest = literal;
        } else if (literal.size > second.size) {
            second = literal;
        }
    }
    add_clue(plan, EDDY_CLUE_CONTAINS, longest);
    if (second.size >= SHORTEST_RARE)
        add_clue(plan, EDDY_CLUE_CONTAINS, second);
    plan->is_complete = like->shape != EDDY_LIKE_GENERAL;
}

static void plan_folded(eddy_token_plan *plan, const eddy_like *like) {
    plan->ignores_case = true;
    if (like->is_safe_as_ascii) {
        plan_literals(plan, like);
    } else {
        add_clue(plan, EDDY_CLUE_CONTAINS, like->lowered_needle);
    }
    plan->is_complete = like->is_decided_by_needle;
}

eddy_token_plan eddy_token_plan_for(const eddy_predicate *predicate) {
    eddy_token_plan plan = {0};
    if (predicate->kind == EDDY_PREDICATE_STRING_SET)
        plan_members(&plan, predicate->string_set.members, predicate->string_set.count);
    else if (predicate->kind == EDDY_PREDICATE_STRING_RANGE)
        plan_range(&plan, &predicate->strings);
    else if (predicate->like->shape == EDDY_LIKE_EXACT)
        plan_members(&plan, &predicate->like->needle, 1);
    else if (predicate->like->shape == EDDY_LIKE_FOLDED)
        plan_folded(&plan, predicate->like);
    else
        plan_literals(&plan, predicate->like);
    return plan;
}
