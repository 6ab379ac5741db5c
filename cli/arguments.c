#include "arguments.h"

#include <inttypes.h>
#include <string.h>

#include "streams.h"

enum {
    MAX_NAME_SIZE = 32
};

static size_t least_of(size_t left, size_t right) {
    return left < right ? left : right;
}

// Insertions, deletions, changes and swaps of neighbours. `typed` may be in any case.
static size_t edit_distance(const char *typed, size_t typed_size, const char *name, size_t size) {
    size_t cost[MAX_NAME_SIZE + 1][MAX_NAME_SIZE + 1];
    for (size_t i = 0; i <= typed_size; i++) {
        for (size_t j = 0; j <= size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t change = cost[i - 1][j - 1] + ((typed[i - 1] | 0x20) != name[j - 1]);
            cost[i][j] = least_of(change, least_of(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && typed[i - 1] == name[j - 2] && typed[i - 2] == name[j - 1])
                cost[i][j] = least_of(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[typed_size][size];
}

void eddy_cli_consider(eddy_cli_guess *guess, const char *name) {
    const char *typed = guess->typed + strspn(guess->typed, "-");
    const char *bare = name + strspn(name, "-");
    size_t typed_size = least_of(strcspn(typed, "="), MAX_NAME_SIZE);
    size_t size = least_of(strlen(bare), MAX_NAME_SIZE);
    size_t distance = edit_distance(typed, typed_size, bare, size);
    bool is_prefix = typed_size > 0 && strncmp(typed, bare, typed_size) == 0;
    if ((is_prefix || distance <= (size + 1) / 3) &&
        (guess->best == NULL || distance < guess->distance)) {
        guess->best = name;
        guess->distance = distance;
    }
}

int eddy_cli_fail_unknown(const char *what, const eddy_cli_guess *guess, const char *advice) {
    int size = (int)strcspn(guess->typed, "=");
    if (guess->best != NULL)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "unknown %s '%.*s'; did you mean '%s'?", what, size,
                             guess->typed, guess->best);
    return eddy_cli_fail(EDDY_EXIT_USAGE, "unknown %s '%.*s'; %s", what, size, guess->typed,
                         advice);
}

// The flag that `word` names before any "=", or NULL.
static const eddy_cli_flag *find_flag(const eddy_cli_command *command, const char *word) {
    size_t size = strcspn(word, "=");
    for (const eddy_cli_flag *flag = command->flags; flag->name != NULL; flag++) {
        if (strlen(flag->name) == size && memcmp(flag->name, word, size) == 0)
            return flag;
    }
    return NULL;
}

static int fail_unknown_flag(const eddy_cli_command *command, const char *word) {
    eddy_cli_guess guess = {.typed = word};
    for (const eddy_cli_flag *flag = command->flags; flag->name != NULL; flag++)
        eddy_cli_consider(&guess, flag->name);
    eddy_cli_consider(&guess, "--help");
    return eddy_cli_fail_unknown("option", &guess, "--help lists the options");
}

// Takes the flag at `words[*at]`, and moves `*at` onto its value if that is the next word.
static int take_flag(eddy_cli_arguments *out, const eddy_cli_command *command, char **words,
                     size_t count, size_t *at) {
    const eddy_cli_flag *flag = find_flag(command, words[*at]);
    if (flag == NULL)
        return fail_unknown_flag(command, words[*at]);
    const char **value = &out->values[flag - command->flags];
    const char *equals = strchr(words[*at], '=');
    if (flag->value == NULL) {
        *value = "";
        return equals == NULL ? EDDY_EXIT_SUCCESS
                              : eddy_cli_fail(EDDY_EXIT_USAGE, "%s takes no value", flag->name);
    }
    // Keeping only the last of two filters would quietly give rows that were not asked for.
    if (*value != NULL)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "%s is given twice", flag->name);
    if (equals == NULL && (*at + 1 == count || find_flag(command, words[*at + 1]) != NULL))
        return eddy_cli_fail(EDDY_EXIT_USAGE, "%s needs a value: %s %s", flag->name, flag->name,
                             flag->value);
    *value = equals != NULL ? equals + 1 : words[++*at];
    return EDDY_EXIT_SUCCESS;
}

int eddy_cli_parse(eddy_cli_arguments *out, const eddy_cli_command *command, char **words,
                   size_t count) {
    *out = (eddy_cli_arguments){.operands = words};
    bool takes_flags = true;
    int status = EDDY_EXIT_SUCCESS;
    for (size_t at = 0; at < count && status == EDDY_EXIT_SUCCESS && !out->wants_help; at++) {
        char *word = words[at];
        if (!takes_flags || word[0] != '-' || word[1] == '\0')
            words[out->operand_count++] = word;
        else if (strcmp(word, "--") == 0)
            takes_flags = false;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            out->wants_help = true;
        else
            status = take_flag(out, command, words, count, &at);
    }
    return status;
}

bool eddy_cli_take_number(uint64_t *out, const char **text) {
    const char *start = *text;
    for (*out = 0; **text >= '0' && **text <= '9'; ++*text) {
        if (__builtin_mul_overflow(*out, 10, out) ||
            __builtin_add_overflow(*out, **text - '0', out))
            return false;
    }
    return *text > start;
}

int eddy_cli_parse_number(uint64_t *out, const char *flag, const char *text, uint64_t least,
                          uint64_t most) {
    const char *rest = text;
    if (!eddy_cli_take_number(out, &rest) || *rest != '\0')
        return eddy_cli_fail(EDDY_EXIT_USAGE, "%s takes a whole number, not '%s'", flag, text);
    if (*out < least || *out > most)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "%s must be from %" PRIu64 " to %" PRIu64, flag,
                             least, most);
    return EDDY_EXIT_SUCCESS;
}
