#include "text/read/column.h"

#include <math.h>

#include "array/vector.h"
#include "encodings/plain.h"
#include "functions/cast.h"
#include "text/read/digits.h"
#include "text/read/moments.h"
#include "text/read/numbers.h"
#include "text/read/words.h"

typedef struct column {
    const eddy_column_form *form;
    const uint8_t *text;
    const eddy_cell *cells;
    size_t count;
    eddy_lane lane;
    void *values;
    uint64_t *valid;
    bool has_nulls;
} column;

static void put_null(column *out, size_t row) {
    if (out->lane != EDDY_LANE_BIT) {
        size_t size = eddy_lane_size(out->lane);
        memset((uint8_t *)out->values + row * size, 0, size);
    }
    eddy_bit_put(out->valid, row, false);
    out->has_nulls = true;
}

// For `row`, and the run of empty fields after it, which in a sparse column is long. Returns the
// last of those rows.
static size_t put_nulls(column *out, size_t row) {
    size_t stop = row + 1;
    while (stop < out->count && out->cells[stop].size == 0 && !out->cells[stop].is_quoted)
        stop++;
    if (stop == row + 1) {
        put_null(out, row);
        return row;
    }
    if (out->lane != EDDY_LANE_BIT) {
        size_t size = eddy_lane_size(out->lane);
        memset((uint8_t *)out->values + row * size, 0, (stop - row) * size);
    }
    eddy_bits_fill(out->valid, row, stop, false);
    out->has_nulls = true;
    return stop - 1;
}

static void put_integer(column *out, size_t row, eddy_i256 value) {
    size_t size = eddy_lane_size(out->lane);
    memcpy((uint8_t *)out->values + row * size, value.limbs, size);
}

static bool put_bool(column *out, size_t row, eddy_bytes text) {
    uint32_t allowed = out->form->bool_words != 0 ? out->form->bool_words : EDDY_TRUE_AND_FALSE;
    uint32_t word = eddy_bool_word(text) & allowed;
    eddy_bit_put(out->values, row, word & EDDY_TRUE_WORDS);
    return word != 0;
}

static bool put_moment(column *out, size_t row, eddy_bytes text) {
    const eddy_column_form *form = out->form;
    eddy_written_moment written;
    int64_t ticks;
    if (!eddy_written_moment_parse(&written, text, form->date_order) ||
        !(written.is_usual || form->has_given_order))
        return false;
    // As in a cast, a time without an offset is in UTC if the user asks for a zone.
    written.moment.has_offset |= form->is_given && form->dtype->zone.size > 0;
    if (!eddy_written_moment_ticks(&ticks, &written, form->dtype))
        return false;
    put_integer(out, row, eddy_i256_of(ticks));
    return true;
}

static bool put_float(column *out, size_t row, const eddy_numeral *numeral) {
    double value;
    if (!eddy_numeral_to_f64(&value, numeral) && !out->form->is_given)
        return false;
    if (out->lane == EDDY_LANE_F32) {
        ((float *)out->values)[row] = (float)value;
        value = (float)value;
    } else {
        ((double *)out->values)[row] = value;
    }
    return numeral->is_special || isfinite(value);
}

static bool put_number(column *out, size_t row, eddy_bytes text) {
    const eddy_column_form *form = out->form;
    const eddy_dtype *dtype = form->dtype;
    eddy_numeral numeral;
    if (!eddy_numeral_parse(&numeral, text, form->decimal_mark == ',' ? ',' : '.') ||
        (numeral.is_code && !form->has_no_codes) ||
        (form->decimal_mark == 0 && memchr(text.data, ',', text.size) != NULL))
        return false;
    if (eddy_lane_is_float(out->lane))
        return put_float(out, row, &numeral);
    eddy_i256 value;
    int64_t integer;
    if (dtype->kind == EDDY_KIND_DECIMAL) {
        if (!eddy_numeral_to_decimal(&value, &numeral, dtype->precision, dtype->scale))
            return false;
    } else if (eddy_numeral_to_i64(&integer, &numeral)) {
        value = eddy_i256_of(integer);
    } else if (!form->is_given || !eddy_numeral_to_decimal(&value, &numeral, 20, 0)) {
        return false;
    }
    put_integer(out, row, value);
    return eddy_i256_fits_lane(value, out->lane);
}

