// What users add to a context. Entries stay until the context is freed, so readers take no lock.
#pragma once

#include "base/basics.h"

typedef struct eddy_entry eddy_entry;
typedef eddy_entry *_Atomic eddy_entry_link;

// A member of whatever is registered.
struct eddy_entry {
    eddy_entry_link next;
    void (*destroy)(eddy_entry *entry, eddy_context *context);
};

// Zeroed memory is an empty one. It is walked from `first`, in the order of registration.
typedef struct eddy_registry {
    eddy_entry_link first;
} eddy_registry;

// Appends `entry`, unless it clashes with one that is there. Returns whether it did.
bool eddy_registry_add(eddy_registry *registry, eddy_entry *entry,
                       bool (*clashes)(const eddy_entry *, const eddy_entry *));

void eddy_registry_free(eddy_registry *registry, eddy_context *context);
