#include "file/scan/prefetch.h"

#include <stdlib.h>

#include "io/remote/source.h"

enum {
    // With round trips of 30 ms, this keeps 2 GB a second coming.
    USUAL_BUDGET = 64 << 20
};

// One request, and the segments that it fills.
typedef struct flight {
    eddy_request request;
    size_t users;
    size_t count;
    eddy_buffer *buffers;
    eddy_read_request pieces[];
} flight;

typedef struct eddy_wish {
    eddy_segment_key key;
    eddy_segment_place place;
    size_t list_count;
    bool is_kept;
    bool is_waiting; // To be sent for.
    flight *flight;  // NULL before that, and once it is let go.
    size_t piece;
} wish;

typedef EDDY_LIST(wish *) wish_batch;

void eddy_prefetcher_init(eddy_prefetcher *out, eddy_context *context) {
    *out = (eddy_prefetcher){
        .context = context,
        .end = &out->first,
        .budget = EDDY_MIN(USUAL_BUDGET, context->memory.limit / 8),
    };
    eddy_signal_init(&out->signal);
}

void eddy_prefetcher_release(eddy_prefetcher *prefetcher) {
    eddy_context_add_counters(prefetcher->context, &prefetcher->counters);
    eddy_segment_map_release(&prefetcher->wishes, prefetcher->context);
    eddy_signal_release(&prefetcher->signal);
}

void eddy_prefetcher_count(eddy_prefetcher *prefetcher, eddy_counters *counters) {
    eddy_counters_add(counters, &prefetcher->counters);
    prefetcher->counters = (eddy_counters){0};
}

static size_t flight_size(size_t count) {
    return sizeof(flight) + count * (sizeof(eddy_read_request) + sizeof(eddy_buffer));
}

static void release_piece(eddy_prefetcher *prefetcher, flight *self, size_t piece) {
    prefetcher->held_bytes -= self->buffers[piece].size;
    eddy_buffer_release(&self->buffers[piece]);
}

// Pieces go one by one, or a dictionary that every split wants would hold on to its neighbours.
static void finish_with_piece(eddy_prefetcher *prefetcher, flight *self, size_t piece) {
    if (eddy_request_is_done(&self->request))
        release_piece(prefetcher, self, piece);
}

static void leave_flight(eddy_prefetcher *prefetcher, flight *self) {
    if (--self->users > 0)
        return;
    eddy_request_release(&self->request);
    for (size_t i = 0; i < self->count; i++)
        release_piece(prefetcher, self, i);
    eddy_free(prefetcher->context, self, flight_size(self->count));
}

static void stop_waiting(eddy_prefetcher *prefetcher, wish *self) {
    prefetcher->waiting_bytes -= self->is_waiting ? self->place.size : 0;
    self->is_waiting = false;
}

static void let_go(eddy_prefetcher *prefetcher, wish *self) {
    stop_waiting(prefetcher, self);
    if (self->flight == NULL)
        return;
    finish_with_piece(prefetcher, self->flight, self->piece);
    leave_flight(prefetcher, self->flight);
    self->flight = NULL;
}

void eddy_wish_list_open(eddy_wish_list *out, eddy_prefetcher *prefetcher) {
    *out = (eddy_wish_list){.prefetcher = prefetcher, .arena = {.context = prefetcher->context}};
    *prefetcher->end = out;
    prefetcher->end = &out->next;
}

static void withdraw(eddy_prefetcher *prefetcher, wish *self) {
    if (--self->list_count > 0)
        return;
    let_go(prefetcher, self);
    eddy_segment_map_remove(&prefetcher->wishes, &self->key);
}

void eddy_wish_list_close(eddy_wish_list *list) {
    eddy_prefetcher *prefetcher = list->prefetcher;
    for (size_t i = 0; i < list->wishes.count; i++)
        withdraw(prefetcher, list->wishes.items[i]);
    eddy_arena_reset(&list->arena);
    prefetcher->first = list->next;
    if (list->next == NULL)
        prefetcher->end = &prefetcher->first;
}

