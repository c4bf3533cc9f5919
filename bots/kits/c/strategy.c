// Your strategy: edit here. protocol.h lists all that a turn tells you.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol.h"

// The pips left in a losing hand are the winner's points, so shed them.
static double worth(Pair move, const Turn *turn) {
    return move.a + move.b;
}

Pair choose(const Turn *turn, const Rules *rules, char note[NOTE_SIZE]) {
    Pair best = turn->moves[0];
    double most = -INFINITY;
    for (int i = 0; i < turn->move_count; i++) {
        double value = worth(turn->moves[i], turn) + rand() / (RAND_MAX + 1.0); // The dice break ties.
        if (value > most) {
            best = turn->moves[i];
            most = value;
        }
    }
    snprintf(note, NOTE_SIZE, "sheds %d pips", best.a + best.b);
    return best;
}
