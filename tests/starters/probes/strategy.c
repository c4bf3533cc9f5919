#include <stdio.h>

#include "protocol.h"

static void pair(Pair pair) {
    if (pair.a >= 0) printf(" %d %d", pair.a, pair.b);
}

Pair choose(const Turn *t, const Rules *r, char note[NOTE_SIZE]) {
    printf("%d %s %d %d %s %s %s %s %s", r->players, r->teams ? "true" : "false", r->hand_size, r->target, r->game,
           r->first_lead, r->next_lead, r->subtract_own ? "true" : "false", r->tie);
    printf(" %s %s %s %d %d", r->tiles, r->score, r->block, r->capicua, t->seat);
    for (int i = 0; i < t->hand_count; i++) pair(t->hand[i]);
    pair(t->ends);
    for (int i = 0; i < t->move_count; i++) pair(t->moves[i]);
    for (const Event *e = t->events; e < t->events + t->event_count; e++) {
        printf(" %d %s", e->seat, (const char *[]){[PLAY] = "play", [PASS] = "pass", [DRAW] = "draw"}[e->act]);
        pair(e->tile);
        pair(e->ends);
    }
    for (int i = 0; i < r->players; i++) printf(" %d", t->counts[i]);
    printf(" %d", t->boneyard);
    for (int i = 0; i < (r->teams ? 2 : r->players); i++) printf(" %d", t->scores[i]);
    printf(" %d %d\n", t->move_ms, t->bank_ms);
    return t->moves[0];
}
