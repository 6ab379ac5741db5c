#include "base/cpu.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/basics.h"

static const char *const ISA_NAMES[EDDY_ISA_COUNT] = {"baseline", "avx2", "avx512", "neon"};

const char *eddy_isa_name(eddy_isa isa) {
    return ISA_NAMES[isa];
}

bool eddy_cpu_has(eddy_isa isa) {
#ifdef __x86_64__
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
                    __builtin_cpu_supports("fma");
    if (isa == EDDY_ISA_AVX2)
        return has_avx2;
    if (isa == EDDY_ISA_AVX512)
        return has_avx2 && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
#endif
#ifdef __aarch64__
    if (isa == EDDY_ISA_NEON)
        return true;
#endif
    return isa == EDDY_ISA_BASELINE;
}

eddy_status eddy_isa_choose(eddy_isa *out, const char *cap, eddy_error *err) {
    if (cap == NULL)
        cap = getenv("EDDY_ISA");
    int level = EDDY_ISA_COUNT - 1;
    if (cap != NULL && cap[0] != '\0') {
        while (level >= 0 && strcmp(cap, ISA_NAMES[level]) != 0)
            level--;
        if (level < 0)
            return eddy_fail(
                err, EDDY_EINVAL,
                "unknown instruction set \"%s\": EDDY_ISA can be baseline, avx2, avx512 or neon",
                cap);
    }
    while (!eddy_cpu_has((eddy_isa)level))
        level--;
    *out = (eddy_isa)level;
    return EDDY_OK;
}

// Reads up to two numbers from the start of a small file; a missing one is 0.
static void read_numbers(long long numbers[2], const char *path) {
    char line[64] = "";
    FILE *file = fopen(path, "re");
    if (file != NULL) {
        if (fgets(line, sizeof line, file) == NULL)
            line[0] = '\0';
        (void)fclose(file);
    }
    char *rest = NULL;
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

// The container's CPU quota in whole CPUs, or 0 for none.
static uint64_t quota_cpus(void) {
    long long quota[2];
    read_numbers(quota, "/sys/fs/cgroup/cpu.max");
    if (quota[0] <= 0) {
        long long period[2];
        read_numbers(quota, "/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
        read_numbers(period, "/sys/fs/cgroup/cpu/cpu.cfs_period_us");
        quota[1] = period[0];
    }
    if (quota[0] <= 0 || quota[1] <= 0)
        return 0;
    return eddy_divide_up((uint64_t)quota[0], (uint64_t)quota[1]);
}

unsigned eddy_available_threads(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    uint64_t cpus = (uint64_t)CPU_COUNT(&allowed);
    uint64_t quota = quota_cpus();
    return (unsigned)(quota > 0 ? EDDY_MIN(quota, cpus) : cpus);
}
