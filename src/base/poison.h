// Telling AddressSanitizer which parts of pooled memory nobody may touch. Elsewhere it is free.
#pragma once

#include <stddef.h>

#if defined(__SANITIZE_ADDRESS__)
#define EDDY_HAS_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define EDDY_HAS_ASAN 1
#endif
#endif

#ifndef EDDY_HAS_ASAN
#define EDDY_HAS_ASAN 0
#endif

#if EDDY_HAS_ASAN
#include <sanitizer/asan_interface.h>
// Poisoned bytes after each allocation in an arena.
#define EDDY_POISON_GAP 16
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)(memory), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)(memory), (void)(size))
#define EDDY_POISON_GAP 0
#endif

static inline void eddy_poison(const void *memory, size_t size) {
    ASAN_POISON_MEMORY_REGION(memory, size);
}

static inline void eddy_unpoison(const void *memory, size_t size) {
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
}
