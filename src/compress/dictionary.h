// Numbering the distinct values of a fixed width, in order of first appearance.
#pragma once

#include "encodings/encoder.h"

enum {
    EDDY_MAX_DICTIONARY = 65535
};

// Values are equal if their bits are. Start one as `{.context, .lane, .limit}`: any lane of
// numbers, up to 256 bits, and at most EDDY_MAX_DICTIONARY entries. It can grow over any number of
// calls.
typedef struct eddy_dictionary {
    eddy_context *context;
    eddy_lane lane;
    size_t limit;

    size_t count;
    eddy_buffer entries;
    eddy_buffer slots; // A hash table of u16: 0 for none, or a code plus 1.
    unsigned slot_bits;
} eddy_dictionary;

void eddy_dictionary_release(eddy_dictionary *dictionary);

// Writes a code for each row of flat `values`, which are in its lane, adding the new ones. A null
// row adds nothing and repeats the code before it, or has 0. It stops at the first value that would
// pass the limit: `*done` is the number of rows coded.
eddy_status eddy_dictionary_encode(size_t *done, eddy_dictionary *dictionary, uint16_t *codes,
                                   const eddy_vector *values, eddy_error *err);

// Forgets all but the first `count` entries.
void eddy_dictionary_truncate(eddy_dictionary *dictionary, size_t count);

// The entries, until it next changes.
static inline eddy_vector eddy_dictionary_entries(const eddy_dictionary *dictionary) {
    return eddy_vector_flat(dictionary->lane, dictionary->entries.data, dictionary->count);
}

// The u16 codes and the entries of one chunk, in scratch memory. The codes share its validity.
// There are no entries if there would be more than `limit`.
eddy_status eddy_dictionary_of(eddy_vector *codes, eddy_vector *entries, eddy_encoder *encoder,
                               const eddy_vector *values, size_t limit, eddy_error *err);
