// Reading the command line.
#pragma once

#include "command.h"

// Sorts `words` into flags and operands, which it moves to the front. Returns an exit status.
int eddy_cli_parse(eddy_cli_arguments *out, const eddy_cli_command *command, char **words,
                   size_t count);

// Takes decimal digits off the front of `*text`. False if there are none, or they pass 64 bits.
bool eddy_cli_take_number(uint64_t *out, const char **text);

// Reads a flag's whole value as a number in a range. Returns an exit status.
int eddy_cli_parse_number(uint64_t *out, const char *flag, const char *text, uint64_t least,
                          uint64_t most);

// The search for the name that a mistyped one was meant to be.
typedef struct eddy_cli_guess {
    const char *typed; // Up to its end or an "=".
    const char *best;  // NULL until a name comes close.
    size_t distance;
} eddy_cli_guess;

void eddy_cli_consider(eddy_cli_guess *guess, const char *name);

// Reports an unknown `what`, with the guess or else with `advice`. Returns the exit status.
int eddy_cli_fail_unknown(const char *what, const eddy_cli_guess *guess, const char *advice);
