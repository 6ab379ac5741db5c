// Testing columns in place of what is computed from them: a function that keeps order, such as a
// date's year, or a choice between columns and constants, such as COALESCE.
#pragma once

#include "engine/term.h"

// Whether the term is a CASE that eddy_term_restate() restates for any predicate.
bool eddy_term_is_choice_of_loads(const eddy_term *term);

// Where `subject` is valid and passes, as tests of the loads under it, which go down through
// encodings and prune. Leaves `*out` NULL if the test cannot be said that way.
eddy_status eddy_term_restate(eddy_term **out, eddy_terms *terms, eddy_term *subject,
                              const eddy_predicate *predicate, eddy_error *err);
