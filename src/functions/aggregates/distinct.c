// The number, sum or mean of the different values, kept in a hash table with linear probing.
#include "base/watch.h"
#include "functions/aggregates/families.h"
#include "kernels/checksum.h"

enum {
    FIRST_SLOTS = 8,
    FIRST_TEXT_ROOM = 64,
    PLACE_BITS = 40,
    SLOTS_PER_POLL = 1 << 16,
    // An entry in `text` is a hash, a 32-bit size and that many bytes.
    ENTRY_HEAD = sizeof(uint64_t) + sizeof(uint32_t)
};

// A slot is 0 if it is empty. Otherwise it is a value of at most 64 bits, or for wider values the
// top of a hash over the place, plus 1, of an entry in `text`.
typedef struct value_set {
    uint64_t *slots;
    size_t slot_count; // A power of two, and at least twice `count`.
    size_t count;
    bool has_zero; // The one word that no slot can hold.
    uint8_t *text;
    size_t text_size;
    size_t text_room;
} value_set;

static bool holds_words(const eddy_aggregator *self) {
    return eddy_lane_fits_word(self->input->lane);
}

static uint64_t hash_word(uint64_t word) {
    eddy_u128 product = (eddy_u128)word * 0x9e3779b97f4a7c15;
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static const uint8_t *entry_of(const value_set *set, uint64_t slot) {
    return set->text + (slot & eddy_low_bits(PLACE_BITS)) - 1;
}

static eddy_bytes entry_bytes(const uint8_t *entry) {
    return (eddy_bytes){entry + ENTRY_HEAD, eddy_load_u32(entry + sizeof(uint64_t))};
}

static eddy_status grow(const eddy_aggregator *self, value_set *set, eddy_error *err) {
    size_t count = EDDY_MAX(2 * set->slot_count, FIRST_SLOTS);
    uint64_t *slots = eddy_allocate_zeroed(self->context, count * sizeof *slots);
    if (slots == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < set->slot_count; i++) {
        eddy_status status =
            (i + 1) % SLOTS_PER_POLL == 0 ? eddy_poll(self->context, err) : EDDY_OK;
        if (status != EDDY_OK) {
            eddy_free(self->context, slots, count * sizeof *slots);
            return status;
        }
        uint64_t slot = set->slots[i];
        if (slot == 0)
            continue;
        uint64_t place = holds_words(self) ? hash_word(slot) : eddy_load_u64(entry_of(set, slot));
        while (slots[place & (count - 1)] != 0)
            place++;
        slots[place & (count - 1)] = slot;
    }
    eddy_free(self->context, set->slots, set->slot_count * sizeof *slots);
    set->slots = slots;
    set->slot_count = count;
    return EDDY_OK;
}

// Makes room for more values at once. Values that come in the order of another table's slots would
// crowd one end of a smaller table.
static eddy_status reserve(const eddy_aggregator *self, value_set *set, size_t count,
                           eddy_error *err) {
    while (2 * count > set->slot_count)
        EDDY_TRY(grow(self, set, err));
    return EDDY_OK;
}

static eddy_status insert_word(const eddy_aggregator *self, value_set *set, uint64_t word,
                               eddy_error *err) {
    set->has_zero |= word == 0;
    if (word == 0)
        return EDDY_OK;
    EDDY_TRY(reserve(self, set, set->count + 1, err));
    size_t mask = set->slot_count - 1;
    size_t place = hash_word(word) & mask;
    while (set->slots[place] != 0 && set->slots[place] != word)
        place = (place + 1) & mask;
    set->count += set->slots[place] == 0;
    set->slots[place] = word;
    return EDDY_OK;
}

static eddy_status append_entry(const eddy_aggregator *self, value_set *set, uint64_t hash,
                                eddy_bytes bytes, eddy_error *err) {
    size_t size = set->text_size + ENTRY_HEAD + bytes.size;
    if (size >> PLACE_BITS != 0)
        return eddy_fail(err, EDDY_ELIMIT, "distinct values take more than the limit of 1 TiB");
    if (size > set->text_room) {
        size_t room = EDDY_MAX(size + size / 2, FIRST_TEXT_ROOM);
        uint8_t *text = eddy_allocate(self->context, room);
        if (text == NULL)
            return eddy_fail_memory(err);
        eddy_copy(text, set->text, set->text_size);
        eddy_free(self->context, set->text, set->text_room);
        set->text = text;
        set->text_room = room;
    }
    uint8_t *entry = set->text + set->text_size;
    uint32_t byte_count = (uint32_t)bytes.size;
    memcpy(entry, &hash, sizeof hash);
    memcpy(entry + sizeof hash, &byte_count, sizeof byte_count);
    eddy_copy(entry + ENTRY_HEAD, bytes.data, bytes.size);
    set->text_size = size;
    return EDDY_OK;
}

static eddy_status insert_bytes(const eddy_aggregator *self, value_set *set, eddy_bytes bytes,
                                eddy_error *err) {
    EDDY_TRY(reserve(self, set, set->count + 1, err));
    uint64_t hash = eddy_checksum_kernels_for(self->context->isa)->of(bytes);
    size_t mask = set->slot_count - 1;
    size_t place = hash & mask;
    for (; set->slots[place] != 0; place = (place + 1) & mask) {
        uint64_t slot = set->slots[place];
        if ((slot ^ hash) >> PLACE_BITS == 0 &&
            eddy_bytes_equal(entry_bytes(entry_of(set, slot)), bytes))
            return EDDY_OK;
    }
    uint64_t slot = (hash & ~eddy_low_bits(PLACE_BITS)) | (set->text_size + 1);
    EDDY_TRY(append_entry(self, set, hash, bytes, err));
    set->slots[place] = slot;
    set->count++;
    return EDDY_OK;
}

static eddy_status add(const eddy_aggregator *self, void *state, const eddy_portion *portion,
                       eddy_error *err) {
    eddy_lane lane = self->input->lane;
    if (holds_words(self)) {
        eddy_words words = eddy_portion_words(portion, self->context->isa);
        for (size_t i = 0; i < words.count; i++) {
            uint64_t word = words.values[i];
            EDDY_TRY(insert_word(
                self, state, eddy_lane_is_float(lane) ? eddy_double_canonical(word) : word, err));
        }
        return EDDY_OK;
    }
    for (size_t row = 0; row < portion->values.count; row++) {
        eddy_cell cell = eddy_cell_at(&portion->values, row);
        if (lane < EDDY_LANE_VIEW)
            cell.bytes = (eddy_bytes){(const uint8_t *)&cell.number, eddy_lane_size(lane)};
        if (!cell.is_null)
            EDDY_TRY(insert_bytes(self, state, cell.bytes, err));
    }
    return EDDY_OK;
}

// Inserts the values of another set's entries, whose sizes are checked.
static eddy_status insert_entries(const eddy_aggregator *self, value_set *set, eddy_bytes text,
                                  eddy_error *err) {
    for (size_t start = 0; start < text.size;) {
        size_t left = text.size - start;
        if (left < ENTRY_HEAD || entry_bytes(text.data + start).size > left - ENTRY_HEAD)
            return eddy_refuse_partial(err);
        eddy_bytes bytes = entry_bytes(text.data + start);
        EDDY_TRY(insert_bytes(self, set, bytes, err));
        start += ENTRY_HEAD + bytes.size;
    }
    return EDDY_OK;
}

static eddy_status merge(const eddy_aggregator *self, void *state, const void *later,
                         eddy_error *err) {
    value_set *set = state;
    const value_set *other = later;
    if (!holds_words(self))
        return insert_entries(self, set, (eddy_bytes){other->text, other->text_size}, err);
    set->has_zero |= other->has_zero;
    EDDY_TRY(reserve(self, set, set->count + other->count, err));
    for (size_t i = 0; i < other->slot_count; i++) {
        if (other->slots[i] != 0)
            EDDY_TRY(insert_word(self, set, other->slots[i], err));
    }
    return EDDY_OK;
}

static eddy_status add_to_total(const eddy_aggregator *total, void *state, eddy_lane lane,
                                eddy_bytes stored, eddy_error *err) {
    eddy_number number = {0};
    memcpy(&number, stored.data, EDDY_MIN(stored.size, sizeof number));
    eddy_portion one = {.values = eddy_vector_flat(lane, &number, 1)};
    one.values.form = EDDY_FORM_CONSTANT;
    return total->family->add(total, state, &one, err);
}

static eddy_status total_words(const eddy_aggregator *self, void *state, const value_set *set,
                               eddy_error *err) {
    eddy_lane lane = self->input->lane == EDDY_LANE_U64 ? EDDY_LANE_U64 : EDDY_LANE_I64;
    if (eddy_lane_is_float(self->input->lane))
        lane = EDDY_LANE_F64;
    uint64_t word = 0;
    eddy_bytes stored = {(const uint8_t *)&word, sizeof word};
    if (set->has_zero)
        EDDY_TRY(add_to_total(self->inner, state, lane, stored, err));
    for (size_t i = 0; i < set->slot_count; i++) {
        word = set->slots[i];
        if (word != 0)
            EDDY_TRY(add_to_total(self->inner, state, lane, stored, err));
    }
    return EDDY_OK;
}

static eddy_status total_entries(const eddy_aggregator *self, void *state, const value_set *set,
                                 eddy_error *err) {
    for (size_t start = 0; start < set->text_size;) {
        eddy_bytes stored = entry_bytes(set->text + start);
        EDDY_TRY(add_to_total(self->inner, state, self->input->lane, stored, err));
        start += ENTRY_HEAD + stored.size;
    }
    return EDDY_OK;
}

static eddy_status finish(eddy_outcome *out, const eddy_aggregator *self, const void *state,
                          eddy_error *err) {
    const value_set *set = state;
    const eddy_aggregator *inner = self->inner;
    if (inner == NULL) {
        *out = eddy_outcome_of(set->count + set->has_zero);
        return EDDY_OK;
    }
    void *total = eddy_allocate_zeroed(self->context, inner->state_size);
    if (total == NULL)
        return eddy_fail_memory(err);
    eddy_status status = holds_words(self) ? total_words(self, total, set, err)
                                           : total_entries(self, total, set, err);
    if (status == EDDY_OK)
        status = inner->family->finish(out, inner, total, err);
    eddy_free(self->context, total, inner->state_size);
    return status;
}

static void release(const eddy_aggregator *self, void *state) {
    value_set *set = state;
    eddy_free(self->context, set->slots, set->slot_count * sizeof *set->slots);
    eddy_free(self->context, set->text, set->text_room);
}

static void save(eddy_proto_writer *writer, const eddy_aggregator *self, const void *state) {
    static const uint8_t ZERO[sizeof(uint64_t)];
    const value_set *set = state;
    eddy_proto_put_raw(writer, (eddy_bytes){set->text, set->text_size});
    if (set->has_zero)
        eddy_proto_put_raw(writer, (eddy_bytes){ZERO, sizeof ZERO});
    for (size_t i = 0; i < set->slot_count && holds_words(self); i++) {
        if (set->slots[i] != 0)
            eddy_proto_put_raw(writer,
                               (eddy_bytes){(const uint8_t *)&set->slots[i], sizeof(uint64_t)});
    }
}

static eddy_status load(void *state, const eddy_aggregator *self, eddy_bytes saved,
                        eddy_error *err) {
    if (!holds_words(self))
        return insert_entries(self, state, saved, err);
    if (saved.size % sizeof(uint64_t) != 0)
        return eddy_refuse_partial(err);
    EDDY_TRY(reserve(self, state, saved.size / sizeof(uint64_t), err));
    for (size_t start = 0; start < saved.size; start += sizeof(uint64_t))
        EDDY_TRY(insert_word(self, state, eddy_load_u64(saved.data + start), err));
    return EDDY_OK;
}

static eddy_status bind(eddy_aggregator *self, eddy_arena *arena, eddy_error *err) {
    if (self->aggregation != EDDY_COUNT_DISTINCT) {
        int total = self->aggregation == EDDY_SUM_DISTINCT ? EDDY_SUM : EDDY_DOUBLE_MEAN;
        EDDY_TRY(eddy_aggregator_new(&self->inner, arena, self->input, total, NULL, err));
    }
    self->result =
        self->inner != NULL ? self->inner->result : eddy_dtype_primitive(EDDY_U64, false);
    self->state_size = sizeof(value_set);
    self->needs = EDDY_NEEDS_EACH_VALUE;
    self->masks_nans = self->options.skip_nans;
    return eddy_require_order(self, err);
}

const eddy_aggregate eddy_distincts = {
    .bind = bind,
    .add = add,
    .merge = merge,
    .finish = finish,
    .release = release,
    .save = save,
    .load = load,
};
