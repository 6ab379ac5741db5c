// Every source file in this folder is built once for each instruction set, and defines one table
// of kernels. Its header declares the table's type, and then calls EDDY_DECLARE_KERNELS.
#pragma once

#include "base/cpu.h"

// Declares each build's table, and `const type *type_for(eddy_isa)`, which picks one.
#ifdef __x86_64__
#define EDDY_DECLARE_KERNELS(type)                                                                 \
    extern const type type##_baseline, type##_avx2, type##_avx512;                                 \
    static inline const type *type##_for(eddy_isa isa) {                                           \
        if (isa == EDDY_ISA_AVX512)                                                                \
            return &type##_avx512;                                                                 \
        return isa == EDDY_ISA_AVX2 ? &type##_avx2 : &type##_baseline;                             \
    }
#else
#define EDDY_DECLARE_KERNELS(type)                                                                 \
    extern const type type##_baseline, type##_neon;                                                \
    static inline const type *type##_for(eddy_isa isa) {                                           \
        return isa == EDDY_ISA_NEON ? &type##_neon : &type##_baseline;                             \
    }
#endif
