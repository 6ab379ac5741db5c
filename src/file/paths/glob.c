#include "file/paths/glob.h"

#include "base/basics.h"

size_t eddy_glob_fixed_size(const char *pattern) {
    size_t size = strcspn(pattern, "*?[");
    if (pattern[size] == '\0')
        return SIZE_MAX;
    while (size > 0 && pattern[size - 1] != '/')
        size--;
    return size;
}

static bool is_any_depth(eddy_bytes name) {
    return eddy_bytes_are(name, "**");
}

eddy_status eddy_glob_parse(eddy_glob *out, const char *pattern, eddy_error *err) {
    out->count = 0;
    for (const char *at = pattern + strspn(pattern, "/"); *at != '\0'; at += strspn(at, "/")) {
        if (out->count == EDDY_GLOB_MAX_NAMES)
            return eddy_fail(err, EDDY_ELIMIT, "a glob may have at most %d names",
                             EDDY_GLOB_MAX_NAMES);
        out->names[out->count] = (eddy_bytes){(const uint8_t *)at, strcspn(at, "/")};
        at += out->names[out->count++].size;
    }
    // A folder stands for all that is below it anyway.
    while (out->count > 0 && is_any_depth(out->names[out->count - 1]))
        out->count--;
    return EDDY_OK;
}

// The bytes of one character as a number, which keeps the order of code points.
static uint32_t take_character(eddy_bytes text, size_t *at) {
    uint32_t character = text.data[(*at)++];
    for (int i = 0; i < 3 && *at < text.size && (text.data[*at] & 0xc0) == 0x80; i++)
        character = character << 8 | text.data[(*at)++];
    return character;
}

// Tests one character against the item at `*at`, and moves past that. A "[" that is never closed
// stands for itself.
static bool take_item(eddy_bytes pattern, size_t *at, uint32_t character) {
    uint32_t item = take_character(pattern, at);
    if (item != '[')
        return item == '?' || item == character;
    size_t next = *at;
    bool is_negated =
        next < pattern.size && (pattern.data[next] == '!' || pattern.data[next] == '^');
    next += is_negated;
    bool is_listed = false;
    for (size_t first = next; next < pattern.size;) {
        if (pattern.data[next] == ']' && next > first) {
            *at = next + 1;
            return is_listed != is_negated;
        }
        uint32_t low = take_character(pattern, &next);
        uint32_t high = low;
        if (next + 1 < pattern.size && pattern.data[next] == '-' && pattern.data[next + 1] != ']') {
            next++;
            high = take_character(pattern, &next);
        }
        is_listed |= character >= low && character <= high;
    }
    return character == '[';
}

// After a mismatch only the latest star takes more, so the time is at most the sizes' product.
static bool matches_wildcards(eddy_bytes pattern, eddy_bytes name) {
    size_t at = 0;
    size_t after_star = SIZE_MAX;
    size_t star_end = 0;
    for (size_t done = 0; done < name.size;) {
        if (at < pattern.size && pattern.data[at] == '*') {
            after_star = ++at;
            star_end = done;
        } else if (at == pattern.size || !take_item(pattern, &at, take_character(name, &done))) {
            if (after_star == SIZE_MAX)
                return false;
            take_character(name, &star_end);
            at = after_star;
            done = star_end;
        }
    }
    while (at < pattern.size && pattern.data[at] == '*')
        at++;
    return at == pattern.size;
}

// Spark and Hive keep their markers and unfinished work under such names.
static bool is_hidden(eddy_bytes name) {
    return name.data[0] == '.' || (name.data[0] == '_' && !memchr(name.data, '=', name.size));
}

static bool matches(eddy_bytes pattern, eddy_bytes name) {
    if (eddy_bytes_are(pattern, "*"))
        return !is_hidden(name);
    if (name.data[0] == '.' && pattern.data[0] != '.')
        return false;
    return eddy_bytes_equal(pattern, name) || matches_wildcards(pattern, name);
}

// A "**" may stand for no folder at all.
static eddy_glob_state skip_any_depth(const eddy_glob *glob, eddy_glob_state state) {
    for (size_t i = 0; i < glob->count; i++) {
        if (is_any_depth(glob->names[i]))
            state |= (state >> i & 1) << (i + 1);
    }
    return state;
}

eddy_glob_state eddy_glob_start(const eddy_glob *glob) {
    return skip_any_depth(glob, 1);
}

eddy_glob_state eddy_glob_step(const eddy_glob *glob, eddy_glob_state state, eddy_bytes name) {
    eddy_glob_state next = 0;
    for (size_t i = 0; i < glob->count; i++) {
        if ((state >> i & 1) == 0)
            continue;
        if (is_any_depth(glob->names[i]))
            next |= (eddy_glob_state)!is_hidden(name) << i;
        else
            next |= (eddy_glob_state)matches(glob->names[i], name) << (i + 1);
    }
    if (state >> glob->count != 0 && !is_hidden(name))
        next |= (eddy_glob_state)2 << glob->count;
    return skip_any_depth(glob, next);
}

bool eddy_glob_is_match(const eddy_glob *glob, eddy_glob_state state) {
    return (state >> glob->count & 1) != 0;
}

bool eddy_glob_is_member(const eddy_glob *glob, eddy_glob_state state) {
    return (state >> glob->count & 2) != 0;
}
