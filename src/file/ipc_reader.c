#include <inttypes.h>

#include "base/watch.h"
#include "eddy/ipc.h"
#include "file/ipc_message.h"
#include "file/serialized.h"
#include "types/wire_forms.h"

// A claimed size is believed up to this, or a few times what has arrived in the largest message.
enum {
    FIRST_CAPACITY = 256 << 10,
    GROWTH = 4
};

struct eddy_ipc_reader {
    eddy_context *context;
    eddy_byte_source *source;
    void *user;
    eddy_bytes unread; // Of a stream in memory.
    size_t credit;     // The most memory to take before any more bytes arrive.
    uint64_t message_count;
    const eddy_dtype *dtype;
    bool is_finished;
    eddy_error error; // Its status is EDDY_OK until something fails.
};

typedef struct message {
    eddy_buffer head;
    eddy_flatbuffer flatbuffer;
    eddy_table header;
    eddy_buffer body;
} message;

// Gives fewer than `size` bytes only at the end of the input.
static eddy_status fill(size_t *filled, eddy_ipc_reader *reader, uint8_t *into, size_t size,
                        eddy_error *err) {
    while (*filled < size) {
        size_t count = 0;
        EDDY_TRY(eddy_poll(reader->context, err));
        int code = reader->source(reader->user, into + *filled, size - *filled, &count);
        if (code == 0 && count > size - *filled)
            return eddy_fail(err, EDDY_EINVAL, "the source gave more bytes than were asked for");
        if (code != 0) {
            char reason[128];
            eddy_error_set(err, EDDY_EIO, "cannot read: %s",
                           strerror_r(code, reason, sizeof reason));
            err->os_error = code;
            return EDDY_EIO;
        }
        if (count == 0)
            break;
        *filled += count;
    }
    return EDDY_OK;
}

// The caller releases `*out` whether or not this succeeds.
static eddy_status read_part(eddy_buffer *out, eddy_ipc_reader *reader, uint64_t size,
                             eddy_error *err) {
    size_t filled = 0;
    do {
        eddy_buffer larger;
        EDDY_TRY(eddy_buffer_new(&larger, reader->context, EDDY_MIN(size, reader->credit), err));
        eddy_copy(larger.data, out->data, filled);
        eddy_buffer_release(out);
        *out = larger;
        EDDY_TRY(fill(&filled, reader, out->data, out->size, err));
        if (filled < out->size)
            return eddy_fail_corrupt(
                err, "the input ends after %zu of the %" PRIu64 " bytes that it claims", filled,
                size);
        reader->credit = EDDY_MAX(reader->credit, GROWTH * filled);
    } while (filled < size);
    return EDDY_OK;
}

// At the end of the stream, sets `is_finished`.
static eddy_status read_message(message *out, eddy_ipc_reader *reader, eddy_ipc_tag tag,
                                eddy_error *err) {
    uint8_t prefix[sizeof(uint32_t)];
    size_t filled = 0;
    reader->message_count++;
    EDDY_TRY(fill(&filled, reader, prefix, sizeof prefix, err));
    reader->is_finished = filled == 0;
    if (reader->is_finished)
        return EDDY_OK;
    if (filled < sizeof prefix)
        return eddy_fail_corrupt(err, "the input ends within its size");
    if (reader->dtype == NULL && memcmp(prefix, "VTXF", sizeof prefix) == 0)
        return eddy_fail_corrupt(err, "this is a Vortex file, not a stream");
    if (reader->dtype == NULL && eddy_load_u32(prefix) == UINT32_MAX)
        return eddy_fail_corrupt(err, "this is Arrow's stream, not Vortex's");
    EDDY_TRY(read_part(&out->head, reader, eddy_load_u32(prefix), err));

    out->flatbuffer.bytes = eddy_buffer_bytes(out->head);
    eddy_table root = eddy_flatbuffer_root(&out->flatbuffer);
    uint64_t version = eddy_table_uint(root, EDDY_IPC_VERSION_SLOT, 1);
    uint64_t stored_tag = eddy_table_uint(root, EDDY_IPC_TAG_SLOT, 1);
    uint64_t body_size = eddy_table_uint(root, EDDY_IPC_BODY_SIZE_SLOT, sizeof body_size);
    out->header = eddy_table_child(root, EDDY_IPC_HEADER_SLOT);
    EDDY_TRY(eddy_flatbuffer_check(&out->flatbuffer, "its header", err));
    if (version != 0)
        return eddy_fail(err, EDDY_EUNSUPPORTED,
                         "it has version %" PRIu64 ", and only version 0 is known", version);
    if (stored_tag != tag)
        return eddy_fail_corrupt(err, "it is not %s",
                                 tag == EDDY_IPC_DTYPE ? "a dtype" : "an array");
    return read_part(&out->body, reader, body_size, err);
}

