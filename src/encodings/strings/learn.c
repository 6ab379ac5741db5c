// Learning tokens in rounds. Each round parses a sample with the tokens so far, and counts them and
// their adjacent pairs. Tokens and joined pairs then compete for the next round's places. Only
// integers are used, and ties go by position, so the result is the same everywhere.
#include "encodings/strings/vocabulary.h"
#include "kernels/tokens.h"

enum {
    FIRST_LEARNT = 256,    // Lower codes are the single bytes.
    MOST_ONPAIR_BITS = 12, // A reader's table of these tokens still fits its fast caches.
    LEAST_ONPAIR_BITS = 7,
    LEAST_SAMPLE = 8 << 10,
    MOST_FSST_SAMPLE = 32 << 10,
    MOST_ONPAIR_SAMPLE = 256 << 10,
    LEAST_PART = 1024, // Of the sample, for one round.
    FSST_ROUNDS = 4,
    ONPAIR_ROUNDS = 8,
    WIDTH_ROUND = 4, // Tokens can have their full size by now, and have time to settle after.
    LEAST_USES = 3,  // Fewer in a sample are mostly chance.
    FSST_SLOTS = 2048,
    SCORE_RANKS = 1024,
    ROW_START = 0x8000 // Marks a code that makes no pair with the one before it.
};

typedef struct candidate {
    uint16_t first;
    uint16_t second; // ROW_START for a token that stays as it is.
    uint16_t rank;   // Low is good.
    uint16_t size;
    uint32_t uses;
} candidate;

typedef struct trainer {
    eddy_token_scheme scheme;
    const eddy_token_parse_kernels *kernels;
    eddy_joined sample;
    size_t text_size;
    unsigned code_bits;
    size_t reserved; // Codes that learnt tokens cannot have.

    eddy_token *tokens; // By code: the single bytes, and then the learnt ones, shortest first.
    eddy_token *next_tokens;
    size_t count;
    eddy_token_index index;

    // The latest parse.
    size_t parsed_size;
    uint16_t *codes;
    uint32_t *offsets;
    size_t code_count;
    uint32_t *uses;
    uint32_t least_uses[EDDY_LONGEST_TOKEN + 1]; // For a token of each size to pay for itself.

    uint32_t *group_ends;
    uint16_t *followers;
    uint32_t *pair_uses;
    candidate *candidates;
    candidate *ranked;
    size_t candidate_count;
    uint32_t rank_starts[SCORE_RANKS + 1];
} trainer;

static bool is_fsst(const trainer *self) {
    return self->scheme == EDDY_SCHEME_FSST;
}

// What a token adds to the stored table: in OnPair, its bytes and its offset.
static size_t table_bits(const trainer *self, size_t size) {
    return is_fsst(self) ? 8 * (EDDY_FSST_TOKEN_WIDTH + 1) : 8 * size + self->code_bits + 2;
}

// From a count in the parsed part of the sample to one in the whole text.
static uint64_t scale_up(const trainer *self, uint64_t count) {
    return count * self->text_size / self->parsed_size;
}

static void parse_sample(trainer *self, size_t size) {
    size_t learnt = self->count - FIRST_LEARNT;
    size_t rows = eddy_joined_row_from(&self->sample, EDDY_MAX(size, 1));
    self->parsed_size = self->sample.bounds[rows];
    const uint32_t *offsets = self->sample.bounds;
    if (learnt == 0) {
        for (size_t i = 0; i < self->parsed_size; i++)
            self->codes[i] = self->sample.bytes.data[i];
    } else {
        self->index.slot_bits = eddy_token_slot_bits(learnt);
        self->kernels->index(&self->index, self->tokens + FIRST_LEARNT, learnt, 0);
        self->kernels->parse(self->codes, self->offsets, &self->index, self->sample.bytes.data,
                             self->sample.bounds, rows);
        offsets = self->offsets;
    }
    uint16_t *codes = self->codes;
    uint32_t *uses = self->uses;
    self->code_count = offsets[rows];
    memset(uses, 0, self->count * sizeof *uses);
    for (size_t i = 0, count = self->code_count; i < count; i++)
        uses[codes[i]]++;
    codes[self->code_count] = 0;
    for (size_t row = 0; row <= rows; row++)
        codes[offsets[row]] |= ROW_START;
}

