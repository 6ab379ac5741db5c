/// Encodings of your own.
///
/// An array in such an encoding is some metadata, buffers and child arrays, and a table that turns
/// those into values. Eddy sees to nulls, slices, filters, takes and every function. The values
/// are booleans, numbers, decimals, text or binary, or an extension of those such as a timestamp,
/// in the C types of eddy_array_from_values().
///
/// Only a context that has registered the encoding can read it from a file or a stream. In any
/// other, and in Vortex, the columns that use it fail with its id, and the rest can be read.
#ifndef EDDY_ENCODING_H
#define EDDY_ENCODING_H

#include "eddy/compute.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    EDDY_BLOCK_ROWS = 1024 ///< The most rows in one call. Their bitmap has 16 words.
};

/// The contents of one array, apart from its children and its nulls.
typedef struct eddy_encoded {
    size_t struct_size;
    /// The functions of a table are given its non-nullable eddy_dtype_storage().
    const eddy_dtype *dtype;
    uint64_t length;
    eddy_bytes metadata;
    const eddy_bytes *buffers; ///< The functions of a table find them aligned to 8 bytes.
    size_t buffer_count;
} eddy_encoded;

/// The children that an array must have. Files do not store their dtypes and lengths.
typedef struct eddy_children eddy_children;

/// One thread's reader of one array. It belongs to Eddy, and lasts from `open` to `close`.
typedef struct eddy_decoder {
    size_t struct_size;
    const eddy_encoded *encoded; ///< It has passed `parse`.
    void *user;                  ///< The table's.
    void *state;                 ///< `state_size` bytes that start zeroed, aligned to 16.
} eddy_decoder;

/// Contents may come from a damaged file. `parse` checks the metadata and the sizes, and the other
/// functions check whatever they follow. They fail with eddy_error_report(), usually as
/// EDDY_ECORRUPT; `err` is never NULL. Different decoders run on different threads at once.
///
/// Calls on rows are for 1 to EDDY_BLOCK_ROWS of them, in any order, all within the array. `wanted`
/// has a bit for each, least significant first, or is NULL for all. A row that is not wanted may
/// be null: it need not be written, and whatever it stores must not cause a failure.
typedef struct eddy_encoding_table {
    size_t struct_size;
    /// Stored in files. Give it a prefix of your own, as in "acme.deltas".
    const char *id;

    /// Checks an array, and calls eddy_children_expect() for each of its children in turn.
    eddy_status (*parse)(eddy_children *children, const eddy_encoded *encoded, void *user,
                         eddy_error *err);
    /// Writes the values of `count` rows from `start`. Eddy copies strings when the call returns,
    /// and checks that text is UTF-8 and that decimals keep to their precision.
    eddy_status (*read)(void *out, eddy_decoder *decoder, uint64_t start, size_t count,
                        const uint64_t *wanted, eddy_error *err);

    // The rest is optional.

    /// The same for any `rows`. Without it, the blocks that hold them are read.
    eddy_status (*gather)(void *out, eddy_decoder *decoder, const uint64_t *rows, size_t count,
                          const uint64_t *wanted, eddy_error *err);
    /// For integers: sets the bit in `out`, which is zeroed, of each row from `*low` to `*high`.
    /// Those have the values' C type, and are in order. Comparisons with constants come here.
    eddy_status (*test_range)(uint64_t *out, eddy_decoder *decoder, const void *low,
                              const void *high, uint64_t start, size_t count,
                              const uint64_t *wanted, eddy_error *err);
    /// Makes an array of `count` > 0 values with eddy_array_from_encoded(), with this dtype and no
    /// validity; or leaves `*out` NULL to decline. `valid` has a bit for each value, or is NULL for
    /// all. Null values are zero or empty, and Eddy adds the nulls to the result.
    eddy_status (*encode)(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                          const void *values, const uint64_t *valid, size_t count, void *user,
                          eddy_error *err);

    size_t state_size;
    eddy_status (*open)(eddy_decoder *decoder, eddy_error *err);
    void (*close)(eddy_decoder *decoder); ///< Also called if `open` fails.

    /// Masking an array that has no nulls gives the same buffers and children in this encoding,
    /// with the mask as their validity. Without it, that gives a lazy mask around the array.
    bool mask_rule;

    /// It must not own an object of the same context, or neither would ever be freed.
    void *user;
    void (*release)(void *user); ///< Called when the context is freed, or if registering fails.
} eddy_encoding_table;

/// Adds an encoding to the context for the rest of its life, copying the table and its id. Other
/// threads may be using the context. Fails with EDDY_EINVAL if the id is taken, or starts with
/// "vortex.", "fastlanes." or "eddy.".
EDDY_API EDDY_NODISCARD eddy_status eddy_encoding_register(eddy_context *context,
                                                           const eddy_encoding_table *table,
                                                           eddy_error *err);

/// Makes an array in a registered encoding, if its `parse` agrees. The metadata and buffers are
/// copied, and the children, which may be compressed or lazy, are retained. `validity` is NULL or,
/// for a nullable dtype, non-nullable booleans that are true where a row is not null.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_from_encoded(
    eddy_array **out, eddy_context *context, const char *id, const eddy_encoded *encoded,
    eddy_array *const *children, size_t child_count, const eddy_array *validity, eddy_error *err);

/// Computes `array`, and gives it to the `encode` of an encoding of its context. Fails with
/// EDDY_EUNSUPPORTED if that declines. An empty array is given back as it is.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_encode(eddy_array **out, const eddy_array *array,
                                                      const char *id, eddy_error *err);

// For the functions of a table.

/// The next child has exactly this dtype, which is not nested, and length.
EDDY_API EDDY_NODISCARD eddy_status eddy_children_expect(eddy_children *children,
                                                         const eddy_dtype *dtype, uint64_t length,
                                                         eddy_error *err);

/// Reads 1 to EDDY_BLOCK_ROWS rows of a child, and lends their values until its next read. Those
/// that are null or not wanted are arbitrary. `valid` may be NULL; otherwise it is pointed at a bit
/// for each row. Fails with EDDY_ECORRUPT on rows past the child's end.
EDDY_API EDDY_NODISCARD eddy_status eddy_decoder_read_child(
    const void **values, const uint64_t **valid, eddy_decoder *decoder, size_t child,
    uint64_t start, size_t count, const uint64_t *wanted, eddy_error *err);

/// The same for any `rows`. Those that are not wanted may lie past the end.
EDDY_API EDDY_NODISCARD eddy_status eddy_decoder_gather_child(
    const void **values, const uint64_t **valid, eddy_decoder *decoder, size_t child,
    const uint64_t *rows, size_t count, const uint64_t *wanted, eddy_error *err);

/// Memory from the context that lasts until after `close`, aligned to 16; or NULL.
EDDY_API void *eddy_decoder_allocate(eddy_decoder *decoder, size_t size);

/// The same, lasting only for the call at hand: room for the strings that it gives.
EDDY_API void *eddy_decoder_scratch(eddy_decoder *decoder, size_t size);

#ifdef __cplusplus
}
#endif
#endif
