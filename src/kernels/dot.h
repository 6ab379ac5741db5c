// Inner products of floats.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "kernels/dispatch.h"

// Sums in the inputs' own width, and in an order that is the same for every instruction set.
typedef double eddy_dot(const void *left, const void *right, size_t count);

typedef struct eddy_dot_kernels {
    eddy_dot *dot_f32;
    eddy_dot *dot_f64;
    void (*widen_halves)(float *out, const uint16_t *in, size_t count);
} eddy_dot_kernels;

EDDY_DECLARE_KERNELS(eddy_dot_kernels)
