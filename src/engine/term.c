#include "engine/term.h"

#include "array/constant.h"
#include "engine/in_place.h"

static uint64_t hash_scalar(const eddy_scalar *scalar) {
    uint64_t hash = eddy_hash_mix(scalar->number.integer.limbs[0], scalar->item_count);
    for (size_t i = 0; i < EDDY_MIN(scalar->bytes.size, 64); i++)
        hash = eddy_hash_mix(hash, scalar->bytes.data[scalar->bytes.size - 1 - i]);
    return hash;
}

static uint64_t hash_predicate(const eddy_predicate *predicate) {
    if (predicate->kind == EDDY_PREDICATE_INTEGER_RANGE)
        return eddy_hash_mix(predicate->integers.low.limbs[0] * 31,
                             predicate->integers.high.limbs[0]);
    if (predicate->kind == EDDY_PREDICATE_FLOAT_RANGE)
        return eddy_hash_mix(eddy_load_u64(&predicate->floats.low) >> 1,
                             eddy_load_u64(&predicate->floats.high));
    return (uintptr_t)predicate;
}

static uint64_t hash_term(const eddy_term *term) {
    uint64_t hash = eddy_hash_mix(term->op + (term->offset << 8), (uintptr_t)term->subject);
    if (term->predicate != NULL)
        hash = eddy_hash_mix(hash, hash_predicate(term->predicate));
    if (term->op == EDDY_OP_LOAD)
        hash = eddy_hash_mix(hash, eddy_array_as_constant(term->array)
                                       ? hash_scalar(term->array->scalar)
                                       : (uintptr_t)term->array);
    for (size_t i = 0; i < term->argument_count; i++)
        hash = eddy_hash_mix(hash, (uintptr_t)term->arguments[i]);
    return hash;
}

static bool same_scalar(const eddy_scalar *left, const eddy_scalar *right) {
    return left == right || (left != NULL && right != NULL && eddy_scalar_identical(left, right));
}

static bool same_call(const eddy_array *left, const eddy_array *right) {
    // The arguments' terms do not settle their dtypes, since a widening cast has no term.
    for (size_t i = 0; i < left->child_count; i++) {
        if (!eddy_dtype_same_type(left->children[i]->dtype, right->children[i]->dtype))
            return false;
    }
    return eddy_array_function(left) == eddy_array_function(right) &&
           eddy_function_options(left) == eddy_function_options(right) &&
           eddy_dtype_same_type(left->dtype, right->dtype) &&
           same_scalar(left->scalar, right->scalar);
}

static bool same_term(const eddy_term *left, const eddy_term *right) {
    if (left->hash != right->hash || left->op != right->op || left->lane != right->lane ||
        left->offset != right->offset || left->subject != right->subject ||
        left->argument_count != right->argument_count)
        return false;
    for (size_t i = 0; i < left->argument_count; i++) {
        if (left->arguments[i] != right->arguments[i])
            return false;
    }
    if (left->predicate != NULL)
        return eddy_predicate_equal(left->predicate, right->predicate);
    if (left->array == right->array)
        return true;
    if (left->op == EDDY_OP_CALL)
        return same_call(left->array, right->array);
    return eddy_array_as_constant(left->array) &&
           same_scalar(left->array->scalar, eddy_array_as_constant(right->array));
}

static void link_term(eddy_term **buckets, size_t bucket_count, eddy_term *term) {
    eddy_term **bucket = &buckets[term->hash & (bucket_count - 1)];
    term->next_in_bucket = *bucket;
    *bucket = term;
}

static eddy_status grow_buckets(eddy_terms *terms, eddy_error *err) {
    size_t count = terms->bucket_count > 0 ? 8 * terms->bucket_count : 32;
    eddy_term **buckets = (eddy_term **)eddy_arena_zeroed(terms->arena, count, sizeof(eddy_term *));
    if (buckets == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < terms->bucket_count; i++) {
        for (eddy_term *term = terms->buckets[i]; term != NULL;) {
            eddy_term *next = term->next_in_bucket;
            link_term(buckets, count, term);
            term = next;
        }
    }
    terms->buckets = buckets;
    terms->bucket_count = count;
    return EDDY_OK;
}

