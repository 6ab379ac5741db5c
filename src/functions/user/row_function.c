// Checking, keeping and finding row functions.
#include "functions/user/row_function.h"

#include <stdio.h>

#include "array/user_values.h"
#include "base/options.h"

static uint8_t lower_case(uint8_t byte) {
    return byte >= 'A' && byte <= 'Z' ? byte | 32 : byte;
}

static bool is_called(const eddy_user_function *function, eddy_bytes name) {
    const char *own = function->given.name;
    for (size_t i = 0; i < name.size; i++) {
        if (own[i] == '\0' || (uint8_t)own[i] != lower_case(name.data[i]))
            return false;
    }
    return own[name.size] == '\0';
}

static bool takes(const eddy_user_function *function, const eddy_dtype *const *types,
                  size_t count) {
    bool fits = function->kernel.argument_count == count;
    for (size_t i = 0; fits && i < count; i++)
        fits = eddy_dtype_same_type(function->given.arguments[i], types[i]);
    return fits;
}

static void print_signature(eddy_printer *printer, eddy_bytes name, const eddy_dtype *const *types,
                            size_t count) {
    eddy_print(printer, "%.*s(", EDDY_BYTES_ARGS(name));
    for (size_t i = 0; i < count; i++) {
        eddy_print(printer, "%s%s", i > 0 ? ", " : "",
                   eddy_dtype_describe(eddy_dtype_with_nullable(types[i], false)).text);
    }
    eddy_print(printer, ")");
}

static eddy_status copy_name(eddy_user_function *function, eddy_error *err) {
    const char *name = function->given.name != NULL ? function->given.name : "";
    size_t size = strlen(name);
    uint8_t *copy = eddy_arena_zeroed(&function->arena, size + 1, 1);
    if (copy == NULL)
        return eddy_fail_memory(err);
    bool is_word = size > 0;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = copy[i] = lower_case((uint8_t)name[i]);
        is_word &=
            byte == '_' || (byte >= 'a' && byte <= 'z') || (i > 0 && byte >= '0' && byte <= '9');
    }
    if (!is_word) {
        return eddy_fail(err, EDDY_EINVAL,
                         "a function's name is a letter or \"_\" and then those or digits, which "
                         "\"%.200s\" is not",
                         name);
    }
    function->given.name = function->function.id = (const char *)copy;
    return EDDY_OK;
}

static eddy_status copy_message(eddy_user_function *function, eddy_error *err) {
    eddy_row_function *given = &function->given;
    const char *start = given->failure_message != NULL ? given->failure_message : given->name;
    const char *end = given->failure_message != NULL ? "" : "() failed";
    size_t size = strlen(start) + strlen(end) + 1;
    char *copy = eddy_arena_allocate(&function->arena, size);
    if (copy == NULL)
        return eddy_fail_memory(err);
    (void)snprintf(copy, size, "%s%s", start, end);
    given->failure_message = copy;
    if (given->failure_status == EDDY_OK)
        given->failure_status = EDDY_EINVAL;
    return EDDY_OK;
}

// Recursion is bounded by the depth of dtypes.
static eddy_status copy_dtype(const eddy_dtype **out, eddy_user_function *function,
                              const eddy_dtype *dtype, eddy_error *err) {
    *out = eddy_dtype_with_nullable(dtype, false);
    if (dtype->owner == NULL)
        return EDDY_OK;
    if (function->dtype_context == NULL) {
        eddy_context_options options = {.struct_size = sizeof options,
                                        .allocator = &function->arena.context->allocator,
                                        .max_isa = eddy_isa_name(EDDY_ISA_BASELINE)};
        EDDY_TRY(eddy_context_new(&function->dtype_context, &options, err));
    }
    eddy_context *context = function->dtype_context;
    if (dtype->kind == EDDY_KIND_DECIMAL) {
        EDDY_TRY(eddy_dtype_decimal(out, context, dtype->precision, dtype->scale, false, err));
    } else {
        const eddy_dtype *storage = NULL;
        EDDY_TRY(copy_dtype(&storage, function, dtype->element, err));
        EDDY_TRY(eddy_dtype_extension(out, context, dtype->id, storage, dtype->metadata, err));
    }
    return eddy_dtype_tie(&function->arena, *out, err);
}

