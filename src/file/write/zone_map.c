#include "file/write/zone_map.h"

#include "file/write/zone_table.h"

enum {
    FIRST_RECORDS_SIZE = 256
};

void eddy_zone_map_release(eddy_zone_map *map) {
    eddy_buffer_release(&map->records);
}

// A filter only ever asks whether a count is none, some or all.
static bool are_counts_alike(uint64_t left, uint64_t left_rows, uint64_t right,
                             uint64_t right_rows) {
    return (left == 0) == (right == 0) && (left == left_rows) == (right == right_rows);
}

static bool are_alike(const eddy_bounds *left, const eddy_bounds *right) {
    return are_counts_alike(left->null_count, left->row_count, right->null_count,
                            right->row_count) &&
           are_counts_alike(left->nan_count, left->row_count, right->nan_count, right->row_count) &&
           left->has_values == right->has_values &&
           memcmp(&left->min.text, &right->min.text, sizeof left->min.text) == 0 &&
           memcmp(&left->max.text, &right->max.text, sizeof left->max.text) == 0;
}

static eddy_status write_table(eddy_zone_map *map, const eddy_write_target *target,
                               eddy_error *err) {
    eddy_segment segment;
    EDDY_TRY(eddy_zone_table_make(&segment, target->settings, map->dtype, map->records.data,
                                  map->record_count, err));
    map->records_size = map->record_count = 0;
    return eddy_layout_run_append(&map->tables, target, &segment, err);
}

static eddy_status make_room(eddy_zone_map *map, const eddy_write_target *target, eddy_error *err) {
    if (map->records_size + EDDY_LARGEST_ZONE_RECORD <= map->records.size)
        return EDDY_OK;
    if (map->records.size >= target->settings->zone_bytes)
        return write_table(map, target, err);
    size_t size = EDDY_MAX(4 * map->records.size, FIRST_RECORDS_SIZE);
    eddy_buffer grown;
    EDDY_TRY(eddy_buffer_new(&grown, target->settings->context,
                             EDDY_MIN(size, target->settings->zone_bytes), err));
    eddy_copy(grown.data, map->records.data, map->records_size);
    eddy_buffer_release(&map->records);
    map->records = grown;
    return EDDY_OK;
}

static eddy_status close_zone(eddy_zone_map *map, const eddy_write_target *target,
                              eddy_error *err) {
    if (map->first.row_count == 0)
        map->first = map->open;
    map->is_varied = map->is_varied || !are_alike(&map->first, &map->open);
    EDDY_TRY(make_room(map, target, err));
    map->records_size +=
        eddy_zone_record_pack(map->records.data + map->records_size, &map->open, map->dtype);
    map->record_count++;
    memset(&map->open, 0, sizeof map->open);
    return EDDY_OK;
}

eddy_status eddy_zone_map_add(eddy_zone_map *map, const eddy_write_target *target,
                              const eddy_bounds *rows, eddy_error *err) {
    eddy_bounds_merge(&map->open, rows, map->dtype->lane);
    bool is_whole = map->open.row_count == target->settings->zone_rows;
    return is_whole ? close_zone(map, target, err) : EDDY_OK;
}

eddy_status eddy_zone_map_finish(eddy_layout_ref *layout, eddy_zone_map *map,
                                 const eddy_write_target *target, uint64_t row_count,
                                 eddy_error *err) {
    if (row_count <= target->settings->zone_rows)
        return EDDY_OK;
    if (map->open.row_count > 0)
        EDDY_TRY(close_zone(map, target, err));
    if (!map->is_varied && map->tables.parts.count == 0)
        return EDDY_OK;
    EDDY_TRY(write_table(map, target, err));
    eddy_layout_ref table = 0;
    EDDY_TRY(eddy_layout_run_close(&table, &map->tables, target, err));
    return eddy_zone_table_attach(layout, target, map->dtype, row_count, table, err);
}
