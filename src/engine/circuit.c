#include "engine/circuit.h"

#include "engine/in_place.h"
#include "engine/in_place_rows.h"
#include "kernels/bits.h"

enum {
    // Of a bitmap in one run. More than the usual are taken if all slots still fit the first cache.
    MOST_WORDS = 32 * EDDY_BLOCK_WORDS,
    USUAL_WORDS = 8 * EDDY_BLOCK_WORDS,
    CACHED_BYTES = 28 << 10,
    MOST_BYTES = 256 << 10 // Of all slots together, unless each is down to a block.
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
    while (words > USUAL_WORDS && words * bytes_per_word > CACHED_BYTES)
        words /= 2;
    while (words > EDDY_BLOCK_WORDS && words * bytes_per_word > MOST_BYTES)
        words /= 2;
    circuit->words = EDDY_MIN(words, eddy_padded_words(rows));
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

// A test or a call, whose kernels take any number of rows.
static void compare(eddy_gate *gate, uint64_t *values, uint64_t *valid, const stretch *rows,
                    uint64_t *counters) {
    const eddy_term *term = gate->term;
    gate->values = values;
    if (term->op == EDDY_OP_LOAD_TEST) {
        eddy_in_place_test(values, term, rows->start, rows->count, rows->isa);
        clear_nulls(values, valid, term->subject, rows);
        counters[EDDY_COUNTER_VALUES_DECODED] += rows->count;
        counters[EDDY_COUNTER_VALUES_TESTED] += rows->count;
        return;
    }
    if (eddy_in_place_validity(valid, term->arguments, 2, rows->start, rows->count, rows->isa))
        gate->valid = valid;
    const void *left = eddy_in_place_numbers(term->arguments[0], rows->start);
    const void *right = eddy_in_place_numbers(term->arguments[1], rows->start);
    eddy_array_function(term->array)
        ->run_flat(values, term->array, left, right, rows->count, rows->isa);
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

static uint64_t *slot_of(const eddy_circuit *circuit, const eddy_gate *gate) {
    return circuit->storage + (1 + 2 * gate->slot) * circuit->words;
}

// The output gate is offered `values` and `valid`, and the others have their slots.
static size_t run_gates(eddy_circuit *circuit, uint64_t *values, uint64_t *valid, uint64_t start,
                        uint64_t stop) {
    size_t count = EDDY_MIN(stop - start, 64 * circuit->words);
    stretch rows = {start, count, eddy_padded_words(count), circuit->reader->isa};
    uint64_t *counters = circuit->reader->counters.of;
    for (eddy_gate *gate = circuit->first; gate != NULL; gate = gate->next) {
        uint64_t *own_values = gate == circuit->output ? values : slot_of(circuit, gate);
        uint64_t *own_valid = gate == circuit->output ? valid : own_values + circuit->words;
        gate->valid = circuit->storage;
        if (gate->term->op == EDDY_OP_LOAD)
            load(gate, own_values, own_valid, &rows);
        else if (gate->term->op == EDDY_OP_LOAD_TEST || gate->term->op == EDDY_OP_CALL)
            compare(gate, own_values, own_valid, &rows, counters);
        else
            run_gate(gate, own_values, own_valid, &rows);
    }
    counters[EDDY_COUNTER_STEPS_RUN] += circuit->gate_count * eddy_divide_up(count, EDDY_BLOCK);
    return count;
}

eddy_vector eddy_circuit_run(eddy_circuit *circuit, uint64_t start, uint64_t stop) {
    uint64_t *values = slot_of(circuit, circuit->output);
    size_t count = run_gates(circuit, values, values + circuit->words, start, stop);
    eddy_vector result = eddy_vector_flat(EDDY_LANE_BIT, circuit->output->values, count);
    if (circuit->output->term->has_nulls)
        result.valid = circuit->output->valid;
    return result;
}

// A gate may point at its input instead of using the room that it was offered.
static void settle(uint64_t *place, const uint64_t *bits, size_t count) {
    if (bits != place)
        memcpy(place, bits, eddy_words_for(count) * sizeof *place);
    eddy_trim_last_word(place, count);
}

eddy_status eddy_circuit_fill(eddy_builder *out, eddy_circuit *circuit, uint64_t start,
                              uint64_t stop, eddy_error *err) {
    const eddy_gate *output = circuit->output;
    out->has_nulls = output->term->has_nulls;
    while (start + out->count < stop) {
        EDDY_TRY(eddy_reader_tick(circuit->reader, err));
        uint64_t *values = (uint64_t *)out->values.data + out->count / 64;
        uint64_t *valid = (uint64_t *)out->valid.data + out->count / 64;
        size_t count = run_gates(circuit, values, valid, start + out->count, stop);
        settle(values, output->values, count);
        if (out->has_nulls)
            settle(valid, output->valid, count);
        out->count += count;
    }
    return EDDY_OK;
}
