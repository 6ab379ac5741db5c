// Recipes for the encodings that restate numbers as other integers.
#include "model/store.h"
#include "support/fastlanes.h"

enum {
    BLOCK = 1024
};

static cell wrapped(uint64_t bits, type dtype) {
    size_t unused = 64 - 8 * byte_width(dtype);
    if (is_signed(dtype))
        return int_cell((int64_t)(bits << unused) >> unused);
    return big_cell(big_of_unsigned(bits << unused >> unused));
}

static uint64_t unsigned_bits(cell row, type dtype) {
    return (uint64_t)int_of(row) & UINT64_MAX >> (64 - 8 * byte_width(dtype));
}

// Where in its first block an array starts: often so that even a short one reaches the next.
static size_t draw_offset(column rows) {
    if (one_in(2))
        return 0;
    return one_in(3) ? BLOCK - 1 - draw(smaller(rows.length, BLOCK)) : draw(BLOCK);
}

static size_t block_count(size_t offset, column rows) {
    return (offset + rows.length + BLOCK - 1) / BLOCK;
}

// The rows that lie in one block.
static column block_rows(column rows, size_t offset, size_t block) {
    size_t start = block == 0 ? 0 : block * BLOCK - offset;
    return column_slice(rows, start, smaller((block + 1) * BLOCK - offset, rows.length) - start);
}

// Enough bits for all the rows, or only for one of them, which leaves the wider ones to patches.
static size_t draw_bit_width(column rows) {
    if (one_in(3))
        rows = column_slice(rows, draw(rows.length), 1);
    uint64_t all = 0;
    for (size_t i = 0; i < rows.length; i++)
        all |= is_null(rows.cells[i]) ? 0 : unsigned_bits(rows.cells[i], rows.dtype);
    return smaller(big_width(big_of_unsigned(all)), 8 * byte_width(rows.dtype) - 1);
}

// Overwrites the bits of one slot in a packed block: the inverse of test_slot().
static void pack_slot(uint8_t *block, size_t slot, uint64_t number, size_t bits, size_t width) {
    size_t lanes = BLOCK / bits;
    size_t lane = slot % lanes;
    size_t step = 8 * TEST_ORDER[(slot % 128 - lane) / 16] + slot / 128;
    for (size_t done = 0; done < width;) {
        size_t at = step * width + done;
        size_t count = smaller(width - done, 8 - at % 8);
        uint8_t *byte = &block[((at / bits * lanes + lane) * bits + at % bits) / 8];
        unsigned mask = ((1U << count) - 1) << at % 8;
        *byte = (uint8_t)((*byte & ~mask) | ((number >> done) << at % 8 & mask));
        done += count;
    }
}

// Packs the rows of one block among garbage, and marks those that do not fit.
static void pack_rows(uint8_t *out, bool *patched, column rows, size_t first_slot, size_t width) {
    for (size_t i = 0; i < 128 * width; i += 8)
        memcpy(out + i, &(uint64_t){draw_bits()}, 8);
    for (size_t i = 0; i < rows.length; i++) {
        if (is_null(rows.cells[i]))
            continue;
        uint64_t number = unsigned_bits(rows.cells[i], rows.dtype);
        patched[i] = number >> width != 0;
        if (!patched[i])
            pack_slot(out, first_slot + i, number, 8 * byte_width(rows.dtype), width);
    }
}

static eddy_array *write_packed(column rows, unsigned depth, bool varies) {
    size_t offset = draw_offset(rows);
    size_t blocks = block_count(offset, rows);
    size_t width = draw_bit_width(rows);
    uint8_t *bytes = NEW(uint8_t, blocks * 128 * (varies ? 64 : width));
    bool *patched = NEW(bool, rows.length);
    column bounds = new_integers(blocks + 1);
    bounds.cells[0] = int_cell(0);
    size_t size = 0;
    for (size_t block = 0; block < blocks; block++) {
        column part = block_rows(rows, offset, block);
        width = varies ? draw_bit_width(part) : width;
        pack_rows(bytes + size, patched + (part.cells - rows.cells), part, block == 0 ? offset : 0,
                  width);
        size += 128 * width;
        bounds.cells[block + 1] = int_cell((int64_t)size);
    }
    test_node node = node_for(varies ? "fastlanes.bitpacked.v2" : "fastlanes.bitpacked", rows);
    add_buffer(&node, bytes, size);
    test_put_varint(&node.metadata, 1, varies ? offset : width);
    if (!varies)
        test_put_varint(&node.metadata, 2, offset);
    add_patches(&node, 3, rows, patched, depth);
    add_validity(&node, rows, depth);
    if (varies)
        add_integers(&node, 2, bounds, 1, depth);
    return finish_node(&node);
}

static eddy_array *write_bitpacked(column rows, unsigned depth) {
    return write_packed(rows, depth, false);
}

static eddy_array *write_bitpacked_v2(column rows, unsigned depth) {
    return write_packed(rows, depth, true);
}

