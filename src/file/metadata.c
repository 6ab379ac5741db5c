#include "file/metadata.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "file/file.h"
#include "wire/protobuf_writer.h"

enum {
    MAX_OWN_ENTRIES = 12,
    MAX_KEY_SIZE = 64,
    // Packed pairs are a protobuf message in which these two fields alternate.
    FIELD_KEY = 1,
    FIELD_VALUE = 2
};

typedef EDDY_LIST(eddy_key_value) pair_list;

struct eddy_metadata {
    eddy_arena arena;
    pair_list pairs;
};

static bool is_reserved(eddy_bytes key) {
    return key.size >= strlen("eddy.") && memcmp(key.data, "eddy.", strlen("eddy.")) == 0;
}

static int order_keys(const void *left, const void *right) {
    return eddy_bytes_compare(((const eddy_key_value *)left)->key,
                              ((const eddy_key_value *)right)->key);
}

static eddy_status check_keys(eddy_key_value *pairs, size_t count, eddy_error *err) {
    qsort(pairs, count, sizeof *pairs, order_keys);
    for (size_t i = 0; i < count; i++) {
        if (!eddy_utf8_is_valid(pairs[i].key))
            return eddy_fail(err, EDDY_EINVAL, "a metadata key is not UTF-8");
        if (i > 0 && order_keys(&pairs[i - 1], &pairs[i]) == 0)
            return eddy_fail(err, EDDY_EINVAL, "the metadata key \"%.*s\" is given twice",
                             EDDY_BYTES_ARGS(pairs[i].key));
    }
    return EDDY_OK;
}

eddy_status eddy_metadata_pack(eddy_bytes *out, eddy_writer_options *options, eddy_arena *arena,
                               eddy_error *err) {
    size_t count = options->metadata_count;
    eddy_key_value *own = eddy_arena_zeroed(arena, count, sizeof *own);
    if (own == NULL)
        return eddy_fail_memory(err);
    eddy_copy(own, options->metadata, count * sizeof *own);
    EDDY_TRY(check_keys(own, count, err));
    eddy_proto_writer packed = {.arena = arena};
    options->metadata_count = 0;
    for (size_t i = 0; i < count; i++) {
        eddy_key_value pair = options->metadata[i];
        if (options->metadata_count < MAX_OWN_ENTRIES && pair.key.size > 0 &&
            pair.key.size <= MAX_KEY_SIZE && !is_reserved(pair.key)) {
            own[options->metadata_count++] = pair;
        } else {
            eddy_proto_put_bytes(&packed, FIELD_KEY, pair.key);
            eddy_proto_put_bytes(&packed, FIELD_VALUE, pair.value);
        }
    }
    options->metadata = own;
    return eddy_proto_finish(out, &packed, err);
}

static eddy_status unpack(pair_list *pairs, eddy_arena *arena, eddy_bytes rest, eddy_error *err) {
    while (rest.size > 0) {
        eddy_proto_field key;
        eddy_proto_field value;
        EDDY_TRY(eddy_proto_next_field(&key, &rest, err));
        EDDY_TRY(eddy_proto_next_field(&value, &rest, err));
        if (key.number != FIELD_KEY || value.number != FIELD_VALUE)
            return eddy_fail_corrupt(err, "the user metadata is malformed");
        EDDY_TRY(eddy_list_push(arena, pairs, err, (eddy_key_value){key.bytes, value.bytes}));
    }
    return EDDY_OK;
}

static eddy_status read_pairs(pair_list *pairs, eddy_arena *arena, const eddy_container *container,
                              eddy_error *err) {
    for (size_t i = 0; i < container->metadata_count; i++) {
        eddy_bytes key = container->metadata[i].key;
        if (is_reserved(key) && !eddy_bytes_are(key, EDDY_PAIRS_KEY))
            continue;
        eddy_buffer stored;
        EDDY_TRY(eddy_container_metadata(&stored, container, key, err));
        uint8_t *copy = eddy_arena_zeroed(arena, key.size + stored.size, 1);
        size_t size = stored.size;
        if (copy != NULL) {
            eddy_copy(copy, key.data, key.size);
            eddy_copy(copy + key.size, stored.data, size);
        }
        eddy_buffer_release(&stored);
        if (copy == NULL)
            return eddy_fail_memory(err);
        eddy_key_value pair = {{copy, key.size}, {copy + key.size, size}};
        EDDY_TRY(is_reserved(key) ? unpack(pairs, arena, pair.value, err)
                                  : eddy_list_push(arena, pairs, err, pair));
    }
    return EDDY_OK;
}

static eddy_status keep_shared(pair_list *pairs, const eddy_container *container, eddy_error *err) {
    eddy_arena arena = {.context = container->context};
    pair_list others = {0};
    eddy_status status = read_pairs(&others, &arena, container, err);
    size_t count = 0;
    if (status == EDDY_OK && others.count > 0) {
        qsort(others.items, others.count, sizeof *others.items, order_keys);
        for (size_t i = 0; i < pairs->count; i++) {
            eddy_key_value pair = pairs->items[i];
            const eddy_key_value *other =
                bsearch(&pair, others.items, others.count, sizeof pair, order_keys);
            if (other != NULL && eddy_bytes_equal(other->value, pair.value))
                pairs->items[count++] = pair;
        }
    }
    pairs->count = count;
    eddy_arena_reset(&arena);
    return status;
}

eddy_status eddy_file_metadata(eddy_metadata **out, const eddy_file *file, eddy_error *err) {
    *out = NULL;
    eddy_metadata *metadata = eddy_allocate(file->context, sizeof *metadata);
    if (metadata == NULL)
        return eddy_fail_memory(err);
    *metadata = (eddy_metadata){.arena = {.context = eddy_context_retain(file->context)}};
    eddy_status status = read_pairs(&metadata->pairs, &metadata->arena, file->containers[0], err);
    for (size_t i = 1; i < file->container_count && status == EDDY_OK; i++)
        status = keep_shared(&metadata->pairs, file->containers[i], err);
    if (status == EDDY_OK)
        *out = metadata;
    else
        eddy_metadata_release(metadata);
    return status;
}

void eddy_metadata_release(eddy_metadata *metadata) {
    if (metadata == NULL)
        return;
    eddy_context *context = metadata->arena.context;
    eddy_arena_reset(&metadata->arena);
    eddy_free(context, metadata, sizeof *metadata);
    eddy_context_release(context);
}

size_t eddy_metadata_count(const eddy_metadata *metadata) {
    return metadata->pairs.count;
}

const eddy_key_value *eddy_metadata_pairs(const eddy_metadata *metadata) {
    return metadata->pairs.items;
}