// A token saves at least one code each time that it is used.
static void set_thresholds(trainer *self) {
    for (size_t size = 1; size <= EDDY_LONGEST_TOKEN; size++) {
        uint64_t uses =
            table_bits(self, size) * self->parsed_size / (self->code_bits * self->text_size);
        self->least_uses[size] = (uint32_t)EDDY_MAX(uses + 1, LEAST_USES);
    }
}

// Ranks scores on a scale that is exact when they are small, and logarithmic above that.
static uint16_t rank_of(uint64_t score) {
    unsigned shift = score < 64 ? 0 : 58 - (unsigned)__builtin_clzll(score);
    return (uint16_t)(SCORE_RANKS - 1 - (32 * (uint64_t)shift + (score >> shift)));
}

static void propose(trainer *self, size_t first, size_t second, size_t size, uint32_t uses) {
    // Uses matter most, and size a little. These weights did best on a range of real columns.
    uint64_t fsst_weight = size == 1 ? 3 : size + 4;
    uint64_t score = uses * (is_fsst(self) ? fsst_weight : size + 16);
    self->candidates[self->candidate_count++] =
        (candidate){(uint16_t)first, (uint16_t)second, rank_of(score), (uint16_t)size, uses};
}

static void propose_tokens(trainer *self) {
    self->candidate_count = 0;
    for (size_t code = is_fsst(self) ? 0 : FIRST_LEARNT; code < self->count; code++) {
        size_t size = self->tokens[code].size;
        if (self->uses[code] >= self->least_uses[size])
            propose(self, code, ROW_START, size, self->uses[code]);
    }
}

// Groups the pairs by their first code, so that one small table can count each group. No two pairs
// spell the same string, nor a token's, or the parse would not have been greedy.
static void propose_pairs(trainer *self) {
    const uint16_t *codes = self->codes;
    uint32_t *ends = self->group_ends;
    uint32_t *pair_uses = self->pair_uses;
    uint16_t *followers = self->followers;
    uint16_t none = (uint16_t)self->count;
    for (uint32_t code = 0, start = 0; code < none; start += self->uses[code++])
        ends[code] = start;
    for (size_t i = 0, count = self->code_count; i < count; i++)
        followers[ends[codes[i] % ROW_START]++] = EDDY_MIN(codes[i + 1], none);

    for (size_t first = 0; first < none; first++) {
        size_t first_size = self->tokens[first].size;
        if (first_size == self->index.longest ||
            self->uses[first] < self->least_uses[first_size + 1])
            continue;
        uint16_t *group = followers + ends[first] - self->uses[first];
        size_t count = self->uses[first];
        uint32_t least = self->least_uses[first_size + 1];
        // Moves those that reach the least threshold to the front, keeping the rest.
        size_t frequent = 0;
        for (size_t i = 0; i < count; i++) {
            uint16_t second = group[i];
            group[i] = group[frequent];
            group[frequent] = second;
            frequent += ++pair_uses[second] == least;
        }
        for (size_t i = 0; i < frequent; i++) {
            size_t second = group[i];
            size_t size = second != none ? first_size + self->tokens[second].size : SIZE_MAX;
            if (size <= self->index.longest && pair_uses[second] >= self->least_uses[size])
                propose(self, first, second, size, pair_uses[second]);
        }
        for (size_t i = 0; i < count; i++)
            pair_uses[group[i]] = 0;
    }
}

static void rank_candidates(trainer *self) {
    uint32_t *starts = self->rank_starts;
    memset(starts, 0, sizeof self->rank_starts);
    for (size_t i = 0; i < self->candidate_count; i++)
        starts[self->candidates[i].rank + 1]++;
    for (size_t rank = 1; rank < SCORE_RANKS; rank++)
        starts[rank] += starts[rank - 1];
    for (size_t i = 0; i < self->candidate_count; i++)
        self->ranked[starts[self->candidates[i].rank]++] = self->candidates[i];
}

static size_t places_at(const trainer *self, unsigned code_bits) {
    return EDDY_MAX((size_t)1 << code_bits, self->reserved) - self->reserved;
}

