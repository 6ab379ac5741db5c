#include "text/read/words.h"

#include "base/ascii.h"

enum {
    LONGEST_WORD = 6
};

static const char *const NULL_WORDS[] = {"NA",  "None", "NULL", "null", "Null", "\\N",
                                         "N/A", "n/a",  "#N/A", "<NA>", "NaT",  "(null)"};
static const char *const BOOL_WORDS[] = {"true", "false", "yes", "no", "t",
                                         "f",    "y",     "n",   "1",  "0"};

_Static_assert(EDDY_ALL_NULL_WORDS + 1 == 1 << EDDY_COUNT_OF(NULL_WORDS), "a bit for each word");
_Static_assert(EDDY_ALL_BOOL_WORDS + 1 == 1 << EDDY_COUNT_OF(BOOL_WORDS), "a bit for each word");

uint32_t eddy_null_word(eddy_bytes text) {
    if (text.size < 2 || text.size > LONGEST_WORD)
        return 0;
    for (size_t i = 0; i < EDDY_COUNT_OF(NULL_WORDS); i++) {
        if (text.data[0] == (uint8_t)NULL_WORDS[i][0] && eddy_bytes_are(text, NULL_WORDS[i]))
            return 1U << i;
    }
    return 0;
}

uint32_t eddy_bool_word(eddy_bytes text) {
    for (size_t i = 0; i < EDDY_COUNT_OF(BOOL_WORDS); i++) {
        if (eddy_spells(text, BOOL_WORDS[i]))
            return 1U << i;
    }
    return 0;
}

uint32_t eddy_bool_pair(uint32_t words) {
    for (uint32_t pair = EDDY_TRUE_AND_FALSE; pair <= EDDY_ALL_BOOL_WORDS; pair <<= 2) {
        if ((words & ~pair) == 0)
            return pair;
    }
    return 0;
}

void eddy_print_null_words(eddy_printer *printer, uint32_t words) {
    for (size_t i = 0; i < EDDY_COUNT_OF(NULL_WORDS); i++) {
        if (words >> i & 1)
            eddy_print(printer, ", %s", NULL_WORDS[i]);
    }
}
