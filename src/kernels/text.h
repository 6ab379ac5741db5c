// Loops over strings: checking them, searching them, and making and testing views.
#pragma once

#include "kernels/dispatch.h"
#include "types/lane.h"

enum {
    EDDY_VIEW_OVERREAD = 16,
    EDDY_ENTRY_OVERRUN = 64
};

// A view as two words, for comparing.
typedef struct eddy_view_words {
    uint64_t head; // The size and the prefix.
    uint64_t tail;
} eddy_view_words;

typedef struct eddy_text_kernels {
    bool (*is_ascii)(const uint8_t *bytes, size_t size);
    bool (*is_utf8)(const uint8_t *bytes, size_t size);
    // Where `needle`, which is not empty, first occurs in `text`; or SIZE_MAX.
    size_t (*find)(eddy_bytes text, eddy_bytes needle);
    // Writes the `count + 1` bounds of strings laid end to end from `first`. Sums wrap.
    void (*bounds_from_sizes)(uint32_t *out, const uint32_t *sizes, size_t count, uint32_t first);
    // Writes each of `count + 1` offsets less `base`, and returns whether none is below the one
    // before it.
    bool (*bounds_from_offsets)(uint32_t *out, const uint64_t *offsets, size_t count,
                                uint64_t base);
    // Writes each of `count + 1` offsets less the first, and returns whether none is below the one
    // before it or above INT32_MAX.
    bool (*bounds_from_zero)(uint32_t *out, const uint32_t *offsets, size_t count);
    // Views of the `count` strings between ascending `bounds` in `bytes`, which is heap entry
    // `source`. EDDY_VIEW_OVERREAD bytes must be readable from the start of each.
    void (*make_views)(eddy_view *out, const uint8_t *bytes, const uint32_t *bounds, size_t count,
                       uint32_t source);
    // Views, into heap entry 0, of `count` strings that each follow their u32 size. Zeroes those
    // sizes, and returns whether the strings fill `size` exactly. EDDY_VIEW_OVERREAD bytes must be
    // readable past it.
    bool (*view_sized_strings)(eddy_view *out, uint8_t *bytes, size_t size, size_t count);
    // Turns codes, for entries between `bounds`, into where those start, and writes their sizes.
    // Those are 0 in null rows. `valid` may be NULL.
    void (*locate_entries)(uint32_t *codes, uint32_t *sizes, const uint32_t *bounds,
                           const uint64_t *valid, size_t count);
    // Fills the rows between `offsets` in `out`, none above `longest`, from `starts` in `entries`.
    // EDDY_ENTRY_OVERRUN bytes may be read and written from the start of each.
    void (*copy_entries)(uint8_t *out, const uint32_t *offsets, const uint8_t *entries,
                         const uint32_t *starts, size_t count, uint32_t longest);
    // A bit for each view: whether its bits under `mask` equal `value`. Writes whole words.
    void (*match_views)(uint64_t *out, const eddy_view *views, size_t count, eddy_view_words value,
                        eddy_view_words mask);
} eddy_text_kernels;

EDDY_DECLARE_KERNELS(eddy_text_kernels)