// Finds the width of codes at which the ranked tokens that fit give the smallest whole.
static void choose_code_bits(trainer *self) {
    uint64_t table = 0;
    for (size_t i = 0; i < self->candidate_count; i++)
        table += table_bits(self, self->ranked[i].size);
    uint64_t dropped_uses = 0;
    uint64_t dropped_bytes = 0;
    uint64_t parts = 0;
    uint64_t least = UINT64_MAX;
    size_t kept = self->candidate_count;
    unsigned best = self->code_bits;
    for (unsigned bits = best; bits >= LEAST_ONPAIR_BITS && self->reserved <= 1U << bits; bits--) {
        parts += parts / 8; // Some parts of the tokens dropped before are dropped in turn.
        for (; kept > places_at(self, bits); kept--) {
            const candidate *dropped = &self->ranked[kept - 1];
            dropped_uses += dropped->uses;
            parts += 2 * (uint64_t)dropped->uses;
            dropped_bytes += dropped->uses * (uint64_t)dropped->size;
            table -= table_bits(self, dropped->size);
        }
        // A dropped token becomes two codes, or more if those that remain cover few bytes each.
        uint64_t codes = self->code_count - dropped_uses;
        uint64_t at_same_rate =
            dropped_bytes * (codes + 1) / (self->parsed_size - dropped_bytes + 1);
        codes += EDDY_MAX(parts, at_same_rate);
        uint64_t cost = scale_up(self, codes) * bits + table;
        if (cost <= least) {
            least = cost;
            best = bits;
        }
    }
    self->code_bits = best;
}

static eddy_token spell(const trainer *self, candidate chosen) {
    eddy_token token = self->tokens[chosen.first];
    if (chosen.second != ROW_START) {
        const uint64_t *words = self->tokens[chosen.second].words;
        eddy_u128 tail = ((eddy_u128)words[1] << 64 | words[0]) << (8 * token.size);
        token.words[0] |= (uint64_t)tail;
        token.words[1] |= (uint64_t)(tail >> 64);
        token.size = chosen.size;
    }
    return token;
}

// To filter, Vortex parses a constant with a table that holds one long symbol for each hash of
// three bytes, and against input padded with zeros. Symbols must not confuse either.
static bool claim_fsst_slot(uint64_t *taken, eddy_token symbol) {
    if (symbol.size > 1 && symbol.words[0] >> (8 * (symbol.size - 1)) == 0)
        return false;
    if (symbol.size < 3)
        return true;
    uint64_t prefix = symbol.words[0] & 0xffffff;
    size_t slot = ((prefix * 2971215073) ^ (prefix >> 15)) % FSST_SLOTS;
    bool is_free = !eddy_bit_get(taken, slot);
    eddy_bit_put(taken, slot, true);
    return is_free;
}

// Takes the best candidates as the tokens. Only the lesson needs to list FSST's single bytes.
static void adopt(trainer *self, bool lists_singles) {
    uint64_t taken[FSST_SLOTS / 64] = {0};
    size_t size_starts[EDDY_LONGEST_TOKEN + 2] = {FIRST_LEARNT};
    size_t places = places_at(self, self->code_bits);
    size_t count = 0;
    for (size_t i = 0; i < self->candidate_count && places > 0; i++) {
        eddy_token token = spell(self, self->ranked[i]);
        if (is_fsst(self) && !claim_fsst_slot(taken, token))
            continue;
        places--;
        if (token.size > 1 || lists_singles) {
            self->next_tokens[count++] = token;
            size_starts[token.size + 1]++;
        }
    }
    for (size_t size = 1; size <= EDDY_LONGEST_TOKEN; size++)
        size_starts[size] += size_starts[size - 1];
    for (size_t i = 0; i < count; i++) {
        size_t code = size_starts[self->next_tokens[i].size]++;
        self->tokens[code] = self->next_tokens[i];
        self->tokens[code].code = (uint32_t)code;
    }
    self->count = FIRST_LEARNT + count;
}

// OnPair's tokens ascend, so the single bytes above the text's greatest have the highest codes,
// and those are never written.
static size_t count_reserved(const trainer *self, const eddy_joined *text) {
    if (is_fsst(self))
        return 1;
    uint8_t greatest = 0;
    for (size_t i = 0; i < text->bytes.size; i++)
        greatest = EDDY_MAX(greatest, text->bytes.data[i]);
    return (size_t)greatest + 1;
}

