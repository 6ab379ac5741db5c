#include "base/sort.h"

enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    FEW = 32
};

bool eddy_is_ascending(const uint64_t *keys, size_t count) {
    bool descends = false;
    for (size_t i = 1; i < count; i++)
        descends |= keys[i] < keys[i - 1];
    return !descends;
}

static void insertion_sort(uint64_t *keys, uint64_t *tags, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        uint64_t tag = tags[i];
        size_t to = i;
        for (; to > 0 && keys[to - 1] > key; to--) {
            keys[to] = keys[to - 1];
            tags[to] = tags[to - 1];
        }
        keys[to] = key;
        tags[to] = tag;
    }
}

static void sort_by_digit(uint64_t *keys, uint64_t *tags, size_t count, uint64_t *spare,
                          unsigned shift) {
    size_t next[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        next[(keys[i] >> shift) % DIGITS]++;
    size_t total = 0;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        size_t size = next[digit];
        next[digit] = total;
        total += size;
    }
    for (size_t i = 0; i < count; i++) {
        size_t to = next[(keys[i] >> shift) % DIGITS]++;
        spare[to] = keys[i];
        spare[count + to] = tags[i];
    }
    memcpy(keys, spare, count * sizeof *keys);
    memcpy(tags, spare + count, count * sizeof *tags);
}

void eddy_sort_tagged(uint64_t *keys, uint64_t *tags, size_t count, uint64_t *spare) {
    if (eddy_is_ascending(keys, count))
        return;
    if (count <= FEW) {
        insertion_sort(keys, tags, count);
        return;
    }
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= keys[i] ^ keys[0];
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS != 0)
            sort_by_digit(keys, tags, count, spare, shift);
    }
}
