// Testing a column in place of a function of it that keeps order, such as a date's year.
#pragma once

#include "engine/term.h"

// Where `subject` is valid and passes, as tests of the load under it, which go down through
// encodings and prune. Leaves `*out` NULL if the test cannot be said that way.
eddy_status eddy_term_restate(eddy_term **out, eddy_terms *terms, eddy_term *subject,
                              const eddy_predicate *predicate, eddy_error *err);
