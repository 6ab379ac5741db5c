#include "encodings/registry.h"

#include "encodings/user/user.h"

// A new encoding is one more line here.
#define EACH_ENCODING(X)                                                                           \
    X(alp)                                                                                         \
    X(alprd)                                                                                       \
    X(bitpacked)                                                                                   \
    X(bitpacked_v2)                                                                                \
    X(bool)                                                                                        \
    X(bytebool)                                                                                    \
    X(chunked)                                                                                     \
    X(constant)                                                                                    \
    X(datetimeparts)                                                                               \
    X(decimal)                                                                                     \
    X(decimal_byte_parts)                                                                          \
    X(decimal_byte_parts_v2)                                                                       \
    X(delta)                                                                                       \
    X(dict)                                                                                        \
    X(ext)                                                                                         \
    X(fixed_size_list)                                                                             \
    X(for)                                                                                         \
    X(for_v2)                                                                                      \
    X(fsst)                                                                                        \
    X(list)                                                                                        \
    X(listview)                                                                                    \
    X(map)                                                                                         \
    X(masked)                                                                                      \
    X(null)                                                                                        \
    X(onpair)                                                                                      \
    X(parquet_variant)                                                                             \
    X(patched)                                                                                     \
    X(pco)                                                                                         \
    X(primitive)                                                                                   \
    X(rle)                                                                                         \
    X(runend)                                                                                      \
    X(sequence)                                                                                    \
    X(sparse)                                                                                      \
    X(struct)                                                                                      \
    X(union)                                                                                       \
    X(varbin)                                                                                      \
    X(varbinview)                                                                                  \
    X(variant)                                                                                     \
    X(widen)                                                                                       \
    X(zigzag)                                                                                      \
    X(zstd)                                                                                        \
    X(zstd_buffers)

#define DECLARE(name) extern const eddy_encoding eddy_encoding_##name;
#define ADDRESS(name) &eddy_encoding_##name,

EACH_ENCODING(DECLARE)

static const eddy_encoding *const ENCODINGS[] = {EACH_ENCODING(ADDRESS)};

const eddy_encoding *eddy_builtin_encoding(size_t index) {
    return index < EDDY_COUNT_OF(ENCODINGS) ? ENCODINGS[index] : NULL;
}

const eddy_encoding *eddy_encoding_find(eddy_bytes id) {
    for (size_t i = 0; i < EDDY_COUNT_OF(ENCODINGS); i++) {
        if (eddy_bytes_are(id, ENCODINGS[i]->id))
            return ENCODINGS[i];
    }
    return NULL;
}

const eddy_encoding *eddy_encoding_find_in(const eddy_context *context, eddy_bytes id) {
    const eddy_user_encoding *registered = eddy_user_encoding_find(context, id);
    return registered != NULL ? &registered->encoding : eddy_encoding_find(id);
}
