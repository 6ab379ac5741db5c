#include "arguments.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

eddy_cli_flag_id eddy_cli_flag_at(const eddy_cli_command *command, size_t index) {
    for (const eddy_cli_section *section = command->sections;
         section != NULL && section->title != NULL; section++) {
        for (const eddy_cli_flag_id *id = section->flags; *id != EDDY_FLAG_END; id++) {
            if (index-- == 0)
                return *id;
        }
    }
    return EDDY_FLAG_END;
}

static bool spells(const char *word, size_t size, const char *name) {
    return name != NULL && strlen(name) == size && memcmp(name, word, size) == 0;
}

// The flag that `word` names before any "=", or EDDY_FLAG_END.
static eddy_cli_flag_id find_flag(const eddy_cli_command *command, const char *word) {
    size_t size = strcspn(word, "=");
    for (size_t i = 0;; i++) {
        eddy_cli_flag_id id = eddy_cli_flag_at(command, i);
        if (id == EDDY_FLAG_END || spells(word, size, eddy_cli_flags[id].name) ||
            spells(word, size, eddy_cli_flags[id].short_name))
            return id;
    }
}

// Flags that name the same thing in two commands.
static eddy_cli_flag_id counterpart_of(eddy_cli_flag_id id) {
    if (id == EDDY_FLAG_TO || id == EDDY_FLAG_JSON)
        return EDDY_FLAG_FORMAT;
    return id == EDDY_FLAG_FORMAT ? EDDY_FLAG_TO : id;
}

static int fail_foreign_flag(const eddy_cli_command *command, const eddy_cli_command *owner,
                             eddy_cli_flag_id id) {
    const char *name = eddy_cli_flags[id].name;
    const char *counterpart = eddy_cli_flags[counterpart_of(id)].name;
    if (find_flag(command, counterpart) != EDDY_FLAG_END)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "%s has no %s; did you mean '%s'?", command->name,
                             name, counterpart);
    return eddy_cli_fail(EDDY_EXIT_USAGE, "%s has no %s; that is an option of 'eddy %s'",
                         command->name, name, owner->name);
}

static int fail_unknown_flag(const eddy_cli_command *command, const char *word) {
    for (size_t i = 0; eddy_cli_commands[i] != NULL; i++) {
        eddy_cli_flag_id id = find_flag(eddy_cli_commands[i], word);
        if (id != EDDY_FLAG_END)
            return fail_foreign_flag(command, eddy_cli_commands[i], id);
    }
    eddy_cli_guess guess = {.typed = word};
    for (size_t i = 0; eddy_cli_flag_at(command, i) != EDDY_FLAG_END; i++)
        eddy_cli_consider(&guess, eddy_cli_flags[eddy_cli_flag_at(command, i)].name);
    eddy_cli_consider(&guess, "--help");
    return eddy_cli_fail_unknown("option", &guess, "--help lists the options");
}

size_t eddy_cli_find_choice(const char *choices, const char *word) {
    for (size_t index = 0; *choices != '\0'; index++) {
        size_t size = strcspn(choices, " ");
        if (strlen(word) == size && strncasecmp(choices, word, size) == 0)
            return index;
        choices += size + (choices[size] == ' ');
    }
    return SIZE_MAX;
}

int eddy_cli_check_choice(const char *what, const char *choices, const char *word) {
    if (eddy_cli_find_choice(choices, word) != SIZE_MAX)
        return EDDY_EXIT_SUCCESS;
    eddy_cli_text list = {0};
    eddy_cli_append_choices(&list, choices);
    eddy_cli_fail(EDDY_EXIT_USAGE, "%s is %.*s, not '%s'", what, (int)list.size,
                  list.size > 0 ? (const char *)list.data : "", word);
    free(list.data);
    return EDDY_EXIT_USAGE;
}

static int add_repeat(eddy_cli_values *values, char *value) {
    char **items = (char **)realloc((void *)values->items, (values->count + 1) * sizeof(char *));
    if (items == NULL)
        return eddy_cli_fail(EDDY_EXIT_FAILURE, "out of memory");
    values->items = items;
    items[values->count++] = value;
    return EDDY_EXIT_SUCCESS;
}

// The command looks at local files itself, so it needs their plain paths.
static char *without_file_scheme(char *word) {
    size_t size = strlen("file://");
    bool is_local = strncasecmp(word, "file://", size) == 0 && !eddy_path_is_url(word);
    return is_local ? strchr(word + size, '/') : word;
}

