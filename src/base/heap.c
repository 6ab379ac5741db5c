#include "base/heap.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/bitmap.h"

enum {
    UNIT = 64,
    HUGE_PAGE = 2 << 20,
    SLAB_SIZE = 32 << 20,
    // Anything larger is a mapping of its own.
    LARGEST_IN_SLAB = SLAB_SIZE / 2,
    UNITS_PER_PAGE = HUGE_PAGE / UNIT,
    UNITS_PER_SLAB = SLAB_SIZE / UNIT,
    SMALL_PAGE = 64 << 10, // Whole pages, of any size that Linux has.
    HEADER_SIZE = 2 * SMALL_PAGE
};

// Lies in small pages just before the slab's memory, which is aligned to its size.
typedef struct slab {
    struct slab *next;
    size_t search_start;  // Gaps before this unit are forgotten until something is released.
    size_t least_refused; // And so is the hope of finding this many units in a row.
    uint64_t used[UNITS_PER_SLAB / 64];
} slab;

_Static_assert(sizeof(slab) <= HEADER_SIZE, "a slab's header must fit before it");

struct eddy_heap {
    eddy_lock lock;
    slab *slabs;  // Oldest first, so that the newest are the likeliest to empty.
    slab *latest; // The one that last had room, unless something has been released since.
};

// Gives `size` bytes at a multiple of `alignment`, with `header_size` more before them.
static uint8_t *map(size_t header_size, size_t size, size_t alignment) {
    size_t room = eddy_align_up(size, HUGE_PAGE);
    uint8_t *mapped = mmap(NULL, header_size + room + alignment, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t spare = -(uintptr_t)(mapped + header_size) % alignment;
    uint8_t *memory = mapped + spare + header_size;
    if (spare > 0)
        (void)munmap(mapped, spare);
    (void)munmap(memory + room, alignment - spare);
    // Where the system has no huge pages to give, small ones serve.
    (void)madvise(memory, size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

static uint8_t *memory_of(slab *header) {
    return (uint8_t *)header + HEADER_SIZE;
}

static size_t next_unused(const slab *from, size_t unit) {
    while (unit < UNITS_PER_SLAB) {
        uint64_t unused = ~from->used[unit / 64] >> (unit % 64);
        if (unused != 0)
            return unit + (size_t)__builtin_ctzll(unused);
        unit = (unit / 64 + 1) * 64;
    }
    return UNITS_PER_SLAB;
}

static void *carve(slab *from, size_t count) {
    if (count >= from->least_refused)
        return NULL;
    size_t first = next_unused(from, from->search_start);
    while (first + count <= UNITS_PER_SLAB) {
        size_t stop = eddy_bits_next(from->used, first, first + count);
        if (stop == first + count) {
            eddy_bits_fill(from->used, first, stop, true);
            from->search_start = stop;
            return memory_of(from) + first * UNIT;
        }
        first = next_unused(from, stop);
    }
    from->least_refused = count;
    return NULL;
}

static void *carve_from_any(eddy_heap *heap, size_t count) {
    void *memory = heap->latest != NULL ? carve(heap->latest, count) : NULL;
    for (slab *from = heap->slabs; from != NULL && memory == NULL; from = from->next) {
        memory = carve(from, count);
        heap->latest = from;
    }
    return memory;
}

static void *carve_from_new(eddy_heap *heap, size_t count) {
    uint8_t *mapped = map(HEADER_SIZE, SLAB_SIZE, SLAB_SIZE);
    if (mapped == NULL)
        return NULL;
    slab *added = (slab *)(mapped - HEADER_SIZE);
    added->least_refused = UNITS_PER_SLAB;
    slab **link = &heap->slabs;
    while (*link != NULL)
        link = &(*link)->next;
    *link = heap->latest = added;
    return carve(added, count);
}

static void *allocate(void *user, size_t size, size_t alignment) {
    (void)alignment; // None is larger than a unit.
    if (size > LARGEST_IN_SLAB)
        return size < SIZE_MAX / 2 ? map(0, size, HUGE_PAGE) : NULL;
    eddy_heap *heap = user;
    size_t count = eddy_divide_up(size, UNIT);
    eddy_lock_acquire(&heap->lock);
    void *memory = carve_from_any(heap, count);
    if (memory == NULL)
        memory = carve_from_new(heap, count);
    eddy_lock_release(&heap->lock);
    return memory;
}

// Offers each huge page that lies under some of the units and holds nothing. The system takes such
// pages only when it is short, so the next large result finds them.
static void offer_unused_pages(slab *from, size_t first, size_t stop) {
    for (size_t page = first / UNITS_PER_PAGE; page * UNITS_PER_PAGE < stop; page++) {
        if (!eddy_bits_any(from->used + page * UNITS_PER_PAGE / 64, UNITS_PER_PAGE))
            (void)madvise(memory_of(from) + page * HUGE_PAGE, HUGE_PAGE, MADV_FREE);
    }
}

static void release(void *user, void *memory, size_t size) {
    if (size > LARGEST_IN_SLAB) {
        (void)munmap(memory, eddy_align_up(size, HUGE_PAGE));
        return;
    }
    eddy_heap *heap = user;
    size_t offset = (uintptr_t)memory % SLAB_SIZE;
    slab *from = (slab *)((uint8_t *)memory - offset - HEADER_SIZE);
    size_t first = offset / UNIT;
    size_t stop = first + eddy_divide_up(size, UNIT);

    eddy_lock_acquire(&heap->lock);
    eddy_bits_fill(from->used, first, stop, false);
    from->search_start = 0;
    from->least_refused = UNITS_PER_SLAB;
    heap->latest = NULL;
    offer_unused_pages(from, first, stop);
    eddy_lock_release(&heap->lock);
}

bool eddy_heap_new(eddy_allocator *out) {
    *out = (eddy_allocator){allocate, release, calloc(1, sizeof(eddy_heap))};
    return out->user != NULL;
}

eddy_heap *eddy_heap_of(const eddy_allocator *allocator) {
    return allocator->allocate == allocate ? allocator->user : NULL;
}

// This breaks huge pages up, or a few bytes that outlive each large batch would keep all of it.
static void give_back_gaps(slab *from) {
    for (size_t first = next_unused(from, 0); first < UNITS_PER_SLAB;) {
        size_t stop = eddy_bits_next(from->used, first, UNITS_PER_SLAB);
        size_t start = eddy_align_up(first * UNIT, SMALL_PAGE);
        size_t end = stop * UNIT / SMALL_PAGE * SMALL_PAGE;
        if (start < end)
            (void)madvise(memory_of(from) + start, end - start, MADV_DONTNEED);
        first = next_unused(from, stop);
    }
}

void eddy_heap_trim(eddy_heap *heap) {
    if (heap == NULL)
        return;
    eddy_lock_acquire(&heap->lock);
    heap->latest = NULL;
    for (slab **link = &heap->slabs; *link != NULL;) {
        slab *from = *link;
        if (eddy_bits_any(from->used, UNITS_PER_SLAB)) {
            give_back_gaps(from);
            link = &from->next;
        } else {
            *link = from->next;
            (void)munmap(from, HEADER_SIZE + SLAB_SIZE);
        }
    }
    eddy_lock_release(&heap->lock);
}

void eddy_heap_free(eddy_heap *heap) {
    eddy_heap_trim(heap);
    free(heap);
}

eddy_lock *eddy_heap_lock(eddy_heap *heap) {
    return &heap->lock;
}
