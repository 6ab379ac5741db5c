// TZif is described in RFC 8536. Its leap seconds are ignored, as Unix time ignores them.
#include "types/time_zone.h"

#include "base/zone_file.h"
#include "types/calendar.h"
#include "types/text_scanner.h"
#include "types/zone_rule.h"

enum {
    HEADER_SIZE = 44,
    TYPE_SIZE = 6
};

struct eddy_time_zone {
    eddy_context *context;
    size_t count;        // Of changes.
    int32_t *offsets;    // Before each change.
    eddy_zone_rule rule; // From the last change on.
    uint64_t changes[];  // Ascending instants, as order_of() gives them.
};

// One header and the data after it.
typedef struct tzif_block {
    size_t time_size;
    size_t change_count;
    size_t type_count;
    const uint8_t *times;
    const uint8_t *type_indices;
    const uint8_t *types;
} tzif_block;

static uint64_t order_of(int64_t instant) {
    return (uint64_t)instant ^ (uint64_t)1 << 63;
}

static size_t allocation_size(size_t count) {
    return sizeof(eddy_time_zone) + count * (sizeof(uint64_t) + sizeof(int32_t));
}

static eddy_status allocate_zone(eddy_time_zone **out, eddy_context *context, size_t count,
                                 eddy_error *err) {
    eddy_time_zone *zone = eddy_allocate_zeroed(context, allocation_size(count));
    *out = zone;
    if (zone == NULL)
        return eddy_fail_memory(err);
    zone->context = context;
    zone->count = count;
    zone->offsets = (int32_t *)(zone->changes + count);
    return EDDY_OK;
}

void eddy_time_zone_free(eddy_time_zone *zone) {
    if (zone != NULL)
        eddy_free(zone->context, zone, allocation_size(zone->count));
}

static uint32_t load_big_u32(const uint8_t *from) {
    return __builtin_bswap32(eddy_load_u32(from));
}

static bool take_block(tzif_block *out, eddy_bytes *rest, size_t time_size) {
    if (rest->size < HEADER_SIZE || memcmp(rest->data, "TZif", 4) != 0)
        return false;
    const uint8_t *counts = rest->data + 20;
    size_t flag_count = (size_t)load_big_u32(counts) + load_big_u32(counts + 4);
    size_t leap_count = load_big_u32(counts + 8);
    size_t name_size = load_big_u32(counts + 20);
    out->time_size = time_size;
    out->change_count = load_big_u32(counts + 12);
    out->type_count = load_big_u32(counts + 16);
    size_t size = HEADER_SIZE + out->change_count * (time_size + 1) + out->type_count * TYPE_SIZE +
                  name_size + leap_count * (time_size + 4) + flag_count;
    if (size > rest->size || out->type_count == 0)
        return false;
    out->times = rest->data + HEADER_SIZE;
    out->type_indices = out->times + out->change_count * time_size;
    out->types = out->type_indices + out->change_count;
    eddy_text_skip(rest, size);
    return true;
}

static bool read_offset(int32_t *out, const tzif_block *block, size_t type) {
    if (type >= block->type_count)
        return false;
    *out = (int32_t)load_big_u32(block->types + type * TYPE_SIZE);
    return *out >= -EDDY_MAX_UTC_OFFSET && *out <= EDDY_MAX_UTC_OFFSET;
}

static bool fill_zone(eddy_time_zone *zone, const tzif_block *block, eddy_bytes footer) {
    int32_t offset;
    if (!read_offset(&offset, block, 0))
        return false;
    for (size_t i = 0; i < zone->count; i++) {
        const uint8_t *time = block->times + i * block->time_size;
        zone->changes[i] =
            order_of(block->time_size == 4 ? (int32_t)load_big_u32(time)
                                           : (int64_t)__builtin_bswap64(eddy_load_u64(time)));
        zone->offsets[i] = offset;
        if (!read_offset(&offset, block, block->type_indices[i]) ||
            (i > 0 && zone->changes[i] < zone->changes[i - 1]))
            return false;
    }
    zone->rule.standard_offset = offset;
    zone->rule.summer_offset = offset;
    if (block->time_size == 4)
        return true;
    if (!eddy_text_take(&footer, '\n'))
        return false;
    const uint8_t *end = memchr(footer.data, '\n', footer.size);
    if (end == NULL)
        return false;
    footer.size = (size_t)(end - footer.data);
    return footer.size == 0 || eddy_zone_rule_parse(&zone->rule, footer);
}

