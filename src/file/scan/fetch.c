#include "file/scan/fetch.h"

#include "engine/run.h"
#include "file/checksums.h"
#include "file/serialized.h"
#include "io/pager.h"

enum {
    BATCH_SIZE = 32,
    PASSING_ROOM = 508 << 10
};

// A source whose requests cost less than this gains nothing from large batches, and with small
// ones the threads of a scan share the reading.
enum {
    CHEAP_REQUEST = 64 << 10
};

typedef struct eddy_held_segment {
    eddy_segment_key key;
    eddy_segment_state about;
    eddy_segment_place place;
    eddy_fetch_plan plan;
    eddy_shared_segment *shared;
    eddy_buffer bytes; // Without memory until it is fetched.
    eddy_array *array; // Parsed on first use.
    bool is_pending;
    bool is_in_parts; // So its checksum has not been checked.
    struct eddy_held_segment *next_held;
    struct eddy_held_segment *next_pending;
} held_segment;

void eddy_fetcher_init(eddy_fetcher *out, eddy_context *context, eddy_allowance allowance,
                       eddy_exchange *exchange) {
    *out = (eddy_fetcher){.reader = eddy_reader_start(context), .exchange = exchange};
    out->reader.fetcher = out;
    out->reader.allowance = allowance;
}

static void let_go(eddy_fetcher *fetcher, held_segment *held) {
    eddy_array_release(held->array);
    eddy_buffer_release(&held->bytes);
    if (held->shared != NULL)
        eddy_exchange_drop(fetcher->exchange, held->shared);
    held->array = NULL;
    held->shared = NULL;
    held->is_in_parts = false;
}

void eddy_fetcher_move_to(eddy_fetcher *fetcher, uint64_t start, uint64_t stop) {
    fetcher->pending = NULL;
    fetcher->reader.allowance.spent = 0;
    for (held_segment **link = &fetcher->held; *link != NULL;) {
        held_segment *held = *link;
        held->is_pending = false;
        if (held->plan.start < stop && start < held->plan.stop) {
            link = &held->next_held;
            continue;
        }
        *link = held->next_held;
        let_go(fetcher, held);
        eddy_segment_map_remove(&fetcher->segments, &held->key);
    }
}

void eddy_fetcher_release(eddy_fetcher *fetcher) {
    eddy_fetcher_move_to(fetcher, 0, 0);
    eddy_segment_map_release(&fetcher->segments, fetcher->reader.context);
    eddy_reader_finish(&fetcher->reader);
}

static eddy_status find_or_add(held_segment **out, eddy_fetcher *fetcher,
                               const eddy_segment_state *about, eddy_fetch_plan plan,
                               eddy_error *err) {
    *out = eddy_segment_map_find(&fetcher->segments, about->container, about->index);
    if (*out != NULL)
        return EDDY_OK;
    eddy_segment_place place;
    EDDY_TRY(eddy_container_locate(&place, about->container, about->index, err));
    held_segment *held = eddy_segment_map_add(&fetcher->segments, fetcher->reader.context,
                                              about->container, about->index, sizeof *held);
    if (held == NULL)
        return eddy_fail_memory(err);
    held->about = *about;
    held->place = place;
    held->plan = plan;
    held->next_held = fetcher->held;
    *out = fetcher->held = held;
    return EDDY_OK;
}

// For a segment that has just become whole. One that fails is dropped.
static eddy_status check_whole(const eddy_fetcher *fetcher, held_segment *held, eddy_error *err) {
    if (fetcher->skips_checksums)
        return EDDY_OK;
    eddy_status status = eddy_container_check_segment(held->about.container, held->about.index,
                                                      eddy_buffer_bytes(held->bytes), err);
    if (status != EDDY_OK) {
        eddy_array_release(held->array);
        held->array = NULL;
        eddy_buffer_release(&held->bytes);
    }
    return status;
}

// The cache also serves scans that do check, so nothing damaged may enter it.
static void keep_in_cache(const eddy_fetcher *fetcher, const held_segment *held) {
    eddy_container *container = held->about.container;
    if (!fetcher->skips_checksums ||
        eddy_container_check_segment(container, held->about.index, eddy_buffer_bytes(held->bytes),
                                     NULL) == EDDY_OK)
        eddy_cache_put(&container->cache, held->about.index, held->bytes);
}

// Its metadata and one part would take two requests.
static bool is_small(const eddy_container *container, eddy_segment_place place) {
    return place.size <= 2 * container->source->request_cost;
}

// A round trip costs so much that even a segment that may not be needed is sent for.
static eddy_status plan_wish(eddy_wish_list *wishes, const eddy_segment_state *segment,
                             eddy_fetch_plan plan, eddy_error *err) {
    eddy_segment_place place;
    EDDY_TRY(eddy_container_locate(&place, segment->container, segment->index, err));
    if (plan.is_whole || is_small(segment->container, place))
        eddy_wish_for_segment(wishes, segment, plan.is_kept);
    return EDDY_OK;
}

