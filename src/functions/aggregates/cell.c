// Single values of any type: comparing them, and keeping them from one block to the next.
#include <limits.h>

#include "encodings/finish.h"
#include "functions/aggregates/families.h"
#include "functions/rows.h"
#include "types/wire_forms.h"

// The fields of a saved cell.
enum {
    IS_NULL = 1,
    NUMBER,
    BYTES,
    NESTED
};

eddy_cell eddy_cell_at(const eddy_vector *vector, size_t row) {
    eddy_cell cell = {.is_null = !eddy_bit_or_all(vector->valid, row)};
    const eddy_vector *values = eddy_vector_values(vector);
    if (cell.is_null || values->lane == EDDY_LANE_SPAN)
        return cell;
    if (values->lane == EDDY_LANE_VIEW)
        cell.bytes = eddy_text_at(vector, row);
    else if (values->lane == EDDY_LANE_BIT)
        cell.number.integer = eddy_i256_of(eddy_bit_get(values->data, row));
    else
        cell.number = eddy_number_at(values->data, values->lane, eddy_vector_slot(vector, row));
    return cell;
}

static uint64_t float_key(const eddy_cell *cell, eddy_lane lane) {
    double value = eddy_float_at(&cell->number, lane, 0);
    return eddy_double_key(eddy_double_canonical(eddy_load_u64(&value)));
}

int eddy_cell_order(const eddy_cell *left, const eddy_cell *right, eddy_lane lane) {
    if (left->is_null || right->is_null)
        return right->is_null - left->is_null;
    if (lane >= EDDY_LANE_VIEW)
        return eddy_bytes_compare(left->bytes, right->bytes);
    if (!eddy_lane_is_float(lane))
        return eddy_i256_compare(left->number.integer, right->number.integer);
    uint64_t left_key = float_key(left, lane);
    uint64_t right_key = float_key(right, lane);
    return (left_key > right_key) - (left_key < right_key);
}

eddy_status eddy_hold(eddy_held *held, eddy_context *context, const eddy_cell *cell,
                      eddy_error *err) {
    uint8_t *bytes = (uint8_t *)held->cell.bytes.data;
    if (cell->bytes.size > held->capacity) {
        size_t capacity = eddy_align_up(cell->bytes.size, 32);
        uint8_t *larger = eddy_allocate(context, capacity);
        if (larger == NULL)
            return eddy_fail_memory(err);
        eddy_free(context, bytes, held->capacity);
        bytes = larger;
        held->capacity = capacity;
    }
    eddy_copy(bytes, cell->bytes.data, cell->bytes.size);
    if (cell->nested != NULL)
        eddy_scalar_retain(cell->nested);
    eddy_scalar_release(held->cell.nested);
    held->cell = *cell;
    held->cell.bytes.data = bytes;
    held->is_set = true;
    return EDDY_OK;
}

eddy_status eddy_hold_row(eddy_held *held, eddy_context *context, const eddy_portion *portion,
                          size_t row, eddy_error *err) {
    eddy_cell cell = eddy_cell_at(&portion->values, row);
    if (portion->plain != NULL && !cell.is_null)
        EDDY_TRY(
            eddy_plain_scalar_at(&cell.nested, portion->plain, portion->plain_start + row, err));
    eddy_status status = eddy_hold(held, context, &cell, err);
    eddy_scalar_release(cell.nested);
    return status;
}

void eddy_held_release(eddy_held *held, eddy_context *context) {
    eddy_free(context, (void *)held->cell.bytes.data, held->capacity);
    eddy_scalar_release(held->cell.nested);
    *held = (eddy_held){0};
}

eddy_status eddy_held_finish(eddy_outcome *out, const eddy_aggregator *self, const eddy_held *held,
                             eddy_error *err) {
    const eddy_cell *cell = &held->cell;
    *out = (eddy_outcome){.is_null = !held->is_set || cell->is_null, .number = cell->number};
    if (out->is_null || self->input->lane < EDDY_LANE_VIEW)
        return EDDY_OK;
    if (self->input->lane == EDDY_LANE_VIEW)
        return eddy_scalar_bytes(&out->scalar, self->context,
                                 eddy_dtype_with_nullable(self->input, true), cell->bytes, err);
    if (cell->nested == NULL)
        return eddy_refuse_partial(err);
    out->scalar = eddy_scalar_retain(cell->nested);
    return EDDY_OK;
}

void eddy_held_save(eddy_proto_writer *writer, uint32_t number, const eddy_held *held) {
    if (!held->is_set)
        return;
    const eddy_cell *cell = &held->cell;
    size_t begun = eddy_proto_begin(writer, number);
    eddy_proto_put_uint(writer, IS_NULL, cell->is_null);
    eddy_proto_put_bytes(writer, NUMBER,
                         (eddy_bytes){(const uint8_t *)&cell->number, sizeof cell->number});
    eddy_proto_put_bytes(writer, BYTES, cell->bytes);
    if (cell->nested != NULL) {
        size_t inner = eddy_proto_begin(writer, NESTED);
        eddy_scalar_to_protobuf(writer, cell->nested, UINT_MAX);
        eddy_proto_end(writer, inner);
    }
    eddy_proto_end(writer, begun);
}

eddy_status eddy_held_load(eddy_held *held, const eddy_aggregator *self,
                           const eddy_proto_message *message, uint32_t number, eddy_error *err) {
    if (!eddy_proto_has(message, number))
        return EDDY_OK;
    eddy_proto_message saved;
    EDDY_TRY(eddy_proto_parse(&saved, message->field[number].bytes, err));
    eddy_cell cell = {.is_null = saved.field[IS_NULL].value != 0,
                      .bytes = saved.field[BYTES].bytes};
    if (saved.field[NUMBER].bytes.size != sizeof cell.number)
        return eddy_refuse_partial(err);
    memcpy(&cell.number, saved.field[NUMBER].bytes.data, sizeof cell.number);
    eddy_lane lane = self->input->lane;
    if (lane < EDDY_LANE_BIT)
        cell.number = eddy_number_at(&cell.number, lane, 0);
    else
        cell.number.integer = eddy_i256_of(cell.number.integer.limbs[0] & 1);
    if (eddy_proto_has(&saved, NESTED))
        EDDY_TRY(eddy_scalar_from_protobuf(&cell.nested, self->context,
                                           eddy_dtype_with_nullable(self->input, true),
                                           saved.field[NESTED].bytes, err));
    eddy_status status = eddy_hold(held, self->context, &cell, err);
    eddy_scalar_release(cell.nested);
    return status;
}
