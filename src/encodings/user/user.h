// A user's encoding, behind a table of our own.
//
// Its nodes keep the metadata as their state, and their nulls in their own validity, which is
// stored as a child after those that the user expects.
#pragma once

#include "array/cursor.h"
#include "eddy/encoding.h"

typedef struct eddy_user_encoding {
    eddy_entry entry;
    eddy_encoding encoding;
    eddy_encoding_table table;
    char id[];
} eddy_user_encoding;

// NULL for one of Eddy's own.
const eddy_user_encoding *eddy_encoding_as_user(const eddy_encoding *encoding);

// NULL unless the context has registered `id`.
const eddy_user_encoding *eddy_user_encoding_find(const eddy_context *context, eddy_bytes id);

// The same, failing with EDDY_EINVAL.
eddy_status eddy_user_encoding_named(const eddy_user_encoding **out, const eddy_context *context,
                                     const char *id, eddy_error *err);

// Fails with EDDY_ETYPE unless eddy_dtype_suits_users().
eddy_status eddy_user_expect_dtype(const eddy_dtype *dtype, eddy_error *err);

// Readies the error that a user's function is given, since the caller may have none.
static inline eddy_error *eddy_user_error_start(eddy_error *own) {
    own->os_error = 0;
    own->message[0] = '\0';
    return own;
}

// Passes on the status of such a function, and its message if it failed.
eddy_status eddy_user_error_finish(eddy_status status, const eddy_error *own, eddy_error *err);

// Describes a node as the user's functions see it. The list of buffers is put in `arena`.
eddy_status eddy_user_describe(eddy_encoded *out, const eddy_array_parts *parts, eddy_arena *arena,
                               eddy_error *err);

// node.c
eddy_status eddy_user_deserialize(eddy_array **out, eddy_node *node, eddy_error *err);
eddy_status eddy_user_serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err);

// decoder.c
eddy_status eddy_user_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                           eddy_error *err);
eddy_status eddy_user_open_test(eddy_cursor **out, const eddy_array *array,
                                const eddy_predicate *predicate, eddy_binding *binding,
                                eddy_error *err);

// encode.c

// Fails with EDDY_EINVAL unless `id` is registered with an `encode`, and with EDDY_ETYPE unless
// that can be given `dtype`.
eddy_status eddy_user_encoder_named(const eddy_user_encoding **out, const eddy_context *context,
                                    const char *id, const eddy_dtype *dtype, eddy_error *err);

// Encodes flat values of any length but 0. `*out` belongs to `arena`, and is NULL if the user
// declines. Its validity is plain.
eddy_status eddy_user_encode(eddy_array **out, const eddy_user_encoding *encoding,
                             const eddy_vector *values, const eddy_dtype *dtype, eddy_arena *arena,
                             eddy_error *err);