eddy_status eddy_fetch_plan_segment(eddy_fetcher *fetcher, const eddy_segment_state *segment,
                                    eddy_fetch_plan plan, eddy_error *err) {
    if (fetcher->wishes != NULL)
        return plan_wish(fetcher->wishes, segment, plan, err);
    held_segment *held = NULL;
    EDDY_TRY(find_or_add(&held, fetcher, segment, plan, err));
    plan.is_whole |= held->plan.is_whole;
    held->plan = plan;
    if (!plan.is_whole)
        return EDDY_OK;
    // A cursor from earlier rows may be reading it in parts, and will not ask for it again.
    if (held->bytes.memory != NULL) {
        if (!held->is_in_parts)
            return EDDY_OK;
        EDDY_TRY(eddy_buffer_load_all(held->bytes, err));
        held->is_in_parts = false;
        return check_whole(fetcher, held, err);
    }
    if (plan.is_certain && !held->is_pending) {
        held->is_pending = true;
        held->next_pending = fetcher->pending;
        fetcher->pending = held;
    }
    return EDDY_OK;
}

static void count_segment(eddy_fetcher *fetcher, const held_segment *held) {
    fetcher->reader.counters.of[EDDY_COUNTER_SEGMENTS_READ] += !held->about.is_zone_table;
}

static eddy_status take_prefetched(eddy_fetcher *fetcher, held_segment *held, eddy_error *err) {
    EDDY_TRY(eddy_prefetcher_take(&held->bytes, fetcher->prefetcher, &held->about, err));
    if (held->bytes.memory == NULL)
        return EDDY_OK;
    count_segment(fetcher, held);
    EDDY_TRY(check_whole(fetcher, held, err));
    if (held->about.is_cached)
        keep_in_cache(fetcher, held);
    return EDDY_OK;
}

// Takes the segment from the cache, from the end of the file that was read on opening it, or from
// what was sent for ahead.
static eddy_status take_from_memory(eddy_fetcher *fetcher, held_segment *held, eddy_error *err) {
    eddy_container *container = held->about.container;
    if (held->about.is_cached) {
        held->bytes = eddy_cache_get(&container->cache, held->about.index);
        if (held->bytes.memory != NULL && held->bytes.size == held->place.size)
            return EDDY_OK;
        eddy_buffer_release(&held->bytes);
    }
    if (held->place.offset < container->tail_offset)
        return fetcher->prefetcher != NULL ? take_prefetched(fetcher, held, err) : EDDY_OK;
    count_segment(fetcher, held);
    const uint8_t *bytes = container->tail.data + (held->place.offset - container->tail_offset);
    EDDY_TRY(eddy_buffer_new_copy(&held->bytes, container->context, bytes, held->place.size, err));
    return check_whole(fetcher, held, err);
}

// Sets `*is_ours` if the segment is for this thread to read.
static eddy_status claim(bool *is_ours, eddy_fetcher *fetcher, held_segment *held, bool waits,
                         eddy_error *err) {
    *is_ours = false;
    if (held->bytes.memory == NULL)
        EDDY_TRY(take_from_memory(fetcher, held, err));
    if (held->bytes.memory != NULL)
        return EDDY_OK;
    if (fetcher->exchange != NULL && held->shared == NULL)
        EDDY_TRY(eddy_exchange_hold(&held->shared, fetcher->exchange, held->about.container,
                                    held->about.index, err));
    *is_ours = held->shared == NULL ||
               eddy_exchange_claim(&held->bytes, fetcher->exchange, held->shared, waits);
    return EDDY_OK;
}

// Segments that are used one after another get room of one size, so each finds the last one's
// memory still in cache.
static eddy_status make_room(const eddy_fetcher *fetcher, held_segment *held, eddy_error *err) {
    size_t size = held->place.size;
    bool is_passing = !held->plan.is_kept && !held->about.is_cached && size > PASSING_ROOM / 16;
    size_t room = is_passing ? EDDY_MAX(size, PASSING_ROOM) : size;
    EDDY_TRY(eddy_buffer_new(&held->bytes, fetcher->reader.context, room + EDDY_READ_SHIFT, err));
    size_t shift = eddy_read_shift(held->bytes.data, held->place.offset);
    held->bytes = eddy_buffer_slice(held->bytes, shift, size);
    return EDDY_OK;
}