eddy_status eddy_time_zone_parse(eddy_time_zone **out, eddy_context *context, eddy_bytes file,
                                 eddy_error *err) {
    *out = NULL;
    tzif_block block;
    eddy_bytes rest = file;
    // From version 2 on, the data comes again with 64-bit times.
    if (take_block(&block, &rest, 4) && (file.data[4] == 0 || take_block(&block, &rest, 8))) {
        EDDY_TRY(allocate_zone(out, context, block.change_count, err));
        if (fill_zone(*out, &block, rest))
            return EDDY_OK;
        eddy_time_zone_free(*out);
        *out = NULL;
    }
    return eddy_fail(err, EDDY_EINVAL, "its file is not valid TZif");
}

eddy_status eddy_time_zone_open(eddy_time_zone **out, eddy_context *context, eddy_bytes name,
                                eddy_error *err) {
    *out = NULL;
    int32_t offset;
    if (eddy_parse_utc_offset(&offset, name)) {
        EDDY_TRY(allocate_zone(out, context, 0, err));
        (*out)->rule = (eddy_zone_rule){.standard_offset = offset, .summer_offset = offset};
        return EDDY_OK;
    }
    eddy_buffer file;
    EDDY_TRY(eddy_zone_file_read(&file, context, name, err));
    eddy_status status = eddy_time_zone_parse(out, context, eddy_buffer_bytes(file), err);
    if (status != EDDY_OK)
        eddy_error_context(err, "the time zone '%.*s'", EDDY_BYTES_ARGS(name));
    eddy_buffer_release(&file);
    return status;
}

int32_t eddy_time_zone_offset(const eddy_time_zone *zone, int64_t instant) {
    size_t next = eddy_upper_bound(zone->changes, zone->count, order_of(instant));
    return next < zone->count ? zone->offsets[next] : eddy_zone_rule_offset(&zone->rule, instant);
}

int64_t eddy_time_zone_next_change(const eddy_time_zone *zone, int64_t instant) {
    size_t next = eddy_upper_bound(zone->changes, zone->count, order_of(instant));
    if (next == zone->count)
        return eddy_zone_rule_next_change(&zone->rule, instant);
    return (int64_t)order_of((int64_t)zone->changes[next]); // It is its own inverse.
}

static int64_t subtract_clamped(int64_t seconds, int32_t offset) {
    int64_t result;
    if (__builtin_sub_overflow(seconds, (int64_t)offset, &result))
        return offset > 0 ? INT64_MIN : INT64_MAX;
    return result;
}

size_t eddy_time_zone_instants(const eddy_time_zone *zone, int64_t local, int64_t instants[2]) {
    // The instant is within a day of `local`, so it has one of the offsets in force around then.
    size_t count = 0;
    for (int32_t back = EDDY_MAX_UTC_OFFSET; back >= -EDDY_MAX_UTC_OFFSET && count < 2;
         back -= EDDY_MAX_UTC_OFFSET) {
        int32_t offset = eddy_time_zone_offset(zone, subtract_clamped(local, back));
        int64_t instant = subtract_clamped(local, offset);
        if (back == EDDY_MAX_UTC_OFFSET)
            instants[0] = instant;
        if (eddy_time_zone_offset(zone, instant) == offset && (count == 0 || instant > instants[0]))
            instants[count++] = instant;
    }
    return count;
}