// Any cell of a column that is not text. Returns whether it fits.
__attribute__((noinline)) static bool put_any(column *out, size_t row) {
    eddy_bytes text = eddy_without_spaces(eddy_cell_bytes(out->text, out->cells[row]));
    if (text.size == 0 || (eddy_null_word(text) & out->form->null_words) != 0) {
        put_null(out, row);
        return true;
    }
    if (out->lane == EDDY_LANE_BIT)
        return put_bool(out, row, text);
    if (out->form->dtype->temporal != EDDY_TEMPORAL_NONE)
        return put_moment(out, row, text);
    return put_number(out, row, text);
}

// Each of these gives the first row that does not fit, or the count.

static size_t fill_any(column *out) {
    for (size_t row = 0; row < out->count; row++) {
        if (out->cells[row].size == 0)
            row = put_nulls(out, row);
        else if (!put_any(out, row))
            return row;
    }
    return out->count;
}

// `quick` is the lane of integers, doubles or dates.
static inline __attribute__((always_inline)) size_t fill_quickly(column *out, eddy_lane quick) {
    const column in = *out;
    char mark = in.form->decimal_mark == ',' ? ',' : '.';
    for (size_t row = 0; row < in.count; row++) {
        eddy_bytes text = eddy_cell_bytes(in.text, in.cells[row]);
        bool is_done = true;
        if (EDDY_UNLIKELY(text.size == 0))
            row = put_nulls(out, row);
        else if (quick == EDDY_LANE_I64)
            is_done = eddy_quick_integer((int64_t *)in.values + row, text);
        else if (quick == EDDY_LANE_F64)
            is_done = eddy_quick_double((double *)in.values + row, text, mark);
        else
            is_done = eddy_quick_date((int32_t *)in.values + row, text);
        if (EDDY_UNLIKELY(!is_done) && !put_any(out, row))
            return row;
    }
    return in.count;
}

static size_t fill_views(column *out) {
    // The mask at `KEEP + EDDY_INLINE_SIZE - size` keeps that many bytes.
    static const uint8_t KEEP[2 * EDDY_INLINE_SIZE] = {255, 255, 255, 255, 255, 255,
                                                       255, 255, 255, 255, 255, 255};
    const column in = *out;
    uint32_t null_words = in.form->null_words;
    for (size_t row = 0; row < in.count; row++) {
        eddy_cell cell = in.cells[row];
        eddy_bytes text = eddy_cell_bytes(in.text, cell);
        bool is_inline = text.size <= EDDY_INLINE_SIZE;
        const uint8_t *keep = KEEP + EDDY_INLINE_SIZE - EDDY_MIN(text.size, EDDY_INLINE_SIZE);
        uint64_t prefix = eddy_load_u32(text.data) & eddy_load_u32(keep);
        uint64_t tail = eddy_load_u64(text.data + 4) & eddy_load_u64(keep + 4);
        uint64_t words[] = {text.size | prefix << 32,
                            is_inline ? tail : (uint64_t)cell.offset << 32};
        memcpy((eddy_view *)in.values + row, words, sizeof words);
        if (EDDY_UNLIKELY(text.size == 0 || null_words != 0) && !cell.is_quoted) {
            if (text.size == 0)
                row = put_nulls(out, row);
            else if ((eddy_null_word(text) & null_words) != 0)
                put_null(out, row);
        }
    }
    return in.count;
}

static size_t fill(column *out) {
    const eddy_dtype *dtype = out->form->dtype;
    if (out->lane == EDDY_LANE_VIEW)
        return fill_views(out);
    if (out->lane == EDDY_LANE_F64)
        return fill_quickly(out, EDDY_LANE_F64);
    if (dtype->temporal == EDDY_TEMPORAL_DATE && dtype->unit == EDDY_DAYS)
        return fill_quickly(out, EDDY_LANE_I32);
    if (dtype->kind == EDDY_KIND_PRIMITIVE && out->lane == EDDY_LANE_I64)
        return fill_quickly(out, EDDY_LANE_I64);
    return fill_any(out);
}

