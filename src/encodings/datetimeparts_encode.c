#include "encodings/datetimeparts.h"
#include "encodings/encode_numbers.h"

typedef struct split_times {
    int64_t *days;
    int32_t *seconds;
    int32_t *subseconds;
} split_times;

// Readers compare part by part, and rely on this truncating division. With a constant `second` it
// compiles to multiplications.
static inline __attribute__((always_inline)) void split(split_times out, const int64_t *times,
                                                        size_t count, int64_t second) {
    for (size_t i = 0; i < count; i++) {
        int64_t seconds = times[i] / second;
        out.subseconds[i] = (int32_t)(times[i] % second);
        out.days[i] = seconds / EDDY_DAY_SECONDS;
        out.seconds[i] = (int32_t)(seconds % EDDY_DAY_SECONDS);
    }
}

eddy_status eddy_datetimeparts_encode(eddy_array **out, eddy_encoder *encoder,
                                      const eddy_vector *values, const eddy_dtype *dtype,
                                      eddy_error *err) {
    eddy_vector filled;
    EDDY_TRY(eddy_encode_fill_nulls(&filled, encoder, values, err));
    size_t count = values->count;
    split_times times = {eddy_encode_scratch(encoder, count, sizeof(int64_t)),
                         eddy_encode_scratch(encoder, count, sizeof(int32_t)),
                         eddy_encode_scratch(encoder, count, sizeof(int32_t))};
    if (times.days == NULL || times.seconds == NULL || times.subseconds == NULL)
        return eddy_fail_memory(err);
    uint64_t second = eddy_timestamp_second(dtype);
    if (second == 1)
        split(times, filled.data, count, 1);
    else if (second == 1000)
        split(times, filled.data, count, 1000);
    else if (second == 1000000)
        split(times, filled.data, count, 1000000);
    else
        split(times, filled.data, count, 1000000000);

    eddy_vector columns[EDDY_TIME_PARTS] = {
        eddy_vector_flat(EDDY_LANE_I64, times.days, count),
        eddy_vector_flat(EDDY_LANE_I32, times.seconds, count),
        eddy_vector_flat(EDDY_LANE_I32, times.subseconds, count),
    };
    columns[0].valid = filled.valid;
    eddy_array *children[EDDY_TIME_PARTS] = {0};
    for (size_t i = 0; i < EDDY_TIME_PARTS; i++)
        EDDY_TRY(eddy_encode_integers(&children[i], encoder, &columns[i],
                                      i == 0 && dtype->is_nullable, EDDY_ROLE_VALUES, err));
    uint64_t factors[EDDY_TIME_PARTS] = {EDDY_DAY_SECONDS * second, second, 1};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_datetimeparts,
        .dtype = dtype,
        .length = count,
        .children = children,
        .child_count = EDDY_TIME_PARTS,
        .state = factors,
        .state_size = sizeof factors,
    };
    return eddy_encode_finish(out, encoder, parts, err);
}
