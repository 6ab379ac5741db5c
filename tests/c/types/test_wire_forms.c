// Stored dtypes and scalars, spelled out byte by byte.
#include "support/harness.h"
#include "types/wire_forms.h"

#define BYTES(literal) ((eddy_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

// A flatbuffer that is built from its end. A position is a distance from there.
typedef struct flat {
    uint8_t bytes[8192];
    uint32_t size;
} flat;

// In a list of words, marks the position of something to point to.
enum {
    LINK = 1 << 30
};

static uint32_t push(flat *out, uint32_t word) {
    out->size += 4;
    word = word & LINK ? out->size - (word ^ LINK) : word;
    memcpy(out->bytes + sizeof out->bytes - out->size, &word, 4);
    return out->size | LINK;
}

static uint32_t push_vector(flat *out, uint32_t length, const uint32_t *words, size_t count) {
    while (count > 0)
        push(out, words[--count]);
    return push(out, length);
}

// A table of up to four slots, each a word, with its vtable just before it.
static uint32_t push_table(flat *out, const uint32_t *slots, uint32_t count) {
    uint32_t table = push_vector(out, 12, slots, count);
    push(out, 12 | 16 << 16);
    push(out, 4 | 8 << 16);
    push(out, (4 + 2 * count) | (4 + 4 * count) << 16);
    return table;
}

static uint32_t push_dtype(flat *out, uint32_t tag, const uint32_t *slots, uint32_t count) {
    return push_table(out, (uint32_t[]){tag, push_table(out, slots, count)}, 2);
}

// A struct whose fields "a" and "b" share one dtype.
static uint32_t push_pair(flat *out, uint32_t field) {
    uint32_t names[2];
    names[0] = push_vector(out, 1, (uint32_t[]){'a'}, 1);
    names[1] = push_vector(out, 1, (uint32_t[]){'b'}, 1);
    uint32_t slots[2] = {push_vector(out, 2, names, 2)};
    slots[1] = push_vector(out, 2, (uint32_t[]){field, field}, 2);
    return push_dtype(out, EDDY_KIND_STRUCT, slots, 2);
}

static eddy_bytes finish(flat *out, uint32_t root) {
    push(out, root);
    return (eddy_bytes){out->bytes + sizeof out->bytes - out->size, out->size};
}

static void check_flat(eddy_context *context, flat *out, uint32_t root, const char *expected) {
    const eddy_dtype *dtype;
    assert_ok(eddy_dtype_from_flatbuffer(&dtype, context, finish(out, root), &test_error));
    assert_string_equal(eddy_dtype_describe(dtype).text, expected);
    eddy_dtype_release(dtype);
}

static void flatbuffers_give_old_and_new_forms(void **state) {
    flat out = {0};
    uint32_t byte = push_dtype(&out, EDDY_KIND_PRIMITIVE, NULL, 0);
    uint32_t decimal = push_dtype(&out, EDDY_KIND_DECIMAL, (uint32_t[]){10, 0xfe, 1}, 3);
    check_flat(*state, &out, push_pair(&out, decimal),
               "struct(a: decimal(10,-2)?, b: decimal(10,-2)?)");
    check_flat(*state, &out, push_dtype(&out, EDDY_KIND_MAP, (uint32_t[]){byte, decimal, 1, 1}, 4),
               "map(u8, decimal(10,-2)?, sorted)?");
    check_flat(*state, &out,
               push_dtype(&out, EDDY_KIND_FIXED_SIZE_LIST, (uint32_t[]){byte, 300, 1}, 3),
               "fixed_size_list(u8, 300)?");
    // A scale above the precision, the stub of a union, and an extension without metadata.
    check_flat(*state, &out, push_dtype(&out, EDDY_KIND_DECIMAL, (uint32_t[]){3, 5}, 2),
               "decimal(5,5)");
    check_flat(*state, &out, push_dtype(&out, EDDY_KIND_UNION, (uint32_t[]){1}, 1), "union()?");
    uint32_t id = push_vector(&out, 1, (uint32_t[]){'x'}, 1);
    check_flat(*state, &out, push_dtype(&out, EDDY_KIND_EXTENSION, (uint32_t[]){id, byte}, 2),
               "extension(x, u8)");
}

static void shared_tables_cannot_multiply_the_work(void **state) {
    flat out = {0};
    uint32_t root = push_dtype(&out, EDDY_KIND_NULL, NULL, 0);
    for (int i = 0; i < 60; i++)
        root = push_pair(&out, root);
    const eddy_dtype *dtype;
    assert_fails(eddy_dtype_from_flatbuffer(&dtype, *state, finish(&out, root), &test_error),
                 EDDY_ECORRUPT, "too many times");
}

