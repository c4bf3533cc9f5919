// Your strategy: edit here. protocol.hpp lists all that a turn tells you.
#include <algorithm>

#include "protocol.hpp"

// The pips left in a losing hand are the winner's points, so shed them.
static double worth(Move move, const Turn &turn) {
    auto [against, left_open] = move;
    return against + left_open;
}

Play choose(const Turn &turn, const Rules &rules, std::mt19937 &dice) {
    std::vector<Move> moves = turn.moves;
    std::ranges::shuffle(moves, dice); // The dice break ties.
    Move best = std::ranges::max(moves, {}, [&](Move move) { return worth(move, turn); });
    return {best, "sheds " + std::to_string(best[0] + best[1]) + " pips"};
}
