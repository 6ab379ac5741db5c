#include "engine/circuit.h"

#include "engine/in_place.h"
#include "kernels/bits.h"
#include "kernels/logic.h"
#include "kernels/match.h"

enum {
    MOST_WORDS = 8 * EDDY_BLOCK_WORDS, // Of a bitmap in one run: a few dozen fit the first cache.
    MOST_BYTES = 256 << 10             // Of all slots together, unless each is down to a block.
};

// A term's place in a circuit.
typedef struct eddy_gate {
    const eddy_term *term;
    struct eddy_gate *next;
    const struct eddy_gate *left;
    const struct eddy_gate *right;
    size_t slot; // Room for values and validity, which gates that never overlap share.
    const uint64_t *values;
    const uint64_t *valid; // All ones where the term has no nulls.
} eddy_gate;

struct eddy_circuit {
    eddy_reader *reader;
    eddy_gate *first;
    const eddy_gate *output;
    size_t gate_count;
    size_t slot_count;
    size_t words;      // Of each bitmap in `storage`.
    uint64_t *storage; // Ones, and then two bitmaps for each slot.
};

typedef struct wiring {
    eddy_circuit *circuit;
    eddy_gate *gates;
    size_t *free_slots;
    size_t free_count;
} wiring;

static eddy_gate *gate_of(wiring *state, eddy_term *term) {
    if (term->gate == NULL) {
        eddy_circuit *circuit = state->circuit;
        term->gate = &state->gates[circuit->gate_count++];
        size_t slot =
            state->free_count > 0 ? state->free_slots[--state->free_count] : circuit->slot_count++;
        *term->gate = (eddy_gate){.term = term, .slot = slot};
    }
    return term->gate;
}

// Going back from the output meets each term's last user first, and the term itself after them all.
static void wire(wiring *state, eddy_term *output) {
    state->circuit->output = gate_of(state, output);
    for (eddy_term *term = output; term != NULL; term = term->previous) {
        eddy_gate *gate = term->gate;
        if (gate == NULL)
            continue;
        size_t input_count = term->op != EDDY_OP_CALL ? term->argument_count : 0;
        if (input_count > 0)
            gate->left = gate_of(state, term->arguments[0]);
        if (input_count > 1)
            gate->right = gate_of(state, term->arguments[1]);
        state->free_slots[state->free_count++] = gate->slot;
        gate->next = state->circuit->first;
        state->circuit->first = gate;
    }
}

static size_t padded_words(uint64_t rows) {
    return eddy_align_up(eddy_words_for(rows), EDDY_LOGIC_WORDS);
}

eddy_status eddy_circuit_new(eddy_circuit **out, eddy_terms *terms, eddy_term *output,
                             uint64_t rows, eddy_reader *reader, eddy_error *err) {
    eddy_circuit *circuit = eddy_arena_allocate(terms->arena, sizeof *circuit);
    wiring state = {
        .circuit = circuit,
        .gates = eddy_arena_allocate(terms->arena, terms->count * sizeof(eddy_gate)),
        .free_slots = eddy_arena_allocate(terms->arena, terms->count * sizeof(size_t)),
    };
    if (circuit == NULL || state.gates == NULL || state.free_slots == NULL)
        return eddy_fail_memory(err);
    *circuit = (eddy_circuit){.reader = reader};
    wire(&state, output);

    size_t bytes_per_word = (1 + 2 * circuit->slot_count) * sizeof(uint64_t);
    size_t words = MOST_WORDS;
    while (words > EDDY_BLOCK_WORDS && words * bytes_per_word > MOST_BYTES)
        words /= 2;
    circuit->words = EDDY_MIN(words, padded_words(rows));
    circuit->storage = eddy_arena_allocate(terms->arena, circuit->words * bytes_per_word);
    if (circuit->storage == NULL)
        return eddy_fail_memory(err);
    memset(circuit->storage, 0xff, circuit->words * sizeof(uint64_t));
    *out = circuit;
    return EDDY_OK;
}

// The rows of one run.
typedef struct stretch {
    uint64_t start;
    size_t count;
    size_t words;
    eddy_isa isa;
} stretch;

static void load(eddy_gate *gate, uint64_t *values, uint64_t *valid, const stretch *rows) {
    const eddy_array *array = gate->term->array;
    uint64_t start = rows->start + gate->term->offset;
    gate->values = eddy_in_place_bits(values, rows->words, array, start, rows->count);
    if (array->validity != NULL)
        gate->valid = eddy_in_place_bits(valid, rows->words, array->validity, start, rows->count);
}

static const void *numbers_of(const eddy_term *load, const stretch *rows) {
    return load->array->buffers[0].data +
           ((rows->start + load->offset) << eddy_lane_log2(load->lane));
}

// Clears the rows of `bits` that are null in a load. `spare` has room for a bitmap.
static void clear_nulls(uint64_t *bits, uint64_t *spare, const eddy_term *load,
                        const stretch *rows) {
    const eddy_array *validity = load->array->validity;
    if (validity == NULL)
        return;
    const uint64_t *valid =
        eddy_in_place_bits(spare, rows->words, validity, rows->start + load->offset, rows->count);
    eddy_logic_kernels_for(rows->isa)->combine(bits, bits, valid, 0, rows->words);
}

