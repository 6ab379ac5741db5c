// Both matchers return only to the latest `%` after a mismatch. An earlier one has nothing to gain
// by taking more, so the time is at worst the product of the two lengths.
#include "array/like.h"

#include "types/unicode.h"

static bool is_wildcard(uint8_t byte) {
    return byte == '%' || byte == '_';
}

// The literal byte at `*at`, which moves past it and its backslash.
static uint8_t take_literal(eddy_bytes pattern, size_t *at) {
    if (pattern.data[*at] == '\\' && *at + 1 < pattern.size)
        ++*at;
    return pattern.data[(*at)++];
}

static eddy_like_piece take_piece(eddy_bytes pattern, size_t *at, uint8_t *literal) {
    eddy_like_piece piece = {.literal = {literal, 0}};
    for (; *at < pattern.size && is_wildcard(pattern.data[*at]); ++*at) {
        piece.skip += pattern.data[*at] == '_';
        piece.is_open |= pattern.data[*at] == '%';
    }
    while (*at < pattern.size && !is_wildcard(pattern.data[*at]))
        literal[piece.literal.size++] = take_literal(pattern, at);
    return piece;
}

static eddy_like_shape shape_of(const eddy_like_piece *pieces, size_t count) {
    if (count > 2 || pieces[0].skip > 0)
        return EDDY_LIKE_GENERAL;
    if (count == 1)
        return pieces[0].is_open ? EDDY_LIKE_SUFFIX : EDDY_LIKE_EXACT;
    if (pieces[1].skip > 0 || pieces[1].literal.size > 0)
        return EDDY_LIKE_GENERAL;
    return pieces[0].is_open ? EDDY_LIKE_CONTAINS : EDDY_LIKE_PREFIX;
}

// Keeps `written` to show, and compiles `pattern`.
static eddy_status compile(eddy_like **out, eddy_arena *arena, eddy_bytes written,
                           eddy_bytes pattern, eddy_error *err) {
    size_t most_pieces = 1;
    for (size_t i = 0; i < pattern.size; i++)
        most_pieces += is_wildcard(pattern.data[i]);
    eddy_like *like = eddy_arena_zeroed(arena, 1, sizeof *like);
    eddy_like_piece *pieces = eddy_arena_zeroed(arena, most_pieces, sizeof *pieces);
    uint8_t *text = eddy_arena_zeroed(arena, written.size + pattern.size + 1, 1);
    if (like == NULL || pieces == NULL || text == NULL)
        return eddy_fail_memory(err);
    eddy_copy(text, written.data, written.size);
    like->pattern = (eddy_bytes){text, written.size};

    uint8_t *literals = text + written.size;
    size_t at = 0;
    do {
        eddy_like_piece piece = take_piece(pattern, &at, literals);
        literals += piece.literal.size;
        if (piece.literal.size >= like->needle.size)
            like->needle = piece.literal;
        pieces[like->piece_count++] = piece;
    } while (at < pattern.size);
    like->pieces = pieces;
    like->shape = shape_of(pieces, like->piece_count);
    *out = like;
    return EDDY_OK;
}

eddy_status eddy_like_compile(const eddy_like **out, eddy_arena *arena, eddy_bytes pattern,
                              eddy_error *err) {
    eddy_like *like = NULL;
    eddy_status status = compile(&like, arena, pattern, pattern, err);
    *out = like;
    return status;
}

static bool maps_to_itself(eddy_bytes character, eddy_case_mapping mapping) {
    uint8_t mapped[4 * EDDY_CASE_GROWTH];
    size_t size = eddy_map_case(mapped, character, mapping);
    return eddy_bytes_equal((eddy_bytes){mapped, size}, character);
}

