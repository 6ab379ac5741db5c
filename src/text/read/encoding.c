#include "text/read/encoding.h"

#include "base/status.h"
#include "base/utf8.h"

typedef struct signature {
    const char *bytes;
    size_t size;
    const char *what;
} signature;

// What people mistake for text.
static const signature FOREIGN[] = {
    {"\x1f\x8b", 2, "compressed with gzip; decompress it first"},
    {"\x28\xb5\x2f\xfd", 4, "compressed with zstd; decompress it first"},
    {"\xfd\x37\x7a\x58\x5a", 5, "compressed with xz; decompress it first"},
    {"PK\x03\x04", 4, "a zip archive or a workbook; unpack it, or save it as CSV"},
    {"\xd0\xcf\x11\xe0", 4, "a workbook; save it as CSV"},
    {"PAR1\x15", 5, "a Parquet file, not text"},
    {"\xff\xfe\0\0", 4, "UTF-32; save it as UTF-8"},
    {"\0\0\xfe\xff", 4, "UTF-32; save it as UTF-8"},
};

// Where Windows-1252 differs from Latin-1: from 0x80 up to 0xa0. Five bytes have no character.
static const uint16_t WINDOWS_1252[32] = {
    0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008d, 0x017d, 0x008f, 0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
    0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178,
};

static bool starts_with(eddy_bytes text, const char *bytes, size_t size) {
    return text.size >= size && memcmp(text.data, bytes, size) == 0;
}

// Without a byte order mark, UTF-16 shows by the zero halves of its ASCII characters.
static eddy_text_encoding guess_from_zeros(eddy_bytes start) {
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < start.size; i++)
        zeros[i % 2] += start.data[i] == 0;
    if (zeros[1] > start.size / 6 + 4 * zeros[0])
        return EDDY_TEXT_ENCODING_UTF16LE;
    return zeros[0] > start.size / 6 + 4 * zeros[1] ? EDDY_TEXT_ENCODING_UTF16BE
                                                    : EDDY_TEXT_ENCODING_UTF8;
}

eddy_status eddy_encoding_detect(eddy_text_encoding *encoding, size_t *mark_size, eddy_bytes start,
                                 eddy_error *err) {
    static const char *const MARKS[] = {
        [EDDY_TEXT_ENCODING_UTF8] = "\xef\xbb\xbf",
        [EDDY_TEXT_ENCODING_UTF16LE] = "\xff\xfe",
        [EDDY_TEXT_ENCODING_UTF16BE] = "\xfe\xff",
    };
    *mark_size = 0;
    for (size_t i = 0; i < EDDY_COUNT_OF(FOREIGN) && *encoding == EDDY_TEXT_ENCODING_DETECT; i++) {
        if (starts_with(start, FOREIGN[i].bytes, FOREIGN[i].size))
            return eddy_fail(err, EDDY_EUNSUPPORTED, "it is %s", FOREIGN[i].what);
    }
    for (size_t i = EDDY_TEXT_ENCODING_UTF8; i < EDDY_COUNT_OF(MARKS); i++) {
        bool is_allowed = *encoding == EDDY_TEXT_ENCODING_DETECT || *encoding == i;
        if (is_allowed && starts_with(start, MARKS[i], strlen(MARKS[i]))) {
            *encoding = (eddy_text_encoding)i;
            *mark_size = strlen(MARKS[i]);
        }
    }
    if (*encoding == EDDY_TEXT_ENCODING_DETECT)
        *encoding = guess_from_zeros(start);
    return EDDY_OK;
}

const char *eddy_encoding_name(eddy_text_encoding encoding) {
    static const char *const NAMES[] = {"", "UTF-8", "UTF-16LE", "UTF-16BE", "Windows-1252"};
    return NAMES[encoding];
}

// 0 past the end.
static uint32_t unit_at(eddy_bytes raw, size_t at, bool is_big_endian) {
    uint16_t unit = at + 2 <= raw.size ? eddy_load_u16(raw.data + at) : 0;
    return is_big_endian ? __builtin_bswap16(unit) : unit;
}

static eddy_decoded decode_utf16(uint8_t *out, eddy_bytes raw, size_t stop, bool is_big_endian) {
    eddy_decoded done = {0};
    while (done.read < stop) {
        uint32_t point = unit_at(raw, done.read, is_big_endian);
        size_t size = 2;
        if (point >> 10 == 0xd800 >> 10) {
            uint32_t low = unit_at(raw, done.read + 2, is_big_endian);
            if (low >> 10 == 0xdc00 >> 10) {
                point = 0x10000 + ((point & 0x3ff) << 10) + (low & 0x3ff);
                size = 4;
            }
        }
        if (done.read + size > raw.size || point >> 11 == 0xd800 >> 11) {
            done.fault = "half of a UTF-16 character";
            break;
        }
        done.read += size;
        done.written += eddy_utf8_put(out + done.written, point);
    }
    return done;
}

// `text` starts with a byte above ASCII.
static const char *sign_of_other_encoding(const uint8_t *text, size_t size) {
    // A closing quotation mark after an accented E or a sharp s is UTF-8 only by chance.
    if (eddy_utf8_sequence_size(text, size) > 0 && text[0] != 0xc9 && text[0] != 0xdf)
        return "UTF-8, though other text in the file is not";
    bool is_unassigned = text[0] < 0xa0 && WINDOWS_1252[text[0] - 0x80] == text[0];
    // No Western language has so many accented letters in a row.
    bool is_other_script = size >= 4 && (eddy_load_u32(text) & 0xc0c0c0c0) == 0xc0c0c0c0;
    return is_unassigned || is_other_script ? "text that is neither UTF-8 nor likely Windows-1252"
                                            : NULL;
}

static eddy_decoded decode_1252(uint8_t *out, eddy_bytes raw, size_t stop, bool is_guessed) {
    eddy_decoded done = {0};
    for (; done.read < stop; done.read++) {
        uint8_t byte = raw.data[done.read];
        if (byte >= 0x80 && is_guessed) {
            done.fault = sign_of_other_encoding(raw.data + done.read, raw.size - done.read);
            if (done.fault != NULL)
                break;
        }
        bool is_latin1 = byte < 0x80 || byte >= 0xa0;
        done.written +=
            eddy_utf8_put(out + done.written, is_latin1 ? byte : WINDOWS_1252[byte - 0x80]);
    }
    return done;
}

eddy_decoded eddy_decode(uint8_t *out, eddy_bytes raw, size_t stop, eddy_text_encoding encoding,
                         bool is_guessed) {
    if (encoding == EDDY_TEXT_ENCODING_WINDOWS_1252)
        return decode_1252(out, raw, stop, is_guessed);
    return decode_utf16(out, raw, stop, encoding == EDDY_TEXT_ENCODING_UTF16BE);
}
