#include "base/registry.h"

bool eddy_registry_add(eddy_registry *registry, eddy_entry *entry,
                       bool (*clashes)(const eddy_entry *, const eddy_entry *)) {
    entry->next = NULL;
    for (eddy_entry_link *link = &registry->first;;) {
        eddy_entry *present = NULL;
        if (atomic_compare_exchange_strong(link, &present, entry))
            return true;
        if (clashes(present, entry))
            return false;
        link = &present->next;
    }
}

void eddy_registry_free(eddy_registry *registry, eddy_context *context) {
    for (eddy_entry *entry = registry->first; entry != NULL;) {
        eddy_entry *next = entry->next;
        entry->destroy(entry, context);
        entry = next;
    }
}