// Whether nothing folds to a character but itself and its ASCII capital. The Kelvin sign folds to
// k, and the long s to s; nothing else beyond ASCII folds into it.
static bool has_only_ascii_forms(eddy_bytes folded) {
    if (folded.data[0] < 0x80)
        return folded.data[0] != 'k' && folded.data[0] != 's';
    return maps_to_itself(folded, EDDY_FULL_UPPER_CASE) &&
           maps_to_itself(folded, EDDY_SIMPLE_LOWER_CASE);
}

static void choose_lowered_needle(eddy_like *like) {
    like->is_safe_as_ascii = true;
    for (size_t i = 0; i < like->piece_count; i++) {
        eddy_bytes literal = like->pieces[i].literal;
        size_t run = 0;
        for (size_t at = 0; at < literal.size;) {
            size_t start = at;
            eddy_utf8_take(literal, &at);
            eddy_bytes character = {literal.data + start, at - start};
            run = has_only_ascii_forms(character) ? run + character.size : 0;
            like->is_safe_as_ascii &= run > 0;
            if (run > like->lowered_needle.size)
                like->lowered_needle = (eddy_bytes){literal.data + at - run, run};
        }
    }
    like->is_decided_by_needle = like->is_safe_as_ascii && like->shape == EDDY_LIKE_CONTAINS;
}

eddy_status eddy_like_compile_folded(const eddy_like **out, eddy_arena *arena, eddy_bytes pattern,
                                     eddy_error *err) {
    *out = NULL;
    uint8_t *room = eddy_arena_allocate(arena, EDDY_CASE_GROWTH * pattern.size + 1);
    if (room == NULL)
        return eddy_fail_memory(err);
    eddy_bytes folded = {room, eddy_map_case(room, pattern, EDDY_FOLDED_CASE)};
    eddy_like *like = NULL;
    EDDY_TRY(compile(&like, arena, pattern, folded, err));
    choose_lowered_needle(like);
    like->shape = EDDY_LIKE_FOLDED;
    like->needle.size = 0;
    *out = like;
    return EDDY_OK;
}

bool eddy_like_ignores_case(const eddy_like *like) {
    return like->shape == EDDY_LIKE_FOLDED;
}

eddy_bytes eddy_like_pattern(const eddy_like *like) {
    return like->pattern;
}

eddy_bytes eddy_like_prefix(const eddy_like *like) {
    const eddy_like_piece *first = &like->pieces[0];
    bool is_anchored = first->skip == 0 && !first->is_open && !eddy_like_ignores_case(like);
    return (eddy_bytes){first->literal.data, is_anchored ? first->literal.size : 0};
}

static size_t after_character(eddy_bytes text, size_t at) {
    do
        at++;
    while (at < text.size && eddy_utf8_is_continuation(text.data[at]));
    return at;
}

// Where `literal` ends if it is at `at`, or else SIZE_MAX. With `lowers`, here and below, the
// text's ASCII letters count as in lower case.
static size_t match_here(eddy_bytes text, size_t at, eddy_bytes literal, bool lowers) {
    if (literal.size > text.size - at)
        return SIZE_MAX;
    bool is_equal = lowers ? eddy_lowers_to(text.data + at, literal)
                           : eddy_bytes_equal((eddy_bytes){text.data + at, literal.size}, literal);
    return is_equal ? at + literal.size : SIZE_MAX;
}

static size_t skip_characters(eddy_bytes text, size_t at, size_t count) {
    for (; count > 0; count--) {
        if (at == text.size)
            return SIZE_MAX;
        at = after_character(text, at);
    }
    return at;
}

// Matches the pieces from `*piece` up to the next open one. Gives where they end, or SIZE_MAX.
static size_t match_closed(const eddy_like_piece **piece, const eddy_like_piece *end,
                           eddy_bytes text, size_t at, bool lowers) {
    for (; *piece < end && !(*piece)->is_open; ++*piece) {
        at = skip_characters(text, at, (*piece)->skip);
        at = at == SIZE_MAX ? at : match_here(text, at, (*piece)->literal, lowers);
        if (at == SIZE_MAX)
            return SIZE_MAX;
    }
    return *piece == end && at != text.size ? SIZE_MAX : at;
}

