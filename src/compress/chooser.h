// What the parts of the compressor share. They follow the rules of encodings/encoder.h.
#pragma once

#include "array/edition.h"
#include "compress/strings.h"
#include "encodings/encode_numbers.h"
#include "encodings/pco/encode.h"

// Ways of storing numbers that may be ruled out. None is used below itself, which bounds the depth.
typedef enum eddy_scheme {
    EDDY_SCHEME_PATCHES = 1 << 0,
    EDDY_SCHEME_PIECES = 1 << 1,
    EDDY_SCHEME_SPARSE = 1 << 2,
    EDDY_SCHEME_RUNS = 1 << 3,
    EDDY_SCHEME_STRIDE = 1 << 4,
    EDDY_SCHEME_DICTIONARY = 1 << 5,
    EDDY_SCHEME_ALP = 1 << 6,
    EDDY_SCHEME_PCO = 1 << 7,
    EDDY_SCHEME_REPEATS =
        EDDY_SCHEME_SPARSE | EDDY_SCHEME_RUNS | EDDY_SCHEME_STRIDE | EDDY_SCHEME_DICTIONARY,
} eddy_scheme;

typedef struct eddy_chooser {
    eddy_encoder encoder; // First, so that its callback can find the rest.
    unsigned banned;      // Schemes.
} eddy_chooser;

// The outcome of a costly trial stands for this many more chunks.
enum {
    EDDY_TRIAL_REST = 7
};

// What a column that is not nested carries from one chunk to the next. It starts zeroed.
typedef struct eddy_history {
    eddy_string_history *strings;
    unsigned dictionary_rest; // Chunks until a dictionary, which lost, is tried again.
    unsigned pco_rest;        // Chunks until pco, which won, is questioned.
    unsigned parts_rest;      // The same for date-time parts, whether they won or lost.
    bool parts_won;
    unsigned alp_rest; // And for ALP's exponents.
    eddy_alp_plan alp;
} eddy_history;

// Counts one chunk off, and returns whether the rest was still on.
static inline bool eddy_is_resting(unsigned *rest) {
    bool is_resting = *rest > 0;
    *rest -= is_resting;
    return is_resting;
}

eddy_chooser eddy_chooser_start(eddy_arena *arena, unsigned oldest_reader, bool is_compact);

static inline eddy_chooser eddy_chooser_without(const eddy_chooser *chooser, unsigned schemes) {
    return (eddy_chooser){chooser->encoder, chooser->banned | schemes};
}

static inline bool eddy_chooser_allows(const eddy_chooser *chooser, eddy_scheme scheme) {
    return (chooser->banned & scheme) == 0;
}

static inline bool eddy_chooser_has_pco(const eddy_chooser *chooser) {
    return chooser->encoder.is_compact && chooser->encoder.oldest_reader >= EDDY_PCO_FIRST_READER &&
           eddy_chooser_allows(chooser, EDDY_SCHEME_PCO);
}

// Some values to store.
typedef struct eddy_compress_job {
    eddy_vector values;
    const eddy_dtype *dtype;
    eddy_role role;
    eddy_history *history; // Never NULL.
} eddy_compress_job;

// For any dtype that is not nested, and any number of rows.
eddy_status eddy_choose(eddy_array **out, eddy_chooser *chooser, const eddy_compress_job *job,
                        eddy_error *err);

// These take at least one valid row.
eddy_status eddy_choose_booleans(eddy_array **out, eddy_chooser *chooser,
                                 const eddy_compress_job *job, eddy_error *err);
eddy_status eddy_choose_numbers(eddy_array **out, eddy_chooser *chooser,
                                const eddy_compress_job *job, eddy_error *err);
eddy_status eddy_choose_decimals(eddy_array **out, eddy_chooser *chooser,
                                 const eddy_compress_job *job, eddy_error *err);

// Roughly the stored size of what they would make without a dictionary. The first is for any dtype.
eddy_status eddy_estimate(uint64_t *out, eddy_chooser *chooser, const eddy_compress_job *job,
                          eddy_error *err);
eddy_status eddy_estimate_booleans(uint64_t *out, eddy_chooser *chooser, const eddy_vector *values,
                                   eddy_error *err);
eddy_status eddy_estimate_numbers(uint64_t *out, eddy_chooser *chooser,
                                  const eddy_compress_job *job, eddy_error *err);
eddy_status eddy_estimate_decimals(uint64_t *out, eddy_chooser *chooser,
                                   const eddy_compress_job *job, eddy_error *err);
