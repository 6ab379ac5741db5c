#include "base/cpu.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/basics.h"

enum {
    PATH_SIZE = 1024
};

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
    // AVX-512 slows some CPUs down, and has not been shown to beat AVX2 with these kernels.
    bool wants_avx512 = level == EDDY_ISA_AVX512;
    while (!eddy_cpu_has((eddy_isa)level) || (level == EDDY_ISA_AVX512 && !wants_avx512))
        level--;
    *out = (eddy_isa)level;
    return EDDY_OK;
}

// Reads up to two numbers from the start of a small file; a missing one is 0.
static void read_numbers(long long numbers[2], const char *folder, const char *name) {
    char path[PATH_SIZE + 32];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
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

// One group's own quota in whole CPUs, as either version of cgroups spells it.
static uint64_t quota_in(const char *folder) {
    long long quota[2];
    read_numbers(quota, folder, "cpu.max");
    if (quota[0] <= 0) {
        long long period[2];
        read_numbers(quota, folder, "cpu.cfs_quota_us");
        read_numbers(period, folder, "cpu.cfs_period_us");
        quota[1] = period[0];
    }
    if (quota[0] <= 0 || quota[1] <= 0)
        return UINT64_MAX;
    return eddy_divide_up((uint64_t)quota[0], (uint64_t)quota[1]);
}

// A quota binds all the groups below it. A container often sees its own group at the top, under a
// name that leads nowhere.
static uint64_t least_quota_above(const char *mount, const char *controller, const char *group) {
    char folder[PATH_SIZE];
    size_t top = (size_t)snprintf(folder, sizeof folder, "%s%s", mount, controller);
    if (top >= sizeof folder)
        return UINT64_MAX;
    (void)snprintf(folder + top, sizeof folder - top, "%s", strcmp(group, "/") != 0 ? group : "");
    uint64_t least = UINT64_MAX;
    for (char *end = folder + strlen(folder); end != NULL; end = strrchr(folder + top, '/')) {
        *end = '\0';
        uint64_t quota = quota_in(folder);
        least = EDDY_MIN(least, quota);
    }
    return least;
}

static bool lists_cpu(char *controllers) {
    char *rest = NULL;
    for (const char *name = strtok_r(controllers, ",", &rest); name != NULL;
         name = strtok_r(NULL, ",", &rest)) {
        if (strcmp(name, "cpu") == 0)
            return true;
    }
    return false;
}

uint64_t eddy_cgroup_cpus(const char *memberships, const char *mount) {
    FILE *file = fopen(memberships, "re");
    if (file == NULL)
        return least_quota_above(mount, "", "/");
    uint64_t least = UINT64_MAX;
    char line[PATH_SIZE]; // "number:controllers:group", with no controllers for version 2.
    while (fgets(line, sizeof line, file) != NULL) {
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *group = controllers != NULL ? strchr(++controllers, ':') : NULL;
        if (group == NULL)
            continue;
        *group++ = '\0';
        bool is_unified = controllers[0] == '\0';
        if (!is_unified && !lists_cpu(controllers))
            continue;
        uint64_t quota = least_quota_above(mount, is_unified ? "" : "/cpu", group);
        least = EDDY_MIN(least, quota);
    }
    (void)fclose(file);
    return least;
}

unsigned eddy_available_threads(void) {
    cpu_set_t allowed[8]; // One is too small for a kernel that knows more than 1,024 CPUs.
    if (sched_getaffinity(0, sizeof allowed, allowed) != 0)
        return 1;
    uint64_t cpus = (uint64_t)CPU_COUNT_S(sizeof allowed, allowed);
    uint64_t quota = eddy_cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup");
    return (unsigned)EDDY_MIN(quota, cpus);
}
