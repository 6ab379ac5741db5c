#include "base/growing_buffer.h"

enum {
    FIRST_ROOM = 1 << 10
};

eddy_status eddy_growing_append(eddy_growing_buffer *buffer, eddy_context *context,
                                const void *bytes, size_t size, eddy_error *err) {
    if (size == 0)
        return EDDY_OK;
    if (size > buffer->room.size - buffer->size) {
        size_t added = EDDY_MAX(size, EDDY_MAX(buffer->size / 2, FIRST_ROOM));
        eddy_buffer room;
        EDDY_TRY(eddy_buffer_new(&room, context, buffer->size + added, err));
        eddy_copy(room.data, buffer->room.data, buffer->size);
        eddy_buffer_release(&buffer->room);
        buffer->room = room;
    }
    memcpy(buffer->room.data + buffer->size, bytes, size);
    buffer->size += size;
    return EDDY_OK;
}
