#include "encodings/encode_numbers.h"
#include "encodings/rle.h"

eddy_status eddy_rle_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                            const eddy_dtype *dtype, const uint64_t *starts, eddy_error *err) {
    size_t count = values->count;
    size_t blocks = eddy_divide_up(count, EDDY_BLOCK);
    uint16_t *indices = eddy_encode_scratch(encoder, blocks * EDDY_BLOCK, sizeof *indices);
    uint32_t *firsts = eddy_encode_scratch(encoder, blocks, sizeof *firsts);
    uint32_t *rows = eddy_encode_scratch(encoder, count + 1, sizeof *rows);
    if (indices == NULL || firsts == NULL || rows == NULL)
        return eddy_fail_memory(err);
    uint32_t run_count = 0;
    for (size_t row = 0; row < blocks * EDDY_BLOCK; row++) {
        bool opens_block = row % EDDY_BLOCK == 0;
        if (opens_block)
            firsts[row / EDDY_BLOCK] = run_count;
        rows[run_count] = (uint32_t)row;
        run_count += opens_block || (row < count && eddy_bit_get(starts, row));
        indices[row] = (uint16_t)(run_count - 1 - firsts[row / EDDY_BLOCK]);
    }

    eddy_array *children[3] = {0};
    eddy_vector child;
    EDDY_TRY(eddy_encode_pick(&child, encoder, values, rows, run_count, err));
    EDDY_TRY(eddy_encode_child(&children[0], encoder, &child,
                               eddy_dtype_with_nullable(dtype, false), EDDY_ROLE_VALUES, err));
    child = eddy_vector_flat(EDDY_LANE_U16, indices, blocks * EDDY_BLOCK);
    EDDY_TRY(eddy_encode_integers(&children[1], encoder, &child, dtype->is_nullable,
                                  EDDY_ROLE_CODES, err));
    EDDY_TRY(eddy_encode_row_list(&children[2], encoder, (eddy_row_list){firsts, blocks}, err));
    eddy_rle_state state = {.offset = 0};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_rle,
        .dtype = dtype,
        .length = count,
        .children = children,
        .child_count = 3,
        .state = &state,
        .state_size = sizeof state,
    };
    return eddy_encode_finish(out, encoder, parts, err);
}
