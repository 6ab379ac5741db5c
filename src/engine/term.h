// Terms: the graph between lazy arrays and a program. Equal terms are one term.
#pragma once

#include "array/function.h"

typedef enum eddy_op {
    EDDY_OP_TRUE,
    EDDY_OP_FALSE,
    EDDY_OP_LOAD,      // The rows of `array`, from `offset` on.
    EDDY_OP_LOAD_TEST, // `predicate`, handed down to the encodings of the load `subject`.
    EDDY_OP_TEST,      // `predicate` on the argument, which is also the `subject`. Nulls stay null.
    EDDY_OP_CALL,      // The strict function of the node `array`.
    EDDY_OP_NOT,
    EDDY_OP_TRUTH, // True where the argument is true, and never null.
    EDDY_OP_VALID, // True where the argument is not null.
    EDDY_OP_AND,
    EDDY_OP_OR,
    EDDY_OP_MASK, // A truth, and then the values to keep where it holds.
    EDDY_OP_CASE, // Truths and values in turn, and then the else.

    // The rest occur only as steps of a program.
    EDDY_OP_ROOT,       // The rows that the caller wants.
    EDDY_OP_WHERE_TRUE, // The step's own demand, narrowed by its argument.
    EDDY_OP_WHERE_NOT_TRUE,
    EDDY_OP_WHERE_NOT_FALSE,
    EDDY_OP_CHECK, // Raises those failures of a shared term that its demand asks for.
} eddy_op;

// Where a term already stands in the program being scheduled.
typedef struct eddy_placement {
    unsigned program; // The rest is stale unless this is the current one.
    unsigned copies;
    uint32_t step; // The latest copy, and the scope that it was computed in.
    uint32_t scope;
    size_t depth;
    uint32_t shared_step; // If not 0, a copy computed for all wanted rows.
    uint32_t record;      // If not 0, where that copy's failures wait.
} eddy_placement;

typedef struct eddy_term {
    eddy_op op;
    eddy_lane lane;
    const eddy_array *array;
    uint64_t offset;
    const eddy_predicate *predicate;
    struct eddy_term *subject;
    struct eddy_term **arguments;
    size_t argument_count;

    bool has_nulls;
    bool can_fail;
    bool is_free; // Cheaper to compute for every row than to work out its demand.
    bool raises;  // A cursor in it can fail, and cursors cannot put a failure off.
    bool
        is_unguarded; // A load stripped of its validity, which may hold garbage outside its demand.
    bool is_literal;  // The same in every row of every block.
    bool is_mapped;   // A load that is the only varying argument of some call.
    bool is_in_place; // A load of plain values, with a plain validity or none, that are in memory.
    bool is_bitwise;  // Nothing but logic on such loads, and on comparisons of them.

    struct eddy_term *previous; // The one made before. A term is made after its arguments.
    struct eddy_gate *gate;     // See circuit.h.
    uint64_t hash;
    struct eddy_term *next_in_bucket;
    size_t uses;
    struct eddy_term **operands; // See eddy_term_operands().
    size_t operand_count;
    const struct eddy_term *seen_by;   // The flattening that last met this term as an operand,
    const struct eddy_term *tested_by; // or as the subject of operand `test_index`.
    size_t test_index;
    eddy_placement placement;
} eddy_term;

// Start one as `{.arena = arena}`.
typedef struct eddy_terms {
    eddy_arena *arena;
    eddy_term **buckets;
    size_t bucket_count;
    size_t count;
    eddy_term *latest;
    struct eddy_lowered **lowered; // What each array became.
    size_t lowered_buckets;
    size_t lowered_count;
    unsigned program_count;
} eddy_terms;

// These fold constants, so the result may be another term than the one asked for.
eddy_status eddy_term_bit(eddy_term **out, eddy_terms *terms, bool value, eddy_error *err);
eddy_status eddy_term_load(eddy_term **out, eddy_terms *terms, const eddy_array *array,
                           uint64_t offset, bool is_unguarded, eddy_error *err);
// NOT, TRUTH or VALID.
eddy_status eddy_term_unary(eddy_term **out, eddy_terms *terms, eddy_op op, eddy_term *argument,
                            eddy_error *err);
// AND, OR or MASK.
eddy_status eddy_term_binary(eddy_term **out, eddy_terms *terms, eddy_op op, eddy_term *left,
                             eddy_term *right, eddy_error *err);
// CALL, with its `node`, or CASE.
eddy_status eddy_term_many(eddy_term **out, eddy_terms *terms, eddy_op op, eddy_lane lane,
                           const eddy_array *node, eddy_term **arguments, size_t count,
                           eddy_error *err);

// Whether tests of the term are handed down to encodings.
bool eddy_term_takes_tests(const eddy_term *term);

// Tests `subject`. A null gives false if eddy_term_takes_tests(), and otherwise stays null.
eddy_status eddy_term_test(eddy_term **out, eddy_terms *terms, eddy_term *subject,
                           const eddy_predicate *predicate, eddy_error *err);

// Sets the `operands` of an AND or OR: its arguments, with nested terms of the same kind flattened,
// repeats dropped, and the ranges that an AND asks of one subject merged.
eddy_status eddy_term_operands(eddy_terms *terms, eddy_term *term, eddy_error *err);

// What is asked of an array. All but the value are booleans that are never null.
typedef enum eddy_part {
    EDDY_PART_VALUE,
    EDDY_PART_VALIDITY,
    EDDY_PART_TRUTH,
    EDDY_PART_FALSITY,
} eddy_part;

// The term for one part of an array, holding only the work that this part needs.
eddy_status eddy_lower(eddy_term **out, eddy_terms *terms, const eddy_array *array, eddy_part part,
                       eddy_error *err);

static inline uint64_t eddy_hash_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ (hash >> 32);
}
