// A dynamic comparison is an ordinary comparison with a constant, made anew whenever the bound has
// changed. So it goes down to the encodings as any other does.
#include "functions/dynamic.h"

#include "array/constant.h"
#include "array/cursor.h"
#include "base/lock.h"

struct eddy_dynamic_bound {
    eddy_memory memory; // Lets a node hold it as an empty buffer.
    eddy_context *context;
    const eddy_dtype *dtype;
    _Atomic uint64_t version; // Rises after each change.
    eddy_lock *lock;          // Guards the value.
    eddy_scalar *value;
};

static void destroy(eddy_memory *memory) {
    eddy_dynamic_bound *bound = (eddy_dynamic_bound *)memory;
    eddy_context *context = bound->context;
    eddy_scalar_release(bound->value);
    eddy_dtype_release(bound->dtype);
    eddy_free(context, bound, sizeof *bound);
    eddy_context_release(context);
}

eddy_status eddy_dynamic_bound_new(eddy_dynamic_bound **out, eddy_context *context,
                                   const eddy_dtype *dtype, eddy_error *err) {
    *out = eddy_allocate(context, sizeof **out);
    if (*out == NULL)
        return eddy_fail_memory(err);
    **out = (eddy_dynamic_bound){
        .memory = {.refs = 1, .destroy = destroy},
        .context = eddy_context_retain(context),
        .dtype = eddy_dtype_retain(dtype),
        .lock = eddy_context_object_lock(context),
    };
    return EDDY_OK;
}

eddy_dynamic_bound *eddy_dynamic_bound_retain(const eddy_dynamic_bound *bound) {
    eddy_refs_add(&bound->memory.refs);
    return (eddy_dynamic_bound *)bound;
}

void eddy_dynamic_bound_release(eddy_dynamic_bound *bound) {
    if (bound != NULL && eddy_refs_drop(&bound->memory.refs))
        destroy(&bound->memory);
}

const eddy_dtype *eddy_dynamic_bound_dtype(const eddy_dynamic_bound *bound) {
    return bound->dtype;
}

eddy_status eddy_dynamic_bound_set(eddy_dynamic_bound *bound, const eddy_scalar *value,
                                   eddy_error *err) {
    if (value != NULL && value->is_null)
        value = NULL;
    if (value != NULL && !eddy_dtype_same_type(value->dtype, bound->dtype))
        return eddy_fail(err, EDDY_ETYPE, "a bound of %s cannot be set to %s",
                         eddy_dtype_describe(bound->dtype).text,
                         eddy_dtype_describe(value->dtype).text);
    eddy_lock_acquire(bound->lock);
    eddy_scalar *old = bound->value;
    bound->value = eddy_scalar_retain(value);
    eddy_lock_release(bound->lock);
    // Hosts set it after every batch, and a change makes each cursor start again.
    if (old != value && (old == NULL || value == NULL || !eddy_scalar_identical(old, value)))
        atomic_fetch_add_explicit(&bound->version, 1, memory_order_release);
    eddy_scalar_release(old);
    return EDDY_OK;
}

eddy_scalar *eddy_dynamic_bound_get(const eddy_dynamic_bound *bound) {
    eddy_lock_acquire(bound->lock);
    eddy_scalar *value = eddy_scalar_retain(bound->value);
    eddy_lock_release(bound->lock);
    return value;
}

// `array` compared with `value`, or the default if that is NULL.
static eddy_status compare_now(eddy_array **out, const eddy_array *array,
                               const eddy_dynamic *dynamic, const eddy_scalar *value,
                               eddy_error *err) {
    if (value == NULL)
        return eddy_constant_bool(out, array->context, dynamic->otherwise, array->length, err);
    eddy_array *constant = NULL;
    EDDY_TRY(eddy_array_constant(&constant, value, array->length, err));
    eddy_status status = eddy_array_compare(out, array, dynamic->comparison, constant, err);
    eddy_array_release(constant);
    return status;
}

typedef struct dynamic_cursor {
    eddy_cursor base;
    const eddy_predicate *predicate; // On the outcome; may be NULL.
    eddy_binding below;
    eddy_cursor *current; // NULL until the first read.
    uint64_t version;
} dynamic_cursor;