static bool is_in_memory(const eddy_segment_state *segment, eddy_segment_place place) {
    if (place.size == 0 || place.offset >= segment->container->tail_offset)
        return true;
    if (!segment->is_cached)
        return false;
    eddy_buffer cached = eddy_cache_get(&segment->container->cache, segment->index);
    bool is_whole = cached.size == place.size;
    eddy_buffer_release(&cached);
    return is_whole;
}

void eddy_wish_for_segment(eddy_wish_list *list, const eddy_segment_state *segment, bool is_kept) {
    eddy_prefetcher *prefetcher = list->prefetcher;
    eddy_segment_place place;
    if (!segment->container->source->is_remote ||
        eddy_container_locate(&place, segment->container, segment->index, NULL) != EDDY_OK ||
        is_in_memory(segment, place))
        return;
    wish *self = eddy_segment_map_find(&prefetcher->wishes, segment->container, segment->index);
    if (self == NULL)
        self = eddy_segment_map_add(&prefetcher->wishes, prefetcher->context, segment->container,
                                    segment->index, sizeof *self);
    if (self == NULL)
        return;
    self->place = place;
    self->list_count++;
    self->is_kept |= is_kept;
    if (self->flight == NULL && !self->is_waiting) {
        self->is_waiting = true;
        prefetcher->waiting_bytes += place.size;
    }
    if (eddy_list_push(&list->arena, &list->wishes, NULL, self) != EDDY_OK)
        withdraw(prefetcher, self);
}

void eddy_wish_for_array(eddy_wish_list *list, const eddy_array *array) {
    size_t count = array->encoding == &eddy_encoding_segment;
    if (array->encoding == &eddy_encoding_segments)
        count = eddy_layout_chunks(array).count;
    for (size_t i = 0; i < count; i++)
        eddy_wish_for_segment(list, (const eddy_segment_state *)array->state + i, false);
    if (array->validity != NULL)
        eddy_wish_for_array(list, array->validity);
    for (size_t i = 0; i < array->child_count; i++)
        eddy_wish_for_array(list, array->children[i]);
}

static void wish_for_flat_zones(eddy_wish_list *list, eddy_container *container,
                                eddy_table layout) {
    eddy_bytes segments = eddy_table_bytes(layout, EDDY_LAYOUT_SEGMENTS_SLOT, sizeof(uint32_t));
    if (segments.size != sizeof(uint32_t))
        return;
    eddy_segment_state segment = {container, eddy_load_u32(segments.data), true, true};
    eddy_wish_for_segment(list, &segment, false);
}

// A zone table is a flat layout, or chunks of those.
void eddy_wish_for_zone_table(eddy_wish_list *list, const eddy_zoned_state *zoned) {
    eddy_flatbuffer buffer = {.bytes = zoned->container->layout};
    eddy_table layout = {&buffer, zoned->position};
    wish_for_flat_zones(list, zoned->container, layout);
    eddy_table_list chunks = eddy_table_children(layout, EDDY_LAYOUT_CHILDREN_SLOT);
    for (size_t i = 0; i < chunks.count; i++)
        wish_for_flat_zones(list, zoned->container, eddy_table_at(chunks, i));
}

static eddy_read_request piece_of(const wish *self) {
    return (eddy_read_request){self->place.offset, self->place.size, NULL};
}

static eddy_status take_off(eddy_prefetcher *prefetcher, flight *self, wish *const *wishes) {
    for (size_t i = 0; i < self->count; i++) {
        self->pieces[i] = piece_of(wishes[i]);
        EDDY_TRY(
            eddy_buffer_new(&self->buffers[i], prefetcher->context, self->pieces[i].size, NULL));
        self->pieces[i].into = self->buffers[i].data;
        prefetcher->held_bytes += self->pieces[i].size;
    }
    return eddy_remote_source_submit(&self->request, wishes[0]->key.container->source, self->pieces,
                                     self->count, NULL);
}

static void send_together(eddy_prefetcher *prefetcher, wish *const *wishes, size_t count) {
    flight *self = eddy_allocate_zeroed(prefetcher->context, flight_size(count));
    if (self == NULL)
        return;
    self->users = 1;
    self->count = count;
    self->buffers = (eddy_buffer *)(self->pieces + count);
    if (take_off(prefetcher, self, wishes) == EDDY_OK) {
        for (size_t i = 0; i < count; i++) {
            wishes[i]->flight = self;
            wishes[i]->piece = i;
        }
        self->users += count;
        const eddy_read_request *last = &self->pieces[count - 1];
        prefetcher->counters.of[EDDY_COUNTER_READS]++;
        prefetcher->counters.of[EDDY_COUNTER_BYTES_READ] +=
            last->offset + last->size - self->pieces[0].offset;
    }
    leave_flight(prefetcher, self);
}