// Gives the term that equals `wanted`, adding a copy if there is none.
static eddy_status intern(eddy_term **out, eddy_terms *terms, eddy_term *wanted, eddy_error *err) {
    if (terms->count == terms->bucket_count)
        EDDY_TRY(grow_buckets(terms, err));
    wanted->hash = hash_term(wanted);
    for (*out = terms->buckets[wanted->hash & (terms->bucket_count - 1)]; *out != NULL;
         *out = (*out)->next_in_bucket) {
        if (same_term(*out, wanted))
            return EDDY_OK;
    }
    eddy_term *term = eddy_arena_allocate(terms->arena, sizeof *term + wanted->argument_count *
                                                                           sizeof(eddy_term *));
    if (term == NULL)
        return eddy_fail_memory(err);
    *term = *wanted;
    term->arguments = (eddy_term **)(term + 1);
    for (size_t i = 0; i < term->argument_count; i++) {
        eddy_term *argument = term->arguments[i] = wanted->arguments[i];
        argument->uses++;
        term->can_fail |= argument->can_fail;
        term->raises |= argument->raises;
        term->is_bitwise &= argument->is_bitwise || term->op == EDDY_OP_CALL;
    }
    term->previous = terms->latest;
    terms->latest = term;
    link_term(terms->buckets, terms->bucket_count, term);
    terms->count++;
    *out = term;
    return EDDY_OK;
}

static bool is_bit(const eddy_term *term) {
    return term->op == EDDY_OP_TRUE || term->op == EDDY_OP_FALSE;
}

eddy_status eddy_term_bit(eddy_term **out, eddy_terms *terms, bool value, eddy_error *err) {
    eddy_term term = {.op = value ? EDDY_OP_TRUE : EDDY_OP_FALSE,
                      .lane = EDDY_LANE_BIT,
                      .is_free = true,
                      .is_literal = true,
                      .is_bitwise = true};
    return intern(out, terms, &term, err);
}

eddy_status eddy_term_load(eddy_term **out, eddy_terms *terms, const eddy_array *array,
                           uint64_t offset, bool is_unguarded, eddy_error *err) {
    const eddy_scalar *constant = eddy_array_as_constant(array);
    if (constant != NULL && !constant->is_null && array->dtype->lane == EDDY_LANE_BIT)
        return eddy_term_bit(out, terms, eddy_array_is_always(array, true), err);
    bool is_all_null = array->validity_kind == EDDY_ALL_INVALID;
    bool is_plain = array->encoding->is_free_to_read &&
                    (array->validity == NULL || array->validity->encoding->is_free_to_read);
    bool is_in_place = eddy_array_is_in_place(array);
    eddy_term term = {
        .op = EDDY_OP_LOAD,
        .lane = array->dtype->lane,
        .array = array,
        .offset = constant != NULL ? 0 : offset,
        .has_nulls = !eddy_validity_has_no_nulls(array->validity_kind),
        .can_fail = array->can_fail && !is_all_null,
        .raises = array->can_fail && !is_all_null,
        .is_free = is_all_null || (is_plain && !is_unguarded && !array->can_fail),
        .is_unguarded = is_unguarded,
        .is_literal = constant != NULL && array->validity == NULL,
        .is_in_place = is_in_place,
        .is_bitwise = is_in_place && array->dtype->lane == EDDY_LANE_BIT,
    };
    return intern(out, terms, &term, err);
}

eddy_status eddy_term_unary(eddy_term **out, eddy_terms *terms, eddy_op op, eddy_term *argument,
                            eddy_error *err) {
    if (op == EDDY_OP_VALID && !argument->has_nulls)
        return eddy_term_bit(out, terms, true, err);
    if (op == EDDY_OP_NOT && is_bit(argument))
        return eddy_term_bit(out, terms, argument->op == EDDY_OP_FALSE, err);
    if ((op == EDDY_OP_TRUTH && !argument->has_nulls) ||
        (op == EDDY_OP_NOT && argument->op == EDDY_OP_NOT)) {
        *out = op == EDDY_OP_NOT ? argument->arguments[0] : argument;
        return EDDY_OK;
    }
    eddy_term term = {
        .op = op,
        .lane = EDDY_LANE_BIT,
        .arguments = &argument,
        .argument_count = 1,
        .has_nulls = op == EDDY_OP_NOT && argument->has_nulls,
        .is_free = argument->is_free,
        .is_bitwise = true,
    };
    return intern(out, terms, &term, err);
}

