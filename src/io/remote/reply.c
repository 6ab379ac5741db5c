#include "io/remote/reply.h"

#include <strings.h>

#include "base/ascii.h"

static eddy_bytes trim(eddy_bytes text) {
    while (text.size > 0 && text.data[text.size - 1] <= ' ')
        text.size--;
    while (text.size > 0 && text.data[0] <= ' ')
        text = (eddy_bytes){text.data + 1, text.size - 1};
    return text;
}

// Moves past `prefix`, in any case, and the spaces after it.
static bool take(eddy_bytes *text, const char *prefix) {
    size_t size = strlen(prefix);
    if (text->size < size || strncasecmp((const char *)text->data, prefix, size) != 0)
        return false;
    *text = trim((eddy_bytes){text->data + size, text->size - size});
    return true;
}

// Gives EDDY_UNKNOWN_SIZE unless there is a number, and one that sums cannot overflow with.
static uint64_t take_number(eddy_bytes *text) {
    uint64_t value = 0;
    size_t size = 0;
    for (; size < text->size && eddy_is_digit(text->data[size]); size++)
        value = value * 10 + (text->data[size] - '0');
    *text = (eddy_bytes){text->data + size, text->size - size};
    return size > 0 && size <= 18 ? value : EDDY_UNKNOWN_SIZE;
}

static void read_status(eddy_reply *reply, eddy_bytes rest) {
    *reply = (eddy_reply){.length = EDDY_UNKNOWN_SIZE, .version.size = EDDY_UNKNOWN_SIZE};
    const uint8_t *space = memchr(rest.data, ' ', rest.size);
    if (space == NULL)
        return;
    rest = trim((eddy_bytes){space, rest.size - (size_t)(space - rest.data)});
    uint64_t status = take_number(&rest);
    reply->status = status < 1000 ? (unsigned)status : 0;
}

// "bytes 0-9/100". Some servers send a range with status 200.
static void read_range(eddy_reply *reply, eddy_bytes value) {
    uint64_t first = take(&value, "bytes") ? take_number(&value) : EDDY_UNKNOWN_SIZE;
    uint64_t last = take(&value, "-") ? take_number(&value) : EDDY_UNKNOWN_SIZE;
    uint64_t size = take(&value, "/") ? take_number(&value) : EDDY_UNKNOWN_SIZE;
    if (first > last || last >= size || size == EDDY_UNKNOWN_SIZE ||
        (reply->status != 206 && reply->status != 200))
        return;
    reply->has_range = true;
    reply->range_start = first;
    reply->range_stop = last + 1;
    reply->version.size = size;
}

static void keep_text(char *out, size_t capacity, eddy_bytes value) {
    size_t size = EDDY_MIN(value.size, capacity - 1);
    memcpy(out, value.data, size);
    out[size] = '\0';
}

void eddy_reply_add_line(eddy_reply *reply, eddy_bytes line) {
    eddy_object_version *version = &reply->version;
    if (take(&line, "HTTP/")) {
        read_status(reply, line);
    } else if (trim(line).size == 0) {
        // The length shows that all of the object follows, whatever range was announced.
        if (reply->status == 200 && reply->length == version->size)
            reply->has_range = false;
    } else if (take(&line, "Content-Length:")) {
        reply->length = take_number(&line);
        if (reply->status == 200 && !reply->has_range)
            version->size = reply->length;
    } else if (take(&line, "Content-Range:")) {
        read_range(reply, line);
    } else if (take(&line, "Content-Encoding:")) {
        reply->is_encoded = take(&line, "gzip") || take(&line, "br") || take(&line, "zstd") ||
                            take(&line, "deflate") || take(&line, "x-gzip");
    } else if (take(&line, "ETag:")) {
        keep_text(version->etag, sizeof version->etag, line);
    } else if (take(&line, "Last-Modified:")) {
        keep_text(version->modified, sizeof version->modified, line);
    } else if (take(&line, "Retry-After:")) {
        uint64_t seconds = take_number(&line);
        reply->retry_after_seconds = seconds != EDDY_UNKNOWN_SIZE ? seconds : 0;
    } else if (take(&line, "x-amz-bucket-region:") && eddy_region_is_valid(line)) {
        keep_text(reply->region, sizeof reply->region, line);
    }
}

static const char *without_weak_mark(const char *etag) {
    return strncmp(etag, "W/", 2) == 0 ? etag + 2 : etag;
}

static bool both_have(const char *left, const char *right) {
    return left[0] != '\0' && right[0] != '\0';
}

bool eddy_versions_are_comparable(const eddy_object_version *left,
                                  const eddy_object_version *right) {
    return (left->size != EDDY_UNKNOWN_SIZE && right->size != EDDY_UNKNOWN_SIZE) ||
           both_have(left->etag, right->etag) || both_have(left->modified, right->modified);
}

// Mirrors of one object may differ in its time, which therefore counts only without a strong ETag.
// A weak one does not promise the same bytes.
bool eddy_versions_agree(const eddy_object_version *left, const eddy_object_version *right) {
    if (left->size != right->size && left->size != EDDY_UNKNOWN_SIZE &&
        right->size != EDDY_UNKNOWN_SIZE)
        return false;
    if (both_have(left->etag, right->etag)) {
        const char *left_tag = without_weak_mark(left->etag);
        const char *right_tag = without_weak_mark(right->etag);
        if (strcmp(left_tag, right_tag) != 0)
            return false;
        if (left_tag == left->etag && right_tag == right->etag)
            return true;
    }
    return !both_have(left->modified, right->modified) ||
           strcmp(left->modified, right->modified) == 0;
}
