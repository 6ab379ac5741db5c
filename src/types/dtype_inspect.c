// Looking inside a dtype: the getters, and its description.
#include "base/printer.h"
#include "base/utf8.h"
#include "types/calendar.h"
#include "types/extension.h"

eddy_kind eddy_dtype_kind(const eddy_dtype *dtype) {
    return dtype->kind;
}

bool eddy_dtype_is_nullable(const eddy_dtype *dtype) {
    return dtype->is_nullable;
}

eddy_ptype eddy_dtype_ptype(const eddy_dtype *dtype) {
    return dtype->kind == EDDY_KIND_PRIMITIVE ? (eddy_ptype)dtype->lane : EDDY_U8;
}

int eddy_dtype_precision(const eddy_dtype *dtype) {
    return dtype->precision;
}

int eddy_dtype_scale(const eddy_dtype *dtype) {
    return dtype->scale;
}

size_t eddy_dtype_field_count(const eddy_dtype *dtype) {
    return dtype->field_count;
}

eddy_field eddy_dtype_field(const eddy_dtype *dtype, size_t index) {
    return index < dtype->field_count ? dtype->fields[index] : (eddy_field){0};
}

size_t eddy_dtype_find_field(const eddy_dtype *dtype, eddy_bytes name) {
    for (size_t i = 0; i < dtype->field_count; i++) {
        if (eddy_bytes_equal(dtype->fields[i].name, name))
            return i;
    }
    return SIZE_MAX;
}

uint8_t eddy_dtype_type_id(const eddy_dtype *dtype, size_t index) {
    bool is_alternative = dtype->kind == EDDY_KIND_UNION && index < dtype->field_count;
    return is_alternative ? dtype->type_ids[index] : 0;
}

const eddy_dtype *eddy_dtype_element(const eddy_dtype *dtype) {
    return dtype->kind != EDDY_KIND_EXTENSION ? dtype->element : NULL;
}

uint32_t eddy_dtype_list_size(const eddy_dtype *dtype) {
    return dtype->list_size;
}

bool eddy_dtype_keys_sorted(const eddy_dtype *dtype) {
    return dtype->keys_sorted;
}

eddy_bytes eddy_dtype_extension_id(const eddy_dtype *dtype) {
    return dtype->id;
}

eddy_bytes eddy_dtype_extension_metadata(const eddy_dtype *dtype) {
    return dtype->metadata;
}

const eddy_dtype *eddy_dtype_extension_storage(const eddy_dtype *dtype) {
    if (dtype->kind != EDDY_KIND_EXTENSION)
        return NULL;
    return eddy_dtype_with_nullable(dtype->element, dtype->is_nullable);
}

const eddy_dtype *eddy_dtype_storage(const eddy_dtype *dtype) {
    return dtype->storage;
}

eddy_temporal eddy_dtype_temporal_kind(const eddy_dtype *dtype) {
    return dtype->temporal;
}

eddy_time_unit eddy_dtype_time_unit(const eddy_dtype *dtype) {
    return dtype->unit;
}

eddy_bytes eddy_dtype_time_zone(const eddy_dtype *dtype) {
    return dtype->zone;
}

static void print_dtype(eddy_printer *printer, const eddy_dtype *dtype);
static void print_type(eddy_printer *printer, const eddy_dtype *dtype);

static void print_fields(eddy_printer *printer, const eddy_dtype *dtype) {
    eddy_print(printer, dtype->kind == EDDY_KIND_UNION ? "union(" : "struct(");
    for (size_t i = 0; i < dtype->field_count; i++) {
        if (i > 0)
            eddy_print(printer, ", ");
        eddy_print_bytes(printer, dtype->fields[i].name);
        eddy_print(printer, ": ");
        print_dtype(printer, dtype->fields[i].dtype);
    }
    eddy_print(printer, ")");
}