static bool match_pieces(const eddy_like *like, eddy_bytes text, eddy_isa isa, bool lowers) {
    const eddy_like_piece *piece = like->pieces;
    const eddy_like_piece *end = piece + like->piece_count;
    size_t at = match_closed(&piece, end, text, 0, lowers);
    while (at != SIZE_MAX && piece < end) {
        const eddy_like_piece *open = piece;
        size_t from = skip_characters(text, at, open->skip);
        if (from == SIZE_MAX || open->literal.size > text.size - from)
            return false;
        if (open + 1 == end)
            return match_here(text, text.size - open->literal.size, open->literal, lowers) !=
                   SIZE_MAX;
        do {
            eddy_bytes rest = {text.data + from, text.size - from};
            size_t found = lowers ? eddy_letter_kernels_for(isa)->find_lowered(rest, open->literal)
                                  : eddy_text_kernels_for(isa)->find(rest, open->literal);
            if (found == SIZE_MAX)
                return false;
            piece = open + 1;
            at = match_closed(&piece, end, text, from + found + open->literal.size, lowers);
            from += found + 1;
        } while (at == SIZE_MAX);
    }
    return at != SIZE_MAX;
}

// A match by ASCII's case is a match. A miss is final unless other characters could have folded.
bool eddy_like_matches(const eddy_like *like, eddy_bytes text, eddy_isa isa) {
    bool is_folded = eddy_like_ignores_case(like);
    if (match_pieces(like, text, isa, is_folded))
        return true;
    if (!is_folded || like->is_safe_as_ascii ||
        eddy_text_kernels_for(isa)->is_ascii(text.data, text.size))
        return false;
    return eddy_like_matches_folded(like->pattern, text);
}

// Moves past a literal of the pattern and as much of the text, and gives whether they agree.
static inline bool take_both(eddy_bytes pattern, size_t *in_pattern, eddy_bytes text,
                             size_t *in_text, bool folds) {
    if (!folds)
        return take_literal(pattern, in_pattern) == text.data[(*in_text)++];
    *in_pattern += pattern.data[*in_pattern] == '\\' && *in_pattern + 1 < pattern.size;
    uint32_t wanted = eddy_utf8_take(pattern, in_pattern);
    uint32_t found = eddy_utf8_take(text, in_text);
    return wanted == found || eddy_fold(wanted) == eddy_fold(found);
}

static inline __attribute__((always_inline)) bool match_uncompiled(eddy_bytes pattern,
                                                                   eddy_bytes text, bool folds) {
    size_t in_pattern = 0;
    size_t in_text = 0;
    size_t after_percent = SIZE_MAX;
    size_t percent_end = 0; // How far into the text that `%` reaches.
    while (in_text < text.size) {
        bool has_more = in_pattern < pattern.size;
        if (has_more && pattern.data[in_pattern] == '%') {
            after_percent = ++in_pattern;
            if (after_percent == pattern.size)
                return true;
            percent_end = in_text;
        } else if (has_more && pattern.data[in_pattern] == '_') {
            in_pattern++;
            in_text = after_character(text, in_text);
        } else if (!has_more || !take_both(pattern, &in_pattern, text, &in_text, folds)) {
            if (after_percent == SIZE_MAX)
                return false;
            in_pattern = after_percent;
            percent_end = after_character(text, percent_end);
            in_text = percent_end;
        }
    }
    while (in_pattern < pattern.size && pattern.data[in_pattern] == '%')
        in_pattern++;
    return in_pattern == pattern.size;
}

bool eddy_like_matches_once(eddy_bytes pattern, eddy_bytes text) {
    return match_uncompiled(pattern, text, false);
}

bool eddy_like_matches_folded(eddy_bytes pattern, eddy_bytes text) {
    return match_uncompiled(pattern, text, true);
}