// The dtype that cells are read as, on their way to `dtype`.
static const eddy_dtype *dtype_to_read(const eddy_dtype *dtype) {
    if (dtype->lane == EDDY_LANE_F16)
        return eddy_dtype_primitive(EDDY_F64, true);
    bool is_direct = dtype->kind == EDDY_KIND_BOOL || dtype->kind == EDDY_KIND_PRIMITIVE ||
                     dtype->kind == EDDY_KIND_DECIMAL || eddy_is_read_as_moment(dtype);
    return is_direct ? dtype : eddy_dtype_utf8(true);
}

static eddy_status make_array(eddy_array **out, eddy_context *context, const column *filled,
                              eddy_buffer text, eddy_buffer values, eddy_buffer valid,
                              eddy_error *err) {
    const eddy_bool_state bits = {0};
    const eddy_decimal_state decimal = {filled->lane};
    const eddy_buffer buffers[] = {text, values};
    eddy_array_parts parts = {.encoding = &eddy_encoding_bool,
                              .dtype = eddy_dtype_bool(false),
                              .length = filled->count,
                              .buffers = &valid,
                              .buffer_count = 1,
                              .state = &bits,
                              .state_size = sizeof bits,
                              .is_checked = true};
    eddy_array *validity = NULL;
    if (filled->has_nulls)
        EDDY_TRY(eddy_array_make(&validity, context, &parts, err));
    parts.dtype = filled->form->dtype;
    parts.validity = validity;
    parts.buffers = &values;
    if (parts.dtype->kind == EDDY_KIND_DECIMAL) {
        parts.encoding = &eddy_encoding_decimal;
        parts.state = &decimal;
        parts.state_size = sizeof decimal;
    } else if (filled->lane != EDDY_LANE_BIT) {
        bool is_text = filled->lane == EDDY_LANE_VIEW;
        parts.encoding = is_text ? &eddy_encoding_varbinview : &eddy_encoding_primitive;
        parts.buffers = is_text ? buffers : &values;
        parts.buffer_count = is_text ? 2 : 1;
        parts.state = NULL;
        parts.state_size = 0;
    }
    eddy_status status = eddy_array_make(out, context, &parts, err);
    eddy_array_release(validity);
    return status;
}

static eddy_status read_column(eddy_array **out, size_t *misfit, eddy_context *context,
                               const eddy_column_form *form, eddy_buffer text,
                               const eddy_cell *cells, size_t count, eddy_error *err) {
    eddy_lane lane = form->dtype->lane;
    size_t bits_size = eddy_words_for(count) * sizeof(uint64_t);
    size_t values_size = lane == EDDY_LANE_BIT ? bits_size : count * eddy_lane_size(lane);
    size_t valid_offset = eddy_align_up(values_size, sizeof(uint64_t));
    eddy_buffer memory;
    EDDY_TRY(eddy_buffer_new(&memory, context, valid_offset + bits_size, err));
    eddy_buffer values = eddy_buffer_slice(memory, 0, values_size);
    eddy_buffer valid = eddy_buffer_slice(memory, valid_offset, bits_size);
    memset(valid.data, 0xff, bits_size);
    if (lane == EDDY_LANE_BIT)
        memset(values.data, 0, bits_size);
    column filled = {form, text.data, cells, count, lane, values.data, (uint64_t *)valid.data,
                     false};
    *misfit = fill(&filled);
    eddy_status status = EDDY_OK;
    if (*misfit == count)
        status = make_array(out, context, &filled, text, values, valid, err);
    eddy_buffer_release(&memory);
    return status;
}

eddy_status eddy_column_from_cells(eddy_array **out, size_t *misfit, eddy_context *context,
                                   const eddy_column_form *form, eddy_buffer text,
                                   const eddy_cell *cells, size_t count, eddy_error *err) {
    *out = NULL;
    eddy_column_form direct = *form;
    direct.dtype = dtype_to_read(form->dtype);
    if (direct.dtype == form->dtype)
        return read_column(out, misfit, context, form, text, cells, count, err);
    eddy_array *read = NULL;
    eddy_status status = read_column(&read, misfit, context, &direct, text, cells, count, err);
    if (read != NULL)
        status = eddy_array_cast_rounding(out, read, form->dtype, err);
    eddy_array_release(read);
    return status;
}