// Reads claimed segments of one container, and settles every claim whatever happens.
static eddy_status read_claimed(eddy_fetcher *fetcher, held_segment *const *batch, size_t count,
                                eddy_status status, eddy_error *err) {
    eddy_read_request requests[BATCH_SIZE];
    for (size_t i = 0; i < count && status == EDDY_OK; i++) {
        status = make_room(fetcher, batch[i], err);
        requests[i] =
            (eddy_read_request){batch[i]->place.offset, batch[i]->place.size, batch[i]->bytes.data};
    }
    if (status == EDDY_OK && count > 0)
        status = eddy_source_read(batch[0]->about.container->source, requests, count,
                                  &fetcher->reader.counters, err);
    for (size_t i = 0; i < count; i++) {
        held_segment *held = batch[i];
        count_segment(fetcher, held);
        if (status == EDDY_OK)
            status = check_whole(fetcher, held, err);
        if (status != EDDY_OK)
            eddy_buffer_release(&held->bytes);
        else if (held->about.is_cached)
            keep_in_cache(fetcher, held);
        if (held->shared != NULL)
            eddy_exchange_deliver(fetcher->exchange, held->shared, held->bytes);
    }
    return status;
}

// Segments that another thread is reading are left for later, when they are opened.
eddy_status eddy_fetch_pending(eddy_fetcher *fetcher, eddy_error *err) {
    while (fetcher->pending != NULL) {
        const eddy_container *container = fetcher->pending->about.container;
        size_t limit = fetcher->exchange != NULL && container->source->request_cost < CHEAP_REQUEST
                           ? 1
                           : BATCH_SIZE;
        held_segment *batch[BATCH_SIZE];
        size_t count = 0;
        eddy_status status = EDDY_OK;
        while (status == EDDY_OK && count < limit && fetcher->pending != NULL &&
               fetcher->pending->about.container == container) {
            held_segment *held = batch[count] = fetcher->pending;
            fetcher->pending = held->next_pending;
            held->is_pending = false;
            bool is_ours = false;
            status = claim(&is_ours, fetcher, held, false, err);
            count += is_ours;
        }
        EDDY_TRY(read_claimed(fetcher, batch, count, status, err));
    }
    return EDDY_OK;
}

// Reads only the metadata, and keeps that for the next scan.
static eddy_status fetch_in_parts(eddy_fetcher *fetcher, held_segment *held, eddy_error *err) {
    eddy_container *container = held->about.container;
    EDDY_TRY(make_room(fetcher, held, err));
    EDDY_TRY(eddy_pager_wrap(&held->bytes, container->source, held->place.offset,
                             &fetcher->reader.counters, err));
    count_segment(fetcher, held);
    held->is_in_parts = true;
    eddy_buffer tail = eddy_cache_get(&container->cache, held->about.index);
    if (tail.memory != NULL) {
        eddy_pager_supply_tail(held->bytes, eddy_buffer_bytes(tail));
    } else {
        eddy_bytes metadata;
        EDDY_TRY(eddy_serialized_metadata(&metadata, held->bytes, err));
        size_t size = EDDY_MIN(eddy_align_up(metadata.size + sizeof(uint32_t), EDDY_PAGE_SIZE),
                               held->bytes.size);
        EDDY_TRY(eddy_buffer_new_copy(&tail, container->context,
                                      held->bytes.data + held->bytes.size - size, size, err));
        if (size < held->bytes.size) // Or it would pass for a whole segment that was checked.
            eddy_cache_put(&container->cache, held->about.index, tail);
    }
    eddy_buffer_release(&tail);
    return EDDY_OK;
}

static eddy_status fetch_now(eddy_fetcher *fetcher, held_segment *held, eddy_error *err) {
    if (held->plan.is_whole || is_small(held->about.container, held->place)) {
        bool is_ours = false;
        EDDY_TRY(claim(&is_ours, fetcher, held, true, err));
        return is_ours ? read_claimed(fetcher, &held, 1, EDDY_OK, err) : EDDY_OK;
    }
    EDDY_TRY(take_from_memory(fetcher, held, err));
    return held->bytes.memory == NULL ? fetch_in_parts(fetcher, held, err) : EDDY_OK;
}

eddy_status eddy_fetch_array(eddy_array **out, eddy_fetcher *fetcher, const eddy_array *segment,
                             eddy_error *err) {
    *out = NULL;
    held_segment *held = NULL;
    EDDY_TRY(find_or_add(&held, fetcher, segment->state,
                         (eddy_fetch_plan){.is_whole = !fetcher->prefers_parts}, err));
    if (held->bytes.memory == NULL)
        EDDY_TRY(fetch_now(fetcher, held, err));
    // Two layouts may name one segment, and a damaged file may give it two shapes.
    if (held->array != NULL && (held->array->length != segment->length ||
                                !eddy_dtype_equal(held->array->dtype, segment->dtype))) {
        eddy_array_release(held->array);
        held->array = NULL;
    }
    const eddy_container *container = held->about.container;
    if (held->array == NULL)
        EDDY_TRY(eddy_serialized_parse(&held->array, container->context, held->bytes,
                                       &container->encodings, segment->dtype, segment->length,
                                       &fetcher->reader.allowance, err));
    *out = eddy_array_retain(held->array);
    if (!held->plan.is_kept)
        let_go(fetcher, held);
    return EDDY_OK;
}