static void test_range(uint64_t *out, const eddy_term *test, const stretch *rows) {
    const eddy_match_kernels *match = eddy_match_kernels_for(rows->isa);
    const void *numbers = numbers_of(test->subject, rows);
    const eddy_float_range *floats = &test->predicate->floats;
    eddy_lane lane = test->subject->lane;
    eddy_i128 low = 0;
    eddy_i128 high = 0;
    if (lane == EDDY_LANE_F64)
        match->range_f64(out, numbers, rows->count, floats->low, floats->high, floats->with_nan);
    else if (eddy_integer_range_clamp(&low, &high, &test->predicate->integers, lane))
        match->range[eddy_lane_log2(lane)](out, numbers, rows->count, (uint64_t)low,
                                           (uint64_t)(high - low));
    else
        memset(out, 0, rows->words * sizeof *out);
    if (test->predicate->is_negated)
        eddy_bit_kernels_for(rows->isa)->invert(out, out, rows->count);
}

// A test or a call, whose kernels take any number of rows.
static void compare(eddy_gate *gate, uint64_t *values, uint64_t *valid, const stretch *rows,
                    uint64_t *counters) {
    const eddy_term *term = gate->term;
    gate->values = values;
    if (term->op == EDDY_OP_LOAD_TEST) {
        test_range(values, term, rows);
        clear_nulls(values, valid, term->subject, rows);
        counters[EDDY_COUNTER_VALUES_DECODED] += rows->count;
        counters[EDDY_COUNTER_VALUES_TESTED] += rows->count;
        return;
    }
    const eddy_term *left = term->arguments[0];
    const eddy_term *right = term->arguments[1];
    if (term->has_nulls) {
        gate->valid = memset(valid, 0xff, rows->words * sizeof *valid);
        clear_nulls(valid, values, left, rows);
        clear_nulls(valid, values, right, rows);
    }
    eddy_array_function(term->array)
        ->run_flat(values, term->array, numbers_of(left, rows), numbers_of(right, rows),
                   rows->count, rows->isa);
    counters[EDDY_COUNTER_VALUES_DECODED] += 2 * rows->count;
    counters[EDDY_COUNTER_VALUES_COMPUTED] += rows->count;
}

// A result is always in the gate's own slot, since those of its arguments may be reused next.
static void run_gate(eddy_gate *gate, uint64_t *values, uint64_t *valid, const stretch *rows) {
    const eddy_logic_kernels *logic = eddy_logic_kernels_for(rows->isa);
    const eddy_gate *left = gate->left;
    const eddy_gate *right = gate->right;
    eddy_op op = gate->term->op;
    size_t size = rows->words * sizeof(uint64_t);
    uint64_t flip = op == EDDY_OP_OR ? UINT64_MAX : 0;
    if (left == NULL) {
        memset(values, op == EDDY_OP_TRUE ? 0xff : 0, size);
    } else if (op == EDDY_OP_NOT) {
        eddy_bit_kernels_for(rows->isa)->invert(values, left->values, 64 * rows->words);
        if (gate->term->has_nulls)
            memcpy(valid, left->valid, size);
    } else if (op == EDDY_OP_TRUTH) {
        logic->combine(values, left->values, left->valid, 0, rows->words);
    } else if (op == EDDY_OP_VALID) {
        memcpy(values, left->valid, size);
    } else if (op == EDDY_OP_MASK) {
        memcpy(values, right->values, size);
        logic->combine(valid, left->values, right->valid, 0, rows->words);
    } else if (gate->term->has_nulls) {
        logic->kleene(values, valid, left->values, left->valid, right->values, right->valid, flip,
                      rows->words);
    } else {
        logic->combine(values, left->values, right->values, flip, rows->words);
    }
    gate->values = values;
    if (gate->term->has_nulls)
        gate->valid = valid;
}

eddy_vector eddy_circuit_run(eddy_circuit *circuit, uint64_t start, uint64_t stop) {
    size_t count = EDDY_MIN(stop - start, 64 * circuit->words);
    stretch rows = {start, count, padded_words(count), circuit->reader->isa};
    for (eddy_gate *gate = circuit->first; gate != NULL; gate = gate->next) {
        uint64_t *values = circuit->storage + (1 + 2 * gate->slot) * circuit->words;
        gate->valid = circuit->storage;
        if (gate->term->op == EDDY_OP_LOAD)
            load(gate, values, values + circuit->words, &rows);
        else if (gate->term->op == EDDY_OP_LOAD_TEST || gate->term->op == EDDY_OP_CALL)
            compare(gate, values, values + circuit->words, &rows, circuit->reader->counters.of);
        else
            run_gate(gate, values, values + circuit->words, &rows);
    }
    circuit->reader->counters.of[EDDY_COUNTER_STEPS_RUN] +=
        circuit->gate_count * eddy_divide_up(count, EDDY_BLOCK);
    eddy_vector result = eddy_vector_flat(EDDY_LANE_BIT, circuit->output->values, count);
    if (circuit->output->term->has_nulls)
        result.valid = circuit->output->valid;
    return result;
}
