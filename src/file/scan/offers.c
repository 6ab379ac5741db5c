#include "file/scan/offers.h"

void eddy_board_post(eddy_board *board, eddy_offer *offer) {
    eddy_signal_lock(board->signal);
    // The consumer is waiting for the earliest split, so guests go there first.
    eddy_offer **link = &board->first;
    while (*link != NULL)
        link = &(*link)->next;
    *link = offer;
    eddy_signal_notify(board->signal);
    board->call_guests(board->user);
    eddy_signal_unlock(board->signal);
}

eddy_status eddy_board_withdraw(eddy_board *board, eddy_offer *offer, eddy_context *context,
                                eddy_error *err) {
    eddy_signal_lock(board->signal);
    eddy_offer **link = &board->first;
    while (*link != offer)
        link = &(*link)->next;
    *link = offer->next;
    eddy_status status = EDDY_OK;
    while (offer->guests > 0 && status == EDDY_OK)
        status = eddy_signal_wait_polling(board->signal, context, err);
    while (offer->guests > 0)
        eddy_signal_wait(board->signal);
    eddy_signal_unlock(board->signal);
    if (status != EDDY_OK || offer->error.status == EDDY_OK)
        return status;
    if (err != NULL)
        *err = offer->error;
    return offer->error.status;
}

eddy_offer *eddy_board_join(eddy_board *board) {
    for (eddy_offer *offer = board->first; offer != NULL; offer = offer->next) {
        if (atomic_load(&offer->taken) < offer->part_count) {
            offer->guests++;
            return offer;
        }
    }
    return NULL;
}

void eddy_board_leave(eddy_board *board, eddy_offer *offer, const eddy_counters *counters) {
    eddy_counters_add(&offer->counters, counters);
    offer->guests--;
    eddy_signal_notify(board->signal);
}

void eddy_board_report_failure(eddy_board *board, eddy_offer *offer, size_t part,
                               const eddy_error *error) {
    atomic_store(&offer->taken, offer->part_count);
    eddy_signal_lock(board->signal);
    if (offer->error.status == EDDY_OK || part < offer->failed_part) {
        offer->failed_part = part;
        offer->error = *error;
    }
    eddy_signal_unlock(board->signal);
}