// Takes the flag at `words[*at]`, and moves `*at` onto its value if that is the next word.
static int take_flag(eddy_cli_arguments *out, const eddy_cli_command *command, char **words,
                     size_t count, size_t *at) {
    eddy_cli_flag_id id = find_flag(command, words[*at]);
    if (id == EDDY_FLAG_END)
        return fail_unknown_flag(command, words[*at]);
    const eddy_cli_flag *flag = &eddy_cli_flags[id];
    char *equals = strchr(words[*at], '=');
    if (flag->value == NULL) {
        out->values[id] = "";
        return equals == NULL ? EDDY_EXIT_SUCCESS
                              : eddy_cli_fail(EDDY_EXIT_USAGE, "%s takes no value", flag->name);
    }
    // Keeping only the last of two filters would quietly give rows that were not asked for.
    if (out->values[id] != NULL && !flag->can_repeat)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "%s is given twice", flag->name);
    if (equals == NULL && (*at + 1 == count || find_flag(command, words[*at + 1]) != EDDY_FLAG_END))
        return eddy_cli_fail(EDDY_EXIT_USAGE, "%s needs a value: %s %s", flag->name, flag->name,
                             flag->value);
    char *value = equals != NULL ? equals + 1 : words[++*at];
    out->values[id] = id == EDDY_FLAG_OUTPUT ? without_file_scheme(value) : value;
    if (flag->choices != NULL)
        return eddy_cli_check_choice(flag->name, flag->choices, value);
    return flag->can_repeat ? add_repeat(&out->repeats[id], value) : EDDY_EXIT_SUCCESS;
}

static int check_opposites(const eddy_cli_arguments *arguments) {
    for (size_t id = 0; id < EDDY_FLAG_COUNT; id++) {
        const eddy_cli_flag *flag = &eddy_cli_flags[id];
        if (arguments->values[id] != NULL && arguments->values[flag->opposite] != NULL)
            return eddy_cli_fail(EDDY_EXIT_USAGE, "%s and %s contradict each other",
                                 eddy_cli_flags[flag->opposite].name, flag->name);
    }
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
            words[out->operand_count++] = without_file_scheme(word);
        else if (strcmp(word, "--") == 0)
            takes_flags = false;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            out->wants_help = true;
        else
            status = take_flag(out, command, words, count, &at);
    }
    return status == EDDY_EXIT_SUCCESS ? check_opposites(out) : status;
}

void eddy_cli_free_arguments(eddy_cli_arguments *arguments) {
    for (size_t id = 0; id < EDDY_FLAG_COUNT; id++)
        free((void *)arguments->repeats[id].items);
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

int eddy_cli_get_number(uint64_t *out, const eddy_cli_job *job, eddy_cli_flag_id flag,
                        uint64_t least, uint64_t most) {
    const char *name = eddy_cli_flags[flag].name;
    const char *text = job->arguments.values[flag];
    if (text == NULL)
        return EDDY_EXIT_SUCCESS;
    const char *rest = text;
    if (!eddy_cli_take_number(out, &rest) || *rest != '\0')
        return eddy_cli_fail(EDDY_EXIT_USAGE, "%s takes a whole number, not '%s'", name, text);
    if (*out < least || *out > most)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "%s must be from %" PRIu64 " to %" PRIu64, name,
                             least, most);
    return EDDY_EXIT_SUCCESS;
}

int eddy_cli_get_size(size_t *out, const eddy_cli_job *job, eddy_cli_flag_id flag) {
    const char *text = job->arguments.values[flag];
    if (text == NULL)
        return EDDY_EXIT_SUCCESS;
    const char *unit = text;
    uint64_t count = 0;
    bool is_number = eddy_cli_take_number(&count, &unit) && count > 0;
    size_t index = eddy_cli_find_choice("K KB KiB M MB MiB G GB GiB T TB TiB", unit);
    size_t bytes_in_unit = index == SIZE_MAX ? 1 : (size_t)1 << (10 * (index / 3 + 1));
    if (!is_number || (index == SIZE_MAX && *unit != '\0') ||
        __builtin_mul_overflow(count, bytes_in_unit, out))
        return eddy_cli_fail(EDDY_EXIT_USAGE, "%s takes a size such as 500M or 2G, not '%s'",
                             eddy_cli_flags[flag].name, text);
    return EDDY_EXIT_SUCCESS;
}

int eddy_cli_get_character(char *out, const eddy_cli_job *job, eddy_cli_flag_id flag) {
    const char *text = job->arguments.values[flag];
    if (text == NULL)
        return EDDY_EXIT_SUCCESS;
    if (strcmp(text, "\\t") == 0 || strcasecmp(text, "tab") == 0)
        text = "\t";
    if (strlen(text) != 1 || (uint8_t)text[0] >= 0x80)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "%s takes one ASCII character, not '%s'",
                             eddy_cli_flags[flag].name, text);
    *out = text[0];
    return EDDY_EXIT_SUCCESS;
}

int eddy_cli_refuse_flags(const eddy_cli_job *job, const eddy_cli_flag_id *flags, const char *use) {
    for (; *flags != EDDY_FLAG_END; flags++) {
        if (eddy_cli_has(job, *flags))
            return eddy_cli_fail(EDDY_EXIT_USAGE, "%s is only for %s", eddy_cli_flags[*flags].name,
                                 use);
    }
    return EDDY_EXIT_SUCCESS;
}