static eddy_row_type c_type_of(eddy_lane lane) {
    if (lane == EDDY_LANE_BIT)
        return (eddy_row_type){EDDY_ROW_BOOL, sizeof(bool)};
    if (lane == EDDY_LANE_VIEW)
        return (eddy_row_type){EDDY_ROW_BYTES, sizeof(eddy_bytes)};
    bool is_float = lane == EDDY_LANE_F32 || lane == EDDY_LANE_F64;
    return (eddy_row_type){is_float ? EDDY_ROW_FLOAT : EDDY_ROW_INTEGER,
                           (uint32_t)eddy_lane_size(lane)};
}

// Checks `*dtype` against its C type, and replaces it by a copy.
static eddy_status adopt_type(const eddy_dtype **dtype, eddy_user_function *function,
                              eddy_row_type actual, const char *place, eddy_error *err) {
    static const char *const CLASSES[] = {"an integer", "a float", "a bool", "an eddy_bytes"};
    const char *name = function->given.name;
    if (*dtype == NULL)
        return eddy_fail(err, EDDY_EINVAL, "the %s of %s() has no dtype", place, name);
    if (!eddy_dtype_suits_users(*dtype)) {
        return eddy_fail(err, EDDY_ETYPE, "the %s of %s() is %s, which no row function can have",
                         place, name, eddy_dtype_describe(*dtype).text);
    }
    eddy_row_type wanted = c_type_of((*dtype)->lane);
    if (actual.type_class != wanted.type_class || actual.size != wanted.size) {
        return eddy_fail(err, EDDY_ETYPE,
                         "the %s of %s() is %s, so its C type must be %s of %u bytes", place, name,
                         eddy_dtype_describe(*dtype).text, CLASSES[wanted.type_class], wanted.size);
    }
    // No loop over strings vectorises, so any row of them is worth skipping.
    function->skips_rows |= wanted.type_class == EDDY_ROW_BYTES;
    return copy_dtype(dtype, function, *dtype, err);
}

static eddy_status adopt_kernel(eddy_user_function *function, eddy_isa isa, eddy_error *err) {
    static const char *const PLACES[EDDY_ROW_MAX_ARGUMENTS] = {"first argument", "second argument",
                                                               "third argument", "fourth argument"};
    eddy_row_function *given = &function->given;
    eddy_row_kernel *kernel = &function->kernel;
    EDDY_TRY(eddy_options_copy(kernel, sizeof *kernel, given->kernel, err));
    given->kernel = kernel;
    size_t count = kernel->argument_count;
    if (kernel->baseline == NULL || count == 0 || count > EDDY_ROW_MAX_ARGUMENTS)
        return eddy_fail(err, EDDY_EINVAL, "%s() has no kernel", given->name);
    if (count < EDDY_ROW_MAX_ARGUMENTS && given->arguments[count] != NULL) {
        return eddy_fail(err, EDDY_EINVAL, "%s() has a %s, which its kernel does not take",
                         given->name, PLACES[count]);
    }
    function->function.must_see_rows = function->skips_rows = given->valid_rows_only;
    function->loop = kernel->baseline;
    if ((isa == EDDY_ISA_AVX2 || isa == EDDY_ISA_AVX512) && kernel->avx2 != NULL)
        function->loop = kernel->avx2;
    if (isa == EDDY_ISA_AVX512 && kernel->avx512 != NULL)
        function->loop = kernel->avx512;
    for (size_t i = 0; i < count; i++)
        EDDY_TRY(adopt_type(&given->arguments[i], function, kernel->arguments[i], PLACES[i], err));
    return adopt_type(&given->result, function, kernel->result, "result", err);
}

void eddy_user_function_free(eddy_user_function *function, eddy_context *context) {
    if (function == NULL)
        return;
    eddy_arena_reset(&function->arena);
    eddy_context_release(function->dtype_context);
    eddy_free(context, function, sizeof *function);
}

static void destroy(eddy_entry *entry, eddy_context *context) {
    eddy_user_function *function = (eddy_user_function *)entry;
    if (function->given.release != NULL)
        function->given.release(function->given.user);
    eddy_user_function_free(function, context);
}