// Fills `distances` from the least row, and gives that.
static cell subtract_least(cell *distances, column rows) {
    cell least = big_cell(greatest_of(rows.dtype));
    for (size_t i = 0; i < rows.length; i++) {
        if (!is_null(rows.cells[i]) && order_of(rows.cells[i], least) < 0)
            least = rows.cells[i];
    }
    for (size_t i = 0; i < rows.length; i++) {
        cell row = rows.cells[i];
        distances[i] = is_null(row)
                           ? row
                           : wrapped((uint64_t)int_of(row) - (uint64_t)int_of(least), rows.dtype);
    }
    return least;
}

static eddy_array *write_for(column rows, unsigned depth) {
    column distances = new_column(rows.dtype, rows.length);
    cell least = subtract_least(distances.cells, rows);
    test_node node = node_for("fastlanes.for", rows);
    node.metadata = test_integer_scalar((uint64_t)int_of(least), is_signed(rows.dtype));
    add_child(&node, one_in(2) ? write_bitpacked(distances, depth) : store(distances, depth));
    return finish_node(&node);
}

static eddy_array *write_for_v2(column rows, unsigned depth) {
    size_t offset = draw_offset(rows);
    column distances = new_column(rows.dtype, rows.length);
    column bases = new_column(nullable_if(rows.dtype, false), block_count(offset, rows));
    for (size_t block = 0; block < bases.length; block++) {
        column part = block_rows(rows, offset, block);
        bases.cells[block] = subtract_least(distances.cells + (part.cells - rows.cells), part);
    }
    test_node node = node_for("fastlanes.for.v2", rows);
    test_put_varint(&node.metadata, 1, offset);
    add_child(&node, store(distances, depth));
    add_child(&node, store(bases, depth));
    return finish_node(&node);
}

static eddy_array *write_zigzag(column rows, unsigned depth) {
    column folded = new_column(integer_type(false, byte_width(rows.dtype), is_nullable(rows.dtype)),
                               rows.length);
    for (size_t i = 0; i < rows.length; i++) {
        folded.cells[i] = NULL_CELL;
        if (is_null(rows.cells[i]))
            continue;
        uint64_t twice = 2 * (uint64_t)int_of(rows.cells[i]);
        folded.cells[i] = wrapped(int_of(rows.cells[i]) < 0 ? ~twice : twice, folded.dtype);
    }
    test_node node = node_for("vortex.zigzag", rows);
    add_child(&node, store(folded, depth));
    return finish_node(&node);
}

static eddy_array *write_widen(column rows, unsigned depth) {
    test_node node = node_for("vortex.widen", rows);
    rows.dtype = draw_holding_type(rows, is_signed(rows.dtype) ? -1 : 1);
    if (byte_width(rows.dtype) > byte_width(node.dtype))
        return NULL;
    test_put_varint(&node.metadata, 1, eddy_dtype_ptype(rows.dtype));
    add_child(&node, store(rows, depth));
    return finish_node(&node);
}

static eddy_array *write_sequence(column rows, unsigned depth) {
    (void)depth;
    if (has_nulls(rows))
        return NULL;
    big step = big_of(1);
    for (size_t i = 1; i < rows.length; i++) {
        big next = big_subtract(rows.cells[i].value->integer, rows.cells[i - 1].value->integer);
        if (big_width(next) > 63 || (i > 1 && big_compare(next, step) != 0))
            return NULL;
        step = next;
    }
    test_message first =
        test_integer_scalar((uint64_t)int_of(rows.cells[0]), is_signed(rows.dtype));
    test_message stride = test_integer_scalar((uint64_t)big_low(step), true);
    test_node node = node_for("vortex.sequence", rows);
    test_put_bytes(&node.metadata, 1, first.bytes, first.size);
    test_put_bytes(&node.metadata, 2, stride.bytes, stride.size);
    return finish_node(&node);
}

static column wrapped_column(type dtype, const uint64_t *numbers, size_t count) {
    column rows = new_column(dtype, count);
    cell zero = int_cell(0);
    for (size_t i = 0; i < count; i++)
        rows.cells[i] = numbers[i] == 0 ? zero : wrapped(numbers[i], dtype);
    return rows;
}

static eddy_array *write_delta(column rows, unsigned depth) {
    size_t offset = draw_offset(rows);
    size_t blocks = block_count(offset, rows);
    size_t bits = 8 * byte_width(rows.dtype);
    uint64_t *numbers = NEW(uint64_t, blocks * BLOCK);
    uint64_t *deltas = NEW(uint64_t, blocks * BLOCK);
    uint64_t *bases = NEW(uint64_t, blocks * BLOCK / bits);
    for (size_t i = 0; i < rows.length; i++)
        numbers[offset + i] =
            is_null(rows.cells[i]) ? draw_bits() : (uint64_t)int_of(rows.cells[i]);
    for (size_t at = 0; at < blocks * BLOCK; at += BLOCK)
        test_delta_block(bases + at / bits, deltas + at, numbers + at, bits);
    test_node node = node_for("fastlanes.delta", rows);
    test_put_varint(&node.metadata, 1, blocks * BLOCK);
    test_put_varint(&node.metadata, 2, offset);
    add_child(&node, store(wrapped_column(rows.dtype, bases, blocks * BLOCK / bits), 0));
    column differences = wrapped_column(rows.dtype, deltas, blocks * BLOCK);
    add_child(&node, one_in(2) ? write_bitpacked(differences, 0) : store(differences, 0));
    add_validity(&node, rows, depth);
    // Without a validity child, the differences would be asked for theirs.
    if (node.children[2] == NULL && eddy_array_validity_kind(node.children[1]) > EDDY_ALL_VALID)
        return NULL;
    return finish_node(&node);
}

