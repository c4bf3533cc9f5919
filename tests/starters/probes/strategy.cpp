#include <iostream>

#include "protocol.hpp"

static void print(const auto &...values);

static void print_one(const auto &value) {
    if constexpr (requires { std::cout << value; }) std::cout << std::boolalpha << value << ' ';
    else if constexpr (requires { value.act; }) print(value.seat, value.act, value.tile, value.ends);
    else if constexpr (requires { *value; }) value ? print(*value) : print();
    else for (const auto &item : value) print(item);
}

static void print(const auto &...values) { (print_one(values), ...); }

Play choose(const Turn &t, const Rules &r, std::mt19937 &) {
    print(r.players, r.teams, r.hand_size, r.target, r.game, r.first_lead, r.next_lead, r.subtract_own, r.tie);
    print(r.tiles, r.score, r.block, r.capicua);
    print(t.seat, t.hand, t.ends, t.moves, t.events, t.counts, t.boneyard, t.scores, t.move_ms, t.bank_ms, '\n');
    return {t.moves[0]};
}
