// Choosing recipes, what they share, and those for the encodings that take any type.
#include "model/store.h"

#include "array/constant.h"
#include "encodings/chunked.h"
#include "encodings/patches.h"
#include "model/bridge.h"

extern const eddy_encoding eddy_encoding_sparse;

size_t decimal_width;

const recipe *recipe_at(size_t index) {
    static const recipe *all[64];
    const recipe *lists[] = {PLAIN_RECIPES,   NESTED_RECIPES, GENERIC_RECIPES,
                             INTEGER_RECIPES, PART_RECIPES,   ENCODER_RECIPES};
    if (all[0] != NULL)
        return all[index];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const recipe *next = lists[i]; next->id != NULL; next++)
            all[count++] = next;
    }
    return all[index];
}

eddy_array *store(column rows, unsigned depth) {
    bool wants_plain = depth == 0 || rows.length == 0 || one_in(4);
    const recipe *fitting[64];
    size_t count = 0;
    size_t total = 0;
    for (size_t i = 0; (fitting[count] = recipe_at(i)) != NULL; i++) {
        if ((fitting[count]->is_plain || !wants_plain) && fitting[count]->takes(rows.dtype))
            total += fitting[count++]->weight;
    }
    for (;;) {
        const recipe **chosen = fitting;
        for (size_t left = draw(total); *chosen != NULL && left >= (*chosen)->weight; chosen++)
            left -= (*chosen)->weight;
        if (*chosen == NULL)
            trial_fail("no recipe takes %s", type_text(rows.dtype));
        eddy_array *array = (*chosen)->write(rows, depth > 0 ? depth - 1 : 0);
        if (array != NULL) {
            tally((*chosen)->id);
            return array;
        }
    }
}

test_node node_for(const char *id, column rows) {
    return (test_node){.id = id, .dtype = rows.dtype, .length = rows.length};
}

void add_child(test_node *node, eddy_array *child) {
    size_t count = 0;
    while (node->children[count] != NULL)
        count++;
    node->children[count] = child;
}

void add_buffer(test_node *node, const void *bytes, size_t size) {
    node->buffers[node->buffer_count++] = (eddy_bytes){bytes, size};
}

eddy_array *finish_node(const test_node *node) {
    for (size_t i = 0; node->children[i] != NULL; i++)
        eddy_array_retain(node->children[i]);
    eddy_array *array = NULL;
    trial_expect_ok(test_parse(&array, trial_context, node), node->id);
    return own_array(array);
}

bool has_nulls(column rows) {
    for (size_t i = 0; i < rows.length; i++) {
        if (is_null(rows.cells[i]))
            return true;
    }
    return false;
}

void add_validity(test_node *node, column rows, unsigned depth) {
    if (!is_nullable(rows.dtype) || (!has_nulls(rows) && !one_in(3)))
        return;
    column valid = new_column(eddy_dtype_bool(false), rows.length);
    for (size_t i = 0; i < rows.length; i++)
        valid.cells[i] = bool_cell(!is_null(rows.cells[i]));
    add_child(node, store(valid, one_in(2) ? 0 : depth));
}

column new_integers(size_t length) {
    return new_column(eddy_dtype_primitive(EDDY_I64, false), length);
}

type draw_holding_type(column integers, int sign) {
    unsigned bits = 0;
    bool has_sign = sign == 0 ? one_in(3) : sign < 0;
    for (size_t i = 0; i < integers.length; i++) {
        const datum *number = integers.cells[i].value;
        if (number == NULL)
            continue;
        bool is_negative = number->integer.is_negative;
        unsigned needed =
            big_width(is_negative ? big_add(number->integer, big_of(1)) : number->integer);
        bits = needed > bits ? needed : bits;
        has_sign |= is_negative;
    }
    size_t width = one_in(4) ? 1U << draw(4) : 1;
    while (8 * width < bits + has_sign)
        width *= 2;
    return width <= 8 ? integer_type(has_sign, width, is_nullable(integers.dtype)) : NULL;
}

void add_integers(test_node *node, uint32_t field, column rows, int sign, unsigned depth) {
    rows.dtype = draw_holding_type(rows, sign);
    test_put_varint(&node->metadata, field, eddy_dtype_ptype(rows.dtype));
    add_child(node, store(rows, depth));
}

