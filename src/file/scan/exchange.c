#include "file/scan/exchange.h"

struct eddy_shared_segment {
    eddy_segment_key key;
    size_t holders;
    bool is_being_read;
    eddy_buffer bytes;
};

void eddy_exchange_init(eddy_exchange *out, eddy_context *context) {
    *out = (eddy_exchange){.context = context};
    eddy_signal_init(&out->signal);
}

void eddy_exchange_release(eddy_exchange *exchange) {
    eddy_segment_map_release(&exchange->segments, exchange->context);
    eddy_signal_release(&exchange->signal);
}

eddy_status eddy_exchange_hold(eddy_shared_segment **out, eddy_exchange *exchange,
                               eddy_container *container, uint32_t index, eddy_error *err) {
    eddy_signal_lock(&exchange->signal);
    *out = eddy_segment_map_find(&exchange->segments, container, index);
    if (*out == NULL)
        *out = eddy_segment_map_add(&exchange->segments, exchange->context, container, index,
                                    sizeof **out);
    if (*out != NULL)
        (*out)->holders++;
    eddy_signal_unlock(&exchange->signal);
    return *out != NULL ? EDDY_OK : eddy_fail_memory(err);
}

void eddy_exchange_drop(eddy_exchange *exchange, eddy_shared_segment *segment) {
    eddy_buffer bytes = {0};
    eddy_signal_lock(&exchange->signal);
    if (--segment->holders == 0) {
        bytes = segment->bytes;
        eddy_segment_map_remove(&exchange->segments, &segment->key);
    }
    eddy_signal_unlock(&exchange->signal);
    eddy_buffer_release(&bytes);
}

bool eddy_exchange_claim(eddy_buffer *out, eddy_exchange *exchange, eddy_shared_segment *segment,
                         bool waits) {
    eddy_signal_lock(&exchange->signal);
    while (segment->is_being_read && waits)
        eddy_signal_wait(&exchange->signal);
    *out = eddy_buffer_retain(segment->bytes);
    bool is_ours = out->memory == NULL && !segment->is_being_read;
    segment->is_being_read |= is_ours;
    eddy_signal_unlock(&exchange->signal);
    return is_ours;
}

void eddy_exchange_deliver(eddy_exchange *exchange, eddy_shared_segment *segment,
                           eddy_buffer bytes) {
    eddy_signal_lock(&exchange->signal);
    segment->bytes = eddy_buffer_retain(bytes);
    segment->is_being_read = false;
    eddy_signal_notify(&exchange->signal);
    eddy_signal_unlock(&exchange->signal);
}
