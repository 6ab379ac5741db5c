// A validator of Arrow data, written from the specification.
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

static void require(bool holds, const char *finding) {
    if (!holds)
        fuzz_report(finding);
}

// A sanitizer sees whether both ends may be read.
static void touch(const void *buffer, int64_t start, int64_t stop) {
    if (start == stop)
        return;
    require(buffer != NULL, "a buffer is missing");
    const volatile uint8_t *bytes = buffer;
    (void)bytes[start];
    (void)bytes[stop - 1];
}

static int64_t integer_at(const void *buffer, int64_t width, int64_t index) {
    int64_t value = 0;
    memcpy(&value, (const uint8_t *)buffer + index * width, (size_t)width);
    int unused_bits = 64 - 8 * (int)width;
    return (int64_t)((uint64_t)value << unused_bits) >> unused_bits;
}

static bool is_valid(const struct ArrowArray *array, int64_t position) {
    const uint8_t *bits = array->buffers[0];
    return bits == NULL || (bits[position / 8] >> position % 8 & 1) != 0;
}

static void check_utf8(const uint8_t *text, int64_t size) {
    static const uint32_t LEAST[] = {0, 0x80, 0x800, 0x10000};
    for (int64_t i = 0; i < size;) {
        uint32_t point = text[i++];
        if (point < 0x80)
            continue;
        int more = 1 + (point >= 0xe0) + (point >= 0xf0);
        require(point >= 0xc0 && point < 0xf8 && more <= size - i, "text is not UTF-8");
        point &= 0x3fU >> more;
        for (int k = 0; k < more; k++) {
            require((text[i] & 0xc0) == 0x80, "text is not UTF-8");
            point = point << 6 | (text[i++] & 0x3f);
        }
        require(point >= LEAST[more] && point <= 0x10ffff && point >> 11 != 0x1b,
                "text is not UTF-8");
    }
}

// The bytes of one value of a fixed-width format.
static int64_t width_of(const char *format) {
    if (format[0] == 'w')
        return strtol(format + 2, NULL, 10);
    if (format[0] == 'd') {
        const char *bits = strchr(strchr(format, ',') + 1, ',');
        return bits != NULL ? strtol(bits + 1, NULL, 10) / 8 : 16;
    }
    if (strcmp(format, "tin") == 0)
        return 16;
    if (format[0] == 't')
        return strstr("tdD tts ttm tiM", format) != NULL ? 4 : 8;
    const char *letters = "cCsSeiIflLg";
    const char *found = strchr(letters, format[0]);
    require(found != NULL, "a format is not known");
    return "11222444888"[found - letters] - '0';
}

// Gives the last offset.
static int64_t check_offsets(const struct ArrowArray *array, int64_t width) {
    int64_t last = integer_at(array->buffers[1], width, array->offset);
    require(last >= 0, "an offset is negative");
    for (int64_t i = 1; i <= array->length; i++) {
        int64_t next = integer_at(array->buffers[1], width, array->offset + i);
        require(next >= last, "offsets fall");
        last = next;
    }
    return last;
}

static void check_strings(const struct ArrowArray *array, int64_t width, bool is_text) {
    touch(array->buffers[2], 0, check_offsets(array, width));
    for (int64_t i = array->offset; is_text && i < array->offset + array->length; i++) {
        int64_t start = integer_at(array->buffers[1], width, i);
        int64_t size = integer_at(array->buffers[1], width, i + 1) - start;
        if (size > 0 && is_valid(array, i))
            check_utf8((const uint8_t *)array->buffers[2] + start, size);
    }
}

static void check_views(const struct ArrowArray *array, bool is_text) {
    static const uint8_t ZEROS[12];
    for (int64_t i = array->offset; i < array->offset + array->length; i++) {
        if (!is_valid(array, i))
            continue;
        const uint8_t *view = (const uint8_t *)array->buffers[1] + 16 * i;
        const uint8_t *bytes = view + 4;
        int64_t size = integer_at(view, 4, 0);
        require(size >= 0, "a view's size is negative");
        if (size > 12) {
            int64_t source = integer_at(view, 4, 2);
            int64_t start = integer_at(view, 4, 3);
            require(source >= 0 && source < array->n_buffers - 3, "a view names no buffer");
            int64_t room = integer_at(array->buffers[array->n_buffers - 1], 8, source);
            require(start >= 0 && start + size <= room, "a view lies outside its buffer");
            touch(array->buffers[2 + source], 0, room);
            bytes = (const uint8_t *)array->buffers[2 + source] + start;
            require(memcmp(bytes, view + 4, 4) == 0, "a view's prefix is wrong");
        } else {
            require(memcmp(bytes + size, ZEROS, (size_t)(12 - size)) == 0, "a view is not padded");
        }
        if (is_text)
            check_utf8(bytes, size);
    }
}

