// Cursors: how values are read from any array, a block at a time.
#pragma once

#include "array/vector.h"
#include "base/allowance.h"
#include "base/watch.h"

// Cursors call their children, so this bounds the stack that reading needs.
enum {
    EDDY_MAX_CURSOR_DEPTH = 200
};

// One thread's state while it reads.
typedef struct eddy_reader {
    eddy_context *context;
    eddy_isa isa;
    eddy_counters counters;
    uint64_t last_identity; // Given to a dictionary.
    unsigned unpolled_blocks;
    // The engine's way to open a lazy function, which lower folders cannot name. With a
    // `predicate`, the cursor is on the outcome of the test.
    eddy_status (*open_program)(eddy_cursor **out, const eddy_array *array,
                                const eddy_predicate *predicate, eddy_binding *binding,
                                eddy_error *err);
    // Its way to spell out a nested scalar as a plain array of one row.
    eddy_status (*expand_scalar)(eddy_array **out, const eddy_scalar *scalar, eddy_error *err);
    void *fetcher;                          // A scan's, for the segments of a file.
    eddy_allowance allowance;               // Only a file's reader has a limit.
    struct eddy_kept_cursors *kept_cursors; // A scan's, while it makes a batch that others follow.
} eddy_reader;

enum {
    EDDY_BLOCKS_PER_POLL = 32
};

// Called for each block's worth of work. It fails if the work should stop, and a small call never
// gets as far as asking.
static inline eddy_status eddy_reader_tick(eddy_reader *reader, eddy_error *err) {
    if (EDDY_UNLIKELY(++reader->unpolled_blocks == EDDY_BLOCKS_PER_POLL)) {
        reader->unpolled_blocks = 0;
        return eddy_poll(reader->context, err);
    }
    return EDDY_OK;
}

// The bytes of `count` flat values, as an allowance counts them.
static inline uint64_t eddy_size_of_values(uint64_t count, eddy_lane lane) {
    return lane == EDDY_LANE_BIT ? count / 8 : eddy_size_of_items(count, eddy_lane_size(lane));
}

// Owns cursors: they live in its arena, and close when that is reset.
struct eddy_binding {
    eddy_reader *reader;
    eddy_arena arena;
    unsigned depth; // Of the cursor being opened.
};

// The rows of one call: from 1 to EDDY_BLOCK of them, all within the array.
typedef struct eddy_rows {
    uint64_t start;          // The first of consecutive rows, unless there are `indices`.
    const uint64_t *indices; // In any order, repeats allowed.
    size_t count;
    // A bit for each of them, or NULL for all. A row that is not wanted may be null, and then what
    // it stores is garbage: it must not be followed, and must not cause a failure.
    const uint64_t *demand;
    // Optional: the caller's final place for the values, with room for eddy_block_size(). A cursor
    // that makes flat values in `target_lane` should make them there. Its caller may then change
    // them in place. Pass it on to a child only if that child's values become the result.
    void *target;
    eddy_lane target_lane;
    // A function is about to run on the values, so codes into a few of them would save work.
    bool prefers_codes;
} eddy_rows;

// Codes into values made for one block pay only with this many rows for each value.
enum {
    EDDY_ROWS_PER_ENTRY = 8
};

// Gives a vector with `rows->count` rows, which lasts until the next call on the same cursor.
typedef eddy_status eddy_read(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                              eddy_error *err);

typedef struct eddy_stretch eddy_stretch;
typedef struct eddy_reducer eddy_reducer;

// The first member of each encoding's own cursor struct.
struct eddy_cursor {
    eddy_read *read;   // Consecutive rows.
    eddy_read *gather; // Rows by index. If NULL, the blocks that hold them are read.
    // Optional: gives an aggregate any number of rows without spelling each out. See reduce.h.
    eddy_status (*reduce)(eddy_cursor *cursor, const eddy_stretch *rows, eddy_reducer *reducer,
                          eddy_error *err);
    // Optional: eddy_cursor_select(), for a cursor that can have survivors packed before its own
    // work.
    eddy_status (*select)(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows, size_t kept,
                          eddy_error *err);
    // Optional: hands eddy_cursor_sift() on to the cursors that do the work, many blocks at a time.
    eddy_status (*sift)(uint64_t *wanted, eddy_cursor *cursor, uint64_t start, uint64_t count,
                        eddy_error *err);
    const eddy_array *array;
    eddy_binding *binding;
    const eddy_dtype *dtype; // Of what it gives: the array's, or bool for a test.
    void *scratch;
    unsigned depth;
    struct eddy_cursor_extras *extras; // For the defaults below, made on first use.
};

static inline uint64_t eddy_row_at(const eddy_rows *rows, size_t i) {
    return rows->indices != NULL ? rows->indices[i] : rows->start + i;
}