static eddy_status end_message(message *ended, const eddy_ipc_reader *reader, eddy_status status,
                               eddy_error *err) {
    eddy_buffer_release(&ended->head);
    eddy_buffer_release(&ended->body);
    if (status != EDDY_OK)
        eddy_error_context(err, "message %" PRIu64 " of the IPC stream", reader->message_count);
    return status;
}

static eddy_status read_dtype(eddy_ipc_reader *reader, eddy_error *err) {
    message first = {0};
    eddy_status status = read_message(&first, reader, EDDY_IPC_DTYPE, err);
    if (reader->is_finished)
        return eddy_fail_corrupt(err, "the IPC stream is empty: it has not even a dtype");
    if (status == EDDY_OK)
        status = eddy_dtype_from_flatbuffer(&reader->dtype, reader->context,
                                            eddy_buffer_bytes(first.body), err);
    return end_message(&first, reader, status, err);
}

static int read_memory(void *user, void *into, size_t capacity, size_t *size) {
    eddy_bytes *unread = user;
    *size = EDDY_MIN(capacity, unread->size);
    if (*size > 0) {
        memcpy(into, unread->data, *size);
        *unread = (eddy_bytes){unread->data + *size, unread->size - *size};
    }
    return 0;
}

// Without a `source`, it reads `bytes`.
static eddy_status start(eddy_ipc_reader **out, eddy_context *context, eddy_byte_source *source,
                         void *user, eddy_bytes bytes, eddy_error *err) {
    *out = NULL;
    eddy_ipc_reader *reader = eddy_allocate_zeroed(context, sizeof *reader);
    if (reader == NULL)
        return eddy_fail_memory(err);
    reader->context = eddy_context_retain(context);
    reader->source = source != NULL ? source : read_memory;
    reader->user = source != NULL ? user : &reader->unread;
    reader->unread = bytes;
    reader->credit = EDDY_MAX(bytes.size, FIRST_CAPACITY);
    eddy_status status = read_dtype(reader, &reader->error);
    if (status == EDDY_OK) {
        *out = reader;
        return EDDY_OK;
    }
    if (err != NULL)
        *err = reader->error;
    eddy_ipc_reader_release(reader);
    return status;
}

eddy_status eddy_ipc_reader_new(eddy_ipc_reader **out, eddy_context *context,
                                eddy_byte_source *source, void *user, eddy_error *err) {
    return start(out, context, source, user, (eddy_bytes){0}, err);
}

eddy_status eddy_ipc_reader_new_borrowed(eddy_ipc_reader **out, eddy_context *context,
                                         eddy_bytes bytes, eddy_error *err) {
    return start(out, context, NULL, NULL, bytes, err);
}

void eddy_ipc_reader_release(eddy_ipc_reader *reader) {
    if (reader == NULL)
        return;
    eddy_context *context = reader->context;
    eddy_dtype_release(reader->dtype);
    eddy_free(context, reader, sizeof *reader);
    eddy_context_release(context);
}

const eddy_dtype *eddy_ipc_reader_dtype(const eddy_ipc_reader *reader) {
    return reader->dtype;
}

static eddy_status parse_array(eddy_array **out, const message *from, const eddy_dtype *dtype,
                               eddy_arena *arena, eddy_error *err) {
    eddy_table_list names = eddy_table_children(from->header, EDDY_IPC_ENCODINGS_SLOT);
    eddy_encoding_ids encodings = {.count = EDDY_MIN(names.count, (size_t)UINT16_MAX + 1)};
    eddy_bytes *ids = eddy_arena_zeroed(arena, encodings.count, sizeof *ids);
    encodings.ids = ids;
    encodings.found = eddy_arena_zeroed(arena, encodings.count, sizeof *encodings.found);
    if (ids == NULL || encodings.found == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < encodings.count; i++)
        ids[i] = eddy_table_string_at(names, i);
    uint64_t row_count = eddy_table_uint(from->header, EDDY_IPC_ROW_COUNT_SLOT, sizeof(uint32_t));
    EDDY_TRY(eddy_flatbuffer_check(&from->flatbuffer, "its header", err));
    eddy_allowance allowance = {.limit = eddy_expansion_limit(0, from->body.size)};
    return eddy_serialized_parse(out, arena->context, from->body, &encodings, dtype, row_count,
                                 &allowance, err);
}

eddy_status eddy_ipc_reader_next(eddy_array **out, eddy_ipc_reader *reader, eddy_error *err) {
    *out = NULL;
    eddy_error *kept = &reader->error;
    if (kept->status == EDDY_OK && !reader->is_finished) {
        message next = {0};
        eddy_arena arena = {.context = reader->context};
        eddy_status status = read_message(&next, reader, EDDY_IPC_ARRAY, kept);
        if (status == EDDY_OK && !reader->is_finished)
            status = parse_array(out, &next, reader->dtype, &arena, kept);
        eddy_arena_reset(&arena);
        kept->status = end_message(&next, reader, status, kept);
    }
    if (kept->status != EDDY_OK && err != NULL)
        *err = *kept;
    return kept->status;
}