static void damaged_flatbuffers_fail_cleanly(void **state) {
    flat out = {0};
    uint32_t leaf = push_dtype(&out, EDDY_KIND_DECIMAL, (uint32_t[]){10, 2}, 2);
    eddy_bytes bytes = finish(&out, push_pair(&out, push_pair(&out, leaf)));
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        uint8_t *byte = (uint8_t *)bytes.data + test_random(&seed) % bytes.size;
        uint8_t before = *byte;
        *byte = (uint8_t)(test_random(&seed) % (i % 2 ? 16 : 256));
        const eddy_dtype *dtype;
        eddy_status status = eddy_dtype_from_flatbuffer(&dtype, *state, bytes, NULL);
        assert_true(status == EDDY_OK || status == EDDY_ECORRUPT || status == EDDY_EUNSUPPORTED);
        assert_true((dtype != NULL) == (status == EDDY_OK));
        eddy_dtype_release(dtype);
        *byte = before;
    }
}

// With NULL for `expected`, the value must be refused.
static void check_scalar(eddy_context *context, eddy_bytes type, eddy_bytes value,
                         const char *expected) {
    const eddy_dtype *dtype;
    eddy_scalar *scalar;
    assert_ok(eddy_dtype_from_protobuf(&dtype, context, type, &test_error));
    eddy_status status = eddy_scalar_from_protobuf(&scalar, context, dtype, value, &test_error);
    eddy_dtype_release(dtype);
    assert_int_equal(status, expected != NULL ? EDDY_OK : EDDY_ECORRUPT);
    if (expected != NULL) {
        char printed[64];
        eddy_scalar_format(printed, sizeof printed, scalar);
        assert_string_equal(printed, expected);
    }
    eddy_scalar_release(scalar);
}

static void flat_scalars_give_old_and_new_forms(void **state) {
    eddy_bytes u8 = BYTES("\x1a\x00");
    eddy_bytes i8 = BYTES("\x1a\x02\x08\x04");
    eddy_bytes f16 = BYTES("\x1a\x02\x08\x08");
    eddy_bytes f32 = BYTES("\x1a\x02\x08\x09");
    eddy_bytes decimal = BYTES("\x22\x04\x08\x03\x10\x01");
    check_scalar(*state, u8, BYTES("\x08\x00"), "null");
    check_scalar(*state, u8, BYTES(""), NULL);
    check_scalar(*state, u8, BYTES("\x18\x0e"), "7");
    check_scalar(*state, u8, BYTES("\x18\x01"), NULL);
    check_scalar(*state, i8, BYTES("\x18\x05"), "-3");
    check_scalar(*state, i8, BYTES("\x20\xff\x01"), "-1");
    check_scalar(*state, i8, BYTES("\x20\x80\x02"), NULL);
    check_scalar(*state, f16, BYTES("\x50\x80\x78"), "1.0");
    check_scalar(*state, f16, BYTES("\x20\x80\x78"), "1.0");
    check_scalar(*state, f32, BYTES("\x2d\x00\x00\xc0\x3f"), "1.5");
    check_scalar(*state, f32, BYTES("\x18\x02"), NULL);
    check_scalar(*state, decimal, BYTES("\x42\x02\xf1\xff"), "-1.5");
    check_scalar(*state, decimal, BYTES("\x42\x02\xe8\x03"), NULL);
    check_scalar(*state, BYTES("\x2a\x00"), BYTES("\x42\x02hi"), "'hi'");
    check_scalar(*state, BYTES("\x2a\x00"), BYTES("\x42\x01\xff"), NULL);
    check_scalar(*state, BYTES("\x32\x00"), BYTES("\x3a\x02hi"), "x'6869'");
    check_scalar(*state, BYTES("\x4a\x16\x0a\x0bvortex.date\x12\x04\x1a\x02\x08\x06\x1a\x01\x04"),
                 BYTES("\x18\x02"), "1970-01-02");
}

static void nested_scalars_are_read(void **state) {
    eddy_bytes list = BYTES("\x42\x04\x0a\x02\x1a\x00");
    eddy_bytes record = BYTES("\x3a\x07\x0a\x01x\x12\x02\x12\x00");
    eddy_bytes choice = BYTES("\x62\x0a\x0a\x01x\x12\x02\x1a\x00\x1a\x01\x05");
    check_scalar(*state, list, BYTES("\x4a\x08\x0a\x02\x20\x01\x0a\x02\x20\x02"), "[1, 2]");
    check_scalar(*state, list, BYTES("\x4a\x04\x0a\x02\x08\x00"), NULL);
    check_scalar(*state, record, BYTES("\x4a\x04\x0a\x02\x10\x01"), "{x: true}");
    check_scalar(*state, record, BYTES("\x4a\x00"), NULL);
    check_scalar(*state, choice, BYTES("\x62\x06\x08\x05\x12\x02\x20\x09"), "9");
    check_scalar(*state, choice, BYTES("\x62\x04\x12\x02\x20\x09"), NULL);
    check_scalar(*state, BYTES("\x5a\x00"), BYTES("\x5a\x08\x0a\x02\x1a\x00\x12\x02\x20\x09"), "9");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(flatbuffers_give_old_and_new_forms),
        context_test(shared_tables_cannot_multiply_the_work),
        context_test(damaged_flatbuffers_fail_cleanly),
        context_test(flat_scalars_give_old_and_new_forms),
        context_test(nested_scalars_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