// The same rows without the target, to ask of a child.
static inline eddy_rows eddy_rows_untargeted(const eddy_rows *rows) {
    return (eddy_rows){.start = rows->start,
                       .indices = rows->indices,
                       .count = rows->count,
                       .demand = rows->demand,
                       .target_lane = EDDY_LANE_BIT};
}

// The same rows moved by `shift`, which wraps. Indices are moved into `storage`.
static inline eddy_rows eddy_rows_shifted(const eddy_rows *rows, uint64_t shift,
                                          uint64_t *storage) {
    eddy_rows shifted = *rows;
    shifted.start += shift;
    if (rows->indices != NULL && shift != 0) {
        for (size_t i = 0; i < shifted.count; i++)
            storage[i] = rows->indices[i] + shift;
        shifted.indices = storage;
    }
    return shifted;
}

// Whether to answer with one-byte codes into `value_count` values of `lane`, made for this block.
static inline bool eddy_rows_take_codes(const eddy_rows *rows, size_t value_count, eddy_lane lane) {
    return rows->prefers_codes && lane != EDDY_LANE_BIT &&
           value_count * EDDY_ROWS_PER_ENTRY <= rows->count;
}

// Where a cursor should make values of `lane`: the target if that fits, or else its scratch.
static inline void *eddy_cursor_output(const eddy_cursor *cursor, const eddy_rows *rows,
                                       eddy_lane lane) {
    return rows->target != NULL && rows->target_lane == lane ? rows->target : cursor->scratch;
}

static inline eddy_isa eddy_cursor_isa(const eddy_cursor *cursor) {
    return cursor->binding->reader->isa;
}

static inline void eddy_cursor_count(const eddy_cursor *cursor, eddy_counter counter,
                                     uint64_t amount) {
    cursor->binding->reader->counters.of[counter] += amount;
}

// A binding for the children of `parent` that can be reset on its own. The caller must see that it
// is reset in the end.
static inline eddy_binding eddy_binding_below(const eddy_cursor *parent) {
    eddy_reader *reader = parent->binding->reader;
    return (eddy_binding){
        .reader = reader, .arena = {.context = reader->context}, .depth = parent->depth + 1};
}

// Counts `size` bytes against the reader's allowance until `binding` is reset.
static inline eddy_status eddy_binding_hold(eddy_binding *binding, uint64_t size, const char *what,
                                            eddy_error *err) {
    return eddy_allowance_hold(&binding->reader->allowance, &binding->arena, size, what, err);
}

// For encodings: a zeroed struct of `size` bytes that starts with an eddy_cursor, with
// `scratch_size` uninitialised bytes at `scratch`. NULL when out of memory.
void *eddy_cursor_new(eddy_binding *binding, const eddy_array *array, size_t size,
                      size_t scratch_size);

// For encodings: a cursor that always gives the constant `vector`, with the count asked for.
eddy_status eddy_cursor_open_constant(eddy_cursor **out, const eddy_array *array,
                                      eddy_vector vector, eddy_binding *binding, eddy_error *err);

// Opens a cursor on values and validity. `array` must outlive it.
eddy_status eddy_cursor_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                             eddy_error *err);

// Opens a cursor that gives booleans without nulls: whether a row is valid and passes `predicate`,
// which must outlive it. With NULL for a predicate this is eddy_cursor_open(), so that an encoding
// that only moves rows about can serve both with one function.
eddy_status eddy_cursor_open_test(eddy_cursor **out, const eddy_array *array,
                                  const eddy_predicate *predicate, eddy_binding *binding,
                                  eddy_error *err);

// Reads or gathers, as `rows` asks.
eddy_status eddy_cursor_read(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                             eddy_error *err);

// Reads integers and makes them flat in `lane`, using `storage` if need be.
eddy_status eddy_cursor_read_as(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                                eddy_lane lane, void *storage, eddy_error *err);

// Reads only the `kept` rows that `rows->demand` selects from consecutive ones, packed together.
eddy_status eddy_cursor_select(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               size_t kept, eddy_error *err);

// The same by way of `read` and `gather`, whatever else the cursor has.
eddy_status eddy_select_by_reading(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                                   size_t kept, eddy_error *err);

// For a cursor that gives booleans without nulls. `wanted` has a bit for each of `count` rows from
// `start`, in whole blocks, and loses those of the rows that are false. Bits past `count` may go
// too.
eddy_status eddy_cursor_sift(uint64_t *wanted, eddy_cursor *cursor, uint64_t start, uint64_t count,
                             eddy_error *err);

// The same by way of `read`, whatever else the cursor has.
eddy_status eddy_sift_blocks(uint64_t *wanted, eddy_cursor *cursor, uint64_t start, uint64_t count,
                             eddy_error *err);

// Reads all of an array into one flat vector in `lane`, which lives as long as `binding`: for the
// small children that an encoding needs whole. With a `predicate` it gives the test's bits.
eddy_status eddy_array_read_all(eddy_vector *out, const eddy_array *array,
                                const eddy_predicate *predicate, eddy_lane lane,
                                eddy_binding *binding, eddy_error *err);
