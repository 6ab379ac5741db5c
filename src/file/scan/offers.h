// Offers: the columns of a split, which threads that have no split of their own may help with. A
// small or wide table has too few splits to keep them busy.
#pragma once

#include "base/context.h"
#include "base/signal.h"

// Some numbered parts of one job. The board's lock guards all that changes, but for `taken`.
typedef struct eddy_offer {
    const struct eddy_split_job *job;
    size_t part_count;
    atomic_size_t taken;
    unsigned guests;
    size_t failed_part; // The first that failed, whose error one thread alone would have reported.
    eddy_error error;
    eddy_counters counters; // Of the guests' work.
    struct eddy_offer *next;
} eddy_offer;

typedef struct eddy_board {
    eddy_signal *signal;
    void (*call_guests)(void *user); // With the lock held.
    void *user;
    eddy_offer *first;
} eddy_board;

void eddy_board_post(eddy_board *board, eddy_offer *offer);

// Waits for the guests, and gives the offer's outcome. No part may be left to take.
eddy_status eddy_board_withdraw(eddy_board *board, eddy_offer *offer, eddy_context *context,
                                eddy_error *err);

// These two are a guest's, with the lock held. The first gives NULL if no offer has a part left.
eddy_offer *eddy_board_join(eddy_board *board);
void eddy_board_leave(eddy_board *board, eddy_offer *offer, const eddy_counters *counters);

static inline bool eddy_offer_take(size_t *part, eddy_offer *offer) {
    *part = atomic_fetch_add(&offer->taken, 1);
    return *part < offer->part_count;
}

// No later part is handed out.
void eddy_board_report_failure(eddy_board *board, eddy_offer *offer, size_t part,
                               const eddy_error *error);