static void check_list_views(const struct ArrowArray *array, int64_t width) {
    for (int64_t i = array->offset; i < array->offset + array->length; i++) {
        int64_t start = integer_at(array->buffers[1], width, i);
        int64_t size = integer_at(array->buffers[2], width, i);
        require(start >= 0 && size >= 0 && size <= array->children[0]->length - start,
                "a list view lies outside its elements");
    }
}

static void check_union(const char *format, const struct ArrowArray *array) {
    bool is_listed[256] = {false};
    for (char *next = strchr(format, ':'); next[0] != '\0' && next[1] != '\0';)
        is_listed[(uint8_t)strtol(next + 1, &next, 10)] = true;
    for (int64_t i = array->offset; i < array->offset + array->length; i++)
        require(is_listed[((const uint8_t *)array->buffers[0])[i]], "a type id is not listed");
}

static void check_nested(const char *format, const struct ArrowArray *array) {
    int64_t needed = array->offset + array->length;
    if (format[1] == 'l' || format[1] == 'L' || format[1] == 'm') {
        needed = check_offsets(array, format[1] == 'L' ? 8 : 4);
    } else if (format[1] == 'v') {
        check_list_views(array, format[2] == 'L' ? 8 : 4);
        needed = 0;
    } else if (format[1] == 'w') {
        needed *= strtol(format + 3, NULL, 10);
    } else if (format[1] == 'u') {
        check_union(format, array);
    } else if (format[1] == 'r') {
        require(array->children[0]->length <= array->children[1]->length, "a run has no value");
        needed = 0;
    }
    for (int64_t i = 0; i < array->n_children; i++)
        require(array->children[i]->length >= needed, "a child is too short");
}

static void check_codes(const char *format, const struct ArrowArray *array) {
    int64_t width = width_of(format);
    bool is_unsigned = format[0] < 'a' && width < 8;
    for (int64_t i = array->offset; i < array->offset + array->length; i++) {
        int64_t code = integer_at(array->buffers[1], width, i);
        if (is_unsigned)
            code &= ((int64_t)1 << 8 * width) - 1;
        require(!is_valid(array, i) || (code >= 0 && code < array->dictionary->length),
                "a code is outside its dictionary");
    }
}

static void check_null_count(const struct ArrowArray *array) {
    int64_t count = 0;
    for (int64_t i = 0; array->buffers[0] != NULL && i < array->length; i++)
        count += !is_valid(array, array->offset + i);
    require(array->null_count == -1 || array->null_count == count, "the null count is wrong");
}

void fuzz_check_arrow(const struct ArrowSchema *schema, const struct ArrowArray *array) {
    const char *format = schema->format;
    require(array->length >= 0 && array->offset >= 0, "a length or an offset is negative");
    require(array->n_children == schema->n_children, "the schema has other children");
    require((array->dictionary == NULL) == (schema->dictionary == NULL), "a dictionary is missing");
    if (schema->name != NULL)
        check_utf8((const uint8_t *)schema->name, (int64_t)strlen(schema->name));
    check_utf8((const uint8_t *)format, (int64_t)strlen(format));
    for (int64_t i = 0; i < array->n_children; i++)
        fuzz_check_arrow(schema->children[i], array->children[i]);
    if (format[0] == 'n')
        return;
    if (strncmp(format, "+u", 2) != 0 && strcmp(format, "+r") != 0)
        check_null_count(array);

    int64_t stop = array->offset + array->length;
    if (format[0] == '+')
        check_nested(format, array);
    else if (format[0] == 'v')
        check_views(array, format[1] == 'u');
    else if (strchr("uUzZ", format[0]) != NULL)
        check_strings(array, format[0] < 'a' ? 8 : 4, format[0] == 'u' || format[0] == 'U');
    else if (format[0] == 'b')
        touch(array->buffers[1], 0, (stop + 7) / 8);
    else
        touch(array->buffers[1], 0, stop * width_of(format));
    if (array->dictionary != NULL) {
        fuzz_check_arrow(schema->dictionary, array->dictionary);
        check_codes(format, array);
    }
}