eddy_status eddy_user_function_new(eddy_user_function **out, eddy_context *context,
                                   const eddy_row_function *definition, eddy_error *err) {
    eddy_user_function *function = *out = eddy_allocate(context, sizeof *function);
    if (function == NULL)
        return eddy_fail_memory(err);
    *function = (eddy_user_function){
        .entry = {.destroy = destroy},
        .function = {.struct_size = sizeof(eddy_function), .run = eddy_user_function_run},
        .arena = {.context = context},
    };
    eddy_status status =
        eddy_options_copy(&function->given, sizeof function->given, definition, err);
    if (status == EDDY_OK)
        status = copy_name(function, err);
    if (status == EDDY_OK)
        status = copy_message(function, err);
    if (status == EDDY_OK)
        status = adopt_kernel(function, context->isa, err);
    if (status != EDDY_OK) {
        eddy_user_function_free(function, context);
        *out = NULL;
    }
    return status;
}

static bool clashes(const eddy_entry *present, const eddy_entry *added) {
    const eddy_user_function *left = (const eddy_user_function *)present;
    const eddy_user_function *right = (const eddy_user_function *)added;
    return is_called(left, eddy_bytes_of(right->given.name)) &&
           takes(left, right->given.arguments, right->kernel.argument_count);
}

eddy_status eddy_user_function_add(eddy_context *context, eddy_user_function *function,
                                   eddy_error *err) {
    if (eddy_registry_add(&context->functions, &function->entry, clashes))
        return EDDY_OK;
    char text[sizeof err->message];
    eddy_printer printer = eddy_printer_into(text, sizeof text);
    print_signature(&printer, eddy_bytes_of(function->given.name), function->given.arguments,
                    function->kernel.argument_count);
    return eddy_fail(err, EDDY_EINVAL, "%s is registered already", text);
}

const eddy_user_function *eddy_user_function_next(const eddy_context *context, eddy_bytes name,
                                                  const eddy_user_function *after) {
    const eddy_entry *entry = after != NULL ? after->entry.next : context->functions.first;
    while (entry != NULL && !is_called((const eddy_user_function *)entry, name))
        entry = entry->next;
    return (const eddy_user_function *)entry;
}

void eddy_user_function_mismatch(eddy_error *err, const eddy_context *context, eddy_bytes name,
                                 const eddy_dtype *const *types, size_t count) {
    char text[sizeof err->message];
    eddy_printer printer = eddy_printer_into(text, sizeof text);
    print_signature(&printer, name, types, count);
    const char *joint = ", only ";
    for (const eddy_user_function *function = NULL;
         (function = eddy_user_function_next(context, name, function)) != NULL; joint = " and ") {
        eddy_print(&printer, "%s", joint);
        print_signature(&printer, name, function->given.arguments, function->kernel.argument_count);
    }
    eddy_error_set(err, EDDY_ETYPE, "there is no %s", text);
}

eddy_status eddy_user_function_call(eddy_array **out, const eddy_user_function *function,
                                    eddy_array *const *arguments, eddy_error *err) {
    eddy_function_parts parts = {
        .function = &function->function,
        .dtype = function->given.result,
        .arguments = arguments,
        .argument_count = function->kernel.argument_count,
        .can_fail = !function->given.never_fails,
    };
    return eddy_function_node(out, &parts, err);
}

eddy_status eddy_row_function_call(eddy_array **out, const char *name, eddy_array *const *arguments,
                                   size_t count, eddy_error *err) {
    *out = NULL;
    if (count == 0 || count > EDDY_ROW_MAX_ARGUMENTS)
        return eddy_fail(err, EDDY_EINVAL, "a row function takes 1 to 4 arguments, not %zu", count);
    const eddy_dtype *types[EDDY_ROW_MAX_ARGUMENTS];
    for (size_t i = 0; i < count; i++)
        types[i] = arguments[i]->dtype;
    const eddy_context *context = arguments[0]->context;
    eddy_bytes wanted = eddy_bytes_of(name);
    const eddy_user_function *function = eddy_user_function_next(context, wanted, NULL);
    if (function == NULL)
        return eddy_fail(err, EDDY_EINVAL, "no function \"%.200s\" is registered", name);
    for (; function != NULL; function = eddy_user_function_next(context, wanted, function)) {
        if (takes(function, types, count))
            return eddy_user_function_call(out, function, arguments, err);
    }
    eddy_user_function_mismatch(err, context, wanted, types, count);
    return EDDY_ETYPE;
}