static eddy_status reopen(dynamic_cursor *self, eddy_error *err) {
    const eddy_array *node = self->base.array;
    const eddy_dynamic *dynamic = node->state;
    self->current = NULL;
    eddy_arena_reset(&self->below.arena);
    eddy_scalar *value = eddy_dynamic_bound_get(dynamic->bound);
    eddy_array *outcome = NULL;
    eddy_status status = compare_now(&outcome, node->children[0], dynamic, value, err);
    eddy_scalar_release(value);
    EDDY_TRY(status);
    EDDY_TRY(eddy_array_tie(&self->below.arena, outcome, err));
    return eddy_cursor_open_test(&self->current, outcome, self->predicate, &self->below, err);
}

static eddy_status dynamic_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                eddy_error *err) {
    dynamic_cursor *self = (dynamic_cursor *)base;
    eddy_dynamic_bound *bound = (eddy_dynamic_bound *)eddy_array_as_dynamic(base->array)->bound;
    uint64_t version = atomic_load_explicit(&bound->version, memory_order_acquire);
    if (self->current == NULL || version != self->version)
        EDDY_TRY(reopen(self, err));
    self->version = version;
    return eddy_cursor_read(out, self->current, rows, err);
}

static void close_below(void *arena) {
    eddy_arena_reset(arena);
}

static eddy_status dynamic_open_test(eddy_cursor **out, const eddy_array *array,
                                     const eddy_predicate *predicate, eddy_binding *binding,
                                     eddy_error *err) {
    dynamic_cursor *self = eddy_cursor_new(binding, array, sizeof *self, 0);
    if (self == NULL)
        return eddy_fail_memory(err);
    self->base.read = self->base.gather = dynamic_read;
    self->predicate = predicate;
    self->below = eddy_binding_below(&self->base);
    *out = &self->base;
    return eddy_arena_defer(&binding->arena, close_below, &self->below.arena, err);
}

static eddy_status dynamic_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                                eddy_error *err) {
    return dynamic_open_test(out, array, NULL, binding, err);
}

static eddy_validity_kind dynamic_validity_kind(const eddy_array *array) {
    return eddy_validity_either(EDDY_ALL_VALID, array->children[0]->validity_kind);
}

static void dynamic_describe(eddy_printer *printer, const eddy_array *array) {
    eddy_print(printer, " %s bound (lazy)", eddy_dynamic_symbol(array->state));
}

static const eddy_encoding DYNAMIC = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.dynamic",
    .nulls = EDDY_NULLS_CUSTOM,
    .open = dynamic_open,
    .open_test = dynamic_open_test,
    .validity_kind = dynamic_validity_kind,
    .describe = dynamic_describe,
};

const eddy_dynamic *eddy_array_as_dynamic(const eddy_array *array) {
    return array->encoding == &DYNAMIC ? array->state : NULL;
}

const char *eddy_dynamic_symbol(const eddy_dynamic *dynamic) {
    static const char *const SYMBOLS[] = {"=", "<>", "<", "<=", ">", ">="};
    return SYMBOLS[dynamic->comparison];
}

eddy_status eddy_array_compare_dynamic(eddy_array **out, const eddy_array *array,
                                       eddy_comparison comparison, const eddy_dynamic_bound *bound,
                                       bool otherwise, eddy_error *err) {
    *out = NULL;
    eddy_dynamic dynamic = {bound, comparison, otherwise};
    // A comparison with a null of the bound's type finds any mistake now.
    eddy_scalar *null = NULL;
    EDDY_TRY(eddy_scalar_null(&null, array->context, bound->dtype, err));
    eddy_array *trial = NULL;
    eddy_status status = compare_now(&trial, array, &dynamic, null, err);
    eddy_array_release(trial);
    eddy_scalar_release(null);
    EDDY_TRY(status);

    eddy_buffer holder = {.memory = (eddy_memory *)&bound->memory};
    eddy_array_parts parts = {
        .encoding = &DYNAMIC,
        .dtype = eddy_dtype_bool(array->dtype->is_nullable || bound->dtype->is_nullable),
        .length = array->length,
        .buffers = &holder,
        .buffer_count = 1,
        .children = (eddy_array *const *)&array,
        .child_count = 1,
        .state = &dynamic,
        .state_size = sizeof dynamic,
    };
    return eddy_array_make(out, array->context, &parts, err);
}