// Returns whether the result is one of the operands, and then sets `*out`.
static bool fold_binary(eddy_term **out, eddy_op op, eddy_term *left, eddy_term *right) {
    if (op == EDDY_OP_MASK) {
        *out = right;
        return left->op == EDDY_OP_TRUE;
    }
    eddy_op decisive = op == EDDY_OP_AND ? EDDY_OP_FALSE : EDDY_OP_TRUE;
    if (is_bit(left))
        *out = left->op == decisive ? left : right;
    else
        *out = right->op == decisive ? right : left;
    return is_bit(left) || is_bit(right) || left == right;
}

eddy_status eddy_term_binary(eddy_term **out, eddy_terms *terms, eddy_op op, eddy_term *left,
                             eddy_term *right, eddy_error *err) {
    if (fold_binary(out, op, left, right))
        return EDDY_OK;
    eddy_term *arguments[] = {left, right};
    eddy_term term = {
        .op = op,
        .lane = right->lane,
        .arguments = arguments,
        .argument_count = 2,
        .has_nulls = op == EDDY_OP_MASK || left->has_nulls || right->has_nulls,
        .is_bitwise = true,
    };
    return intern(out, terms, &term, err);
}

// Tells a load that a call depends on it alone, and so could run on its runs or patches.
static void note_mapping(eddy_term *const *arguments, size_t count) {
    eddy_term *varying = NULL;
    for (size_t i = 0; i < count; i++) {
        if (arguments[i]->is_literal)
            continue;
        if (varying != NULL && varying != arguments[i])
            return;
        varying = arguments[i];
    }
    if (varying != NULL)
        (varying->op == EDDY_OP_MASK ? varying->arguments[1] : varying)->is_mapped = true;
}

// Whether a circuit can run the call. A widening cast has no term, so the lanes may differ.
static bool is_flat_call(const eddy_array *node, eddy_term *const *arguments) {
    if (eddy_array_function(node)->run_flat == NULL)
        return false;
    eddy_lane lane = node->children[0]->dtype->lane;
    return eddy_lane_has_kernels(lane) && arguments[0]->is_in_place && arguments[0]->lane == lane &&
           arguments[1]->is_in_place && arguments[1]->lane == lane;
}

eddy_status eddy_term_many(eddy_term **out, eddy_terms *terms, eddy_op op, eddy_lane lane,
                           const eddy_array *node, eddy_term **arguments, size_t count,
                           eddy_error *err) {
    if (op == EDDY_OP_CASE && count == 3) {
        const eddy_term *otherwise = arguments[2];
        if (otherwise->op == EDDY_OP_FALSE && !arguments[1]->has_nulls)
            return eddy_term_binary(out, terms, EDDY_OP_AND, arguments[0], arguments[1], err);
        if (otherwise->op == EDDY_OP_LOAD && otherwise->array->validity_kind == EDDY_ALL_INVALID)
            return eddy_term_binary(out, terms, EDDY_OP_MASK, arguments[0], arguments[1], err);
    }
    eddy_term term = {
        .op = op,
        .lane = lane,
        .array = node,
        .arguments = arguments,
        .argument_count = count,
        .has_nulls = node != NULL && eddy_array_function(node)->null_class == EDDY_CLASS_ADDS_NULLS,
        .can_fail = node != NULL && node->can_fail,
        .is_bitwise = op == EDDY_OP_CALL && is_flat_call(node, arguments),
    };
    for (size_t i = 0; i < count; i++)
        term.has_nulls |= arguments[i]->has_nulls;
    if (op == EDDY_OP_CALL)
        note_mapping(arguments, count);
    return intern(out, terms, &term, err);
}

bool eddy_term_takes_tests(const eddy_term *term) {
    return (term->op == EDDY_OP_MASK ? term->arguments[1] : term)->op == EDDY_OP_LOAD;
}

