#include "io/remote/sha256.h"

enum {
    BLOCK_SIZE = 64,
    ROUNDS = 64
};

// The fractions of the square roots of the first 8 primes, and of the cube roots of the first 64.
static const uint32_t FIRST_STATE[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                        0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
static const uint32_t ROUND_CONSTANTS[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

static uint32_t rotate(uint32_t word, unsigned bits) {
    return word >> bits | word << (32 - bits);
}

static void expand(uint32_t words[ROUNDS], const uint8_t *block) {
    for (size_t i = 0; i < 16; i++)
        words[i] = __builtin_bswap32(eddy_load_u32(block + 4 * i));
    for (size_t i = 16; i < ROUNDS; i++) {
        uint32_t far = words[i - 15];
        uint32_t near = words[i - 2];
        words[i] = words[i - 16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) + words[i - 7] +
                   (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
    }
}

static void absorb(uint32_t state[8], const uint8_t *block) {
    uint32_t words[ROUNDS];
    expand(words, block);
    uint32_t v[8];
    memcpy(v, state, sizeof v);
    for (size_t i = 0; i < ROUNDS; i++) {
        uint32_t choice = (v[4] & v[5]) ^ (~v[4] & v[6]);
        uint32_t majority = (v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]);
        uint32_t first = v[7] + (rotate(v[4], 6) ^ rotate(v[4], 11) ^ rotate(v[4], 25)) + choice +
                         ROUND_CONSTANTS[i] + words[i];
        uint32_t second = (rotate(v[0], 2) ^ rotate(v[0], 13) ^ rotate(v[0], 22)) + majority;
        memmove(v + 1, v, 7 * sizeof *v);
        v[4] += first;
        v[0] = first + second;
    }
    for (size_t i = 0; i < 8; i++)
        state[i] += v[i];
}

// The digest of `message`, after the one block at `prefix` unless that is NULL.
static eddy_digest hash_after(const uint8_t *prefix, eddy_bytes message) {
    uint32_t state[8];
    memcpy(state, FIRST_STATE, sizeof state);
    if (prefix != NULL)
        absorb(state, prefix);
    size_t rest = message.size % BLOCK_SIZE;
    for (size_t at = 0; at < message.size - rest; at += BLOCK_SIZE)
        absorb(state, message.data + at);

    uint8_t end[2 * BLOCK_SIZE] = {0};
    if (rest > 0)
        memcpy(end, message.data + message.size - rest, rest);
    end[rest] = 0x80;
    uint64_t bits = __builtin_bswap64(8 * (message.size + (prefix != NULL ? BLOCK_SIZE : 0)));
    size_t end_size = eddy_align_up(rest + 1 + sizeof bits, BLOCK_SIZE);
    memcpy(end + end_size - sizeof bits, &bits, sizeof bits);
    for (size_t at = 0; at < end_size; at += BLOCK_SIZE)
        absorb(state, end + at);

    eddy_digest digest;
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        digest.bytes[i] = (uint8_t)(state[i / 4] >> (24 - 8 * (i % 4)));
    return digest;
}

eddy_digest eddy_sha256(eddy_bytes message) {
    return hash_after(NULL, message);
}

static eddy_digest hash_keyed(eddy_bytes key, uint8_t pad, eddy_bytes message) {
    uint8_t block[BLOCK_SIZE];
    for (size_t i = 0; i < BLOCK_SIZE; i++)
        block[i] = i < key.size ? key.data[i] ^ pad : pad;
    return hash_after(block, message);
}

eddy_digest eddy_hmac_sha256(eddy_bytes key, eddy_bytes message) {
    eddy_digest short_key;
    if (key.size > BLOCK_SIZE) {
        short_key = eddy_sha256(key);
        key = eddy_digest_bytes(&short_key);
    }
    eddy_digest inner = hash_keyed(key, 0x36, message);
    return hash_keyed(key, 0x5c, eddy_digest_bytes(&inner));
}

eddy_digest_text eddy_digest_hex(eddy_digest digest) {
    static const char DIGITS[] = "0123456789abcdef";
    eddy_digest_text hex = {0};
    for (size_t i = 0; i < sizeof digest.bytes; i++) {
        hex.text[2 * i] = DIGITS[digest.bytes[i] >> 4];
        hex.text[2 * i + 1] = DIGITS[digest.bytes[i] & 15];
    }
    return hex;
}