static size_t gather_patches(column *indices, column *values, column rows, const bool *patched) {
    size_t offset = one_in(3) ? draw(3000) : 0;
    *indices = new_integers(rows.length);
    *values = new_column(rows.dtype, rows.length);
    size_t count = 0;
    for (size_t i = 0; i < rows.length; i++) {
        if (patched[i]) {
            indices->cells[count] = int_cell((int64_t)(offset + i));
            values->cells[count++] = rows.cells[i];
        }
    }
    indices->length = values->length = count;
    indices->dtype = draw_holding_type(*indices, 1);
    return offset;
}

void add_patches(test_node *node, uint32_t field, column rows, const bool *patched,
                 unsigned depth) {
    column indices;
    column values;
    size_t offset = gather_patches(&indices, &values, rows, patched);
    if (indices.length == 0)
        return;
    test_message message = {0};
    test_put_varint(&message, 1, indices.length);
    test_put_varint(&message, 2, offset);
    test_put_varint(&message, 3, eddy_dtype_ptype(indices.dtype));
    test_put_bytes(&node->metadata, field, message.bytes, message.size);
    add_child(node, store(indices, depth));
    add_child(node, store(values, depth));
}

column without_nulls(column rows) {
    column filled = new_column(nullable_if(rows.dtype, false), rows.length);
    cell garbage = NULL_CELL;
    for (size_t i = 0; i < rows.length; i++) {
        if (is_null(rows.cells[i]) && (is_null(garbage) || one_in(8)))
            garbage = draw_value(rows.dtype);
        filled.cells[i] = is_null(rows.cells[i]) ? garbage : rows.cells[i];
    }
    return filled;
}

bool are_identical(cell left, cell right) {
    return matches(left, right) && matches(right, left);
}

static eddy_array *write_constant(column rows, unsigned depth) {
    (void)depth;
    for (size_t i = 1; i < rows.length; i++) {
        if (!are_identical(rows.cells[i], rows.cells[0]))
            return NULL;
    }
    return constant_of(rows.cells[0], rows.dtype, rows.length);
}

static eddy_array *write_chunked(column rows, unsigned depth) {
    eddy_array *chunks[4];
    size_t count = 2 + draw(3);
    size_t start = 0;
    for (size_t i = 0; i < count; i++) {
        size_t length = i + 1 < count ? draw(rows.length - start + 1) : rows.length - start;
        chunks[i] = store(column_slice(rows, start, length), depth);
        start += length;
    }
    return MAKE(eddy_chunked_new, trial_context, rows.dtype, chunks, count);
}

// The rows as a slice of more, which puts them out of phase with the blocks below.
static eddy_array *write_slice(column rows, unsigned depth) {
    size_t before =
        one_in(30) && is_flat(rows.dtype) ? 1024 - draw(smaller(rows.length, 1024)) : draw(70);
    column whole = new_column(rows.dtype, before + rows.length + draw(4));
    for (size_t i = 0; i < whole.length; i++) {
        bool is_kept = i >= before && i - before < rows.length;
        whole.cells[i] = rows.cells[is_kept ? i - before : draw(rows.length)];
    }
    return MAKE(eddy_array_slice, store(whole, depth + 1), before, before + rows.length);
}

static bool can_hide_nulls(type dtype) {
    return is_nullable(dtype) && eddy_dtype_kind(storage_of(dtype)) != EDDY_KIND_NULL;
}

static eddy_array *write_masked(column rows, unsigned depth) {
    test_node node = node_for("vortex.masked", rows);
    add_child(&node, store(without_nulls(rows), depth));
    add_validity(&node, rows, depth);
    return finish_node(&node);
}

