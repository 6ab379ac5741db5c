// The default allocator, on its own.
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/basics.h"
#include "base/heap.h"
#include "support/harness.h"

enum {
    MIB = 1 << 20,
    HELD = 200
};

typedef struct piece {
    uint8_t *memory;
    size_t size;
    uint8_t mark;
} piece;

static int set_up(void **state) {
    static eddy_allocator heap;
    *state = &heap;
    return !eddy_heap_new(&heap);
}

static int tear_down(void **state) {
    eddy_heap_free(eddy_heap_of(*state));
    return 0;
}

// Marks thin out, so that a large piece costs few pages.
static size_t next_marked(const piece *held, size_t at) {
    return at + 1 == held->size ? held->size : EDDY_MIN(at + 64 + at / 8, held->size - 1);
}

static bool keeps_its_marks(const piece *held) {
    for (size_t at = 0; at < held->size; at = next_marked(held, at)) {
        if (held->memory[at] != held->mark)
            return false;
    }
    return true;
}

static bool overlaps_another(const piece *pieces, size_t index) {
    const piece *new_one = &pieces[index];
    for (const piece *other = pieces; other < pieces + HELD; other++) {
        if (other != new_one && other->memory != NULL &&
            other->memory < new_one->memory + new_one->size &&
            new_one->memory < other->memory + other->size)
            return true;
    }
    return false;
}

// Gives NULL if anything is amiss.
static void *churn(void *argument) {
    const eddy_allocator *heap = argument;
    piece pieces[HELD] = {0};
    uint64_t random = (uintptr_t)pthread_self();
    bool is_sound = true;
    for (size_t turn = 0; turn < (size_t)10 * HELD && is_sound; turn++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        piece *held = &pieces[(random >> 20) % HELD];
        is_sound = keeps_its_marks(held);
        if (held->memory != NULL)
            heap->release(heap->user, held->memory, held->size);
        size_t size = 1 + (random >> 32) % ((size_t)2 << (turn % 97 == 0 ? 24 : turn % 20));
        *held = (piece){heap->allocate(heap->user, size, 64), size, (uint8_t)(turn | 1)};
        is_sound &= held->memory != NULL && (uintptr_t)held->memory % 64 == 0 &&
                    !overlaps_another(pieces, (size_t)(held - pieces));
        for (size_t at = 0; is_sound && at < size; at = next_marked(held, at))
            held->memory[at] = held->mark;
        if (turn % 500 == 0)
            eddy_heap_trim(eddy_heap_of(heap));
    }
    for (size_t i = 0; i < HELD; i++) {
        if (pieces[i].memory != NULL)
            heap->release(heap->user, pieces[i].memory, pieces[i].size);
    }
    return is_sound ? argument : NULL;
}

static void pieces_stay_apart_and_whole_on_several_threads(void **state) {
    pthread_t threads[3];
    for (size_t i = 0; i < EDDY_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, *state), 0);
    for (size_t i = 0; i < EDDY_COUNT_OF(threads); i++) {
        void *outcome = NULL;
        assert_int_equal(pthread_join(threads[i], &outcome), 0);
        assert_non_null(outcome);
    }
}

static void small_gaps_join_to_serve_a_large_piece(void **state) {
    const eddy_allocator *heap = *state;
    uint8_t *pieces[65];
    for (size_t i = 0; i < 65; i++)
        pieces[i] = heap->allocate(heap->user, 1024, 16);
    for (size_t i = 0; i < 64; i++)
        heap->release(heap->user, pieces[i * 5 % 64], 1024);
    assert_ptr_equal(heap->allocate(heap->user, 64 << 10, 64), pieces[0]);
    heap->release(heap->user, pieces[0], 64 << 10);
    heap->release(heap->user, pieces[64], 1024);
}

static bool is_resident(uint8_t *byte) {
    unsigned char flags = 0;
    return mincore(byte - (uintptr_t)byte % (size_t)getpagesize(), 1, &flags) == 0 && (flags & 1);
}

static void trimming_gives_back_pages_beside_those_in_use(void **state) {
    const eddy_allocator *heap = *state;
    size_t size = (size_t)7 * MIB;
    uint8_t *before = heap->allocate(heap->user, 1, 16);
    uint8_t *large = heap->allocate(heap->user, size, 64);
    uint8_t *after = heap->allocate(heap->user, 1, 16);
    *before = *after = large[size / 2] = 7;
    assert_true(is_resident(large + size / 2));
    heap->release(heap->user, large, size);
    eddy_heap_trim(eddy_heap_of(heap));
    assert_false(is_resident(large + size / 2));
    assert_int_equal(*before, 7);
    assert_int_equal(*after, 7);

    heap->release(heap->user, before, 1);
    heap->release(heap->user, after, 1);
    eddy_heap_trim(eddy_heap_of(heap));
    assert_false(is_resident(after));
}

static void a_few_bytes_in_each_huge_page_do_not_keep_it_from_being_trimmed(void **state) {
    const eddy_allocator *heap = *state;
    uint8_t *small[8];
    uint8_t *large[8];
    for (size_t i = 0; i < EDDY_COUNT_OF(small); i++) {
        small[i] = memset(heap->allocate(heap->user, 100, 16), 7, 100);
        large[i] = memset(heap->allocate(heap->user, MIB, 64), 1, MIB);
    }
    for (size_t i = 0; i < EDDY_COUNT_OF(large); i++)
        heap->release(heap->user, large[i], MIB);
    eddy_heap_trim(eddy_heap_of(heap));
    for (size_t i = 0; i < EDDY_COUNT_OF(small); i++) {
        assert_false(is_resident(large[i] + MIB / 2));
        assert_int_equal(small[i][0] + small[i][99], 14);
        heap->release(heap->user, small[i], 100);
    }
}

static void an_impossible_size_is_refused(void **state) {
    const eddy_allocator *heap = *state;
    assert_null(heap->allocate(heap->user, SIZE_MAX, 64));
    assert_null(heap->allocate(heap->user, SIZE_MAX / 4, 64));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(pieces_stay_apart_and_whole_on_several_threads, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(small_gaps_join_to_serve_a_large_piece, set_up, tear_down),
        cmocka_unit_test_setup_teardown(trimming_gives_back_pages_beside_those_in_use, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(
            a_few_bytes_in_each_huge_page_do_not_keep_it_from_being_trimmed, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_impossible_size_is_refused, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