static eddy_status prepare(trainer *self, eddy_encoder *encoder, const eddy_joined *text,
                           eddy_error *err) {
    size_t sample_size = EDDY_MIN(LEAST_SAMPLE + text->bytes.size / 3,
                                  is_fsst(self) ? MOST_FSST_SAMPLE : MOST_ONPAIR_SAMPLE);
    EDDY_TRY(eddy_joined_sample(&self->sample, encoder, text, sample_size, err));
    size_t size = self->sample.bytes.size;
    self->text_size = text->bytes.size;
    self->reserved = count_reserved(self, text);
    self->code_bits = 8;
    while (!is_fsst(self) && self->code_bits < MOST_ONPAIR_BITS && size >> self->code_bits > 8)
        self->code_bits++;
    size_t places = places_at(self, self->code_bits);
    size_t most = FIRST_LEARNT + places;
    size_t most_candidates = most + size / 2;
    EDDY_TRY(eddy_token_index_new(&self->index, encoder->arena, self->scheme, places, err));
    self->tokens = eddy_encode_scratch(encoder, most + places, sizeof *self->tokens);
    self->codes = eddy_encode_scratch(encoder, 2 * size + EDDY_PARSE_LANES, sizeof *self->codes);
    self->offsets = eddy_encode_scratch(encoder, self->sample.count + 1, sizeof *self->offsets);
    self->uses = eddy_arena_zeroed(encoder->arena, 3 * most + 1, sizeof *self->uses);
    self->candidates = eddy_encode_scratch(encoder, 2 * most_candidates, sizeof *self->candidates);
    if (self->tokens == NULL || self->codes == NULL || self->offsets == NULL ||
        self->uses == NULL || self->candidates == NULL)
        return eddy_fail_memory(err);
    self->next_tokens = self->tokens + most;
    self->followers = self->codes + size + EDDY_PARSE_LANES;
    self->group_ends = self->uses + most;
    self->pair_uses = self->uses + 2 * most;
    self->ranked = self->candidates + most_candidates;
    for (self->count = 0; self->count < FIRST_LEARNT; self->count++)
        self->tokens[self->count] = (eddy_token){.words = {self->count}, .size = 1};
    return EDDY_OK;
}

// The last round adds no tokens, whose worth would be unproven, and drops those that do not pay.
static void conclude(eddy_lesson *out, trainer *self) {
    parse_sample(self, self->sample.bytes.size);
    set_thresholds(self);
    propose_tokens(self);
    rank_candidates(self);
    // A use of a dropped token becomes about two codes, as does an escaped byte.
    uint64_t codes = 2 * self->code_count;
    for (size_t byte = 0; !is_fsst(self) && byte < FIRST_LEARNT; byte++)
        codes -= self->uses[byte];
    for (size_t i = 0; i < EDDY_MIN(self->candidate_count, places_at(self, self->code_bits)); i++)
        codes -= self->ranked[i].uses;
    adopt(self, true);
    uint64_t bits = is_fsst(self) ? 0 : FIRST_LEARNT * table_bits(self, 1);
    for (size_t code = FIRST_LEARNT; code < self->count; code++)
        bits += table_bits(self, self->tokens[code].size);
    *out = (eddy_lesson){
        .scheme = self->scheme,
        .tokens = self->tokens + FIRST_LEARNT,
        .count = self->count - FIRST_LEARNT,
        .code_bits = self->code_bits,
        .code_count = scale_up(self, codes),
        .table_size = bits / 8,
    };
}

eddy_status eddy_tokens_learn(eddy_lesson *out, eddy_encoder *encoder, const eddy_joined *text,
                              eddy_token_scheme scheme, eddy_error *err) {
    trainer *self = eddy_arena_zeroed(encoder->arena, 1, sizeof *self);
    if (self == NULL)
        return eddy_fail_memory(err);
    self->scheme = scheme;
    self->kernels = eddy_token_parse_kernels_for(encoder->context->isa);
    EDDY_TRY(prepare(self, encoder, text, err));
    size_t size = self->sample.bytes.size;
    size_t rounds = is_fsst(self) ? FSST_ROUNDS : ONPAIR_ROUNDS;
    for (size_t round = 0; round < rounds; round++) {
        // Short tokens are common enough to show in a part of the sample.
        size_t part = size * (round + 1) / rounds;
        parse_sample(self, EDDY_MIN(EDDY_MAX(part, LEAST_PART), size));
        set_thresholds(self);
        if (!is_fsst(self) && round == WIDTH_ROUND) {
            propose_tokens(self);
            rank_candidates(self);
            choose_code_bits(self);
        }
        propose_tokens(self);
        propose_pairs(self);
        rank_candidates(self);
        adopt(self, false);
    }
    conclude(out, self);
    return EDDY_OK;
}