static void print_extension(eddy_printer *printer, const eddy_dtype *dtype) {
    if (dtype->temporal == EDDY_TEMPORAL_DATE && dtype->unit == EDDY_DAYS) {
        eddy_print(printer, "date");
    } else if (dtype->temporal != EDDY_TEMPORAL_NONE) {
        eddy_print(printer, "%s(%s%s%.*s)", eddy_temporal_name(dtype->temporal),
                   eddy_time_unit_name(dtype->unit), dtype->zone.size > 0 ? ", " : "",
                   EDDY_BYTES_ARGS(dtype->zone));
    } else if (eddy_dtype_is_uuid(dtype)) {
        eddy_print(printer, "uuid");
    } else if (eddy_dtype_is_json(dtype)) {
        eddy_print(printer, "json");
    } else {
        eddy_print(printer, "extension(%.*s, ", EDDY_BYTES_ARGS(dtype->id));
        print_type(printer, dtype->element);
        eddy_print(printer, ")");
    }
}

// Without the mark of nullability.
static void print_type(eddy_printer *printer, const eddy_dtype *dtype) {
    static const char *const PTYPES[] = {"u8",  "u16", "u32", "u64", "i8", "i16",
                                         "i32", "i64", "f16", "f32", "f64"};
    switch (dtype->kind) {
    case EDDY_KIND_NULL:
        eddy_print(printer, "null");
        break;
    case EDDY_KIND_BOOL:
        eddy_print(printer, "bool");
        break;
    case EDDY_KIND_PRIMITIVE:
        eddy_print(printer, "%s", PTYPES[dtype->lane]);
        break;
    case EDDY_KIND_DECIMAL:
        eddy_print(printer, "decimal(%d,%d)", dtype->precision, dtype->scale);
        break;
    case EDDY_KIND_UTF8:
        eddy_print(printer, "utf8");
        break;
    case EDDY_KIND_BINARY:
        eddy_print(printer, "binary");
        break;
    case EDDY_KIND_VARIANT:
        eddy_print(printer, "variant");
        break;
    case EDDY_KIND_STRUCT:
    case EDDY_KIND_UNION:
        print_fields(printer, dtype);
        break;
    case EDDY_KIND_LIST:
        eddy_print(printer, "list(");
        print_dtype(printer, dtype->element);
        eddy_print(printer, ")");
        break;
    case EDDY_KIND_FIXED_SIZE_LIST:
        eddy_print(printer, "fixed_size_list(");
        print_dtype(printer, dtype->element);
        eddy_print(printer, ", %u)", dtype->list_size);
        break;
    case EDDY_KIND_MAP:
        eddy_print(printer, "map(");
        print_dtype(printer, dtype->element->fields[0].dtype);
        eddy_print(printer, ", ");
        print_dtype(printer, dtype->element->fields[1].dtype);
        eddy_print(printer, dtype->keys_sorted ? ", sorted)" : ")");
        break;
    case EDDY_KIND_EXTENSION:
        print_extension(printer, dtype);
        break;
    }
}

static void print_dtype(eddy_printer *printer, const eddy_dtype *dtype) {
    print_type(printer, dtype);
    if (dtype->is_nullable && dtype->kind != EDDY_KIND_NULL)
        eddy_print(printer, "?");
}

size_t eddy_dtype_format(char *out, size_t capacity, const eddy_dtype *dtype) {
    eddy_printer printer = eddy_printer_into(out, capacity);
    print_dtype(&printer, dtype);
    return printer.length;
}

eddy_dtype_text eddy_dtype_describe(const eddy_dtype *dtype) {
    eddy_dtype_text out;
    if (eddy_dtype_format(out.text, sizeof out.text, dtype) >= sizeof out.text) {
        size_t cut = sizeof out.text - sizeof "...";
        while (eddy_utf8_is_continuation((uint8_t)out.text[cut]))
            cut--;
        memcpy(out.text + cut, "...", sizeof "...");
    }
    return out;
}