// Entries may repeat or go unused, and nulls may be in the codes, the entries or both.
static eddy_array *write_dict(column rows, unsigned depth) {
    column codes = new_integers(rows.length);
    codes.dtype = nullable_if(codes.dtype, is_nullable(rows.dtype) && !one_in(3));
    size_t null_code_odds = 1 + draw(2);
    column entries = new_column(rows.dtype, rows.length + 3);
    size_t count = 0;
    for (size_t unused = draw(4); count < unused; count++)
        entries.cells[count] = draw_value(rows.dtype);
    cell *code_cells = NEW(cell, entries.length);
    for (size_t i = 0; i < rows.length; i++) {
        size_t reach = smaller(count, 24);
        size_t code = count - reach;
        while (code < count && !are_identical(entries.cells[code], rows.cells[i]))
            code++;
        if (is_null(rows.cells[i]) && is_nullable(codes.dtype) && one_in(null_code_odds)) {
            codes.cells[i] = NULL_CELL;
            continue;
        }
        count += code == count;
        entries.cells[code] = rows.cells[i];
        if (code_cells[code].value == NULL)
            code_cells[code] = int_cell((int64_t)code);
        codes.cells[i] = code_cells[code];
    }
    entries.length = count;
    test_node node = node_for("vortex.dict", rows);
    test_put_varint(&node.metadata, 1, count);
    add_integers(&node, 2, codes, 0, depth);
    test_put_varint(&node.metadata, 3, is_nullable(codes.dtype));
    add_child(&node, store(entries, depth));
    return finish_node(&node);
}

static eddy_array *write_runend(column rows, unsigned depth) {
    size_t offset = one_in(3) ? draw(2000) : 0;
    column ends = new_integers(rows.length);
    column values = new_column(rows.dtype, rows.length);
    size_t count = 0;
    for (size_t end = 1; end <= rows.length; end++) {
        if (end < rows.length && are_identical(rows.cells[end], rows.cells[end - 1]) && !one_in(50))
            continue;
        size_t overshoot = end == rows.length ? draw(3) : 0;
        ends.cells[count] = int_cell((int64_t)(offset + end + overshoot));
        values.cells[count++] = rows.cells[end - 1];
    }
    ends.length = values.length = count;
    test_node node = node_for("vortex.runend", rows);
    add_integers(&node, 1, ends, 1, depth);
    test_put_varint(&node.metadata, 2, count);
    test_put_varint(&node.metadata, 3, offset);
    add_child(&node, store(values, depth));
    return finish_node(&node);
}

// The fill goes in as a scalar, which saves the model a writer for the bytes of one.
static eddy_array *write_sparse(column rows, unsigned depth) {
    cell fill = rows.cells[draw(rows.length)];
    bool *patched = NEW(bool, rows.length);
    for (size_t i = 0; i < rows.length; i++)
        patched[i] = !are_identical(rows.cells[i], fill);
    patched[draw(rows.length)] = true;
    column indices;
    column values;
    eddy_patches patches = {.offset = gather_patches(&indices, &values, rows, patched),
                            .stored_children = 2};
    patches.count = indices.length;
    eddy_array *children[2];
    children[0] = store(indices, depth);
    children[1] = store(values, depth);
    eddy_array_parts parts = {.encoding = &eddy_encoding_sparse,
                              .dtype = rows.dtype,
                              .length = rows.length,
                              .children = children,
                              .child_count = 2,
                              .scalar = scalar_of(fill, rows.dtype),
                              .state = &patches,
                              .state_size = sizeof patches};
    return MAKE(eddy_array_make, trial_context, &parts);
}

static eddy_array *write_extension(column rows, unsigned depth) {
    test_node node = node_for("vortex.ext", rows);
    rows.dtype = nullable_if(rows.dtype->element, is_nullable(rows.dtype));
    add_child(&node, store(rows, depth + 1));
    return finish_node(&node);
}

static eddy_array *write_compressed(column rows, unsigned depth) {
    (void)depth;
    eddy_compress_options options = {.struct_size = sizeof options, .compact = one_in(4)};
    return MAKE(eddy_array_compress, store(rows, 0), &options);
}

static bool has_no_union(type dtype) {
    return strstr(type_text(dtype), "union") == NULL;
}

static bool is_compressible(type dtype) {
    return is_comparable(dtype) || has_no_union(dtype);
}

const recipe GENERIC_RECIPES[] = {
    {"vortex.constant", is_any, write_constant, 40, false, draw_constant_column},
    {"vortex.chunked", is_any, write_chunked, 8, false, NULL},
    {"vortex.slice", is_any, write_slice, 8, false, NULL},
    {"vortex.masked", can_hide_nulls, write_masked, 8, false, NULL},
    {"vortex.dict", is_any, write_dict, 20, false, NULL},
    {"vortex.runend", is_any, write_runend, 16, false, NULL},
    {"vortex.sparse", is_any, write_sparse, 12, false, NULL},
    {"vortex.ext", is_extension, write_extension, 40, true, NULL},
    {"the compressor's choice", is_compressible, write_compressed, 4, false, NULL},
    {0},
};