static eddy_array *write_rle(column rows, unsigned depth) {
    size_t offset = draw_offset(rows);
    size_t blocks = block_count(offset, rows);
    column filled = without_nulls(rows);
    column values = new_column(filled.dtype, rows.length);
    column starts = new_integers(blocks);
    column indices = new_column(integer_type(false, 2, is_nullable(rows.dtype)), blocks * BLOCK);
    cell index = int_cell(0);
    size_t count = 0;
    for (size_t at = 0; at < indices.length; at++) {
        if (at % BLOCK == 0) {
            starts.cells[at / BLOCK] = int_cell((int64_t)count);
            index = int_cell(0);
        }
        size_t row = at - offset;
        bool is_row = at >= offset && row < rows.length;
        if (is_row && (row == 0 || at % BLOCK == 0 ||
                       !are_identical(filled.cells[row], values.cells[count - 1]))) {
            index = int_cell((int64_t)count - int_of(starts.cells[at / BLOCK]));
            values.cells[count++] = filled.cells[row];
        }
        indices.cells[at] = is_row && is_null(rows.cells[row]) ? NULL_CELL : index;
    }
    values.length = count;
    indices.dtype = integer_type(false, count < 256 && one_in(2) ? 1 : 2, is_nullable(rows.dtype));
    test_node node = node_for("fastlanes.rle", rows);
    test_put_varint(&node.metadata, 1, count);
    test_put_varint(&node.metadata, 2, indices.length);
    test_put_varint(&node.metadata, 3, eddy_dtype_ptype(indices.dtype));
    test_put_varint(&node.metadata, 4, blocks);
    test_put_varint(&node.metadata, 6, offset);
    add_child(&node, store(values, depth));
    add_child(&node, store(indices, depth > 0));
    add_integers(&node, 5, starts, 1, depth);
    return finish_node(&node);
}

static eddy_array *write_patched(column rows, unsigned depth) {
    size_t offset = draw_offset(rows);
    size_t lanes = byte_width(rows.dtype) == 8 ? 16 : 32;
    size_t groups = block_count(offset, rows) * lanes;
    column inner = new_column(rows.dtype, rows.length);
    memcpy(inner.cells, rows.cells, rows.length * sizeof(cell));
    column bounds = new_column(integer_type(false, 4, false), groups + 1);
    column indices = new_column(integer_type(false, 2, false), rows.length);
    column values = new_column(rows.dtype, rows.length);
    cell decoy = draw_value(rows.dtype);
    size_t count = 0;
    bounds.cells[0] = int_cell(0);
    for (size_t group = 0; group < groups; group++) {
        for (size_t slot = group % lanes; slot < BLOCK; slot += lanes) {
            size_t row = group / lanes * BLOCK + slot - offset;
            if (row >= rows.length || is_null(rows.cells[row]) || !one_in(5))
                continue;
            indices.cells[count] = int_cell((int64_t)slot);
            values.cells[count++] = rows.cells[row];
            inner.cells[row] = decoy;
        }
        bounds.cells[group + 1] = int_cell((int64_t)count);
    }
    indices.length = values.length = count;
    test_node node = node_for("vortex.patched", rows);
    test_put_varint(&node.metadata, 1, count);
    test_put_varint(&node.metadata, 2, lanes);
    test_put_varint(&node.metadata, 3, offset);
    add_child(&node, store(inner, depth));
    add_child(&node, store(bounds, 0));
    add_child(&node, store(indices, depth));
    add_child(&node, store(values, depth));
    return finish_node(&node);
}

const recipe INTEGER_RECIPES[] = {
    {"fastlanes.bitpacked", is_integer, write_bitpacked, 30, false, NULL},
    {"fastlanes.bitpacked.v2", is_integer, write_bitpacked_v2, 5, false, NULL},
    {"fastlanes.for", is_integer, write_for, 20, false, NULL},
    {"fastlanes.for.v2", is_integer, write_for_v2, 5, false, NULL},
    {"vortex.zigzag", is_signed, write_zigzag, 10, false, NULL},
    {"vortex.widen", is_integer, write_widen, 6, false, NULL},
    {"vortex.sequence", is_integer, write_sequence, 40, false, draw_sequence},
    {"fastlanes.delta", is_integer, write_delta, 2, false, NULL},
    {"fastlanes.rle", is_primitive, write_rle, 3, false, NULL},
    {"vortex.patched", is_primitive, write_patched, 3, false, NULL},
    {0},
};