static int compare_places(const void *left, const void *right) {
    const wish *first = *(wish *const *)left;
    const wish *second = *(wish *const *)right;
    if (first->key.container != second->key.container)
        return (uintptr_t)first->key.container > (uintptr_t)second->key.container ? 1 : -1;
    return (first->place.offset > second->place.offset) -
           (first->place.offset < second->place.offset);
}

static bool joins(const wish *first, const wish *last, const wish *next) {
    eddy_read_request pieces[] = {piece_of(first), piece_of(last), piece_of(next)};
    return next->key.container == first->key.container &&
           eddy_remote_should_merge(&pieces[0], &pieces[1], &pieces[2]);
}

// Takes the wishes that are next in turn, as far as they fit.
static void choose_batch(wish_batch *batch, eddy_arena *arena, eddy_prefetcher *prefetcher) {
    uint64_t held = prefetcher->held_bytes;
    for (eddy_wish_list *list = prefetcher->first; list != NULL; list = list->next) {
        uint64_t budget = list->is_urgent ? 2 * prefetcher->budget : prefetcher->budget;
        for (; list->sent_count < list->wishes.count; list->sent_count++) {
            wish *next = list->wishes.items[list->sent_count];
            if (!next->is_waiting)
                continue;
            if (held >= budget || eddy_list_push(arena, batch, NULL, next) != EDDY_OK)
                break;
            held += next->place.size;
            stop_waiting(prefetcher, next);
        }
    }
}

void eddy_prefetcher_send(eddy_prefetcher *prefetcher) {
    eddy_arena arena = {.context = prefetcher->context};
    wish_batch batch = {0};
    choose_batch(&batch, &arena, prefetcher);
    wish **wishes = batch.items;
    if (batch.count > 0)
        qsort((void *)wishes, batch.count, sizeof(wish *), compare_places);
    for (size_t first = 0, stop = 1; first < batch.count; first = stop++) {
        while (stop < batch.count && joins(wishes[first], wishes[stop - 1], wishes[stop]))
            stop++;
        send_together(prefetcher, wishes + first, stop - first);
    }
    eddy_arena_reset(&arena);
}

bool eddy_wish_list_is_awaited(eddy_wish_list *list) {
    for (; list->arrived_count < list->sent_count; list->arrived_count++) {
        flight *next = list->wishes.items[list->arrived_count]->flight;
        if (next != NULL && eddy_request_is_under_way(&next->request))
            return true;
    }
    return false;
}

eddy_status eddy_prefetcher_take(eddy_buffer *out, eddy_prefetcher *prefetcher,
                                 const eddy_segment_state *segment, eddy_error *err) {
    *out = (eddy_buffer){0};
    eddy_signal_lock(&prefetcher->signal);
    wish *self = eddy_segment_map_find(&prefetcher->wishes, segment->container, segment->index);
    flight *carrier = self != NULL ? self->flight : NULL;
    size_t piece = self != NULL ? self->piece : 0;
    if (carrier != NULL) {
        carrier->users++;
        *out = eddy_buffer_retain(carrier->buffers[piece]);
    }
    bool is_passing = self != NULL && !self->is_kept;
    if (is_passing)
        let_go(prefetcher, self);
    eddy_signal_unlock(&prefetcher->signal);
    if (carrier == NULL)
        return EDDY_OK;

    eddy_status status = eddy_request_wait(&carrier->request, err);
    if (status != EDDY_OK)
        eddy_buffer_release(out);
    eddy_signal_lock(&prefetcher->signal);
    if (is_passing)
        finish_with_piece(prefetcher, carrier, piece);
    leave_flight(prefetcher, carrier);
    if (is_passing)
        eddy_prefetcher_send(prefetcher);
    eddy_signal_unlock(&prefetcher->signal);
    if (is_passing)
        eddy_requests_advance(prefetcher->context);
    return status;
}
