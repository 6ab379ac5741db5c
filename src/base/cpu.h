// Which instruction sets the CPU has.
#pragma once

#include "base/status.h"

// Within one architecture, each level includes those before it.
typedef enum eddy_isa {
    EDDY_ISA_BASELINE,
    EDDY_ISA_AVX2,
    EDDY_ISA_AVX512,
    EDDY_ISA_NEON,
    EDDY_ISA_COUNT,
} eddy_isa;

bool eddy_cpu_has(eddy_isa isa);
const char *eddy_isa_name(eddy_isa isa);

// The best level that the CPU has and `cap` allows. A NULL `cap` defers to EDDY_ISA. AVX-512 is
// chosen only by name.
eddy_status eddy_isa_choose(eddy_isa *out, const char *cap, eddy_error *err);

// The whole CPUs that a process's control groups allow it, or UINT64_MAX. `memberships` is the file
// that lists them, and `mount` the folder where they are.
uint64_t eddy_cgroup_cpus(const char *memberships, const char *mount);
