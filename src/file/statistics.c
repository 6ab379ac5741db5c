#include "eddy/statistics.h"

void eddy_statistics_release(eddy_statistics *statistics) {
    if (statistics == NULL)
        return;
    eddy_scalar_release(statistics->min);
    eddy_scalar_release(statistics->max);
    *statistics = (eddy_statistics){0};
}
