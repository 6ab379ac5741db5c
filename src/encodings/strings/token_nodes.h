// The parts of FSST and OnPair arrays, which their readers and writers share.
#pragma once

#include "encodings/strings/token_cursor.h"

extern const eddy_encoding eddy_encoding_fsst;
extern const eddy_encoding eddy_encoding_onpair;

// FSST's buffers.
enum {
    EDDY_FSST_SYMBOLS,
    EDDY_FSST_SYMBOL_SIZES,
    EDDY_FSST_CODES,
    EDDY_FSST_BUFFER_COUNT
};

// OnPair's children, after the two that both have.
enum {
    EDDY_ONPAIR_CODES = EDDY_TOKEN_OFFSETS + 1,
    EDDY_ONPAIR_TOKEN_BOUNDS,
    EDDY_ONPAIR_CHILD_COUNT
};