// Whether a circuit can run the test.
static bool is_flat_test(const eddy_term *subject, const eddy_predicate *predicate) {
    if (predicate->kind == EDDY_PREDICATE_INTEGER_RANGE)
        return subject->is_in_place && subject->lane <= EDDY_LANE_I64;
    return predicate->kind == EDDY_PREDICATE_FLOAT_RANGE && subject->is_in_place &&
           subject->lane == EDDY_LANE_F64;
}

static eddy_status plain_test(eddy_term **out, eddy_terms *terms, eddy_term *subject,
                              const eddy_predicate *predicate, eddy_error *err) {
    bool goes_down = subject->op == EDDY_OP_LOAD;
    eddy_term term = {
        .op = goes_down ? EDDY_OP_LOAD_TEST : EDDY_OP_TEST,
        .lane = EDDY_LANE_BIT,
        .predicate = predicate,
        .subject = subject,
        .arguments = &subject,
        .argument_count = goes_down ? 0 : 1,
        .has_nulls = !goes_down && subject->has_nulls,
        .can_fail = subject->can_fail,
        .raises = subject->raises,
        .is_unguarded = subject->is_unguarded,
        .is_bitwise = is_flat_test(subject, predicate),
    };
    return intern(out, terms, &term, err);
}

eddy_status eddy_term_test(eddy_term **out, eddy_terms *terms, eddy_term *subject,
                           const eddy_predicate *predicate, eddy_error *err) {
    if (subject->op != EDDY_OP_MASK || !eddy_term_takes_tests(subject))
        return plain_test(out, terms, subject, predicate, err);
    EDDY_TRY(plain_test(out, terms, subject->arguments[1], predicate, err));
    return eddy_term_binary(out, terms, EDDY_OP_AND, subject->arguments[0], *out, err);
}

typedef EDDY_LIST(eddy_term *) term_list;

// Folds `test` into an earlier test of the same subject, if one predicate can say both.
static eddy_status merge_test(bool *merged, eddy_terms *terms, term_list *operands,
                              const eddy_term *test, eddy_error *err) {
    eddy_term **earlier = &operands->items[test->subject->test_index];
    eddy_predicate both = *(*earlier)->predicate;
    *merged = eddy_predicate_intersect(&both, test->predicate);
    if (!*merged)
        return EDDY_OK;
    eddy_predicate *kept = eddy_arena_allocate(terms->arena, sizeof *kept);
    if (kept == NULL)
        return eddy_fail_memory(err);
    *kept = both;
    return plain_test(earlier, terms, test->subject, kept, err);
}

static eddy_status add_operand(eddy_terms *terms, const eddy_term *whole, term_list *operands,
                               eddy_term *operand, eddy_error *err) {
    if (operand->seen_by == whole)
        return EDDY_OK;
    operand->seen_by = whole;
    if (whole->op == EDDY_OP_AND && operand->subject != NULL) {
        bool merged = false;
        if (operand->subject->tested_by == whole && operands->count > 0)
            EDDY_TRY(merge_test(&merged, terms, operands, operand, err));
        if (merged)
            return EDDY_OK;
        operand->subject->tested_by = whole;
        operand->subject->test_index = operands->count;
    }
    return eddy_list_push(terms->arena, operands, err, operand);
}

eddy_status eddy_term_operands(eddy_terms *terms, eddy_term *term, eddy_error *err) {
    if (term->operands != NULL)
        return EDDY_OK;
    term_list operands = {0};
    term_list pending = {0};
    EDDY_TRY(eddy_list_push(terms->arena, &pending, err, term));
    while (pending.count > 0) {
        eddy_term *next = pending.items[--pending.count];
        // A shared term stays whole, or flattening could take exponential time.
        if (next == term || (next->op == term->op && next->uses == 1)) {
            EDDY_TRY(eddy_list_push(terms->arena, &pending, err, next->arguments[1]));
            EDDY_TRY(eddy_list_push(terms->arena, &pending, err, next->arguments[0]));
        } else {
            EDDY_TRY(add_operand(terms, term, &operands, next, err));
        }
    }
    term->operands = operands.items;
    term->operand_count = operands.count;
    return EDDY_OK;
}
